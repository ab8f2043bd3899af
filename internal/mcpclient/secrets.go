package mcpclient

import (
	"encoding/json"
	"net/url"
	"slices"

	"github.com/signoff-go/signoff/internal/process"
	"github.com/signoff-go/signoff/internal/redact"
)

func secretsOf(c *Config, u *url.URL) redact.Redactor {
	secrets := redact.New(c.Secrets...)
	for name, value := range c.Headers {
		secrets.Guess(name, value)
	}
	if u != nil {
		secrets.GuessURL(u)
	}
	return secrets
}

// spellings returns values as they are, and as JSON and URLs spell them.
func spellings(values []string) (all process.Secrets) {
	for _, value := range values {
		escaped, _ := json.Marshal(value)
		plain := encode(value)
		all = append(all, value, string(escaped[1:len(escaped)-1]), string(plain[1:len(plain)-1]), url.QueryEscape(value), (&url.URL{Path: value}).EscapedPath())
	}
	slices.Sort(all)
	return slices.Compact(all)
}

// A redacted error has a text without secrets, and matches what its cause does.
type redacted struct {
	text  string
	cause error
}

func (e redacted) Error() string { return e.text }
func (e redacted) Unwrap() error { return e.cause }
