package gate

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/signoff-go/signoff/internal/args"
	"github.com/signoff-go/signoff/internal/journal"
)

// Rules describes what is in force over all tools.
type Rules struct {
	// Books holds at least one rulebook. A call has to pass them all.
	Books []Rulebook
	// Fallback must approve a call whose rule or price failed.
	Fallback journal.Quorum
	// HasLedger means that budgets can count across runs.
	HasLedger bool
	// NamesChecked means that the tools which budgets name are known to exist.
	NamesChecked bool
	// WordsRejections means that users' code words a rejection that has no message.
	WordsRejections bool
}

// A Rulebook is what the gate knows of a signoff.Rulebook.
type Rulebook struct {
	HasPolicy, HasPrices bool
	Budgets              []Budget
}

// Oversee reports whether more than their own rules may have a say on tools' calls.
func (r *Rules) Oversee() bool {
	return slices.ContainsFunc(r.Books, func(b Rulebook) bool { return b.HasPolicy || b.HasPrices || len(b.Budgets) > 0 })
}

// A judgement is the verdict that stands on a call, with what the call would cost.
type judgement struct {
	Verdict
	// gated means that something other than NeverAsk had a say.
	gated   bool
	quote   Quote
	charges []charge
}

const alwaysAsks = "this tool always asks"

// insist makes the call wait for a decision of its own, for one more reason.
func (j *judgement) insist(reason, rule string) {
	if j.Kind == KindAllow {
		j.Reason, j.Rule = "", ""
	}
	if j.Reason != "" && j.Reason != alwaysAsks {
		reason = j.Reason + "; " + reason
	}
	j.Kind, j.gated, j.Reason, j.Rule = KindMustAsk, true, reason, cmp.Or(j.Rule, rule)
	j.OtherRules = append(slices.Clip(j.OtherRules), rule)
}

// askStaffInstead turns a need for confirmation into one for approval, since an agent never
// confirms for itself.
func (j *judgement) askStaffInstead() {
	j.Confirm = false
	if j.Kind == KindConfirm {
		j.Kind, j.Reason = KindAsk, j.Reason+"; the run names no end user who could confirm it"
	}
}

// failed reports whether a rule or a price gave no answer.
func (j *judgement) failed() bool { return len(j.failures.byRule) > 0 || j.quote.Unknown != nil }

// judge combines what the tool's rule, the policies, the guardrail and the prices say about a
// call whose arguments fit its tool. It leaves out the budgets' totals: see judgeWithBudgets.
func (t *threadGate) judge(c *journal.Call) judgement {
	if j, judged := t.judgements[SubjectOf(c)]; judged {
		return *j
	}
	tool := t.toolOf(c)
	opinion := t.opinionOn(c, tool)
	j := judgement{gated: !tool.NeverAsk, quote: opinion.Quote}
	gaps := gapsIn(c, tool)
	for _, reading := range opinion.Readings {
		j.addReading(reading.withoutTrustIn(gaps), tool)
	}
	if j.Confirm && t.tx.EndUser() == "" {
		j.askStaffInstead()
	}
	if j.Kind != KindDeny {
		t.addDoubts(&j, c, opinion)
	}
	if fallback := t.Rules.Fallback; j.failed() && fallback.Count+len(fallback.Approvers) > 0 {
		j.Verdict = j.WithQuorum(fallback)
	}
	j.AskRules = slices.Compact(slices.Sorted(slices.Values(j.AskRules)))

	if t.judgements == nil {
		t.judgements = map[Subject]*judgement{}
	}
	t.judgements[SubjectOf(c)] = new(j)
	return j
}

// opinionOn returns the gathered opinion on a call or, where no user code has a say, its own.
func (t *threadGate) opinionOn(c *journal.Call, tool *Tool) Opinion {
	quote := t.Rules.Quote(c, tool, nil)
	hasPrices := tool.HasEstimate || slices.ContainsFunc(t.Rules.Books, func(b Rulebook) bool { return b.HasPrices })
	if !t.hasRules(tool) && !hasPrices && (!tool.HasPaths || !quote.Priced()) {
		return Opinion{Quote: quote, Readings: []Reading{{}}}
	}
	opinion, found := fact(t.Gate, t.Facts.Opinions, c, Need{Kind: NeedOpinion})
	if !found { // these events will be thrown away, and even so the call must not start
		return Opinion{Readings: []Reading{{Guardrail: fmt.Errorf("%s has not been judged", c.ID)}}}
	}
	return opinion
}

// hasRules reports whether any function judges the tool's calls.
func (t *threadGate) hasRules(tool *Tool) bool {
	return tool.HasRule || t.agent.HasCallGuard || slices.ContainsFunc(t.Rules.Books, func(b Rulebook) bool { return b.HasPolicy })
}

// addReading takes in the verdicts on one spelling of the arguments.
func (j *judgement) addReading(r Reading, tool *Tool) {
	own := r.Rule.withRuleIDs(tool.Shell)
	switch {
	case tool.NeverAsk:
		own = Verdict{Kind: KindAllow}
	case !tool.HasRule:
		own = Ask(alwaysAsks)
	case own.Kind == KindNone && own.Confirm:
		own = Verdict{Kind: KindAllow}.confirmedLike(own)
	case own.Kind == KindNone:
		own = Failure("the tool's rule", "the tool's rule gave no verdict", true)
	}
	if len(r.Policies) == 0 {
		j.Verdict = j.and(own)
	}
	for _, policy := range r.Policies {
		j.gated = j.gated || policy.Kind != KindNone || policy.Confirm
		j.Verdict = j.and(policy.withRuleIDs(tool.Shell).overriding(own, tool.HasRule))
	}
	if r.Guardrail != nil {
		j.Verdict, j.gated = Verdict{Kind: KindDeny, Reason: r.Guardrail.Error()}, true
	}
}

// addDoubts makes a call ask if its rules or budgets may have missed something.
func (t *threadGate) addDoubts(j *judgement, c *journal.Call, opinion Opinion) {
	argumentsMatter := t.hasRules(t.toolOf(c)) || j.quote.Priced()
	if argumentsMatter {
		if opinion.Unresolved != nil {
			j.insist(fmt.Sprintf("where its paths lead cannot be told: %v", opinion.Unresolved), "")
		}
		if a, b, found := args.CaseTwins(c.Input()); found {
			j.insist(fmt.Sprintf("its keys %.40q and %.40q differ only by case, so the tool may read another value than the rules did", a, b), "")
		}
	}
	if !j.quote.Priced() {
		return
	}
	if budget, name := t.misspeltInBudget(c); name != "" {
		j.insist(fmt.Sprintf("the budget %q does not count it, and names %q, which is no tool here; correct that name, or name this tool in a budget", budget, name), "")
	}
	if j.quote.Unknown != nil {
		j.insist("its cost is not known: "+j.quote.Unknown.Error(), "")
	}
}

// forcedAsk returns the judgement of a call that is to wait, whatever the rules say. They still
// set its price and its approvers.
func (t *threadGate) forcedAsk(c *journal.Call, why Verdict) judgement {
	j := judgement{Verdict: why, gated: true}
	if c.Flaw == "" && t.checkArgs(c) == nil {
		judged := t.judge(c)
		j.quote, j.Quorums, j.AskRules, j.failures = judged.quote, judged.Quorums, judged.AskRules, judged.failures
		j.Remind, j.OtherRules = judged.Remind, judged.askingRules()
		j.Verdict = j.confirmedLike(judged.Verdict)
		if judged.Kind == KindConfirm && why.Kind == KindAsk { // it is still only its requester's to answer
			j.Kind = KindConfirm
		}
		j.charges = t.chargesFor(c, j.quote)
		j.addBudgetApprovers()
	}
	return j
}
