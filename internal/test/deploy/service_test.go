//go:build linux

package deploy_test

import (
	"bytes"
	"encoding/json"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"
)

const checkout = "../../.."

// need returns a program's path, or skips the test where it is not installed.
func need(t *testing.T, program string) string {
	t.Helper()
	path, err := exec.LookPath(program)
	if err != nil && os.Getenv("SIGNOFF_REQUIRE_DEPLOY") == "" {
		t.Skipf("%s is not on the PATH; .ci/run installs it", program)
	}
	check(t, err)
	return path
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func output(t *testing.T, cmd *exec.Cmd) string {
	t.Helper()
	var said bytes.Buffer
	cmd.Stderr = &said
	out, err := cmd.Output()
	if err != nil {
		t.Fatalf("%s: %v\n%s%s", cmd, err, out, &said)
	}
	return string(out)
}

// A machine is a folder that stands in for /. Its signoff.yaml is one that its user cannot change.
type machine struct {
	*testing.T
	root string
	// user is nil unless the test runs as root, and so can run the service as someone else.
	user *syscall.Credential
}

const (
	binary = "/usr/local/bin/signoff"
	home   = "/var/lib/signoff"
	// The tool runs until the test removes its mark, which is in the only folder that it may write.
	file = `app: shop
agents: {support: {model: test, tools: [refund]}}
tools:
  refund: {command: [sh, -c, 'cd; touch started; while [ -e started ]; do sleep 0.05; done; echo refunded']}
`
)

func newMachine(t *testing.T, uid uint32) machine {
	root, err := os.MkdirTemp("", "signoff-deploy-") //nolint:usetesting // another user cannot enter t.TempDir
	check(t, err)
	t.Cleanup(func() { _ = os.RemoveAll(root) })
	m := machine{T: t, root: root}
	check(t, os.Chmod(root, 0o755))
	for _, folder := range []string{"/etc/signoff", filepath.Dir(binary), home} {
		check(t, os.MkdirAll(root+folder, 0o755))
	}
	check(t, os.WriteFile(root+"/etc/signoff/signoff.yaml", []byte(file), 0o444))
	if os.Getuid() == 0 {
		m.user = &syscall.Credential{Uid: uid, Gid: uid}
		check(t, os.Chown(root+home, int(uid), int(uid)))
	}
	return m
}

var ownPath = regexp.MustCompile(`/(usr/local/bin|etc|var/lib)/signoff`)

// moved returns words with signoff's paths moved into the machine.
func (m machine) moved(words ...string) (moved []string) {
	for _, word := range words {
		moved = append(moved, ownPath.ReplaceAllString(word, m.root+"$0"))
	}
	return moved
}

// build runs a shell's command in the checkout.
func (m machine) build(line string) {
	cmd := exec.Command("sh", "-c", m.moved(line)[0])
	cmd.Dir, cmd.Env = checkout, append(os.Environ(), "GOFLAGS=-buildvcs=false")
	output(m.T, cmd)
}

// A service is how a supervisor starts and stops signoff.
type service struct {
	argv, env   []string
	dir, signal string
	// address is where argv has it listen.
	address string
}

// freeAddress stands in for port 7470, at which a real signoff may listen.
func freeAddress(t *testing.T) string {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	check(t, err)
	defer listener.Close()
	return listener.Addr().String()
}

func (m machine) command(s service, argv ...string) *exec.Cmd {
	argv = m.moved(argv...)
	cmd := exec.CommandContext(m.Context(), argv[0], argv[1:]...)
	cmd.Dir, cmd.Env = m.moved(s.dir)[0], append(m.moved(s.env...), "PATH=/usr/bin:/bin")
	cmd.SysProcAttr = &syscall.SysProcAttr{Credential: m.user, Setpgid: true}
	return cmd
}

func (m machine) waitFor(what string, done func() bool) {
	m.Helper()
	for deadline := time.Now().Add(time.Minute); !done(); time.Sleep(20 * time.Millisecond) {
		if time.Now().After(deadline) {
			m.Fatalf("gave up waiting for %s\n%s", what, m.log())
		}
	}
}

// log returns what the service has written to standard error.
func (m machine) log() string {
	text, _ := os.ReadFile(m.root + "/log") // which is absent before the start
	return string(text)
}

// start returns once the service is healthy.
func (m machine) start(s service) *exec.Cmd {
	log, err := os.Create(m.root + "/log")
	check(m.T, err)
	defer log.Close()
	server := m.command(s, s.argv...)
	server.Stderr = log
	check(m.T, server.Start())
	m.Cleanup(func() {
		if server.ProcessState == nil { // the test's context has killed it, but not a signoff under it
			_ = syscall.Kill(-server.Process.Pid, syscall.SIGKILL)
			_ = server.Wait()
		}
	})
	m.waitFor("/healthz", func() bool {
		answer, err := http.Get("http://" + s.address + "/healthz")
		return err == nil && answer.Body.Close() == nil && answer.StatusCode == http.StatusOK
	})
	return server
}

// stopDuringACall has the server run an approved call, and stops it meanwhile. The call must finish.
func (m machine) stopDuringACall(s service, server *exec.Cmd) {
	signoff := func(args ...string) *exec.Cmd { return m.command(s, append([]string{binary}, args...)...) }
	if said, _ := signoff("run", "--detach", "Refund order 1.").CombinedOutput(); !bytes.Contains(said, []byte("signoff approve")) {
		m.Fatalf("no call waits: %s", said)
	}
	onlyCall := func() (call struct{ ID, State string }) {
		var calls []struct{ ID, State string }
		check(m.T, json.Unmarshal([]byte(output(m.T, signoff("calls", "--json"))), &calls))
		if len(calls) != 1 {
			m.Fatalf("the calls are %v", calls)
		}
		return calls[0]
	}
	output(m.T, signoff("approve", onlyCall().ID))
	m.waitFor("the tool to start", func() bool { _, err := os.Stat(m.root + home + "/started"); return err == nil })

	output(m.T, exec.Command("sh", "-c", `kill -s "$0" "$1"`, strings.TrimPrefix(s.signal, "SIG"), strconv.Itoa(server.Process.Pid)))
	m.waitFor("the server to begin stopping", func() bool { return strings.Contains(m.log(), "Stopping.") })
	check(m.T, os.Remove(m.root+home+"/started"))
	if err := server.Wait(); err != nil {
		m.Errorf("the server ended with %v\n%s", err, m.log())
	}
	if call := onlyCall(); call.State != "succeeded" {
		m.Errorf("the call is %s", call.State)
	}
	if _, err := os.Stat(m.root + home + "/.local/state/signoff/signoff.db"); err != nil {
		m.Errorf("the ledger is not where the comments say: %v", err)
	}
}
