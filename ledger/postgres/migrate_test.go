//go:build unix

package postgres_test

import (
	"errors"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/signoff-go/signoff/internal/bridge"
	"github.com/signoff-go/signoff/internal/journal"
	"github.com/signoff-go/signoff/internal/testkit/pgtest"
	"github.com/signoff-go/signoff/ledger"
	"github.com/signoff-go/signoff/ledger/postgres"
)

// backToVersion1 undoes the second migration's changes to the tables.
const backToVersion1 = `DELETE FROM signoff.signoff_version WHERE version > 1; ALTER TABLE signoff.signoff_events DROP format;
	ALTER TABLE signoff.signoff_calls DROP flag, DROP grant_key, DROP requested_at; ALTER TABLE signoff.signoff_runs DROP conversation, DROP latest;
	 DROP TABLE signoff.signoff_costs`

// hold runs statements in a transaction that stays open until commit is called.
func hold(t *testing.T, url, statements string) (commit func()) {
	conn := must(pgx.Connect(t.Context(), url))
	must(conn.Exec(t.Context(), "BEGIN; SET search_path = signoff; "+statements))
	return func() {
		must(conn.Exec(t.Context(), "COMMIT"))
		conn.Close(t.Context())
	}
}

// blocked starts f, and returns once that waits for a lock on the events. It fails the test
// if f does not wait.
func blocked(t *testing.T, url string, f func() error) <-chan error {
	t.Helper()
	const waiting = `SELECT count(*) FROM pg_locks WHERE NOT granted AND relation = 'signoff.signoff_events'::regclass
		AND database = (SELECT oid FROM pg_database WHERE datname = current_database())`
	done := make(chan error, 1)
	go func() { done <- f() }()
	await(func() bool { return len(done) > 0 || count(t, url, waiting) > 0 })
	if len(done) > 0 {
		t.Error("it did not wait")
	}
	return done
}

func TestWritesAndMigrationsNeverOverlap(t *testing.T) {
	t.Parallel()
	server := pgtest.For(t)

	for name, write := range map[string]func(*testing.T, journal.Store, journal.Head) error{
		"a commit": func(t *testing.T, s journal.Store, h journal.Head) error {
			h.Len++
			return s.Commit(t.Context(), journal.Change{Head: h, Records: []journal.Record{{Run: h.ID, Seq: h.Len}}})
		},
		"a prune": func(t *testing.T, s journal.Store, h journal.Head) error { return s.Prune(t.Context(), h.ID, h.Len) },
		"a new due time": func(t *testing.T, s journal.Store, h journal.Head) error {
			_, err := s.Postpone(t.Context(), h, time.Now())
			return err
		},
		"an item": func(t *testing.T, s journal.Store, _ journal.Head) error {
			return s.Swap(t.Context(), journal.Item{Kind: "k", Name: "n", Body: []byte("1")})
		},
	} {
		t.Run(name+" waits, and sees the newer schema", func(t *testing.T) {
			t.Parallel()
			url := server.Database(t)
			l := open(t, url)
			store := bridge.Journal(l).Store()
			head := must(store.Head(t.Context(), submit(t, l)))
			commit := hold(t, url, "LOCK signoff_events; INSERT INTO signoff_version VALUES (99)")
			done := blocked(t, url, func() error { return write(t, store, head) })
			commit()
			if err := <-done; !errors.Is(err, ledger.ErrNewer) {
				t.Errorf("got %v", err)
			}
		})
	}

	t.Run("a migration waits for a write", func(t *testing.T) {
		t.Parallel()
		url := server.Database(t)
		submit(t, open(t, url))
		count(t, url, backToVersion1, "SELECT 0")
		commit := hold(t, url, "LOCK signoff_events IN ACCESS SHARE MODE")
		done := blocked(t, url, func() error {
			l, err := postgres.Open(t.Context(), url)
			if err != nil {
				return err
			}
			return l.Close()
		})
		commit()
		if err := <-done; err != nil {
			t.Error(err)
		}
	})
}
