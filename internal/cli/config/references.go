package config

import (
	"cmp"
	"slices"
	"strings"

	"github.com/signoff-go/signoff/internal/expr"
	"github.com/signoff-go/signoff/internal/glob"
)

// A knownTool is one that a rule, a price or a budget is about.
type knownTool struct {
	expr.Tool
	name string
	// priced may be a guess, for the tools of a server that has not listed them.
	priced, isAgent bool
}

// knownTools returns the file's tools and handoffs, and those of its connected servers.
func (f *File) knownTools() (all []knownTool) {
	tools := slices.Clone(f.tools)
	for _, a := range f.agents {
		tools = append(tools, slices.DeleteFunc(slices.Clone(a.tools), func(t *tool) bool { return t.at != nil })...)
	}
	for _, t := range tools {
		all = append(all, knownTool{expr.Tool{Name: t.name, Schema: t.built.Schema(), Shell: t.built.Shell}, t.name, t.price != nil || t.estimate, t.agent != nil})
	}
	for _, s := range f.servers {
		for _, t := range s.listed {
			all = append(all, knownTool{Tool: expr.Tool{Name: t.Name, Server: t.Server, ServerTool: t.ServerTool, Schema: t.Schema()}, name: t.Name, priced: s.priceOf(t.Name, t.ServerTool) != nil})
		}
	}
	return append(all, f.knownHookTools()...)
}

// matchTools returns the tools that the patterns stand for. Each must match one.
func (f *File) matchTools(patterns []*node) (found []knownTool, err error) {
	known := f.knownTools()
	names := collect(known, func(t knownTool) string { return t.name })
	unlisted := slices.DeleteFunc(slices.Clone(f.servers), func(s *mcpServer) bool { return s.listed != nil })
	names = append(names, collect(unlisted, (*mcpServer).allTools)...)
	for _, p := range patterns {
		before := len(found)
		for _, t := range known {
			if matchesTool([]string{p.text}, t.name, t.Server, t.ServerTool) {
				found = append(found, t)
			}
		}
		for _, s := range unlisted {
			if s.mayHave(p.text) {
				exact := !strings.ContainsAny(p.text, globMarks)
				found = append(found, knownTool{name: p.text, priced: s.priceOfNamed(p.text) != nil || !exact && s.prices != nil})
			}
		}
		if f.hookMayHave(p.text) {
			found = append(found, knownTool{name: p.text})
		}
		if len(found) == before {
			return nil, cmp.Or(f.refuseDisabled(p), noMatch(p, slices.Compact(slices.Sorted(slices.Values(names)))))
		}
	}
	return found, nil
}

// matchesTool reports whether a pattern matches a tool's name, as models or as its server spell it.
func matchesTool(patterns []string, name, server, serverTool string) bool {
	return glob.Match(name, patterns...) || serverTool != "" && glob.Match(server+"__"+serverTool, patterns...)
}

const globMarks = `*?[\`

// checkToolReferences checks the names in prices, rules and budgets against the tools that are known so far.
func (f *File) checkToolReferences() error {
	for _, s := range f.servers {
		if err := forEach(s.prices, f.checkPrice); err != nil {
			return err
		}
	}
	return cmp.Or(forEach(f.rules, f.checkRule), forEach(f.budgets, f.checkBudget))
}

func (f *File) checkPrice(p *price) error {
	found, err := f.matchTools([]*node{p.pattern})
	if err != nil || p.formula == nil {
		return err
	}
	return p.formula.check(found)
}
