// Package shell provides a tool that runs the commands a model writes.
//
// With a [Sandbox], commands are confined to its folder, and few need approval. Without one, a
// command only starts there, and can do whatever the user who runs this process can.
package shell

import (
	"context"
	"errors"
	"fmt"
	"io"
	"strings"
	"time"

	"github.com/signoff-go/signoff"
	"github.com/signoff-go/signoff/internal/process"
	"github.com/signoff-go/signoff/internal/readonly"
	"github.com/signoff-go/signoff/internal/redact"
	"github.com/signoff-go/signoff/internal/source"
	"github.com/signoff-go/signoff/internal/traits"
)

const (
	defaultTimeout = time.Minute
	defaultOutput  = 32 << 10
	// mostOutput leaves room for notices, so that the gate does not cut off the end.
	mostOutput = signoff.MaxResultBytes - 1<<10
)

// A Config says where commands start, and what they are given.
type Config struct {
	// Dir is the folder in which each command starts. By itself it confines nothing. The
	// default is the current folder, as it is when the tool is made.
	Dir string
	// Sandbox confines commands to Dir, unless it is nil.
	Sandbox *Sandbox
	// Env holds KEY=value entries. Beside them, a command gets only InheritEnv and
	// a small base: PATH, HOME, the locale and the like.
	Env []string
	// InheritEnv holds the names or globs, such as "AWS_*", of variables to pass
	// on, as they are when the tool is made. It never passes signoff's own token,
	// database or model keys, and naming one of those fails each call.
	InheritEnv []string
	// Secrets are values that are replaced by [redacted] in output and errors. An
	// approval binds every value of Env and InheritEnv but for these. What only
	// looks secret, such as GITHUB_TOKEN, is redacted too, and stays bound.
	Secrets []string
	// MaxOutput is how many bytes of output are kept, half from its beginning and
	// half from its end. The default is 32 KiB, and the most is 255 KiB.
	MaxOutput int
}

// The schema's words are part of what stored approvals bind, so they do not name bash.

// Command holds the arguments of the tool.
type Command struct {
	// Command is run by bash, or by sh where there is none.
	Command string `json:"command" jsonschema:"The command line, in POSIX sh."`
}

const description = "Run a command with %s -c, and get its exit status and its standard output and error together. " +
	"Each call starts a new shell in the same folder, with no standard input. " +
	"A command that runs too long is killed, and long output loses its middle."

// New returns shell, a tool that runs a command with a Timeout of one minute. It uses the
// system's bash, which reads no startup file, or sh where there is none. An approval binds
// which of them it is.
//
// The result is the exit status, and then standard output and error together. A
// non-zero exit fails the call. A timeout or an interruption kills the command's
// processes and, like any death by a signal, makes the outcome unknown. They are
// also killed if this process dies before the outcome is recorded.
//
// With a [Sandbox], a rule that allows, such as [signoff.NeverAsk], lets confined commands run, except
// that recursive deletes, git reset, git clean and lines that cannot be read still ask. A command
// that is to run unconfined waits for a person, whatever the rule allows.
//
// Each call has a new shell with no standard input, so cd and variables do not carry over. Bash is
// taken from the system's own folders, never from PATH, and ignores BASH_ENV, SHELLOPTS and
// exported functions. Windows needs an sh in PATH.
func New[R signoff.Rule[Command]](cfg Config, rule R) *signoff.Tool {
	s := &shell{env: process.NewEnvironment(cfg.Env, cfg.InheritEnv, cfg.Secrets), limit: defaultOutput}
	s.secrets = s.env.Redactor(nil)
	s.root, s.err = source.Folder(cfg.Dir)
	if cfg.MaxOutput > 0 {
		s.limit = min(cfg.MaxOutput, mostOutput)
	}
	name := "sh"
	if process.Bash() != nil {
		name = "bash"
	}
	var tool *signoff.Tool
	if cfg.Sandbox == nil {
		tool = signoff.NewTool("shell", fmt.Sprintf(description, name), rule, s.run)
		tool.Source = process.DescribeShell(s.root, s.env.Binding())
		traits.Of(tool).Format1Source = source.IfChanged(process.Format1Shell(s.root, cfg.Env, cfg.Secrets), tool.Source)
	} else {
		tool = newSandboxed(s, *cfg.Sandbox, fmt.Sprintf(description, name), asFunction(rule))
	}
	tool.Timeout, tool.Shell = defaultTimeout, true
	s.traits = traits.Of(tool)
	s.traits.ClassifiesErrors, s.traits.Place = true, s.place
	return tool
}

type shell struct {
	root    string
	env     *process.Environment
	secrets redact.Redactor
	limit   int
	err     error // why nothing can start
	// traits are read for each call, since a configuration file sets its own Format1Source.
	traits *traits.Traits
}

func (s *shell) place(map[string]string) readonly.Place {
	env, _ := s.env.Entries(s.root) // after an error, no command starts
	return readonly.Place{Root: s.root, Env: env}
}

// programFor returns the shell that a call was approved for. In format 1 that was always sh.
func (s *shell) programFor(call signoff.Call) process.Shell {
	if process.Bash() == nil || call.Source == s.traits.Format1Source {
		return process.Sh()
	}
	return process.Bash()
}

func (s *shell) run(ctx context.Context, in Command) (string, error) {
	return s.runWith(ctx, in, s.unconfined)
}

// A runner runs a program to its end. An error means that it did not start.
type runner func(ctx context.Context, argv []string, output io.Writer) (process.Ending, error)

func (s *shell) unconfined(ctx context.Context, argv []string, output io.Writer) (process.Ending, error) {
	return process.Run(ctx, process.Program{Argv: argv, Dir: s.root, Env: s.env, Stdout: output, Stderr: output})
}

func (s *shell) runWith(ctx context.Context, in Command, run runner) (string, error) {
	switch {
	case s.err != nil:
		return "", fmt.Errorf("the command could not start: %w", s.err)
	case strings.TrimSpace(in.Command) == "":
		return "", errors.New("the command is empty")
	}
	output := process.NewOutput(s.limit/2, s.limit-s.limit/2, s.secrets)
	end, err := run(ctx, s.programFor(signoff.CallFrom(ctx)).Argv(in.Command), output)
	switch {
	case err != nil: // any output is the sandbox's word on why
		return "", errors.New(report(process.Ending{Status: s.secrets.Hide(err.Error())}, output))
	case end.Succeeded:
		return report(end, output), nil
	case end.Exited:
		return "", errors.New(report(end, output))
	default:
		return "", fmt.Errorf("the command was killed (%s), so %w", report(end, output), signoff.ErrUnknownOutcome)
	}
}

func report(end process.Ending, output *process.Output) string {
	text, omitted, rest := output.Text()
	if omitted > 0 {
		text += fmt.Sprintf("\n[cut off: %d bytes of output are left out here]\n%s", omitted, rest)
	}
	// The gate's own repair of UTF-8 could lengthen the text past its limit.
	return strings.TrimSuffix(end.Status+"\n"+strings.ToValidUTF8(text, "?"), "\n")
}
