package gateway

import (
	"context"
	"fmt"
	"slices"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"

	"github.com/signoff-go/signoff"
)

// deniedTo reports whether the rules deny a caller all of the server's tools, whatever their
// arguments. That denies its resources and prompts too, which often hold what its tools would.
func (u *upstream) deniedTo(ctx context.Context, caller Caller) bool {
	call := caller.call(u.Label + "__")
	call.Server, call.Agent, call.Outside = u.Label, u.agent(), true
	if len(u.lastOffers()) == 0 && !u.awaitRefresh(ctx) { // it may not have been listed yet
		return true
	}
	offers := u.lastOffers()
	if len(offers) == 0 { // then only a rule that would deny any tool counts
		return u.gateway.denies(ctx, call)
	}
	for _, offer := range offers {
		call.Tool, call.ServerTool = offer.Tool.Name, offer.Tool.ServerTool
		if !u.gateway.denies(ctx, call) {
			return false
		}
	}
	return true
}

// allowedTo returns those of the servers that are not denied to a caller, or an error if all are.
func allowedTo(ctx context.Context, servers []*upstream, caller Caller) ([]*upstream, error) {
	open := slices.DeleteFunc(slices.Clone(servers), func(u *upstream) bool { return u.deniedTo(ctx, caller) })
	if len(open) == 0 && len(servers) > 0 {
		return nil, &jsonrpc.Error{
			Code:    jsonrpc.CodeInvalidParams,
			Message: fmt.Sprintf("a rule denies every tool of the server %q, and so its resources and prompts", servers[0].Label),
		}
	}
	return open, nil
}

// denies reports whether a policy in force denies a call that has no arguments to read. A rule
// that reads them fails on it, and so does not count.
func (g *Gateway) denies(ctx context.Context, call signoff.Call) bool {
	return slices.ContainsFunc(g.Runner.RulebooksInForce(), func(book signoff.Rulebook) bool {
		if book.Policy == nil {
			return false
		}
		verdict, err := book.Policy(ctx, call)
		return err == nil && verdict.Denies()
	})
}
