package suggest

import (
	"cmp"
	"slices"
)

const (
	// minForRange is how many different numbers make a range. Fewer are listed.
	minForRange = 5
	// maxSet bounds the values that one rule lists for a label.
	maxSet = 20
)

// guessValues proposes ranges of quantities and sets of labels. Calls with other labels are never
// taken together for a range, since 500 yen say nothing about 500 dollars.
func (t *toolHistory) guessValues() (guesses []Suggestion) {
	barred := map[string][]*example{}
	for _, e := range filter(t.barred, (*example).isReadable) {
		barred[e.likeness()] = append(barred[e.likeness()], e)
	}
	var groups, identical [][]*example
	for _, alike := range groupBy(filter(t.approved, (*example).isReadable), (*example).likeness) {
		against := barred[alike[0].likeness()]
		switch {
		case alike[0].indexesOf(quantity) != nil:
			groups = append(groups, stretch{approved: alike, barred: against}.split()...)
		case against == nil && decisions(alike) >= minPerValue:
			identical = append(identical, alike)
		}
	}
	groups = append(groups, joinSets(identical)...)
	slices.SortStableFunc(groups, func(a, b []*example) int { return len(b) - len(a) })
	for _, group := range groups {
		guesses = append(guesses, t.newSuggestion(termsFor(group), group))
	}
	return guesses
}

// termsFor returns the conditions that span some calls, whose facts differ only in their values.
func termsFor(calls []*example) (terms []string) {
	for i, f := range calls[0].facts {
		terms = append(terms, f.guards...)
		if f.subject == "" {
			continue
		}
		var values []string
		for _, e := range sortedBy(calls, i) {
			values = append(values, e.facts[i].literal)
		}
		values = slices.Compact(values)
		if f.kind == label || len(values) < minForRange {
			terms = append(terms, oneOf(f.subject, values))
		} else {
			terms = append(terms, f.subject+" >= "+values[0]+" && "+f.subject+" <= "+values[len(values)-1])
		}
	}
	return terms
}

func sortedBy(calls []*example, index int) []*example {
	return slices.SortedFunc(slices.Values(calls), func(a, b *example) int {
		return cmp.Or(cmp.Compare(a.facts[index].number, b.facts[index].number), cmp.Compare(a.facts[index].literal, b.facts[index].literal))
	})
}

// joinSets joins groups of identical calls that differ in one label. Two sets in one rule would
// pass pairs of values that were never seen together.
func joinSets(groups [][]*example) (joined [][]*example) {
	var mostFacts int
	for _, group := range groups {
		mostFacts = max(mostFacts, len(group[0].facts))
	}
	for len(groups) > 0 && len(joined) < maxRules {
		var best [][]*example
		for i := range mostFacts {
			largest := groupBy(groups, func(group []*example) string { return group[0].likenessBut(i) })[0]
			if len(largest) > len(best) {
				best = largest[:min(len(largest), maxSet)]
			}
		}
		joined = append(joined, slices.Concat(best...))
		groups = filter(groups, func(group []*example) bool {
			return !slices.ContainsFunc(best, func(taken []*example) bool { return taken[0] == group[0] })
		})
	}
	return joined
}

// A stretch holds calls that are alike but for their numbers.
type stretch struct {
	approved, barred []*example
	// These mean that a barred call is what ends it on that side.
	barredBelow, barredAbove bool
}

// split returns the groups of approved calls that span no barred one, and no wide gap.
func (s stretch) split() [][]*example {
	needed := MinDecisions
	if s.barredBelow && s.barredAbove {
		needed = minBetweenRefusals
	}
	if len(s.approved) < needed {
		return nil
	}
	quantities := s.approved[0].indexesOf(quantity)
	for _, i := range quantities {
		least, most := s.span(i)
		s.barred = filter(s.barred, func(e *example) bool { return e.facts[i].number >= least && e.facts[i].number <= most })
	}
	if len(s.barred) > 0 {
		below, above := s.around(s.barred[len(s.barred)/2], quantities)
		return slices.Concat(below.split(), above.split())
	}
	for _, i := range quantities {
		sorted := sortedBy(s.approved, i)
		if at := breakIn(sorted, i); at > 0 {
			below, above := s, s
			below.approved, above.approved = sorted[:at], sorted[at:]
			return slices.Concat(below.split(), above.split())
		}
	}
	if decisions(s.approved) < needed {
		return nil
	}
	return [][]*example{s.approved}
}

func (s stretch) span(index int) (least, most float64) {
	least, most = s.approved[0].facts[index].number, s.approved[0].facts[index].number
	for _, e := range s.approved {
		least, most = min(least, e.facts[index].number), max(most, e.facts[index].number)
	}
	return least, most
}

// around cuts the stretch at a barred call, along the quantity that keeps most calls together.
func (s stretch) around(barred *example, quantities []int) (below, above stretch) {
	below, above = s, s
	below.barredAbove, above.barredBelow = true, true
	kept := -1
	for _, i := range quantities {
		less := filter(s.approved, func(e *example) bool { return e.facts[i].number < barred.facts[i].number })
		more := filter(s.approved, func(e *example) bool { return e.facts[i].number > barred.facts[i].number })
		if larger := max(len(less), len(more)); larger > kept {
			below.approved, above.approved, kept = less, more, larger
		}
	}
	return below, above
}

// breakIn returns where sorted calls must be parted so that no range rests on a stray few, or 0. That is
// at Tukey's far fences, or else at a gap which is over half of their span.
func breakIn(sorted []*example, index int) int {
	number := func(i int) float64 { return sorted[i].facts[index].number }
	n := len(sorted)
	reach := 3 * (number(n*3/4) - number(n/4))
	lowFence, highFence := number(n/4)-reach, number(n*3/4)+reach
	for i := 1; i < n; i++ {
		crossesFence := number(i-1) < lowFence && number(i) >= lowFence || number(i-1) <= highFence && number(i) > highFence
		if crossesFence || 2*(number(i)-number(i-1)) > number(n-1)-number(0) {
			return i
		}
	}
	return 0
}
