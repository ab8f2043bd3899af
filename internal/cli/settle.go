package cli

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/signoff-go/signoff/internal/cli/terminal"
	"github.com/signoff-go/signoff/ledger"
	"github.com/signoff-go/signoff/money"
)

// noCost is what an attempt that had no effect is settled at.
const noCost money.Amount = "0"

func (a *app) settleCommand() *cobra.Command {
	d := &decideCmd{app: a, decision: ledger.Decision{Action: ledger.Settle}}
	d.expand = a.chooseCharge
	var cost, corrects string
	var noEffect bool
	cmd := &cobra.Command{
		Use:   "settle CALL (--cost AMOUNT | --no-effect)",
		Short: "Say what an attempt that gave no result really cost",
		Long: `Each attempt at a call sets its cost aside, as a charge. If the attempt gives no result,
the charge is unsettled, and counts against budgets until someone says what it cost.
So does that of an external call which expired or was canceled.

This changes only the money. To say how an unknown call ended, use 'signoff resolve'.
'signoff calls --state unsettled' lists the calls, and 'signoff show CALL' their charges.

A cost that the tool itself reported cannot be changed.`,
		Args:              wantArgs(1, 1, "one call's id"),
		ValidArgsFunction: a.completeIDs(ledger.Filter{}, callID),
		PreRunE: func(cmd *cobra.Command, _ []string) (err error) {
			if noEffect {
				cost = string(noCost)
			}
			if cost == "" {
				return usageErrorf("say what the attempt cost, with --cost AMOUNT or --no-effect")
			}
			if cmd.Flags().Changed("charge") && d.decision.Charge < 1 {
				return usageErrorf("--charge must be at least 1")
			}
			if d.decision.Cost, err = amountFlag("cost", cost); err != nil {
				return err
			}
			d.decision.Corrects, err = amountFlag("corrects", corrects)
			return err
		},
		RunE: runE(d.decide),
	}
	flags := cmd.Flags()
	flags.StringVar(&cost, "cost", "", "the `AMOUNT` that the attempt really cost")
	flags.BoolVar(&noEffect, "no-effect", false, "the attempt had no effect, so release its money")
	flags.IntVar(&d.decision.Charge, "charge", 0, "the charge's number, `N`, if the call has several that can be settled")
	flags.StringVar(&corrects, "corrects", "", "correct an earlier settlement, which was at this `AMOUNT`")
	flags.StringVar(&d.decision.Note, "note", "", "`TEXT` for the record")
	cmd.MarkFlagsMutuallyExclusive("cost", "no-effect")
	return cmd
}

// canBeSettled reports whether a person can say what a charge cost, or correct what one has said.
func canBeSettled(charge ledger.Charge) bool { return isUnsettled(charge) || charge.SettledBy != "" }

// chooseCharge completes a settlement with its charge. Those that are already settled count among
// the candidates, so that repeating a command never settles a further one.
func (a *app) chooseCharge(d ledger.Decision, call ledger.Call) ([]ledger.Decision, error) {
	if len(call.Charges) == 0 {
		return nil, fmt.Errorf("%s has no charge to settle: it has no price, or has not begun", call.ID)
	}
	if d.Charge == 0 {
		candidates := slices.DeleteFunc(slices.Clone(call.Charges), func(c ledger.Charge) bool { return !canBeSettled(c) })
		switch len(candidates) {
		case 0:
			d.Charge = len(call.Charges) // the ledger says why that cannot be settled
		case 1:
			d.Charge = candidates[0].Number
		default:
			return nil, usageErrorf("%s has several charges; say which with --charge N:\n  %s", call.ID, describeCharges(candidates))
		}
	}
	if d.Charge <= len(call.Charges) {
		charge := call.Charges[d.Charge-1]
		contradicts := charge.SettledBy != "" && charge.Cost != "" && charge.Cost != d.Cost.Times(1)
		if contradicts && charge.Cost != d.Corrects.Times(1) {
			return nil, fmt.Errorf("%s already settled charge %d of %s, at %s; to correct that: %s", charge.SettledBy, charge.Number, call.ID, charge.Cost,
				a.commandLine("settle", call.ID, "--charge", fmt.Sprint(charge.Number), "--cost", string(d.Cost), "--corrects", string(charge.Cost)))
		}
	}
	return []ledger.Decision{d}, nil
}

func describeCharges(charges []ledger.Charge) string {
	var lines []string
	for _, charge := range charges {
		lines = append(lines, terminal.DescribeCharge(charge))
	}
	return strings.Join(lines, "\n  ")
}

// lostCharge returns the charge of the last attempt that gave no result, of a call's first so many.
func lostCharge(call ledger.Call, attempts int) (ledger.Charge, bool) {
	for _, charge := range slices.Backward(call.Charges) {
		if canBeSettled(charge) && len(charge.Attempts) > 0 && charge.Attempts[0] <= attempts {
			return charge, true
		}
	}
	return ledger.Charge{}, false
}

// releaseLostAttempt puts before a retry the settlement that frees the lost attempt's money. It
// goes by the attempts that the retry names, so that repeating it cannot release a later one's.
func releaseLostAttempt(retry ledger.Decision, call ledger.Call) ([]ledger.Decision, error) {
	charge, found := lostCharge(call, cmp.Or(retry.Attempts, call.Attempts))
	if !found {
		return []ledger.Decision{retry}, nil
	}
	release := ledger.Decision{Call: call.ID, Action: ledger.Settle, Charge: charge.Number, Cost: noCost, By: retry.By, Groups: retry.Groups}
	return []ledger.Decision{release, retry}, nil
}

func (a *app) acknowledgeCommand() *cobra.Command {
	d := &decideCmd{app: a, decision: ledger.Decision{Action: ledger.Acknowledge}}
	cmd := &cobra.Command{
		Use:   "acknowledge CALL...",
		Short: "Say that a late result which contradicts the record has been seen to",
		Long: `A result can come after a person has resolved or settled its call otherwise. The call
is then contradicted: it is pointed out, and its run is not pruned, until someone
acknowledges it. The conflict stays in the record.`,
		Args:              wantArgs(1, -1, "the ids of calls, as 'signoff calls --state contradicted' lists them"),
		ValidArgsFunction: a.completeIDs(ledger.Filter{}, callID),
		RunE:              runE(d.decide),
	}
	cmd.Flags().StringVar(&d.decision.Note, "note", "", "`TEXT` for the record, such as what was done about it")
	return cmd
}
