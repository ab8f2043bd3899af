package token

import (
	"context"
	"slices"

	"github.com/signoff-go/signoff/inbox"
	"github.com/signoff-go/signoff/internal/errkind"
	"github.com/signoff-go/signoff/internal/server/directory"
	"github.com/signoff-go/signoff/ledger"
)

// An admin is the directory as one person manages it, in one inbox.
type admin struct {
	ring Ring
	me   Token
	// linkTo turns a link's secret into its address.
	linkTo func(secret string) string
}

// Managers returns the opener for an inbox that takes the ring's tokens.
func (r Ring) Managers(linkTo func(secret string) string) directory.Opener {
	return func(ctx context.Context, user directory.Key) (directory.Manager, error) {
		me, _, err := r.Of(user.App).holder(ctx, user.Name)
		if err != nil || !me.Admin || !me.ActiveAt(r.items.Now()) {
			return nil, err
		}
		ring := r.By(me.Name)
		if me.App != "" {
			ring = ring.Of(me.App)
		}
		return admin{ring, me.Token, linkTo}, nil
	}
}

func (a admin) List(ctx context.Context) (current, gone []directory.Entry, err error) {
	listed, err := a.ring.holders(ctx, holders)
	if err != nil {
		return nil, nil, err
	}
	tokens := tokensOf(listed)
	for _, h := range listed {
		entry := a.entry(h)
		entry.Active = h.ActiveAmong(tokens, a.ring.items.Now())
		current = append(current, entry)
	}
	former, err := a.ring.holders(ctx, revoked)
	for _, h := range slices.Backward(former) {
		gone = append(gone, a.entry(h))
	}
	return current, gone, err
}

func (a admin) entry(h holder) directory.Entry {
	return directory.Entry{
		Key: directory.Key{App: h.App, Name: h.Name}, Details: h.details(),
		Issuer: h.Issuer, ValidUntil: h.ValidUntil, Linked: h.isLinked(),
		ReadOnly:  !a.me.Covers(h.App),
		CreatedAt: h.CreatedAt, CreatedBy: h.CreatedBy, Changes: h.Changes, Revision: h.revision(),
	}
}

// ringOf returns the ring in which to change an entry, if the admin may. One app's admin could
// otherwise make themself a token of someone who covers every app.
func (a admin) ringOf(ctx context.Context, key directory.Key) (Ring, error) {
	ring := a.ring.Of(key.App)
	h, _, err := ring.holder(ctx, key.Name)
	switch {
	case err != nil:
		return Ring{}, err
	case h.ID == "" || h.App != key.App || !a.ring.has(h.Token):
		return Ring{}, errkind.Errorf(ledger.ErrNotFound, "nobody here is named %.80q", key.Name)
	case !a.me.Covers(h.App):
		return Ring{}, errkind.Errorf(ledger.ErrForbidden, "%s covers the whole ledger, and you manage one app's people", h.Name)
	}
	return ring, nil
}

func (a admin) Create(ctx context.Context, name string, details directory.Details) (directory.Key, string, error) {
	key := directory.Key{App: a.ring.app, Name: name}
	secret, err := a.ring.Add(ctx, name, details)
	if err == nil && details.Role != string(inbox.Agent) {
		secret, err = a.NewLink(ctx, key)
	}
	return key, secret, err
}

func (a admin) update(ctx context.Context, key directory.Key, update Update) (string, error) {
	ring, err := a.ringOf(ctx, key)
	if err != nil {
		return "", err
	}
	return ring.Change(ctx, key.Name, update)
}

func (a admin) Change(ctx context.Context, key directory.Key, revision string, details directory.Details) error {
	_, err := a.update(ctx, key, Update{Revision: revision, Details: func(d *directory.Details) { *d = details }})
	return err
}

func (a admin) NewToken(ctx context.Context, key directory.Key, revision string) (string, error) {
	isMine := key.App == a.me.App && sameName(key.Name, a.me.Name)
	if isMine && a.me.Issuer == "" {
		return "", invalidf("a new token would sign you out before you could copy it; use: signoff token change %s --new-token", a.me.Name)
	}
	return a.update(ctx, key, Update{Revision: revision, NewToken: true})
}

func (a admin) Unlink(ctx context.Context, key directory.Key) error {
	_, err := a.update(ctx, key, Update{Unlink: true})
	return err
}

func (a admin) NewLink(ctx context.Context, key directory.Key) (string, error) {
	ring, err := a.ringOf(ctx, key)
	if err != nil {
		return "", err
	}
	secret, err := ring.Link(ctx, key.Name, "")
	if err != nil {
		return "", err
	}
	return a.linkTo(secret), nil
}

func (a admin) Revoke(ctx context.Context, key directory.Key) error {
	ring, err := a.ringOf(ctx, key)
	if err != nil {
		return err
	}
	return ring.Revoke(ctx, key.Name)
}
