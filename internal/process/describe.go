package process

import (
	"regexp"
	"strconv"
	"strings"

	"github.com/signoff-go/signoff/internal/source"
)

// Describe shows a command to an approver, as in
//
//	./refund.sh --note "two words" (in /srv/shop)
func Describe(argv []string, dir string, env []string, secrets Secrets) string {
	line := func(hidden Secrets) string {
		var words []string
		for _, arg := range argv {
			words = append(words, Quote(hidden.Hide(arg)))
		}
		return strings.Join(append(words, "(in "+Quote(dir)+")"), " ")
	}
	return source.Mark(line(secrets), line(nil)+Settings(env, secrets))
}

var plainWord = regexp.MustCompile(`^[\w@%+=:,./\\-]+$`)

// Quote puts a word in quotes unless it is plain.
func Quote(word string) string {
	if plainWord.MatchString(word) {
		return word
	}
	return strconv.Quote(word)
}
