package engine_test

import (
	"context"
	"sync"
	"testing"
	"time"

	"github.com/signoff-go/signoff"
	"github.com/signoff-go/signoff/ledger"
	"github.com/signoff-go/signoff/model/modeltest"
)

// An errand is a run in which an agent calls pay once.
type errand struct {
	agent, by, args string
	data            map[string]string
}

var usualErrand = errand{"shop", "una", `{"to":"bo","amount":10}`, map[string]string{"tenant": "acme", "ticket": "1"}}

// errand returns the call as it stands once its run can go no further.
func (s *shop) errand(e errand) signoff.Call {
	s.Helper()
	type payment struct {
		To     string `json:"to"`
		Amount int64  `json:"amount"`
		Memo   string `json:"memo,omitempty"`
	}
	pay := signoff.NewTool("pay", "Pay.", signoff.AlwaysAsk, func(ctx context.Context, in payment) (string, error) { return s.pay(ctx, charge{in.Amount}) })
	agent := &signoff.Agent{
		Name: e.agent, Tools: []*signoff.Tool{signoff.WithPrice(pay, func(_ context.Context, in payment) (signoff.Money, error) { return itsAmount(in.Amount) })},
		Model: modeltest.Script(modeltest.Calls(modeltest.Call("pay", e.args)), modeltest.Say("done")),
	}
	return s.must(s.runner.Do(s.Context(), agent, signoff.Request{Prompt: "go", By: e.by, Data: e.data})).Calls()[0]
}

func (e errand) with(change func(*errand)) errand {
	change(&e)
	return e
}

func TestAGrantCoversOnlyWhatItsGiverFreed(t *testing.T) {
	t.Parallel()
	changes := map[string]func(*errand){
		"spelling":  func(e *errand) { e.args = `{"amount":10, "to":"bo"}` },
		"amount":    func(e *errand) { e.args = `{"to":"bo","amount":11}` },
		"payee":     func(e *errand) { e.args = `{"to":"cy","amount":10}` },
		"memo":      func(e *errand) { e.args = `{"to":"bo","amount":10,"memo":"x"}` },
		"requester": func(e *errand) { e.by = "vic" },
		"agent":     func(e *errand) { e.agent = "till" },
		"ticket":    func(e *errand) { e.data = map[string]string{"tenant": "acme", "ticket": "2"} },
		"more data": func(e *errand) { e.data = map[string]string{"tenant": "acme", "ticket": "1", "live": "yes"} },
		"tenant":    func(e *errand) { e.data = map[string]string{"tenant": "globex", "ticket": "1"} },
	}
	for _, tt := range []struct {
		to     ledger.Grantee
		free   []string
		covers map[string]bool
	}{
		{ledger.ToRequester, nil, map[string]bool{"spelling": true}},
		{ledger.ToAgent, []string{"amount"}, map[string]bool{"spelling": true, "amount": true, "requester": true}},
		{ledger.ToTenant, []string{"data.ticket"}, map[string]bool{"spelling": true, "requester": true, "agent": true, "ticket": true}},
	} {
		inShop(t, byID, func(s *shop) {
			giver := s.errand(usualErrand)
			s.decide(giver.Approve().As("ann").UpTo(0, "500", 0).Grant(tt.to, tt.free...))
			for name, change := range changes {
				call := s.errand(usualErrand.with(change))
				s.equal(string(tt.to)+", another "+name, call.State == ledger.Succeeded && call.Grant == giver.ID, tt.covers[name])
			}
			out, err := s.runner.Propose(s.Context(), signoff.NewRemoteTool("pay", "", nil, signoff.AlwaysAsk),
				signoff.Proposal{Agent: "shop", By: "una", Args: []byte(usualErrand.args), Data: usualErrand.data})
			s.ok(err)
			s.equal("a call from outside", out.Call.State, ledger.Pending)
			s.sound()
		})
	}
}

func TestAGrantIsAlwaysBounded(t *testing.T) {
	t.Parallel()
	inShop(t, byID, func(s *shop) {
		giver := s.errand(usualErrand)
		for want, d := range map[string]signoff.Decision{
			"bound the cost":  giver.Approve().Grant(ledger.ToAgent, "amount"),
			"90 days":         giver.Approve().UpTo(1, "", 91*day).Grant(ledger.ToAgent),
			"cannot be freed": giver.Approve().UpTo(0, "5", 0).Grant(ledger.ToAgent, "data.tenant"),
			"as it was shown": giver.Edit(`{"to":"cy","amount":900}`).Grant(ledger.ToAgent),
			"and not for":     giver.Approve().Grant("world"),
			"only an approv":  giver.Reject("").Grant(ledger.ToAgent),
		} {
			s.mentions(s.runner.Ledger.Decide(s.Context(), d), want)
		}
		s.equal("after those", s.stored(giver).State, ledger.Pending)

		s.decide(giver.Approve().Grant(ledger.ToAgent))
		s.decide(giver.Approve().Grant(ledger.ToAgent))
		s.is(s.runner.Ledger.Decide(s.Context(), giver.Approve().Grant(ledger.ToTenant)), ledger.ErrConflict)
		covered := s.errand(usualErrand)
		listed, err := s.runner.Ledger.Standing(s.Context(), "")
		s.ok(err)
		s.equal("what is in force", []any{len(listed), listed[0].MaxCalls, time.Until(listed[0].Until), listed[0].Covered, listed[0].Spent},
			[]any{1, 20, 7 * day, []string{covered.ID}, "10.00"})
		time.Sleep(7 * day)
		s.equal("after a week", s.errand(usualErrand).State, ledger.Pending)
	})
}

func TestAGrantReplacesNoQuorumBudgetOrOtherRuleAndCanBeRevoked(t *testing.T) {
	t.Parallel()
	inShop(t, byID, func(s *shop) {
		giver := s.errand(usualErrand)
		s.decide(giver.Approve().Grant(ledger.ToAgent))
		for _, v := range []signoff.Verdict{signoff.Ask("").Needs(1), signoff.Ask("").Named("another"), signoff.Confirm("")} {
			s.policyOn("pay", v)
			call := s.errand(usualErrand)
			s.equal("under a rule", call.State, ledger.Pending)
			if len(call.Quorums) > 0 {
				s.is(s.runner.Ledger.Decide(s.Context(), call.Approve().As("ann").Grant(ledger.ToAgent)), ledger.ErrInvalid)
			}
		}
		s.runner.Policy, s.runner.Budgets = nil, []signoff.Budget{{Name: "all", Limit: "15"}}
		s.equal("within a budget, and then past it", []ledger.State{s.errand(usualErrand).State, s.errand(usualErrand).State}, []ledger.State{ledger.Succeeded, ledger.Pending})
		s.runner.Budgets = nil
		s.decide(signoff.Decision{Call: giver.ID, Action: ledger.Revoke})
		s.equal("once revoked", s.errand(usualErrand).State, ledger.Pending)
		s.sound()
	})
}

func TestTheBoundsOfAGrantHoldAcrossRacingRuns(t *testing.T) {
	t.Parallel()
	for _, tt := range []struct {
		calls int
		cost  signoff.Money
		want  int
	}{{3, "", 3}, {0, "25", 2}} {
		inShop(t, byID, func(s *shop) {
			s.decide(s.errand(usualErrand).Approve().UpTo(tt.calls, tt.cost, 0).Grant(ledger.ToAgent))
			s.beforeEachCommit(func() { time.Sleep(time.Millisecond) }) // so that all have read before any writes
			var runs sync.WaitGroup
			for range 12 {
				runs.Go(func() { s.errand(usualErrand) })
			}
			runs.Wait()
			s.equal("payments", len(s.effects), tt.want)
			s.sound()
		})
	}
}

func TestAGrantShowsWhatItWouldCoverAndStaysInItsGiversView(t *testing.T) {
	t.Parallel()
	inShop(t, byID, func(s *shop) {
		large := s.errand(usualErrand.with(func(e *errand) { e.args = `{"to":"bo","amount":900}` }))
		s.decide(large.Reject("too much"))
		s.errand(usualErrand.with(func(e *errand) { e.args = `{"to":"cy","amount":1}` }))
		s.errand(usualErrand)
		d := s.errand(usualErrand).Approve().UpTo(0, "100", 0)

		view := s.runner.Ledger.View(ledger.Scope{Data: map[string]string{"ticket": "1"}})
		p, err := view.PreviewGrant(s.Context(), d.Grant(ledger.ToRequester, "amount"))
		s.ok(err)
		s.equal("the preview", []any{p.Recent, p.Like, p.Cost, p.Refused, p.Fixed}, []any{3, 2, "910.00", []string{large.ID}, []string{"to", "data.ticket"}})
		s.equal("its words", p.Covers, "later calls to pay by the agent shop, for una in the tenant acme, with any amount, and all else the same")
		s.is(view.Decide(s.Context(), d.Grant(ledger.ToAgent, "data.ticket")), ledger.ErrForbidden)
		s.equal("the next call", s.errand(usualErrand).State, ledger.Pending)
	})
}

func TestAGrantTakesALedger(t *testing.T) {
	t.Parallel()
	inShop(t, byValue, func(s *shop) {
		run, call := s.pause(modeltest.Calls(payCall(1)))
		s.mentions(s.refuses(ledger.ErrInvalid, run, call.Approve().Grant(ledger.ToAgent)), "Runner.Ledger")
	})
}
