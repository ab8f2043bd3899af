//go:build windows

package process

import (
	"os"
	"os/exec"
	"strconv"
	"syscall"
)

// OwnGroup puts cmd out of reach of the console's Ctrl-C.
func OwnGroup(cmd *exec.Cmd) {
	cmd.SysProcAttr = &syscall.SysProcAttr{CreationFlags: syscall.CREATE_NEW_PROCESS_GROUP}
}

// Terminate is [Kill]: there is no gentler way.
func Terminate(p *os.Process) error { return Kill(p) }

// Kill ends a process and its descendants.
func Kill(p *os.Process) error {
	return exec.Command("taskkill", "/T", "/F", "/PID", strconv.Itoa(p.Pid)).Run()
}

// Sweep does nothing: once a process has exited its tree cannot be found, and its
// id may be another's.
func Sweep(*os.Process) {}
