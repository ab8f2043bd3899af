package desk

import (
	"context"

	"github.com/signoff-go/signoff/internal/journal"
	"github.com/signoff-go/signoff/ledger"
	"github.com/signoff-go/signoff/money"
)

// A Card is a call, with what else a person needs to decide on it while it is open.
type Card struct {
	Call
	// Twin is the same call, made before, and Similar one that is much the same.
	Twin, Similar *ledger.Call
	// Likeness is the same for calls to one tool with the same arguments. It is not to be
	// shown, since a short secret could be guessed from it.
	Likeness string
	// Watched means that a client of the gateway waits for the call now.
	Watched bool
	// CanRetry means that it is unknown, and that its run still waits for it.
	CanRetry bool
	// Balances are the budgets of a call that is pending, or whose retry would cost more, as they stand now.
	Balances []money.Balance
}

// Card returns the card of a call.
func (d *Desk) Card(ctx context.Context, c Call) (card Card, err error) {
	card.Call = c
	if !c.Open {
		return card, nil
	}
	card.Likeness = c.stored.Likeness()
	card.Twin, err = d.related(ctx, c, d.bounds.Twin)
	if err == nil && card.Twin == nil && c.Outside {
		card.Similar, err = d.related(ctx, c, d.bounds.Similar)
	}
	if err == nil && c.Resembles != "" {
		var similar Call
		similar, err = d.Lookup(ctx, c.Resembles)
		card.Similar = &similar.Call
	}
	if err == nil && c.State == ledger.Unknown {
		var run journal.Head
		run, err = d.bounds.Head(ctx, c.Run)
		card.CanRetry = c.stored.CanRetry(&run)
	}
	sharesCharge := c.stored.Reserved() && c.stored.Safety != journal.Unsafe
	if err == nil && card.CanRetry && !sharesCharge {
		card.Balances, err = d.currentBalances(ctx, c)
	}
	if err == nil && c.FromGateway {
		card.Watched, err = d.Items.IsLive(ctx, Watched, c.ID)
	}
	if err == nil && c.State == ledger.Pending {
		card.Balances, err = d.currentBalances(ctx, c)
	}
	return card, err
}

// related returns the masked call that a search finds for c, or nil.
func (d *Desk) related(ctx context.Context, c Call, search func(context.Context, *journal.Call) (*journal.Call, error)) (*ledger.Call, error) {
	stored, err := search(ctx, c.stored)
	if stored == nil {
		return nil, err
	}
	found, err := d.reader(ctx)(stored)
	return &found.Call, err
}
