//go:build unix

package formats_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/signoff-go/signoff/ledger"
)

// asCommandLine, when set, makes the test's program the signoff command.
const asCommandLine = "AS_SIGNOFF"

// withFile runs a command on a ledger, with a signoff.yaml in a new folder. The file has no app,
// which only SQLite allows.
func withFile(t *testing.T, db string, args ...string) (string, error) {
	path := filepath.Join(t.TempDir(), "signoff.yaml")
	check(os.WriteFile(path, []byte("agents: {greeter: {model: test}}"), 0o600))
	cmd := exec.Command(must(os.Executable()), append(args, "--config", path, "--db", db)...)
	cmd.Env = []string{asCommandLine + "=1", "HOME=" + t.TempDir()}
	said, err := cmd.CombinedOutput()
	return string(said), err
}

// leaveAppNote leaves nothing of an app but the ledger's note of its file.
func leaveAppNote(t *testing.T, l *ledger.Ledger, db string) {
	if said, err := withFile(t, db, "run", "Hello."); err != nil {
		t.Fatal(said)
	}
	must(l.Prune(t.Context(), time.Now().Add(time.Hour)))
}

func checkAppNote(t *testing.T, db string) {
	if said, _ := withFile(t, db, "check"); !strings.Contains(said, "looks like a moved or copied") {
		t.Errorf("of a copy of the file, check says: %s", said)
	}
}
