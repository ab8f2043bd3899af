//go:build unix

package formats_test

import (
	"context"
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/signoff-go/signoff/internal/cli/config"
	"github.com/signoff-go/signoff/internal/cli/hook"
	"github.com/signoff-go/signoff/internal/mcp/oauth"
	"github.com/signoff-go/signoff/internal/own"
	"github.com/signoff-go/signoff/internal/testkit/oauthtest"
	"github.com/signoff-go/signoff/ledger"
	"github.com/signoff-go/signoff/ledger/sqlite"
)

// home describes the files that signoff keeps for a user: MCP logins, the hook's tokens and notes,
// and the hook in coding agents' settings. They are in the folder home of a fixture.
type home struct {
	Written time.Time
	// LoginID and AccessToken are of a login to an MCP server, at a stand-in that is gone.
	LoginID, AccessToken string
	// HookServer is the address for which the hook has a token.
	HookServer string
}

const hookToken = "sgo_fortheoldhookalone"

var installation = hook.Installation{Program: "/usr/local/bin/signoff", Flags: []string{"--url", address}, Hold: 9 * time.Minute}

func mcpLogin() *oauth.Login {
	return oauth.NewStore(must(own.LoginsFile())).Login("shop", "https://mcp.example")
}

// A codingAgent sends Claude Code's events to the hook.
type codingAgent struct {
	*testing.T
	gate hook.Gate
}

func newCodingAgent(t *testing.T, l *ledger.Ledger) codingAgent {
	path := filepath.Join(t.TempDir(), "signoff.yaml")
	check(os.WriteFile(path, []byte(`{app: laptop, hook: {}, rules: [{tool: shell, when: "argv[0] == 'make'", then: allow}]}`), 0o600))
	return codingAgent{t, &hook.Local{Runner: must(config.Load(path)).Runner(l), By: "ann"}}
}

func (a codingAgent) send(event, id, command string) {
	const form = `{"hook_event_name": %q, "tool_use_id": %q, "tool_input": {"command": %q}, "tool_name": "Bash",
		"session_id": "one", "cwd": "/srv/shop", "tool_response": {"stdout": "done"}}`
	h := hook.Hook{Agent: must(hook.Find("claude")), Open: func(context.Context) (hook.Gate, error) { return a.gate, nil }}
	answer := h.Answer(a.Context(), strings.NewReader(fmt.Sprintf(form, event, id, command)))
	if answer.Status != 0 {
		a.Fatalf("the hook answered %+v", answer)
	}
}

func (to fixtures) writeHome(t *testing.T) {
	ctx, h := t.Context(), home{}
	t.Setenv("XDG_STATE_HOME", to.path("home"))

	service := oauthtest.Start(http.NotFoundHandler())
	defer service.Close()
	refusal, err := http.Get(service.URL)
	check(err)
	defer refusal.Body.Close()
	user := oauth.User{Visit: func(address string) { check(oauthtest.Browse(address)) }}
	check(mcpLogin().Authorize(ctx, must(url.Parse(service.URL)), refusal.Header, oauth.Client{}, user))
	h.LoginID = must(mcpLogin().ID())
	h.AccessToken = must(mcpLogin().Token(ctx, h.LoginID, ""))
	check(os.Remove(must(own.LoginsFile()) + ".lock"))

	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		http.Error(w, `{"detail": "there is no call call_none"}`, http.StatusNotFound) // as signoff answers an agent
	}))
	defer server.Close()
	h.HookServer = server.URL
	must(must(hook.NewRemote(server.URL, hookToken)).SaveToken(ctx))

	for _, name := range hook.Names() {
		must(must(hook.Find(name)).Install(to.path("home/"+name+".json"), installation))
	}

	path := filepath.Join(t.TempDir(), "ledger.db")
	l := must(sqlite.Open(ctx, path))
	defer l.Close()
	agent := newCodingAgent(t, l)
	agent.send("PreToolUse", "1", "make")
	agent.send("PreToolUse", "2", "git push")
	to.saveSQLite("home/hook.sqlite", path)

	h.Written = time.Now()
	to.save("home.json", encode(h))
}

// eachHome runs a test on a copy of each version's files, which it gives as the user's own.
func eachHome(t *testing.T, test func(t *testing.T, folder string, was home)) {
	eachOffice(t, func(t *testing.T, dir string) {
		folder := t.TempDir()
		check(os.CopyFS(folder, os.DirFS(filepath.Join(dir, "home"))))
		t.Setenv("XDG_STATE_HOME", folder)
		check(os.Chmod(must(own.LoginsFile()), 0o600)) // which git does not keep
		test(t, folder, decode[home](read(dir, "home.json")))
	})
}

func TestAnMCPLoginServesAndIsRefreshed(t *testing.T) {
	eachHome(t, func(t *testing.T, folder string, was home) {
		text := read(folder, "signoff/logins.json")
		var stored map[string]any
		for _, login := range decode[struct{ Logins map[string]map[string]any }](text).Logins {
			stored = login
		}
		issuer := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			if r.FormValue("refresh_token") != stored["refresh_token"] || r.FormValue("resource") != stored["resource"] {
				t.Errorf("the refresh sent %v", r.Form)
			}
			w.Header().Set("Content-Type", "application/json")
			fmt.Fprint(w, `{"access_token": "the next token", "token_type": "Bearer"}`)
		}))
		defer issuer.Close()
		check(os.WriteFile(must(own.LoginsFile()), []byte(strings.Replace(string(text), fmt.Sprint(stored["token_url"]), issuer.URL, 1)), 0o600))

		backThen(t, was.Written, func(t *testing.T) {
			if got := must(mcpLogin().Token(t.Context(), was.LoginID, "")); got != was.AccessToken {
				t.Errorf("the token is %q", got)
			}
		})
		if got := must(mcpLogin().Token(t.Context(), was.LoginID, was.AccessToken)); got != "the next token" {
			t.Errorf("once refused, the token is %q", got)
		}
	})
}

func TestTheHookFindsItsTokenAndItsSettings(t *testing.T) {
	eachHome(t, func(t *testing.T, folder string, was home) {
		t.Setenv("SIGNOFF_TOKEN", "")
		must(hook.NewRemote(was.HookServer, "")) // which sends nothing
		if !slices.Contains(own.Secrets(), hookToken) {
			t.Error("the hook took another token")
		}
		for _, name := range []string{"claude", "codex", "cursor", "gemini"} {
			must(must(hook.Find(name)).Uninstall(filepath.Join(folder, name+".json")))
			if left := string(read(folder, name+".json")); strings.Contains(left, installation.Program) {
				t.Errorf("uninstalling left %s", left)
			}
		}
	})
}

func TestTheHookGoesOnWithItsCalls(t *testing.T) {
	eachHome(t, func(t *testing.T, folder string, was home) {
		backThen(t, was.Written, func(t *testing.T) {
			ctx, l := t.Context(), restoreSQLite(t, read(folder, "hook.sqlite")).open()
			agent := newCodingAgent(t, l)
			agent.send("PostToolUse", "1", "make")
			check(l.Decide(ctx, must(l.Pending(ctx, ledger.Filter{}))[0].Approve()))
			agent.send("PreToolUse", "3", "git push")
			agent.send("PostToolUse", "3", "git push")
			if got := states(must(l.Calls(ctx, ledger.Filter{}))); got != "succeeded succeeded" {
				t.Errorf("the call that was running, and the one that waited for a retry, are %s", got)
			}
		})
	})
}
