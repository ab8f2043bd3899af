package mcpclient

import "github.com/signoff-go/signoff/internal/redact"

// newRedactor returns what hides the secrets of s, whether it is a program or has a URL.
func (s *Server) newRedactor() redact.Redactor {
	secrets := s.env.Redactor(s.cfg.Command)
	for name, value := range s.cfg.Headers {
		secrets.Guess(name, value)
	}
	if s.url != nil {
		secrets.GuessURL(s.url)
	}
	return secrets
}

// A redacted error has a text without secrets, and matches what its cause does.
type redacted struct {
	text  string
	cause error
}

func (e redacted) Error() string { return e.text }
func (e redacted) Unwrap() error { return e.cause }
