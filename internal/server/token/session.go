package token

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/signoff-go/signoff/inbox"
	"github.com/signoff-go/signoff/internal/desk"
	"github.com/signoff-go/signoff/internal/errkind"
	"github.com/signoff-go/signoff/internal/ids"
	"github.com/signoff-go/signoff/ledger"
)

// How long a sign-in link and a browser's session last.
const (
	LinkLife    = 24 * time.Hour
	SessionLife = 30 * 24 * time.Hour
)

// Owner names the approver that the first start makes.
const Owner = "owner"

// ErrAgent means that a token is a program's, and so cannot sign in.
var ErrAgent = errkind.Errorf(ledger.ErrInvalid, "an agent's token is for the API, and cannot sign in to the pages")

// Link returns the secret of a new link that signs in once. If there is no token of that
// name, it makes one with the role; otherwise the role must be empty or the token's.
func (r Ring) Link(ctx context.Context, name string, role inbox.Role) (secret string, err error) {
	h, _, err := r.holder(ctx, name)
	switch {
	case err != nil:
		return "", err
	case cmp.Or(h.Role, role) == inbox.Agent:
		return "", ErrAgent
	case h.ID == "":
		if _, err := r.Create(ctx, name, role); err != nil {
			return "", err
		}
	}
	err = r.edit(ctx, func(e *edit) error {
		d, err := e.open(ctx, name)
		switch {
		case err != nil:
			return err
		case !d.ActiveAt(r.items.Now()):
			return conflictf("%s has no access now, so a link would not sign them in; they must use company sign-in", d.Name)
		case role != "" && role != d.Role:
			return conflictf("the token %s has the role %s; to change that, use 'signoff token change'", d.Name, d.Role)
		}
		var stored desk.Item
		secret, stored = d.newCredential(links, r.items.Now().Add(LinkLife), false)
		e.writes = append(e.writes, stored)
		return e.save(ctx, d, "made a sign-in link")
	})
	if err != nil {
		return "", err
	}
	return secret, nil
}

// The settings that record first starts: that of a server for the whole ledger, and that of
// any one app's.
const (
	ledgerStarted = "started"
	anyAppStarted = "started an app"
)

// makeOwner makes the [Owner] if this is the first start that covers the ring's app. It
// records the start even if a person has made an owner, which must not come back once revoked,
// or if people come by company sign-in: see [Token.CouldBeAnyone].
func (r Ring) makeOwner(ctx context.Context) error {
	start, overlapping := ledgerStarted, anyAppStarted
	if r.app != "" {
		start, overlapping = "started "+ids.Sum(r.app), ledgerStarted
		if err := desk.IgnoreChanged(r.items.Swap(ctx, desk.NewItem(settings, anyAppStarted, r.items.Now(), true))); err != nil {
			return err
		}
	}
	earlier, err := r.items.Get(ctx, settings, overlapping, nil)
	if err != nil || earlier.Body != nil {
		return err
	}
	listed, err := r.List(ctx)
	if err != nil {
		return err
	}
	started := desk.NewItem(settings, start, r.items.Now(), true)
	needsNone := slices.ContainsFunc(listed, func(t Token) bool { return sameName(t.Name, Owner) || t.isOfCompany() })
	if needsNone {
		return desk.IgnoreChanged(r.items.Swap(ctx, started))
	}
	h := r.By("the first start").newHolder(Owner, inbox.Approver)
	h.Unclaimed = true
	return desk.IgnoreChanged(r.items.Swap(ctx, started, h.item()))
}

// FirstLink returns a link for the [Owner], whom it makes once in an app's life. After
// someone has signed in as that, or revoked it, it returns "".
func (r Ring) FirstLink(ctx context.Context) (string, error) {
	if err := r.makeOwner(ctx); err != nil {
		return "", err
	}
	h, _, err := r.holder(ctx, Owner)
	if err != nil || !h.Unclaimed {
		return "", err
	}
	secret, stored := h.newCredential(links, r.items.Now().Add(LinkLife), true)
	return secret, r.items.Swap(ctx, stored)
}

// linkSession returns the secret of the session that a link gives one browser. It is the same each
// time, so a browser that never got its answer can ask again, and no other can.
func linkSession(link, browser string) string {
	if browser == "" {
		return newSecret(sessions)
	}
	return sessions + ids.Sum(strings.TrimSpace(link), browser)
}

// PeekLink returns the token that a link would sign a browser in as, without using the link up.
func (r Ring) PeekLink(ctx context.Context, link, browser string) (Token, error) {
	h, _, _, err := r.lookUp(ctx, links, link)
	if isGone(err) {
		return r.Session(ctx, linkSession(link, browser))
	}
	return h.Token, err
}

// isGone reports whether an error may mean that a link has been used.
func isGone(err error) bool {
	return errors.Is(err, ErrUnknown) && !errors.Is(err, ErrOtherApp) && !errors.Is(err, ErrLapsed)
}

// SignIn exchanges a token's secret, or a link's, for that of a session. A link makes one session
// only. If browser is a secret that the browser holds, it gets that session again for the same
// link, until the session ends.
func (r Ring) SignIn(ctx context.Context, secret, browser string) (string, error) {
	if !strings.HasPrefix(strings.TrimSpace(secret), links) {
		session := newSecret(sessions)
		return session, r.startSession(ctx, bearers, secret, session)
	}
	session := linkSession(secret, browser)
	err := r.startSession(ctx, links, secret, session)
	if isGone(err) {
		_, err = r.Session(ctx, session)
	}
	return session, err
}

// startSession stores a session for the holder of a secret, and uses the secret up if it is a link's.
func (r Ring) startSession(ctx context.Context, kind, secret, session string) error {
	h, held, used, err := r.lookUp(ctx, kind, secret)
	if err != nil {
		return err
	}
	if h.Role == inbox.Agent {
		return ErrAgent
	}
	changes := []desk.Item{h.credentialItem(sessions, session, r.items.Now().Add(SessionLife), false)}
	if kind == links {
		changes = append(changes, used.Deleted())
	}
	if h.Unclaimed {
		h.Unclaimed = false
		held.Body = h.item().Body
		changes = append(changes, held)
	}
	if err = r.items.Swap(ctx, changes...); errors.Is(err, desk.ErrChanged) {
		return ErrUnknown
	}
	_ = r.items.DropLapsed(ctx, links, sessions) // or else the next sign-in does
	return err
}

// Session returns the token that a session stands for.
func (r Ring) Session(ctx context.Context, secret string) (Token, error) {
	h, _, _, err := r.lookUp(ctx, sessions, secret)
	return h.Token, err
}

// SignOut ends a session, if it exists.
func (r Ring) SignOut(ctx context.Context, secret string) error {
	return r.items.Put(ctx, desk.Item{Kind: sessions, Name: ids.Sum(secret)}.Deleted())
}

// Address returns where an app's inbox was last served or, failing that, any app's. It is
// for the links that other commands make, and empty if there has been no server.
func (r Ring) Address(ctx context.Context, app string) (address string, err error) {
	for _, name := range addressNames(app) {
		if _, err = r.items.Get(ctx, settings, name, &address); err != nil || address != "" {
			break
		}
	}
	return address, err
}

// SetAddress records where an app's inbox is served. Of servers that start together, one wins.
func (r Ring) SetAddress(ctx context.Context, app, address string) error {
	for _, name := range addressNames(app) {
		if err := r.items.Put(ctx, desk.NewItem(settings, name, r.items.Now(), address)); err != nil {
			return err
		}
	}
	return nil
}

func addressNames(app string) []string { return []string{"address " + ids.Sum(app), "address"} }
