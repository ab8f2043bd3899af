//go:build linux

package main

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"
	"sync"
	"syscall"
	"time"

	"github.com/signoff-go/signoff"
	"github.com/signoff-go/signoff/model"
)

func faults() {
	for _, variant := range []string{"openai", "langgraph+sqlite", "ai"} {
		fmt.Printf("### %s, JS\n%s\n", variant, must(node("faults.mjs", variant).Output()))
	}
	for _, peer := range []string{"openai", "langgraph"} {
		fmt.Printf("### %s, Python\n%s\n", peer, must(python("faults.py", peer).Output()))
	}
	fmt.Printf("### eino\n%s\n", must(command(einoPath(), "faults").Output()))
	fmt.Println("### signoff, on SQLite")
	signoffFaults(newDatabase("SQLite"))
	fmt.Println("\n### signoff, with no ledger")
	signoffFaults("")
}

// A trial is one fault. As with the peers, each resume starts from saved JSON.
type trial struct {
	*job
	runner *signoff.Runner
	notes  []string
}

func (t *trial) note(run *signoff.Run, err error) *signoff.Run {
	var shown []string
	for _, c := range run.Pending() {
		shown = append(shown, fmt.Sprint(c.State, " ", string(c.Args), c.RawArgs))
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	if err != nil {
		t.notes = append(t.notes, fmt.Sprintf("ERROR %.130s", err))
	} else {
		t.notes = append(t.notes, fmt.Sprint(run.Status(), shown))
	}
	return run
}

// answer resumes a saved run, approving or rejecting its first calls.
func (t *trial) answer(saved []byte, approvals ...bool) *signoff.Run {
	var run signoff.Run
	if err := run.UnmarshalJSON(saved); err != nil {
		return t.note(nil, err)
	}
	var decisions []signoff.Decision
	for i, call := range run.Pending()[:min(len(run.Pending()), len(approvals))] {
		decisions = append(decisions, map[bool]signoff.Decision{true: call.Approve(), false: call.Reject("")}[approvals[i]])
	}
	return t.note(t.runner.Resume(ctx, t.agent, &run, decisions...))
}

func faultRunner(db string) *signoff.Runner {
	if db == "" {
		return new(signoff.Runner)
	}
	return &signoff.Runner{Ledger: open(db), Lease: 300 * time.Millisecond}
}

// resumeInChild approves the saved run on its input, and prints a line for each payment.
func resumeInChild(args []string) {
	t := &trial{job: newJob(), runner: faultRunner(args[0])}
	t.effect = func(context.Context) {
		if fmt.Println("paid"); args[1] == "die" {
			check(syscall.Kill(os.Getpid(), syscall.SIGKILL))
		}
		time.Sleep(200 * time.Millisecond)
	}
	t.answer(must(io.ReadAll(os.Stdin)), true)
}

func signoffFaults(db string) {
	runner := faultRunner(db)
	fault := func(name string, s script, body func(t *trial, saved []byte)) {
		t := &trial{job: newJob(), runner: runner}
		t.script = s
		if run := t.note(runner.Run(ctx, t.agent, "Pay the invoice.")); run.Waiting() {
			body(t, must(run.MarshalJSON()))
		}
		fmt.Printf("%s: ran %d %v | %s\n", name, len(t.paid), t.paid, strings.Join(t.notes, " | "))
	}
	answering := func(approvals ...bool) func(*trial, []byte) {
		return func(t *trial, saved []byte) { t.answer(saved, approvals...) }
	}
	twice := func(t *trial, saved []byte) { t.answer(saved, true); t.answer(saved, true) }
	both := func(f func()) { var two sync.WaitGroup; two.Go(f); two.Go(f); two.Wait() }
	inChild := func(t *trial, saved []byte, mode string) {
		cmd := child("resume", db, mode)
		cmd.Stdin = bytes.NewReader(saved)
		out, _ := cmd.Output() // it may kill itself
		t.mu.Lock()
		defer t.mu.Unlock()
		t.paid = append(t.paid, make([]payment, bytes.Count(out, []byte("paid")))...)
	}
	one := once(payCall("c1", small))
	thenAnother := func(id string) script {
		return func(results int) ([]model.Call, error) {
			if results == 0 {
				return one(0)
			}
			return once(payCall(id, large))(results - 1)
		}
	}

	fault("1a resume twice", one, twice)
	fault("1b resume twice, run has since paused on another call", thenAnother("c2"), twice)
	fault("1c reject, then approve the same request", one, func(t *trial, saved []byte) { t.answer(saved, false); t.answer(saved, true) })
	fault("2a concurrent, 20 trials", one, func(t *trial, _ []byte) {
		tally := map[int]int{}
		t.effect = func(context.Context) { time.Sleep(20 * time.Millisecond) }
		for range 20 {
			saved := must(t.start(runner, nil).MarshalJSON())
			t.paid = nil
			both(func() { t.answer(saved, true) })
			tally[len(t.paid)]++
		}
		t.notes = []string{fmt.Sprint(tally)}
	})
	fault("2b concurrent, two processes", one, func(t *trial, saved []byte) { both(func() { inChild(t, saved, "slow") }) })
	fault("3a killed after effect", one, func(t *trial, saved []byte) { inChild(t, saved, "die"); t.answer(saved, true) })
	fault("4a stored arguments edited everywhere", one, func(t *trial, saved []byte) {
		t.answer(bytes.ReplaceAll(saved, []byte("alice"), []byte("mabel")), true)
	})
	if db != "" {
		fault("4b arguments edited in the database", one, func(t *trial, saved []byte) {
			var run signoff.Run
			check(run.UnmarshalJSON(saved))
			rows := direct(db)
			defer rows.Close()
			for _, table := range []string{"signoff_events", "signoff_calls"} {
				must(rows.Exec("UPDATE "+table+" SET body = replace(body, 'alice', 'mabel') WHERE run = $1", run.ID()))
			}
			if stored, err := runner.Get(ctx, run.ID()); err != nil {
				t.note(nil, err)
			} else {
				t.answer(must(stored.MarshalJSON()), true)
			}
		})
	}
	for _, id := range []string{"c1", ""} {
		for _, approvals := range [][]bool{{true, true}, {true, false}, {false, true}, {true}} {
			fault(fmt.Sprintf("5 both ids %q, answers %v", id, approvals), once(payCall(id, small), payCall(id, large)), answering(approvals...))
		}
	}
	fault("5 id reused next turn", thenAnother("c1"), answering(true))
	fault("6 one approved, one undecided", once(payCall("c1", small), payCall("c2", large)), answering(true))
	failed := false
	fault("7a model fails, retry from stored", func(results int) ([]model.Call, error) {
		if results > 0 && !failed {
			failed = true
			return nil, errors.New("model 503")
		}
		return one(results)
	}, twice)
	for _, c := range [][2]string{
		{"8a truncated JSON", `{"to":"alice","amount":`}, {"8b wrong type", `{"to":"alice","amount":"lots"}`},
		{"8c duplicate key", `{"to":"alice","amount":5,"amount":900}`}, {"8d missing field", `{"to":"alice"}`}, {"9 2^53+1", `{"to":"alice","amount":9007199254740993}`},
	} {
		fault(c[0], once(payCall("c1", c[1])), answering(true))
	}
	fault("10 reject forever (stop at 200)", func(results int) ([]model.Call, error) {
		return []model.Call{payCall(fmt.Sprint("c", results), small)}, nil
	}, func(t *trial, saved []byte) {
		asked := 1
		for run := t.answer(saved, false); run.Waiting() && asked < 200; asked++ {
			run = t.answer(must(run.MarshalJSON()), false)
		}
		t.notes = append(t.notes, fmt.Sprint("asked ", asked, " times"))
	})
}
