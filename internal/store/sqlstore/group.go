package sqlstore

import (
	"context"
	"database/sql"
	"errors"
	"slices"
	"sync"

	"github.com/signoff-go/signoff/internal/journal"
)

// This file is group commit, for a database with one writer. The commits that queue up behind
// one write all go into the next transaction, and so share its pages and its sync. Each still
// returns only once it is on disk.

// maxGroup bounds how long a group keeps other processes from writing.
const maxGroup = 64

type queuedCommit struct {
	changes []journal.Change
	done    chan error // has room for the one result
}

type commitQueue struct {
	mu      sync.Mutex
	waiting []*queuedCommit
}

func (q *commitQueue) add(c *queuedCommit) {
	q.mu.Lock()
	defer q.mu.Unlock()
	q.waiting = append(q.waiting, c)
}

// take removes c and the oldest others, up to n in all. It returns none if c has been taken already.
func (q *commitQueue) take(c *queuedCommit, n int) []*queuedCommit {
	q.mu.Lock()
	defer q.mu.Unlock()
	i := slices.Index(q.waiting, c)
	if i < 0 {
		return nil
	}
	q.waiting = slices.Delete(q.waiting, i, i+1)
	others := min(n-1, len(q.waiting))
	group := append([]*queuedCommit{c}, q.waiting[:others]...)
	q.waiting = slices.Delete(q.waiting, 0, others)
	return group
}

// commitInGroup queues a commit, and returns once this caller or another has written it.
func (s *Store) commitInGroup(ctx context.Context, changes []journal.Change) error {
	c := &queuedCommit{changes, make(chan error, 1)}
	s.queue.add(c)
	select {
	case err := <-c.done:
		return err
	case s.writer <- struct{}{}:
		defer func() { <-s.writer }()
		s.leadGroup(ctx, c)
	case <-ctx.Done():
		s.withdraw(c, ctx.Err())
	}
	return <-c.done
}

// withdraw ends a commit with an error, unless a group has taken it.
func (s *Store) withdraw(c *queuedCommit, err error) {
	if s.queue.take(c, 1) != nil {
		c.done <- err
	}
}

// leadGroup writes a commit and those that wait with it. The caller has the turn to write.
func (s *Store) leadGroup(ctx context.Context, c *queuedCommit) {
	conn, err := s.db.Conn(ctx)
	if err != nil {
		s.withdraw(c, err)
		return
	}
	defer conn.Close()
	group := s.queue.take(c, maxGroup)
	defer abandon(group)
	// One member's deadline must not fail the others. Waiting for the lock has a bound of its own.
	s.writeGroup(context.WithoutCancel(ctx), conn, group)
}

var errAbandoned = errors.New("the write that it was part of panicked")

// abandon ends the commits that a panic has left without a result. One of them would otherwise take
// the turn to write, and keep it for ever. The others read only their first result.
func abandon(group []*queuedCommit) {
	for _, c := range group {
		select {
		case c.done <- errAbandoned:
		default:
		}
	}
}

// writeGroup gives each commit the result that it would have had alone, in this order.
func (s *Store) writeGroup(ctx context.Context, db beginner, group []*queuedCommit) {
	for len(group) > 0 {
		refused := -1
		err := s.transact(ctx, db, s.dialect.Announce, func(tx *sql.Tx) error {
			for i, c := range group {
				if err := s.applyAll(ctx, tx, c.changes); err != nil {
					refused = i
					return err
				}
			}
			return nil
		})
		switch {
		case refused < 0: // the result is the transaction's
			for _, c := range group {
				c.done <- err
			}
			return
		case refused == 0:
			group[0].done <- err
			group = group[1:]
		default: // it may have been refused because of those before it, which have been rolled back
			s.writeGroup(ctx, db, group[:refused])
			group = group[refused:]
		}
	}
}
