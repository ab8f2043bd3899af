//go:build unix

package main

import (
	"context"
	"errors"
	"fmt"
	"math"
	"strconv"

	"github.com/signoff-go/signoff"
	"github.com/signoff-go/signoff/internal/journal"
	"github.com/signoff-go/signoff/ledger"
)

// Under a budget, a payment costs its amount in cents, and every thirteenth is declined
// with no effect. Each part of the budget covers a stretch of invoices, and has room for
// about two thirds of them.

func cents(n int) signoff.Money { return signoff.Money("0.01").Times(int64(n)) }

func (o options) declined(invoice int) bool { return o.pots > 0 && invoice%13 == 5 }

func (o options) potOf(invoice int) string { return strconv.Itoa(invoice * o.pots / invoices(o.calls)) }

func (o options) limit() int { return 55 * o.calls / o.pots }

func (o options) budgets() []signoff.Budget {
	if o.pots == 0 {
		return nil
	}
	return []signoff.Budget{{Name: "payments", Limit: cents(o.limit()), SplitBy: "pot", Deny: true}}
}

// auditBudget holds the ledger's totals against the limit, and against the effects that
// were counted outside it.
func auditBudget(ctx context.Context, l *ledger.Ledger, o options) error {
	if o.pots == 0 {
		return nil
	}
	effects, errEffects := notes(o.dir, "effects")
	calls, errCalls := l.Calls(ctx, ledger.Filter{})
	balances, errBalances := (&signoff.Runner{Ledger: l, Budgets: o.budgets()}).Balances(ctx, nil)
	if err := errors.Join(errEffects, errCalls, errBalances); err != nil {
		return err
	}
	paid, expected := map[string]int{}, map[string]int{} // by part
	var known, unknown, denied int
	for _, call := range calls {
		invoice, _ := strconv.Atoi(call.Data["invoice"])
		effect := 0
		for _, amount := range effects[invoice] {
			effect += amount
		}
		paid[o.potOf(invoice)] += effect
		switch {
		case call.State == ledger.Unknown:
			effect = amount(invoice)
			unknown += effect
		case call.Rule != "":
			denied++
			fallthrough
		default:
			known += effect
		}
		expected[o.potOf(invoice)] += effect
	}
	var spent, over, unequal int
	for _, b := range balances {
		spent += int(journal.Micros(b.Spent) / 10_000)
		if b.Over || paid[b.Part] > o.limit() {
			over++
		}
		if b.Spent != cents(expected[b.Part]) {
			unequal++
		}
	}
	fmt.Printf(`a limit of %s in each of %d parts denied %d calls
the ledger counts %s; outside it are effects of %s, and %s is unknown
parts past their limit:        %d
parts whose total is wrong:    %d
`, cents(o.limit()), o.pots, denied, cents(spent), cents(known), cents(unknown), over, unequal)
	switch {
	case over+unequal > 0 || spent != known+unknown:
		return errors.New("the budget is broken")
	case denied == 0:
		return errors.New("the budget was never reached, so nothing was tested")
	}
	return nil
}

// ignoreCeilings is the fault that reserving in the claim's commit exists to prevent.
func ignoreCeilings(changes []journal.Change, commit func() error) error {
	for _, change := range changes {
		for i := range change.Charges {
			change.Charges[i].Ceiling = math.MaxInt64
		}
	}
	return commit()
}
