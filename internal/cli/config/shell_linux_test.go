package config

import (
	"encoding/json"
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/signoff-go/signoff"
	"github.com/signoff-go/signoff/internal/testkit/tooltest"
	"github.com/signoff-go/signoff/ledger"
	"github.com/signoff-go/signoff/tool/shell"
)

func needSandbox(t *testing.T) {
	t.Helper()
	t.Setenv("XDG_CACHE_HOME", t.TempDir())
	tooltest.NeedSandbox(t, shell.CheckSandbox(shell.New(shell.Config{Dir: t.TempDir(), Sandbox: new(shell.Sandbox)}, signoff.NeverAsk)))
}

func TestTheSandboxKeepsTheFileAndItsProgramsFromCommands(t *testing.T) {
	needSandbox(t)
	f := load(t, withTool("{builtin: shell, root: ., sandbox: true}")+`
  refund: {command: [./refund.sh]}
  later: {command: [sh, -c, "cd . && sh scratch/later.sh --live"]}
mcp:
  s: {command: [env, python3, -m, server.main, --config=notes.txt]}
`)
	for command, want := range map[string]ledger.State{
		"echo x >other.sh; ./refund.sh": ledger.Succeeded,
		"grep builtin signoff.yaml":     ledger.Failed, "echo >>signoff.yaml": ledger.Failed, "echo >>refund.sh": ledger.Failed,
		"echo >scratch/later.sh": ledger.Failed, "echo >server.py": ledger.Failed, "mkdir -p server; echo >server/main.py": ledger.Failed, "echo >notes.txt": ledger.Failed,
	} {
		args, _ := json.Marshal(shell.Command{Command: command})
		call, _ := tooltest.Propose(t, agentOf(t, f, "").Tools[0], string(args))
		if call.State != want || !strings.HasPrefix(call.Result, "exit status") {
			t.Errorf("%s is %s: %s", command, call.State, call.Result)
		}
	}
}

func TestWhatTheKeySandboxMeans(t *testing.T) {
	needSandbox(t)
	for keys, want := range map[string]string{
		"sandbox: false":                  "true false ",
		"sandbox: true":                   "false true , sandboxed by default",
		"sandbox: true, approval: always": "true true , sandboxed by default",
		"sandbox: {read: [notes.txt]}":    "false true , sandboxed by default (also reads DIR/notes.txt)",
		"sandbox: {write: [.]}":           "false true , sandboxed by default (also writes DIR)",
	} {
		f := load(t, withTool("{builtin: shell, root: scratch, "+keys+"}"))
		dir, _ := os.Getwd()
		_, described, _ := strings.Cut(strings.ReplaceAll(agentOf(t, f, "").Tools[0].Source, dir, "DIR"), "DIR/scratch")
		equal(t, keys, fmt.Sprintf("%v %v %s", f.Describe("").Tools[0].Asks, f.Confines("t"), described), want)
	}
}

func TestCheckSaysWhyThereIsNoSandbox(t *testing.T) {
	t.Setenv("HOME", project(t, withTool("{builtin: shell, root: ., sandbox: true}")))
	f, err := Load("signoff.yaml")
	must(t, err)
	if got := fmt.Sprint(f.Warnings()); !strings.Contains(got, "signoff.yaml:3: the tool t has no sandbox here") || !f.Describe("").Tools[0].Asks {
		t.Errorf("the warnings are %s", got)
	}
}

func TestMistakesUnderSandbox(t *testing.T) {
	for value, want := range map[string]string{
		"[a]": "write sandbox: true", "{reads: [a]}": `unknown key "reads"`, "{read: [gone]}": "create it", "{write: scratch}": "[~/data, ../out]", `{read: [""]}`: "empty path",
	} {
		project(t, withTool("{builtin: shell, root: ., sandbox: "+value+"}"))
		if _, err := Load("signoff.yaml"); !strings.Contains(message(err), want) {
			t.Errorf("%s gives %v", value, err)
		}
	}
}
