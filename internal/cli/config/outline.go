package config

import (
	"github.com/signoff-go/signoff/inbox"
	"github.com/signoff-go/signoff/internal/mcp/mcpname"
)

// An Outline is what tells a file from another project's, after it has been moved or copied.
type Outline struct {
	// NamesApp means that the file has the key app.
	NamesApp bool
	// Given is the absolute path that the file was loaded by, with its symbolic links.
	Given string
	// Agents include those under which calls come through the gateway, or over HTTP.
	Agents, Tools, Servers, Budgets []string
}

// Outline returns the file's outline.
func (f *File) Outline() Outline {
	o := Outline{NamesApp: f.namesApp(), Given: f.watched, Agents: f.AgentNames()}
	for _, t := range f.tools {
		o.Tools = append(o.Tools, t.name)
	}
	for _, s := range f.servers {
		o.Servers = append(o.Servers, s.Label)
		o.Agents = append(o.Agents, mcpname.AgentPrefix+s.Label)
	}
	// With nothing else to serve, a file is for calls over HTTP, even if it defines no tool.
	if len(f.RemoteTools()) > 0 || len(o.Agents) == 0 {
		o.Agents = append(o.Agents, inbox.RemoteAgent)
	}
	for _, b := range f.budgets {
		o.Budgets = append(o.Budgets, b.Name)
	}
	return o
}

// namesApp has to look at the file if its app is its path, since the key may say just that.
func (f *File) namesApp() bool {
	if f.App != f.Path {
		return true
	}
	root, err := parse(f.content)
	return err == nil && root.get("app") != nil
}
