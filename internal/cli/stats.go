package cli

import (
	"cmp"
	"context"
	"slices"
	"strconv"
	"time"

	"github.com/spf13/cobra"

	"github.com/signoff-go/signoff/internal/desk"
	"github.com/signoff-go/signoff/internal/escape"
)

// statsCmd is the stats command.
type statsCmd struct {
	*app
	selection
	period
}

func (a *app) statsCommand() *cobra.Command {
	s := &statsCmd{app: a}
	cmd := &cobra.Command{
		Use:   "stats",
		Short: "Show what people are asked about, and how they answer",
		Long: `Count calls by tool and rule, in every app of the ledger: how many people were asked
about, what they said, and how long they took. It needs no file.

What a rule, a standing decision or a program decided counts only under CALLS.

A row gets the note "always approved" after five approvals with no other outcome, if
nine in ten came within two seconds. Pruned runs are not counted.

--json prints from, before and timezone, with the groups and total of GET /v1/stats.`,
		Example: "  signoff stats --since 2026-12-01 --tenant acme",
		Args:    noArgs,
		RunE:    runE(s.start),
	}
	s.registerPeriodFlags(cmd)
	s.registerRunFlags(cmd)
	s.registerToolFlag(cmd)
	return cmd
}

// statsResult is what stats prints as JSON.
type statsResult struct {
	// From and Before bound the period, or are null.
	From     *time.Time `json:"from"`
	Before   *time.Time `json:"before"`
	Timezone string     `json:"timezone"`
	desk.Stats
}

func (s *statsCmd) start(ctx context.Context, _ []string) error {
	from, before, zone, err := s.bounds()
	if err != nil {
		return err
	}
	if err := s.openFiltered(ctx, &s.selection); err != nil {
		return err
	}
	stats, err := s.deskFor(s.appName).Stats(ctx, desk.StatsQuery{From: from, Before: before, Agent: s.agent, Tool: s.tool, Data: s.data})
	if err != nil {
		return err
	}
	if stats.Damaged > 0 {
		s.stderr.Say("warning: the counts lack %s; see '%s'.", plural(stats.Damaged, "damaged call"), s.commandLine("verify"))
	}
	if s.json {
		return s.printJSON(statsResult{timeOrNil(from), timeOrNil(before), zone.String(), stats})
	}
	s.stdout.Say("Calls %s, with days from 00:00 %s.\n", s.describePeriod(), zone)
	rows := [][]string{{"TOOL", "RULE", "CALLS", "ASKED", "APPROVED", "EDITED", "REJECTED", "EXPIRED", "MEDIAN", "90%", "NOTE"}}
	for _, group := range stats.Groups {
		row := tallyRow(escape.Brief(cmp.Or(group.Tool, "(others)"), 50), escape.Brief(cmp.Or(group.Rule, "-"), 40), group.Tally)
		if group.RubberStamped {
			row[len(row)-1] = "always approved, within 2s"
		}
		rows = append(rows, row)
	}
	if err := s.printRows(withoutEmptyColumns(append(rows, tallyRow("TOTAL", "", stats.Total)))); err != nil {
		return err
	}
	if slices.ContainsFunc(stats.Groups, func(g desk.StatsGroup) bool { return g.RubberStamped }) {
		s.stderr.Say("What is approved that quickly may not be read. For rules that would spare those prompts:  %s", s.commandLineWithConfig("policy", "suggest"))
	}
	return nil
}

// tallyRow ends in an empty cell, for a note.
func tallyRow(tool, rule string, t desk.Tally) []string {
	row := []string{tool, rule}
	for _, count := range []int{t.Calls, t.Asked, t.Approved, t.Edited, t.Rejected, t.Expired} {
		row = append(row, strconv.Itoa(count))
	}
	return append(row, desk.DescribeWait(t.MedianSeconds), desk.DescribeWait(t.P90Seconds), "")
}
