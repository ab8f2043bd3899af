package command

import (
	"regexp"
	"strconv"
	"strings"
)

// source shows the command to an approver, as in
//
//	./refund.sh --note "two words" (in /srv/shop)
func (p *program) source() string {
	var words []string
	for _, arg := range p.argv {
		words = append(words, quote(p.secrets.Hide(arg)))
	}
	return strings.Join(append(words, "(in "+quote(p.dir)+")"), " ")
}

var plainWord = regexp.MustCompile(`^[\w@%+=:,./\\-]+$`)

func quote(word string) string {
	if plainWord.MatchString(word) {
		return word
	}
	return strconv.Quote(word)
}
