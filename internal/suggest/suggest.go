// Package suggest proposes allow rules from what people have decided.
//
// It only guesses at conditions. What a rule passes and spares is learnt by replaying the history
// through the real policy, and a guess that fails there is dropped.
package suggest

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/signoff-go/signoff/internal/ids"
	"github.com/signoff-go/signoff/ledger"
	"github.com/signoff-go/signoff/money"
	"github.com/signoff-go/signoff/policy"
)

// How many separate approvals it takes.
const (
	// MinDecisions is for a rule.
	MinDecisions = 10
	// minPerValue is for each value in a set.
	minPerValue = 6
	// minBetweenRefusals is for a range with a refusal on either side. Where people often say no,
	// shorter stretches of approvals come about by chance.
	minBetweenRefusals = 30
)

// maxRules bounds the rules that are tried for one tool, since each call is replayed against all.
const maxRules = 100

// A Judge returns what the gate would make of a past call, as signoff.Runner.Explain does.
type Judge func(ctx context.Context, past ledger.Call) (ledger.Call, error)

// A Setup is the agents, tools and rules that the suggestions are for.
type Setup interface {
	// With judges by the present rules and these, and Only by these alone. Both leave budgets aside,
	// and fail if a rule would not load.
	With(rules ...policy.Rule) (Judge, error)
	Only(rules ...policy.Rule) (Judge, error)
	// Schema returns that of a tool's arguments, or nil.
	Schema(tool string) json.RawMessage
	// BudgetOver names a budget that bounds a tool across runs, if there is one.
	BudgetOver(tool string) string
}

// A Report holds what is suggested, and what stood in the way of more.
type Report struct {
	Suggestions []Suggestion
	// Budgets are for the priced tools among them that have none.
	Budgets []Budget
	// Approved counts the approvals in the history, and Spared those that would not have been asked for.
	Approved, Spared int
	Obstacles        []Obstacle
}

// A Suggestion is an allow rule, and its evidence.
type Suggestion struct {
	Name string `json:"rule"`
	Tool string `json:"tool"`
	// Terms must all hold.
	Terms []string `json:"-"`
	// Spared counts the approved calls that it would have passed. A shell's line may take several
	// rules, and then counts for each. Decisions counts them without repeats.
	Spared    int       `json:"spared"`
	Decisions int       `json:"decisions"`
	Approvers []string  `json:"approvers"`
	First     time.Time `json:"first"`
	Last      time.Time `json:"last"`
	// Calls are the ids of the latest few.
	Calls []string `json:"calls"`
	// Refused counts the tool's rejected and edited calls, none of which it passes.
	Refused int `json:"refused"`
	// Budget names the one that bounds it, if it is priced.
	Budget string `json:"budget,omitempty"`

	priced bool
}

// Rule returns the suggestion as a policy takes it.
func (s *Suggestion) Rule() policy.Rule {
	return policy.Rule{Name: s.Name, Tools: []string{s.Tool}, When: strings.Join(s.Terms, " && "), Then: policy.Allow}
}

// A Budget is a limit per day on one tool.
type Budget struct {
	Name, Tool string
	Limit      money.Amount
}

// An Obstacle keeps approved calls of a tool from being spared.
type Obstacle struct {
	Tool  string `json:"tool"`
	Calls int    `json:"calls"`
	// Either Rule asks about them, which no allow rule can change, or they have an Argument that is
	// Secret or seldom the same.
	Rule     string `json:"rule,omitempty"`
	Argument string `json:"argument,omitempty"`
	Secret   bool   `json:"secret,omitempty"`
}

// Suggest proposes rules for a history, which it uses up. They fix every argument but those that
// free names, as in "refund.order". It can also name a key of the runs' data, as in "data.tenant".
func (h *History) Suggest(ctx context.Context, setup Setup, free []string) (Report, error) {
	var report Report
	tools := slices.SortedFunc(maps.Values(h.tools), func(a, b *toolHistory) int { return cmp.Compare(a.name, b.name) })
	for _, t := range tools {
		report.Approved += len(t.approved)
		beaten, err := t.keepSparable(ctx, setup)
		if err != nil {
			return Report{}, err
		}
		report.Obstacles = append(report.Obstacles, beaten...)
		h.learnSecrets(t)
	}
	isSecret := h.secretFinder()
	for _, t := range tools {
		if len(t.approved) == 0 {
			continue
		}
		report.Obstacles = append(report.Obstacles, t.describe(setup.Schema(t.name), free, isSecret)...)
		guesses, err := t.guess(ctx, setup, isSecret)
		if err != nil {
			return Report{}, err
		}
		kept, spared, err := t.verify(ctx, setup, guesses)
		if err != nil {
			return Report{}, err
		}
		report.Budgets = append(report.Budgets, t.budgetsFor(kept, setup)...)
		report.Suggestions, report.Spared = append(report.Suggestions, kept...), report.Spared+spared
	}
	slices.SortStableFunc(report.Suggestions, func(a, b Suggestion) int { return b.Spared - a.Spared })
	return report, nil
}

// guess returns rules that may pass approved calls alone. Of two that pass the same, the wider comes first.
func (t *toolHistory) guess(ctx context.Context, setup Setup, isSecret func(string) bool) ([]Suggestion, error) {
	if !t.approved[0].Shell {
		return t.guessValues(), nil
	}
	return t.guessCommands(ctx, setup, isSecret)
}

// newSuggestion makes a rule of terms that these calls meet. Its name changes only with its meaning.
func (t *toolHistory) newSuggestion(terms []string, evidence []*example) Suggestion {
	s := Suggestion{Tool: t.name, Terms: slices.Clip(terms), priced: slices.ContainsFunc(evidence, func(e *example) bool { return e.Priced })}
	if s.priced && !costIsAnArgument(evidence) {
		dearest := slices.MaxFunc(evidence, func(a, b *example) int { return cmp.Compare(micros(a.Cost), micros(b.Cost)) })
		s.Terms = append(s.Terms, fmt.Sprintf("cost <= %s", money.FromMicros(micros(dearest.Cost))))
	}
	s.Name = fmt.Sprintf("suggested %s %.6s", t.name, ids.Sum(s.Terms...))
	return s
}

// costIsAnArgument reports whether bounding the calls' quantities has bounded their cost.
func costIsAnArgument(evidence []*example) bool {
	for _, quantity := range evidence[0].indexesOf(quantity) {
		differs := func(e *example) bool { return e.facts[quantity].number != float64(micros(e.Cost))/1e6 }
		if !slices.ContainsFunc(evidence, differs) {
			return true
		}
	}
	return false
}

// budgetsFor puts the priced suggestions under a budget, and returns that if it is new. Its limit is
// what the tool cost on its dearest day, so it would have added no prompt.
func (t *toolHistory) budgetsFor(suggestions []Suggestion, setup Setup) (added []Budget) {
	for i := range suggestions {
		if !suggestions[i].priced {
			continue
		}
		if suggestions[i].Budget = setup.BudgetOver(t.name); suggestions[i].Budget == "" {
			added = []Budget{{Name: "suggested " + t.name, Tool: t.name, Limit: t.dearestDay()}}
			suggestions[i].Budget = added[0].Name
		}
	}
	return added
}

// micros returns 0 for an amount that is not known.
func micros(amount money.Amount) int64 {
	n, _ := amount.Micros()
	return n
}
