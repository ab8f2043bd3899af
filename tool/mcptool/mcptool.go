package mcptool

import (
	"context"
	"encoding/json"
	"time"

	"golang.org/x/oauth2"

	"github.com/signoff-go/signoff"
	"github.com/signoff-go/signoff/internal/mcp/mcpclient"
)

// A Config says where a server is, and which of its calls need approval. It
// needs a Label, and either a Command or a URL.
type Config struct {
	// Label names the server, and its tools are named LABEL__TOOL. It has at most
	// 32 letters, digits, '-' or single '_', and starts with a letter.
	Label string

	// Command is a program that speaks MCP on standard input and output, and its
	// arguments. No shell reads them. A bare name is looked up in this process's
	// PATH; a relative path starts at Dir.
	Command []string
	// Dir is the program's working folder. The default is the current one, as it
	// is when the server is made.
	Dir string
	// Env holds KEY=value entries. Beside them, the program gets only InheritEnv
	// and a small base: PATH, HOME, the locale and the like.
	Env []string
	// InheritEnv holds the names or globs, such as "AWS_*", of variables to pass
	// on, as they are when the server is made. It never passes signoff's own
	// token, database or model keys, and naming one of those is an error.
	InheritEnv []string

	// URL is a streamable HTTP endpoint. Redirects are not followed.
	URL string
	// Headers are sent with every request. Those that are credentials, such as
	// Authorization, are redacted, and an approval binds the others.
	Headers map[string]string
	// TokenSource, if set, is asked for a bearer token before each request, so it
	// should keep a token until that expires, as those of x/oauth2 do. Its tokens
	// are redacted. If it fails, a call fails unsent. An approval does not bind its
	// tokens, so it must always stand for the same account.
	TokenSource oauth2.TokenSource

	// Approval is the rule of tools in neither Always nor Never. The default asks.
	Approval signoff.Approval
	// Always and Never hold the server's own names of the tools that always ask,
	// and of those that never do.
	Always, Never []string
	// Rule, if set, takes the place of Approval. It gets the server's own name of
	// the tool, and is otherwise a [signoff.Rule].
	Rule func(ctx context.Context, tool string, args json.RawMessage) (signoff.Verdict, error)
	// ReadOnly names the tools that get [signoff.Tool.ReadOnly]. They ask like any
	// other. What the server says of its own tools counts for nothing.
	ReadOnly []string
	// FillIdempotencyKey hides from the model any argument named idempotency_key,
	// and sends the call's own key in it. Such tools are [signoff.Tool.Idempotent]:
	// if the server ignores the key, a call may have its effect more than once.
	FillIdempotencyKey bool
	// Stateless says that the server keeps nothing between calls, so that an approval
	// does not depend on its connection.
	Stateless bool

	// Timeout bounds one call, whose outcome is then unknown. The default is ten
	// minutes.
	Timeout time.Duration
	// Expires bounds the wait for a decision; zero means no bound.
	Expires time.Duration
	// Secrets are values that are replaced by [redacted] in results, errors and
	// the tools' Source. An approval binds every value of Env, InheritEnv and
	// Headers but for these. What only looks secret is redacted too.
	Secrets []string
}

// A Server is an MCP server's tools. It connects on first use, and again after
// the connection has ended. It is safe for concurrent use, and must be closed.
type Server struct{ client *mcpclient.Server }

// New checks cfg and returns its server. It starts and connects to nothing.
func New(cfg Config) (*Server, error) {
	client, err := mcpclient.New(mcpclient.Config(cfg))
	if err != nil {
		return nil, err
	}
	return &Server{client}, nil
}

// Tools returns the server's tools, which are the same for every scope. The list
// is kept until the server announces a change or the connection ends, and for a
// minute at most.
//
// A tool that no model could call, since it has no name of its own or takes no
// object, is left out, with a warning to [log/slog.Default].
func (s *Server) Tools(ctx context.Context, scope signoff.Scope) ([]*signoff.Tool, error) {
	return s.client.Tools(ctx, scope)
}

// Close ends the connection, and a command's whole process group. The outcome of
// a call that is under way is unknown, and any later use fails.
func (s *Server) Close() error { return s.client.Close() }
