package desk

import (
	"context"
	"slices"
	"strings"

	"github.com/signoff-go/signoff/ledger"
)

// Awaits reports whether a call waits for something that an approver can give it, and has not given.
func Awaits(c ledger.Call, p ledger.Person) bool {
	may := func(action ledger.Action) bool {
		_, err := c.MayDecideAs(p, action)
		return err == nil
	}
	switch c.State {
	case ledger.Pending:
		return may(ledger.Approve) && !HasHadSay(c, p)
	case ledger.Unknown, ledger.External:
		return may(ledger.Succeed) && !HasHadSay(c, p)
	}
	isContradicted := c.Conflict != "" && c.AcknowledgedBy == ""
	isUnsettled := slices.ContainsFunc(c.Charges, func(charge ledger.Charge) bool { return charge.State == ledger.ChargeUnsettled })
	return (isContradicted || isUnsettled) && may(ledger.Settle)
}

// AwaitsConfirmation reports whether a call waits for this person to confirm it, which takes no role.
func AwaitsConfirmation(c ledger.Call, name string) bool { return c.Confirming && c.Confirmer == name }

// HasHadSay reports whether a call waits for others than this person, whose vote is in or has been
// cast for them.
func HasHadSay(c ledger.Call, p ledger.Person) bool {
	return c.HasVoteOf(p) || VotedFor(c, p.Name) != ""
}

// VotedFor returns who has voted in a person's place on a call that still waits, or "".
func VotedFor(c ledger.Call, name string) string {
	for _, vote := range OpenVotes(c) {
		if vote.For == name && vote.For != "" {
			return vote.By
		}
	}
	return ""
}

// OpenVotes returns the votes that a call has, and that are not yet enough: to approve it or, if
// its outcome is unknown, to run it again.
func OpenVotes(c ledger.Call) []ledger.Vote {
	switch c.State {
	case ledger.Pending:
		return c.Ballots
	case ledger.Unknown:
		return c.RetryBallots
	}
	return nil
}

// TookPart reports whether a person has done something about a call, or had it done for them.
func TookPart(c ledger.Call, name string) bool {
	return slices.ContainsFunc(c.Trail, func(act ledger.Act) bool {
		return IncludesPerson([]string{act.By}, name) || act.For != "" && IncludesPerson([]string{act.For}, name)
	})
}

// AwaitingOwner returns up to limit of the calls that wait for a person to confirm them as their
// agent's owner, oldest first.
func (d *Desk) AwaitingOwner(ctx context.Context, name string, limit int) ([]Call, error) {
	s := Search{States: []ledger.State{ledger.Pending}, Flag: Confirming, forOwner: true}
	// This list has no next page, so it looks as far as a later one would.
	calls, _, err := d.page(ctx, s, limit, maxScannedLater, func(c *ledger.Call) bool { return AwaitsConfirmation(*c, name) })
	return calls, err
}

// ReplaceDelegation stores a delegation, and ends any other that its giver has for the desk's calls.
// [ledger.View.Delegate] alone would leave one that was given in a wider scope, or a narrower.
func (d *Desk) ReplaceDelegation(ctx context.Context, given ledger.Delegation) error {
	if err := d.Delegate(ctx, given); err != nil { // first, so that a refused one ends nothing
		return err
	}
	all, err := d.Delegations(ctx)
	fromGiver := slices.DeleteFunc(all, func(other ledger.Delegation) bool { return other.From != given.From })
	if err != nil || len(fromGiver) <= 1 {
		return err
	}
	if err := d.EndDelegation(ctx, given.From); err != nil {
		return err
	}
	return d.Delegate(ctx, given)
}

// Deciders names who approved or rejected a call, as in "ann, bob for cat".
func Deciders(c ledger.Call) string {
	if c.State != ledger.Rejected && len(c.Ballots) > 0 {
		return DescribeVotes(c.Ballots)
	}
	return ledger.Vote{By: c.DecidedBy, For: DecidedFor(c)}.String()
}

// DecidedFor returns the person for whom a call's DecidedBy covered, or "".
func DecidedFor(c ledger.Call) string {
	for _, act := range slices.Backward(c.Trail) {
		if act.By == c.DecidedBy && act.At.Equal(c.DecidedAt) {
			return act.For
		}
	}
	return ""
}

// describeVoter names a voter with the groups under which they counted, as in "ann for bob (group:finance)".
func describeVoter(vote ledger.Vote) string {
	if len(vote.Groups) == 0 {
		return vote.String()
	}
	return vote.String() + " (" + ledger.GroupPrefix + strings.Join(vote.Groups, ", "+ledger.GroupPrefix) + ")"
}

// DescribeActor names who is behind an event, or returns "" if nobody is.
func DescribeActor(e ledger.Event) string {
	if e.Type == ledger.EventRunStarted || e.Type == ledger.EventInput {
		return WithOwner(e.By, e.For)
	}
	return describeVoter(ledger.Vote{By: e.By, For: e.For, Groups: e.Groups})
}

// WithOwner names whoever asked and, if their agent has one, its owner.
func WithOwner(name, owner string) string {
	if owner == "" {
		return name
	}
	return name + " (agent's owner: " + owner + ")"
}

// EscalatedTo returns the further approvers who count on a call, since it has waited too long.
func EscalatedTo(c ledger.Call) []string { return furtherApprovers(c, true) }

// EscalatesTo returns the further approvers who do not count on a call yet.
func EscalatesTo(c ledger.Call) []string { return furtherApprovers(c, false) }

func furtherApprovers(c ledger.Call, escalated bool) (names []string) {
	for _, q := range c.Quorums {
		if q.Escalated == escalated {
			names = append(names, q.EscalateTo...)
		}
	}
	return slices.Compact(slices.Sorted(slices.Values(names)))
}
