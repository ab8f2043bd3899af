//go:build unix

package once

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/signoff-go/signoff"
	"github.com/signoff-go/signoff/internal/journal"
	"github.com/signoff-go/signoff/internal/testkit/faulty"
	"github.com/signoff-go/signoff/internal/testkit/pgtest"
	"github.com/signoff-go/signoff/ledger"
	"github.com/signoff-go/signoff/ledger/postgres"
	"github.com/signoff-go/signoff/ledger/sqlite"
)

// TestMain lets the test binary be the process that is killed.
func TestMain(m *testing.M) {
	if len(os.Args) == 5 && os.Args[1] == "victim" {
		victim(os.Args[2], os.Args[3], os.Args[4])
		return
	}
	os.Exit(m.Run())
}

func open(db string) *ledger.Ledger {
	if strings.HasPrefix(db, "postgres://") {
		return must(postgres.Open(context.Background(), db))
	}
	return must(sqlite.Open(context.Background(), db))
}

// job takes the run of one key from its start to its end, or as far as it can
// go. It passes each point at which a process can die to reach, and counts
// what happened in files.
func job(l *ledger.Ledger, dir string, reach func(point string)) *signoff.Run {
	ctx := context.Background()
	agent := payer(func(context.Context) error {
		reach("in the tool before its effect")
		mark(dir, "paid")
		reach("in the tool after its effect")
		return nil
	})
	commits := 0
	runner := &signoff.Runner{Lease: 300 * time.Millisecond, Ledger: faulty.Wrap(l, func(_ []journal.Change, commit func() error) error {
		commits++
		reach(fmt.Sprint("before commit ", commits))
		defer reach(fmt.Sprint("after commit ", commits))
		return commit()
	})}
	run := must(runner.Do(ctx, agent, signoff.Request{Prompt: "pay", Key: dir}))
	if call := run.Calls()[0]; call.State == ledger.Pending {
		check(runner.Ledger.Decide(ctx, call.Approve()))
		mark(dir, "asked")
	}
	return must(runner.Resume(ctx, agent, run))
}

func mark(dir, name string) { must(os.CreateTemp(dir, name)).Close() }

func marks(dir, name string) int { return len(must(filepath.Glob(filepath.Join(dir, name+"*")))) }

func victim(db, dir, fatal string) {
	job(open(db), dir, func(point string) {
		if point == fatal {
			check(syscall.Kill(os.Getpid(), syscall.SIGKILL))
			time.Sleep(time.Hour)
		}
	})
}

func eachDatabase(t *testing.T, test func(t *testing.T, db string)) {
	t.Run("sqlite", func(t *testing.T) { test(t, filepath.Join(t.TempDir(), "ledger.db")) })
	t.Run("postgres", func(t *testing.T) { test(t, pgtest.For(t).Database(t)) })
}

func TestAProcessKilledAnywherePaysAtMostOnceAndSaysSo(t *testing.T) {
	// Between these points the claim is stored and the result is not.
	const claimed, recorded = "after commit 4", "after commit 5"
	eachDatabase(t, func(t *testing.T, db string) {
		l := open(db)
		t.Cleanup(func() { l.Close() })
		var points []string
		job(l, t.TempDir(), func(point string) { points = append(points, point) })
		if len(points) != 2*6+2 {
			t.Fatalf("a cycle should take six commits and one entry into the tool: %q", points)
		}

		unknown, paid := false, 0
		for _, point := range points {
			unknown = point == claimed || unknown && point != recorded
			if point == "in the tool after its effect" {
				paid = 1
			}
			wantUnknown, wantPaid := unknown, paid
			t.Run(point, func(t *testing.T) {
				t.Parallel()
				dir := t.TempDir()
				out, err := exec.Command(os.Args[0], "victim", db, dir, point).CombinedOutput()
				if exit, ok := errors.AsType[*exec.ExitError](err); !ok || exit.Sys().(syscall.WaitStatus).Signal() != syscall.SIGKILL {
					t.Fatalf("the process was not killed: %v\n%s", err, out)
				}

				run := job(l, dir, func(string) {})
				call := run.Calls()[0]
				if wantUnknown {
					wantState(t, l, call, ledger.Unknown, ledger.StatusWaiting)
					if n := marks(dir, "paid"); n != wantPaid {
						t.Fatalf("paid %d times while unknown, want %d", n, wantPaid)
					}
					// A person looks at the outside world, and settles it.
					check(l.Decide(t.Context(), []ledger.Decision{call.Retry(), call.Succeed("paid")}[wantPaid]))
					job(l, dir, func(string) {})
				}
				wantState(t, l, call, ledger.Succeeded, ledger.StatusDone)
				if paid, asked := marks(dir, "paid"), marks(dir, "asked"); paid != 1 || asked > 1 {
					t.Errorf("paid %d times and asked %d times, want once", paid, asked)
				}
				check(l.Verify(t.Context(), run.ID()))
			})
		}
	})
}

func TestALostConnectionIsAnErrorAndTheRunResumesAfterwards(t *testing.T) {
	server := pgtest.For(t)
	l := open(server.Database(t))
	defer l.Close()
	ctx, dir := t.Context(), t.TempDir()
	back := make(chan error, 1)
	agent := payer(func(context.Context) error {
		mark(dir, "paid")
		server.Crash()
		go func() { back <- server.Up() }()
		return nil
	})
	runner := &signoff.Runner{Ledger: l}
	run := must(runner.Run(ctx, agent, "pay"))
	call := run.Pending()[0]

	server.Crash()
	if got, err := runner.Resume(ctx, agent, run, call.Approve()); got == nil || err == nil || !strings.Contains(err.Error(), "the ledger could not be") {
		t.Fatalf("got the run %v and the error %v", got, err)
	}
	check(server.Up())

	// This time it goes away between the effect and its record. Connections
	// that died with it may each fail once.
	for range 10 {
		if _, err := runner.Resume(ctx, agent, run, call.Approve()); err == nil {
			break
		}
	}
	if n := marks(dir, "paid"); n != 1 {
		t.Fatalf("paid %d times", n)
	}
	check(<-back)
	wantState(t, l, call, ledger.Succeeded, ledger.StatusDone)
}
