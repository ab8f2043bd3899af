package sqlstore

import (
	"context"
	"database/sql"
	"errors"

	"github.com/signoff-go/signoff/internal/journal"
)

// putCharges goes last in a commit, since every run may want the same rows.
func putCharges(ctx context.Context, tx *sql.Tx, changes []journal.Change) error {
	for _, c := range journal.Charges(changes) {
		err := changeOne(ctx, tx, `INSERT INTO signoff_budgets AS b (id, app, budget, period, part, micros, unpriced)
			VALUES ($1, $2, $3, $4, $5, $6, $7) ON CONFLICT (id) DO UPDATE
			SET micros = b.micros + excluded.micros, unpriced = b.unpriced + excluded.unpriced WHERE b.micros <= $8`,
			c.ID(), c.App, c.Budget, c.Period, c.Part, c.Micros, c.Unpriced, c.Ceiling)
		if errors.Is(err, journal.ErrBehind) {
			return journal.ErrOver
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// Totals implements [journal.Store].
func (s *Store) Totals(ctx context.Context, app string, a journal.Account, allParts bool) ([]journal.Total, error) {
	scan := func(rows *sql.Rows) (journal.Total, error) {
		total := journal.Total{App: app, Account: a}
		err := rows.Scan(&total.Part, &total.Micros, &total.Unpriced)
		return total, readFailed(err)
	}
	const query = "SELECT part, micros, unpriced FROM signoff_budgets WHERE "
	if allParts {
		return collect(ctx, s.reader, scan, query+"period = $1 AND app = $2 AND budget = $3", a.Period, app, a.Budget)
	}
	return collect(ctx, s.reader, scan, query+"id = $1", (&journal.Total{App: app, Account: a}).ID())
}
