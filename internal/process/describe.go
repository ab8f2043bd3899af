package process

import (
	"strconv"
	"strings"

	"github.com/signoff-go/signoff/internal/lazy"
	"github.com/signoff-go/signoff/internal/redact"
	"github.com/signoff-go/signoff/internal/source"
)

// Describe shows a command to an approver, as in
//
//	./refund.sh --note "two words" (in /srv/shop)
//
// The fingerprint that follows it binds the variables, and whatever is hidden.
func Describe(argv []string, dir string, bound source.Binding, secrets redact.Redactor) string {
	var shown, whole []string
	for _, arg := range argv {
		shown = append(shown, Quote(secrets.Hide(arg)))
		whole = append(whole, Quote(arg))
	}
	place := "(in " + Quote(dir) + ")"
	line := func(words []string) string { return strings.Join(append(words, place), " ") }
	return source.Mark(line(shown), line(whole)+bound.String())
}

var plainWord = lazy.Regexp(`^[\w@%+=:,./\\-]+$`)

// Quote puts a word in quotes unless it is plain.
func Quote(word string) string {
	if plainWord().MatchString(word) {
		return word
	}
	return strconv.Quote(word)
}
