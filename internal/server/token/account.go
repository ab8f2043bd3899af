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
	"github.com/signoff-go/signoff/internal/server/company"
	"github.com/signoff-go/signoff/ledger"
)

// An account is what the company last said of a person. An unlinked person has an empty one.
type account struct {
	Subject string `json:"subject,omitempty"`
	// Email and Groups are kept so that a changed mapping can be applied. ConfirmedAt is when the
	// company gave them, and zero once it has refused to.
	Email       string    `json:"email,omitempty"`
	Groups      []string  `json:"groups,omitempty"`
	ConfirmedAt time.Time `json:"confirmed_at,omitzero"`
}

func (h holder) isLinked() bool { return h.Account != nil && h.Account.Email != "" }

// Accounts are the people of one app, as its company sign-in finds and updates them.
type Accounts struct {
	ring     Ring
	settings company.Settings
}

// Accounts returns those of the ring's app. Whoever is new keeps to that app.
func (r Ring) Accounts(settings company.Settings) Accounts {
	return Accounts{r.By("company sign-in"), settings}
}

// Admit returns the person whom the company vouches for, and brings them up to date. It lists them
// if they are new. A [company.ErrRefused] says why they get nothing.
func (a Accounts) Admit(ctx context.Context, id company.Identity) (Token, error) {
	return a.admit(ctx, id, func(*edit, holder) error { return nil })
}

// StartSession is [Accounts.Admit] for a browser, and returns its session's secret. It keeps any
// sealed refresh token, for [Accounts.RecheckDue].
func (a Accounts) StartSession(ctx context.Context, id company.Identity, sealed []byte) (string, error) {
	session := newSecret(sessions)
	_, err := a.admit(ctx, id, func(e *edit, h holder) error {
		c := credential{Name: h.Name, App: h.App, Holder: h.ID, Company: true}
		e.writes = append(e.writes, desk.NewItem(sessions, ids.Sum(session), e.items.Now().Add(SessionLife), c))
		return a.keepGrant(ctx, e, h, sealed)
	})
	if err != nil {
		return "", err
	}
	_ = a.ring.items.DropLapsed(ctx, links, sessions) // or else the next sign-in does
	return session, nil
}

// admit calls also, within the same edit, for someone who is let in.
func (a Accounts) admit(ctx context.Context, id company.Identity, also func(*edit, holder) error) (Token, error) {
	hasRole := a.settings.Mapping.Access(id.Email, id.Groups).Role != ""
	var person Token
	err := a.ring.edit(ctx, func(e *edit) error {
		d, err := a.match(ctx, e, id)
		if err != nil {
			return err
		}
		// With no role, someone who had one from this file loses it. Nobody else is recorded.
		hasRoleToLose := d.Role != "" && a.governs(d.holder)
		if !hasRole && !hasRoleToLose {
			return nil
		}
		if err := a.confirm(ctx, e, d, id); err != nil || !hasRole {
			return err
		}
		person = d.Token
		return also(e, d.holder)
	})
	if err == nil && !hasRole {
		err = errkind.Errorf(company.ErrNoRole, "You are signed in to your company as %s, but that gives you no role in this inbox. Ask whoever runs it for one.", id.Email)
	}
	if err != nil {
		return Token{}, err
	}
	return person, nil
}

// governs reports whether a person's access comes from this app's file.
func (a Accounts) governs(h holder) bool { return h.Account != nil && h.App == a.ring.app }

func (h holder) hasSubjectOf(id company.Identity) bool {
	return id.Subject != "" && h.Account != nil && h.Issuer == id.Issuer && h.Account.Subject == id.Subject
}

// pick returns the holder whom an identity stands for: by its subject, or else by its address.
func pick(all []holder, id company.Identity) (holder, bool) {
	at := slices.IndexFunc(all, func(h holder) bool { return h.hasSubjectOf(id) })
	if at < 0 {
		at = slices.IndexFunc(all, func(h holder) bool { return h.Address() == id.Email })
	}
	if at < 0 {
		return holder{}, false
	}
	return all[at], true
}

// match returns the person whom an identity stands for, who may be new.
func (a Accounts) match(ctx context.Context, e *edit, id company.Identity) (*draft, error) {
	all, err := e.holders(ctx, holders)
	if err != nil {
		return nil, err
	}
	h, found := pick(all, id)
	switch {
	case !found:
		return &draft{holder: e.newHolder(id.Email, "")}, checkNewcomer(ctx, e, all, id)
	case h.Role == inbox.Agent:
		return nil, company.Refusef("%s is the name of an agent here, so nobody can sign in under it.", id.Email)
	case h.App != a.ring.app: // or else one app's file would let someone into every app
		return nil, company.Refusef("%s is the address of %s, who covers the whole ledger, and so signs in with a token.", id.Email, h.Name)
	case h.Account != nil && h.Account.Subject != "" && !h.hasSubjectOf(id):
		return nil, company.Refusef("%[1]s belongs to another company account here, that of %[2]s. If you are that person, whoever runs this inbox "+
			"can unlink the old account, on the People page or with: signoff token change %[2]s --unlink", id.Email, h.Name)
	}
	return e.open(ctx, h.Name)
}

// checkNewcomer refuses someone who is not listed, if they were revoked or may be listed under another name.
func checkNewcomer(ctx context.Context, e *edit, listed []holder, id company.Identity) error {
	gone, err := e.holders(ctx, revoked)
	if err != nil {
		return err
	}
	slices.Reverse(gone)
	former, wasRevoked := pick(gone, id)
	if wasRevoked {
		return company.Refusef("The access of %s was revoked. Whoever runs this inbox can let you back in, by adding %s again with your address.", id.Email, former.Name)
	}
	tokens := tokensOf(listed)
	for _, h := range listed {
		if h.CouldBeAnyone(tokens) {
			return company.Refusef("%[1]s is listed here with no address, so signoff cannot tell whether that is you. Whoever runs this inbox "+
				"must first revoke them, or give them their address with: signoff token change %[1]s --email ADDRESS", h.Name)
		}
	}
	return nil
}

// confirm records that the company vouches for a person now.
func (a Accounts) confirm(ctx context.Context, e *edit, d *draft, id company.Identity) error {
	var notes []string
	if !d.isLinked() {
		notes = append(notes, "linked a company account")
	}
	now := e.items.Now()
	d.Account = &account{Subject: id.Subject, Email: id.Email, Groups: id.Groups, ConfirmedAt: now}
	d.Issuer, d.Email, d.Unclaimed = id.Issuer, id.Email, false
	if isPlainText(id.DisplayName) {
		d.DisplayName = cmp.Or(strings.TrimSpace(id.DisplayName), d.DisplayName)
	}
	d.ValidUntil = now.Add(a.settings.ValidFor)
	a.applyMapping(d)
	err := e.save(ctx, d, notes...)
	switch {
	case errors.Is(err, errSecondName):
		return company.Refusef("Whoever runs this inbox must see to this: %v.", err)
	case errors.Is(err, ledger.ErrConflict):
		return company.Refusef("Your address, %s, is that of someone else here. Whoever runs this inbox must change or revoke that person.", id.Email)
	}
	return err
}

// applyMapping gives a person what the file now makes of the company's last word. It never extends their time.
func (a Accounts) applyMapping(d *draft) {
	if d.Account.ConfirmedAt.IsZero() {
		d.setAccess(company.Access{})
		return
	}
	d.setAccess(a.settings.Mapping.Access(d.Account.Email, d.Account.Groups))
	end := d.Account.ConfirmedAt.Add(a.settings.ValidFor)
	if end.Before(d.ValidUntil) {
		d.ValidUntil = end
	}
}

// ApplyMapping brings everyone's access in line with the file.
func (a Accounts) ApplyMapping(ctx context.Context) error {
	all, err := a.ring.holders(ctx, holders)
	for _, h := range all {
		if !a.governs(h) || !a.remap(newDraft(h, desk.Item{})) {
			continue
		}
		err = errors.Join(err, a.ring.edit(ctx, func(e *edit) error {
			d, err := e.find(ctx, h.Name)
			if err != nil || d == nil || !a.governs(d.holder) || !a.remap(d) {
				return err
			}
			return e.save(ctx, d)
		}))
	}
	return err
}

// remap applies the mapping, and reports whether that changed anything.
func (a Accounts) remap(d *draft) bool {
	a.applyMapping(d)
	return !d.access().Equal(d.before.access()) || !d.ValidUntil.Equal(d.before.ValidUntil)
}

// maxProxyQuiet is the longest that a proxy's word goes unrecorded while it stays the same.
const maxProxyQuiet = time.Minute

// Recall is a quick [Accounts.Admit], for a proxy that names someone with each request. It returns
// the person of a name if they have just been admitted as this identity.
func (a Accounts) Recall(ctx context.Context, name string, id company.Identity) (Token, bool) {
	h, _, err := a.ring.holder(ctx, name)
	if err != nil || !a.governs(h) {
		return Token{}, false
	}
	now, known := a.ring.items.Now(), h.Account
	isSame := h.Issuer == id.Issuer && known.Subject == id.Subject && known.Email == id.Email && slices.Equal(known.Groups, id.Groups)
	isRecent := now.Sub(known.ConfirmedAt) < min(maxProxyQuiet, a.settings.ValidFor/10)
	return h.Token, isSame && isRecent && h.ActiveAt(now)
}
