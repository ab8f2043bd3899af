package once

import (
	"bytes"
	"context"
	"database/sql"
	"fmt"
	"path/filepath"
	"reflect"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/signoff-go/signoff"
	"github.com/signoff-go/signoff/internal/bridge"
	"github.com/signoff-go/signoff/internal/journal"
	"github.com/signoff-go/signoff/ledger"
	"github.com/signoff-go/signoff/ledger/sqlite"
	"github.com/signoff-go/signoff/model"
	"github.com/signoff-go/signoff/model/modeltest"
)

// A process goes on from what it remembers of a run. These tests hold that to what it would have read.

// endlessPayer returns an agent that asks to pay at every turn.
func endlessPayer(paid *atomic.Int64) *signoff.Agent {
	agent := payer(func(context.Context) error { paid.Add(1); return nil })
	agent.MaxTurns = 1000
	agent.Model = modeltest.Func(func(context.Context, model.Request) (model.Reply, error) {
		return model.Reply{Message: modeltest.Calls(modeltest.Call("pay", "{}"))}, nil
	})
	return agent
}

type countsRecords struct {
	journal.Store
	read *atomic.Int64
}

func (s countsRecords) Records(ctx context.Context, run string, after, upTo int) ([]journal.Record, error) {
	records, err := s.Store.Records(ctx, run, after, upTo)
	s.read.Add(int64(len(records)))
	return records, err
}

func TestALateTurnReadsNoMoreEventsThanAnEarlyOne(t *testing.T) {
	t.Parallel()
	type step func(*signoff.Runner, *signoff.Agent, *signoff.Run) *signoff.Run
	for name, next := range map[string]step{
		"in hand": func(r *signoff.Runner, agent *signoff.Agent, run *signoff.Run) *signoff.Run {
			return must(r.Resume(t.Context(), agent, run, run.ApproveAll()...))
		},
		"decided first": func(r *signoff.Runner, agent *signoff.Agent, run *signoff.Run) *signoff.Run {
			check(run.Decide(t.Context(), run.ApproveAll()...))
			return must(r.Resume(t.Context(), agent, run))
		},
		"in its conversation": func(r *signoff.Runner, agent *signoff.Agent, run *signoff.Run) *signoff.Run {
			return must(r.Do(t.Context(), agent, signoff.Request{Conversation: "c", Decisions: run.ApproveAll()}))
		},
		"by its id": func(r *signoff.Runner, agent *signoff.Agent, run *signoff.Run) *signoff.Run {
			check(r.Ledger.Decide(t.Context(), run.ApproveAll()...))
			return must(r.Resume(t.Context(), agent, must(r.Get(t.Context(), run.ID()))))
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			var read, paid atomic.Int64
			runner := &signoff.Runner{Ledger: bridge.Ledger(journal.New(countsRecords{bridge.Journal(ledger.Memory()).Store(), &read}))}
			agent := endlessPayer(&paid)
			first := signoff.Request{Prompt: "pay"}
			if name == "in its conversation" {
				first.Conversation = "c"
			}
			run := must(runner.Do(t.Context(), agent, first))
			var reads []int64
			for range 40 {
				run = next(runner, agent, run)
				reads = append(reads, read.Swap(0))
			}
			if reads[39] > reads[10] || paid.Load() != 40 {
				t.Errorf("after %d payments, the turns have read %v events", paid.Load(), reads)
			}
		})
	}
}

func TestARunInHandStaysAsItWasWhileItIsResumed(t *testing.T) {
	t.Parallel()
	for name, l := range map[string]*ledger.Ledger{"no ledger": nil, "a ledger": ledger.Memory()} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			var paid atomic.Int64
			runner, agent := &signoff.Runner{Ledger: l}, endlessPayer(&paid)
			run := must(runner.Run(t.Context(), agent, "pay"))
			for turn := range 30 {
				old, saved := run, must(run.MarshalJSON())
				var loaded signoff.Run
				check(loaded.UnmarshalJSON(saved))
				compare := func() {
					same := reflect.DeepEqual(old.Calls(), loaded.Calls()) && reflect.DeepEqual(old.Pending(), loaded.Pending()) &&
						reflect.DeepEqual(old.Messages(), loaded.Messages()) && bytes.Equal(must(old.MarshalJSON()), saved)
					if !same || !old.Waiting() {
						t.Errorf("the run of turn %d has changed", turn)
					}
				}
				var reader sync.WaitGroup
				switch turn % 3 { // it is first read before, during or after the resume
				case 0:
					compare()
				case 1:
					reader.Go(compare)
				}
				run = must(runner.Resume(t.Context(), agent, old, old.ApproveAll()...))
				reader.Wait()
				compare()
			}
			if paid.Load() != 30 {
				t.Errorf("%d payments", paid.Load())
			}
		})
	}
}

func TestALongRunThatIsRememberedStopsIfItsLatestEventsAreDamaged(t *testing.T) {
	t.Parallel()
	path := filepath.Join(t.TempDir(), "ledger.db")
	l := must(sqlite.Open(t.Context(), path))
	defer l.Close()
	var paid atomic.Int64
	runner, agent := &signoff.Runner{Ledger: l}, endlessPayer(&paid)
	run := must(runner.Run(t.Context(), agent, "pay"))
	for range 10 {
		run = must(runner.Resume(t.Context(), agent, run, run.ApproveAll()...))
	}
	db := must(sql.Open("sqlite", path))
	defer db.Close()
	must(db.Exec("UPDATE signoff_events SET body = replace(body, 'pay', 'pat') WHERE body LIKE ?", fmt.Sprintf("%%%s%%", run.Pending()[0].ID)))
	_, err := runner.Resume(t.Context(), agent, run, run.ApproveAll()...)
	wantError(t, err, ledger.ErrDamaged, "does not match its hash")
	if paid.Load() != 10 {
		t.Errorf("%d payments", paid.Load())
	}
}
