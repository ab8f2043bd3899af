package cli

import (
	"context"
	"errors"
	"fmt"
	"os"
	"sync"

	"github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/spf13/cobra"

	"github.com/signoff-go/signoff/inbox"
	"github.com/signoff-go/signoff/internal/cli/config"
	"github.com/signoff-go/signoff/internal/cli/terminal"
	"github.com/signoff-go/signoff/internal/errkind"
	"github.com/signoff-go/signoff/internal/escape"
	"github.com/signoff-go/signoff/internal/mcp/gateway"
	"github.com/signoff-go/signoff/internal/server/origin"
	"github.com/signoff-go/signoff/internal/server/token"
	"github.com/signoff-go/signoff/ledger"
)

// gatewayCmd is the gateway command.
type gatewayCmd struct {
	*service
	endpoint
	hold   string
	config gateway.Config
}

func (a *app) gatewayCommand() *cobra.Command {
	g := &gatewayCmd{service: &service{app: a}}
	cmd := &cobra.Command{
		Use:   "gateway",
		Short: "Serve the file's MCP servers to any MCP client, through the gate",
		Long: `Serve the servers under mcp to one client on standard input and output or, with
--listen, over streamable HTTP to those who have an agent's token.

A call that needs approval is stored, and held for a while. Then the client is told
that it is pending. It runs once when it is approved, and a retry gets its result.`,
		Args: noArgs,
		RunE: runE(g.start),
	}
	cmd.Flags().StringVar(&g.listen, "listen", "", "serve HTTP on this `ADDR`, such as 127.0.0.1:7471")
	cmd.Flags().StringVar(&g.publicURL, "public-url", "", "with --listen, the `URL` at which clients reach it, as the accepted Host")
	cmd.Flags().StringVar(&g.hold, "hold", "45s", "wait this `DURATION` for an approval before answering; keep it under the client's timeout")
	cmd.Flags().BoolVar(&g.config.Unprefixed, "unprefixed", false, "offer the one server's tools and prompts under their own names")
	g.registerFlags(cmd)
	return cmd
}

func (g *gatewayCmd) start(ctx context.Context, _ []string) error {
	var ok bool
	if g.config.Hold, ok = config.ParseDuration(g.hold); !ok || g.config.Hold < 0 {
		return usageErrorf("--hold cannot be %q; write it like 45s or 2h, or 0s to answer at once", g.hold)
	}
	if g.listen == "" && g.publicURL != "" {
		return usageErrorf("--public-url goes with --listen; add that, or leave it out")
	}
	if err := g.loadFile(); err != nil {
		return err
	}
	g.checkFile = (*config.File).CheckForGateway
	if err := g.checkFile(g.file); err != nil {
		return &exitError{exitUsage, err}
	}
	upstreams, leftOut := g.file.Upstreams()
	switch {
	case len(upstreams) == 0 && leftOut != nil:
		return usageErrorf("%s has no server for a gateway; add one under mcp, since %v", g.file.Path, errors.Join(leftOut...))
	case len(upstreams) == 0:
		return usageErrorf("%s has no server for a gateway; add one under mcp", g.file.Path)
	case g.config.Unprefixed && len(upstreams) > 1:
		return usageErrorf("--unprefixed takes a file with one server, and %s has %d", g.file.Path, len(upstreams))
	}
	for _, why := range leftOut {
		g.stderr.Say("warning: a server is left out: %s", escape.Line(why.Error()))
	}
	if err := g.prepare(ctx); err != nil {
		return err
	}
	g.config.Runner, g.config.Upstreams, g.config.Inbox = g.runner, upstreams, g.inboxAddress
	serve, err := g.transport(ctx)
	if err != nil {
		return err
	}
	return g.run(ctx, func(running context.Context) task {
		gate := gateway.New(running, g.config)
		g.gatewayAgents, g.takesGatewayRun = gate.Agents(), gate.Takes
		return func(open context.Context) error {
			defer gate.Close()
			var tasks sync.WaitGroup
			defer tasks.Wait()
			tending, stop := context.WithCancel(open)
			defer stop()
			tasks.Go(func() { gate.Maintain(tending) })
			return serve(open, gate)
		}
	})
}

// transport returns what serves a gateway to its clients.
func (g *gatewayCmd) transport(ctx context.Context) (func(context.Context, *gateway.Gateway) error, error) {
	if g.listen == "" {
		me, err := g.identity(ctx, g.file.App)
		if err == nil && me.Role != "" && me.Role != inbox.Agent {
			err = errkind.Errorf(ledger.ErrForbidden, "SIGNOFF_TOKEN has the role %s, and %s; set it to an agent's, or unset it", me.Role, onlyAgents)
		}
		g.config.CheckCaller = func(ctx context.Context) error {
			now, err := g.identity(ctx, g.file.App)
			if err == nil && (now.Role != me.Role || now.Owner != me.Owner) {
				return errors.New("the role or the owner of SIGNOFF_TOKEN has changed; restart the gateway")
			}
			return err
		}
		if terminal.IsTerminal(os.Stdin) {
			g.stderr.Say("Waiting for an MCP client on standard input. Have your client start this command, or add --listen.")
		}
		return func(ctx context.Context, gate *gateway.Gateway) error {
			return gate.Serve(ctx, &mcp.StdioTransport{}, gateway.Caller{Name: me.Name, Owner: me.Owner})
		}, err
	}
	if err := g.bind(ctx); err != nil {
		return nil, err
	}
	address, _ := origin.Parse(g.url) // it has been read
	g.stderr.Say("The gateway is at %s/mcp (listening on %s). For a client's token: %s", g.url, g.listener.Addr(), g.commandLineWithConfig("token", "create", "NAME", "--role", "agent"))
	g.warnIfInClear(g.stderr)
	err := g.printIfJSON(map[string]string{"url": g.url + "/mcp", "listen": g.listener.Addr().String()})
	return func(ctx context.Context, gate *gateway.Gateway) error {
		return g.serveHTTP(ctx, gate.Handler(address, g.authenticate), g.runner.Logger)
	}, err
}

const onlyAgents = "the gateway takes only an agent's, so that no client holds one that can approve"

// authenticate finds the agent that has a token.
func (g *gatewayCmd) authenticate(ctx context.Context, secret string) (gateway.Caller, error) {
	t, err := token.In(g.ledger).Of(g.file.App).Bearer(ctx, secret)
	switch {
	case errors.Is(err, token.ErrOtherApp), errors.Is(err, token.ErrLapsed):
		err = fmt.Errorf("%w: %s", gateway.ErrNoCaller, err.Error())
	case errors.Is(err, token.ErrUnknown):
		err = fmt.Errorf("%w: it is mistyped or revoked", gateway.ErrNoCaller)
	case err == nil && t.Role != inbox.Agent:
		err = fmt.Errorf("%w: %s", gateway.ErrNoCaller, onlyAgents)
	}
	return gateway.Caller{Name: t.Name, Owner: t.Owner}, err
}
