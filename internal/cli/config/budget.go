package config

import (
	"fmt"
	"slices"
	"strings"
	"time"
	_ "time/tzdata" // so that a zone is known on every machine
	"unicode"

	"github.com/signoff-go/signoff"
	"github.com/signoff-go/signoff/internal/glob"
)

// A budget is one item of budgets.
type budget struct {
	signoff.Budget
	at            *node
	patterns      []*node
	modelPatterns []*node
}

// coversAll reports whether a budget is over every tool and model that has a price.
func coversAll(b signoff.Budget) bool { return b.Tools == nil && b.Models == nil }

func (l *loader) readBudget(n *node) error {
	b := &budget{Budget: signoff.Budget{Per: signoff.InTotal}, at: n}
	var over string
	err := n.read(keys{
		"name":      into(&b.Name, (*node).word),
		"tools":     into(&b.patterns, toolGlobs),
		"models":    into(&b.modelPatterns, modelGlobs),
		"limit":     into(&b.Limit, amount),
		"limits":    into(&b.Limits, limits),
		"per":       into(&b.Per, period),
		"over":      into(&over, oneOf("ask", "deny")),
		"split_by":  into(&b.SplitBy, dataKey),
		"timezone":  into(&b.Zone, zone),
		"approvers": into(&b.Approvers, approvers),
	})
	switch {
	case err != nil:
		return err
	case b.Name == "" || strings.ContainsFunc(b.Name, unicode.IsControl):
		return n.errorf("this budget needs a name, which its spending is stored under; add one, such as name: refunds")
	case b.Limits != nil && b.SplitBy == "":
		return n.get("limits").errorf("limits are for values of split_by, and budget %q has none; add one, such as split_by: tenant", b.Name)
	case b.Limits != nil && b.Limit == "":
		return n.errorf("budget %q has no limit for each %s that limits leaves out; add one, such as limit: 100", b.Name, b.SplitBy)
	case over == "ask" && b.patterns == nil && b.modelPatterns != nil:
		return n.get("over").errorf("nobody is asked about a model's turn: its run fails once the budget is used up, and can be resumed; remove over")
	case b.Approvers != nil && over == "deny":
		return n.get("approvers").errorf("budget %q denies what does not fit, so nobody may pass it; remove approvers, or write over: ask", b.Name)
	case b.Approvers != nil && b.patterns == nil && b.modelPatterns != nil:
		return n.get("approvers").errorf("nobody is asked about a model's turn: its run fails once the budget is used up, and can be resumed; remove approvers")
	case b.Limit == "":
		return n.errorf("budget %q has no limit; add one, such as limit: 100", b.Name)
	case slices.ContainsFunc(l.file.budgets, func(o *budget) bool { return o.Name == b.Name }):
		return n.get("name").errorf("two budgets are named %q; rename one", b.Name)
	}
	b.Tools, b.Models, b.Deny = texts(b.patterns), texts(b.modelPatterns), over == "deny"
	l.file.budgets = append(l.file.budgets, b)
	l.file.noteApprovers("a budget", n)
	if b.Per == signoff.PerRun || b.Per == signoff.InTotal {
		return n.refuseKeys("a budget that is not per day or per month", "timezone")
	}
	return nil
}

// limits reads a mapping from values of split_by to their own limits.
func limits(n *node) (map[string]signoff.Money, error) {
	if n.kind != mapping {
		return nil, n.wrongKind(mapping, "write it like {acme: 500, globex: 20}, and the limit of all others under limit")
	}
	all := map[string]signoff.Money{}
	for _, entry := range n.children {
		if strings.TrimSpace(entry.key) == "" || strings.Contains(entry.key, "*") {
			return nil, entry.errorf("limits takes whole values of split_by, not %q; write the limit of all others under limit", entry.key)
		}
		limit, err := amount(entry)
		if err != nil {
			return nil, err
		}
		all[entry.key] = limit
	}
	return all, nil
}

func period(n *node) (signoff.Period, error) {
	per, err := oneOf(signoff.PerRun, signoff.PerDay, signoff.PerMonth, signoff.InTotal)(n)
	if err != nil {
		err = fmt.Errorf("%w; for a limit for each tenant or user, add split_by", err)
	}
	return per, err
}

func dataKey(n *node) (string, error) {
	key, err := n.word()
	if bare, ok := strings.CutPrefix(key, "data."); ok {
		err = n.errorf("%s takes a key of the run's data, not an expression; write %s", n.key, bare)
	}
	return key, err
}

func zone(n *node) (*time.Location, error) {
	name, err := n.word()
	if err != nil {
		return nil, err
	}
	location, known := ParseZone(name)
	if !known {
		return nil, n.errorf("timezone cannot be %q; write UTC, or a name such as America/New_York", name)
	}
	return location, nil
}

// ParseZone finds a time zone by a name that means the same on every machine.
func ParseZone(name string) (*time.Location, bool) {
	location, err := time.LoadLocation(name)
	return location, err == nil && name != "Local"
}

func (f *File) checkBudget(b *budget) error {
	if coversAll(b.Budget) {
		hasPricedTool := f.serverPrices() != nil || slices.ContainsFunc(f.knownTools(), func(t knownTool) bool { return t.priced })
		if !hasPricedTool && len(f.ModelsUnder(b.Budget)) == 0 {
			return b.at.errorf("budget %q covers nothing, since no tool has a cost and no model a price; give a tool a cost, or a model a price under model_prices", b.Name)
		}
		return f.checkPerRun(b)
	}
	if err := f.checkBudgetModels(b); err != nil {
		return err
	}
	if b.patterns == nil {
		return nil
	}
	found, err := f.matchTools(b.patterns)
	found = slices.DeleteFunc(found, func(t knownTool) bool { return t.isAgent })
	unpriced := slices.IndexFunc(found, func(t knownTool) bool { return !t.priced })
	switch {
	case err != nil:
		return err
	case len(found) == 0:
		return b.at.get("tools").errorf("an agent has no cost of its own; list the tools that it calls")
	case unpriced >= 0:
		return b.at.get("tools").errorf("budget %q covers %s, which has no cost; give it one (cost: 0 if it is free), or leave it out", b.Name, found[unpriced].name)
	}
	return f.checkPerRun(b)
}

// A call through the gateway has a run to itself, so a budget per run would start afresh for each.

const perRunWayOut = "count it per day, per month or in total or, to cap each call, write a rule on cost"

// checkPerRun refuses a budget per run that no calls can add up in. Those of a remote tool do, in
// their caller's conversation.
func (f *File) checkPerRun(b *budget) error {
	if b.Per != signoff.PerRun || slices.ContainsFunc(f.remoteTools(), b.coversTool) {
		return nil
	}
	if coversAll(b.Budget) && len(f.ModelsUnder(b.Budget)) > 0 {
		return nil
	}
	for _, a := range f.agents {
		if slices.ContainsFunc(a.tools, b.coversTool) || slices.ContainsFunc(a.selections, func(s selection) bool { return b.coversServer(s.mcpServer) }) {
			return nil
		}
	}
	if !slices.ContainsFunc(f.servers, b.coversServer) {
		return nil // no call can reach it yet
	}
	return b.at.get("per").errorf("budget %q is per run, but no agent has its tools, and each call through the gateway is a run of its own; %s", b.Name, perRunWayOut)
}

// CheckForGateway refuses a file in which nothing but a budget per run stands over a server.
// That holds for the file's agents, and would not for a gateway's callers.
func (f *File) CheckForGateway() error {
	for _, s := range f.servers {
		for _, b := range f.budgets {
			if b.Per != signoff.PerRun || s.hosted || !b.coversServer(s) || f.hasLastingBudget(b, s) {
				continue
			}
			return fmt.Errorf("%s:%w", f.givenPath, b.at.get("per").errorf(
				"budget %q is per run, but each call through the gateway is a run of its own, so nothing would limit %s; add a budget per day, per month or in total", b.Name, s.Label))
		}
	}
	return nil
}

// hasLastingBudget reports whether lasting budgets cover all of a server's tools that b does.
func (f *File) hasLastingBudget(b *budget, s *mcpServer) bool {
	patterns := b.Tools
	if patterns == nil {
		patterns = []string{s.allTools()}
	}
	return !slices.ContainsFunc(patterns, func(pattern string) bool {
		return s.mayHave(pattern) && !slices.ContainsFunc(f.budgets, func(o *budget) bool {
			return o.Per != signoff.PerRun && (coversAll(o.Budget) || glob.Match(pattern, o.Tools...) || glob.Match(s.allTools(), o.Tools...))
		})
	})
}

func (b *budget) coversTool(t *tool) bool {
	priced := t.price != nil || t.estimate
	return priced && (coversAll(b.Budget) || glob.Match(t.name, b.Tools...))
}

func (b *budget) coversServer(s *mcpServer) bool {
	return s.prices != nil && (coversAll(b.Budget) || slices.ContainsFunc(b.Tools, s.mayHave))
}
