package policy

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"sync"

	"github.com/signoff-go/signoff"
	"github.com/signoff-go/signoff/internal/expr"
	"github.com/signoff-go/signoff/internal/process"
	"github.com/signoff-go/signoff/internal/readonly"
	"github.com/signoff-go/signoff/internal/shellcmd"
	"github.com/signoff-go/signoff/internal/traits"
)

// A commandLine is what a shell tool was asked to run.
type commandLine struct {
	shellcmd.Line
	// spellings holds each of its commands in every way that means the same, and guesses in
	// those that may.
	spellings, guesses []shellcmd.Command
}

// commandLineOf returns nil for a call to any other tool than a shell.
func commandLineOf(call signoff.Call) *commandLine {
	if !call.Shell {
		return nil
	}
	line := new(commandLine)
	var fields map[string]json.RawMessage
	var text string
	if json.Unmarshal(call.Args, &fields) != nil || json.Unmarshal(fields["command"], &text) != nil {
		line.Err = errors.New(`the command cannot be read: the argument "command" is not text`)
		return line
	}
	dialect := shellcmd.Sh
	if process.DescribesBash(call.Source) {
		dialect = shellcmd.Bash
	}
	line.Line = shellcmd.Read(text, dialect)
	commands := slices.Clone(line.Commands)
	for _, s := range line.Steps {
		if s.Command != nil && len(s.Inputs) > 0 { // a rule against "cat .env" is against "cat <.env" too
			commands = append(commands, slices.Concat(s.Command, s.Inputs))
		}
	}
	for _, command := range commands {
		spellings, guesses := command.Spellings()
		line.spellings = append(line.spellings, spellings...)
		line.guesses = append(line.guesses, guesses...)
	}
	return line
}

// A step is one of a line's commands.
type step struct {
	subject
	shellcmd.Step
	readsOnly func() bool
}

// steps returns the line's steps, and whether they all only read. Files are not looked at until
// a condition needs that.
func (l *commandLine) steps(ctx context.Context, call signoff.Call, tool traits.Judged) (steps []step, readsOnly func() bool) {
	// Another step could feed one that cannot be read.
	readable := l.Err == nil || len(l.Steps) == 1
	reads := sync.OnceValue(func() []bool {
		if tool.Place == nil || l.Err != nil {
			return make([]bool, len(l.Steps))
		}
		return readonly.Steps(ctx, l.Line, tool.Place(call.Data))
	})
	for i, s := range l.Steps {
		alone := call
		if len(l.Steps) > 1 || s.Redirected {
			alone.Args = withCommand(call.Args, s.Text)
		}
		if !readable {
			s.Command = nil
		}
		next := step{subject: subjectOf(alone), Step: s, readsOnly: func() bool { return reads()[i] }}
		next.facts.SetReadsOnly(next.readsOnly)
		steps = append(steps, next)
	}
	return steps, func() bool { return readonly.All(reads()) }
}

func withCommand(args json.RawMessage, command string) json.RawMessage {
	var fields map[string]json.RawMessage
	_ = json.Unmarshal(args, &fields) // the line came from there
	fields["command"], _ = json.Marshal(command)
	args, _ = json.Marshal(fields)
	return args
}

// passes reports whether an allow rule lets the step through. It sees the words as they are
// written. If those do not say all that the step will get, as with a glob, the step must only
// read, and the rule must be about that.
func (s step) passes(ctx context.Context, r *rule) (bool, error) {
	switch {
	case s.Command == nil:
		return false, nil
	case s.Plain() && r.when == nil:
		return true, nil
	case s.Plain():
		return r.when.HoldsFor(ctx, s.facts, s.Command)
	case r.when == nil || !r.when.Reads("reads_only") || !s.readsOnly():
		return false, nil
	}
	return r.when.SurelyHoldsFor(ctx, s.facts, s.Command)
}

// runs reports whether a condition holds for any command that the line runs. If it holds
// for none that can be seen, but may for another, that is an error.
func (l *commandLine) runs(ctx context.Context, when *expr.Expr, facts *expr.Facts) (bool, error) {
	failure := l.Err
	for _, command := range l.spellings {
		holds, err := when.HoldsFor(ctx, facts, command)
		if holds {
			return true, nil
		}
		failure = cmp.Or(failure, err)
	}
	if failure != nil {
		return false, failure
	}
	for _, command := range l.guesses {
		holds, err := when.HoldsFor(ctx, facts, command)
		if holds {
			return false, fmt.Errorf("it may hold for %.100q, if the options come before a subcommand", command[0].Text)
		}
		if err != nil {
			return false, err
		}
	}
	return false, nil
}
