// Package command makes a tool of a program.
package command

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/signoff-go/signoff"
	"github.com/signoff-go/signoff/internal/process"
	"github.com/signoff-go/signoff/internal/redact"
	"github.com/signoff-go/signoff/internal/source"
	"github.com/signoff-go/signoff/internal/traits"
)

const (
	defaultTimeout = time.Minute
	// stdoutBytes is past the gate's limit even without a final newline.
	stdoutBytes = signoff.MaxResultBytes + 2
	stderrBytes = 4 << 10
)

// A Config says which program a tool runs, and how.
type Config struct {
	// Command is the program and its arguments. No shell reads them. A bare name
	// is looked up in this process's PATH; a relative path starts at Dir.
	Command []string
	// Dir is the working folder. The default is the current one, as it is when
	// the tool is made.
	Dir string
	// Env holds KEY=value entries. Beside them, the program gets only InheritEnv
	// and a small base: PATH, HOME, the locale and the like.
	Env []string
	// InheritEnv holds the names or globs, such as "AWS_*", of variables to pass
	// on, as they are when the tool is made. It never passes signoff's own token,
	// database or model keys, and naming one of those fails each call.
	InheritEnv []string
	// Schema is the JSON Schema of the arguments. The default takes any object.
	Schema json.RawMessage
	// Secrets are values that are replaced by [redacted] in output and errors,
	// and in the arguments that the tool's Source shows. An approval binds every
	// value of Env and InheritEnv but for these. What only looks secret, such as
	// GITHUB_TOKEN, is redacted too, and stays bound.
	Secrets []string
}

// New returns a tool that runs a program, with a Timeout of one minute.
//
// The program reads the approved arguments on standard input, and finds
// SIGNOFF_CALL_ID, SIGNOFF_RUN_ID and SIGNOFF_IDEMPOTENCY_KEY in its
// environment. Its standard output, less one final newline, is the result. A
// non-zero exit fails the call; death by a signal makes its outcome unknown. It may
// write what the call really cost to the file that SIGNOFF_COST_FILE names.
//
// It runs in a process group of its own. Its processes are killed if the call
// times out or is interrupted, or if this process dies before the outcome is recorded.
//
// The error of a failed call has the exit status and the last 4 KiB of standard error. The statuses
// 130 to 159, except 141, are how a shell reports a signal, and so make the outcome unknown. The
// output of background jobs is read for one second after the exit. An approval binds the command,
// its folder and its environment.
func New[R signoff.Rule[json.RawMessage]](name, description string, cfg Config, rule R) *signoff.Tool {
	p := &program{argv: slices.Clone(cfg.Command), env: process.NewEnvironment(cfg.Env, cfg.InheritEnv, cfg.Secrets)}
	p.secrets = p.env.Redactor(p.argv)
	p.dir, p.err = filepath.Abs(cfg.Dir)
	if len(p.argv) == 0 || p.argv[0] == "" {
		p.err = errors.New("its Command names no program")
	}
	tool := signoff.NewRawTool(name, description, cfg.Schema, rule, p.run)
	tool.Source, tool.Timeout = process.Describe(p.argv, p.dir, p.env.Binding(), p.secrets), defaultTimeout
	traits.Of(tool).Format1Source = source.IfChanged(process.Format1Command(p.argv, p.dir, cfg.Env, cfg.Secrets), tool.Source)
	traits.Of(tool).ClassifiesErrors = true
	return tool
}

type program struct {
	argv    []string
	env     *process.Environment
	dir     string
	secrets redact.Redactor
	err     error // why it can never start
}

func (p *program) run(ctx context.Context, args json.RawMessage) (string, error) {
	if p.err != nil {
		return "", fmt.Errorf("the command could not start: %w", p.err)
	}
	call := signoff.CallFrom(ctx)
	stdout, stderr := process.NewOutput(stdoutBytes, 0, p.secrets), process.NewOutput(0, stderrBytes, p.secrets)
	costFile := costPath()
	defer reportCost(ctx, costFile)
	end, err := process.Run(ctx, process.Program{
		Argv: p.argv, Dir: p.dir, Env: p.env,
		CallEnv: []string{
			"SIGNOFF_CALL_ID=" + call.ID,
			"SIGNOFF_RUN_ID=" + call.Run,
			"SIGNOFF_IDEMPOTENCY_KEY=" + call.IdempotencyKey,
			"SIGNOFF_COST_FILE=" + costFile,
		},
		Input: args, Stdout: stdout, Stderr: stderr,
	})
	switch {
	case err != nil:
		return "", errors.New(p.secrets.Hide(err.Error()))
	case end.Succeeded:
		return result(stdout), nil
	case end.Exited:
		return "", errors.New(explain(end.Status, stderr))
	default:
		return "", fmt.Errorf("the command was killed (%s), so %w", explain(end.Status, stderr), signoff.ErrUnknownOutcome)
	}
}

func result(stdout *process.Output) string {
	text, omitted, _ := stdout.Text()
	if omitted > 0 {
		// The gate's own notice replaces this one, unless redacting or
		// repairing UTF-8 has brought the text back under its limit.
		return text + "\n[cut off: the output is too long]"
	}
	return strings.TrimSuffix(text, "\n")
}

func explain(status string, stderr *process.Output) string {
	text, omitted, end := stderr.Text()
	if omitted > 0 {
		text = "…" + end
	}
	if text = strings.TrimSpace(text); text != "" {
		return status + ": " + text
	}
	return status
}
