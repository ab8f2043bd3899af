package notify

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/signoff-go/signoff/internal/desk"
	"github.com/signoff-go/signoff/ledger"
)

const (
	sendTimeout  = 15 * time.Second
	batchTimeout = time.Minute
	maxBatch     = 200
	// maxInFlight bounds the sends that one process has under way to one channel.
	maxInFlight = 16
	// headStart is how long a send has before the next begins beside it. A channel that refuses
	// quickly thus gets one request, and not one for each notice.
	headStart = 100 * time.Millisecond
)

// A queued is a notice that was read from the queue.
type queued struct {
	item desk.Item
	delivery
}

// A claim is the right to send some notices, which lapses if its process dies.
type claim struct {
	notices []queued
	// turn is a lock on their call, or on all batches.
	turn    desk.Item
	hold    hold
	timeout time.Duration
}

// sendDue starts on what is due: one notice of each call at a time among all processes, so
// that they keep their order, and different calls' together.
func (o *outbox) sendDue(ctx context.Context) error {
	claims, err := o.findDue(ctx)
	if err != nil {
		return err
	}
	for _, c := range claims {
		if c.hold, err = o.readHold(ctx); err != nil {
			return err
		}
		if c.hold.lasts(o.desk.Now()) || o.inFlight.Load() >= maxInFlight || ctx.Err() != nil {
			break
		}
		if err := o.take(ctx, &c); errors.Is(err, desk.ErrChanged) {
			continue
		} else if err != nil {
			return err
		}
		done := make(chan struct{})
		o.inFlight.Add(1)
		o.senders.Go(func() {
			o.logFailure(ctx, o.attempt(ctx, c))
			o.inFlight.Add(-1)
			close(done)
			o.wakeSender()
		})
		sleep(ctx, headStart, done)
	}
	sleep(ctx, time.Second, o.wake)
	return nil
}

// findDue returns the claims to try for, in order.
func (o *outbox) findDue(ctx context.Context) (claims []claim, _ error) {
	batcher, batches := o.channel.(Batcher)
	limit := 4 * maxInFlight
	if batches {
		limit = maxBatch
	}
	now := o.desk.Now()
	items, err := o.desk.Items.Due(ctx, o.queue, now, limit)
	if err != nil || len(items) == 0 {
		return nil, err
	}
	due := make([]queued, len(items))
	for i, item := range items {
		due[i].item = item
		_ = json.Unmarshal(item.Body, &due[i].delivery) // one that cannot be read is as old as can be, and is dropped
	}
	if batches {
		age := func(item desk.Item) time.Duration { return now.Sub(item.Due) - queuedAgo }
		gathers := age(items[len(items)-1]) < batcher.Gather() && age(items[0]) < 5*batcher.Gather()
		if gathers && len(items) < maxBatch {
			return nil, nil
		}
		return []claim{{notices: due, turn: desk.Item{Name: "batch"}, timeout: batchTimeout}}, nil
	}
	for _, q := range due {
		if !slices.ContainsFunc(claims, func(c claim) bool { return c.turn.Name == q.Call }) {
			claims = append(claims, claim{notices: []queued{q}, turn: desk.Item{Name: q.Call}, timeout: sendTimeout})
		}
	}
	return claims, nil
}

// take postpones a claim's notices, and takes their turn, for as long as sending can take. After a
// failure it extends the channel's hold too, so that one process tries one notice first.
func (o *outbox) take(ctx context.Context, c *claim) (err error) {
	if c.turn, err = o.desk.Items.Get(ctx, o.queue+turnSuffix, c.turn.Name, nil); err != nil {
		return err
	}
	if c.turn.Due.After(o.desk.Now()) {
		return desk.ErrChanged
	}
	until := o.desk.Now().Add(c.timeout + time.Second)
	c.turn.Body = []byte("true")
	held := []*desk.Item{&c.turn}
	if c.hold.item.Body != nil {
		held = append(held, &c.hold.item)
	}
	for i := range c.notices {
		held = append(held, &c.notices[i].item)
	}
	var changes []desk.Item
	for i, item := range held {
		change := *item // the claim keeps each notice's place in the queue
		change.Due = until.Add(time.Duration(i) * time.Microsecond)
		changes = append(changes, change)
		item.Version++
	}
	return o.desk.Items.Swap(ctx, changes...)
}

// attempt sends a claim's notices once, records how that went, and gives up the claim.
func (o *outbox) attempt(ctx context.Context, c claim) error {
	sending, cancel := context.WithTimeout(ctx, c.timeout)
	defer cancel()
	var notices []Notice
	var sent []queued
	var failure error
	changes := []desk.Item{c.turn.Deleted()}
	for _, q := range c.notices {
		n, wanted, err := o.open(sending, q)
		failure = cmp.Or(failure, err)
		if wanted {
			notices, sent = append(notices, n), append(sent, q)
		} else {
			changes = append(changes, q.item.Deleted())
		}
	}
	var memo []desk.Item
	if failure == nil && len(notices) > 0 {
		memo, failure = o.deliver(sending, notices)
	}
	stopping := ctx.Err() != nil
	ctx, cancel = context.WithTimeout(context.WithoutCancel(ctx), 5*time.Second)
	defer cancel()
	changes = append(changes, o.requeue(sent, failure, stopping)...)
	err := o.updateHold(ctx, c.hold, failure, len(notices) > 0 && !stopping)
	if errors.Is(failure, ErrGone) {
		o.logger.Warn("a channel gets nothing more until a restart", "error", failure)
		o.stop()
	}
	return cmp.Or(o.desk.Items.Swap(ctx, append(changes, memo...)...), err)
}

// open returns a queued notice with its call as it is now, and whether it is still to be sent.
func (o *outbox) open(ctx context.Context, q queued) (n Notice, wanted bool, err error) {
	if json.Unmarshal([]byte(q.Body), &n) != nil {
		o.logger.Error("a notice was given up", "id", q.item.Name, "error", "it cannot be read")
		return n, false, nil
	}
	n.ID, n.Plain = q.item.Name, q.Plain
	for _, route := range o.routes {
		n.Call, err = o.Ledger.View(ledger.Scope{App: o.App, Data: route.Data, AllRuns: true}).Call(ctx, q.Call)
		if !errors.Is(err, ledger.ErrNotFound) {
			break
		}
	}
	switch {
	case errors.Is(err, ledger.ErrNotFound): // the channel is now for other tenants
		return n, false, nil
	case err != nil && !isUnreadable(err):
		return n, true, err
	case isStale(q.delivery, n.Call, o.desk.Now(), cmp.Or(o.GiveUpAfter, giveUpAfter)):
		o.logger.Error("a notice was given up", "call", q.Call, "id", n.ID, "error", "it is too old")
		return n, false, nil
	case n.Type == Changed:
		memo, err := o.desk.Items.Get(ctx, o.queue+memoSuffix, q.Call, nil)
		return n, err != nil || memo.Body != nil, err
	case n.Asks() && len(n.Call.Quorums) > 0:
		n.delegations, err = o.desk.Delegations(ctx)
		return n, true, err
	}
	return n, true, nil
}

// isStale reports whether a notice is too old to be of use. One about a call that still waits never is.
func isStale(d delivery, c ledger.Call, now time.Time, maxAge time.Duration) bool {
	return now.Sub(d.Since) > maxAge && !slices.Contains(desk.WaitingStates, c.State)
}

// deliver hands notices to the channel, and returns any memo to store.
func (o *outbox) deliver(ctx context.Context, notices []Notice) (memo []desk.Item, err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("the channel panicked: %v", cause)
		}
	}()
	switch channel := o.channel.(type) {
	case Batcher:
		return nil, channel.SendBatch(ctx, notices)
	case Updater:
		return o.update(ctx, channel, notices[0])
	}
	return nil, o.channel.Send(ctx, notices[0])
}

// How long a memo outlasts its call's latest notice.
const (
	memoLife      = 366 * 24 * time.Hour
	endedMemoLife = 7 * 24 * time.Hour
)

func (o *outbox) update(ctx context.Context, channel Updater, n Notice) ([]desk.Item, error) {
	var memo string
	stored, err := o.desk.Items.Get(ctx, o.queue+memoSuffix, n.Data.ID, &memo)
	if err != nil {
		return nil, err
	}
	if memo == "" {
		_ = o.desk.Items.DropLapsed(ctx, stored.Kind) // or else the next call does
	}
	next, failure := channel.Update(ctx, n, memo)
	if next == "" {
		return nil, failure
	}
	life := endedMemoLife
	if slices.Contains(desk.UnendedStates, n.Call.State) {
		life = memoLife
	}
	item := desk.NewItem(stored.Kind, stored.Name, o.desk.Now().Add(life), next)
	item.Version = stored.Version
	return []desk.Item{item}, failure
}
