package cli

import (
	"bufio"
	"context"
	"errors"
	"os"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/signoff-go/signoff/internal/escape"
	"github.com/signoff-go/signoff/internal/mcp/oauth"
)

// loginTimeout is how long a person has to log in.
const loginTimeout = 15 * time.Minute

// loginResult is what login and logout print as JSON.
type loginResult struct {
	Server   string `json:"server"`
	LoggedIn bool   `json:"logged_in"`
}

func (a *app) loginCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "login SERVER",
		Short: "Log in to an MCP server that uses OAuth",
		Long: `Log in to one of the file's MCP servers. It prints an address to open in a
browser, which can be on another machine. Running workers and gateways take up
the login. A call that was approved under an earlier one asks again.

On another machine, the browser ends at a page that does not load. Paste that page's
address here.`,
		Args: wantArgs(1, 1, "the name of an MCP server"),
		RunE: runE(notInTool("log in to a server", func(ctx context.Context, args []string) error { return a.logIn(ctx, args[0]) })),
	}
}

func (a *app) logIn(ctx context.Context, label string) error {
	file, err := a.loadConfig(a.configPath())
	if err != nil {
		return err
	}
	server, client, err := file.ServerToLogIn(label)
	if err != nil {
		return &exitError{exitUsage, err}
	}
	ctx, cancel := context.WithTimeoutCause(ctx, loginTimeout, errors.New("nobody logged in within 15 minutes; try again"))
	defer cancel()
	pasted := make(chan string)
	user := oauth.User{
		Visit: func(address string) {
			a.stderr.Say("To log in to %s, open this address in a browser:\n\n  %s\n", label, escape.Line(address))
			a.stderr.Say("A browser on another machine will end at a page that does not load. Paste that page's address here.")
			go sendLines(ctx, pasted)
		},
		Pasted:   pasted,
		BadPaste: a.printError,
	}
	if err := server.LogIn(ctx, client, user); err != nil {
		return err
	}
	a.stderr.Say("Logged in to %s.", label)
	return a.printIfJSON(loginResult{label, true})
}

// sendLines passes on the lines of standard input that are not blank. Its end is no error,
// since the browser may still come back by itself.
func sendLines(ctx context.Context, to chan<- string) {
	lines := bufio.NewScanner(os.Stdin)
	for lines.Scan() {
		if strings.TrimSpace(lines.Text()) == "" {
			continue
		}
		select {
		case to <- lines.Text():
		case <-ctx.Done():
			return
		}
	}
}

func (a *app) logoutCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "logout SERVER",
		Short: "Delete the login to an MCP server",
		Long:  "Delete the login to one of the file's MCP servers from this machine. To withdraw\nsignoff's access as well, use the service's own settings.",
		Args:  wantArgs(1, 1, "the name of an MCP server"),
		RunE:  runE(notInTool("log out of a server", func(ctx context.Context, args []string) error { return a.logOut(ctx, args[0]) })),
	}
}

func (a *app) logOut(ctx context.Context, label string) error {
	file, err := a.loadConfig(a.configPath())
	if err != nil {
		return err
	}
	server, err := file.ServerToLogOut(label)
	if err != nil {
		return &exitError{exitUsage, err}
	}
	hadLogin, err := server.LogOut(ctx)
	if err != nil {
		return err
	}
	if hadLogin {
		a.stderr.Say("Logged out of %s.", label)
	} else {
		a.stderr.Say("There was no login to %s.", label)
	}
	return a.printIfJSON(loginResult{label, false})
}
