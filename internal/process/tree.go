package process

import (
	"crypto/rand"
	"errors"
	"fmt"
	"os/exec"
	"sync"

	"github.com/signoff-go/signoff/internal/own"
)

// A Tree is a program and all the processes that it starts. While the tree is armed, they
// are killed if signoff dies. It is safe for concurrent use, and must be closed.
type Tree struct {
	// mark is the environment entry by which the tree's processes are known.
	mark string

	mu     sync.Mutex
	system systemTree
	armed  int // counts the calls of Arm that have not been undone
	closed bool
}

// NewTree returns a tree that has no process yet.
func NewTree() (*Tree, error) {
	t := &Tree{mark: own.ToolMark + "=" + rand.Text()}
	if err := t.system.open(t.mark); err != nil {
		return nil, fmt.Errorf("its watchdog could not start: %w", err)
	}
	return t, nil
}

// Start starts the tree's one program, out of reach of the terminal's signals. It adds
// [own.ToolMark] to cmd.Env last, so that no other entry overrides it.
func (t *Tree) Start(cmd *exec.Cmd) error {
	t.mu.Lock()
	defer t.mu.Unlock()
	cmd.Env = append(cmd.Env, t.mark)
	return t.system.start(cmd)
}

// Arm has the tree die with signoff until disarm is called, which must happen exactly once.
func (t *Tree) Arm() (disarm func(), err error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.closed {
		return nil, errors.New("it has exited")
	}
	if err := t.system.setArmed(true); err != nil {
		return nil, fmt.Errorf("its watchdog could not start: %w", err)
	}
	t.armed++
	return t.disarm, nil
}

func (t *Tree) disarm() {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.armed--
	switch {
	case t.armed > 0:
	case t.closed:
		t.system.close()
	default:
		_ = t.system.setArmed(false) // A watchdog that is gone kills nothing.
	}
}

// Terminate asks the program's process group to end. On Windows, it kills the tree.
func (t *Tree) Terminate() {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.system.terminate()
}

// KillGroup kills the program's process group. On Windows, it kills the tree.
func (t *Tree) KillGroup() {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.system.killGroup()
}

// Kill kills the program's process group and, on Linux, every process that has left the
// group and still carries the tree's mark.
func (t *Tree) Kill() {
	t.KillGroup()
	killMarked(t.mark)
}

// Close frees what the tree holds, as soon as it is no longer armed. It kills nothing.
// The program must have been waited for.
func (t *Tree) Close() {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.closed = true
	if t.armed == 0 {
		t.system.close()
	} else {
		t.system.forgetEmptyGroup()
	}
}
