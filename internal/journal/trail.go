package journal

import (
	"cmp"
	"slices"
	"time"

	"github.com/signoff-go/signoff/money"
)

// An Act is one thing that a person, a program or a rule did about a call. It is ledger.Act,
// which describes the fields.
type Act struct {
	Action   Action       `json:"action"`
	By       string       `json:"by"`
	At       time.Time    `json:"at"`
	Via      Via          `json:"via,omitzero"`
	Rule     string       `json:"rule,omitzero"`
	Grant    string       `json:"grant,omitzero"`
	Vote     bool         `json:"vote,omitzero"`
	Voters   []Vote       `json:"voters,omitempty"`
	Always   bool         `json:"always,omitzero"`
	Edited   bool         `json:"edited,omitzero"`
	Attempts int          `json:"attempts,omitzero"`
	Charge   int          `json:"charge,omitzero"`
	Cost     money.Amount `json:"cost,omitzero"`
	Message  string       `json:"message,omitzero"`
	Note     string       `json:"note,omitzero"`
	// Asked and AskRule are the reason and the rule that an approval answered.
	Asked   string `json:"asked,omitzero"`
	AskRule string `json:"ask_rule,omitzero"`

	For    string   `json:"for,omitzero"`
	Groups []string `json:"groups,omitempty"`
}

// Cancel is the action of an [Act] that canceled a call's run. No decision has it.
const Cancel Action = "cancel"

// noteAct adds an event to the call's trail, if it is someone's act. It comes before the event
// is folded in.
func (c *Call) noteAct(e *Event) {
	act := Act{Action: e.Action, By: e.By, At: e.At, Via: e.Via, Edited: e.Args != "", Attempts: len(c.Attempts), Note: e.Note, For: e.For, Groups: e.Groups}
	switch e.Type {
	case CallVoted:
		act.Vote = true
		if e.Action == "" {
			act.Action = Approve
		}
	case CallApproved:
		act.Action, act.Rule, act.Grant, act.Voters = Approve, e.Rule, e.Grant, c.Votes
		act.Asked, act.AskRule = c.Why(), c.Rule
	case CallConfirmed:
		act.Action, act.Vote = Approve, true
	case CallRejected:
		act.Action, act.Rule, act.Grant, act.Message = Reject, e.Rule, e.Grant, e.Text
	case CallResolved:
		act.Cost = e.Cost
		if e.Action == Retry {
			act.Voters = c.RetryVotes
		}
	case CallSettled:
		act.Action, act.Charge, act.Cost = Settle, e.Charge, e.Cost
	case CallAcknowledged:
		act.Action = Acknowledge
	case CallCanceled:
		act.Action = cmp.Or(e.Action, Cancel)
	case CallLost:
		if e.By == "" {
			return
		}
		act.Action = Cancel
	case StandingSet:
		act.Action, act.Always = e.Standing.Action, true
	case StandingRevoked:
		act.Action = Revoke
	default:
		return
	}
	trail := c.Trail
	// One decision can be two events: the last vote and what it carries, or an answer and its "always".
	if n := len(trail) - 1; n >= 0 && trail[n].By == act.By && trail[n].At.Equal(act.At) && trail[n].Action == act.Action {
		switch last := trail[n]; {
		case last.Vote && !act.Vote:
			act.Edited, trail = last.Edited, trail[:n]
		case act.Always:
			last.Always = true
			act, trail = last, trail[:n]
		}
	}
	c.Trail = append(slices.Clip(trail), act)
}

// Ruling returns the approval or the rejection that the call's state rests on, or nil. Once an
// attempt has been made, that is the approval under which it began: what is rejected later is
// only its retry.
func (c *Call) Ruling() *Act {
	if c.State == Pending || c.State == Held {
		return nil
	}
	ran := len(c.Attempts) > c.Asks && c.State != Approved && c.State != Rejected
	for i, act := range slices.Backward(c.Trail) {
		decides := act.Via != "" && !act.Vote
		if !decides {
			continue
		}
		if ran && (act.Action == Reject || act.Attempts >= len(c.Attempts)) {
			continue
		}
		voided := !ran && c.Via == "" // it asked again, and ended unanswered
		if voided {
			return nil
		}
		return &c.Trail[i]
	}
	return nil
}

// LastAct returns the call's latest act with one of these actions, votes aside, or nil.
func (c *Call) LastAct(actions ...Action) *Act {
	for i, act := range slices.Backward(c.Trail) {
		if !act.Vote && slices.Contains(actions, act.Action) {
			return &c.Trail[i]
		}
	}
	return nil
}
