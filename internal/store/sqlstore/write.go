package sqlstore

import (
	"cmp"
	"context"
	"database/sql"
	"errors"
	"slices"
	"strings"
	"time"
	"unsafe"

	"github.com/go-json-experiment/json"

	"github.com/signoff-go/signoff/internal/ids"
	"github.com/signoff-go/signoff/internal/journal"
)

// Commit implements [journal.Store].
func (s *Store) Commit(ctx context.Context, changes ...journal.Change) error {
	if s.dialect.OneWriter && !s.readOnly {
		return s.commitInGroup(ctx, changes)
	}
	return s.writeAfter(ctx, s.dialect.Announce, func(tx *sql.Tx) error { return s.applyAll(ctx, tx, changes) })
}

func (s *Store) applyAll(ctx context.Context, tx *sql.Tx, changes []journal.Change) error {
	for i := range changes {
		if err := s.apply(ctx, tx, &changes[i]); err != nil {
			return err
		}
	}
	return putCharges(ctx, tx, changes)
}

func (s *Store) apply(ctx context.Context, tx *sql.Tx, change *journal.Change) error {
	// The head goes first: its row is the lock that orders a run's writers.
	err := putHead(ctx, tx, change)
	if errors.Is(err, journal.ErrBehind) {
		_, newer := s.version(ctx, tx) // which may be why no row changed
		return cmp.Or(newer, err)
	}
	if err != nil {
		return err
	}
	if err := putEvents(ctx, tx, change.Records); err != nil {
		return err
	}
	if err := putCalls(ctx, tx, change); err != nil {
		return err
	}
	if err := putCosts(ctx, tx, change.Costs()); err != nil {
		return err
	}
	if change.Base() == 0 {
		if err := finishNewRun(ctx, tx, change); err != nil {
			return err
		}
	}
	if change.Head.Status == journal.StatusReady && s.dialect.OnReady != nil {
		return s.dialect.OnReady(ctx, tx, &change.Head)
	}
	return nil
}

func putEvents(ctx context.Context, tx *sql.Tx, records []journal.Record) error {
	for batch := range slices.Chunk(records, 16) {
		var rows where
		for _, rec := range batch {
			// A body never changes, and may be tens of megabytes, so it is not copied.
			body := unsafe.String(unsafe.SliceData(rec.Body), len(rec.Body))
			rows.add("(?, ?, ?, ?, ?, ?)", rec.Run, rec.Seq, body, rec.Hash, string(rec.Became), journal.Format)
		}
		if _, err := tx.ExecContext(ctx, "INSERT INTO signoff_events (run, seq, body, hash, became, format) VALUES "+strings.Join(rows.conditions, ", "), rows.args...); err != nil {
			return err
		}
	}
	return nil
}

// putHead is the compare of the compare-and-append: it returns [journal.ErrBehind] unless the
// run has the length that the change builds on. A holder's lease is never shortened, since a
// heartbeat may have moved it meanwhile.
func putHead(ctx context.Context, tx *sql.Tx, change *journal.Change) error {
	h := &change.Head
	body, err := json.Marshal(h)
	if err != nil {
		return err
	}
	latest := sql.NullInt64{Int64: 1, Valid: h.IsLatest()}
	if change.Base() == 0 {
		conversation := sql.NullString{String: h.ConversationKey(), Valid: h.Link != nil}
		return changeOne(ctx, tx, `INSERT INTO signoff_runs (id, app, agent, owner, status, holder, length, due, body, conversation, latest)
			SELECT $1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11 WHERE `+stillCurrent+` ON CONFLICT DO NOTHING`,
			h.ID, h.App, h.Agent, ids.Sum(h.StartedBy), string(h.Status), h.Holder, h.Len, micros(h.Due), string(body), conversation, latest)
	}
	return changeOne(ctx, tx, `UPDATE signoff_runs SET status = $1, holder = $2, length = $3, body = $4, latest = $8,
		due = CASE WHEN holder = $2 AND holder <> '' AND due > $5 THEN due ELSE $5 END
		WHERE id = $6 AND length = $7 AND `+stillCurrent,
		string(h.Status), h.Holder, h.Len, string(body), micros(h.Due), h.ID, change.Base(), latest)
}

func putCalls(ctx context.Context, tx *sql.Tx, change *journal.Change) error {
	for _, c := range change.Added {
		body, err := json.Marshal(&c)
		if err == nil {
			err = changeOne(ctx, tx, `INSERT INTO signoff_calls (id, run, app, agent, owner, state, likeness, flag, body, grant_key, requested_at)
				VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11) ON CONFLICT DO NOTHING`,
				c.ID, c.Run, c.App, c.Agent, ids.Sum(c.RequestedBy), string(c.State), likeness(&c), flag(&c), string(body), grantKey(&c), c.RequestedAt.UnixMicro())
		}
		if err != nil {
			return err
		}
	}
	for _, c := range change.Changed {
		body, err := json.Marshal(&c)
		if err == nil {
			_, err = tx.ExecContext(ctx, "UPDATE signoff_calls SET state = $1, likeness = $2, flag = $3, body = $4, grant_key = $5 WHERE id = $6",
				string(c.State), likeness(&c), flag(&c), string(body), grantKey(&c), c.ID)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// likeness is the column by which repeats of a call are found. Only one that has begun has it.
func likeness(c *journal.Call) sql.NullString {
	if !c.Begun() {
		return sql.NullString{}
	}
	return sql.NullString{String: c.Likeness(), Valid: true}
}

func flag(c *journal.Call) sql.NullString {
	return sql.NullString{String: string(c.Flag()), Valid: c.Flag() != ""}
}

func grantKey(c *journal.Call) sql.NullString {
	return sql.NullString{String: c.GrantKey(), Valid: c.GrantKey() != ""}
}

// finishNewRun finishes the first commit of a run, the only one whose ids can come
// from outside. It looks for pruned ids after the inserts, which have waited
// for any prune of the same rows.
func finishNewRun(ctx context.Context, tx *sql.Tx, change *journal.Change) error {
	if err := checkNotPruned(ctx, tx, change.Head.ID); err != nil {
		return err
	}
	for _, c := range change.Added {
		if err := checkNotPruned(ctx, tx, c.ID); err != nil {
			return err
		}
	}
	return putData(ctx, tx, &change.Head)
}

// putData indexes a run by each pair of its data.
func putData(ctx context.Context, tx *sql.Tx, h *journal.Head) error {
	for key, value := range h.Data {
		if _, err := tx.ExecContext(ctx, "INSERT INTO signoff_run_data (pair, run) VALUES ($1, $2)", ids.Sum(key, value), h.ID); err != nil {
			return err
		}
	}
	return nil
}

func checkNotPruned(ctx context.Context, q querier, id string) error {
	var pruned bool
	err := q.QueryRowContext(ctx, "SELECT EXISTS (SELECT 1 FROM signoff_pruned WHERE id = $1)", id).Scan(&pruned)
	if err == nil && pruned {
		return journal.Pruned(id)
	}
	return err
}

// changeOne runs a statement that changes a row unless another writer was first.
func changeOne(ctx context.Context, tx *sql.Tx, query string, args ...any) error {
	result, err := tx.ExecContext(ctx, query, args...)
	if err != nil {
		return err
	}
	n, err := result.RowsAffected()
	if err == nil && n == 0 {
		return journal.ErrBehind
	}
	return err
}

// Renew implements [journal.Store].
func (s *Store) Renew(ctx context.Context, run, holder string, due time.Time) (bool, error) {
	return s.moveDue(ctx, "holder = $3", micros(due), run, holder)
}

// Postpone implements [journal.Store].
func (s *Store) Postpone(ctx context.Context, head journal.Head, due time.Time) (bool, error) {
	return s.moveDue(ctx, "length = $3 AND due = $4", micros(due), head.ID, head.Len, micros(head.Due))
}

func (s *Store) moveDue(ctx context.Context, condition string, args ...any) (bool, error) {
	err := s.write(ctx, func(tx *sql.Tx) error {
		return changeOne(ctx, tx, "UPDATE signoff_runs SET due = $1 WHERE id = $2 AND "+condition, args...)
	})
	if errors.Is(err, journal.ErrBehind) {
		return false, nil
	}
	return err == nil, err
}

// Prune implements [journal.Store].
func (s *Store) Prune(ctx context.Context, run string, length int) error {
	return s.write(ctx, func(tx *sql.Tx) error {
		err := changeOne(ctx, tx, "DELETE FROM signoff_runs WHERE id = $1 AND CAST(length AS INTEGER) = $2", run, length)
		if length == 0 && errors.Is(err, journal.ErrBehind) {
			err = checkOrphan(ctx, tx, run)
		}
		if err != nil {
			return err
		}
		for _, statement := range []string{
			"INSERT INTO signoff_pruned VALUES ($1) ON CONFLICT DO NOTHING",
			"INSERT INTO signoff_pruned SELECT id FROM signoff_calls WHERE run = $1 ON CONFLICT DO NOTHING",
			"DELETE FROM signoff_calls WHERE run = $1",
			"DELETE FROM signoff_events WHERE run = $1",
			"DELETE FROM signoff_run_data WHERE run = $1",
			"DELETE FROM signoff_budgets WHERE period = $1",
		} {
			if _, err := tx.ExecContext(ctx, statement, run); err != nil {
				return err
			}
		}
		if err := pruneCosts(ctx, tx, run); err != nil {
			return err
		}
		if s.dialect.OnPrune != nil {
			return s.dialect.OnPrune(ctx, tx, run)
		}
		return nil
	})
}

func micros(t time.Time) sql.NullInt64 {
	return sql.NullInt64{Int64: t.UnixMicro(), Valid: !t.IsZero()}
}
