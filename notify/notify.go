// Package notify tells people about calls that need them, wherever they are.
//
//	notifier := notify.Notifier{
//		Ledger: runner.Ledger, App: runner.App, InboxURL: "https://shop.example/approvals",
//		Routes: []notify.Route{{Channel: channel, Approvers: []string{"group:finance"}}},
//	}
//	go notifier.Run(ctx)
//
// Packages slack, email and webhook have channels, and a [Channel] of your own takes two methods.
//
// A notifier follows the ledger's feed, so it only tells of what is committed, and no run waits
// for it. Its place in the feed and its queues are in the ledger too: it goes on after a restart,
// and any number of processes can share the work.
package notify

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"reflect"
	"slices"
	"sync"
	"time"

	"github.com/signoff-go/signoff/ledger"
)

// A Notifier sends notices about one app's calls.
//
// A notice that fails is tried again after 2, 5 and 15 seconds, then after 1, 5 and 30 minutes, and
// then every 2 hours. Each wait is up to a fifth longer, at random. After a failure, the whole
// channel also rests for up to a minute; see [BusyError] and [ErrGone] for longer rests.
//
// Routes to one place must share one channel value.
type Notifier struct {
	Ledger *ledger.Ledger
	// App is as in a runner.
	App string
	// InboxURL is where people reach the inbox. Without it, notices have no link.
	InboxURL string
	// FindInbox, if set, is asked in its place, for an address that may change.
	FindInbox func(context.Context) (string, error)
	Routes    []Route
	// GroupsOf, if set, lets a route for a person take the calls that name one of their groups.
	GroupsOf func(ctx context.Context, name string) ([]string, error)
	// Logger gets failures. The default is [slog.Default].
	Logger *slog.Logger
	// GiveUpAfter is the age at which a notice that could not be sent is dropped, unless its call
	// still waits. The default is three days.
	GiveUpAfter time.Duration
}

const giveUpAfter = 72 * time.Hour

// Run sends notices until ctx ends, and then returns nil. A channel that is new to the ledger is
// first told of up to 100 calls that already wait. If its settings are wrong, it logs that and
// returns the error at once.
func (n *Notifier) Run(ctx context.Context) error {
	outboxes, err := n.outboxes()
	if err != nil {
		cmp.Or(n.Logger, slog.Default()).Error("no notices are sent", "error", err)
		return err
	}
	var tasks sync.WaitGroup
	for _, o := range outboxes {
		tasks.Go(func() { o.run(ctx) })
	}
	if len(outboxes) > 0 {
		tasks.Go(func() { n.sweep(ctx) })
	}
	tasks.Wait()
	<-ctx.Done()
	return nil
}

const sweepEvery = 5 * time.Second

// sweep records reminders, escalations and expiries as they fall due, in a program that has no worker.
func (n *Notifier) sweep(ctx context.Context) {
	for ctx.Err() == nil {
		if err := n.Ledger.Sweep(ctx); err != nil && ctx.Err() == nil {
			cmp.Or(n.Logger, slog.Default()).Error("reminders are held up", "error", err)
		}
		sleep(ctx, sweepEvery, nil)
	}
}

// outboxes returns one for each channel, however many routes lead to it.
func (n *Notifier) outboxes() (outboxes []*outbox, _ error) {
	if n.Ledger == nil {
		return nil, errors.New("a notifier takes a Ledger")
	}
	for i, route := range n.Routes {
		route, err := route.parsed()
		if err != nil {
			return nil, fmt.Errorf("route %d of the notifier: %w", i+1, err)
		}
		at := slices.IndexFunc(outboxes, func(o *outbox) bool { return o.channel.ID() == route.Channel.ID() })
		if at < 0 {
			at, outboxes = len(outboxes), append(outboxes, n.newOutbox(route.Channel))
		} else if !isSame(outboxes[at].channel, route.Channel) { // the first would get the other's notices
			return nil, fmt.Errorf("route %d of the notifier: its channel is not that of an earlier route, but has the same ID; make one channel, and give it to both", i+1)
		}
		outboxes[at].routes = append(outboxes[at].routes, route)
	}
	return outboxes, nil
}

// isSame reports whether two channels are one. Values that == cannot compare go by their contents.
func isSame(a, b Channel) bool {
	if reflect.ValueOf(a).Comparable() {
		return a == b
	}
	return reflect.DeepEqual(a, b)
}

func (n *Notifier) inboxURL(ctx context.Context) (string, error) {
	if n.FindInbox != nil {
		return n.FindInbox(ctx)
	}
	return n.InboxURL, nil
}
