package token

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"time"

	"github.com/signoff-go/signoff/internal/desk"
	"github.com/signoff-go/signoff/internal/ids"
	"github.com/signoff-go/signoff/internal/server/company"
)

// A grant lets the provider be asked about a person while they are away. Its item is due when that is.
type grant struct {
	Name    string `json:"name"`
	Holder  string `json:"holder"`
	Subject string `json:"subject"`
	// Sealed is their refresh token.
	Sealed []byte `json:"sealed"`
}

// recheckLease is how long a server has a grant to itself. It outlasts the requests of one recheck,
// since a provider may take a refresh token that is sent twice for a stolen one.
const recheckLease = 2 * time.Minute

func (a Accounts) grants() string { return "grant " + ids.Sum(a.ring.app) }

// keepGrant replaces a person's refresh token. Without a new one the last stays, since some
// providers give one only at the first sign-in.
func (a Accounts) keepGrant(ctx context.Context, e *edit, h holder, sealed []byte) error {
	if sealed == nil {
		return nil
	}
	stored, err := e.items.Get(ctx, a.grants(), h.ID, nil)
	stored.Kind, stored.Name = a.grants(), h.ID
	e.writes = append(e.writes, a.postponed(stored, grant{h.Name, h.ID, h.Account.Subject, sealed}))
	return err
}

// postponed returns a grant's item, due at the next recheck.
func (a Accounts) postponed(stored desk.Item, g grant) desk.Item {
	next := desk.NewItem(stored.Kind, stored.Name, a.ring.items.Now().Add(a.settings.Recheck), g)
	next.Version = stored.Version
	return next
}

// A Refresher asks the provider who a subject is now. It returns the refresh token to keep, even
// with an error. A [company.ErrRefused] is the provider's no, and any other error is no answer.
type Refresher func(ctx context.Context, subject string, sealed []byte) (company.Identity, []byte, error)

// RecheckDue asks the provider about each person whose turn it is. Of the servers that share a
// ledger, one does so. A refusal ends the person's access at once; with no answer, it runs out in time.
func (a Accounts) RecheckDue(ctx context.Context, refresh Refresher) error {
	due, err := a.ring.items.Due(ctx, a.grants(), a.ring.items.Now(), 0)
	for _, item := range due {
		if ctx.Err() != nil {
			break
		}
		// Once begun it is finished, or else a refresh token that has been replaced would be lost.
		leased, cancel := context.WithTimeout(context.WithoutCancel(ctx), recheckLease)
		err = errors.Join(err, a.recheck(leased, item, refresh))
		cancel()
	}
	return err
}

func (a Accounts) recheck(ctx context.Context, item desk.Item, refresh Refresher) error {
	var g grant
	if err := json.Unmarshal(item.Body, &g); err != nil {
		return err
	}
	h, _, err := a.ring.holder(ctx, g.Name)
	if err != nil {
		return err
	}
	if !a.isOf(g, h) {
		return desk.IgnoreChanged(a.ring.items.Swap(ctx, item.Deleted()))
	}
	item.Due = a.ring.items.Now().Add(recheckLease)
	if err := a.ring.items.Swap(ctx, item); err != nil {
		return desk.IgnoreChanged(err) // another server has it
	}
	item.Version++

	id, sealed, answer := refresh(ctx, g.Subject, g.Sealed)
	g.Sealed = sealed
	if answer == nil {
		answer = a.conclude(ctx, item, g, func(e *edit, d *draft) error {
			e.writes = append(e.writes, a.postponed(item, g))
			return a.confirm(ctx, e, d, id)
		})
	}
	switch {
	case answer == nil:
		return nil
	case errors.Is(answer, company.ErrRefused):
		return a.conclude(ctx, item, g, func(e *edit, d *draft) error {
			e.writes = append(e.writes, item.Deleted())
			d.Account.ConfirmedAt, d.Account.Groups, d.ValidUntil = time.Time{}, nil, e.items.Now()
			a.applyMapping(d)
			return e.save(ctx, d, "ended their access ("+answer.Error()+")")
		})
	}
	next := a.postponed(item, g)
	if a.ring.items.Now().Sub(h.ValidUntil) > giveUpAfter {
		next = next.Deleted()
	}
	return errors.Join(fmt.Errorf("%s: %w", g.Name, answer), desk.IgnoreChanged(a.ring.items.Swap(ctx, next)))
}

// giveUpAfter is how long past the end of someone's access an answer about them is still sought.
const giveUpAfter = 7 * 24 * time.Hour

// isOf reports whether a grant is still that of a holder, who may have been revoked or unlinked.
func (a Accounts) isOf(g grant, h holder) bool {
	return h.ID == g.Holder && a.governs(h) && h.Account.Subject == g.Subject
}

// conclude records a recheck's result, unless the person has signed in since it began, which is newer news.
func (a Accounts) conclude(ctx context.Context, leased desk.Item, g grant, record func(*edit, *draft) error) error {
	return a.ring.edit(ctx, func(e *edit) error {
		current, err := e.items.Get(ctx, leased.Kind, leased.Name, nil)
		if err != nil || current.Version != leased.Version {
			return err
		}
		d, err := e.find(ctx, g.Name)
		if err != nil || d == nil || !a.isOf(g, d.holder) {
			return err
		}
		return record(e, d)
	})
}
