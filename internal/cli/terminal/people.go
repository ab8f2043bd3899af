package terminal

import (
	"fmt"
	"strings"

	"github.com/signoff-go/signoff/internal/desk"
	"github.com/signoff-go/signoff/ledger"
)

// people says who is behind the call's state and, where there is more to tell, all that anyone
// has done about it.
func (c *card) people(call ledger.Call) {
	if call.DecidedBy != "" {
		c.line("Decided", Time(call.DecidedAt)+", "+describeRuling(call))
	}
	c.line("Canceled", by(call.CanceledBy))
	onlyRuling := len(call.Trail) == 1 && call.DecidedBy != "" && !call.Trail[0].Always && len(call.Trail[0].Groups) == 0
	if onlyRuling || len(call.Trail) == 0 {
		c.line("Message", call.Message)
		c.line("Note", call.Note)
		return
	}
	label := "Trail"
	for _, act := range call.Trail {
		c.line(label, Time(act.At)+"  "+describeAct(act))
		label = ""
		if act.Message != "" {
			c.line(label, "  message: "+act.Message)
		}
		if act.Note != "" {
			c.line(label, "  note: "+act.Note)
		}
	}
}

// DescribePeople sums up in one line who is behind a call's state, or returns "" if nobody is yet.
func DescribePeople(call ledger.Call) string {
	var parts []string
	if name := desk.ConfirmedBy(call); name != "" && call.Via != ledger.ViaConfirmation {
		parts = append(parts, "confirmed by "+name)
	}
	if call.DecidedBy != "" {
		parts = append(parts, describeRuling(call))
	} else if len(call.Votes) > 0 {
		parts = append(parts, "votes from "+desk.DescribeVotes(call.Ballots))
	}
	credit := func(what string, actions ...ledger.Action) {
		if names := desk.WhoDid(call, actions...); len(names) > 0 {
			parts = append(parts, what+" by "+strings.Join(names, ", "))
		}
	}
	credit("canceled", ledger.Cancel)
	credit("withdrawn", ledger.Withdraw)
	credit("resolved", ledger.Succeed, ledger.Fail)
	credit("settled", ledger.Settle)
	return strings.Join(parts, "; ")
}

// describeRuling says how a decided call was decided, as in "approved by ann, bob".
func describeRuling(call ledger.Call) string {
	action, names := ledger.Approve, call.DecidedBy
	if call.State == ledger.Rejected {
		action = ledger.Reject
	}
	if call.Via == ledger.ViaDecision {
		names = desk.Deciders(call)
	}
	return describeVerdict(ledger.Act{Action: action, By: names, Via: call.Via, Grant: call.Grant})
}

// describeVerdict words an approval or a rejection by its ground.
func describeVerdict(act ledger.Act) string {
	verb := desk.Verb(act.Action, act.Via)
	switch {
	case act.Via == ledger.ViaRule && act.Rule != "":
		return verb + " by " + act.Rule
	case act.Via == ledger.ViaRule:
		return verb + " by a rule"
	case act.Via == ledger.ViaStanding:
		return verb + " unseen, " + DescribeGrant(act.By, act.Grant)
	case act.Via == ledger.ViaRepeat:
		return "rejected unseen, as a repeat of a call that " + act.By + " rejected"
	}
	return verb + " by " + act.By
}

// DescribeGrant says whose "always" decided a call, and on which call they gave it.
func DescribeGrant(by, call string) string {
	if call == "" {
		return fmt.Sprintf(`under the "always" of %s`, by)
	}
	return fmt.Sprintf(`under the "always" that %s gave on %s`, by, call)
}

var wording = desk.Wording{
	Always:  `"always"`,
	Settled: func(act ledger.Act) string { return "settled that " + DescribeSettlement(act.Charge, act.Cost) },
}

// describeAct words one entry of a call's trail.
func describeAct(act ledger.Act) string {
	switch {
	case desk.ByPerson(act):
		return wording.Act(act)
	case act.Attempts > 0:
		return "another attempt was " + describeVerdict(act)
	}
	return describeVerdict(act)
}
