package once

import (
	"context"
	"errors"
	"iter"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/signoff-go/signoff"
	"github.com/signoff-go/signoff/internal/journal"
	"github.com/signoff-go/signoff/internal/testkit/faulty"
	"github.com/signoff-go/signoff/ledger"
	"github.com/signoff-go/signoff/model"
)

// work starts a worker, and returns a function that ends it and waits.
func work(t *testing.T, runner *signoff.Runner, opts signoff.WorkOptions) (stop func()) {
	ctx, cancel := context.WithCancel(t.Context())
	runner.Logger = quiet
	var worker sync.WaitGroup
	worker.Go(func() { check(runner.Work(ctx, opts)) })
	return func() {
		cancel()
		worker.Wait()
	}
}

func TestWorkersRunEachCallOnceWithinTheirConcurrency(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		l := ledger.Memory()
		var running, paid atomic.Int32
		agent := payer(func(context.Context) error {
			running.Add(1)
			defer running.Add(-1)
			paid.Add(1)
			time.Sleep(time.Second)
			return nil
		})
		var calls []ledger.Call
		for range 30 {
			calls = append(calls, approved(t.Context(), l, agent))
		}
		for range 2 {
			defer work(t, &signoff.Runner{Ledger: l}, signoff.WorkOptions{Agents: []*signoff.Agent{agent}, Concurrency: 3})()
		}
		time.Sleep(time.Second / 2)
		if n := running.Load(); n != 6 {
			t.Errorf("%d tools run at once, want 6", n)
		}
		time.Sleep(6 * time.Second)
		for _, call := range calls {
			wantState(t, l, call, ledger.Succeeded, ledger.StatusDone)
		}
		if n := paid.Load(); n != 30 {
			t.Errorf("paid %d times", n)
		}
	})
}

func TestAWorkerTakesOnlyItsOwnAppsAndAgentsRuns(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		l, agent, other := ledger.Memory(), payer(nil), payer(nil)
		other.Name = "other"
		submit := func(app string, agent *signoff.Agent) *signoff.Run {
			return must((&signoff.Runner{Ledger: l, App: app}).Submit(t.Context(), agent, signoff.Request{Prompt: "pay"}))
		}
		want := map[*signoff.Run]ledger.Status{
			submit("", agent): ledger.StatusWaiting, submit("shop", agent): ledger.StatusReady, submit("", other): ledger.StatusReady,
		}
		defer work(t, &signoff.Runner{Ledger: l}, signoff.WorkOptions{Agents: []*signoff.Agent{agent}})()
		time.Sleep(time.Second)
		for run, status := range want {
			if got := must(l.Run(t.Context(), run.ID())); got.Status != status {
				t.Errorf("the run of %q in %q is %s, want %s", got.Agent, got.App, got.Status, status)
			}
		}
	})
}

func TestAWorkerExpiresCallsAndGoesOn(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		l, agent := ledger.Memory(), payer(nil)
		agent.Tools[0].Expires = time.Minute
		runner := &signoff.Runner{Ledger: l}
		call := must(runner.Run(t.Context(), agent, "pay")).Pending()[0]
		defer work(t, runner, signoff.WorkOptions{Agents: []*signoff.Agent{agent}})()
		time.Sleep(59 * time.Second)
		wantState(t, l, call, ledger.Pending, ledger.StatusWaiting)
		time.Sleep(3 * time.Second)
		wantState(t, l, call, ledger.Expired, ledger.StatusDone)
	})
}

// failing is a model that fails a number of times first, and notes when it is asked.
type failing struct {
	model.Model
	times int
	err   error
	asked []time.Time
}

func (f *failing) Generate(ctx context.Context, req model.Request) iter.Seq2[model.Chunk, error] {
	if f.asked = append(f.asked, time.Now()); len(f.asked) > f.times {
		return f.Model.Generate(ctx, req)
	}
	return func(yield func(model.Chunk, error) bool) { yield(model.Chunk{}, f.err) }
}

func TestAWorkerBacksOffOnModelErrorsAndNeverPaysAgain(t *testing.T) {
	for name, tt := range map[string]struct {
		model  failing
		asks   int
		status ledger.Status
	}{
		"passing":   {failing{times: 4, err: errors.New("overloaded")}, 5, ledger.StatusDone},
		"lasting":   {failing{times: 99, err: errors.New("overloaded")}, 10, ledger.StatusFailed},
		"permanent": {failing{times: 99, err: &model.Error{Message: "wrong key", Permanent: true}}, 1, ledger.StatusFailed},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				l, paid := ledger.Memory(), 0
				agent := payer(func(context.Context) error { paid++; return nil })
				call := approved(t.Context(), l, agent)
				tt.model.Model, agent.Model = agent.Model, &tt.model
				stop := work(t, &signoff.Runner{Ledger: l}, signoff.WorkOptions{Agents: []*signoff.Agent{agent}})
				time.Sleep(15 * time.Minute)
				stop()
				wantState(t, l, call, ledger.Succeeded, tt.status)
				asked := tt.model.asked
				if paid != 1 || len(asked) != tt.asks {
					t.Errorf("paid %d times and asked the model %d times, want 1 and %d", paid, len(asked), tt.asks)
				}
				for i := 1; i < len(asked); i++ {
					if gap, least := asked[i].Sub(asked[i-1]), 749*time.Millisecond<<(i-1); gap < least {
						t.Errorf("retry %d came after %v, want at least %v", i, gap, least)
					}
				}
			})
		})
	}
}

func TestAWorkerWaitsAsLongAsTheProviderAsksUpToAnHour(t *testing.T) {
	for asks, want := range map[time.Duration]time.Duration{5 * time.Minute: 5 * time.Minute, 24 * time.Hour: time.Hour} {
		synctest.Test(t, func(t *testing.T) {
			l, agent := ledger.Memory(), payer(func(context.Context) error { return nil })
			call := approved(t.Context(), l, agent)
			limited := &failing{Model: agent.Model, times: 1, err: &model.Error{Message: "slow down", RetryAfter: asks}}
			agent.Model = limited
			stop := work(t, &signoff.Runner{Ledger: l}, signoff.WorkOptions{Agents: []*signoff.Agent{agent}})
			time.Sleep(want + time.Second)
			stop()
			wantState(t, l, call, ledger.Succeeded, ledger.StatusDone)
			if gap := limited.asked[1].Sub(limited.asked[0]); gap.Round(time.Second) != want {
				t.Errorf("asked to wait %v, it waited %v, want %v", asks, gap, want)
			}
		})
	}
}

// The run still holds the model's error, which must not pass for a record of the ledger's.
func TestAWorkerRestsARetryThatTheLedgerCannotRecord(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		l, agent := ledger.Memory(), payer(func(context.Context) error { return nil })
		call := approved(t.Context(), l, agent)
		agent.Model = &failing{Model: agent.Model, times: 1, err: errors.New("overloaded")}
		var refused []time.Time
		full := faulty.Wrap(l, func(_ []journal.Change, commit func() error) error {
			if len(refused) == 3 || must(l.Run(t.Context(), call.Run)).Error == "" {
				return commit()
			}
			refused = append(refused, time.Now())
			return errors.New("the disk is full")
		})
		stop := work(t, &signoff.Runner{Ledger: full}, signoff.WorkOptions{Agents: []*signoff.Agent{agent}})
		time.Sleep(4 * signoff.DefaultLease)
		stop()
		wantState(t, l, call, ledger.Succeeded, ledger.StatusDone)
		if len(refused) != 3 {
			t.Fatalf("%d commits were refused, want 3", len(refused))
		}
		for i := range 2 {
			if gap := refused[i+1].Sub(refused[i]); gap < signoff.DefaultLease {
				t.Errorf("it tried again after %v, want a lease at least", gap)
			}
		}
	})
}

func TestAWorkerThatShutsDownGivesToolsTheirGrace(t *testing.T) {
	for takes, want := range map[time.Duration]struct {
		state  ledger.State
		status ledger.Status
	}{29 * time.Second: {ledger.Succeeded, ledger.StatusReady}, time.Hour: {ledger.Unknown, ledger.StatusWaiting}} {
		synctest.Test(t, func(t *testing.T) {
			l := ledger.Memory()
			agent := payer(func(ctx context.Context) error {
				select {
				case <-time.After(takes):
					return nil
				case <-ctx.Done():
					return ctx.Err()
				}
			})
			call := approved(t.Context(), l, agent)
			stop := work(t, &signoff.Runner{Ledger: l}, signoff.WorkOptions{Agents: []*signoff.Agent{agent}, Concurrency: 1})
			synctest.Wait()
			next := approved(t.Context(), l, agent)
			stop()
			wantState(t, l, call, want.state, want.status)
			wantState(t, l, next, ledger.Approved, ledger.StatusReady)
		})
	}
}
