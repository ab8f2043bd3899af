package notify

import (
	"context"
	"errors"

	"github.com/signoff-go/signoff/internal/journal"
	"github.com/signoff-go/signoff/ledger"
)

// Prune deletes the notices that are too old to be sent, and returns how many. They hold
// arguments, and nothing else reaches those of an endpoint that has left its file.
func Prune(ctx context.Context, l *ledger.Ledger) (dropped int, _ error) {
	store := (*journal.Journal)(l).Store()
	queues, err := store.Items(ctx, cursors, store.Now(), 0)
	if err != nil {
		return 0, err
	}
	for _, queue := range queues {
		stale, err := store.Items(ctx, queue.Name, store.Now().Add(-giveUpAfter), 0)
		if err != nil {
			return dropped, err
		}
		for _, item := range stale {
			item.Body = nil
			if err := store.Swap(ctx, item); err == nil {
				dropped++
			} else if !errors.Is(err, journal.ErrBehind) {
				return dropped, err
			}
		}
	}
	return dropped, nil
}
