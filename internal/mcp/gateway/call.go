package gateway

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/signoff-go/signoff"
	"github.com/signoff-go/signoff/internal/desk"
	"github.com/signoff-go/signoff/internal/errkind"
	"github.com/signoff-go/signoff/internal/ids"
	"github.com/signoff-go/signoff/internal/mcp/mcpclient"
	"github.com/signoff-go/signoff/internal/mcp/mcpname"
	"github.com/signoff-go/signoff/ledger"
)

func (g *Gateway) listTools(ctx context.Context) object {
	askAll(ctx, g.upstreams, func(ctx context.Context, u *upstream) []mcpclient.Offer {
		u.awaitRefresh(ctx)
		offers, _ := u.offersForClient()
		return offers
	})
	var tools []object
	for _, u := range g.upstreams {
		offers, _ := u.offersForClient()
		for _, offer := range offers {
			name := offer.Tool.Name
			if g.Unprefixed {
				name = offer.Name
			}
			if ownTools[name] == "" {
				tool := objectOf(offer.Definition)
				delete(tool, "execution") // tasks are not passed on
				tools = append(tools, tool.with("name", name).with("inputSchema", offer.Tool.Schema()))
			}
		}
	}
	return object{}.with("tools", append(tools, describeOwnTools()...))
}

func (g *Gateway) callTool(ctx context.Context, req *mcp.CallToolRequest) (answer object, err error) {
	w := &watcher{ctx: ctx, session: req.Session, caller: g.callerOf(req), token: req.Params.GetProgressToken(), notifications: make(chan func(), 1024)}
	name, arguments := req.Params.Name, string(req.Params.Arguments)
	if arguments == "" || arguments == "null" {
		arguments = "{}"
	}
	switch {
	case ownTools[name] != "":
		answer, err = g.callOwnTool(w, name, member[string](objectOf(req.Params.Arguments), "id"))
	case g.Unprefixed:
		answer, err = g.request(w, mcpname.Of(g.upstreams[0].Label, name), arguments, "")
	default:
		answer, err = g.request(w, name, arguments, "")
	}
	if _, isProtocolError := errors.AsType[*jsonrpc.Error](err); err == nil || isProtocolError || ctx.Err() != nil {
		return answer, err
	}
	if errors.Is(err, ledger.ErrInvalid) || errors.Is(err, ledger.ErrConflict) || errors.Is(err, ledger.ErrPruned) {
		return textResult(true, "%v", err), nil
	}
	g.logger.ErrorContext(ctx, "a request could not be answered", "error", err)
	return textResult(true, "The gateway could not see this call through, and its log says why. If the call needs approval, it is safe to make again."), nil
}

// request answers a tool call: from the stored call that it is a retry of, or else by proposing a
// new one. For signoff_repeat, repeatOf is the id of the ended call, which is then not replayed.
func (g *Gateway) request(w *watcher, tool, arguments, repeatOf string) (object, error) {
	for {
		m, err := matchOf(w.ctx, g.desk, g.Runner.App, w.caller.Name, tool, arguments)
		if err != nil {
			return nil, err
		}
		stored := m.Key != ""
		if stored {
			c, err := g.desk.Lookup(w.ctx, desk.OutsideCallID(g.Runner.App, w.caller.Name, m.Key))
			how, isRetry := ownAnswer, false
			if err == nil && (c.ID != repeatOf || !c.Ended) {
				how, isRetry, err = g.classifyRetry(w.ctx, m, c)
			}
			switch {
			case errors.Is(err, ledger.ErrNotFound): // whoever stored the match has yet to propose the call, or died first
			case err != nil && !errors.Is(err, ledger.ErrPruned):
				return nil, err
			case err == nil && isRetry:
				return g.follow(w, c, how)
			default:
				stored = false
			}
		}
		if !stored {
			m = match{Key: ids.New("key"), Keeper: g.id, item: m.item}
		}
		if answer, err := g.propose(w, tool, arguments, m, stored, repeatOf != ""); !errors.Is(err, desk.ErrChanged) {
			return answer, err
		}
	}
}

// propose makes a new call. It stores the match first, unless that is already stored, so that only
// one of several identical requests makes the call. The others get [desk.ErrChanged].
func (g *Gateway) propose(w *watcher, name, arguments string, m match, stored, repeats bool) (object, error) {
	u, tool, err := g.find(w.ctx, name)
	if err != nil {
		return nil, err
	}
	if !stored && !tool.ReadOnly && !repeats {
		if err := g.saveMatch(w.ctx, m); err != nil {
			return nil, err
		}
		stored = true
	}
	if !stored {
		call := w.caller.call(name)
		call.Args = []byte(arguments)
		tried, err := g.Runner.Explain(w.ctx, &signoff.Agent{Name: u.agent(), Tools: []*signoff.Tool{tool}}, call)
		stored = err == nil && tried.State == ledger.Pending
		if stored {
			err = g.saveMatch(w.ctx, m)
		} else if err == nil && repeats && tried.State == ledger.Approved {
			// Its match would end with its delivery, so each retry of this request would run it again.
			if m.item.Body != nil {
				err = g.desk.Items.Swap(w.ctx, m.item.Deleted())
			}
			return textResult(true, "Nothing was repeated. This call needs no approval now, so call %s itself, which runs at once.", name), err
		}
		if err != nil {
			return nil, err
		}
	}
	id, done := desk.OutsideCallID(g.Runner.App, w.caller.Name, m.Key), make(chan error, 1)
	defer g.attach(w, id)()
	var out signoff.Outcome
	if !g.spawn(func() {
		var err error
		out, err = g.Runner.Propose(g.lifetime, tool, signoff.Proposal{Args: []byte(arguments), Key: m.Key, By: w.caller.Name, AgentOwner: w.caller.Owner, Agent: u.agent()})
		if err == nil && !stored && out.Call.State == ledger.Pending { // as when a budget has just run out
			if err = g.saveMatch(g.lifetime, m); err != nil {
				err = cmp.Or(g.Runner.Ledger.Cancel(g.lifetime, out.Call.Run, w.caller.Name), err)
			}
		}
		done <- err
	}) {
		return nil, signoff.ErrStopped
	}
	select {
	case err = <-done:
	case <-w.ctx.Done():
		return nil, w.ctx.Err()
	}
	if err == nil && out.Call.State == ledger.Pending {
		err = g.awaitOutcome(w, id, g.Hold)
	}
	if err != nil {
		return nil, err
	}
	return g.answer(w.ctx, out.Call.Run, ownAnswer)
}

// find returns the tool of a name. A server that is slow to list it again holds up no call,
// since the definition is checked once more before that is sent.
func (g *Gateway) find(ctx context.Context, name string) (*upstream, *signoff.Tool, error) {
	unknown := &jsonrpc.Error{Code: jsonrpc.CodeInvalidParams, Message: fmt.Sprintf("unknown tool %.100q", name)}
	i := slices.IndexFunc(g.upstreams, func(u *upstream) bool { return strings.HasPrefix(name, u.Label+"__") })
	if i < 0 {
		return nil, nil, unknown
	}
	u := g.upstreams[i]
	named := func(o mcpclient.Offer) bool { return o.Tool.Name == name }
	var slow <-chan time.Time
	if slices.ContainsFunc(u.lastOffers(), named) {
		slow = time.After(time.Second)
	}
	select {
	case <-u.refresh():
	case <-slow:
	case <-ctx.Done():
		return nil, nil, ctx.Err()
	}
	offers, err := u.offersForClient()
	if login, ok := errors.AsType[*mcpclient.LoginError](err); ok {
		return nil, nil, errkind.Errorf(ledger.ErrConflict, "The server %q cannot be used until a person runs `%s`, so this call was not made.", u.Label, login.Command)
	}
	if err != nil {
		return nil, nil, errkind.Errorf(ledger.ErrConflict, "The server %q cannot be used just now, so this call was not made. The gateway's log says why.", u.Label)
	}
	i = slices.IndexFunc(offers, named)
	if i < 0 {
		return nil, nil, unknown
	}
	return u, offers[i].Tool, nil
}

// follow waits for a call that an earlier request made.
func (g *Gateway) follow(w *watcher, c desk.Call, how answerKind) (object, error) {
	if how == replay || how == outdated {
		return g.answer(w.ctx, c.Run, how)
	}
	defer g.attach(w, c.ID)()
	most := g.Hold
	if how == joined { // like the request that made it, it waits for as long as the tool takes
		most += time.Hour
	}
	if err := cmp.Or(g.adopt(w.ctx, c.Run), g.resubmit(w.ctx, c), g.awaitOutcome(w, c.ID, most)); err != nil {
		return nil, err
	}
	return g.answer(w.ctx, c.Run, how)
}
