//go:build unix

package process

import (
	"os/exec"
	"syscall"
)

// ownGroup puts cmd out of reach of the terminal's signals, and has the end of
// its context kill its descendants too.
func ownGroup(cmd *exec.Cmd) {
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	cmd.Cancel = func() error { return syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL) }
}
