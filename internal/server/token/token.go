// Package token keeps who may use `signoff serve`: named tokens with roles, and the links
// and browser sessions that stand for them. The ledger holds only their hashes.
package token

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/signoff-go/signoff/inbox"
	"github.com/signoff-go/signoff/internal/desk"
	"github.com/signoff-go/signoff/internal/errkind"
	"github.com/signoff-go/signoff/internal/ids"
	"github.com/signoff-go/signoff/internal/spelling"
	"github.com/signoff-go/signoff/ledger"
)

// A Token is a name and a role.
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
	Email string `json:"email,omitempty"`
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
}

// A credential leads to a holder. It is stored under the hash of its secret.
type credential struct {
	Name   string `json:"name"`
	App    string `json:"app,omitempty"`
	Holder string `json:"holder"`
	// Claims means that it is valid only while the holder is unclaimed.
	Claims bool `json:"claims,omitempty"`
}

// The kinds of item. Those of credentials also start their secrets.
const (
	holders  = "token"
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

// A Ring holds the tokens of a ledger, or those that cover one app. Two apps can each have a
// token of one name, but no two tokens that cover the same app can.
type Ring struct {
	items desk.Items
	app   string
}

// In returns all the tokens of a ledger. Those that it makes cover the whole ledger, and
// whoever takes one from it must keep to its [Token.App].
func In(l *ledger.Ledger) Ring { return Ring{items: desk.ItemsOf(l)} }

// Of returns the tokens that cover an app. Those that it makes keep to that app. With no
// app, it is as [In].
func (r Ring) Of(app string) Ring { return Ring{r.items, app} }

var (
	plainName = regexp.MustCompile(`^[\p{L}\p{N}][\p{L}\p{N}_.@+-]*$`)
	// reserved holds the names that signoff itself writes in the ledger.
	reserved = []string{desk.Anonymous, desk.ByRule, "worker"}
)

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
	return desk.NewItem(kind, ids.Sum(secret), until, credential{h.Name, h.App, h.ID, claims})
}

// LooksLikeBearer reports whether a secret has the form of a token's, and so is not another system's.
func LooksLikeBearer(secret string) bool {
	return strings.HasPrefix(strings.TrimSpace(secret), bearers)
}

func (r Ring) newHolder(name string, role inbox.Role) holder {
	return holder{Token: Token{Name: name, Role: role, App: r.app, CreatedAt: time.Now().UTC().Truncate(time.Microsecond)}, ID: ids.New("token")}
}

// Create makes a token, and returns its secret, which cannot be had again.
func (r Ring) Create(ctx context.Context, name string, role inbox.Role) (string, error) {
	switch {
	case !plainName.MatchString(name) || utf8.RuneCountInString(name) > 64 || slices.Contains(reserved, strings.ToLower(name)):
		return "", errkind.Errorf(ledger.ErrInvalid, "%.80q cannot name a token; use up to 64 letters, digits and _.@+-, and none of %s", name, strings.Join(reserved, ", "))
	case role != inbox.Viewer && role != inbox.Approver && role != inbox.Agent:
		return "", errkind.Errorf(ledger.ErrInvalid, "a token's role must be viewer, approver or agent; give one with --role")
	}
	taken := errkind.Errorf(ledger.ErrConflict, "there is already a token named %s; revoke it first, or add --link for a new sign-in link", name)
	namesakes, err := r.Named(ctx, name)
	switch {
	case err != nil:
		return "", err
	case len(namesakes) > 0 && !namesakes[0].Covers(r.app):
		return "", errkind.Errorf(ledger.ErrConflict, "the app %q already has a token named %s; revoke it first, or choose another name", namesakes[0].App, name)
	case len(namesakes) > 0:
		return "", taken
	}
	h := r.newHolder(name, role)
	secret, stored := h.newCredential(bearers, never, false)
	err = r.items.Swap(ctx, h.item(), stored)
	if errors.Is(err, desk.ErrChanged) {
		err = taken
	}
	return secret, err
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

// Revoke ends a token, with its links and sessions: the one that covers the ring's app or, with
// no app, the whole ledger.
func (r Ring) Revoke(ctx context.Context, name string) error {
	for {
		_, stored, err := r.holder(ctx, name)
		if err != nil || stored.Body == nil {
			return cmp.Or(err, r.Missing(ctx, name))
		}
		if err := r.items.Swap(ctx, stored.Deleted()); !errors.Is(err, desk.ErrChanged) {
			return err
		}
	}
}

// Missing returns the error for a name that none of the ring's tokens has.
func (r Ring) Missing(ctx context.Context, name string) error {
	tokens, _ := r.List(ctx) // only for a guess
	var names []string
	for _, t := range tokens {
		names = append(names, t.Name)
	}
	return errkind.Errorf(ledger.ErrNotFound, "there is no token named %.80q; %s'signoff token list --all-apps' shows every app's", name, spelling.Guess(name, names))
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
	case h.ID == "" || h.ID != c.Holder || c.Claims && !h.Unclaimed || !r.items.Now().Before(used.Due):
		return holder{}, held, used, ErrUnknown
	case !r.has(h.Token):
		return holder{}, held, used, ErrOtherApp
	}
	return h, held, used, nil
}
