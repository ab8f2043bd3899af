package cli

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"strings"

	"github.com/spf13/cobra"

	"github.com/signoff-go/signoff"
	"github.com/signoff-go/signoff/internal/journal"
	"github.com/signoff-go/signoff/internal/terminal"
	"github.com/signoff-go/signoff/ledger"
)

func (a *app) workerCommand() *cobra.Command {
	// The second signal is the end of the grace.
	opts := signoff.WorkOptions{Grace: -1}
	cmd := &cobra.Command{
		Use:   "worker",
		Short: "Advance runs as they become ready",
		Long: `Advance this file's runs when their calls are decided or expire, poll their
jobs, and take over those of processes that have died. Any number of workers can
share a ledger.

Ctrl-C or SIGTERM lets running tools finish; a second one ends them at once.`,
		Args: noArgs,
		RunE: do(func(ctx context.Context, _ []string) error {
			if opts.Concurrency < 1 {
				return usage("--concurrency must be at least 1")
			}
			file, err := loadConfig(a.configPath())
			if err != nil {
				return err
			}
			names := file.AgentNames()
			if len(names) == 0 {
				return usage("%s has no agents to work for", file.Path)
			}
			for _, name := range names {
				agent, err := a.agentOf(ctx, file, name)
				if err != nil {
					return err
				}
				opts.Agents = append(opts.Agents, agent)
			}
			if err := a.open(ctx); err != nil {
				return err
			}
			running, stop, release := a.watchSignals(ctx)
			defer release()
			logger := slog.New(slog.NewTextHandler(a.say, nil))
			runner := file.Runner(a.ledger)
			runner.Stop, runner.Logger, runner.Observe = stop, logger, func(e ledger.Event) { logEvent(logger, e) }
			a.say.Say("Working for %s, of the app %s.", terminal.Line(strings.Join(names, ", ")), terminal.Line(file.App))
			return cmp.Or(runner.Work(running, opts), interruptedNow(running))
		}),
	}
	cmd.Flags().IntVar(&opts.Concurrency, "concurrency", 8, "advance at most `N` runs at once")
	return cmd
}

func interruptedNow(ctx context.Context) error {
	if ctx.Err() != nil {
		return errors.New("the worker was ended at once; calls that were running are now unknown")
	}
	return nil
}

// logEvent logs a run's turning points, without arguments or results.
func logEvent(logger *slog.Logger, e ledger.Event) {
	switch journal.Type(e.Type) {
	case journal.RunResumed, journal.RunPaused, journal.RunFinished:
		logger.Info(e.Type, "run", e.Run)
	case journal.CallStarted, journal.CallSucceeded, journal.CallFailed, journal.CallLost, journal.CallDeferred, journal.CallAsked:
		logger.Info(e.Type, "run", e.Run, "call", e.Call)
	}
}
