package config

// This file is a stored format. Calls in ledgers of format 1 hold a Source that depends on
// which values this code took for secrets, and their approvals stand only while it takes the
// same. Do not change what it collects, and do not use it to decide what is secret.

import (
	"strings"
	"unicode/utf8"

	"github.com/signoff-go/signoff/internal/lazy"
)

var format1SecretName = lazy.Regexp(`(?i)key|token|secret|passw|passphrase|credential|(^|_)pass($|_)|_pwd$`)

// format1Secrets are the values that format 1 hid in every tool of a file.
type format1Secrets []string

// add takes a model's or Sume's key, a variable in a header, or a webhook's address or secret.
func (s *format1Secrets) add(value string) {
	value = strings.TrimSpace(value)
	if utf8.RuneCountInString(value) >= 8 {
		*s = append(*s, value)
	}
}

// addIfNamedSo takes an entry of env, or a variable in env or in an address.
func (s *format1Secrets) addIfNamedSo(name, value string) {
	if format1SecretName().MatchString(name) {
		s.add(value)
	}
}
