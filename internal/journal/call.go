package journal

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/signoff-go/signoff/internal/args"
	"github.com/signoff-go/signoff/model"
)

// A State is where a call stands.
type State string

// The states. Package ledger describes them.
const (
	Pending   State = "pending"
	Held      State = "held"
	Approved  State = "approved"
	Running   State = "running"
	Unknown   State = "unknown"
	Succeeded State = "succeeded"
	Failed    State = "failed"
	Rejected  State = "rejected"
	Expired   State = "expired"
	Canceled  State = "canceled"
	Skipped   State = "skipped"
)

// MaxAttempts bounds how often an idempotent or read-only call is tried
// without a person's say.
const MaxAttempts = 3

// A Call is the fold of one call's events. Stores keep a copy of it for lists
// and decisions; a run is only ever executed from its events.
type Call struct {
	ID          string            `json:"id"`
	Run         string            `json:"run"`
	App         string            `json:"app,omitzero"`
	Agent       string            `json:"agent"`
	Data        map[string]string `json:"data,omitempty"`
	RequestedBy string            `json:"requested_by,omitzero"`
	RequestedAt time.Time         `json:"requested_at"`
	Request

	State  State  `json:"state"`
	Digest string `json:"digest"`
	// Edited means that Args are no longer the model's.
	Edited bool `json:"edited,omitzero"`

	Via       Via       `json:"via,omitzero"`
	DecidedBy string    `json:"decided_by,omitzero"`
	DecidedAt time.Time `json:"decided_at,omitzero"`
	Message   string    `json:"message,omitzero"`
	Note      string    `json:"note,omitzero"`
	// Own is the decision that named this call. It outlasts a later deny.
	Own Ruling `json:"own,omitzero"`
	// Resolution is the latest decision on an unknown outcome.
	Resolution Ruling `json:"resolution,omitzero"`

	Attempts []string `json:"attempts,omitempty"`
	// Safety is the least of its attempts'.
	Safety Safety `json:"safety,omitzero"`
	// Open lists the attempts that have no result.
	Open   []string `json:"open,omitempty"`
	Result string   `json:"result,omitzero"`
	// Files are in the events only, to keep a store's copy small.
	Files []model.File `json:"-"`
	// Doubt says why the outcome of the latest lost attempt is unknown.
	Doubt string `json:"doubt,omitzero"`
	// Conflict describes a late result that contradicts the recorded ending.
	Conflict string `json:"conflict,omitzero"`

	// Damage is as [Head.Damage].
	Damage error `json:"-"`
}

// A Ruling is what a call remembers of a decision, to tell a repeat of it from
// a contradiction.
type Ruling struct {
	Action Action `json:"action"`
	By     string `json:"by"`
	Always bool   `json:"always,omitzero"`
	// Attempts is how many attempts there had been.
	Attempts int `json:"attempts,omitzero"`
}

// Digest binds a call's arguments to its tool. The salt keeps it from giving
// away arguments that are not shown.
func (r *Request) Digest() string { return Sum("call", r.Salt, r.Tool, r.Source, r.ToolHash, r.Args) }

// Input returns the arguments as a tool gets them.
func (c *Call) Input() string {
	if args.Blank(c.Args) {
		return "{}"
	}
	return c.Args
}

// IdempotencyKey depends only on what a bare history also carries, so that
// every copy of a call has the same one.
func (c *Call) IdempotencyKey() string { return "signoff_" + Sum("key", c.ID, c.Input()) }

// Waits reports whether the run cannot go past the call without a person.
func (c *Call) Waits() bool { return c.State == Pending || c.State == Unknown && c.Gated }

// Ended reports whether the model can be told how the call went.
func (c *Call) Ended() bool {
	return !c.Waits() && c.State != Held && c.State != Approved && c.State != Running
}

// Overdue reports whether the time to decide has passed.
func (c *Call) Overdue(now time.Time) bool {
	return c.State == Pending && !c.ExpiresAt.IsZero() && !now.Before(c.ExpiresAt)
}

// Retries reports whether the call is tried again, unasked, if its latest
// attempt is lost.
func (c *Call) Retries() bool { return c.Safety != Unsafe && len(c.Attempts) < MaxAttempts }

// LastAttempt returns the id of the latest attempt, if any.
func (c *Call) LastAttempt() string {
	if len(c.Attempts) == 0 {
		return ""
	}
	return c.Attempts[len(c.Attempts)-1]
}

// allowedFrom lists the states in which each event may happen. News of an
// attempt may come in any.
var allowedFrom = map[Type][]State{
	CallHeld:     {Pending},
	CallApproved: {Pending, Held},
	CallRejected: {Pending, Held, Approved},
	CallReopened: {Pending, Held, Approved},
	CallExpired:  {Pending},
	CallSkipped:  {Pending, Held},
	CallCanceled: {Pending, Held, Approved},
	CallRefused:  {Pending, Held, Approved},
	CallStarted:  {Approved},
	CallResolved: {Unknown},
}

// apply folds one event into c. It changes no slice in place, so that a copy
// of the call made earlier stays as it was.
func (c *Call) apply(e *Event) error {
	if e.Type == CallSucceeded || e.Type == CallFailed || e.Type == CallLost {
		return c.applyOutcome(e)
	}
	if !slices.Contains(allowedFrom[e.Type], c.State) {
		return fmt.Errorf("%s cannot happen to %s, which is %s", e.Type, c.ID, c.State)
	}
	if e.Type == CallApproved || e.Type == CallStarted {
		if e.Digest != c.Digest || c.Digest != c.Request.Digest() {
			return fmt.Errorf("%s names other arguments than those of %s", e.Type, c.ID)
		}
	}
	switch e.Type {
	case CallHeld:
		c.State = Held
	case CallApproved:
		c.decide(e, Approve)
		c.State = Approved
		if e.Args != "" {
			c.Args, c.Flaw, c.Edited = e.Args, "", true
			c.Digest = c.Request.Digest()
		}
	case CallRejected:
		c.decide(e, Reject)
		c.close(Rejected)
	case CallReopened:
		return c.reopen(e)
	case CallExpired:
		c.close(Expired)
	case CallSkipped:
		c.close(Skipped)
	case CallCanceled:
		c.close(Canceled)
	case CallRefused:
		c.Result = e.Text
		c.close(Failed)
	case CallStarted:
		if c.State = Running; len(c.Attempts) == 0 || e.Safety < c.Safety {
			c.Safety = e.Safety
		}
		c.Attempts = append(slices.Clip(c.Attempts), e.Attempt)
		c.Open = append(slices.Clip(c.Open), e.Attempt)
	case CallResolved:
		return c.resolve(e)
	}
	return nil
}

func (c *Call) decide(e *Event, action Action) {
	c.Via, c.DecidedBy, c.DecidedAt, c.Message, c.Note = e.Via, e.By, e.At, e.Text, e.Note
	if e.Via == ViaDecision {
		c.Own = Ruling{Action: action, By: e.By}
	}
}

func (c *Call) reopen(e *Event) error {
	if e.Request == nil {
		return errors.New("the request is missing")
	}
	c.Terms, c.State, c.Own = e.Request.Terms, Pending, Ruling{}
	c.Via, c.DecidedBy, c.DecidedAt, c.Note = "", "", time.Time{}, ""
	c.Digest = c.Request.Digest()
	return nil
}

// close ends a call that did not succeed. While an attempt lacks a result its
// effect may have happened, and no such ending may hide that.
func (c *Call) close(state State) {
	c.State = state
	if len(c.Open) > 0 && c.Safety != ReadOnly {
		c.State = Unknown
	}
}

func (c *Call) lose(e *Event) {
	c.Doubt = e.Text
	switch {
	case c.State != Running || e.Attempt != c.LastAttempt():
		// It was given up for lost before, and this only says more.
	case c.Retries():
		c.State = Approved
	default:
		if c.close(Failed); c.State == Failed {
			c.Result = e.Text
		}
	}
}

// RetryAsked reports whether a person has asked for the next attempt.
func (c *Call) RetryAsked() bool {
	return c.Resolution.Action == Retry && c.Resolution.Attempts == len(c.Attempts)
}

func (c *Call) resolve(e *Event) error {
	c.Resolution = Ruling{Action: e.Action, By: e.By, Attempts: len(c.Attempts)}
	switch e.Action {
	case Retry:
		c.State = Approved
	case Succeed:
		c.State, c.Result = Succeeded, e.Text
	case Fail:
		c.State, c.Result = Failed, e.Text
	default:
		return fmt.Errorf("%q resolves nothing", e.Action)
	}
	return nil
}

func (c *Call) applyOutcome(e *Event) error {
	if !slices.Contains(c.Open, e.Attempt) {
		return fmt.Errorf("%s has no open attempt %s", c.ID, e.Attempt)
	}
	if e.Type == CallLost {
		c.lose(e)
		return nil
	}
	c.Open = slices.DeleteFunc(slices.Clone(c.Open), func(a string) bool { return a == e.Attempt })
	succeeded := e.Type == CallSucceeded
	switch {
	case c.State != Unknown && c.Ended():
		c.Conflict = cmp.Or(c.contradiction(succeeded, e.Text), c.Conflict)
	case succeeded:
		c.State, c.Result, c.Files = Succeeded, e.Text, e.Files
	case c.State == Running && e.Attempt != c.LastAttempt(), c.State == Approved && c.RetryAsked():
		// An earlier attempt's error leaves the retry to decide.
	default:
		c.Result = e.Text
		c.close(Failed)
	}
	return nil
}

// contradiction says how a result that came after the call ended disagrees
// with that ending.
func (c *Call) contradiction(succeeded bool, text string) string {
	settled := c.Resolution.Action == Succeed
	switch {
	case c.Safety == ReadOnly:
		return ""
	case succeeded && c.State != Succeeded:
		return "a late result shows that it succeeded: " + text
	case succeeded && !settled && c.Safety == Unsafe:
		return "a late result shows that it succeeded twice: " + text
	case !succeeded && settled && len(c.Open) == 0:
		return "a late result shows that it failed: " + text
	}
	return ""
}
