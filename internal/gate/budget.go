package gate

import (
	"cmp"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/signoff-go/signoff/internal/glob"
	"github.com/signoff-go/signoff/internal/journal"
	"github.com/signoff-go/signoff/internal/spelling"
	"github.com/signoff-go/signoff/money"
)

// Budget is signoff.Budget, which describes the fields.
type Budget struct {
	Name      string
	Tools     []string
	Limit     money.Amount
	Per       string
	Zone      *time.Location
	SplitBy   string
	Deny      bool
	Models    []string
	Limits    map[string]money.Amount
	Approvers []string
}

// Budgets returns those of all the rulebooks, each once. Two may still share a name.
func (r *Rules) Budgets() []Budget {
	all := slices.Clip(r.Books[0].Budgets)
	for _, book := range r.Books[1:] {
		for _, b := range book.Budgets {
			if !slices.ContainsFunc(all, b.equal) {
				all = append(all, b)
			}
		}
	}
	return all
}

func (b Budget) equal(o Budget) bool {
	sameAccounts := b.Name == o.Name && b.Per == o.Per && b.Zone.String() == o.Zone.String() && b.SplitBy == o.SplitBy
	sameLimits := b.Limit == o.Limit && maps.Equal(b.Limits, o.Limits) && b.Deny == o.Deny && slices.Equal(b.Approvers, o.Approvers)
	return sameAccounts && sameLimits && slices.Equal(b.Tools, o.Tools) && slices.Equal(b.Models, o.Models)
}

// passedBy returns a verdict with the quorum that it takes to pass the budget, if that names one.
func (b Budget) passedBy(v Verdict) Verdict {
	if len(b.Approvers) == 0 || b.Deny {
		return v
	}
	return v.WithQuorum(journal.Quorum{Approvers: b.Approvers})
}

// coversAll reports whether the budget is over every tool and model that has a price.
func (b Budget) coversAll() bool { return len(b.Tools)+len(b.Models) == 0 }

// limitOf returns the limit of one of the budget's parts, in millionths.
func (b Budget) limitOf(part string) int64 { return journal.Micros(cmp.Or(b.Limits[part], b.Limit)) }

// lists reports whether the budget names the call's tool, as models or as its server do.
func (b Budget) lists(c *journal.Call) bool {
	return glob.Match(c.Tool, b.Tools...) || c.ServerTool != "" && glob.Match(c.Server+"__"+c.ServerTool, b.Tools...)
}

func anyLists(budgets []Budget, c *journal.Call) bool {
	return slices.ContainsFunc(budgets, func(b Budget) bool { return b.lists(c) })
}

// Account returns the one that a run draws on at a time.
func (b Budget) Account(run string, data map[string]string, now time.Time) journal.Account {
	account := journal.Account{Budget: b.Name, Period: journal.PeriodAt(b.Per, run, now.In(cmp.Or(b.Zone, time.UTC)))}
	if b.SplitBy != "" {
		account.Part = journal.PartOf(data[b.SplitBy])
	}
	return account
}

// Balance returns how one of the budget's accounts stands.
func (b Budget) Balance(total journal.Total) money.Balance {
	limit := b.limitOf(total.Part)
	return money.Balance{
		Budget: b.Name, Deny: b.Deny, Period: total.Period, Part: total.Part, Unpriced: total.Unpriced, Over: total.Micros > limit,
		Limit: money.FromMicros(limit), Spent: money.FromMicros(total.Micros), Left: money.FromMicros(max(limit-total.Micros, 0)),
	}
}

// misspeltInBudget returns a name in a budget that seems to be meant for the call's tool, if no
// budget lists that. It cannot be an error, since a runner may serve other agents too.
func (t *threadGate) misspeltInBudget(c *journal.Call) (budget, name string) {
	budgets := t.Rules.Budgets()
	if t.Rules.NamesChecked || anyLists(budgets, c) {
		return "", ""
	}
	for _, b := range budgets {
		for _, name := range b.Tools {
			if resembles(name, c.Tool) && !t.anyToolMatches(name) {
				return b.Name, name
			}
		}
	}
	return "", ""
}

// resembles reports whether a name or a glob is a near miss of a tool's name.
func resembles(pattern, tool string) bool {
	// Of a glob such as "refunds_*", only what comes before the star can be compared.
	typed, isPrefix := strings.CutSuffix(pattern, "*")
	meant := []string{tool}
	for n := max(len(typed)-1, 1); isPrefix && n <= min(len(typed)+1, len(tool)); n++ {
		meant = append(meant, tool[:n])
	}
	return spelling.Guess(typed, meant) != ""
}

// anyToolMatches reports whether any tool of the run's agents matches a name or a glob.
func (t *threadGate) anyToolMatches(pattern string) bool {
	for name, agent := range t.Agents {
		if name == t.agent.Name {
			agent = t.agent // it has its toolsets' tools too
		}
		for tool := range agent.Tools {
			if glob.Match(tool, pattern) {
				return true
			}
		}
	}
	return false
}
