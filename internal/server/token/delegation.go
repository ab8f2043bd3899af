package token

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/signoff-go/signoff/inbox"
	"github.com/signoff-go/signoff/ledger"
)

// A delegation holds a copy of its giver's groups, and the ledger knows nothing of roles. So the
// directory updates delegations when it changes someone, and again before a delegate acts: the
// giver's time may have run out, which no edit marks.

func (r Ring) delegations(ctx context.Context) ([]ledger.Delegation, error) {
	return r.ledger.View(ledger.Scope{AllApps: true, AllRuns: true}).Delegations(ctx)
}

// updateDelegationsTo makes those that a person holds true to what their givers are now. It leaves
// alone those of givers who are not listed, who are another login's users.
func (r Ring) updateDelegationsTo(ctx context.Context, delegate Token) error {
	delegations, err := r.delegations(ctx)
	for _, d := range delegations {
		if !sameName(d.To, delegate.Name) {
			continue
		}
		giver, stored, err := r.Of(d.App).holder(ctx, d.From)
		if err == nil && stored.Body != nil {
			err = r.updateDelegation(ctx, d, []Token{giver.Token})
		}
		if err != nil {
			return fmt.Errorf("checking whom %s covers for: %w", delegate.Name, err)
		}
	}
	return err
}

// updateDelegations makes the delegations from and to these people true to what they are now.
func (r Ring) updateDelegations(ctx context.Context, people []Token) error {
	if len(people) == 0 {
		return nil
	}
	delegations, err := r.delegations(ctx)
	for _, d := range delegations {
		err = errors.Join(err, r.updateDelegation(ctx, d, people))
	}
	return err
}

func (r Ring) updateDelegation(ctx context.Context, d ledger.Delegation, people []Token) error {
	find := func(name string) *Token {
		at := slices.IndexFunc(people, func(t Token) bool { return sameName(t.Name, name) && t.Covers(d.App) })
		if at < 0 {
			return nil
		}
		return &people[at]
	}
	from, to := find(d.From), find(d.To)
	giverIsGone := from != nil && (from.Role != inbox.Approver || !from.ActiveAt(r.items.Now()))
	// One whose time has only run out cannot vote meanwhile, and covers again once they sign in.
	delegateIsGone := to != nil && to.Role != inbox.Approver
	view := r.ledger.View(ledger.Scope{App: d.App, AllApps: d.AllApps, Data: d.Data, AllRuns: d.AllRuns})
	switch {
	case giverIsGone, delegateIsGone:
		return view.EndDelegation(ctx, d.From)
	case from != nil && !slices.Equal(from.Groups, d.Groups):
		d.Groups = from.Groups
		return view.Delegate(ctx, d)
	}
	return nil
}
