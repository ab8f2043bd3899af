package cli

import (
	"bytes"
	"fmt"
	"os"
	"regexp"
	"strconv"
)

// maxAncestors ends a walk that reused process ids have turned into a loop.
const maxAncestors = 1000

// ancestorHasVariable reports whether a process above this one was started with a variable.
// The kernel keeps the environment as it was then, whatever has been unset since.
func ancestorHasVariable(name string) bool {
	pid := os.Getppid()
	for i := 0; pid > 0 && i < maxAncestors; i++ {
		environ, _ := os.ReadFile(fmt.Sprintf("/proc/%d/environ", pid)) // another user's cannot be read
		for entry := range bytes.SplitSeq(environ, []byte{0}) {
			if bytes.HasPrefix(entry, []byte(name+"=")) {
				return true
			}
		}
		pid = parentOf(pid)
	}
	return false
}

var parentLine = regexp.MustCompile(`(?m)^PPid:\s*(\d+)$`)

// parentOf returns 0 for a process that has no parent, or has ended.
func parentOf(pid int) int {
	status, _ := os.ReadFile(fmt.Sprintf("/proc/%d/status", pid))
	match := parentLine.FindSubmatch(status)
	if match == nil {
		return 0
	}
	parent, _ := strconv.Atoi(string(match[1])) // the pattern has checked it
	return parent
}
