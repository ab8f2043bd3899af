package redact

import (
	"slices"
	"strings"
	"sync/atomic"

	"github.com/signoff-go/signoff/internal/own"
)

// Own returns text without signoff's own keys and passwords. It allocates nothing if
// text holds none.
func Own(text string) string { return Redactor{}.Hide(text) }

// An ownCache holds the patterns that were made from one state of [own.Secrets].
type ownCache struct {
	secrets  []string
	patterns []pattern
}

var lastOwn atomic.Pointer[ownCache]

func ownPatterns() []pattern {
	secrets := own.Secrets()
	cache := lastOwn.Load()
	if cache != nil && slices.Equal(cache.secrets, secrets) {
		return cache.patterns
	}
	var patterns []pattern
	for _, secret := range secrets {
		if !isDummyKey(strings.TrimSpace(secret)) {
			var one Redactor
			one.AddCredential(secret)
			patterns = append(patterns, one.patterns...)
		}
	}
	lastOwn.Store(&ownCache{secrets, patterns})
	return patterns
}

// isDummyKey reports whether a key is of the kind given to a local server that checks
// none, such as "k" or "ollama". Hiding it would blank a plain word out of all text.
func isDummyKey(key string) bool {
	if len(key) >= longSecret {
		return isPlaceholder(key)
	}
	const shortest = 6
	return len(key) < shortest || !strings.ContainsAny(key, digits)
}
