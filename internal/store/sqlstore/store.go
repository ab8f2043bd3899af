// Package sqlstore is the SQL that SQLite and PostgreSQL share, as a
// [journal.Store]. It knows no approval rules.
package sqlstore

import (
	"context"
	"database/sql"
	"time"

	"github.com/signoff-go/signoff/internal/errkind"
	"github.com/signoff-go/signoff/internal/journal"
)

// A Dialect holds what differs between the databases.
type Dialect struct {
	// Serial is the type of a rising primary key, and Lasting what keeps one from being used
	// again once its row is deleted. ID is the type of text which is compared by its bytes.
	Serial, Lasting, ID string
	// HasVersionTable is a query for whether signoff_version exists.
	HasVersionTable string
	// Schema, if set, is the quoted name that queries outside a transaction put
	// before each table's.
	Schema string
	// BeginWrite and BeginSnapshot are scripts, with a semicolon after each statement,
	// that start those transactions. They must put Schema on the search path.
	BeginWrite, BeginSnapshot string
	// BeginMigration is a statement that a migration runs next.
	BeginMigration string
	// Where writers can work side by side, ExcludeWriters is a script with which a migration
	// waits for those under way, and holds off the rest until it ends. Every write first runs
	// a statement that it blocks: Announce for a commit, and AwaitMigration for any other.
	ExcludeWriters, AwaitMigration string
	// PlanAnew, if set, is a first argument that has a query planned for its own values.
	PlanAnew any
	// Now, if set, replaces this machine's clock.
	Now func() time.Time
	// OneWriter queues this process's writes, so that they do not spin on a
	// lock that covers the whole database, and groups its commits.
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
	db *sql.DB
	// reader runs queries: on db, or in a snapshot's transaction.
	reader   querier
	dialect  Dialect
	writer   chan struct{}
	queue    commitQueue
	readOnly bool
}

// New returns a store on db, which it will close. Its schema must be current
// before it is written to.
func New(db *sql.DB, dialect Dialect) *Store {
	s := &Store{db: db, reader: db, dialect: dialect, writer: make(chan struct{}, 1)}
	if dialect.Schema != "" {
		s.reader = inSchema(db, dialect.Schema)
	}
	return s
}

// NewReadOnly returns a store that refuses every write. Its schema may be older.
func NewReadOnly(db *sql.DB, dialect Dialect) *Store {
	s := New(db, dialect)
	s.readOnly = true
	return s
}

// Errors of opening and writing.
var (
	ErrNoLedger = errkind.Errorf(journal.ErrNotFound, "there is no ledger there")
	ErrReadOnly = errkind.Errorf(journal.ErrInvalid, "it was opened read-only; open it with Open or OpenExisting to change it")
)

// Now implements [journal.ItemStore].
func (s *Store) Now() time.Time {
	if s.dialect.Now != nil {
		return s.dialect.Now()
	}
	return journal.LocalTime()
}

// Close implements [journal.Store].
func (s *Store) Close() error { return s.db.Close() }

// Snapshot implements [journal.Store].
func (s *Store) Snapshot(ctx context.Context, read func(journal.Store) error) error {
	tx, err := begin(ctx, s.db, &sql.TxOptions{ReadOnly: true}, s.dialect.BeginSnapshot)
	if err != nil {
		return readFailed(err)
	}
	defer func() { _ = tx.Rollback() }()
	return read(viewOf(tx, s.dialect))
}

// viewOf returns a store that only reads, within a transaction.
func viewOf(tx *sql.Tx, dialect Dialect) *Store {
	return &Store{reader: tx, dialect: dialect, readOnly: true}
}

// write runs f in a transaction, unless the schema has been upgraded.
func (s *Store) write(ctx context.Context, f func(*sql.Tx) error) error {
	return s.writeAfter(ctx, s.dialect.AwaitMigration, func(tx *sql.Tx) error {
		if _, err := s.version(ctx, tx); err != nil {
			return err
		}
		return f(tx)
	})
}

// writeAfter is [Store.transact], once it is this caller's turn to write.
func (s *Store) writeAfter(ctx context.Context, statement string, f func(*sql.Tx) error) error {
	if s.readOnly {
		return ErrReadOnly
	}
	if s.dialect.OneWriter {
		select {
		case s.writer <- struct{}{}:
			defer func() { <-s.writer }()
		case <-ctx.Done():
			return ctx.Err()
		}
	}
	return s.transact(ctx, s.db, statement, f)
}

// transact runs a statement and then f in a transaction. The statement shares
// a round trip with the dialect's BeginWrite.
func (s *Store) transact(ctx context.Context, db beginner, statement string, f func(*sql.Tx) error) error {
	tx, err := begin(ctx, db, nil, s.dialect.BeginWrite+statement)
	if err != nil {
		return err
	}
	defer func() { _ = tx.Rollback() }()
	if err := f(tx); err != nil {
		return err
	}
	return tx.Commit()
}

// A beginner is a database or one of its connections.
type beginner interface {
	BeginTx(context.Context, *sql.TxOptions) (*sql.Tx, error)
}

// begin starts a transaction and runs a script in it, if there is one.
func begin(ctx context.Context, db beginner, options *sql.TxOptions, script string) (*sql.Tx, error) {
	tx, err := db.BeginTx(ctx, options)
	if err != nil || script == "" {
		return tx, err
	}
	if _, err := tx.ExecContext(ctx, script); err != nil {
		_ = tx.Rollback()
		return nil, err
	}
	return tx, nil
}
