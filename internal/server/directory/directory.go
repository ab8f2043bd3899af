// Package directory is what the inbox knows of the people and agents of
// `signoff serve`. It travels in a request's context, so that it is no part of the inbox's
// public API, and an inbox behind another login has no People page.
package directory

import (
	"context"
	"strconv"
	"time"

	"github.com/signoff-go/signoff/internal/ids"
)

// Details are what can be said of a person or an agent, beside their name.
type Details struct {
	Role   string
	Groups []string
	// Admin is the right to manage people.
	Admin bool
	// Owner is the person whom an agent acts for.
	Owner string
	// Slack is a user id, with or without its workspace's id and a colon before it.
	DisplayName, Email, Slack string
}

// Sum differs for any two that differ.
func (d Details) Sum() string {
	fields := []string{d.Role, strconv.FormatBool(d.Admin), d.Owner, d.DisplayName, d.Email, d.Slack}
	return ids.Sum(append(fields, d.Groups...)...)
}

// A Change records who did what to an entry.
type Change struct {
	By   string    `json:"by"`
	At   time.Time `json:"at"`
	What string    `json:"what"`
}

// A Key names an entry. App is empty for one that covers the whole ledger.
type Key struct{ App, Name string }

// An Entry is a person or an agent, as they stand now.
type Entry struct {
	Key
	Details
	// Active means that they have access now.
	Active bool
	// Issuer is the provider, or the proxy, that vouches for a company person until ValidUntil.
	Issuer     string
	ValidUntil time.Time
	// Linked means that company sign-in gives all their details but Slack.
	Linked bool
	// ReadOnly means that the entry covers more than the administrator does.
	ReadOnly  bool
	CreatedAt time.Time
	CreatedBy string
	// Changes are the latest, oldest first.
	Changes []Change
	// Revision changes with each change, so that a form which is out of date can be refused.
	Revision string
}

// A Manager acts for one administrator, and records their name with each change.
type Manager interface {
	// List returns those who are listed now, and those who were revoked.
	List(ctx context.Context) (current, revoked []Entry, err error)
	// Create returns a sign-in link for a person, and a token for an agent.
	Create(ctx context.Context, name string, details Details) (key Key, secret string, err error)
	Change(ctx context.Context, key Key, revision string, details Details) error
	NewLink(ctx context.Context, key Key) (link string, err error)
	NewToken(ctx context.Context, key Key, revision string) (secret string, err error)
	Unlink(ctx context.Context, key Key) error
	Revoke(ctx context.Context, key Key) error
}

// An Opener returns the manager of someone who is signed in, or nil if they may not manage people.
type Opener func(ctx context.Context, user Key) (Manager, error)

// A Directory is that of one inbox.
type Directory struct {
	Open Opener
	// RequesterName returns the name of the person whom an agent names by their address, and any other text as it is.
	RequesterName func(ctx context.Context, given string) (string, error)
}

// none lists nobody, and has no administrator.
var none = Directory{
	Open:          func(context.Context, Key) (Manager, error) { return nil, nil },
	RequesterName: func(_ context.Context, given string) (string, error) { return given, nil },
}

type contextKey struct{}

// NewContext returns a context that carries a directory.
func NewContext(ctx context.Context, d Directory) context.Context {
	return context.WithValue(ctx, contextKey{}, d)
}

// From returns the context's directory, or else an empty one.
func From(ctx context.Context) Directory {
	d, ok := ctx.Value(contextKey{}).(Directory)
	if !ok {
		return none
	}
	return d
}
