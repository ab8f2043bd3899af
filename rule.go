package signoff

import (
	"context"
	"slices"
	"time"

	"github.com/signoff-go/signoff/internal/bridge"
	"github.com/signoff-go/signoff/internal/engine"
	"github.com/signoff-go/signoff/internal/gate"
	"github.com/signoff-go/signoff/internal/journal"
	"github.com/signoff-go/signoff/ledger"
)

// A Call is a snapshot of one tool call. Its methods make decisions.
type Call = ledger.Call

// A Decision is an answer to one call.
type Decision = ledger.Decision

// An Approval is a rule that treats every call of a tool alike.
type Approval uint8

// The two fixed rules.
const (
	AlwaysAsk Approval = iota
	NeverAsk
)

// A Rule says which calls of a tool need approval: [AlwaysAsk], [NeverAsk], or
// a function of the arguments. The function finds the call with [CallFrom]. It
// never sees arguments that break the schema. If it returns an error, panics or takes
// more than 30 seconds, the call asks someone other than its requester. It may be called
// more than once for a call, and again before the call starts, so it must have no effects.
type Rule[In any] interface {
	Approval | ~func(context.Context, In) (Verdict, error)
}

// A Policy is a rule over all the tools of a [Runner]. Its verdict replaces
// that of the tool's own rule, except that a deny from either holds. The zero
// Verdict leaves the call to the tool's rule. Like a [Rule], it must have no
// effects, and if it returns an error or panics, the call asks.
type Policy func(context.Context, Call) (Verdict, error)

// A Verdict is what a rule makes of a call: [Allow], [Confirm], [Ask] or [Deny].
type Verdict struct{ v gate.Verdict }

// Allow lets a call run without asking.
func Allow() Verdict { return Verdict{gate.Verdict{Kind: gate.KindAllow}} }

// Ask makes a call wait for a decision. The approver is shown the reason.
func Ask(reason string) Verdict { return Verdict{gate.Ask(reason)} }

// Confirm makes a call wait for the end user whom [Request.By] names, and for nobody else. They are
// shown the reason, and answer with [Call.Approve] or [Call.Reject] under their own name. If the run
// names no end user, the call asks as under [Ask].
//
// It takes the place of a tool's [AlwaysAsk], but not of any rule or budget that asks. The
// call then needs both: first the confirmation, and then someone else's approval.
func Confirm(reason string) Verdict { return Allow().AndConfirm(reason) }

// AndConfirm returns v for a call that its end user must also [Confirm]. From a policy, the zero
// Verdict with it leaves the rest to the tool's rule.
func (v Verdict) AndConfirm(reason string) Verdict { return Verdict{v.v.WithConfirmation(reason)} }

// And returns the verdict on a call that has to pass both v and other, for a policy made of several.
// The stricter stands, with the quorums, reminders and confirmation of both.
func (v Verdict) And(other Verdict) Verdict { return Verdict{gate.Both(v.v, other.v)} }

// Confirms reports whether v has the end user confirm the call.
func (v Verdict) Confirms() bool { return v.v.Confirm && !v.Denies() }

// Deny rejects a call, whoever approved it. The model is told the reason.
func Deny(reason string) Verdict { return Verdict{gate.Verdict{Kind: gate.KindDeny, Reason: reason}} }

// IsZero reports whether v says nothing, and so leaves the call to its tool's own rule.
func (v Verdict) IsZero() bool { return v.v.Kind == gate.KindNone && !v.v.Confirm }

// Asks reports whether v makes the call wait for a decision.
func (v Verdict) Asks() bool { return v.v.Asks() }

// Denies reports whether v rejects the call.
func (v Verdict) Denies() bool { return v.v.Kind == gate.KindDeny }

// Allows reports whether v lets the call run without asking.
func (v Verdict) Allows() bool { return v.v.Kind == gate.KindAllow }

// Reason returns the text that was given to [Ask] or [Deny].
func (v Verdict) Reason() string { return v.v.Reason }

// Name returns the name that was given to [Verdict.Named].
func (v Verdict) Name() string { return v.v.Rule }

// Quorums returns those that [Verdict.Needs] has added.
func (v Verdict) Quorums() []ledger.Quorum { return bridge.Quorums(v.v.Quorums) }

// ExpiresIn limits how long a call that asks waits for a decision, in place of
// [Tool.Expires].
func (v Verdict) ExpiresIn(d time.Duration) Verdict {
	v.v.Expires = d
	return v
}

// Named names the rule that gave v, for the ledger and the approver. The name counts even
// beside an error.
func (v Verdict) Named(rule string) Verdict {
	v.v.Rule = journal.Truncate(rule)
	return v
}

// Matching identifies every ask rule that the call met, for a policy made of several. An
// "always" covers a later call only if the call that was shown met all of its rules too.
// Without this, the rule is identified by its name.
func (v Verdict) Matching(rules ...string) Verdict {
	v.v.AskRules = append(append([]string{}, v.v.AskRules...), rules...) // never nil, which stands for the name
	return v
}

// Reading names the only arguments that an [Allow] rests on, which may be none. Without it, an
// allow is taken to rest on all. That matters only for a tool whose schema has a constraint that
// signoff cannot check: an allow that rests on such an argument asks instead.
func (v Verdict) Reading(arguments ...string) Verdict {
	v.v.Reads = append([]string{}, arguments...) // never nil, which stands for all
	return v
}

// Needs makes the call wait for the approval of this many different people, one at
// least, from among the approvers if any are named; "group:finance" names a group. Nobody counts who started the run, or
// prompted it before the call, and neither a policy's allow nor an "always" stands in for
// them. Each use adds a [ledger.Quorum] that must be met, even beside an error. A deny
// stays one.
//
// A rule that fails before it gets here has named nobody: set [Runner.FallbackQuorum].
func (v Verdict) Needs(count int, approvers ...string) Verdict {
	return v.NeedsQuorum(ledger.Quorum{Count: count, Approvers: approvers})
}

// NeedsQuorum is [Verdict.Needs] for a quorum that may also escalate.
func (v Verdict) NeedsQuorum(q ledger.Quorum) Verdict {
	return Verdict{v.v.WithQuorum(bridge.Quorum(q))}
}

// RemindsEvery has approvers reminded this often while the call waits for them, up to 20 times. Of
// several periods, the shortest holds. Package notify sends the reminders.
func (v Verdict) RemindsEvery(period time.Duration) Verdict { return Verdict{v.v.WithReminder(period)} }

// AlsoNamed names further rules that ask about the call, for a policy made of several. They
// go in [Call.Rules].
func (v Verdict) AlsoNamed(rules ...string) Verdict {
	for _, rule := range rules {
		v.v.OtherRules = append(slices.Clip(v.v.OtherRules), journal.Truncate(rule))
	}
	return v
}

// Marking names a part of a shell's command line that makes the call ask, by its place in bytes.
// The card marks it. On the zero Verdict, it is a part that the policy would not allow.
func (v Verdict) Marking(start, end int) Verdict {
	v.v.Marks = append(slices.Clip(v.v.Marks), journal.Span{Start: start, End: end})
	return v
}

// With returns v with metadata for the call's [Call.Metadata].
func (v Verdict) With(metadata map[string]string) Verdict {
	v.v.Metadata = journal.BoundedMap(metadata)
	return v
}

// unwrapVerdict returns a rule or a policy as the engine takes it.
func unwrapVerdict[In any](rule func(context.Context, In) (Verdict, error)) func(context.Context, In) (gate.Verdict, error) {
	return func(ctx context.Context, in In) (gate.Verdict, error) {
		verdict, err := rule(ctx, in)
		return verdict.v, err
	}
}

// CallFrom returns the call that a tool or a rule was called for, with its id,
// its run's data and, in a tool, its idempotency key and who approved it.
// Elsewhere it returns the zero Call.
func CallFrom(ctx context.Context) Call { return engine.CallFrom(ctx) }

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

// RulebooksInForce returns those that a call has to pass now: what [Runner.Rulebooks] gives,
// or else one that holds the runner's own Policy, Prices and Budgets.
func (r *Runner) RulebooksInForce() []Rulebook {
	if r.Rulebooks != nil {
		if books := r.Rulebooks(); len(books) > 0 {
			return books
		}
	}
	return []Rulebook{{Policy: r.Policy, Prices: r.Prices, Budgets: r.Budgets}}
}

// rulebooks returns those in force as the engine takes them.
func (r *Runner) rulebooks() (books []engine.Rulebook) {
	for _, book := range r.RulebooksInForce() {
		compiled := engine.Rulebook{Version: book.Version, Prices: book.Prices}
		if book.Policy != nil {
			compiled.Policy = unwrapVerdict(book.Policy)
		}
		for _, b := range book.Budgets {
			compiled.Budgets = append(compiled.Budgets, b.compile())
		}
		books = append(books, compiled)
	}
	return books
}

// An Approver decides on a pending call without the run returning to its
// caller: a person at a terminal, or a function. [Call.Later] leaves the call
// waiting.
//
// The pause is already stored and no lease is held, so it may take its time.
// Its context ends if someone else decides first. If it returns an error, the
// run comes back waiting, beside that error.
type Approver func(ctx context.Context, call Call) (Decision, error)

// Chain returns an approver that asks each in turn until one decides. After a vote
// that leaves a quorum unmet, it goes on to the next. It returns the last vote, and the
// earlier ones are recorded only if that one is.
func Chain(approvers ...Approver) Approver {
	return func(ctx context.Context, call Call) (Decision, error) { return engine.Chain(ctx, call, approvers) }
}
