package desk

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/signoff-go/signoff/internal/args"
	"github.com/signoff-go/signoff/internal/bridge"
	"github.com/signoff-go/signoff/internal/errkind"
	"github.com/signoff-go/signoff/internal/journal"
	"github.com/signoff-go/signoff/ledger"
	"github.com/signoff-go/signoff/model"
	"github.com/signoff-go/signoff/money"
)

// A Transcript is a whole run, with its chain checked and all its secrets masked.
type Transcript struct {
	RunHeader
	// Output is the answer of a run that is done, or else its error.
	Output string
	// Len counts its events.
	Len int
	// Spent is what its calls have cost or may have, or empty if that is nothing.
	Spent money.Amount
	// ModelCost and NextTry are as in a [ledger.Run].
	ModelCost money.Amount
	NextTry   time.Time

	mask Mask
	desk *Desk
	log  *journal.Run
}

// Transcript reads a run.
func (d *Desk) Transcript(ctx context.Context, id string) (*Transcript, error) {
	if err := d.CheckRun(ctx, id); err != nil {
		return nil, err
	}
	log, err := d.journal.Open(ctx, id)
	if err != nil {
		return nil, err
	}
	t := &Transcript{RunHeader: newRunHeader(&log.Head), Len: log.Len, mask: d.maskOf(log.Records), desk: d, log: log.Run}
	if log.Link != nil {
		err = t.mask.ReadRun(ctx, id)
	}
	if err := cmp.Or(err, log.LoadPast(ctx)); err != nil {
		return nil, err
	}
	t.Output = t.mask.Text(cmp.Or(log.Output, log.Error))
	t.ModelCost, t.NextTry = log.ModelCost, log.NextTry()
	var spent int64
	for _, c := range log.Calls {
		spent += c.Spent()
	}
	if spent > 0 {
		t.Spent = money.FromMicros(spent)
	}
	return t, nil
}

// TranscriptOf reads a call's run, and returns the call as the events have it.
func (d *Desk) TranscriptOf(ctx context.Context, id string) (*Transcript, Call, error) {
	stored, err := d.bounds.Call(ctx, id)
	if err != nil {
		return nil, Call{}, err
	}
	t, err := d.Transcript(ctx, stored.Run)
	if err != nil {
		return nil, Call{}, err
	}
	if t.log.Call(id) == nil {
		return nil, Call{}, errkind.Errorf(ledger.ErrDamaged, "the events of %s do not hold %s; verify the ledger", stored.Run, id)
	}
	return t, d.newCall(t.log.Call(id), t.mask.Call(bridge.Call(t.log.Call(id)))), nil
}

// Event returns the event of a number, from 1 to Len.
func (t *Transcript) Event(seq int) ledger.Event {
	e, _ := bridge.Event(&t.log.Records[seq-1]) // it has been folded
	return t.mask.Event(e)
}

// ToolOf returns the tool of a call, or "" if the gate took in no such call.
func (t *Transcript) ToolOf(call string) string {
	return cmp.Or(t.log.Call(call), &journal.Call{}).Tool
}

// Schema returns that of a call's tool, as it was when the call was made, in draft 2020-12.
func (t *Transcript) Schema(ctx context.Context, c Call) (string, error) {
	tool, err := t.desk.journal.ToolOf(ctx, t.log, c.stored)
	if err != nil {
		return "", err
	}
	if tool.Schema == `{"type":"object"}` && c.Outside { // it has none of its own
		if callers, _ := t.desk.journal.CallerSchema(ctx, t.log, c.stored); callers != nil {
			return callers.Text(), nil
		}
	}
	if compiled, err := args.Compile(tool.Schema); err == nil {
		return compiled.Text(), nil
	}
	return tool.Schema, nil // such as a hosted tool's, which is empty
}

// Reopened reports whether the gate has ever made a call ask again.
func (t *Transcript) Reopened(c Call) bool {
	return slices.ContainsFunc(t.log.Records, func(rec journal.Record) bool {
		e, _ := rec.Event() // it has been folded
		return e.Type == journal.CallReopened && e.Call == c.ID
	})
}

// Conversation returns the last messages of a call's agent, up to the one that made the call,
// and how many came before those. For the zero Call, they are the last of the whole run.
func (t *Transcript) Conversation(c Call, most int) (last []model.Message, earlier int) {
	thread := t.log.Thread(c.Parent)
	messages := thread.WithPast(thread.Messages)
	made := slices.IndexFunc(messages, func(m model.Message) bool {
		return c.ID != "" && slices.ContainsFunc(m.Calls(), func(call model.Call) bool { return call.ID == c.ID })
	})
	if made >= 0 {
		messages = messages[:made+1]
	}
	earlier = max(len(messages)-most, 0)
	for _, m := range messages[earlier:] {
		last = append(last, t.mask.Message(m))
	}
	return last, earlier
}
