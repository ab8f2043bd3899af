package process

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"go.uber.org/goleak"

	"github.com/signoff-go/signoff/internal/traits"
)

// With SCRIPT set, the test binary stands in for signoff: it runs the script as a tool,
// says so when that has returned, and waits to be killed.
func TestMain(m *testing.M) {
	script := os.Getenv("SCRIPT")
	if script == "" {
		goleak.VerifyTestMain(m)
		return
	}
	if os.Getenv("NO_SHELL") != "" {
		findShell = func() string { return "" }
	}
	record, _ := attempt(context.Background(), ".", script)
	if os.Getenv("SETTLE") != "" {
		record(true)
	}
	fmt.Println("returned")
	_, _ = io.Copy(io.Discard, os.Stdin)
}

// attempt runs a script as the gate would, and returns what records its outcome.
func attempt(ctx context.Context, dir, script string) (record func(settled bool), err error) {
	record = func(bool) {}
	ctx = traits.WithRecording(ctx, func(f func(bool)) { record = f })
	_, err = Run(ctx, Program{Argv: []string{"sh", "-c", script}, Dir: dir, Env: NewEnvironment(nil, nil, nil)})
	return record, err
}

// jobs starts one in the tool's group, one that has dropped its environment, and one in a
// session of its own. Each writes its id once it is in place.
const jobs = `job='echo $$ >>pids; exec sleep 60'
sh -c "$job" & env -i sh -c "$job" & setsid sh -c "$job" &
until [ "$(wc -l <pids)" = 3 ]; do sleep 0.01; done
`

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func eventually(t *testing.T, what string, done func() bool) {
	t.Helper()
	for giveUp := time.Now().Add(20 * time.Second); !done(); time.Sleep(10 * time.Millisecond) {
		if time.Now().After(giveUp) {
			t.Fatalf("it never happened: %s", what)
		}
	}
}

// A folder is where a script runs, and notes the ids of its processes.
type folder string

func newFolder(t *testing.T) folder {
	f := folder(t.TempDir())
	check(t, os.WriteFile(filepath.Join(string(f), "pids"), nil, 0o600))
	t.Cleanup(func() {
		for _, pid := range f.living() {
			_ = syscall.Kill(pid, syscall.SIGKILL)
		}
	})
	return f
}

func (f folder) living() (pids []int) {
	text, _ := os.ReadFile(filepath.Join(string(f), "pids"))
	for field := range strings.FieldsSeq(string(text)) {
		// A zombie has no working folder.
		if _, err := os.Readlink("/proc/" + field + "/cwd"); err == nil {
			pid, _ := strconv.Atoi(field)
			pids = append(pids, pid)
		}
	}
	return pids
}

func (f folder) await(t *testing.T, n int) {
	t.Helper()
	eventually(t, fmt.Sprint(n, " processes"), func() bool { return len(f.living()) == n })
}

// childrenOf includes zombies.
func childrenOf(pid int) (all []string) {
	stats, _ := filepath.Glob("/proc/[0-9]*/stat")
	for _, name := range stats {
		text, _ := os.ReadFile(name)
		fields := strings.Fields(string(text[strings.LastIndex(string(text), ")")+1:]))
		if len(fields) > 1 && fields[1] == strconv.Itoa(pid) {
			all = append(all, string(text))
		}
	}
	return all
}

// startSignoff returns the stand-in, and a function that waits until its tool has returned.
func startSignoff(t *testing.T, f folder, env ...string) (signoff *exec.Cmd, returned func()) {
	self, err := os.Executable()
	check(t, err)
	cmd := exec.Command(self)
	cmd.Dir, cmd.Env = string(f), append(os.Environ(), env...)
	_, err = cmd.StdinPipe()
	check(t, err)
	stdout, err := cmd.StdoutPipe()
	check(t, err)
	check(t, cmd.Start())
	t.Cleanup(func() { kill(cmd) })
	return cmd, func() { bufio.NewScanner(stdout).Scan() }
}

func kill(cmd *exec.Cmd) {
	_ = cmd.Process.Kill()
	_ = cmd.Wait()
}

func TestARunningToolDiesWithSignoff(t *testing.T) {
	f := newFolder(t)
	signoff, _ := startSignoff(t, f, "SCRIPT="+jobs+"echo $$ >>pids; wait")
	f.await(t, 4)
	kill(signoff)
	f.await(t, 0)
}

func TestTheJobsOfAnUnrecordedCallDieWithSignoff(t *testing.T) {
	f := newFolder(t)
	signoff, returned := startSignoff(t, f, "SCRIPT="+jobs)
	returned()
	f.await(t, 3)
	kill(signoff)
	f.await(t, 0)
}

func TestTheJobsOfASettledCallOutliveSignoff(t *testing.T) {
	f := newFolder(t)
	signoff, returned := startSignoff(t, f, "SCRIPT="+jobs, "SETTLE=1")
	returned()
	if left := childrenOf(signoff.Process.Pid); len(left) > 0 {
		t.Errorf("a watchdog is left: %s", left)
	}
	kill(signoff)
	f.await(t, 3)
}

func TestWithoutAShellTheProgramStillDiesWithSignoff(t *testing.T) {
	f := newFolder(t)
	signoff, _ := startSignoff(t, f, "SCRIPT=echo $$ >>pids; exec sleep 60", "NO_SHELL=1")
	f.await(t, 1)
	kill(signoff)
	f.await(t, 0)
}

func TestAnUnsettledCallLeavesNoProcessAndSparesOtherCalls(t *testing.T) {
	other := newFolder(t)
	recordOther, err := attempt(t.Context(), string(other), jobs)
	check(t, err)
	defer recordOther(true)
	for _, ending := range []string{"exit 0", "kill -KILL $$"} {
		f := newFolder(t)
		record, err := attempt(t.Context(), string(f), jobs+ending)
		check(t, err)
		record(false)
		f.await(t, 0)
	}
	other.await(t, 3)
}

func TestAKilledWatchdogIsReplaced(t *testing.T) {
	tree, err := NewTree()
	check(t, err)
	defer tree.Close()
	first := tree.system.watchdog
	first.stop()
	disarm, err := tree.Arm()
	check(t, err)
	defer disarm()
	if tree.system.watchdog == first {
		t.Error("the tree is armed with a dead watchdog")
	}
}

func TestCallsLeaveNoZombieAndNoDescriptor(t *testing.T) {
	calls := func() int {
		for _, program := range []string{"true", "false", "./absent"} {
			_, _ = Run(t.Context(), Program{Argv: []string{program}, Env: NewEnvironment(nil, nil, nil), Input: []byte("{}"), Stdout: io.Discard})
		}
		open, _ := os.ReadDir("/proc/self/fd")
		return len(open)
	}
	if first, second := calls(), calls(); second > first {
		t.Errorf("%d descriptors, then %d", first, second)
	}
	if left := childrenOf(os.Getpid()); len(left) > 0 {
		t.Errorf("children are left: %s", left)
	}
}

func TestInputIsWholeBeforeTheStart(t *testing.T) {
	var out strings.Builder
	// The size of a pipe is 0, whatever is still to come.
	argv := []string{"sh", "-c", "stat -L -c '%s %h' /dev/stdin; wc -c"}
	_, err := Run(t.Context(), Program{Argv: argv, Env: NewEnvironment(nil, nil, nil), Input: make([]byte, 200_012), Stdout: &out})
	check(t, err)
	if want := "200012 0\n200012\n"; out.String() != want {
		t.Errorf("got %q, want %q", out.String(), want)
	}
}

func BenchmarkRun(b *testing.B) {
	program := Program{Argv: []string{"true"}, Env: NewEnvironment(nil, nil, nil), Input: []byte("{}")}
	b.Run("guarded", func(b *testing.B) {
		for b.Loop() {
			_, _ = Run(b.Context(), program)
		}
	})
	b.Run("bare", func(b *testing.B) {
		for b.Loop() {
			_ = exec.Command("true").Run()
		}
	})
}
