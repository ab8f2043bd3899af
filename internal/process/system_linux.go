package process

import (
	"bytes"
	"os"
	"os/exec"
	"runtime"
	"strconv"
	"syscall"
	"time"

	"golang.org/x/sys/unix"
)

// killPatience bounds the wait for a process that is stuck in the kernel. It has been
// sent SIGKILL, so it runs none of its own code again.
const killPatience = time.Second

// killMarked kills the processes that have mark in their environment, and the groups that
// they lead. It searches as [watchdogScript] does.
func killMarked(mark string) {
	giveUp := time.Now().Add(killPatience)
	for clean := 0; clean < 2 && time.Now().Before(giveUp); {
		clean++
		for _, pid := range findMarked(mark) {
			_ = syscall.Kill(-pid, syscall.SIGKILL)
			if syscall.Kill(pid, syscall.SIGKILL) == nil {
				clean = 0
			}
		}
		time.Sleep(2 * time.Millisecond)
	}
}

func findMarked(mark string) (pids []int) {
	entries, _ := os.ReadDir("/proc")
	for _, entry := range entries {
		pid, err := strconv.Atoi(entry.Name())
		if err != nil {
			continue
		}
		// It cannot be read if the process has ended, or is another user's.
		environ, _ := os.ReadFile("/proc/" + entry.Name() + "/environ")
		if bytes.Contains(environ, []byte(mark)) {
			pids = append(pids, pid)
		}
	}
	return pids
}

// startWithoutWatchdog has the kernel kill the program, though not its children, if signoff
// dies. The kernel watches the thread that started it, so that thread is kept until closed.
func startWithoutWatchdog(cmd *exec.Cmd, closed <-chan struct{}) error {
	cmd.SysProcAttr.Pdeathsig = syscall.SIGKILL
	started := make(chan error)
	go func() {
		runtime.LockOSThread()
		defer runtime.UnlockOSThread()
		started <- cmd.Start()
		<-closed
	}()
	return <-started
}

// anonymousFile prefers memory, which needs no writable folder and keeps arguments off the disk.
func anonymousFile() (*os.File, error) {
	const name = "signoff-arguments"
	fd, err := unix.MemfdCreate(name, unix.MFD_CLOEXEC)
	if err != nil {
		return unlinkedFile()
	}
	return os.NewFile(uintptr(fd), name), nil
}
