// Package traits holds what signoff's ready-made tools tell the gate, beyond the public
// fields of a tool.
package traits

import (
	"context"

	"github.com/signoff-go/signoff/internal/mcp/connection"
)

// Traits stay with a tool through copies, wrappers, previews and prices.
type Traits struct {
	// Format1Source is the Source that format 1 stored for the tool, if that differs. Calls
	// that were stored in that format are held against it, so that their approvals stand.
	Format1Source string
	// ClassifiesErrors means that the tool says itself whenever an outcome is unknown, so
	// that the gate does not look in its errors for signs of a lost reply.
	ClassifiesErrors bool
	// Resolve returns the arguments with their paths as they really lead, past ".." and
	// symbolic links. Rules must pass both spellings. After an error, the call asks.
	Resolve func(args string) (string, error)
	// Stamp notes the state of what a call would change. It stands in when a preview gives
	// no stamp, and so it must not fail: what it could not see must count as changed later.
	Stamp func(args string) string
	// Place says where a shell would run a call that has this data. Without it, no command is known
	// only to read.
	Place func(data map[string]string) Place
	// ReadsOnly, if set, says whether a call to any other tool only reads, in place of the tool's ReadOnly.
	ReadsOnly func(args []byte) bool
	// Sandbox is that of a shell which was set up with one, and otherwise nil.
	Sandbox *Sandbox
	// Connection is the history of the tool's server, if that may keep state between calls.
	Connection *connection.History
}

// A Place is where a command line will run.
type Place struct {
	// Root is the folder that it must stay in: an absolute path with no symbolic link in it.
	Root string
	// Dir is where it starts, if not in Root.
	Dir string
	// Env is its environment.
	Env []string
	// Elsewhere means that it runs on another machine, where someone else must look at the files.
	// The line is then judged by its words alone.
	Elsewhere bool
}

// A Sandbox is what a shell says of its own.
type Sandbox struct {
	// Confines reports whether a call with these arguments runs inside it, or not at all.
	Confines func(args []byte) bool
	// Source is its part of the tool's Source, which it ends.
	Source string
	// Unavailable says why it confines no call, and what to do about that.
	Unavailable error
}

// Of returns the traits of a *signoff.Tool, to be read or set. Package signoff provides it.
var Of func(tool any) *Traits

// A Judged tool is the one whose call a policy is asked about.
type Judged struct {
	*Traits
	ReadOnly bool
}

type judgedKey struct{}

// WithJudged returns the context for a policy.
func WithJudged(ctx context.Context, tool Judged) context.Context {
	return context.WithValue(ctx, judgedKey{}, tool)
}

// JudgedFrom returns the tool of [WithJudged] or, in another context, one of which nothing is known.
func JudgedFrom(ctx context.Context) Judged {
	if tool, ok := ctx.Value(judgedKey{}).(Judged); ok {
		return tool
	}
	return Judged{Traits: new(Traits)}
}

type recordedKey struct{}

// WithRecording returns the context of an attempt, in which [AfterRecording] hands its
// functions to add.
func WithRecording(ctx context.Context, add func(func(settled bool))) context.Context {
	return context.WithValue(ctx, recordedKey{}, add)
}

// AfterRecording has f called once, when the gate has tried to record the outcome of the
// attempt that ctx belongs to. Settled means that the ledger holds a definite outcome. If
// it is false the call may be tried again, so nothing of this attempt must go on working.
//
// Outside an attempt it does nothing, and returns false.
func AfterRecording(ctx context.Context, f func(settled bool)) bool {
	add, ok := ctx.Value(recordedKey{}).(func(func(settled bool)))
	if ok {
		add(f)
	}
	return ok
}

// NoPreview stands in a preview's text ahead of the reason why there is none.
const NoPreview = "There is no preview: "

// A CannotRun error, from a preview, says that the call would only fail as things stand. It then
// goes back to the model with this error, and nobody is asked.
type CannotRun struct{ Err error }

func (e CannotRun) Error() string { return e.Err.Error() }
func (e CannotRun) Unwrap() error { return e.Err }

// A ConditionError is the failure of a rule's condition in CEL. The verdict beside it names
// every approver that the rules might have asked for.
type ConditionError struct{ Err error }

func (e ConditionError) Error() string { return e.Err.Error() }
func (e ConditionError) Unwrap() error { return e.Err }
