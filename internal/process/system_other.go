//go:build unix && !linux

package process

import (
	"os"
	"os/exec"
)

// killMarked does nothing: there is no /proc in which to look for the mark.
func killMarked(string) {}

func startWithoutWatchdog(cmd *exec.Cmd, _ <-chan struct{}) error { return cmd.Start() }

func anonymousFile() (*os.File, error) { return unlinkedFile() }
