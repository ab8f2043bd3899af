package sqlstore

import (
	"context"
	"database/sql"
	"errors"
	"path/filepath"
	"testing"

	_ "modernc.org/sqlite"

	"github.com/signoff-go/signoff/internal/journal"
)

func openOneWriter(t *testing.T) *Store {
	db, err := sql.Open("sqlite", filepath.Join(t.TempDir(), "ledger.db"))
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = db.Close() })
	s := New(db, Dialect{
		Serial: "INTEGER PRIMARY KEY", ID: "TEXT", OneWriter: true,
		HasVersionTable: "SELECT EXISTS (SELECT 1 FROM sqlite_schema WHERE name = 'signoff_version')",
	})
	if err := s.Migrate(t.Context()); err != nil {
		t.Fatal(err)
	}
	return s
}

// appendTo returns the change that takes a run to a length, and adds calls.
func appendTo(run string, length int, calls ...string) journal.Change {
	c := journal.Change{
		Head:    journal.Head{ID: run, Len: length},
		Records: []journal.Record{{Run: run, Seq: length, Body: []byte(`{"type":"run.paused"}`)}},
	}
	for _, id := range calls {
		c.Added = append(c.Added, journal.Call{ID: id, Run: run})
	}
	return c
}

func TestEachCommitOfAGroupEndsAsItWouldAlone(t *testing.T) {
	t.Parallel()
	s := openOneWriter(t)
	members := []struct {
		changes []journal.Change
		want    error
	}{
		{[]journal.Change{appendTo("gap", 2)}, journal.ErrBehind},
		{[]journal.Change{appendTo("a", 1, "call")}, nil},
		{[]journal.Change{appendTo("a", 1)}, journal.ErrBehind},
		{[]journal.Change{appendTo("a", 2)}, nil},
		{[]journal.Change{appendTo("a", 3), appendTo("half", 1, "call")}, journal.ErrBehind},
		{[]journal.Change{appendTo("b", 1)}, nil},
	}
	var group []*queuedCommit
	for _, m := range members {
		group = append(group, &queuedCommit{m.changes, make(chan error, 1)})
	}
	s.writeGroup(t.Context(), s.db, group)
	for i, m := range members {
		if err := <-group[i].done; !errors.Is(err, m.want) {
			t.Errorf("commit %d returned %v, want %v", i, err, m.want)
		}
	}
	for run, want := range map[string]int{"gap": 0, "a": 2, "half": 0, "b": 1} {
		head, _ := s.Head(t.Context(), run)
		records, err := s.Records(t.Context(), run, 0, 10)
		if err != nil || head.Len != want || len(records) != want {
			t.Errorf("run %s has the length %d and %d records (%v), want %d", run, head.Len, len(records), err, want)
		}
	}
}

func TestACommitThatGaveUpWaitingIsNeverWritten(t *testing.T) {
	t.Parallel()
	s := openOneWriter(t)
	ended, cancel := context.WithCancel(t.Context())
	cancel()
	s.writer <- struct{}{}
	if err := s.Commit(ended, appendTo("late", 1)); !errors.Is(err, context.Canceled) {
		t.Fatalf("the commit returned %v", err)
	}
	<-s.writer
	if err := s.Commit(t.Context(), appendTo("next", 1)); err != nil {
		t.Fatal(err)
	}
	if _, err := s.Head(t.Context(), "late"); !errors.Is(err, journal.ErrNotFound) {
		t.Errorf("reading its run returned %v", err)
	}
}

func TestALeaderThatPanicsLeavesNobodyWaiting(t *testing.T) {
	t.Parallel()
	s := openOneWriter(t)
	s.dialect.OnReady = func(context.Context, *sql.Tx, *journal.Head) error { panic("in the transaction") }
	ready := appendTo("ready", 1)
	ready.Head.Status = journal.StatusReady
	member := &queuedCommit{[]journal.Change{appendTo("member", 1)}, make(chan error, 1)}
	s.queue.add(member)
	defer func() {
		if recover() == nil || len(member.done) == 0 || <-member.done == nil {
			t.Error("the leader should panic, and the member get an error")
		}
	}()
	_ = s.Commit(t.Context(), ready)
}
