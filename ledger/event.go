package ledger

import (
	"context"
	"encoding/json"
	"iter"
	"time"

	"github.com/signoff-go/signoff/internal/journal"
	"github.com/signoff-go/signoff/model"
	"github.com/signoff-go/signoff/money"
)

// An Event is one line of a run's audit trail. Which fields are set depends on
// its type; [EventRunStarted] heads the list of types, and later versions may add more.
type Event struct {
	Run string `json:"run"`
	// Seq counts a run's events from 1.
	Seq  int       `json:"seq"`
	At   time.Time `json:"at"`
	Type string    `json:"type"`
	By   string    `json:"by,omitempty"`
	// For is the person for whom By acted: as their cover, or as their agent. Groups are those
	// under which a decision counted.
	For    string   `json:"for,omitempty"`
	Groups []string `json:"groups,omitempty"`
	// Via is the ground of an approval or a rejection: "decision", "standing",
	// "repeat" or "rule".
	Via string `json:"via,omitempty"`
	// Rule names the rule or the budget behind a request, an approval or a rejection.
	Rule string `json:"rule,omitempty"`
	// Parent is the call to an agent in whose conversation the event happened.
	Parent string `json:"parent,omitempty"`
	// Agent is the one that starts, is entered or takes over.
	Agent string `json:"agent,omitempty"`
	Call  string `json:"call,omitempty"`
	Tool  string `json:"tool,omitempty"`
	// Args are a request's arguments, or an approval's edit of them. RawArgs
	// holds a request's text when it is unusable.
	Args    json.RawMessage `json:"args,omitempty"`
	RawArgs string          `json:"raw_args,omitempty"`
	// Digest is that of the call as it was requested, shown or started.
	Digest string `json:"digest,omitempty"`
	// Attempt is the id of one entry into a tool, at its start and in all news of it.
	Attempt string `json:"attempt,omitempty"`
	// Action is a resolution's or a standing decision's, or how a hosted or agent's call ended.
	Action Action `json:"action,omitempty"`
	// Cost was quoted with a request, reserved at a start, or reported with a result.
	Cost money.Amount `json:"cost,omitempty"`
	// Text is a reason, a message, a result, an error or an output.
	Text     string          `json:"text,omitempty"`
	Note     string          `json:"note,omitempty"`
	Messages []model.Message `json:"messages,omitempty"`
	// Files came with a result.
	Files []model.File `json:"files,omitempty"`
	// Preview was shown with a request.
	Preview string `json:"preview,omitempty"`
	// Metadata came with a request or a decision.
	Metadata map[string]string `json:"metadata,omitempty"`
	// Model took the turn, and Usage counts its tokens. Its Cost is set if the model has a price.
	Model string      `json:"model,omitempty"`
	Usage model.Usage `json:"usage,omitzero"`
	// Grant is the call on which the "always" was given that decided this one.
	Grant string `json:"grant,omitempty"`
	// Charge is the one that was settled.
	Charge int `json:"charge,omitempty"`
	// Hash covers this event and all before it.
	Hash string `json:"hash"`
}

// Events yields a run's events in order or, if run is empty, those of every
// run, oldest run first. An event that cannot be read comes as an [ErrDamaged] or an
// [ErrNewer], and the rest follow; any other error is the last. It shows what is stored,
// without checking it: see [Ledger.Verify].
func (l *Ledger) Events(ctx context.Context, run string) iter.Seq2[Event, error] {
	return l.whole.Events(ctx, run)
}

// Events is [Ledger.Events] within the view.
func (v *View) Events(ctx context.Context, run string) iter.Seq2[Event, error] {
	return func(yield func(Event, error) bool) {
		for head, err := range v.heads(ctx, run, journal.Query{}) {
			var records []journal.Record
			// A damaged head may have lost the data that says whose run it is.
			if err == nil || head.Damage != nil && !v.runs.Confined() {
				records, err = v.runs.Journal.Store().Records(ctx, head.ID, 0, head.Len)
			}
			if err != nil {
				yield(Event{}, err)
				return
			}
			secrets := v.newMask(records...)
			if head.Link != nil {
				err = secrets.ReadRun(ctx, head.ID)
			}
			if err != nil {
				yield(Event{}, err)
				return
			}
			for i := range records {
				event, err := newEvent(&records[i])
				if !yield(secrets.Event(event), err) {
					return
				}
			}
		}
	}
}
