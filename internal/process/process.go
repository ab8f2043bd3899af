// Package process runs a program for a tool: with a small environment, with its output
// bounded and secrets kept out of it, and so that it does not outlive signoff unrecorded.
package process

import (
	"context"
	"fmt"
	"io"
	"os"
	"os/exec"
	"slices"
	"time"

	"github.com/signoff-go/signoff/internal/traits"
)

// pipeGrace is how long output is still read after the program has ended, if a
// process that it left behind holds the pipes.
const pipeGrace = time.Second

// A Program says what to run, and how.
type Program struct {
	// Argv must not be empty.
	Argv []string
	Dir  string
	// Env is nil for a program that gets none.
	Env *Environment
	// CallEnv holds KEY=value entries about this one call, which override those of Env.
	CallEnv []string
	// Input is all of its standard input.
	Input []byte
	// One writer for both gets their bytes in the order in which they were written.
	Stdout, Stderr io.Writer
	// Files are given to it as descriptors 3 and up.
	Files []*os.File
}

// An Ending is how a program ended. Unless it Exited, what it did is unknown.
type Ending struct {
	Succeeded, Exited bool
	// Status reads like "exit status 3" or "signal: killed".
	Status string
}

// Run runs a program to its end. An error means that it did not start.
//
// The program and all that it starts are killed if ctx ends first, if its outcome is
// unknown, or if signoff dies or fails before that outcome is recorded. Otherwise, what it
// leaves in the background keeps running.
func Run(ctx context.Context, p Program) (Ending, error) {
	end, err := run(ctx, p)
	if err != nil {
		return Ending{}, fmt.Errorf("the command could not start in %s: %w", p.Dir, err)
	}
	return end, nil
}

func run(ctx context.Context, p Program) (_ Ending, err error) {
	var env []string
	if p.Env != nil {
		if env, err = p.Env.Entries(p.Dir); err != nil {
			return Ending{}, err
		}
	}
	cmd := exec.CommandContext(ctx, p.Argv[0], p.Argv[1:]...)
	cmd.Dir, cmd.Env = p.Dir, slices.Concat(env, p.CallEnv)
	cmd.Stdout, cmd.Stderr, cmd.ExtraFiles = p.Stdout, p.Stderr, p.Files
	cmd.WaitDelay = pipeGrace
	if len(p.Input) > 0 {
		input, err := inputFile(p.Input)
		if err != nil {
			return Ending{}, fmt.Errorf("its arguments could not be written: %w", err)
		}
		defer input.Close()
		cmd.Stdin = input
	}

	tree, err := NewTree()
	if err != nil {
		return Ending{}, err
	}
	defer tree.Close()
	disarm, err := tree.Arm()
	if err != nil {
		return Ending{}, err
	}
	cmd.Cancel = func() error {
		tree.Kill()
		return nil
	}
	if err := tree.Start(cmd); err != nil {
		disarm()
		return Ending{}, err
	}
	end := wait(ctx, cmd)

	release := func(settled bool) {
		if !settled {
			tree.Kill()
		}
		disarm()
	}
	if !end.Exited {
		release(false)
	} else if !traits.AfterRecording(ctx, release) {
		release(true)
	}
	return end, nil
}

func wait(ctx context.Context, cmd *exec.Cmd) Ending {
	// Wait also fails over pipes left open, so only the exit status is judged.
	err := cmd.Wait()
	state := cmd.ProcessState
	if state == nil {
		return Ending{Status: fmt.Sprintf("its end was not seen: %v", err)}
	}
	// On Windows, a process that is killed seems to exit.
	exited := state.Success() || state.Exited() && ctx.Err() == nil && !relaysSignal(state.ExitCode())
	return Ending{Succeeded: state.Success(), Exited: exited, Status: state.String()}
}

// relaysSignal reports whether a status is a shell's word for a child's death: 128
// and the signal's number. It passes over 129, which git gives for bad usage, and
// 141, with which a healthy pipeline can end.
func relaysSignal(status int) bool { return 130 <= status && status < 160 && status != 141 }
