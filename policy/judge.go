package policy

import (
	"cmp"
	"context"
	"fmt"

	"github.com/signoff-go/signoff"
	"github.com/signoff-go/signoff/internal/expr"
	"github.com/signoff-go/signoff/internal/glob"
	"github.com/signoff-go/signoff/internal/traits"
)

type ruleSet []rule

// A subject is a call, as rules read it.
type subject struct {
	names []string
	facts *expr.Facts
	line  *commandLine // nil unless the tool is a shell
	// onlyForDenies means that no rule asks on its account.
	onlyForDenies bool
}

func subjectOf(call signoff.Call) subject {
	tool := expr.Tool{Name: call.Tool, Server: call.Server, ServerTool: call.ServerTool}
	return subject{names: tool.Names(), facts: expr.About(call), line: commandLineOf(call)}
}

// subjectsOf returns a call, and then those that it amounts to. The requester of an agent's call
// is the agent's owner, but a rule that would stop the agent under its own name still does.
func subjectsOf(call signoff.Call) []subject {
	subjects := append([]subject{subjectOf(call)}, impliedBy(call)...)
	if call.ForOwner {
		call.ForOwner = false
		subjects = append(subjects, subjectsOf(call)...)
	}
	return subjects
}

func (rules ruleSet) judge(ctx context.Context, call signoff.Call) (signoff.Verdict, error) {
	subjects := subjectsOf(call)
	compound := subjects[0].line.compound()

	var allowing, confirming, asking, broken, unsure *rule
	var applying, concerned []*rule
	var met []string
	var failure error
	for i := range rules {
		r := &rules[i]
		applies, holds, err := r.try(ctx, subjects)
		if !applies {
			continue
		}
		applying = append(applying, r)
		mayHold := holds || err != nil || compound && r.readsArgv
		if r.Then == Ask && mayHold {
			concerned = append(concerned, r)
		}
		if r.Then == Confirm {
			if mayHold {
				confirming = cmp.Or(confirming, r)
			}
			// It spares the call an approval only where an allow rule would.
			if holds {
				_, holds, err = r.asAllow().try(ctx, subjects)
			}
		}
		switch {
		case holds && r.Then == Deny:
			return signoff.Deny(r.reason("denies")).Named(r.Name), nil
		case holds && r.Then == Ask:
			met = append(met, r.id)
			if asking == nil || r.votes() && !asking.votes() { // its reason explains the vote
				asking = r
			}
		case err != nil:
			broken, failure = cmp.Or(broken, r), cmp.Or(failure, err)
		case compound && (holds || r.readsArgv):
			unsure = cmp.Or(unsure, r)
		case holds:
			allowing = cmp.Or(allowing, r)
		}
	}

	var v signoff.Verdict
	switch {
	case broken != nil:
		v, failure = v.Named(broken.Name), traits.ConditionError{Err: fmt.Errorf("%s: %w", broken.Name, failure)}
	case asking != nil:
		v = signoff.Ask(asking.reason("asks about")).Named(asking.Name)
	case unsure != nil:
		v = signoff.Ask("no rule allows a compound command, or one with expansions").Named(unsure.Name)
	case allowing != nil:
		v = allowance(allowing, applying)
	}
	if confirming != nil {
		if v.Allows() {
			v = v.Named(confirming.Name)
		}
		v = v.AndConfirm(confirming.Reason)
	}
	for _, r := range concerned {
		v = v.AlsoNamed(r.Name).RemindsEvery(r.Remind)
		if r.votes() {
			v = v.NeedsQuorum(r.quorum())
		}
	}
	return v.Matching(met...), failure
}

func (r *rule) asAllow() *rule {
	allow := *r
	allow.Then = Allow
	return &allow
}

// allowance returns the verdict of the rule that allows a call. That also rests on the arguments
// which kept the other rules from denying it, or from asking.
func allowance(allowing *rule, applying []*rule) signoff.Verdict {
	v := signoff.Allow().Named(allowing.allowing)
	var read []string
	for _, r := range applying {
		if r.when == nil || r.Then == Allow && r != allowing {
			continue
		}
		arguments, known := r.when.Arguments()
		if !known {
			return v
		}
		read = append(read, arguments...)
	}
	return v.Reading(read...)
}

// try holds the rule against a call, which is the first of the subjects, and against the
// calls that it amounts to. Those can only count against it. An error counts only if the
// rule holds for none.
func (r *rule) try(ctx context.Context, subjects []subject) (applies, holds bool, failure error) {
	if r.Then == Allow {
		subjects = subjects[:1]
	}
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
	case r.Then == Allow:
		return s.line.is(ctx, r.when, s.facts)
	}
	return s.line.runs(ctx, r.when, s.facts)
}
