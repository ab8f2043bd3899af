package sqlite

import (
	"context"
	"database/sql/driver"

	engine "modernc.org/sqlite"
)

// A connector opens connections that keep their statements, since compiling one takes SQLite
// about as long as running it.
type connector struct {
	source string
	guard  func() error
}

func (c connector) Driver() driver.Driver { return &engine.Driver{} }

func (c connector) Connect(context.Context) (driver.Conn, error) {
	opened, err := c.Driver().Open(c.source)
	if err != nil {
		return nil, err
	}
	return &conn{opened.(engineConn), map[string]engineStmt{}, c.guard}, nil
}

type engineConn interface {
	driver.Conn
	driver.ConnBeginTx
	driver.ConnPrepareContext
	driver.ExecerContext
	driver.QueryerContext
	driver.SessionResetter
	driver.Validator
}

type engineStmt interface {
	driver.Stmt
	driver.StmtExecContext
	driver.StmtQueryContext
}

// A conn is used by one goroutine, for one statement at a time.
type conn struct {
	engineConn
	prepared map[string]engineStmt
	guard    func() error
}

// mostPrepared bounds a connection's statements. Filters can be combined in many ways.
const mostPrepared = 200

func (c *conn) statement(ctx context.Context, query string) (engineStmt, error) {
	if c.prepared[query] == nil {
		if len(c.prepared) == mostPrepared {
			c.forget()
		}
		stmt, err := c.PrepareContext(ctx, query)
		if err != nil {
			return nil, err
		}
		c.prepared[query] = stmt.(engineStmt)
	}
	return c.prepared[query], nil
}

func (c *conn) forget() {
	for _, stmt := range c.prepared {
		_ = stmt.Close() // it has been reset
	}
	clear(c.prepared)
}

// ExecContext lets a statement finish, since watching ctx would take a goroutine for each. They
// are short, and waiting for the lock has a bound of its own.
func (c *conn) ExecContext(ctx context.Context, query string, args []driver.NamedValue) (driver.Result, error) {
	if len(args) == 0 { // it may be a whole script
		return c.engineConn.ExecContext(ctx, query, nil)
	}
	stmt, err := c.statement(ctx, query)
	if err != nil {
		return nil, err
	}
	return stmt.ExecContext(context.WithoutCancel(ctx), args)
}

func (c *conn) QueryContext(ctx context.Context, query string, args []driver.NamedValue) (driver.Rows, error) {
	if c.guard != nil {
		if err := c.guard(); err != nil {
			return nil, err
		}
	}
	stmt, err := c.statement(ctx, query)
	if err != nil {
		return nil, err
	}
	return stmt.QueryContext(ctx, args)
}

func (c *conn) Close() error {
	c.forget()
	return c.engineConn.Close()
}
