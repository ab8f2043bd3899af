package inbox

import (
	"slices"

	"github.com/signoff-go/signoff/internal/desk"
	"github.com/signoff-go/signoff/ledger"
)

// receipt tells a person what became of their decision, or returns "". It goes by the call's
// trail, since anyone can make a link that says what was done. It stays on a live page while the
// call moves on, so it must say what happened, and not how things stand.
func receipt(c ledger.Call, did ledger.Action, name string) string {
	act, found := decidingAct(c, did, name)
	if !found {
		return ""
	}
	if last := c.Trail[len(c.Trail)-1]; did == ledger.Retry && last.Action == ledger.Reject {
		return "" // the card says that the retry was refused
	}
	own := act.By == name && act.Via != ledger.ViaStanding && act.Via != ledger.ViaRepeat
	if own && act.For != "" {
		return ownReceipt(c, act) + " You did so for " + act.For + "."
	}
	if own || desk.IncludesPerson(act.Voters, name) {
		return ownReceipt(c, act)
	}
	text := lostRaceReceipt(act)
	gaveAlways := slices.ContainsFunc(c.Trail, func(other ledger.Act) bool {
		return desk.GaveOnlyAlways(other) && other.By == name && other.Action == did
	})
	if gaveAlways {
		text += " Your “always” took effect all the same."
	}
	return text
}

// decidingAct returns the latest act of a kind. It leaves out other people's votes and their
// settlements of charges, which are no answer to this person's.
func decidingAct(c ledger.Call, action ledger.Action, name string) (ledger.Act, bool) {
	for _, act := range slices.Backward(c.Trail) {
		unrelated := act.By != name && (act.Vote || act.Action == ledger.Settle)
		if act.Action == action && !unrelated && !desk.GaveOnlyAlways(act) {
			return act, true
		}
	}
	return ledger.Act{}, false
}

var receipts = map[ledger.Action]string{
	ledger.Approve:     "You approved this call.",
	ledger.Reject:      "You rejected this call.",
	ledger.Retry:       "You said to run this call again.",
	ledger.Succeed:     "You settled this call.",
	ledger.Fail:        "You settled this call.",
	ledger.Acknowledge: "You acknowledged the conflict.",
	ledger.Revoke:      "You ended the “always”.",
	ledger.Cancel:      "You canceled this call.",
}

func ownReceipt(c ledger.Call, act ledger.Act) string {
	switch {
	case act.Via == ledger.ViaConfirmation:
		return "You " + desk.Verb(act.Action, act.Via) + " this call."
	case act.Vote && act.Action == ledger.Retry:
		return "Your vote to run it again is counted."
	case act.Vote:
		return "Your approval is counted."
	case act.Action == ledger.Settle:
		return "You " + describeSettlement(c, act) + "."
	case act.Action == ledger.Reject && act.Attempts > 0:
		return "You rejected another attempt."
	case act.Always:
		return receipts[act.Action] + " That covers more calls like it."
	}
	return receipts[act.Action]
}

func lostRaceReceipt(act ledger.Act) string {
	switch {
	case act.Via == ledger.ViaStanding:
		return "The “always” of " + act.By + " " + desk.Verb(act.Action, act.Via) + " this call before you did."
	case act.Via == ledger.ViaRule || act.Via == ledger.ViaRepeat:
		return "This call was " + desk.Verb(act.Action, act.Via) + " without you."
	case act.Action == ledger.Approve:
		return act.Who() + " approved this call before you did. It does not run twice."
	case act.Action == ledger.Reject:
		return act.Who() + " rejected this call before you did."
	}
	return act.Who() + " did that before you."
}
