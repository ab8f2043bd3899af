package cli

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/signoff-go/signoff"
	"github.com/signoff-go/signoff/internal/cli/config"
	"github.com/signoff-go/signoff/internal/escape"
	"github.com/signoff-go/signoff/ledger"
	"github.com/signoff-go/signoff/money"
)

func (a *app) budgetsCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "budgets [RUN]",
		Short: "Show each budget's limit, and what is spent and left",
		Long: `Show the file's budgets in their current period or, given a run, those that it
draws on. Spent includes what is reserved or unsettled; 'signoff spend' shows those apart.

--json prints an array of money.Balance.`,
		Args:              wantArgs(0, 1, "one run's id, or none"),
		ValidArgsFunction: a.completeIDs(ledger.Filter{}, runID),
		RunE: runE(func(ctx context.Context, args []string) error {
			file, run, err := a.budgetsOf(ctx, args)
			if err != nil {
				return err
			}
			runner := file.Runner(a.ledger)
			if run != nil {
				stored, err := a.ledger.Run(ctx, run.ID())
				if err != nil {
					return err
				}
				runner.App = stored.App
			}
			balances, err := runner.Balances(ctx, run)
			if err != nil {
				return err
			}
			if run == nil {
				balances = withUnusedLimits(runner.Budgets, balances)
			}
			none := fmt.Sprintf("There are no budgets. Add one under the key budgets of %s.", escape.Line(runner.Origin))
			return printTable(a, balances, none, "BUDGET\tPERIOD\tLIMIT\tSPENT\tLEFT\tWHEN OVER", func(b money.Balance) []string {
				return balanceRow(file, runner.Budgets, b)
			})
		}),
	}
}

// withUnusedLimits adds the limits that nothing has drawn on: those of the budgets per run, and
// those that single parts of a budget have.
func withUnusedLimits(budgets []signoff.Budget, balances []money.Balance) []money.Balance {
	all := []money.Balance{}
	for _, b := range budgets {
		own := slices.DeleteFunc(slices.Clone(balances), func(balance money.Balance) bool { return balance.Budget != b.Name })
		period := "each run"
		if len(own) > 0 {
			period = own[0].Period
		}
		addUnused := func(part string, limit money.Amount) {
			limit = limit.Times(1)
			own = append(own, money.Balance{Budget: b.Name, Period: period, Part: part, Limit: limit, Deny: b.Deny, Spent: money.FromMicros(0), Left: limit})
		}
		showsCommonLimit := slices.ContainsFunc(own, func(balance money.Balance) bool { return b.Limits[balance.Part] == "" })
		if !showsCommonLimit {
			addUnused("", b.Limit)
		}
		for part, limit := range b.Limits {
			if !slices.ContainsFunc(own, func(balance money.Balance) bool { return balance.Part == part }) {
				addUnused(part, limit)
			}
		}
		slices.SortFunc(own, func(a, b money.Balance) int { return strings.Compare(a.Part, b.Part) })
		all = append(all, own...)
	}
	return all
}

// budgetsOf returns the file, or the run that args names and its file.
func (a *app) budgetsOf(ctx context.Context, args []string) (*config.File, *signoff.Run, error) {
	if len(args) == 0 {
		file, err := a.loadConfig(a.configPath())
		if err == nil {
			err = a.checkApp(ctx, file, existing)
		}
		return file, nil, err
	}
	id, err := a.openAndResolve(ctx, runID, args[0])
	if err != nil {
		return nil, nil, err
	}
	run, stored, err := a.loadRun(ctx, id)
	if err != nil {
		return nil, nil, err
	}
	file, err := a.configOf(ctx, stored)
	return file, run, err
}

func balanceRow(file *config.File, budgets []signoff.Budget, balance money.Balance) []string {
	b := budgets[slices.IndexFunc(budgets, func(b signoff.Budget) bool { return b.Name == balance.Budget })]
	name, period, spent := b.Name, balance.Period, string(balance.Spent)
	switch {
	case balance.Part != "":
		name += fmt.Sprintf(" (%s=%s)", b.SplitBy, balance.Part)
	case b.SplitBy != "":
		name += fmt.Sprintf(" (no %s)", b.SplitBy)
	}
	if b.Per == signoff.PerDay || b.Per == signoff.PerMonth {
		period += " from 00:00 " + cmp.Or(b.Zone, time.UTC).String()
	}
	if balance.Unpriced > 0 {
		spent += fmt.Sprintf(" and %s of unknown cost", plural(balance.Unpriced, "call"))
	}
	var over []string
	if coversTools(b) {
		over = append(over, map[bool]string{false: "ask", true: "deny"}[b.Deny])
	}
	if models := file.ModelsUnder(b); len(models) > 0 {
		over = append(over, "stop "+strings.Join(models, ", "))
	}
	return []string{escape.Brief(name, 80), period, string(balance.Limit), spent, string(balance.Left), strings.Join(over, "; ")}
}

func coversTools(b signoff.Budget) bool { return len(b.Tools) > 0 || len(b.Models) == 0 }

func (a *app) describeBudget(file *config.File, b signoff.Budget) {
	limit := fmt.Sprintf("%s per %s", b.Limit.Times(1), b.Per)
	if b.Per == signoff.InTotal {
		limit = fmt.Sprintf("%s in total", b.Limit.Times(1))
	}
	if b.SplitBy != "" {
		limit += ", for each " + escape.Line(b.SplitBy)
	}
	row := func(label, text string) { a.stdout.Say("  %-14s %s", label, escape.Line(text)) }
	a.stdout.Say("\n%s", a.stdout.Bold("budget "+escape.Line(b.Name)))
	if coversTools(b) {
		row("covers:", cmp.Or(strings.Join(b.Tools, ", "), "every tool with a cost"))
		row(map[bool]string{false: "asks over:", true: "denies over:"}[b.Deny], limit)
		if len(b.Approvers) > 0 {
			row("may pass it:", strings.Join(b.Approvers, ", "))
		}
	}
	if models := file.ModelsUnder(b); len(models) > 0 {
		row("counts:", "the turns of "+strings.Join(models, ", "))
		row("stops them at:", limit)
	}
	for _, part := range slices.Sorted(maps.Keys(b.Limits)) {
		row("own limit:", fmt.Sprintf("%s for %s=%s", b.Limits[part].Times(1), b.SplitBy, part))
	}
}
