package journal

import (
	"context"
	"fmt"
	"time"
)

// A Tx gathers the events of one commit. Each is folded into Run as it is
// added, so that later steps see the earlier ones.
type Tx struct {
	*Run
	// Now is the time of all its events.
	Now time.Time

	first     int // index in Records of the first new one
	firstCall int // index in Calls of the first new one
	touched   map[string]touch
	// marksCalls means that every call of the run has changed: see [Run.markSecrets].
	marksCalls bool
	err        error
	// undo is set while events are added tentatively, and takes them back if run in reverse.
	undo []func()

	// joined are the transactions on other runs that are committed with this one.
	joined []*Tx
	// handedOn is for [Log.HandedOn].
	handedOn bool

	journal *Journal
	store   Store
	totals  map[Account]Total // as they were read
	charges charges
}

// A touch is how a call stood before the commit, and the index of its last record.
type touch struct {
	state      State
	digest     string
	confirming bool
	last       int
}

func (j *Journal) begin(r *Run) *Tx {
	return &Tx{
		Run: r, Now: j.Now(), first: len(r.Records), firstCall: len(r.Calls), touched: map[string]touch{},
		journal: j, store: j.store, totals: map[Account]Total{}, charges: charges{},
	}
}

// Join reads another run, and begins a transaction on it that is committed with this one. That
// must get at least one event.
func (tx *Tx) Join(ctx context.Context, run string) (*Tx, error) {
	l, err := tx.journal.Open(ctx, run)
	if err != nil {
		return nil, err
	}
	other := tx.journal.begin(l.Run)
	tx.joined = append(tx.joined, other)
	return other, nil
}

// Add appends events. One that the fold refuses fails the commit.
func (tx *Tx) Add(events ...Event) {
	for _, e := range events {
		tx.add(e)
	}
}

// AddToThread appends events about a thread's conversation.
func (tx *Tx) AddToThread(t *Thread, events ...Event) {
	for _, e := range events {
		e.Thread = t.ID
		tx.add(e)
	}
}

func (tx *Tx) add(e Event) {
	if tx.err != nil {
		return
	}
	e.At, e.By, e.For, e.Text, e.Note = tx.Now, Clean(e.By), Clean(e.For), Clean(e.Text), Clean(e.Note)
	e.Metadata = CleanMap(e.Metadata)
	body, err := encode(&e)
	if err != nil {
		tx.err = fmt.Errorf("encoding %s: %w", e.Type, err)
		return
	}
	if tx.undo != nil {
		tx.noteUndo(&e)
	}
	tx.marksCalls = tx.marksCalls || tx.bringsFirstSecret(&e)
	if e.Call != "" && e.Type != CallTold {
		t, again := tx.touched[e.Call]
		if c := tx.Call(e.Call); c != nil && !again {
			t.state, t.digest, t.confirming = c.State, c.Digest, c.Confirming()
		}
		t.last = len(tx.Records)
		tx.touched[e.Call] = t
	}
	tx.charges.add(tx.Call(e.Call), -1)
	tx.err = tx.push(Record{Run: tx.ID, Seq: tx.Len + 1, Body: body, Hash: chain(tx.Hash, body), event: &e})
	tx.charges.add(tx.Call(e.Call), 1)
	tx.charges.addTurn(tx.App, &e)
}

// Err returns why the commit will fail, if it will. No further event is added then.
func (tx *Tx) Err() error { return tx.err }

// StoredCalls returns calls of other runs. If the store cannot be read, the commit fails.
func (tx *Tx) StoredCalls(ctx context.Context, q Query) []Call {
	calls, err := tx.store.Calls(ctx, q)
	if err != nil && tx.err == nil {
		tx.err = err
	}
	return calls
}

// DefineTool records a tool's definition unless the run already holds it, and
// returns the terms that name it.
func (tx *Tx) DefineTool(tool Tool) Terms {
	hash := tool.Hash()
	if tx.tools[hash] == 0 {
		tx.Add(Event{Type: ToolDefined, Tool: &tool})
	}
	return Terms{Tool: tool.Name, Source: tool.Source, ToolHash: hash, ToolSeq: tx.tools[hash]}
}

// Pause lets go of a run that can do nothing until someone decides.
func (tx *Tx) Pause() { tx.PauseKeptBy(tx.Keeper) }

// PauseKeptBy is [Tx.Pause], and names the run's [Head.Keeper].
func (tx *Tx) PauseKeptBy(keeper string) {
	var first time.Time
	for c := range tx.OpenCalls() {
		first = earlier(first, c.deadline())
	}
	tx.Add(Event{Type: RunPaused, Until: first, Keeper: keeper})
}

func (tx *Tx) empty() bool { return len(tx.Records) == tx.first }

func (tx *Tx) change() Change {
	tx.Due = tx.due()
	for id, t := range tx.touched {
		c := tx.Call(id)
		if c == nil || c.Confirming() { // those who follow the feed for calls to decide are not concerned yet
			continue
		}
		if c.State != t.state || c.Digest != t.digest || t.confirming {
			tx.Records[t.last].Became = c.State
		}
	}
	change := Change{Head: tx.Head, Records: tx.Records[tx.first:], Charges: tx.charges.list()}
	for _, c := range tx.Calls[tx.firstCall:] {
		change.Added = append(change.Added, *c)
		delete(tx.touched, c.ID)
	}
	if tx.marksCalls {
		for _, c := range tx.Calls[:tx.firstCall] {
			tx.touched[c.ID] = touch{}
		}
	}
	for id := range tx.touched {
		if c := tx.Call(id); c != nil {
			change.Changed = append(change.Changed, *c)
		}
	}
	return change
}
