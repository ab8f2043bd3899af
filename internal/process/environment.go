package process

import (
	"fmt"
	"regexp"
	"strings"
)

var (
	// The last branch is signoff's own settings, which lead to its ledger.
	secretName = regexp.MustCompile(`(?i)key|token|secret|passw|passphrase|credential|cookie|webhook|connection_?string|_pwd$` +
		`|(^|_)(pass|pat|auth|authorization|jwt|dsn|headers)($|_)|^signoff_`)
	// A password in a URL or in a connection string, or a private key.
	secretValue = regexp.MustCompile(`(?is)://[^/@\s]*:[^/@\s]+@|\b(password|pwd)=[^\s;&]*|PRIVATE KEY-----.*`)
)

// In reports whether a variable may hold a secret. It is a guess, which errs on the
// side of secrecy.
func (s Secrets) In(name, value string) bool {
	return secretName.MatchString(name) || secretValue.MatchString(value) || s.Hide(value) != value
}

// Settings returns what an approval binds of KEY=value entries: all but their order
// and their credentials, which can change while a tool stays the same.
func Settings(env []string, secrets Secrets) string {
	bound := map[string]string{}
	for _, entry := range env {
		if name, value, _ := strings.Cut(entry, "="); !secretName.MatchString(name) {
			bound[name] = secretValue.ReplaceAllString(secrets.Hide(value), "")
		}
	}
	if len(bound) == 0 {
		return ""
	}
	return fmt.Sprintf(" %q", bound)
}
