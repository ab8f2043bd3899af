// Package sqlstore is the SQL that SQLite and PostgreSQL share, as a
// [journal.Store]. It knows no approval rules.
package sqlstore

import (
	"context"
	"database/sql"
	"time"

	"github.com/signoff-go/signoff/internal/journal"
)

// A Dialect holds what differs between the databases.
type Dialect struct {
	// Serial is the type of a rising primary key, and Lasting what keeps one from being used
	// again once its row is deleted. ID is the type of text which is compared by its bytes.
	Serial, Lasting, ID string
	// HasVersionTable is a query for whether signoff_version exists.
	HasVersionTable string
	// OneWriter queues this process's writes, so that they do not spin on a
	// lock that covers the whole database.
	OneWriter bool
	// Where commits can end in another order than they took their positions in the
	// feed, Announce is a statement that each runs first, and Announced a query for
	// the position that all those under way will come after, or NULL if there are none.
	Announce, Announced string
	// OnReady, if set, joins each commit that leaves a run ready, and OnPrune
	// each that deletes one.
	OnReady func(ctx context.Context, tx *sql.Tx, head *journal.Head) error
	OnPrune func(ctx context.Context, tx *sql.Tx, run string) error
}

// A Store keeps runs in a SQL database.
type Store struct {
	db      *sql.DB
	dialect Dialect
	writer  chan struct{}
}

// New returns a store on db, which it will close. Its schema must be current
// before it is used.
func New(db *sql.DB, dialect Dialect) *Store {
	return &Store{db: db, dialect: dialect, writer: make(chan struct{}, 1)}
}

// Now implements [journal.Shelf].
func (s *Store) Now() time.Time { return journal.LocalTime() }

// Close implements [journal.Store].
func (s *Store) Close() error { return s.db.Close() }

type querier interface {
	QueryRowContext(ctx context.Context, query string, args ...any) *sql.Row
}

// write runs f in a transaction.
func (s *Store) write(ctx context.Context, f func(*sql.Tx) error) error {
	if s.dialect.OneWriter {
		select {
		case s.writer <- struct{}{}:
			defer func() { <-s.writer }()
		case <-ctx.Done():
			return ctx.Err()
		}
	}
	tx, err := s.db.BeginTx(ctx, nil)
	if err != nil {
		return err
	}
	defer func() { _ = tx.Rollback() }()
	if err := f(tx); err != nil {
		return err
	}
	return tx.Commit()
}
