package signoff

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/signoff-go/signoff/internal/engine"
	"github.com/signoff-go/signoff/internal/gate"
	"github.com/signoff-go/signoff/internal/journal"
	"github.com/signoff-go/signoff/model"
)

// An Agent is a model with instructions and tools. It holds no state, so one
// value serves any number of runs at once.
type Agent struct {
	// Name is stored with a run, which only an agent of that name can resume.
	Name string
	// Instructions are fixed when a run starts.
	Instructions string
	// InstructionsFor is given the new run's [Request.Data], and what it returns
	// follows Instructions. It is not called again on a resume.
	InstructionsFor func(ctx context.Context, data map[string]string) (string, error)
	Model           model.Model
	Settings        model.Settings
	Tools           []*Tool
	// Toolsets add tools that can change during a run.
	Toolsets []Toolset
	// Hosted are MCP servers that the model's provider calls.
	Hosted []HostedServer
	// Output, if set, makes the answer a value of a type: see [NewOutput].
	Output *Output

	// These bound a whole run: the model's turns, the calls that it makes, and
	// its input and output tokens together. A run that reaches one fails with
	// [ErrLimit], and can be resumed with a higher one. Zero means 20 turns, and
	// no bound on calls or tokens; on a resume, it keeps the bound that the run has.
	// An agent that is called as a tool counts towards the run's, and its own
	// bound that one call, which fails if it reaches them.
	//
	// A turn that would pass MaxCalls is kept, but none of its calls runs. MaxTokens is checked before
	// each turn, so the last turn may overshoot it.
	MaxTurns, MaxCalls, MaxTokens int
	// MaxParallel bounds the tools that a run has running at once. With 1, calls
	// that are free to run do so in the model's order. The default is 16.
	MaxParallel int
	// MaxHistory is about how many bytes of the conversation the model is sent. Past that, it is
	// shortened: old results first, then by a summary. The ledger keeps it whole. By default that
	// happens only when the provider says that the model's context window is full.
	MaxHistory int
	// IndependentCalls lets a call that needs no approval run at once, even
	// after one in the same turn that asks. By default it is held until that
	// one succeeds, and skipped if it does not: no receipt without a payment.
	IndependentCalls bool

	// GuardInput sees each new message from the user. If it returns an error,
	// the request fails with [ErrGuardrail] and nothing of it is recorded.
	GuardInput func(context.Context, model.Message) error
	// GuardOutput sees the answer, before anyone else does. If it returns an
	// error, the run fails with [ErrGuardrail], and a resume asks the model again.
	//
	// The refused turn stays in the audit trail, but not in the conversation. With a GuardOutput, text
	// is streamed only after it has passed. Text beside a call is not an answer, and is not checked. A
	// guardrail that panics refuses.
	GuardOutput func(ctx context.Context, output string) error
	// GuardCall sees each usable call before anyone is asked, and again before it
	// starts. If it returns an error, the call is denied and the model reads why.
	// Like a [Rule], it must have no effects.
	GuardCall func(context.Context, Call) error
}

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

// Check reports the first mistake in the agent, its tools or the agents that they
// lead to. Every run does so too; call it to find out at start-up. It does not
// ask toolsets.
func (a *Agent) Check() error {
	_, err := a.compile()
	return err
}

// compile checks the agent and those that it leads to, and returns them as the engine takes them.
func (a *Agent) compile() (*engine.Agents, error) {
	var compiled []*engine.Agent
	for found := []*Agent{a}; len(compiled) < len(found); {
		agent := found[len(compiled)]
		c, err := agent.compileAlone()
		if err != nil {
			return nil, err
		}
		if slices.ContainsFunc(compiled, func(other *engine.Agent) bool { return other.Name == c.Name }) {
			return nil, fmt.Errorf("two agents are named %q; rename one", agent.Name)
		}
		compiled = append(compiled, c)
		for _, t := range agent.Tools {
			if t.agent != nil && !slices.Contains(found, t.agent) {
				found = append(found, t.agent)
			}
		}
	}
	return engine.NewAgents(compiled...), nil
}

func (a *Agent) compileAlone() (*engine.Agent, error) {
	if err := a.check(); err != nil {
		return nil, err
	}
	tools, err := a.compileTools(a.Tools)
	c := &engine.Agent{
		Agent: gate.Agent{
			Name: journal.Clean(a.Name), Instructions: journal.Clean(a.Instructions), IndependentCalls: a.IndependentCalls,
			Limits: journal.Limits{Turns: a.MaxTurns, Calls: a.MaxCalls, Tokens: a.MaxTokens},
		},
		List: tools, Model: a.Model, Settings: a.Settings, MaxParallel: a.MaxParallel, MaxHistory: a.MaxHistory,
		InstructionsFor: a.InstructionsFor, GuardInput: a.GuardInput, GuardOutput: a.GuardOutput, GuardCall: a.GuardCall,
	}
	if len(a.Toolsets) > 0 {
		c.ListTools = a.listTools
	}
	if a.Output != nil {
		c.ReadAnswer, c.AnswerSpec, c.AnswerAttempts = a.Output.read, a.Output.spec(), cmp.Or(a.Output.Attempts, 3)
	}
	for _, s := range a.Hosted {
		forGate, forModel := s.compile()
		c.Hosted, c.Servers = append(c.Hosted, forGate), append(c.Servers, forModel)
	}
	return c, err
}

func (a *Agent) check() error {
	switch {
	case a == nil:
		return errors.New("the agent is nil")
	case min(a.MaxTurns, a.MaxCalls, a.MaxTokens, a.MaxParallel, a.MaxHistory, a.Settings.MaxOutputTokens) < 0:
		return fmt.Errorf("agent %q: MaxTurns, MaxCalls, MaxTokens, MaxParallel, MaxHistory and MaxOutputTokens cannot be negative", a.Name)
	case a.Output.check() != nil:
		return fmt.Errorf("agent %q: its Output: %w", a.Name, a.Output.check())
	case slices.ContainsFunc(a.Toolsets, func(s Toolset) bool { return s == nil }):
		return fmt.Errorf("agent %q has a toolset that is nil", a.Name)
	}
	if err := checkModelPrice(a.Model); err != nil {
		return fmt.Errorf("agent %q: %w", a.Name, err)
	}
	for i, s := range a.Hosted {
		if err := s.check(a.Hosted[:i]); err != nil {
			return fmt.Errorf("agent %q: hosted server %q: %w", a.Name, s.Label, err)
		}
	}
	return nil
}

func (a *Agent) compileTools(tools []*Tool) ([]*engine.Tool, error) {
	compiled, named := make([]*engine.Tool, len(tools)), make(map[string]bool, len(tools))
	for i, t := range tools {
		if t == nil {
			return nil, fmt.Errorf("agent %q: tool %d is nil", a.Name, i)
		}
		err := t.check()
		switch {
		case err != nil:
			return nil, fmt.Errorf("agent %q: tool %q: %w", a.Name, t.Name, err)
		case named[t.Name]:
			return nil, fmt.Errorf("agent %q has two tools named %q; rename one", a.Name, t.Name)
		case t.Name == gate.AnswerTool && a.Output != nil:
			return nil, fmt.Errorf("agent %q: its Output takes the name %q; rename the tool", a.Name, t.Name)
		case t.code.Kind == gate.Remote{} && a.Model != nil:
			return nil, fmt.Errorf("agent %q: the tool %q is remote, and only for calls from outside; make it an external tool", a.Name, t.Name)
		case t.agent != nil && (t.agent.Name == "" || t.agent.Model == nil):
			return nil, fmt.Errorf("agent %q: the agent of the tool %q needs a Name and a Model", a.Name, t.Name)
		}
		compiled[i], named[t.Name] = t.compile(), true
	}
	return compiled, nil
}

// listTools returns the agent's own tools, and those that its toolsets hold now.
func (a *Agent) listTools(ctx context.Context, scope engine.Scope) ([]*engine.Tool, error) {
	all := slices.Clone(a.Tools)
	for _, set := range a.Toolsets {
		tools, err := engine.Safely(func() ([]*Tool, error) { return set.Tools(ctx, Scope(scope)) })
		if err != nil {
			return nil, fmt.Errorf("listing the tools of agent %q: %w", a.Name, err)
		}
		if i := slices.IndexFunc(tools, func(t *Tool) bool { return t != nil && t.agent != nil }); i >= 0 {
			return nil, fmt.Errorf("agent %q: a toolset holds %q, which leads to an agent; put that in Agent.Tools", a.Name, tools[i].Name)
		}
		all = append(all, tools...)
	}
	return a.compileTools(all)
}
