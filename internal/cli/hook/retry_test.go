//go:build unix

package hook

import (
	"context"
	"errors"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/signoff-go/signoff/internal/cli/config"
	"github.com/signoff-go/signoff/ledger"
)

func TestARetryPassesOnceIfNothingHasChanged(t *testing.T) {
	overGates(t, "", func(b *bench) {
		b.put("deploy.sh", "echo one")
		deploy := b.bash("sh deploy.sh")
		b.want("waits", claude, deploy)
		b.want("waits", claude, deploy)
		b.equal("calls", len(b.calls()), 1)
		b.decide(b.last().Approve())

		b.want("waits", claude, with(deploy, fields{"session_id": "another"}))
		b.want("waits", claude, with(deploy, fields{"cwd": b.project + "/secrets"}))
		b.want("waits", claude, b.bash("sh deploy.sh now"))
		b.want("waits", claude, with(deploy, fields{"tool_input": fields{"command": "sh deploy.sh", "run_in_background": true}}))
		b.put("deploy.sh", "echo two")
		b.want("waits", claude, deploy)
		b.put("deploy.sh", "echo one")

		reworded := with(deploy, fields{"tool_input": fields{"command": "sh deploy.sh", "description": "Try again"}})
		verdicts := make([]string, 4)
		var retries sync.WaitGroup
		for i := range verdicts {
			retries.Go(func() { verdicts[i] = b.verdict(claude, reworded) })
		}
		retries.Wait()
		slices.Sort(verdicts)
		b.equal("racing retries", strings.Join(verdicts, " "), "ran waits waits waits")

		b.want("waits", claude, b.write("a.txt"))
		b.decide(b.last().Approve())
		b.put("a.txt", "two\n")
		b.want("waits", claude, b.write("a.txt"))
	})
}

func TestARejectionReachesTheRetry(t *testing.T) {
	overGates(t, "", func(b *bench) {
		b.want("waits", claude, b.bash("make"))
		b.decide(b.last().Reject("Use the script."))
		b.contains("retry", b.send(claude, b.bash("make")).Stdout, "A person rejected this call in signoff, and it did not run: Use the script.")
		b.want("waits", claude, b.bash("make"))
	})
}

func TestAnApprovalLastsAnHour(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		b := newBench(t, "")
		b.want("waits", claude, b.bash("make"))
		b.decide(b.last().Approve())
		time.Sleep(61 * time.Minute)
		b.want("waits", claude, b.bash("make"))
		time.Sleep(61 * time.Minute)
		b.want("waits", claude, b.bash("make"))
		b.decide(b.last().Approve())
		time.Sleep(59 * time.Minute)
		b.want("ran", claude, b.bash("make"))
		calls := b.calls()
		b.equal("states", string(calls[0].State+" "+calls[1].State+" "+calls[2].State), "expired expired handed_over")
	})
}

func TestAFileThatChangesDuringTheHoldBlocks(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		b := newBench(t, "")
		b.hold = time.Minute
		answer := make(chan Answer)
		go func() { answer <- b.send(claude, b.write("a.txt")) }()
		synctest.Wait()
		b.put("a.txt", "someone's work\n")
		b.decide(b.last().Approve())
		b.contains("answer", (<-answer).Stdout, "changed while it waited")
		b.equal("state", b.last().State, ledger.Canceled)
	})
}

func TestEveryFailureBlocks(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		b := newBench(t, `- {tool: "*", then: allow}`)
		stuck := make(chan struct{})
		defer close(stuck)
		silent, speak := io.Pipe()
		defer speak.Close()
		good := string(encode(b.bash("ls")))
		text := strings.NewReader
		for name, c := range map[string]struct {
			input io.Reader
			open  func(context.Context) (Gate, error)
			want  string
		}{
			"no input":       {text(""), b.open, "not a hook's event"},
			"half of it":     {text(good[:40]), b.open, "not a hook's event"},
			"a repeated key": {text(strings.Replace(good, `"ls"`, `"ls","command":"rm"`, 1)), b.open, "duplicate"},
			"no session":     {text(strings.Replace(good, `"session_id"`, `"id"`, 1)), b.open, "session"},
			"too large":      {text(string(encode(b.event(claude, "Write", fields{"file_path": "b", "content": strings.Repeat("x", 2<<20)})))), b.open, "too large"},
			"silent input":   {silent, b.open, "in time"},
			"a bad file":     {text(good), func(context.Context) (Gate, error) { return nil, errors.New("line 3") }, "line 3"},
			"a stuck ledger": {text(good), func(context.Context) (Gate, error) { <-stuck; return nil, io.EOF }, "in time"},
			"a panic":        {text(good), func(context.Context) (Gate, error) { panic("oops") }, "crashed: oops"},
		} {
			start := time.Now()
			answer := Hook{Agent: claude, Hold: time.Minute, Open: c.open}.Answer(t.Context(), c.input)
			if answer.Status != statusBlock || answer.Stdout != "" || !strings.Contains(answer.Stderr, c.want) || time.Since(start) >= time.Minute+margin {
				t.Errorf("%s: after %v, got %+v", name, time.Since(start), answer)
			}
		}
	})
}

func TestAFailureAfterACallOnlyWarns(t *testing.T) {
	b := newBench(t, `- {tool: "*", then: allow}`)
	e := b.bash("ls")
	b.want("ran", claude, e)
	b.open = func(context.Context) (Gate, error) { return nil, errors.New("gone") }
	b.equal("status", b.send(claude, with(e, fields{"hook_event_name": "PostToolUse"})).Status, statusWarn)
}

func TestAServerThatDoesNotSayYesBlocks(t *testing.T) {
	b := newBench(t, "")
	for want, handler := range map[string]http.HandlerFunc{
		"answered 502": func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusBadGateway) },
		"answered 307": func(w http.ResponseWriter, r *http.Request) {
			http.Redirect(w, r, "/elsewhere", http.StatusTemporaryRedirect)
		},
		"did not answer with a call": func(w http.ResponseWriter, _ *http.Request) { _, _ = io.WriteString(w, "<html>Sign in</html>") },
		"answered 401: Bearer [redacted]": func(w http.ResponseWriter, r *http.Request) {
			http.Error(w, `{"detail":"`+r.Header.Get("Authorization")+`"}`, http.StatusUnauthorized)
		},
	} {
		server := httptest.NewServer(handler)
		b.open = func(context.Context) (Gate, error) { return NewRemote(server.URL, "the-agents-token") }
		answer := b.send(claude, b.bash("ls"))
		server.Close()
		b.equal("status", answer.Status, statusBlock)
		b.contains("reason", answer.Stderr, want)
	}

	b.put("plain.yaml", "app: test")
	plain, err := config.Load(b.project + "/plain.yaml")
	b.must(err)
	b.serve(plain)
	b.contains("a server with no hook", b.send(claude, b.bash("ls")).Stderr, "add the line hook: {}")
	b.equal("its call", b.last().State, ledger.Canceled)
}
