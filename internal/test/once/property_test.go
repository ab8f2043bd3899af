package once

import (
	"cmp"
	"context"
	"errors"
	"flag"
	"fmt"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/signoff-go/signoff"
	"github.com/signoff-go/signoff/internal/journal"
	"github.com/signoff-go/signoff/internal/testkit/faulty"
	"github.com/signoff-go/signoff/ledger"
	"github.com/signoff-go/signoff/model"
)

// TestThePromiseHolds drives one run, of every kind of call, with random decisions,
// resumes, crashes and store errors. Try other histories with -rapid.seed and -rapid.checks.
func TestThePromiseHolds(t *testing.T) {
	for name, value := range map[string]string{"rapid.seed": "1", "rapid.checks": "300", "rapid.nofailfile": "true"} {
		if f := flag.Lookup(name); f.Value.String() == f.DefValue {
			check(f.Value.Set(value))
		}
	}
	rapid.Check(t, func(t *rapid.T) {
		rapid.SyncTest(t, func(t *rapid.T) {
			w := newWorld(t)
			for range rapid.IntRange(1, 40).Draw(t, "steps") {
				rapid.SampledFrom([]func(*world){
					(*world).decide, (*world).decide, (*world).resume, (*world).resume, (*world).resolve, (*world).wait, (*world).cancel,
				}).Draw(t, "step")(w)
			}
			w.finish()
		})
	})
}

// A world is the simple model: what people said and what tools did, kept
// outside the ledger.
type world struct {
	*rapid.T
	ledger    *ledger.Ledger
	scripts   []model.Model // by agent
	snapshots []*signoff.Run
	manner    map[int]string // how each call's tool behaves

	mu           sync.Mutex
	approved     map[string]map[int]bool // by call: the amounts that someone tried to approve
	acknowledged map[string]ledger.Decision
	retries      map[string]int
	effects      map[string]int
	keys         map[string]string
	faults       []string
}

type order struct {
	N      int `json:"n"`
	Amount int `json:"amount"`
}

func newWorld(t *rapid.T) *world {
	w := &world{
		T: t, ledger: ledger.Memory(), manner: map[int]string{}, approved: map[string]map[int]bool{},
		acknowledged: map[string]ledger.Decision{}, retries: map[string]int{}, effects: map[string]int{}, keys: map[string]string{},
	}
	w.drawScript(0)
	w.snapshots = append(w.snapshots, must((&signoff.Runner{Ledger: w.ledger}).Submit(t.Context(), w.agent(&process{}), signoff.Request{Prompt: "go"})))
	return w
}

// A process meets one fault at one of its commits. Once dead it does nothing.
type process struct {
	fault string
	at    int32
	dead  atomic.Bool
}

func (w *world) newProcess() (*process, *ledger.Ledger) {
	p := &process{
		fault: rapid.SampledFrom([]string{"", "", "refused", "landed", "dies before", "dies after"}).Draw(w.T, "fault"),
		at:    rapid.Int32Range(1, 4).Draw(w.T, "at"),
	}
	lag := time.Duration(rapid.IntRange(0, 3).Draw(w.T, "lag")) * time.Millisecond
	var commits atomic.Int32
	l := w.ledger
	if rapid.IntRange(0, 3).Draw(w.T, "frozen") == 0 {
		l = frozen(l)
	}
	return p, faulty.Wrap(l, func(_ []journal.Change, commit func() error) error {
		time.Sleep(lag) // so that rivals read the same run before either writes
		fault := ""
		if commits.Add(1) == p.at {
			fault = p.fault
		}
		if !p.dead.Load() && fault != "refused" && fault != "dies before" {
			if err := commit(); err != nil || fault == "" {
				return err
			}
		}
		if fault == "dies before" || fault == "dies after" {
			p.dead.Store(true)
		}
		return errors.New("connection lost")
	})
}

// effect checks the promise at the moment when it could be broken.
func (w *world) effect(call ledger.Call, o order) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.effects[call.ID]++
	w.keys[call.ID] = cmp.Or(w.keys[call.ID], call.IdempotencyKey)
	allowed := 1 + w.retries[call.ID]
	if call.Tool == "keyed" {
		allowed += journal.MaxAttempts - 1
	}
	first, decided := w.acknowledged[call.ID]
	for fault, is := range map[string]bool{
		"ran too often":              w.effects[call.ID] > allowed,
		"ran under another key":      w.keys[call.ID] != call.IdempotencyKey,
		"ran unapproved":             gated(call) && !w.approved[call.ID][o.Amount],
		"ran against what was acked": decided && (first.Action != ledger.Approve || (first.Args != nil) != (o.Amount == 20)),
	} {
		if is {
			w.faults = append(w.faults, fmt.Sprint(call.Tool, o, " ", fault))
		}
	}
}

// pick returns a call as some earlier snapshot, or the ledger, shows it.
func (w *world) pick() (ledger.Call, bool) {
	calls := must(w.ledger.Pending(w.Context(), ledger.Filter{}))
	if rapid.IntRange(0, 3).Draw(w.T, "stale") == 0 {
		calls = rapid.SampledFrom(w.snapshots).Draw(w.T, "snapshot").Calls()
	}
	if len(calls) == 0 {
		return ledger.Call{}, false
	}
	call := calls[rapid.IntRange(0, len(calls)-1).Draw(w.T, "call")]
	return call, gated(call) || call.Tool == "pick"
}

func (w *world) decide() {
	call, ok := w.pick()
	if !ok || call.Edited || !gated(call) {
		return
	}
	d, amount := call.Approve(), 100
	switch rapid.IntRange(0, 3).Draw(w.T, "decision") {
	case 0:
		d, amount = call.Reject("no"), 0
	case 1:
		d, amount = call.Edit(strings.Replace(string(call.Args), ":100", ":20", 1)), 20
	}
	if w.approved[call.ID] == nil {
		w.approved[call.ID] = map[int]bool{}
	}
	w.approved[call.ID][amount] = true
	_, l := w.newProcess()
	if err := l.Decide(w.Context(), d); err != nil {
		return
	}
	if first, ok := w.acknowledged[call.ID]; ok && (first.Action != d.Action || string(first.Args) != string(d.Args)) {
		w.Fatalf("both %+v and %+v were acknowledged", first, d)
	}
	w.acknowledged[call.ID] = d
}

func (w *world) resolve() {
	call, ok := w.pick()
	if !ok {
		return
	}
	d := rapid.SampledFrom([]ledger.Decision{call.Retry(), call.Succeed("seen"), call.Fail("not seen")}).Draw(w.T, "resolution")
	_, l := w.newProcess()
	if err := l.Decide(w.Context(), d); d.Action == ledger.Retry && !errors.Is(err, ledger.ErrConflict) {
		w.retries[call.ID]++
	}
}

// resume races up to three processes, each from any earlier snapshot.
func (w *world) resume() {
	runs := make([]*signoff.Run, rapid.IntRange(1, 3).Draw(w.T, "rivals"))
	var rivals sync.WaitGroup
	for i := range runs {
		p, l := w.newProcess()
		from := rapid.SampledFrom(w.snapshots).Draw(w.T, "snapshot")
		rivals.Go(func() {
			runs[i], _ = (&signoff.Runner{Ledger: l, Logger: quiet}).Resume(context.Background(), w.agent(p), from)
		})
	}
	rivals.Wait()
	w.snapshots = append(w.snapshots, runs...)
}

func (w *world) wait() {
	time.Sleep(rapid.SampledFrom([]time.Duration{time.Second, time.Minute, 10 * time.Minute}).Draw(w.T, "wait"))
	check(w.ledger.Sweep(w.Context()))
}

func (w *world) cancel() {
	if rapid.IntRange(0, 5).Draw(w.T, "really") == 5 {
		_ = w.ledger.Cancel(w.Context(), w.snapshots[0].ID(), "")
	}
}

// finish resumes once more without faults, and holds the ledger against the model.
func (w *world) finish() {
	for n, manner := range w.manner {
		if manner == "dies" {
			w.manner[n] = "works"
		}
	}
	run, err := (&signoff.Runner{Ledger: w.ledger}).Resume(w.Context(), w.agent(&process{}), w.snapshots[0])
	if err != nil && !errors.Is(err, signoff.ErrCanceled) || len(w.faults) > 0 {
		w.Fatalf("the error %v, and the faults %q", err, w.faults)
	}
	check(w.ledger.Verify(w.Context(), run.ID()))
	for _, call := range run.Calls() {
		ran, byPerson := w.effects[call.ID] > 0, call.ResolvedBy != ""
		_, decided := w.acknowledged[call.ID]
		waitsForOthers := call.Hosted || strings.Contains(call.Tool, "agent")
		for fault, is := range map[string]bool{
			"is stuck":                    (call.State == ledger.Approved || call.State == ledger.Running) && (!waitsForOthers || !run.Waiting()),
			"waits in a run that doesn't": (call.State == ledger.Pending || call.State == ledger.Held) && !run.Waiting(),
			"lost its decision":           decided && call.DecidedBy == "",
			"succeeded with no effect":    call.State == ledger.Succeeded && gated(call) && !ran && !byPerson,
			"hides its effect":            ran && call.State != ledger.External && call.State != ledger.Succeeded && call.State != ledger.Unknown && (!byPerson || call.Result != "not seen"),
		} {
			if is {
				w.Fatalf("%s %s, which is %s, %s", call.Tool, call.Args, call.State, fault)
			}
		}
	}
	w.seeThrough(run)
}

// seeThrough shows that every state has a way out: answering what is listed ends the run.
func (w *world) seeThrough(run *signoff.Run) {
	for run.Waiting() {
		if len(run.Pending()) == 0 {
			w.Fatalf("the run waits for nothing: %+v", run.Calls())
		}
		call := run.Pending()[0]
		d := call.Fail("not seen")
		if call.State == ledger.Pending {
			d = call.Reject("no")
		}
		run = must((&signoff.Runner{Ledger: w.ledger}).Resume(w.Context(), w.agent(&process{}), run, d))
	}
	if run.Status() != ledger.StatusDone && run.Status() != ledger.StatusCanceled || len(w.faults) > 0 {
		w.Fatalf("the run is %s, with the faults %q", run.Status(), w.faults)
	}
}
