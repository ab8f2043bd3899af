package config

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/signoff-go/signoff"
	"github.com/signoff-go/signoff/inbox"
	"github.com/signoff-go/signoff/internal/hooktool"
	"github.com/signoff-go/signoff/internal/mcp/gateway"
	"github.com/signoff-go/signoff/internal/mcp/mcpname"
)

var remoteKind = toolKind{name: "a remote tool", requires: "remote", allows: []string{"parameters", "idempotent", "read_only", "shell"}, build: func(_ *loader, t *tool) *signoff.Tool {
	schema := t.schema
	if t.isShell && schema == nil {
		schema = json.RawMessage(remoteShellSchema)
	}
	built := signoff.NewRemoteTool(t.name, "", schema, t.approval)
	built.Idempotent, built.ReadOnly, built.Shell = t.idempotent, t.readOnly, t.isShell
	return built
}}

// remoteShellSchema admits nothing beside the command, such as variables or a folder, which could
// change what a command that a rule allows would do.
const remoteShellSchema = `{"type":"object","properties":{"command":{"type":"string"}},"required":["command"],"additionalProperties":false}`

// RemoteTools returns those that callers propose over HTTP.
func (f *File) RemoteTools() []*signoff.Tool {
	return collect(f.remoteTools(), func(t *tool) *signoff.Tool { return t.built })
}

func (f *File) remoteTools() []*tool {
	return slices.DeleteFunc(slices.Clone(f.tools), func(t *tool) bool { return t.kind != &remoteKind })
}

// Upstreams returns the servers for a gateway, and for each that cannot be one, why.
func (f *File) Upstreams() (upstreams []gateway.Upstream, leftOut []error) {
	for _, s := range f.servers {
		switch {
		case s.hosted:
			leftOut = append(leftOut, fmt.Errorf("the server %s is hosted, so its provider calls it", s.Label))
		case s.built == nil:
			leftOut = append(leftOut, s.missing.explain("the gateway"))
		default:
			upstreams = append(upstreams, gateway.Upstream{Label: s.Label, Server: s.built, Vet: func(tools []*signoff.Tool) error { return f.checkServerTools(s, tools) }})
		}
	}
	return upstreams, leftOut
}

// checkServerTools checks the tool names in the file against a server's first list of tools,
// since a misspelt rule would let its calls through.
func (f *File) checkServerTools(s *mcpServer, tools []*signoff.Tool) error {
	f.listedMu.Lock()
	defer f.listedMu.Unlock()
	if s.listed != nil {
		return nil
	}
	s.listed = append([]*signoff.Tool{}, tools...)
	if err := f.checkToolReferences(); err != nil {
		s.listed = nil
		return fmt.Errorf("%s:%w", f.givenPath, err)
	}
	return nil
}

// GatewayAgents returns the agents, which have no model, under whose names the gateway takes
// each server's calls.
func (f *File) GatewayAgents() []*signoff.Agent {
	upstreams, _ := f.Upstreams()
	var agents []*signoff.Agent
	for _, u := range upstreams {
		tools := signoff.ToolsetFunc(func(ctx context.Context, scope signoff.Scope) ([]*signoff.Tool, error) {
			tools, err := u.Server.Tools(ctx, scope)
			if err != nil {
				return nil, err
			}
			return tools, u.Vet(tools)
		})
		agents = append(agents, &signoff.Agent{Name: mcpname.AgentPrefix + u.Label, Toolsets: []signoff.Toolset{tools}})
	}
	return agents
}

// OutsideAgent returns the agent of a name under which calls come from outside, or nil.
func (f *File) OutsideAgent(name string) *signoff.Agent {
	agents := append(f.GatewayAgents(), &signoff.Agent{Name: inbox.RemoteAgent, Tools: f.RemoteTools()})
	return first(agents, func(a *signoff.Agent) bool { return a.Name == name })
}

// OutsideAgentWith returns the [File.OutsideAgent] that may have a tool, or nil.
func (f *File) OutsideAgentWith(tool string) *signoff.Agent {
	if label, _, served := strings.Cut(tool, "__"); served && f.OutsideAgent(mcpname.AgentPrefix+label) != nil {
		return f.OutsideAgent(mcpname.AgentPrefix + label)
	}
	if slices.ContainsFunc(f.RemoteTools(), func(t *signoff.Tool) bool { return t.Name == tool }) {
		return f.OutsideAgent(inbox.RemoteAgent)
	}
	return f.HookAgent(tool)
}

// DescribeOutside summarizes the tools that callers from outside can use, and starts the servers that
// no agent has. Call [File.Close] afterwards, even after an error.
func (f *File) DescribeOutside(ctx context.Context) (summary Summary, _ error) {
	summary.Tools = collect(f.remoteTools(), (*tool).summary)
	for _, s := range f.servers {
		if s.built == nil || s.listed != nil {
			continue
		}
		tools, err := s.built.Tools(ctx, signoff.Scope{})
		if err != nil {
			return summary, fmt.Errorf("%s:%w", f.givenPath, s.listingError(err))
		}
		if err := f.checkServerTools(s, tools); err != nil {
			return summary, err
		}
		for _, t := range tools {
			summary.Tools = append(summary.Tools, ToolSummary{Name: t.Name, Asks: s.asks(t.Name)})
		}
	}
	return summary, nil
}

// callers lists the names that a rule's agent can hold.
func (f *File) callers() []string {
	names := append(f.AgentNames(), inbox.RemoteAgent)
	if f.hasHook {
		names = append(names, hooktool.Agent)
	}
	for _, s := range f.servers {
		names = append(names, mcpname.AgentPrefix+s.Label)
	}
	return names
}
