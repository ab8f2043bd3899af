//go:build unix

package formats_test

import (
	"context"
	"encoding/json"
	"errors"
	"net/url"
	"reflect"
	"slices"
	"testing"
	"time"

	"github.com/signoff-go/signoff/internal/desk"
	"github.com/signoff-go/signoff/internal/server/company"
	"github.com/signoff-go/signoff/internal/server/directory"
	"github.com/signoff-go/signoff/internal/server/draft"
	"github.com/signoff-go/signoff/internal/server/token"
	"github.com/signoff-go/signoff/ledger"
)

// people holds an office's directory, and the secrets that lead into it, for this ledger alone.
type people struct {
	Listed json.RawMessage
	// Ann has a token, which replaced another, a browser's session, and a link that she has not used.
	Token, ReplacedToken, Session, Link string
	// AgentToken is that of her laptop, and RevokedToken that of someone who has left.
	AgentToken, RevokedToken string
	// CompanySession is that of someone who came by company sign-in.
	CompanySession string
	// Draft is the key of a form that ann sent once she was signed out, and Pass lets her leave another.
	Draft, Pass string
}

var (
	employee     = company.Identity{Issuer: "https://login.example", Subject: "42", Email: "cy@example.com", DisplayName: "Cy", Groups: []string{"legal"}}
	refreshToken = []byte("as the provider's client sealed it")
	form         = draft.Draft{Viewer: "ann", Action: "/calls/1", Values: url.Values{"note": {"<é>"}}}
)

const recheckEvery = 10 * time.Minute

func ringOf(l *ledger.Ledger) token.Ring { return token.In(l).Of(officeApp).By("root") }

func accountsOf(l *ledger.Ledger) token.Accounts {
	mapping := company.Mapping{Approvers: company.Members{must(company.ParseMatcher("group:legal")), must(company.ParseMatcher("domain:example.com"))}}
	return ringOf(l).Accounts(company.Settings{Mapping: mapping, ValidFor: 12 * time.Hour, Recheck: recheckEvery})
}

func enrol(t *testing.T, l *ledger.Ledger) (p people) {
	ctx, ring := t.Context(), ringOf(l)
	p.ReplacedToken = must(ring.Add(ctx, "ann", directory.Details{
		Role: "approver", Groups: []string{"finance"}, Admin: true, DisplayName: "Ann É", Email: "ann@example.com", Slack: "U045EF6GH",
	}))
	p.Token = must(ring.Change(ctx, "ann", token.Update{NewToken: true}))
	p.Session = must(ring.SignIn(ctx, must(ring.Link(ctx, "ann", "")), "her browser"))
	p.Link = must(ring.Link(ctx, "ann", ""))
	p.AgentToken = must(ring.Add(ctx, "laptop", directory.Details{Role: "agent", Owner: "ann"}))
	must(ring.Add(ctx, "bob", directory.Details{Role: "approver", Email: "bob@example.com"}))
	p.RevokedToken = must(ring.Add(ctx, "dee", directory.Details{Role: "approver", Email: "dee@example.com"}))
	check(ring.Revoke(ctx, "dee"))
	p.CompanySession = must(accountsOf(l).StartSession(ctx, employee, refreshToken))

	drafts := draft.NewStore(desk.ItemsOf(l))
	p.Pass = must(drafts.Pass(ctx, "ann"))
	p.Draft = must(drafts.Keep(ctx, form, p.Pass))
	p.Listed = encode(must(ring.List(ctx)))
	return p
}

func (was people) checkDirectory(t *testing.T, l *ledger.Ledger) {
	ctx, ring := t.Context(), ringOf(l)
	keeps(t, "people", was.Listed, must(ring.List(ctx)))
	if ann, agent := must(ring.Bearer(ctx, was.Token)), must(ring.Bearer(ctx, was.AgentToken)); ann.Name != "ann" || agent.Owner != "ann" {
		t.Errorf("the tokens are those of %+v and %+v", ann, agent)
	}
	for _, ended := range []string{was.ReplacedToken, was.RevokedToken} {
		if holder, err := ring.Bearer(ctx, ended); !errors.Is(err, token.ErrUnknown) {
			t.Errorf("a token that had ended gives %+v, %v", holder, err)
		}
	}
	if _, err := token.In(l).Of("another").Bearer(ctx, was.Token); !errors.Is(err, token.ErrOtherApp) {
		t.Errorf("in another app, the token gives %v", err)
	}
	if _, err := accountsOf(l).Admit(ctx, company.Identity{Issuer: employee.Issuer, Subject: "7", Email: "dee@example.com"}); !errors.Is(err, company.ErrRefused) {
		t.Errorf("someone who was revoked signs in with %v", err)
	}
}

func (was people) signIn(t *testing.T, l *ledger.Ledger) {
	ctx, ring := t.Context(), ringOf(l)
	for session, want := range map[string]string{was.Session: "ann", must(ring.SignIn(ctx, was.Link, "")): "ann", was.CompanySession: employee.Email} {
		if got := must(ring.Session(ctx, session)); got.Name != want || got.Role != "approver" {
			t.Errorf("the session of %s is that of %+v", want, got)
		}
	}
	time.Sleep(token.SessionLife)
	if _, err := ring.Session(ctx, was.Session); !errors.Is(err, token.ErrUnknown) {
		t.Errorf("past its life, the session gives %v", err)
	}
}

func (was people) recheck(t *testing.T, l *ledger.Ledger) {
	ctx, accounts := t.Context(), accountsOf(l)
	renamed := employee
	renamed.Email = "cyrus@example.com"
	time.Sleep(recheckEvery)
	check(accounts.RecheckDue(ctx, func(_ context.Context, subject string, sealed []byte) (company.Identity, []byte, error) {
		if subject != employee.Subject || !slices.Equal(sealed, refreshToken) {
			t.Errorf("the provider is asked about %q, with %q", subject, sealed)
		}
		return renamed, sealed, nil
	}))
	if got := must(ringOf(l).Session(ctx, was.CompanySession)); got.Name != employee.Email || got.Email != renamed.Email {
		t.Errorf("with a new address, they are %+v", got)
	}
}

func (was people) findDraft(t *testing.T, l *ledger.Ledger) {
	drafts := draft.NewStore(desk.ItemsOf(l))
	if got := must(drafts.Find(t.Context(), was.Draft)); !reflect.DeepEqual(got, &form) {
		t.Errorf("the draft is %+v", got)
	}
	must(drafts.Keep(t.Context(), form, was.Pass))
}
