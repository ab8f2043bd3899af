package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/signoff-go/signoff/internal/cli/terminal"
	"github.com/signoff-go/signoff/internal/desk"
	"github.com/signoff-go/signoff/internal/escape"
	"github.com/signoff-go/signoff/ledger"
	"github.com/signoff-go/signoff/model"
)

func (a *app) logCommand() *cobra.Command {
	return &cobra.Command{
		Use:               "log [RUN]",
		Short:             "Print the history of one run, or of all",
		Long:              "Print the history of one run, or of all, an event a line. Long texts are cut\nshort; --json gives them whole.",
		Args:              wantArgs(0, 1, "one run's id, or none"),
		ValidArgsFunction: a.completeIDs(ledger.Filter{}, runID),
		RunE:              runE(a.printLog),
	}
}

func (a *app) printLog(ctx context.Context, args []string) error {
	run, err := a.openAndResolve(ctx, runID, args...)
	if err != nil {
		return err
	}
	if run != "" {
		defer a.warnIfDamaged(ctx, run)
	}
	var failed error
	for e, err := range a.desk().Events(ctx, run) {
		switch {
		case errors.Is(err, ledger.ErrDamaged), errors.Is(err, ledger.ErrNewer):
			a.printError(err)
			failed = &exitError{status: exitFailed}
			continue
		case err != nil:
		case a.json:
			err = a.printJSON(e)
		case e.Seq == 1:
			_, err = fmt.Fprintf(a.stdout, "%s\n%s\n", a.stdout.Bold(escape.Line(e.Run)), logLine(e))
		default:
			_, err = fmt.Fprintln(a.stdout, logLine(e))
		}
		if err != nil {
			return err
		}
	}
	return failed
}

func logLine(e ledger.Event) string {
	var said []string
	for _, m := range e.Messages[max(len(e.Messages)-1, 0):] {
		said = append(said, m.Text())
		for _, p := range m.Parts {
			if p.File != nil {
				said = append(said, "["+cmp.Or(p.File.Name, p.File.MediaType)+"]")
			}
		}
		for _, c := range m.Calls() {
			said = append(said, "→ "+c.Name)
		}
	}
	var tokens string
	if e.Usage != (model.Usage{}) {
		tokens = describeUsage(e.Usage)
	}
	line := fmt.Sprintf("%4d  %s  %-14s", e.Seq, terminal.Time(e.At), escape.Line(e.Type))
	for _, field := range []struct{ label, value string }{
		{"", e.Call}, {"in ", e.Parent}, {"agent ", e.Agent}, {"", e.Tool}, {"", string(e.Action)}, {"", describeActor(e)}, {"", eventMeaning(e)},
		{"rule: ", e.Rule}, {"model ", e.Model}, {"", tokens}, {"", describeEventCost(e)},
		{"", cmp.Or(string(e.Args), e.RawArgs)}, {"", strings.TrimSpace(strings.Join(said, " "))}, {"", e.Text}, {"note: ", e.Note},
	} {
		if field.value != "" {
			line += "  " + field.label + escape.Brief(field.value, 160)
		}
	}
	return strings.TrimRight(line, " ")
}

// describeActor says who is behind an event, and whether they saw its call.
func describeActor(e ledger.Event) string {
	switch {
	case e.By == "":
		return ""
	case e.Via == ledger.ViaStanding:
		return terminal.DescribeGrant(e.By, e.Grant)
	case e.Via == ledger.ViaConfirmation:
		return "by " + e.By + ", as its requester"
	case e.Via == ledger.ViaRepeat:
		return "as a repeat of a call that " + e.By + " rejected"
	}
	return "by " + desk.DescribeActor(e)
}

// eventMeaning explains the events whose type alone says too little.
func eventMeaning(e ledger.Event) string {
	switch {
	case e.Type == ledger.EventCallEscalated:
		return "further approvers count from here on"
	case e.Type == ledger.EventRunContinued:
		return "its conversation goes on in a later run"
	case e.Type == ledger.EventHistoryShortened && e.Text != "":
		return "the model is sent less from here on, and this summary:"
	case e.Type == ledger.EventHistoryShortened:
		return "the model is sent less from here on"
	}
	return ""
}

func describeEventCost(e ledger.Event) string {
	switch {
	case e.Type == ledger.EventCallSettled:
		return terminal.DescribeSettlement(e.Charge, e.Cost)
	case e.Cost == "":
		return ""
	case e.Type == ledger.EventCallRepriced:
		return "cost " + string(e.Cost) + " after the edit"
	}
	return "cost " + string(e.Cost)
}

func describeUsage(u model.Usage) string {
	text := fmt.Sprintf("%d tokens in", u.InputTokens)
	if u.CacheReadTokens+u.CacheWriteTokens > 0 {
		text += fmt.Sprintf(" (%d read from the cache, %d written to it)", u.CacheReadTokens, u.CacheWriteTokens)
	}
	return fmt.Sprintf("%s, %d out", text, u.OutputTokens)
}
