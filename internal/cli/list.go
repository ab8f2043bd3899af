package cli

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/signoff-go/signoff/internal/cli/terminal"
	"github.com/signoff-go/signoff/internal/desk"
	"github.com/signoff-go/signoff/internal/escape"
	"github.com/signoff-go/signoff/ledger"
)

func (a *app) pendingCommand() *cobra.Command {
	var selected selection
	var mine bool
	cmd := &cobra.Command{
		Use:   "pending",
		Short: "List the calls that wait for someone, oldest first",
		Long: `List the calls that wait for someone, oldest first, except those that other people have
yet to confirm. It ends by pointing out any that are unknown, contradicted or unsettled.`,
		Args: noArgs,
		RunE: runE(func(ctx context.Context, _ []string) error {
			err := a.openFiltered(ctx, &selected)
			if err == nil && mine {
				selected.mine, err = a.waitsForMe(ctx)
			}
			if err != nil {
				return err
			}
			calls, unconfirmed, err := a.findPending(ctx, selected)
			if err != nil {
				return err
			}
			if a.json {
				return a.printJSON(calls)
			}
			a.printPending(ctx, calls, selected)
			if unconfirmed > 0 {
				a.stderr.Say("Left out are calls that wait for their requesters to confirm them: %s", a.listCommand(selected, confirming))
			}
			// These come last, where a long queue cannot push them off the screen.
			a.hintLooseEnds(ctx, selected, string(ledger.Unknown), contradicted, unsettled)
			return nil
		}),
	}
	selected.registerCallFlags(cmd)
	selected.registerLimitFlags(cmd)
	cmd.Flags().BoolVar(&mine, "mine", false, "only calls that wait for you: by name, through a group, or as someone's cover")
	return cmd
}

// findPending leaves out, and counts, the calls that other people have yet to confirm.
func (a *app) findPending(ctx context.Context, s selection) (calls []ledger.Call, unconfirmed int, err error) {
	filter := s.filter()
	if s.tool != "" || s.decider != "" || s.mine != nil {
		filter.Limit = 0 // the limit counts the calls that match those too
	}
	calls, err = a.desk().Pending(ctx, filter)
	if filter.Limit > 0 && slices.ContainsFunc(calls, func(call ledger.Call) bool { return call.Confirming }) {
		filter.Limit = 0 // those may not count either
		calls, err = a.desk().Pending(ctx, filter)
	}
	calls = slices.DeleteFunc(calls, func(call ledger.Call) bool { return !s.matches(call) })
	matching := len(calls)
	calls = slices.DeleteFunc(calls, func(call ledger.Call) bool { return call.Confirming && !a.isMe(ctx, call.Confirmer) })
	return s.truncate(calls), matching - len(calls), err
}

func (a *app) printPending(ctx context.Context, calls []ledger.Call, s selection) {
	if len(calls) == 0 && s.mine != nil {
		a.stderr.Say("Nothing is waiting for you.")
		return
	}
	if len(calls) == 0 {
		a.stderr.Say("Nothing is waiting.")
		return
	}
	for _, call := range calls {
		fmt.Fprintln(a.stdout, a.stdout.Card(call))
	}
	if a.warnIfDamaged(ctx, calls[0].Run) {
		return
	}
	if s.newest {
		a.stderr.Say("To decide on the newest:")
	} else {
		a.stderr.Say("To decide on the oldest:")
	}
	a.hintCall(ctx, calls[0])
}

func (a *app) callsCommand() *cobra.Command {
	var selected selection
	var wanted []string
	states := []string{confirming, contradicted, unsettled}
	for _, state := range desk.AllStates {
		states = append(states, string(state))
	}
	cmd := &cobra.Command{
		Use:   "calls",
		Short: "List calls, past and present, oldest first",
		Long: `List calls, past and present, oldest first. Beside a call's states, --state takes:

  confirming    it is pending, and waits for its requester to confirm it
  contradicted  a late result contradicts what was recorded, and nobody has acknowledged it
  unsettled     an attempt gave no result, and nobody has said what it cost`,
		Args: noArgs,
		RunE: runE(func(ctx context.Context, _ []string) (err error) {
			if err := checkChoices("state", wanted, states); err != nil {
				return err
			}
			if err := a.openFiltered(ctx, &selected); err != nil {
				return err
			}
			if selected.run != "" {
				if selected.run, err = a.resolveID(ctx, selected.run, runID); err != nil {
					return err
				}
			}
			calls, err := a.findCalls(ctx, selected, wanted...)
			if err != nil {
				return err
			}
			return printList(a, calls, "There are no such calls.", func() error { return a.printCalls(calls) })
		}),
	}
	selected.registerCallFlags(cmd)
	selected.registerLimitFlags(cmd)
	cmd.Flags().StringVar(&selected.run, "run", "", "only the calls of this `RUN`")
	cmd.Flags().StringSliceVar(&wanted, "state", nil, "only calls in this `STATE`; may be repeated")
	_ = cmd.RegisterFlagCompletionFunc("state", cobra.FixedCompletions(states, cobra.ShellCompDirectiveNoFileComp))
	_ = cmd.RegisterFlagCompletionFunc("run", a.completeIDs(ledger.Filter{}, runID))
	return cmd
}

func (a *app) printCalls(calls []ledger.Call) error {
	rows := [][]string{{"CALL", "TOOL", "AGENT", "TENANT", "STATE", "COST", "ASKED", "WHO"}}
	for _, call := range calls {
		rows = append(rows, []string{
			call.ID, call.Tool, call.Agent, escape.Brief(call.Data[ledger.TenantKey], 40), describeState(call),
			string(cmp.Or(call.Spent, call.Cost)), terminal.Time(call.RequestedAt), terminal.DescribePeople(call),
		})
	}
	if err := a.printRows(withoutEmptyColumns(rows)); err != nil {
		return err
	}
	a.stderr.Say("To see one, and what can be done about it: %s", a.commandLine("show", calls[0].ID))
	return nil
}

func describeState(call ledger.Call) string {
	state := string(call.State)
	for _, mark := range []string{confirming, contradicted, unsettled} {
		if isInState(call, mark) {
			state += ", " + mark
		}
	}
	if len(desk.EscalatedTo(call)) > 0 {
		state += ", escalated"
	}
	return state
}

var statuses = []string{"ready", "running", "waiting", "done", "failed", "canceled"}

func (a *app) runsCommand() *cobra.Command {
	var selected selection
	var wanted []string
	cmd := &cobra.Command{
		Use:   "runs",
		Short: "List runs, oldest first",
		Args:  noArgs,
		RunE: runE(func(ctx context.Context, _ []string) error {
			if err := checkChoices("status", wanted, statuses); err != nil {
				return err
			}
			if err := a.openFiltered(ctx, &selected); err != nil {
				return err
			}
			filter := selected.filter()
			for _, status := range wanted {
				filter.Statuses = append(filter.Statuses, ledger.Status(status))
			}
			runs, err := a.desk().Runs(ctx, filter)
			if err != nil {
				return err
			}
			return printList(a, runs, "There are no runs.", func() error { return a.printRuns(runs) })
		}),
	}
	selected.registerRunFlags(cmd)
	selected.registerLimitFlags(cmd)
	cmd.Flags().StringSliceVar(&wanted, "status", nil, "only runs with this `STATUS`; may be repeated")
	_ = cmd.RegisterFlagCompletionFunc("status", cobra.FixedCompletions(statuses, cobra.ShellCompDirectiveNoFileComp))
	return cmd
}

func (a *app) printRuns(runs []ledger.Run) error {
	rows := [][]string{{"RUN", "AGENT", "STATUS", "STARTED", "TENANT", "NEXT TRY", "LATEST"}}
	for _, run := range runs {
		tenant := escape.Brief(run.Data[ledger.TenantKey], 40)
		rows = append(rows, []string{run.ID, run.Agent, string(run.Status), terminal.Time(run.StartedAt), tenant, describeNextTry(run), latest(run)})
	}
	return a.printRows(withoutEmptyColumns(rows))
}

// describeNextTry says when a worker will try a run again, or returns "" if no error has put it off.
func describeNextTry(run ledger.Run) string {
	if run.NextTry.IsZero() {
		return ""
	}
	return fmt.Sprintf("%s, after %s", terminal.Time(run.NextTry), plural(run.Retries, "error"))
}

func latest(run ledger.Run) string {
	if run.Error != "" {
		return escape.Brief(run.Error, 160)
	}
	var news []string
	if run.CanceledBy != "" {
		news = append(news, "canceled by "+run.CanceledBy)
	}
	for _, call := range run.Pending {
		if call.Confirming {
			news = append(news, call.Tool+" waits for "+call.Confirmer)
		} else {
			news = append(news, call.Tool+" is "+string(call.State))
		}
	}
	if run.Continued && run.Output == "" && len(news) == 0 {
		return "its conversation has gone on"
	}
	return escape.Brief(cmp.Or(strings.Join(news, ", "), run.Output), 40)
}
