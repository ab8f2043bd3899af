package notify

import (
	"cmp"
	"fmt"
	"regexp"
	"strings"

	"github.com/signoff-go/signoff/internal/desk"
	"github.com/signoff-go/signoff/internal/escape"
	"github.com/signoff-go/signoff/ledger"
)

// Visible returns someone's text as one line in which every character can be seen. Those that would
// hide, reorder the line or break it are written as JSON escapes. It escapes no markup.
func Visible(text string) string { return escape.Line(text) }

// maxQuoted is how many characters of someone's text a notice shows.
const maxQuoted = 200

// Quote returns the first 200 characters of someone's text for where no markup is read, as in a mail.
// They are [Visible], and otherwise unchanged, between more backticks than they have in a row.
func Quote(text string) string {
	text = escape.Brief(text, maxQuoted)
	fence := "`"
	for strings.Contains(text, fence) {
		fence += "`"
	}
	if fence != "`" {
		text = " " + text + " "
	}
	return fence + text + fence
}

var (
	// lookalikes stand for what ends a span of code, or makes a link even in one.
	lookalikes = strings.NewReplacer("`", "ˋ", "://", "꞉//", "www.", "www․", "](", "] (")
	// tagStart is a < that is not plainly a comparison.
	tagStart = regexp.MustCompile(`<+[^ =]`)
	// entity is an & that a chat may show as another character.
	entity = regexp.MustCompile(`&(#?\w+;)`)
	// atSign takes in what shows that an @ is part of an e-mail address.
	atSign = regexp.MustCompile(`[[:alnum:]]@[[:alnum:]-]+\.[[:alnum:]]|@`)
	// everyone is a mention that some chats find even inside a word.
	everyone = regexp.MustCompile(`(?i)@(everyone|here)`)
)

// Code returns the first 200 characters of someone's text as a span of code in Markdown, which can
// do nothing in a chat. Characters that could make markup, a mention or a link become look-alikes.
// A service's own escapes, such as Slack's for & and >, are left to its channel.
func Code(text string) string {
	text = lookalikes.Replace(escape.Brief(text, maxQuoted))
	text = tagStart.ReplaceAllStringFunc(text, func(tag string) string { return strings.ReplaceAll(tag, "<", "‹") })
	text = entity.ReplaceAllString(text, "＆$1")
	text = atSign.ReplaceAllStringFunc(text, func(found string) string {
		if found == "@" || everyone.MatchString(found) {
			return strings.ReplaceAll(found, "@", "＠")
		}
		return found
	})
	return "`" + text + "`"
}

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
	n.Text, n.Plain = describe(n, e, c, Code), describe(n, e, c, Quote)
	return n
}

// describe words a notice. What a model or a user wrote goes through quote.
func describe(n Notice, e desk.Change, c desk.Call, quote func(string) string) string {
	what := quote(c.Tool + " " + cmp.Or(string(c.Args), c.RawArgs))
	if e.Outdated(c) {
		what, c.Cost = quote(c.Tool)+", which has changed since", ""
	}
	text := fmt.Sprintf("%s %s. Asked by %s.", opening(n.Type, e, c, quote), what, n.Data.Asker(quote))
	if !n.Asks() || c.State != ledger.Pending {
		return text
	}
	if len(c.Quorums) > 1 || len(c.Quorums) == 1 && c.Quorums[0].Count > 1 {
		text += " It needs " + quote(desk.DescribeQuorums(c.Quorums)) + "."
	}
	if len(c.Ballots) > 0 {
		text += " Voted so far: " + quote(desk.DescribeVotes(c.Ballots)) + "."
	}
	return text
}

// opening returns the words of a notice that come before its call.
func opening(kind string, e desk.Change, c desk.Call, quote func(string) string) string {
	switch {
	case kind == Expired:
		return "Nobody answered in time:"
	case kind == Canceled:
		return quote(e.By) + " canceled"
	case kind == Unknown:
		return "May or may not have run, and needs checking:"
	case kind == Decided:
		return quote(deciders(e, c)) + " " + decisionVerb(e)
	case kind == Reminder && c.Cost != "":
		return fmt.Sprintf("Still waits, at a cost of %s:", c.Cost)
	case kind == Reminder:
		return "Still waits:"
	case kind == Escalated:
		return "Still waits, so " + quote(strings.Join(escalatedTo(c.Call), ", ")) + " may now decide too:"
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
	return desk.DescribeVotes(votes)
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
