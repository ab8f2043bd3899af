package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"strings"

	"github.com/spf13/cobra"

	"github.com/signoff-go/signoff"
	"github.com/signoff-go/signoff/inbox"
	"github.com/signoff-go/signoff/internal/cli/config"
	"github.com/signoff-go/signoff/internal/cli/terminal"
	"github.com/signoff-go/signoff/internal/escape"
	"github.com/signoff-go/signoff/ledger"
)

// askFlags says whether and where calls are asked about.
type askFlags struct {
	detach  bool
	answers string
}

func (o *askFlags) register(cmd *cobra.Command) {
	cmd.Flags().BoolVar(&o.detach, "detach", false, "ask nothing, and leave calls waiting")
	cmd.Flags().StringVar(&o.answers, "answers", "", "with `-`, read answers from standard input, a line each")
	cmd.MarkFlagsMutuallyExclusive("detach", "answers")
	cmd.PreRunE = func(*cobra.Command, []string) error {
		if o.answers != "" && o.answers != "-" {
			return usageErrorf("--answers takes only -, for standard input")
		}
		return nil
	}
}

// readyAgent returns an agent that has all that it needs to run, its servers started.
func (a *app) readyAgent(ctx context.Context, file *config.File, name string) (*signoff.Agent, error) {
	agent, err := file.Agent(name)
	if err == nil {
		err = file.Missing(agent.Name)
	}
	if err != nil {
		return nil, &exitError{exitUsage, err}
	}
	return agent, a.connect(ctx, file, agent.Name)
}

// agentFor returns the agent of a name or, to go on with a call from outside, the one with no model.
func (a *app) agentFor(ctx context.Context, file *config.File, name string, run *signoff.Run) (*signoff.Agent, error) {
	if calls := run.Calls(); len(calls) == 0 || !calls[0].Outside {
		return a.readyAgent(ctx, file, name)
	}
	if agent := file.HookAgent(run.Calls()[0].Tool); agent != nil && agent.Name == name {
		return agent, nil
	}
	if agent := file.OutsideAgent(name); agent != nil {
		return agent, nil
	}
	return nil, usageErrorf("%s cannot run the calls of %s: it lacks that server, or a variable that it needs", file.Path, name)
}

// connect starts an agent's servers, which last until the command ends.
func (a *app) connect(ctx context.Context, file *config.File, agent string) error {
	ctx, release := signal.NotifyContext(ctx, append(endSignals(), os.Interrupt)...)
	defer release()
	a.stderr.Busy("Starting the MCP servers")
	defer a.stderr.Busy("")
	err := file.Connect(ctx, agent)
	switch {
	case ctx.Err() != nil:
		return errors.New("stopped while the MCP servers were starting")
	case err != nil:
		return &exitError{exitUsage, err}
	}
	return nil
}

func (a *app) atTerminal() bool {
	return terminal.IsTerminal(os.Stdin) && terminal.IsTerminal(os.Stderr) && !a.json
}

// advance takes a run as far as it goes, and reports where it stands. The ledger must be open.
func (a *app) advance(ctx context.Context, file *config.File, appName, agentName string, req signoff.Request, ask askFlags) (*signoff.Run, error) {
	agent, err := a.agentFor(ctx, file, agentName, req.Run)
	if err != nil {
		return nil, err
	}
	running, stop, release := a.watchSignals(ctx)
	defer release()
	runner, progress := file.Runner(a.ledger), a.newProgress(ctx)
	runner.Grace = noGrace
	runner.App, runner.Stop, runner.Observe, runner.Logger = appName, stop, progress.observe, a.newLogger()
	runner.Rulebooks, runner.ClosesOnPause = file.Watch.Rulebooks, true
	person := a.newPrompter()
	if !ask.detach && (a.atTerminal() || ask.answers != "") {
		runner.Approver = person.approve
	}
	me, err := a.identity(ctx, appName)
	if err != nil {
		return nil, err
	}
	req.By, req.ByAgent, req.AgentOwner = me.Name, me.Role == inbox.Agent, me.Owner
	stream := runner.Stream(running, agent, req)
	var printed string
	if !a.json {
		onlyAnswers := len(agent.Tools)+len(agent.Toolsets)+len(agent.Hosted) == 0 && agent.Output == nil
		printed = progress.printStream(stream, onlyAnswers, file.MayHaveSecretArgs())
	}
	run, err := stream.Result()
	a.stderr.Busy("")
	if run == nil {
		return nil, err
	}
	return run, a.report(ctx, run.ID(), person.shown, printed, err)
}

// report prints a run as the ledger has it, and returns its exit status. It does not repeat
// the cards that were shown, which are keyed by id and digest, or an answer that was printed.
func (a *app) report(ctx context.Context, id string, shown map[string]bool, printed string, cause error) error {
	run, err := a.ledger.Run(ctx, id)
	secrets := a.desk().Mask()
	err = cmp.Or(err, secrets.ReadRun(ctx, id))
	run, cause = secrets.Run(run), secrets.Error(cause)
	stopped := errors.Is(cause, signoff.ErrStopped) || errors.Is(cause, context.Canceled)
	if cause != nil && !stopped && !errors.Is(cause, signoff.ErrCanceled) {
		a.printError(cause)
	}
	if errors.Is(cause, signoff.ErrLimit) {
		a.stderr.Say("The limits are the agent's max_turns, max_calls and max_tokens, and any budget over its model, in its file.")
	}
	if err != nil {
		if cause == nil || stopped {
			a.printError(err)
		}
		a.stderr.Say("To go on: %s", a.commandLineWithConfig("resume", id))
		return &exitError{status: exitFailed}
	}
	for _, call := range run.Pending {
		if !shown[call.ID+call.Digest] || call.State != ledger.Pending {
			fmt.Fprint(a.stderr, "\n"+a.stderr.Card(call))
		}
		a.hintCall(ctx, call)
	}
	if !errors.Is(cause, ledger.ErrDamaged) {
		if len(run.Pending) == 0 { // their own hints have said it
			a.hintLooseEnds(ctx, selection{run: id}, contradicted, unsettled)
		}
		a.hintRun(run)
	}
	switch {
	case a.json:
		err = a.printJSON(run)
	case run.Continued && run.Output == "": // a later run of its conversation has the answer
	case run.Status == ledger.StatusDone && (run.Output != printed || printed == ""):
		_, err = fmt.Fprintln(a.stdout, strings.TrimSuffix(escape.Block(run.Output), "\n"))
	}
	switch {
	case run.Status == ledger.StatusCanceled:
		return fmt.Errorf("%s was canceled", id)
	case err != nil || run.Status == ledger.StatusDone && cause == nil:
		return err
	case run.Status == ledger.StatusWaiting && (cause == nil || stopped):
		return &exitError{status: exitWaiting}
	}
	return &exitError{status: exitFailed}
}
