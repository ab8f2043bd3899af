package signoff

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/url"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/signoff-go/signoff/internal/engine"
	"github.com/signoff-go/signoff/internal/gate"
	"github.com/signoff-go/signoff/internal/journal"
	"github.com/signoff-go/signoff/internal/lazy"
	"github.com/signoff-go/signoff/internal/source"
	"github.com/signoff-go/signoff/model"
)

// NewExternalTool returns a tool that signoff does not run. Once its rule lets a
// call through, the call is external: it waits, among [Run.Pending], until the
// caller or a person gives [Call.Succeed] or [Call.Fail].
func NewExternalTool[In any, R Rule[In]](name, description string, rule R) *Tool {
	return NewTool(name, description, rule, noFunction[In]).ofKind(gate.External{}, externalSource)
}

// NewRawExternalTool is [NewExternalTool] with a JSON Schema of its own.
func NewRawExternalTool[R Rule[json.RawMessage]](name, description string, schema json.RawMessage, rule R) *Tool {
	return NewRawTool(name, description, schema, rule, noFunction[json.RawMessage]).ofKind(gate.External{}, externalSource)
}

const externalSource = "outside the run"

// NewRemoteTool returns a tool that its caller runs: another program, or a framework that
// only has hooks around its own tools. The caller proposes a call with [Runner.Propose], takes
// it with [Runner.Claim] once it is approved, runs it, and gives [Runner.Report] the result.
//
// [Tool.Expires] also bounds the wait for the claim. No agent with a model can have it.
func NewRemoteTool[R Rule[json.RawMessage]](name, description string, schema json.RawMessage, rule R) *Tool {
	return NewRawTool(name, description, schema, rule, noFunction[json.RawMessage]).ofKind(gate.Remote{}, journal.RemoteSource)
}

// A Task holds the arguments of a tool that [NewAgentTool] made.
type Task struct {
	Input string `json:"input" jsonschema:"The task, with all that is needed to do it."`
}

// NewAgentTool returns a tool that gives a task to another agent, and returns its
// answer. That agent works inside the same run, with a conversation of its own:
// its calls wait among the run's, under the same policy, limits and ledger. The
// rule gates only the call to the agent.
func NewAgentTool[R Rule[Task]](name, description string, rule R, agent *Agent) *Tool {
	return NewTool(name, description, rule, noFunction[Task]).leadingTo(agent, gate.Delegate{})
}

// NewHandoff returns a tool, transfer_to_NAME, that passes the conversation to
// another agent. It takes effect once the other calls of its turn have ended. The
// run is still resumed with the agent that started it.
func NewHandoff(to *Agent, rule Approval) *Tool {
	name := cmp.Or(to, &Agent{}).Name
	description := fmt.Sprintf("Pass the conversation to the agent %q, which goes on with it in your place.", name)
	tool := NewRawTool(fmt.Sprintf("transfer_to_%.52s", notInAName().ReplaceAllString(name, "_")), description, []byte(`{"type":"object","properties":{}}`), rule, noFunction[json.RawMessage])
	return tool.leadingTo(to, gate.Handoff{})
}

var notInAName = lazy.Regexp(`[^a-zA-Z0-9_-]`)

func (t *Tool) ofKind(kind gate.Kind, source string) *Tool {
	t.code.Kind, t.Source = kind, source
	return t
}

func (t *Tool) leadingTo(agent *Agent, kind gate.Kind) *Tool {
	if agent == nil {
		t.err = errors.New("its agent is nil")
		return t
	}
	t.agent = agent
	return t.ofKind(kind, "agent "+agent.Name)
}

// noFunction stands in for the function of a tool that has none.
func noFunction[In any](context.Context, In) (string, error) {
	return "", errors.New("this tool has no function")
}

// A HostedServer is an MCP server that the model's provider calls: today, OpenAI's
// Responses API. Its requests are pending calls like any others, to tools named
// LABEL__TOOL, except that they cannot be edited.
//
// The provider runs a call during the request that carries its approval, and that request must
// answer the whole turn. So:
//
//   - A turn's answers are sent together, once all its calls are decided and its other tools have
//     run.
//   - A call that would have to follow a hosted one, such as a held call or a handoff, is skipped.
//     The model is told to make it again.
//   - The request is sent once. If the provider surely refused it, the calls stay approved, and a
//     resume sends it. After any other failure they are unknown, and only a person's retry sends
//     the approval again.
//
// A tool that never asks runs outside the gate, and a retry of a failed request may repeat it. The
// server's tool names cannot be checked in advance, so prefer Never to NeverAsk with Always, under
// which a misspelt name runs unasked. A call that comes without an id cannot be answered: let it
// expire, or cancel the run.
//
// This has been tested against one recording and a local stand-in, not the service.
type HostedServer struct {
	// Label names the server, in letters, digits, '_' and '-'.
	Label string
	// URL may hold a secret: only its host is stored and shown.
	URL string
	// Headers go to the provider with every request, and are never stored.
	Headers map[string]string
	// Tools, if set, are the only ones that the model is offered.
	Tools []string

	// Approval is the rule for the tools that are in neither Always nor Never. The
	// provider runs those that never ask by itself, and the ledger learns of them
	// afterwards. So under a [Policy], prices, budgets or a GuardCall, it is told to ask
	// about all.
	Approval      Approval
	Always, Never []string
	// Expires bounds the wait for a decision; zero means no bound.
	Expires time.Duration
}

func (s HostedServer) check(earlier []HostedServer) error {
	address, err := url.Parse(s.URL)
	both := slices.IndexFunc(s.Always, func(name string) bool { return slices.Contains(s.Never, name) })
	named := slices.Concat(s.Always, s.Never)
	stray := slices.IndexFunc(named, func(name string) bool {
		return len(s.Tools) > 0 && !slices.Contains(s.Tools, name) || strings.HasPrefix(name, gate.HostedPrefix(s.Label))
	})
	switch {
	case !toolName().MatchString(s.Label):
		return errors.New("its label must be 1 to 64 letters, digits, '_' or '-', and start with a letter or '_'")
	case slices.ContainsFunc(earlier, func(o HostedServer) bool { return o.Label == s.Label }):
		return errors.New("another has the same label; rename one")
	case err != nil || address.Host == "" || address.Scheme != "https" && address.Scheme != "http":
		return errors.New("its URL is not an http or https URL; write it like https://mcp.example/mcp")
	case both >= 0:
		return fmt.Errorf("the tool %q is under both Always and Never; remove it from one", s.Always[both])
	case stray >= 0:
		return fmt.Errorf("its approval names %q, which is not among its tools; use the server's own name for the tool, without the label", named[stray])
	case s.Approval > NeverAsk || s.Expires < 0:
		return errors.New("its Approval must be AlwaysAsk or NeverAsk, and its Expires cannot be negative")
	}
	return nil
}

var hostedTool = sync.OnceValue(func() *Tool {
	return NewRawTool("", "", nil, AlwaysAsk, noFunction[json.RawMessage]).ofKind(gate.Hosted{}, "")
})

// compile returns a checked server as the gate and as a model take it.
func (s HostedServer) compile() (gate.HostedServer, model.HostedServer) {
	address, _ := url.Parse(s.URL)
	prefix, host := "hosted MCP server "+s.Label+" at ", address.Scheme+"://"+address.Host
	tool := hostedTool().compile().Tool
	tool.Definition.Source = journal.Clean(prefix + source.Mark(host, source.Address(address)+source.BindHeaders(s.Headers, nil).String()))
	tool.Format1Source = journal.Clean(prefix + source.Mark(host, source.Format1Address(address)))
	tool.NeverAsk, tool.Expires = s.Approval == NeverAsk, s.Expires
	return gate.HostedServer{Label: s.Label, Tools: s.Tools, Always: s.Always, Never: s.Never, Tool: tool},
		model.HostedServer{Label: s.Label, URL: s.URL, Headers: s.Headers, Tools: s.Tools, NeverAsk: tool.NeverAsk, Always: s.Always, Never: s.Never}
}

// AskFirst returns the error with which a tool says that it has done nothing yet,
// and needs approval. The call becomes pending, with this reason and metadata. Once
// it is approved the tool is entered again, and finds [Call.Approved] set.
//
// From a [Rule], it makes the call ask whatever a policy allows.
//
// Later calls of the turn that need no approval are held from then on, unless they have started.
func AskFirst(reason string, metadata map[string]string) error {
	return &engine.AskFirst{Reason: cmp.Or(reason, "the tool asks about this call"), Metadata: journal.CleanMap(metadata)}
}

// Defer returns the error with which a tool says that it has started a job, whose
// result comes later. The call becomes external and holds no process, until
// [Tool.Poll] finds the job ended or someone resolves it. The handle is stored and
// shown, so it must hold no secret.
func Defer(job string) error { return &engine.Deferred{Job: job} }

// A JobStatus is what [Tool.Poll] found. The zero value means that the job goes on.
type JobStatus struct {
	// Done means that it succeeded, with this Result.
	Done   bool
	Result Result
	// Err means that it failed.
	Err error
}
