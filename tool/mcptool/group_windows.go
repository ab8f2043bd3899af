//go:build windows

package mcptool

import (
	"os"
	"os/exec"
	"strconv"
	"syscall"
)

// ownGroup puts cmd out of reach of the console's Ctrl-C.
func ownGroup(cmd *exec.Cmd) {
	cmd.SysProcAttr = &syscall.SysProcAttr{CreationFlags: syscall.CREATE_NEW_PROCESS_GROUP}
}

func terminateGroup(p *os.Process) {
	_ = exec.Command("taskkill", "/T", "/F", "/PID", strconv.Itoa(p.Pid)).Run()
}

// killGroup does nothing: once a process has exited its tree cannot be found,
// and its id may be another's.
func killGroup(*os.Process) {}
