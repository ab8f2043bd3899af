package sqlstore

import (
	"context"
	"database/sql"
	"errors"
	"fmt"

	"github.com/go-json-experiment/json"

	"github.com/signoff-go/signoff/internal/ids"
	"github.com/signoff-go/signoff/internal/journal"
)

// rebuildBatch is how many runs are listed at a time.
const rebuildBatch = 256

// rebuildRows is the step that rewrites the rows of runs, calls and costs from their events, by
// today's fold. It holds one run in memory at a time.
//
// It leaves alone what the events do not give: the rows' order, each run's due time, and
// the budgets' totals, which also count pruned runs.
func rebuildRows(ctx context.Context, u *upgrade) error {
	type listed struct {
		pos int64
		id  string
	}
	scan := func(rows *sql.Rows) (run listed, err error) {
		err = rows.Scan(&run.pos, &run.id)
		return run, err
	}
	var after int64
	for {
		batch, err := collect(ctx, u.tx, scan, "SELECT pos, id FROM signoff_runs WHERE pos > $1 ORDER BY pos"+limit(rebuildBatch), after)
		if err != nil || len(batch) == 0 {
			return err
		}
		for _, run := range batch {
			if err := u.rebuildRun(ctx, run.id); err != nil {
				return fmt.Errorf("rebuilding %s: %w", run.id, err)
			}
			after = run.pos
		}
	}
}

// rebuildRun rewrites a run's rows only if it passes verification as it was stored. Rewriting
// any other would hide its damage, or drop what a newer signoff put there.
func (u *upgrade) rebuildRun(ctx context.Context, id string) error {
	run, err := journal.ReadVerified(ctx, viewOf(u.tx, u.dialect), u.from, id)
	if journal.Unreadable(err) || errors.Is(err, journal.ErrNotFound) {
		return nil
	}
	if err != nil {
		return err
	}
	if err := rewriteHead(ctx, u.tx, &run.Head); err != nil {
		return err
	}
	for _, c := range run.Calls {
		if err := rewriteCall(ctx, u.tx, c); err != nil {
			return err
		}
	}
	if err := putCosts(ctx, u.tx, run.Costs()); err != nil {
		return err
	}
	if _, err := u.tx.ExecContext(ctx, "DELETE FROM signoff_run_data WHERE run = $1", id); err != nil {
		return err
	}
	return putData(ctx, u.tx, &run.Head)
}

// rewriteHead and rewriteCall skip a row that is right already, as most are. Writing it again
// would take as much room on disk as a second copy, until the transaction ends.
func rewriteHead(ctx context.Context, tx *sql.Tx, h *journal.Head) error {
	body, err := json.Marshal(h, sortedKeys)
	if err != nil {
		return err
	}
	const columns, values = "(app, agent, owner, status, holder, length, body)", "($2, $3, $4, $5, $6, $7, $8)"
	_, err = tx.ExecContext(ctx, "UPDATE signoff_runs SET "+columns+" = "+values+" WHERE id = $1 AND "+columns+" IS DISTINCT FROM "+values,
		h.ID, h.App, h.Agent, ids.Sum(h.StartedBy), string(h.Status), h.Holder, h.Len, string(body))
	return err
}

func rewriteCall(ctx context.Context, tx *sql.Tx, c *journal.Call) error {
	body, err := json.Marshal(c, sortedKeys)
	if err != nil {
		return err
	}
	const columns, values = "(run, app, agent, owner, state, likeness, flag, body, grant_key, requested_at)", "($2, $3, $4, $5, $6, $7, $8, $9, $10, $11)"
	_, err = tx.ExecContext(ctx, "UPDATE signoff_calls SET "+columns+" = "+values+" WHERE id = $1 AND "+columns+" IS DISTINCT FROM "+values,
		c.ID, c.Run, c.App, c.Agent, ids.Sum(c.RequestedBy), string(c.State), likeness(c), flag(c), string(body), grantKey(c), c.RequestedAt.UnixMicro())
	return err
}

var sortedKeys = json.Deterministic(true)
