// Package terminal shows calls to a person and reads their answers. Whatever a
// model, a tool or a user wrote passes through package escape before it is printed.
package terminal

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/charmbracelet/x/ansi"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/signoff-go/signoff/internal/desk"
	"github.com/signoff-go/signoff/internal/escape"
	"github.com/signoff-go/signoff/ledger"
	"github.com/signoff-go/signoff/money"
)

// A card is text behind a bar. Long lines are wrapped here, not by the terminal,
// so that nothing inside can pass for a line of the card or of a prompt.
type card struct {
	screen *Screen
	width  int
	text   strings.Builder
}

const labelWidth = 10

// Card lays out everything that a person needs to decide on a call.
func (s *Screen) Card(call ledger.Call) string {
	c := &card{screen: s, width: s.width()}
	fmt.Fprintf(&c.text, "%s %s %s\n", s.Faint("╭─"), s.Bold(escape.Line(call.Tool)), headline(call))
	c.line("Agent", cmp.Or(strings.Join(call.Path, " → "), call.Agent))
	c.line("Source", call.Source)
	c.arguments(call)
	for _, part := range call.Marked {
		c.block("Asks for", part.Text)
	}
	c.changes(call)
	c.block("Preview", strings.TrimSuffix(call.Preview, "\n"))
	c.line("Cost", DescribeCost(call))
	c.charges(call)
	c.line("Job", call.Job)
	switch call.State {
	case ledger.Unknown:
		c.line("Why", call.Reason)
		c.row("Key", call.IdempotencyKey)
	case ledger.Pending, ledger.External:
		for _, b := range call.Budgets {
			c.line("Budget", DescribeBalance(b, " when it asked"))
		}
		c.question(call)
		if !call.ExpiresAt.IsZero() {
			c.row("Expires", fmt.Sprintf("%s (in %v)", Time(call.ExpiresAt), max(time.Until(call.ExpiresAt), 0).Round(time.Second)))
		}
	}
	if call.Repeats != "" {
		c.row("REPEAT", "the same call has already run, or may have: "+escape.Line(call.Repeats))
	}
	if call.Joins != "" {
		c.row("Same as", escape.Line(call.Joins)+", which still waited, so nobody was asked twice")
	}
	if call.Resembles != "" {
		c.row("SIMILAR", "it is much like "+escape.Line(call.Resembles)+", which still waited when this was made")
	}
	if call.State == ledger.Pending {
		c.line("Votes", desk.DescribeVotes(call.Ballots))
	}
	if len(call.RetryVotes) > 0 {
		c.line("Retry", fmt.Sprintf("it needs %s, and so far has %s", desk.DescribeQuorums(call.Quorums), desk.DescribeVotes(call.RetryBallots)))
	}
	c.timers(call)
	c.line("Rule", call.Rule)
	c.pairs("Metadata", call.Metadata)
	c.pairs("Data", call.Data)
	c.row("Asked", fmt.Sprintf("%s, for %s", Time(call.RequestedAt), escape.Line(call.RequestedBy)))
	c.line("Owner", call.AgentOwner)
	c.line("Calls itself", call.CallerAgent)
	c.line("On behalf", call.Requester)
	c.block("Says", call.RequestNote)
	c.people(call)
	c.pairs("With", call.DecisionMetadata)
	c.block("Result", call.Result)
	if call.AcknowledgedBy == "" {
		c.line("CONFLICT", call.Conflict)
	} else {
		c.line("Conflict", fmt.Sprintf("%s (acknowledged by %s)", call.Conflict, call.AcknowledgedBy))
	}
	fmt.Fprintf(&c.text, "%s\n", s.Faint("╰─ "+escape.Line(call.ID)+" in "+escape.Line(call.Run)))
	return c.text.String()
}

// question says why a call waits, and for whom.
func (c *card) question(call ledger.Call) {
	if call.Confirming {
		c.line("Confirm", cmp.Or(call.ConfirmReason, "a rule has its requester confirm it"))
	}
	if call.Confirming && call.ConfirmOnly {
		return
	}
	c.line("Why", call.Reason)
	switch {
	case call.Confirming:
		c.line("Needs", "then also "+desk.DescribeApprovers(call))
	case call.State == ledger.Pending:
		c.line("Confirmed", by(desk.ConfirmedBy(call)))
		c.line("Needs", desk.DescribeApprovers(call))
	default:
		c.line("Needs", desk.DescribeQuorums(call.Quorums))
	}
}

// timers says what the passing of time has done about a call's approvers, and will do.
func (c *card) timers(call ledger.Call) {
	if further := desk.EscalatedTo(call); len(further) > 0 {
		c.line("Escalated", "to "+strings.Join(further, ", "))
	}
	if !call.EscalatesAt.IsZero() {
		c.line("Escalates", fmt.Sprintf("to %s, at %s", strings.Join(desk.EscalatesTo(call), ", "), Time(call.EscalatesAt)))
	}
	switch {
	case !call.RemindsAt.IsZero():
		c.line("Reminders", fmt.Sprintf("%d so far; next at %s", call.Reminders, Time(call.RemindsAt)))
	case call.Reminders > 0:
		c.line("Reminders", fmt.Sprintf("%d, and no more", call.Reminders))
	}
}

func by(name string) string {
	if name == "" {
		return ""
	}
	return "by " + name
}

func headline(call ledger.Call) string {
	if call.Confirming {
		return "waits for " + escape.Line(call.Confirmer) + " to confirm it"
	}
	switch call.State {
	case ledger.Pending:
		return "needs approval"
	case ledger.External:
		return "waits for its result"
	case ledger.Unknown:
		return "may or may not have run: its outcome is unknown"
	}
	return "· " + escape.Line(string(call.State))
}

// Time returns a time in the local zone, to the second.
func Time(t time.Time) string { return t.Local().Format(time.DateTime) }

// line adds a row of any text.
func (c *card) line(label, text string) { c.row(label, escape.Line(text)) }

// row adds text that is already escaped, unless it is empty.
func (c *card) row(label, value string) {
	if value == "" {
		return
	}
	for line := range strings.SplitSeq(value, "\n") {
		lead := ""
		for part := range strings.SplitSeq(c.wrap(line), "\n") {
			fmt.Fprintf(&c.text, "%s %s%s\n", c.screen.Faint(fmt.Sprintf("│ %-*s", labelWidth-1, label)), lead, part)
			label, lead = "", c.screen.Faint("↳ ")
		}
	}
}

func (c *card) block(label, text string) {
	c.row(label, strings.ReplaceAll(escape.Block(text), "\t", "    "))
}

func (c *card) pairs(label string, all map[string]string) {
	for _, key := range slices.Sorted(maps.Keys(all)) {
		c.line(label, key+"="+all[key])
	}
}

func (c *card) wrap(line string) string {
	if c.width == 0 {
		return line
	}
	return ansi.Hardwrap(line, max(c.width-labelWidth-5, 10), true)
}

func (c *card) arguments(call ledger.Call) {
	label := "Arguments"
	if call.Edited {
		label = "Edited to"
	}
	lines, err := layOut(jsontext.NewDecoder(bytes.NewReader(call.Args)), "")
	switch {
	case call.Args == nil:
		c.row(label, "UNUSABLE: "+quote(call.RawArgs))
	case err != nil:
		c.line(label, string(call.Args))
	case len(lines) == 1:
		c.row(label, "none")
	default:
		c.row(label, strings.Join(lines[1:], "\n"))
	}
}

// changes names the arguments that edits have changed, and shows what those were. It goes by the
// ledger's list of names, since a secret looks the same before and after.
func (c *card) changes(call ledger.Call) {
	var proposed map[string]json.RawMessage
	_ = json.Unmarshal(call.ProposedArgs, &proposed) // unusable arguments have no members
	var names, before []string
	for _, name := range call.ChangedArgs {
		names = append(names, keyText(name))
		lines := []string{" (not given)"}
		if value, given := proposed[name]; given {
			lines = layOutOrQuote(value)
		}
		before = append(before, keyText(name)+":"+strings.Join(lines, "\n"))
	}
	c.row("Changed", strings.Join(names, ", "))
	if proposed != nil {
		c.row("Before", strings.Join(before, "\n"))
	}
}

// layOutOrQuote lays out one argument's value or, if that takes too many lines, gives it as written.
func layOutOrQuote(value []byte) []string {
	lines, err := layOut(jsontext.NewDecoder(bytes.NewReader(value)), "  ")
	if err != nil {
		return []string{" " + escape.Line(string(value))}
	}
	return lines
}

// maxLines bounds a layout, whose indents can make it many times as large as its JSON.
const maxLines = 10_000

// layOut turns the next JSON value into lines, much as YAML would. The first
// line continues that of the value's key; the others carry the indent. Strings
// keep their quotes and numbers their digits, and keys stay in their order.
func layOut(dec *jsontext.Decoder, indent string) ([]string, error) {
	token, err := dec.ReadToken()
	if err != nil {
		return nil, err
	}
	kind := token.Kind()
	if kind == '"' {
		return layOutString(token.String(), indent), nil
	}
	if kind != '{' && kind != '[' {
		return []string{" " + token.String()}, nil
	}
	lines := []string{""}
	for dec.PeekKind() != '}' && dec.PeekKind() != ']' {
		label := "-"
		if kind == '{' {
			key, err := dec.ReadToken()
			if err != nil {
				return nil, err
			}
			label = keyText(key.String()) + ":"
		}
		value, err := layOut(dec, indent+"  ")
		if err != nil {
			return nil, err
		}
		lines = append(append(lines, indent+label+value[0]), value[1:]...)
		if len(lines) > maxLines {
			return nil, errors.New("too many lines")
		}
	}
	end, err := dec.ReadToken()
	if len(lines) == 1 && err == nil {
		lines[0] = " " + kind.String() + end.String()
	}
	return lines, err
}

func layOutString(text, indent string) []string {
	if !strings.Contains(strings.TrimRight(text, "\n"), "\n") {
		return []string{" " + quote(text)}
	}
	lines := []string{""}
	for line := range strings.SplitSeq(text, "\n") {
		lines = append(lines, indent+"┆ "+escape.Line(line))
	}
	return lines
}

var quoted = strings.NewReplacer(`\`, `\\`, `"`, `\"`)

func quote(text string) string { return `"` + escape.Line(quoted.Replace(text)) + `"` }

func keyText(key string) string {
	if key == "" || key != escape.Line(key) || strings.ContainsAny(key, ` :"\┆↳`) || key[0] == '-' {
		return quote(key)
	}
	return key
}

// DescribeCost says what a call costs, or returns "" if it has no price.
func DescribeCost(call ledger.Call) string {
	awaitsPrice := call.Repricing || call.Edited && call.State == ledger.Approved
	switch {
	case call.Priced && call.Cost == "" && awaitsPrice:
		return "to be worked out for the edit"
	case call.Priced && call.Cost == "":
		return "NOT KNOWN"
	case call.Spent != "" && call.Spent != call.Cost:
		return fmt.Sprintf("%s, and %s is spent or reserved", call.Cost, call.Spent)
	}
	return string(call.Cost)
}

// DescribeBalance says how a budget stands for a call.
func DescribeBalance(b money.Balance, when string) string {
	text := b.Budget
	if b.Part != "" {
		text += " for " + b.Part
	}
	if strings.HasPrefix(b.Period, "run_") {
		b.Period = "this run"
	}
	text += fmt.Sprintf(" (%s): %s of %s left%s", b.Period, b.Left, b.Limit, when)
	if b.Over {
		text += ", NOT ENOUGH"
	}
	return text
}
