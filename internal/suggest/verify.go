package suggest

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strings"

	"github.com/signoff-go/signoff/ledger"
	"github.com/signoff-go/signoff/policy"
)

func (t *toolHistory) allowWhen(condition string) policy.Rule {
	return policy.Rule{Tools: []string{t.name}, When: condition, Then: policy.Allow}
}

// keepSparable keeps the approved calls that ask today, and that some allow rule could pass. It
// returns the rules that ask about many of the others.
func (t *toolHistory) keepSparable(ctx context.Context, setup Setup) (beaten []Obstacle, _ error) {
	approved := t.approved
	t.approved = nil
	present, err := setup.With()
	if err != nil {
		return nil, err
	}
	widest, gone := setup.With(t.allowWhen(""), t.allowWhen("reads_only"))
	if gone != nil || strings.ContainsAny(t.name, `*?[\`) { // no rule can name just this tool
		return nil, nil //nolint:nilerr // a tool that is gone is no mistake
	}
	asking := map[string]int{}
	for _, e := range approved {
		now, err := present(ctx, e.Call)
		if err != nil {
			return nil, err
		}
		t.addSecretArgs(now.SecretArgs)
		if now.State != ledger.Pending {
			continue
		}
		atBest, err := widest(ctx, e.Call)
		switch {
		case err != nil:
			return nil, err
		case atBest.State == ledger.Approved:
			e.Priced, e.Shell = now.Priced, now.Shell
			if e.Cost == "" || micros(now.Cost) < micros(e.Cost) { // nobody approved a price that has risen since
				e.Cost = now.Cost
			}
			t.approved = append(t.approved, e)
		case now.Rule != "" && now.Rule == atBest.Rule:
			asking[now.Rule]++
		}
	}
	for _, rule := range slices.Sorted(maps.Keys(asking)) {
		if asking[rule] >= MinDecisions {
			beaten = append(beaten, Obstacle{Tool: t.name, Calls: asking[rule], Rule: rule})
		}
	}
	return beaten, nil
}

// verify returns the guesses that pass no barred call and spare enough, with their evidence, and
// how many calls they spare together.
func (t *toolHistory) verify(ctx context.Context, setup Setup, guesses []Suggestion) (kept []Suggestion, spared int, err error) {
	for _, s := range guesses {
		if _, err := setup.Only(s.Rule()); err == nil && len(kept) < maxRules {
			kept = append(kept, s)
		}
	}
	// Rules work together on a shell's line, so to drop one changes what the others pass.
	for tried := -1; len(kept) > 0 && len(kept) != tried; {
		tried = len(kept)
		if kept, err = t.withoutLeaks(ctx, setup, kept); err != nil {
			return nil, 0, err
		}
		if spared, err = t.addEvidence(ctx, setup, kept); err != nil {
			return nil, 0, err
		}
		kept = slices.DeleteFunc(kept, func(s Suggestion) bool { return s.Decisions < MinDecisions })
	}
	if len(kept) == 0 {
		return nil, 0, nil
	}
	return kept, spared, nil
}

func rulesOf(suggestions []Suggestion) (rules []policy.Rule) {
	for _, s := range suggestions {
		rules = append(rules, s.Rule())
	}
	return rules
}

// A trial tells whether some suggestions would ease a call's way.
type trial struct{ alone, added, present Judge }

func newTrial(setup Setup, suggestions []Suggestion) (trial, error) {
	alone, aloneErr := setup.Only(rulesOf(suggestions)...)
	added, addedErr := setup.With(rulesOf(suggestions)...)
	present, presentErr := setup.With()
	return trial{alone, added, present}, cmp.Or(aloneErr, addedErr, presentErr)
}

// leaks tries the rules alone too, so that they do not lean on an ask rule that may be removed.
func (t trial) leaks(ctx context.Context, call ledger.Call) (bool, error) {
	alone, err := t.alone(ctx, call)
	if err != nil || alone.State == ledger.Approved {
		return true, err
	}
	added, err := t.added(ctx, call)
	if err != nil || !passesApprovers(added) {
		return false, err
	}
	present, err := t.present(ctx, call)
	return !passesApprovers(present), err
}

func passesApprovers(verdict ledger.Call) bool {
	return verdict.State == ledger.Approved || verdict.ConfirmOnly
}

// withoutLeaks drops, for each barred call that the suggestions pass, the last that this takes.
func (t *toolHistory) withoutLeaks(ctx context.Context, setup Setup, suggestions []Suggestion) ([]Suggestion, error) {
	all, err := newTrial(setup, suggestions)
	for i := 0; i < len(t.barred) && len(suggestions) > 0 && err == nil; {
		var leaks bool
		if leaks, err = all.leaks(ctx, t.barred[i].Call); !leaks || err != nil {
			i++
			continue
		}
		var culprit int
		if culprit, err = firstToLeak(ctx, setup, suggestions, t.barred[i].Call); err == nil {
			suggestions = slices.Delete(suggestions, culprit, culprit+1)
			all, err = newTrial(setup, suggestions)
		}
	}
	return suggestions, err
}

// firstToLeak bisects suggestions that pass a call, for the one with which they begin to.
func firstToLeak(ctx context.Context, setup Setup, suggestions []Suggestion, call ledger.Call) (int, error) {
	low, high := 0, len(suggestions)-1
	for low < high {
		middle := (low + high) / 2
		some, err := newTrial(setup, suggestions[:middle+1])
		if err != nil {
			return 0, err
		}
		leaks, err := some.leaks(ctx, call)
		switch {
		case err != nil:
			return 0, err
		case leaks:
			high = middle
		default:
			low = middle + 1
		}
	}
	return low, nil
}

// addEvidence gives each suggestion the approved calls that the policy passes in its name, and
// returns how many it passes in all.
func (t *toolHistory) addEvidence(ctx context.Context, setup Setup, suggestions []Suggestion) (spared int, _ error) {
	judge, err := setup.With(rulesOf(suggestions)...)
	if err != nil {
		return 0, err
	}
	evidence := make([][]*example, len(suggestions))
	for _, e := range t.approved {
		verdict, err := judge(ctx, e.Call)
		if err != nil {
			return 0, err
		}
		if verdict.State != ledger.Approved {
			continue
		}
		spared++
		for i, s := range suggestions {
			if strings.Contains(verdict.Rule, s.Name) {
				evidence[i] = append(evidence[i], e)
			}
		}
	}
	for i := range suggestions {
		suggestions[i].setEvidence(evidence[i])
		suggestions[i].Refused = t.refused
	}
	return spared, nil
}

// setEvidence takes calls in the order in which they were made.
func (s *Suggestion) setEvidence(calls []*example) {
	const shown = 3
	s.Spared, s.Decisions, s.Calls = len(calls), decisions(calls), nil
	approvers := map[string]bool{}
	for i, e := range calls {
		approvers[e.DecidedBy] = true
		s.First, s.Last = calls[0].RequestedAt, e.RequestedAt
		if i >= len(calls)-shown {
			s.Calls = append(s.Calls, e.ID)
		}
	}
	s.Approvers = slices.Sorted(maps.Keys(approvers))
}
