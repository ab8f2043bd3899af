package token_test

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/signoff-go/signoff/internal/server/company"
	"github.com/signoff-go/signoff/internal/server/directory"
	"github.com/signoff-go/signoff/internal/server/token"
	"github.com/signoff-go/signoff/ledger"
)

// A firm is one app, in which the company's group "staff" approves.
type firm struct {
	*testing.T
	ledger   *ledger.Ledger
	ring     token.Ring
	accounts token.Accounts
}

func inFirm(t *testing.T, test func(*firm)) {
	synctest.Test(t, func(t *testing.T) {
		f := &firm{T: t, ledger: ledger.Memory()}
		f.ring = token.In(f.ledger).Of("shop")
		f.approversAre("group:staff")
		test(f)
	})
}

func (f *firm) approversAre(text string) {
	matcher, err := company.ParseMatcher(text)
	f.ok(err)
	f.accounts = f.ring.Accounts(company.Settings{
		Mapping: company.Mapping{Approvers: company.Members{matcher}}, ValidFor: company.DefaultValidFor, Recheck: company.MaxRecheck,
	})
}

func (f *firm) ok(err error) {
	f.Helper()
	if err != nil {
		f.Fatal(err)
	}
}

func (f *firm) fails(err error, text string) {
	f.Helper()
	if err == nil || !strings.Contains(err.Error(), text) {
		f.Errorf("got %v, want an error with %q", err, text)
	}
}

func staff(subject, email string) company.Identity {
	return company.Identity{Issuer: "https://login.example", Subject: subject, Email: email, Groups: []string{"staff"}}
}

func (f *firm) admit(id company.Identity) error {
	_, err := f.accounts.Admit(f.Context(), id)
	return err
}

func (f *firm) admitsAs(id company.Identity, name string) {
	f.Helper()
	person, err := f.accounts.Admit(f.Context(), id)
	if f.ok(err); person.Name != name {
		f.Errorf("%s came in as %s, want %s", id.Email, person.Name, name)
	}
}

func (f *firm) add(name string, details directory.Details) string {
	f.Helper()
	secret, err := f.ring.Add(f.Context(), name, details)
	f.ok(err)
	return secret
}

func (f *firm) change(name string, change func(*directory.Details)) error {
	_, err := f.ring.Change(f.Context(), name, token.Update{Details: change})
	return err
}

func approver(email string, groups ...string) directory.Details {
	return directory.Details{Role: "approver", Email: email, Groups: groups}
}

func TestAPersonKeepsOneNameAndNobodyElseGetsIt(t *testing.T) {
	inFirm(t, func(f *firm) {
		old := f.add("ann", approver("ann@example.com"))
		f.admitsAs(staff("1", "ann@example.com"), "ann")
		f.fails(f.admit(staff("2", "ann@example.com")), "belongs to another company account")
		f.fails(f.admit(company.Identity{Issuer: company.ProxyIssuer, Email: "ann@example.com", Groups: []string{"staff"}}), "belongs to another")
		f.admitsAs(staff("1", "ann.lee@example.com"), "ann")

		f.admitsAs(staff("3", "bob@example.com"), "bob@example.com")
		f.fails(f.admit(staff("3", "ann.lee@example.com")), "that of someone else")
		f.admitsAs(staff("3", "rob@example.com"), "bob@example.com")
		f.fails(f.admit(staff("4", "bob@example.com")), "that of someone else")

		_, err := f.ring.Change(f.Context(), "ann", token.Update{Unlink: true})
		f.ok(err)
		f.admitsAs(staff("5", "ann.lee@example.com"), "ann")
		_, err = f.ring.Bearer(f.Context(), old)
		f.fails(err, "not known")
	})
}

func TestCompanySignInGivesNoAgentsNameAndNoOtherApp(t *testing.T) {
	inFirm(t, func(f *firm) {
		f.add("bot@example.com", directory.Details{Role: "agent"})
		f.fails(f.admit(staff("1", "bot@example.com")), "name of an agent")
		_, err := f.ring.Of("").Add(f.Context(), "boss", approver("boss@example.com"))
		f.ok(err)
		f.fails(f.admit(staff("2", "boss@example.com")), "covers the whole ledger")
	})
}

func TestCompanyPeopleAreNeverListedBesideAnApproverWithNoAddress(t *testing.T) {
	inFirm(t, func(f *firm) {
		_, err := f.ring.FirstLink(f.Context())
		f.ok(err)
		f.fails(f.admit(staff("1", "ann@example.com")), "owner is listed here with no address")
		f.ok(f.change("owner", func(d *directory.Details) { d.Email = "ann@example.com" }))
		f.admitsAs(staff("1", "ann@example.com"), "owner")

		_, err = f.ring.Add(f.Context(), "annie", approver(""))
		f.fails(err, "needs an e-mail address")
		f.fails(err, "on the People page or with --email")
		f.add("metrics", directory.Details{Role: "viewer"})
		f.fails(f.change("metrics", func(d *directory.Details) { d.Role = "approver" }), "needs an e-mail address")
	})
	inFirm(t, func(f *firm) {
		f.ok(f.admit(staff("1", "ann@example.com")))
		if link, err := f.ring.Of("").FirstLink(f.Context()); link != "" || err != nil {
			f.Errorf("a first start made an owner: %q, %v", link, err)
		}
	})
}

func TestManyWhoTakeOneAddressAtOnceMakeOnePerson(t *testing.T) {
	inFirm(t, func(f *firm) {
		var tries sync.WaitGroup
		for i := range 8 {
			tries.Go(func() { _, _ = f.ring.Add(f.Context(), fmt.Sprint("ann", i), approver("ann@example.com")) })
			tries.Go(func() { _ = f.admit(staff(fmt.Sprint(i), "ann@example.com")) })
		}
		tries.Wait()
		if listed, err := f.ring.List(f.Context()); len(listed) != 1 {
			f.Errorf("got %v, %v", listed, err)
		}
	})
}

func TestWhoeverIsRevokedStaysOut(t *testing.T) {
	inFirm(t, func(f *firm) {
		f.ok(f.admit(staff("1", "ann@example.com")))
		f.ok(f.ring.Revoke(f.Context(), "ann@example.com"))
		f.fails(f.admit(staff("1", "ann@example.com")), "was revoked")
		f.fails(f.admit(staff("1", "ann.lee@example.com")), "was revoked")
		f.add("ann@example.com", approver(""))
		f.admitsAs(staff("1", "ann@example.com"), "ann@example.com")
	})
}

func (f *firm) view() *ledger.View { return f.ledger.View(ledger.Scope{App: "shop", AllRuns: true}) }

func (f *firm) delegate(from, to string, groups ...string) {
	f.Helper()
	f.ok(f.view().Delegate(f.Context(), ledger.Delegation{From: from, To: to, Groups: groups, Until: time.Now().Add(30 * 24 * time.Hour)}))
}

func (f *firm) delegations() []ledger.Delegation {
	f.Helper()
	all, err := f.view().Delegations(f.Context())
	f.ok(err)
	return all
}

// signInAnn gives ann every way in, and returns a function that lists those which are open.
func (f *firm) signInAnn() (openDoors func() string) {
	ctx := f.Context()
	bearer := f.add("ann", approver("ann@example.com"))
	session, err := f.accounts.StartSession(ctx, staff("1", "ann@example.com"), []byte("sealed"))
	f.ok(err)
	agent := f.add("laptop", directory.Details{Role: "agent", Owner: "ann"})
	delegate := f.add("bob", approver("bob@example.com"))
	f.delegate("ann", "bob", "staff")
	return func() string {
		var open []string
		note := func(door string, isOpen bool) {
			if isOpen {
				open = append(open, door)
			}
		}
		works := func(_ token.Token, err error) bool { return err == nil }
		note("browser", works(f.ring.Session(ctx, session)))
		note("token", works(f.ring.Bearer(ctx, bearer)))
		note("agent", works(f.ring.Bearer(ctx, agent)))
		note("slack", works(f.ring.SlackUser(ctx, "T1", "U1", "Ann@example.com")))
		mailed, _ := f.ring.Approvers(ctx, []string{"ann"})
		note("mail", len(mailed) > 0)
		note("delegation", works(f.ring.Bearer(ctx, delegate)) && len(f.delegations()) > 0)
		return strings.Join(open, " ")
	}
}

const everyDoor = "browser token agent slack mail delegation"

func answering(id company.Identity, err error) token.Refresher {
	return func(context.Context, string, []byte) (company.Identity, []byte, error) {
		return id, []byte("sealed"), err
	}
}

func TestWhoeverLeavesLosesEveryDoor(t *testing.T) {
	for name, leave := range map[string]func(*firm){
		"nothing asks the provider": func(*firm) { time.Sleep(company.DefaultValidFor) },
		"the provider does not answer": func(f *firm) {
			time.Sleep(company.DefaultValidFor - time.Second)
			f.fails(f.accounts.RecheckDue(f.Context(), answering(company.Identity{}, errors.New("down"))), "ann: down")
			time.Sleep(time.Second)
		},
		"the provider refuses": func(f *firm) {
			time.Sleep(company.MaxRecheck)
			f.ok(f.accounts.RecheckDue(f.Context(), answering(company.Identity{}, company.Refusef("No."))))
		},
		"out of the group": func(f *firm) {
			time.Sleep(company.MaxRecheck)
			id := staff("1", "ann@example.com")
			id.Groups = nil
			f.ok(f.accounts.RecheckDue(f.Context(), answering(id, nil)))
		},
		"out of the file": func(f *firm) {
			f.approversAre("domain:other.example")
			f.ok(f.accounts.ApplyMapping(f.Context()))
		},
		"revoked": func(f *firm) { f.ok(f.ring.Revoke(f.Context(), "ann")) },
	} {
		t.Run(name, func(t *testing.T) {
			inFirm(t, func(f *firm) {
				openDoors := f.signInAnn()
				before := openDoors()
				leave(f)
				if after := openDoors(); before != everyDoor || after != "" {
					f.Errorf("%q were open, and %q still are", before, after)
				}
			})
		})
	}
}

func TestWhoeverStaysIsAskedAboutByOneServerAndKeepsEveryDoor(t *testing.T) {
	inFirm(t, func(f *firm) {
		openDoors := f.signInAnn()
		var asked atomic.Int32
		var refresh token.Refresher = func(_ context.Context, _ string, sealed []byte) (company.Identity, []byte, error) {
			asked.Add(1)
			time.Sleep(time.Second)
			return staff("1", "ann@example.com"), sealed, nil
		}
		for range 3 {
			time.Sleep(company.DefaultValidFor / 2)
			var servers sync.WaitGroup
			for range 4 {
				servers.Go(func() { _ = f.accounts.RecheckDue(f.Context(), refresh) })
			}
			servers.Wait()
		}
		if open := openDoors(); open != everyDoor || asked.Load() != 3 {
			f.Errorf("%q are open, after %d rechecks", open, asked.Load())
		}
	})
}

func TestADelegationFollowsItsGiversGroupsAndRole(t *testing.T) {
	inFirm(t, func(f *firm) {
		f.add("ann", approver("", "finance", "legal"))
		f.delegate("ann", "bob", "finance", "legal")
		_, err := f.ring.Of("toy").Add(f.Context(), "ann", approver(""))
		f.ok(errors.Join(err, f.ring.Of("toy").Revoke(f.Context(), "ann")))

		f.ok(f.change("ann", func(d *directory.Details) { d.Groups = []string{"legal"} }))
		if now := f.delegations(); len(now) != 1 || fmt.Sprint(now[0].Groups) != "[legal]" {
			f.Errorf("got %v", now)
		}
		f.ok(f.change("ann", func(d *directory.Details) { d.Role = "viewer" }))
		if now := f.delegations(); len(now) != 0 {
			f.Errorf("a viewer still gives %v", now)
		}
	})
}

func TestASlackUserIsFoundByTheirLinkAndOnlyThenByAddress(t *testing.T) {
	inFirm(t, func(f *firm) {
		f.add("ann", directory.Details{Role: "approver", Email: "ann@example.com", Slack: "T1:U1"})
		f.add("bob", approver("bob@example.com"))
		for _, c := range []struct{ team, user, email, want string }{
			{"T1", "U1", "bob@example.com", "ann"},
			{"T2", "U1", "", ""},
			{"T1", "U2", "ann@example.com", ""},
			{"T1", "U2", "bob@example.com", "bob"},
			{"T1", "U2", "", ""},
		} {
			found, err := f.ring.SlackUser(f.Context(), c.team, c.user, c.email)
			if found.Name != c.want || errors.Is(err, token.ErrStranger) != (c.want == "") {
				f.Errorf("%v: got %q, %v", c, found.Name, err)
			}
		}
	})
}

func TestAPersonsShortNameLeadsToTheirName(t *testing.T) {
	inFirm(t, func(f *firm) {
		id := staff("1", "s.lee@example.com")
		id.DisplayName = "Sam"
		f.ok(f.admit(id))
		f.add("laptop", directory.Details{Role: "agent"})
		for _, typed := range []string{"sam", "s.lee"} {
			_, err := f.ring.FindApprover(f.Context(), typed)
			f.fails(err, `did you mean "s.lee@example.com"?`)
			f.fails(f.change("laptop", func(d *directory.Details) { d.Owner = typed }), `did you mean "s.lee@example.com"?`)
		}
	})
}
