package mcpclient_test

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http/httptest"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"go.uber.org/goleak"

	"github.com/signoff-go/signoff"
	"github.com/signoff-go/signoff/internal/mcp/mcpclient"
	"github.com/signoff-go/signoff/internal/testkit/mcptest"
	"github.com/signoff-go/signoff/ledger"
	"github.com/signoff-go/signoff/model"
	"github.com/signoff-go/signoff/model/modeltest"
)

func TestMain(m *testing.M) {
	if os.Getenv("MCPTEST_SERVE") == "" {
		// A test server keeps a session that it was made to deny.
		goleak.VerifyTestMain(m, goleak.IgnoreTopFunction("github.com/modelcontextprotocol/go-sdk/mcp.(*streamableServerConn).Read"))
	} else if err := mcptest.ServeStdio("."); err != nil {
		fmt.Fprintln(os.Stderr, err)
	}
}

type (
	tool = mcptest.Tool
	raw  = json.RawMessage
)

// A fixture is a test server, and a config that reaches it.
type fixture struct {
	mcpclient.Config
	t   *testing.T
	dir string
}

func newFixture(t *testing.T, transport string, tools ...tool) *fixture {
	f := &fixture{Config: mcpclient.Config{Label: "a"}, t: t, dir: t.TempDir()}
	if len(tools) > 0 {
		f.offer(tools...)
	}
	if transport == "stdio" {
		self, err := os.Executable()
		check(t, err)
		f.Command, f.Dir, f.Env = []string{self}, f.dir, []string{"MCPTEST_SERVE=1", "GORACE=atexit_sleep_ms=0"}
		return f
	}
	server := httptest.NewServer(mcptest.Handler(f.dir, transport == "stateless"))
	t.Cleanup(server.Close)
	f.URL = server.URL
	return f
}

func onEach(t *testing.T, test func(t *testing.T, transport string)) {
	for _, transport := range []string{"stdio", "sessions", "stateless"} {
		t.Run(transport, func(t *testing.T) { test(t, transport) })
	}
}

func (f *fixture) offer(tools ...tool) { check(f.t, mcptest.Write(f.dir, mcptest.Spec{Tools: tools})) }

func (f *fixture) open() *mcpclient.Server {
	f.t.Helper()
	s, err := mcpclient.New(f.Config)
	check(f.t, err)
	f.t.Cleanup(func() { s.Close() })
	return s
}

// awaitChange has the server announce a change until what s offers holds part.
func (f *fixture) awaitChange(s *mcpclient.Server, part string) {
	f.t.Helper()
	eventually(f.t, func() bool {
		check(f.t, s.Call(f.t.Context(), mcptest.Announce))
		return slices.ContainsFunc(offered(f.t, s), func(spec model.ToolSpec) bool {
			return strings.Contains(spec.Name+string(spec.Schema), part)
		})
	})
}

func eventually(t *testing.T, done func() bool) {
	t.Helper()
	for giveUp := time.Now().Add(10 * time.Second); !done(); time.Sleep(30 * time.Millisecond) {
		if time.Now().After(giveUp) {
			t.Fatal("it never happened")
		}
	}
}

func (f *fixture) expectCalls(want ...string) {
	f.t.Helper()
	if got := mcptest.Calls(f.dir); !slices.Equal(got, want) {
		f.t.Errorf("the server got %q, want %q", got, want)
	}
}

// A scene is a run in which a model makes the given calls, one in each turn.
type scene struct {
	t        *testing.T
	fixtures []*fixture
	servers  []*mcpclient.Server
	restarts bool // at each pause, the run is saved and the servers are made anew
	tools    []*signoff.Tool
	script   model.Model
	run      *signoff.Run
}

// onEachPause runs a test on each transport, with and without restarts.
func onEachPause(t *testing.T, test func(s *scene, transport string)) {
	onEach(t, func(t *testing.T, transport string) {
		t.Run("kept", func(t *testing.T) { test(&scene{t: t}, transport) })
		t.Run("restarted", func(t *testing.T) { test(&scene{t: t, restarts: true}, transport) })
	})
}

func (s *scene) add(transport string, tools ...tool) *fixture {
	s.fixtures = append(s.fixtures, newFixture(s.t, transport, tools...))
	return s.fixtures[len(s.fixtures)-1]
}

func (s *scene) agent() *signoff.Agent {
	agent := &signoff.Agent{Name: "test", Model: s.script, Tools: s.tools}
	for i, f := range s.fixtures {
		if i == len(s.servers) {
			s.servers = append(s.servers, f.open())
		}
		agent.Toolsets = append(agent.Toolsets, s.servers[i])
	}
	return agent
}

// start takes calls as "NAME ARGUMENTS".
func (s *scene) start(calls ...string) {
	s.t.Helper()
	var err error
	s.script = script(calls...)
	s.run, err = (&signoff.Runner{ClosesOnPause: s.restarts}).Run(s.t.Context(), s.agent(), "Go.")
	check(s.t, err)
}

func (s *scene) resume(decisions ...signoff.Decision) {
	s.t.Helper()
	var err error
	if s.restarts {
		saved, err := json.Marshal(s.run)
		check(s.t, err)
		for _, server := range s.servers {
			check(s.t, server.Close())
		}
		s.run, s.servers = new(signoff.Run), nil
		check(s.t, json.Unmarshal(saved, s.run))
	}
	s.run, err = (&signoff.Runner{ClosesOnPause: s.restarts}).Resume(s.t.Context(), s.agent(), s.run, decisions...)
	check(s.t, err)
}

func (s *scene) call(i int) signoff.Call { return s.run.Calls()[i] }

func script(calls ...string) model.Model {
	var turns []model.Message
	for _, call := range calls {
		name, args, _ := strings.Cut(call, " ")
		turns = append(turns, modeltest.Calls(modeltest.Call(name, args)))
	}
	return modeltest.Script(append(turns, modeltest.Say("Done."))...)
}

// approved approves one call, and returns the run after it.
func approved(t *testing.T, set signoff.Toolset, call string) *signoff.Run {
	t.Helper()
	agent := &signoff.Agent{Name: "test", Model: script(call), Toolsets: []signoff.Toolset{set}}
	var runner signoff.Runner
	run, err := runner.Run(t.Context(), agent, "Go.")
	check(t, err)
	run, err = runner.Resume(t.Context(), agent, run, run.ApproveAll()...)
	check(t, err)
	return run
}

// offered returns what a model is shown.
func offered(t *testing.T, set signoff.Toolset) (specs []model.ToolSpec) {
	t.Helper()
	watch := modeltest.Func(func(_ context.Context, req model.Request) (model.Reply, error) {
		specs = req.Tools
		return model.Reply{Message: modeltest.Say("Done.")}, nil
	})
	_, err := new(signoff.Runner).Run(t.Context(), &signoff.Agent{Name: "test", Model: watch, Toolsets: []signoff.Toolset{set}}, "Go.")
	check(t, err)
	return specs
}

func names(t *testing.T, set signoff.Toolset) string {
	t.Helper()
	var all []string
	for _, spec := range offered(t, set) {
		all = append(all, spec.Name)
	}
	return strings.Join(all, " ")
}

func listError(t *testing.T, set signoff.Toolset) error {
	_, err := set.Tools(t.Context(), signoff.Scope{})
	return err
}

func expect(t *testing.T, call signoff.Call, state ledger.State, parts ...string) {
	t.Helper()
	text := call.Result
	if call.State == ledger.Unknown || call.State == ledger.Pending {
		text = call.Reason
	}
	if call.State != state {
		t.Fatalf("%s is %s (%.300q), want %s", call.Tool, call.State, text, state)
	}
	holds(t, text, parts...)
}

func expectError(t *testing.T, err error, parts ...string) {
	t.Helper()
	if err == nil {
		t.Fatalf("no error, want one with %q", parts)
	}
	holds(t, err.Error(), parts...)
}

// holds also checks that text gives away no secret: every test's has "hunter2".
func holds(t *testing.T, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("%.500q lacks %q", text, part)
		}
	}
	if strings.Contains(text, "hunter2") {
		t.Errorf("%.500q holds a secret", text)
	}
}

func equal[T comparable](t *testing.T, got, want T) {
	t.Helper()
	if got != want {
		t.Errorf("got %v, want %v", got, want)
	}
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
