package journal

import (
	"cmp"
	"errors"
	"fmt"
	"iter"
	"slices"

	"github.com/signoff-go/signoff/model"
)

// A Run is the fold of a run's events. A decider's Run is partial: it holds
// the head and only the calls being decided.
type Run struct {
	Head
	Records      []Record
	Instructions string
	Fingerprint  string
	// Trace is the latest that an event named.
	Trace string

	// Messages is the conversation, without the results of an open turn.
	Messages []model.Message
	// Queued is input that waits for the open turn's results.
	Queued []model.Message
	// Calls is every call, oldest first.
	Calls []*Call
	// Told holds the results that are settled for the open turn's calls.
	Told map[string]model.Result
	// Answer is the open turn's [AnswerHeld], until its call is told.
	Answer *Event
	// Refusals counts the answers refused since the run began or last failed,
	// and Refusal says why the latest was.
	Refusals int
	Refusal  string

	byID     map[string]*Call
	tools    map[string]int // definition's hash → Seq
	standing map[standingKey]*Standing
	open     []model.Call // the last turn's calls, until all are told
}

type standingKey struct{ agent, source, tool string }

func newRun(head Head) *Run {
	return &Run{
		Head:     head,
		Told:     map[string]model.Result{},
		byID:     map[string]*Call{},
		tools:    map[string]int{},
		standing: map[standingKey]*Standing{},
	}
}

// Call returns the call with this id, or nil.
func (r *Run) Call(id string) *Call { return r.byID[id] }

// OpenTurn returns the calls of the model's last turn, in its order, unless it
// has been told about them all.
func (r *Run) OpenTurn() []model.Call { return r.open }

// OpenCalls yields the calls of the open turn that went through the gate here.
func (r *Run) OpenCalls() iter.Seq[*Call] {
	return func(yield func(*Call) bool) {
		for _, m := range r.open {
			if c := r.byID[m.ID]; c != nil && !yield(c) {
				return
			}
		}
	}
}

// Unjudged returns the calls of the open turn that have yet to meet the gate.
func (r *Run) Unjudged() []model.Call {
	var calls []model.Call
	for _, m := range r.open {
		if _, told := r.Told[m.ID]; !told && r.byID[m.ID] == nil && (r.Answer == nil || r.Answer.Call != m.ID) {
			calls = append(calls, m)
		}
	}
	return calls
}

// StandingFor returns the standing decision that covers the call, or nil. An
// approval does not carry over to a changed tool.
func (r *Run) StandingFor(c *Call) *Standing {
	s := r.standing[standingKey{c.Agent, c.Source, c.Tool}]
	if s != nil && s.Action == Approve && s.ToolHash != c.ToolHash {
		return nil
	}
	return s
}

// extend checks that the records continue the chain, and folds them in.
func (r *Run) extend(records []Record) error {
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
	r.Records = append(r.Records, rec)
	r.Len, r.Hash, r.UpdatedAt = rec.Seq, rec.Hash, e.At
	return nil
}

func (r *Run) apply(e *Event) error {
	r.Trace = cmp.Or(e.Trace, r.Trace)
	if r.Len == 0 {
		if err := r.start(e); err != nil {
			return err
		}
		r.Instructions, r.Fingerprint = e.Start.Instructions, e.Start.Fingerprint
		return nil
	}
	switch e.Type {
	case RunResumed, RunPaused, RunReleased, RunFinished, RunCanceled:
		return r.move(e)
	case RunFailed:
		r.Refusals = 0
		return r.move(e)
	case AnswerHeld:
		r.Answer = e
	case AnswerRefused:
		r.Refusals, r.Refusal = r.Refusals+1, e.Text
	case Input:
		r.hear(e.Messages)
	case ModelReplied:
		return r.reply(e)
	case ToolDefined:
		if e.Tool == nil {
			return errors.New("the tool is missing")
		}
		r.tools[e.Tool.Hash()] = r.Len + 1
	case CallRequested:
		return r.request(e)
	default:
		return r.applyToCall(e)
	}
	return nil
}

// hear adds messages to the conversation, never between calls and results.
func (r *Run) hear(messages []model.Message) {
	switch {
	case len(r.open) > 0:
		r.Queued = append(r.Queued, messages...)
	case len(messages) > 0:
		r.Messages = append(r.Messages, messages...)
		r.open = messages[len(messages)-1].Calls()
	}
}

func (r *Run) reply(e *Event) error {
	if len(r.open) > 0 {
		return errors.New("the last turn has calls without results")
	}
	r.Turns++
	r.Retries = 0
	r.Usage.InputTokens += e.Usage.InputTokens
	r.Usage.OutputTokens += e.Usage.OutputTokens
	if e.Text == "" {
		r.hear(e.Messages)
	}
	return nil
}

func (r *Run) request(e *Event) error {
	if e.Request == nil || r.byID[e.Call] != nil || e.Digest != e.Request.Digest() {
		return fmt.Errorf("the request of %s is missing, repeated or does not match its digest", e.Call)
	}
	c := &Call{
		ID: e.Call, Run: r.ID, App: r.App, Agent: r.Agent, Data: r.Data,
		RequestedBy: r.StartedBy, RequestedAt: e.At,
		Request: *e.Request, State: Pending, Digest: e.Digest,
	}
	r.adopt(c)
	r.count(c, 1)
	return nil
}

func (r *Run) adopt(c *Call) {
	r.Calls = append(r.Calls, c)
	r.byID[c.ID] = c
}

func (r *Run) applyToCall(e *Event) error {
	c := r.byID[e.Call]
	switch {
	case e.Type == CallTold:
		return r.tell(c, e)
	case c == nil:
		return fmt.Errorf("%q is not about a call of this run", e.Type)
	case e.Type == StandingSet:
		return r.stand(c, e.Standing)
	}
	r.count(c, -1)
	if err := c.apply(e); err != nil {
		return err
	}
	r.count(c, 1)
	if c.State == Approved || r.Held > 0 || r.Waiting == 0 {
		r.wake()
	}
	return nil
}

func (r *Run) stand(c *Call, s *Standing) error {
	if s == nil {
		return errors.New("the decision is missing")
	}
	r.standing[standingKey{s.Agent, s.Source, s.Tool}] = s
	c.Own.Always = true
	r.wake()
	return nil
}

// tell fixes what the model reads about a call, so that nothing later, such as
// a late result, rewrites the conversation. An answer, or a call that came
// with its result in a history, was never requested here, and c is nil.
func (r *Run) tell(c *Call, e *Event) error {
	asked := slices.ContainsFunc(r.open, func(m model.Call) bool { return m.ID == e.Call })
	if _, told := r.Told[e.Call]; told || !asked || c != nil && !c.Ended() {
		return fmt.Errorf("%s awaits no result", e.Call)
	}
	r.Told[e.Call] = model.Result{CallID: e.Call, Text: e.Text, Files: e.Files, Outcome: e.Outcome}
	if r.Answer != nil && r.Answer.Call == e.Call {
		r.Answer = nil
	}
	if c != nil {
		r.Told[e.Call] = c.ResultAfter(e.Text)
	}
	if len(r.Told) < len(r.open) {
		return nil
	}
	results := model.Message{Role: model.Tool}
	for _, m := range r.open {
		results.Parts = append(results.Parts, model.Part{Result: new(r.Told[m.ID])})
	}
	r.Messages = append(append(r.Messages, results), r.Queued...)
	r.open, r.Queued = nil, nil
	clear(r.Told)
	return nil
}

// ResultAfter returns what a model reads about an ended call: the preface,
// then what the tool returned, if it returned.
func (c *Call) ResultAfter(preface string) model.Result {
	result := model.Result{CallID: c.ID, Text: preface, Outcome: model.Outcome(c.State)}
	switch c.State {
	case Succeeded:
		result.Text, result.Files, result.Outcome = preface+c.Result, c.Files, model.Succeeded
	case Failed:
		result.Text += c.Result
	case Canceled:
		result.Outcome = model.Skipped
	}
	return result
}
