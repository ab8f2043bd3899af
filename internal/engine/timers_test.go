package engine_test

import (
	"context"
	"sync"
	"testing"
	"time"

	"github.com/signoff-go/signoff"
	"github.com/signoff-go/signoff/ledger"
)

const day = 24 * time.Hour

// escalating needs ann or, after a day, the chief.
var escalating = signoff.Ask("").NeedsQuorum(ledger.Quorum{Count: 1, Approvers: []string{"ann"}, EscalateAfter: day, EscalateTo: []string{"chief"}})

// timers checks how often a call has been reminded of and escalated.
func (s *shop) timers(call signoff.Call, reminders, escalations int) {
	s.Helper()
	count := map[string]int{}
	for _, event := range s.trail(call) {
		count[event]++
	}
	s.equal("reminders and escalations", []int{count[ledger.EventCallReminded], count[ledger.EventCallEscalated]}, []int{reminders, escalations})
	s.ok(s.runner.Ledger.Verify(s.Context(), call.Run))
}

// sweepAfter lets time pass with nothing running, and then has several servers look at once.
func (s *shop) sweepAfter(d time.Duration) {
	time.Sleep(d)
	var servers sync.WaitGroup
	for range 4 {
		servers.Go(func() { s.ok(s.runner.Ledger.Sweep(s.Context())) })
	}
	servers.Wait()
}

func TestFurtherApproversCountOnlyAfterTheEscalation(t *testing.T) {
	t.Parallel()
	overRoutes(t, runRoutes, func(s *shop) {
		s.policyOn("pay", escalating)
		run, call := s.pause(turn(payCall(5)))
		s.equal("it escalates in", time.Until(call.EscalatesAt), day)
		time.Sleep(day - time.Second)
		s.refuses(ledger.ErrForbidden, run, call.Approve().As("chief"))
		time.Sleep(time.Second) // nothing has swept
		s.refuses(ledger.ErrForbidden, run, call.Approve().As("eve"))
		s.done(s.resume(run, call.Approve().As("chief")))
		s.ran("pay 5")
	})
}

func TestAnEscalationCountsNobodyTwiceAndNoRequester(t *testing.T) {
	t.Parallel()
	inShop(t, byID, func(s *shop) {
		s.policyOn("pay", signoff.Ask("").NeedsQuorum(ledger.Quorum{
			Count: 2, Approvers: []string{"ann", "bob"}, EscalateAfter: day, EscalateTo: []string{"group:board", "una"},
		}))
		run := s.startAs(signoff.Request{By: "una"}, turn(payCall(5)))
		call := s.waits(run, 1)[0]
		ann := call.Approve().AsPerson(person("ann", "board"))
		run = s.resume(run, ann)
		s.sweepAfter(day)
		run = s.resume(run, ann)
		s.refuses(ledger.ErrForbidden, run, call.Approve().As("una"))
		s.ran()
		s.done(s.resume(run, call.Approve().AsPerson(person("cy", "board"))))
		s.ran("pay 5")
	})
}

func TestTimersFireOnceHoweverManyLookAndHoweverLate(t *testing.T) {
	t.Parallel()
	waiting := map[string]func(s *shop) signoff.Call{
		"an agent's call": func(s *shop) signoff.Call {
			_, call := s.pause(turn(payCall(5)))
			return call
		},
		"a remote call": func(s *shop) signoff.Call {
			return s.propose(signoff.NewRemoteTool("pay", "", nil, signoff.AlwaysAsk), "", amount(5)).Call
		},
	}
	for name, wait := range waiting {
		t.Run(name, func(t *testing.T) {
			inShop(t, byID, func(s *shop) {
				s.policyOn("pay", escalating.RemindsEvery(4*time.Hour))
				call := wait(s)
				s.sweepAfter(4*time.Hour - time.Second)
				s.timers(call, 0, 0)
				s.sweepAfter(time.Second)
				s.timers(call, 1, 0)
				s.sweepAfter(13 * time.Hour) // three were missed
				s.timers(call, 2, 0)
				s.sweepAfter(7 * time.Hour)
				s.timers(call, 2, 1)
				s.equal("approvers", s.stored(call).Approvers(), []string{"ann", "chief"})
				for range 30 {
					s.sweepAfter(4 * time.Hour)
				}
				s.timers(call, 20, 1)
				s.decide(call.Approve().As("chief"))
				s.equal("state", s.stored(call).State, ledger.Approved)
			})
		})
	}
}

func TestAWorkerFiresTimersAndStopsAtTheDecision(t *testing.T) {
	t.Parallel()
	inShop(t, byID, func(s *shop) {
		s.policyOn("pay", signoff.Ask("").RemindsEvery(time.Minute))
		_, call := s.pause(turn(payCall(5)))
		defer s.working()()
		defer s.working()()
		time.Sleep(150 * time.Second)
		s.decide(call.Reject(""))
		time.Sleep(5 * time.Minute)
		s.timers(call, 2, 0)
		s.asked(2)
	})
}

func TestTheClockStartsWhenApproversAreAsked(t *testing.T) {
	t.Parallel()
	inShop(t, byID, func(s *shop) {
		s.policyOn("pay", escalating.RemindsEvery(2*day).AndConfirm(""))
		run := s.startAs(signoff.Request{By: "una"}, turn(payCall(5)))
		call := s.waits(run, 1)[0]
		s.sweepAfter(3 * day)
		s.timers(call, 0, 0)
		call = s.waits(s.resume(run, call.Approve().As("una")), 1)[0]
		s.equal("it escalates in", time.Until(call.EscalatesAt), day)
	})
}

func TestAnUnknownOutcomeEscalatesToo(t *testing.T) {
	t.Parallel()
	inShop(t, byID, func(s *shop) {
		s.policyOn("pay", escalating)
		s.payThen(signoff.AlwaysAsk, func(context.Context, int) (string, error) { return "", signoff.ErrUnknownOutcome })
		run, call := s.pause(turn(payCall(5)))
		run = s.resume(run, call.Approve().As("ann"))
		call = s.waits(run, 1)[0]
		s.refuses(ledger.ErrForbidden, run, call.Succeed("paid").As("chief"))
		s.sweepAfter(day)
		s.done(s.resume(run, call.Succeed("paid").As("chief")))
	})
}
