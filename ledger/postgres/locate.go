package postgres

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/jackc/pgx/v5"

	"github.com/signoff-go/signoff/internal/store/sqlstore"
)

const (
	defaultSchema = "signoff"
	maxSchemaName = 46
)

// A location is where a ledger is or will be, and how it is reached.
type location struct {
	schema string
	// pooled means that a pooler is in between. Its mode cannot be told for certain,
	// so it is taken to change sessions between any two transactions.
	pooled bool
}

// A survey is what a database says about the places where a ledger may be.
type survey struct {
	pooled bool
	// wanted is the first usable schema of the search path, and fallback the one that a
	// session has when it is given no path. Either is empty if there is none.
	wanted, fallback string
	// ledgers are the schemas that hold one.
	ledgers []string
	// seesRiver means that the search path leads to River's tables.
	seesRiver bool
}

// locate finds the ledger that an address means. It writes nothing.
func locate(ctx context.Context, config *pgx.ConnConfig, path searchPath, access access) (location, error) {
	s, err := takeSurvey(ctx, config, cmp.Or(path.list, defaultSchema))
	if err != nil {
		return location{}, err
	}
	schema, err := s.choose(path)
	switch {
	case err != nil:
	case s.pooled && access != readOnly && schema != "" && !plainName().MatchString(strings.ToLower(schema)):
		err = fmt.Errorf("through a pooler, River takes only letters, digits and _ in a schema's name; rename %q, or connect directly", schema)
	case s.hasLedger(schema):
	case access != create:
		err = sqlstore.ErrNoLedger
	case schema == "":
		err = errors.New("no schema in its search_path exists; create one")
	case len(schema) > maxSchemaName:
		err = fmt.Errorf("its schema's name has over %d bytes, which leaves no room for River's channels; use a shorter one", maxSchemaName)
	case s.seesRiver:
		// A worker's upkeep of the queue would delete and discard another program's jobs.
		err = errors.New("its search_path leads to another program's River tables; give the ledger a schema of its own")
	}
	return location{schema: schema, pooled: s.pooled}, err
}

func takeSurvey(ctx context.Context, config *pgx.ConnConfig, path string) (survey, error) {
	var s survey
	config = config.Copy()
	config.DefaultQueryExecMode = pgx.QueryExecModeExec // which any pooler can pass on
	conn, err := pgx.ConnectConfig(ctx, config)
	if err != nil {
		return s, err
	}
	defer conn.Close(context.WithoutCancel(ctx))
	err = pgx.BeginTxFunc(ctx, conn, pgx.TxOptions{IsoLevel: pgx.ReadCommitted, AccessMode: pgx.ReadOnly}, func(tx pgx.Tx) error {
		var process uint32
		if err := tx.QueryRow(ctx, "SELECT pg_backend_pid(), coalesce(current_schema(), '')").Scan(&process, &s.fallback); err != nil {
			return err
		}
		// A pooler greets its client before it has picked a session, so it makes up a process id.
		s.pooled = process != conn.PgConn().PID()
		if _, err := tx.Exec(ctx, "SELECT set_config('search_path', $1, true)", path); err != nil {
			return err
		}
		// One statement sees a ledger that is being created either with its queue or before it.
		return tx.QueryRow(ctx, `SELECT coalesce(current_schema(), ''),
			ARRAY(SELECT schemaname::text FROM pg_tables WHERE tablename = 'signoff_version'),
			EXISTS (SELECT 1 FROM pg_tables WHERE tablename = 'river_job' AND schemaname = ANY (current_schemas(false)))`,
		).Scan(&s.wanted, &s.ledgers, &s.seesRiver)
	})
	// The default schema is created on demand. A ledger that this user may not use
	// must fail as forbidden, and not pass for absent.
	first, _, _ := strings.Cut(path, ",")
	if path == defaultSchema || s.hasLedger(first) && plainName().MatchString(first) {
		s.wanted = first
	}
	return s, err
}

func (s *survey) hasLedger(schema string) bool { return slices.Contains(s.ledgers, schema) }

// choose returns the schema to use. Version 1 sent the search path as a start-up
// parameter, which a pooler could drop, and overrode one among the options. So
// the same address may have put its ledger elsewhere, and that must not be left
// behind unnoticed.
func (s *survey) choose(path searchPath) (string, error) {
	found := s.hasLedger(s.wanted)
	if path.explicit && (found || !s.pooled) {
		return s.wanted, nil
	}
	if s.pooled && path.list == "" && !found && s.hasLedger(s.fallback) {
		return s.fallback, nil
	}
	var others []string
	// A direct connection that started a new ledger would hide the one that the pooler's clients use.
	if s.pooled || !found {
		others = append(others, s.fallback)
	}
	if !path.explicit {
		others = append(others, defaultSchema)
	}
	for _, other := range others {
		if other != s.wanted && s.hasLedger(other) {
			return "", s.ambiguity(other)
		}
	}
	return s.wanted, nil
}

func (s *survey) ambiguity(other string) error {
	var otherwise string
	switch {
	case s.wanted == "":
	case s.hasLedger(s.wanted):
		otherwise = fmt.Sprintf(", or %s for the one in %q", settingFor(s.wanted), s.wanted)
	case s.pooled:
		otherwise = fmt.Sprintf(", or start a second ledger by connecting once without the pooler, with %s", settingFor(s.wanted))
	default:
		otherwise = fmt.Sprintf(", or %s to start a second ledger", settingFor(s.wanted))
	}
	return fmt.Errorf("the schema %q holds a ledger, which an earlier signoff may have used for this address; write %s in the address to go on with it%s", other, settingFor(other), otherwise)
}
