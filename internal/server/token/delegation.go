package token

import (
	"context"
	"errors"
	"slices"

	"github.com/signoff-go/signoff/inbox"
	"github.com/signoff-go/signoff/ledger"
)

// SyncDelegations ends the delegations of company people whose time has run out, which no edit
// marks, and mends any that an edit was cut off from updating.
func (r Ring) SyncDelegations(ctx context.Context) error {
	all, err := r.List(ctx)
	if err != nil {
		return err
	}
	return r.updateDelegations(ctx, slices.DeleteFunc(all, func(t Token) bool { return t.Issuer == "" }))
}

// updateDelegations makes the delegations from and to these people true to what they are now.
func (r Ring) updateDelegations(ctx context.Context, people []Token) error {
	if len(people) == 0 {
		return nil
	}
	delegations, err := r.ledger.View(ledger.Scope{AllApps: true, AllRuns: true}).Delegations(ctx)
	for _, d := range delegations {
		err = errors.Join(err, r.updateDelegation(ctx, d, people))
	}
	return err
}

func (r Ring) updateDelegation(ctx context.Context, d ledger.Delegation, people []Token) error {
	find := func(name string) *Token {
		at := slices.IndexFunc(people, func(t Token) bool { return sameName(t.Name, name) && (d.AllApps || t.Covers(d.App)) })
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
