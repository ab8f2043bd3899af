package sqlstore

import (
	"context"
	"database/sql"
	"embed"
	"fmt"
	"strings"

	"github.com/signoff-go/signoff/internal/journal"
)

// Latest is the version of the schema after the last migration. It rises with the format even if
// no table changes. A decision reads no events, so only the version keeps an older process from
// rewriting rows that it does not fully understand.
const Latest = journal.Format

// migrations lists the steps that lead to each version of the schema, from 1.
//
// A released migration is never edited, with one exception. rebuildRows runs today's code,
// which fits only today's tables, so it must be the last step of all. A new migration takes
// it over from the one before.
var migrations = [Latest][]step{
	{script("001_ledger.sql")},
	{addWriterFormat, script("002_costs.sql"), script("002_conversations.sql"), script("002_grants.sql"), script("002_times.sql"), rebuildRows},
}

// A step is one part of a migration, in SQL or in Go.
type step func(context.Context, *upgrade) error

// An upgrade is the transaction that takes a database through all the migrations that it lacks.
type upgrade struct {
	tx      *sql.Tx
	dialect Dialect
	// from is the version that the database had, or 0 if it is new.
	from int
}

//go:embed migrations/*.sql
var scripts embed.FS

// script returns the step that runs a file of SQL, with the dialect's types filled in.
func script(name string) step {
	return func(ctx context.Context, u *upgrade) error {
		text, err := scripts.ReadFile("migrations/" + name)
		if err != nil {
			return err
		}
		types := strings.NewReplacer("{serial}", u.dialect.Serial, "{lasting}", u.dialect.Lasting, "{id}", u.dialect.ID)
		_, err = u.tx.ExecContext(ctx, types.Replace(string(text)))
		return err
	}
}

// addWriterFormat adds the column in which each commit notes its [journal.Format].
//
// A signoff of format 1 looks at the version only when it starts. If one is still running, it
// would write rows that lack what today's fold has. It leaves this column empty, so a
// constraint refuses its commits, and the constraint's name is the error that it shows.
func addWriterFormat(ctx context.Context, u *upgrade) error {
	statement := "ALTER TABLE signoff_events ADD COLUMN format INTEGER"
	if u.from == 1 {
		var last int64
		if err := u.tx.QueryRowContext(ctx, selectLastPos).Scan(&last); err != nil {
			return err
		}
		statement += fmt.Sprintf(` CONSTRAINT "the ledger was upgraded; upgrade signoff" CHECK (format IS NOT NULL OR pos <= %d)`, last)
	}
	_, err := u.tx.ExecContext(ctx, statement)
	return err
}

// Migrate brings the schema up to date in one transaction, so that it is never half made.
// That transaction must keep out other migrations and all writers, by itself or through the
// dialect's BeginMigration and ExcludeWriters. A newer schema is refused untouched.
func (s *Store) Migrate(ctx context.Context) error {
	return s.writeAfter(ctx, s.dialect.BeginMigration, func(tx *sql.Tx) error {
		if _, err := tx.ExecContext(ctx, "CREATE TABLE IF NOT EXISTS signoff_version (version INTEGER PRIMARY KEY)"); err != nil {
			return err
		}
		from, err := s.version(ctx, tx)
		if err != nil || from == Latest { // another process may have been first
			return err
		}
		if from > 0 && s.dialect.ExcludeWriters != "" {
			if _, err := tx.ExecContext(ctx, s.dialect.ExcludeWriters); err != nil {
				return err
			}
		}
		u := &upgrade{tx: tx, dialect: s.dialect, from: from}
		for version := from + 1; version <= Latest; version++ {
			if err := u.migrateTo(ctx, version); err != nil {
				return fmt.Errorf("migrating it to version %d failed, and changed nothing: %w", version, err)
			}
		}
		return nil
	})
}

func (u *upgrade) migrateTo(ctx context.Context, version int) error {
	for _, step := range migrations[version-1] {
		if err := step(ctx, u); err != nil {
			return err
		}
	}
	_, err := u.tx.ExecContext(ctx, "INSERT INTO signoff_version VALUES ($1)", version)
	return err
}
