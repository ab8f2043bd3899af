// Package token is the directory of who may use `signoff serve`: people and agents, each under one
// name, and all that leads to them: tokens, links, browsers' sessions, company accounts and Slack
// users. The ledger holds only the hashes of secrets.
package token

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/signoff-go/signoff/inbox"
	"github.com/signoff-go/signoff/internal/desk"
	"github.com/signoff-go/signoff/internal/errkind"
	"github.com/signoff-go/signoff/internal/ids"
	"github.com/signoff-go/signoff/internal/server/company"
	"github.com/signoff-go/signoff/internal/server/directory"
	"github.com/signoff-go/signoff/ledger"
)

// A Token is a person or an agent, as the directory lists them.
type Token struct {
	Name string     `json:"name"`
	Role inbox.Role `json:"role"`
	// App is the one that it keeps to, or empty if it covers the whole ledger.
	App       string    `json:"app,omitempty"`
	CreatedAt time.Time `json:"created_at"`
	// Groups are a person's, which rules name as "group:NAME".
	Groups []string `json:"groups,omitempty"`
	// Owner is the person whom an agent acts for.
	Owner string `json:"owner,omitempty"`
	// Email is a person's address, in lower case.
	Email       string `json:"email,omitempty"`
	DisplayName string `json:"display_name,omitempty"`
	// Slack is a person's user id there, with or without its workspace's id and a colon before it.
	Slack string `json:"slack,omitempty"`
	// Admin is the right to manage people in the inbox.
	Admin bool `json:"admin,omitempty"`
	// Issuer is set once a person has come by company sign-in. From then on their Role, which may
	// be none, their Groups and Admin are its to give, and hold at any door only until ValidUntil.
	Issuer     string    `json:"issuer,omitempty"`
	ValidUntil time.Time `json:"valid_until,omitzero"`
	CreatedBy  string    `json:"created_by,omitempty"`
	// Changes are the latest, oldest first.
	Changes []directory.Change `json:"changes,omitempty"`
}

// ActiveAt reports whether they have access at a time. An agent's also depends on its owner's.
func (t Token) ActiveAt(now time.Time) bool {
	return t.Role != "" && (t.Issuer == "" || now.Before(t.ValidUntil))
}

// ActiveAmong is [Token.ActiveAt] with an agent's owner, who is looked for among all.
func (t Token) ActiveAmong(all []Token, now time.Time) bool {
	if t.Owner == "" {
		return t.ActiveAt(now)
	}
	return slices.ContainsFunc(all, func(owner Token) bool { return owner.owns(t) && owner.ActiveAt(now) })
}

func (t Token) owns(agent Token) bool {
	return agent.Owner != "" && sameName(t.Name, agent.Owner) && t.Covers(agent.App)
}

// Address returns their e-mail address, which may be their name, or "".
func (t Token) Address() string {
	fromName, _ := company.ParseAddress(t.Name)
	return cmp.Or(t.Email, fromName)
}

// CouldBeAnyone reports whether this is an approver, or the owner of an agent among all, with no address.
// If company sign-in listed the same human under another name, they would count twice in a quorum, or
// vote on their agent's calls. So it lists nobody beside such a person, and none is made beside the
// people whom it has listed.
func (t Token) CouldBeAnyone(all []Token) bool {
	return t.Address() == "" && (t.Role == inbox.Approver || slices.ContainsFunc(all, t.owns))
}

func (t Token) isOfCompany() bool { return t.Issuer != "" }

func tokensOf(all []holder) (tokens []Token) {
	for _, h := range all {
		tokens = append(tokens, h.Token)
	}
	return tokens
}

// Covers reports whether the token is good for an app's runs.
func (t Token) Covers(app string) bool { return t.App == "" || t.App == app }

// A holder is a token as it is stored, under its app and name.
type holder struct {
	Token
	// ID tells it from a revoked token of the same name.
	ID string `json:"id"`
	// Unclaimed means that the first start made it, and nobody has signed in with it.
	Unclaimed bool `json:"unclaimed,omitempty"`
	// Generation counts the new tokens that have replaced the first.
	Generation int `json:"generation,omitempty"`
	// Account is set together with [Token.Issuer].
	Account *account `json:"account,omitempty"`
}

// A credential leads to a holder. It is stored under the hash of its secret.
type credential struct {
	Name   string `json:"name"`
	App    string `json:"app,omitempty"`
	Holder string `json:"holder"`
	// Claims means that it is valid only while the holder is unclaimed.
	Claims bool `json:"claims,omitempty"`
	// Generation must be the holder's, except in a session that company sign-in started.
	Generation int  `json:"generation,omitempty"`
	Company    bool `json:"company,omitempty"`
}

// The kinds of item. Those of credentials also start their secrets.
const (
	holders  = "token"
	revoked  = "revoked token"
	settings = "setting"
	bearers  = "sgo_"
	links    = "sgl_"
	sessions = "sgs_"
)

// never is when a bearer token lapses.
var never = time.Date(9000, 1, 1, 0, 0, 0, 0, time.UTC)

// ErrUnknown means that a secret stands for no token.
var ErrUnknown = errors.New("it is not known: it is mistyped, used up, out of date or revoked")

// ErrOtherApp is the [ErrUnknown] of a token that does not cover the ring's app.
var ErrOtherApp = errkind.Errorf(ErrUnknown, "it is of another app")

// ErrLapsed is the [ErrUnknown] of someone whom the company no longer vouches for, or of an agent
// whose owner has no access.
var ErrLapsed = errkind.Errorf(ErrUnknown, "the access of the person behind it has ended, or waits for them to sign in to the inbox again")

// A Ring holds the tokens of a ledger, or those that cover one app. Two apps can each have a
// token of one name, but no two tokens that cover the same app can.
type Ring struct {
	ledger *ledger.Ledger
	items  desk.Items
	app    string
	// by is recorded with each change.
	by string
}

// In returns all the tokens of a ledger. Those that it makes cover the whole ledger, and
// whoever takes one from it must keep to its [Token.App].
func In(l *ledger.Ledger) Ring { return Ring{ledger: l, items: desk.ItemsOf(l)} }

// Of returns the tokens that cover an app. Those that it makes keep to that app. With no
// app, it is as [In].
func (r Ring) Of(app string) Ring {
	r.app = app
	return r
}

// By returns a ring whose changes are recorded as made by someone.
func (r Ring) By(name string) Ring {
	r.by = name
	return r
}

// holderKey ignores a name's case, so that no two tokens differ only by that.
func holderKey(app, name string) string {
	if app == "" {
		return strings.ToLower(name)
	}
	return ids.Sum(app) + " " + strings.ToLower(name)
}

// holder finds the token of a name that covers the ring's app or, with no app, the whole ledger.
func (r Ring) holder(ctx context.Context, name string) (h holder, stored desk.Item, err error) {
	stored, err = r.items.Get(ctx, holders, holderKey(r.app, name), &h)
	if err == nil && stored.Body == nil && r.app != "" {
		return r.Of("").holder(ctx, name)
	}
	return h, stored, err
}

func (h holder) item() desk.Item {
	return desk.NewItem(holders, holderKey(h.App, h.Name), h.CreatedAt, h)
}

// newCredential returns a new secret of 130 random bits, which need no slow hash, and what to store.
func (h holder) newCredential(kind string, until time.Time, claims bool) (string, desk.Item) {
	secret := newSecret(kind)
	return secret, h.credentialItem(kind, secret, until, claims)
}

func newSecret(kind string) string { return kind + strings.ToLower(rand.Text()) }

func (h holder) credentialItem(kind, secret string, until time.Time, claims bool) desk.Item {
	return desk.NewItem(kind, ids.Sum(secret), until, credential{Name: h.Name, App: h.App, Holder: h.ID, Claims: claims, Generation: h.Generation})
}

// LooksLikeBearer reports whether a secret has the form of a token's, and so is not another system's.
func LooksLikeBearer(secret string) bool {
	return strings.HasPrefix(strings.TrimSpace(secret), bearers)
}

func (r Ring) newHolder(name string, role inbox.Role) holder {
	created := time.Now().UTC().Truncate(time.Microsecond)
	return holder{Token: Token{Name: name, Role: role, App: r.app, CreatedAt: created, CreatedBy: r.by}, ID: ids.New("token")}
}

// Named returns the ring's tokens that have a name.
func (r Ring) Named(ctx context.Context, name string) ([]Token, error) {
	tokens, err := r.List(ctx)
	return slices.DeleteFunc(tokens, func(t Token) bool { return holderKey("", t.Name) != holderKey("", name) }), err
}

// List returns the tokens, oldest first.
func (r Ring) List(ctx context.Context) ([]Token, error) {
	tokens, err := desk.Values[Token](ctx, r.items, holders, never)
	return slices.DeleteFunc(tokens, func(t Token) bool { return !r.has(t) }), err
}

func (r Ring) has(t Token) bool { return r.app == "" || t.Covers(r.app) }

// holders lists a kind of item that holds a holder, for the ring's app.
func (r Ring) holders(ctx context.Context, kind string) ([]holder, error) {
	all, err := desk.Values[holder](ctx, r.items, kind, never)
	return slices.DeleteFunc(all, func(h holder) bool { return !r.has(h.Token) }), err
}

// Missing returns the error for a name that none of the ring's tokens has.
func (r Ring) Missing(ctx context.Context, name string) error {
	tokens, _ := r.List(ctx) // only for a guess
	return errkind.Errorf(ledger.ErrNotFound, "there is no token named %.80q; %s'signoff token list --all-apps' shows every app's", name, Guess(name, tokens))
}

// Bearer returns the token that has this secret.
func (r Ring) Bearer(ctx context.Context, secret string) (Token, error) {
	h, _, _, err := r.lookUp(ctx, bearers, secret)
	return h.Token, err
}

// lookUp looks a secret up afresh each time, so that revoking takes effect at once.
func (r Ring) lookUp(ctx context.Context, kind, secret string) (h holder, held, used desk.Item, err error) {
	var c credential
	if used, err = r.items.Get(ctx, kind, ids.Sum(strings.TrimSpace(secret)), &c); err == nil && used.Body != nil {
		h, held, err = r.Of(c.App).holder(ctx, c.Name)
	}
	switch {
	case err != nil:
		return holder{}, held, used, fmt.Errorf("checking a token: %w", err)
	case !c.leadsTo(h) || !r.items.Now().Before(used.Due):
		return holder{}, held, used, ErrUnknown
	case !r.has(h.Token):
		return holder{}, held, used, ErrOtherApp
	}
	if err := r.checkAccess(ctx, h.Token); err != nil {
		return holder{}, held, used, err
	}
	return h, held, used, nil
}

func (c credential) leadsTo(h holder) bool {
	isReplaced := !c.Company && c.Generation != h.Generation
	isTooLate := c.Claims && !h.Unclaimed
	return h.ID != "" && h.ID == c.Holder && !isReplaced && !isTooLate
}

// checkAccess is the last step of finding who someone is, at any door. It returns [ErrLapsed] unless
// they have access now. An agent has it only while its owner does, or else whoever left could go on
// acting through theirs.
func (r Ring) checkAccess(ctx context.Context, t Token) error {
	person := t
	if t.Owner != "" {
		owner, _, err := r.Of(t.App).holder(ctx, t.Owner)
		if err != nil {
			return fmt.Errorf("checking a token: %w", err)
		}
		person = owner.Token
	}
	if !person.ActiveAt(r.items.Now()) {
		return ErrLapsed
	}
	if t.Role != inbox.Approver {
		return nil
	}
	return r.updateDelegationsTo(ctx, t)
}
