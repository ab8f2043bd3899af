package cli

import (
	"cmp"
	"context"
	"fmt"
	"strconv"

	"github.com/spf13/cobra"

	"github.com/signoff-go/signoff/internal/cli/config"
	"github.com/signoff-go/signoff/internal/cli/terminal"
	"github.com/signoff-go/signoff/internal/escape"
	"github.com/signoff-go/signoff/ledger"
)

// standingLimits holds the flags that limit an "always".
type standingLimits struct {
	calls        int
	cost, period string
}

// register adds the flags, each of whose help starts with lead.
func (b *standingLimits) register(cmd *cobra.Command, lead string) {
	cmd.Flags().IntVar(&b.calls, "max-calls", 0, lead+"for at most `N` other calls")
	cmd.Flags().StringVar(&b.cost, "max-cost", "", lead+"for other calls that cost at most this `AMOUNT` together")
	cmd.Flags().StringVar(&b.period, "for", "", lead+"for at most this `DURATION`, such as 1h or 7d")
}

func (b *standingLimits) apply(cmd *cobra.Command, d *ledger.Decision) error {
	period, ok := config.ParseDuration(b.period)
	cost, err := amountFlag("max-cost", b.cost)
	switch {
	case err != nil:
		return err
	case cmd.Flags().Changed("max-calls") && b.calls < 1:
		return usageErrorf("--max-calls must be at least 1")
	case b.period != "" && (!ok || period <= 0):
		return usageErrorf("--for cannot be %q; write it like 30m, 1h or 7d", b.period)
	case *b != standingLimits{}:
		*d = d.UpTo(b.calls, cost, period)
	}
	return nil
}

// confirmAlways says what else a recorded decision covers, and warns of a blank cheque.
func (a *app) confirmAlways(d ledger.Decision, call ledger.Call) {
	if d.GrantTo != "" { // its command has more to say
		return
	}
	if d.Standing {
		a.stderr.Say("%s", terminal.DescribeAlways(d, call))
	}
	if d.Action == ledger.Approve && d.Standing && d.MaxCalls == 0 && d.MaxCost == "" && d.Until.IsZero() && call.Priced && !call.Outside {
		a.stderr.Say(`warning: %s costs money, and this "always" has no bound of calls, cost or time. To end it: %s`, escape.Line(call.Tool), a.commandLine("revoke", call.ID))
	}
}

func (a *app) standingCommand() *cobra.Command {
	return &cobra.Command{
		Use:               "standing [RUN]",
		Aliases:           []string{"grants"},
		Short:             `List the grants and "always" decisions that are in force`,
		Args:              wantArgs(0, 1, "one run's id, or none"),
		ValidArgsFunction: a.completeIDs(unfinished, runID),
		RunE: runE(func(ctx context.Context, args []string) error {
			run, err := a.openAndResolve(ctx, runID, args...)
			if err != nil {
				return err
			}
			all, err := a.desk().Standing(ctx, run)
			if err != nil {
				return err
			}
			if len(all) > 0 && !a.json {
				defer a.stderr.Say("An approval never covers a call that meets another ask rule. To end one: %s", a.commandLine("revoke", all[0].Call))
			}
			return printTable(a, all, `No "always" is in force.`, "GIVEN ON\tTOOL\tALWAYS\tBY\tCALLS\tSPENT\tUNTIL\tCOVERS", standingRow)
		}),
	}
}

func standingRow(s ledger.Standing) []string {
	calls, spent, until := strconv.Itoa(s.Calls), string(s.Spent), "the run ends"
	if s.MaxCalls > 0 {
		calls += fmt.Sprint(" of ", s.MaxCalls)
	}
	if s.MaxCost != "" {
		spent += " of " + string(s.MaxCost)
	}
	if !s.Until.IsZero() {
		until = terminal.Time(s.Until)
	} else if s.Conversation != "" {
		until = "it is revoked"
	}
	return []string{s.Call, s.Tool, string(s.Action), s.By, calls, spent, until, cmp.Or(s.Covers, s.Like, "any arguments")}
}

func (a *app) revokeCommand() *cobra.Command {
	d := &decideCmd{app: a, decision: ledger.Decision{Action: ledger.Revoke}}
	cmd := &cobra.Command{
		Use:   "revoke CALL...",
		Short: `End the grant or "always" that was given on a call`,
		Long:  "End the \"always\" that was given on each call. Calls that it approved, and that\nhave not started, ask again. The call's own decision stands.",
		Args:  wantArgs(1, -1, "the ids of calls, as 'signoff standing' lists them"),
		RunE:  runE(d.decide),
	}
	cmd.Flags().StringVar(&d.decision.Note, "note", "", "`TEXT` for the record")
	return cmd
}
