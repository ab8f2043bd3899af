//go:build unix

package process

import (
	"errors"
	"os/exec"
	"syscall"
)

// A systemTree is a process group with a watchdog. The mutex of its [Tree] guards it.
type systemTree struct {
	mark  string
	armed bool
	group int // 0 before the start, and once the id may be another's

	shell    string    // "" if the system has none
	watchdog *watchdog // nil without a shell
	closed   chan struct{}
}

func (s *systemTree) open(mark string) (err error) {
	s.mark, s.shell, s.closed = mark, findShell(), make(chan struct{})
	if s.shell != "" {
		s.watchdog, err = startWatchdog(s.shell, mark)
	}
	return err
}

func (s *systemTree) start(cmd *exec.Cmd) (err error) {
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	if s.shell == "" {
		err = startWithoutWatchdog(cmd, s.closed)
	} else {
		err = cmd.Start()
	}
	if err != nil {
		return err
	}
	s.group = cmd.Process.Pid
	_ = s.tellWatchdog() // The program runs, so this must not read as a failed start.
	return nil
}

func (s *systemTree) setArmed(armed bool) error {
	s.armed = armed
	return s.tellWatchdog()
}

// tellWatchdog sends the tree's state. It replaces a watchdog that someone has killed.
func (s *systemTree) tellWatchdog() error {
	if s.watchdog == nil || s.watchdog.tell(s.armed, s.group) == nil {
		return nil
	}
	replacement, err := startWatchdog(s.shell, s.mark)
	if err != nil {
		return err
	}
	s.watchdog.stop()
	s.watchdog = replacement
	return s.watchdog.tell(s.armed, s.group)
}

func (s *systemTree) terminate() { _ = s.signal(syscall.SIGTERM) }

func (s *systemTree) killGroup() { _ = s.signal(syscall.SIGKILL) }

func (s *systemTree) signal(signal syscall.Signal) error {
	if s.group == 0 {
		return nil // kill(0) would reach signoff's own group
	}
	return syscall.Kill(-s.group, signal)
}

// forgetEmptyGroup keeps a later kill from reaching a stranger who was given the same id.
func (s *systemTree) forgetEmptyGroup() {
	if errors.Is(s.signal(0), syscall.ESRCH) {
		s.group = 0
		_ = s.tellWatchdog() // A watchdog that is gone kills nothing.
	}
}

func (s *systemTree) close() {
	if s.watchdog != nil {
		s.watchdog.stop()
	}
	s.watchdog, s.group = nil, 0
	close(s.closed)
}
