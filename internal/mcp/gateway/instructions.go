package gateway

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"
)

const ownInstructions = "Some of these tools' calls wait for a person's approval. If an answer says so, the call has " +
	"not run yet, and will run once by itself when it is approved. Do not reword it or make it again: call " +
	waitTool + " with its id."

// instructionsWait bounds the wait for servers that are starting. Some clients give up on a
// gateway that has not greeted them within ten seconds.
const instructionsWait = 8 * time.Second

// addInstructions puts the gateway's own instructions, and then its servers', into a greeting.
func (g *Gateway) addInstructions(ctx context.Context, caller Caller, greeting mcp.Result) {
	ctx, cancel := context.WithTimeout(ctx, instructionsWait)
	defer cancel()
	theirs := askAll(ctx, g.upstreams, func(ctx context.Context, u *upstream) []string {
		if !u.awaitRefresh(ctx) {
			return nil
		}
		text := u.Server.Instructions()
		if text == "" || len(u.lastOffers()) == 0 || u.deniedTo(ctx, caller) {
			return []string{}
		}
		if !g.Unprefixed {
			text = fmt.Sprintf("The server %q, whose tools' names start with %s__ here, says:\n%s", u.Label, u.Label, text)
		}
		return []string{text}
	})
	all := strings.Join(append([]string{ownInstructions}, slices.Concat(theirs...)...), "\n\n")
	switch greeting := greeting.(type) {
	case *mcp.InitializeResult:
		greeting.Instructions = all
	case *mcp.DiscoverResult:
		greeting.Instructions = all
	}
}
