//go:build unix

package interop_test

import (
	"bufio"
	"encoding/json"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/signoff-go/signoff/internal/cli"
	"github.com/signoff-go/signoff/ledger"
)

func TestMain(m *testing.M) {
	os.Setenv("GORACE", "atexit_sleep_ms=0")
	testscript.Main(m, map[string]func(){"signoff": func() { os.Exit(cli.Main(os.Args[1:])) }})
}

// A project is a folder with a ledger of its own.
type project struct {
	*testing.T
	dir string
	env []string
}

// newProject copies the files into one. It skips the test if the packages from npm are missing.
func newProject(t *testing.T, files ...string) *project {
	const program = "conformance"
	path, err := exec.LookPath(program)
	if err != nil && os.Getenv("SIGNOFF_REQUIRE_MCP_SERVER") == "" {
		t.Skipf("%s is not on the PATH; .ci/run installs it", program)
	}
	p := &project{T: t, dir: t.TempDir()}
	p.ok(err)
	p.env = []string{"SIGNOFF_DB=" + filepath.Join(p.dir, "ledger.db"), "SIGNOFF_CONFIG=", "SIGNOFF_TOKEN="}
	p.ok(os.Mkdir(filepath.Join(p.dir, "scratch"), 0o700))
	p.ok(os.Symlink(filepath.Dir(filepath.Dir(path)), filepath.Join(p.dir, "node_modules")))
	for _, file := range files {
		text, err := os.ReadFile(file)
		p.ok(errors.Join(err, os.WriteFile(filepath.Join(p.dir, filepath.Base(file)), text, 0o600)))
	}
	return p
}

func (p *project) ok(err error) {
	p.Helper()
	if err != nil {
		p.Fatal(err)
	}
}

func (p *project) command(args ...string) *exec.Cmd {
	cmd := exec.CommandContext(p.Context(), args[0], args[1:]...)
	cmd.Dir, cmd.Env, cmd.WaitDelay = p.dir, append(os.Environ(), p.env...), 10*time.Second
	cmd.Cancel = func() error { return cmd.Process.Signal(syscall.SIGINT) }
	return cmd
}

func (p *project) output(args ...string) string {
	p.Helper()
	out, err := p.command(args...).Output()
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		p.Fatalf("%q: %s%s", args, out, exit.Stderr)
	}
	p.ok(err)
	return strings.TrimSpace(string(out))
}

// start runs a program until the test ends, and returns its standard output.
func (p *project) start(args ...string) *bufio.Reader {
	cmd := p.command(args...)
	out, err := cmd.StdoutPipe()
	cmd.Stderr = p.Output()
	p.ok(errors.Join(err, cmd.Start()))
	p.Cleanup(func() { _ = cmd.Wait() })
	return bufio.NewReader(out)
}

// serve starts a command of signoff's that listens, and returns its address.
func (p *project) serve(args ...string) string {
	var at struct{ URL string }
	out := p.start(append(append([]string{"signoff"}, args...), "--json", "--listen", "127.0.0.1:0")...)
	p.ok(json.NewDecoder(out).Decode(&at))
	return at.URL
}

func (p *project) awaitPending() ledger.Call {
	for giveUp := time.Now().Add(time.Minute); time.Now().Before(giveUp); time.Sleep(100 * time.Millisecond) {
		var calls []ledger.Call
		if p.ok(json.Unmarshal([]byte(p.output("signoff", "pending", "--json")), &calls)); len(calls) > 0 {
			return calls[0]
		}
	}
	p.Fatal("no call came to wait")
	return ledger.Call{}
}

func (p *project) file(name string) string {
	text, _ := os.ReadFile(filepath.Join(p.dir, name))
	return string(text)
}

func TestTheTypeScriptClientInFrontOfTheFilesystemServer(t *testing.T) {
	newProject(t, "testdata/client.mjs", "../../../examples/openai-agents/signoff.yaml").output("node", "client.mjs")
}

func TestTheOpenAIAgentsExample(t *testing.T) {
	p := newProject(t, "../../../examples/openai-agents/agent.mjs", "../../../examples/openai-agents/signoff.yaml")
	p.env = append(p.env, "HOLD=1s")
	out := p.start("node", "agent.mjs")
	call := p.awaitPending()
	time.Sleep(1500 * time.Millisecond) // past one hold, so that the agent is in the wait tool
	if p.file("scratch/haiku.txt") != "" {
		t.Fatal("the file was written unapproved")
	}
	p.output("signoff", "approve", call.ID)
	if said, _ := out.ReadString('\n'); !strings.Contains(said, "Successfully wrote") || !strings.HasPrefix(p.file("scratch/haiku.txt"), "One write") {
		t.Errorf("the agent said %s", said)
	}
}

func TestConformanceIsAsGoodThroughTheGateway(t *testing.T) {
	p := newProject(t)
	server := filepath.Join(p.dir, "everything")
	if out, err := exec.Command("go", "build", "-o", server, "github.com/modelcontextprotocol/go-sdk/conformance/everything-server").CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, out)
	}
	free, err := net.Listen("tcp", "127.0.0.1:0")
	p.ok(errors.Join(err, free.Close()))
	direct := "http://" + free.Addr().String()
	p.start(server, "-stateless=false", "-http", free.Addr().String())
	for conn, err := net.Dial("tcp", free.Addr().String()); err != nil || conn.Close() != nil; conn, err = net.Dial("tcp", free.Addr().String()) {
		time.Sleep(20 * time.Millisecond)
	}
	passed := func(address string) map[string]bool {
		out, _ := p.command("conformance", "server", "--url", address).Output() // which fails if any scenario does
		found := map[string]bool{}
		for _, match := range regexp.MustCompile(`(?m)^✓ ([\w-]+): [1-9]\d* passed, 0 failed`).FindAllStringSubmatch(string(out), -1) {
			found[match[1]] = true
		}
		return found
	}
	want := passed(direct)
	if len(want) < 25 || !want["tools-call-sampling"] {
		t.Fatalf("directly, only these pass: %v", want)
	}
	token := p.output("signoff", "token", "create", "suite", "--role", "agent")
	for _, upstream := range []string{fmt.Sprintf("url: %q", direct), "command: [./everything]"} {
		p.ok(os.WriteFile(filepath.Join(p.dir, "signoff.yaml"), []byte("mcp: {all: {approval: never, "+upstream+"}}"), 0o600))
		gateway, err := url.Parse(p.serve("gateway", "--unprefixed"))
		p.ok(err)
		// The suite cannot send a token.
		proxy := httptest.NewServer(&httputil.ReverseProxy{FlushInterval: -1, ErrorHandler: func(http.ResponseWriter, *http.Request, error) {}, Rewrite: func(r *httputil.ProxyRequest) {
			r.SetURL(gateway)
			r.Out.Host = r.In.Host
			r.Out.Header.Set("Authorization", "Bearer "+token)
		}})
		got := passed(proxy.URL)
		proxy.CloseClientConnections()
		proxy.Close()
		for scenario := range want {
			if !got[scenario] {
				t.Errorf("with %s, %s passes only directly", upstream, scenario)
			}
		}
		t.Logf("with %s, %d scenarios pass, of %d that do directly", upstream, len(got), len(want))
	}
}
