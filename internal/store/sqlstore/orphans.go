package sqlstore

import (
	"context"
	"database/sql"

	"github.com/signoff-go/signoff/internal/journal"
)

// Orphans implements [journal.Store].
func (s *Store) Orphans(ctx context.Context) ([]string, error) {
	scan := func(rows *sql.Rows) (run string, err error) {
		err = rows.Scan(&run)
		return run, readFailed(err)
	}
	return collect(ctx, s.reader, scan, `
		SELECT run FROM signoff_events e WHERE NOT EXISTS (SELECT 1 FROM signoff_runs r WHERE r.id = e.run) UNION
		SELECT run FROM signoff_calls c WHERE NOT EXISTS (SELECT 1 FROM signoff_runs r WHERE r.id = c.run) ORDER BY run`)
}

// checkOrphan returns [journal.ErrBehind] unless a run has events or calls but no head.
func checkOrphan(ctx context.Context, tx *sql.Tx, run string) error {
	var orphan bool
	err := tx.QueryRowContext(ctx, `SELECT NOT EXISTS (SELECT 1 FROM signoff_runs WHERE id = $1) AND
		(EXISTS (SELECT 1 FROM signoff_events WHERE run = $1) OR EXISTS (SELECT 1 FROM signoff_calls WHERE run = $1))`, run).Scan(&orphan)
	if err == nil && !orphan {
		return journal.ErrBehind
	}
	return err
}
