package slack

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/signoff-go/signoff/ledger"
	"github.com/signoff-go/signoff/notify"
)

// A card is a call as a message shows it.
type card struct {
	ledger.Call
	blocks []object
	// needsInbox says why a pending call takes the inbox's card to approve, or is empty if this one will do.
	needsInbox string
}

// newCard lays out a masked call, which is in the view.
func newCard(ctx context.Context, view *ledger.View, c ledger.Call) (card, error) {
	var e excerpter
	parts := []object{
		paragraph(bold(status(c)+": "), bold(cmp.Or(e.line(c.Tool), "a call"))),
		codeBlock(cmp.Or(argsOf(&e, c), "(no arguments)")),
	}
	if c.Preview != "" {
		parts = append(parts, paragraph(bold("Preview")), codeBlock(e.block(c.Preview, maxPreview)))
	}
	shown := card{Call: c, blocks: []object{richText(parts...), richText(paragraph(factsOf(&e, c)...))}}
	if c.State != ledger.Pending {
		return shown, nil
	}
	similar, err := view.Similar(ctx, c.ID)
	shown.needsInbox = cmp.Or(warning(c, similar), e.loss)
	return shown, err
}

func argsOf(e *excerpter, c ledger.Call) string {
	if c.Args == nil {
		e.lose("its arguments cannot be used as they are")
		return e.block(c.RawArgs, maxArgs)
	}
	return e.args(c.Args)
}

// warning returns what the inbox's card would warn of about a pending call. There it links to the
// other call, or shows what has changed.
func warning(c ledger.Call, similar string) string {
	approves := func(act ledger.Act) bool {
		return act.Action == ledger.Approve && !act.Vote && act.Via != ledger.ViaConfirmation
	}
	switch {
	case c.Confirming:
		return "its requester has yet to confirm it"
	case c.Attempts > 0:
		return "it has been tried before, and may have had its effect"
	case c.Repeats != "":
		return "the same call has already run, or may have"
	case c.Resembles != "" || similar != "":
		return "it is much like an earlier call, and both may run"
	case c.Edited:
		return "someone has edited its arguments"
	case slices.ContainsFunc(c.Trail, approves):
		return "it asks again, since an earlier approval no longer covers it"
	}
	return ""
}

var statuses = map[ledger.State]string{
	ledger.Pending:   "Needs approval",
	ledger.Held:      "Waits for an earlier call",
	ledger.Approved:  "Approved",
	ledger.Running:   "Running",
	ledger.External:  "Waits for a result",
	ledger.Unknown:   "May or may not have run",
	ledger.Succeeded: "Succeeded",
	ledger.Failed:    "Failed",
	ledger.Rejected:  "Rejected",
	ledger.Expired:   "Expired",
	ledger.Canceled:  "Canceled",
	ledger.Skipped:   "Skipped",
}

func status(c ledger.Call) string { return cmp.Or(statuses[c.State], string(c.State)) }

// factsOf returns a line for each fact that a call has.
func factsOf(e *excerpter, c ledger.Call) (spans []object) {
	add := func(name, value string) {
		if value != "" {
			spans = append(spans, bold(name+": "), span(e.line(value)+"\n"))
		}
	}
	add("Cost", cost(c))
	add("Budgets", budgets(c))
	add("Reason", c.Reason)
	add("Rule", c.Rule)
	add("Asked by", asker(c))
	add("The caller says", c.RequestNote)
	add("Acts on", c.Source)
	add("Data", pairs(c.Data))
	add("Metadata", pairs(c.Metadata))
	if c.State != ledger.Pending {
		add(verdict(c))
		add("Told to the model", c.Message)
		add("Settled by", c.ResolvedBy)
		add("Canceled by", c.CanceledBy)
		return spans
	}
	add("Needs", needs(c))
	add("Approved so far by", join(c.Ballots, ", "))
	if !c.ExpiresAt.IsZero() {
		spans = append(spans, bold("Expires: "), date(c.ExpiresAt))
	}
	return spans
}

func cost(c ledger.Call) string {
	if c.Priced && c.Cost == "" {
		return "not known"
	}
	return string(c.Cost)
}

func budgets(c ledger.Call) string {
	var all []string
	for _, b := range c.Budgets {
		text := fmt.Sprintf("%s had %s of %s left", b.Budget, b.Left, b.Limit)
		if b.Over {
			text += " (OVER BUDGET)"
		}
		all = append(all, text)
	}
	return strings.Join(all, "; ")
}

func asker(c ledger.Call) string {
	agents := cmp.Or(strings.Join(c.Path, " → "), c.Agent)
	summary := notify.Summary{Agent: agents, RequestedBy: c.RequestedBy, Requester: c.Requester, AgentOwner: c.AgentOwner}
	return summary.Asker(func(name string) string { return name })
}

func needs(c ledger.Call) string {
	switch {
	case len(c.Quorums) > 0:
		return join(c.Quorums, ", and ")
	case c.Confirmer != "":
		return "an approver other than " + c.Confirmer
	}
	return "any approver"
}

// verdict returns the fact of who decided on a call that is no longer pending.
func verdict(c ledger.Call) (name, who string) {
	if c.DecidedBy == "" { // whatever votes it had
		return "", ""
	}
	name, who = "Approved by", cmp.Or(join(c.Ballots, ", "), c.DecidedBy)
	if c.State == ledger.Rejected {
		name, who = "Rejected by", c.DecidedBy
		for _, act := range c.Trail {
			if act.Action == ledger.Reject {
				who = act.Who()
			}
		}
	}
	if c.Via == ledger.ViaStanding {
		who += ", with an “always” on another call"
	}
	return name, who
}

func pairs(all map[string]string) string {
	var texts []string
	for _, key := range slices.Sorted(maps.Keys(all)) {
		texts = append(texts, key+"="+all[key])
	}
	return strings.Join(texts, ", ")
}

func join[T fmt.Stringer](all []T, separator string) string {
	texts := make([]string, len(all))
	for i, one := range all {
		texts[i] = one.String()
	}
	return strings.Join(texts, separator)
}

// message returns the card with its buttons. URL leads to the inbox's card, and may be empty.
func (c card) message(url string, takesClicks bool) message {
	m := message{summary: status(c.Call) + ": " + notify.Code(c.Tool), blocks: slices.Clone(c.blocks)}
	var buttons []object
	switch {
	case c.needsInbox != "":
		m.blocks = append(m.blocks, richText(paragraph(bold("Decide in the inbox: "), span(c.needsInbox+"."))))
	case c.State == ledger.Pending && takesClicks:
		value := encode(shown{Call: c.ID, Digest: c.Digest})
		buttons = append(buttons, decisionButton("Approve", approveAction, "primary", value), decisionButton("Reject", rejectAction, "danger", value))
	}
	return m.withButtons(url, buttons...)
}

// withButtons ends a message with some buttons, and with Open if there is a URL.
func (m message) withButtons(url string, buttons ...object) message {
	if url != "" {
		buttons = append(buttons, openButton(url))
	}
	if len(buttons) > 0 {
		m.blocks = append(m.blocks, actions(buttons...))
	}
	return m
}

// note returns a message of one sentence of our own, and then anyone's words.
func note(ours, theirs string) message {
	spans := []object{span(ours)}
	if theirs != "" {
		spans = append(spans, span(" "+brief(theirs)))
	}
	return message{summary: ours, blocks: []object{richText(paragraph(spans...))}}
}
