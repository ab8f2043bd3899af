package desk

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"github.com/signoff-go/signoff/internal/bridge"
	"github.com/signoff-go/signoff/internal/journal"
	"github.com/signoff-go/signoff/ledger"
)

// A Call is a [ledger.Call] as the desk's reader may see it, with what else doors go by.
type Call struct {
	ledger.Call
	// Open means that someone can decide on it or settle it now.
	Open bool
	// Waits means that its run cannot go past it without a person or a result from elsewhere,
	// and Ended that its caller can be told how it went.
	Waits, Ended bool
	// Asked means that it has waited for a person, and Begun that it has entered its tool.
	Asked, Begun bool
	FromGateway  bool
	// OnlyRequesterAsked means that it has waited for nothing but its requester's confirmation.
	OnlyRequesterAsked bool
	Flag               Flag
	// Size is the length of its texts that can be long.
	Size int

	stored *journal.Call
}

// A Flag says whom a call needs, where its state does not show that.
type Flag string

// The flags.
const (
	Contradicted = Flag(journal.FlagContradicted) // it has a Conflict that nobody has acknowledged
	Unsettled    = Flag(journal.FlagUnsettled)    // it has ended, and a charge of it is unsettled
	Confirming   = Flag(journal.FlagConfirming)   // it waits for its requester alone
)

// reader returns a function that makes calls of rows, with their runs' secrets masked.
func (d *Desk) reader(ctx context.Context) func(*journal.Call) (Call, error) {
	mask := bridge.Masker(d.View, ctx)
	return func(stored *journal.Call) (Call, error) {
		shown, err := mask(stored, bridge.Call(stored))
		return d.newCall(stored, shown), err
	}
}

func (d *Desk) newCall(c *journal.Call, shown ledger.Call) Call {
	return Call{
		Call: shown, Flag: Flag(c.Flag()), stored: c,
		Open:  slices.Contains(WaitingStates, ledger.State(c.State)) && !c.Overdue(d.Now()),
		Waits: c.Waits(), Ended: c.Ended(), Asked: c.Why() != "", Begun: c.Begun(), FromGateway: c.FromGateway(), Size: c.Size(),
		OnlyRequesterAsked: c.Confirmer != "" && (c.ConfirmOnly || !c.Confirmed) && !c.Deferred,
	}
}

// Lookup reads a call. Unlike [ledger.View.Call], it sets no Repeats. A damaged call comes beside its error.
func (d *Desk) Lookup(ctx context.Context, id string) (Call, error) {
	stored, err := d.bounds.Call(ctx, id)
	c, unmasked := d.reader(ctx)(&stored)
	return c, cmp.Or(err, unmasked)
}

// WithRepeats returns the call with its Repeats set.
func (d *Desk) WithRepeats(ctx context.Context, c Call) (_ ledger.Call, err error) {
	c.Repeats, err = d.bounds.Repeats(ctx, c.stored)
	return c.Call, err
}

// Withdraw ends a call from outside that has not started.
func (d *Desk) Withdraw(ctx context.Context, id, by string) error {
	stored, err := d.bounds.Call(ctx, id)
	if err != nil {
		return err
	}
	return d.journal.Withdraw(ctx, stored.Run, by)
}

// DescribeQuorums words who must approve a call, as the refusal of a vote does.
func DescribeQuorums(quorums []ledger.Quorum) string { return journal.DescribeQuorums(quorums) }

// NeedsDigest reports whether a decision was refused for not saying what its maker was shown.
func NeedsDigest(err error) bool {
	return errors.Is(err, journal.ErrNoDigest) || errors.Is(err, journal.ErrAskedAgain)
}
