package config

import (
	"fmt"
	"slices"

	"github.com/signoff-go/signoff"
	"github.com/signoff-go/signoff/internal/glob"
)

// A call from outside has a run to itself, so a budget per run would start afresh for each.

const perRunWayOut = "count it per day, per month or in total or, to cap each call, write a rule on cost"

// checkPerRun refuses a budget per run that no agent's calls can add up in.
func (f *File) checkPerRun(b *budget) error {
	if b.Per != signoff.PerRun {
		return nil
	}
	for _, t := range f.tools {
		if t.kind == &remoteKind && slices.Contains(b.Tools, t.name) {
			return b.at.get("per").errorf("budget %q is per run, but each call to the remote tool %s is a run of its own; %s", b.Name, t.name, perRunWayOut)
		}
	}
	for _, a := range f.agents {
		if slices.ContainsFunc(a.tools, b.coversTool) || slices.ContainsFunc(a.selections, func(s selection) bool { return b.coversServer(s.mcpServer) }) {
			return nil
		}
	}
	if !slices.ContainsFunc(f.servers, b.coversServer) && !slices.ContainsFunc(f.tools, func(t *tool) bool { return t.kind == &remoteKind && b.coversTool(t) }) {
		return nil // no call can reach it yet
	}
	return b.at.get("per").errorf("budget %q is per run, but no agent has its tools, and each call from outside is a run of its own; %s", b.Name, perRunWayOut)
}

// CheckForGateway refuses a file in which nothing but a budget per run stands over a server.
// That holds for the file's agents, and would not for a gateway's callers.
func (f *File) CheckForGateway() error {
	for _, s := range f.servers {
		for _, b := range f.budgets {
			if b.Per != signoff.PerRun || s.hosted || !b.coversServer(s) || f.backedUp(b, s) {
				continue
			}
			return fmt.Errorf("%s:%w", f.given, b.at.get("per").errorf(
				"budget %q is per run, but each call through the gateway is a run of its own, so nothing would limit %s; add a budget per day, per month or in total", b.Name, s.Label))
		}
	}
	return nil
}

// backedUp reports whether lasting budgets cover all of a server's tools that b does.
func (f *File) backedUp(b *budget, s *mcpServer) bool {
	patterns := b.Tools
	if patterns == nil {
		patterns = []string{s.prefix() + "*"}
	}
	return !slices.ContainsFunc(patterns, func(pattern string) bool {
		return s.mayHave(pattern) && !slices.ContainsFunc(f.budgets, func(o *budget) bool {
			return o.Per != signoff.PerRun && (o.Tools == nil || glob.Match(pattern, o.Tools...) || glob.Match(s.prefix()+"*", o.Tools...))
		})
	})
}

func (b *budget) coversTool(t *tool) bool {
	priced := t.price != nil || t.estimate
	return priced && (b.Tools == nil || glob.Match(t.name, b.Tools...))
}

func (b *budget) coversServer(s *mcpServer) bool {
	return s.prices != nil && (b.Tools == nil || slices.ContainsFunc(b.Tools, s.mayHave))
}
