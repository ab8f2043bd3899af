package config

import (
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"
)

// minSecretLength keeps values such as "1" or "true" from being blanked out
// wherever a command prints them.
const minSecretLength = 8

var secretName = regexp.MustCompile(`(?i)key|token|secret|passw|passphrase|credential|(^|_)pass($|_)|_pwd$`)

// secrets are the values to hide in what commands print.
type secrets []string

func (s *secrets) add(value string) {
	value = strings.TrimSpace(value)
	if utf8.RuneCountInString(value) >= minSecretLength && !slices.Contains(*s, value) {
		*s = append(*s, value)
	}
}

// addIfNamedSo adds a value whose name suggests a secret.
func (s *secrets) addIfNamedSo(name, value string) {
	if secretName.MatchString(name) {
		s.add(value)
	}
}
