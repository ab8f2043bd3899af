package cli

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/signoff-go/signoff/internal/cli/terminal"
	"github.com/signoff-go/signoff/internal/desk"
	"github.com/signoff-go/signoff/internal/escape"
	"github.com/signoff-go/signoff/ledger"
)

func (a *app) showCommand() *cobra.Command {
	return &cobra.Command{
		Use:               "show ID",
		Short:             "Show one run, call or conversation",
		Args:              wantArgs(1, 1, "the id of one run, call or conversation"),
		ValidArgsFunction: a.completeIDs(ledger.Filter{}, runID, callID),
		RunE: runE(func(ctx context.Context, args []string) error {
			if err := a.openCurrent(ctx); err != nil {
				return err
			}
			id, conversation, err := a.resolveOrConversation(ctx, args[0], runID, callID)
			if err != nil {
				return err
			}
			if conversation != nil {
				return a.showConversation(ctx, *conversation)
			}
			if strings.HasPrefix(id, string(runID)) {
				return a.showRun(ctx, id)
			}
			call, err := a.desk().Call(ctx, id)
			if err != nil {
				return err
			}
			damaged := a.warnIfDamaged(ctx, call.Run)
			if a.json {
				return a.printJSON(call)
			}
			fmt.Fprint(a.stdout, a.stdout.Card(call))
			if !damaged {
				a.warnOfTwin(ctx, call)
				a.hintCall(ctx, call)
			}
			return nil
		}),
	}
}

// warnOfTwin says if the same call as one that waits may already have had its effect, whatever its run's data.
func (a *app) warnOfTwin(ctx context.Context, call ledger.Call) {
	d := desk.New(a.ledger, ledger.Scope{AllApps: true, AllRuns: true}, desk.Options{})
	stored, _ := d.Lookup(ctx, call.ID) // the card has been shown, and serves without a warning
	card, _ := d.Card(ctx, stored)
	if card.Twin != nil && card.State == ledger.Pending {
		a.stderr.Say("warning: the same call was made before, as %s, and its state is %s.", card.Twin.ID, card.Twin.State)
	}
}

func (a *app) showRun(ctx context.Context, id string) error {
	run, err := a.desk().Run(ctx, id)
	if err != nil {
		return err
	}
	calls, err := a.desk().Calls(ctx, ledger.Filter{Run: id})
	if err != nil {
		return err
	}
	damaged := a.warnIfDamaged(ctx, id)
	if a.json {
		return a.printJSON(run)
	}
	fields := [][]string{
		{"Run", run.ID}, {"Status", string(run.Status)}, {"Canceled by", run.CanceledBy},
		{"Error", run.Error}, {"Next try", describeNextTry(run)}, {"Conversation", run.Conversation}, {"Agent", run.Agent},
	}
	if run.CurrentAgent != run.Agent {
		fields = append(fields, []string{"Now with", run.CurrentAgent})
	}
	used := fmt.Sprintf("%s, %s", plural(run.Turns, "turn"), describeUsage(run.Usage))
	fields = append(fields, [][]string{{"File", run.Origin}, {"Started", terminal.Time(run.StartedAt) + ", by " + desk.WithOwner(run.StartedBy, run.AgentOwner)}, {"Used", used}, {"Model cost", string(run.ModelCost)}}...)
	if err := a.printFields(append(fields, dataFields(run.Data)...)); err != nil {
		return err
	}
	for _, call := range calls {
		fmt.Fprint(a.stdout, "\n"+a.stdout.Card(call))
		if !damaged {
			a.hintCall(ctx, call)
		}
	}
	if run.Output != "" {
		a.stdout.Say("\n%s", escape.Block(run.Output))
	}
	if !damaged {
		a.hintRun(run)
	}
	return nil
}

func dataFields(data map[string]string) (fields [][]string) {
	for _, key := range slices.Sorted(maps.Keys(data)) {
		fields = append(fields, []string{"Data", key + "=" + data[key]})
	}
	return fields
}
