package postgres

import (
	"context"
	"database/sql"
	"fmt"

	"github.com/jackc/pgx/v5/pgxpool"
	"github.com/jackc/pgx/v5/stdlib"
	"github.com/riverqueue/river"

	"github.com/signoff-go/signoff/internal/bridge"
	"github.com/signoff-go/signoff/internal/journal"
	"github.com/signoff-go/signoff/internal/store/sqlstore"
	"github.com/signoff-go/signoff/ledger"
)

// Open connects to the ledger at url, which is anything that pgx's pool takes,
// such as "postgres://user@host/db?pool_max_conns=10". Its tables and River's
// go in the schema "signoff", or in the first of the search_path that the url,
// its options or PGOPTIONS give.
//
// It creates or migrates them, safely beside other processes that do the same,
// and refuses a newer ledger untouched.
func Open(ctx context.Context, url string) (*ledger.Ledger, error) {
	return open(ctx, url, create)
}

// OpenExisting is like [Open], but creates no ledger. Where there is none, its
// error matches [ledger.ErrNotFound].
func OpenExisting(ctx context.Context, url string) (*ledger.Ledger, error) {
	return open(ctx, url, readWrite)
}

// OpenReadOnly connects to the ledger at url without changing it. An older ledger
// is read as it is, and every write fails. Where there is no ledger, its error
// matches [ledger.ErrNotFound].
func OpenReadOnly(ctx context.Context, url string) (*ledger.Ledger, error) {
	return open(ctx, url, readOnly)
}

// An access is what an opener may do to the database.
type access int

const (
	readOnly access = iota
	readWrite
	create
)

func open(ctx context.Context, url string, access access) (*ledger.Ledger, error) {
	config, path, err := parseAddress(url)
	if err != nil {
		return nil, err
	}
	s, err := openStore(ctx, config, path, access)
	if err != nil {
		return nil, fmt.Errorf("cannot open the ledger %q on %s: %w", config.ConnConfig.Database, config.ConnConfig.Host, err)
	}
	return bridge.Ledger(journal.New(s)), nil
}

type store struct {
	*sqlstore.Store
	access   access
	location location
	pool     *pgxpool.Pool
	clock    *clock
	inserter *river.Client[*sql.Tx]
}

func openStore(ctx context.Context, config *pgxpool.Config, path searchPath, access access) (*store, error) {
	location, err := locate(ctx, config.ConnConfig, path, access)
	if err != nil {
		return nil, err
	}
	configurePool(config, location)
	pool, err := pgxpool.NewWithConfig(context.WithoutCancel(ctx), config)
	if err != nil {
		return nil, err
	}
	clock, err := startClock(ctx, databaseTime(pool))
	if err != nil {
		pool.Close()
		return nil, err
	}
	s := &store{access: access, location: location, pool: pool, clock: clock}
	if err := s.prepare(ctx); err != nil {
		_ = s.Close()
		return nil, err
	}
	return s, nil
}

// prepare sets up the store, and its tables if it may.
func (s *store) prepare(ctx context.Context) error {
	db, newStore := stdlib.OpenDBFromPool(s.pool), sqlstore.New
	if s.access == readOnly {
		newStore = sqlstore.NewReadOnly
	}
	s.Store = newStore(db, s.dialect())
	version, err := s.Version(ctx)
	switch {
	case err != nil:
		return err
	case version == 0 && s.access != create:
		return sqlstore.ErrNoLedger
	case s.access == readOnly:
		return nil
	}
	if s.inserter, err = newInserter(db); err != nil {
		return err
	}
	return s.migrate(ctx, version)
}

func (s *store) dialect() sqlstore.Dialect {
	schema := s.location.schema
	return sqlstore.Dialect{
		Serial:          "BIGINT GENERATED ALWAYS AS IDENTITY PRIMARY KEY",
		ID:              `TEXT COLLATE "C"`,
		HasVersionTable: "SELECT EXISTS (SELECT 1 FROM pg_tables WHERE schemaname = " + literal(schema) + " AND tablename = 'signoff_version')",
		Schema:          identifier(schema),
		BeginWrite:      beginWrite(schema),
		BeginSnapshot:   beginSnapshot(schema),
		BeginMigration:  lockMigrations,
		ExcludeWriters:  excludeWriters,
		AwaitMigration:  awaitMigration,
		PlanAnew:        planAnew(s.pool.Config().ConnConfig.DefaultQueryExecMode),
		Now:             s.clock.now,
		Announce:        announce(schema),
		Announced:       announced(schema),
		OnReady:         s.enqueue,
		OnPrune:         dropJobs,
	}
}

func (s *store) Close() error {
	defer s.pool.Close()
	s.clock.stop()
	return s.Store.Close()
}
