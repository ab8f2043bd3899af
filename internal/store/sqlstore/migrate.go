package sqlstore

import (
	"context"
	"database/sql"
	"embed"
	"fmt"
	"io/fs"
	"strings"

	"github.com/signoff-go/signoff/internal/journal"
)

// A released migration is never edited; a change to the schema is a new file.
//
//go:embed migrations/*.sql
var migrations embed.FS

// Latest is the number of the last migration.
const Latest = 2

// Migrate brings the schema up to date in one transaction, so that it is never
// half made. That transaction must keep out other processes that migrate,
// by itself or through the dialect's BeginMigration. A newer schema is refused untouched.
func (s *Store) Migrate(ctx context.Context) error {
	names, err := fs.Glob(migrations, "migrations/*.sql")
	if err != nil {
		return err
	}
	return s.writeAfter(ctx, s.dialect.BeginMigration, func(tx *sql.Tx) error {
		if _, err := tx.ExecContext(ctx, "CREATE TABLE IF NOT EXISTS signoff_version (version INTEGER PRIMARY KEY)"); err != nil {
			return err
		}
		version, err := s.version(ctx, tx)
		if err != nil {
			return err
		}
		types := strings.NewReplacer("{serial}", s.dialect.Serial, "{lasting}", s.dialect.Lasting, "{id}", s.dialect.ID)
		for i := version; i < len(names); i++ {
			script, err := migrations.ReadFile(names[i])
			if err != nil {
				return err
			}
			done := fmt.Sprintf("INSERT INTO signoff_version VALUES (%d);", i+1)
			if _, err := tx.ExecContext(ctx, types.Replace(string(script))+done); err != nil {
				return fmt.Errorf("%s: %w", names[i], err)
			}
		}
		return nil
	})
}

// Version returns the version of the schema, which is 0 if there is none. One
// that is newer than [Latest] is an error.
func (s *Store) Version(ctx context.Context) (int, error) { return s.version(ctx, s.reader) }

func (s *Store) version(ctx context.Context, q querier) (int, error) {
	var exists bool
	if err := q.QueryRowContext(ctx, s.dialect.HasVersionTable).Scan(&exists); err != nil || !exists {
		return 0, err
	}
	var version int
	if err := q.QueryRowContext(ctx, "SELECT coalesce(max(version), 0) FROM signoff_version").Scan(&version); err != nil {
		return 0, err
	}
	if version > Latest {
		return 0, newerSchema(version)
	}
	return version, nil
}

// stillCurrent is a condition for a write. It fails once a newer signoff has upgraded the schema.
var stillCurrent = fmt.Sprintf("NOT EXISTS (SELECT 1 FROM signoff_version WHERE version > %d)", Latest)

// A newerSchema is the error of a database with this version.
type newerSchema int

func (v newerSchema) Error() string {
	return fmt.Sprintf("the ledger's schema has version %d, and this signoff knows up to %d; upgrade signoff", int(v), Latest)
}

func (newerSchema) Unwrap() []error { return []error{journal.ErrNewer, journal.ErrInvalid} }
