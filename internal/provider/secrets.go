package provider

import (
	"net/url"
	"strings"

	"github.com/signoff-go/signoff/internal/own"
	"github.com/signoff-go/signoff/internal/redact"
	"github.com/signoff-go/signoff/model"
)

// KeepKey makes a model's key signoff's own, so that no tool inherits or repeats it.
func KeepKey(key string) { own.AddSecret(strings.TrimSpace(key)) }

// hideLogin keeps the key, and whatever else may log in to the server, out of errors.
func (s *Server) hideLogin() {
	s.secrets.AddCredential(s.Key, s.Base.User.Username())
	s.secrets.GuessURL(s.Base)
	for _, values := range s.Base.Query() {
		s.secrets.AddCredential(values...)
	}
}

// hideHeader keeps a custom header's value out of errors. A proxy's login can be in any.
func (s *Server) hideHeader(name, value string) {
	s.secrets.Guess(name, value)
	s.secrets.AddCredential(strings.TrimPrefix(strings.TrimSpace(value), "Bearer "))
}

// HideHosted keeps the credentials in the servers' headers and URLs out of errors. It
// returns what hides them elsewhere.
func (s *Server) HideHosted(servers []model.HostedServer) redact.Redactor {
	var hosted redact.Redactor
	for _, server := range servers {
		u, err := url.Parse(server.URL)
		if err != nil {
			// There is no telling which part of it is a password.
			hosted.AddCredential(server.URL)
		} else {
			hosted.GuessURL(u)
		}
		for name, value := range server.Headers {
			hosted.Guess(name, value)
		}
	}
	s.secrets.AddCredential(hosted.Values()...)
	return hosted
}
