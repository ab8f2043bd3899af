package gateway

import (
	"context"
	"encoding/json"
	"errors"
	"time"

	"github.com/signoff-go/signoff/internal/args"
	"github.com/signoff-go/signoff/internal/journal"
)

// A match ties a caller's identical requests to one call that needs approval. Calls that a
// rule decides have none, and so are never taken for retries.
type match struct {
	// Key is the call's [signoff.Proposal.Key]. It is empty if there is no match.
	Key string `json:"key"`
	// Keeper is the gateway that is to run it.
	Keeper string `json:"keeper"`
	// Delivered is when a request was first given the call's ending.
	Delivered time.Time `json:"delivered,omitzero"`

	item journal.Item
}

const (
	matches = "gateway match"
	// replayWindow is how long after its delivery an ending still answers a retry, since an
	// answer that was written may never have arrived.
	replayWindow = 10 * time.Minute
)

func matchOf(ctx context.Context, store journal.Store, app, caller, tool, arguments string) (m match, err error) {
	m.item, err = store.Item(ctx, matches, journal.Sum(journal.Clean(app), caller, tool, args.Canonical(arguments)))
	if err == nil && m.item.Body != nil {
		err = json.Unmarshal(m.item.Body, &m)
	}
	return m, err
}

// matchFor returns the match of a run's call, or an empty one.
func matchFor(ctx context.Context, store journal.Store, run *journal.Run) (match, error) {
	c := run.Calls[0]
	m, err := matchOf(ctx, store, c.App, c.RequestedBy, c.Tool, proposed(run))
	if _, id := journal.OutsideIDs(c.App, c.RequestedBy, m.Key); id != c.ID {
		return match{}, err
	}
	return m, err
}

// save stores a match, unless another request has changed it since it was read.
func (g *Gateway) save(ctx context.Context, m match) error {
	if m.item.Due = g.store.Now().AddDate(1, 0, 0); !m.Delivered.IsZero() {
		m.item.Due = m.Delivered.Add(replayWindow)
	}
	m.item.Body, _ = json.Marshal(m) // of strings and a time
	return g.store.Swap(ctx, m.item)
}

func (g *Gateway) callUnder(caller, key string) string {
	_, call := journal.OutsideIDs(journal.Clean(g.Runner.App), caller, key)
	return call
}

// answers reports whether the matched call is what an identical request means.
func (m match) answers(c *journal.Call) bool {
	switch {
	case c.Via == journal.ViaRule && c.Own.Action == "":
		return false // it did not have to ask after all
	case !c.Ended() || m.Delivered.IsZero():
		return true
	}
	// What was never decided can be asked for again at once.
	return c.State != journal.Expired && c.State != journal.Canceled && time.Since(m.Delivered) < replayWindow
}

// noteDelivery starts the time for which a call's ending is replayed.
func (g *Gateway) noteDelivery(ctx context.Context, run *journal.Run) {
	if m, err := matchFor(ctx, g.store, run); err == nil && m.Key != "" && m.Delivered.IsZero() {
		m.Delivered = g.store.Now()
		_ = g.save(ctx, m) // or else it is replayed for longer
	}
}

// proposed returns the arguments that the client gave, before any edit.
func proposed(run *journal.Run) string { return run.Root.Messages[0].Calls()[0].Args }

// forgetMatches deletes those that have lapsed, and what dead gateways left, until ctx ends.
func (g *Gateway) forgetMatches(ctx context.Context) {
	for {
		for _, kind := range []string{matches, presences, journal.Watched} {
			lapsed, err := g.store.Items(ctx, kind, g.store.Now(), 1000)
			for i := range lapsed {
				lapsed[i].Body = nil
			}
			if len(lapsed) > 0 {
				err = g.store.Swap(ctx, lapsed...)
			}
			if err != nil && !errors.Is(err, journal.ErrBehind) && ctx.Err() == nil {
				g.logger.Warn("old notes of retries could not be deleted", "error", err)
			}
		}
		select {
		case <-ctx.Done():
			return
		case <-time.After(time.Minute):
		}
	}
}
