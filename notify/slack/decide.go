package slack

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/signoff-go/signoff/ledger"
)

// A ballot is a person who may vote on a call, and that call, which is still as they saw it.
type ballot struct {
	view   *ledger.View
	person ledger.Person
	call   ledger.Call
}

// newBallot returns a [Refusal] if a click cannot take an action. The ledger checks the person, the
// state and the digest again when it stores the decision.
func (a *App) newBallot(ctx context.Context, c click, action ledger.Action) (b ballot, err error) {
	approver, err := a.identify(ctx, c.user)
	if err != nil {
		return b, err
	}
	if b.view, err = a.view(approver.Scope); err != nil {
		return b, err
	}
	if b.person, err = b.view.Person(ctx, approver.Name, approver.Groups...); err != nil {
		return b, err
	}
	if b.call, err = b.view.Call(ctx, c.Call); err != nil {
		return b, asRefusal(err, c.Call)
	}
	switch {
	case b.call.State != ledger.Pending:
		return b, tooLate(b.call)
	case b.call.Digest != c.Digest:
		return b, Refusal("The call has changed since this message showed it. Look at it again.")
	}
	_, err = b.call.MayDecideAs(b.person, action)
	return b, asRefusal(err, c.Call)
}

func (a *App) approve(ctx context.Context, c click) error {
	b, err := a.newBallot(ctx, c, ledger.Approve)
	if err != nil {
		return err
	}
	// What calls for the inbox may have come about since the message was last updated.
	now, err := newCard(ctx, b.view, b.call)
	switch {
	case err != nil:
		return err
	case b.call.HasVoteOf(b.person):
		return Refusal("Your vote is already in, and the call waits for others.")
	case now.needsInbox != "":
		return Refusal("Open the call in the inbox: " + now.needsInbox + ".")
	}
	return b.cast(ctx, b.call.Approve())
}

// askWhy opens the form whose submission rejects the call.
func (a *App) askWhy(ctx context.Context, c click) error {
	b, err := a.newBallot(ctx, c, ledger.Reject)
	if err != nil {
		return err
	}
	return a.call(ctx, "views.open", object{"trigger_id": c.trigger, "view": rejectModal(brief(b.call.Tool), encode(c.shown))}, nil)
}

func (a *App) reject(ctx context.Context, c click) error {
	b, err := a.newBallot(ctx, c, ledger.Reject)
	if err != nil {
		return err
	}
	d := b.call.Reject(strings.TrimSpace(c.reason))
	d.Typed = d.Message != ""
	return b.cast(ctx, d)
}

// cast stores a decision as the person's own.
func (b ballot) cast(ctx context.Context, d ledger.Decision) error {
	d.Note = "in Slack"
	err := b.view.Decide(ctx, d.AsPerson(b.person))
	if err != nil {
		return asRefusal(err, d.Call)
	}
	// It is no error to the ledger that someone else has just decided the same.
	after, err := b.view.Call(ctx, d.Call)
	isTheirs := func(act ledger.Act) bool { return act.By == b.person.Name && act.Action == d.Action }
	if err == nil && after.State != ledger.Pending && !slices.ContainsFunc(after.Trail, isTheirs) {
		return tooLate(after)
	}
	return nil
}

// tooLate says what has become of a call that is no longer pending.
func tooLate(c ledger.Call) Refusal {
	verdict, who := verdict(c)
	if who == "" {
		return Refusal(fmt.Sprintf("The call no longer waits for a decision. Its state is %s.", c.State))
	}
	return Refusal(fmt.Sprintf("The call was already %s %s. Its state is %s.", strings.ToLower(verdict), who, c.State))
}

// asRefusal returns the ledger's refusal of a decision as one to show, and any other error as it is.
func asRefusal(err error, call string) error {
	switch {
	case errors.Is(err, ledger.ErrNotFound), errors.Is(err, ledger.ErrPruned):
		return Refusal("This call is not among those that you can decide on.")
	case errors.Is(err, ledger.ErrForbidden), errors.Is(err, ledger.ErrConflict), errors.Is(err, ledger.ErrInvalid):
		return Refusal("The ledger says: " + strings.ReplaceAll(err.Error(), call, "this call") + ".")
	}
	return err
}
