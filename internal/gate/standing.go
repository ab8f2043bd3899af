package gate

import (
	"fmt"
	"slices"

	"github.com/signoff-go/signoff/internal/journal"
	"github.com/signoff-go/signoff/money"
)

// standingFor returns the "always" that covers a call, or nil.
func (t *threadGate) standingFor(c *journal.Call) *journal.Grant {
	if c.GrantScope() == "" {
		return t.tx.StandingFor(c)
	}
	return t.counted(t.lastingGrants(c.GrantScope()).For(c))
}

// grantFor returns the latest grant, from any run, that covers a call which would otherwise ask.
func (t *threadGate) grantFor(c *journal.Call, j judgement) *journal.Grant {
	if !t.Rules.HasLedger {
		return nil
	}
	for _, grant := range slices.Backward(t.lastingGrants(c.ReachScope())) {
		if grant.MayCover(c) && t.whyNotCovered(t.counted(grant), c, j) == "" {
			return grant
		}
	}
	return nil
}

// grantOf returns the "always" that approved a call.
func (t *threadGate) grantOf(c *journal.Call) *journal.Grant {
	if c.CoveredBy == "" {
		return t.tx.GrantOf(c)
	}
	return t.counted(slices.Concat(t.lastingGrants(c.GrantScope()), t.lastingGrants(c.ReachScope())).Given(c.CoveredBy))
}

// lastingGrants reads the standing decisions in a scope, which may be none.
func (t *threadGate) lastingGrants(scope string) journal.Grants {
	grants, read := t.lasting[scope]
	if read || scope == "" {
		return grants
	}
	if t.lasting == nil {
		t.lasting = map[string]journal.Grants{}
	}
	t.lasting[scope] = journal.LastingGrants(t.Ledger.Calls(journal.Givers(scope)))
	return t.lasting[scope]
}

func (t *threadGate) counted(grant *journal.Grant) *journal.Grant {
	if grant != nil {
		grant.Count(t.Ledger.Total)
	}
	return grant
}

// requireCover keeps a commit from resting on an "always" of another run's that is revoked or used
// up meanwhile.
func (t *threadGate) requireCover(c *journal.Call) {
	if c != nil && c.Via == journal.ViaStanding && c.CoveredBy != "" { // it is nil in a commit that has failed
		t.tx.RequireCover(t.grantOf(c), t.Ledger.Total)
	}
}

// followStanding returns the event with which an "always" decides a call.
func followStanding(grant *journal.Grant) journal.Event {
	if grant.Action == journal.Approve {
		return journal.Event{Type: journal.CallApproved, Via: journal.ViaStanding, By: grant.By, Grant: grant.Call}
	}
	return journal.Event{Type: journal.CallRejected, Via: journal.ViaStanding, By: grant.By, Grant: grant.Call, Text: grant.Message, Typed: grant.Typed}
}

// applyStanding decides a pending call by an "always" that was given since it asked.
func (t *threadGate) applyStanding(c *journal.Call) {
	grant := t.standingFor(c)
	if grant != nil && (grant.Action == journal.Reject || t.standingCovers(grant, c)) {
		t.add(c, followStanding(grant))
		t.requireCover(c)
	}
}

func (t *threadGate) standingCovers(grant *journal.Grant, c *journal.Call) bool {
	if c.Flaw != "" || c.Unanswerable() || t.toolChanged(c) || t.checkArgs(c) != nil {
		return false
	}
	if slices.ContainsFunc(c.Budgets, func(b money.Balance) bool { return b.Over }) {
		return false // even if it would fit alone, as one of several hosted calls may
	}
	j := t.judgeWithBudgets(c, false)
	return j.Kind != KindMustAsk && !j.Confirm && c.Resembles == "" && t.whyNotCovered(grant, c, j) == ""
}

// applyStandingBounds makes a call wait for a decision of its own, if it would rest on an
// "always" whose bounds it is past.
func (t *threadGate) applyStandingBounds(j *judgement, grant *journal.Grant, c *journal.Call) {
	toolAsked := j.Kind == KindAllow && c.Asks > 0
	if grant == nil || j.Kind != KindAsk && !toolAsked {
		return
	}
	if why := t.whyNotCovered(grant, c, *j); why != "" {
		j.insist(fmt.Sprintf(`the "always" that %s gave %s`, grant.By, why), "")
	}
}

func (t *threadGate) whyNotCovered(grant *journal.Grant, c *journal.Call, j judgement) string {
	why := grant.WhyNotCover(c, j.quote.Cost, t.tx.Now)
	if why == "" && !grant.MetRules(j.Rule, j.AskRules) {
		return "was for a call that did not meet this rule"
	}
	return why
}
