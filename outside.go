package signoff

import (
	"cmp"
	"context"
	"encoding/json"
	"slices"
	"time"

	"github.com/signoff-go/signoff/internal/args"
	"github.com/signoff-go/signoff/internal/engine"
	"github.com/signoff-go/signoff/internal/errkind"
	"github.com/signoff-go/signoff/internal/gate"
	"github.com/signoff-go/signoff/internal/journal"
	"github.com/signoff-go/signoff/model"
)

// A Proposal is a call from outside signoff's own agent loop.
type Proposal struct {
	// Args is the JSON object that the model wrote.
	Args json.RawMessage
	// Key names the call, as a model's id for it can. Each proposal by one caller with this
	// key is the same call, and goes on with it; with another body, it is refused. It takes
	// a [Runner.Ledger].
	Key string
	// Wait is how long to wait for someone else's decision. It takes a ledger too.
	Wait time.Duration

	// By names the caller. The default is "program".
	By string
	// Requester names the person whom it acts for, and who does not count in a quorum
	// either. Note is for the approver. Data is as [Request.Data].
	Requester, Note string
	Data            map[string]string
	// Agent is the name that rules see. The default is "outside". A worker that has an
	// [Agent] of this name with the tool, which needs no model, runs the call once approved.
	Agent string
	// AgentOwner is as in a [Request]. Unlike Requester, it must not come from the caller's own word.
	AgentOwner string

	// Label is the caller's name for its own agent. Approvers see it, and rules do not.
	// Conversation is its id for what the call is part of. An "always" and a budget per run then
	// span one caller's calls in that conversation, which takes a ledger. Each has at most 200 bytes.
	Label, Conversation string
	// Messages are the last that led to the call, for the approver. Only the text of users' and
	// assistants' messages is kept.
	Messages []model.Message
	// Schema is a further one that the arguments, and any edit, must fit. It can hide none of them.
	Schema json.RawMessage
	// Preview says what the call would do, such as in a diff. It is shown if the tool makes none.
	Preview string
	// Rejoin is for a caller that has no name for the call. If it has made the same proposal
	// before, and that call has not ended, this is that call. Otherwise it is a new one. A Key then
	// only tells proposals apart. It takes a ledger.
	Rejoin bool
}

const maxLabel = 200

func (p *Proposal) check() error {
	rest := len(p.Note) + len(p.Requester) + journal.MapSize(p.Data) + len(p.Schema) + len(p.Preview)
	for _, m := range p.Messages {
		rest += len(m.Text()) + len(m.Role)
	}
	switch {
	case len(p.Args) > MaxArgBytes || rest > journal.MaxText:
		return errkind.Errorf(journal.ErrInvalid, "the proposal is too large: its arguments may be 1 MiB, and the rest 256 KiB")
	case len(p.Label) > maxLabel || len(p.Conversation) > maxLabel:
		return errkind.Errorf(journal.ErrInvalid, "the name of the proposal's agent, and its conversation, may each be 200 bytes at most")
	}
	return nil
}

// narrow returns the tool with the proposal's own schema and preview. Its definition stays as it is,
// and with that all that rules, prices and approvals go by.
func (p *Proposal) narrow(tool *Tool) (*Tool, error) {
	if p.Preview != "" && tool.code.Preview == nil {
		tool = WithPreview(tool, p.preview)
	}
	if len(p.Schema) == 0 || tool.err != nil || tool.schema == nil { // a faulty tool is refused later
		return tool, nil
	}
	schema, err := args.Compile(string(p.Schema))
	if err != nil {
		return nil, errkind.Errorf(journal.ErrInvalid, "the proposal's schema cannot be used: %v", err)
	}
	secrets := slices.Concat(tool.SecretArgs, tool.schema.Secrets())
	for _, path := range schema.Secrets() {
		// To mask it would let a caller hide an argument from its approver, and to show it might leak it.
		if !slices.Contains(secrets, path) {
			return nil, errkind.Errorf(journal.ErrInvalid, "the proposal's schema marks %.80q writeOnly, and the tool %s does not keep it secret; list it in the tool's secret_args", path, tool.Name)
		}
	}
	narrowed := *tool
	narrowed.decodes = func(text string) error {
		object, _ := args.Parse(text) // the tool's own schema has passed them
		return cmp.Or(schema.Check(object, secrets...), tool.decodes(text))
	}
	return &narrowed, nil
}

// preview gives the caller's text only for the arguments that it describes, and so for no edit.
func (p *Proposal) preview(_ context.Context, current json.RawMessage) (Preview, error) {
	if !args.Same(string(current), cmp.Or(string(p.Args), "{}")) {
		return Preview{}, nil
	}
	return Preview{Text: p.Preview}, nil
}

// An Outcome is where a proposed call stands.
type Outcome struct {
	Call Call
	// Text is for the model, whatever the state: the tool's output or error, any edit, a
	// rejection, or that the call still waits. Files came with the output.
	Text  string
	Files []model.File
}

// Propose takes one call through the gate, with no agent, and runs it if it may run. It is for
// those who use another framework, or a provider's SDK alone.
//
// A call that needs approval goes to the [Runner.Approver], if there is one, and otherwise
// comes back pending. Repeat the proposal under its Key, from any process, to go on: the
// tool runs once, and every repeat gets its result. A rejection and a tool's failure are
// outcomes, not errors.
func (r *Runner) Propose(ctx context.Context, tool *Tool, p Proposal) (Outcome, error) {
	switch {
	case tool == nil:
		return Outcome{}, errkind.Errorf(journal.ErrInvalid, "the tool is nil")
	case tool.agent != nil:
		return Outcome{}, errkind.Errorf(journal.ErrInvalid, "the tool %q leads to an agent, and cannot be called from outside; run that agent", tool.Name)
	case r.Ledger == nil && (p.Key != "" || p.Wait != 0 || p.Conversation != "" || p.Rejoin || tool.code.Kind != gate.Function{}):
		return Outcome{}, errkind.Errorf(journal.ErrInvalid, "a Proposal's Key, Wait, Conversation or Rejoin, and a tool that runs elsewhere, take a Runner.Ledger")
	}
	if err := p.check(); err != nil {
		return Outcome{}, err
	}
	tool, err := p.narrow(tool)
	if err != nil {
		return Outcome{}, err
	}
	agents, err := r.compile(&Agent{Name: cmp.Or(p.Agent, "outside"), Tools: []*Tool{tool}})
	if err != nil {
		return Outcome{}, errkind.Errorf(journal.ErrInvalid, "%v", err)
	}
	outcome, err := r.engine().Propose(ctx, agents, engine.Proposal(p))
	return Outcome(outcome), err
}

// A Claim is the right to run a remote call, once.
type Claim struct {
	// Call is the call's id. Attempt, if set, is its [Call.Attempts] as [Runner.Claim]
	// returned it, so that a caller who has lost a claim cannot speak for the next.
	Call    string
	Attempt int
	// Lease is how long its holder may be silent before the outcome is unknown. The
	// default is the runner's.
	Lease time.Duration

	// Key makes [Runner.Claim] safe to repeat if its answer was lost: while the claim holds, the
	// same key gets the call again. Make a random one for each claim, and never store it.
	Key string
	// HandOver is for a caller that may never learn how the call went. The claim then has no lease,
	// and the call ends at once as [ledger.HandedOver], with its cost spent. A report is still recorded.
	HandOver bool
}

// Claim takes an approved call, after the checks that any call gets before its start. Of
// all who try, one gets the call, with the arguments to run and its idempotency key; the
// others, and any who are early, get a [ledger.ErrConflict]. Run nothing after an error.
func (r *Runner) Claim(ctx context.Context, tool *Tool, claim Claim) (Call, error) {
	compiled, err := r.compileRemote(tool)
	if err != nil {
		return Call{}, err
	}
	return r.engine().Claim(ctx, compiled, engine.RemoteClaim(claim))
}

// Review brings a waiting remote call up to date, as a worker does for the calls that it runs: its
// approvers if the rules have changed, and its price and preview if [Call.Repricing] is set.
func (r *Runner) Review(ctx context.Context, tool *Tool, call string) error {
	compiled, err := r.compileRemote(tool)
	if err != nil {
		return err
	}
	return r.engine().Review(ctx, compiled, call)
}

func (r *Runner) compileRemote(tool *Tool) (*engine.Tool, error) {
	agents, err := r.compile(&Agent{Name: "outside", Tools: []*Tool{tool}})
	if err != nil {
		return nil, errkind.Errorf(journal.ErrInvalid, "%v", err)
	}
	return agents.Root.List[0], nil
}

// Heartbeat renews a claim's lease. A [ledger.ErrConflict] means that the claim is lost;
// its result can still be reported.
func (r *Runner) Heartbeat(ctx context.Context, claim Claim) error {
	return r.engine().Heartbeat(ctx, engine.RemoteClaim(claim))
}

// A Report is what came of a claimed call.
type Report struct {
	// Result is its output, unless Err says that it failed or, by wrapping
	// [ErrUnknownOutcome], that nobody can tell.
	Result string
	Err    error
	// Cost is what it really cost, if that is known.
	Cost Money
	// JSON means that Result is a JSON value. It then comes back in [Call.ResultJSON] too.
	JSON bool
}

// Report records a claimed call's outcome, however late. Repeating it succeeds, and
// contradicting it is a [ledger.ErrConflict].
func (r *Runner) Report(ctx context.Context, claim Claim, report Report) (Call, error) {
	return r.engine().Report(ctx, engine.RemoteClaim(claim), engine.Report(report))
}
