package signoff

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"

	"github.com/signoff-go/signoff/internal/journal"
	"github.com/signoff-go/signoff/model"
)

const (
	defaultMaxTurns    = 20
	defaultMaxParallel = 16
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
	// Output, if set, makes the answer a value of a type: see [NewOutput].
	Output *Output

	// These bound a whole run: the model's turns, the calls that it makes, and
	// its input and output tokens together. A run that reaches one fails with
	// [ErrLimit], and can be resumed with a higher one. Zero leaves a resumed
	// run's as it was; for a new run it means no bound, or 20 turns.
	MaxTurns, MaxCalls, MaxTokens int
	// MaxParallel bounds the tools that a run has running at once. With 1, calls
	// that are free to run do so in the model's order. The default is 16.
	MaxParallel int
	// IndependentCalls lets a call that needs no approval run at once, even
	// after one in the same turn that asks. By default it is held until that
	// one succeeds, and skipped if it does not: no receipt without a payment.
	IndependentCalls bool

	// GuardInput sees each new message from the user. If it returns an error,
	// the request fails with [ErrGuardrail] and nothing of it is recorded.
	GuardInput func(context.Context, model.Message) error
	// GuardOutput sees the answer, before anyone else does. If it returns an
	// error, the run fails with [ErrGuardrail], and a resume asks the model again.
	GuardOutput func(ctx context.Context, output string) error
	// GuardCall sees each usable call before anyone is asked, and again before it
	// starts. If it returns an error, the call is denied and the model reads why.
	// Like a [Rule], it must have no effects.
	GuardCall func(context.Context, Call) error
}

// Check reports the first mistake in the agent or its tools. Every run does so
// too; call it to find out at start-up.
func (a *Agent) Check() error {
	_, err := a.toolsByName()
	return err
}

func (a *Agent) toolsByName() (map[string]*Tool, error) {
	switch {
	case a == nil:
		return nil, errors.New("the agent is nil")
	case min(a.MaxTurns, a.MaxCalls, a.MaxTokens, a.MaxParallel, a.Settings.MaxOutputTokens) < 0:
		return nil, fmt.Errorf("agent %q: MaxTurns, MaxCalls, MaxTokens, MaxParallel and MaxOutputTokens cannot be negative", a.Name)
	case a.Output.check() != nil:
		return nil, fmt.Errorf("agent %q: its Output: %w", a.Name, a.Output.check())
	}
	tools := make(map[string]*Tool, len(a.Tools))
	for i, t := range a.Tools {
		if t == nil {
			return nil, fmt.Errorf("agent %q: tool %d is nil", a.Name, i)
		}
		if err := t.check(); err != nil {
			return nil, fmt.Errorf("agent %q: tool %q: %w", a.Name, t.Name, err)
		}
		if tools[t.Name] != nil {
			return nil, fmt.Errorf("agent %q has two tools named %q; rename one", a.Name, t.Name)
		}
		if t.Name == answerTool && a.Output != nil {
			return nil, fmt.Errorf("agent %q: its Output takes the name %q; rename the tool", a.Name, t.Name)
		}
		tools[t.Name] = t
	}
	return tools, nil
}

func (a *Agent) specs() []model.ToolSpec {
	specs := make([]model.ToolSpec, len(a.Tools))
	for i, t := range a.Tools {
		specs[i] = model.ToolSpec{Name: t.Name, Description: t.Description, Schema: json.RawMessage(t.schema)}
	}
	if a.Output != nil {
		specs = append(specs, a.Output.spec())
	}
	return specs
}

func (a *Agent) instructions(ctx context.Context, data map[string]string) (string, error) {
	if a.InstructionsFor == nil {
		return journal.Clean(a.Instructions), nil
	}
	more, err := guard(func() (string, error) { return a.InstructionsFor(ctx, maps.Clone(data)) })
	if err != nil {
		return "", fmt.Errorf("computing the instructions of agent %q: %w", a.Name, err)
	}
	if a.Instructions != "" && more != "" {
		more = "\n\n" + more
	}
	return journal.Clean(a.Instructions + more), nil
}
