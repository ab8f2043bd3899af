package signoff

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/signoff-go/signoff/internal/args"
	"github.com/signoff-go/signoff/internal/journal"
	"github.com/signoff-go/signoff/model"
)

// byRule is who a rule's decisions are put down to.
const byRule = "rule"

// A gate decides what becomes of calls. It only adds events, and knows nothing
// of models or of how tools are run.
type gate struct {
	crew   crew
	policy Policy
	// listed holds, by thread, the tools of agents with toolsets.
	listed map[string]*kit
	// rejectionText is the runner's.
	rejectionText func(Call) string
}

// A pass is the gate at work on one commit.
type pass struct {
	*gate
	*journal.Tx
	ctx context.Context
	// verdicts spares a call that is admitted and started in one commit from
	// being judged twice.
	verdicts map[version]judgement
	// answered holds the calls that come with a decision, in a history. They are
	// left pending for it, as they were when it was made.
	answered map[string]bool

	// t is the thread that it is in, and kit that thread's tools, if they are known.
	t *journal.Thread
	*kit
}

// A version is a call as it stands: an edit or a changed tool makes another.
type version struct{ id, digest string }

func versionOf(c *journal.Call) version { return version{c.ID, c.Digest} }

type judgement struct {
	Verdict
	// gated means that something other than NeverAsk had a say.
	gated bool
}

func (g *gate) on(ctx context.Context, tx *journal.Tx) *pass {
	return &pass{gate: g, Tx: tx, ctx: ctx, verdicts: map[version]judgement{}}
}

// in returns the same pass, at work in a thread.
func (p *pass) in(t *journal.Thread) *pass {
	inner := *p
	inner.t, inner.kit = t, p.kitOf(t)
	return &inner
}

// admit records and judges the open turn's calls that have yet to be.
func (p *pass) admit() {
	blocked := false // whether an earlier call holds back those that need no approval
	repeats := p.justRejected()
	for _, m := range p.t.Open {
		if p.t.Answer != nil && p.t.Answer.Call == m.ID {
			continue
		}
		if result, ok := p.t.Told[m.ID]; ok { // it is an answer, or came with a history
			blocked = blocked || result.Outcome != model.Succeeded && p.asks(m)
			repeats = nil
			continue
		}
		i := slices.IndexFunc(repeats, func(r rejection) bool { return alike(r.Call, m) })
		var earlier *journal.Call
		if i >= 0 {
			earlier = repeats[i].call
		} else {
			repeats = nil
		}
		blocked = p.admitCall(m, earlier, blocked) || blocked
	}
}

// alike reports whether two calls are to one tool, with the same arguments.
func alike(a, b model.Call) bool {
	return a.Name == b.Name && a.Hosted == b.Hosted && a.Server == b.Server && args.Same(a.Args, b.Args)
}

// asks reports whether a call that could not be judged might have held others back.
func (p *pass) asks(m model.Call) bool {
	tool := p.find(naming(m))
	return tool != nil && !tool.is(handoff) && (!tool.never || p.policy != nil && !tool.ReadOnly)
}

// admitCall records one call and what becomes of it at once, and reports
// whether it holds back later ones. If it repeats a call that was just
// rejected, earlier is that call.
func (p *pass) admitCall(m model.Call, earlier *journal.Call, blocked bool) bool {
	c := p.t.NewCall(m.ID, journal.Request{ProviderID: m.ProviderID, Args: m.Args, Salt: cmp.Or(m.Salt, m.ID), Terms: p.terms(naming(m))}, p.Now)
	tool := p.toolOf(c)
	unusable := readArgs(c, tool)
	c.Digest = c.Request.Digest()
	c.Blocks = p.asks(m)
	standing := p.StandingFor(c)

	var then journal.Event
	switch {
	case m.Begun: // in the run that this history came from
		then = journal.Event{Type: journal.CallDeferred}
	case unusable != nil:
		then = journal.Event{Type: journal.CallRefused, Text: notRun(unusable)}
	case m.Hosted && m.ProviderID == "":
		p.setWait(c, judgement{Ask("the provider gave this request no id, so no answer can reach it; cancel the run"), true})
	case p.answered[m.ID]:
		p.setWait(c, judgement{Ask(c.Flaw), true})
	case earlier != nil:
		then = journal.Event{Type: journal.CallRejected, Via: journal.ViaRepeat, By: earlier.DecidedBy, Text: earlier.Message}
	case standing != nil && standing.Action == journal.Reject:
		then = followStanding(standing)
	case c.Flaw != "":
		p.setWait(c, judgement{Ask(c.Flaw), true})
	default:
		j := p.judge(c)
		p.setWait(c, j)
		switch {
		case j.kind == deny:
			then = denial(j)
		case j.kind == ask && standing != nil:
			then = followStanding(standing)
		case j.kind == allow && blocked && p.yields(tool):
			then = journal.Event{Type: journal.CallHeld}
		case j.kind == allow:
			then = allowance()
		}
	}
	if then.Type == "" {
		p.preview(c)
	}
	p.In(p.t, journal.Event{Type: journal.CallRequested, Call: c.ID, Request: &c.Request, Digest: c.Digest})
	if m.Begun && m.Edit != "" {
		p.add(c, journal.Event{Type: journal.CallApproved, Via: journal.ViaDecision, By: journal.Anonymous, Args: m.Edit})
	}
	if then.Type != "" {
		p.add(c, then)
	}
	return c.Blocks
}

// preview completes a call that is not yet recorded, and is to wait for a person.
func (p *pass) preview(c *journal.Call) {
	if tool := p.toolOf(c); tool != nil && tool.preview != nil && p.enterable(c) == nil {
		tool.show(p.ctx, entering(c), &c.Question)
	}
	c.Digest = c.Request.Digest()
}

// readArgs flags arguments that are not one clean object. It returns an error
// if the call is to go straight back to the model.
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
	case flaw != nil && !tool.never:
		return nil
	case args.Blank(c.Args):
		c.Args, c.Flaw = "{}", ""
	}
	return tool.accepts(c.Args)
}

// terms freezes the named tool as it is now. A tool that the agent lacks has a
// definition too, so that its going or coming voids an approval.
func (p *pass) terms(named journal.Terms) journal.Terms {
	terms := p.Define(p.definition(named))
	terms.Hosted, terms.Server = named.Hosted, named.Server
	if tool := p.find(named); tool != nil {
		terms.Gated = !tool.never
	}
	return terms
}

func (k *kit) definition(named journal.Terms) journal.Tool {
	if tool := k.find(named); tool != nil {
		return tool.definition()
	}
	return journal.Tool{Name: named.Tool}
}

// setWait puts a judgement into the terms of a call that is not yet recorded. A
// handoff holds nothing back, since it comes last anyway.
func (p *pass) setWait(c *journal.Call, j judgement) {
	tool := p.toolOf(c)
	c.Gated, c.Blocks, c.Metadata = j.gated, j.kind != allow && !tool.is(handoff), j.metadata
	if j.kind != ask && j.kind != doubt {
		return
	}
	c.Reason = clip(cmp.Or(j.reason, "the rule asks about this call"))
	if tool != nil && j.expires == 0 {
		j.expires = tool.Expires
	}
	c.ExpiresAt = deadline(p.Now, j.expires)
}

// judge consults the tool's rule, the policy and the guardrail about usable arguments.
func (p *pass) judge(c *journal.Call) judgement {
	if j, ok := p.verdicts[versionOf(c)]; ok {
		return j
	}
	tool := p.toolOf(c)
	j := judgement{Ask("this tool always asks"), !tool.never}
	if tool.never {
		j.Verdict = Allow()
	}
	if tool.rule != nil {
		ctx := withCall(p.ctx, entering(c))
		j.Verdict = consult("the tool's rule", func() (Verdict, error) { return tool.rule(ctx, c.Input()) })
		if j.kind == undecided {
			j.Verdict = Verdict{kind: doubt, reason: "the tool's rule gave no verdict"}
		}
	}
	if p.policy != nil && j.kind != deny {
		call := entering(c)
		v := consult("the policy", func() (Verdict, error) { return p.policy(withCall(p.ctx, call), call) })
		if v.kind == deny || v.kind != undecided && j.kind != doubt {
			if v.metadata == nil {
				v.metadata = j.metadata
			}
			j = judgement{v, true}
		}
	}
	if p.agent.GuardCall != nil && j.kind != deny {
		call := entering(c)
		if err := askGuardrail(withCall(p.ctx, call), p.agent.GuardCall, "call", call); err != nil {
			j = judgement{Deny(err.Error()), true}
		}
	}
	p.verdicts[versionOf(c)] = j
	return j
}

// entering returns the call as rules and its tool see it.
func entering(c *journal.Call) Call {
	call := Call(c.View())
	call.Args = []byte(c.Input())
	return call
}

func (p *pass) add(c *journal.Call, e journal.Event) {
	e.Call, e.Digest = c.ID, c.Digest
	p.Add(e)
}

func allowance() journal.Event {
	return journal.Event{Type: journal.CallApproved, Via: journal.ViaRule, By: byRule}
}

func denial(j judgement) journal.Event {
	return journal.Event{Type: journal.CallRejected, Via: journal.ViaRule, By: byRule, Text: clip(j.reason)}
}

func followStanding(s *journal.Standing) journal.Event {
	if s.Action == journal.Approve {
		return journal.Event{Type: journal.CallApproved, Via: journal.ViaStanding, By: s.By}
	}
	return journal.Event{Type: journal.CallRejected, Via: journal.ViaStanding, By: s.By, Text: s.Message}
}

// A rejection pairs a call, as the model made it, with its record.
type rejection struct {
	model.Call
	call *journal.Call
}

// justRejected returns the calls of the turn before the open one that a person
// rejected, with no user message and no call that ran after them.
func (p *pass) justRejected() []rejection {
	messages := p.t.Messages
	n := len(messages)
	if n < 3 || messages[n-2].Role != model.Tool {
		return nil
	}
	var rejected []rejection
	results := messages[n-2].Results()
	for i, m := range messages[n-3].Calls() {
		c := p.Call(m.ID)
		if c == nil && i < len(results) { // only a history tells of it
			c = &journal.Call{State: journal.State(results[i].Outcome), DecidedBy: journal.Anonymous, Message: results[i].Text}
		}
		switch {
		case c != nil && c.State == journal.Rejected && c.Via != journal.ViaRule:
			rejected = append(rejected, rejection{m, c})
		case c == nil || c.State != journal.Rejected && c.State != journal.Skipped && c.State != journal.Expired:
			rejected = nil
		}
	}
	return rejected
}
