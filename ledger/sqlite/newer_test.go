package sqlite_test

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"path/filepath"
	"testing"

	"github.com/signoff-go/signoff/ledger"
)

func TestAnEventFromANewerVersionIsNoDamage(t *testing.T) {
	t.Parallel()
	for _, body := range []string{`{"type":"call.teleported"}`, `{"type":"call.teleported","text":["a"]}`, `{"type":"run.paused","reminder":1}`} {
		path := filepath.Join(t.TempDir(), "ledger.db")
		l := open(t, path)
		call := propose(t, l)
		var last ledger.Event
		for e, err := range l.Events(t.Context(), call.Run) {
			check(t, err)
			last = e
		}
		hash := fmt.Sprintf("%x", sha256.Sum256([]byte(last.Hash+body)))
		execute(t, path, fmt.Sprintf(`INSERT INTO signoff_events (run, seq, body, hash, became) VALUES ('%s', %d, '%s', '%s', '');
			UPDATE signoff_runs SET length = %[2]d, due = 1, body = json_set(body, '$.len', %[2]d, '$.hash', '%[4]s')`, call.Run, last.Seq+1, body, hash))

		_, all := l.VerifyAll(t.Context())
		for _, err := range []error{l.Verify(t.Context(), call.Run), all, l.Discard(t.Context(), call.Run), l.Cancel(t.Context(), call.Run, "")} {
			if !errors.Is(err, ledger.ErrNewer) || errors.Is(err, ledger.ErrDamaged) {
				t.Errorf("%s: got %v", body, err)
			}
		}
		propose(t, l)
		if report, _ := l.VerifyAll(t.Context()); report.Runs != 2 {
			t.Errorf("%s: the check ended after %d runs", body, report.Runs)
		}
		check(t, l.Sweep(t.Context()))

		// A newer version may also keep the head in a way that this one cannot read.
		execute(t, path, "UPDATE signoff_runs SET body = json_set(body, '$.turns', 'many') WHERE id = '"+call.Run+"'")
		if err := l.Discard(t.Context(), call.Run); !errors.Is(err, ledger.ErrNewer) {
			t.Errorf("%s, with its head: got %v", body, err)
		}

		execute(t, path, fmt.Sprintf("UPDATE signoff_events SET body = body || ' ' WHERE seq = %d", last.Seq+1))
		if err := l.Verify(t.Context(), call.Run); !errors.Is(err, ledger.ErrDamaged) {
			t.Errorf("%s, against its hash: got %v", body, err)
		}
	}
}

func TestRowsThatANewerVersionRebuiltAreNoDamage(t *testing.T) {
	t.Parallel()
	path := filepath.Join(t.TempDir(), "ledger.db")
	l := open(t, path)
	call := propose(t, l)
	execute(t, path, "INSERT INTO signoff_version VALUES (99); UPDATE signoff_calls SET body = json_remove(body, '$.gated')")
	_, all := l.VerifyAll(t.Context())
	for _, err := range []error{l.Verify(t.Context(), call.Run), all, l.Discard(t.Context(), call.Run), l.Decide(t.Context(), call.Approve())} {
		if !errors.Is(err, ledger.ErrNewer) || errors.Is(err, ledger.ErrDamaged) {
			t.Errorf("got %v", err)
		}
	}
}
