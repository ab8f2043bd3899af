package args

import (
	"strings"
	"unicode"

	"github.com/go-json-experiment/json/jsontext"
)

// CaseTwins returns the first two keys of one object, at any depth, that differ only by
// case. A decoder that ignores case, as Go's does, puts both in one field, so a rule and
// the tool may read different values. Broken JSON is searched as far as it can be read.
func CaseTwins(text string) (a, b string, found bool) {
	dec := jsontext.NewDecoder(strings.NewReader(text))
	var objects []map[string]string // for each open object, its keys by their folded form
	for {
		token, err := dec.ReadToken()
		if err != nil {
			return "", "", false
		}
		container, tokens := dec.StackIndex(dec.StackDepth())
		isKey := container == '{' && tokens%2 == 1
		switch {
		case token.Kind() == '{':
			objects = append(objects, map[string]string{})
		case token.Kind() == '}':
			objects = objects[:len(objects)-1]
		case isKey:
			keys, key := objects[len(objects)-1], token.String()
			folded := Fold(key)
			if twin, ok := keys[folded]; ok {
				return twin, key, true
			}
			keys[folded] = key
		}
	}
}

// Fold returns a text that is equal for keys that [strings.EqualFold] finds equal.
func Fold(key string) string {
	return strings.Map(func(r rune) rune {
		least := r
		for other := unicode.SimpleFold(r); other != r; other = unicode.SimpleFold(other) {
			least = min(least, other)
		}
		return least
	}, key)
}
