package expr

import (
	"sync"

	"cel.dev/cel-go/common/types"
	"cel.dev/cel-go/common/types/ref"
	"cel.dev/cel-go/interpreter"

	"github.com/signoff-go/signoff/internal/args"
	"github.com/signoff-go/signoff/ledger"
)

// Facts are what expressions can read of one call. They are not safe for concurrent use.
type Facts struct {
	variables map[string]any
	// names holds the tool's name and, if it was respelt, its server's spelling.
	names []string
	argv  *argv // nil if there is none
}

// self is the variable, which no expression can name, by which a step finds the facts.
const self = "@facts"

// About returns the facts of a call. What it lacks is an error to whatever reads it.
func About(call ledger.Call) *Facts {
	cost := types.NewErr("the call has no known cost")
	if call.Cost != "" {
		cost = parseNumber(string(call.Cost))
	}
	var requester ref.Val = types.String(call.RequestedBy)
	if call.ForOwner {
		requester = types.String(call.AgentOwner)
	}
	if call.Conversation != "" && len(call.PromptedBy) > 0 {
		requester = types.NewErr("others than its owner have spoken in the conversation, so it has no one requester")
	}
	f := &Facts{names: Tool{Name: call.Tool, Server: call.Server, ServerTool: call.ServerTool}.Names()}
	f.variables = map[string]any{
		"args": sync.OnceValue(func() ref.Val {
			object, err := args.Parse(string(call.Args))
			if err != nil {
				return types.WrapErr(err)
			}
			return valueOf(object)
		}),
		"argv": types.NewErr("the call has no argv"),
		"tool": call.Tool, "server": call.Server, "agent": call.Agent, "requester": requester,
		"reads_only": false, "cost": cost, "priced": call.Cost != "", "data": call.Data,
		self: f,
	}
	return f
}

// SetReadsOnly gives that variable, which is false at first, a function for its value. It is not
// called unless an expression reads it.
func (f *Facts) SetReadsOnly(readsOnly func() bool) {
	f.variables["reads_only"] = func() ref.Val { return types.Bool(readsOnly()) }
}

// A hook is evaluated in place of a step, which it can evaluate with next.
type hook func(facts *Facts, next func() ref.Val) ref.Val

// hooked puts a hook around the steps that have these ids.
func hooked(ids map[int64]bool, around hook) interpreter.InterpretableDecoratorV2 {
	return func(step interpreter.InterpretableV2) (interpreter.InterpretableV2, error) {
		if !ids[step.ID()] {
			return step, nil
		}
		return hookedStep{step, around}, nil
	}
}

type hookedStep struct {
	interpreter.InterpretableV2
	around hook
}

func (s hookedStep) Exec(frame *interpreter.ExecutionFrame) ref.Val {
	facts, _ := frame.ResolveName(self)
	return s.around(facts.(*Facts), func() ref.Val { return s.InterpretableV2.Exec(frame) })
}

func (s hookedStep) Eval(activation interpreter.Activation) ref.Val {
	return interpreter.EvalActivation(activation, s.Exec)
}
