package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"
	"unicode/utf8"

	"github.com/spf13/cobra"

	"github.com/signoff-go/signoff"
	"github.com/signoff-go/signoff/internal/config"
	"github.com/signoff-go/signoff/internal/terminal"
	"github.com/signoff-go/signoff/ledger"
)

// maxPrompt bounds a prompt that is read from standard input.
const maxPrompt = 8 << 20

// asking says whether and where calls are asked about.
type asking struct {
	detach  bool
	answers string
}

func (o *asking) register(cmd *cobra.Command) {
	cmd.Flags().BoolVar(&o.detach, "detach", false, "ask nothing, and leave calls waiting")
	cmd.Flags().StringVar(&o.answers, "answers", "", "with `-`, read answers from standard input, a line each")
	cmd.MarkFlagsMutuallyExclusive("detach", "answers")
}

func (o *asking) check() error {
	if o.answers != "" && o.answers != "-" {
		return usage("--answers takes only -, for standard input")
	}
	return nil
}

func (a *app) runCommand() *cobra.Command {
	var agent string
	var data pairs
	var req signoff.Request
	var ask asking
	cmd := &cobra.Command{
		Use:   "run PROMPT",
		Short: "Start a run",
		Long:  "Start a run, and ask at the terminal about each call that needs approval.\nA prompt of - is read from standard input.",
		Args:  takes(1, 1, "one prompt, in quotes"),
		RunE: do(func(ctx context.Context, args []string) (err error) {
			if err := ask.check(); err != nil {
				return err
			}
			file, err := loadConfig(a.configPath())
			if err != nil {
				return err
			}
			if req.Prompt, err = readPrompt(args[0], ask); err != nil {
				return err
			}
			req.Data = data
			return a.advance(ctx, file, file.App, agent, req, ask)
		}),
	}
	cmd.Flags().StringVar(&agent, "agent", "", "the `NAME` of the agent, if the file has several")
	cmd.Flags().StringVar(&req.Key, "key", "", "start at most one run under this `KEY`, however often the command is repeated")
	cmd.Flags().Var(&data, "data", "save a pair of your own with the run; may be repeated")
	ask.register(cmd)
	_ = cmd.RegisterFlagCompletionFunc("agent", func(*cobra.Command, []string, string) ([]cobra.Completion, cobra.ShellCompDirective) {
		file, err := config.Load(a.configPath())
		if err != nil {
			return nil, cobra.ShellCompDirectiveError
		}
		return file.AgentNames(), cobra.ShellCompDirectiveNoFileComp
	})
	return cmd
}

func readPrompt(prompt string, ask asking) (string, error) {
	if prompt == "-" {
		if ask.answers != "" {
			return "", usage("standard input cannot hold both the prompt and the answers")
		}
		text, err := io.ReadAll(io.LimitReader(os.Stdin, maxPrompt+1))
		if err != nil {
			return "", fmt.Errorf("reading the prompt: %w", err)
		}
		if len(text) > maxPrompt {
			return "", usage("the prompt is over the limit of 8 MiB")
		}
		prompt = strings.TrimRight(strings.TrimPrefix(string(text), "\uFEFF"), "\r\n")
	}
	switch {
	case !utf8.ValidString(prompt):
		return "", usage("the prompt is not UTF-8; save it in that encoding")
	case strings.TrimSpace(prompt) == "":
		return "", usage("the prompt is empty")
	}
	return prompt, nil
}

func (a *app) resumeCommand() *cobra.Command {
	var ask asking
	cmd := &cobra.Command{
		Use:   "resume RUN",
		Short: "Go on with a run",
		Long: `Go on with a run, with --config or else the file that started it. If another
process holds the run, wait until it lets go or its lease lapses. It is safe to
repeat: what has run does not run again.`,
		Args:              takes(1, 1, "one run's id"),
		ValidArgsFunction: a.complete(unfinished, runID),
		RunE: do(func(ctx context.Context, args []string) error {
			if err := ask.check(); err != nil {
				return err
			}
			id, err := a.openAndFind(ctx, args[0], runID)
			if err != nil {
				return err
			}
			return a.resume(ctx, id, ask)
		}),
	}
	ask.register(cmd)
	return cmd
}

func (a *app) openAndFind(ctx context.Context, prefix string, kinds ...kind) (string, error) {
	if err := a.open(ctx); err != nil {
		return "", err
	}
	return a.find(ctx, prefix, kinds...)
}

func (a *app) resume(ctx context.Context, id string, ask asking) error {
	run, err := (&signoff.Runner{Ledger: a.ledger}).Get(ctx, id)
	if err != nil {
		return err
	}
	stored, err := a.ledger.Run(ctx, id)
	if err != nil {
		return err
	}
	if stored.Status == ledger.StatusDone || stored.Status == ledger.StatusCanceled {
		return a.report(ctx, id, nil, nil)
	}
	file, err := a.configOf(stored)
	if err != nil {
		return err
	}
	if stored.Status == ledger.StatusRunning {
		a.say.Busy("Waiting for the process that holds the run to let go, or for its lease to lapse")
	}
	return a.advance(ctx, file, stored.App, stored.Agent, signoff.Request{Run: run}, ask)
}

// configOf loads the file to resume a run with. A file that names no app may
// take over the run of another such file, since that is how a project moves.
func (a *app) configOf(run ledger.Run) (*config.File, error) {
	path := cmp.Or(a.namedConfig(), run.Origin)
	if path == "" {
		return nil, usage("%s was started by a program, not from a file; resume it there", run.ID)
	}
	if _, err := os.Stat(path); err != nil && a.namedConfig() == "" {
		return nil, usage("the file that started %s cannot be read (%v); pass it with --config", run.ID, err)
	}
	file, err := loadConfig(path)
	switch {
	case err != nil || file.App == run.App:
	case run.App != run.Origin || run.Origin == "":
		err = usage("%s belongs to the app %q, and %s is the app %q", run.ID, run.App, path, file.App)
	case file.Path != run.Origin:
		a.say.Say("This run was started with %s. A call whose tool differs in %s will ask again.", terminal.Line(run.Origin), terminal.Line(path))
	}
	return file, err
}

// agentOf returns an agent that has all that it needs to run.
func agentOf(file *config.File, name string) (*signoff.Agent, error) {
	agent, err := file.Agent(name)
	if err == nil {
		err = file.Missing(agent.Name)
	}
	if err != nil {
		return nil, &exit{exitUsage, err}
	}
	return agent, nil
}

// advance takes a run as far as it goes, and reports where it stands.
func (a *app) advance(ctx context.Context, file *config.File, appName, agentName string, req signoff.Request, ask asking) error {
	agent, err := agentOf(file, agentName)
	if err != nil {
		return err
	}
	if err := a.open(ctx); err != nil {
		return err
	}
	running, stop, release := a.watchSignals(ctx)
	defer release()
	progress := a.newProgress(ctx)
	runner := &signoff.Runner{
		Ledger: a.ledger, App: appName, Origin: file.Path, Lease: file.Lease, Stop: stop,
		RejectionText: file.RejectionText, Observe: progress.observe,
	}
	person := a.newPerson()
	atTerminal := terminal.IsTerminal(os.Stdin) && terminal.IsTerminal(os.Stderr) && !a.json
	if !ask.detach && (atTerminal || ask.answers != "") {
		runner.Approver = person.approve
	}
	req.By = whoami()
	run, err := runner.Do(running, agent, req)
	a.say.Busy("")
	if run == nil {
		return err
	}
	return a.report(ctx, run.ID(), person.shown, err)
}

// report prints a run as the ledger has it, and returns its exit status. Shown
// holds the id and digest of each call whose card is already on the screen.
func (a *app) report(ctx context.Context, id string, shown map[string]bool, cause error) error {
	stopped := errors.Is(cause, signoff.ErrStopped) || errors.Is(cause, context.Canceled)
	if cause != nil && !stopped && !errors.Is(cause, signoff.ErrCanceled) {
		a.complain(cause)
	}
	run, err := a.ledger.Run(ctx, id)
	if err != nil {
		if cause == nil || stopped {
			a.complain(err)
		}
		a.say.Say("To go on: %s", a.resuming("resume", id))
		return &exit{status: exitFailed}
	}
	for _, call := range run.Pending {
		if !shown[call.ID+call.Digest] || call.State != ledger.Pending {
			fmt.Fprint(a.say, "\n"+a.say.Card(call))
		}
		a.hintCall(call)
	}
	if !errors.Is(cause, ledger.ErrDamaged) {
		a.hintRun(run)
	}
	switch {
	case a.json:
		err = a.printJSON(run)
	case run.Status == ledger.StatusDone:
		_, err = fmt.Fprintln(a.out, terminal.Block(run.Output))
	}
	switch {
	case run.Status == ledger.StatusCanceled:
		return fmt.Errorf("%s was canceled", id)
	case err != nil || run.Status == ledger.StatusDone && cause == nil:
		return err
	case run.Status == ledger.StatusWaiting && (cause == nil || stopped):
		return &exit{status: exitWaiting}
	}
	return &exit{status: exitFailed}
}
