package signoff

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"time"

	"github.com/signoff-go/signoff/internal/journal"
	"github.com/signoff-go/signoff/ledger"
	"github.com/signoff-go/signoff/model"
)

const (
	// retryPause, times the attempts so far, keeps a short outage from using
	// up a call's retries.
	retryPause = 500 * time.Millisecond
	// pollInterval is how often a waiting process looks for other processes'
	// changes to its run.
	pollInterval = 100 * time.Millisecond
)

// A drive advances one run in this process. New, resumed and dispatched runs
// all go through it.
type drive struct {
	runner  *Runner
	agent   *Agent
	model   model.Model
	gate    gate
	journal *journal.Journal
	log     *journal.Log
	by      string
	brake
	// worker means that a held run is left to its holder, and that a model
	// error is retried later.
	worker bool

	// joined means that the request was found to be about this run.
	joined bool
	// update, if set, hands news to a [Stream].
	update func(Update)
	// streamed means that it has had text of the turn that is not yet stored.
	streamed bool
	flying   int                // attempts that have not reported yet
	outcomes chan journal.Event // has room for as many as may fly
	observed int                // how many events have been handed on
}

// A step adds its events ahead of the gate's, in the same commit.
type step func(*pass) error

// advance takes the run, waiting for any other holder, and moves it until it
// waits, ends or meets an error. First is committed whoever holds the run.
func (d *drive) advance(ctx context.Context, first step) (err error) {
	ctx, end := d.traceRun(ctx)
	defer func() { end(err) }()
	defer d.observe()
	for {
		err := d.commit(ctx, func(p *pass) error {
			p.Tidy()
			if first != nil {
				if err := first(p); err != nil {
					return err
				}
			}
			if d.canTake(p.Tx) {
				d.log.Take(p.Tx, cmp.Or(d.runner.Lease, DefaultLease), journal.Event{By: d.by, Limits: d.agent.limits(), Trace: d.traceparent(ctx)})
			}
			return nil
		})
		if err == nil && d.log.Mine() {
			err = d.hold(ctx)
		}
		if err != nil || d.worker || d.log.Status != journal.StatusRunning && d.log.Status != journal.StatusReady {
			return err
		}
		if err := d.halted(ctx); err != nil {
			return err
		}
		first = nil
		if d.log.Status == journal.StatusRunning {
			if err := d.await(ctx); err != nil {
				return err
			}
		}
	}
}

func (d *drive) canTake(tx *journal.Tx) bool {
	if d.worker {
		return tx.Status == journal.StatusReady && !tx.Now.Before(tx.Until)
	}
	return tx.Status == journal.StatusReady || tx.Status == journal.StatusFailed
}

// commit runs a step and then, if this drive holds the run, the gate. It starts
// the calls that the commit claimed.
func (d *drive) commit(ctx context.Context, s step) error {
	var claimed []*journal.Call
	err := d.log.Update(ctx, func(tx *journal.Tx) error {
		claimed = nil
		p := d.gate.on(ctx, tx)
		if err := s(p); err != nil {
			return err
		}
		if d.log.Mine() && len(tx.Unjudged()) > 0 && callLimit(tx.Run) == nil {
			p.admit()
		}
		if d.log.Mine() && d.halted(ctx) == nil {
			claimed = p.release(cap(d.outcomes) - d.flying)
			d.conclude(ctx, tx, d.flying+len(claimed) > 0)
		}
		// A rule that the end of ctx cut short has given no true verdict.
		return ctx.Err()
	})
	if err != nil {
		return err
	}
	for _, c := range claimed {
		d.launch(ctx, c)
	}
	return nil
}

// conclude tells the model what has ended, and lets go of a run in which
// nothing is left to do.
func (d *drive) conclude(ctx context.Context, tx *journal.Tx, busy bool) {
	tell(tx, d.runner.RejectionText)
	d.agent.settleAnswer(ctx, tx)
	if !busy && len(tx.OpenTurn()) > 0 && len(tx.Unjudged()) == 0 {
		tx.Pause()
	}
}

func (d *drive) launch(ctx context.Context, c *journal.Call) {
	tool, call, attempt := d.gate.tools[c.Tool], entering(c), c.LastAttempt()
	late := func(outcome journal.Event) {
		ctx := context.WithoutCancel(ctx)
		log, err := d.journal.Open(ctx, call.Run)
		if err == nil {
			err = d.record(ctx, log, outcome, func(*journal.Tx) {})
		}
		if err != nil {
			d.runner.logger().ErrorContext(ctx, "a late result was not recorded", slog.String("call", call.ID), slog.Any("error", err))
		}
	}
	retries := c.Retries()
	d.flying++
	go func() {
		traced, end := d.traceCall(ctx, call)
		outcome := execute(traced, tool, call, attempt, late)
		end(outcome)
		if outcome.Type == journal.CallLost && retries {
			pause, cancel := d.until(ctx)
			_ = sleep(pause, time.Duration(call.Attempts)*retryPause)
			cancel()
		}
		d.outcomes <- outcome
	}()
}

// hold moves a run whose lease this drive has taken, until it has let go of it
// or lost it. No attempt is left unreported when it returns.
func (d *drive) hold(ctx context.Context) error {
	held, lost := context.WithCancel(ctx)
	defer lost()
	defer d.log.Heartbeat(ctx, lost)()

	var err error
	for err == nil && d.log.Mine() {
		d.observe() // only now, so that the lease outlasts a slow observer
		if err = d.halted(ctx); err != nil {
			break
		}
		next := step(func(*pass) error { return nil })
		if d.flying > 0 {
			err = d.await(ctx)
		} else if len(d.log.OpenTurn()) == 0 {
			next, err = d.askModel(held)
		} else if over := callLimit(d.log.Run); over != nil {
			err = &runFailure{err: over, permanent: true}
		}
		if held.Err() != nil && ctx.Err() == nil && next == nil {
			return d.log.Sync(ctx) // the run was taken away during the model's turn
		}
		if err == nil {
			err = d.commit(ctx, next)
		}
	}
	for d.flying > 0 {
		err = cmp.Or(d.land(ctx, <-d.outcomes), err)
	}
	if err != nil {
		return d.letGo(ctx, err)
	}
	return nil
}

// await returns when an attempt has reported and is recorded, or when the run
// may have changed and has been read again.
func (d *drive) await(ctx context.Context) error {
	changed, unwatch := d.journal.Watch(d.log.ID)
	defer unwatch()
	select {
	case outcome := <-d.outcomes:
		return d.land(ctx, outcome)
	case <-ctx.Done():
		return ctx.Err()
	case <-d.stop:
		return ErrStopped
	case <-d.left:
		return ErrStopped
	case <-changed:
	case <-time.After(pollInterval):
	}
	err := d.log.Sync(ctx)
	d.observe()
	if d.flying > 0 && !errors.Is(err, journal.ErrDamaged) {
		return nil // a ledger that is away for a moment need not stop the run
	}
	return err
}

// land records an attempt's outcome. No rule is consulted in that commit, so
// that no user code but the formatter stands between a result and the ledger.
func (d *drive) land(ctx context.Context, outcome journal.Event) error {
	d.flying--
	defer d.observe()
	return d.record(ctx, d.log, outcome, func(tx *journal.Tx) {
		if d.log.Mine() {
			tell(tx, d.runner.RejectionText)
		}
	})
}

// letGo releases the run after an error, and returns the error. If the ledger
// cannot take even that, the lease lapses by itself.
func (d *drive) letGo(ctx context.Context, cause error) error {
	failure, failed := errors.AsType[*runFailure](cause)
	_ = d.log.Update(ctx, func(tx *journal.Tx) error {
		if !d.log.Mine() {
			return nil
		}
		tx.LoseRunning("its outcome could not be recorded")
		switch {
		case !failed && stuck(tx.Run):
			tx.Pause()
		case !failed:
			tx.Add(journal.Event{Type: journal.RunReleased, Text: clip(cause.Error())})
		default:
			d.addFailure(tx, failure)
		}
		return nil
	})
	if failed {
		return failure.err
	}
	return cause
}

// stuck reports whether only a decision can move the run.
func stuck(r *journal.Run) bool {
	for c := range r.OpenCalls() {
		if c.State == journal.Approved || c.State == journal.Held || c.State == journal.Pending && r.StandingFor(c) != nil {
			return false
		}
	}
	return r.Waiting > 0
}

// observe hands on the events that were stored since it last did.
func (d *drive) observe() {
	for ; (d.runner.Observe != nil || d.update != nil) && d.observed < len(d.log.Records); d.observed++ {
		record := &d.log.Records[d.observed]
		if d.runner.Observe != nil {
			if view, err := record.View(); err == nil {
				d.runner.Observe(ledger.Event(view))
			}
		}
		if e, err := record.Event(); err == nil && d.update != nil {
			d.announce(e)
		}
	}
}
