package signoff

import (
	"encoding/json"
	"errors"
	"fmt"

	"github.com/signoff-go/signoff/model"
)

// DefaultMaxTurns is how often a run may ask its model, unless its agent says.
const DefaultMaxTurns = 20

// An Agent is a model with instructions and tools. It holds no state, so one
// value serves any number of runs at once.
type Agent struct {
	// Name is stored with a run, which only an agent of that name can resume.
	Name string
	// Instructions are fixed when a run starts.
	Instructions string
	Model        model.Model
	Tools        []*Tool
	// MaxTurns bounds the model's turns over a whole run. A run that reaches
	// it fails, and can be resumed with a higher one. Zero means
	// [DefaultMaxTurns] for a new run, and no change for a resumed one.
	MaxTurns int
	// IndependentCalls lets a call that needs no approval run at once, even
	// after one in the same turn that asks. By default it is held until that
	// one succeeds, and skipped if it does not: no receipt without a payment.
	IndependentCalls bool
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
	case a.MaxTurns < 0:
		return nil, fmt.Errorf("agent %q: MaxTurns cannot be negative", a.Name)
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
		tools[t.Name] = t
	}
	return tools, nil
}

func (a *Agent) specs() []model.ToolSpec {
	specs := make([]model.ToolSpec, len(a.Tools))
	for i, t := range a.Tools {
		specs[i] = model.ToolSpec{Name: t.Name, Description: t.Description, Schema: json.RawMessage(t.schema)}
	}
	return specs
}
