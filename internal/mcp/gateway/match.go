package gateway

import (
	"context"
	"encoding/json"
	"errors"
	"time"

	"github.com/signoff-go/signoff/internal/args"
	"github.com/signoff-go/signoff/internal/journal"
)

// A match ties a caller's identical requests to one call, for as long as they may be retries
// of it. Only a read-only call that needs no approval has none.
type match struct {
	// Key is the call's [signoff.Proposal.Key]. It is empty if there is no match.
	Key string `json:"key"`
	// Keeper is the gateway that is to run it.
	Keeper string `json:"keeper"`
	// Delivered is when a request was first given the call's ending.
	Delivered time.Time `json:"delivered,omitzero"`

	item journal.Item
}

const matches = "gateway match"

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

// noteDelivery starts the time for which a call's ending is replayed or, if it is not to
// be, drops its match. If that fails, the ending is only replayed for longer.
func (g *Gateway) noteDelivery(ctx context.Context, run *journal.Run, replayable bool) {
	m, err := matchFor(ctx, g.store, run)
	if err != nil || m.Key == "" || !m.Delivered.IsZero() || ctx.Err() != nil {
		return
	}
	if !replayable {
		m.item.Body = nil
		_ = g.store.Swap(ctx, m.item)
		return
	}
	m.Delivered = g.store.Now()
	_ = g.save(ctx, m)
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
