package cli

import (
	"cmp"
	"context"
	"errors"
	"strings"
	"sync"
	"time"

	"github.com/spf13/cobra"

	"github.com/signoff-go/signoff"
	"github.com/signoff-go/signoff/inbox"
	"github.com/signoff-go/signoff/internal/cli/config"
	"github.com/signoff-go/signoff/internal/escape"
	"github.com/signoff-go/signoff/internal/mcp/gateway"
	"github.com/signoff-go/signoff/ledger"
)

// A service is what worker, serve and gateway share: a worker for a file's runs, and its channels.
type service struct {
	*app
	opts signoff.WorkOptions
	file *config.File // nil if there is none
	// gatewayAgents are the agents of the gateway's calls, and takesGated says which of those this process runs.
	gatewayAgents   []*signoff.Agent
	takesGatewayRun func(context.Context, string) bool
	channels        config.Channels
	runner          *signoff.Runner
	// checkFile, if set, says why the command cannot use a file that is valid.
	checkFile func(*config.File) error
	// lastReload is the latest request to reload that has been dealt with.
	lastReload reloadRequest
	// address is the inbox's, for links, if this process serves it.
	address string
}

func (a *app) workerCommand() *cobra.Command {
	s := &service{app: a}
	cmd := &cobra.Command{
		Use:   "worker",
		Short: "Advance runs as they become ready",
		Long: `Advance this file's runs when their calls are decided or expire, poll their
jobs, take over those of processes that have died, and send its notices. Any
number of workers can share a ledger.

Ctrl-C or SIGTERM lets running tools finish; a second one ends them at once.`,
		Args: noArgs,
		RunE: runE(func(ctx context.Context, _ []string) (err error) {
			if err := s.load(ctx); err != nil {
				return err
			}
			if len(s.opts.Agents)+len(s.file.RemoteTools())+len(s.gatewayAgents) == 0 && !s.file.HasHook() {
				return usageErrorf("%s has no agents to work for", s.file.Path)
			}
			if err := s.prepare(ctx); err != nil {
				return err
			}
			return s.run(ctx, func(context.Context) task {
				s.announce()
				return func(open context.Context) error { <-open.Done(); return nil }
			})
		}),
	}
	s.registerFlags(cmd)
	return cmd
}

func (s *service) registerFlags(cmd *cobra.Command) {
	cmd.Flags().IntVar(&s.opts.Concurrency, "concurrency", 8, "advance at most `N` runs at once")
}

// loadFile reads the file, and checks that its channels lack nothing.
func (s *service) loadFile() (err error) {
	if s.opts.Concurrency < 1 {
		return usageErrorf("--concurrency must be at least 1")
	}
	if s.file, err = s.loadConfig(s.configPath()); err != nil {
		return err
	}
	if err := s.file.MissingForChannels(); err != nil {
		return &exitError{exitUsage, err}
	}
	return nil
}

// load also readies the file's agents.
func (s *service) load(ctx context.Context) error {
	if err := s.loadFile(); err != nil {
		return err
	}
	s.gatewayAgents = s.file.GatewayAgents()
	s.takesGatewayRun = func(ctx context.Context, run string) bool { return !gateway.Kept(ctx, s.ledger, run) }
	for _, name := range s.file.AgentNames() {
		agent, err := s.readyAgent(ctx, s.file, name)
		if err != nil {
			return err
		}
		s.opts.Agents = append(s.opts.Agents, agent)
	}
	return nil
}

// prepare opens the ledger, and makes the runner and the channels.
func (s *service) prepare(ctx context.Context) (err error) {
	if err := s.openFor(ctx, s.file); err != nil {
		return err
	}
	s.runner = &signoff.Runner{Ledger: s.ledger}
	if s.file != nil {
		s.runner = s.file.Runner(s.ledger)
		s.runner.Rulebooks = s.file.Watch.Rulebooks
		if s.channels, err = s.openChannels(s.file); err != nil {
			return err
		}
		// A request from before the start is not for this process.
		if _, err := s.readNote(ctx, reloads, s.file.App, &s.lastReload); err != nil {
			return err
		}
	}
	s.runner.Logger, s.runner.Observe = s.newLogger(), s.logEvent
	return nil
}

func (s *service) announce() {
	if names := s.file.AgentNames(); len(names) > 0 {
		s.stderr.Say("Working for %s, of the app %s.", escape.Line(strings.Join(names, ", ")), escape.Line(s.file.App))
	}
}

// A task is what a command does beside working, until its context ends.
type task func(open context.Context) error

// run works, and notifies, beside the task that begin returns. The first signal ends the task's
// context, and the second the one that begin is given, in which tools run.
func (s *service) run(ctx context.Context, begin func(running context.Context) task) error {
	running, stop, release := s.watchSignals(ctx)
	defer release()
	open, shut := context.WithCancel(ctx)
	defer shut()
	// The second signal is the end of the grace.
	s.runner.Stop, s.runner.Grace, s.opts.Grace = open.Done(), noGrace, noGrace
	var tasks sync.WaitGroup
	var besideErr, workErr, notifyErr error
	beside := begin(running)
	gatedErrs := make([]error, len(s.gatewayAgents))
	for i, agent := range s.gatewayAgents {
		opts := s.opts
		opts.Agents, opts.Takes = []*signoff.Agent{agent}, s.takesGatewayRun
		tasks.Go(func() { defer shut(); gatedErrs[i] = s.runner.Work(running, opts) })
	}
	if s.file != nil {
		tasks.Go(func() { s.followFile(open) })
		tasks.Go(func() { s.reviewRemoteCalls(open) })
	}
	tasks.Go(func() { defer shut(); besideErr = beside(open) })
	tasks.Go(func() { defer shut(); workErr = s.work(running, open) })
	tasks.Go(func() { defer shut(); notifyErr = s.runChannels(open) })
	select {
	case <-stop:
		shut()
	case <-open.Done():
	}
	tasks.Wait()
	err := cmp.Or(workErr, cmp.Or(gatedErrs...), besideErr, notifyErr)
	if err == nil && running.Err() != nil {
		return errors.New("the worker was ended at once; calls that were running are now unknown")
	}
	return err
}

// reviewRemoteCalls makes waiting remote calls follow a change of approvers. Their callers run them.
func (s *service) reviewRemoteCalls(ctx context.Context) {
	agent := s.file.OutsideAgent(inbox.RemoteAgent)
	if len(agent.Tools) == 0 {
		return
	}
	opts := signoff.WorkOptions{Agents: []*signoff.Agent{agent}, Takes: func(context.Context, string) bool { return false }}
	if err := s.runner.Work(ctx, opts); err != nil {
		s.runner.Logger.Error("remote calls cannot follow the rules", "error", err)
	}
}

// work advances runs or, with no agents to do that for, only lets calls expire.
func (s *service) work(running, open context.Context) error {
	if len(s.opts.Agents) > 0 {
		return s.runner.Work(running, s.opts)
	}
	for {
		if err := s.ledger.Sweep(open); err != nil && open.Err() == nil {
			s.runner.Logger.Error("sweeping the ledger failed", "error", err)
		}
		select {
		case <-open.Done():
			return nil
		case <-time.After(time.Second):
		}
	}
}

// logEvent logs a run's turning points, without arguments or results.
func (s *service) logEvent(e ledger.Event) {
	switch e.Type {
	case ledger.EventRunResumed, ledger.EventRunPaused, ledger.EventRunFinished:
		s.runner.Logger.Info(e.Type, "run", e.Run)
	case ledger.EventCallStarted, ledger.EventCallSucceeded, ledger.EventCallFailed, ledger.EventCallLost, ledger.EventCallDeferred, ledger.EventCallAsked:
		s.runner.Logger.Info(e.Type, "run", e.Run, "call", e.Call)
	}
}
