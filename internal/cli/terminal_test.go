//go:build unix

package cli_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/creack/pty"
)

// A console is signoff on a real pseudo-terminal.
type console struct {
	*testing.T
	dir string
	cmd *exec.Cmd
	tty *os.File

	mu     sync.Mutex
	unread string
}

const gatedFile = `
agents:
  shop: {model: test, tools: [wait, pay]}
tools:
  wait: {command: [sh, -c, "until [ -e go ]; do sleep 0.02; done"], approval: never}
  pay:
    parameters: {type: object, properties: {amount: {type: integer}}, required: [amount]}
    command: [sh, -c, "cat >> paid"]
`

// atTerminal starts a run whose card appears only after release.
func atTerminal(t *testing.T, env ...string) *console {
	return startAtTerminal(t, gatedFile, env, "run", "Pay.")
}

func startAtTerminal(t *testing.T, file string, env []string, args ...string) *console {
	t.Parallel()
	s := &console{T: t, dir: t.TempDir()}
	s.write("signoff.yaml", file)
	s.cmd = s.command(args...)
	s.cmd.Env = append(s.cmd.Env, env...)
	var err error
	if s.tty, err = pty.StartWithSize(s.cmd, &pty.Winsize{Cols: 100, Rows: 40}); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		_ = s.cmd.Process.Kill()
		_ = s.cmd.Wait()
		s.tty.Close()
	})
	go func() {
		for buf := make([]byte, 4096); ; {
			n, err := s.tty.Read(buf)
			s.mu.Lock()
			s.unread += string(buf[:n])
			s.mu.Unlock()
			if err != nil {
				return
			}
		}
	}()
	return s
}

func (s *console) command(args ...string) *exec.Cmd {
	cmd := exec.Command("signoff", args...)
	cmd.Dir = s.dir
	cmd.Env = append(os.Environ(), "SIGNOFF_DB="+filepath.Join(s.dir, "ledger.db"), "SIGNOFF_CONFIG=", "TERM=xterm", "NO_COLOR=1", "VISUAL=", "EDITOR=")
	return cmd
}

func (s *console) write(name, text string) {
	if err := os.WriteFile(filepath.Join(s.dir, name), []byte(text), 0o600); err != nil {
		s.Fatal(err)
	}
}

func (s *console) press(keys string) {
	if _, err := s.tty.WriteString(keys); err != nil {
		s.Fatal(err)
	}
}

func (s *console) release() {
	s.Helper()
	s.write("go", "")
	s.expect("[y/N]")
}

func (s *console) expect(text string) {
	s.Helper()
	for giveUp := time.Now().Add(time.Minute); ; time.Sleep(5 * time.Millisecond) {
		s.mu.Lock()
		screen := s.unread
		_, rest, found := strings.Cut(screen, text)
		if found {
			s.unread = rest
		}
		s.mu.Unlock()
		if found {
			return
		}
		if time.Now().After(giveUp) {
			s.Fatalf("%q never appeared; the screen ends with:\n%s", text, screen)
		}
	}
}

func (s *console) ends(status int, paid string) {
	s.Helper()
	_ = s.cmd.Wait()
	got, _ := os.ReadFile(filepath.Join(s.dir, "paid"))
	if code := s.cmd.ProcessState.ExitCode(); code != status || string(got) != paid {
		s.Errorf("it exited with %d and paid %q, want %d and %q", code, got, status, paid)
	}
}

func TestKeysTypedBeforeTheCardDecideNothing(t *testing.T) {
	s := atTerminal(t)
	s.expect("Running wait…")
	s.press("y\ny")
	s.expect("y\r\n")
	s.release()
	s.press("\n")
	s.expect("pay was rejected")
	s.ends(0, "")
}

func TestMistakesAreAskedAgain(t *testing.T) {
	s := atTerminal(t)
	s.release()
	s.press("yy\n")
	s.expect("is not an answer")
	s.press("e\n")
	s.expect(`Now: {"amount":1}`)
	s.press(`{"amount":"x"}` + "\n")
	s.expect("do not fit the schema")
	s.press(`e {"amount":9007199254740993}` + "\n")
	s.ends(0, `{"amount":9007199254740993}`)
}

func TestArgumentsCanBeChangedInAnEditor(t *testing.T) {
	s := atTerminal(t, "EDITOR=sed -i.bak s/1/42/", "TMPDIR="+t.TempDir())
	s.release()
	s.press("e\n\n")
	s.ends(0, `{"amount":42}`)
}

func TestADecisionFromAnotherTerminalEndsTheWait(t *testing.T) {
	s := atTerminal(t)
	s.release()
	out, _ := s.command("__complete", "approve", "").Output()
	id, _, _ := strings.Cut(string(out), "\t")
	if out, err := s.command("approve", id).CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, out)
	}
	s.expect("pay was approved by")
	s.ends(0, `{"amount":1}`)
}

func TestLeavingThePromptLeavesTheCallWaiting(t *testing.T) {
	for name, keys := range map[string]string{"later": "l\n", "Ctrl-C": "\x03", "Ctrl-D": "\x04"} {
		t.Run(name, func(t *testing.T) {
			s := atTerminal(t)
			s.release()
			s.press(keys)
			s.expect("To go on: signoff resume run_")
			s.ends(3, "")
		})
	}
}
