package journal

import (
	"context"
	"slices"
	"sync"
	"time"
)

// Memory is a [Store] that lasts as long as its process. The zero value is
// empty and ready.
type Memory struct {
	mu      sync.Mutex
	heads   table[Head]
	calls   table[Call]
	records map[string][]Record
	callsOf map[string][]string         // ids, by run
	totals  map[string]map[string]Total // by period, then by id
	feed    []place
	MemoryShelf
}

// A place names the record at one position of the feed.
type place struct {
	run string
	seq int
}

// A table keeps rows in the order in which they were added. A pruned row
// leaves its id behind, with a nil value.
type table[T any] struct {
	order []string
	rows  map[string]*T
}

func (t *table[T]) put(id string, row T) {
	if t.rows == nil {
		t.rows = map[string]*T{}
	}
	if t.rows[id] == nil {
		t.order, t.rows[id] = append(t.order, id), new(T)
	}
	*t.rows[id] = row
}

func (t *table[T]) get(id string) (row T, err error) {
	switch found, known := t.rows[id]; {
	case !known:
		return row, NotFound(id)
	case found == nil:
		return row, Pruned(id)
	default:
		return *found, nil
	}
}

// vacant returns an error unless the id was never used.
func (t *table[T]) vacant(id string) error {
	switch found, known := t.rows[id]; {
	case !known:
		return nil
	case found == nil:
		return Pruned(id)
	default:
		return ErrBehind
	}
}

func (t *table[T]) list(q Query, match func(*T) bool) ([]T, error) {
	ids, walk := t.order, slices.All[[]string]
	if q.After != "" {
		if _, err := t.get(q.After); err != nil {
			return nil, err
		}
		if i := slices.Index(ids, q.After); q.Newest {
			ids = ids[:i]
		} else {
			ids = ids[i+1:]
		}
	}
	if q.Newest {
		walk = slices.Backward
	}
	var rows []T
	for _, id := range walk(ids) {
		if row := t.rows[id]; row != nil && match(row) {
			if rows = append(rows, *row); len(rows) == q.Limit {
				break
			}
		}
	}
	return rows, nil
}

// Commit implements [Store].
func (m *Memory) Commit(_ context.Context, changes ...Change) error {
	m.mu.Lock()
	defer m.mu.Unlock()
	for _, change := range changes {
		if err := m.admit(change); err != nil {
			return err
		}
	}
	if m.records == nil {
		m.records, m.callsOf, m.totals = map[string][]Record{}, map[string][]string{}, map[string]map[string]Total{}
	}
	for _, charge := range Charges(changes) {
		if m.totals[charge.Period] == nil {
			m.totals[charge.Period] = map[string]Total{}
		}
		before := m.totals[charge.Period][charge.ID()]
		charge.Micros, charge.Unpriced = charge.Micros+before.Micros, charge.Unpriced+before.Unpriced
		m.totals[charge.Period][charge.ID()] = charge.Total
	}
	for _, change := range changes {
		id, head := change.Head.ID, change.Head
		if old := m.heads.rows[id]; old != nil && old.Holder != "" && old.Holder == head.Holder && old.Due.After(head.Due) {
			head.Due = old.Due
		}
		m.heads.put(id, head)
		m.records[id] = append(m.records[id], change.Records...)
		m.feed = slices.Grow(m.feed, len(change.Records))
		for _, rec := range change.Records {
			m.feed = append(m.feed, place{id, rec.Seq})
		}
		for _, c := range change.Added {
			m.callsOf[id] = append(m.callsOf[id], c.ID)
			m.calls.put(c.ID, c)
		}
		for _, c := range change.Changed {
			m.calls.put(c.ID, c)
		}
	}
	return nil
}

func (m *Memory) admit(change Change) error {
	if change.Base() != len(m.records[change.Head.ID]) {
		return ErrBehind
	}
	if change.Base() == 0 {
		if err := m.heads.vacant(change.Head.ID); err != nil {
			return err
		}
	}
	for _, c := range change.Added {
		if err := m.calls.vacant(c.ID); err != nil {
			return err
		}
	}
	for _, charge := range change.Charges {
		if m.totals[charge.Period][charge.ID()].Micros > charge.Ceiling {
			return ErrOver
		}
	}
	return nil
}

// Totals implements [Store].
func (m *Memory) Totals(_ context.Context, app string, a Account, allParts bool) (found []Total, _ error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if total, ok := m.totals[a.Period][(&Total{App: app, Account: a}).ID()]; ok && !allParts {
		return []Total{total}, nil
	} else if !allParts {
		return nil, nil
	}
	for _, total := range m.totals[a.Period] {
		if total.App == app && total.Budget == a.Budget {
			found = append(found, total)
		}
	}
	return found, nil
}

// Renew implements [Store].
func (m *Memory) Renew(_ context.Context, run, holder string, due time.Time) (bool, error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	head := m.heads.rows[run]
	if head == nil || head.Holder != holder {
		return false, nil
	}
	head.Due = due
	return true, nil
}

// Postpone implements [Store].
func (m *Memory) Postpone(_ context.Context, seen Head, due time.Time) (bool, error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	head := m.heads.rows[seen.ID]
	if head == nil || head.Len != seen.Len || !head.Due.Equal(seen.Due) {
		return false, nil
	}
	head.Due = due
	return true, nil
}

// Head implements [Store].
func (m *Memory) Head(_ context.Context, run string) (Head, error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.heads.get(run)
}

// Call implements [Store].
func (m *Memory) Call(_ context.Context, id string) (Call, error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.calls.get(id)
}

// Records implements [Store].
func (m *Memory) Records(_ context.Context, run string, after, upTo int) ([]Record, error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	records := m.records[run]
	upTo = min(upTo, len(records))
	return slices.Clone(records[min(after, upTo):upTo]), nil
}

// Heads implements [Store].
func (m *Memory) Heads(_ context.Context, q Query) ([]Head, error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.heads.list(q, q.MatchesHead)
}

// Calls implements [Store].
func (m *Memory) Calls(_ context.Context, q Query) ([]Call, error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	calls := m.calls
	if q.Run != "" && q.After == "" {
		calls.order = m.callsOf[q.Run]
	}
	return calls.list(q, q.MatchesCall)
}

// CountHeads implements [Store].
func (m *Memory) CountHeads(ctx context.Context, q Query) (int, error) {
	q.After = ""
	heads, err := m.Heads(ctx, q)
	return len(heads), err
}

// CountCalls implements [Store].
func (m *Memory) CountCalls(ctx context.Context, q Query) (int, error) {
	q.After = ""
	calls, err := m.Calls(ctx, q)
	return len(calls), err
}

// FeedEnd implements [Store].
func (m *Memory) FeedEnd(context.Context) (int64, error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	return int64(len(m.feed)), nil
}

// Feed implements [Store].
func (m *Memory) Feed(_ context.Context, after, upTo int64, q Query) (records []Record, _ error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	for i := after; i < min(upTo, int64(len(m.feed))) && (q.Limit == 0 || len(records) < q.Limit); i++ {
		at := m.feed[i]
		if head := m.heads.rows[at.run]; head != nil && q.MatchesHead(head) {
			rec := m.records[at.run][at.seq-1]
			rec.Pos = i + 1
			records = append(records, rec)
		}
	}
	return records, nil
}

// Due implements [Store].
func (m *Memory) Due(_ context.Context, by time.Time, q Query) ([]Head, error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	heads, err := m.heads.list(Query{}, func(h *Head) bool { return h.IsDue(by) && q.MatchesHead(h) })
	slices.SortStableFunc(heads, func(a, b Head) int { return a.Due.Compare(b.Due) })
	if q.Limit > 0 && len(heads) > q.Limit {
		heads = heads[:q.Limit]
	}
	return heads, err
}

// Snapshot implements [Store]. Writers wait for it, which spares a copy. The view has no shelf.
func (m *Memory) Snapshot(_ context.Context, read func(Store) error) error {
	m.mu.Lock()
	defer m.mu.Unlock()
	return read(&Memory{heads: m.heads, calls: m.calls, records: m.records, callsOf: m.callsOf, totals: m.totals, feed: m.feed})
}

// Orphans implements [Store]. Nothing outside can damage memory, so there are none.
func (m *Memory) Orphans(context.Context) ([]string, error) { return nil, nil }

// Prune implements [Store].
func (m *Memory) Prune(_ context.Context, run string, length int) error {
	m.mu.Lock()
	defer m.mu.Unlock()
	if length == 0 || len(m.records[run]) != length {
		return ErrBehind
	}
	for _, id := range m.callsOf[run] {
		m.calls.rows[id] = nil
	}
	delete(m.callsOf, run)
	m.heads.rows[run] = nil
	delete(m.records, run)
	delete(m.totals, run)
	return nil
}

// Close implements [Store]. It does nothing.
func (m *Memory) Close() error { return nil }
