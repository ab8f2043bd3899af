//go:build unix

package process

import (
	"os"
	"os/exec"
	"syscall"
)

// OwnGroup puts cmd out of reach of the terminal's signals.
func OwnGroup(cmd *exec.Cmd) { cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true} }

// Terminate asks a process and its descendants to end.
func Terminate(p *os.Process) error { return syscall.Kill(-p.Pid, syscall.SIGTERM) }

// Kill ends a process and its descendants.
func Kill(p *os.Process) error { return syscall.Kill(-p.Pid, syscall.SIGKILL) }

// Sweep ends what a process that has exited left behind.
func Sweep(p *os.Process) { _ = Kill(p) }
