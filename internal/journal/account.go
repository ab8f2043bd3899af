package journal

import (
	"context"
	"maps"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/signoff-go/signoff/internal/ids"
)

// An Account is where one of an app's budgets counts what is spent: in a period,
// and for one value of the data that it is split by.
type Account struct {
	Budget string `json:"budget"`
	// Period is a run's id if the budget is per run.
	Period string `json:"period"`
	Part   string `json:"part,omitzero"`
}

// PeriodAt names the period that a budget per run, day, month or total counts in.
func PeriodAt(per, run string, now time.Time) string {
	switch per {
	case "run":
		return run
	case "day":
		return now.Format(time.DateOnly)
	case "month":
		return now.Format("2006-01")
	}
	return "total"
}

// PartOf returns a value of a run's data without the character that PostgreSQL cannot store.
func PartOf(value string) string { return strings.ReplaceAll(value, "\x00", "\uFFFD") }

// A Total is what an account holds, or what is added to it.
type Total struct {
	App string
	Account
	// Micros is the money, and Unpriced counts the holds that have no amount.
	Micros   int64
	Unpriced int
}

// ID identifies the account among all apps'.
func (t *Total) ID() string { return ids.Sum("account", t.App, t.Budget, t.Period, t.Part) }

// A Charge adds to an account, if that holds no more than Ceiling beforehand.
type Charge struct {
	Total
	Ceiling int64
}

// charges gathers, by account, what a commit adds.
type charges map[Account]*Charge

func (all charges) of(app string, a Account) *Charge {
	if all[a] == nil {
		all[a] = &Charge{Total{App: app, Account: a}, math.MaxInt64}
	}
	return all[a]
}

// add counts a call's holds n times. Doing so with -1 before an event and 1 after
// it keeps the accounts equal to the sum of the folds.
func (all charges) add(c *Call, n int) {
	if c == nil {
		return
	}
	all.addGrants(c, n)
	for _, h := range c.Holds {
		if !c.counts(h) {
			continue
		}
		for _, a := range h.Accounts {
			charge := all.of(c.App, a)
			if charge.Micros += int64(n) * Micros(h.Cost); h.Cost == "" {
				charge.Unpriced += n
			}
		}
	}
}

// addTurn counts an event if it is a priced model's turn.
func (all charges) addTurn(app string, e *Event) {
	if e.isPricedTurn() {
		for _, a := range e.Reserve.Accounts {
			all.of(app, a).Micros += Micros(e.Reserve.Cost)
		}
	}
}

// charges returns all that the run has added to accounts.
func (r *Run) charges() []Charge {
	all := charges{}
	for _, c := range r.Calls {
		all.add(c, 1)
	}
	for _, rec := range r.Records {
		all.addTurn(r.App, rec.event)
	}
	return all.list()
}

func (all charges) list() (list []Charge) {
	for charge := range maps.Values(all) {
		if charge.Micros != 0 || charge.Unpriced != 0 || charge.Ceiling != math.MaxInt64 {
			list = append(list, *charge)
		}
	}
	return list
}

// Charges returns the changes' charges in one order, so that writers cannot deadlock.
func Charges(changes []Change) (all []Charge) {
	for _, change := range changes {
		all = append(all, change.Charges...)
	}
	slices.SortStableFunc(all, func(a, b Charge) int { return strings.Compare(a.ID(), b.ID()) })
	return all
}

// Total returns what an account will hold after this commit, unless another gets in
// first. If the store cannot be read, the commit fails.
func (tx *Tx) Total(ctx context.Context, a Account) Total {
	total, read := tx.totals[a]
	if !read {
		found, err := tx.store.Totals(ctx, tx.App, a, false)
		if total = (Total{App: tx.App, Account: a}); err != nil && tx.err == nil {
			tx.err = err
		} else if len(found) > 0 {
			total = found[0]
		}
		tx.totals[a] = total
	}
	if charge := tx.charges[a]; charge != nil {
		total.Micros, total.Unpriced = total.Micros+charge.Micros, total.Unpriced+charge.Unpriced
	}
	return total
}

// RequireWithin makes the commit depend on its events so far leaving an account within limit.
func (tx *Tx) RequireWithin(a Account, limit int64) {
	charge := tx.charges.of(tx.App, a)
	charge.Ceiling = min(charge.Ceiling, limit-charge.Micros)
}
