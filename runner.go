package signoff

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"time"

	"go.opentelemetry.io/otel/trace"

	"github.com/signoff-go/signoff/internal/bridge"
	"github.com/signoff-go/signoff/internal/engine"
	"github.com/signoff-go/signoff/ledger"
	"github.com/signoff-go/signoff/model"
)

// DefaultLease is the lease of a [Runner] that sets none.
const DefaultLease = 15 * time.Second

// A Runner starts and resumes runs. The zero value is ready to use, and safe
// for concurrent use once its fields are set.
//
// A pause is a status, never an error. Once a run exists it is returned beside
// any error too, and can be resumed.
//
// When a method's context is canceled, nothing new begins, and running tools have
// [Runner.Grace] to finish. Its deadline interrupts them at once. The outcome of an
// interrupted tool is unknown.
type Runner struct {
	// Ledger records runs for other processes, and outranks any copy of them.
	// Without one, each run has a private ledger in memory, and the runner remembers the
	// last 1,000 that it resumed, or started with Data or a By, up to 32 MiB of them. A second
	// copy of one of those does not run again.
	Ledger *ledger.Ledger
	// App names the program, so that programs which share a ledger never run
	// each other's calls.
	App string
	// Origin is stored with each new run, to say where its agent is defined. The command
	// line keeps its file's path here, and resumes with that. A Go program leaves it empty.
	Origin string

	// Policy is a rule over every tool.
	Policy Policy
	// FallbackQuorum must approve a call that cannot be judged, because its rule, the policy
	// or its price fails, panics or gives no answer. Without it, any one approver can. Set it
	// wherever a rule uses [Verdict.Needs].
	FallbackQuorum ledger.Quorum
	// Prices, if it returns an amount or an error, takes the place of a tool's own price.
	// It serves for tools that come from elsewhere, and is otherwise as [WithPrice].
	Prices func(context.Context, Call) (Money, error)
	// Budgets limit what the app's calls may cost. A call that was to count against one
	// which this runner lacks asks once more.
	Budgets []Budget
	// Rulebooks, if it returns any, takes the place of Policy, Prices and Budgets. It is asked
	// anew for each call, so it must be quick, and the call must pass every one of them.
	Rulebooks func() []Rulebook
	// Approver is asked about each pending call before a run is returned as
	// waiting.
	Approver Approver
	// ClosesOnPause says that the program closes its MCP servers when a run comes back waiting,
	// as a command does. Cards then list the earlier calls that will be out of effect, and so
	// need not ask again.
	ClosesOnPause bool
	// RejectionText words, for the model, a rejection that has no message of
	// its own. If it returns "", a default says that the call did not run.
	RejectionText func(Call) string

	// Observe is given each event that is added to a run while this runner has
	// it, once it is stored. The run waits for it to return.
	Observe func(ledger.Event)
	// Logger gets the errors that have no caller to return to: a worker's, and
	// those of recording a result. It also gets warnings. The default is [slog.Default].
	Logger *slog.Logger
	// Tracing, if set, gets OpenTelemetry spans of runs, turns and tools.
	Tracing trace.TracerProvider
	// TraceContent adds messages, arguments, results and errors' texts to them.
	TraceContent bool
	// TraceSecrets leaves [Tool.SecretArgs] unmasked in that content.
	TraceSecrets bool

	// Lease is how long a process may be silent before another takes its run
	// over. A short one recovers sooner, but mistakes a stall for a death and
	// so shows more calls as unknown. The default is [DefaultLease].
	Lease time.Duration
	// Grace is how long a running tool has to finish once its caller's context is canceled, as
	// when a client hangs up. The default is 30 seconds; a negative value gives it no time. A
	// read-only tool gets none, and a worker goes by [WorkOptions.Grace].
	Grace time.Duration
	// Stop, once closed, makes runs and workers begin nothing new, let running
	// tools finish, and return.
	Stop <-chan struct{}
}

// A Request says what [Runner.Do] is to run. Set Prompt to start a run; Run to
// go on with one; Conversation to chat; or History to go on from messages alone.
type Request struct {
	// Prompt is a message from the user. If calls are waiting, it is held back
	// until they all have results, except in a conversation.
	Prompt string
	// Files are images and documents that go with Prompt, [MaxFileBytes] at most.
	Files []model.File
	// History is the conversation before Prompt. If it ends in calls without
	// results, as that of a waiting run does, they go through the gate.
	//
	// With a ledger, such calls lead back to their run, and only what the
	// ledger holds can execute. Without one, a history is trusted input.
	//
	// The new run stores its own copy of the history, and has its own limits and standing decisions.
	// It takes Data and requesters from the stored run that the messages name. If that run is gone, or
	// belonged to another runner without a ledger, give Data and By again.
	History []model.Message
	// Run is the run to go on with.
	Run *Run
	// Decisions are recorded first: all of them, or none.
	Decisions []Decision
	// Model replaces the agent's for this request, but not those of the agents
	// that it leads to.
	Model model.Model

	// By names who makes the request. The default is "program".
	By string
	// Data is the caller's own, such as a tenant. It is saved with a new run,
	// and is on every [Call] that rules, tools and approvers see. A run that goes on from
	// another's History keeps that one's data and requesters, and cannot change a value.
	Data map[string]string
	// Key makes starting repeatable: in one app and ledger, every request with
	// this key gets the same run. With another agent, input or data, it is
	// refused.
	Key string
	// Import lets the ledger take in a Run or a History that it does not hold. It also lets
	// Data change a value of the run that a History came from.
	Import bool

	// Conversation is an id of your own, within the app. The first Prompt with it begins a
	// conversation, which By owns and which keeps its Data; only that one may have a History. Each
	// later Prompt is answered with all that came before, even while calls wait. With Decisions in
	// place of a Prompt, or with neither, the conversation goes on from where it is. Key then names
	// the message, which is taken once however often it is sent.
	//
	// It takes a [Runner.Ledger]. Another By, or other Data, is a [ledger.ErrForbidden].
	Conversation string
	// Guest lets By speak in someone else's conversation. They cannot confirm its calls, and do not
	// count in their quorums.
	Guest bool
	// ByAgent says that By names a program, and not an end user. Calls that its run would have an end
	// user confirm then ask for approval instead, as they do if there is no By.
	ByAgent bool
	// AgentOwner names the person who answers for the program that makes the request, and does not
	// count in a quorum. With ByAgent, they are also the requester that rules see, and who confirms.
	AgentOwner string
}

// Run starts a run from a prompt, and returns when it is done or must wait.
func (r *Runner) Run(ctx context.Context, agent *Agent, prompt string) (*Run, error) {
	return r.Do(ctx, agent, Request{Prompt: prompt})
}

// Resume records the decisions and goes on with a run. It is safe to repeat,
// from any process and from an old snapshot: what has run does not run again.
// If another process holds the run, it waits until that one lets go or its
// lease lapses.
func (r *Runner) Resume(ctx context.Context, agent *Agent, run *Run, decisions ...Decision) (*Run, error) {
	if run == nil {
		return nil, errors.New("the run to resume is nil")
	}
	return r.Do(ctx, agent, Request{Run: run, Decisions: decisions})
}

// Do is [Runner.Run] and [Runner.Resume] with every option.
func (r *Runner) Do(ctx context.Context, agent *Agent, req Request) (*Run, error) {
	return r.serve(ctx, agent, req, r.engine().Do)
}

// Submit records a request in the ledger for a worker, and asks no model and
// runs no tool.
func (r *Runner) Submit(ctx context.Context, agent *Agent, req Request) (*Run, error) {
	if r.Ledger == nil || req.Model != nil {
		return req.Run, errors.New("submitting a run takes a Runner.Ledger, and no Request.Model: the worker uses its own agent's")
	}
	return r.serve(ctx, agent, req, r.engine().Submit)
}

// Get returns a run from the ledger, to look at or to resume.
func (r *Runner) Get(ctx context.Context, id string) (*Run, error) {
	if r.Ledger == nil {
		return nil, errors.New("getting a run by its id takes a Runner.Ledger")
	}
	j := bridge.Journal(r.Ledger)
	log, err := j.Reopen(ctx, id)
	if err == nil {
		err = log.LoadPast(ctx)
	}
	if err != nil {
		return nil, err
	}
	return &Run{engine.Snapshot{Run: log.Snapshot(), Journal: j}}, nil
}

// Explain returns what the gate would make of a call, were it the first of a new run of
// the agent. It reads the call's Tool, Args, Data, RequestedBy and AgentOwner and, if it is Hosted,
// its Server. One that is Outside has no end user to confirm it. Explain consults toolsets,
// prices, rules and budgets, and records and runs nothing.
//
// The result is approved, pending, rejected or, if the tool cannot take the call, failed.
func (r *Runner) Explain(ctx context.Context, agent *Agent, call Call) (explained Call, err error) {
	agents, err := r.compile(agent)
	if err != nil {
		return Call{}, err
	}
	return r.engine().Explain(ctx, agents, call)
}

// WorkOptions configure [Runner.Work].
type WorkOptions struct {
	// Agents are those whose runs the worker takes, by name. One with no model serves for
	// the calls that are proposed under its name: see [Proposal.Agent].
	Agents []*Agent
	// Concurrency bounds the runs that it advances at once. The default is 8.
	Concurrency int
	// Grace is how long running tools have to finish once the context ends.
	// After it they are interrupted, and their outcomes are unknown. The
	// default is 30 seconds; a negative value gives them no time.
	Grace time.Duration
	// Takes, if set, lets a worker pass over a ready run, such as one that belongs on
	// another machine. It is asked again for as long as that run stays ready.
	Takes func(ctx context.Context, run string) bool
}

// Work advances the ledger's runs of this app as they become ready: when they
// are submitted or decided, when a call expires, or when a process that held
// them has died. It polls their jobs, and retries model errors with a growing
// delay. Any number of workers can share a ledger.
//
// It returns nil once ctx has ended or [Runner.Stop] is closed, and running
// tools have finished. Errors on the way go to [Runner.Logger].
//
// A model error is retried nine times, after 1, 2, 4 and more seconds, or after as long as the
// provider asks, up to an hour. Then, or after a permanent error, the run is failed, and can be
// resumed.
func (r *Runner) Work(ctx context.Context, opts WorkOptions) error {
	if r.Ledger == nil || len(opts.Agents) == 0 || opts.Concurrency < 0 {
		return errors.New("a worker takes a Runner.Ledger, at least one agent, and a concurrency that is not negative")
	}
	byName := map[string]*engine.Agents{}
	for _, agent := range opts.Agents {
		agents, err := r.compile(agent)
		if err != nil {
			return err
		}
		if byName[agents.Root.Name] != nil {
			return fmt.Errorf("the worker has two agents named %q; rename one", agent.Name)
		}
		byName[agents.Root.Name] = agents
	}
	r.engine().Work(ctx, engine.WorkOptions{Agents: byName, Concurrency: opts.Concurrency, Grace: opts.Grace, Takes: opts.Takes})
	return nil
}

// serve hands a request to one of the engine's methods. If that does not reach the request's
// own run, the run that was given comes back as it was.
func (r *Runner) serve(ctx context.Context, agent *Agent, req Request, method func(context.Context, *engine.Agents, engine.Request) (*engine.Snapshot, error)) (*Run, error) {
	agents, err := r.compile(agent)
	if err := cmp.Or(err, checkModelPrice(req.Model)); err != nil {
		return req.Run, err
	}
	compiled := engine.Request{
		Prompt: req.Prompt, Files: req.Files, History: req.History, Decisions: req.Decisions, Model: req.Model,
		By: req.By, Data: req.Data, Key: req.Key, Import: req.Import, Conversation: req.Conversation, Guest: req.Guest, ByAgent: req.ByAgent,
		AgentOwner: req.AgentOwner,
	}
	if req.Run != nil {
		compiled.Run = &req.Run.snapshot
	}
	snapshot, err := method(ctx, agents, compiled)
	if snapshot == nil {
		return req.Run, err
	}
	return &Run{*snapshot}, err
}

// compile checks the runner and an agent, and returns the latter as the engine takes it.
func (r *Runner) compile(agent *Agent) (*engine.Agents, error) {
	if r.Lease != 0 && r.Lease < time.Millisecond {
		return nil, fmt.Errorf("the runner's lease of %v is too short; give a duration such as 15*time.Second", r.Lease)
	}
	agents, err := agent.compile()
	return agents, cmp.Or(err, r.checkBudgets())
}

func (r *Runner) engine() *engine.Engine {
	return &engine.Engine{
		Journal: bridge.Journal(r.Ledger), Recent: func() *engine.Recent { return engine.RecentOf(r) }, App: r.App, Origin: r.Origin,
		Rulebooks: r.rulebooks, Fallback: bridge.Quorum(r.FallbackQuorum),
		Approver: r.Approver, ClosesOnPause: r.ClosesOnPause, RejectionText: r.RejectionText,
		Observe: r.Observe, Logger: cmp.Or(r.Logger, slog.Default()),
		Tracing: r.Tracing, TraceContent: r.TraceContent, TraceSecrets: r.TraceSecrets,
		Lease: cmp.Or(r.Lease, DefaultLease), Grace: r.Grace, Stop: r.Stop,
	}
}
