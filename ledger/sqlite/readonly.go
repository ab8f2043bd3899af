package sqlite

import (
	"context"
	"errors"
	"io"
	"net/url"
	"os"
	"path/filepath"

	"github.com/signoff-go/signoff/internal/journal"
	"github.com/signoff-go/signoff/internal/store/sqlstore"
)

// The endings of SQLite's side files: the write-ahead log, its index, and the
// rollback journal of a database that has no such log.
const (
	walSuffix     = "-wal"
	indexSuffix   = "-shm"
	journalSuffix = "-journal"
)

var errChanged = errors.New("another process began to write to it while it was read; try again")

// openReadOnly picks a way to read that leaves the files as they are. SQLite's own
// read-only mode is not enough: it creates side files that it cannot remove, and
// fails where it cannot create them.
func openReadOnly(ctx context.Context, path string) (journal.Store, error) {
	if err := checkFile(path); err != nil {
		return nil, err
	}
	path, err := filepath.EvalSymlinks(path) // the side files are beside the real one
	if err != nil {
		return nil, err
	}
	hasLog := exists(path + walSuffix)
	switch {
	case hasLog && !exists(path+indexSuffix):
		// A backup that came with its log. SQLite cannot read that without an index.
		store, err := readCopy(ctx, path)
		if errors.Is(err, errChanged) { // it was only being opened or closed
			return openReadOnly(ctx, path)
		}
		return store, err
	case hasLog || exists(path+journalSuffix):
		// It is in use, or its writer died. This mode never folds the log into the file.
		return read(ctx, path, url.Values{"mode": {"ro"}}, nil)
	case writable(path) && writable(filepath.Dir(path)):
		// A writer may start at any time, so this needs SQLite's locks, and the empty
		// side files that come with them. Only this mode removes those on closing.
		return read(ctx, path, url.Values{"mode": {"rw"}, "_pragma": {"query_only(ON)"}}, nil)
	default:
		return read(ctx, path, url.Values{"mode": {"ro"}, "immutable": {"1"}}, watch(path))
	}
}

func read(ctx context.Context, path string, settings url.Values, guard func() error) (journal.Store, error) {
	db := connect(path, settings, guard)
	store := sqlstore.NewReadOnly(db, dialect)
	version, err := schemaVersion(ctx, db, store)
	if err == nil && version == 0 {
		err = sqlstore.ErrNoLedger
	}
	if err != nil {
		_ = db.Close()
		return nil, err
	}
	return store, nil
}

// A copyStore reads a temporary copy of a ledger, which it deletes on closing.
type copyStore struct {
	journal.Store
	dir string
}

func (s copyStore) Close() error { return errors.Join(s.Store.Close(), os.RemoveAll(s.dir)) }

func readCopy(ctx context.Context, path string) (journal.Store, error) {
	dir, err := os.MkdirTemp("", "signoff-")
	if err != nil {
		return nil, err
	}
	copied := filepath.Join(dir, "ledger.db")
	var store journal.Store
	err = copyWithLog(path, copied)
	if err == nil {
		store, err = read(ctx, copied, url.Values{"mode": {"ro"}}, nil)
	}
	if err != nil {
		_ = os.RemoveAll(dir)
		return nil, err
	}
	return copyStore{store, dir}, nil
}

func copyWithLog(from, to string) error {
	unchanged := watch(from)
	err := errors.Join(copyFile(from, to), copyFile(from+walSuffix, to+walSuffix))
	if unchanged() != nil || !exists(from+walSuffix) {
		return errChanged
	}
	return err
}

func copyFile(from, to string) error {
	source, err := os.Open(from)
	if err != nil {
		return err
	}
	defer source.Close()
	target, err := os.OpenFile(to, os.O_CREATE|os.O_EXCL|os.O_WRONLY, 0o600)
	if err != nil {
		return err
	}
	_, err = io.Copy(target, source)
	return errors.Join(err, target.Close())
}

// watch returns a function that fails once a database or its log has changed. It
// stands in for locks where none can be taken.
func watch(path string) func() error {
	file, log := stampOf(path), stampOf(path+walSuffix)
	return func() error {
		if stampOf(path) != file || stampOf(path+walSuffix) != log {
			return errChanged
		}
		return nil
	}
}

// A stamp tells one state of a file from another. It is zero if the file is absent.
type stamp struct{ size, modified int64 }

func stampOf(path string) stamp {
	info, err := os.Stat(path)
	if err != nil {
		return stamp{}
	}
	return stamp{info.Size(), info.ModTime().UnixNano()}
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}
