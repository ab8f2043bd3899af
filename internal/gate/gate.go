// Package gate decides what becomes of a run's calls. It is a pure function from a run, the
// rules' answers and the time, to events and a [Plan]. It has no context, clock, randomness or
// I/O of its own, and it runs no rule, price, preview, model or tool. Package engine does.
//
// Where the gate lacks an answer that only users' code can give, it lists a [Need] and carries
// on, so as to find the others that it lacks. Its events must then be thrown away. The caller
// gathers the answers, outside any transaction, and asks again with them among the [Facts].
package gate

import (
	"cmp"

	"github.com/signoff-go/signoff/internal/journal"
)

// Input is all that the gate goes by, besides the run and the time. The gate never changes it.
type Input struct {
	// Agents holds those that the run can reach, by name, each with its own tools.
	Agents map[string]*Agent
	// Equipped holds, by thread, an agent together with the tools that its toolsets listed.
	Equipped map[string]*Agent
	// Models holds, by agent, a model that replaces its own.
	Models map[string]Model
	Rules  Rules
	Facts  Facts
	Ledger Ledger
	// NewID returns an id that has not been used, such as a salt or an attempt's.
	NewID func(prefix string) string

	// Process names the caller among the processes that share the ledger.
	Process string
	// ClosesOnPause means that the connections to MCP servers end as soon as the run pauses.
	ClosesOnPause bool
	// NoPreviews means that nobody will be shown a call.
	NoPreviews bool
}

// Ledger is the gate's read-only view of what other runs have done. If it cannot be read, it
// fails the commit.
type Ledger interface {
	// Total returns what an account holds, with the events added so far.
	Total(journal.Account) journal.Total
	Calls(journal.Query) []journal.Call
}

// A Gate adds the events of one commit to a transaction.
type Gate struct {
	*Input
	tx *journal.Tx

	load Load
	plan Plan
	// judgements spares a call that is requested and started in one commit from being judged twice.
	judgements map[Subject]*judgement
	// lasting holds the standing decisions of other runs that bear on this one, once they are read.
	lasting map[string]journal.Grants
}

// New returns a gate that adds to tx.
func New(input *Input, tx *journal.Tx) *Gate { return &Gate{Input: input, tx: tx} }

// Load says what the process that holds the run is already doing.
type Load struct {
	// InFlight counts the tools and models that have yet to return, and Room is how many more may begin.
	InFlight, Room int
	// Thinking holds the threads whose model is being asked.
	Thinking map[string]bool
	// Stopping means that nothing new may begin.
	Stopping bool
}

// A Plan is the work that a commit leaves to do. It holds only once the events are committed.
type Plan struct {
	// Claims are the attempts whose tools are to be entered.
	Claims []Claim
	// Requests are the models to ask.
	Requests []ModelRequest
	// Limit is set if one of the run's limits keeps a thread from going on.
	Limit error
	// Needs are the answers that the gate lacked. If there are any, the rest is void.
	Needs []Need
}

// A ModelRequest is a request that is due to a thread's model.
type ModelRequest struct {
	Thread *journal.Thread
	// Claims are the calls whose approvals the request carries, for the provider to run.
	Claims []Claim
}

// Plan returns what the events so far leave to do.
func (g *Gate) Plan() Plan {
	if g.blocked() {
		return Plan{Needs: g.plan.Needs}
	}
	return g.plan
}

// Try calls one of the gate's methods through f, and returns the plan. If that has needs, it
// takes the method's events back, so that what was added before can be committed.
func (g *Gate) Try(f func()) Plan {
	g.tx.Tentatively(func() bool {
		f()
		return !g.blocked()
	})
	plan := g.Plan()
	g.plan = Plan{}
	return plan
}

// Advance takes a run as far as it can go in one commit, and pauses it if nothing is left to do.
// The caller must hold the run's lease.
func (g *Gate) Advance(load Load) {
	g.load = load
	for thread := range g.tx.Threads() {
		if t := g.in(thread); t.mayRequest() {
			t.requestNewCalls(nil)
		}
	}
	if load.Stopping || g.blocked() {
		return
	}
	g.tx.Expire()
	g.in(g.tx.Root).advance()

	idle := load.InFlight+len(g.plan.Claims)+len(g.plan.Requests) == 0 && g.plan.Limit == nil
	if idle && g.tx.Status == journal.StatusRunning && !g.blocked() {
		g.tx.PauseKeptBy(g.keeper())
	}
}

// OnlyWaits reports whether nothing but a decision can move the run.
func OnlyWaits(run *journal.Run) bool {
	for c := range run.OpenCalls() {
		covered := c.State == journal.Pending && run.StandingFor(c) != nil
		if c.State == journal.Approved || c.State == journal.Held || covered || c.Repricing {
			return false
		}
	}
	return run.Waiting > 0 && run.Nested == 0
}

// A threadGate is the gate at work on the open calls of one thread.
type threadGate struct {
	*Gate
	thread *journal.Thread
	// agent has the thread's tools. It is nil if they are not known yet.
	agent *Agent
	// expected holds, while several calls are weighed together, what the earlier ones would
	// take from each account.
	expected map[journal.Account]int64
}

func (g *Gate) in(thread *journal.Thread) *threadGate {
	return &threadGate{Gate: g, thread: thread, agent: g.AgentOf(thread)}
}

// advance moves a thread, and the threads inside it.
func (t *threadGate) advance() {
	switch {
	case t.load.Thinking[t.thread.ID]:
	case t.Agents[t.thread.Agent] == nil, t.thread.HasOpenCalls() && t.agent == nil:
		t.need(Need{Kind: NeedTools})
	case t.tx.Outside != nil: // it has one call and no model
		t.advanceCall(t.tx.Calls[0], holdup{})
		t.tx.AdvanceOutsideRun()
	case t.thread.NewCalls() > 0 && t.ownLimit() != nil:
		t.failCall(t.ownLimit())
	case t.thread.NewCalls() > 0: // only a limit keeps calls from being requested
		t.stopAt(callLimit(t.tx.Run, t.thread))
	case t.thread.HasOpenCalls():
		t.advanceOpenCalls()
	default:
		t.askModel(nil)
	}
}

// advanceOpenCalls starts the calls that are ready, and then sees to the end of the turn.
func (t *threadGate) advanceOpenCalls() {
	// An objection to a call that comes late may hold or skip the calls behind it, so each one
	// takes another round.
	for range len(t.thread.Open) + 1 {
		t.startReadyCalls()
		late := t.together()
		c, objection := late.checkLateCalls()
		if t.blocked() {
			return
		}
		if objection == nil {
			t.endTurn()
			return
		}
		late.raise(c, objection)
	}
}

// endTurn begins the calls that come late, and asks the model again once it can be told about
// all the turn's calls.
func (t *threadGate) endTurn() {
	t.startLastCall()
	t.RecordResults(t.thread)
	t.finishWithAnswer()

	carried := t.readyForRequest()
	if len(carried) > 0 || !t.thread.HasOpenCalls() {
		t.askModel(carried)
	}
}

// askModel plans the thread's next turn, and claims the calls that go with its request.
func (t *threadGate) askModel(carried []*journal.Call) {
	if t.thread.Ended() || t.load.Room == 0 {
		return
	}
	if t.leftBehind() && len(carried) == 0 {
		t.tx.Add(Finish("", ""))
		return
	}
	if limit := t.ownLimit(); limit != nil && len(carried) == 0 {
		t.failCall(limit)
		return
	}
	if limit := cmp.Or(t.answerLimit(), t.turnLimit(), t.budgetLimit()); limit != nil {
		t.stopAt(limit)
		return
	}
	t.load.Room--
	t.plan.Requests = append(t.plan.Requests, ModelRequest{Thread: t.thread, Claims: t.startWithRequest(carried)})
}

// leftBehind reports whether the thread's conversation has gone on in a later run. It then only
// sees its calls to their end.
func (t *threadGate) leftBehind() bool { return t.thread.ID == "" && t.tx.Continued }

// add appends an event about a call as it now stands.
func (g *Gate) add(c *journal.Call, e journal.Event) {
	e.Call, e.Digest = c.ID, c.Digest
	g.tx.Add(e)
}
