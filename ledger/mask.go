package ledger

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"slices"

	"github.com/signoff-go/signoff/internal/args"
	"github.com/signoff-go/signoff/internal/errkind"
	"github.com/signoff-go/signoff/internal/journal"
	"github.com/signoff-go/signoff/internal/secretargs"
	"github.com/signoff-go/signoff/model"
	"github.com/signoff-go/signoff/money"
)

// A mask takes the secrets that it knows out of what a view shows. It learns a call's own
// from the call. Its exported methods are those of desk.Mask.
type mask struct {
	secretargs.Set
	view *View
}

// newMask returns a mask that knows the secrets in these records of one run.
func (v *View) newMask(records ...journal.Record) *mask {
	m := &mask{view: v}
	m.ForRequester = v.runs.By != ""
	if !v.reveal && len(records) > 0 {
		m.LearnRecords(records)
	}
	return m
}

// ReadRun learns every secret that a run has had, before any edit and after. Call it after
// reading what is to be shown, so that it knows every secret in that.
func (m *mask) ReadRun(ctx context.Context, run string) error {
	if m.view.reveal {
		return nil
	}
	store := m.view.runs.Journal.Store()
	if err := m.LearnStored(ctx, store, run); err != nil {
		return err
	}
	// A run that was pruned meanwhile seems to have had no secrets.
	if _, err := store.Head(ctx, run); errors.Is(err, ErrPruned) {
		return err
	}
	return nil
}

// masker returns a function that masks the calls of a list, each with the secrets of its whole run.
// It is quickest if a run's calls come together.
func (v *View) masker(ctx context.Context) func(*journal.Call, Call) (Call, error) {
	var run, conversation string
	var secrets *mask
	return func(stored *journal.Call, call Call) (Call, error) {
		mayRepeatSecret := stored.RunHasSecrets || len(stored.SecretArgs) > 0
		if !mayRepeatSecret {
			return v.newMask().Call(call), nil
		}
		// The run is looked at anew each time, since this call may have been read after the last.
		key := journal.ConversationKey(stored.App, stored.Conversation)
		sameConversation := stored.Conversation != "" && key == conversation
		if stored.Run != run && !sameConversation {
			secrets = v.newMask()
		}
		run, conversation = stored.Run, key
		if err := secrets.ReadRun(ctx, run); err != nil {
			return Call{}, err
		}
		return secrets.Call(call), nil
	}
}

// Call returns a call as it may be shown. Its other arguments stay as they are even if
// they repeat a secret, or a model could hide a command by making it a password too.
func (m *mask) Call(c Call) Call {
	if m.view.runs.Confined() {
		c.Budgets = slices.DeleteFunc(slices.Clone(c.Budgets), func(b money.Balance) bool {
			return !b.Over && !slices.Contains(m.view.budgets, b.Budget)
		})
	}
	if m.view.reveal {
		return c
	}
	unmasked := string(c.Args)
	switch {
	case c.Args == nil:
	case c.Edited:
		c.Args = json.RawMessage(m.LearnEdit(c.ID, string(c.Args), c.SecretArgs))
	default:
		c.Args = json.RawMessage(m.Learn(string(c.Args), c.SecretArgs))
	}
	if c.ProposedArgs != nil {
		c.ProposedArgs = json.RawMessage(m.Learn(string(c.ProposedArgs), c.SecretArgs))
	}
	if string(c.Args) != unmasked { // a part of a secret would not be known as one
		c.Marked = nil
	}
	c.RawArgs = m.Learn(c.RawArgs, c.SecretArgs)
	c.Trail = slices.Clone(c.Trail)
	for i, act := range c.Trail {
		c.Trail[i].Message, c.Trail[i].Note = m.TextOf(c.ID, act.Message), m.TextOf(c.ID, act.Note)
	}
	for _, text := range []*string{&c.Reason, &c.Preview, &c.Stamp, &c.Message, &c.Note, &c.Job, &c.RequestNote, &c.Result, &c.Conflict, &c.ConfirmReason} {
		*text = m.TextOf(c.ID, *text)
	}
	if string(c.ResultJSON) != c.Result { // it holds a secret
		c.ResultJSON = nil
	}
	if len(c.SecretArgs) > 0 {
		c.IdempotencyKey = "" // a hash of the arguments, from which a short secret could be guessed
	}
	c.Metadata, c.DecisionMetadata = m.pairs(c.Metadata), m.pairs(c.DecisionMetadata)
	return c
}

// Run returns a run's summary as it may be shown.
func (m *mask) Run(run Run) Run {
	pending := make([]Call, len(run.Pending))
	for i, call := range run.Pending {
		pending[i] = m.Call(call)
	}
	run.Pending, run.Output, run.Error = pending, m.Said(run.Output), m.Text(run.Error)
	return run
}

// Event returns an event of the run as it may be shown.
func (m *mask) Event(e Event) Event {
	if m.view.reveal {
		return e
	}
	tool := cmp.Or(e.Tool, m.ToolOf(e.Call))
	if e.Args != nil {
		e.Args = json.RawMessage(m.Args(tool, string(e.Args)))
	}
	if string(e.Args) == args.Hidden { // which is not JSON
		e.Args, e.RawArgs = nil, args.Hidden
	}
	e.RawArgs = m.Args(tool, e.RawArgs)
	e.Text, e.Note, e.Preview, e.Metadata = m.Text(e.Text), m.Text(e.Note), m.Text(e.Preview), m.pairs(e.Metadata)
	var messages []model.Message
	for _, message := range e.Messages {
		messages = append(messages, m.Message(message))
	}
	e.Messages = messages
	return e
}

func (m *mask) pairs(all map[string]string) map[string]string {
	if all == nil {
		return nil
	}
	masked := make(map[string]string, len(all))
	for key, value := range all {
		masked[key] = m.Text(value)
	}
	return masked
}

// Restore returns a decision on a call with the secrets that its edit left masked put back.
// The mask learns the old and the new ones, since a refusal of the edit may quote them.
func (m *mask) Restore(d Decision, c Call) (Decision, error) {
	if len(d.Args) == 0 || len(c.SecretArgs) == 0 {
		return d, nil
	}
	original := cmp.Or(string(c.Args), c.RawArgs)
	restored, err := args.Unmask(string(d.Args), original, c.SecretArgs)
	if err != nil {
		return d, errkind.Errorf(ErrInvalid, "cannot edit %s: %v", c.ID, err)
	}
	m.Learn(original, c.SecretArgs)
	m.Learn(restored, c.SecretArgs)
	d.Args = json.RawMessage(restored)
	if d.Digest == "" && len(c.Quorums) == 0 {
		d.Digest = c.Digest // the secrets are those of this version of the call
	}
	return d, nil
}

// Error returns an error that matches what err does, with its text masked.
func (m *mask) Error(err error) error {
	if err == nil {
		return nil
	}
	return errkind.Errorf(err, "%s", m.Text(err.Error()))
}
