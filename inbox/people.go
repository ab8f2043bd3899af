package inbox

import (
	"fmt"
	"strings"

	"github.com/signoff-go/signoff/internal/desk"
	"github.com/signoff-go/signoff/ledger"
)

// verdictWord says which way a decided call was decided.
func verdictWord(c ledger.Call) string {
	if c.State == ledger.Rejected {
		return desk.Verb(ledger.Reject, c.Via)
	}
	return desk.Verb(ledger.Approve, c.Via)
}

// verdictSource says who or what decided a call, as in "by ann, bob".
func verdictSource(c ledger.Call) string {
	switch c.Via {
	case ledger.ViaRule:
		return "by a rule"
	case ledger.ViaStanding:
		return "under the “always” of " + c.DecidedBy
	case ledger.ViaRepeat:
		return "as a repeat of a call that was rejected by " + c.DecidedBy
	}
	return "by " + desk.Deciders(c)
}

// settlers returns those who have said how a call ended.
func settlers(c ledger.Call) []string { return desk.WhoDid(c, ledger.Succeed, ledger.Fail) }

// confirmedFirstBy returns the requester who has confirmed a call that needs someone else too.
func confirmedFirstBy(c ledger.Call) string {
	if c.Via == ledger.ViaConfirmation {
		return ""
	}
	return desk.ConfirmedBy(c)
}

// credits sums up in one line who is behind a call's state, or returns "" if nobody is yet.
func credits(c ledger.Call) string {
	var parts []string
	credit := func(what string, names []string) {
		if len(names) > 0 {
			parts = append(parts, what+" "+strings.Join(names, ", "))
		}
	}
	if name := confirmedFirstBy(c); name != "" {
		parts = append(parts, "confirmed by "+name)
	}
	if c.DecidedBy != "" {
		parts = append(parts, verdictWord(c)+" "+verdictSource(c))
	} else if len(c.Ballots) > 0 {
		parts = append(parts, "votes from "+desk.DescribeVotes(c.Ballots))
	}
	credit("canceled by", desk.WhoDid(c, ledger.Cancel))
	credit("withdrawn by", desk.WhoDid(c, ledger.Withdraw))
	credit("settled by", settlers(c))
	credit("a charge settled by", desk.WhoDid(c, ledger.Settle))
	return capitalize(strings.Join(parts, " · "))
}

// describeAct words one entry of a call's trail as a sentence.
func describeAct(c ledger.Call, act ledger.Act) string {
	verb := desk.Verb(act.Action, act.Via)
	switch {
	case act.Via == ledger.ViaRule && act.Rule == "":
		return fmt.Sprintf("A rule %s %s.", verb, desk.ObjectOf(act))
	case act.Via == ledger.ViaRule:
		return fmt.Sprintf("The rule “%s” %s %s.", act.Rule, verb, desk.ObjectOf(act))
	case act.Via == ledger.ViaStanding:
		return fmt.Sprintf("The “always” of %s %s it. Nobody was asked.", act.By, verb)
	case act.Via == ledger.ViaRepeat:
		return fmt.Sprintf("The same call had just been rejected by %s, so this one was too. Nobody was asked.", act.By)
	}
	wording := desk.Wording{Always: "“always”", Settled: func(act ledger.Act) string { return describeSettlement(c, act) }}
	return wording.Act(act) + "."
}

func describeSettlement(c ledger.Call, act ledger.Act) string {
	return fmt.Sprintf("settled %s at %s", chargeName(c, act.Charge), act.Cost)
}
