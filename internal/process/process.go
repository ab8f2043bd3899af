// Package process runs a program for a tool: in a process group of its own, with
// its output bounded and secrets kept out of it.
package process

import (
	"context"
	"fmt"
	"io"
	"os/exec"
	"slices"
	"strings"
	"time"
)

// pipeGrace is how long output is still read after the program has ended, if a
// process that it left behind holds the pipes.
const pipeGrace = time.Second

// A Program says what to run, and how.
type Program struct {
	// Argv must not be empty.
	Argv []string
	Dir  string
	// Withhold, if set, picks the variables that are not inherited.
	Withhold func(name, value string) bool
	// Env holds KEY=value entries that are added to the inherited ones.
	Env []string
	// A nil Stdin is empty. One writer for both Stdout and Stderr gets their
	// bytes in the order in which they were written.
	Stdin          io.Reader
	Stdout, Stderr io.Writer
}

// An Ending is how a program ended. Unless it Exited, what it did is unknown.
type Ending struct {
	Succeeded, Exited bool
	// Status reads like "exit status 3" or "signal: killed".
	Status string
}

// Run runs a program to its end, and kills its process group if ctx ends first.
// An error means that it did not start.
func Run(ctx context.Context, p Program) (Ending, error) {
	cmd := exec.CommandContext(ctx, p.Argv[0], p.Argv[1:]...)
	cmd.Dir = p.Dir
	inherited := slices.DeleteFunc(cmd.Environ(), func(entry string) bool {
		name, value, _ := strings.Cut(entry, "=")
		return p.Withhold != nil && p.Withhold(name, value)
	})
	// The list is never nil, which would stand for the whole environment.
	cmd.Env = append(append([]string{}, inherited...), p.Env...)
	cmd.Stdin, cmd.Stdout, cmd.Stderr = p.Stdin, p.Stdout, p.Stderr
	cmd.WaitDelay = pipeGrace
	cmd.Cancel = func() error { return Kill(cmd.Process) }
	OwnGroup(cmd)

	if err := cmd.Start(); err != nil {
		return Ending{}, fmt.Errorf("the command could not start in %s: %w", p.Dir, err)
	}
	// Wait also fails over pipes left open, so only the exit status is judged.
	err := cmd.Wait()
	state := cmd.ProcessState
	if state == nil {
		return Ending{Status: fmt.Sprintf("its end was not seen: %v", err)}, nil
	}
	// On Windows, a process that is killed seems to exit.
	exited := state.Success() || state.Exited() && ctx.Err() == nil && !relaysSignal(state.ExitCode())
	return Ending{Succeeded: state.Success(), Exited: exited, Status: state.String()}, nil
}

// relaysSignal reports whether a status is a shell's word for a child's death: 128
// and the signal's number. It passes over 129, which git gives for bad usage, and
// 141, with which a healthy pipeline can end.
func relaysSignal(status int) bool { return 130 <= status && status < 160 && status != 141 }
