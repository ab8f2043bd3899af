package desk

import (
	"context"
	"errors"

	"github.com/signoff-go/signoff/internal/bridge"
	"github.com/signoff-go/signoff/internal/journal"
	"github.com/signoff-go/signoff/ledger"
)

// A Change is an entry of the feed without its arguments and texts, so that it needs no mask.
// One that cannot be read has the type "damaged" or "newer".
type Change struct {
	ledger.Entry
	// edit holds the arguments that an approver gave.
	edit string
}

// Outdated reports whether a call is no longer as the change left it.
func (ch Change) Outdated(c Call) bool {
	if ch.edit != "" {
		return ch.edit != c.stored.Args
	}
	return ch.Digest != "" && ch.Digest != c.Digest
}

// AwaitFeed returns the end of the feed once that is past a cursor, or else the cursor once ctx ends.
func (d *Desk) AwaitFeed(ctx context.Context, after ledger.Cursor) ledger.Cursor {
	return ledger.Cursor(d.journal.AwaitFeed(ctx, int64(after)))
}

// Changes returns the next changes after a cursor and up to end, of one run or, if that is
// empty, of all, and the cursor to go on from.
func (d *Desk) Changes(ctx context.Context, after, end ledger.Cursor, run string) ([]Change, ledger.Cursor, error) {
	return d.changes(ctx, after, end, journal.Query{IDPrefix: run})
}

// ConversationChanges is [Desk.Changes] for the runs of one conversation, which need not have begun.
func (d *Desk) ConversationChanges(ctx context.Context, after, end ledger.Cursor, app, id string) ([]Change, ledger.Cursor, error) {
	return d.changes(ctx, after, end, journal.Query{Conversation: journal.ConversationKey(app, id)})
}

func (d *Desk) changes(ctx context.Context, after, end ledger.Cursor, q journal.Query) (changes []Change, _ ledger.Cursor, _ error) {
	records, next, err := d.bounds.ReadFeed(ctx, int64(after), int64(end), q)
	for _, rec := range records {
		change := Change{Entry: ledger.Entry{Cursor: ledger.Cursor(rec.Pos), Became: ledger.State(rec.Became)}}
		e, err := bridge.Event(&rec)
		switch {
		case errors.Is(err, ledger.ErrNewer):
			e.Type = "newer"
		case err != nil:
			e.Type = "damaged"
		case e.Type == ledger.EventCallApproved || e.Type == ledger.EventCallVoted:
			change.edit = string(e.Args)
		}
		change.Event = ledger.Event{
			Run: rec.Run, Seq: rec.Seq, At: e.At, Type: e.Type, By: e.By, For: e.For, Via: e.Via,
			Call: e.Call, Tool: e.Tool, Digest: e.Digest, Attempt: e.Attempt, Action: e.Action,
		}
		changes = append(changes, change)
	}
	return changes, ledger.Cursor(next), err
}

// CheckRun returns [ledger.ErrNotFound] unless the reader may see a run.
func (d *Desk) CheckRun(ctx context.Context, id string) error {
	_, err := d.bounds.Head(ctx, id)
	return err
}
