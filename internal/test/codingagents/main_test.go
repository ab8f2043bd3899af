//go:build linux

package codingagents

import (
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"sync"
	"syscall"
	"testing"

	"golang.org/x/sys/unix"
)

const (
	// requireVar, when set, makes missing agents fail these tests, not skip them.
	requireVar = "SIGNOFF_REQUIRE_CODING_AGENTS"
	// packagesVar names the node_modules in which .ci/run has installed them.
	packagesVar = "SIGNOFF_CODING_AGENTS"
	// programVar holds the path of signoff, and is set only inside a namespace.
	programVar = "SIGNOFF_TEST_PROGRAM"
)

var scratch string

func TestMain(m *testing.M) {
	var err error
	if scratch, err = os.MkdirTemp("", "codingagents"); err != nil {
		panic(err)
	}
	defer os.RemoveAll(scratch)
	m.Run()
}

// built is signoff as a release builds it, without cgo or the race detector.
var built = sync.OnceValues(func() (string, error) {
	if program := os.Getenv(programVar); program != "" {
		return program, nil
	}
	program := filepath.Join(scratch, "signoff")
	build := exec.Command("go", "build", "-race=false", "-o", program, "../../../cmd/signoff")
	build.Env = append(os.Environ(), "CGO_ENABLED=0") // as a release is built
	build.Env = append(os.Environ(), "CGO_ENABLED=0")
	if out, err := build.CombinedOutput(); err != nil {
		return "", fmt.Errorf("%w\n%s", err, out)
	}
	return program, nil
})

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func unavailable(t *testing.T, format string, a ...any) {
	t.Helper()
	if os.Getenv(requireVar) != "" {
		t.Fatalf(format, a...)
	}
	t.Skipf(format, a...)
}

// isolated reports whether this process is in a network namespace of the test's own. If it is not,
// it runs the test again in one.
func isolated(t *testing.T) bool {
	if os.Getenv(programVar) != "" {
		raiseLoopback(t)
		return true
	}
	if os.Getenv(packagesVar) == "" {
		unavailable(t, "%s is not set; .ci/run installs the coding agents, and sets it", packagesVar)
	}
	inNamespace := func(args ...string) *exec.Cmd {
		cmd := exec.CommandContext(t.Context(), os.Args[0], args...)
		cmd.SysProcAttr = &syscall.SysProcAttr{
			Cloneflags:  syscall.CLONE_NEWUSER | syscall.CLONE_NEWNET,
			UidMappings: []syscall.SysProcIDMap{{HostID: os.Getuid(), Size: 1}},
			GidMappings: []syscall.SysProcIDMap{{HostID: os.Getgid(), Size: 1}},
			Pdeathsig:   syscall.SIGKILL,
		}
		return cmd
	}
	if err := inNamespace("-test.run=^$").Run(); err != nil {
		unavailable(t, "there are no network namespaces for this user: %v", err)
	}
	cmd := inNamespace("-test.run=^"+t.Name()+"$", "-test.v", "-test.timeout=10m")
	cmd.Env = append(os.Environ(), programVar+"="+must(built()))
	out, err := cmd.CombinedOutput()
	t.Logf("%s", out)
	if err != nil {
		t.Fatal(err)
	}
	return false
}

func raiseLoopback(t *testing.T) {
	socket := must(unix.Socket(unix.AF_INET, unix.SOCK_DGRAM, 0))
	defer unix.Close(socket)
	for _, link := range must(net.Interfaces()) {
		if link.Flags&net.FlagUp != 0 {
			t.Fatalf("%s is up, so this is no fresh namespace", link.Name)
		}
	}
	request := must(unix.NewIfreq("lo"))
	request.SetUint16(unix.IFF_UP | unix.IFF_LOOPBACK | unix.IFF_RUNNING)
	if err := unix.IoctlIfreq(socket, unix.SIOCSIFFLAGS, request); err != nil {
		t.Fatal(err)
	}
}
