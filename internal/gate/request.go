package gate

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/signoff-go/signoff/internal/args"
	"github.com/signoff-go/signoff/internal/journal"
	"github.com/signoff-go/signoff/model"
)

// Request records one call that no model's turn holds, with what becomes of it at once.
func (g *Gate) Request(call model.Call) { g.in(g.tx.Root).request(proposal{Call: call}) }

// RequestHistory records the unanswered calls that a history ends in. Those in decided come
// with a decision, and are left pending for it, as they were when it was made.
func (g *Gate) RequestHistory(decided map[string]bool) error {
	if err := callLimit(g.tx.Run, g.tx.Root); err != nil {
		return err
	}
	g.in(g.tx.Root).requestNewCalls(decided)
	return nil
}

// A proposal is a call that has yet to be recorded, with what its turn says about it.
type proposal struct {
	model.Call
	// decided means that it comes with a decision, in a history.
	decided bool
	// heldBack means that an earlier call of the turn must succeed before it may run unasked.
	heldBack bool
	// repeats is the same call, if a person has just rejected that.
	repeats *journal.Call
}

// mayRequest reports whether the thread has new calls, and nothing keeps them from being recorded.
func (t *threadGate) mayRequest() bool {
	return t.thread.NewCalls() > 0 && t.agent != nil && callLimit(t.tx.Run, t.thread) == nil && t.ownLimit() == nil
}

// requestNewCalls records the calls of the open turn that are not yet, in the model's order.
func (t *threadGate) requestNewCalls(decided map[string]bool) {
	t = t.together()
	var behindCall, behindAgent bool
	rejected := t.justRejected()
	for _, m := range t.thread.Open {
		if t.thread.Answer != nil && t.thread.Answer.Call == m.ID {
			continue
		}
		tool := t.agent.Find(Naming(m))
		if result, told := t.thread.Results[m.ID]; told { // it is an answer, or came with a history
			behindCall = behindCall || result.Outcome != model.Succeeded && t.mayHoldBack(tool)
			rejected = nil
			continue
		}
		p := proposal{Call: m, decided: decided[m.ID]}
		p.heldBack = behindCall || behindAgent && !tool.schedule().ownThread // agents work side by side
		if i := slices.IndexFunc(rejected, func(r rejection) bool { return SameCall(r.Call, m) }); i >= 0 {
			p.repeats = rejected[i].record
		} else {
			rejected = nil // this call may change things, so a later repeat is a new question
		}
		c := t.request(p)
		behindCall = behindCall || c.Blocks
		behindAgent = behindAgent || t.mayAskInside(tool)
	}
}

// request records one call, and any event that follows at once.
func (t *threadGate) request(p proposal) *journal.Call {
	request := journal.Request{ProviderID: p.ProviderID, Args: p.Args, Salt: cmp.Or(p.Salt, p.ID), Terms: t.freezeTool(Naming(p.Call))}
	if p.Edit != "" && !p.Begun { // it was edited, and asked again, in the run that its history came from
		request.Args, request.Amended = p.Edit, true
	}
	c := t.thread.NewCall(p.ID, request, t.tx.Now)
	next := t.triage(c, p)
	if next.Type == "" {
		if !p.decided {
			t.recallEarlierCalls(c)
			t.noteLostState(c, journal.ViaDecision, t.ClosesOnPause)
			markFailures(c)
		}
		preview := t.addPreview(c)
		if preview.CannotRun != nil && !p.decided {
			next = refusal(preview.CannotRun)
		}
	}
	t.tx.AddToThread(t.thread, journal.Event{Type: journal.CallRequested, Call: c.ID, Request: &c.Request, Digest: c.Digest})
	if p.Begun && p.Edit != "" {
		t.add(c, journal.Event{Type: journal.CallApproved, Via: journal.ViaDecision, By: journal.Anonymous, Args: p.Edit})
	}
	if next.Type != "" {
		t.add(c, next)
		t.requireCover(t.tx.Call(c.ID))
	}
	return c
}

// triage completes the terms of a call that is not yet recorded. It returns the event that is
// to follow its request, or a zero one if the call waits for a decision.
func (t *threadGate) triage(c *journal.Call, p proposal) journal.Event {
	tool := t.toolOf(c)
	unusable := readArgs(c, tool)
	c.Digest, c.Blocks = c.Request.Digest(), t.mayHoldBack(tool)
	t.followCaller(c)
	standing := t.standingFor(c)
	var answered string
	if unusable == nil && c.Flaw == "" && !p.decided {
		answered = t.earlierAnswer(c, p.Call)
	}

	switch {
	case p.Begun: // in the run that its history came from
		return journal.Event{Type: journal.CallDeferred}
	case unusable != nil:
		return refusal(unusable)
	case answered != "":
		return journal.Event{Type: journal.CallSkipped, Text: answered}
	case c.Unanswerable():
		t.setTerms(c, t.forcedAsk(c, Ask("the provider gave this request no id, so no answer can reach it; cancel the run")))
	case p.decided:
		t.setTerms(c, t.forcedAsk(c, Ask(c.Flaw)))
		c.Budgets = nil // whoever decided was not shown these
		c.Unbound = tool.Connection != nil && saltIsUnbound(p.Salt)
		if !saltShowsFailures(c) {
			c.Failures = nil
		}
	case p.repeats != nil:
		return journal.Event{Type: journal.CallRejected, Via: journal.ViaRepeat, By: p.repeats.DecidedBy, Text: p.repeats.Message, Typed: p.repeats.Typed}
	case standing != nil && standing.Action == journal.Reject:
		return followStanding(standing)
	case c.Flaw != "": // an approver may mend the arguments
		t.setTerms(c, t.forcedAsk(c, Ask(c.Flaw)))
	default:
		return t.applyRules(c, p.heldBack && t.yields(tool))
	}
	return journal.Event{}
}

// applyRules is the usual case of triage: the rules, the budgets and any "always" decide.
func (t *threadGate) applyRules(c *journal.Call, heldBack bool) journal.Event {
	j := t.judgeWithBudgets(c, false)
	t.flagSimilar(c, &j)
	if j.Kind == KindAsk {
		t.noteLostState(c, journal.ViaStanding, false)
	}
	if j.Kind == KindAllow && (j.gated || j.quote.paid()) {
		lost := t.noteLostState(c, journal.ViaRule, false)
		if lost {
			j.insist("it was allowed for another state of its server", "")
		}
	}
	c.Rule, c.AskRules = j.Rule, j.AskRules
	standing := t.standingFor(c) // only now is it known which approvals fit
	if standing == nil && j.Kind == KindAsk && !j.Confirm {
		standing = t.grantFor(c, j)
	}
	t.applyStandingBounds(&j, standing, c)
	t.setTerms(c, j)
	t.expect(j)

	switch {
	case j.Kind == KindDeny:
		return denial(j.Verdict)
	case j.Kind == KindAsk && standing != nil && !j.Confirm:
		return followStanding(standing)
	case j.Kind == KindAllow && heldBack:
		return journal.Event{Type: journal.CallHeld}
	case j.Kind == KindAllow:
		return allowance(c)
	}
	return journal.Event{}
}

// readArgs sets the Flaw of a call whose arguments are not one clean object. It returns an error
// if the call is to go straight back to whoever made it.
func readArgs(c *journal.Call, tool *Tool) error {
	_, flaw := args.Parse(c.Args)
	if flaw != nil {
		c.Flaw = journal.Clean(flaw.Error())
	}
	switch {
	case errors.Is(flaw, args.ErrLimit):
		c.Args = "" // the model's turn holds them
		return flaw
	case tool == nil:
		return fmt.Errorf("there is no tool named %.80q", c.Tool)
	case flaw != nil && !tool.NeverAsk && c.Outside != nil: // its caller can mend that sooner than a person
		return errors.New(c.Flaw)
	case flaw != nil && !tool.NeverAsk:
		return nil
	case args.Blank(c.Args):
		c.Args, c.Flaw = "{}", ""
	}
	return tool.Accepts(c.Args)
}

// freezeTool returns terms that hold the named tool as it is now.
func (t *threadGate) freezeTool(named journal.Terms) journal.Terms {
	terms := t.tx.DefineTool(t.agent.definition(named))
	terms.Format = journal.Format
	if tool := t.agent.Find(named); tool != nil {
		terms.Server, terms.ServerTool, terms.Shell = tool.Server, tool.ServerTool, tool.Shell
		terms.Gated, terms.SecretArgs = !tool.NeverAsk, tool.SecretArgs
		if tool.schedule().phase == whenClaimed {
			terms.Remote, terms.ClaimMillis = true, tool.Expires.Milliseconds()
		}
	}
	if named.Hosted {
		terms.Hosted, terms.Server = true, named.Server
	}
	return terms
}

// setTerms writes a judgement into the terms of a call that is not yet recorded.
func (t *threadGate) setTerms(c *journal.Call, j judgement) {
	tool := t.toolOf(c)
	c.Gated = j.gated || c.Remote
	c.Blocks = (j.Kind != KindAllow || j.quote.paid()) && tool.schedule().phase != afterOthers
	c.Metadata, c.Rule, c.Cost, c.Unpriced = j.Metadata, j.Rule, j.quote.Cost, j.quote.Unknown != nil
	c.Digest = c.Request.Digest()
	for _, charge := range j.charges {
		c.Budgets, c.Accounts = append(c.Budgets, charge.shown), withAccount(c.Accounts, charge.account)
	}
	if !j.Asks() {
		return
	}
	t.setQuestion(c, j)
	if tool != nil && j.Expires == 0 {
		j.Expires = tool.Expires
	}
	c.ExpiresAt = Deadline(t.tx.Now, j.Expires)
}

// setQuestion says why a call asks, and who must approve it.
func (t *threadGate) setQuestion(c *journal.Call, j judgement) {
	c.Rule, c.AskRules, c.Quorums = j.Rule, j.AskRules, j.Quorums
	c.RemindMillis, c.Marks = j.Remind.Milliseconds(), journal.MergeSpans(j.Marks)
	c.OtherRules = slices.DeleteFunc(slices.Compact(slices.Sorted(slices.Values(j.OtherRules))), func(rule string) bool { return rule == "" || rule == j.Rule })
	c.Confirmer, c.ConfirmReason, c.ConfirmOnly = "", "", j.Kind == KindConfirm
	if j.Confirm || c.Confirmed { // whoever has confirmed a call never gives the approval that it needs later
		c.Confirmer, c.ConfirmReason = t.tx.EndUser(), journal.Truncate(j.ConfirmReason)
	}
	c.Failures, c.Unjudged = j.failures.byRule, j.failures.inCode
	c.Reason = journal.Truncate(cmp.Or(j.Reason, "the rule asks about this call"))
	if gaps := gapsIn(c, t.toolOf(c)); len(gaps) > 0 {
		c.Reason += "; " + describeGaps(gaps)
	}
	if c.QuorumUnreachable() {
		c.Reason += "; too few of its approvers may vote, so it can only be rejected"
	}
}

// addPreview completes a call that is to wait for a person. Its digest covers what the preview looked at.
func (t *threadGate) addPreview(c *journal.Call) (preview Preview) {
	tool := t.toolOf(c)
	if tool != nil && tool.HasPreview && !t.NoPreviews && t.checkArgs(c) == nil {
		preview, _ = fact(t.Gate, t.Facts.Previews, c, Need{Kind: NeedPreview})
		c.Preview, c.Stamp = preview.Text, preview.Stamp
	}
	c.Digest = c.Request.Digest()
	return preview
}

// Deadline returns the end of a wait, or zero if that has no bound.
func Deadline(now time.Time, wait time.Duration) time.Time {
	if wait == 0 {
		return time.Time{}
	}
	return now.Add(wait)
}

func allowance(c *journal.Call) journal.Event {
	return journal.Event{Type: journal.CallApproved, Via: journal.ViaRule, By: journal.ByRule, Rule: c.Rule}
}

func denial(v Verdict) journal.Event {
	return journal.Event{Type: journal.CallRejected, Via: journal.ViaRule, By: journal.ByRule, Rule: v.Rule, Text: journal.Truncate(v.Reason)}
}

func refusal(why error) journal.Event {
	return journal.Event{Type: journal.CallRefused, Text: journal.Truncate(why.Error()) + ". The tool did not run."}
}
