package config

import (
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/signoff-go/signoff"
	"github.com/signoff-go/signoff/internal/lazy"
	"github.com/signoff-go/signoff/internal/mcp/mcpclient"
	"github.com/signoff-go/signoff/internal/mcp/mcpname"
	"github.com/signoff-go/signoff/internal/mcp/oauth"
	"github.com/signoff-go/signoff/internal/source"
)

// An mcpServer is one entry under mcp.
type mcpServer struct {
	mcpclient.Config
	at        *node
	hosted    bool
	prices    []*price
	variables variables
	oauth     oauthSettings

	// writtenCommand is Command before its variables were expanded.
	writtenCommand []string

	missing missingVars
	// built is nil if the server is hosted, or lacks a variable.
	built *mcpclient.Server
	// listed is nil until it is connected.
	listed []*signoff.Tool
}

var (
	serverLabel = lazy.Regexp(`^[a-zA-Z][a-zA-Z0-9-]*(_[a-zA-Z0-9-]+)*$`)
	headerName  = lazy.Regexp("^[-!#$%&'*+.^_`|~0-9a-zA-Z]+$")
)

// readLater is the reader of a key that depends on others.
func readLater(*node) error { return nil }

// readMCP reads a server in signoff's own spelling, but for what [loader.readProgram] reads.
func (l *loader) readMCP(n *node) error {
	s := &mcpServer{Config: mcpclient.Config{Label: n.key}, at: n}
	user := "the server " + n.key
	err := n.read(keys{
		"command":     readLater,
		"args":        readLater,
		"cwd":         readLater,
		"env":         each(func(entry *node) error { return l.readEnv(entry, &s.variables, &s.missing, user) }),
		"inherit_env": into(&s.variables.inherit, inheritedNames),
		"secrets":     into(&s.variables.declared, secretNames),
		"url": func(n *node) (err error) {
			if err := n.refuseLedgerAccess(); err != nil {
				return err
			}
			if s.URL, err = l.address(n, "https://mcp.example/mcp", &s.missing, user); err != nil {
				err = fmt.Errorf("%w (in %s)", err, user)
			}
			return err
		},
		"headers":         each(func(entry *node) error { return l.readHeader(s, entry) }),
		"oauth":           func(n *node) error { return l.readOAuth(s, n) },
		"hosted":          into(&s.hosted, (*node).bool),
		"approval":        s.readApproval,
		"read_only":       into(&s.ReadOnly, toolList),
		"idempotency_key": into(&s.FillIdempotencyKey, (*node).bool),
		"stateless":       into(&s.Stateless, (*node).bool),
		"timeout":         into(&s.Timeout, (*node).duration),
		"expires":         into(&s.Expires, (*node).duration),
		"cost":            func(*node) error { return nil }, // it is read below, once hosted is known
	})
	if cost := n.get("cost"); err == nil && cost != nil {
		err = s.readPrices(cost)
	}
	if err != nil {
		return err
	}
	l.file.servers = append(l.file.servers, s)
	switch {
	case s.hosted && n.get("url") == nil:
		return n.errorf("the provider calls a hosted server, so %q needs a url; give it one, or remove hosted", n.key)
	case s.hosted:
		return n.refuseKeys("a hosted server", "command", "env", "inherit_env", "secrets", "read_only", "idempotency_key", "stateless", "timeout", "oauth")
	case n.get("url") != nil:
		return n.refuseKeys("a server with a url", "command", "env", "inherit_env")
	case n.get("command") == nil:
		return n.errorf("server %q is nowhere; give it a command or a url", n.key)
	}
	return n.refuseKeys("a server with a command", "headers", "oauth")
}

func (l *loader) readHeader(s *mcpServer, n *node) error {
	if !headerName().MatchString(n.key) {
		return n.errorf("this entry of headers does not start with a header's name; write it like Authorization: \"Bearer ${TOKEN}\"")
	}
	e, err := s.variables.readEntry(n)
	for _, name := range e.referenced {
		l.secrets.format1.add(os.Getenv(name))
		if trimmedEnv(name) == "" {
			s.missing = append(s.missing, missingVar{name, "the server " + s.Label})
		}
	}
	if s.Headers == nil {
		s.Headers = map[string]string{}
	}
	s.Headers[n.key] = strings.TrimSpace(e.value)
	return err
}

func (s *mcpServer) readApproval(n *node) (err error) {
	switch {
	case n.kind == list:
		return n.wrongKind("a word or a mapping", "write always, never, or {never: [read_file]}")
	case n.kind != mapping:
		s.Approval, err = approval(n)
		return err
	case len(n.children) == 0:
		return n.errorf("approval is empty; write always, never, or {never: [read_file]}")
	}
	if err := n.read(keys{"always": into(&s.Always, toolList), "never": into(&s.Never, toolList), "default": into(&s.Approval, approval)}); err != nil {
		return err
	}
	if i := slices.IndexFunc(s.Never, func(name string) bool { return slices.Contains(s.Always, name) }); i >= 0 {
		return n.get("never").children[i].errorf("the tool %q is under both always and never; remove it from one", s.Never[i])
	}
	return nil
}

// toolList returns a server's own names for some of its tools.
func toolList(n *node) ([]string, error) {
	items, err := n.scalars("[read_file]")
	if err == nil && len(items) == 0 {
		err = n.errorf("%s lists no tool; name one, or remove it", n.key)
	}
	for _, item := range items {
		if strings.Contains(item.text, "*") {
			return nil, item.errorf("%s takes whole names, not globs such as %q; list each tool", n.key, item.text)
		}
	}
	return texts(items), err
}

func (l *loader) buildMCP(s *mcpServer) (err error) {
	clash := first(l.file.tools, func(t *tool) bool { return strings.HasPrefix(t.name, s.prefix()) })
	if clash != nil {
		return clash.at.errorf("the tool %q is named like those of the server %q; rename one", clash.name, s.Label)
	}
	if err := s.variables.check(s.at); err != nil {
		return err
	}
	if s.hosted || len(s.missing) > 0 {
		return nil
	}
	s.Secrets = l.secretsFor(&s.variables)
	bound := s.variables.binding()
	if s.URL != "" {
		bound = source.BindHeaders(bound, nil)
	} else {
		s.Env, s.InheritEnv = s.variables.env(), s.variables.inherit
	}
	if s.built, err = mcpclient.New(s.Config); err != nil {
		return s.at.errorf("%v", err)
	}
	if s.URL != "" {
		s.built.Bind(bound, l.secrets.format1)
	} else {
		s.built.BindWritten(s.writtenCommand, bound, l.secrets.format1)
	}
	s.built.UseLogins(oauth.Default(), l.file.loginCommand(s.Label))
	return nil
}

func (s *mcpServer) prefix() string { return s.Label + "__" }

// allTools returns the glob that matches every tool of the server.
func (s *mcpServer) allTools() string { return s.prefix() + "*" }

// toolName returns what calls to one of the server's tools are named. A hosted one keeps
// its own name, since the provider calls it.
func (s *mcpServer) toolName(own string) string {
	if s.hosted {
		return s.prefix() + own
	}
	return mcpname.Of(s.Label, own)
}
