package token

import (
	"context"
	"strconv"
	"time"

	"github.com/signoff-go/signoff/inbox"
	"github.com/signoff-go/signoff/internal/desk"
	"github.com/signoff-go/signoff/internal/ids"
	"github.com/signoff-go/signoff/internal/server/company"
	"github.com/signoff-go/signoff/internal/server/directory"
)

// Create is [Ring.Add] with a role alone.
func (r Ring) Create(ctx context.Context, name string, role inbox.Role) (string, error) {
	return r.Add(ctx, name, directory.Details{Role: string(role)})
}

// Add lists a new person or agent, and returns their token's secret, which cannot be had again.
func (r Ring) Add(ctx context.Context, name string, details directory.Details) (secret string, err error) {
	if err := checkName(name); err != nil {
		return "", err
	}
	err = r.edit(ctx, func(e *edit) error {
		d := &draft{holder: r.newHolder(name, "")}
		if err := e.setDetails(ctx, d, details); err != nil {
			return err
		}
		secret = e.addBearer(d)
		return e.save(ctx, d)
	})
	if err != nil {
		return "", err
	}
	return secret, nil
}

func (e *edit) addBearer(d *draft) string {
	secret, stored := d.newCredential(bearers, never, false)
	e.writes = append(e.writes, stored)
	return secret
}

// An Update says what [Ring.Change] is to do.
type Update struct {
	// Details, if set, changes those that it is given. It may be called more than once.
	Details func(*directory.Details)
	// Unlink parts a person from their company account, so that the next account to sign in with
	// their address is them. That may be another human's, so all else that led to them ends too.
	Unlink bool
	// NewToken replaces their token, and ends the links and sessions that are not company sign-in's.
	NewToken bool
	// Revision, if set, must still be their [directory.Entry.Revision].
	Revision string
}

// Change changes a person or an agent, who stays signed in. It returns the secret of any new token.
func (r Ring) Change(ctx context.Context, name string, update Update) (secret string, err error) {
	err = r.edit(ctx, func(e *edit) error {
		d, err := e.open(ctx, name)
		if err != nil {
			return err
		}
		if update.Revision != "" && update.Revision != d.revision() {
			return conflictf("%s has been changed since this page was loaded, so nothing was recorded; check it, and try again", d.Name)
		}
		var notes []string
		if update.Unlink {
			if err := d.unlink(); err != nil {
				return err
			}
			if err := e.endAgentsOf(ctx, d.Token); err != nil {
				return err
			}
			notes = append(notes, "unlinked the company account")
		}
		if update.Details != nil {
			details := d.details()
			update.Details(&details)
			if err := e.setDetails(ctx, d, details); err != nil {
				return err
			}
		}
		if update.NewToken {
			d.Generation++
			secret, notes = e.addBearer(d), append(notes, "made a new token")
		}
		return e.save(ctx, d, notes...)
	})
	if err != nil {
		return "", err
	}
	return secret, nil
}

func (h holder) revision() string {
	return ids.Sum(h.ID, h.details().Sum(), strconv.Itoa(h.Generation))
}

// unlink leaves them a company person with no access, so that nothing outlives the account.
func (d *draft) unlink() error {
	if d.Account == nil {
		return invalidf("%s has not come by company sign-in, so there is no account to unlink", d.Name)
	}
	d.ID, d.Slack, d.ValidUntil = ids.New("token"), "", time.Time{}
	d.Account = &account{}
	d.setAccess(company.Access{})
	return nil
}

// Revoke ends all access of the person or agent who covers the ring's app or, with no app, the
// whole ledger. It keeps a record of them, by which company sign-in does not let them back in.
func (r Ring) Revoke(ctx context.Context, name string) error {
	return r.edit(ctx, func(e *edit) error {
		d, err := e.open(ctx, name)
		if err != nil {
			return err
		}
		gone := Token{Name: d.Name, App: d.App}
		// Before as well as after: if this process dies in between, a revoke cannot be repeated.
		if err := r.updateDelegations(ctx, []Token{gone}); err != nil {
			return err
		}
		now := r.items.Now()
		d.record(directory.Change{By: r.by, At: now, What: "revoked"})
		e.writes = append(e.writes, d.stored.Deleted(), desk.NewItem(revoked, d.ID, now, d.holder))
		e.changed = append(e.changed, gone)
		return e.endAgentsOf(ctx, gone)
	})
}
