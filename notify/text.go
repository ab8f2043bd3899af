package notify

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/signoff-go/signoff/internal/desk"
	"github.com/signoff-go/signoff/internal/escape"
	"github.com/signoff-go/signoff/ledger"
)

// Visible returns someone's text as one line in which every character can be seen. Those that would
// hide, reorder the line or break it are written as JSON escapes. It escapes no markup.
func Visible(text string) string { return escape.Line(text) }

// lookalikes stand for what chat tools read as markup, a mention or a link, even in code.
var lookalikes = strings.NewReplacer("`", "ˋ", "<", "‹", ">", "›", "&", "＆", "@", "＠", "://", "꞉//", "www.", "www․", "](", "] (")

// Code returns the first 200 characters of someone's text as a span of code in Markdown, which can
// do nothing in a chat. Characters that could make markup, a mention or a link become look-alikes.
func Code(text string) string { return "`" + lookalikes.Replace(escape.Brief(text, 200)) + "`" }

// Asker says who asked for the call, as in "ann, through the agent support". Each name goes through quote.
func (s Summary) Asker(quote func(string) string) string {
	agent := "the agent " + quote(s.Agent)
	if s.Agent == "" {
		agent = "an agent"
	}
	switch {
	case s.RequestedBy == "" || s.RequestedBy == desk.Anonymous:
		return agent
	case s.AgentOwner != "":
		return fmt.Sprintf("%s, an agent of %s", quote(s.RequestedBy), quote(s.AgentOwner))
	case s.Requester != "":
		return fmt.Sprintf("%s, who says that it acts for %s", quote(s.RequestedBy), quote(s.Requester))
	}
	return fmt.Sprintf("%s, through %s", quote(s.RequestedBy), agent)
}

// newNotice describes a change to a masked call. It has no link yet.
func newNotice(kind string, e desk.Change, c desk.Call, approvers []string) Notice {
	n := Notice{Type: kind, Timestamp: e.At, Data: newSummary(c.Call, approvers)}
	what := Code(c.Tool + " " + cmp.Or(string(c.Args), c.RawArgs))
	if e.Outdated(c) {
		what, c.Cost = Code(c.Tool)+", which has changed since", ""
	}
	n.Text = fmt.Sprintf("%s %s. Asked by %s.", opening(kind, e, c), what, n.Data.Asker(Code))
	return n
}

// opening returns the words of a notice that come before its call.
func opening(kind string, e desk.Change, c desk.Call) string {
	switch {
	case kind == Expired:
		return "Nobody answered in time:"
	case kind == Canceled:
		return Code(e.By) + " canceled"
	case kind == Unknown:
		return "May or may not have run, and needs checking:"
	case kind == Decided:
		return deciders(e, c) + " " + decisionVerb(e)
	case kind == Reminder:
		return "Still waits:"
	case kind == Escalated:
		return "Still waits, so " + Code(strings.Join(escalatedTo(c.Call), ", ")) + " may now decide too:"
	case kind == Changed:
		return "Is now " + string(c.State) + ":"
	case e.Type == ledger.EventCallDeferred:
		return "Waits for a result:"
	case c.Cost != "":
		return fmt.Sprintf("Needs approval, at a cost of %s:", c.Cost)
	}
	return "Needs approval:"
}

func deciders(e desk.Change, c desk.Call) string {
	votes := []ledger.Vote{{By: e.By, For: e.For}}
	if e.Type == ledger.EventCallApproved && !e.Outdated(c) && len(c.Ballots) > 0 {
		votes = c.Ballots
	}
	return Code(desk.DescribeVotes(votes))
}

func decisionVerb(e desk.Change) string {
	switch {
	case e.Action == ledger.Retry:
		return "asked to run again"
	case e.Type == ledger.EventCallResolved:
		return "settled"
	case e.Type == ledger.EventCallRejected:
		return "rejected"
	}
	return "approved"
}

func escalatedTo(c ledger.Call) (names []string) {
	for _, q := range c.Quorums {
		if q.Escalated {
			names = append(names, q.EscalateTo...)
		}
	}
	return names
}
