package source

// This file is a stored format. Calls in ledgers of format 1 hold the Source that this code
// made, and their approvals stand only while it makes the same bytes. Do not change what it
// returns, and do not use it to decide what is secret.

import (
	"maps"
	"net/url"
	"strings"

	"github.com/signoff-go/signoff/internal/lazy"
)

var format1SecretName = lazy.Regexp(`(?i)auth|key|token|secret|passw|cookie`)

// Format1Address returns what format 1 bound in place of [Address].
func Format1Address(u *url.URL) string {
	query := u.Query()
	maps.DeleteFunc(query, func(name string, _ []string) bool { return format1SecretName().MatchString(name) })
	return (&url.URL{Scheme: u.Scheme, Host: u.Host, Path: u.Path, RawPath: u.RawPath, RawQuery: query.Encode()}).String()
}

// Format1Hide returns a part of a Source without the secrets, as format 1 hid them.
func Format1Hide(text string, secrets []string) string {
	hidden := make([]bool, len(text))
	for start := range len(text) {
		for _, secret := range secrets {
			if !strings.HasPrefix(text[start:], secret) {
				continue
			}
			for i := range len(secret) {
				hidden[start+i] = true
			}
		}
	}
	var out strings.Builder
	for i := range len(text) {
		switch {
		case !hidden[i]:
			out.WriteByte(text[i])
		case i == 0 || !hidden[i-1]:
			out.WriteString("[redacted]")
		}
	}
	return out.String()
}

// IfChanged returns a tool's Source of format 1 if it differs from the current one, or else "".
func IfChanged(format1, current string) string {
	if format1 == current {
		return ""
	}
	return format1
}
