package once

import (
	"context"
	"database/sql"
	"errors"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/signoff-go/signoff"
	"github.com/signoff-go/signoff/ledger"
	"github.com/signoff-go/signoff/ledger/sqlite"
)

// A damage is a statement that spoils the run $1, and what Verify says of it.
type damage struct{ statement, finding string }

var (
	runRowDamages = map[string]damage{
		"unreadable run row":  {`UPDATE signoff_runs SET body = '{' WHERE id = $1`, "the stored row of run_"},
		"run row of other id": {`UPDATE signoff_runs SET body = json_set(body, '$.id', 'run_other') WHERE id = $1`, "the stored row of run_"},
		"run row's status":    {`UPDATE signoff_runs SET body = json_set(body, '$.status', 'failed') WHERE id = $1`, "the stored row of run_"},
		"run row's length":    {`UPDATE signoff_runs SET body = json_set(body, '$.len', 1) WHERE id = $1`, "the stored row of run_"},
	}
	callRowDamages = map[string]damage{
		"unreadable call row":   {`UPDATE signoff_calls SET body = '{' WHERE run = $1`, "the stored copy of call_"},
		"call row of other run": {`UPDATE signoff_calls SET body = json_set(body, '$.run', 'run_other') WHERE run = $1`, "the stored copy of call_"},
		"call row's state":      {`UPDATE signoff_calls SET body = json_set(body, '$.state', 'failed') WHERE run = $1`, "the stored copy of call_"},
	}
	chainDamages = map[string]damage{
		"changed event": {`UPDATE signoff_events SET body = body || ' ' WHERE run = $1 AND seq = 2`, "at event 2: it does not match its hash"},
		"final hash":    {`UPDATE signoff_runs SET body = json_set(body, '$.hash', 'other') WHERE id = $1`, "it is not the event that the run ends with"},
	}
	summaryDamages = map[string]damage{
		"summary": {`UPDATE signoff_runs SET body = json_set(body, '$.turns', 7) WHERE id = $1`, "its stored summary differs"},
	}
)

// A wreck is a SQLite ledger with two waiting runs, of which a test spoils the older.
type wreck struct {
	*ledger.Ledger
	damage
	path       string
	agent      *signoff.Agent
	bad, sound ledger.Call
	paid       int
}

func forEachDamage(t *testing.T, test func(*testing.T, *wreck), sets ...map[string]damage) {
	for _, set := range sets {
		for name, d := range set {
			t.Run(name, func(t *testing.T) {
				synctest.Test(t, func(t *testing.T) {
					w := &wreck{damage: d, path: filepath.Join(t.TempDir(), "ledger.db")}
					w.Ledger = must(sqlite.Open(t.Context(), w.path))
					defer w.Close()
					w.agent = payer(func(context.Context) error { w.paid++; return nil })
					w.agent.Tools[0].Expires = time.Hour
					w.bad, w.sound = must(w.start("bad")).Pending()[0], must(w.start("sound")).Pending()[0]
					test(t, w)
				})
			})
		}
	}
}

func (w *wreck) start(key string) (*signoff.Run, error) {
	return (&signoff.Runner{Ledger: w.Ledger}).Do(context.Background(), w.agent, signoff.Request{Prompt: "pay", Key: key})
}

func (w *wreck) spoil() {
	db := must(sql.Open("sqlite", w.path))
	defer db.Close()
	must(db.Exec(w.statement, w.bad.Run))
}

func (w *wreck) wantRuns(t *testing.T, want ...string) {
	t.Helper()
	var got []string
	for _, run := range must(w.Runs(t.Context(), ledger.Filter{})) {
		got = append(got, run.ID)
	}
	if !slices.Equal(got, want) {
		t.Fatalf("the runs are %v, want %v", got, want)
	}
}

func wantError(t *testing.T, err, kind error, text string) {
	t.Helper()
	if !errors.Is(err, kind) || !strings.Contains(err.Error(), text) {
		t.Errorf("got the error %v, want %v with %q", err, kind, text)
	}
}

func TestADamagedRunRowIsMarkedAndHidesNoOther(t *testing.T) {
	forEachDamage(t, func(t *testing.T, w *wreck) {
		w.spoil()
		w.wantRuns(t, w.bad.Run, w.sound.Run)
		runs := must(w.Runs(t.Context(), ledger.Filter{}))
		if runs[0].Status != ledger.StatusWaiting || !strings.Contains(runs[0].Error, "is damaged") || runs[1].Error != "" {
			t.Errorf("listed %+v", runs)
		}
		wantError(t, w.Decide(t.Context(), w.bad.Approve()), ledger.ErrDamaged, w.bad.Run)
	}, runRowDamages)
}

func TestADamagedCallRowIsMarkedAndHidesNoOther(t *testing.T) {
	forEachDamage(t, func(t *testing.T, w *wreck) {
		w.spoil()
		w.wantRuns(t, w.bad.Run, w.sound.Run)
		calls := must(w.Pending(t.Context(), ledger.Filter{}))
		if len(calls) != 2 {
			t.Fatalf("listed %+v", calls)
		}
		if c := calls[0]; c.ID != w.bad.ID || c.Run != w.bad.Run || c.Args != nil || !strings.Contains(c.Reason, "is damaged") {
			t.Errorf("the damaged call shows as %+v", c)
		}
		if c := calls[1]; c.ID != w.sound.ID || string(c.Args) != "{}" || c.Reason != w.sound.Reason {
			t.Errorf("the sound call shows as %+v", c)
		}
		wantError(t, w.Decide(t.Context(), w.bad.Approve()), ledger.ErrDamaged, w.bad.ID)
	}, callRowDamages)
}

func TestAWorkerGoesPastADamagedRunAndDoesNotExecuteIt(t *testing.T) {
	forEachDamage(t, func(t *testing.T, w *wreck) {
		check(w.Decide(t.Context(), w.bad.Approve()))
		time.Sleep(time.Second)
		check(w.Decide(t.Context(), w.sound.Approve()))
		w.spoil()
		stop := work(t, &signoff.Runner{Ledger: w.Ledger}, signoff.WorkOptions{Agents: []*signoff.Agent{w.agent}, Concurrency: 1})
		time.Sleep(time.Second)
		stop()
		wantState(t, w.Ledger, w.sound, ledger.Succeeded, ledger.StatusDone)
		if state := must(w.Call(t.Context(), w.bad.ID)).State; state != ledger.Approved || w.paid != 1 {
			t.Errorf("the damaged run's call is %s, with %d payments in all", state, w.paid)
		}
	}, runRowDamages, chainDamages)
}

func TestSweepGoesPastADamagedRun(t *testing.T) {
	forEachDamage(t, func(t *testing.T, w *wreck) {
		w.spoil()
		time.Sleep(2 * time.Hour)
		if err := w.Sweep(t.Context()); err != nil {
			t.Fatal(err)
		}
		wantState(t, w.Ledger, w.sound, ledger.Expired, ledger.StatusReady)
		if state := must(w.Call(t.Context(), w.bad.ID)).State; state != ledger.Pending {
			t.Errorf("the damaged run's call is %s, want it left pending", state)
		}
	}, runRowDamages, chainDamages)
}

func TestVerifyNamesTheDamage(t *testing.T) {
	forEachDamage(t, func(t *testing.T, w *wreck) {
		w.spoil()
		wantError(t, w.Verify(t.Context(), w.bad.Run), ledger.ErrDamaged, w.finding)
		check(w.Verify(t.Context(), w.sound.Run))
	}, runRowDamages, callRowDamages, chainDamages, summaryDamages)
}

func TestDiscardDeletesOnlyADamagedRunAndKeepsItsIDs(t *testing.T) {
	forEachDamage(t, func(t *testing.T, w *wreck) {
		w.spoil()
		wantError(t, w.Discard(t.Context(), w.sound.Run), ledger.ErrConflict, "is not damaged")
		if err := w.Discard(t.Context(), w.bad.Run); err != nil {
			t.Fatal(err)
		}
		w.wantRuns(t, w.sound.Run)
		wantError(t, w.Decide(t.Context(), w.bad.Approve()), ledger.ErrPruned, w.bad.ID)
		_, err := w.start("bad")
		wantError(t, err, ledger.ErrPruned, w.bad.Run)
	}, runRowDamages, callRowDamages, chainDamages, summaryDamages)
}

func TestPruneSparesARunWhoseRowIsDamaged(t *testing.T) {
	forEachDamage(t, func(t *testing.T, w *wreck) {
		check(w.Cancel(t.Context(), w.bad.Run, ""))
		check(w.Cancel(t.Context(), w.sound.Run, ""))
		w.spoil()
		if n := must(w.Prune(t.Context(), time.Now().Add(time.Hour))); n != 1 {
			t.Errorf("pruned %d runs, want 1", n)
		}
		w.wantRuns(t, w.bad.Run)
	}, runRowDamages)
}

func TestACallShownUnderAnotherToolOrSourceCannotBeApproved(t *testing.T) {
	forEachDamage(t, func(t *testing.T, w *wreck) {
		w.spoil()
		shown := must(w.Call(t.Context(), w.bad.ID))
		wantError(t, w.Decide(t.Context(), shown.Approve()), ledger.ErrDamaged, w.finding)
		wantState(t, w.Ledger, w.bad, ledger.Pending, ledger.StatusWaiting)
	}, map[string]damage{
		"tool":   {`UPDATE signoff_calls SET body = json_set(body, '$.tool', 'look') WHERE run = $1`, "do not match their digest"},
		"source": {`UPDATE signoff_calls SET body = json_set(body, '$.source', 'sandbox') WHERE run = $1`, "do not match their digest"},
	})
}
