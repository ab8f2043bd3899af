package config

import (
	"encoding/json"
	"slices"

	"github.com/signoff-go/signoff"
	"github.com/signoff-go/signoff/internal/expr"
	"github.com/signoff-go/signoff/internal/glob"
	"github.com/signoff-go/signoff/policy"
)

// Rules returns the file's.
func (f *File) Rules() []policy.Rule {
	return collect(f.rules, func(r *rule) policy.Rule { return r.Rule })
}

// CheckRule returns the mistake that a rule would be, were it in the file.
func (f *File) CheckRule(added policy.Rule) error {
	r := &rule{Rule: added, patterns: collect(added.Tools, func(name string) *node { return &node{kind: text, text: name} })}
	if added.When != "" {
		compiled, err := expr.Condition(added.When)
		if err != nil {
			return err
		}
		r.when = &expression{compiled, &node{kind: text, key: "when", text: added.When}}
	}
	return f.checkRule(r)
}

// Schema returns that of a tool's arguments, or nil if it is not known.
func (f *File) Schema(tool string) json.RawMessage {
	for _, t := range f.knownTools() {
		if t.name == tool {
			return t.Schema
		}
	}
	return nil
}

// BudgetOver names a budget that bounds a priced tool across runs, or returns "".
func (f *File) BudgetOver(tool string) string {
	i := slices.IndexFunc(f.budgets, func(b *budget) bool {
		return b.Per != signoff.PerRun && (coversAll(b.Budget) || glob.Match(tool, b.Tools...))
	})
	if i < 0 {
		return ""
	}
	return f.budgets[i].Name
}
