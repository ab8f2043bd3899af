// Package provider holds what the model adapters share: which key goes to which
// server, the HTTP client, a history that every API takes, errors without secrets,
// and retries.
package provider

import (
	"cmp"
	"net/url"
	"os"
	"strings"
	"unicode"

	"github.com/signoff-go/signoff/internal/redact"
)

// A Vendor says where an API is and where its key is kept, by default.
type Vendor struct {
	BaseURL string
	BaseEnv string
	// KeyEnvs are read in order.
	KeyEnvs []string
}

// A Server is where the requests of one attempt go, and with which key.
type Server struct {
	Base *url.URL
	// Key may be empty if the caller chose the base URL.
	Key string
	// KeyName is what errors call the setting that holds the key.
	KeyName string

	secrets redact.Redactor
	contact contact
}

// Server fills in the defaults. If baseURL is set it reads no variable, so that
// one vendor's key never reaches another.
func (v Vendor) Server(baseURL, key string) (*Server, error) {
	s := &Server{Key: strings.TrimSpace(key), KeyName: "the API key"}
	baseName := "the base URL"
	if baseURL == "" {
		baseURL, baseName = cmp.Or(os.Getenv(v.BaseEnv), v.BaseURL), v.BaseEnv
		for _, name := range v.KeyEnvs {
			if s.Key == "" {
				s.Key, s.KeyName = strings.TrimSpace(os.Getenv(name)), name
			}
		}
		if s.Key == "" {
			return nil, Permanent("no API key: set %s", strings.Join(v.KeyEnvs, " or "))
		}
	}
	if strings.ContainsFunc(s.Key, unicode.IsControl) {
		return nil, Permanent("%s holds a line break or another control character: copy it again", s.KeyName)
	}
	var err error
	if s.Base, err = url.Parse(baseURL); err != nil || s.Base.Host == "" || s.Base.Scheme != "http" && s.Base.Scheme != "https" {
		return nil, Permanent("%s is not an http or https URL: write it like %s", baseName, v.BaseURL)
	}
	KeepKey(s.Key)
	s.hideLogin()
	return s, nil
}

// Format names the turns of an API on this server. Vendors refuse each other's
// fields, so a turn is native to one host. The port is left out: a local server
// may come back on another, and its signatures must still reach it.
func (s *Server) Format(api string) string { return api + "@" + s.Base.Hostname() }
