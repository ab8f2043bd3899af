package config

import (
	"slices"
	"strings"

	"github.com/signoff-go/signoff"
	"github.com/signoff-go/signoff/internal/expr"
	"github.com/signoff-go/signoff/internal/hooktool"
	"github.com/signoff-go/signoff/policy"
)

func (l *loader) readHook(n *node) error {
	if n.kind != mapping && n.kind != null || len(n.children) > 0 {
		return n.errorf("hook takes no settings; write hook: {}, and say under rules what may run")
	}
	l.file.hasHook = true
	return nil
}

// checkHook refuses names that would make it unclear whose a call is.
func (f *File) checkHook() error {
	if !f.hasHook {
		return nil
	}
	if a := f.agentNamed(hooktool.Agent); a != nil {
		return a.at.errorf("with hook in the file, %q is the agent of coding agents' calls; rename this one", a.Name)
	}
	for _, t := range f.remoteTools() {
		if hooktool.Has(t.name) {
			return t.at.errorf("with hook in the file, %q names a tool of coding agents; rename this remote tool, or remove it", t.name)
		}
	}
	return nil
}

// HasHook reports whether the file takes coding agents' calls.
func (f *File) HasHook() bool { return f.hasHook }

// HookTool returns the coding agents' tool of a name, or nil.
func (f *File) HookTool(name string) *signoff.Tool {
	if !f.hasHook {
		return nil
	}
	return hooktool.Find(name)
}

// HookAgent returns the agent of coding agents' calls, with the one tool of a name, or nil. Their
// tools cannot all be listed, since any server's is one.
func (f *File) HookAgent(tool string) *signoff.Agent {
	found := f.HookTool(tool)
	if found == nil {
		return nil
	}
	return &signoff.Agent{Name: hooktool.Agent, Tools: []*signoff.Tool{found}}
}

// isHookCall tells a coding agent's call from one to a tool of the file that has the same name.
func isHookCall(call signoff.Call) bool { return call.Outside && call.Agent == hooktool.Agent }

// hookToolNames lists the tools that all coding agents share, if the file takes their calls.
func (f *File) hookToolNames() []string {
	if !f.hasHook {
		return nil
	}
	return hooktool.Names()
}

func (f *File) knownHookTools() []knownTool {
	return collect(f.hookToolNames(), func(name string) knownTool {
		return knownTool{Tool: expr.Tool{Name: name, Schema: hooktool.Schema(name), Shell: name == hooktool.Shell}, name: name}
	})
}

// hookMayHave reports whether a pattern may match a tool of a server that only a coding agent knows.
// For a server of the file's own, a name that matches nothing stays a mistake.
func (f *File) hookMayHave(pattern string) bool {
	isOfFile := slices.ContainsFunc(f.servers, func(s *mcpServer) bool { return strings.HasPrefix(pattern, s.prefix()) })
	return f.hasHook && !isOfFile && (pattern == "*" || strings.Contains(pattern, "__"))
}

// withHook returns the file's rules as they judge coding agents' calls too.
func (f *File) withHook(rules signoff.Policy) signoff.Policy {
	if !f.hasHook || rules == nil {
		return rules
	}
	// A rule on every tool, such as one on the folder, judges a search itself.
	guardsReads := slices.ContainsFunc(f.rules, func(r *rule) bool {
		judgesPath := r.when != nil && r.when.Reads("args")
		return r.Then != policy.Allow && r.mayMatch(hooktool.Read) && (judgesPath || !r.mayMatch(hooktool.Search))
	})
	return hooktool.Policy(rules, guardsReads)
}
