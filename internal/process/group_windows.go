//go:build windows

package process

import (
	"os/exec"
	"strconv"
	"syscall"
)

// ownGroup puts cmd out of reach of the console's Ctrl-C, and has the end of
// its context kill its descendants too.
func ownGroup(cmd *exec.Cmd) {
	cmd.SysProcAttr = &syscall.SysProcAttr{CreationFlags: syscall.CREATE_NEW_PROCESS_GROUP}
	cmd.Cancel = func() error {
		return exec.Command("taskkill", "/T", "/F", "/PID", strconv.Itoa(cmd.Process.Pid)).Run()
	}
}
