package gate

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"github.com/signoff-go/signoff/internal/ids"
	"github.com/signoff-go/signoff/internal/journal"
)

// A Verdict is what a rule makes of a call.
type Verdict struct {
	Kind VerdictKind
	// Reason is for the approver or the model, and Rule names the rule that gave it.
	Reason, Rule string
	// AskRules identifies the ask rules that the call met. An "always" covers a later call only
	// if that meets no others.
	AskRules []string
	// Reads names the arguments that the rule looked at. Nil stands for all of them.
	Reads    []string
	Expires  time.Duration
	Metadata map[string]string
	Quorums  []journal.Quorum
	// Confirm means that the end user must confirm the call, whatever else it needs, and
	// ConfirmReason is what they are told.
	Confirm       bool
	ConfirmReason string
	// Remind is the time between reminders, and OtherRules names the rules besides Rule that ask.
	Remind     time.Duration
	OtherRules []string
	// Marks are the parts of a shell's command line that make it ask.
	Marks []journal.Span

	failures failures
	// individual means that no "always" answers the question, even once its cause has passed.
	individual bool
}

// A VerdictKind is stricter than those before it.
type VerdictKind uint8

// The kinds of verdict.
const (
	KindNone    VerdictKind = iota // leaves the call to other rules
	KindAllow                      // lets it run unasked
	KindConfirm                    // makes it wait for its requester alone
	KindAsk                        // makes it wait, unless an "always" covers it
	KindMustAsk                    // makes it wait for a decision on this very call
	KindDeny                       // rejects it, whoever approves
)

// Ask returns a verdict that makes a call wait for a decision.
func Ask(reason string) Verdict { return Verdict{Kind: KindAsk, Reason: reason} }

// Asks reports whether v makes the call wait for a decision.
func (v Verdict) Asks() bool {
	return v.Kind == KindConfirm || v.Kind == KindAsk || v.Kind == KindMustAsk
}

// WithConfirmation returns v for a call that the end user must confirm too.
func (v Verdict) WithConfirmation(reason string) Verdict {
	v.Confirm, v.ConfirmReason = true, cmp.Or(v.ConfirmReason, reason)
	if v.Kind == KindAllow {
		v.Kind, v.Reason = KindConfirm, cmp.Or(v.ConfirmReason, "its requester must confirm it")
	}
	return v
}

// confirmedLike returns v with the confirmation that any of the others asks for.
func (v Verdict) confirmedLike(others ...Verdict) Verdict {
	for _, other := range others {
		if other.Confirm {
			v = v.WithConfirmation(other.ConfirmReason)
		}
	}
	return v
}

// WithQuorum returns v with one more quorum. A deny stays one.
func (v Verdict) WithQuorum(q journal.Quorum) Verdict {
	q.Count, q.Approvers, q.EscalateTo, q.Escalated = max(q.Count, 1), cleanAll(q.Approvers), cleanAll(q.EscalateTo), false
	v.Quorums, v.Kind = journal.MergeQuorums(v.Quorums, q), max(v.Kind, KindMustAsk)
	return v
}

func cleanAll(names []string) (clean []string) {
	for _, name := range names {
		clean = append(clean, journal.Clean(name))
	}
	return clean
}

// WithReminder returns v for a call whose approvers are reminded this often, or more.
func (v Verdict) WithReminder(every time.Duration) Verdict {
	if every > 0 && (v.Remind == 0 || every < v.Remind) {
		v.Remind = max(every, time.Millisecond)
	}
	return v
}

// askingRules names all the rules that make the call wait.
func (v Verdict) askingRules() []string {
	if !v.Asks() {
		return nil
	}
	return append(slices.Clip(v.OtherRules), v.Rule)
}

// with returns v with what either of two verdicts requires of a call that waits.
func (v Verdict) with(a, b Verdict) Verdict {
	v.Quorums, v.failures = journal.MergeQuorums(a.Quorums, b.Quorums...), a.failures.and(b.failures)
	v.OtherRules = slices.Concat(a.askingRules(), b.askingRules())
	return v.WithReminder(a.Remind).WithReminder(b.Remind)
}

// Failure returns the verdict on a call that a rule, such as "the policy", could not judge.
// Such a rule may be hiding a deny or a quorum, so an approval stands in for it only if the
// approver was told of the failure, on the very arguments that are to run.
//
// InCode means that the rule is a Go function. Unlike one in CEL, it has not named the approvers
// that it might have asked for.
func Failure(rule, reason string, inCode bool) Verdict {
	reason = journal.Truncate(reason)
	return Verdict{Kind: KindMustAsk, Reason: reason, failures: failures{map[string]string{rule: reason}, inCode}}
}

// failures holds the errors of the rules that gave no verdict, as [Failure] describes.
type failures struct {
	byRule map[string]string
	inCode bool
}

func (f failures) and(other failures) failures {
	if len(other.byRule) == 0 {
		return f
	}
	both := maps.Clone(other.byRule)
	maps.Copy(both, f.byRule)
	return failures{both, f.inCode || other.inCode}
}

// shownOn reports whether the call's card told of all the failures.
func (f failures) shownOn(c *journal.Call) bool {
	if !recordsFailures(c) {
		return true
	}
	for rule := range f.byRule {
		if _, shown := c.Failures[rule]; !shown {
			return false
		}
	}
	return c.Unjudged || !f.inCode
}

// and returns the verdict on a call that has to pass both. The stricter stands, with the
// quorums, ask rules and failures of both.
func (v Verdict) and(other Verdict) Verdict {
	both := v
	if other.Kind > v.Kind {
		both = other
	}
	both.AskRules, both.Marks = slices.Concat(v.AskRules, other.AskRules), slices.Concat(v.Marks, other.Marks)
	return both.with(v, other).confirmedLike(v, other)
}

// Both returns the verdict on a call that has to pass a and b.
func Both(a, b Verdict) Verdict { return a.and(b) }

// overriding returns what stands when a policy gives v, and the tool's own rule gives own.
// The policy's verdict replaces the tool's, except that only a deny overrides a must-ask, and
// that a confirmation is needed beside what a rule of the other asks for.
func (v Verdict) overriding(own Verdict, ownIsRule bool) Verdict {
	stands := v
	asksToo := v.Kind == KindConfirm && own.Kind == KindAsk && ownIsRule
	if v.Kind == KindNone || asksToo || own.Kind >= KindMustAsk && v.Kind != KindDeny {
		stands = own
	}
	if stands.Metadata == nil {
		stands.Metadata = own.Metadata
	}
	if stands.Marks == nil && v.Kind == KindNone && own.Kind == KindAsk { // what the policy would not allow
		stands.Marks = v.Marks
	}
	if stands.Kind != KindAllow {
		stands.AskRules = slices.Concat(own.AskRules, v.AskRules)
	}
	return stands.with(own, v).confirmedLike(v, own)
}

// withRuleIDs returns a rule's verdict with a short id for each ask rule that it stands for.
// A Go rule with no name is told apart by its reason only on a shell, where that names a kind
// of command. Elsewhere a reason tends to quote the arguments, and no "always" would apply.
func (v Verdict) withRuleIDs(shell bool) Verdict {
	var rules []string
	switch {
	case !v.Asks():
	case v.AskRules != nil:
		rules = v.AskRules
	case v.Rule != "":
		rules = []string{v.Rule}
	case shell && v.Reason != "":
		rules = []string{v.Reason}
	}
	v.AskRules = nil
	for _, rule := range rules {
		v.AskRules = append(v.AskRules, ids.Sum(rule)[:16])
	}
	return v
}
