package notify

import (
	"context"
	"encoding/json"
	"errors"
	"math/rand/v2"
	"time"

	"github.com/signoff-go/signoff/internal/desk"
)

// A failure puts off both its notice and its whole channel. The first keeps a notice that the
// channel cannot take from holding up the rest. The second keeps a channel that is down from being
// sent each of them in turn.

const longestWait = 2 * time.Hour

// The waits after the first failures in a row. The last repeats.
var (
	noticeWaits  = []time.Duration{2 * time.Second, 5 * time.Second, 15 * time.Second, time.Minute, 5 * time.Minute, 30 * time.Minute, longestWait}
	channelWaits = noticeWaits[:4]
)

func waitAfter(failures int, waits []time.Duration) time.Duration {
	return waits[min(failures, len(waits)-1)]
}

// withJitter adds up to a fifth to a wait, so that senders who failed together do not return together.
func withJitter(wait time.Duration) time.Duration { return wait + rand.N(wait/5+1) }

// requeue returns what becomes of the items of notices that were tried.
func (o *outbox) requeue(tried []queued, failure error, stopping bool) (items []desk.Item) {
	if len(tried) == 0 {
		return nil
	}
	_, busy := errors.AsType[*BusyError](failure)
	notAtFault := busy || stopping || errors.Is(failure, ErrGone)
	wait := withJitter(waitAfter(tried[0].Failures, noticeWaits))
	if failure != nil && !stopping {
		o.logger.Warn("a notice could not be sent, and will be tried again", "call", tried[0].Call, "id", tried[0].item.Name, "error", failure)
	}
	for i, q := range tried {
		switch {
		case failure == nil:
			q.item.Body = nil
		case notAtFault: // it keeps its place
		default:
			q.Failures++
			q.item.Due = o.desk.Now().Add(wait + time.Duration(i)*time.Microsecond)
			q.item.Body, _ = json.Marshal(q.delivery)
		}
		items = append(items, q.item)
	}
	return items
}

// A hold keeps every process from sending to a channel, until its item is due. It is stored from the
// channel's first failure until its next success.
type hold struct {
	item     desk.Item
	failures int
}

func (h hold) lasts(now time.Time) bool { return h.item.Due.After(now) }

func (o *outbox) readHold(ctx context.Context) (h hold, err error) {
	h.item, err = o.desk.Items.Get(ctx, holdKind, o.queue, &h.failures)
	return h, err
}

// updateHold records an attempt that began under a hold, or under none. One that did not reach
// the channel says nothing about it.
func (o *outbox) updateHold(ctx context.Context, claimed hold, failure error, reached bool) error {
	probed := claimed.item.Body != nil
	switch {
	case !probed && (failure == nil || !reached):
		return nil
	case !reached:
		return o.desk.Items.Swap(ctx, claimed.item)
	case failure == nil:
		return o.desk.Items.Swap(ctx, claimed.item.Deleted())
	}
	wait := waitAfter(claimed.failures, channelWaits)
	if busy, ok := errors.AsType[*BusyError](failure); ok && busy.Wait > 0 {
		wait = min(busy.Wait, longestWait)
	}
	next := desk.NewItem(holdKind, o.queue, o.desk.Now().Add(withJitter(wait)), claimed.failures+1)
	for {
		stored, err := o.readHold(ctx)
		byAnother := stored.item.Version != claimed.item.Version
		if err != nil || byAnother && stored.item.Due.After(next.Due) {
			return err
		}
		next.Version = stored.item.Version
		if err := o.desk.Items.Swap(ctx, next); !errors.Is(err, desk.ErrChanged) {
			return err
		}
	}
}
