// Package sqlite keeps a ledger in one file. It needs no server and no cgo.
//
// Any number of processes on one machine can share the file. It must not be on
// a network file system; for several machines, use package postgres.
package sqlite

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	engine "modernc.org/sqlite"
	codes "modernc.org/sqlite/lib"

	"github.com/signoff-go/signoff/internal/bridge"
	"github.com/signoff-go/signoff/internal/journal"
	"github.com/signoff-go/signoff/internal/own"
	"github.com/signoff-go/signoff/internal/store/sqlstore"
	"github.com/signoff-go/signoff/ledger"
)

var dialect = sqlstore.Dialect{
	Serial:          "INTEGER PRIMARY KEY",
	Lasting:         "AUTOINCREMENT",
	ID:              "TEXT",
	HasVersionTable: "SELECT EXISTS (SELECT 1 FROM sqlite_schema WHERE name = 'signoff_version')",
	OneWriter:       true,
}

// lockWait is how long a write waits for other processes' writes.
const lockWait = 20 * time.Second

// migrationWait is how long opening waits for another process's migration, which reads every run.
const migrationWait = 30 * time.Minute

var errForeign = errors.New("it is not a signoff database, and was left as it is; give another path")

// SQLite's locks do not hold between machines, so two of them could each claim one call.
var errNetwork = errors.New("it is on a network file system, where its locks cannot be trusted; move it to a local disk, or use PostgreSQL")

// isShared is a variable so that a test can stand in for a network file system.
var isShared = onNetwork

// Open opens the ledger at path. On first use it creates the file, which only
// its owner can read, and any folders above it. It migrates an older ledger,
// and refuses, untouched, a newer one, a file that is not a ledger, and one on a
// network file system.
//
// Every commit is synced to disk before it is acknowledged.
//
// Workers poll the file every 50 ms. If a newer signoff migrates it while it is open, writes fail
// with [ledger.ErrNewer].
func Open(ctx context.Context, path string) (*ledger.Ledger, error) {
	return open(ctx, path, func(ctx context.Context, path string) (journal.Store, error) {
		if err := create(path); err != nil {
			return nil, err
		}
		return openWritable(ctx, path, true)
	})
}

// OpenExisting is like [Open], but creates nothing. Where there is no ledger,
// as in an empty file, its error matches [ledger.ErrNotFound].
func OpenExisting(ctx context.Context, path string) (*ledger.Ledger, error) {
	return open(ctx, path, func(ctx context.Context, path string) (journal.Store, error) {
		if err := checkFile(path); err != nil {
			return nil, err
		}
		return openWritable(ctx, path, false)
	})
}

// OpenReadOnly opens the ledger at path, which may be in use or a backup, without
// changing it. An older ledger is read as it is, and every write fails. Where
// there is no ledger, as in an empty file, its error matches [ledger.ErrNotFound].
func OpenReadOnly(ctx context.Context, path string) (*ledger.Ledger, error) {
	return open(ctx, path, openReadOnly)
}

// open calls openStore with the absolute path, and explains its errors.
func open(ctx context.Context, path string, openStore func(context.Context, string) (journal.Store, error)) (*ledger.Ledger, error) {
	var store journal.Store
	absolute, err := filepath.Abs(path)
	if err == nil {
		own.AddFile(absolute)
		store, err = openStore(ctx, absolute)
	}
	if err == nil {
		return bridge.Ledger(journal.New(store)), nil
	}
	switch code(err) {
	case codes.SQLITE_NOTADB:
		err = errForeign
	case codes.SQLITE_FULL, codes.SQLITE_IOERR:
		err = fmt.Errorf("%w; if its disk is full, make room and try again: nothing is lost", err)
	case codes.SQLITE_CORRUPT:
		err = fmt.Errorf("%w; restore it from a backup, or give another path", err)
	}
	return nil, fmt.Errorf("cannot open the ledger %s: %w", path, err)
}

func openWritable(ctx context.Context, path string, mayCreate bool) (journal.Store, error) {
	if isShared(path) {
		return nil, errNetwork
	}
	db := connect(path, url.Values{
		"mode":    {"rw"},
		"_txlock": {"immediate"},
		"_pragma": {"synchronous(FULL)", "fullfsync(ON)", "secure_delete(FAST)"},
	}, nil)
	store := sqlstore.New(db, dialect)
	if err := prepare(ctx, db, store, mayCreate); err != nil {
		_ = db.Close()
		return nil, err
	}
	return store, nil
}

// connect returns a pool of connections to the file. If guard is set, each query
// calls it first, and fails with its error.
func connect(path string, settings url.Values, guard func() error) *sql.DB {
	settings["_pragma"] = slices.Insert(settings["_pragma"], 0, fmt.Sprintf("busy_timeout(%d)", lockWait.Milliseconds()))
	source := url.URL{Scheme: "file", Path: "/" + strings.TrimPrefix(filepath.ToSlash(path), "/"), RawQuery: settings.Encode()}
	db := sql.OpenDB(connector{source.String(), guard})
	db.SetMaxOpenConns(4)
	db.SetMaxIdleConns(4)
	return db
}

// checkFile returns an error unless path is a file that may hold a ledger.
func checkFile(path string) error {
	info, err := os.Stat(path)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return sqlstore.ErrNoLedger
	case err != nil:
		return err
	case !info.Mode().IsRegular():
		return errors.New("it is not a file; give the path of one")
	case info.Size() == 0:
		return sqlstore.ErrNoLedger
	case info.Size() < minFileSize:
		return errForeign
	}
	return nil
}

// create makes the file private before SQLite, which gives its side files the
// same mode, writes anything. It never opens a file that exists: closing that
// would drop the locks which this process holds on it.
func create(path string) error {
	creating.Lock()
	defer creating.Unlock()
	if err := checkFile(path); !errors.Is(err, sqlstore.ErrNoLedger) {
		return err
	}
	if _, err := os.Stat(path); err == nil { // it is empty
		return os.Chmod(path, 0o600)
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	// Without O_EXCL, this also creates the file that a symbolic link points to.
	file, err := os.OpenFile(path, os.O_CREATE|os.O_WRONLY, 0o600)
	if err != nil {
		return err
	}
	return file.Close()
}

// creating keeps this process from using a file before create has closed it.
var creating sync.Mutex

// minFileSize is one page of the smallest size. SQLite would take some shorter
// files for empty, and overwrite them.
const minFileSize = 512

// schemaVersion returns the version of the ledger in a database, or 0 if that is empty.
func schemaVersion(ctx context.Context, db *sql.DB, store *sqlstore.Store) (int, error) {
	var foreign bool
	err := db.QueryRowContext(ctx, "SELECT count(*) > 0 AND NOT max(name = 'signoff_version') FROM sqlite_schema").Scan(&foreign)
	switch {
	case err != nil:
		return 0, err
	case foreign:
		return 0, errForeign
	}
	return store.Version(ctx)
}

// prepare turns on the write-ahead log, and creates or migrates the tables.
func prepare(ctx context.Context, db *sql.DB, store *sqlstore.Store, mayCreate bool) error {
	version, err := schemaVersion(ctx, db, store)
	if err != nil {
		return err
	}
	if version == 0 && !mayCreate {
		return sqlstore.ErrNoLedger
	}
	// This is the one statement that does not wait for a lock by itself.
	err = retryWhileBusy(lockWait, func() error {
		_, err := db.ExecContext(ctx, "PRAGMA journal_mode = WAL")
		return err
	})
	if err != nil || version == sqlstore.Latest {
		return err
	}
	return retryWhileBusy(migrationWait, func() error { return store.Migrate(ctx) })
}

// retryWhileBusy repeats f for as long as another process holds the lock, up to a limit.
func retryWhileBusy(limit time.Duration, f func() error) error {
	giveUp := time.Now().Add(limit)
	for {
		err := f()
		if code(err) != codes.SQLITE_BUSY || time.Now().After(giveUp) {
			return err
		}
		time.Sleep(5 * time.Millisecond)
	}
}

// code returns SQLite's primary result code for err, or 0.
func code(err error) int {
	if e, ok := errors.AsType[*engine.Error](err); ok {
		return e.Code() & 0xff
	}
	return 0
}
