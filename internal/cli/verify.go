package cli

import (
	"context"
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/signoff-go/signoff/internal/escape"
	"github.com/signoff-go/signoff/ledger"
)

func (a *app) verifyCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "verify [RUN]",
		Short: "Check one run, or the whole ledger",
		Long: `Check the hash chain of one run, or of all, and name the first damaged event of
each. For the whole ledger, also look for events without a run, and for a budget's
total that is below its calls. It changes nothing, so it is safe on a backup.

A chain reveals damage and edits, but not a rewrite of the whole chain.

It fails on an empty database.`,
		Args:              wantArgs(0, 1, "one run's id, or none"),
		ValidArgsFunction: a.completeIDs(ledger.Filter{}, runID),
		RunE:              runE(a.verify),
	}
}

// A verification is what verify prints as JSON.
type verification struct {
	Runs    int      `json:"runs"`
	Damaged []string `json:"damaged"`
}

func (a *app) verify(ctx context.Context, args []string) error {
	if err := a.openWith(ctx, readOnly); err != nil {
		return err
	}
	if a.noLedger {
		return usageErrorf("there is no ledger at %s: it is absent or empty; name one with --db", a.displayLocation())
	}
	a.stderr.Busy("Verifying")
	report, err := a.findDamage(ctx, args)
	a.stderr.Busy("")
	newer := errors.Is(err, ledger.ErrNewer)
	if err != nil && (len(report.Problems) == 0 || !errors.Is(err, ledger.ErrDamaged) && !newer) {
		return err
	}
	found := verification{Runs: report.Runs, Damaged: []string{}}
	var outcome error
	for _, problem := range report.Problems {
		found.Damaged = append(found.Damaged, problem.Err.Error())
		if problem.Run != "" {
			outcome = errors.New("a run with a damaged event does not execute; restore the ledger from a backup, or delete the run with 'signoff discard RUN'")
		} else if outcome == nil {
			outcome = errors.New("a budget whose total is too low lets too much be spent; restore the ledger from a backup")
		}
	}
	if newer {
		outcome = errors.Join(outcome, err)
	}
	if a.json {
		return errors.Join(a.printJSON(found), outcome)
	}
	for _, problem := range found.Damaged {
		a.stdout.Say("%s", escape.Line(problem))
	}
	a.stdout.Say("Checked %s: %d damaged.", plural(found.Runs, "run"), len(found.Damaged))
	return outcome
}

// findDamage verifies the run that args names, or else the whole ledger.
func (a *app) findDamage(ctx context.Context, args []string) (ledger.Report, error) {
	if len(args) == 0 {
		return a.ledger.VerifyAll(ctx)
	}
	id, err := a.resolveDamagedRun(ctx, args[0])
	if err != nil {
		return ledger.Report{}, err
	}
	report := ledger.Report{Runs: 1}
	err = a.ledger.Verify(ctx, id)
	if errors.Is(err, ledger.ErrDamaged) {
		report.Problems = []ledger.Problem{{Run: id, Err: err}}
	}
	return report, err
}

// resolveDamagedRun is resolveID for a run. It also takes the whole id of one whose row is
// lost, so that only its events or calls remain.
func (a *app) resolveDamagedRun(ctx context.Context, prefix string) (string, error) {
	id, err := a.resolveID(ctx, prefix, runID)
	if err != nil && errors.Is(a.ledger.Verify(ctx, prefix), ledger.ErrDamaged) {
		return prefix, nil
	}
	return id, err
}

// warnIfDamaged keeps what is shown of a damaged run from being believed.
func (a *app) warnIfDamaged(ctx context.Context, run string) (damaged bool) {
	err := a.ledger.Verify(ctx, run)
	damaged = errors.Is(err, ledger.ErrDamaged)
	if damaged {
		a.printError(fmt.Errorf("%w; what is shown of it may be false", err))
	}
	return damaged
}

func (a *app) discardCommand() *cobra.Command {
	return &cobra.Command{
		Use:               "discard RUN",
		Short:             "Delete a damaged run",
		Long:              "Delete a run that fails verify, and keep its ids so that it cannot start again.\nSave its log first: one of its calls may have had its effect.",
		Args:              wantArgs(1, 1, "one run's id"),
		ValidArgsFunction: a.completeIDs(ledger.Filter{}, runID),
		RunE:              runE(notInTool("discard a run", a.discard)),
	}
}

func (a *app) discard(ctx context.Context, args []string) error {
	if err := a.openExisting(ctx); err != nil {
		return err
	}
	id, err := a.resolveDamagedRun(ctx, args[0])
	if err != nil {
		return err
	}
	if err := a.ledger.Discard(ctx, id); err != nil {
		return err
	}
	a.stderr.Say("Discarded %s.", escape.Line(id))
	return nil
}
