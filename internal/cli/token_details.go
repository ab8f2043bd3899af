package cli

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/signoff-go/signoff/internal/cli/terminal"
	"github.com/signoff-go/signoff/internal/escape"
	"github.com/signoff-go/signoff/internal/server/directory"
	"github.com/signoff-go/signoff/internal/server/token"
)

// detailFlags are those that say more of someone than their role.
var detailFlags = []string{"group", "owner", "email", "slack", "display-name", "admin"}

func (t *tokenCmd) registerDetails(cmd *cobra.Command) {
	flags := cmd.Flags()
	flags.StringVar(&t.details.Role, "role", "", "viewer, approver or agent")
	flags.StringSliceVar(&t.details.Groups, "group", nil, "a `GROUP` that the person is in; repeat it for more")
	flags.StringVar(&t.details.Owner, "owner", "", "the `NAME` of the person whom the agent acts for")
	flags.StringVar(&t.details.Email, "email", "", "the person's `ADDRESS`, by which mail, Slack and company sign-in find them")
	flags.StringVar(&t.details.Slack, "slack", "", "the person's member `ID` in Slack")
	flags.StringVar(&t.details.DisplayName, "display-name", "", "the full `NAME`, for the People page")
	flags.BoolVar(&t.details.Admin, "admin", false, "let the person manage people and tokens in the inbox")
	_ = cmd.RegisterFlagCompletionFunc("role", cobra.FixedCompletions([]string{"viewer", "approver", "agent"}, cobra.ShellCompDirectiveNoFileComp))
	cmd.PreRun = func(*cobra.Command, []string) { t.isGiven = flags.Changed }
}

func (t *tokenCmd) changeCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "change NAME",
		Short: "Change a person's or an agent's role, groups or other details",
		Long: `Change what the flags name, and keep the rest. --group replaces all their groups. An
empty value removes a detail, as in --group "", and --admin=false takes that right away.`,
		Args: wantArgs(1, 1, "one token's name"),
		RunE: runE(notInTool("change a token", t.change)),
	}
	t.registerDetails(cmd)
	cmd.Flags().BoolVar(&t.newToken, "new-token", false, "print a new token, and end the old one with its links and sign-ins")
	cmd.Flags().BoolVar(&t.unlink, "unlink", false, "part them from their company account, so that the next one with their address is them")
	return cmd
}

func (t *tokenCmd) change(ctx context.Context, args []string) error {
	if !slices.ContainsFunc(slices.Concat(detailFlags, []string{"role", "new-token", "unlink"}), t.isGiven) {
		return usageErrorf("say what to change, as in --role viewer or --group finance")
	}
	if err := t.openScope(ctx, &t.scope); err != nil {
		return err
	}
	name := args[0]
	found, err := t.tokens().Named(ctx, name)
	switch {
	case err != nil:
		return err
	case len(found) == 0:
		return t.tokens().Missing(ctx, name)
	case len(found) > 1:
		return usageErrorf("several apps have a token named %s; say which with --app NAME", escape.Line(name))
	}
	secret, err := t.tokens().Of(found[0].App).Change(ctx, name, token.Update{Details: t.applyFlags, Unlink: t.unlink, NewToken: t.newToken})
	if err != nil {
		return usageIfInvalid(err)
	}
	t.stderr.Say("Changed %s.", escape.Line(name))
	switch {
	case secret == "":
		return t.printIfJSON(map[string]string{"name": name})
	case t.json:
		return t.printJSON(map[string]string{"name": name, "token": secret})
	}
	t.stdout.Say("%s", secret)
	return nil
}

// applyFlags replaces the details whose flags were given.
func (t *tokenCmd) applyFlags(d *directory.Details) {
	for flag, apply := range map[string]func(){
		"role":         func() { d.Role = t.details.Role },
		"group":        func() { d.Groups = t.details.Groups },
		"owner":        func() { d.Owner = t.details.Owner },
		"email":        func() { d.Email = t.details.Email },
		"slack":        func() { d.Slack = t.details.Slack },
		"display-name": func() { d.DisplayName = t.details.DisplayName },
		"admin":        func() { d.Admin = t.details.Admin },
	} {
		if t.isGiven(flag) {
			apply()
		}
	}
}

// describeToken words the details that have no column of their own.
func describeToken(t token.Token, all []token.Token) string {
	var details []string
	add := func(applies bool, text string) {
		if applies {
			details = append(details, text)
		}
	}
	add(t.Owner != "", "owner "+t.Owner)
	add(t.Email != "" && t.Email != t.Name, t.Email)
	add(t.Slack != "", "Slack "+t.Slack)
	add(t.Admin, "admin")
	isActive := t.ActiveAmong(all, time.Now())
	add(t.Issuer != "" && isActive, "company sign-in until "+terminal.Time(t.ValidUntil))
	add(!isActive, "no access")
	return cmp.Or(strings.Join(details, ", "), "-")
}
