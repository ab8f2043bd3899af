package mcptool

import (
	"encoding/base64"
	"encoding/json"
	"net/url"
	"strings"
)

// A header's value that is shorter than longSecret is hidden only as a whole
// word, and a query's not at all: most are settings, such as "eu" or "2".
const longSecret = 8

// secrets removes known values from text.
type secrets struct {
	values  []secret
	longest int
}

type secret struct {
	text      string
	wholeWord bool
}

func secretsOf(c *Config, u *url.URL) *secrets {
	s := new(secrets)
	s.add(c.Secrets...)
	for _, value := range c.Headers {
		value = strings.TrimSpace(value)
		s.addCredential(value)
		if _, token, ok := strings.Cut(value, " "); ok { // as in "Bearer TOKEN"
			s.addCredential(token)
		}
	}
	if u == nil {
		return s
	}
	if u.User != nil {
		password, ok := u.User.Password()
		if !ok {
			s.addCredential(u.User.Username())
		}
		s.addCredential(password)
		s.add(base64.StdEncoding.EncodeToString([]byte(u.User.Username() + ":" + password)))
	}
	for _, values := range u.Query() {
		for _, value := range values {
			if len(value) >= longSecret {
				s.add(value)
			}
		}
	}
	return s
}

// add adds values as they are, and as JSON and URLs spell them.
func (s *secrets) add(values ...string) {
	for _, value := range values {
		escaped, _ := json.Marshal(value)
		plain := encode(value)
		spellings := map[string]bool{
			value: true, string(escaped[1 : len(escaped)-1]): true, string(plain[1 : len(plain)-1]): true,
			url.QueryEscape(value): true, (&url.URL{Path: value}).EscapedPath(): true,
		}
		for text := range spellings {
			if text != "" {
				s.values, s.longest = append(s.values, secret{text: text}), max(s.longest, len(text))
			}
		}
	}
}

func (s *secrets) addCredential(value string) {
	if len(value) >= longSecret {
		s.add(value)
	} else if value != "" {
		s.values, s.longest = append(s.values, secret{value, true}), max(s.longest, len(value))
	}
}

func (s *secrets) hide(text string) string { return s.hideFrom(text, 0) }

// hideFrom returns text[from:] without its secrets. They are looked for in the
// whole text, so nothing is left of one that the cut or another secret overlaps.
func (s *secrets) hideFrom(text string, from int) string {
	if len(s.values) == 0 {
		return text[from:]
	}
	hidden := make([]bool, len(text))
	for _, secret := range s.values {
		for start := 0; ; start++ {
			skip := strings.Index(text[start:], secret.text)
			if skip < 0 {
				break
			}
			start += skip
			end := start + len(secret.text)
			if secret.wholeWord && (inWord(text, start-1) || inWord(text, end)) {
				continue
			}
			for i := start; i < end; i++ {
				hidden[i] = true
			}
		}
	}
	var out strings.Builder
	for i := from; i < len(text); i++ {
		if !hidden[i] {
			out.WriteByte(text[i])
		} else if i == from || !hidden[i-1] {
			out.WriteString("[redacted]")
		}
	}
	return out.String()
}

func inWord(text string, i int) bool {
	if i < 0 || i >= len(text) {
		return false
	}
	c := text[i]
	return '0' <= c && c <= '9' || 'a' <= c && c <= 'z' || 'A' <= c && c <= 'Z'
}

// A redacted error has a text without secrets, and matches what its cause does.
type redacted struct {
	text  string
	cause error
}

func (e redacted) Error() string { return e.text }
func (e redacted) Unwrap() error { return e.cause }

func (s *secrets) hideError(err error) error { return redacted{s.hide(err.Error()), err} }
