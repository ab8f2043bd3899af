package desk

import (
	"slices"
	"strings"

	"github.com/signoff-go/signoff/ledger"
)

// A Wording holds what differs between doors when they say what people did about a call.
type Wording struct {
	// Always is that word, in the door's quotation marks.
	Always string
	// Settled words the settlement of a charge, to follow a name.
	Settled func(ledger.Act) string
}

// ByPerson reports whether someone who saw the call is behind an act, and not a rule, an "always"
// or the rejection of an earlier call.
func ByPerson(act ledger.Act) bool {
	return act.Via == "" || act.Via == ledger.ViaDecision || act.Via == ledger.ViaConfirmation
}

// GaveOnlyAlways reports whether an act added an "always" to a call that was already decided.
func GaveOnlyAlways(act ledger.Act) bool { return act.Always && act.Via == "" }

// Act words an act that is [ByPerson], as in "ann edited the arguments and approved it".
func (w Wording) Act(act ledger.Act) string {
	gaveAlways := "gave an " + w.Always + " on it"
	if GaveOnlyAlways(act) {
		return act.By + " " + gaveAlways
	}
	text := describeVoter(ledger.Vote{By: act.By, For: act.For, Groups: act.Groups}) + " "
	if act.Edited {
		text += "edited the arguments and "
	}
	text += w.deed(act)
	if len(act.Voters) > 1 {
		text += ", which completed the votes of " + strings.Join(act.Voters, ", ")
	}
	if act.Always {
		text += ", and " + gaveAlways
	}
	return text
}

// deed says what a person did, to follow their name.
func (w Wording) deed(act ledger.Act) string {
	var cost string
	if act.Cost != "" {
		cost = ", at a cost of " + string(act.Cost)
	}
	switch act.Action {
	case ledger.Approve, ledger.Reject:
		if act.Vote && act.Via != ledger.ViaConfirmation {
			return "voted to approve " + ObjectOf(act)
		}
		return Verb(act.Action, act.Via) + " " + ObjectOf(act)
	case ledger.Retry:
		if act.Vote {
			return "voted to run it again"
		}
		return "said to run it again"
	case ledger.Succeed:
		return "recorded it as succeeded" + cost
	case ledger.Fail:
		return "recorded it as failed" + cost
	case ledger.Settle:
		return w.Settled(act)
	case ledger.Acknowledge:
		return "acknowledged the conflict"
	case ledger.Revoke:
		return "ended the " + w.Always + " that was given on it"
	case ledger.Cancel:
		return "canceled it"
	case ledger.Withdraw:
		return "withdrew it"
	}
	return string(act.Action)
}

// Verb words an approval or a rejection by its ground, in the past tense.
func Verb(action ledger.Action, via string) string {
	yes, no := "approved", "rejected"
	switch via {
	case ledger.ViaRule:
		yes, no = "allowed", "denied"
	case ledger.ViaConfirmation:
		yes, no = "confirmed", "declined"
	}
	if action == ledger.Reject {
		return no
	}
	return yes
}

// ObjectOf is what an approval or a rejection was of.
func ObjectOf(act ledger.Act) string {
	if act.Attempts > 0 {
		return "another attempt"
	}
	return "it"
}

// WhoDid names each person once who took one of these actions on a call.
func WhoDid(c ledger.Call, actions ...ledger.Action) (names []string) {
	for _, act := range c.Trail {
		if slices.Contains(actions, act.Action) && !IncludesPerson(names, act.Who()) {
			names = append(names, act.Who())
		}
	}
	return names
}

// IncludesPerson compares names as a quorum does: case and surrounding space make no other person.
func IncludesPerson(names []string, name string) bool {
	return slices.ContainsFunc(names, func(other string) bool {
		return strings.EqualFold(strings.TrimSpace(other), strings.TrimSpace(name))
	})
}

// DescribeVotes names the voters, as in "ann, bob for cat".
func DescribeVotes(votes []ledger.Vote) string {
	names := make([]string, len(votes))
	for i, vote := range votes {
		names[i] = vote.String()
	}
	return strings.Join(names, ", ")
}

// DescribeApprovers words who must approve a call, once it has any confirmation that it needs. It
// returns "" if anyone may, or nobody need.
func DescribeApprovers(c ledger.Call) string {
	if len(c.Quorums) == 0 && c.Confirmer != "" && !c.ConfirmOnly {
		return "an approver other than " + c.Confirmer
	}
	return DescribeQuorums(c.Quorums)
}
