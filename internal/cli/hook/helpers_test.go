//go:build unix

package hook

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/signoff-go/signoff/inbox"
	"github.com/signoff-go/signoff/internal/cli/config"
	"github.com/signoff-go/signoff/ledger"
)

type fields = map[string]any

// A bench is a project, a fresh home, and a gate with some rules.
type bench struct {
	*testing.T
	home, project string
	ledger        *ledger.Ledger
	open          func(context.Context) (Gate, error)
	hold          time.Duration
	events        *atomic.Int64
}

func newBench(t *testing.T, rules string) *bench {
	root := resolve(t.TempDir())
	b := &bench{T: t, home: root + "/home", project: root + "/project", ledger: ledger.Memory(), events: new(atomic.Int64)}
	t.Setenv("HOME", b.home)
	for _, name := range []string{"XDG_STATE_HOME", "CLAUDE_CONFIG_DIR", "CODEX_HOME", "GEMINI_CLI_HOME", "SIGNOFF_TOKEN"} {
		t.Setenv(name, "")
	}
	t.Setenv("CLAUDE_PROJECT_DIR", b.project)
	b.put("~/rollout.jsonl", `{"type":"session_meta","payload":{"cwd":"`+b.project+`"}}`)
	b.put("a.txt", "one\n")
	b.put("secrets/key", "old\n")
	b.put("gate.yaml", "app: test\nhook: {}\nrules:\n"+rules)
	runner := b.file().Runner(b.ledger)
	b.open = func(context.Context) (Gate, error) { return &Local{Runner: runner, By: "laptop"}, nil }
	return b
}

func (b *bench) file() *config.File {
	file, err := config.Load(b.project + "/gate.yaml")
	b.must(err)
	return file
}

// serve puts the gate behind the HTTP API.
func (b *bench) serve(file *config.File) {
	handler, err := inbox.New(file.Runner(b.ledger), inbox.Config{HookTool: file.HookTool, Authorize: func(r *http.Request) (inbox.User, error) {
		if r.Header.Get("Authorization") != "Bearer the-agents-token" {
			return inbox.User{}, nil
		}
		return inbox.User{Name: "laptop", Role: inbox.Agent, AllRuns: true}, nil
	}})
	b.must(err)
	server := httptest.NewServer(handler)
	b.Cleanup(server.Close)
	b.open = func(context.Context) (Gate, error) { return NewRemote(server.URL, "the-agents-token") }
}

// overGates runs a test on a local ledger, and against a server.
func overGates(t *testing.T, rules string, test func(*bench)) {
	t.Run("local", func(t *testing.T) { test(newBench(t, rules)) })
	t.Run("remote", func(t *testing.T) {
		b := newBench(t, rules)
		b.serve(b.file())
		test(b)
	})
}

func (b *bench) must(err error) {
	b.Helper()
	if err != nil {
		b.Fatal(err)
	}
}

// put writes a file, from the project's folder.
func (b *bench) put(name, content string) {
	path := absolute(b.project, name)
	b.must(os.MkdirAll(filepath.Dir(path), 0o700))
	b.must(os.WriteFile(path, []byte(content), 0o600))
}

func (b *bench) link(name, target string) { b.must(os.Symlink(target, absolute(b.project, name))) }

// event returns an agent's before-event, with more fields over it.
func (b *bench) event(a *Agent, tool string, input fields, more ...fields) fields {
	e := fields{"hook_event_name": a.events[0].name, "session_id": "session", "cwd": b.project, "tool_name": tool, "tool_input": input}
	if a != gemini {
		e["tool_use_id"] = fmt.Sprint("id", b.events.Add(1))
	}
	switch a {
	case codex:
		e["turn_id"], e["transcript_path"] = "turn", b.home+"/rollout.jsonl"
	case cursor:
		delete(e, "session_id")
		maps.Copy(e, fields{"conversation_id": "session", "cursor_version": "2.4.0", "workspace_roots": []string{b.project}})
	}
	return with(e, more...)
}

func with(e fields, more ...fields) fields {
	e = maps.Clone(e)
	for _, m := range more {
		maps.Copy(e, m)
	}
	return e
}

func (b *bench) bash(command string) fields {
	return b.event(claude, "Bash", fields{"command": command})
}

func (b *bench) send(a *Agent, e fields) Answer {
	data, _ := json.Marshal(e)
	return Hook{Agent: a, Hold: b.hold, Open: b.open}.Answer(b.Context(), strings.NewReader(string(data)))
}

// verdict sends a before-event, and sums its answer up as ran, waits, denied or failed.
func (b *bench) verdict(a *Agent, e fields) string {
	switch answer := b.send(a, e); {
	case answer.Status != 0:
		return "failed"
	case strings.Contains(answer.Stdout, "waits for a person"):
		return "waits"
	case strings.Contains(answer.Stdout, `"deny"`):
		return "denied"
	}
	return "ran"
}

func (b *bench) want(verdict string, a *Agent, e fields) {
	b.Helper()
	if got := b.verdict(a, e); got != verdict {
		b.Errorf("%s %s %.300v: got %s, want %s", a.Name, e["tool_name"], e["tool_input"], got, verdict)
	}
}

func (b *bench) calls() []ledger.Call {
	calls, err := b.ledger.Calls(b.Context(), ledger.Filter{})
	b.must(err)
	return calls
}

func (b *bench) last() ledger.Call {
	b.Helper()
	calls := b.calls()
	if len(calls) == 0 {
		b.Fatal("there is no call")
	}
	return calls[len(calls)-1]
}

func (b *bench) decide(d ledger.Decision) {
	b.Helper()
	d.By = "ann"
	b.must(b.ledger.Decide(b.Context(), d))
}

// approved has a call wait, approves it with any edit, and returns the answer to its retry.
func (b *bench) approved(a *Agent, e fields, edit string) Answer {
	b.Helper()
	b.want("waits", a, e)
	d := b.last().Approve()
	if edit != "" {
		d.Args = json.RawMessage(edit)
	}
	b.decide(d)
	return b.send(a, e)
}

func (b *bench) equal(what string, got, want any) {
	b.Helper()
	if got != want {
		b.Errorf("%s:\n got %v\nwant %v", what, got, want)
	}
}

func (b *bench) contains(what, got, want string) {
	b.Helper()
	if !strings.Contains(got, want) {
		b.Errorf("%s: %q lacks %q", what, got, want)
	}
}

func envelope(lines ...string) string {
	return "*** Begin Patch\n" + strings.Join(lines, "\n") + "\n*** End Patch\n"
}
