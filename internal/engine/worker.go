package engine

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"maps"
	"math/rand/v2"
	"slices"
	"sync"
	"time"

	"github.com/signoff-go/signoff/internal/journal"
)

// WorkOptions are signoff.WorkOptions.
type WorkOptions struct {
	// Agents holds, by the name of their root, those whose runs the worker takes.
	Agents      map[string]*Agents
	Concurrency int
	Grace       time.Duration
	Takes       func(ctx context.Context, run string) bool
}

// Work advances the runs of these agents as they become ready, until it is stopped. Its loops
// use two contexts: taking ends at the stop, and running once the grace is over too.
func (e *Engine) Work(ctx context.Context, opts WorkOptions) {
	taking, stopTaking := stopSignal{stop: e.Stop}.untilStopped(ctx)
	defer stopTaking()
	running, interrupt := context.WithCancel(context.WithoutCancel(ctx))
	defer interrupt()
	go func() {
		select {
		case <-ctx.Done():
			_ = sleep(running, cmp.Or(opts.Grace, defaultGrace))
			interrupt()
		case <-running.Done():
		}
	}()
	w := &worker{
		engine: e, journal: e.Journal, agents: opts.Agents, takes: opts.Takes, stop: taking.Done(),
		slots: make(chan struct{}, cmp.Or(opts.Concurrency, 8)), busy: map[string]bool{},
	}

	// Polling finds every ready run. Where the store hands runs out sooner, it
	// only has to find those that were missed.
	interval := pollInterval / 2
	if dispatcher, ok := w.journal.Store().(journal.Dispatcher); ok && opts.Takes == nil {
		interval = min(w.engine.Lease/2, time.Second)
		w.tasks.Go(func() { w.dispatch(taking, running, dispatcher) })
	}
	w.tasks.Go(func() { w.sweep(taking) })
	w.tasks.Go(func() { w.watchJobs(taking, running) })
	w.tasks.Go(func() { w.followRules(taking) })
	keepsState := false
	for name, agents := range w.agents {
		if agents.mayKeepState() {
			keepsState = true
			w.tasks.Go(func() { w.journal.AnnounceAgent(taking, e.App, name, e.Lease) })
		}
	}
	w.poll(taking, running, interval)
	w.tasks.Wait()
	if keepsState {
		w.markClosing(ctx)
	}
}

// mayKeepState reports whether any of the agents may have a server whose state this process would hold.
func (agents *Agents) mayKeepState() bool {
	for _, a := range agents.byName {
		if a.HasToolsets || slices.ContainsFunc(a.List, func(t *Tool) bool { return t.Connection != nil }) {
			return true
		}
	}
	return false
}

type worker struct {
	engine  *Engine
	journal *journal.Journal
	agents  map[string]*Agents
	takes   func(context.Context, string) bool
	stop    <-chan struct{}
	slots   chan struct{}
	tasks   sync.WaitGroup

	mu sync.Mutex
	// busy holds the runs being advanced here, and those that are resting after
	// an error which the ledger could not record.
	busy map[string]bool
}

// sweep frees dead processes' runs within half a lease of its lapse.
func (w *worker) sweep(ctx context.Context) {
	for {
		w.report(ctx, "", w.journal.Sweep(ctx))
		if sleep(ctx, min(w.engine.Lease/2, time.Second)) != nil {
			return
		}
	}
}

func (w *worker) dispatch(taking, running context.Context, dispatcher journal.Dispatcher) {
	handle := func(run string) {
		if w.reserve(taking, run) {
			w.advance(running, run)
		}
	}
	for {
		w.report(taking, "", dispatcher.Dispatch(taking, w.engine.App, slices.Collect(maps.Keys(w.agents)), cap(w.slots), handle))
		if sleep(taking, time.Second) != nil {
			return
		}
	}
}

func (w *worker) query(status journal.Status) journal.Query {
	return journal.Query{App: &w.engine.App, Agents: slices.Collect(maps.Keys(w.agents)), States: []string{string(status)}, Limit: 256}
}

func (w *worker) poll(taking, running context.Context, interval time.Duration) {
	ready, unwatch := w.journal.Watch("")
	defer unwatch()
	q := w.query(journal.StatusReady)
	passedOver := 0 // these stay at the front of the list, so the next look must reach past them
	for taking.Err() == nil {
		w.mu.Lock()
		q.Limit = cap(w.slots) + len(w.busy) + 2*passedOver
		w.mu.Unlock()
		heads, err := w.journal.Store().Due(taking, w.journal.Now(), q)
		wait := interval
		if err != nil {
			w.report(taking, "", err)
			wait = time.Second
		}
		// Workers that see the same list should not all reach for its first run.
		rand.Shuffle(len(heads), func(i, j int) { heads[i], heads[j] = heads[j], heads[i] })
		passedOver = 0
		for _, head := range heads {
			mine := !w.journal.KeptElsewhere(taking, &head) && (w.takes == nil || w.takes(taking, head.ID))
			if !mine {
				passedOver++
			} else if w.reserve(taking, head.ID) {
				w.tasks.Go(func() { w.advance(running, head.ID) })
				wait = 0
			}
		}
		if passedOver == q.Limit {
			wait = 0
		}
		select {
		case <-taking.Done():
		case <-ready:
		case <-time.After(wait):
		}
	}
}

// reserve waits for a free slot and takes it for a run that is not busy here.
func (w *worker) reserve(ctx context.Context, run string) bool {
	select {
	case w.slots <- struct{}{}:
	case <-ctx.Done():
		return false
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.busy[run] || ctx.Err() != nil {
		<-w.slots
		return false
	}
	w.busy[run] = true
	return true
}

// advance moves a reserved run, and gives its slot back.
func (w *worker) advance(ctx context.Context, run string) {
	recorded, err := w.driveRun(ctx, run)
	<-w.slots
	if !errors.Is(err, ErrStopped) {
		w.report(ctx, run, err)
	}
	if err != nil && !recorded {
		select {
		case <-w.stop:
		case <-time.After(w.engine.Lease):
		}
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	delete(w.busy, run)
}

// driveRun reports, beside an error, whether the ledger holds it.
func (w *worker) driveRun(ctx context.Context, run string) (recorded bool, err error) {
	d, err := w.open(ctx, run)
	if d == nil {
		return false, err
	}
	log := d.log
	defer log.Snapshot() // for its next turn
	polls := log.Status == journal.StatusWaiting && log.Jobs > 0
	if log.Status != journal.StatusReady && !polls {
		return false, nil
	}
	if d.model == nil && log.Outside == nil {
		return false, noModel(d.agents.Root)
	}
	before := log.Len
	err = d.runToPause(ctx, nil)
	return log.Len > before && log.Error != "", err
}

// open returns a driver on a run, or nil if that is gone or is not this worker's.
func (w *worker) open(ctx context.Context, run string) (*driver, error) {
	log, err := w.journal.Reopen(ctx, run)
	if errors.Is(err, journal.ErrPruned) {
		return nil, nil
	}
	if err != nil || log.App != w.engine.App || w.agents[log.Agent] == nil {
		return nil, err
	}
	d := w.engine.newDriver(w.agents[log.Agent], nil)
	d.log, d.observed, d.by, d.stop, d.forWorker = log, log.Len, "worker", w.stop, true
	d.input.ClosesOnPause = false
	return d, nil
}

func (w *worker) report(ctx context.Context, run string, err error) {
	if err == nil || ctx.Err() != nil {
		return
	}
	logger := w.engine.Logger
	if run != "" {
		logger = logger.With(slog.String("run", run))
	}
	logger.ErrorContext(ctx, "the worker met an error", slog.Any("error", err))
}
