//go:build unix

package command_test

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/signoff-go/signoff"
	"github.com/signoff-go/signoff/internal/testkit/tooltest"
	"github.com/signoff-go/signoff/internal/traits"
	"github.com/signoff-go/signoff/ledger"
	"github.com/signoff-go/signoff/tool/command"
)

func newTool(cfg command.Config) *signoff.Tool {
	return command.New("run", "Run it.", cfg, signoff.AlwaysAsk)
}

func sh(script string) []string { return []string{"sh", "-c", script} }

func TestRunsOnceAndOnlyAfterApproval(t *testing.T) {
	dir := t.TempDir()
	tool := newTool(command.Config{Command: sh("cat >> got"), Dir: dir})
	const args = `{ "order": 9007199254740993,  "note": "<é>" }`
	call, approve := tooltest.Propose(t, tool, args)
	tooltest.Expect(t, call, ledger.Pending)
	if _, err := os.Stat(filepath.Join(dir, "got")); err == nil {
		t.Fatal("the command ran before it was approved")
	}
	approve(t.Context(), tool)
	tooltest.Expect(t, approve(t.Context(), tool), ledger.Succeeded)
	if got, _ := os.ReadFile(filepath.Join(dir, "got")); string(got) != args {
		t.Errorf("the command read %q, want %q", got, args)
	}
}

func TestChangedCommandAsksAgain(t *testing.T) {
	dir := t.TempDir()
	for _, changed := range []command.Config{
		{Command: []string{"echo", "a", "b"}, Dir: dir},
		{Command: []string{"echo", "a b"}, Dir: t.TempDir()},
	} {
		_, approve := tooltest.Propose(t, newTool(command.Config{Command: []string{"echo", "a b"}, Dir: dir}), `{}`)
		tooltest.Expect(t, approve(t.Context(), newTool(changed)), ledger.Pending)
	}
}

func TestEndings(t *testing.T) {
	big := fmt.Sprintf(`{"text":%q}`, strings.Repeat("x", 200<<10))
	for name, tc := range map[string]struct {
		argv       []string
		args, want string
		state      ledger.State
	}{
		"one newline is trimmed": {sh(`printf 'a\n\n'; echo noise >&2`), `{}`, "a\n", ledger.Succeeded},
		"no shell":               {[]string{"echo", "$HOME; *"}, `{}`, "$HOME; *", ledger.Succeeded},
		"unread input":           {sh("echo ok"), big, "ok", ledger.Succeeded},
		"exit with a reason":     {sh("echo out; echo no funds >&2; exit 3"), `{}`, "exit status 3: no funds", ledger.Failed},
		"exit without one":       {sh("exit 1"), `{}`, "exit status 1", ledger.Failed},
	} {
		t.Run(name, func(t *testing.T) {
			call := tooltest.Approved(t, newTool(command.Config{Command: tc.argv}), tc.args)
			if call.State != tc.state || call.Result != tc.want {
				t.Errorf("got %s %q, want %s %q", call.State, call.Result, tc.state, tc.want)
			}
		})
	}
}

func TestSignalMakesOutcomeUnknown(t *testing.T) {
	call := tooltest.Approved(t, newTool(command.Config{Command: sh("echo halfway >&2; kill -KILL $$")}), `{}`)
	tooltest.Expect(t, call, ledger.Unknown, "signal: killed", "halfway")
}

func TestCannotStart(t *testing.T) {
	dir := t.TempDir()
	for want, cfg := range map[string]command.Config{
		"names no program": {},
		"./absent":         {Command: []string{"./absent"}, Dir: dir},
		"not found":        {Command: []string{"signoff-absent-program"}},
		"gone":             {Command: []string{"true"}, Dir: filepath.Join(dir, "gone")},
		"./[redacted]":     {Command: []string{"./hunter2"}, Dir: dir, Secrets: []string{"hunter2"}},
	} {
		tooltest.Expect(t, tooltest.Approved(t, newTool(cfg), `{}`), ledger.Failed, "could not start", want)
	}
}

func TestSchemaKeepsBadArgumentsOut(t *testing.T) {
	tool := newTool(command.Config{Command: []string{"true"}, Schema: json.RawMessage(`{"type":"object","required":["order"]}`)})
	tooltest.Expect(t, tooltest.Approved(t, tool, `{}`), ledger.Failed, "order")
}

func TestEnvironment(t *testing.T) {
	t.Setenv("INHERITED", "kept")
	t.Setenv("UNNAMED", "leaked")
	t.Setenv("REPLACED", "old")
	call := tooltest.Approved(t, newTool(command.Config{
		Command:    sh("echo $UNNAMED ${SIGNOFF_TOOL_PROCESS:+marked} $INHERITED $REPLACED $SIGNOFF_CALL_ID $SIGNOFF_RUN_ID $SIGNOFF_IDEMPOTENCY_KEY"),
		Env:        []string{"REPLACED=new", "SIGNOFF_CALL_ID=other", "SIGNOFF_TOOL_PROCESS="},
		InheritEnv: []string{"INHERITED", "REPLACED"},
	}), `{}`)
	if want := strings.Join([]string{"marked kept new", call.ID, call.Run, call.IdempotencyKey}, " "); call.Result != want {
		t.Errorf("got %q, want %q", call.Result, want)
	}
}

func TestSignoffsOwnKeysCannotBeInherited(t *testing.T) {
	tool := newTool(command.Config{Command: []string{"env"}, InheritEnv: []string{"OPENAI_API_KEY"}})
	tooltest.Expect(t, tooltest.Approved(t, tool, `{}`), ledger.Failed, "could not start", "no tool inherits")
}

func TestTraits(t *testing.T) {
	tool := newTool(command.Config{Command: []string{"echo"}, Dir: "/tmp", Env: []string{"KEYSPACE=staging", "MODE=live"}})
	if got := traits.Of(tool); got.Format1Source != "echo (in /tmp) #e3e98965" || !got.ClassifiesErrors {
		t.Errorf("got %+v", got)
	}
}

func TestRelativePathsAreFixedWhenMade(t *testing.T) {
	dir := t.TempDir()
	if err := os.WriteFile(filepath.Join(dir, "hello.sh"), []byte("#!/bin/sh\necho hello\n"), 0o755); err != nil {
		t.Fatal(err)
	}
	t.Chdir(filepath.Dir(dir))
	tool := newTool(command.Config{Command: []string{"./hello.sh"}, Dir: filepath.Base(dir)})
	t.Chdir(t.TempDir())
	tooltest.Expect(t, tooltest.Approved(t, tool, `{}`), ledger.Succeeded, "hello")
}

func TestDefinition(t *testing.T) {
	tool := newTool(command.Config{
		Command: []string{"./pay", "a b", "", "(in", "x\ny", "--key=hunter2"},
		Dir:     "/srv/my shop", Env: []string{"TOKEN=abc"}, Secrets: []string{"hunter2"},
	})
	if want := `./pay "a b" "" "(in" "x\ny" "--key=[redacted]" (in "/srv/my shop") #`; !strings.HasPrefix(tool.Source, want) {
		t.Errorf("Source is %s, want %s", tool.Source, want)
	}
	if tool.Timeout != time.Minute {
		t.Errorf("Timeout is %v", tool.Timeout)
	}
}

func TestLongOutput(t *testing.T) {
	call := tooltest.Approved(t, newTool(command.Config{Command: sh("yes | head -c 20000000")}), `{}`)
	tooltest.Expect(t, call, ledger.Succeeded, "y\ny\n", "cut off: the text is longer")

	call = tooltest.Approved(t, newTool(command.Config{Command: sh("yes | head -c 20000000 >&2; echo last words >&2; exit 2")}), `{}`)
	tooltest.Expect(t, call, ledger.Failed, "exit status 2: …", "last words")
}

func TestCutIsToldEvenIfRedactingShortensTheText(t *testing.T) {
	cfg := command.Config{Command: sh(`yes secret | tr -d '\n' | head -c 600000`), Secrets: []string{"secret"}}
	if got, want := tooltest.Approved(t, newTool(cfg), `{}`).Result, "[redacted]\n[cut off: the output is too long]"; got != want {
		t.Errorf("got %.100q, want %q", got, want)
	}
}

func TestSecretsAreRedacted(t *testing.T) {
	cfg := command.Config{Command: sh(`echo "key $KEY."`), Env: []string{"KEY=hunter2"}, Secrets: []string{"", "hunter2"}}
	tooltest.Expect(t, tooltest.Approved(t, newTool(cfg), `{}`), ledger.Succeeded, "key [redacted].")
	cfg.Command = sh(`echo "key $KEY." >&2; exit 1`)
	tooltest.Expect(t, tooltest.Approved(t, newTool(cfg), `{}`), ledger.Failed, "key [redacted].")
}

func TestLeadsItsOwnGroup(t *testing.T) {
	// Signal 0 only asks whether a group with the shell's id exists.
	tooltest.Expect(t, tooltest.Approved(t, newTool(command.Config{Command: sh("kill -0 -$$")}), `{}`), ledger.Succeeded)
}

func TestInterruptionKillsDescendants(t *testing.T) {
	dir := t.TempDir()
	alive := filepath.Join(dir, "alive")
	if err := syscall.Mkfifo(alive, 0o600); err != nil {
		t.Fatal(err)
	}
	ctx, interrupt := context.WithCancel(t.Context())
	said := make(chan string, 1)
	go func() {
		// The pipe opens when the grandchild starts, and ends when it does.
		pipe, err := os.Open(alive)
		interrupt()
		if err != nil {
			said <- err.Error()
			return
		}
		defer pipe.Close()
		text, _ := io.ReadAll(pipe)
		said <- string(text)
	}()
	tool := newTool(command.Config{Command: sh("(sleep 10; echo survived) > alive & wait"), Dir: dir})
	_, approve := tooltest.Propose(t, tool, `{}`)
	tooltest.Expect(t, approve(ctx, tool), ledger.Unknown, "interrupted")
	if text := <-said; text != "" {
		t.Errorf("the grandchild: %s", text)
	}
}

func TestTimeoutMakesOutcomeUnknown(t *testing.T) {
	tool := newTool(command.Config{Command: []string{"sleep", "30"}})
	tool.Timeout = 50 * time.Millisecond
	tooltest.Expect(t, tooltest.Approved(t, tool, `{}`), ledger.Unknown, "timed out")
}

func TestGrandchildHoldingThePipes(t *testing.T) {
	dir := t.TempDir()
	call := tooltest.Approved(t, newTool(command.Config{Command: sh("(sleep 20; touch ended) & echo $$"), Dir: dir}), `{}`)
	tooltest.Expect(t, call, ledger.Succeeded)
	if _, err := os.Stat(filepath.Join(dir, "ended")); err == nil {
		t.Fatal("the call waited for the grandchild")
	}
	group, err := strconv.Atoi(call.Result)
	if err != nil || group <= 1 {
		t.Fatalf("the result is %q, want the shell's id", call.Result)
	}
	if err := syscall.Kill(-group, syscall.SIGKILL); err != nil {
		t.Errorf("the grandchild was not left running: %v", err)
	}
}

func TestProgramReportsItsCost(t *testing.T) {
	t.Setenv("TMPDIR", t.TempDir())
	for script, want := range map[string]signoff.Money{
		"true": "5.00", `echo 1.25 > "$SIGNOFF_COST_FILE"`: "1.25", `echo 1,25 > "$SIGNOFF_COST_FILE"`: "5.00", `: > "$SIGNOFF_COST_FILE"`: "5.00",
		"false": "0.00", `echo 0.3 > "$SIGNOFF_COST_FILE"; false`: "0.30",
	} {
		tool := newTool(command.Config{Command: sh(script)})
		tool.Price = "5"
		if got := tooltest.Approved(t, tool, `{}`).Spent; got != want {
			t.Errorf("%s: it spent %s, want %s", script, got, want)
		}
	}
	if left, _ := os.ReadDir(os.TempDir()); len(left) > 0 {
		t.Errorf("%v is left behind", left)
	}
}
