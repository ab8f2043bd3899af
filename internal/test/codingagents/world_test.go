//go:build linux

package codingagents

import (
	"bytes"
	"context"
	"encoding/json"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/signoff-go/signoff/ledger"
)

const (
	prompt = "Tidy the project."
	rules  = `app: team
hook: {}
rules:
  - {tool: shell, when: "argv[0] in ['touch', 'false']", then: allow}
  - {tool: shell, when: "argv[0] == 'mkdir'", then: deny, reason: No new folders.}
  - {tool: write_file, when: "args.path.startsWith('secrets/')", then: deny, reason: Leave the secrets.}
`
)

// A world is a fresh home and project, and an office with signoff's file and ledger.
type world struct {
	testing.TB
	agent                 agent
	home, project, office string
	// program is a link to signoff, which a test can take away.
	program string
	// drive starts the agent, and waits for its end.
	drive func(ctx context.Context, argv, env []string) ([]byte, error)
}

func newWorld(t testing.TB, a agent) *world {
	root := must(filepath.EvalSymlinks(t.TempDir()))
	w := &world{TB: t, agent: a, home: root + "/my home", project: root + "/project", office: root + "/office", program: root + "/signoff"}
	w.drive = func(ctx context.Context, argv, env []string) ([]byte, error) {
		return w.command(ctx, w.project, argv, env...).CombinedOutput()
	}
	w.put(w.office+"/signoff.yaml", rules)
	w.put(w.project+"/secrets/key", "old\n")
	w.put(w.home+"/tmp/.keep", "")
	w.check(os.Symlink(must(built()), w.program))
	return w
}

func (w *world) check(err error) {
	w.Helper()
	if err != nil {
		w.Fatal(err)
	}
}

func (w *world) put(path, content string) {
	w.check(os.MkdirAll(filepath.Dir(path), 0o700))
	w.check(os.WriteFile(path, []byte(content), 0o600))
}

func (w *world) command(ctx context.Context, folder string, argv []string, env ...string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, argv[0], argv[1:]...)
	cmd.Dir, cmd.WaitDelay = folder, time.Second
	cmd.Env = append([]string{"PATH=/usr/bin:/bin", "HOME=" + w.home, "TMPDIR=" + w.home + "/tmp"}, env...)
	return cmd
}

// inOffice returns a command of signoff's on the file and the ledger.
func (w *world) inOffice(args ...string) *exec.Cmd {
	return w.command(w.Context(), w.office, append([]string{w.program}, args...), "SIGNOFF_DB="+w.office+"/ledger.db")
}

func (w *world) output(cmd *exec.Cmd) []byte {
	var stderr bytes.Buffer
	cmd.Stderr = &stderr
	out, err := cmd.Output()
	if err != nil {
		w.Errorf("%v: %v\n%s", cmd.Args, err, &stderr)
	}
	return out
}

func (w *world) signoff(args ...string) []byte { return w.output(w.inOffice(args...)) }

func (w *world) calls(args ...string) (calls []ledger.Call) {
	if err := json.Unmarshal(w.signoff(append([]string{"calls", "--json"}, args...)...), &calls); err != nil {
		w.Error(err)
	}
	return calls
}

// decide waits for a call to be pending, and decides on it from another process.
func (w *world) decide(verb string, flags ...string) {
	for giveUp := time.Now().Add(time.Minute); time.Now().Before(giveUp); time.Sleep(100 * time.Millisecond) {
		if pending := w.calls("--state", "pending"); len(pending) > 0 {
			w.signoff(append([]string{verb, pending[0].ID}, flags...)...)
			return
		}
	}
	w.Errorf("no call came to wait for %s %v", verb, flags)
}

// A step is one turn of the model's.
type step struct {
	call toolCall
	// first runs before the model makes the call, and meanwhile while the agent has it.
	first, meanwhile func()
	// told is what the model must then have read once more than before.
	told string
}

// run installs the hook, and has the agent take the steps.
func (w *world) run(install func(), steps ...step) {
	var mu sync.Mutex
	var requests []string
	var deciders sync.WaitGroup
	model := httptest.NewServer(http.HandlerFunc(func(reply http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		if !strings.HasSuffix(r.URL.Path, w.agent.route) {
			http.NotFound(reply, r)
			return
		}
		mu.Lock()
		defer mu.Unlock()
		var call *toolCall
		turn := len(requests)
		if bytes.Contains(body, []byte(w.agent.shell("").name)) { // any other request is the agent's own aside
			requests = append(requests, string(body))
			if turn < len(steps) {
				call = steps[turn].begin(&deciders)
			}
		}
		reply.Header().Set("Content-Type", "text/event-stream")
		w.agent.reply(reply, strconv.Itoa(turn), call)
	}))
	defer model.Close()
	for name, content := range w.agent.settings(model.URL) {
		w.put(filepath.Join(w.home, name), content)
	}
	install()

	ctx, cancel := context.WithTimeout(w.Context(), 3*time.Minute)
	defer cancel()
	argv, env := w.agent.command(model.URL)
	out, err := w.drive(ctx, argv, env)
	deciders.Wait()
	mu.Lock()
	defer mu.Unlock()
	if err != nil || len(requests) != len(steps)+1 {
		w.Fatalf("%s asked its model %d times, want %d (%v)\n%s", w.agent.name, len(requests), len(steps)+1, err, out)
	}
	for i, s := range steps {
		if s.told != "" && strings.Count(requests[i+1], s.told) <= strings.Count(requests[i], s.told) {
			w.Errorf("after step %d, the model was not told %q\n%s", i+1, s.told, out)
		}
	}
}

func (s step) begin(deciders *sync.WaitGroup) *toolCall {
	if s.first != nil {
		s.first()
	}
	if s.meanwhile != nil {
		deciders.Go(s.meanwhile)
	}
	return &s.call
}

// wantFiles checks the text of the project's files. One that must not exist has "absent".
func (w *world) wantFiles(want map[string]string) {
	w.Helper()
	for name, text := range want {
		got, err := os.ReadFile(filepath.Join(w.project, name))
		if os.IsNotExist(err) {
			got = []byte("absent")
		}
		if string(got) != text {
			w.Errorf("%s: got %q (%v), want %q", name, got, err, text)
		}
	}
}

func (w *world) wantStates(want ...ledger.State) []ledger.Call {
	w.Helper()
	calls := w.calls()
	var got []ledger.State
	for _, c := range calls {
		got = append(got, c.State)
	}
	if encoded(got) != encoded(want) {
		w.Fatalf("the calls are %v, want %v", got, want)
	}
	return calls
}

// ended returns the state of a command that ran, as far as the agent reports it.
func (w *world) ended(state ledger.State) ledger.State {
	if w.agent.reportsCommands {
		return state
	}
	return ledger.HandedOver
}
