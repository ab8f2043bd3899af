package cli

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/signoff-go/signoff/internal/cli/config"
	"github.com/signoff-go/signoff/internal/desk"
	"github.com/signoff-go/signoff/internal/escape"
	"github.com/signoff-go/signoff/ledger"
	"github.com/signoff-go/signoff/notify"
)

// pruneCmd is the prune command.
type pruneCmd struct {
	*app
	scope        scope
	olderThan    string
	conversation string
}

func (a *app) pruneCommand() *cobra.Command {
	p := &pruneCmd{app: a}
	cmd := &cobra.Command{
		Use:   "prune",
		Short: "Delete old finished runs",
		Long: `Delete the old runs of the file's app that are done or canceled. Their ids are kept,
so that no copy, history or key can start them again, and so are their costs.

It spares a run with a call that is unknown, unsettled or contradicted, and says so. A
conversation is deleted only whole, once all its runs are old enough.

It also spares damaged runs, and drops notices that are too old to be sent. A failed run
can still be resumed, so cancel it first.

--json prints pruned, and under spared each run with its why and call.`,
		Args: noArgs,
		RunE: runE(notInTool("prune the ledger", p.start)),
	}
	cmd.Flags().StringVar(&p.olderThan, "older-than", "30d", "only runs that have not changed for this `DURATION`")
	cmd.Flags().StringVar(&p.conversation, "conversation", "", "only the conversation with this `ID`, whatever its age")
	cmd.MarkFlagsMutuallyExclusive("older-than", "conversation")
	p.scope.register(cmd)
	return cmd
}

func (p *pruneCmd) start(ctx context.Context, _ []string) error {
	age, ok := config.ParseDuration(p.olderThan)
	if !ok || age < 0 {
		return usageErrorf("--older-than takes a duration such as 30d, 12h or 0s, not %q", p.olderThan)
	}
	if err := p.openScope(ctx, &p.scope); err != nil {
		return err
	}
	p.stderr.Busy("Pruning")
	defer p.stderr.Busy("")
	if err := p.prepare(ctx); err != nil {
		return err
	}
	if p.conversation != "" {
		return p.pruneConversation(ctx)
	}
	before := p.desk().Now().Add(-age)
	pruned, err := p.prune(ctx, before)
	if err != nil {
		return fmt.Errorf("after pruning %s: %w", plural(pruned, "run"), err)
	}
	spared, err := p.findSpared(ctx, before)
	if err != nil {
		return fmt.Errorf("after pruning %s: %w", plural(pruned, "run"), err)
	}
	if p.json {
		return p.printJSON(pruneResult{pruned, spared})
	}
	p.stdout.Say("Pruned %s older than %s.", plural(pruned, "run"), escape.Line(p.olderThan))
	p.printSpared(spared)
	if p.scope.name != "" {
		p.stderr.Say("That was for the app %s alone; --all-apps prunes every app.", escape.Line(p.scope.name))
	}
	return nil
}

func (p *pruneCmd) pruneConversation(ctx context.Context) error {
	c, err := p.findConversation(ctx, p.scope.name, p.conversation)
	if err != nil {
		return err
	}
	if err := p.ledger.PruneConversation(ctx, c.App, c.ID); err != nil {
		return err
	}
	if p.json {
		return p.printJSON(pruneResult{c.Runs, []sparedRun{}})
	}
	p.stdout.Say("Pruned the conversation %s, of %s.", escape.Line(c.ID), plural(c.Runs, "run"))
	return nil
}

// pruneResult is what prune prints as JSON.
type pruneResult struct {
	Pruned int         `json:"pruned"`
	Spared []sparedRun `json:"spared"`
}

// A sparedRun is old and finished, and was kept all the same.
type sparedRun struct {
	Run string `json:"run"`
	// Why is unknown, contradicted or unsettled, as Call is; or else damaged.
	Why  string `json:"why"`
	Call string `json:"call,omitempty"`
}

// findSpared returns the finished runs from before a time that pruning has left.
func (p *pruneCmd) findSpared(ctx context.Context, before time.Time) ([]sparedRun, error) {
	spared := []sparedRun{}
	for run, err := range p.deskFor(p.scope.name).ScanRuns(ctx, "") {
		if err != nil {
			return nil, err
		}
		if !finished(run.Status) || !run.UpdatedAt.Before(before) {
			continue
		}
		reason, err := p.whySpared(ctx, run.ID)
		if err != nil {
			return nil, err
		}
		if reason.Why != "" {
			spared = append(spared, reason)
		}
	}
	slices.Reverse(spared) // oldest first, as in every list
	return spared, nil
}

// whySpared gives no reason for a run that another process is pruning.
func (p *pruneCmd) whySpared(ctx context.Context, run string) (sparedRun, error) {
	for _, state := range []string{string(ledger.Unknown), contradicted, unsettled} {
		calls, err := p.findCalls(ctx, selection{run: run, limit: 1}, state)
		if err != nil {
			return sparedRun{}, err
		}
		if len(calls) > 0 {
			return sparedRun{Run: run, Why: state, Call: calls[0].ID}, nil
		}
	}
	if errors.Is(p.ledger.Verify(ctx, run), ledger.ErrDamaged) {
		return sparedRun{Run: run, Why: "damaged"}, nil
	}
	return sparedRun{}, nil
}

func (p *pruneCmd) printSpared(spared []sparedRun) {
	const most = 20
	for _, s := range spared[:min(len(spared), most)] {
		if s.Call == "" {
			p.stdout.Say("Spared %s, which is damaged: %s", escape.Line(s.Run), p.commandLine("verify", s.Run))
		} else {
			p.stdout.Say("Spared %s, for a call %s: %s", escape.Line(s.Run), looseEnds[s.Why], p.commandLine("show", s.Call))
		}
	}
	if len(spared) > most {
		p.stdout.Say("Spared %d more; --json lists them all.", len(spared)-most)
	}
}

// prepare checks that it is clear which app is meant, and keeps what its runs say about it,
// by which a moved file is recognized.
func (p *pruneCmd) prepare(ctx context.Context) error {
	d := p.desk()
	if p.scope.name != "" {
		d = desk.OfApp(p.ledger, p.scope.name)
	}
	apps, err := p.surveyApps(ctx, d)
	if err != nil {
		return err
	}
	if p.scope.unspecified() && len(apps) > 1 {
		var names []string
		for _, note := range apps[:min(len(apps), 10)] {
			names = append(names, fmt.Sprintf("%q", note.App))
		}
		return usageErrorf("there is no signoff.yaml here, and the ledger has %d apps (%s); say which with --config FILE, --app NAME or --all-apps", len(apps), strings.Join(names, ", "))
	}
	if p.scope.file != nil && len(apps) > 0 {
		return p.noteApp(ctx, p.scope.file)
	}
	return p.keepNotes(ctx, apps)
}

func (p *pruneCmd) prune(ctx context.Context, before time.Time) (int, error) {
	if _, err := notify.Prune(ctx, p.ledger, p.scope.name); err != nil {
		return 0, err
	}
	if p.scope.name == "" {
		return p.ledger.Prune(ctx, before)
	}
	return p.ledger.PruneApp(ctx, p.scope.name, before)
}
