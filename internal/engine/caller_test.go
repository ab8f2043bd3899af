package engine_test

import (
	"context"
	"encoding/json"
	"errors"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/signoff-go/signoff"
	"github.com/signoff-go/signoff/internal/journal"
	"github.com/signoff-go/signoff/internal/testkit/faulty"
	"github.com/signoff-go/signoff/ledger"
)

// pricedWire is a remote tool that always asks, and costs its amount.
var pricedWire = signoff.WithPrice(signoff.NewRemoteTool("wire", "", nil, signoff.AlwaysAsk), func(_ context.Context, in struct{ Amount json.Number }) (signoff.Money, error) {
	return signoff.Money(in.Amount), nil
})

var inChat = signoff.Proposal{By: "bot", Label: "clerk", Conversation: "chat"}

// wires proposes a call, and checks the state that it comes to.
func (s *shop) wires(p signoff.Proposal, n int64, want ledger.State) signoff.Call {
	s.Helper()
	p.Args = []byte(amount(n))
	out, err := s.runner.Propose(s.Context(), pricedWire, p)
	s.ok(err)
	s.equal("state", out.Call.State, want)
	return out.Call
}

func (s *shop) beforeEachCommit(do func()) {
	s.runner.Ledger = faulty.Wrap(s.runner.Ledger, func(_ []journal.Change, commit func() error) error {
		do()
		return commit()
	})
}

func (s *shop) beforeNextCommit(do func()) {
	var done atomic.Bool
	s.beforeEachCommit(func() {
		if !done.Swap(true) {
			do()
		}
	})
}

func (s *shop) sound() {
	s.Helper()
	report, err := s.runner.Ledger.VerifyAll(s.Context())
	s.ok(err)
	s.equal("damage", report.Problems, "[]")
}

func TestAnAlwaysSpansOneCallersConversation(t *testing.T) {
	t.Parallel()
	inShop(t, byID, func(s *shop) {
		first := s.wires(inChat, 1, ledger.Pending)
		s.decide(first.Approve().As("ann").Always())
		covered := s.wires(inChat, 2, ledger.Approved)
		s.equal("its ground", []string{covered.Via, covered.Grant, covered.DecidedBy}, []string{ledger.ViaStanding, first.ID, "ann"})
		for _, change := range []func(*signoff.Proposal){
			func(p *signoff.Proposal) { p.By = "another" },
			func(p *signoff.Proposal) { p.Label = "boss" },
			func(p *signoff.Proposal) { p.Conversation = "other" },
			func(p *signoff.Proposal) { p.Conversation = "" },
			func(p *signoff.Proposal) { p.Requester = "cy" },
			func(p *signoff.Proposal) { p.Data = acme },
		} {
			other := inChat
			change(&other)
			s.wires(other, 2, ledger.Pending)
		}
		s.policyOn("wire", signoff.Ask("large").Needs(1))
		s.wires(inChat, 2, ledger.Pending)
		s.runner.Policy = nil

		listed, err := s.runner.Ledger.Standing(s.Context(), "")
		s.ok(err)
		s.equal("what is in force", []any{len(listed), listed[0].Conversation, listed[0].Covered, listed[0].Spent, time.Until(listed[0].Until)},
			[]any{1, "chat", []string{covered.ID}, "2.00", day})
		time.Sleep(day)
		s.mentions(s.wires(inChat, 2, ledger.Pending).Reason, "run out of time")
		listed, _ = s.runner.Ledger.Standing(s.Context(), "")
		s.equal("what is in force after a day", listed, "[]")
		s.sound()
	})
}

func TestAnAlwaysRejectionSpansAConversationToo(t *testing.T) {
	t.Parallel()
	inShop(t, byID, func(s *shop) {
		first := s.wires(inChat, 1, ledger.Pending)
		s.decide(first.Reject("never").Always())
		s.equal("message", s.wires(inChat, 2, ledger.Rejected).Message, "never")
		s.decide(signoff.Decision{Call: first.ID, Action: ledger.Revoke})
		s.wires(inChat, 2, ledger.Pending)
	})
}

func TestRevokingAnAlwaysStopsTheCallsThatAreNotClaimed(t *testing.T) {
	t.Parallel()
	inShop(t, byID, func(s *shop) {
		first := s.wires(inChat, 1, ledger.Pending)
		s.decide(first.Approve().Always())
		early, late, raced := s.wires(inChat, 2, ledger.Approved), s.wires(inChat, 3, ledger.Approved), s.wires(inChat, 4, ledger.Approved)
		s.claim(pricedWire, signoff.Claim{Call: early.ID}, nil)

		// The revocation lands between this claim's reading and its commit.
		s.beforeNextCommit(func() { s.decide(signoff.Decision{Call: first.ID, Action: ledger.Revoke}) })
		for _, call := range []signoff.Call{raced, late} {
			s.claim(pricedWire, signoff.Claim{Call: call.ID}, ledger.ErrConflict)
			s.mentions(s.stored(call).Reason, "revoked")
		}
		s.claim(pricedWire, signoff.Claim{Call: first.ID}, nil) // its own approval stands
		s.wires(inChat, 2, ledger.Pending)
		s.sound()
	})
}

func TestTheBoundsOfAnAlwaysHoldUnderRaces(t *testing.T) {
	t.Parallel()
	for _, tt := range []struct {
		calls int
		cost  signoff.Money
		want  int32
	}{{3, "", 3}, {0, "25", 2}, {4, "100", 4}} {
		inShop(t, byID, func(s *shop) {
			s.decide(s.wires(inChat, 1, ledger.Pending).Approve().UpTo(tt.calls, tt.cost, 0))
			s.beforeEachCommit(func() { time.Sleep(time.Millisecond) }) // so that all have read before any writes
			var claimed atomic.Int32
			var callers sync.WaitGroup
			for range 12 {
				callers.Go(func() {
					p := inChat
					p.Args = []byte(amount(10))
					out, err := s.runner.Propose(s.Context(), pricedWire, p)
					s.ok(err)
					if _, err := s.runner.Claim(s.Context(), pricedWire, signoff.Claim{Call: out.Call.ID}); !errors.Is(err, ledger.ErrConflict) {
						s.ok(err)
						claimed.Add(1)
					}
				})
			}
			callers.Wait()
			s.equal("calls claimed", claimed.Load(), tt.want)
			s.sound()
		})
	}
}

func TestABudgetPerRunSpansAConversation(t *testing.T) {
	t.Parallel()
	inShop(t, byID, func(s *shop) {
		s.policyOn("wire", signoff.Allow())
		s.runner.Budgets = []signoff.Budget{{Name: "each", Limit: "10", Per: signoff.PerRun}}
		s.claim(pricedWire, signoff.Claim{Call: s.wires(inChat, 6, ledger.Approved).ID}, nil)
		renamed := inChat
		renamed.Label = "someone else"
		s.mentions(s.wires(renamed, 6, ledger.Pending).Reason, "4.00 of 10.00 left")
		s.wires(signoff.Proposal{By: "another", Conversation: "chat"}, 6, ledger.Approved)
		s.mentions(s.wires(signoff.Proposal{By: "bot"}, 6, ledger.Pending).Reason, "names no conversation")
		s.sound()
	})
}

func TestRejoiningFindsTheCallThatHasNotEnded(t *testing.T) {
	t.Parallel()
	inShop(t, byID, func(s *shop) {
		again := signoff.Proposal{By: "bot", Rejoin: true}
		seen := map[string]bool{}
		for range 9 {
			call := s.wires(again, 5, ledger.Pending)
			s.equal("whether it was seen before", seen[call.ID], false)
			seen[call.ID] = true
			s.decide(call.Approve())
			s.equal("the approved call", s.wires(again, 5, ledger.Approved).ID, call.ID)
			s.claim(pricedWire, signoff.Claim{Call: call.ID}, nil)
			time.Sleep(time.Minute)
			s.equal("the lost call", s.wires(again, 5, ledger.Unknown).ID, call.ID)
			s.report(signoff.Claim{Call: call.ID}, signoff.Report{Result: "sent"}, nil)
			if len(seen) == 5 {
				_, err := s.runner.Ledger.Prune(s.Context(), time.Now().Add(time.Hour))
				s.ok(err)
			}
		}
		open := s.wires(again, 5, ledger.Pending)
		keyed := again
		keyed.Key = "other contents"
		for _, other := range []signoff.Call{s.wires(again, 6, ledger.Pending), s.wires(keyed, 5, ledger.Pending)} {
			s.equal("whether another proposal joined it", other.ID == open.ID, false)
		}
	})
}

func TestAClaimCanBeRepeatedOnlyUnderItsKey(t *testing.T) {
	t.Parallel()
	inShop(t, byID, func(s *shop) {
		_, claim := s.approved(pricedWire, 5)
		claim.Key = "mine"
		s.claim(pricedWire, claim, nil)
		for range 3 { // each renews the lease
			time.Sleep(10 * time.Second)
			s.equal("attempts", s.claim(pricedWire, claim, nil).Attempts, 1)
		}
		s.claim(pricedWire, signoff.Claim{Call: claim.Call, Key: "yours"}, ledger.ErrConflict)
		s.claim(pricedWire, signoff.Claim{Call: claim.Call}, ledger.ErrConflict)
		time.Sleep(time.Minute)
		s.claim(pricedWire, claim, ledger.ErrConflict)
	})
}

func TestAHandedOverCallRaisesNoAlarmAndTakesALateResult(t *testing.T) {
	t.Parallel()
	for want, report := range map[ledger.State]signoff.Report{
		ledger.Succeeded: {Result: "sent"}, ledger.Failed: {Err: errors.New("no")}, ledger.HandedOver: {Err: signoff.ErrUnknownOutcome},
	} {
		inShop(t, byID, func(s *shop) {
			call, claim := s.approved(pricedWire, 5)
			claim.HandOver = true
			s.claim(pricedWire, claim, nil)
			s.claim(pricedWire, claim, ledger.ErrConflict)
			time.Sleep(day)
			call = s.stands(call, ledger.HandedOver, ledger.StatusDone)
			s.equal("its charge", []any{call.Charges[0].State, call.Spent}, []any{"spent", "5.00"})
			s.equal("what a repeat is told", s.stored(s.propose(pricedWire, "", amount(5)).Call).Repeats, call.ID)

			s.report(claim, report, nil)
			s.equal("conflict", s.stands(call, want, ledger.StatusDone).Conflict, "")
			s.sound()
		})
	}
}

func TestACallersSchemaOnlyNarrows(t *testing.T) {
	t.Parallel()
	inShop(t, byID, func(s *shop) {
		tool := signoff.NewRemoteTool("wire", "", []byte(`{"type":"object","properties":{"amount":{"maximum":100}}}`), signoff.AlwaysAsk)
		propose := func(schema, args string) (signoff.Call, error) {
			out, err := s.runner.Propose(s.Context(), tool, signoff.Proposal{Args: []byte(args), Schema: []byte(schema)})
			return out.Call, err
		}
		const atLeastTen = `{"type":"object","properties":{"amount":{"minimum":10}}}`
		for _, n := range []int64{5, 500} {
			call, err := propose(atLeastTen, amount(n))
			s.ok(err)
			s.equal("state", call.State, ledger.Failed)
		}
		call, err := propose(atLeastTen, amount(50))
		s.ok(err)
		for _, n := range []int64{5, 500} {
			s.is(s.runner.Ledger.Decide(s.Context(), call.Edit(amount(n))), ledger.ErrInvalid)
		}
		s.decide(call.Edit(amount(20)))
		s.equal("what runs", string(s.claim(tool, signoff.Claim{Call: call.ID}, nil).Args), amount(20))

		const hides = `{"type":"object","properties":{"amount":{"writeOnly":true}}}`
		_, err = propose(hides, amount(50))
		s.mentions(err, "secret_args")
		_, err = propose(`{"type":7}`, amount(50))
		s.is(err, ledger.ErrInvalid)
		tool.SecretArgs = []string{"amount"}
		_, err = propose(hides, amount(50))
		s.ok(err)
	})
}

func TestACallersPreviewIsNotShownForEditedArguments(t *testing.T) {
	t.Parallel()
	inShop(t, byID, func(s *shop) {
		s.runner.Policy = func(context.Context, signoff.Call) (signoff.Verdict, error) {
			return signoff.Ask("it takes two").Needs(2, "ann", "bob"), nil
		}
		p := signoff.Proposal{Key: "k", Preview: "It sends 5."}
		call := s.wires(p, 5, ledger.Pending)
		s.equal("as proposed", call.Preview, p.Preview)
		s.decide(call.Edit(amount(900)).As("ann"))
		again := s.wires(p, 5, ledger.Pending)
		s.equal("after the edit", []string{string(again.Args), again.Preview}, []string{amount(900), ""})
	})
}
