package signoff

import (
	"context"
	"slices"
	"strings"
)

// A Rulebook is a policy with its prices and budgets, for a program whose rules change while
// it runs: see [Runner.Rulebooks]. The fields are as those of a [Runner].
type Rulebook struct {
	// Version tells this rulebook from every other. When the versions in force change, calls
	// are priced anew, and workers bring the approvers of waiting calls up to date.
	Version string
	Policy  Policy
	Prices  func(context.Context, Call) (Money, error)
	Budgets []Budget
}

// rulebooks are those in force at one time. There is at least one.
type rulebooks []Rulebook

func (r *Runner) rulebooks() rulebooks { return r.RulebooksInForce() }

// RulebooksInForce returns those that a call has to pass now: what [Runner.Rulebooks] gives,
// or else one that holds the runner's own Policy, Prices and Budgets.
func (r *Runner) RulebooksInForce() []Rulebook {
	if r.Rulebooks != nil {
		if books := r.Rulebooks(); len(books) > 0 {
			return books
		}
	}
	return rulebooks{{Policy: r.Policy, Prices: r.Prices, Budgets: r.Budgets}}
}

func (books rulebooks) version() string {
	versions := make([]string, len(books))
	for i, book := range books {
		versions[i] = book.Version
	}
	return strings.Join(versions, "\x00")
}

func (books rulebooks) check(hasLedger bool) error {
	for _, book := range books {
		if err := budgets(book.Budgets).check(hasLedger); err != nil {
			return err
		}
	}
	return nil
}

// oversee reports whether more than their own rules may have a say on an agent's calls.
func (books rulebooks) oversee() bool {
	return slices.ContainsFunc(books, func(b Rulebook) bool { return b.Policy != nil || b.Prices != nil || len(b.Budgets) > 0 })
}

// budgets returns those of all the rulebooks, each once. Two may still share a name.
func (books rulebooks) budgets() budgets {
	all := budgets(slices.Clip(books[0].Budgets))
	for _, book := range books[1:] {
		for _, b := range book.Budgets {
			if !slices.ContainsFunc(all, b.equal) {
				all = append(all, b)
			}
		}
	}
	return all
}

// BudgetsInForce returns the budgets that a call has to fit now: the runner's, or those of
// its rulebooks. Of several with one name, it returns the one with the lowest limit.
func (r *Runner) BudgetsInForce() []Budget {
	var all []Budget
	for _, b := range r.rulebooks().budgets() {
		i := slices.IndexFunc(all, func(o Budget) bool { return o.Name == b.Name })
		if i < 0 {
			all = append(all, b)
		} else if b.stricterThan(all[i]) {
			all[i] = b
		}
	}
	return all
}
