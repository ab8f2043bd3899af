package inbox

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"time"

	"github.com/signoff-go/signoff"
	"github.com/signoff-go/signoff/internal/journal"
	"github.com/signoff-go/signoff/money"
)

// A budgetView is how a budget stands, and has stood.
type budgetView struct {
	signoff.Budget
	// Parts are the fullest of the present period, but for More others.
	Parts []balance
	More  int
	Chart chart
}

const mostParts = 12

// seesBudget reports whether the visitor has a part of the budget to themselves. What is
// shared with runs that they cannot see is not theirs to follow.
func (v *visitor) seesBudget(b signoff.Budget) bool {
	_, own := v.Data[b.SplitBy]
	return !v.confined() || b.Per == signoff.PerRun || own && len(v.Data) == 1
}

// totals returns the parts of a budget that the visitor can see, fullest first, and one at least.
func (v *visitor) totals(ctx context.Context, app string, b signoff.Budget, period string) ([]journal.Total, error) {
	account := journal.Account{Budget: b.Name, Period: period, Part: journal.PartOf(v.Data[b.SplitBy])}
	totals, err := v.Store().Totals(ctx, journal.Clean(app), account, len(v.Data) == 0 || b.Per == signoff.PerRun)
	if len(totals) == 0 {
		totals = []journal.Total{{Account: account}}
	}
	slices.SortFunc(totals, func(a, b journal.Total) int {
		return cmp.Or(cmp.Compare(b.Micros, a.Micros), strings.Compare(a.Part, b.Part))
	})
	return totals, err
}

// periodsOf names the last n days or months of a budget, latest first, or its one total.
func periodsOf(b signoff.Budget, now time.Time, n int) (periods []string) {
	year, month, day := now.In(cmp.Or(b.Zone, time.UTC)).Date()
	for i := range n {
		then := time.Date(year, month, day-i, 0, 0, 0, 0, time.UTC)
		if b.Per == signoff.PerMonth {
			then = time.Date(year, month-time.Month(i), 1, 0, 0, 0, 0, time.UTC)
		}
		periods = append(periods, journal.PeriodAt(string(b.Per), "", then))
	}
	return slices.Compact(periods)
}

func (b *inbox) budgets(r *request) error {
	q := r.scope()
	q.App, q.Newest, q.Limit = new(journal.Clean(b.runner.App)), true, 30
	heads, err := b.store.Heads(r.Context(), q)
	if err != nil {
		return err
	}
	var runs []string
	for _, h := range heads {
		runs = append(runs, h.ID)
	}
	var views []budgetView
	for _, budget := range r.budgets {
		if !r.seesBudget(budget) {
			continue
		}
		periods := map[signoff.Period][]string{signoff.PerRun: runs, signoff.PerMonth: periodsOf(budget, r.Now(), 12)}[budget.Per]
		if periods == nil && budget.Per != signoff.PerRun {
			periods = periodsOf(budget, r.Now(), 30)
		}
		view, err := b.viewBudget(r, budget, periods)
		if err != nil {
			return err
		}
		views = append(views, view)
	}
	r.live("/budgets", "")
	r.show("budgets", "Budgets", views)
	return nil
}

func (b *inbox) viewBudget(r *request, budget signoff.Budget, periods []string) (budgetView, error) {
	budget.Limit, budget.Per = budget.Limit.Times(1), cmp.Or(budget.Per, signoff.InTotal)
	view, limit := budgetView{Budget: budget}, journal.Micros(budget.Limit)
	spent := make([]int64, len(periods))
	for i, period := range periods {
		totals, err := r.totals(r.Context(), b.runner.App, budget, period)
		if err != nil {
			return view, err
		}
		for n, t := range totals {
			switch spent[i] += t.Micros; {
			case i > 0 || budget.Per == signoff.PerRun:
			case n >= mostParts:
				view.More++
			default:
				view.Parts = append(view.Parts, balance{money.Balance{
					Period: period, Part: t.Part, Limit: budget.Limit, Unpriced: t.Unpriced, Over: t.Micros > limit,
					Spent: money.FromMicros(t.Micros), Left: money.FromMicros(max(limit-t.Micros, 0)),
				}, newGauge(t.Micros, 0, limit)})
			}
		}
	}
	if budget.SplitBy != "" && len(r.Data) == 0 && budget.Per != signoff.PerRun {
		limit = 0 // the bars add up parts that each have the whole limit
	}
	if budget.Per != signoff.InTotal {
		view.Chart = newChart(periods, spent, limit)
	}
	return view, nil
}
