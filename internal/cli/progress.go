package cli

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"

	"github.com/signoff-go/signoff"
	"github.com/signoff-go/signoff/internal/cli/terminal"
	"github.com/signoff-go/signoff/internal/desk"
	"github.com/signoff-go/signoff/internal/escape"
	"github.com/signoff-go/signoff/ledger"
	"github.com/signoff-go/signoff/model"
)

// progress tells a person what their run is doing.
type progress struct {
	*app
	mask    desk.Mask
	ctx     context.Context
	id      string            // the run's
	tools   map[string]string // by call
	running map[string]string // tools, by call
	held    bool              // whether this process holds the run's lease
}

func (a *app) newProgress(ctx context.Context) *progress {
	return &progress{app: a, mask: a.desk().Mask(), ctx: ctx, tools: map[string]string{}, running: map[string]string{}}
}

func (p *progress) observe(e ledger.Event) {
	p.id = e.Run
	if p.shownEvents != nil {
		p.shownEvents[e.Run] = max(p.shownEvents[e.Run], e.Seq)
	}
	switch e.Type {
	case ledger.EventRunStarted:
		p.stderr.Say("%s", p.stderr.Faint("Started "+e.Run))
	case ledger.EventRunResumed:
		p.held = true
	case ledger.EventRunPaused, ledger.EventRunReleased, ledger.EventRunFinished, ledger.EventRunFailed, ledger.EventRunCanceled:
		p.held = false
	case ledger.EventCallRequested:
		p.tools[e.Call] = escape.Brief(e.Tool, 64)
	case ledger.EventRunContinued:
		p.stderr.Say("%s", p.stderr.Faint("The conversation goes on in a later run."))
	case ledger.EventHistoryShortened:
		p.stderr.Say("%s", p.stderr.Faint("The conversation is too long for the model, which is sent less of it. The ledger keeps it all."))
	case ledger.EventAgentChanged:
		p.stderr.Say("%s", p.stderr.Faint("The agent "+escape.Line(e.Agent)+" has taken over."))
	case ledger.EventHostedRan:
		p.stderr.Say("%s", p.stderr.Faint("The provider ran "+escape.Brief(e.Tool, 64)+", which never asks."))
	case ledger.EventModelReplied:
		if e.Text != "" && !hasText(e.Messages) { // one with text is taken back where that is printed
			p.stderr.Say("%s", p.stderr.Faint("The model's reply is not used: "+escape.Brief(p.masked(e).Text, 200)+"."))
		}
	case ledger.EventCallStarted:
		p.running[e.Call] = p.tool(e.Call)
	case ledger.EventCallSucceeded, ledger.EventCallFailed, ledger.EventCallLost, ledger.EventCallAsked, ledger.EventCallDeferred, ledger.EventCallWithdrawn:
		delete(p.running, e.Call)
	}
	if describeEvent(e) != "" {
		p.sayOfCall(e.Call, p.describe(e))
	}
	switch {
	case len(p.running) > 0:
		p.stderr.Busy("Running " + strings.Join(slices.Sorted(maps.Values(p.running)), ", "))
	case p.held:
		p.stderr.Busy("Waiting for the model")
	default:
		p.stderr.Busy("")
	}
}

func (p *progress) sayOfCall(id, news string) {
	p.stderr.Say("%s %s %s", p.stderr.Faint(fmt.Sprintf("· %.11s", id)), p.tool(id), news)
}

// describe is [describeEvent] for a person. The text of a call that joins another is for the model.
func (p *progress) describe(e ledger.Event) string {
	if e.Type == ledger.EventCallSkipped {
		call, _ := p.ledger.Call(p.ctx, e.Call) // without it, that text has to do
		if call.Joins != "" {
			return fmt.Sprintf("is the same as %.11s, which still waits, so nobody is asked twice", call.Joins)
		}
	}
	return describeEvent(p.masked(e))
}

func hasText(messages []model.Message) bool { return len(messages) > 0 && messages[0].Text() != "" }

// masked returns an event as it may be shown: without its text if the run's secrets cannot be read.
func (p *progress) masked(e ledger.Event) ledger.Event {
	if e.Text == "" && e.Args == nil {
		return e
	}
	if p.mask.ReadRun(p.ctx, p.id) != nil {
		e.Text, e.Args = "", nil
	}
	return p.mask.Event(e)
}

// printStream prints the model's text as it arrives, and returns its last turn's if that
// went to standard output. Until a turn ends, its text may be the answer or only a
// remark before a call. So it goes there only if it is sure to be the answer, or
// if nothing that reads the output could tell the two apart.
//
// Where there may be secrets, a turn is printed only once it is whole, since its
// calls say what to mask in it.
func (p *progress) printStream(stream *signoff.Stream, onlyAnswers, mayHaveSecrets bool) (last string) {
	out, _ := os.Stdout.Stat()
	say, _ := os.Stderr.Stat()
	prose := terminal.TextStream{Screen: p.stderr}
	if onlyAnswers || terminal.IsTerminal(os.Stdout) || os.SameFile(out, say) {
		prose.Screen = p.stdout
	}
	var inTurn, withheld bool
	for update := range stream.Updates() {
		switch update.Kind {
		case signoff.TextUpdate:
			if !inTurn {
				unread := p.mask.ReadRun(p.ctx, p.id) != nil
				withheld = !p.reveal && (mayHaveSecrets || unread || p.mask.Any())
				inTurn = true
			}
			if !withheld {
				p.stderr.Busy("")
				prose.Add(update.Text)
			}
		case signoff.TurnUpdate:
			text := p.masked(ledger.Event{Text: update.Text}).Text
			if withheld {
				prose.Add(text)
			}
			prose.End()
			if prose.Screen == p.stdout {
				last = text
			}
			inTurn, withheld = false, false
		case signoff.DiscardUpdate:
			prose.End()
			if !withheld {
				p.stderr.Say("%s", p.stderr.Faint("The text above is not used: "+escape.Brief(update.Text, 200)+"."))
			}
			inTurn, withheld = false, false
		}
	}
	return last
}

func (p *progress) tool(id string) string {
	if p.tools[id] == "" {
		call, _ := p.ledger.Call(p.ctx, id) // without it, the id has to do
		p.tools[id] = escape.Brief(cmp.Or(call.Tool, id), 64)
	}
	return p.tools[id]
}

// describeEvent says what an event means for its call, if a person would care.
func describeEvent(e ledger.Event) string {
	by, text := escape.Line(desk.DescribeActor(e)), escape.Brief(strings.ReplaceAll(e.Text, "\n", "; "), 200)
	switch e.Via {
	case ledger.ViaStanding:
		by += "'s standing decision"
	case ledger.ViaRepeat:
		by += " a moment ago, and so is not asked about again"
	}
	switch e.Type {
	case ledger.EventCallApproved, ledger.EventCallConfirmed:
		if e.Rule != "" {
			return "was allowed by " + escape.Brief(e.Rule, 200)
		}
		if e.Via == ledger.ViaRule {
			return ""
		}
		news := "was " + desk.Verb(ledger.Approve, e.Via) + " by " + by
		if e.Args != nil {
			news += ", with the arguments " + escape.Brief(string(e.Args), 200)
		}
		return news
	case ledger.EventCallRejected:
		if e.Rule != "" {
			return "was denied by " + escape.Brief(e.Rule, 200) + ": " + text
		}
		if e.Via == ledger.ViaConfirmation {
			return "was declined by " + by
		}
		return "was rejected by " + by
	case ledger.EventCallSucceeded:
		if e.Cost != "" {
			return "succeeded, and reported a cost of " + escape.Line(string(e.Cost))
		}
		return "succeeded"
	case ledger.EventCallFailed, ledger.EventCallRefused:
		return "failed: " + text
	case ledger.EventCallLost:
		return "gave no result: " + text
	case ledger.EventCallEntered:
		return "gave its task to the agent " + escape.Line(e.Agent)
	case ledger.EventCallReturned:
		if e.Action == ledger.Fail {
			return "failed: " + text
		}
		return "succeeded"
	case ledger.EventCallDeferred:
		if text != "" {
			return "started the job " + text
		}
	case ledger.EventCallWithdrawn:
		return "did not run: " + text
	case ledger.EventCallReopened:
		return "asks again: " + text
	case ledger.EventCallRepriced:
		if e.Cost != "" {
			return "costs " + escape.Line(string(e.Cost)) + " after the edit"
		}
	case ledger.EventCallEscalated:
		return "has waited too long, so further approvers count"
	case ledger.EventCallExpired:
		return "expired before anyone decided"
	case ledger.EventCallSkipped:
		return "was skipped, because " + cmp.Or(text, "a call before it did not succeed")
	}
	return ""
}
