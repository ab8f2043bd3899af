package config

import (
	"context"
	"slices"
	"strings"

	"github.com/signoff-go/signoff"
	"github.com/signoff-go/signoff/internal/ids"
)

// rulebook returns the file's own rules, prices and budgets.
func (f *File) rulebook() signoff.Rulebook {
	budgets := collect(f.budgets, func(b *budget) signoff.Budget { return b.Budget })
	return signoff.Rulebook{Version: f.Version, Policy: f.policy, Prices: f.serverPrices(), Budgets: budgets}
}

// rulebookOf returns the rulebook of an edited file, for a process whose tools were built from
// f. Those tools keep f's approvals and prices, so the edited ones go into the rulebook.
func (f *File) rulebookOf(edited *File) signoff.Rulebook {
	book := edited.rulebook()
	book.Prices = edited.priceOfCall
	book.Policy = func(ctx context.Context, call signoff.Call) (v signoff.Verdict, err error) {
		if edited.policy != nil {
			v, err = edited.policy(ctx, call)
		}
		if err != nil || v.Denies() {
			return v, err
		}
		asked, had := f.approvalOf(call)
		asks, has := edited.approvalOf(call)
		removed, nowAsks := had && !has, asks && !asked
		switch {
		case v.Confirms() && (removed || nowAsks && !v.Asks()):
			return v.Needs(1), nil // the confirmation stays, and is not enough
		case v.Asks():
			return v, nil
		case removed:
			return signoff.Ask("the edited file no longer has this tool here").Matching("removed"), nil
		case v.IsZero() && nowAsks:
			return signoff.Ask("the edited file says that this tool always asks"), nil
		}
		return v, nil
	}
	return book
}

var askAlwaysRulebook = signoff.Rulebook{
	Version: "edited too often",
	Policy: func(context.Context, signoff.Call) (signoff.Verdict, error) {
		return signoff.Ask("the file has been edited too often to follow; reload it").Matching("edited too often"), nil
	},
}

// approvalOf reports whether the file has a call's tool for its agent and, if so, whether
// that always asks.
func (f *File) approvalOf(call signoff.Call) (asks, has bool) {
	if isHookCall(call) { // its tool has a rule of its own, which no edit changes
		return false, f.hasHook
	}
	tools, servers := f.tools, f.servers
	if !call.Outside {
		tools, servers = nil, nil
		if a := f.agentNamed(call.Agent); a != nil {
			tools, servers = a.tools, a.serversWith(call)
		}
	}
	for _, t := range tools {
		if t.name == call.Tool {
			return t.approval == signoff.AlwaysAsk, true
		}
	}
	for _, s := range servers {
		if strings.HasPrefix(call.Tool, s.prefix()) {
			return s.asks(call.Tool), true
		}
	}
	return false, false
}

// serversWith returns the servers of which the agent lists a call's tool.
func (a *agent) serversWith(call signoff.Call) (servers []*mcpServer) {
	for _, s := range a.selections {
		if matchesTool(texts(s.patterns), call.Tool, call.Server, call.ServerTool) {
			servers = append(servers, s.mcpServer)
		}
	}
	return servers
}

// priceOfCall returns what the file says that a call costs, if it says.
func (f *File) priceOfCall(ctx context.Context, call signoff.Call) (signoff.Money, error) {
	t := first(f.tools, func(t *tool) bool { return t.name == call.Tool })
	if t != nil && t.price != nil && !isHookCall(call) {
		return t.price.of(ctx, call)
	}
	return f.ServerPrice(ctx, call)
}

// hash identifies what a node says, whatever its comments and layout, less the given keys.
func (n *node) hash(without ...string) string {
	parts := []string{string(n.kind), n.key, n.text}
	for _, child := range n.children {
		if !slices.Contains(without, child.key) {
			parts = append(parts, child.hash())
		}
	}
	return ids.Sum(parts...)
}
