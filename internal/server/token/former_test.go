package token_test

import (
	"context"
	"encoding/json"
	"strings"
	"testing"

	"github.com/signoff-go/signoff"
	"github.com/signoff-go/signoff/internal/server/directory"
	"github.com/signoff-go/signoff/internal/server/token"
	"github.com/signoff-go/signoff/ledger"
)

// propose returns a call that waits for two votes.
func (f *firm) propose(p signoff.Proposal) ledger.Call {
	f.Helper()
	runner := signoff.Runner{Ledger: f.ledger, App: "shop", Policy: func(context.Context, signoff.Call) (signoff.Verdict, error) {
		return signoff.Ask("").Needs(2), nil
	}}
	tool := signoff.NewRawTool("pay", "", nil, signoff.AlwaysAsk, func(context.Context, json.RawMessage) (string, error) { return "", nil })
	p.Args = []byte("{}")
	out, err := runner.Propose(f.Context(), tool, p)
	f.ok(err)
	return out.Call
}

func (f *firm) votedOnBy(name string) ledger.Call {
	f.Helper()
	call := f.propose(signoff.Proposal{By: "bot"})
	f.ok(f.ledger.Decide(f.Context(), call.Approve().As(name)))
	return call
}

func TestWhoeverIsRevokedGetsNoSecondNameWhileACallKnowsTheFirst(t *testing.T) {
	for part, takePart := range map[string]func(*firm) ledger.Call{
		"voter":     func(f *firm) ledger.Call { return f.votedOnBy("ann") },
		"requester": func(f *firm) ledger.Call { return f.propose(signoff.Proposal{By: "bot", Requester: "ann"}) },
		"owner":     func(f *firm) ledger.Call { return f.propose(signoff.Proposal{By: "bot", AgentOwner: "ann"}) },
		"starter":   func(f *firm) ledger.Call { return f.propose(signoff.Proposal{By: "ann"}) },
	} {
		t.Run(part, func(t *testing.T) {
			inFirm(t, func(f *firm) {
				f.add("ann", directory.Details{Role: "approver", Email: "ann@example.com", Slack: "U1"})
				call := takePart(f)
				f.ok(f.ring.Revoke(f.Context(), "ann"))
				f.add("bob", approver("bob@example.com"))
				for name, details := range map[string]directory.Details{
					"annie": approver("ann@example.com"), "ann@example.com": approver(""), "lee": {Role: "approver", Slack: "U1"},
				} {
					_, err := f.ring.Add(f.Context(), name, details)
					f.fails(err, call.ID)
				}
				f.fails(f.change("bob", func(d *directory.Details) { d.Email = "ann@example.com" }), call.ID)

				f.add("ann", approver("ann@example.com"))
				f.ok(f.ring.Revoke(f.Context(), "ann"))
				f.ok(f.ledger.Cancel(f.Context(), call.Run, "bob"))
				f.add("annie", approver("ann@example.com"))
			})
		})
	}
}

func TestRevokingAnApproverWithNoAddressFreesNoneOfTheirVotes(t *testing.T) {
	inFirm(t, func(f *firm) {
		f.add("owner", approver(""))
		call := f.votedOnBy("owner")
		f.ok(f.ring.Revoke(f.Context(), "owner"))
		f.fails(f.admit(staff("1", "ann@example.com")), call.ID)
		f.add("owner", approver("ann@example.com"))
		f.admitsAs(staff("1", "ann@example.com"), "owner")
		f.admitsAs(staff("2", "bob@example.com"), "bob@example.com")
	})
}

func TestCompanyPeopleAreNeverListedBesideAnAgentsOwnerWithNoAddress(t *testing.T) {
	inFirm(t, func(f *firm) {
		f.add("ann", directory.Details{Role: "viewer"})
		f.add("laptop", directory.Details{Role: "agent", Owner: "ann"})
		f.fails(f.admit(staff("1", "ann@example.com")), "ann is listed here with no address")
		f.ok(f.change("ann", func(d *directory.Details) { d.Email = "ann@example.com" }))
		f.admitsAs(staff("1", "ann@example.com"), "ann")

		f.add("bob", directory.Details{Role: "viewer"})
		_, err := f.ring.Add(f.Context(), "desktop", directory.Details{Role: "agent", Owner: "bob"})
		f.fails(err, "bob needs an e-mail address")
		f.ok(f.change("bob", func(d *directory.Details) { d.Email = "bob@example.com" }))
		f.add("desktop", directory.Details{Role: "agent", Owner: "bob"})
		f.fails(f.change("bob", func(d *directory.Details) { d.Email = "" }), "bob needs an e-mail address")
	})
}

func TestAnAgentsTokenDoesNotComeBackWithTheNextHolderOfItsOwnersName(t *testing.T) {
	for name, replace := range map[string]func(*firm){
		"unlinked": func(f *firm) {
			_, err := f.ring.Change(f.Context(), "ann", token.Update{Unlink: true})
			f.ok(err)
			f.admitsAs(staff("2", "ann@example.com"), "ann")
		},
		"revoked": func(f *firm) {
			f.ok(f.ring.Revoke(f.Context(), "ann"))
			f.add("ann", approver("ann.other@example.com"))
		},
	} {
		t.Run(name, func(t *testing.T) {
			inFirm(t, func(f *firm) {
				openDoors := f.signInAnn()
				others := f.add("desktop", directory.Details{Role: "agent", Owner: "bob"})
				replace(f)
				if open := openDoors(); strings.Contains(open, "agent") {
					f.Errorf("%q are open", open)
				}
				renewed, err := f.ring.Change(f.Context(), "laptop", token.Update{NewToken: true})
				f.ok(err)
				for _, secret := range []string{renewed, others} {
					_, err = f.ring.Bearer(f.Context(), secret)
					f.ok(err)
				}
			})
		})
	}
}
