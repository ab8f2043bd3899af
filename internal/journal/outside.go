package journal

import (
	"cmp"
	"context"
	"strings"
	"time"

	"github.com/signoff-go/signoff/internal/args"
	"github.com/signoff-go/signoff/internal/mcp/mcpname"
)

// Outside marks a run that has no model and one call, which came from elsewhere.
type Outside struct {
	// Requester is whom the caller says that it acts for, and Note what it tells the approver.
	Requester string `json:"requester,omitzero"`
	Note      string `json:"note,omitzero"`
	// Label is the caller's name for its agent, and Conversation its id for what the call is part of.
	Label        string `json:"label,omitzero"`
	Conversation string `json:"conversation,omitzero"`
}

// CallerSchema returns the schema that came with a call from outside, or nil.
func (j *Journal) CallerSchema(ctx context.Context, r *Run, c *Call) (*args.Schema, error) {
	records, err := j.recordsOf(ctx, r, c, 0, 1)
	if err != nil || len(records) == 0 {
		return nil, cmp.Or(err, damaged(c.Run, 1, "it is missing"))
	}
	first, err := records[0].Event()
	if err != nil || first.Start == nil || first.Start.Schema == "" {
		return nil, err
	}
	return args.Compile(first.Start.Schema)
}

// OutsideIDs returns the ids of the run and the call that a caller proposes under a key.
func OutsideIDs(app, by, key string) (run, call string) {
	run = DerivedID("run", "outside", app, by, key)
	return run, DerivedID("call", run)
}

// RemoteSource is the source of a tool that its caller runs.
const RemoteSource = "run by its caller"

// Unclaimed reports whether the call waits for its caller to run it.
func (c *Call) Unclaimed() bool { return c.Remote && c.State == Approved }

// Remote reports whether the run is one call that its caller runs, so that no process drives it.
func (r *Run) Remote() bool { return r.Outside != nil && len(r.Calls) == 1 && r.Calls[0].Remote }

// AdvanceOutsideRun does for an outside call what a model's next turn would otherwise, in the commit
// that calls for it: its run ends with it, and rests while its caller has the next move.
func (tx *Tx) AdvanceOutsideRun() {
	if tx.Outside == nil || tx.Closed() || len(tx.Calls) != 1 {
		return
	}
	switch c := tx.Calls[0]; {
	case c.Ended():
		tx.Add(Event{Type: RunFinished, Text: cmp.Or(c.Result, c.Message)})
	case c.Remote && c.State != Running && (tx.Status != StatusWaiting || !tx.Until.Equal(c.deadline())):
		tx.Add(Event{Type: RunPaused, Until: c.deadline()})
	}
}

// awaitClaim starts the time in which a call that has just been approved must be claimed.
func (c *Call) awaitClaim(since time.Time) {
	if c.ExpiresAt = (time.Time{}); c.ClaimMillis > 0 {
		c.ExpiresAt = since.Add(time.Duration(c.ClaimMillis) * time.Millisecond)
	}
}

type verbatimKey struct{}

// WithVerbatim returns a context in which a tool can [KeepVerbatim] its service's answer.
func WithVerbatim(ctx context.Context, keep func(string)) context.Context {
	return context.WithValue(ctx, verbatimKey{}, keep)
}

// KeepVerbatim has an answer stored whole beside its attempt's outcome, to be passed on.
func KeepVerbatim(ctx context.Context, answer string) {
	if keep, ok := ctx.Value(verbatimKey{}).(func(string)); ok {
		keep(Clean(answer))
	}
}

// FromGateway reports whether the call came through the MCP gateway.
func (c *Call) FromGateway() bool {
	return c.Outside != nil && strings.HasPrefix(c.Agent, mcpname.AgentPrefix)
}

// Watched is the kind of the [Item] that says, under a call's id, that a client of the
// gateway waits for it until the item is due.
const Watched = "watched"
