package journal

import (
	"slices"
	"time"
)

// MaxReminders bounds those of one wait, so that a forgotten call does not grow for ever.
const MaxReminders = 20

// A Wait is the clock of a call that waits for an approver. Only one with a reminder or an
// escalation has it.
type Wait struct {
	Since     time.Time `json:"since"`
	Reminded  time.Time `json:"reminded,omitzero"`
	Reminders int       `json:"reminders,omitzero"`
}

// waitsForApprover reports whether the call's run cannot go on until an approver acts.
func (c *Call) waitsForApprover() bool {
	return c.State == Pending && !c.Confirming() || c.State == Unknown && c.Gated
}

// A question is what a call asks of its approvers. Its clock starts again when that changes.
type question struct {
	state      State
	salt       string
	confirming bool
}

func (c *Call) question() question { return question{c.State, c.Salt, c.Confirming()} }

// resetWait starts the call's clock, or stops it if nothing is to be timed.
func (c *Call) resetWait(now time.Time) {
	c.Wait = Wait{}
	escalates := slices.ContainsFunc(c.Quorums, func(q Quorum) bool { return q.escalatesAfter() > 0 })
	if c.waitsForApprover() && (c.RemindMillis > 0 || escalates) {
		c.Wait.Since = now
	}
}

// RemindsAt returns when the next reminder is due, or zero.
func (c *Call) RemindsAt() time.Time {
	if c.Wait.Since.IsZero() || c.RemindMillis <= 0 || c.Wait.Reminders >= MaxReminders {
		return time.Time{}
	}
	last := c.Wait.Since
	if !c.Wait.Reminded.IsZero() {
		last = c.Wait.Reminded
	}
	return last.Add(time.Duration(c.RemindMillis) * time.Millisecond)
}

// EscalatesAt returns when the next quorum that lacks votes takes further approvers, or zero.
func (c *Call) EscalatesAt() (first time.Time) {
	for _, q := range c.Quorums {
		first = earlier(first, c.escalationOf(q))
	}
	return first
}

func (c *Call) escalationOf(q Quorum) time.Time {
	met := c.State == Pending && q.metBy(c.Votes)
	if c.Wait.Since.IsZero() || q.escalatesAfter() == 0 || met {
		return time.Time{}
	}
	return c.Wait.Since.Add(q.escalatesAfter())
}

// nextTimer returns when the next reminder or escalation is due, or zero.
func (c *Call) nextTimer() time.Time { return earlier(c.RemindsAt(), c.EscalatesAt()) }

// deadline returns when the passing of time next changes the call, or zero.
func (c *Call) deadline() time.Time { return earlier(c.Expires(), c.nextTimer()) }

// earlier returns the first of two times, of which zero stands for never.
func earlier(a, b time.Time) time.Time {
	if a.IsZero() || !b.IsZero() && b.Before(a) {
		return b
	}
	return a
}

func hasCome(at, now time.Time) bool { return !at.IsZero() && !now.Before(at) }

// fireTimers adds the escalations and the reminders that are due. However long nobody has looked,
// a call gets one of them at most.
func (tx *Tx) fireTimers() {
	if tx.Closed() {
		return
	}
	for c := range tx.OpenCalls() {
		switch {
		case hasCome(c.EscalatesAt(), tx.Now):
			tx.Add(Event{Type: CallEscalated, Call: c.ID})
		case hasCome(c.RemindsAt(), tx.Now):
			tx.Add(Event{Type: CallReminded, Call: c.ID})
		}
	}
}

func (e *Event) isTimer() bool { return e.Type == CallReminded || e.Type == CallEscalated }

// applyTimer folds an escalation or a reminder. The former tells people too, and so puts off the latter.
func (c *Call) applyTimer(e *Event) {
	c.Wait.Reminded = e.At
	if e.Type == CallReminded {
		c.Wait.Reminders++
		return
	}
	c.Quorums = slices.Clone(c.Quorums)
	for i, q := range c.Quorums {
		c.Quorums[i].Escalated = q.Escalated || hasCome(c.escalationOf(q), e.At)
	}
}
