package engine

import (
	"cmp"
	"context"
	"errors"
	"time"

	"github.com/signoff-go/signoff/internal/gate"
	"github.com/signoff-go/signoff/internal/journal"
	"github.com/signoff-go/signoff/model"
)

// This file is the loop. New, resumed and dispatched runs all go through it:
//
//	advance  takes the run's lease
//	commit   stores the latest news, and lets the gate add what follows from it
//	work     does what the gate's plan calls for, outside any transaction: it starts the
//	         claimed tools, gathers verdicts and prices, or asks a model
//
// The last two take turns, in hold, until the gate pauses the run or the run ends.

// pollInterval is how often a waiting process looks for other processes' changes to its run.
const pollInterval = 100 * time.Millisecond

// A driver advances one run in this process, for one request.
type driver struct {
	engine  *Engine
	agents  *Agents
	model   model.Model // of the run's own agent
	journal *journal.Journal
	log     *journal.Log
	by      string
	// agentOwner answers for by, if that is an agent.
	agentOwner string
	stopSignal
	// forWorker means that a held run is left to its holder, and that a model's error is
	// retried later.
	forWorker bool
	// matched means that the request was found to be about this run.
	matched bool
	// unanswered means that the request has given its conversation a message, and waits for the answer.
	unanswered bool
	// catchesUp means that the request is yet to see to its conversation's earlier runs.
	catchesUp bool
	// checkout is set while a runner without a ledger uses a run that it remembers.
	checkout *checkout

	knowledge
	observer
	// plan is what the last commit left to do.
	plan     gate.Plan
	inFlight int             // attempts and inner agents' turns that have not reported yet
	thinking map[string]bool // the threads of those turns
	reports  chan *report    // has room for as many as may be in flight
	cleanups cleanups
}

// A report is an attempt's outcome, or a turn that has been taken.
type report struct {
	outcome journal.Event
	turn    *turn
}

// A step adds news to a run. It may be called again, so it must have no other effect.
type step func(*journal.Tx, *gate.Gate) error

// advance takes the run, waiting for any other holder, and moves it until it waits, ends or
// meets an error. The first step is committed whoever holds the run.
func (d *driver) advance(ctx context.Context, first step) (err error) {
	ctx, endSpan := d.traceRun(ctx)
	defer func() { endSpan(err) }()
	defer d.observe()
	defer d.forgetAll()
	for ; ; first = nil {
		if err := d.commit(ctx, d.takeLease(ctx, first)); err != nil {
			return err
		}
		if d.log.HoldsLease() {
			if err := d.hold(ctx); err != nil {
				return err
			}
		}
		unfinished := d.log.Status == journal.StatusRunning || d.log.Status == journal.StatusReady
		if !unfinished || d.forWorker || d.log.Remote() {
			return nil
		}
		if err := d.stopReason(ctx); err != nil {
			return err
		}
		if d.log.Status == journal.StatusRunning || d.journal.KeptElsewhere(ctx, &d.log.Head) {
			if _, err := d.await(ctx); err != nil {
				return err
			}
		}
	}
}

// takeLease returns the step that follows first by taking the run, if that is free.
func (d *driver) takeLease(ctx context.Context, first step) step {
	return func(tx *journal.Tx, g *gate.Gate) error {
		tx.ApplyTimeouts()
		if first != nil {
			if err := first(tx, g); err != nil {
				return err
			}
		}
		free := tx.Status == journal.StatusReady || tx.Status == journal.StatusFailed
		if d.forWorker { // it retries nothing early, and nothing that has failed for good
			free = tx.Status == journal.StatusReady && !tx.Now.Before(tx.Until)
		}
		if free && !d.journal.KeptElsewhere(ctx, &tx.Head) {
			tx.Add(d.log.NewLease(d.engine.Lease, journal.Event{By: d.by, Limits: d.agents.Root.Limits, Trace: d.traceparent(ctx)}))
		}
		return nil
	}
}

// hold moves a run whose lease this driver has taken, until it has let go of it or lost it.
// No attempt is left unreported when it returns.
func (d *driver) hold(ctx context.Context) error {
	leased, lost := context.WithCancel(ctx)
	defer lost()
	defer d.log.Heartbeat(ctx, lost)()

	err := d.log.LoadPast(ctx)
	if errors.Is(err, journal.ErrDamaged) {
		err = &runFailure{err: err, permanent: true}
	}
	for err == nil && d.log.HoldsLease() {
		var news step
		news, err = d.work(ctx, leased)
		if err == nil {
			err = d.commit(ctx, news)
		}
		if err != nil {
			d.salvage(ctx, news, err)
		}
	}
	for d.inFlight > 0 {
		news, failure := d.receive(ctx, <-d.reports)
		d.salvage(ctx, news, nil)
		err = cmp.Or(err, failure)
	}

	takenOver := leased.Err() != nil && ctx.Err() == nil && errors.Is(err, context.Canceled)
	if takenOver {
		return d.log.Sync(ctx)
	}
	if err != nil {
		return d.release(ctx, err)
	}
	return nil
}

// commit stores news and, if this driver holds the run, what the gate makes of it. Where no
// user code has a say, that is one commit. Where the gate lacks an answer, the news is stored
// alone, and the plan lists what to gather.
func (d *driver) commit(ctx context.Context, news step) error {
	var plan gate.Plan
	err := d.updateGathering(ctx, func(tx *journal.Tx, g *gate.Gate) error {
		plan = gate.Plan{}
		if news != nil {
			if err := news(tx, g); err != nil {
				return err
			}
		}
		if d.log.HoldsLease() && len(g.Plan().Needs) == 0 {
			load := gate.Load{InFlight: d.inFlight, Room: cap(d.reports) - d.inFlight, Thinking: d.thinking, Stopping: d.stopReason(ctx) != nil}
			plan = g.Try(func() { g.Advance(load) })
		}
		return nil
	})
	if err != nil {
		return err
	}
	if len(plan.Needs) == 0 { // the facts have served, and a call that starts later is judged anew
		d.input.Facts = gate.Facts{}
	}
	d.plan, d.asOf = plan, d.log.Len
	for _, claim := range plan.Claims {
		d.launch(ctx, claim)
	}
	return nil
}

// updateGathering is [journal.Log.Update] for a step that itself may meet the gate, as a proposal or a
// history does. Such a step is stored whole or not at all, so its needs are gathered here, and it
// is run again. The needs of a run that is held are in commit's plan instead, and work gathers them.
func (d *driver) updateGathering(ctx context.Context, s step) error {
	for {
		var needs []gate.Need
		err := d.log.Update(ctx, func(tx *journal.Tx) error {
			g := d.newGate(ctx, tx)
			err := s(tx, g)
			if needs = g.Plan().Needs; len(needs) > 0 {
				return errNotStored
			}
			return cmp.Or(err, ctx.Err())
		})
		if len(needs) == 0 {
			return err
		}
		if err := d.gather(ctx, needs); err != nil {
			return err
		}
	}
}

var errNotStored = errors.New("these events are not to be stored")

// work does what the last commit left to do, or waits for a report, and returns the news.
// The context leased ends with the lease.
func (d *driver) work(ctx, leased context.Context) (step, error) {
	plan := d.plan
	d.plan = gate.Plan{}
	var rootTurn *turn
	for _, planned := range plan.Requests {
		t := d.newTurn(planned)
		if t.thread == "" {
			rootTurn = t
			continue
		}
		d.inFlight++
		d.thinking[t.thread] = true
		go func() {
			d.takeTurn(ctx, leased, t)
			d.reports <- &report{turn: t}
		}()
	}
	d.observe() // only now, so that the heartbeat outlasts a slow observer

	stop := d.stopReason(ctx)
	switch {
	case len(plan.Needs) > 0: // even when stopping, so that the turn's calls are recorded
		return nil, d.gather(leased, plan.Needs)
	case rootTurn != nil && (stop == nil || len(rootTurn.claims) > 0):
		// Nothing else is under way, so the model is asked here, where its text can be streamed.
		d.discardText("the run was taken over")
		d.takeTurn(ctx, leased, rootTurn)
		return d.turnNews(ctx, rootTurn)
	case stop != nil:
		return nil, stop
	case d.inFlight > 0:
		return d.await(ctx)
	case plan.Limit != nil:
		return nil, &runFailure{err: plan.Limit, permanent: true}
	}
	return nil, nil
}

// await returns when something has reported, or when the run may have changed and has been
// read again.
func (d *driver) await(ctx context.Context) (step, error) {
	changed, unwatch := d.journal.Watch(d.log.ID)
	defer unwatch()
	select {
	case r := <-d.reports:
		return d.receive(ctx, r)
	case <-ctx.Done():
		return nil, ctx.Err()
	case <-d.stop:
		return nil, ErrStopped
	case <-d.streamLeft:
		return nil, ErrStopped
	case <-changed:
	case <-time.After(pollInterval):
	}
	err := d.log.Sync(ctx)
	d.observe()
	if d.inFlight > 0 && !errors.Is(err, journal.ErrDamaged) {
		return nil, nil // a ledger that is away for a moment need not stop the run
	}
	return nil, err
}

// receive takes in a report. A tool's result is stored at once, in a commit of its own.
func (d *driver) receive(ctx context.Context, r *report) (step, error) {
	d.inFlight--
	if r.turn != nil {
		return d.turnNews(ctx, r.turn)
	}
	defer d.observe()
	return nil, d.recordOutcomes(ctx, d.log, r.outcome)
}

// salvage stores a model's turn, which has been paid for, on the way out of a run. Its calls
// meet the gate at the next resume. If this fails too, the model is asked again.
func (d *driver) salvage(ctx context.Context, news step, cause error) {
	_, mayBeStored := errors.AsType[*journal.StoreError](cause)
	if news != nil && !mayBeStored {
		_ = d.log.Update(ctx, func(tx *journal.Tx) error { return news(tx, nil) })
	}
}

// release lets go of the run after an error, and returns the error. If the ledger cannot take
// even that, the lease lapses by itself.
func (d *driver) release(ctx context.Context, cause error) error {
	failure, failed := errors.AsType[*runFailure](cause)
	_ = d.log.Update(ctx, func(tx *journal.Tx) error {
		if !d.log.HoldsLease() {
			return nil
		}
		tx.LoseRunning("its outcome could not be recorded")
		switch {
		case failed && failure.permanent && tx.Continued: // its conversation would wait for its calls for ever
			tx.Cancel(journal.ByRule, journal.Truncate(failure.Error()))
		case failed:
			tx.Add(d.failureEvent(tx, failure))
		case gate.OnlyWaits(tx.Run):
			tx.Pause()
		default:
			tx.Add(journal.Event{Type: journal.RunReleased, Text: journal.Truncate(cause.Error())})
		}
		return nil
	})
	if failed {
		return failure.err
	}
	return cause
}
