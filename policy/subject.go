package policy

import (
	"context"
	"slices"

	"github.com/signoff-go/signoff"
	"github.com/signoff-go/signoff/internal/expr"
	"github.com/signoff-go/signoff/internal/traits"
)

// A subject is a call, as rules read it.
type subject struct {
	names []string
	facts *expr.Facts
	line  *commandLine // nil unless the tool is a shell
	// onlyForDenies means that no rule asks on its account.
	onlyForDenies bool
}

// subjectOf returns a call that is not known only to read.
func subjectOf(call signoff.Call) subject {
	tool := expr.Tool{Name: call.Tool, Server: call.Server, ServerTool: call.ServerTool}
	return subject{names: tool.Names(), facts: expr.About(call), line: commandLineOf(call)}
}

// A reading is all that rules make of one call.
type reading struct {
	whole subject
	// steps holds the commands of a shell's line, each as a call of its own.
	steps []step
	// implied holds the other calls that it amounts to. Those can only count against it.
	implied []subject
	// confined means that it runs in a sandbox, where expansions and redirections need no
	// question of their own.
	confined bool
}

func readingOf(ctx context.Context, call signoff.Call) reading {
	tool := traits.JudgedFrom(ctx)
	r := reading{whole: subjectOf(call), implied: impliedBy(call)}
	readsOnly := func() bool { return tool.ReadOnly }
	if tool.ReadsOnly != nil {
		readsOnly = func() bool { return tool.ReadsOnly(call.Args) }
	}
	if call.Shell {
		r.steps, readsOnly = r.whole.line.steps(ctx, call, tool)
		r.confined = tool.Sandbox != nil && tool.Sandbox.Confines(call.Args)
	}
	r.whole.facts.SetReadsOnly(readsOnly)
	if call.ForOwner {
		// The requester of an agent's call is the agent's owner, but a rule that would stop the
		// agent under its own name still does.
		call.ForOwner = false
		r.implied = append(r.implied, readingOf(ctx, call).all()...)
	}
	return r
}

// all returns every subject that a rule which denies or asks is held against.
func (r reading) all() []subject {
	all := append([]subject{r.whole}, r.implied...)
	for _, s := range r.steps {
		if s.Command != nil { // any other may not parse alone, and is judged within the whole
			all = append(all, s.subject)
		}
	}
	return all
}

// opaque reports whether the call is a shell's line that may do more than the words of its steps say.
func (r reading) opaque() bool { return r.whole.line != nil && !r.whole.line.Plain() }

// seenThrough reports whether a shell's line has no step but those that are plain or only read.
// Rules on argv have then seen all that it will run.
func (r reading) seenThrough() bool {
	return len(r.steps) > 0 && !slices.ContainsFunc(r.steps, func(s step) bool { return !s.Plain() && !s.readsOnly() })
}
