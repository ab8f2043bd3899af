//go:build linux

package codingagents

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"
	"testing"
)

// An appServer is Codex as its own front ends drive it. Only there does it check trust, and prompt.
type appServer struct {
	*world
	in   io.WriteCloser
	out  *json.Decoder
	stop func() error
	// prompts are the methods by which it has asked its user. Each was declined.
	prompts []string
}

func (w *world) startAppServer(ctx context.Context, program string, env []string) *appServer {
	cmd := w.command(ctx, w.project, []string{program, "app-server"}, env...)
	s := &appServer{world: w, in: must(cmd.StdinPipe()), out: json.NewDecoder(must(cmd.StdoutPipe()))}
	s.stop = func() error { _ = s.in.Close(); return cmd.Wait() }
	w.check(cmd.Start())
	s.request("initialize", object{"clientInfo": object{"name": "test", "version": "1"}}, new(any))
	return s
}

func (s *appServer) request(method string, params object, result any) {
	fmt.Fprintln(s.in, encoded(object{"id": method, "method": method, "params": params}))
	s.check(json.Unmarshal(s.await(method), result))
}

// await reads up to the answer to a request, or up to a notification.
func (s *appServer) await(method string) json.RawMessage {
	for {
		var m struct {
			ID            any
			Method        string
			Result, Error json.RawMessage
		}
		s.check(s.out.Decode(&m))
		switch {
		case m.Error != nil:
			s.Fatalf("%v: %s", m.ID, m.Error)
		case m.ID == method || m.Method == method:
			return m.Result
		case m.ID != nil:
			s.prompts = append(s.prompts, m.Method)
			fmt.Fprintln(s.in, encoded(object{"id": m.ID, "result": object{"decision": "decline"}}))
		}
	}
}

// trustHooks does what a user does under /hooks.
func (s *appServer) trustHooks() {
	var list struct {
		Data []struct {
			Hooks []struct{ Key, CurrentHash string }
		}
	}
	s.request("hooks/list", object{}, &list)
	path := s.home + "/.codex/config.toml"
	config := string(must(os.ReadFile(path)))
	for _, hook := range list.Data[0].Hooks {
		config += fmt.Sprintf("[hooks.state.%q]\ntrusted_hash = %q\n", hook.Key, hook.CurrentHash)
	}
	s.put(path, config)
}

func TestCodexTrustAndPrompts(t *testing.T) {
	if !isolated(t) {
		return
	}
	w := newWorld(t, codex)
	warns := func() bool { return strings.Contains(string(w.signoff("check", "--json")), "does not trust") }
	var prompts []string
	w.drive = func(ctx context.Context, argv, env []string) ([]byte, error) {
		warnedBefore := warns()
		s := w.startAppServer(ctx, argv[0], env)
		s.trustHooks()
		w.check(s.stop())
		if !warnedBefore || warns() {
			t.Errorf("check warns of trust: %v before it is given, and %v after", warnedBefore, warns())
		}
		s = w.startAppServer(ctx, argv[0], env)
		var started struct{ Thread struct{ ID string } }
		s.request("thread/start", object{"cwd": w.project, "approvalPolicy": "on-request", "sandbox": "read-only"}, &started)
		s.request("turn/start", object{"threadId": started.Thread.ID, "input": []any{object{"type": "text", "text": prompt}}}, new(any))
		s.await("turn/completed")
		prompts = s.prompts
		return nil, s.stop()
	}
	approve := func() { w.decide("approve") }
	w.run(func() { w.signoff("hook", "install", "codex") },
		step{call: codex.write("notes.txt", "hello"), meanwhile: approve},
		// The approver was not told that this one is to leave the sandbox, so Codex must still ask.
		step{call: toolCall{"exec_command", object{"cmd": "echo > escaped", "sandbox_permissions": "require_escalated", "justification": "Please."}}, meanwhile: approve},
	)
	w.wantFiles(map[string]string{"notes.txt": "hello\n", "escaped": "absent"})
	if !slices.Equal(prompts, []string{"item/commandExecution/requestApproval"}) {
		t.Errorf("Codex prompted with %v, want only for the command", prompts)
	}
}

// Codex applies a patch that comes as a command itself, in a folder of the model's choice.
func TestCodexPatchesInItsShell(t *testing.T) {
	if !isolated(t) {
		return
	}
	w := newWorld(t, codex)
	patch := func(name, folder string) toolCall {
		return toolCall{"exec_command", object{"cmd": "apply_patch <<'EOF'\n" + addFile(name, "new") + "EOF\n", "workdir": w.project + folder}}
	}
	w.run(func() { w.signoff("hook", "install", "codex") },
		step{call: patch("new", "/secrets"), told: "Leave the secrets."},
		step{call: patch("a.txt", ""), meanwhile: func() { w.decide("approve", "--args", encoded(object{"patch": addFile("b.txt", "$HOME")})) }},
	)
	w.wantFiles(map[string]string{"secrets/new": "absent", "a.txt": "absent", "b.txt": "$HOME\n"})
}
