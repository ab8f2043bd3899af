package gateway

import (
	"context"
	"slices"
	"time"

	"github.com/signoff-go/signoff/internal/journal"
	"github.com/signoff-go/signoff/internal/mcp/mcpclient"
)

// MCP gives a retry no mark: it is a request like the first, under a new id. These rules tell
// one from a caller who wants the same thing done again.

// replayWindow is how long after its delivery an ending still answers a retry, since an
// answer that was written may never have arrived.
const replayWindow = 10 * time.Minute

// asked reports whether a call has waited for a person.
func asked(c *journal.Call) bool { return c.Why() != "" }

// retried says whether an identical request means the matched call and, if so, how it is
// to be told of it.
func (g *Gateway) retried(ctx context.Context, m match, c *journal.Call) (how telling, isRetry bool, err error) {
	delivered := !m.Delivered.IsZero()
	switch {
	case c.State == journal.Unknown && !c.Ended():
		return replay, true, nil
	case !c.Ended() && asked(c):
		return ownAnswer, true, nil
	case !c.Ended():
		return joined, true, nil
	case !asked(c) && (delivered || !c.Begun()):
		return 0, false, nil
	case delivered && (c.State == journal.Expired || c.State == journal.Canceled):
		return 0, false, nil // what was never decided can be asked for again at once
	case delivered && g.store.Now().Sub(m.Delivered) >= replayWindow:
		return 0, false, nil
	}
	run, err := g.store.Head(ctx, c.Run)
	if err != nil {
		return 0, false, err
	}
	overtaken, err := g.changedSince(ctx, &run, delivered)
	if delivered {
		return replay, !overtaken, err
	}
	// An ending that nobody has heard is always told, or its call would run twice.
	if overtaken || g.store.Now().Sub(run.UpdatedAt) >= replayWindow {
		return outdated, true, err
	}
	return replay, true, err
}

// changedSince reports whether a run's caller has, since that run ended, made a call that may
// have changed something. One that it made earlier, and that ran later, counts if the
// caller has heard of either's outcome out of the order in which it asked.
func (g *Gateway) changedSince(ctx context.Context, ended *journal.Head, delivered bool) (bool, error) {
	const lookBack = 200
	heads, err := g.store.Heads(ctx, journal.Query{App: &ended.App, By: ended.StartedBy, Newest: true, Limit: lookBack})
	if err != nil {
		return false, err
	}
	if len(heads) == lookBack && heads[lookBack-1].StartedAt.After(ended.UpdatedAt) {
		return true, nil // too much has happened for this to be a retry
	}
	for _, head := range heads {
		later := head.StartedAt.After(ended.UpdatedAt)
		if head.Outside == nil || !head.UpdatedAt.After(ended.UpdatedAt) {
			continue
		}
		calls, err := g.store.Calls(ctx, journal.Query{Run: head.ID})
		if err != nil {
			return false, err
		}
		if len(calls) != 1 || g.readOnly(calls[0].Tool) || !later && !calls[0].Begun() {
			continue
		}
		if later || delivered || head.StartedAt.After(ended.StartedAt) && g.heardOf(ctx, head.ID) {
			return true, nil
		}
	}
	return false, nil
}

// heardOf reports whether a run's outcome has been delivered, or may have been.
func (g *Gateway) heardOf(ctx context.Context, run string) bool {
	log, err := g.journal.Open(ctx, run)
	if err != nil {
		return true
	}
	m, err := matchFor(ctx, g.store, log.Run)
	return err != nil || m.Key == "" || !m.Delivered.IsZero()
}

// readOnly reports whether the file says that a tool changes nothing.
func (g *Gateway) readOnly(tool string) bool {
	return slices.ContainsFunc(g.upstreams, func(u *upstream) bool {
		return slices.ContainsFunc(u.known(), func(o mcpclient.Offer) bool { return o.Tool.Name == tool && o.Tool.ReadOnly })
	})
}
