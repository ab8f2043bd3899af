package sqlstore

import (
	"context"
	"database/sql"
	"strings"
)

// A querier is a database or a transaction.
type querier interface {
	QueryContext(ctx context.Context, query string, args ...any) (*sql.Rows, error)
	QueryRowContext(ctx context.Context, query string, args ...any) *sql.Row
}

// inSchema returns a querier that names the schema of each of the ledger's tables,
// so that a query needs no search path, which a pooler does not keep between
// transactions. A query must name its tables right after FROM or JOIN.
func inSchema(db querier, schema string) querier {
	return qualified{db, strings.NewReplacer("FROM signoff_", "FROM "+schema+".signoff_", "JOIN signoff_", "JOIN "+schema+".signoff_")}
}

type qualified struct {
	db     querier
	tables *strings.Replacer
}

func (q qualified) QueryContext(ctx context.Context, query string, args ...any) (*sql.Rows, error) {
	return q.db.QueryContext(ctx, q.tables.Replace(query), args...)
}

func (q qualified) QueryRowContext(ctx context.Context, query string, args ...any) *sql.Row {
	return q.db.QueryRowContext(ctx, q.tables.Replace(query), args...)
}

// withOption passes an option of the driver's before each query's arguments.
type withOption struct {
	db     querier
	option any
}

func (q withOption) QueryContext(ctx context.Context, query string, args ...any) (*sql.Rows, error) {
	return q.db.QueryContext(ctx, query, append([]any{q.option}, args...)...)
}

func (q withOption) QueryRowContext(ctx context.Context, query string, args ...any) *sql.Row {
	return q.db.QueryRowContext(ctx, query, append([]any{q.option}, args...)...)
}
