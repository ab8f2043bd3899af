package cli

import (
	"cmp"
	"context"
	"strings"

	"github.com/spf13/cobra"

	"github.com/signoff-go/signoff/internal/cli/terminal"
	"github.com/signoff-go/signoff/internal/desk"
	"github.com/signoff-go/signoff/ledger"
)

func (a *app) grantCommand() *cobra.Command {
	d := &decideCmd{app: a, decision: ledger.Decision{Action: ledger.Approve}}
	var to string
	var free []string
	var yes bool
	var upTo standingLimits
	cmd := &cobra.Command{
		Use:   "grant CALL",
		Short: "Approve a call, and later ones like it in other runs",
		Long: `Show what a grant on a waiting call would cover. With --yes, approve the call and
give the grant. Later calls must have the same arguments and data, but for what
you free. A grant lasts a week and covers 20 calls, unless you give other bounds.

The preview counts how many of the last thousand calls it would have covered. A grant
lasts 90 days at most. With --max-cost, it has no default bound on calls. A priced call
needs --max-cost if you free anything.`,
		Args: wantArgs(1, 1, "one call's id"),
	}
	cmd.Flags().StringVar(&to, "to", string(ledger.ToRequester), "`WHOM` it is for: the call's requester, its agent or its tenant")
	cmd.Flags().StringSliceVar(&free, "free", nil, "the `NAMES` of arguments that may differ; write data.KEY for the run's data")
	cmd.Flags().StringVar(&d.decision.Digest, "digest", "", "only if the call still has this `DIGEST`, or one that starts with these 12 characters")
	cmd.Flags().BoolVarP(&yes, "yes", "y", false, "give it")
	upTo.register(cmd, "")
	d.withSharedParts(cmd, []ledger.State{ledger.Pending}, nil)
	cmd.RunE = runE(func(ctx context.Context, args []string) error {
		if err := upTo.apply(cmd, &d.decision); err != nil {
			return err
		}
		d.decision = d.decision.Grant(ledger.Grantee(cmp.Or(to, " ")), free...)
		decisions, err := d.decisionsOn(ctx, args[0])
		if err != nil {
			return err
		}
		preview, err := a.desk().PreviewGrant(ctx, decisions[0])
		switch {
		case err != nil:
			return err
		case yes:
			if err := d.decide(ctx, args); err != nil {
				return err
			}
			a.stderr.Say("%s", terminal.DescribeReach(preview.Standing))
			a.stderr.Say("To end it: %s", a.commandLine("revoke", preview.Call))
			return nil
		case a.json:
			return a.printJSON(preview)
		}
		return a.printGrantPreview(ctx, preview)
	})
	return cmd
}

func (a *app) printGrantPreview(ctx context.Context, p ledger.GrantPreview) error {
	call, err := a.desk().Call(ctx, p.Call)
	if err != nil {
		return err
	}
	defer a.stderr.Say("\nNothing is recorded. To approve the call and give this grant, add: --yes --digest %.*s", shortDigest, call.Digest)
	return a.printFields([][]string{
		{"Call", call.Tool + " " + string(call.Args)}, {"Covers", p.Covers}, {"Fixed", strings.Join(p.Fixed, ", ")},
		{"Bounds", desk.DescribeBounds(p.Standing) + ", until " + terminal.Time(p.Until)},
		{"So far", desk.DescribeHistory(p)}, {"Refused", strings.Join(p.Refused[:min(len(p.Refused), 5)], ", ")},
	})
}
