package journal

import (
	"errors"
	"fmt"
	"time"

	"github.com/signoff-go/signoff/model"
	"github.com/signoff-go/signoff/money"
)

// A Status is where a run stands.
type Status string

// The statuses. Package ledger describes them.
const (
	StatusReady    Status = "ready"
	StatusRunning  Status = "running"
	StatusWaiting  Status = "waiting"
	StatusDone     Status = "done"
	StatusFailed   Status = "failed"
	StatusCanceled Status = "canceled"
)

// A Head is the part of a run's fold that does not grow with the run. With one
// [Call] it is all that a decision needs.
type Head struct {
	ID        string            `json:"id"`
	App       string            `json:"app,omitzero"`
	Agent     string            `json:"agent"`
	Current   string            `json:"current,omitzero"` // the agent that has the conversation
	Origin    string            `json:"origin,omitzero"`
	Data      map[string]string `json:"data,omitempty"`
	Outside   *Outside          `json:"outside,omitzero"`
	StartedBy string            `json:"started_by,omitzero"`
	StartedAt time.Time         `json:"started_at"`
	UpdatedAt time.Time         `json:"updated_at"`

	// Len and Hash are the Seq and Hash of the last record.
	Len  int    `json:"len"`
	Hash string `json:"hash"`

	Status Status `json:"status"`
	Holder string `json:"holder,omitzero"`
	// Until is a waiting run's first deadline: an expiry, a reminder or an escalation. Of a ready
	// run, it is when that may be tried again.
	Until  time.Time `json:"until,omitzero"`
	Output string    `json:"output,omitzero"`
	Error  string    `json:"error,omitzero"`
	// Retries counts the delayed retries since the model last replied.
	Retries int `json:"retries,omitzero"`

	Turns  int         `json:"turns,omitzero"`
	Limits Limits      `json:"limits,omitzero"`
	Usage  model.Usage `json:"usage,omitzero"`

	// These count calls, so that a decision need not read the others: those that wait for
	// someone, are held, are unknown, are in an agent, and wait for a job.
	Waiting int `json:"waiting,omitzero"`
	Held    int `json:"held,omitzero"`
	Unknown int `json:"unknown,omitzero"`
	Nested  int `json:"nested,omitzero"`
	Jobs    int `json:"jobs,omitzero"`

	// Granted means that a standing decision has been given.
	Granted bool `json:"granted,omitzero"`

	// Keeper is the process that last paused the run, if its connections held the state of
	// the run's servers.
	Keeper string `json:"keeper,omitzero"`

	// Flagged counts the calls that have a [Flag].
	Flagged int `json:"flagged,omitzero"`
	// HasSecrets means that one of its calls has a secret argument, or one of an earlier run's in its conversation.
	HasSecrets bool `json:"has_secrets,omitzero"`
	// ModelCost is what its priced models' turns have cost.
	ModelCost  money.Amount `json:"model_cost,omitzero"`
	CanceledBy string       `json:"canceled_by,omitzero"`

	// Link and ByAgent are as in [Start]. Continued means that a later run has its conversation.
	Link      *Link `json:"link,omitzero"`
	ByAgent   bool  `json:"by_agent,omitzero"`
	Continued bool  `json:"continued,omitzero"`
	// RelayedSecrets holds each [Relay.SecretsIn].
	RelayedSecrets []string `json:"relayed_secrets,omitempty"`

	// AgentOwner is the person who answers for the agent that started it.
	AgentOwner string `json:"agent_owner,omitzero"`

	// Due is when the run next needs attention, or zero for never: the end of
	// the lease while it is held. It is not part of the fold.
	Due time.Time `json:"-"`
	// Damage is set in a list, on a stored copy that cannot be trusted, so that
	// it does not hide the others.
	Damage error `json:"-"`
}

// Closed reports whether the run can never go on.
func (h *Head) Closed() bool { return h.Status == StatusDone || h.Status == StatusCanceled }

// NextTry returns when a run that an error has put off is to be tried again, or zero.
func (h *Head) NextTry() time.Time {
	if h.Status != StatusReady {
		return time.Time{}
	}
	return h.Until
}

// IsDue reports whether the time in Due has come.
func (h *Head) IsDue(now time.Time) bool { return !h.Due.IsZero() && !now.Before(h.Due) }

// Expiring reports whether a waiting run has reached its first deadline.
func (h *Head) Expiring(now time.Time) bool {
	return h.Status == StatusWaiting && !h.Until.IsZero() && !now.Before(h.Until)
}

// NextPoll returns when a waiting run with jobs is next due: a tenth of its wait
// so far from now, within bounds, or at its first deadline.
func (h *Head) NextPoll(now time.Time) time.Time {
	delay := min(max(now.Sub(h.UpdatedAt)/10, time.Second), time.Minute)
	next := now.Add(delay).Truncate(time.Microsecond)
	if !h.Until.IsZero() && h.Until.Before(next) {
		return h.Until
	}
	return next
}

// due returns what Due must be after a commit that leaves the lease as it is.
func (h *Head) due() time.Time {
	switch {
	case h.Status == StatusRunning:
		return h.Due
	case h.Status == StatusReady && h.Until.IsZero():
		return h.UpdatedAt
	case h.Status == StatusWaiting && h.Jobs > 0:
		return h.NextPoll(h.UpdatedAt)
	}
	return h.Until
}

// start folds a run's first event.
func (h *Head) start(e *Event) error {
	if e.Type != RunStarted || e.Start == nil || e.Start.ID != h.ID {
		return errors.New("it is not the start of this run")
	}
	s := e.Start
	h.App, h.Agent, h.Origin, h.Data, h.Outside = s.App, s.Agent, s.Origin, s.Data, s.Outside
	h.Link, h.ByAgent, h.AgentOwner = s.Link, s.ByAgent, e.For
	h.StartedBy, h.StartedAt, h.Limits, h.Status = e.By, e.At, e.Limits, StatusReady
	return nil
}

// applyStatus folds an event that changes the run's status.
func (h *Head) applyStatus(e *Event) error {
	if h.Closed() {
		return fmt.Errorf("%s cannot happen to a run that is %s", e.Type, h.Status)
	}
	h.Holder, h.Keeper, h.Until, h.Error = e.Holder, e.Keeper, e.Until, ""
	switch e.Type {
	case RunResumed:
		h.Status, h.Limits = StatusRunning, e.Limits.Or(h.Limits)
	case RunPaused:
		h.Status = StatusWaiting
	case RunReleased:
		h.Status = StatusReady
		if !e.Until.IsZero() { // something failed, and is tried again after a delay
			h.Error = e.Text
			h.Retries++
		}
	case RunFinished:
		h.Status, h.Output = StatusDone, e.Text
	case RunFailed:
		h.Status, h.Error, h.Retries = StatusFailed, e.Text, 0
	case RunCanceled:
		h.Status, h.CanceledBy = StatusCanceled, e.By
	}
	return nil
}

// count adds n to each counter that the call belongs in. The fold takes a call out with -1
// before an event changes it, and puts it back with 1.
func (h *Head) count(c *Call, n int) {
	if c.Waits() {
		h.Waiting += n
	}
	if c.Flag() != "" {
		h.Flagged += n
	}
	switch {
	case c.State == Held:
		h.Held += n
	case c.State == Unknown:
		h.Unknown += n
	case c.InAgent():
		h.Nested += n
	case c.WaitsForJob():
		h.Jobs += n
	}
}

// makeReady makes a waiting run ready.
func (h *Head) makeReady() {
	if h.Status == StatusWaiting {
		h.Status, h.Until = StatusReady, time.Time{}
	}
}
