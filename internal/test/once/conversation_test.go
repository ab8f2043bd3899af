//go:build unix

package once

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/signoff-go/signoff"
	"github.com/signoff-go/signoff/internal/bridge"
	"github.com/signoff-go/signoff/internal/journal"
	"github.com/signoff-go/signoff/internal/testkit/faulty"
	"github.com/signoff-go/signoff/ledger"
	"github.com/signoff-go/signoff/model"
	"github.com/signoff-go/signoff/model/modeltest"
)

// talker pays when the last message says so, and answers any other.
func talker(paid *atomic.Int64) *signoff.Agent {
	agent := payer(func(context.Context) error {
		paid.Add(1)
		return nil
	})
	agent.Model = modeltest.Func(func(_ context.Context, req model.Request) (model.Reply, error) {
		if req.Messages[len(req.Messages)-1].Text() == "pay" {
			return model.Reply{Message: modeltest.Calls(modeltest.Call("pay", "{}"))}, nil
		}
		return model.Reply{Message: modeltest.Say(strings.Repeat("Noted. ", 90))}, nil
	})
	return agent
}

func sent(text string) signoff.Request {
	return signoff.Request{Conversation: "c", By: "una", Prompt: text, Key: text}
}

// expectEachOnce checks that the conversation holds each text once, and the payment's true result.
func expectEachOnce(t *testing.T, l *ledger.Ledger, texts ...string) {
	t.Helper()
	latest := must(l.Conversation(t.Context(), "", "c"))
	seen := map[string]int{}
	for _, m := range must((&signoff.Runner{Ledger: l}).Get(t.Context(), latest.Run)).Messages() {
		seen[m.Text()]++
		for _, result := range m.Results() {
			seen[result.Text]++
		}
	}
	for _, text := range append(texts, "pay", "paid") {
		if seen[text] != 1 {
			t.Errorf("the conversation holds %q %d times", text, seen[text])
		}
	}
	if latest.Status != ledger.StatusDone {
		t.Errorf("its latest run is %s", latest.Status)
	}
	must(l.VerifyAll(t.Context()))
}

func TestProcessesRaceInOneConversation(t *testing.T) {
	eachDatabase(t, func(t *testing.T, db string) {
		var paid atomic.Int64
		agent, runners := talker(&paid), []*signoff.Runner{{Ledger: open(db)}, {Ledger: open(db)}}
		waiting := must(runners[0].Do(t.Context(), agent, sent("pay")))
		must(runners[1].Do(t.Context(), agent, sent("first")))
		var texts []string
		var senders sync.WaitGroup
		for i := range 12 {
			texts = append(texts, fmt.Sprint("m", i))
			for _, runner := range runners {
				senders.Go(func() { must(runner.Do(t.Context(), agent, sent(fmt.Sprint("m", i)))) })
			}
		}
		for _, runner := range runners {
			senders.Go(func() { must(runner.Resume(t.Context(), agent, waiting, waiting.ApproveAll()...)) })
		}
		senders.Wait()
		expectEachOnce(t, runners[0].Ledger, texts...)
		if paid.Load() != 1 {
			t.Errorf("it paid %d times", paid.Load())
		}
		check(runners[1].Ledger.PruneConversation(t.Context(), "", "c"))
		if left := must(runners[0].Ledger.Runs(t.Context(), ledger.Filter{})); len(left) > 0 {
			t.Errorf("pruning left %d runs", len(left))
		}
		check(errors.Join(runners[0].Ledger.Close(), runners[1].Ledger.Close()))
	})
}

func TestAConversationSurvivesAnyOneFailedCommit(t *testing.T) {
	for failing, reached := 1, true; reached; failing++ {
		for _, lands := range []bool{false, true} {
			var paid, commits atomic.Int64
			l, agent := ledger.Memory(), talker(&paid)
			runner := &signoff.Runner{Lease: 50 * time.Millisecond, Logger: quiet, Ledger: faulty.Wrap(l, func(_ []journal.Change, commit func() error) error {
				if commits.Add(1) != int64(failing) {
					return commit()
				}
				if lands {
					check(commit())
				}
				return errors.New("the disk is full")
			})}
			twice := func(req signoff.Request) *signoff.Run {
				if run, err := runner.Do(t.Context(), agent, req); err == nil {
					return run
				}
				return must(runner.Do(t.Context(), agent, req))
			}
			waiting := twice(sent("pay"))
			twice(sent("a"))
			twice(signoff.Request{Run: waiting, Decisions: waiting.ApproveAll()})
			twice(sent("b"))
			expectEachOnce(t, l, "a", "b")
			reached = commits.Load() >= int64(failing)
		}
	}
}

// BenchmarkConversation reports what a message and its answer add to a SQLite file.
func BenchmarkConversation(b *testing.B) {
	for _, messages := range []int{200, 2000} {
		b.Run(fmt.Sprint(messages), func(b *testing.B) {
			var grown int64
			for b.Loop() {
				path := filepath.Join(b.TempDir(), "ledger.db")
				check(open(path).Close())
				empty := must(os.Stat(path)).Size()
				runner, agent := &signoff.Runner{Ledger: open(path)}, talker(nil)
				for i := range messages / 2 {
					req := sent(fmt.Sprint(i))
					req.Prompt = strings.Repeat("Hello. ", 90)
					must(runner.Do(b.Context(), agent, req))
				}
				check(runner.Ledger.Close())
				grown = must(os.Stat(path)).Size() - empty
			}
			b.ReportMetric(float64(grown)/float64(messages), "stored-bytes/message")
		})
	}
}

// A conversation's runs have the same ids whenever they are made, so a run in hand can outlive a
// restore and name another.
func TestARunFromBeforeARestoreLendsItsPastToNoOther(t *testing.T) {
	t.Parallel()
	var paid atomic.Int64
	agent, store := talker(&paid), new(struct{ journal.Store })
	runner := &signoff.Runner{Ledger: bridge.Ledger(journal.New(store))}
	afterRestore := func(first string) *signoff.Run {
		store.Store = bridge.Journal(ledger.Memory()).Store()
		must(runner.Do(t.Context(), agent, sent(first)))
		return must(runner.Do(t.Context(), agent, sent("pay")))
	}
	lost, kept := afterRestore("lost"), afterRestore("kept")
	wantError(t, lost.Decide(t.Context(), lost.ApproveAll()...), ledger.ErrNotFound, "")
	if first := must(runner.Resume(t.Context(), agent, kept, kept.ApproveAll()...)).Messages()[0].Text(); first != "kept" {
		t.Errorf("the conversation begins with %q", first)
	}
}
