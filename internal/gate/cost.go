package gate

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/signoff-go/signoff/internal/journal"
	"github.com/signoff-go/signoff/money"
)

// A Quote is what a call is expected to cost. The zero value means that it has no price, and
// needs none.
type Quote struct {
	// Cost is the highest of byBook, which holds the cost under each rulebook.
	Cost   money.Amount
	byBook []money.Amount
	// Unknown says why a call that needs a price has none.
	Unknown error
}

// CostIn returns the cost as the policy of one rulebook is to read it.
func (q Quote) CostIn(book int) money.Amount {
	if book < len(q.byBook) {
		return q.byBook[book]
	}
	return q.Cost
}

// Priced reports whether the call has a price, known or not.
func (q Quote) Priced() bool { return q.Cost != "" || q.Unknown != nil }

// paid reports whether the call costs money, or may.
func (q Quote) paid() bool { return q.Unknown != nil || journal.Micros(q.Cost) > 0 }

// Quote prices a call from one estimate for each rulebook or, if there are none, from its
// tool's fixed price.
func (r *Rules) Quote(c *journal.Call, tool *Tool, estimates []Estimate) (q Quote) {
	if tool.Agent != "" { // its calls have prices of their own
		return Quote{}
	}
	for i, book := range r.Books {
		var e Estimate
		if estimates != nil {
			e = estimates[i]
		}
		cost, err := e.resolve(tool, anyLists(book.Budgets, c))
		switch {
		case err != nil && c.Quoted() != "": // it was quoted for these very arguments
			return Quote{Cost: c.Quoted()}
		case err != nil:
			return Quote{Unknown: err}
		case q.Cost == "" || journal.Micros(cost) > journal.Micros(q.Cost):
			q.Cost = cost
		}
		q.byBook = append(q.byBook, cost)
	}
	return q
}

// resolve returns the checked amount of an estimate, or "" if the call needs none.
func (e Estimate) resolve(tool *Tool, inBudget bool) (money.Amount, error) {
	if e.Cost == "" && !tool.HasEstimate {
		e.Cost = tool.Price
	}
	switch {
	case e.Err != nil:
		return "", e.Err
	case e.Cost == "" && (tool.hasPrice() || inBudget):
		return "", errors.New("it has no price")
	case e.Cost == "":
		return "", nil
	}
	micros, err := e.Cost.Micros()
	return money.FromMicros(micros), err
}

// A charge is what a call would take from one budget.
type charge struct {
	budget  Budget
	account journal.Account
	// shown is the account's balance, as an approver sees it. Its Over counts this call.
	shown money.Balance
	// overAlone means that the call is over even if the earlier calls of its turn do not run.
	overAlone bool
}

func (t *threadGate) chargesFor(c *journal.Call, q Quote) (charges []charge) {
	if !t.reserves(c, q) {
		return nil
	}
	for _, b := range t.Rules.Budgets() {
		if !b.coversAll() && !b.lists(c) {
			continue
		}
		account := b.Account(t.tx.AccountRun(), t.tx.Data, t.tx.Now)
		total, cost, limit := t.Ledger.Total(account), journal.Micros(q.Cost), b.limitOf(account.Part)
		overAlone := cost > 0 && total.Micros+cost > limit
		total.Micros += t.expected[account]
		shown := b.Balance(total)
		shown.Over = q.Unknown != nil || cost > 0 && total.Micros+cost > limit
		charges = append(charges, charge{b, account, shown, overAlone})
	}
	return charges
}

// reserves reports whether the call's next attempt sets money aside.
func (t *threadGate) reserves(c *journal.Call, q Quote) bool { return q.Priced() && !t.prepaid(c) }

// prepaid reports whether the next attempt shares the reservation of an earlier one, since
// between them they have one effect.
func (t *threadGate) prepaid(c *journal.Call) bool {
	return c.Reserved() && c.Safety != journal.Unsafe && t.toolOf(c).Idempotent
}

// judgeWithBudgets holds the rules' judgement against the budgets, as they stand now. A call
// that is not yet starting is denied only if nothing can make it fit.
func (t *threadGate) judgeWithBudgets(c *journal.Call, starting bool) judgement {
	j := t.judge(c)
	if j.Kind == KindDeny {
		return j
	}
	j.charges = t.chargesFor(c, j.quote)
	for _, charge := range j.charges {
		if c.Remote && charge.account.Period == c.Run && j.quote.paid() && !charge.shown.Over {
			j.insist(fmt.Sprintf("it names no conversation, so the budget %q, which is per run, would start afresh for it", charge.budget.Name), "")
		}
		if !charge.shown.Over {
			continue
		}
		b, unknown := charge.budget, j.quote.Unknown
		rule := "budget " + b.Name
		why := fmt.Sprintf("it costs %s, and the budget %q has %s of %s left", j.quote.Cost, b.Name, charge.shown.Left, charge.shown.Limit)
		if unknown != nil {
			why = fmt.Sprintf("its cost is not known (%v), so it cannot be held to the budget %q", unknown, b.Name)
		}
		switch {
		case b.Deny && (starting || charge.overAlone):
			j.Verdict = Verdict{Kind: KindDeny, Reason: why, Rule: journal.Truncate(rule)}
			return j
		case b.Deny && unknown != nil:
			j.insist(fmt.Sprintf("the budget %q will deny it unless it then has a price", b.Name), rule)
		case !b.Deny && unknown == nil: // an unknown cost asks already
			j.insist(why, rule)
		}
	}
	j.addBudgetApprovers()
	return j
}

// addBudgetApprovers adds those who may pass each budget that the call is over.
func (j *judgement) addBudgetApprovers() {
	for _, charge := range j.charges {
		if charge.shown.Over {
			j.Verdict = charge.budget.passedBy(j.Verdict)
		}
	}
}

// together returns the same turn, in which each expected call counts against the next one's budgets.
func (t *threadGate) together() *threadGate {
	return &threadGate{t.Gate, t.thread, t.agent, map[journal.Account]int64{}}
}

// expect counts a call that is yet to start against the later calls that are weighed with it.
func (t *threadGate) expect(j judgement) {
	if t.expected == nil || j.Kind == KindDeny {
		return
	}
	for _, account := range accountsOf(j.charges) {
		t.expected[account] += journal.Micros(j.quote.Cost)
	}
}

func accountsOf(charges []charge) (accounts []journal.Account) {
	for _, charge := range charges {
		accounts = withAccount(accounts, charge.account)
	}
	return accounts
}

// withAccount adds an account to a list that lacks it. Two rulebooks' versions of one budget
// share an account, which a call must be charged to only once.
func withAccount(accounts []journal.Account, a journal.Account) []journal.Account {
	if slices.Contains(accounts, a) {
		return accounts
	}
	return append(accounts, a)
}

// missingBudget returns the name of a budget that the call was to count against and that would
// not count it here, or "". This process may have older rules than the one that asked.
func (t *threadGate) missingBudget(c *journal.Call, j judgement) string {
	for _, account := range promisedAccounts(c) {
		counted := slices.ContainsFunc(j.charges, func(ch charge) bool { return ch.budget.Name == account.Budget })
		// A copy of a run with no ledger can count nothing but its own spending.
		countable := t.Rules.HasLedger || account.Period == t.tx.ID
		if countable && !counted && !t.prepaid(c) {
			return account.Budget
		}
	}
	return ""
}

// checkCost objects if a person's approval of the call no longer covers what it would cost.
func (t *threadGate) checkCost(c *journal.Call, j judgement) *objection {
	byPerson := c.Via == journal.ViaDecision || c.Via == journal.ViaConfirmation
	if !byPerson || t.prepaid(c) {
		return nil
	}
	lostPrice := j.quote.Unknown != nil && !c.Unpriced
	newlyOver := slices.ContainsFunc(j.charges, func(ch charge) bool { return ch.shown.Over && !approvedOver(c, j.quote, ch.budget) })
	if lostPrice || newlyOver {
		return &objection{verdict: j.Verdict}
	}
	// An approver who edited a call, or was told that it had no price, agreed to no amount.
	agreedToAmount := c.Quoted() != "" || !c.Edited && !c.Unpriced
	if agreedToAmount && journal.Micros(j.quote.Cost) > journal.Micros(c.Quoted()) {
		return &objection{verdict: Ask(fmt.Sprintf("its cost has risen from %s to %s since it was approved", cmp.Or(c.Quoted(), "nothing"), j.quote.Cost))}
	}
	return nil
}

// approvedOver reports whether the call's approver was shown that it is over this budget.
func approvedOver(c *journal.Call, q Quote, b Budget) bool {
	// Being shown that its cost is not known excuses no cost that is.
	pricedSince := c.Unpriced && q.Unknown == nil
	return shownOver(c, b) && !pricedSince && !b.Deny && c.Via == journal.ViaDecision
}

func shownOver(c *journal.Call, b Budget) bool {
	return slices.ContainsFunc(c.Budgets, func(shown money.Balance) bool { return shown.Budget == b.Name && shown.Over })
}
