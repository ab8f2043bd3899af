package cli

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/signoff-go/signoff/internal/cli/terminal"
	"github.com/signoff-go/signoff/internal/desk"
	"github.com/signoff-go/signoff/internal/escape"
	"github.com/signoff-go/signoff/ledger"
)

// decideCmd is one of the commands that record a decision.
type decideCmd struct {
	*app
	decision ledger.Decision
	resumes  bool
	// expand, if set, returns what to record in place of the decision on a call.
	expand func(ledger.Decision, ledger.Call) ([]ledger.Decision, error)
}

// withSharedParts completes cmd with what the commands share. Prepare makes the
// decision from the command's own flags.
func (d *decideCmd) withSharedParts(cmd *cobra.Command, states []ledger.State, prepare func(calls int) error) *cobra.Command {
	cmd.ValidArgsFunction = d.completeIDs(ledger.Filter{States: states}, callID)
	cmd.Flags().StringVar(&d.decision.Note, "note", "", "`TEXT` for the record; the model does not see it")
	cmd.Flags().Var((*pairs)(&d.decision.Metadata), "metadata", "keep a pair of your own with the decision; may be repeated")
	cmd.Flags().BoolVar(&d.resumes, "resume", false, "go on with the run")
	cmd.RunE = runE(func(ctx context.Context, args []string) error {
		if err := prepare(len(args)); err != nil {
			return err
		}
		return d.decide(ctx, args)
	})
	return cmd
}

func (a *app) approveCommand() *cobra.Command {
	d := &decideCmd{app: a, decision: ledger.Decision{Action: ledger.Approve}}
	var edit string
	var upTo standingLimits
	cmd := &cobra.Command{
		Use:   "approve CALL...",
		Short: "Approve calls, or confirm your own",
		Long: `Approve all the calls, or none. Nothing runs until a resume or a worker.

A call that needs votes takes your token in SIGNOFF_TOKEN, and --digest. If your vote
edits the call, a worker or 'signoff resume RUN --detach' prices it again. 'signoff show
CALL' then prints the command for the next approver.

To confirm a call of your own, approve it under the name that started its run. A
viewer's token is enough for that.`,
		Args: wantArgs(1, -1, "the ids of calls"),
	}
	cmd.Flags().StringVar(&edit, "args", "", "run the call with this `JSON` object in place of its arguments; a secret that is left masked keeps its value")
	cmd.Flags().BoolVar(&d.decision.Standing, "always", false, "also approve this tool's other calls (a shell's only for commands like this one), for the rest of the run; never one that meets another ask rule")
	cmd.Flags().StringVar(&d.decision.Digest, "digest", "", "approve only if the call still has this `DIGEST`, or one that starts with these 12 characters")
	upTo.register(cmd, "as --always, ")
	return d.withSharedParts(cmd, []ledger.State{ledger.Pending}, func(calls int) error {
		if err := upTo.apply(cmd, &d.decision); err != nil {
			return err
		}
		switch {
		case !cmd.Flags().Changed("args"):
			return nil
		case calls > 1:
			return usageErrorf("--args edits one call; approve the others separately")
		case !json.Valid([]byte(edit)):
			return usageErrorf(`--args is not valid JSON; write an object in single quotes, such as '{"amount": 20}'`)
		}
		d.decision.Args = json.RawMessage(edit)
		return nil
	})
}

func (a *app) rejectCommand() *cobra.Command {
	d := &decideCmd{app: a, decision: ledger.Decision{Action: ledger.Reject}}
	cmd := &cobra.Command{
		Use:   "reject CALL...",
		Short: "Reject calls",
		Long:  "Reject all the calls, or none. The model is told at the next resume.",
		Args:  wantArgs(1, -1, "the ids of calls"),
	}
	cmd.Flags().StringVar(&d.decision.Message, "message", "", "your reason, as `TEXT` for the model, in place of the agent's rejection message")
	cmd.Flags().BoolVar(&d.decision.Standing, "always", false, "also reject this tool's other calls, for the rest of the run")
	cmd.Flags().StringVar(&d.decision.Digest, "digest", "", "reject only if the call still has this `DIGEST`, or one that starts with these 12 characters")
	return d.withSharedParts(cmd, []ledger.State{ledger.Pending}, func(int) error {
		d.decision.Typed = d.decision.Message != ""
		return nil
	})
}

func (a *app) withdrawCommand() *cobra.Command {
	d := &decideCmd{app: a, decision: ledger.Decision{Action: ledger.Withdraw}}
	cmd := &cobra.Command{
		Use:   "withdraw CALL...",
		Short: "Take back calls of your own runs",
		Long:  "Take back all the calls, or none. Only whoever started a call's run can, or its\nagent's owner, and only until the call begins.\nThe model is told at the next resume.",
		Args:  wantArgs(1, -1, "the ids of calls"),
	}
	return d.withSharedParts(cmd, []ledger.State{ledger.Pending, ledger.Held, ledger.Approved}, func(int) error { return nil })
}

func (a *app) resolveCommand() *cobra.Command {
	d := &decideCmd{app: a}
	var retry, noEffect bool
	var cost string
	cmd := &cobra.Command{
		Use:   "resolve CALL (--result TEXT | --error TEXT | --retry [--no-effect])",
		Short: "Settle a call that is external, or whose outcome is unknown",
		Long: `Give the result or the error of an external call. Or settle a call that may or
may not have had its effect, because its process died or it timed out. Look at
the service that it acts on first: if the effect happened, a retry repeats it,
unless the tool honours its idempotency key.

After a retry, the lost attempt's cost still counts against budgets, beside that of
the new one. If you know that the lost attempt had no effect, add --no-effect.`,
		Args: wantArgs(1, 1, "one call's id"),
	}
	cmd.Flags().StringVar(&d.decision.Message, "result", "", "it succeeded; the model reads this `TEXT` as its result")
	cmd.Flags().StringVar(&d.decision.Message, "error", "", "it failed, with no effect; the model reads this `TEXT` as its error")
	cmd.Flags().BoolVar(&retry, "retry", false, "run it again, under the same idempotency key")
	cmd.Flags().BoolVar(&noEffect, "no-effect", false, "with --retry: the lost attempt had no effect, so release its money")
	cmd.Flags().IntVar(&d.decision.Attempts, "attempts", 0, "only if the call has had exactly `N` attempts; your second retry of a call needs this")
	cmd.Flags().StringVar(&cost, "cost", "", "the `AMOUNT` that it really cost (default the estimate or, with --error, nothing)")
	cmd.MarkFlagsMutuallyExclusive("result", "error", "retry")
	cmd.MarkFlagsMutuallyExclusive("cost", "retry")
	return d.withSharedParts(cmd, []ledger.State{ledger.Unknown, ledger.External}, func(int) (err error) {
		switch {
		case noEffect && !retry:
			return usageErrorf("--no-effect goes with --retry; to end a call that had no effect, give --error TEXT")
		case noEffect:
			d.decision.Action, d.expand = ledger.Retry, releaseLostAttempt
		case retry:
			d.decision.Action = ledger.Retry
		case cmd.Flags().Changed("result"):
			d.decision.Action = ledger.Succeed
		case cmd.Flags().Changed("error"):
			d.decision.Action = ledger.Fail
		default:
			return usageErrorf("say what became of the call, with --result TEXT, --error TEXT or --retry")
		}
		d.decision.Cost, err = amountFlag("cost", cost)
		return err
	})
}

func (d *decideCmd) decide(ctx context.Context, prefixes []string) error {
	if err := refuseInTool("decide on a call"); err != nil {
		return err
	}
	var decisions []ledger.Decision
	for _, prefix := range prefixes {
		onCall, err := d.decisionsOn(ctx, prefix)
		if err != nil {
			return err
		}
		decisions = append(decisions, onCall...)
	}
	err := d.desk().Decide(ctx, decisions...)
	switch {
	case desk.NeedsDigest(err):
		return fmt.Errorf("%w; 'signoff show CALL' prints it with the --digest to give", err)
	case errors.Is(err, ledger.ErrForbidden):
		return fmt.Errorf("%w; if the file's approvers have changed since it asked, a worker or 'signoff resume' brings it up to date", err)
	case err != nil:
		return err
	}

	var calls []ledger.Call
	var runs []string
	for _, decision := range decisions {
		call, err := d.desk().Call(ctx, decision.Call)
		if err != nil {
			return err
		}
		d.confirm(decision, call)
		if decision.Action == d.decision.Action {
			calls = append(calls, call)
		}
		if !slices.Contains(runs, call.Run) {
			runs = append(runs, call.Run)
		}
	}
	if d.resumes {
		return d.resumeAll(ctx, runs)
	}
	for _, id := range runs {
		d.hintAfterDecision(ctx, id)
	}
	return d.printIfJSON(calls)
}

// decisionsOn returns what the command records for the call whose id starts with prefix.
func (d *decideCmd) decisionsOn(ctx context.Context, prefix string) ([]ledger.Decision, error) {
	id, err := d.openAndResolve(ctx, callID, prefix)
	if err != nil {
		return nil, err
	}
	call, err := d.desk().Lookup(ctx, id)
	if err != nil {
		return nil, err
	}
	me, err := d.decider(ctx, call, d.decision.Action)
	if err != nil {
		return nil, err
	}
	decision := d.decision.AsPerson(me)
	decision.Call = id
	if len(decision.Digest) >= shortDigest && strings.HasPrefix(call.Digest, decision.Digest) {
		decision.Digest = call.Digest
	}
	if d.expand != nil {
		return d.expand(decision, call.Call)
	}
	return []ledger.Decision{decision}, nil
}

// confirm says what a decision has done. The call is as it now stands.
func (a *app) confirm(decision ledger.Decision, call ledger.Call) {
	a.stderr.Say("%s %s: %s %s", describeDecision(decision, call), call.ID, escape.Line(call.Tool), escape.Brief(cmp.Or(string(call.Args), call.RawArgs), 200))
	if act := lastActOf(call, decision.By); act.For != "" {
		a.stderr.Say("It is recorded as %s.", escape.Line(act.Who()))
	}
	if decision.Action == ledger.Settle {
		a.stderr.Say("  %s", escape.Line(terminal.DescribeCharge(call.Charges[decision.Charge-1])))
		return
	}
	hasRun := call.State == ledger.Succeeded || call.State == ledger.Failed && call.Attempts > 0
	if decision.Action == ledger.Approve && hasRun {
		a.stderr.Say("It has already run, and %s. Another approval does not run it again.", call.State)
	}
	a.confirmVote(call)
	a.confirmAlways(decision, call)
}

// lastActOf returns what a person last did about a call, or the zero value.
func lastActOf(call ledger.Call, name string) ledger.Act {
	for _, act := range slices.Backward(call.Trail) {
		if act.By == name {
			return act
		}
	}
	return ledger.Act{}
}

// describeDecision returns the words that go before the call's id.
func describeDecision(decision ledger.Decision, call ledger.Call) string {
	switch decision.Action {
	case ledger.Approve:
		if decision.By == call.Confirmer {
			return "Confirmed"
		}
		if call.State == ledger.Pending && slices.Contains(call.Votes, decision.By) {
			return "Voted for"
		}
		return "Approved"
	case ledger.Reject:
		if decision.By == call.Confirmer {
			return "Declined"
		}
		return "Rejected"
	case ledger.Withdraw:
		return "Withdrew"
	case ledger.Revoke:
		return "Ended the standing decision given on"
	case ledger.Settle:
		return "Settled a charge of"
	case ledger.Acknowledge:
		return "Acknowledged the conflict on"
	}
	if len(call.RetryVotes) > 0 {
		return "Voted to retry"
	}
	return "Resolved"
}

// hintAfterDecision says what is left to do in a run.
func (a *app) hintAfterDecision(ctx context.Context, id string) {
	run, err := a.desk().Run(ctx, id)
	if err != nil { // the decision stands without a hint
		return
	}
	for _, call := range run.Pending {
		if call.Repricing {
			a.hintRepricing(ctx, call)
		}
	}
	a.hintLooseEnds(ctx, selection{run: id}, contradicted, unsettled)
	a.hintRun(run)
}

// confirmVote says what a call that has a vote or a confirmation still waits for.
func (a *app) confirmVote(call ledger.Call) {
	votes := desk.OpenVotes(call)
	switch {
	case call.Confirming:
		a.stderr.Say("It waits for %s to confirm it.", escape.Line(call.Confirmer))
	case len(votes) > 0:
		a.stderr.Say("It needs %s, and so far has %s.", escape.Line(desk.DescribeQuorums(call.Quorums)), escape.Line(desk.DescribeVotes(votes)))
	case call.State == ledger.Pending && call.Confirmer != "":
		a.stderr.Say("It now needs %s.", escape.Line(desk.DescribeApprovers(call)))
	}
}

// resumeAll resumes each run, and returns the gravest of their statuses.
func (a *app) resumeAll(ctx context.Context, runs []string) error {
	var worst error
	for _, id := range runs {
		err := a.resume(ctx, id, "", askFlags{})
		if err == nil {
			continue
		}
		e, ok := errors.AsType[*exitError](err)
		if !ok {
			e = &exitError{exitFailed, err}
		}
		if e.err != nil {
			a.printError(e.err)
		}
		if e.status == exitUsage {
			a.stderr.Say("The decision is recorded, but %s was not resumed here.", id)
		}
		if worst == nil || e.status != exitWaiting {
			worst = &exitError{status: e.status}
		}
		if a.interrupted.Load() {
			break
		}
	}
	return worst
}

func (a *app) cancelCommand() *cobra.Command {
	return &cobra.Command{
		Use:               "cancel RUN",
		Short:             "End a run and close its open calls",
		Long:              "End a run for good. A tool that is running is not interrupted, and its call is\nunknown until its result comes.",
		Args:              wantArgs(1, 1, "one run's id"),
		ValidArgsFunction: a.completeIDs(unfinished, runID),
		RunE: runE(notInTool("cancel a run", func(ctx context.Context, args []string) error {
			id, err := a.openAndResolve(ctx, runID, args[0])
			if err != nil {
				return err
			}
			run, err := a.ledger.Run(ctx, id)
			if err != nil {
				return err
			}
			me, err := a.identity(ctx, run.App)
			if err != nil {
				return err
			}
			if err := a.ledger.Cancel(ctx, id, me.Name); err != nil {
				return err
			}
			if run, err = a.desk().Run(ctx, id); err != nil {
				return err
			}
			a.stderr.Say("Canceled %s.", id)
			for _, call := range run.Pending {
				a.stderr.Say("%s had started, and may have its effect all the same: %s", escape.Line(call.Tool), a.commandLine("show", call.ID))
			}
			a.hintLooseEnds(ctx, selection{run: id}, unsettled)
			return a.printIfJSON(run)
		})),
	}
}
