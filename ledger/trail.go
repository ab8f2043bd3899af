package ledger

import (
	"cmp"
	"slices"
	"time"

	"github.com/signoff-go/signoff/internal/journal"
	"github.com/signoff-go/signoff/money"
)

// An Act is one thing that a person, a program or a rule did about a call.
type Act struct {
	// Action is that of a [Decision], or [Cancel].
	Action Action `json:"action"`
	// By is who acted or, under an "always", who gave that.
	By string    `json:"by"`
	At time.Time `json:"at"`
	// For and Groups are as in a [Vote].
	For    string   `json:"for,omitempty"`
	Groups []string `json:"groups,omitempty"`
	// Via, Rule and Grant give the ground of an approval or a rejection, as in a [Call].
	Via   string `json:"via,omitempty"`
	Rule  string `json:"rule,omitempty"`
	Grant string `json:"grant,omitempty"`
	// Vote means that it was counted towards a quorum, and did not complete it. On the act
	// that did, Voters names them all.
	Vote   bool     `json:"vote,omitempty"`
	Voters []string `json:"voters,omitempty"`
	// Always means that it gave a standing decision, and Edited that it replaced the arguments.
	Always bool `json:"always,omitempty"`
	Edited bool `json:"edited,omitempty"`
	// Attempts is how many there had been. A rejection after one is of the retry alone.
	Attempts int `json:"attempts,omitempty"`
	// Charge is the one that it settled, and Cost what it said was spent.
	Charge int          `json:"charge,omitempty"`
	Cost   money.Amount `json:"cost,omitempty"`
	// Message is a rejection's reason, and Note is for the record.
	Message string `json:"message,omitempty"`
	Note    string `json:"note,omitempty"`
}

// Who names the person who acted, as [Vote.String] does.
func (a Act) Who() string { return Vote{By: a.By, For: a.For}.String() }

// Cancel is the action of an [Act] that canceled the call's run. No decision has it.
const Cancel Action = "cancel"

// The grounds of an approval or a rejection.
const (
	ViaDecision = "decision" // someone decided on this very call
	ViaStanding = "standing" // an "always" covered it, and its giver has not seen it
	ViaRepeat   = "repeat"   // the same call had just been rejected
	ViaRule     = "rule"
	// ViaConfirmation is the end user's own answer.
	ViaConfirmation = "confirmation"
)

// addPeople fills in who did what.
func (c *Call) addPeople(stored *journal.Call) {
	for _, act := range stored.Trail {
		c.Trail = append(c.Trail, Act{
			Action: Action(act.Action), By: act.By, At: act.At, Via: string(act.Via), Rule: act.Rule, Grant: act.Grant,
			Vote: act.Vote, Voters: journal.Voters(act.Voters), For: act.For, Groups: slices.Clone(act.Groups), Always: act.Always, Edited: act.Edited, Attempts: act.Attempts,
			Charge: act.Charge, Cost: act.Cost, Message: act.Message, Note: act.Note,
		})
	}
	if ruling := stored.Ruling(); ruling != nil {
		c.DecidedBy, c.DecidedAt, c.Via, c.Grant = ruling.By, ruling.At, string(ruling.Via), ruling.Grant
		c.Message, c.Note = ruling.Message, ruling.Note
		c.Approved = ruling.Action == journal.Approve && (ruling.Via == journal.ViaDecision || ruling.Via == journal.ViaStanding)
		if ruling.Action == journal.Approve {
			c.Votes, c.Ballots = journal.Voters(ruling.Voters), newVotes(ruling.Voters)
		}
		retryWasRefused := ruling.Action == journal.Approve && ruling != stored.LastAct(journal.Approve, journal.Reject)
		if retryWasRefused { // the stored reason and rule are those of the retry
			c.Reason, c.Rule = ruling.Asked, cmp.Or(ruling.Rule, ruling.AskRule)
		}
	}
	if act := stored.LastAct(journal.Succeed, journal.Fail, journal.Retry); act != nil {
		c.ResolvedAt = act.At
	}
	if act := stored.LastAct(journal.Cancel, journal.Withdraw); act != nil {
		c.CanceledBy = act.By
	}
}
