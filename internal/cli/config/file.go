// Package config turns signoff.yaml into agents. It has no approval logic of
// its own.
package config

import (
	"bytes"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/signoff-go/signoff"
	"github.com/signoff-go/signoff/inbox"
	"github.com/signoff-go/signoff/internal/hooktool"
	"github.com/signoff-go/signoff/internal/mcp/mcpname"
	"github.com/signoff-go/signoff/internal/spelling"
	"github.com/signoff-go/signoff/ledger"
)

// A File is a valid signoff.yaml, with the environment as [Load] found it.
type File struct {
	// Path is absolute, with symbolic links resolved.
	Path string
	// LinkPath is absolute too, but keeps the symbolic links, which a deploy may move.
	LinkPath string
	// App is the file's app key, or else Path.
	App string
	// Lease is zero unless the file sets it.
	Lease time.Duration

	// Version identifies what the file says, whatever its comments and layout.
	Version string
	// Watch follows later edits of the file.
	Watch *Watch

	givenPath    string // the path as the user wrote it, for messages
	namesApp     bool
	setupVersion string // as Version, less the rules and the budgets
	agents       []*agent
	tools        []*tool
	servers      []*mcpServer
	disabled     []string // the labels of servers
	warnings     []error
	rules        []*rule
	budgets      []*budget
	modelPrices  []*modelPrice
	listedMu     sync.Mutex
	policy       signoff.Policy
	signIn       *signIn
	mentions     []mention
	hasHook      bool

	channels        []*channel
	channelsMissing missingVars
}

// A Summary describes an agent to a person.
type Summary struct {
	// Model is spelt as in the file.
	Model string
	Tools []ToolSummary
}

// A ToolSummary names a tool, and says whether its calls wait for approval.
type ToolSummary struct {
	Name string
	Asks bool
}

// AgentNames lists the agents in the file's order.
func (f *File) AgentNames() []string {
	return collect(f.agents, func(a *agent) string { return a.Name })
}

// Agent returns the named agent or, for "", the only one. It must not be
// changed. Ask [File.Missing] before running it.
func (f *File) Agent(name string) (*signoff.Agent, error) {
	a, err := f.chooseAgent(name)
	if err != nil {
		return nil, err
	}
	return &a.Agent, nil
}

// Missing returns an error that names each environment variable that is unset, and
// needed by the agent or one that it leads to. It finds the agent as [File.Agent] does.
func (f *File) Missing(agent string) error {
	a, err := f.chooseAgent(agent)
	if err != nil {
		return err
	}
	for _, a := range a.reachable(nil) {
		missing := slices.Clone(a.missing)
		for _, t := range a.tools {
			missing = append(missing, t.missing...)
		}
		for _, s := range a.selections {
			missing = append(missing, s.missing...)
		}
		if err := missing.explainFor(a.Name); err != nil {
			return err
		}
	}
	return nil
}

// Runner returns a new runner with the file's app, rules, prices and budgets.
func (f *File) Runner(l *ledger.Ledger) *signoff.Runner {
	book := f.rulebook()
	return &signoff.Runner{
		Ledger: l, App: f.App, Origin: f.Path, Lease: f.Lease,
		Policy: book.Policy, Prices: book.Prices, Budgets: book.Budgets, RejectionText: f.rejectionText,
	}
}

// HostOf returns the label of the hosted server that a tool's name is of, or "".
func (f *File) HostOf(tool string) string {
	for _, s := range f.servers {
		if s.hosted && strings.HasPrefix(tool, s.prefix()) {
			return s.Label
		}
	}
	return ""
}

func (f *File) rejectionText(call signoff.Call) string {
	if a := f.agentNamed(call.Agent); a != nil {
		return a.rejection
	}
	return ""
}

// Describe summarizes an agent, with the tools of its servers if they are connected.
// It returns the zero Summary where [File.Agent] returns an error.
func (f *File) Describe(agent string) Summary {
	a, err := f.chooseAgent(agent)
	if err != nil {
		return Summary{}
	}
	summary := Summary{Model: a.model.text, Tools: collect(a.tools, (*tool).summary)}
	summary.Tools = append(summary.Tools, a.served...)
	for _, s := range a.selections {
		if s.built != nil {
			continue
		}
		summary.Tools = append(summary.Tools, ToolSummary{Name: s.allTools(), Asks: s.Approval == signoff.AlwaysAsk})
		for _, name := range slices.Concat(s.Always, s.Never) {
			summary.Tools = append(summary.Tools, ToolSummary{Name: s.toolName(name), Asks: s.asks(s.toolName(name))})
		}
	}
	return summary
}

func (f *File) agentNamed(name string) *agent {
	return first(f.agents, func(a *agent) bool { return a.Name == name })
}

func (f *File) chooseAgent(name string) (*agent, error) {
	if a := f.agentNamed(name); a != nil {
		return a, nil
	}
	names := f.AgentNames()
	switch {
	case len(names) == 0:
		return nil, errors.New(f.givenPath + " has no agents; add one under agents")
	case name != "":
		return nil, fmt.Errorf("%s has no agent %q; %sits agents are %s", f.givenPath, name, spelling.Guess(name, names), strings.Join(names, ", "))
	case len(names) > 1:
		return nil, fmt.Errorf("%s has several agents (%s); choose one with --agent", f.givenPath, strings.Join(names, ", "))
	}
	return f.agents[0], nil
}

// MayHaveSecretArgs reports whether a tool of the file, or of a server that is connected,
// may have a secret argument.
func (f *File) MayHaveSecretArgs() bool {
	all := collect(f.tools, func(t *tool) *signoff.Tool { return t.built })
	for _, s := range f.servers {
		all = append(all, s.listed...)
	}
	return slices.ContainsFunc(all, func(t *signoff.Tool) bool {
		return t != nil && (len(t.SecretArgs) > 0 || bytes.Contains(t.Schema(), []byte(`"writeOnly"`)))
	})
}

// An Outline is what tells a file from another project's, after it has been moved or copied.
// Ledgers store it as JSON.
type Outline struct {
	// NamesApp means that the file has the key app.
	NamesApp bool `json:"named,omitempty"`
	// Agents include those under which calls come through the gateway, or over HTTP.
	Agents  []string `json:"agents,omitempty"`
	Tools   []string `json:"tools,omitempty"`
	Servers []string `json:"servers,omitempty"`
	Budgets []string `json:"budgets,omitempty"`
}

// Outline returns the file's outline.
func (f *File) Outline() Outline {
	o := Outline{NamesApp: f.namesApp, Agents: f.AgentNames(), Tools: toolNames(f.tools)}
	for _, s := range f.servers {
		o.Servers = append(o.Servers, s.Label)
		o.Agents = append(o.Agents, mcpname.AgentPrefix+s.Label)
	}
	if f.hasHook {
		o.Agents = append(o.Agents, hooktool.Agent)
	}
	// With nothing else to serve, a file is for calls over HTTP, even if it defines no tool.
	if len(f.RemoteTools()) > 0 || len(o.Agents) == 0 {
		o.Agents = append(o.Agents, inbox.RemoteAgent)
	}
	o.Budgets = collect(f.budgets, func(b *budget) string { return b.Name })
	return o
}
