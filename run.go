package signoff

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/signoff-go/signoff/internal/bridge"
	"github.com/signoff-go/signoff/internal/engine"
	"github.com/signoff-go/signoff/internal/journal"
	"github.com/signoff-go/signoff/ledger"
	"github.com/signoff-go/signoff/model"
)

// A Run is a snapshot of an agent's run. A waiting one holds no goroutine,
// socket or timer: keep it, save it with encoding/json, or drop it and find it
// again in the ledger.
//
// It is safe for concurrent use, except for the methods that change it: Decide
// and UnmarshalJSON.
type Run struct {
	snapshot engine.Snapshot
}

// state lets a run that is nil or empty read as one in which nothing happened.
func (r *Run) state() *journal.Snapshot {
	if r == nil || r.snapshot.Run == nil {
		return journal.EmptySnapshot()
	}
	return r.snapshot.Run
}

// ID returns the run's id.
func (r *Run) ID() string { return r.state().ID }

// Conversation returns the id of the run's conversation, or "" if it is in none.
func (r *Run) Conversation() string {
	if link := r.state().Link; link != nil {
		return link.ID
	}
	return ""
}

// Agent returns the name of the agent that can resume the run.
func (r *Run) Agent() string { return r.state().Agent }

// CurrentAgent returns the name of the agent that has the conversation: after a
// handoff, another than [Run.Agent].
func (r *Run) CurrentAgent() string { return r.state().Current }

// Status returns where the run stands.
func (r *Run) Status() ledger.Status { return ledger.Status(r.state().Status) }

// Waiting reports whether the run can do nothing until someone decides.
func (r *Run) Waiting() bool { return r.Status() == ledger.StatusWaiting }

// Usage returns the tokens that the whole run has used.
func (r *Run) Usage() model.Usage { return r.state().Usage }

// Calls returns every call of the run, oldest first.
func (r *Run) Calls() []Call { return publicCalls(r.state().Fold().Calls) }

// Pending returns the calls that the run waits on, at any depth, oldest first: those
// that need a decision, those that are external, and those whose outcome is unknown.
func (r *Run) Pending() []Call { return publicCalls(r.state().WaitingCalls) }

func publicCalls(stored []*journal.Call) (calls []Call) {
	for _, c := range stored {
		calls = append(calls, bridge.Call(c))
	}
	return calls
}

// Output returns the model's answer. If the run is not done, the error says
// what it waits for or why it ended.
func (r *Run) Output() (string, error) {
	switch r.Status() {
	case "":
		return "", engine.ErrEmptyRun
	case ledger.StatusDone:
		return r.state().Output, nil
	case ledger.StatusFailed:
		return "", fmt.Errorf("run %s has no output: %s", r.ID(), r.state().Error)
	case ledger.StatusWaiting:
		var calls []string
		for _, c := range r.Pending() {
			calls = append(calls, fmt.Sprintf("%s (%s, %s)", c.Tool, c.ID, c.State))
		}
		return "", fmt.Errorf("run %s has no output yet: it waits on %s", r.ID(), strings.Join(calls, ", "))
	}
	return "", fmt.Errorf("run %s has no output: it is %s", r.ID(), r.Status())
}

// Messages returns the conversation, to be given to a later [Request] as its
// History. That of a waiting run ends in calls without results. A call whose
// outcome is unknown appears with a result that says so, because a history
// could not otherwise keep it from running again.
func (r *Run) Messages() []model.Message { return engine.Messages(r.state().Fold()) }

// ApproveAll returns the given decisions, and an approval of every other call
// that needs one. If the run waits only on other kinds of call, it returns an
// approval that is refused, so that a loop which approves all ends in an error
// that says why.
func (r *Run) ApproveAll(except ...Decision) []Decision {
	decisions := slices.Clone(except)
	for _, c := range r.Pending() {
		named := func(d Decision) bool { return d.Call == c.ID || d.Call == c.ProviderID }
		if c.State == ledger.Pending && !slices.ContainsFunc(except, named) {
			decisions = append(decisions, c.Approve())
		}
	}
	if pending := r.Pending(); len(decisions) == 0 && len(pending) > 0 && r.Waiting() {
		return []Decision{{Call: pending[0].ID, Action: ledger.Approve}}
	}
	return decisions
}

// Decide records decisions, all or none, without going on, and brings r up to
// date. They go to the ledger that r came from or, if it was loaded from JSON,
// only into r, and are then saved with it.
func (r *Run) Decide(ctx context.Context, decisions ...Decision) error {
	if r.ID() == "" {
		return engine.ErrEmptyRun
	}
	return r.snapshot.Decide(ctx, decisions)
}

// MarshalJSON saves the whole run, with a version. It holds the conversation
// and every argument and result, but no code and no keys. A hash reveals
// damage, but not forgery: see [Run.Seal]. Of a [Request.Conversation] it holds only the
// run's own part, and the ledger has the rest.
//
// The JSON may be indented anew or have its keys reordered, and still loads.
func (r Run) MarshalJSON() ([]byte, error) { return r.save(nil) }

// UnmarshalJSON loads a saved run. After an error, r is as it was.
func (r *Run) UnmarshalJSON(data []byte) error { return r.load(data, nil) }

// Seal saves the run for passing through untrusted hands, under a secret key of
// at least 16 random bytes. A seal shows that nothing was changed. It hides
// nothing, and does not stop an old copy from being sent again; a ledger does.
func (r *Run) Seal(key []byte) ([]byte, error) { return r.save(append([]byte{}, key...)) }

// Unseal loads a run that [Run.Seal] saved under this key. It fails if the seal
// is absent or any part of the run has changed. It refuses a forgery before it
// decodes any event.
func Unseal(data, key []byte) (*Run, error) {
	var r Run
	if err := r.load(data, append([]byte{}, key...)); err != nil {
		return nil, err
	}
	return &r, nil
}

// In save and load, only a nil key means no seal; an empty one is an error.

func (r *Run) save(key []byte) ([]byte, error) {
	if r.snapshot.Run == nil {
		return nil, engine.ErrEmptyRun
	}
	return r.snapshot.Run.Save(key)
}

func (r *Run) load(data, key []byte) error {
	state, err := journal.Load(data, key)
	if err != nil {
		return err
	}
	private := engine.NewMemoryJournal()
	loaded, err := private.Adopt(context.Background(), state)
	if err != nil {
		return err
	}
	r.snapshot = engine.Snapshot{Run: loaded, Journal: private}
	return nil
}
