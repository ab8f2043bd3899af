package journal

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/signoff-go/signoff/internal/errkind"
	"github.com/signoff-go/signoff/money"
)

// A HoldState says what is known of a hold's money. Package ledger describes the states.
type HoldState string

// The states of a hold.
const (
	HoldReserved  HoldState = "reserved"
	HoldUnsettled HoldState = "unsettled"
	HoldSpent     HoldState = "spent"
	HoldReleased  HoldState = "released"
)

// StateOf returns the state of one of the call's holds.
func (c *Call) StateOf(i int) HoldState {
	h := c.Holds[i]
	// An idempotent tool's next attempt will share the last hold, and its result will settle that.
	willBeShared := c.State == Approved && c.Safety != Unsafe && c.Reserved()
	underWay := c.State == Running || c.State == External
	latest := i == len(c.Holds)-1 && (len(h.Attempts) == 0 || slices.Contains(h.Attempts, c.LastAttempt()))
	switch {
	case !c.counts(h):
		return HoldReleased
	case h.Paid || h.SettledBy != "":
		return HoldSpent
	case latest && (underWay || willBeShared):
		return HoldReserved
	}
	return HoldUnsettled
}

// A Flag says whom a call needs, where its state does not show that.
type Flag string

// The flags.
const (
	FlagContradicted Flag = "contradicted" // a late result contradicts what was recorded
	FlagUnsettled    Flag = "unsettled"    // it has ended, and nobody knows whether a hold was spent
	FlagConfirming   Flag = "confirming"   // it waits for its requester, and is in nobody else's queue
)

// Flag returns the call's more urgent flag, or "".
func (c *Call) Flag() Flag {
	if c.Confirming() {
		return FlagConfirming
	}
	if c.Conflict != "" && c.AcknowledgedBy == "" {
		return FlagContradicted
	}
	if !c.Ended() || c.State == Unknown {
		return ""
	}
	for i := range c.Holds {
		if c.StateOf(i) == HoldUnsettled {
			return FlagUnsettled
		}
	}
	return ""
}

// settle adds the event with which a person says what one hold really cost.
func settle(tx *Tx, c *Call, d Decision, vote Vote) error {
	if d.Charge < 1 || d.Charge > len(c.Holds) {
		return errkind.Errorf(ErrInvalid, "cannot settle charge %d of %s: it has %d; name one of those", d.Charge, c.ID, len(c.Holds))
	}
	h, state, cost := c.Holds[d.Charge-1], c.StateOf(d.Charge-1), d.Cost.Times(1)
	counted := c.Counted(h)
	var why string
	switch {
	case state == HoldUnsettled:
	case state == HoldReserved:
		why = "its attempt is still under way; wait for its result, or resolve the call"
	case counted == cost && h.SettledBy != "":
		return nil // sending a decision twice is no error
	case h.SettledBy == "":
		why = fmt.Sprintf("its tool's own result has made it %s", state)
	case d.Corrects.Times(1) != counted:
		why = fmt.Sprintf("%s already settled it, and it counts %s; to correct that, name the amount that you replace", h.SettledBy, cmp.Or(counted, "an unknown amount"))
	}
	if why != "" {
		refusal := errkind.Errorf(ErrConflict, "cannot settle charge %d of %s: %s", d.Charge, c.ID, why)
		return &TooLate{error: refusal, Call: c.ID, State: c.State, By: h.SettledBy}
	}
	tx.Add(vote.signs(Event{Type: CallSettled, Call: c.ID, Charge: d.Charge, Cost: cost, Note: d.Note}))
	return nil
}

// Counted returns what a hold of the call counts for, or "" if that is not known.
func (c *Call) Counted(h Hold) money.Amount {
	if !c.counts(h) {
		return money.FromMicros(0)
	}
	return h.Cost
}

// applySettlement folds a person's word on one hold. Its attempts stay open, so that a result
// which comes later can still be recorded.
func (c *Call) applySettlement(e *Event) error {
	if e.Charge < 1 || e.Charge > len(c.Holds) || e.Cost == "" {
		return fmt.Errorf("%s names no charge of %s, or no cost", e.Type, c.ID)
	}
	c.Holds = slices.Clone(c.Holds)
	h := &c.Holds[e.Charge-1]
	h.SettledBy, h.SettledAt = e.By, e.At
	h.Paid = Micros(e.Cost) > 0
	h.Waived = !h.Paid
	h.Estimate = cmp.Or(h.Estimate, h.Cost)
	h.Cost = e.Cost
	if h.Waived { // a late success makes its estimate count again
		h.Cost = h.Estimate
	}
	return nil
}

// settlementContradiction says how an attempt's result disagrees with what a person settled its
// hold at, or returns "".
func (c *Call) settlementContradiction(e *Event) string {
	i := c.HoldOf(e.Attempt)
	if i < 0 {
		return ""
	}
	h := c.Holds[i]
	settled := slices.ContainsFunc(c.Trail, func(act Act) bool { return act.Action == Settle && act.Charge == i+1 })
	switch {
	case !settled:
		return ""
	case e.Type == CallSucceeded && h.Waived:
		return fmt.Sprintf("%s settled charge %d at nothing, and a late result shows that its attempt succeeded: %s", h.SettledBy, i+1, e.Text)
	case e.Type == CallFailed && h.Paid && e.Cost == "" && !c.hasOpenAttempt(h):
		return fmt.Sprintf("%s settled charge %d at %s, and a late result shows that its attempt failed: %s", h.SettledBy, i+1, h.Cost, e.Text)
	}
	return ""
}

// acknowledge adds the event with which a person says that they have seen to a contradiction.
func acknowledge(tx *Tx, c *Call, d Decision, vote Vote) error {
	switch {
	case c.Conflict == "":
		return errkind.Errorf(ErrConflict, "cannot acknowledge %s: no result contradicts it", c.ID)
	case c.AcknowledgedBy == "":
		tx.Add(vote.signs(Event{Type: CallAcknowledged, Call: c.ID, Note: d.Note}))
	}
	return nil
}
