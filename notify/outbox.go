package notify

import (
	"cmp"
	"context"
	"fmt"
	"log/slog"
	"sync"
	"sync/atomic"
	"time"

	"github.com/signoff-go/signoff/internal/desk"
	"github.com/signoff-go/signoff/internal/ids"
)

// An outbox is the queue of one channel. One loop fills it from the feed, and another empties it.
type outbox struct {
	*Notifier
	channel Channel
	routes  []Route
	desk    *desk.Desk
	// queue is the kind of its items, the name of its cursor, and the start of its other kinds.
	queue  string
	logger *slog.Logger
	stop   context.CancelFunc
	// wake gets a value when this process has added to the queue, or is done with a notice.
	wake     chan struct{}
	inFlight atomic.Int32
	senders  sync.WaitGroup
}

// The kinds of item are stored, and are the same for every kind of channel.
const (
	queuePrefix = "webhook "
	cursorKind  = "webhook cursor"
	holdKind    = "webhook hold"
	turnSuffix  = " turn"
	memoSuffix  = " memo"
)

// A delivery is a notice in the queue, under its id.
type delivery struct {
	Call string `json:"call"`
	// Body is the notice's JSON, which leaves out Plain.
	Body     string    `json:"body"`
	Plain    string    `json:"plain,omitempty"`
	Since    time.Time `json:"since"`
	Failures int       `json:"failures,omitempty"`
}

func (n *Notifier) newOutbox(channel Channel) *outbox {
	name := fmt.Sprintf("%T", channel) // and never its id, which may be a key
	if named, ok := channel.(fmt.Stringer); ok {
		name = named.String()
	}
	return &outbox{
		Notifier: n, channel: channel, desk: desk.OfApp(n.Ledger, n.App), queue: queuePrefix + ids.Sum(n.App, channel.ID()),
		logger: cmp.Or(n.Logger, slog.Default()).With("channel", name), wake: make(chan struct{}, 1),
	}
}

func (o *outbox) run(ctx context.Context) {
	ctx, o.stop = context.WithCancel(ctx)
	defer o.stop()
	var loops sync.WaitGroup
	loops.Go(func() { o.loop(ctx, o.enqueue) })
	loops.Go(func() { o.loop(ctx, o.sendDue) })
	loops.Wait()
	o.senders.Wait()
}

// loop repeats a step until ctx ends.
func (o *outbox) loop(ctx context.Context, step func(context.Context) error) {
	for ctx.Err() == nil {
		o.logFailure(ctx, step(ctx))
	}
}

// logFailure ignores [desk.ErrChanged], which is only a race lost to another process.
func (o *outbox) logFailure(ctx context.Context, err error) {
	if desk.IgnoreChanged(err) != nil && ctx.Err() == nil {
		o.logger.Error("notices are held up", "error", err)
		sleep(ctx, 5*time.Second, nil)
	}
}

func (o *outbox) wakeSender() {
	select {
	case o.wake <- struct{}{}:
	default:
	}
}

// sleep returns early if ctx ends or wake gets a value.
func sleep(ctx context.Context, d time.Duration, wake <-chan struct{}) {
	select {
	case <-ctx.Done():
	case <-wake:
	case <-time.After(d):
	}
}
