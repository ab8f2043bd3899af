package desk

import (
	"context"
	"iter"
	"time"

	"github.com/signoff-go/signoff/internal/journal"
)

// Stores list calls in the order in which they were added, and have no index of their times. That
// is the order of those times, but for clocks that differ and for runs that were imported.
const (
	// clockSkew is how far the clocks of a ledger's writers are taken to differ at most.
	clockSkew = 15 * time.Minute
	// oldRunsInARow is how many runs must have ended before a period for the search to end, since
	// a few may have been imported.
	oldRunsInARow = 50
	periodBatch   = 200
)

// callsBetween yields, newest first, the calls with this data that were made from one time and
// before another. A zero time sets no bound. A damaged call has no time, and is yielded if it is met.
func (d *Desk) callsBetween(ctx context.Context, from, before time.Time, data map[string]string) iter.Seq2[*journal.Call, error] {
	return func(yield func(*journal.Call, error) bool) {
		if d.excludes(data) {
			return
		}
		q := journal.Query{Data: data, Newest: true, Limit: periodBatch}
		if !before.IsZero() {
			q.After = d.callSoonAfter(ctx, before.Add(clockSkew))
		}
		oldRuns := map[string]bool{}
		for c, err := range d.bounds.Calls(ctx, q) {
			switch {
			case err != nil:
				yield(nil, err)
				return
			case c.Damage != nil || !c.RequestedAt.Before(from):
				clear(oldRuns)
				tooLate := !before.IsZero() && !c.RequestedAt.Before(before)
				if !tooLate && !yield(c, nil) {
					return
				}
			case !oldRuns[c.Run] && d.untouchedSince(ctx, c, from.Add(-clockSkew)):
				oldRuns[c.Run] = true
				if len(oldRuns) == oldRunsInARow {
					return
				}
			}
		}
	}
}

// untouchedSince reports whether a call's run is known to have had no event since a time.
func (d *Desk) untouchedSince(ctx context.Context, c *journal.Call, since time.Time) bool {
	if !c.RequestedAt.Before(since) {
		return false
	}
	head, err := d.journal.Store().Head(ctx, c.Run)
	return err == nil && head.UpdatedAt.Before(since)
}

// callSoonAfter returns the id of one of the first calls, in any scope, that were made at a time or
// later. It bisects the feed. If it finds none it returns "", so a failure costs only time.
func (d *Desk) callSoonAfter(ctx context.Context, at time.Time) string {
	store := d.journal.Store()
	newest, err := store.Calls(ctx, journal.Query{Newest: true, Limit: 1})
	if err != nil || len(newest) == 0 || newest[0].RequestedAt.Before(at) {
		return ""
	}
	end, err := store.FeedEnd(ctx)
	if err != nil {
		return ""
	}
	low, high := int64(0), end
	for low < high {
		middle := low + (high-low)/2
		records, err := store.Feed(ctx, middle, high, journal.Query{Limit: 1})
		if err != nil {
			return ""
		}
		if len(records) > 0 && timeOf(&records[0]).Before(at) {
			low = records[0].Pos
		} else {
			high = middle
		}
	}
	for low < end {
		records, next, err := d.journal.ReadFeed(ctx, low, end, journal.Query{})
		if err != nil {
			return ""
		}
		for i := range records {
			e, err := records[i].Event()
			if err == nil && e.Type == journal.CallRequested && !e.At.Before(at) {
				return e.Call
			}
		}
		low = next
	}
	return ""
}

// timeOf returns the zero time for a record that cannot be read.
func timeOf(record *journal.Record) time.Time {
	e, err := record.Event()
	if err != nil {
		return time.Time{}
	}
	return e.At
}
