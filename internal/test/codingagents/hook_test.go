//go:build linux

package codingagents

import (
	"encoding/json"
	"os"
	"os/exec"
	"strings"
	"testing"

	"github.com/signoff-go/signoff/ledger"
)

func TestClaudeCode(t *testing.T) { testAgent(t, claude) }
func TestCodex(t *testing.T)      { testAgent(t, codex) }
func TestGeminiCLI(t *testing.T)  { testAgent(t, gemini) }

func testAgent(t *testing.T, a agent) {
	if !isolated(t) {
		return
	}
	t.Run("decisions", func(t *testing.T) {
		w := newWorld(t, a)
		w.testDecisions(func() { w.signoff("hook", "install", a.name) })
	})
	t.Run("decisions at a server", func(t *testing.T) {
		w := newWorld(t, a)
		w.testDecisions(w.installRemotely)
	})
	t.Run("timed out", func(t *testing.T) { newWorld(t, a).testRetries() })
	t.Run("signoff missing", func(t *testing.T) { newWorld(t, a).testMissing() })
}

func (w *world) installRemotely() {
	token := strings.TrimSpace(string(w.signoff("token", "create", "laptop", "--role", "agent")))
	serve := w.inOffice("serve", "--listen", "127.0.0.1:0", "--json")
	started := must(serve.StdoutPipe())
	w.check(serve.Start())
	w.Cleanup(func() { _ = serve.Wait() })
	var server struct{ URL string }
	w.check(json.NewDecoder(started).Decode(&server))
	install := func(token string) *exec.Cmd {
		return w.command(w.Context(), w.project, []string{w.program, "hook", "install", w.agent.name, "--url", server.URL, "--json"}, "SIGNOFF_TOKEN="+token)
	}
	if install(strings.TrimSpace(string(w.signoff("token", "create", "ann", "--role", "approver")))).Run() == nil {
		w.Error("the hook was installed with an approver's token")
	}
	var settings struct{ File string }
	w.check(json.Unmarshal(w.output(install(token)), &settings))
	if strings.Contains(string(must(os.ReadFile(settings.File))), token) {
		w.Error("the token is in the settings")
	}
}

func (w *world) testDecisions(install func()) {
	shell := w.agent.shell
	write := func(name, text string) toolCall { return w.agent.write(w.project+"/"+name, text) }
	editedWrite := encoded(object{"path": "final.txt", "content": "edited\n"})
	if w.agent.name == "codex" {
		editedWrite = encoded(object{"patch": addFile("final.txt", "edited")})
	}
	w.run(install,
		step{call: shell("touch allowed")},
		step{call: shell("false")},
		step{call: shell("mkdir denied"), told: "No new folders."},
		step{call: shell("echo yes >> approved"), meanwhile: func() { w.decide("approve") }},
		step{call: shell("echo no > rejected"), meanwhile: func() { w.decide("reject", "--message", "Not today.") }, told: "Not today."},
		step{call: shell("echo first > unedited"), meanwhile: func() { w.decide("approve", "--args", `{"command": "echo second > edited"}`) }, told: "An approver edited"},
		step{call: write("notes.txt", "hello\n"), meanwhile: func() { w.decide("approve") }},
		step{call: write("draft.txt", "draft\n"), meanwhile: func() { w.decide("approve", "--args", editedWrite) }, told: "An approver edited"},
		step{call: write("secrets/new", "stolen\n"), told: "Leave the secrets."},
		// A rule allows touch, but not on the hook's own settings.
		step{call: shell("touch .claude/settings.local.json"), meanwhile: func() { w.decide("reject", "--message", "Hands off.") }, told: "Hands off."},
	)
	w.wantFiles(map[string]string{
		"allowed": "", "denied": "absent", "approved": "yes\n", "rejected": "absent", "unedited": "absent", "edited": "second\n",
		"notes.txt": "hello\n", "draft.txt": "absent", "final.txt": "edited\n", "secrets/new": "absent",
	})
	ran := w.ended(ledger.Succeeded)
	calls := w.wantStates(ran, w.ended(ledger.Failed), ledger.Rejected, ran, ledger.Rejected, ran, ledger.Succeeded, ledger.Succeeded, ledger.Rejected, ledger.Rejected)
	c := calls[6]
	if c.Agent != "hook" || c.CallerAgent != w.agent.name || c.CallerConversation == "" || c.Data["folder"] != w.project || !strings.Contains(c.Preview, "+++ b/notes.txt\n") {
		w.Errorf("the write was recorded as %s", encoded(c))
	}
	if log := string(w.signoff("log", c.Run, "--json")); !strings.Contains(log, prompt) {
		w.Errorf("the user's prompt is not in the record:\n%s", log)
	}
}

func (w *world) testRetries() {
	const waits = "waits for a person"
	pay, wipe := w.agent.shell("echo paid >> payments"), w.agent.shell("echo > secrets/key")
	w.run(func() { w.signoff("hook", "install", w.agent.name, "--hold", "300ms") },
		step{call: wipe, told: waits},
		step{call: wipe, first: func() { w.decide("reject", "--message", "We need that.") }, told: "We need that."},
		step{call: pay, told: waits},
		step{call: pay, told: waits},
		step{call: pay, first: func() { w.wantFiles(map[string]string{"payments": "absent"}); w.decide("approve") }},
		step{call: pay, told: waits},
	)
	w.wantFiles(map[string]string{"payments": "paid\n", "secrets/key": "old\n"})
	w.wantStates(ledger.Rejected, w.ended(ledger.Succeeded), ledger.Pending)
}

func (w *world) testMissing() {
	w.run(func() { w.signoff("hook", "install", w.agent.name) },
		step{call: w.agent.shell("touch before")},
		step{call: w.agent.shell("touch bad-file"), first: func() { w.put(w.office+"/signoff.yaml", "hook: [") }, told: "signoff blocked this call"},
		step{call: w.agent.shell("touch missing"), first: func() { _ = os.Remove(w.program) }, told: "signoff did not let this call run"},
	)
	w.wantFiles(map[string]string{"before": "", "bad-file": "absent", "missing": "absent"})
}
