package files_test

import (
	"os"
	"path/filepath"
	"testing"

	"golang.org/x/sys/unix"

	"github.com/signoff-go/signoff/internal/own"
	"github.com/signoff-go/signoff/internal/testkit/tooltest"
	"github.com/signoff-go/signoff/internal/traits"
)

func TestTheLedgerKeepsItsLocks(t *testing.T) {
	root := t.TempDir()
	db, err := os.Create(filepath.Join(root, "ledger.db"))
	must(t, err)
	defer db.Close()
	own.AddFile(db.Name())
	must(t, os.Link(db.Name(), filepath.Join(root, "hard")))
	must(t, unix.FcntlFlock(db.Fd(), unix.F_SETLK, &unix.Flock_t{Type: unix.F_WRLCK}))

	for _, path := range []string{"ledger.db", "hard", "ledger.db/", "ledger.db/x"} {
		for _, tool := range append(all(root), deleter(root)(), patcher(root)()) {
			args := at(path)
			if tool.Name == "patch_file" {
				args = diff(changing(path, "x"))
			}
			tooltest.Approved(t, tool, args)
			if stamp := traits.Of(tool).Stamp; stamp != nil {
				stamp(args)
			}
			// This kind of lock conflicts even with those of its own process.
			probe := unix.Flock_t{Type: unix.F_WRLCK}
			must(t, unix.FcntlFlock(db.Fd(), unix.F_OFD_GETLK, &probe))
			if probe.Type == unix.F_UNLCK {
				t.Fatalf("%s %s dropped the lock", tool.Name, path)
			}
		}
	}
}
