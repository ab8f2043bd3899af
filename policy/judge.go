package policy

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/signoff-go/signoff"
	"github.com/signoff-go/signoff/internal/glob"
	"github.com/signoff-go/signoff/internal/traits"
)

type ruleSet []rule

// A trial gathers what the rules say of one call.
type trial struct {
	reading
	subjects []subject

	// applying holds the rules that are about its tool, and concerned those that ask, or may.
	applying, concerned []*rule
	// met identifies the ask rules that hold.
	met []string
	// Each of these is the rule that speaks for its kind. One that is unsure would have had a say,
	// if the command line had been plain.
	asking, confirming, broken, unsure *rule
	failure                            error
	// allowing holds the rule that allows the call or, for a shell's line, each of its steps.
	allowing []*rule
}

func (rules ruleSet) judge(ctx context.Context, call signoff.Call) (signoff.Verdict, error) {
	t := trial{reading: readingOf(ctx, call)}
	t.subjects, t.allowing = t.all(), make([]*rule, max(len(t.steps), 1))
	for i := range rules {
		r := &rules[i]
		if r.Then == Allow {
			t.tryAllow(ctx, r)
			continue
		}
		if t.tryAgainst(ctx, r) && r.Then == Deny {
			return signoff.Deny(r.reason("denies")).Named(r.Name), nil
		}
	}
	v := t.verdict(ctx)
	if t.broken != nil {
		return v, traits.ConditionError{Err: fmt.Errorf("%s: %w", t.broken.Name, t.failure)}
	}
	return v, nil
}

func (t *trial) noteFailure(r *rule, err error) {
	if err != nil && t.broken == nil {
		t.broken, t.failure = r, err
	}
}

// tryAllow notes what a rule lets through.
func (t *trial) tryAllow(ctx context.Context, r *rule) {
	if !glob.MatchAny(t.whole.names, r.Tools...) {
		return
	}
	if r.Then == Allow {
		t.applying = append(t.applying, r)
	}
	for i, s := range t.steps {
		passes, err := s.passes(ctx, r)
		t.noteFailure(r, err)
		if passes {
			t.allowing[i] = cmp.Or(t.allowing[i], r)
		}
	}
	if t.confined || t.whole.line != nil && !t.opaque() {
		return
	}
	holds := r.readsArgv && t.opaque()
	if !holds {
		var err error
		holds, err = r.matches(ctx, t.whole)
		t.noteFailure(r, err)
	}
	switch {
	case holds && t.opaque():
		t.unsure = cmp.Or(t.unsure, r)
	case holds:
		t.allowing[0] = cmp.Or(t.allowing[0], r)
	}
}

// tryAgainst notes what a rule that denies, asks or confirms says, and reports whether it holds.
func (t *trial) tryAgainst(ctx context.Context, r *rule) bool {
	applies, holds, err := r.try(ctx, t.subjects)
	if !applies {
		return false
	}
	t.applying = append(t.applying, r)
	t.noteFailure(r, err)
	unsure := !holds && r.readsArgv && t.opaque() && !t.confined && !t.seenThrough()
	if unsure {
		t.unsure = cmp.Or(t.unsure, r)
	}
	mayHold := holds || err != nil || unsure
	switch {
	case r.Then == Confirm && mayHold:
		t.confirming = cmp.Or(t.confirming, r)
		if holds { // it spares the call an approval only where an allow rule would
			t.tryAllow(ctx, r)
		}
	case r.Then == Ask && mayHold:
		t.concerned = append(t.concerned, r)
	}
	if r.Then == Ask && holds {
		t.met = append(t.met, r.id)
		if t.asking == nil || r.votes() && !t.asking.votes() { // its reason explains the vote
			t.asking = r
		}
	}
	return holds
}

func (t *trial) allowed() bool { return !slices.Contains(t.allowing, nil) }

func (t *trial) verdict(ctx context.Context) (v signoff.Verdict) {
	switch {
	case t.broken != nil:
		v = t.markWhere(ctx, v.Named(t.broken.Name), t.broken)
	case t.asking != nil:
		v = t.markWhere(ctx, signoff.Ask(t.asking.reason("asks about")).Named(t.asking.Name), t.asking)
	case t.allowed():
		v = t.allowance()
	case t.unsure != nil:
		v = t.markUnallowed(signoff.Ask("no rule allows a command with expansions, assignments or redirections").Named(t.unsure.Name))
	default:
		v = t.markUnallowed(v)
	}
	if t.confirming != nil {
		if v.Allows() {
			v = v.Named(t.confirming.Name)
		}
		v = v.AndConfirm(t.confirming.Reason)
	}
	for _, r := range t.concerned {
		v = v.AlsoNamed(r.Name).RemindsEvery(r.Remind)
		if r.votes() {
			v = v.NeedsQuorum(r.quorum())
		}
	}
	return v.Matching(t.met...)
}

// allowance returns the verdict on a call that is allowed. That also rests on the arguments which
// kept the other rules from denying it, or from asking.
func (t *trial) allowance() signoff.Verdict {
	var names, read []string
	known := true
	for _, r := range t.applying {
		allows := slices.Contains(t.allowing, r)
		if allows {
			names = append(names, r.allowing)
		}
		if r.when != nil && (allows || r.Then != Allow) {
			arguments, told := r.when.Arguments()
			read, known = append(read, arguments...), known && told
		}
	}
	v := signoff.Allow().Named(strings.Join(names, " and "))
	if !known {
		return v
	}
	return v.Reading(read...)
}

// markWhere marks the steps for which a rule holds, or may.
func (t *trial) markWhere(ctx context.Context, v signoff.Verdict, r *rule) signoff.Verdict {
	return t.mark(v, func(i int) bool {
		holds, err := r.matches(ctx, t.steps[i].subject)
		return holds && r.Then != Allow || err != nil
	})
}

func (t *trial) markUnallowed(v signoff.Verdict) signoff.Verdict {
	return t.mark(v, func(i int) bool { return t.allowing[i] == nil })
}

// mark marks some of a line's steps. To mark all would say nothing.
func (t *trial) mark(unmarked signoff.Verdict, asks func(step int) bool) signoff.Verdict {
	v, count := unmarked, 0
	for i, s := range t.steps {
		if asks(i) {
			v, count = v.Marking(s.Start, s.End), count+1
		}
	}
	if count == len(t.steps) {
		return unmarked
	}
	return v
}

// try holds a rule that denies, asks or confirms against a call and all that it amounts to. An
// error counts only if the rule holds for none.
func (r *rule) try(ctx context.Context, subjects []subject) (applies, holds bool, failure error) {
	for _, s := range subjects {
		if !glob.MatchAny(s.names, r.Tools...) || s.onlyForDenies && r.Then != Deny {
			continue
		}
		matches, err := r.matches(ctx, s)
		if matches {
			return true, true, nil
		}
		applies, failure = true, cmp.Or(failure, err)
	}
	return applies, false, failure
}

func (r *rule) matches(ctx context.Context, s subject) (bool, error) {
	switch {
	case r.when == nil:
		return true, nil
	case s.line == nil || !r.readsArgv:
		return r.when.Holds(ctx, s.facts)
	}
	return s.line.runs(ctx, r.when, s.facts)
}
