// Package command makes a tool of a program.
package command

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/signoff-go/signoff"
)

const (
	defaultTimeout = time.Minute
	// pipeGrace is how long output is still read after the program has ended,
	// if a process that it left behind holds the pipes.
	pipeGrace = time.Second
)

// A Config says which program a tool runs, and how.
type Config struct {
	// Argv is the program and its arguments. No shell reads them. A bare name
	// is looked up in this process's PATH; a relative path starts at Dir.
	Argv []string
	// Dir is the working folder. The default is the current one, as it is when
	// the tool is made.
	Dir string
	// Env holds KEY=value entries that are added to the inherited environment.
	Env []string
	// Schema is the JSON Schema of the arguments. The default takes any object.
	Schema json.RawMessage
	// Secrets are values that are replaced by [redacted] in output and errors,
	// and in the arguments that the tool's Source shows.
	Secrets []string
}

// New returns a tool that runs a program, with a Timeout of one minute.
//
// The program reads the approved arguments on standard input, and finds
// SIGNOFF_CALL_ID, SIGNOFF_RUN_ID and SIGNOFF_IDEMPOTENCY_KEY in its
// environment. Its standard output, less one final newline, is the result. A
// non-zero exit fails the call; death by a signal makes its outcome unknown.
//
// It runs in a process group of its own, which is killed if the call times out
// or is interrupted.
func New[R signoff.Rule[json.RawMessage]](name, description string, rule R, cfg Config) *signoff.Tool {
	p := &program{argv: slices.Clone(cfg.Argv), env: slices.Clone(cfg.Env), secrets: newSecrets(cfg.Secrets)}
	p.dir, p.err = filepath.Abs(cfg.Dir)
	if len(p.argv) == 0 || p.argv[0] == "" {
		p.err = errors.New("its Argv names no program")
	}
	tool := signoff.NewRawTool(name, description, cfg.Schema, rule, p.run)
	tool.Source, tool.Timeout = p.source(), defaultTimeout
	return tool
}

type program struct {
	argv, env []string
	dir       string
	secrets   secrets
	err       error // why it can never start
}

func (p *program) run(ctx context.Context, args json.RawMessage) (string, error) {
	if p.err != nil {
		return "", fmt.Errorf("the command could not start: %w", p.err)
	}
	call := signoff.CallFrom(ctx)
	stdout, stderr := &head{secrets: p.secrets}, &tail{secrets: p.secrets}

	cmd := exec.CommandContext(ctx, p.argv[0], p.argv[1:]...)
	cmd.Dir = p.dir
	cmd.Env = slices.Concat(cmd.Environ(), p.env, []string{
		"SIGNOFF_CALL_ID=" + call.ID,
		"SIGNOFF_RUN_ID=" + call.Run,
		"SIGNOFF_IDEMPOTENCY_KEY=" + call.IdempotencyKey,
	})
	cmd.Stdin, cmd.Stdout, cmd.Stderr = bytes.NewReader(args), stdout, stderr
	cmd.WaitDelay = pipeGrace
	ownGroup(cmd)

	if err := cmd.Start(); err != nil {
		return "", errors.New(p.secrets.hide(fmt.Sprintf("the command could not start in %s: %v", p.dir, err)))
	}
	// Wait also fails over pipes left open, so only the exit status is judged.
	err := cmd.Wait()
	switch state := cmd.ProcessState; {
	case state == nil:
		return "", fmt.Errorf("the command's end was not seen (%w), so %w", err, signoff.ErrUnknownOutcome)
	case state.Success():
		return strings.TrimSuffix(stdout.String(), "\n"), nil
	case state.Exited():
		return "", errors.New(explain(state.String(), stderr))
	default:
		return "", fmt.Errorf("the command was killed (%s), so %w", explain(state.String(), stderr), signoff.ErrUnknownOutcome)
	}
}

func explain(status string, stderr *tail) string {
	if text := strings.TrimSpace(stderr.String()); text != "" {
		return status + ": " + text
	}
	return status
}
