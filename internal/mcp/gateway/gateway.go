// Package gateway serves MCP servers to any MCP client, with their calls behind the gate.
//
// The stored call owns the work, and a request only watches it: a client that goes away
// loses nothing, and one that asks again finds the same call.
package gateway

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"net/http"
	"strings"
	"sync"
	"time"

	"github.com/modelcontextprotocol/go-sdk/auth"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/signoff-go/signoff"
	"github.com/signoff-go/signoff/internal/desk"
	"github.com/signoff-go/signoff/internal/ids"
	"github.com/signoff-go/signoff/internal/mcp/mcpclient"
	"github.com/signoff-go/signoff/internal/server/origin"
	"github.com/signoff-go/signoff/ledger"
)

// Config configures a gateway.
type Config struct {
	Runner    *signoff.Runner
	Upstreams []Upstream
	// Hold is how long a request waits for a call that needs approval.
	Hold time.Duration
	// Unprefixed offers the one upstream's tools and prompts under their own names.
	Unprefixed bool
	// Inbox returns the address of the inbox, or "".
	Inbox func(context.Context) (string, error)
	// CheckCaller, if set, is asked before each request whether the caller of [Gateway.Serve] may still call.
	CheckCaller func(context.Context) error
}

// A Caller is the agent behind a client.
type Caller struct {
	Name string
	// Owner is the person who answers for it, if anyone does.
	Owner string
}

// call returns a call of the caller's as rules see it.
func (c Caller) call(tool string) signoff.Call {
	return signoff.Call{Tool: tool, RequestedBy: c.Name, AgentOwner: c.Owner, ForOwner: c.Owner != ""}
}

// A Gateway is an MCP server made of others.
type Gateway struct {
	Config
	id string
	// desk masks nothing: a caller is told only of its own calls, whose arguments it gave.
	desk      *desk.Desk
	logger    *slog.Logger
	server    *mcp.Server
	upstreams []*upstream
	// lifetime is what calls run in, whatever becomes of their requests.
	lifetime context.Context
	tasks    sync.WaitGroup
	// caller is who is on standard input, if anyone.
	caller Caller

	mu       sync.Mutex
	closed   bool
	watchers map[string][]*watcher // by call
}

// New returns a gateway whose calls run until ctx ends. It must be closed. Calls that wait
// are run by workers for [Gateway.Agents]: one each, so that a server that hangs holds up no other.
func New(ctx context.Context, config Config) *Gateway {
	scope := ledger.Scope{App: config.Runner.App, AllRuns: true, Reveal: true}
	g := &Gateway{
		Config: config, desk: desk.New(config.Runner.Ledger, scope, desk.Options{}), logger: cmp.Or(config.Runner.Logger, slog.Default()),
		id: ids.New("gateway"), lifetime: ctx, watchers: map[string][]*watcher{},
	}
	g.server = mcp.NewServer(&mcp.Implementation{Name: "signoff", Version: mcpclient.OwnVersion()}, &mcp.ServerOptions{
		SubscribeHandler: g.subscribe, UnsubscribeHandler: g.unsubscribe,
		Capabilities: &mcp.ServerCapabilities{
			Tools: &mcp.ToolCapabilities{ListChanged: true}, Prompts: &mcp.PromptCapabilities{ListChanged: true},
			Resources: &mcp.ResourceCapabilities{ListChanged: true, Subscribe: true},
			Logging:   &mcp.LoggingCapabilities{}, Completions: &mcp.CompletionCapabilities{},
		},
	})
	g.server.AddReceivingMiddleware(g.intercept)
	for _, u := range config.Upstreams {
		g.upstreams = append(g.upstreams, g.newUpstream(u))
	}
	return g
}

// Agents returns those that a worker needs to run the gateway's calls.
func (g *Gateway) Agents() (agents []*signoff.Agent) {
	for _, u := range g.upstreams {
		agents = append(agents, &signoff.Agent{Name: u.agent(), Toolsets: []signoff.Toolset{u}})
	}
	return agents
}

// Maintain keeps the upstreams' lists current, and the ledger tidy, until ctx ends.
func (g *Gateway) Maintain(ctx context.Context) {
	var tasks sync.WaitGroup
	for _, u := range g.upstreams {
		tasks.Go(func() { u.keepListed(ctx) })
	}
	tasks.Go(func() { g.desk.Items.Announce(ctx, presenceKind, g.id, cmp.Or(g.Runner.Lease, signoff.DefaultLease)) })
	g.forgetMatches(ctx)
	tasks.Wait()
}

// spawn runs a task that [Gateway.Close] waits for, unless it is too late.
func (g *Gateway) spawn(task func()) bool {
	g.mu.Lock()
	defer g.mu.Unlock()
	if !g.closed {
		g.tasks.Go(task)
	}
	return !g.closed
}

// Close waits for the calls that are running.
func (g *Gateway) Close() {
	g.mu.Lock()
	g.closed = true
	g.mu.Unlock()
	g.tasks.Wait()
}

// intercept answers what the SDK would decode and encode again, rounding large integers.
func (g *Gateway) intercept(next mcp.MethodHandler) mcp.MethodHandler {
	return func(ctx context.Context, method string, req mcp.Request) (mcp.Result, error) {
		if g.CheckCaller != nil && !strings.HasPrefix(method, "notifications/") {
			if err := g.CheckCaller(ctx); err != nil {
				return nil, err
			}
		}
		var answer object
		var err error
		switch method {
		case "initialize", "server/discover":
			greeting, err := next(ctx, method, req)
			if err == nil {
				g.addInstructions(ctx, g.callerOf(req), greeting)
			}
			return greeting, err
		case "tools/list":
			answer = g.listTools(ctx)
		case "tools/call":
			answer, err = g.callTool(ctx, req.(*mcp.CallToolRequest))
		case "resources/list", "resources/templates/list", "prompts/list":
			answer = g.listAll(ctx, g.callerOf(req), method)
		case "resources/read", "prompts/get", "completion/complete":
			answer, err = g.forward(ctx, g.callerOf(req), method, req.GetParams())
		default:
			return next(ctx, method, req)
		}
		if err != nil {
			return nil, err
		}
		return &result{fields: answer, cacheable: method != "tools/call" && method != "prompts/get" && method != "completion/complete"}, nil
	}
}

// ownerKey is where a token's info holds its [Caller.Owner].
const ownerKey = "owner"

// callerOf returns who made a request.
func (g *Gateway) callerOf(req mcp.Request) Caller {
	caller := g.caller
	if extra := req.GetExtra(); extra != nil && extra.TokenInfo != nil {
		caller.Name = extra.TokenInfo.UserID
		caller.Owner, _ = extra.TokenInfo.Extra[ownerKey].(string)
	}
	caller.Name = strings.ToValidUTF8(caller.Name, "\uFFFD")
	return caller
}

// Serve talks to one caller over a transport, until that or ctx ends.
func (g *Gateway) Serve(ctx context.Context, transport mcp.Transport, caller Caller) error {
	g.caller = caller
	session, err := g.server.Connect(ctx, transport, nil)
	if err != nil {
		return err
	}
	ended := make(chan error, 1)
	go func() { ended <- session.Wait() }()
	select {
	case err := <-ended:
		if err != nil && ctx.Err() == nil { // a client may go as it likes, so it is no failure
			g.logger.Warn("the client's session broke off", "error", err)
		}
	case <-ctx.Done():
	}
	return nil
}

// ErrNoCaller is the error of a token that identifies nobody.
var ErrNoCaller = auth.ErrInvalidToken

// statelessSince is the first version of the protocol that has no sessions.
const statelessSince = "2026-07-28"

// Handler serves streamable HTTP, at any path, to those whose bearer token identify names.
func (g *Gateway) Handler(address *origin.Site, identify func(ctx context.Context, token string) (Caller, error)) http.Handler {
	handler := func(stateless bool) http.Handler {
		return mcp.NewStreamableHTTPHandler(func(*http.Request) *mcp.Server { return g.server }, &mcp.StreamableHTTPOptions{
			Stateless: stateless, PropagateRequestCancellation: stateless, SessionTimeout: 24 * time.Hour, MaxRequestBodyBytes: origin.MaxBody,
			DisableLocalhostProtection: true, // the site sees to that, and knows the public host
		})
	}
	sessions, stateless := handler(false), handler(true)
	verify := func(ctx context.Context, token string, _ *http.Request) (*auth.TokenInfo, error) {
		caller, err := identify(ctx, token)
		if err != nil && !errors.Is(err, ErrNoCaller) {
			g.logger.ErrorContext(ctx, "a token could not be checked", "error", err)
			err = errors.New("the token could not be checked; try again")
		}
		return &auth.TokenInfo{UserID: caller.Name, Extra: map[string]any{ownerKey: caller.Owner}}, err
	}
	guarded := auth.RequireBearerToken(verify, &auth.RequireBearerTokenOptions{AllowMissingExpiration: true})(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get("Mcp-Protocol-Version") >= statelessSince {
			stateless.ServeHTTP(w, r)
		} else {
			sessions.ServeHTTP(w, r)
		}
	}))
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if status, err := address.Guard(w, r); err != nil {
			http.Error(w, err.Error(), status)
			return
		}
		guarded.ServeHTTP(w, r)
	})
}
