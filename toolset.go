package signoff

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"

	"github.com/signoff-go/signoff/internal/journal"
	"github.com/signoff-go/signoff/model"
)

// A Toolset gives an agent tools that are not known beforehand: a server's, or
// those that a search has found. They pass the same gate as any others.
type Toolset interface {
	// Tools is called before a run starts, before each of the model's turns, and
	// when a run is resumed, perhaps in another process. It must not return an agent
	// or a handoff. An error fails the run, which can be resumed.
	Tools(context.Context, Scope) ([]*Tool, error)
}

// ToolsetFunc makes a [Toolset] of a function.
type ToolsetFunc func(context.Context, Scope) ([]*Tool, error)

// Tools calls f.
func (f ToolsetFunc) Tools(ctx context.Context, scope Scope) ([]*Tool, error) { return f(ctx, scope) }

// A Scope says whom a [Toolset]'s tools are for.
type Scope struct {
	Run, Agent string
	// Data is the run's [Request.Data].
	Data map[string]string
	// Messages is the agent's conversation so far, and must not be changed. Tools
	// that follow from it alone are the same after a restart.
	Messages []model.Message
}

func scopeOf(r *journal.Run, t *journal.Thread) Scope {
	return Scope{Run: r.ID, Agent: t.Agent, Data: maps.Clone(r.Data), Messages: slices.Clip(t.Messages)}
}

// A kit is an agent with the tools that it has at one time. It never changes.
type kit struct {
	agent *Agent
	list  []*Tool
	tools map[string]*Tool
	// stateful holds one tool of each server that may keep state between calls.
	stateful []*Tool
}

func newKit(a *Agent, list []*Tool) (*kit, error) {
	k := &kit{agent: a, list: list, tools: make(map[string]*Tool, len(list))}
	for i, t := range list {
		if t == nil {
			return nil, fmt.Errorf("agent %q: tool %d is nil", a.Name, i)
		}
		if err := t.check(); err != nil {
			return nil, fmt.Errorf("agent %q: tool %q: %w", a.Name, t.Name, err)
		}
		if k.tools[t.Name] != nil {
			return nil, fmt.Errorf("agent %q has two tools named %q; rename one", a.Name, t.Name)
		}
		if t.Name == answerTool && a.Output != nil {
			return nil, fmt.Errorf("agent %q: its Output takes the name %q; rename the tool", a.Name, t.Name)
		}
		k.tools[t.Name] = t
		sameServer := func(o *Tool) bool { return o.traits.Connection == t.traits.Connection }
		if t.traits.Connection != nil && !slices.ContainsFunc(k.stateful, sameServer) {
			k.stateful = append(k.stateful, t)
		}
	}
	return k, nil
}

// current returns the agent's kit with what its toolsets hold now.
func (k *kit) current(ctx context.Context, scope Scope) (*kit, error) {
	a := k.agent
	if len(a.Toolsets) == 0 {
		return k, nil
	}
	list := slices.Clone(a.Tools)
	for _, set := range a.Toolsets {
		tools, err := guard(func() ([]*Tool, error) { return set.Tools(ctx, scope) })
		if err != nil {
			return nil, fmt.Errorf("listing the tools of agent %q: %w", a.Name, err)
		}
		if i := slices.IndexFunc(tools, func(t *Tool) bool { return t != nil && t.agent != nil }); i >= 0 {
			return nil, fmt.Errorf("agent %q: a toolset holds %q, which leads to an agent; put that in Agent.Tools", a.Name, tools[i].Name)
		}
		list = append(list, tools...)
	}
	return newKit(a, list)
}

// toolOf returns the tool that a recorded call names, or nil.
func (k *kit) toolOf(c *journal.Call) *Tool { return k.find(c.Terms) }

func (k *kit) find(named journal.Terms) *Tool {
	if named.Hosted {
		return k.agent.hostedTool(named)
	}
	return k.tools[named.Tool]
}

// naming returns the terms that say which tool a model's call is to.
func naming(m model.Call) journal.Terms {
	if m.Hosted {
		return journal.Terms{Tool: hostedPrefix(m.Server) + m.Name, Hosted: true, Server: m.Server}
	}
	return journal.Terms{Tool: m.Name}
}

func (k *kit) specs() []model.ToolSpec {
	specs := make([]model.ToolSpec, len(k.list))
	for i, t := range k.list {
		specs[i] = model.ToolSpec{Name: t.Name, Description: t.Description, Schema: t.Schema()}
	}
	if k.agent.Output != nil {
		specs = append(specs, k.agent.Output.spec())
	}
	return specs
}

// kitOf returns a thread's tools, or nil if its toolsets have yet to be asked.
func (g *gate) kitOf(t *journal.Thread) *kit {
	own := g.crew[t.Agent]
	if own == nil || len(own.agent.Toolsets) == 0 {
		return own
	}
	if listed := g.listed[t.ID]; listed != nil && listed.agent == own.agent {
		return listed
	}
	return nil
}

// equip asks the toolsets of every thread that has calls to see to.
func (g *gate) equip(ctx context.Context, r *journal.Run) (err error) {
	if err := g.crew.holds(r); err != nil {
		return err
	}
	for t := range r.Threads() {
		if len(t.Open) > 0 && g.kitOf(t) == nil {
			if g.listed[t.ID], err = g.crew[t.Agent].current(ctx, scopeOf(r, t)); err != nil {
				return err
			}
		}
	}
	return nil
}

// tryToolsets finds a server that cannot be reached before a new run is recorded. It
// also notes the tools' secrets, for the calls that never meet the gate: those in a
// history, or in a turn that was cut off.
func (d *drive) tryToolsets(ctx context.Context, req Request) error {
	ctx, cancel := d.until(ctx)
	defer cancel()
	d.secrets = map[string][]string{}
	for name, k := range d.gate.crew {
		k, err := k.current(ctx, Scope{Run: d.log.ID, Agent: name, Data: maps.Clone(req.Data)})
		if err != nil {
			return cmp.Or(d.halted(ctx), err)
		}
		for _, t := range k.list {
			if secrets := t.secrets(); len(secrets) > 0 {
				d.secrets[t.Name] = append(d.secrets[t.Name], secrets...)
			}
		}
	}
	return nil
}
