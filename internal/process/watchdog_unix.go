//go:build unix

package process

import (
	"fmt"
	"io"
	"os"
	"os/exec"
	"syscall"
)

// watchdogScript reads lines of "ARMED GROUP" until its input ends, which happens only if
// signoff dies. If the last line was armed, it kills the group, and then whatever has the
// mark $1 in its environment. A process that is in the middle of an exec shows no
// environment, so it stops only after two searches in a row have found nothing.
const watchdogScript = `
trap '' HUP INT TERM
armed=false group=0
while read -r a g; do armed=$a group=$g; done
[ "$armed" = true ] || exit 0
[ "$group" = 0 ] || kill -s KILL -- "-$group"
[ -r /proc/self/environ ] || exit 0
clean=0
while [ "$clean" -lt 2 ]; do
	clean=$((clean + 1))
	for file in $(grep -lsF -e "$1" /proc/[0-9]*/environ); do
		pid=${file#/proc/}
		pid=${pid%/environ}
		kill -s KILL -- "-$pid"
		kill -s KILL "$pid" && clean=0
	done
	sleep 0.01
done
`

// A watchdog is a process that outlives signoff to kill a tool's processes. Nothing in
// signoff itself can do that after a SIGKILL.
type watchdog struct {
	cmd   *exec.Cmd
	input io.Writer
}

// findShell returns the path of sh, or "". Tests replace it.
var findShell = func() string {
	for _, name := range []string{"/bin/sh", "sh"} {
		path, err := exec.LookPath(name)
		if err == nil {
			return path
		}
	}
	return ""
}

func startWatchdog(shell, mark string) (*watchdog, error) {
	cmd := exec.Command(shell, "-c", watchdogScript, "signoff-watchdog", mark)
	cmd.Dir = "/"
	cmd.Env = []string{"LC_ALL=C", "PATH=/usr/bin:/bin:" + os.Getenv("PATH")}
	// A signal to signoff's group, or to the tool's, must not reach it.
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	input, err := cmd.StdinPipe()
	if err != nil {
		return nil, err
	}
	if err := cmd.Start(); err != nil {
		return nil, err
	}
	return &watchdog{cmd, input}, nil
}

// tell fails if the watchdog has died.
func (w *watchdog) tell(armed bool, group int) error {
	_, err := fmt.Fprintln(w.input, armed, group)
	return err
}

// stop ends the watchdog before it can act. Wait closes its input.
func (w *watchdog) stop() {
	_ = w.cmd.Process.Kill()
	_ = w.cmd.Wait()
}
