package signoff

import (
	"cmp"
	"fmt"

	"github.com/signoff-go/signoff/internal/journal"
)

// release moves the open turn's calls as far as they can go, and claims up to
// room of them, which it returns. A claim counts only once it is committed.
func (p *pass) release(room int) (claimed []*journal.Call) {
	p.Expire()
	var waits, broken bool // about the calls so far that hold back later ones
	for _, m := range p.OpenTurn() {
		c := p.Call(m.ID)
		if c == nil { // it is an answer, or came with its result in a history
			broken = broken || p.Told[m.ID].Outcome != "" && p.asks(m.Name)
			continue
		}
		switch {
		case c.State == journal.Pending:
			p.applyStanding(c)
		case c.State == journal.Held && broken:
			p.add(c, journal.Event{Type: journal.CallSkipped})
		case c.State == journal.Held && !waits:
			p.add(c, allowance())
		}
		if c.State == journal.Approved && len(claimed) < room && p.mayStart(c) {
			p.add(c, journal.Event{Type: journal.CallStarted, Attempt: journal.NewID("attempt"), Safety: p.tools[c.Tool].safety()})
			claimed = append(claimed, c)
		}
		if c.Blocks && c.State != journal.Succeeded {
			waits, broken = true, broken || c.Ended()
		}
	}
	return claimed
}

// applyStanding decides a pending call by an "always" given since it asked.
func (p *pass) applyStanding(c *journal.Call) {
	s := p.StandingFor(c)
	if s == nil {
		return
	}
	if s.Action == journal.Approve && (c.Flaw != "" || p.changed(c) || p.enterable(c) != nil || p.judge(c).kind == doubt) {
		return
	}
	p.add(c, followStanding(s))
}

// mayStart makes the last checks on an approved call. When one fails, it
// records what becomes of the call instead.
func (p *pass) mayStart(c *journal.Call) bool {
	if p.changed(c) {
		reason := "the tool changed while the call waited, so it needs a new approval"
		if p.tools[c.Tool] == nil {
			reason = "the agent no longer has this tool; restore it or reject the call"
		}
		p.reopen(c, Ask(reason))
		return false
	}
	if _, judged := p.verdicts[versionOf(c)]; !judged {
		if err := p.enterable(c); err != nil {
			p.add(c, journal.Event{Type: journal.CallRefused, Text: notRun(err)})
			return false
		}
	}
	if len(c.Open) > 0 && !c.RetryAsked() && p.tools[c.Tool].safety() == journal.Unsafe {
		p.add(c, journal.Event{Type: journal.CallRefused, Text: "the tool is no longer safe to retry"})
		return false
	}
	switch j := p.judge(c); {
	case j.kind == deny:
		p.add(c, denial(j))
	case j.kind == doubt && c.Via != journal.ViaDecision, j.kind == ask && c.Via == journal.ViaRule:
		p.reopen(c, j.Verdict)
	default:
		return true
	}
	return false
}

func (p *pass) changed(c *journal.Call) bool { return p.definition(c.Tool).Hash() != c.ToolHash }

func (p *pass) enterable(c *journal.Call) error {
	tool := p.tools[c.Tool]
	if tool == nil {
		return fmt.Errorf("there is no tool named %q", c.Tool)
	}
	return tool.accepts(c.Input())
}

// reopen makes an approved call ask again, bound to its tool as it is now.
func (p *pass) reopen(c *journal.Call, why Verdict) {
	next := *c
	next.Terms = p.terms(c.Tool)
	if len(c.Open) > 0 {
		why.reason = cmp.Or(why.reason, "the rule asks") + "; an earlier attempt may have had its effect"
	}
	p.setWait(&next, judgement{why, true})
	p.Add(journal.Event{Type: journal.CallReopened, Call: c.ID, Request: &journal.Request{Terms: next.Terms}, Digest: next.Request.Digest()})
}
