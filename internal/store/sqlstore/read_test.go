package sqlstore

import (
	"database/sql/driver"
	"errors"
	"fmt"
	"slices"
	"sync/atomic"
	"testing"
	"time"

	"modernc.org/sqlite"

	"github.com/signoff-go/signoff/internal/journal"
)

// visits counts the rows for which a query has tested the condition visit(pos).
var visits atomic.Int64

func init() {
	sqlite.MustRegisterScalarFunction("visit", 1, func(*sqlite.FunctionContext, []driver.Value) (driver.Value, error) {
		return visits.Add(1), nil
	})
}

func TestAPageOfAPeriodVisitsOnlyItsOwnRows(t *testing.T) {
	t.Parallel()
	s, day := openOneWriter(t), time.Date(2026, 1, 2, 0, 0, 0, 0, time.UTC)
	change := appendTo("run", 1)
	for i := range 200 {
		change.Added = append(change.Added, journal.Call{ID: fmt.Sprint(i), Run: "run", State: journal.Succeeded, RequestedAt: day.Add(time.Duration(i) * time.Minute)})
	}
	if err := s.Commit(t.Context(), change); err != nil {
		t.Fatal(err)
	}
	for name, q := range map[string]journal.Query{
		"later":    {After: "100"},
		"earlier":  {After: "100", Newest: true},
		"by state": {States: []string{string(journal.Succeeded)}, Newest: true},
	} {
		q.From, q.Before, q.Limit = day, day.AddDate(0, 0, 1), 5
		w, rest := callConditions(q)
		w.conditions = slices.Insert(w.conditions, 0, "visit(pos)")
		found, err := calls.page(t.Context(), s.db, w, rest)
		if visited := visits.Swap(0); err != nil || len(found) != q.Limit || visited > 10 {
			t.Errorf("%s: visited %d rows to find %d (%v)", name, visited, len(found), err)
		}
	}
}

func TestAnOlderLedgerSaysWhyItCannotListAPeriod(t *testing.T) {
	t.Parallel()
	s := openOneWriter(t)
	const downgrade = "DROP INDEX signoff_calls_time; ALTER TABLE signoff_calls DROP COLUMN requested_at; DELETE FROM signoff_version; INSERT INTO signoff_version (version) VALUES (1)"
	if _, err := s.db.ExecContext(t.Context(), downgrade); err != nil {
		t.Fatal(err)
	}
	if _, err := NewReadOnly(s.db, s.dialect).Calls(t.Context(), journal.Query{From: time.Now()}); !errors.Is(err, journal.ErrInvalid) {
		t.Errorf("got %v", err)
	}
}
