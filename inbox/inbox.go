// Package inbox serves the pages on which people decide on calls, and the same as an HTTP
// API. Mount it in your own server, behind your own login:
//
//	handler, err := inbox.New(&runner, inbox.Config{URL: "https://example.com/approvals", Authorize: whoIs})
//	mux.Handle("/approvals/", handler)
//
// It only records decisions. For them to take effect, keep [signoff.Runner.Work] going.
package inbox

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"html/template"
	"log/slog"
	"net/http"

	"github.com/signoff-go/signoff"
	"github.com/signoff-go/signoff/internal/desk"
	"github.com/signoff-go/signoff/internal/server/draft"
	"github.com/signoff-go/signoff/internal/server/origin"
)

// A Role says what a [User] may do.
type Role string

// The roles.
const (
	Viewer   Role = "viewer"   // reads
	Approver Role = "approver" // reads and decides
	Agent    Role = "agent"    // starts runs, proposes calls and reads its own, through the API alone
)

// A User is who made a request.
//
// A user who is confined by Data sees a budget only if it is per run, if it is split by their one
// key, or on a call that does not fit it.
type User struct {
	// Name goes in the ledger with their decisions, and is what a rule's approvers list.
	// No two people may share one.
	Name string
	Role Role
	// Data confines them to the runs whose [signoff.Request.Data] has all these pairs,
	// such as a tenant. For them, other runs do not exist. The runs that they start get it.
	// A user with no Data sees only the runs that have none, unless AllRuns is set.
	Data map[string]string
	// AllRuns lets a user with no Data see every run, whatever its data, and the budgets
	// that runs share. It has no effect beside Data.
	AllRuns bool
	// App, if set, confines them to one app's runs, even under [Config.AllApps].
	App string
	// Groups are those that they are in. A rule's approvers list one as "group:NAME".
	Groups []string
	// Owner is the person who answers for an [Agent]: see [signoff.Request.AgentOwner].
	Owner string
}

// Config configures an inbox.
type Config struct {
	// Authorize says who made a request, or returns the zero User if nobody is signed in.
	// An error means that it could not tell: it is logged, and the request is refused. It
	// is asked again every few seconds while a page or an event stream is open.
	// It is required.
	//
	// For an open page, that is every three seconds, on the path /viewer. Keep it cheap, and do not
	// let that request extend a session. It is the only login: the tokens of the signoff command do
	// not work here.
	Authorize func(*http.Request) (User, error)
	// URL is where browsers reach the inbox, such as "https://example.com/approvals".
	// Requests for other hosts are refused. With only a path, or nothing, the inbox answers
	// only as localhost and by its IP address.
	URL string
	// SignInURL, if set, is where a browser is sent when nobody is signed in, with the page
	// that it wanted, as a path and query, in the parameter "next". SignOutURL is where a
	// button posts. Either may be on another origin.
	SignInURL, SignOutURL string
	// Agents are those that can be started over HTTP.
	Agents []*signoff.Agent
	// Tools, from [signoff.NewRemoteTool], are those that callers propose over HTTP and run
	// themselves. A call to any other name asks.
	Tools []*signoff.Tool
	// HookTool, if set, returns the remote tool under which a coding agent's call of this name is
	// judged, or nil. Rules see the agent "hook" for those.
	HookTool func(name string) *signoff.Tool
	// AllApps shows every run in the ledger, not only those of the runner's app.
	AllApps bool
	// FindApprover, if set, checks the name that a user types for the person who is to cover for
	// them, and returns that person's [User.Name]. An error that wraps [ledger.ErrInvalid] is shown
	// to the user. Without it, the name is taken as typed.
	FindApprover func(ctx context.Context, user User, typed string) (string, error)
}

type inbox struct {
	Config
	runner  *signoff.Runner
	site    *origin.Site
	logger  *slog.Logger
	mux     *http.ServeMux
	pages   map[string]*template.Template
	metrics *metrics
	drafts  *draft.Store
}

// A Handler serves an inbox. Make one with [New].
type Handler struct{ inbox *inbox }

// New returns the handler of an inbox on the runner's ledger. It takes requests with or
// without the path of [Config.URL] before theirs.
//
// Event streams stay open until their request's context ends. So give your [http.Server] a
// BaseContext that ends before you call Shutdown.
func New(runner *signoff.Runner, config Config) (*Handler, error) {
	if runner == nil || runner.Ledger == nil || config.Authorize == nil {
		return nil, errors.New("an inbox takes a runner with a Ledger, and a Config.Authorize")
	}
	address, err := origin.Parse(config.URL)
	if err != nil {
		return nil, fmt.Errorf("the inbox's URL is not valid: %w", err)
	}
	if err := (&signoff.Agent{Name: RemoteAgent, Tools: config.Tools}).Check(); err != nil {
		return nil, err
	}
	for _, tool := range config.Tools {
		if tool.Source != desk.RemoteSource {
			return nil, fmt.Errorf("the inbox's tool %q is not remote; make it with signoff.NewRemoteTool, and leave its Source", tool.Name)
		}
	}
	b := &inbox{
		Config: config, runner: runner, site: address,
		logger: cmp.Or(runner.Logger, slog.Default()), mux: http.NewServeMux(), metrics: newMetrics(), pages: parseTemplates(address.Path),
		drafts: draft.NewStore(desk.ItemsOf(runner.Ledger)),
	}
	b.routeAPI()
	b.routePages()
	b.routeOpenPages()
	b.routeDirectory()
	return &Handler{b}, nil
}

// ServeHTTP serves the pages and the API.
func (h *Handler) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	b := h.inbox
	if status, err := b.site.Guard(w, r); err != nil {
		writeProblem(w, status, err.Error())
		return
	}
	inner := r.Clone(r.Context())
	inner.URL.Path, inner.URL.RawPath = b.site.RelativePath(r), ""
	// The host's login gets the request as the host made it.
	b.mux.ServeHTTP(w, inner.WithContext(context.WithValue(r.Context(), originalKey{}, r)))
}

type originalKey struct{}
