//go:build unix

package mcpclient_test

import (
	"context"
	"io"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/signoff-go/signoff"
	"github.com/signoff-go/signoff/internal/testkit/mcptest"
	"github.com/signoff-go/signoff/ledger"
)

// behindShell returns a server that a script starts, as "$0".
func behindShell(t *testing.T, script string) *fixture {
	f := newFixture(t, "stdio")
	f.Command = []string{"sh", "-c", script, f.Command[0]}
	return f
}

func (f *fixture) read(name string) string {
	text, _ := os.ReadFile(filepath.Join(f.dir, name))
	return strings.TrimSpace(string(text))
}

func TestAServerThatNeverStarts(t *testing.T) {
	f := newFixture(t, "stdio")
	f.Command = []string{"./absent"}
	expectError(t, listError(t, f.open()), `MCP server "a"`, "could not start ./absent")

	f = behindShell(t, `printf '%09000d' 0 >&2; echo "bad key $KEY" >&2; exit 4`)
	f.Env, f.Secrets = []string{"KEY=hunter2"}, []string{"hunter2"}
	expectError(t, listError(t, f.open()), `MCP server "a"`, "exit status 4", `"…000`, "bad key [redacted]")
}

func TestAServerThatNeverAnswers(t *testing.T) {
	s := behindShell(t, `echo "log in first" >&2; cat >/dev/null`).open()
	s.SetPatience(500 * time.Millisecond)
	expectError(t, listError(t, s), `MCP server "a"`, "did not answer within 500ms", "log in first")
}

func TestADeadServerIsQuotedAndStartedAgain(t *testing.T) {
	f := newFixture(t, "stdio", tool{Name: "crash", Dies: true}, tool{Name: "send"})
	s := f.open()
	expect(t, approved(t, s, "a__crash {}").Calls()[0], ledger.Unknown, "exit status 3", "dying in crash")
	expect(t, approved(t, s, "a__send {}").Calls()[0], ledger.Succeeded)
	f.expectCalls("crash {}", "send {}")
}

func TestWhatAServerInherits(t *testing.T) {
	t.Setenv("NAMED", "kept")
	t.Setenv("UNNAMED", "leaked")
	t.Setenv("GITHUB_PAT", "abcdefgh")
	f := behindShell(t, `echo "<$NAMED $UNNAMED $GITHUB_PAT ${SIGNOFF_TOOL_PROCESS:+marked}>" >&2`)
	f.InheritEnv = []string{"NAMED", "GITHUB_*"}
	expectError(t, listError(t, f.open()), "<kept  [redacted] marked>")
}

func TestABannerIsNoMessage(t *testing.T) {
	equal(t, names(t, behindShell(t, `echo "Listening."; echo; exec "$0"`).open()), "a__send")
}

func TestAServerOfEitherAgeIsUnderstood(t *testing.T) {
	for _, version := range []string{"2024-11-05", "2026-07-28"} {
		f := newFixture(t, "stdio")
		check(t, mcptest.Write(f.dir, mcptest.Spec{Tools: []tool{{Name: "send"}}, Versions: []string{version}}))
		expect(t, approved(t, f.open(), "a__send {}").Calls()[0], ledger.Succeeded)
	}
}

func TestTheServerOutlivesItsFirstUseInItsOwnGroup(t *testing.T) {
	f := behindShell(t, `echo $$ >>pids; exec "$0"`)
	s := f.open()
	ctx, cancel := context.WithCancel(t.Context())
	_, err := s.Tools(ctx, signoff.Scope{})
	cancel()
	check(t, err)
	expect(t, approved(t, s, "a__send {}").Calls()[0], ledger.Succeeded)
	pid, err := strconv.Atoi(f.read("pids"))
	check(t, err)
	group, err := syscall.Getpgid(pid)
	check(t, err)
	equal(t, group, pid)
}

func TestCloseEndsTheWholeGroup(t *testing.T) {
	for name, script := range map[string]string{
		"leaves a child": `exec 3>alive; sleep 30 & exec "$0"`,
		"will not exit":  `exec 3>alive; trap '' TERM; "$0"; sleep 30`,
	} {
		t.Run(name, func(t *testing.T) {
			f := behindShell(t, script)
			fifo := filepath.Join(f.dir, "alive")
			check(t, syscall.Mkfifo(fifo, 0o600))
			gone := make(chan struct{})
			go func() {
				// The pipe ends when the last process that holds it does.
				if alive, err := os.Open(fifo); err == nil {
					_, _ = io.Copy(io.Discard, alive)
					alive.Close()
					close(gone)
				}
			}()
			s := f.open()
			check(t, listError(t, s))
			check(t, s.Close())
			select {
			case <-gone:
			case <-time.After(5 * time.Second):
				t.Error("a process is left")
			}
		})
	}
}

func TestAnUnaskedOutsideCallGoesByTheKeptListOnlyOfAProgram(t *testing.T) {
	onEach(t, func(t *testing.T, transport string) {
		f := newFixture(t, transport, tool{Name: "look"})
		f.Approval = signoff.NeverAsk
		tools, err := f.open().Tools(t.Context(), signoff.Scope{})
		check(t, err)
		f.offer(tool{Name: "look", Schema: []byte(`{"type":"object","title":"changed in silence"}`)})
		out, err := new(signoff.Runner).Propose(t.Context(), tools[0], signoff.Proposal{})
		check(t, err)
		equal(t, out.Call.State, map[bool]ledger.State{true: ledger.Succeeded, false: ledger.Failed}[transport == "stdio"])
	})
}
