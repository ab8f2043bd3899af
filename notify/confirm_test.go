package notify_test

import (
	"context"
	"encoding/json"
	"testing"
	"time"

	"github.com/signoff-go/signoff"
)

// pauseUnder starts a run of una's, whose call gets a verdict and succeeds if it runs.
func (s *scene) pauseUnder(verdict signoff.Verdict) *signoff.Run {
	s.tool = signoff.NewRawTool("pay", "", nil, signoff.AlwaysAsk, func(context.Context, json.RawMessage) (string, error) { return "paid", nil })
	s.runner.Policy = func(context.Context, signoff.Call) (signoff.Verdict, error) { return verdict, nil }
	return s.do("{}", signoff.Request{Prompt: "go", By: "una"})
}

func TestTellsNothingOfACallThatOnlyItsRequesterAnswers(t *testing.T) {
	t.Parallel()
	inScene(t, func(s *scene) {
		s.pauseUnder(signoff.Confirm("Sure?")) // before the address is new
		defer s.notify()()
		for _, answer := range []func(signoff.Call) signoff.Decision{
			signoff.Call.Approve, signoff.Call.Withdraw, func(c signoff.Call) signoff.Decision { return c.Reject("") },
		} {
			run := s.pauseUnder(signoff.Confirm("Sure?"))
			s.heard(time.Minute)
			s.do("{}", signoff.Request{Run: run, Decisions: []signoff.Decision{answer(run.Pending()[0]).As("una")}})
			s.heard(time.Minute)
		}
	})
}

func TestTellsOfACallThatNeedsBothOnceItIsConfirmed(t *testing.T) {
	t.Parallel()
	inScene(t, func(s *scene) {
		defer s.notify()()
		run := s.pauseUnder(signoff.Ask("large").AndConfirm("Sure?"))
		s.heard(time.Minute)
		for range 2 {
			s.do("{}", signoff.Request{Run: run, Decisions: []signoff.Decision{run.Pending()[0].Approve().As("una")}})
			s.heard(time.Minute, "waiting")
		}
		// Staff who were told that it waits must hear that it no longer does.
		s.do("{}", signoff.Request{Run: run, Decisions: []signoff.Decision{run.Pending()[0].Reject("").As("una")}})
		s.heard(time.Minute, "waiting", "decided")
	})
}
