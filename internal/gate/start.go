package gate

import (
	"cmp"
	"errors"
	"fmt"

	"github.com/signoff-go/signoff/internal/journal"
	"github.com/signoff-go/signoff/model"
)

// A Claim is the right to make one attempt at a call, once its event is committed.
type Claim struct {
	// Call is a copy, as it was claimed.
	Call *journal.Call
	// Connection is set if the tool's server may keep state between calls.
	Connection *ConnectionCheck
}

// startReadyCalls moves each call of the open turn as far as it can go, in the model's order.
func (t *threadGate) startReadyCalls() {
	var byCalls, byAgents holdup // from the calls so far, and from the calls inside them
	for _, m := range t.thread.Open {
		c := t.tx.Call(m.ID)
		if c == nil { // it is an answer, or came with its result in a history
			failed := t.thread.Results[m.ID].Outcome != model.Succeeded
			byCalls.final = byCalls.final || failed && t.mayHoldBack(t.agent.Find(Naming(m)))
			continue
		}
		tool, behind := t.toolOf(c), byCalls
		if !tool.schedule().ownThread { // agents work side by side
			behind = holdup{byCalls.pending || byAgents.pending, byCalls.final || byAgents.final}
		}
		t.advanceCall(c, behind)
		if c.Blocks && c.State != journal.Succeeded {
			byCalls.add(c)
		}
		if t.mayAskInside(tool) && (!c.Ended() || t.failedInside(c)) {
			byAgents.add(c)
		}
	}
}

// advanceCall moves one call as far as it can go.
func (t *threadGate) advanceCall(c *journal.Call, behind holdup) {
	if c.Repricing {
		t.reprice(c)
	}
	if c.State == journal.Pending {
		t.applyStanding(c)
	} else {
		t.applyHoldup(c, behind)
	}
	when := t.toolOf(c).schedule()
	// Each need so far stands for an earlier call that is likely to take a place once it has been
	// judged. Without that, the rules would be asked about every waiting call, for each one that starts.
	hasRoom := !when.takesRoom || t.load.Room > len(t.plan.Needs)
	if c.State == journal.Approved && when.phase == whenReady && hasRoom && !t.waitsForServer(c) {
		objection := t.checkStart(c)
		switch {
		case objection != nil:
			t.raise(c, objection)
		case when.takesRoom:
			t.plan.Claims = append(t.plan.Claims, t.begin(c))
			t.load.Room--
		default:
			t.begin(c)
		}
	}
	if c.InAgent() {
		t.in(t.tx.Thread(c.ID)).advance()
	}
}

// ClaimRemote begins the approved call of an outside run for its caller, after the event that gives
// that the lease. It reports false if the call may not start, and records why.
func (g *Gate) ClaimRemote(lease journal.Event) bool {
	t, c := g.in(g.tx.Root), g.tx.Calls[0]
	if !c.Unclaimed() {
		return false
	}
	if objection := t.checkStart(c); objection != nil {
		t.raise(c, objection)
		return false
	}
	g.tx.Add(lease)
	t.begin(c)
	return true
}

// An objection is why an approved call may not start after all.
type objection struct {
	// unusable sends the call back to the model. Otherwise the verdict denies it or asks again.
	unusable error
	verdict  Verdict
}

// checkStart holds an approved call against its tool, the rules and the budgets as they are
// now. It returns nil if the approval still covers the call, and adds no event.
func (t *threadGate) checkStart(c *journal.Call) *objection {
	tool := t.toolOf(c)
	if t.toolChanged(c) {
		if tool == nil {
			return &objection{verdict: Ask("the agent no longer has this tool; restore it or reject the call")}
		}
		return &objection{verdict: Ask("the tool changed while the call waited, so it needs a new approval")}
	}
	if _, checked := t.judgements[SubjectOf(c)]; !checked {
		if err := t.checkArgs(c); err != nil {
			return &objection{unusable: err}
		}
	}
	if len(c.OpenAttempts) > 0 && !c.RetryAsked() && tool.Safety == journal.Unsafe {
		return &objection{unusable: errUnsafeRetry}
	}

	j := t.judgeWithBudgets(c, true)
	if c.Via == journal.ViaStanding {
		t.applyStandingBounds(&j, t.grantOf(c), c)
	}
	if j.Kind == KindDeny {
		return &objection{verdict: j.Verdict}
	}
	if c.Confirmer != "" { // an approver's edit must not take a call out of its end user's sight
		j.Verdict = j.WithConfirmation(c.ConfirmReason)
	}
	if budget := t.missingBudget(c, j); budget != "" {
		j.insist(fmt.Sprintf("it was to count against the budget %q, and the process that is to run it would not count it", budget), "")
		j.individual = true
		return &objection{verdict: j.Verdict}
	}
	if !approvalSatisfies(c, j) {
		return &objection{verdict: j.Verdict}
	}
	return t.checkCost(c, j)
}

var errUnsafeRetry = errors.New("the tool is no longer safe to retry")

// approvalSatisfies reports whether the call's approval is as strong as the judgement asks for.
func approvalSatisfies(c *journal.Call, j judgement) bool {
	if c.OwnDecision.Action == journal.Reject { // a retry was rejected, and has been asked for again
		return !j.Asks()
	}
	switch {
	case j.Confirm && !c.Confirmed:
		return false
	case j.Kind == KindMustAsk && c.Via != journal.ViaDecision:
		return false
	case j.Kind == KindAsk && (c.Via == journal.ViaRule || c.Via == journal.ViaConfirmation):
		return false
	}
	return c.Meets(j.Quorums) && j.failures.shownOn(c)
}

// raise records an objection.
func (t *threadGate) raise(c *journal.Call, o *objection) {
	switch {
	case errors.Is(o.unusable, errUnsafeRetry): // an earlier attempt did run
		t.add(c, journal.Event{Type: journal.CallRefused, Text: o.unusable.Error()})
	case o.unusable != nil:
		t.add(c, refusal(o.unusable))
	case o.verdict.Kind == KindDeny:
		t.add(c, denial(o.verdict))
	default:
		t.askAgain(c, o.verdict)
	}
}

// begin is the one place where a call begins, once checkStart has no objection. The same commit
// reserves its cost, and fails if another has taken the money meanwhile.
func (t *threadGate) begin(c *journal.Call) Claim {
	tool, quote := t.toolOf(c), t.judge(c).quote
	events := tool.Kind.firstEvents(t, c, tool)
	charges := t.chargesFor(c, quote)
	if t.reserves(c, quote) {
		events[0].Reserve = &journal.Reservation{Cost: quote.Cost, Accounts: accountsOf(charges)}
	}
	t.add(c, events[0])
	t.tx.AddToThread(t.thread, events[1:]...)
	t.requireCover(c)
	for _, charge := range charges {
		if journal.Micros(quote.Cost) > 0 && !approvedOver(c, quote, charge.budget) {
			t.tx.RequireWithin(charge.account, charge.budget.limitOf(charge.account.Part))
		}
	}
	return Claim{Call: new(*c), Connection: t.connectionCheck(c)}
}

// askAgain makes an approved call wait again, bound to its tool and its price as they are now.
func (t *threadGate) askAgain(c *journal.Call, why Verdict) {
	next := *c
	next.Salt, next.Terms, next.Estimate = t.newSalt(c), t.freezeTool(c.Terms), ""
	next.Follows, next.Unbound, next.Individual = c.Follows, c.Unbound, why.individual
	if c.Unbound {
		next.Lost, next.LostNote = c.Lost, c.LostNote
	}
	if t.toolOf(c) == nil { // what a tool kept secret stays so when it is gone
		next.SecretArgs = c.SecretArgs
	}
	if len(c.OpenAttempts) > 0 {
		why.Reason = cmp.Or(why.Reason, "the rule asks") + "; an earlier attempt may have had its effect"
	}
	t.setTerms(&next, t.forcedAsk(&next, why))
	t.noteLostState(&next, journal.ViaDecision, t.ClosesOnPause)
	markFailures(&next)
	t.addPreview(&next)
	t.reopen(&next)
}

// reopen records a call's new question. With its new salt, no decision on an earlier one fits.
func (t *threadGate) reopen(next *journal.Call) {
	t.tx.Add(journal.Event{Type: journal.CallReopened, Call: next.ID, Request: &journal.Request{Salt: next.Salt, Terms: next.Terms}, Digest: next.Request.Digest()})
}
