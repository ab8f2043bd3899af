package token

import (
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/signoff-go/signoff/inbox"
	"github.com/signoff-go/signoff/internal/desk"
	"github.com/signoff-go/signoff/internal/errkind"
	"github.com/signoff-go/signoff/internal/server/directory"
	"github.com/signoff-go/signoff/ledger"
)

// directoryVersion is the setting that each edit rewrites. Of two edits that read the same
// directory, only one is stored, so what an edit has found to be free is still free.
const directoryVersion = "directory"

// maxChanges is how many of a holder's changes are kept.
const maxChanges = 20

// An edit is one change to the directory, which is stored whole or not at all.
type edit struct {
	Ring
	writes []desk.Item
	// changed are the people whose delegations have to follow.
	changed []Token
}

// edit stores what prepare gathers. It calls that again if the directory has changed meanwhile.
func (r Ring) edit(ctx context.Context, prepare func(*edit) error) error {
	for {
		version, err := r.items.Get(ctx, settings, directoryVersion, nil)
		if err != nil {
			return err
		}
		e := &edit{Ring: r}
		if err := prepare(e); err != nil || len(e.writes) == 0 {
			return err
		}
		next := desk.NewItem(settings, directoryVersion, r.items.Now(), true)
		next.Version = version.Version
		// It goes first, so that edits take their locks in one order.
		err = r.items.Swap(ctx, slices.Insert(e.writes, 0, next)...)
		if err == nil {
			return r.updateDelegations(context.WithoutCancel(ctx), e.changed)
		}
		if !errors.Is(err, desk.ErrChanged) {
			return err
		}
	}
}

// A draft is a holder that is being edited, with what was read.
type draft struct {
	holder
	before holder
	stored desk.Item
}

func newDraft(h holder, stored desk.Item) *draft {
	d := &draft{holder: h, before: h, stored: stored}
	if h.Account != nil {
		d.Account = new(*h.Account)
	}
	return d
}

// open reads the holder of a name, who must exist.
func (e *edit) open(ctx context.Context, name string) (*draft, error) {
	d, err := e.find(ctx, name)
	if err == nil && d == nil {
		err = e.Missing(ctx, name)
	}
	return d, err
}

// find reads the holder of a name, or returns nil.
func (e *edit) find(ctx context.Context, name string) (*draft, error) {
	h, stored, err := e.holder(ctx, name)
	if err != nil || stored.Body == nil {
		return nil, err
	}
	return newDraft(h, stored), nil
}

// save adds a draft to the edit, unless it would share something with another holder. The record of
// the change has what differs in its details, and any further notes.
func (e *edit) save(ctx context.Context, d *draft, notes ...string) error {
	if err := e.checkUnique(ctx, d); err != nil {
		return err
	}
	isNew := d.before.ID == ""
	notes = append(notes, describeChange(d.before.details(), d.details())...)
	if len(notes) > 0 && !isNew {
		d.record(directory.Change{By: e.by, At: e.items.Now(), What: strings.Join(notes, "; ")})
	}
	item := d.item()
	item.Version = d.stored.Version
	e.writes = append(e.writes, item)
	if !isNew && !d.access().Equal(d.before.access()) {
		e.changed = append(e.changed, d.Token)
	}
	return nil
}

func (h *holder) record(change directory.Change) {
	kept := h.Changes[max(len(h.Changes)-maxChanges+1, 0):]
	h.Changes = append(slices.Clone(kept), change)
}

// checkUnique keeps each name, address and Slack user to one holder among those who share an app.
func (e *edit) checkUnique(ctx context.Context, d *draft) error {
	isNew := d.before.ID == ""
	hasNewRoleAndNoAddress := d.Role != d.before.Role && d.Address() == ""
	if !isNew && !hasNewRoleAndNoAddress && d.Email == d.before.Email && d.Slack == d.before.Slack {
		return nil
	}
	others, err := e.Of(d.App).List(ctx)
	if err != nil {
		return err
	}
	lacksAddress := d.CouldBeAnyone(others) && !d.before.CouldBeAnyone(others)
	for _, other := range others {
		hasName := sameName(other.Name, d.Name)
		switch {
		case hasName && !isNew:
		case hasName && !other.Covers(d.App):
			return conflictf("the app %q already has a token named %s; revoke it first, or choose another name", other.App, d.Name)
		case hasName:
			return conflictf("there is already a token named %s; add --link for a new sign-in link, use 'signoff token change', or revoke it first", d.Name)
		case d.Address() != "" && other.Address() == d.Address(), isNew && sameName(other.Email, d.Name):
			return conflictf("the address %s is already that of %s, and one person has one name; change that one, or give another address", other.Address(), other.Name)
		case lacksAddress && other.isOfCompany():
			return needsAddress(d.Name)
		case sameSlackUser(other.Slack, d.Slack):
			return conflictf("the Slack user %s is already %s, and one person has one name; unlink it there first", d.Slack, other.Name)
		case isNew && d.Role == inbox.Agent && sameName(other.Owner, d.Name):
			return conflictf("%s is the owner of the agent %s, and so cannot name an agent; choose another name", d.Name, other.Name)
		}
	}
	return e.checkFormerNames(ctx, d, others)
}

func needsAddress(name string) error {
	return conflictf("%s needs an e-mail address, or they could come by company sign-in under a second name; give them one, on the People page or with --email", name)
}

func conflictf(format string, a ...any) error {
	return errkind.Errorf(ledger.ErrConflict, format, a...)
}

func sameName(a, b string) bool { return holderKey("", a) == holderKey("", b) }
