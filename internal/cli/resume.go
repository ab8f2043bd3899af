package cli

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"github.com/signoff-go/signoff"
	"github.com/signoff-go/signoff/internal/cli/config"
	"github.com/signoff-go/signoff/internal/escape"
	"github.com/signoff-go/signoff/internal/mcp/gateway"
	"github.com/signoff-go/signoff/internal/mcp/mcpname"
	"github.com/signoff-go/signoff/ledger"
	"github.com/signoff-go/signoff/model"
)

func (a *app) resumeCommand() *cobra.Command {
	var ask askFlags
	cmd := &cobra.Command{
		Use:   "resume RUN [PROMPT]",
		Short: "Go on with a run",
		Long: `Go on with a run, with --config or else the file that started it. If another
process holds the run, wait until it lets go or its lease lapses. It is safe to
repeat: what has run does not run again. The model reads a prompt after the
results of the calls that wait.

A prompt is added each time that you give it. With another file, a call whose tool now
differs asks again. SIGNOFF_CONFIG counts only if its file is of the run's app. For the
answers to a card, see 'signoff run --help'.`,
		Args:              wantArgs(1, 2, "one run's id, and perhaps a prompt in quotes"),
		ValidArgsFunction: a.completeIDs(unfinished, runID),
		RunE: runE(func(ctx context.Context, args []string) error {
			id, err := a.openAndResolve(ctx, runID, args[0])
			if err != nil {
				return err
			}
			var prompt string
			if len(args) > 1 {
				if prompt, err = readPrompt(args[1], ask); err != nil {
					return err
				}
			}
			return a.resume(ctx, id, prompt, ask)
		}),
	}
	ask.register(cmd)
	return cmd
}

// loadRun returns a run, to go on from, and its summary.
func (a *app) loadRun(ctx context.Context, id string) (*signoff.Run, ledger.Run, error) {
	run, err := (&signoff.Runner{Ledger: a.ledger}).Get(ctx, id)
	if err != nil {
		return nil, ledger.Run{}, err
	}
	stored, err := a.ledger.Run(ctx, id)
	return run, stored, err
}

func finished(status ledger.Status) bool {
	return status == ledger.StatusDone || status == ledger.StatusCanceled
}

func (a *app) resume(ctx context.Context, id, prompt string, ask askFlags) error {
	run, stored, err := a.loadRun(ctx, id)
	switch {
	case err != nil:
		return err
	case stored.Continued && prompt != "":
		return fmt.Errorf("%s takes no more input, since its conversation has gone on; use: %s", id, a.commandLineWithConfig("run", "--continue", stored.Conversation, "PROMPT"))
	case finished(stored.Status) && prompt != "":
		return fmt.Errorf("%s is %s, and takes no more input; use: %s", id, stored.Status, a.commandLineWithConfig("run", "--continue", id, "PROMPT"))
	case finished(stored.Status):
		return a.report(ctx, id, nil, "", nil)
	case strings.HasPrefix(stored.Agent, mcpname.AgentPrefix) && gateway.Kept(ctx, a.ledger, id):
		a.stderr.Say("The gateway that its client uses runs this call, once it is approved.")
		return nil
	}
	file, err := a.configOf(ctx, stored)
	if err != nil {
		return err
	}
	if stored.Status == ledger.StatusRunning {
		a.stderr.Busy("Waiting for the process that holds the run to let go, or for its lease to lapse")
	}
	run, err = a.advance(ctx, file, stored.App, stored.Agent, signoff.Request{Run: run, Prompt: prompt}, ask)
	if isWaiting(err) && prompt != "" && run.Messages()[len(run.Messages())-1].Role == model.User {
		a.stderr.Say("Your prompt is stored. The model reads it once the calls have their results.")
	}
	return err
}

// configOf loads the file to resume a run with. A file that names no app may
// take over the run of another such file, since that is how a project moves.
func (a *app) configOf(ctx context.Context, run ledger.Run) (*config.File, error) {
	path := cmp.Or(a.configFlag, run.Origin, a.namedConfig())
	if path == "" {
		return nil, usageErrorf("%s was started by a program, not from a file; resume it there", run.ID)
	}
	// SIGNOFF_CONFIG may have been set for another project.
	if general := a.namedConfig(); a.configFlag == "" && general != "" {
		if file, err := a.loadConfig(general); err == nil && file.App == run.App {
			return file, nil
		}
	}
	if a.configFlag == "" && run.Origin != "" {
		if file, err := a.deployedFile(ctx, run); err != nil || file != nil {
			return file, err
		}
	}
	if _, err := os.Stat(path); err != nil && path == run.Origin && a.configFlag == "" {
		if file, err := a.loadConfig(a.configPath()); err == nil && file.App == run.App { // its project has moved here
			return file, nil
		}
		return nil, usageErrorf("the file that started %s cannot be read (%v); go on with: %s", run.ID, err, a.commandLine("resume", run.ID, "--config", "FILE"))
	}
	file, err := a.loadConfig(path)
	switch {
	case err != nil || file.App == run.App:
	case run.App != run.Origin || run.Origin == "":
		err = usageErrorf("%s belongs to the app %q, and %s is the app %q", run.ID, run.App, path, file.App)
	case file.Path != run.Origin:
		a.stderr.Say("This run was started with %s. A call whose tool differs in %s will ask again.", escape.Line(run.Origin), escape.Line(path))
	}
	return file, err
}

// deployedFile returns the file that has taken the place of a run's, or nil. That is known
// if a symbolic link which led to the run's file now leads to another of the same app.
func (a *app) deployedFile(ctx context.Context, run ledger.Run) (*config.File, error) {
	link, err := a.linkTo(ctx, run.Origin)
	if err != nil {
		return nil, err
	}
	if _, err := os.Stat(link); err != nil || sameFile(link, run.Origin) {
		return nil, nil
	}
	file, err := a.loadConfig(link)
	if err != nil {
		return nil, err
	}
	bothUnnamed := run.App == run.Origin && !file.Outline().NamesApp
	if file.App != run.App && !bothUnnamed {
		return nil, nil
	}
	a.stderr.Say("This run was started with %s, and goes on with %s, where %s now leads. A call whose tool differs will ask again.",
		escape.Line(run.Origin), escape.Line(file.Path), escape.Line(link))
	return file, nil
}
