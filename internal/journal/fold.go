package journal

import (
	"cmp"
	"errors"
	"fmt"
	"iter"
	"slices"
	"time"

	"github.com/signoff-go/signoff/model"
)

// A Run is the fold of a run's events. A decider's Run is partial: it holds
// the head and only the calls being decided.
type Run struct {
	Head
	Records     []Record
	size        int // of their bodies
	Fingerprint string
	// Trace is the latest that an event named.
	Trace string

	// Root is the run's own conversation.
	Root *Thread
	// Calls is every call, at any depth, oldest first.
	Calls []*Call

	// prompters are those, besides whoever started it, who have sent it a message.
	prompters []string

	inConversation
	// ownSecrets means that a secret argument is in this run, and not only in an earlier one.
	ownSecrets bool

	threads map[string]*Thread
	byID    map[string]*Call
	opened  map[string]bool // the calls that have been in an open turn
	tools   map[string]int  // definition's hash → Seq
	grants  Grants
	grantOf map[string]*Grant // by the call that it approved
}

func newRun(head Head) *Run {
	r := &Run{
		Head:    head,
		threads: map[string]*Thread{},
		byID:    map[string]*Call{},
		opened:  map[string]bool{},
		tools:   map[string]int{},
		grantOf: map[string]*Grant{},
	}
	r.Root = r.newThread("")
	return r
}

// refold returns a new fold of records that have been folded before.
func refold(head Head, records []Record, p past) *Run {
	run := newRun(Head{ID: head.ID, Due: head.Due})
	_ = run.extend(records)
	run.past = p
	return run
}

// Call returns the call with this id, or nil.
func (r *Run) Call(id string) *Call { return r.byID[id] }

// OpenCalls yields the calls of every thread's open turn.
func (r *Run) OpenCalls() iter.Seq[*Call] {
	return func(yield func(*Call) bool) {
		for t := range r.Threads() {
			for c := range t.Calls() {
				if !yield(c) {
					return
				}
			}
		}
	}
}

// Prompters returns those, besides whoever started the run, who have sent it a message.
func (r *Run) Prompters() []string { return slices.Clone(r.prompters) }

// Continues reports whether the run begins with all the events of an earlier copy.
func (r *Run) Continues(earlier *Head) bool { return continues(r.Records, earlier) }

func continues(records []Record, earlier *Head) bool {
	return earlier.Len == 0 || earlier.Len <= len(records) && records[earlier.Len-1].Hash == earlier.Hash
}

// extend checks that the records continue the chain, and folds them in.
func (r *Run) extend(records []Record) error {
	r.Records = slices.Grow(r.Records, len(records)+16)
	for _, rec := range records {
		if rec.Seq != r.Len+1 {
			return damaged(r.ID, r.Len+1, "it is missing")
		}
		// A record that is already decoded never left this process unchecked.
		if rec.event == nil && rec.Hash != chain(r.Hash, rec.Body) {
			return damaged(r.ID, rec.Seq, "it does not match its hash")
		}
		if err := r.push(rec); err != nil {
			return err
		}
	}
	return nil
}

func (r *Run) push(rec Record) error {
	e, err := rec.Event()
	if err != nil {
		return err
	}
	if err := r.apply(e); err != nil {
		return damaged(r.ID, rec.Seq, "%v", err)
	}
	r.Records, r.size = append(r.Records, rec), r.size+len(rec.Body)
	r.Len, r.Hash, r.UpdatedAt = rec.Seq, rec.Hash, e.At
	if e.Type == RunContinued {
		r.continuedAt = rec.Hash
	}
	return nil
}

func (r *Run) apply(e *Event) error {
	r.Trace = cmp.Or(e.Trace, r.Trace)
	if r.bringsFirstSecret(e) {
		r.markSecrets()
	}
	r.ownSecrets = r.ownSecrets || e.mayBringSecret()
	if r.Len == 0 {
		if err := r.start(e); err != nil {
			return err
		}
		r.Fingerprint, r.prompters = e.Start.Fingerprint, slices.Clip(e.Start.Prompters)
		if r.Link != nil {
			r.awaited = r.Link.Awaited
		}
		return r.Root.setAgent(e.Start)
	}
	t := r.threads[e.Thread]
	if t == nil {
		return fmt.Errorf("%s began no thread", e.Thread)
	}
	switch e.Type {
	case RunResumed, RunPaused, RunReleased, RunFinished, RunCanceled:
		return r.applyStatus(e)
	case RunContinued:
		return r.applyContinued()
	case RunFailed:
		r.flagged = e.Outcome == model.Rejected
		for t := range r.Threads() {
			t.Refusals, t.Slips, t.Shortenings = 0, 0, 0
		}
		return r.applyStatus(e)
	case Input:
		r.addPrompter(e.By)
		if e.For != r.AgentOwner {
			r.addPrompter(e.For)
		}
		r.applyInput(e)
		return t.apply(e)
	case ModelReplied, HistoryShortened, AnswerHeld, AnswerRefused, AgentChanged, HostedRan, CallTold:
		return t.apply(e)
	case ToolDefined:
		if e.Tool == nil {
			return errors.New("the tool is missing")
		}
		r.tools[e.Tool.Hash()] = r.Len + 1
		return nil
	case CallRequested:
		return r.request(t, e)
	}
	return r.applyToCall(e)
}

func (r *Run) addPrompter(name string) {
	if name != "" && !containsPerson(name, r.StartedBy, Anonymous, ByRule) && !containsPerson(name, r.prompters...) {
		r.prompters = append(r.prompters, name)
	}
}

// NewCall returns a call of the thread as it is when it is requested.
func (t *Thread) NewCall(id string, req Request, at time.Time) *Call {
	r := t.run
	c := &Call{
		ID: id, Run: r.ID, App: r.App, Agent: t.Agent, Parent: t.ID, Data: r.Data, Outside: r.Outside,
		RequestedBy: r.StartedBy, PromptedBy: slices.Clip(r.prompters), RequestedAt: at, Request: req, State: Pending, Digest: req.Digest(), Edited: req.Amended,
		RunHasSecrets: r.HasSecrets, AgentOwner: r.AgentOwner, ForOwner: r.AgentOwner != "" && r.startedByAgent(),
	}
	if r.Link != nil {
		c.Conversation = r.Link.ID
	}
	if t.ID != "" {
		c.Path = t.path()
	}
	return c
}

func (r *Run) request(t *Thread, e *Event) error {
	if e.Request == nil || e.Call == "" || r.byID[e.Call] != nil || e.Digest != e.Request.Digest() {
		return fmt.Errorf("the request of %s is missing, repeated or does not match its digest", e.Call)
	}
	c := t.NewCall(e.Call, *e.Request, e.At)
	c.resetWait(e.At)
	t.Spent.Calls++
	r.addCall(c)
	r.count(c, 1)
	return nil
}

func (r *Run) addCall(c *Call) {
	r.Calls = append(r.Calls, c)
	r.byID[c.ID] = c
}

func (r *Run) applyToCall(e *Event) error {
	c := r.byID[e.Call]
	switch {
	case c == nil:
		return fmt.Errorf("%q is not about a call of this run", e.Type)
	case e.Type == StandingSet && e.Standing == nil:
		return errors.New("the decision is missing")
	}
	c.noteAct(e)
	if e.Type == StandingSet || e.Type == StandingRevoked {
		r.applyStanding(c, e)
		return nil
	}
	r.count(c, -1)
	unclaimed, asked, quorums := c.Unclaimed(), c.question(), c.Quorums
	if err := c.apply(e); err != nil {
		return err
	}
	r.count(c, 1)
	c.Quorums = escalatedLike(c.Quorums, quorums) // whoever was away still is, though the call asks again
	if c.question() != asked {
		c.resetWait(e.At)
	}
	if e.isTimer() { // it gives the run nothing to do
		return nil
	}
	if r.Status == StatusWaiting {
		r.Until = earlier(r.Until, c.nextTimer())
	}
	if c.Unclaimed() && !unclaimed {
		c.awaitClaim(e.At)
	}
	toRelay := r.Continued && c.Ended()
	if c.State == Approved || c.Repricing || toRelay || r.Held > 0 || r.Nested > 0 || r.Waiting == 0 {
		r.makeReady()
	}
	if e.Type == CallApproved && e.Via == ViaStanding {
		r.noteCovered(c, e.Grant)
	}
	if e.Type == CallEntered {
		t := r.newThread(c.ID)
		t.Above = r.threads[c.Parent].path()
		return cmp.Or(t.addMessages(e.Messages), t.setAgent(e.Start))
	}
	return nil
}

// ResultWithPrefix returns what a model reads about an ended call: the preface,
// then what the tool returned, if it returned.
func (c *Call) ResultWithPrefix(preface string) model.Result {
	result := model.Result{CallID: c.ID, Text: preface, Outcome: model.Outcome(c.State)}
	switch c.State {
	case Succeeded:
		result.Text, result.Files, result.Outcome = preface+c.Result, c.Files, model.Succeeded
	case Failed:
		result.Text += c.Result
	case HandedOver:
		result.Outcome = model.Succeeded
	case Canceled:
		result.Outcome = model.Skipped
	}
	result.Text = c.HideSupplied(result.Text)
	return result
}

// ProposedArgs returns the arguments that a call was requested with, before any edit.
func (r *Run) ProposedArgs(c *Call) string {
	for _, m := range r.threads[c.Parent].Open {
		if m.ID == c.ID {
			return m.Args
		}
	}
	return cmp.Or(c.Proposed, c.Args) // it is from outside, or of an earlier turn
}

// Unanswerable reports whether the provider gave a hosted call no id, so that no decision can reach it.
func (c *Call) Unanswerable() bool { return c.Hosted && c.ProviderID == "" }
