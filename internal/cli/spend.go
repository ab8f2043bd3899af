package cli

import (
	"context"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/signoff-go/signoff/internal/escape"
	"github.com/signoff-go/signoff/internal/spelling"
	"github.com/signoff-go/signoff/ledger"
	"github.com/signoff-go/signoff/money"
)

// spendCmd is the spend command.
type spendCmd struct {
	*app
	selection
	period
	by    []string
	model string
}

// spendingKeys are the keys of --by that are not keys of the runs' data.
var spendingKeys = []string{"agent", "tool", "model", "day", "month", "app"}

func (a *app) spendCommand() *cobra.Command {
	s := &spendCmd{app: a}
	cmd := &cobra.Command{
		Use:   "spend",
		Short: "Add up what tools and models have cost",
		Long: `Add up what tools and priced models have cost, in every app of the ledger. It needs no file.

Spent money is known to be gone. Reserved money is for attempts that are under way.
Unsettled money is for attempts that gave no result: see 'signoff settle'. All three
count against budgets, and in the period in which their attempt began.

Pruned runs still count, but of their data only the tenant is kept.

--json prints by, from, before and timezone, with the groups and total of
ledger.Spending.`,
		Example: "  signoff spend --by tenant,day --since 2026-12-01 --timezone Europe/Paris",
		Args:    noArgs,
		RunE:    runE(s.start),
	}
	flags := cmd.Flags()
	flags.StringSliceVar(&s.by, "by", []string{"tool", "model"}, "break it down by these `KEYS`: "+strings.Join(spendingKeys, ", ")+", or a key of the runs' data, such as tenant")
	s.registerPeriodFlags(cmd)
	flags.StringVar(&s.model, "model", "", "only the turns of the model with this `NAME`")
	s.registerRunFlags(cmd)
	s.registerToolFlag(cmd)
	cmd.MarkFlagsMutuallyExclusive("tool", "model")
	_ = cmd.RegisterFlagCompletionFunc("by", cobra.FixedCompletions(append(slices.Clone(spendingKeys), ledger.TenantKey), cobra.ShellCompDirectiveNoFileComp))
	return cmd
}

// spendResult is what spend prints as JSON.
type spendResult struct {
	By []string `json:"by"`
	// From and Before bound the period, or are null.
	From     *time.Time `json:"from"`
	Before   *time.Time `json:"before"`
	Timezone string     `json:"timezone"`
	ledger.Spending
}

func (s *spendCmd) start(ctx context.Context, _ []string) error {
	query, err := s.query()
	if err != nil {
		return err
	}
	if err := s.openCurrent(ctx); err != nil {
		return err
	}
	spending, err := s.deskFor(s.appName).Spending(ctx, query)
	if err != nil {
		return err
	}
	s.warnOfUnusedKeys(query.By, spending.Groups)
	if s.json {
		return s.printJSON(spendResult{query.By, timeOrNil(query.From), timeOrNil(query.Before), query.Zone.String(), spending})
	}
	s.stdout.Say("Spending %s, with days from 00:00 %s.\n", s.describePeriod(), query.Zone)
	if err := s.printRows(spendingRows(query.By, spending)); err != nil {
		return err
	}
	s.hintTotal(spending.Total)
	return nil
}

func (s *spendCmd) query() (q ledger.SpendingQuery, err error) {
	if err := s.addTenant(); err != nil {
		return q, err
	}
	q = ledger.SpendingQuery{Agent: s.agent, Tool: s.tool, Model: s.model, Data: s.data}
	for _, key := range s.by {
		key = strings.TrimSpace(key)
		if key == "" || slices.Contains(q.By, key) {
			return q, usageErrorf("--by has a key that is empty or repeated; write it like tool,day")
		}
		q.By = append(q.By, key)
	}
	if len(q.By) == 0 {
		return q, usageErrorf("--by is empty; give it a value, or leave it out")
	}
	q.From, q.Before, q.Zone, err = s.bounds()
	return q, err
}

// warnOfUnusedKeys points out a key that is taken for one of the runs' data, and may be mistyped.
func (s *spendCmd) warnOfUnusedKeys(keys []string, groups []ledger.SpendingGroup) {
	for _, key := range keys {
		used := slices.ContainsFunc(groups, func(g ledger.SpendingGroup) bool { return g.By[key] != "" || g.Pruned })
		if used || len(groups) == 0 || slices.Contains(spendingKeys, key) {
			continue
		}
		s.stderr.Say("warning: none of these runs has the key %q in its data; %sthe other keys are %s.",
			escape.Line(key), spelling.Guess(key, spendingKeys), strings.Join(spendingKeys, ", "))
	}
}

// spendingRows lays out a table with a header and a total.
func spendingRows(keys []string, spending ledger.Spending) [][]string {
	hasTurns := spending.Total.Turns > 0
	var header []string
	for _, key := range keys {
		header = append(header, strings.ToUpper(key))
	}
	header = append(header, "SPENT", "RESERVED", "UNSETTLED", "CHARGES")
	if hasTurns {
		header = append(header, "TURNS", "TOKENS IN", "TOKENS OUT")
	}
	rows := [][]string{header}
	addRow := func(labels []string, sums ledger.Sums) {
		row := append(slices.Clone(labels), string(sums.Spent), string(sums.Reserved), string(sums.Unsettled), strconv.Itoa(sums.Charges))
		if hasTurns {
			row = append(row, strconv.Itoa(sums.Turns), strconv.Itoa(sums.Usage.InputTokens), strconv.Itoa(sums.Usage.OutputTokens))
		}
		rows = append(rows, row)
	}
	for _, group := range spending.Groups {
		var labels []string
		for _, key := range keys {
			labels = append(labels, groupLabel(group, key))
		}
		addRow(labels, group.Sums)
	}
	labels := make([]string, len(keys))
	labels[0] = "TOTAL"
	addRow(labels, spending.Total)
	return rows
}

func groupLabel(group ledger.SpendingGroup, key string) string {
	outlivesPruning := slices.Contains(spendingKeys, key) || strings.TrimPrefix(key, "data.") == ledger.TenantKey
	switch {
	case group.By[key] != "":
		return group.By[key]
	case group.Pruned && !outlivesPruning:
		return "(pruned)"
	}
	return "-"
}

// hintTotal says what the total leaves open.
func (s *spendCmd) hintTotal(total ledger.Sums) {
	if total.Unpriced > 0 {
		s.stderr.Say("The sums lack %s of unknown cost.", plural(total.Unpriced, "charge"))
	}
	if total.Unsettled == money.FromMicros(0) {
		return
	}
	s.stderr.Say("%s is unsettled: its attempts gave no result, and it counts against budgets until someone says what they cost.", total.Unsettled)
	s.stderr.Say("  To list those calls:  %s", s.listCommand(s.selection, unsettled))
	s.stderr.Say("  To settle one:        %s", s.commandLine("settle", "CALL", "--cost", "AMOUNT"))
	s.stderr.Say("  If it had no effect:  %s", s.commandLine("settle", "CALL", "--no-effect"))
}
