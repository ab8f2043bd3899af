package postgres

import (
	"context"
	"strings"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"
)

// A pooler may run each transaction in another session, which other programs share. So
// the ledger depends on nothing that a session holds: each transaction makes its own
// settings, and a query outside one names the schema.

// beginWrite overrides the server's defaults where the ledger depends on them. A losing
// writer must see the winner's row, not fail; a process that is frozen in the middle of
// a commit must not keep its run locked; and an acknowledged claim must be on disk.
func beginWrite(schema string) string {
	return `SET TRANSACTION ISOLATION LEVEL READ COMMITTED;
		SET LOCAL search_path = ` + identifier(schema) + `;
		SET LOCAL idle_in_transaction_session_timeout = '10s';
		SELECT set_config('synchronous_commit', 'on', true) WHERE current_setting('synchronous_commit') = 'off';`
}

// beginSnapshot gives a reader, which locks no run, time to check a long one.
func beginSnapshot(schema string) string {
	return `SET TRANSACTION ISOLATION LEVEL REPEATABLE READ;
		SET LOCAL search_path = ` + identifier(schema) + `;
		SET LOCAL idle_in_transaction_session_timeout = '10min';`
}

func configurePool(config *pgxpool.Config, at location) {
	if at.pooled {
		// These two modes prepare a statement in one round trip and run it in another.
		mode := &config.ConnConfig.DefaultQueryExecMode
		if *mode == pgx.QueryExecModeCacheStatement || *mode == pgx.QueryExecModeDescribeExec {
			*mode = pgx.QueryExecModeCacheDescribe
		}
		return
	}
	// A session that is the ledger's alone gets the settings too, for River's own statements.
	config.AfterConnect = func(ctx context.Context, conn *pgx.Conn) error {
		_, err := conn.Exec(ctx, `SET search_path = `+identifier(at.schema)+`;
			SET default_transaction_isolation = 'read committed';
			SET idle_in_transaction_session_timeout = '10s'`)
		return err
	}
}

// planAnew returns the mode that is most like this one, but keeps no statement on the server.
func planAnew(mode pgx.QueryExecMode) pgx.QueryExecMode {
	if mode == pgx.QueryExecModeCacheStatement {
		return pgx.QueryExecModeCacheDescribe
	}
	return mode
}

func identifier(name string) string { return pgx.Identifier{name}.Sanitize() }

// literal quotes text for a script, which cannot take arguments.
func literal(text string) string {
	return "E'" + strings.NewReplacer(`\`, `\\`, `'`, `''`).Replace(text) + "'"
}
