package engine_test

import (
	"context"
	"strings"
	"sync"
	"testing"

	"github.com/signoff-go/signoff"
	"github.com/signoff-go/signoff/internal/engine"
	"github.com/signoff-go/signoff/ledger"
	"github.com/signoff-go/signoff/model"
	"github.com/signoff-go/signoff/model/modeltest"
)

var copyRoutes = []route{byJSON, byHistory}

func TestOneRunnerPaysOnceForManyCopies(t *testing.T) {
	t.Parallel()
	overRoutes(t, copyRoutes, func(s *shop) {
		run, call := s.pause(turn(payCall(1)))
		var clicks sync.WaitGroup
		for range 8 {
			clicks.Go(func() { s.done(s.resume(run, call.Approve())) })
		}
		clicks.Wait()
		s.done(s.resume(run, call.Approve()))
		s.ran("pay 1")
	})
}

func TestACopyCannotUndoARejection(t *testing.T) {
	t.Parallel()
	overRoutes(t, copyRoutes, func(s *shop) {
		run, call := s.pause(turn(payCall(1)))
		s.done(s.resume(run, call.Reject("no")))
		s.refuses(ledger.ErrConflict, run, call.Approve())
		s.ran()
	})
}

func TestASavedRunAndItsHistoryPayOnceBetweenThem(t *testing.T) {
	t.Parallel()
	for _, order := range [][2]route{{byJSON, byHistory}, {byHistory, byJSON}} {
		inShop(t, order[0], func(s *shop) {
			run, call := s.pause(turn(payCall(1)))
			s.done(s.resume(run, call.Approve()))
			s.route = order[1]
			if _, err := s.try(run, call.Approve()); err != nil {
				s.is(err, ledger.ErrConflict)
			}
			s.ran("pay 1")
		})
	}
}

func TestACopyThatWentOnElsewhereIsTakenUp(t *testing.T) {
	t.Parallel()
	inShop(t, byJSON, func(s *shop) {
		first, call := s.pause(turn(payCall(1)), turn(payCall(2)), turn(payCall(3)))
		run := s.resume(first, call.Approve())
		run = s.must(s.restart().Resume(s.Context(), s.agent, viaJSON(s, run), run.Pending()[0].Approve()))
		s.done(s.resume(run, run.Pending()[0].Approve()))
		s.done(s.resume(first, call.Approve()))
		s.ran("pay 1", "pay 2", "pay 3")
	})
}

func TestAnOldHistoryRunsNothingThatALaterOneSettled(t *testing.T) {
	t.Parallel()
	for _, turns := range [][]model.Message{{turn(payCall(1), payCall(2))}, {turn(payCall(1)), turn(payCall(2))}} {
		inShop(t, byHistory, func(s *shop) {
			first := s.start(turns...)
			second := s.resume(first, first.Pending()[0].Approve())
			s.done(s.resume(second, second.ApproveAll()...))
			s.runner.Approver = func(_ context.Context, c signoff.Call) (signoff.Decision, error) { return c.Approve(), nil }
			for _, old := range []*signoff.Run{first, second} {
				_, _ = s.try(old, old.ApproveAll()...)
				_, _ = s.try(old)
				_, _ = s.runner.Resume(s.Context(), s.agent, viaJSON(s, old))
			}
			s.ran("pay 1", "pay 2")
		})
	}
}

func TestAHistoryDoesNotLeadToAnotherTenantsRun(t *testing.T) {
	t.Parallel()
	overRoutes(t, []route{byHistory, byLedgerHistory}, func(s *shop) {
		s.script(turn(payCall(1)))
		acme := map[string]string{"tenant": "acme"}
		run := s.must(s.do(signoff.Request{Prompt: "go", Data: acme}))
		s.done(s.must(s.do(s.carry(run, signoff.Request{Decisions: run.ApproveAll()}))))
		other, err := s.do(s.carry(run, signoff.Request{Data: map[string]string{"tenant": "globex"}}))
		s.is(err, ledger.ErrConflict)
		s.equal("the run", other.ID(), "")
	})
}

func TestARunnerForgetsItsOldestRuns(t *testing.T) {
	t.Parallel()
	for _, tt := range []struct{ others, bytes int }{{1000, 1}, {8, 4 << 20}} {
		inShop(t, byValue, func(s *shop) {
			oldest, call := s.pause(turn(payCall(1)))
			saved := viaJSON(s, oldest)
			s.resume(oldest, call.Reject("no"))
			other := &signoff.Agent{Model: modeltest.Script(turn(payCall(2))), Tools: s.agent.Tools}
			for i := range tt.others {
				if i == tt.others-1 {
					s.equal("remembered", engine.RecentOf(&s.runner).Remembers(oldest.ID()), true)
				}
				run := s.must(s.runner.Run(s.Context(), other, strings.Repeat("x", tt.bytes)))
				s.must(s.runner.Resume(s.Context(), other, run))
			}
			s.waits(s.resume(saved), 1)
		})
	}
}

func TestARequestThatPanickedIsRememberedToo(t *testing.T) {
	t.Parallel()
	overRoutes(t, copyRoutes, func(s *shop) {
		run, call := s.pause(turn(payCall(1)))
		s.runner.Observe = func(e ledger.Event) {
			if e.Type == ledger.EventRunFinished {
				panic("in the observer")
			}
		}
		_, err := engine.Safely(func() (*signoff.Run, error) { return s.try(run, call.Approve()) }) // as net/http would
		s.equal("the panic", err != nil && strings.Contains(err.Error(), "in the observer"), true)
		s.runner.Observe = nil
		s.done(s.resume(run, call.Approve()))
		s.ran("pay 1")
	})
}
