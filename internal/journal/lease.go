package journal

import (
	"context"
	"time"

	"github.com/signoff-go/signoff/internal/ids"
)

// NewLease returns e as the event that gives this log's owner the lease. The run must not be
// held. Once that is added, every commit that the owner makes renews the lease.
func (l *Log) NewLease(lease time.Duration, e Event) Event {
	l.holder, l.lease = ids.New("holder"), lease
	e.Type, e.Holder = RunResumed, l.holder
	return e
}

// HoldsLease reports whether this log's owner holds the lease, as far as it has read.
func (l *Log) HoldsLease() bool { return l.holder != "" && l.Holder == l.holder }

// Heartbeat renews the lease until stop is called. It calls lost if the run
// turns out to have been taken over or canceled.
func (l *Log) Heartbeat(ctx context.Context, lost func()) (stop func()) {
	store, run, holder, lease := l.journal.store, l.ID, l.holder, l.lease
	ctx, cancel := context.WithCancel(context.WithoutCancel(ctx))
	done := make(chan struct{})
	// Most runs are let go of before the first beat, and so need no goroutine.
	first := time.AfterFunc(lease/3, func() {
		defer close(done)
		beat := time.NewTicker(lease / 3)
		defer beat.Stop()
		for ctx.Err() == nil {
			// An error is not a loss: the next beat may get through, in time.
			beatCtx, cancel := context.WithTimeout(ctx, lease/2)
			held, err := store.Renew(beatCtx, run, holder, store.Now().Add(lease))
			cancel()
			if err == nil && !held {
				lost()
				return
			}
			select {
			case <-ctx.Done():
			case <-beat.C:
			}
		}
	})
	return func() {
		cancel()
		if !first.Stop() {
			<-done
		}
	}
}

// ApplyTimeouts records what the passing of time has done to a whole run: a holder
// whose lease lapsed has lost it, with its attempts, overdue calls expire, and those that still
// wait are escalated or reminded of.
func (tx *Tx) ApplyTimeouts() {
	if tx.Status == StatusRunning && !tx.Now.Before(tx.Due) {
		tx.LoseRunning("the process that ran it stopped answering")
		tx.Add(Event{Type: RunReleased, Text: "the lease lapsed"})
	}
	expiring := tx.Expiring(tx.Now)
	tx.Expire()
	tx.fireTimers()
	if expiring && tx.Status == StatusWaiting {
		tx.Pause() // until the next deadline
	}
}

// Expire ends the open turn's overdue calls.
func (tx *Tx) Expire() {
	for c := range tx.OpenCalls() {
		if c.Overdue(tx.Now) {
			tx.Add(Event{Type: CallExpired, Call: c.ID})
		}
	}
}

// LoseRunning records that no running attempt can be waited for.
func (tx *Tx) LoseRunning(why string) { tx.loseRunning(why, "") }

// loseRunning also names who canceled the run, if that is why.
func (tx *Tx) loseRunning(why, canceledBy string) {
	for c := range tx.OpenCalls() {
		if c.State == Running && !c.InAgent() { // an agent goes on from its own events
			tx.Add(Event{Type: CallLost, Call: c.ID, Attempt: c.LastAttempt(), Text: why, By: canceledBy})
		}
	}
}

const sweepBatch = 256

// Sweep records the timeouts of every run whose lease has lapsed or whose next deadline
// has passed. A damaged or newer run is left as it is, for Verify to report.
func (j *Journal) Sweep(ctx context.Context) error {
	now := j.Now()
	seen := map[string]bool{}
	q := Query{States: []string{string(StatusRunning), string(StatusWaiting)}, Limit: sweepBatch}
	for {
		heads, err := j.store.Due(ctx, now, q)
		if err != nil {
			return err
		}
		stillDue := 0
		for _, head := range heads {
			dueForPoll := head.Jobs > 0 && head.Status == StatusWaiting && !head.Expiring(now) // a worker's job
			if seen[head.ID] || dueForPoll {
				stillDue++
				continue
			}
			seen[head.ID] = true
			if err := j.applyTimeouts(ctx, head.ID); err != nil && !Unreadable(err) {
				return err
			}
		}
		if len(heads) < q.Limit {
			return nil
		}
		// The runs that stay due lead every list, so the next must be long enough to get past them.
		q.Limit = sweepBatch + 2*stillDue
	}
}

func (j *Journal) applyTimeouts(ctx context.Context, run string) error {
	l, err := j.Open(ctx, run)
	if err != nil {
		return err
	}
	return l.ApplyTimeouts(ctx)
}

// ApplyTimeouts commits [Tx.ApplyTimeouts] alone, so that it stands even if what follows is refused.
func (l *Log) ApplyTimeouts(ctx context.Context) error {
	return l.Update(ctx, func(tx *Tx) error {
		tx.ApplyTimeouts()
		return nil
	})
}
