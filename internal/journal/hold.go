package journal

import (
	"cmp"
	"slices"
	"time"

	"github.com/signoff-go/signoff/money"
)

// A Reservation is what a call sets aside as it starts.
type Reservation struct {
	// Cost is empty if it is not known.
	Cost     money.Amount `json:"cost,omitzero"`
	Accounts []Account    `json:"accounts,omitempty"`
}

// A Hold is a reservation, and what became of it.
type Hold struct {
	Reservation
	// Attempts share it, under one idempotency Key. An external call's has none.
	Attempts []string `json:"attempts,omitempty"`
	Key      string   `json:"key,omitzero"`
	// Paid means that it is known to be spent, and Waived that a person said it is not.
	Paid   bool `json:"paid,omitzero"`
	Waived bool `json:"waived,omitzero"`
	// At is when it was made. SettledBy is the person who last said what became of it.
	At        time.Time `json:"at,omitzero"`
	SettledBy string    `json:"settled_by,omitzero"`
	SettledAt time.Time `json:"settled_at,omitzero"`
	// Estimate is what Cost was before a person settled it at another amount.
	Estimate money.Amount `json:"estimate,omitzero"`
}

// counts reports whether a hold of the call counts against its budgets: it is spent, or may
// be. Money is given back only when every attempt has failed for sure, or a person says so.
func (c *Call) counts(h Hold) bool {
	external := len(h.Attempts) == 0
	mayBeSpent := external || c.hasOpenAttempt(h)
	return h.Paid || mayBeSpent && !h.Waived
}

// hasOpenAttempt reports whether one of a hold's attempts lacks a result.
func (c *Call) hasOpenAttempt(h Hold) bool {
	return slices.ContainsFunc(h.Attempts, func(a string) bool { return slices.Contains(c.OpenAttempts, a) })
}

// HoldOf returns the index of an attempt's hold, or -1.
func (c *Call) HoldOf(attempt string) int {
	return slices.IndexFunc(c.Holds, func(h Hold) bool { return slices.Contains(h.Attempts, attempt) })
}

// Spent returns, in millionths, what the call has cost or may have.
func (c *Call) Spent() (micros int64) {
	for _, h := range c.Holds {
		if c.counts(h) {
			micros += Micros(h.Cost)
		}
	}
	return micros
}

// Micros returns the millionths in an amount that was checked before it was stored.
func Micros(a money.Amount) int64 {
	if a == "" { // as for most calls, so no error is worded for it
		return 0
	}
	n, _ := a.Micros()
	return n
}

// Quoted returns the price that the call's approval covers, if one is known.
func (c *Call) Quoted() money.Amount { return cmp.Or(c.Cost, c.Estimate) }

// Reserved reports whether an earlier attempt under the call's present key still
// holds its amount, for want of a result.
func (c *Call) Reserved() bool {
	if len(c.Holds) == 0 {
		return false
	}
	last := c.Holds[len(c.Holds)-1]
	return last.Key == c.IdempotencyKey() && c.hasOpenAttempt(last) && !last.Waived && last.SettledBy == ""
}

// reserve folds the start of an attempt, or of an external call's wait. An attempt
// with no reservation of its own shares the last.
func (c *Call) reserve(e *Event) {
	switch {
	case e.Reserve != nil:
		c.Holds = append(slices.Clip(c.Holds), Hold{Reservation: *e.Reserve, Key: c.IdempotencyKey(), At: e.At})
		c.Estimate = e.Reserve.Cost
		// If a call that costs money is lost, its run waits for a person, even if it never asked.
		c.Gated = c.Gated || Micros(e.Reserve.Cost) > 0
	case c.Reserved():
		c.Holds = slices.Clone(c.Holds)
	default:
		return
	}
	if e.Attempt != "" {
		last := &c.Holds[len(c.Holds)-1]
		last.Attempts = append(slices.Clip(last.Attempts), e.Attempt)
	}
}

// settleHold folds the outcome of an attempt into its hold.
func (c *Call) settleHold(e *Event) {
	c.Holds = slices.Clone(c.Holds)
	i := c.HoldOf(e.Attempt)
	if i < 0 && e.Cost == "" {
		return
	}
	if i < 0 { // it had no price, and reports a cost all the same
		i = len(c.Holds)
		c.Holds = append(c.Holds, Hold{Reservation: *cmp.Or(e.Reserve, &Reservation{}), Attempts: []string{e.Attempt}, At: e.At})
	}
	h, succeeded := &c.Holds[i], e.Type == CallSucceeded
	final := succeeded || e.Type == CallResolved || !c.hasOpenAttempt(*h)
	h.noteCost(e.Cost, final)
	h.Paid = h.Paid || succeeded || e.Type == CallHandedOver
	if e.Type == CallResolved {
		h.SettledBy, h.SettledAt = e.By, e.At
	}
}

// resolveHolds folds a person's word on the call into its holds.
func (c *Call) resolveHolds(e *Event) {
	if len(c.Holds) == 0 {
		c.settleHold(e) // which makes one, if the person gave a cost
		return
	}
	if e.Action == Retry {
		return
	}
	c.Holds = slices.Clone(c.Holds)
	// A result is that of the attempt in doubt, not of a later retry that failed for sure.
	doubted := len(c.Holds) - 1
	for doubted > 0 && !c.hasOpenAttempt(c.Holds[doubted]) {
		doubted--
	}
	for i := range c.Holds {
		h := &c.Holds[i]
		if i != doubted && e.Action != Fail {
			continue // an earlier attempt may have had its effect too
		}
		inDoubt := !h.Paid && (len(h.Attempts) == 0 || c.hasOpenAttempt(*h))
		if inDoubt {
			h.SettledBy, h.SettledAt = e.By, e.At
		}
		h.Waived = e.Action == Fail
	}
	c.Holds[doubted].noteCost(e.Cost, true)
}

// noteCost folds a reported cost, if there is one. Any report can raise the amount. Only the
// first final one can lower it, which also makes it paid.
func (h *Hold) noteCost(cost money.Amount, final bool) {
	if cost == "" {
		return
	}
	mayLower := final && !h.Paid
	if mayLower || Micros(cost) > Micros(h.Cost) {
		h.Cost = cost
	}
	h.Paid = h.Paid || final
}
