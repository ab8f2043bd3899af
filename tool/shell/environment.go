package shell

import "regexp"

var (
	// The last branch is signoff's own settings, which lead to its ledger.
	secretName = regexp.MustCompile(`(?i)key|token|secret|passw|passphrase|credential|cookie|webhook|connection_?string|_pwd$` +
		`|(^|_)(pass|pat|auth|authorization|jwt|dsn|headers)($|_)|^signoff_`)
	// A password in a URL or in a connection string, or a private key.
	secretValue = regexp.MustCompile(`(?i)://[^/@\s]*:[^/@\s]+@|\b(password|pwd)=|PRIVATE KEY-----`)
)

// withhold reports whether a variable is kept from commands. It is a guess,
// which errs on the side of secrecy.
func (s *shell) withhold(name, value string) bool {
	return secretName.MatchString(name) || secretValue.MatchString(value) || s.secrets.Hide(value) != value
}
