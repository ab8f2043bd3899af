package cli

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/signoff-go/signoff/inbox"
	"github.com/signoff-go/signoff/internal/cli/terminal"
	"github.com/signoff-go/signoff/internal/desk"
	"github.com/signoff-go/signoff/internal/errkind"
	"github.com/signoff-go/signoff/internal/escape"
	"github.com/signoff-go/signoff/internal/server/token"
	"github.com/signoff-go/signoff/ledger"
)

// delegateCmd is the delegate command and its subcommands.
type delegateCmd struct {
	*app
	scope scope
	until string
}

func (a *app) delegateCommand() *cobra.Command {
	d := &delegateCmd{app: a}
	cmd := &cobra.Command{
		Use:   "delegate",
		Short: "Have someone vote for you while you are away",
		Long: `Another approver can vote in your place, on the calls that name you or one of your
groups. That is recorded as "THEM for YOU", and neither of you ever counts twice.
To give or end a delegation, set SIGNOFF_TOKEN to your token.`,
		Example: "  signoff delegate to bob --until friday",
		Args:    wantArgs(0, 0, "'to NAME --until DATE', 'list' or 'end'"),
		RunE:    func(cmd *cobra.Command, _ []string) error { return cmd.Help() },
	}
	give := &cobra.Command{
		Use:   "to NAME --until DATE",
		Short: "Have an approver cover for you, in place of anyone who does",
		Args:  wantArgs(1, 1, "one approver's name"),
		RunE:  runE(notInTool("delegate a person's vote", d.give)),
	}
	give.Flags().StringVar(&d.until, "until", "", "the last day, within 90 days: a `DATE` such as 2027-01-15, \"15 Jan\" or friday, or a period such as 7d")
	cmd.AddCommand(give, &cobra.Command{
		Use: "list", Short: "List who covers for whom", Args: noArgs, RunE: runE(d.list),
	}, &cobra.Command{
		Use: "end", Short: "End the delegation that you have given", Args: noArgs, RunE: runE(notInTool("end a delegation", d.end)),
	})
	for _, sub := range cmd.Commands() {
		d.scope.register(sub)
	}
	return cmd
}

// openAsGiver opens the ledger, and returns the approver at the command line. If nothing else has
// said which app is meant, their token does.
func (d *delegateCmd) openAsGiver(ctx context.Context) (token.Token, error) {
	if err := d.openScope(ctx, &d.scope); err != nil {
		return token.Token{}, err
	}
	me, err := d.bearer(ctx)
	switch {
	case err != nil:
		return me, err
	case me.Role == "":
		return me, errkind.Errorf(ledger.ErrForbidden, "a delegation takes a token: set SIGNOFF_TOKEN to yours, or use the inbox's Cover page")
	case me.Role != inbox.Approver:
		return me, errkind.Errorf(ledger.ErrForbidden, "the token of %s has the role %s, and only an approver has a vote to delegate", me.Name, me.Role)
	case d.scope.all && me.App != "":
		return me, errkind.Errorf(ledger.ErrForbidden, "SIGNOFF_TOKEN keeps to the app %q; leave out --all-apps", me.App)
	}
	d.scope.name = cmp.Or(d.scope.name, me.App)
	return d.identity(ctx, d.scope.name)
}

func (d *delegateCmd) give(ctx context.Context, args []string) error {
	if d.until == "" {
		return usageErrorf("say when it ends, as in --until friday or --until 2027-01-15")
	}
	me, err := d.openAsGiver(ctx)
	if err != nil {
		return err
	}
	given, err := d.store(ctx, me, args[0])
	if errors.Is(err, ledger.ErrInvalid) {
		return &exitError{exitUsage, err}
	}
	if err != nil {
		return err
	}
	d.stderr.Say("%s covers for you until %s. To end that sooner: %s", escape.Line(given.To), given.Until.Format("Monday 2 January 2006, 15:04 MST"), d.endCommand())
	return d.printIfJSON(given)
}

func (d *delegateCmd) store(ctx context.Context, me token.Token, typed string) (given ledger.Delegation, err error) {
	view := d.deskFor(d.scope.name)
	given = ledger.Delegation{From: me.Name, Groups: me.Groups, App: d.scope.name, AllApps: d.scope.name == "", AllRuns: true}
	given.Until, err = desk.ParseUntil(d.until, view.Now().In(time.Local))
	if err != nil {
		return given, err
	}
	given.To, err = token.In(d.ledger).Of(d.scope.name).FindApprover(ctx, typed)
	if err != nil {
		return given, err
	}
	return given, view.ReplaceDelegation(ctx, given)
}

func (d *delegateCmd) endCommand() string {
	if d.scope.file == nil && d.scope.name != "" {
		return d.commandLine("delegate", "end", "--app", d.scope.name)
	}
	return d.commandLineWithConfig("delegate", "end")
}

func (d *delegateCmd) end(ctx context.Context, _ []string) error {
	me, err := d.openAsGiver(ctx)
	if err != nil {
		return err
	}
	view := d.deskFor(d.scope.name)
	all, err := view.Delegations(ctx)
	if err != nil {
		return err
	}
	if err := view.EndDelegation(ctx, me.Name); err != nil {
		return err
	}
	ended := slices.DeleteFunc(all, func(given ledger.Delegation) bool { return given.From != me.Name })
	for _, given := range ended {
		d.stderr.Say("%s no longer covers for you. Votes that were cast for you stand.", escape.Line(given.To))
	}
	if len(ended) == 0 {
		d.stderr.Say("Nobody was covering for you.")
	}
	return d.printIfJSON(ended)
}

func (d *delegateCmd) list(ctx context.Context, _ []string) error {
	if err := d.openScope(ctx, &d.scope); err != nil {
		return err
	}
	all, err := d.deskFor(d.scope.name).Delegations(ctx)
	if err != nil {
		return err
	}
	return printList(d.app, all, "Nobody covers for anyone.", func() error {
		rows := [][]string{{"WHO", "COVERS FOR", "UNTIL", "GROUPS", "APP", "DATA"}}
		for _, given := range all {
			rows = append(rows, delegationRow(given))
		}
		return d.printRows(withoutEmptyColumns(rows))
	})
}

func delegationRow(d ledger.Delegation) []string {
	app := d.App
	if d.AllApps {
		app = "(all)"
	}
	var data []string
	for _, key := range slices.Sorted(maps.Keys(d.Data)) {
		data = append(data, key+"="+d.Data[key])
	}
	return []string{d.To, d.From, terminal.Time(d.Until), strings.Join(d.Groups, ", "), app, strings.Join(data, " ")}
}
