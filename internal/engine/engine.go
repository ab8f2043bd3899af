// Package engine drives runs. It is the only caller of models, rules, prices and tools. What is
// to become of a call is for package gate to say; the engine gathers what the gate needs to
// know, commits its events, and carries out its plan. Start reading at loop.go.
//
// Package signoff is its public face, and describes the types and methods that they share.
package engine

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"runtime"
	"time"

	"go.opentelemetry.io/otel/trace"

	"github.com/signoff-go/signoff/internal/gate"
	"github.com/signoff-go/signoff/internal/ids"
	"github.com/signoff-go/signoff/internal/journal"
	"github.com/signoff-go/signoff/internal/store/memory"
	"github.com/signoff-go/signoff/ledger"
	"github.com/signoff-go/signoff/model"
)

// Errors that package signoff passes on.
var (
	ErrStopped        = errors.New("the runner was stopped")
	ErrCanceled       = errors.New("canceled")
	ErrGuardrail      = errors.New("a guardrail refused")
	ErrUnknownOutcome = errors.New("the outcome is unknown")
	ErrNoEffect       = errors.New("it had no effect")
	ErrEmptyRun       = errors.New("the run is empty: it was neither started nor loaded")
)

// An Engine is a signoff.Runner, with its defaults filled in.
type Engine struct {
	// Journal is nil if the runner has no ledger. Recent then returns the runs that it remembers.
	Journal *journal.Journal
	Recent  func() *Recent

	App, Origin   string
	Rulebooks     func() []Rulebook // returns at least one
	Fallback      journal.Quorum
	Approver      func(context.Context, ledger.Call) (ledger.Decision, error)
	ClosesOnPause bool
	RejectionText func(ledger.Call) string

	Observe                    func(ledger.Event)
	Logger                     *slog.Logger
	Tracing                    trace.TracerProvider
	TraceContent, TraceSecrets bool

	Lease, Grace time.Duration
	Stop         <-chan struct{}
}

// A Snapshot is a run as it stood, and the journal that holds it.
type Snapshot struct {
	Run     *journal.Snapshot
	Journal *journal.Journal
}

// NewMemoryJournal returns the private journal of a run that has no ledger.
func NewMemoryJournal() *journal.Journal { return journal.New(new(memory.Store)) }

const defaultMaxParallel = 16

func (e *Engine) newDriver(agents *Agents, override model.Model) *driver {
	d := &driver{
		engine: e, agents: agents, model: override, journal: e.Journal, stopSignal: stopSignal{stop: e.Stop},
		reports:  make(chan *report, min(cmp.Or(agents.Root.MaxParallel, defaultMaxParallel), maxCalls)),
		thinking: map[string]bool{},
	}
	d.input = gate.Input{Agents: agents.forGate, NewID: ids.New, ClosesOnPause: e.ClosesOnPause && e.Approver == nil}
	if d.model == nil {
		d.model = agents.Root.Model
	} else {
		d.input.Models = map[string]gate.Model{agents.Root.Name: describeModel(override)}
	}
	return d
}

// Do advances the run that a request is about, until it is done or must wait. It returns no
// snapshot if the request did not reach a run of its own.
func (e *Engine) Do(ctx context.Context, agents *Agents, req Request) (*Snapshot, error) {
	d := e.newDriver(agents, req.Model)
	d.streamLeft, d.onUpdate, d.catchesUp = req.StreamLeft, req.OnUpdate, true
	defer func() {
		if d.checkout != nil && d.log != nil && d.log.Len > 0 { // a user's function has panicked, perhaps after a tool ran
			d.closeLog()
		}
		d.checkout.end()
	}()
	err := d.serve(ctx, req, true, func(first step) error { return d.runToPause(ctx, first) })
	d.warnOfUnboundedAlways(ctx, req.Decisions...)
	for err == nil {
		var moved bool
		moved, err = d.followConversation(ctx)
		if !moved {
			break
		}
		err = d.runToPause(ctx, nil)
	}
	d.discardText("the turn did not end")
	if err == nil && d.log.Status == journal.StatusCanceled {
		err = fmt.Errorf("run %s was %w", d.log.ID, ErrCanceled)
	}
	return d.snapshot(ctx, err)
}

// Submit records a request for a worker.
func (e *Engine) Submit(ctx context.Context, agents *Agents, req Request) (*Snapshot, error) {
	d := e.newDriver(agents, nil)
	err := d.serve(ctx, req, len(req.History) > 0, func(first step) error { // toolsets say which secrets a history holds
		defer d.observe()
		return d.updateGathering(ctx, func(tx *journal.Tx, g *gate.Gate) error {
			err := first(tx, g)
			if err == nil && tx.Status == journal.StatusFailed && (req.Run != nil || req.Conversation != "") {
				tx.Add(journal.Event{Type: journal.RunReleased, By: d.by, Text: "submitted again"})
			}
			return err
		})
	})
	d.warnOfUnboundedAlways(ctx, req.Decisions...)
	return d.snapshot(ctx, err)
}

// serve prepares a request, and gives record the step that stores it. With listsTools, a new
// run's toolsets are tried first.
func (d *driver) serve(ctx context.Context, req Request, listsTools bool, record func(first step) error) error {
	input, err := d.agents.Root.input(ctx, req)
	for err == nil {
		var first step
		first, err = d.prepare(ctx, req, input)
		if err == nil && d.log.Len == 0 && listsTools {
			err = d.tryToolsets(ctx, req)
		}
		if err == nil {
			err = record(first)
		}
		if !errors.Is(err, errMovedOn) {
			break
		}
		err = ctx.Err()
	}
	return err
}

// snapshot ends the driver's work. It returns the run beside an error, but never someone else's
// that a key or a history only led to.
func (d *driver) snapshot(ctx context.Context, err error) (*Snapshot, error) {
	if d.log == nil || d.log.Len == 0 {
		return nil, err
	}
	if d.matched {
		err = cmp.Or(err, d.log.LoadPast(context.WithoutCancel(ctx)))
	}
	run := d.closeLog()
	if !d.matched {
		return nil, err
	}
	return &Snapshot{run, d.journal}, err
}

// closeLog turns the driver's log into a snapshot, which a runner without a ledger remembers.
func (d *driver) closeLog() *journal.Snapshot {
	handedDown := lineageOf(d.log.Run)
	run := d.log.Snapshot()
	d.log = nil
	d.checkout.note(run, handedDown)
	return run
}

// Safely calls a user's function, and turns a panic into an error.
func Safely[T any](f func() (T, error)) (value T, err error) {
	defer func() {
		switch p := recover().(type) {
		case nil:
		case runtime.Error:
			err = fmt.Errorf("panic: %w", p)
		default:
			err = fmt.Errorf("panic: %v", p)
		}
	}()
	return f()
}
