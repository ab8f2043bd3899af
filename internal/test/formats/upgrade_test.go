//go:build unix

package formats_test

import (
	"crypto/sha256"
	"database/sql"
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/signoff-go/signoff/internal/bridge"
	"github.com/signoff-go/signoff/internal/journal"
	"github.com/signoff-go/signoff/ledger"
)

// The ledgers named "reopened" were written in format 1. In each of these two runs, finance
// approved a call whose tool then changed, so that it asked again. Format 1 did not note that
// in the call's row. Beside them are a run that has paid, one that is ready, and the budget's
// memory of one that was pruned.
const (
	firstRun  = "run_kockajbi6ouppqkmspes"
	secondRun = "run_fseeb5afgqjlfaahewpu"
)

// eachOldLedger runs a test in parallel on fresh copies of those ledgers.
func eachOldLedger(t *testing.T) func(name string, test func(*testing.T, *database)) {
	t.Parallel()
	server := sharedServer(t)
	return func(name string, test func(*testing.T, *database)) {
		t.Run(name+"/sqlite", func(t *testing.T) {
			t.Parallel()
			test(t, restoreSQLite(t, read("testdata/v1", "reopened.sqlite")))
		})
		t.Run(name+"/postgres", func(t *testing.T) {
			t.Parallel()
			test(t, restorePostgres(t, server(t), read("testdata/v1", "reopened.sql"), 0))
		})
	}
}

// rows returns the results of queries as text.
func (db *database) rows(queries ...string) string {
	var text strings.Builder
	for _, query := range queries {
		rows := must(db.Query(query))
		values := make([]any, len(must(rows.Columns())))
		for i := range values {
			values[i] = new(sql.NullString)
		}
		for rows.Next() {
			check(rows.Scan(values...))
			for _, value := range values {
				text.WriteString(value.(*sql.NullString).String + "|")
			}
			text.WriteString("\n")
		}
		check(errors.Join(rows.Err(), rows.Close()))
	}
	return text.String()
}

func (db *database) rowsOfFirstRun() string {
	return db.rows(
		"SELECT pos, id, app, agent, owner, status, holder, length, due, body FROM signoff_runs WHERE id = '"+firstRun+"'",
		"SELECT pos, id, run, app, agent, owner, state, likeness, body FROM signoff_calls WHERE run = '"+firstRun+"' ORDER BY pos",
		"SELECT pos, seq, body, hash FROM signoff_events WHERE run = '"+firstRun+"' ORDER BY pos",
	)
}

func expectRepeatRefused(t *testing.T, l *ledger.Ledger, run string) {
	t.Helper()
	call := must(l.Calls(t.Context(), ledger.Filter{Run: run}))[0]
	err := l.Decide(t.Context(), ledger.Decision{Call: call.ID, Action: ledger.Approve, By: "finance"})
	if !errors.Is(err, journal.ErrAskedAgain) {
		t.Errorf("the first approval, sent again, gave %v", err)
	}
}

func TestTheUpgradeRebuildsRows(t *testing.T) {
	run := eachOldLedger(t)

	run("by today's fold", func(t *testing.T, db *database) {
		if report := must(db.readOnly().VerifyAll(t.Context())); report.Runs != 4 {
			t.Errorf("checked %d runs of the backup", report.Runs)
		}
		l := db.open()
		must(l.VerifyAll(t.Context()))
		expectRepeatRefused(t, l, firstRun)

		// From now on, a row that forgets it is damaged.
		must(db.Exec(`UPDATE signoff_calls SET body = replace(body, ',"reopened":true', '')`))
		if err := l.Verify(t.Context(), firstRun); !errors.Is(err, ledger.ErrDamaged) {
			t.Errorf("got %v", err)
		}
	})

	run("with their indexed columns, and nothing else", func(t *testing.T, db *database) {
		must(db.Exec("UPDATE signoff_runs SET due = 1234 WHERE id = '" + firstRun + "'"))
		kept := []string{
			"SELECT pos, id, app, agent, owner, status, holder, length, due FROM signoff_runs ORDER BY pos",
			"SELECT pos, id, run, app, agent, owner, state, likeness FROM signoff_calls ORDER BY pos",
			"SELECT pos, run, seq, body, hash, became FROM signoff_events ORDER BY pos",
			"SELECT * FROM signoff_run_data ORDER BY run, pair",
			"SELECT * FROM signoff_budgets ORDER BY id",
			"SELECT * FROM signoff_pruned ORDER BY id",
		}
		want := db.rows(kept...)
		must(db.Exec(`UPDATE signoff_runs SET owner = 'stale', holder = 'stale';
			UPDATE signoff_calls SET owner = 'stale', likeness = 'stale';
			UPDATE signoff_run_data SET pair = 'stale'`))
		db.open()
		if got := db.rows(kept...); got != want {
			t.Errorf("got\n%s\nwant\n%s", got, want)
		}
	})

	run("past the first batch", func(t *testing.T, db *database) {
		// Runs without events are damaged, and only fill the list ahead of the real ones.
		must(db.Exec(`CREATE TABLE real_runs AS SELECT * FROM signoff_runs;
			DELETE FROM signoff_runs;
			WITH RECURSIVE more (n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM more WHERE n < 300)
			INSERT INTO signoff_runs (id, app, agent, owner, status, holder, length, body) SELECT 'run_' || n, '', '', '', '', '', 1, '' FROM more;
			INSERT INTO signoff_runs (id, app, agent, owner, status, holder, length, due, body)
			SELECT id, app, agent, owner, status, holder, length, due, body FROM real_runs`))
		expectRepeatRefused(t, db.open(), firstRun)
	})
}

func TestTheUpgradeLeavesADamagedOrNewerRunAsItIs(t *testing.T) {
	run := eachOldLedger(t)
	const lastEvent = "run = RUN AND seq = (SELECT length FROM signoff_runs WHERE id = RUN)"
	for name, damage := range map[string]string{
		"events cut short":     "DELETE FROM signoff_events WHERE " + lastEvent,
		"an event missing":     "DELETE FROM signoff_events WHERE run = RUN AND seq = 2",
		"an event changed":     "UPDATE signoff_events SET body = replace(body, 'finance', 'legal') WHERE run = RUN",
		"another last hash":    `UPDATE signoff_runs SET body = replace(body, '"hash":"', '"hash":"0') WHERE id = RUN`,
		"an unreadable head":   "UPDATE signoff_runs SET body = '{' WHERE id = RUN",
		"a head changed":       "UPDATE signoff_runs SET body = replace(body, 'support', 'legal') WHERE id = RUN",
		"no head":              "DELETE FROM signoff_runs WHERE id = RUN",
		"a call's row changed": "UPDATE signoff_calls SET body = replace(body, '1.50', '0.01') WHERE run = RUN",
		"a call's row missing": "DELETE FROM signoff_calls WHERE run = RUN",
	} {
		run(name, func(t *testing.T, db *database) {
			must(db.Exec(strings.ReplaceAll(damage, "RUN", "'"+firstRun+"'")))
			expectLeftAlone(t, db, ledger.ErrDamaged)
		})
	}
	run("a newer event", func(t *testing.T, db *database) {
		head := must(bridge.Journal(db.readOnly()).Store().Head(t.Context(), firstRun))
		const body = `{"type":"call.teleported"}`
		hash := fmt.Sprintf("%x", sha256.Sum256([]byte(head.Hash+body)))
		must(db.Exec("INSERT INTO signoff_events (run, seq, body, hash, became) VALUES ($1, $2, $3, $4, '')", head.ID, head.Len+1, body, hash))
		head.Len, head.Hash = head.Len+1, hash
		must(db.Exec("UPDATE signoff_runs SET length = $1, body = $2 WHERE id = $3", head.Len, string(encode(head)), head.ID))
		expectLeftAlone(t, db, ledger.ErrNewer)
	})
}

// expectLeftAlone checks that the first run fails verification alike before and after the
// upgrade, and does not keep the second from being rebuilt.
func expectLeftAlone(t *testing.T, db *database, want error) {
	rows, before := db.rowsOfFirstRun(), db.readOnly().Verify(t.Context(), firstRun)
	l := db.open()
	after := l.Verify(t.Context(), firstRun)
	if !errors.Is(before, want) || !errors.Is(after, want) {
		t.Errorf("got %v before the upgrade and %v after it, want %v", before, after, want)
	}
	if got := db.rowsOfFirstRun(); got != rows {
		t.Errorf("its rows were\n%s\nand are\n%s", rows, got)
	}
	check(l.Verify(t.Context(), secondRun))
}

func TestAnUpgradeThatFailsChangesNothing(t *testing.T) {
	eachOldLedger(t)("in its last step", func(t *testing.T, db *database) {
		must(db.Exec("ALTER TABLE signoff_run_data RENAME TO hidden"))
		rows := db.rowsOfFirstRun()
		if _, err := db.tryOpen(); err == nil || !strings.Contains(err.Error(), "changed nothing") {
			t.Fatalf("got %v", err)
		}
		if db.rowsOfFirstRun() != rows || db.rows("SELECT max(version) FROM signoff_version") != "1|\n" {
			t.Error("the ledger changed")
		}
		must(db.Exec("ALTER TABLE hidden RENAME TO signoff_run_data"))
		expectRepeatRefused(t, db.open(), firstRun)
	})
}

func TestAProcessOfFormat1CannotCommitAfterTheUpgrade(t *testing.T) {
	eachOldLedger(t)("by its own statement", func(t *testing.T, db *database) {
		db.open()
		_, err := db.Exec("INSERT INTO signoff_events (run, seq, body, hash, became) VALUES ('run_new', 1, '{}', '', '')")
		if err == nil || !strings.Contains(err.Error(), "upgrade signoff") {
			t.Errorf("got %v", err)
		}
	})
}
