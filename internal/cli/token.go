package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/signoff-go/signoff/inbox"
	"github.com/signoff-go/signoff/internal/cli/terminal"
	"github.com/signoff-go/signoff/internal/escape"
	"github.com/signoff-go/signoff/internal/server/directory"
	"github.com/signoff-go/signoff/internal/server/signin"
	"github.com/signoff-go/signoff/internal/server/token"
	"github.com/signoff-go/signoff/ledger"
)

// tokenCmd is the token command and its subcommands.
type tokenCmd struct {
	*app
	scope                  scope
	publicURL              string
	link, unlink, newToken bool
	// details are as the flags give them, and isGiven says which flags were there.
	details directory.Details
	isGiven func(flag string) bool
}

func (a *app) tokenCommand() *cobra.Command {
	t := &tokenCmd{app: a}
	cmd := &cobra.Command{
		Use:   "token",
		Short: "Say who may use the inbox and its API",
		Long: `A token is a person or an agent, with a role: a viewer reads, an approver also decides, and an
agent starts runs, proposes calls and reads its own. It keeps to the file's app or,
if it is made with no file or with --all-apps, covers the whole ledger. The ledger
keeps only a hash of each. Two apps can each have a token of the same name.`,
		Args: noArgs,
		RunE: func(cmd *cobra.Command, _ []string) error { return cmd.Help() },
	}
	cmd.AddCommand(t.createCommand(), t.changeCommand(), &cobra.Command{
		Use: "list", Short: "List the people and agents, with their roles and groups", Args: noArgs, RunE: runE(t.list),
	}, &cobra.Command{
		Use: "revoke NAME", Short: "End a token, with its links and sign-ins, at once", Args: wantArgs(1, 1, "one token's name"),
		RunE: runE(notInTool("revoke a token", t.revoke)),
	})
	for _, sub := range cmd.Commands() {
		t.scope.register(sub)
	}
	return cmd
}

func (t *tokenCmd) tokens() token.Ring { return token.In(t.ledger).Of(t.scope.name).By(whoami()) }

func (t *tokenCmd) createCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "create NAME --role viewer|approver|agent",
		Short: "Print a new token, or a sign-in link",
		Long: `Print a new token, which cannot be shown again. With --link, print in its place a
link that signs a browser in once, within a day; NAME may then be a token that exists.`,
		Args: wantArgs(1, 1, "one name"),
		RunE: runE(notInTool("make a token or a sign-in link", t.create)),
	}
	t.registerDetails(cmd)
	cmd.Flags().BoolVar(&t.link, "link", false, "print a one-time sign-in link")
	cmd.Flags().StringVar(&t.publicURL, "public-url", "", "the inbox's `URL`, for the link (default where it was last served)")
	return cmd
}

func (t *tokenCmd) create(ctx context.Context, args []string) error {
	if t.publicURL != "" && !t.link {
		return usageErrorf("--public-url is for the link of --link; add that, or leave it out")
	}
	if err := t.openScope(ctx, &t.scope); err != nil {
		return err
	}
	if err := t.openFor(ctx, t.scope.file); err != nil {
		return err
	}
	name := args[0]
	key, advice, mint := "token", "Keep this token safe: it cannot be shown again.", t.tokens().Add
	if t.link {
		key, advice, mint = "link", "This link signs in once, within a day.", t.newLink
	}
	secret, err := mint(ctx, name, t.details)
	if err != nil {
		return usageIfInvalid(err)
	}
	defer t.printCoverage(ctx, name)
	if t.json {
		return t.printJSON(map[string]string{"name": name, key: secret})
	}
	t.stdout.Say("%s", secret)
	t.stderr.Say("%s", advice)
	return nil
}

func usageIfInvalid(err error) error {
	if errors.Is(err, ledger.ErrInvalid) {
		return &exitError{exitUsage, err}
	}
	return err
}

// printCoverage says what a token covers. A link may be for an older one, which covers more than the scope.
func (t *tokenCmd) printCoverage(ctx context.Context, name string) {
	made, _ := t.tokens().Named(ctx, name) // only to say so
	switch {
	case len(made) == 0:
	case made[0].App != "":
		t.stderr.Say("It works only for the app %s.", escape.Line(made[0].App))
	case t.scope.unspecified():
		t.stderr.Say("There is no signoff.yaml here, so it covers the whole ledger. --app NAME makes one for a single app.")
	default:
		t.stderr.Say("It covers the whole ledger.")
	}
}

func (t *tokenCmd) newLink(ctx context.Context, name string, details directory.Details) (string, error) {
	served, err := t.tokens().Address(ctx, t.scope.name)
	if err != nil {
		return "", err
	}
	address, err := parsePublicURL(cmp.Or(t.publicURL, served, "http://"+defaultListen))
	if err != nil {
		return "", err
	}
	role := inbox.Role(details.Role)
	if role != inbox.Agent && slices.ContainsFunc(detailFlags, t.isGiven) { // which only someone new can be given here
		if _, err := t.tokens().Add(ctx, name, details); err != nil {
			return "", err
		}
	}
	secret, err := t.tokens().Link(ctx, name, role)
	return signin.Link(address, secret), err
}

func (t *tokenCmd) list(ctx context.Context, _ []string) error {
	if err := t.openScope(ctx, &t.scope); err != nil {
		return err
	}
	all, err := t.tokens().List(ctx)
	if err != nil {
		return err
	}
	none := "There are no tokens. To make one: " + t.commandLineWithConfig("token", "create", "NAME", "--role", "approver")
	return printTable(t.app, all, none, "NAME\tROLE\tGROUPS\tDETAILS\tCREATED\tAPP", func(one token.Token) []string {
		return []string{one.Name, cmp.Or(string(one.Role), "none"), cmp.Or(strings.Join(one.Groups, ","), "-"), describeToken(one, all), terminal.Time(one.CreatedAt), cmp.Or(one.App, "(all)")}
	})
}

func (t *tokenCmd) revoke(ctx context.Context, args []string) error {
	if err := t.openScope(ctx, &t.scope); err != nil {
		return err
	}
	name := args[0]
	found, err := t.tokens().Named(ctx, name)
	if err != nil {
		return err
	}
	if len(found) == 0 {
		return t.tokens().Missing(ctx, name)
	}
	if len(found) > 1 && t.scope.unspecified() {
		var apps []string
		for _, one := range found {
			apps = append(apps, fmt.Sprintf("%q", one.App))
		}
		return usageErrorf("the apps %s each have a token named %s; say which with --app NAME, or revoke them all with --all-apps", strings.Join(apps, ", "), name)
	}
	for _, one := range found {
		if err := t.tokens().Of(one.App).Revoke(ctx, name); err != nil {
			return err
		}
	}
	t.stderr.Say("Revoked %s. What it has already decided stands.", escape.Line(name))
	return t.printIfJSON(map[string]string{"revoked": name})
}
