// Package cli is the signoff command. It holds no approval logic of its own.
package cli

import (
	"context"
	"errors"
	"fmt"
	"os"

	"github.com/spf13/cobra"

	"github.com/signoff-go/signoff/internal/cli/terminal"
	"github.com/signoff-go/signoff/internal/mcp/mcpclient"
	"github.com/signoff-go/signoff/internal/mcp/oauth"
)

// Exit statuses.
const (
	exitFailed  = 1
	exitUsage   = 2
	exitWaiting = 3
)

// An exitError is an error with its status. Without err, all has been said already.
type exitError struct {
	status int
	err    error
}

func (e *exitError) Error() string { return fmt.Sprint(e.err) }
func (e *exitError) Unwrap() error { return e.err }

func usageErrorf(format string, a ...any) error {
	return &exitError{exitUsage, fmt.Errorf(format, a...)}
}

// Main runs the command line on the process's own streams, and returns its exit
// status.
func Main(args []string) int {
	limitHeapGrowth()
	a := &app{stdin: terminal.NewInput(os.Stdin), stdout: terminal.NewScreen(os.Stdout), stderr: terminal.NewScreen(os.Stderr)}
	defer a.close()
	root := a.root()
	root.SetArgs(args)
	root.SetOut(a.stdout)
	cmd, err := root.ExecuteContextC(context.Background())
	if lost := a.stdout.Err(); lost != nil && (err == nil || errors.Is(err, lost)) {
		err = &exitError{exitFailed, fmt.Errorf("the output could not be written: %w", lost)}
	}
	if err == nil {
		return 0
	}
	e, ok := errors.AsType[*exitError](err)
	if !ok { // every command's own errors are wrapped by runE, so this one is cobra's
		e = &exitError{exitUsage, fmt.Errorf("%w\nSee '%s --help'", err, cmd.CommandPath())}
	}
	if e.err != nil {
		a.printError(e.err)
	}
	return e.status
}

// runE adapts a command's body to cobra.
func runE(body func(ctx context.Context, args []string) error) func(*cobra.Command, []string) error {
	return func(cmd *cobra.Command, args []string) error {
		err := body(cmd.Context(), args)
		if _, ok := errors.AsType[*exitError](err); ok || err == nil {
			return err
		}
		return &exitError{exitFailed, err}
	}
}

func (a *app) root() *cobra.Command {
	root := &cobra.Command{
		Use:   "signoff",
		Short: "Make an AI agent stop and ask before it spends money or destroys something",
		Long: `Signoff runs AI agents whose tool calls wait for approval. What was approved is
what runs, and it runs once. Start with 'signoff demo', then 'signoff init'.

A unique prefix serves for any id.
Exit status: 0 done; 1 failed, canceled or refused; 2 bad usage or bad file;
3 the run is waiting.`,
		Version:       mcpclient.OwnVersion(),
		SilenceErrors: true,
		SilenceUsage:  true,
		PersistentPreRunE: func(cmd *cobra.Command, _ []string) error {
			a.keepLedgerFromTools()
			oauth.Default().HideTokens()
			return refuseEmptyFlags(cmd)
		},
	}
	flags := root.PersistentFlags()
	flags.StringVar(&a.configFlag, "config", "", "the `FILE` that defines agents and tools (default $SIGNOFF_CONFIG, else ./signoff.yaml)")
	flags.StringVar(&a.dbFlag, "db", "", "the ledger: a `PATH` or postgres://… (default $SIGNOFF_DB, else signoff/signoff.db in your state folder)")
	flags.BoolVar(&a.json, "json", false, "print results as JSON, and ask nothing")
	flags.BoolVar(&a.reveal, "reveal", false, "show tools' secret arguments, which are otherwise masked")
	_ = root.MarkPersistentFlagFilename("config", "yaml", "yml", "json")

	for _, group := range []struct {
		title    string
		commands []*cobra.Command
	}{
		{"Get started:", []*cobra.Command{a.demoCommand(), a.initCommand(), a.checkCommand(), a.schemaCommand(), a.loginCommand(), a.logoutCommand()}},
		{"Run:", []*cobra.Command{a.runCommand(), a.resumeCommand(), a.workerCommand()}},
		{"Decide:", []*cobra.Command{a.pendingCommand(), a.approveCommand(), a.rejectCommand(), a.withdrawCommand(), a.resolveCommand(), a.acknowledgeCommand(), a.cancelCommand(), a.delegateCommand()}},
		{"Serve people and other agents:", []*cobra.Command{a.serveCommand(), a.gatewayCommand(), a.hookCommand(), a.notifyCommand(), a.tokenCommand()}},
		{"Rules and money:", []*cobra.Command{a.policyCommand(), a.statsCommand(), a.reloadCommand(), a.budgetsCommand(), a.spendCommand(), a.settleCommand(), a.grantCommand(), a.standingCommand(), a.revokeCommand()}},
		{"Look back:", []*cobra.Command{a.runsCommand(), a.conversationsCommand(), a.callsCommand(), a.showCommand(), a.logCommand(), a.verifyCommand(), a.pruneCommand(), a.discardCommand()}},
	} {
		root.AddGroup(&cobra.Group{ID: group.title, Title: group.title})
		for _, cmd := range group.commands {
			cmd.GroupID = group.title
			if cmd.ValidArgsFunction == nil {
				cmd.ValidArgsFunction = cobra.NoFileCompletions
			}
			root.AddCommand(cmd)
		}
	}
	return root
}
