package sqlstore

import (
	"cmp"
	"context"
	"database/sql"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/go-json-experiment/json"

	"github.com/signoff-go/signoff/internal/journal"
)

// A table describes how runs or calls are selected.
type table[T any] struct {
	name, columns string
	// state and run name the columns that hold a row's state and its run's id.
	state, run string
	scan       func(*sql.Rows) (T, error)
	damage     func(T) error
}

var (
	runs = table[journal.Head]{
		name: "signoff_runs", columns: "id, app, agent, status, CAST(length AS INTEGER), CAST(due AS BIGINT), body",
		state: "status", run: "id", scan: scanHead, damage: func(h journal.Head) error { return h.Damage },
	}
	calls = table[journal.Call]{
		name: "signoff_calls", columns: "id, run, app, agent, state, body",
		state: "state", run: "run", scan: scanCall, damage: func(c journal.Call) error { return c.Damage },
	}
)

// SQLite lets any column hold text, hence the casts. scanHead and scanCall return
// what the columns say, marked as damaged, if the body says otherwise.
func scanHead(rows *sql.Rows) (head journal.Head, err error) {
	var row journal.Head
	var body sql.RawBytes
	var due sql.NullInt64
	if err := rows.Scan(&row.ID, &row.App, &row.Agent, &row.Status, &row.Len, &due, &body); err != nil {
		return head, err
	}
	readable := json.Unmarshal(body, &head) == nil
	agrees := head.ID == row.ID && head.App == row.App && head.Agent == row.Agent && head.Status == row.Status && head.Len == row.Len
	if !readable || !agrees {
		row.Damage = damagedRow(row.ID)
		head = row
	}
	if due.Valid {
		head.Due = time.UnixMicro(due.Int64).UTC()
	}
	return head, nil
}

func scanCall(rows *sql.Rows) (call journal.Call, err error) {
	var row journal.Call
	var body sql.RawBytes
	if err := rows.Scan(&row.ID, &row.Run, &row.App, &row.Agent, &row.State, &body); err != nil {
		return call, err
	}
	readable := json.Unmarshal(body, &call) == nil
	agrees := call.ID == row.ID && call.Run == row.Run && call.App == row.App && call.Agent == row.Agent && call.State == row.State
	if !readable || !agrees {
		row.Damage = damagedRow(row.ID)
		call = row
	}
	return call, nil
}

func damagedRow(id string) error {
	return fmt.Errorf("the stored row of %s is %w: it cannot be read, or contradicts itself", id, journal.ErrDamaged)
}

// errEnough is how a scan ends a list before the row that it was given.
var errEnough = errors.New("enough rows")

// upToBytes returns a scan that ends a list once the sizes of its rows come to bytes, if that is set.
func upToBytes[T any](bytes int, size func(*T) int, scan func(*sql.Rows) (T, error)) func(*sql.Rows) (T, error) {
	sum := 0
	return func(rows *sql.Rows) (row T, err error) {
		if bytes > 0 && sum >= bytes {
			return row, errEnough
		}
		row, err = scan(rows)
		sum += size(&row)
		return row, err
	}
}

// collect runs a query and scans its rows.
func collect[T any](ctx context.Context, db querier, scan func(*sql.Rows) (T, error), query string, args ...any) ([]T, error) {
	rows, err := db.QueryContext(ctx, query, args...)
	if err != nil {
		return nil, readFailed(err)
	}
	defer rows.Close()
	var all []T
	for rows.Next() {
		row, err := scan(rows)
		if errors.Is(err, errEnough) {
			break
		}
		if err != nil {
			return nil, err
		}
		all = append(all, row)
	}
	return all, readFailed(rows.Err())
}

func readFailed(err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("the ledger could not be read: %w", err)
}

func (t *table[T]) get(ctx context.Context, db querier, id string) (row T, err error) {
	rows, err := collect(ctx, db, t.scan, "SELECT "+t.columns+" FROM "+t.name+" WHERE id = $1", id)
	if err != nil {
		return row, err
	}
	if len(rows) == 0 {
		return row, missing(ctx, db, id)
	}
	return rows[0], t.damage(rows[0])
}

// missing returns the error for an id that has no row: it was pruned, or never stored.
func missing(ctx context.Context, db querier, id string) error {
	return cmp.Or(checkNotPruned(ctx, db, id), journal.NotFound(id))
}

func limit(n int) string {
	if n <= 0 {
		return ""
	}
	return " LIMIT " + strconv.Itoa(n)
}

func (t *table[T]) find(ctx context.Context, db querier, w *where, q journal.Query, order string) ([]T, error) {
	if err := t.filter(ctx, db, w, q); err != nil {
		return nil, err
	}
	return collect(ctx, db, t.scan, "SELECT "+t.columns+" FROM "+t.name+w.String()+" ORDER BY "+order+limit(q.Limit), w.args...)
}

func (t *table[T]) count(ctx context.Context, db querier, w *where, q journal.Query) (n int, err error) {
	if err := t.filter(ctx, db, w, q); err != nil {
		return 0, err
	}
	err = db.QueryRowContext(ctx, "SELECT count(*) FROM (SELECT 1 FROM "+t.name+w.String()+limit(q.Limit)+") matches", w.args...).Scan(&n)
	return n, readFailed(err)
}

// page lists the rows that match in the order in which they were added, from q.After on.
func (t *table[T]) page(ctx context.Context, db querier, w *where, q journal.Query) ([]T, error) {
	beyond, direction := ">", ""
	if q.Newest {
		beyond, direction = "<", " DESC"
	}
	order := "pos" + direction
	byTime, timeColumn := hasPeriod(q), "0"
	if byTime { // as its index has them
		order, timeColumn = "requested_at"+direction+", "+order, "requested_at"
	}
	if q.After != "" {
		var at, pos int64
		err := db.QueryRowContext(ctx, "SELECT "+timeColumn+", pos FROM "+t.name+" WHERE id = $1", q.After).Scan(&at, &pos)
		if errors.Is(err, sql.ErrNoRows) {
			return nil, missing(ctx, db, q.After)
		}
		if err != nil {
			return nil, readFailed(err)
		}
		if byTime {
			w.add("(requested_at, pos) "+beyond+" (?, ?)", at, pos)
		} else {
			w.add("pos "+beyond+" ?", pos)
		}
	}
	if len(q.States) < 2 || q.Limit == 0 || byTime {
		return t.find(ctx, db, w, q, order)
	}
	// The index gives each state's rows in order. Asked for several states at once, a
	// database would sort all of those rows, or walk past all the others.
	states := slices.Compact(slices.Sorted(slices.Values(q.States)))
	q.States = nil
	if err := t.filter(ctx, db, w, q); err != nil {
		return nil, err
	}
	var firsts []string
	for _, state := range states {
		w.add(t.state+" = ?", state)
		firsts = append(firsts, "SELECT pos FROM (SELECT pos FROM "+t.name+w.String()+" ORDER BY "+order+limit(q.Limit)+") one")
		w.conditions = w.conditions[:len(w.conditions)-1]
	}
	return collect(ctx, db, t.scan, "SELECT "+t.columns+" FROM "+t.name+" WHERE pos IN ("+strings.Join(firsts, " UNION ALL ")+") ORDER BY "+order+limit(q.Limit), w.args...)
}

// Head implements [journal.Store].
func (s *Store) Head(ctx context.Context, run string) (journal.Head, error) {
	return runs.get(ctx, s.reader, run)
}

// Call implements [journal.Store].
func (s *Store) Call(ctx context.Context, id string) (journal.Call, error) {
	return calls.get(ctx, s.reader, id)
}

// readerFor returns what runs a list's queries. No one plan suits both a tenant that has nearly all
// the rows and one that has a few, so a list by data is not left to a plan that was kept.
func (s *Store) readerFor(q journal.Query) querier {
	if len(q.Data) == 0 || s.dialect.PlanAnew == nil {
		return s.reader
	}
	return withOption{s.reader, s.dialect.PlanAnew}
}

// Heads implements [journal.Store].
func (s *Store) Heads(ctx context.Context, q journal.Query) ([]journal.Head, error) {
	return runs.page(ctx, s.readerFor(q), new(where), q)
}

// CountHeads implements [journal.Store].
func (s *Store) CountHeads(ctx context.Context, q journal.Query) (int, error) {
	return runs.count(ctx, s.readerFor(q), new(where), q)
}

// Calls implements [journal.Store].
func (s *Store) Calls(ctx context.Context, q journal.Query) ([]journal.Call, error) {
	if hasPeriod(q) {
		if err := s.requireLatest(ctx); err != nil {
			return nil, err
		}
	}
	w, rest := callConditions(q)
	bounded := calls
	bounded.scan = upToBytes(q.Bytes, (*journal.Call).Size, scanCall)
	return bounded.page(ctx, s.readerFor(q), w, rest)
}

// CountCalls implements [journal.Store].
func (s *Store) CountCalls(ctx context.Context, q journal.Query) (int, error) {
	w, rest := callConditions(q)
	return calls.count(ctx, s.readerFor(q), w, rest)
}

// Due implements [journal.Store].
func (s *Store) Due(ctx context.Context, by time.Time, q journal.Query) ([]journal.Head, error) {
	var w where
	w.add("due <= ?", by.UnixMicro())
	return runs.find(ctx, s.readerFor(q), &w, q, "due")
}

// Records implements [journal.Store].
func (s *Store) Records(ctx context.Context, run string, after, upTo int) ([]journal.Record, error) {
	scan := func(rows *sql.Rows) (journal.Record, error) {
		rec := journal.Record{Run: run}
		err := rows.Scan(&rec.Seq, &rec.Body, &rec.Hash)
		return rec, err
	}
	return collect(ctx, s.reader, scan, "SELECT CAST(seq AS INTEGER), body, hash FROM signoff_events WHERE run = $1 AND seq > $2 AND seq <= $3 ORDER BY seq", run, after, upTo)
}
