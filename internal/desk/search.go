package desk

import (
	"context"
	"errors"
	"iter"
	"slices"
	"strings"
	"time"

	"github.com/signoff-go/signoff/internal/errkind"
	"github.com/signoff-go/signoff/internal/journal"
	"github.com/signoff-go/signoff/ledger"
	"github.com/signoff-go/signoff/model"
)

// WaitingStates are those in which a call may wait for someone.
var WaitingStates = []ledger.State{ledger.Pending, ledger.External, ledger.Unknown}

// UnendedStates are those of a call that has not ended.
var UnendedStates = []ledger.State{ledger.Pending, ledger.Held, ledger.External, ledger.Approved, ledger.Running, ledger.Unknown}

// AllStates lists those, and then the endings.
var AllStates = append(slices.Clip(UnendedStates), ledger.Succeeded, ledger.Failed, ledger.Rejected, ledger.Expired, ledger.Canceled, ledger.Skipped, ledger.HandedOver)

// A Search selects calls. A zero field selects all.
type Search struct {
	States     []ledger.State
	Run, Agent string
	// Data must all be among the run's, and Flag the call's.
	Data map[string]string
	Flag Flag
	// From and Before bound when a call was requested.
	From, Before time.Time
	// ForStaff leaves out the calls that wait for their requesters to confirm them.
	ForStaff bool
	// After is the id that the list goes on from, and Newest reverses its order.
	After  string
	Newest bool

	// forOwner keeps to the calls whose requester is their agent's owner.
	forOwner bool
}

func (s Search) query(limit int) journal.Query {
	q := journal.Query{States: texts(s.States), Run: s.Run, After: s.After, Newest: s.Newest, Limit: limit, Data: s.Data, Flag: journal.Flag(s.Flag)}
	q.From, q.Before, q.ForOwner = s.From, s.Before, s.forOwner
	if s.ForStaff {
		q.Without = journal.FlagConfirming
	}
	if s.Agent != "" {
		q.Agents = []string{s.Agent}
	}
	return q
}

func (s Search) check() error {
	for _, state := range s.States {
		if !slices.Contains(AllStates, state) {
			return errkind.Errorf(ledger.ErrInvalid, "there is no state %.40q; use %s", state, strings.Join(texts(AllStates), ", "))
		}
	}
	switch {
	case !journal.Storable(s.Run) || !journal.Storable(s.Agent):
		return errkind.Errorf(ledger.ErrInvalid, "an id or a name has characters that none can have")
	case s.Flag != "" && !slices.Contains([]Flag{Contradicted, Unsettled, Confirming}, s.Flag):
		return errkind.Errorf(ledger.ErrInvalid, "there is no flag %.40q; use %s, %s or %s", s.Flag, Contradicted, Unsettled, Confirming)
	}
	return nil
}

// excludes reports whether no run that the reader sees can have this data.
func (d *Desk) excludes(data map[string]string) bool {
	for key, value := range data {
		if own, bound := d.bounds.Data[key]; bound && own != value {
			return true
		}
	}
	return false
}

// TenantFilter returns the data that a filter by tenant stands for: "acme" means the tenant
// of that name, and "team=red" any other pair. It is nil for an empty filter.
func TenantFilter(text string) map[string]string {
	text = strings.TrimSpace(text)
	if text == "" {
		return nil
	}
	if key, value, isPair := strings.Cut(text, "="); isPair {
		return map[string]string{key: value}
	}
	return map[string]string{ledger.TenantKey: text}
}

func texts[S ~string](values []S) (all []string) {
	for _, value := range values {
		all = append(all, string(value))
	}
	return all
}

// Scan yields every call that a search selects, as [Desk.Lookup] does one. It reads a batch at a time.
func (d *Desk) Scan(ctx context.Context, s Search, batch int) iter.Seq2[Call, error] {
	return func(yield func(Call, error) bool) {
		if err := s.check(); err != nil {
			yield(Call{}, err)
			return
		}
		if d.excludes(s.Data) {
			return
		}
		read := d.reader(ctx)
		for stored, err := range d.bounds.Calls(ctx, s.query(batch)) {
			var c Call
			if err == nil {
				c, err = read(stored)
				if errors.Is(err, ledger.ErrPruned) {
					continue
				}
			}
			if !yield(c, err) || err != nil {
				return
			}
		}
	}
}

const (
	// PageBytes is about how much text a page of calls holds at most.
	PageBytes = journal.BatchBytes
	// These bound the calls that a page of a search looks through. The first is to come quickly, and
	// a live queue reads it again and again; whoever asks for another is ready to wait. A call
	// counts once more for each scanUnit of its size.
	maxScannedFirst = 2000
	maxScannedLater = 20_000
	scanUnit        = 64 << 10
)

// Page returns up to limit of the calls that a search selects and that match, or fewer large
// ones, and, if there may be more, the id to go on after. A search by state leaves out overdue
// calls. Match sees each call masked, so that no search can probe a secret.
func (d *Desk) Page(ctx context.Context, s Search, limit int, match func(*ledger.Call) bool) (found []Call, next string, _ error) {
	if err := d.bounds.CheckAfter(ctx, s.After); err != nil {
		return nil, "", err
	}
	maxScanned := maxScannedFirst
	if s.After != "" {
		maxScanned = maxScannedLater
	}
	return d.page(ctx, s, limit, maxScanned, match)
}

func (d *Desk) page(ctx context.Context, s Search, limit, maxScanned int, match func(*ledger.Call) bool) (found []Call, next string, _ error) {
	var scanned, size int
	for c, err := range d.Scan(ctx, s, min(limit, 50)+1) {
		if err != nil {
			return nil, "", err
		}
		if scanned >= maxScanned {
			return found, next, nil
		}
		overdue := len(s.States) > 0 && c.stored.Overdue(d.Now())
		if !overdue && match(&c.Call) {
			if len(found) == limit || size >= PageBytes {
				return found, next, nil
			}
			found, size = append(found, c), size+c.Size
		}
		scanned, next = scanned+1+c.Size/scanUnit, c.ID
	}
	return found, "", nil
}

// CountCalls counts the calls in these states, up to a limit unless that is 0. It leaves out those
// that wait for their requesters to confirm them.
func (d *Desk) CountCalls(ctx context.Context, limit int, states ...ledger.State) (int, error) {
	return d.journal.Store().CountCalls(ctx, d.bounds.Narrow(journal.Query{States: texts(states), Limit: limit, Without: journal.FlagConfirming}))
}

// CountFlagged counts the calls that have a flag, up to a limit unless that is 0.
func (d *Desk) CountFlagged(ctx context.Context, limit int, flag Flag) (int, error) {
	return d.journal.Store().CountCalls(ctx, d.bounds.Narrow(journal.Query{Flag: journal.Flag(flag), Limit: limit}))
}

// CountRuns is [Desk.CountCalls] for runs. With no status, it counts all.
func (d *Desk) CountRuns(ctx context.Context, limit int, statuses ...ledger.Status) (int, error) {
	return d.journal.Store().CountHeads(ctx, d.bounds.Narrow(journal.Query{States: texts(statuses), Limit: limit}))
}

// A RunHeader is the part of a [ledger.Run] that takes no further read, and holds no secret.
type RunHeader struct {
	ID, App, Agent, Origin, StartedBy string
	Status                            ledger.Status
	StartedAt, UpdatedAt              time.Time
	Usage                             model.Usage
	// Outside means that the run is one call from outside.
	Outside bool
	// Conversation is the id of the one that it is part of. Continued means that a later run has that now.
	Conversation string
	Continued    bool
	AgentOwner   string
}

func newRunHeader(h *journal.Head) RunHeader {
	header := RunHeader{h.ID, h.App, h.Agent, h.Origin, h.StartedBy, ledger.Status(h.Status), h.StartedAt, h.UpdatedAt, h.Usage, h.Outside != nil, "", h.Continued, h.AgentOwner}
	if h.Link != nil {
		header.Conversation = h.Link.ID
	}
	return header
}

// ScanRuns yields every run, newest first, or only those that someone started.
func (d *Desk) ScanRuns(ctx context.Context, startedBy string) iter.Seq2[RunHeader, error] {
	return func(yield func(RunHeader, error) bool) {
		for h, err := range d.journal.Heads(ctx, d.bounds.Narrow(journal.Query{By: startedBy, Newest: true})) {
			if !yield(newRunHeader(&h), err) {
				return
			}
		}
	}
}
