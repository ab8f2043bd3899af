//go:build unix

package manual_test

import (
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/signoff-go/signoff/internal/testkit/pgtest"
)

// A shell runs commands in a folder with a ledger of its own.
type shell struct {
	*testing.T
	dir string
	env []string
}

func newShell(t *testing.T) *shell {
	dir := t.TempDir()
	return &shell{t, dir, append(os.Environ(), "ROOT="+root, "SIGNOFF_DB="+filepath.Join(dir, "ledger.db"), "SIGNOFF_CONFIG=", "SIGNOFF_TOKEN=")}
}

// need skips the test if a program is missing.
func (s *shell) need(program string) {
	if _, err := exec.LookPath(program); err != nil && os.Getenv("SIGNOFF_REQUIRE_MANUAL") == "" {
		s.Skipf("%s is not on the PATH; .ci/run installs it", program)
	}
}

func (s *shell) command(script string) *exec.Cmd {
	cmd := exec.Command("sh", "-c", script)
	cmd.Dir, cmd.Env, cmd.Stderr = s.dir, s.env, s.Output()
	return cmd
}

func (s *shell) run(script string) string {
	s.Helper()
	out, err := s.command(read("testdata/given.sh") + script).Output()
	if err != nil {
		s.Fatalf("%s\n%v", script, err)
	}
	return string(out)
}

// start keeps a program going until the test ends.
func (s *shell) start(cmd *exec.Cmd) {
	check(cmd.Start())
	s.Cleanup(func() { _, _ = cmd.Process.Signal(syscall.SIGTERM), cmd.Wait() })
}

// serve starts an inbox on any free port, and returns its address.
func (s *shell) serve(line string) string {
	line, _, _ = strings.Cut(line, "#")
	cmd := s.command("exec " + strings.TrimSpace(line) + " --json --listen 127.0.0.1:0")
	out := must(cmd.StdoutPipe())
	s.start(cmd)
	var started struct{ Listen string }
	if err := json.NewDecoder(out).Decode(&started); err != nil {
		s.Fatalf("%s: %v", line, err)
	}
	return started.Listen
}

const oneCallWaits = "signoff init; signoff run --detach 'Refund order 1.'\n"

func TestEveryCommandRuns(t *testing.T) {
	eachSnippet(t, "sh", func(t *testing.T, page, text string) {
		if isWalkthrough(page) {
			return // its steps are run in order
		}
		if strings.HasPrefix(text, "cd bench") {
			return // that module's own test reads it
		}
		s, address := newShell(t), ""
		for _, program := range []string{"curl", "openssl", "sqlite3", "pg_dump"} {
			if strings.Contains(text, program) {
				s.need(program)
			}
		}
		if strings.Contains(text, "pg_dump") {
			server := pgtest.For(t)
			live := server.Database(t)
			s.env = append(s.env, "SIGNOFF_DB="+live, "LIVE_URL="+live, "EMPTY_URL="+server.Database(t))
			text += `signoff approve CALL --resume --db "$EMPTY_URL"`
		}
		if strings.Contains(text, "signoff ") && !strings.Contains(text, "signoff init") {
			s.run(oneCallWaits)
		}
		if strings.HasPrefix(text, "signoff serve") {
			s.serve(text)
			return
		}
		if strings.Contains(text, "localhost:7470") {
			address = s.serve("signoff serve")
		}
		s.run(strings.NewReplacer("localhost:7470", address, "CALL", "$(waiting id)", "DIGEST", "'$(waiting digest)'").Replace(text))
	})
}
