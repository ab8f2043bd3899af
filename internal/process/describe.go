package process

import (
	"regexp"
	"strconv"
	"strings"
)

// Describe shows a command to an approver, as in
//
//	./refund.sh --note "two words" (in /srv/shop)
func Describe(argv []string, dir string, secrets Secrets) string {
	var words []string
	for _, arg := range argv {
		words = append(words, Quote(secrets.Hide(arg)))
	}
	return strings.Join(append(words, "(in "+Quote(dir)+")"), " ")
}

var plainWord = regexp.MustCompile(`^[\w@%+=:,./\\-]+$`)

// Quote puts a word in quotes unless it is plain.
func Quote(word string) string {
	if plainWord.MatchString(word) {
		return word
	}
	return strconv.Quote(word)
}
