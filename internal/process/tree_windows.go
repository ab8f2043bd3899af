package process

import (
	"errors"
	"fmt"
	"os/exec"
	"runtime"
	"syscall"
	"unsafe"

	"golang.org/x/sys/windows"
)

// A systemTree is a job object. Only signoff holds its handle, so the handle closes when
// signoff dies. The mutex of its [Tree] guards it.
type systemTree struct {
	job windows.Handle // 0 once it is closed
}

func (s *systemTree) open(string) (err error) {
	s.job, err = windows.CreateJobObject(nil, nil)
	return err
}

// start keeps the program suspended until it is in the job, so that no child escapes.
func (s *systemTree) start(cmd *exec.Cmd) error {
	cmd.SysProcAttr = &syscall.SysProcAttr{CreationFlags: windows.CREATE_NEW_PROCESS_GROUP | windows.CREATE_SUSPENDED}
	if err := cmd.Start(); err != nil {
		return err
	}
	pid := uint32(cmd.Process.Pid)
	err := s.assign(pid)
	if err == nil {
		err = resume(pid)
	}
	if err != nil {
		_ = cmd.Process.Kill()
		go func() { _ = cmd.Wait() }() // It may wait for cmd.Cancel, which needs the tree's mutex.
		return fmt.Errorf("it could not be put in a job object: %w", err)
	}
	return nil
}

func (s *systemTree) assign(pid uint32) error {
	process, err := windows.OpenProcess(windows.PROCESS_SET_QUOTA|windows.PROCESS_TERMINATE, false, pid)
	if err != nil {
		return err
	}
	defer windows.CloseHandle(process)
	return windows.AssignProcessToJobObject(s.job, process)
}

// resume finds the one thread of a suspended process, whose handle os/exec does not keep.
func resume(pid uint32) error {
	threads, err := windows.CreateToolhelp32Snapshot(windows.TH32CS_SNAPTHREAD, 0)
	if err != nil {
		return err
	}
	defer windows.CloseHandle(threads)
	var entry windows.ThreadEntry32
	entry.Size = uint32(unsafe.Sizeof(entry))
	err = windows.Thread32First(threads, &entry)
	for err == nil && entry.OwnerProcessID != pid {
		err = windows.Thread32Next(threads, &entry)
	}
	if err != nil {
		return errors.New("its thread was not found")
	}
	thread, err := windows.OpenThread(windows.THREAD_SUSPEND_RESUME, false, entry.ThreadID)
	if err != nil {
		return err
	}
	defer windows.CloseHandle(thread)
	_, err = windows.ResumeThread(thread)
	return err
}

func (s *systemTree) setArmed(armed bool) error {
	var limits windows.JOBOBJECT_EXTENDED_LIMIT_INFORMATION
	if armed {
		limits.BasicLimitInformation.LimitFlags = windows.JOB_OBJECT_LIMIT_KILL_ON_JOB_CLOSE
	}
	// The call takes an address as a number, so the value must not move meanwhile.
	var pinner runtime.Pinner
	pinner.Pin(&limits)
	defer pinner.Unpin()
	_, err := windows.SetInformationJobObject(s.job, windows.JobObjectExtendedLimitInformation,
		uintptr(unsafe.Pointer(&limits)), uint32(unsafe.Sizeof(limits)))
	return err
}

func (s *systemTree) terminate() { s.killGroup() }

func (s *systemTree) killGroup() {
	if s.job != 0 {
		_ = windows.TerminateJobObject(s.job, 1)
	}
}

// forgetEmptyGroup does nothing: a handle cannot come to mean another job.
func (s *systemTree) forgetEmptyGroup() {}

func (s *systemTree) close() {
	_ = s.setArmed(false)
	_ = windows.CloseHandle(s.job)
	s.job = 0
}

// killMarked does nothing: no process can leave the job.
func killMarked(string) {}
