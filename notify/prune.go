package notify

import (
	"context"
	"encoding/json"
	"errors"

	"github.com/signoff-go/signoff/internal/desk"
	"github.com/signoff-go/signoff/ledger"
)

// Prune deletes an app's notices that are too old to be sent, or with no app everyone's, and
// returns how many. They hold arguments, and nothing else reaches those of a channel that is
// no longer run.
func Prune(ctx context.Context, l *ledger.Ledger, app string) (dropped int, _ error) {
	d := desk.Whole(l, false)
	queues, err := d.Items.Due(ctx, cursorKind, d.Now(), 0)
	if err != nil {
		return 0, err
	}
	for _, queue := range queues {
		old, err := d.Items.Due(ctx, queue.Name, d.Now().Add(-giveUpAfter), 0)
		if err != nil {
			return dropped, err
		}
		for _, item := range old {
			prunable, err := isPrunable(ctx, d, item, app)
			if err != nil {
				return dropped, err
			}
			if !prunable {
				continue
			}
			if err := d.Items.Swap(ctx, item.Deleted()); err == nil {
				dropped++
			} else if !errors.Is(err, desk.ErrChanged) {
				return dropped, err
			}
		}
	}
	return dropped, nil
}

// isPrunable reports whether a notice is stale, and of the app. A pruned call belongs to any.
func isPrunable(ctx context.Context, d *desk.Desk, item desk.Item, app string) (bool, error) {
	var queued delivery
	_ = json.Unmarshal(item.Body, &queued) // one that cannot be read names no call
	call, err := d.Lookup(ctx, queued.Call)
	if errors.Is(err, ledger.ErrPruned) || errors.Is(err, ledger.ErrNotFound) {
		return true, nil
	}
	if errors.Is(err, ledger.ErrDamaged) || errors.Is(err, ledger.ErrNewer) {
		err = nil
	}
	return (app == "" || call.App == app) && isStale(queued, call.Call, d.Now(), giveUpAfter), err
}
