package gateway

import (
	"context"
	"slices"
	"sync"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/signoff-go/signoff/internal/desk"
	"github.com/signoff-go/signoff/ledger"
)

// A watcher is a client's request, for as long as it waits for a call.
type watcher struct {
	ctx     context.Context
	session *mcp.ServerSession
	caller  Caller
	token   any // for progress, or nil

	// notifications holds what one goroutine sends to the client ahead of the answer. A nil ends
	// that goroutine; the channel is never closed, since a server may still add to it.
	notifications chan func()
	// beats counts the gateway's own reports of progress, which stop once a server's is relayed.
	// MCP requires progress to rise, so beats is added to the server's figures.
	beats   float64
	relayed bool
}

// enqueue has a notification sent. A client that reads too slowly misses some, and holds up no server.
func (w *watcher) enqueue(send func()) {
	select {
	case w.notifications <- send:
	default:
	}
}

func (w *watcher) report(progress, total float64, message string) {
	if w.token != nil {
		_ = w.session.NotifyProgress(w.ctx, &mcp.ProgressNotificationParams{ProgressToken: w.token, Progress: progress, Total: total, Message: message})
	}
}

func (w *watcher) progress(progress, total float64, message string) {
	w.relayed = true
	if total > 0 {
		total += w.beats
	}
	w.report(w.beats+progress, total, message)
}

func (w *watcher) beat() {
	if !w.relayed {
		w.report(w.beats, 0, "Waiting for approval, or for the result")
		w.beats++
	}
}

const beatInterval = 15 * time.Second

// attach relays a call's notifications to a watcher. Detach returns once those in its queue are sent.
func (g *Gateway) attach(w *watcher, call string) (detach func()) {
	g.mu.Lock()
	g.watchers[call] = append(g.watchers[call], w)
	g.mu.Unlock()
	var sender sync.WaitGroup
	sender.Go(func() {
		for send := range w.notifications {
			if send == nil {
				return
			}
			send()
		}
	})
	return func() {
		g.mu.Lock()
		g.watchers[call] = slices.DeleteFunc(g.watchers[call], func(o *watcher) bool { return o == w })
		if len(g.watchers[call]) == 0 {
			delete(g.watchers, call)
		}
		g.mu.Unlock()
		w.notifications <- nil
		sender.Wait()
	}
}

func (g *Gateway) watchersOf(call string) []*watcher {
	g.mu.Lock()
	defer g.mu.Unlock()
	return slices.Clone(g.watchers[call])
}

// awaitOutcome waits until a call has ended or become unknown, or for at most this long.
func (g *Gateway) awaitOutcome(w *watcher, id string, most time.Duration) error {
	ctx, cancel := context.WithTimeout(w.ctx, most)
	defer cancel()
	var first ledger.State // how it stood when the wait began
	for seen, beat := ledger.Cursor(0), time.Now(); ; {
		c, err := g.desk.Lookup(w.ctx, id)
		switch {
		case err != nil:
			return err
		case c.Ended || ctx.Err() != nil || first != "" && c.State == ledger.Unknown && first != c.State:
			return nil
		case most > g.Hold && c.State == ledger.Pending: // a call that was joined turns out to need approval
			return nil
		case first == "":
			first = c.State
			watched := desk.NewItem(desk.Watched, id, g.desk.Now().Add(most), true)
			g.putItem(watched)
			defer func() {
				if len(g.watchersOf(id)) == 1 {
					g.putItem(watched.Deleted())
				}
			}()
		}
		if !time.Now().Before(beat) {
			w.enqueue(w.beat)
			beat = time.Now().Add(beatInterval)
		}
		quiet, stop := context.WithDeadline(ctx, beat)
		seen = g.desk.AwaitFeed(quiet, seen)
		stop()
	}
}

// putItem stores an item that the inbox can do without, so a failure is only logged.
func (g *Gateway) putItem(item desk.Item) {
	if err := g.desk.Items.Put(g.lifetime, item); err != nil && g.lifetime.Err() == nil {
		g.logger.Warn("a note for other processes could not be stored", "kind", item.Kind, "name", item.Name, "error", err)
	}
}
