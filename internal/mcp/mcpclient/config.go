package mcpclient

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/url"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"golang.org/x/oauth2"

	"github.com/signoff-go/signoff"
	"github.com/signoff-go/signoff/internal/lazy"
	"github.com/signoff-go/signoff/internal/process"
	"github.com/signoff-go/signoff/internal/source"
)

const defaultTimeout = 10 * time.Minute

// Config is mcptool.Config, which converts to it and describes the fields.
type Config struct {
	Label              string
	Command            []string
	Dir                string
	Env                []string
	InheritEnv         []string
	URL                string
	Headers            map[string]string
	TokenSource        oauth2.TokenSource
	Approval           signoff.Approval
	Always, Never      []string
	Rule               func(ctx context.Context, tool string, args json.RawMessage) (signoff.Verdict, error)
	ReadOnly           []string
	FillIdempotencyKey bool
	Stateless          bool
	Timeout, Expires   time.Duration
	Secrets            []string
}

var (
	// No label holds or ends in the separator, so two servers' names never meet.
	validLabel  = lazy.Regexp(`^[a-zA-Z](_?[a-zA-Z0-9-])*$`)
	headerName  = lazy.Regexp("^[\\w!#$%&'*+.^`|~-]+$")
	headerValue = lazy.Regexp(`^[^\x00-\x08\x0a-\x1f\x7f]*$`)
	ownHeader   = lazy.Regexp(`(?i)^(accept|content-(type|length)|last-event-id|mcp-(session-id|protocol-version|method|name|param-.*))$`)
)

// configure checks s.cfg, and sets the fields of s that follow from it.
func (s *Server) configure() error {
	err := s.cfg.check()
	if err == nil && s.cfg.URL != "" {
		s.url, err = parseURL(s.cfg.URL)
	} else if err == nil {
		s.cfg.Dir, err = filepath.Abs(s.cfg.Dir)
	}
	s.env = process.NewEnvironment(s.cfg.Env, s.cfg.InheritEnv, s.cfg.Secrets)
	s.secrets = s.newRedactor()
	if err != nil {
		return err
	}
	if s.cfg.TokenSource != nil && s.hasOwnAuthorization() {
		return errors.New("it has a TokenSource, and also an Authorization header or a user in its URL; remove one")
	}
	if s.url != nil {
		s.Bind(source.BindHeaders(s.cfg.Headers, s.cfg.Secrets), s.cfg.Secrets)
	} else {
		s.Bind(s.env.Binding(), s.cfg.Secrets)
	}
	return s.env.Check()
}

// check quotes no value that may hold a secret.
func (c *Config) check() error {
	switch {
	case !validLabel().MatchString(c.Label) || len(c.Label) > 32:
		return errors.New("its label must be 1 to 32 letters, digits, '-' or single '_', start with a letter, and not end in '_'")
	case len(c.Command) == 0 && c.URL == "":
		return errors.New("it needs a command or a URL")
	case len(c.Command) > 0 && c.URL != "":
		return errors.New("it has both a command and a URL; remove one")
	case c.URL == "" && c.Command[0] == "":
		return errors.New("its command names no program")
	case c.URL == "" && len(c.Headers) > 0:
		return errors.New("headers go with a URL, not with a command")
	case c.URL == "" && c.TokenSource != nil:
		return errors.New("a TokenSource goes with a URL, not with a command")
	case c.URL != "" && (c.Dir != "" || len(c.Env) > 0 || len(c.InheritEnv) > 0):
		return errors.New("a folder and an environment go with a command, not with a URL")
	case c.Approval != signoff.AlwaysAsk && c.Approval != signoff.NeverAsk:
		return fmt.Errorf("its approval is %d, which is neither AlwaysAsk nor NeverAsk", c.Approval)
	case c.Timeout < 0 || c.Expires < 0:
		return errors.New("its timeout and expiry cannot be negative")
	}
	for _, name := range c.Always {
		if slices.Contains(c.Never, name) {
			return fmt.Errorf("%q is under both Always and Never; remove one", name)
		}
	}
	for i, entry := range c.Env {
		if strings.Index(entry, "=") < 1 {
			return fmt.Errorf("entry %d of its environment is not KEY=value", i+1)
		}
	}
	for name, value := range c.Headers {
		switch {
		case !headerName().MatchString(name):
			return errors.New("a header's name is empty, or has a space, a colon or the like")
		case !headerValue().MatchString(value):
			return fmt.Errorf("the header %s has a line break or another control character", name)
		case ownHeader().MatchString(name):
			return fmt.Errorf("the header %s belongs to the protocol; remove it", name)
		}
	}
	return nil
}

func parseURL(text string) (*url.URL, error) {
	const hint = "an address such as https://example.com/mcp"
	u, err := url.Parse(text)
	switch {
	case err != nil || u.Opaque != "" || u.Host == "":
		// There is no telling which part of it is a password.
		if strings.ContainsAny(text, "@?#") {
			return nil, errors.New("its URL is not " + hint)
		}
	case (u.Scheme == "http" || u.Scheme == "https") && u.Hostname() != "" && validPort(u.Port()):
		return u, nil
	default:
		text = public(u)
	}
	return nil, fmt.Errorf("its URL %q is not %s", text, hint)
}

func validPort(port string) bool {
	_, err := strconv.ParseUint(port, 10, 16)
	return port == "" || err == nil
}

// publicURL returns u without its user, password and query.
func publicURL(u *url.URL) *url.URL {
	return &url.URL{Scheme: u.Scheme, Host: u.Host, Path: u.Path, RawPath: u.RawPath}
}

func public(u *url.URL) string { return publicURL(u).String() }

// Bind sets which variables or headers an approval binds, and which secrets format 1 knew
// of. It is for a caller that knows those better than Config.Secrets tells, and must come
// before the first use. An approver sees the server as in
//
//	MCP server files: npx server-files "two words" (in /srv/shop)
func (s *Server) Bind(bound source.Binding, format1Secrets []string) {
	s.source = "MCP server " + s.cfg.Label + ": "
	if s.url != nil {
		s.source += source.Mark(s.secrets.Hide(public(s.url)), source.Address(s.url)+bound.String())
	} else {
		s.source += process.Describe(s.cfg.Command, s.cfg.Dir, bound, s.secrets)
	}
	s.format1Source = source.IfChanged(format1SourceOf(&s.cfg, s.url, format1Secrets), s.source)
}
