package engine

import (
	"container/list"
	"runtime"
	"slices"
	"sync"
	"weak"

	"github.com/signoff-go/signoff/internal/journal"
	"github.com/signoff-go/signoff/model"
)

// A runner without a ledger remembers the runs that it has lately resumed, so that a second
// copy of one, as from a double click, joins the first and does not pay again.
const (
	maxRecentRuns  = 1000
	maxRecentBytes = 32 << 20
)

// recentByRunner holds each runner's *Recent, under a weak pointer. A field of the runner would
// be written at first use, and so race with a program that copies it.
var recentByRunner sync.Map

// RecentOf returns the runs that a runner remembers. They are forgotten with it.
func RecentOf[Runner any](runner *Runner) *Recent {
	key := weak.Make(runner)
	runs, known := recentByRunner.LoadOrStore(key, new(Recent))
	if !known {
		runtime.AddCleanup(runner, func(key weak.Pointer[Runner]) { recentByRunner.Delete(key) }, key)
	}
	return runs.(*Recent)
}

// Recent holds those runs. The zero value is empty and ready.
type Recent struct {
	mu sync.Mutex
	// byID holds each run under its own id, and those of the calls that it has paused at.
	byID map[string]*recentRun
	// idle lists the runs that no request is using, oldest first, and bytes is their size.
	idle  list.List
	bytes int
}

// A recentRun is a run, or a series of runs that each went on from the history of the last.
type recentRun struct {
	journal *journal.Journal
	ids     []string
	users   int
	// movedEarlier holds the calls that were decided or begun in the journals that it had before.
	movedEarlier map[string]bool

	// These are as its last request left them.
	state   *journal.Snapshot
	lineage lineage
	// bytes is its part of [Recent.bytes], while it has a place among the idle.
	bytes int
	place *list.Element
}

// moveTo gives the run another journal, which holds state.
func (run *recentRun) moveTo(j *journal.Journal, state *journal.Snapshot) {
	for _, c := range run.state.Fold().Calls {
		if hasMoved(c) {
			run.movedEarlier[c.ID] = true
		}
	}
	run.journal, run.state = j, state
}

// leftBehind reports whether a call has moved, but not in the present journal.
func (run *recentRun) leftBehind(call string) bool {
	return run.movedEarlier[call] && run.state.Fold().Call(call) == nil
}

// A checkout is one request's use of a remembered run. It must be ended.
type checkout struct {
	runs    *Recent
	run     *recentRun
	journal *journal.Journal
	// stale means that the request brings a call which the journal has left behind.
	stale bool
}

// checkOutNew remembers a run that is about to start.
func (runs *Recent) checkOutNew(j *journal.Journal) *checkout {
	runs.mu.Lock()
	defer runs.mu.Unlock()
	return runs.enter(nil, j, nil)
}

// checkOutCopy returns where a run in hand is to go on: in its own journal, or in that of another
// copy which has got as far.
func (runs *Recent) checkOutCopy(copied *Snapshot) *checkout {
	ids := append(slices.Clip(copied.Run.Open), copied.Run.ID)
	runs.mu.Lock()
	defer runs.mu.Unlock()
	known := runs.find(ids)
	idle := known != nil && known.users == 0
	if idle && known.journal != copied.Journal && !slices.ContainsFunc(ids, known.leftBehind) && supersedes(copied.Run, known.state) {
		known.moveTo(copied.Journal, copied.Run)
	}
	return runs.enter(known, copied.Journal, ids)
}

// supersedes reports whether a copy has something new, and going on with it would neither
// repeat nor undo anything that is known.
func supersedes(copied, known *journal.Snapshot) bool {
	switch {
	case known.Continues(&copied.Head):
		return false
	case copied.Continues(&known.Head):
		return true
	}
	return !slices.ContainsFunc(copied.Open, func(id string) bool { return hasMoved(known.Fold().Call(id)) })
}

// hasMoved reports whether a call has been decided or begun.
func hasMoved(c *journal.Call) bool {
	return c != nil && (c.State != journal.Pending && c.State != journal.Held || c.Begun())
}

// checkOutHistory returns where a history's unanswered calls are to go on. Unless one of them
// has moved, that is a new run, which is as the caller has written it.
func (runs *Recent) checkOutHistory(calls []model.Call) *checkout {
	ids := make([]string, len(calls))
	for i, c := range calls {
		ids[i] = c.ID
	}
	runs.mu.Lock()
	defer runs.mu.Unlock()
	known := runs.find(ids)
	fresh := NewMemoryJournal()
	moved := func(id string) bool { return known.movedEarlier[id] || hasMoved(known.state.Fold().Call(id)) }
	if known != nil && known.users == 0 && !slices.ContainsFunc(ids, moved) {
		known.moveTo(fresh, journal.EmptySnapshot())
	}
	return runs.enter(known, fresh, ids)
}

// lineageAt returns that of a remembered run.
func (runs *Recent) lineageAt(id string) (lineage, error) {
	runs.mu.Lock()
	defer runs.mu.Unlock()
	if run := runs.byID[id]; run != nil {
		return run.lineage, nil
	}
	return lineage{}, journal.NotFound(id)
}

func (runs *Recent) find(ids []string) *recentRun {
	for _, id := range ids {
		if run := runs.byID[id]; run != nil {
			return run
		}
	}
	return nil
}

// enter begins the checkout of a known run or, if that is nil, of a new one in j.
func (runs *Recent) enter(run *recentRun, j *journal.Journal, ids []string) *checkout {
	if run == nil {
		run = &recentRun{journal: j, state: journal.EmptySnapshot(), movedEarlier: map[string]bool{}}
	}
	runs.leaveIdle(run)
	run.users++
	for _, id := range ids {
		runs.alias(run, id)
	}
	return &checkout{runs, run, run.journal, slices.ContainsFunc(ids, run.leftBehind)}
}

func (runs *Recent) alias(run *recentRun, id string) {
	if runs.byID[id] != run {
		put(&runs.byID, id, run)
		run.ids = append(run.ids, id)
	}
}

func (runs *Recent) leaveIdle(run *recentRun) {
	if run.place != nil {
		runs.idle.Remove(run.place)
		runs.bytes, run.place = runs.bytes-run.bytes, nil
	}
}

func (runs *Recent) forget(run *recentRun) {
	runs.leaveIdle(run)
	for _, id := range run.ids {
		if runs.byID[id] == run { // else a later copy has taken it over
			delete(runs.byID, id)
		}
	}
}

// note records where the request has left the run. It does nothing on a nil checkout.
func (c *checkout) note(state *journal.Snapshot, l lineage) {
	if c == nil {
		return
	}
	runs, run := c.runs, c.run
	runs.mu.Lock()
	defer runs.mu.Unlock()
	if state.Len < run.state.Len {
		return
	}
	run.state, run.lineage = state, l
	runs.alias(run, state.ID)
	for _, call := range state.Open {
		runs.alias(run, call)
	}
}

// end gives the run back, and forgets the oldest others that no longer fit. It does nothing on
// a nil checkout.
func (c *checkout) end() {
	if c == nil {
		return
	}
	runs, run := c.runs, c.run
	runs.mu.Lock()
	defer runs.mu.Unlock()
	run.users--
	if run.users > 0 {
		return
	}
	run.place, run.bytes = runs.idle.PushBack(run), run.state.Size
	runs.bytes += run.bytes
	for runs.idle.Len() > maxRecentRuns || runs.bytes > maxRecentBytes && runs.idle.Len() > 1 {
		runs.forget(runs.idle.Front().Value.(*recentRun))
	}
}
