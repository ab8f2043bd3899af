// Package memory keeps a ledger in the memory of one process.
package memory

import (
	"context"
	"slices"
	"sync"
	"time"

	"github.com/signoff-go/signoff/internal/journal"
)

// Store is a [journal.Store] that lasts as long as its process. The zero value is
// empty and ready.
type Store struct {
	mu      sync.Mutex
	heads   table[journal.Head]
	calls   table[journal.Call]
	records map[string][]journal.Record
	callsOf map[string][]string                 // ids, by run
	runsOf  map[string][]string                 // ids, by conversation
	totals  map[string]map[string]journal.Total // by period, then by id
	feed    []place
	costs   map[string]map[string]journal.Cost // by run, then by name
	// likeness holds, by id, that of each call which a query has asked about since it last changed.
	likeness map[string]string
	itemStore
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
	found, known := t.rows[id]
	switch {
	case !known:
		return row, journal.NotFound(id)
	case found == nil:
		return row, journal.Pruned(id)
	default:
		return *found, nil
	}
}

// checkUnused returns an error unless the id was never used.
func (t *table[T]) checkUnused(id string) error {
	found, known := t.rows[id]
	switch {
	case !known:
		return nil
	case found == nil:
		return journal.Pruned(id)
	default:
		return journal.ErrBehind
	}
}

func (t *table[T]) list(q journal.Query, match func(*T) bool) ([]T, error) {
	ids, walk := t.order, slices.All[[]string]
	if q.After != "" {
		if _, err := t.get(q.After); err != nil {
			return nil, err
		}
		i := slices.Index(ids, q.After)
		if q.Newest {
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
		row := t.rows[id]
		if row == nil || !match(row) {
			continue
		}
		rows = append(rows, *row)
		if len(rows) == q.Limit {
			break
		}
	}
	return rows, nil
}

// Commit implements [journal.Store].
func (m *Store) Commit(_ context.Context, changes ...journal.Change) error {
	m.mu.Lock()
	defer m.mu.Unlock()
	for _, change := range changes {
		if err := m.checkChange(change); err != nil {
			return err
		}
	}
	if m.records == nil {
		m.records, m.callsOf, m.totals = map[string][]journal.Record{}, map[string][]string{}, map[string]map[string]journal.Total{}
	}
	for _, charge := range journal.Charges(changes) {
		if m.totals[charge.Period] == nil {
			m.totals[charge.Period] = map[string]journal.Total{}
		}
		before := m.totals[charge.Period][charge.ID()]
		charge.Micros, charge.Unpriced = charge.Micros+before.Micros, charge.Unpriced+before.Unpriced
		m.totals[charge.Period][charge.ID()] = charge.Total
	}
	for _, change := range changes {
		id, head := change.Head.ID, change.Head
		old := m.heads.rows[id]
		sameHolder := old != nil && old.Holder != "" && old.Holder == head.Holder
		if sameHolder && old.Due.After(head.Due) { // a heartbeat has moved the lease meanwhile
			head.Due = old.Due
		}
		if key := head.ConversationKey(); key != "" && old == nil {
			if m.runsOf == nil {
				m.runsOf = map[string][]string{}
			}
			m.runsOf[key] = append(m.runsOf[key], id)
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
			delete(m.likeness, c.ID)
		}
		m.putCosts(change.Costs())
	}
	return nil
}

// checkChange returns why a change cannot be committed, if it cannot.
func (m *Store) checkChange(change journal.Change) error {
	if change.Base() != len(m.records[change.Head.ID]) {
		return journal.ErrBehind
	}
	if change.Base() == 0 {
		if err := m.heads.checkUnused(change.Head.ID); err != nil {
			return err
		}
	}
	for _, c := range change.Added {
		if err := m.calls.checkUnused(c.ID); err != nil {
			return err
		}
	}
	for _, charge := range change.Charges {
		if m.totals[charge.Period][charge.ID()].Micros > charge.Ceiling {
			return journal.ErrOver
		}
	}
	return nil
}

// Totals implements [journal.Store].
func (m *Store) Totals(_ context.Context, app string, a journal.Account, allParts bool) (found []journal.Total, _ error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if !allParts {
		total, charged := m.totals[a.Period][(&journal.Total{App: app, Account: a}).ID()]
		if charged {
			found = append(found, total)
		}
		return found, nil
	}
	for _, total := range m.totals[a.Period] {
		if total.App == app && total.Budget == a.Budget {
			found = append(found, total)
		}
	}
	return found, nil
}

// Renew implements [journal.Store].
func (m *Store) Renew(_ context.Context, run, holder string, due time.Time) (bool, error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	head := m.heads.rows[run]
	if head == nil || head.Holder != holder {
		return false, nil
	}
	head.Due = due
	return true, nil
}

// Postpone implements [journal.Store].
func (m *Store) Postpone(_ context.Context, seen journal.Head, due time.Time) (bool, error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	head := m.heads.rows[seen.ID]
	if head == nil || head.Len != seen.Len || !head.Due.Equal(seen.Due) {
		return false, nil
	}
	head.Due = due
	return true, nil
}

// Head implements [journal.Store].
func (m *Store) Head(_ context.Context, run string) (journal.Head, error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.heads.get(run)
}

// Call implements [journal.Store].
func (m *Store) Call(_ context.Context, id string) (journal.Call, error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.calls.get(id)
}

// Records implements [journal.Store].
func (m *Store) Records(_ context.Context, run string, after, upTo int) ([]journal.Record, error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	records := m.records[run]
	upTo = min(upTo, len(records))
	return slices.Clone(records[min(after, upTo):upTo]), nil
}

// Heads implements [journal.Store].
func (m *Store) Heads(_ context.Context, q journal.Query) ([]journal.Head, error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	heads := m.heads
	if q.Conversation != "" {
		heads.order = m.runsOf[q.Conversation]
	}
	return heads.list(q, q.MatchesHead)
}

// Calls implements [journal.Store].
func (m *Store) Calls(_ context.Context, q journal.Query) ([]journal.Call, error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	calls := m.calls
	if q.Run != "" && q.After == "" {
		calls.order = m.callsOf[q.Run]
	}
	if q.Likeness == "" {
		return calls.list(q, q.MatchesCall)
	}
	like := q.Likeness
	q.Likeness = ""
	return calls.list(q, func(c *journal.Call) bool { return c.Begun() && m.likenessOf(c) == like && q.MatchesCall(c) })
}

// likenessOf remembers what it computes, since that takes parsing the call's arguments.
func (m *Store) likenessOf(c *journal.Call) string {
	if m.likeness[c.ID] == "" {
		if m.likeness == nil {
			m.likeness = map[string]string{}
		}
		m.likeness[c.ID] = c.Likeness()
	}
	return m.likeness[c.ID]
}

// CountHeads implements [journal.Store].
func (m *Store) CountHeads(ctx context.Context, q journal.Query) (int, error) {
	q.After = ""
	heads, err := m.Heads(ctx, q)
	return len(heads), err
}

// CountCalls implements [journal.Store].
func (m *Store) CountCalls(ctx context.Context, q journal.Query) (int, error) {
	q.After = ""
	calls, err := m.Calls(ctx, q)
	return len(calls), err
}

// FeedEnd implements [journal.Store].
func (m *Store) FeedEnd(context.Context) (int64, error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	return int64(len(m.feed)), nil
}

// Feed implements [journal.Store].
func (m *Store) Feed(_ context.Context, after, upTo int64, q journal.Query) (records []journal.Record, _ error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	for i := after; i < min(upTo, int64(len(m.feed))) && (q.Limit == 0 || len(records) < q.Limit); i++ {
		at := m.feed[i]
		head := m.heads.rows[at.run]
		if head != nil && q.MatchesHead(head) {
			rec := m.records[at.run][at.seq-1]
			rec.Pos = i + 1
			records = append(records, rec)
		}
	}
	return records, nil
}

// Due implements [journal.Store].
func (m *Store) Due(_ context.Context, by time.Time, q journal.Query) ([]journal.Head, error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	heads, err := m.heads.list(journal.Query{}, func(h *journal.Head) bool { return h.IsDue(by) && q.MatchesHead(h) })
	slices.SortStableFunc(heads, func(a, b journal.Head) int { return a.Due.Compare(b.Due) })
	if q.Limit > 0 && len(heads) > q.Limit {
		heads = heads[:q.Limit]
	}
	return heads, err
}

// Snapshot implements [journal.Store]. Writers wait for it, which spares a copy. The view has no items.
func (m *Store) Snapshot(_ context.Context, read func(journal.Store) error) error {
	m.mu.Lock()
	defer m.mu.Unlock()
	return read(&Store{heads: m.heads, calls: m.calls, records: m.records, callsOf: m.callsOf, runsOf: m.runsOf, totals: m.totals, feed: m.feed, costs: m.costs})
}

// Version implements [journal.Store]. Memory holds only what this process wrote.
func (m *Store) Version(context.Context) (int, error) { return journal.Format, nil }

// Orphans implements [journal.Store]. Nothing outside can damage memory, so there are none.
func (m *Store) Orphans(context.Context) ([]string, error) { return nil, nil }

// Prune implements [journal.Store].
func (m *Store) Prune(_ context.Context, run string, length int) error {
	m.mu.Lock()
	defer m.mu.Unlock()
	if length == 0 || len(m.records[run]) != length {
		return journal.ErrBehind
	}
	for _, id := range m.callsOf[run] {
		m.calls.rows[id] = nil
		delete(m.likeness, id)
	}
	delete(m.callsOf, run)
	m.heads.rows[run] = nil
	delete(m.records, run)
	delete(m.totals, run)
	for name, cost := range m.costs[run] {
		m.costs[run][name] = cost.AfterPruning()
	}
	return nil
}

// Close implements [journal.Store]. It does nothing.
func (m *Store) Close() error { return nil }
