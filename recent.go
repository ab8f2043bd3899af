package signoff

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

// recentByRunner holds each runner's *recentRuns. A field would be written at first use, and
// so race with a program that copies its runner.
var recentByRunner sync.Map

func (r *Runner) recent() *recentRuns {
	key := weak.Make(r)
	runs, known := recentByRunner.Load(key)
	if !known {
		if runs, known = recentByRunner.LoadOrStore(key, &recentRuns{byID: map[string]*recentRun{}}); !known {
			runtime.AddCleanup(r, func(key weak.Pointer[Runner]) { recentByRunner.Delete(key) }, key)
		}
	}
	return runs.(*recentRuns)
}

type recentRuns struct {
	mu sync.Mutex
	// byID holds each run under its own id, and those of the calls that it was resumed at.
	byID map[string]*recentRun
	// idle lists the runs that no request is using, oldest first, and bytes is their size.
	idle  list.List
	bytes int
}

type recentRun struct {
	journal *journal.Journal
	ids     []string
	users   int
	// These are as its last request left them.
	state *journal.Run
	bytes int
	place *list.Element
}

// A visit is one request's use of a remembered run. It must be ended.
type visit struct {
	runs *recentRuns
	*recentRun
}

// visitCopy returns where a run in hand is to go on: in its own journal, or in that of another
// copy which has got as far.
func (runs *recentRuns) visitCopy(run *Run) *visit {
	var ids []string
	for c := range run.state.OpenCalls() {
		ids = append(ids, c.ID)
	}
	ids = append(ids, run.ID())
	runs.mu.Lock()
	defer runs.mu.Unlock()
	known := runs.find(ids)
	if known != nil && known.users == 0 && known.journal != run.journal && supersedes(run.state, known.state) {
		if run.state.Continues(known.state) { // so that older copies lead here too
			ids = append(ids, known.ids...)
		}
		known = nil
	}
	return runs.enter(known, run.journal, ids)
}

// supersedes reports whether a copy has something new, and going on with it would neither
// repeat nor undo anything that is known.
func supersedes(copied, known *journal.Run) bool {
	switch {
	case known.Continues(copied):
		return false
	case copied.Continues(known):
		return true
	}
	for c := range copied.OpenCalls() {
		if hasMoved(known.Call(c.ID)) {
			return false
		}
	}
	return true
}

// hasMoved reports whether a call has been decided or begun.
func hasMoved(c *journal.Call) bool {
	return c != nil && (c.State != journal.Pending && c.State != journal.Held || c.Begun())
}

// visitHistory returns where a history's unanswered calls are to go on. Unless one of them
// has moved, that is a new run, which is as the caller has written it.
func (runs *recentRuns) visitHistory(calls []model.Call) *visit {
	ids := make([]string, len(calls))
	for i, c := range calls {
		ids[i] = c.ID
	}
	runs.mu.Lock()
	defer runs.mu.Unlock()
	known := runs.find(ids)
	if known != nil && known.users == 0 && !slices.ContainsFunc(ids, func(id string) bool { return hasMoved(known.state.Call(id)) }) {
		known = nil
	}
	return runs.enter(known, journal.New(new(journal.Memory)), ids)
}

func (runs *recentRuns) find(ids []string) *recentRun {
	for _, id := range ids {
		if run := runs.byID[id]; run != nil {
			return run
		}
	}
	return nil
}

// enter begins a visit to a known run or, if that is nil, to a new one in j.
func (runs *recentRuns) enter(run *recentRun, j *journal.Journal, ids []string) *visit {
	if run == nil {
		run = &recentRun{journal: j, state: journal.Empty()}
	}
	runs.leaveIdle(run)
	run.users++
	for _, id := range ids {
		runs.alias(run, id)
	}
	return &visit{runs, run}
}

func (runs *recentRuns) alias(run *recentRun, id string) {
	if runs.byID[id] != run {
		runs.byID[id], run.ids = run, append(run.ids, id)
	}
}

func (runs *recentRuns) leaveIdle(run *recentRun) {
	if run.place != nil {
		runs.idle.Remove(run.place)
		runs.bytes, run.place = runs.bytes-run.bytes, nil
	}
}

func (runs *recentRuns) forget(run *recentRun) {
	runs.leaveIdle(run)
	for _, id := range run.ids {
		if runs.byID[id] == run { // else a later copy has taken it over
			delete(runs.byID, id)
		}
	}
}

// end notes where the request left the run, if it got as far as a log, and forgets the
// oldest others that no longer fit. It does nothing on a nil visit.
func (v *visit) end(log *journal.Log) {
	if v == nil {
		return
	}
	runs, run := v.runs, v.recentRun
	runs.mu.Lock()
	defer runs.mu.Unlock()
	if log != nil && log.Len > run.state.Len {
		run.state, run.bytes = log.Run, 0
		for _, rec := range log.Records {
			run.bytes += len(rec.Body)
		}
		runs.alias(run, log.ID)
	}
	if run.users--; run.users > 0 {
		return
	}
	run.place = runs.idle.PushBack(run)
	runs.bytes += run.bytes
	for runs.idle.Len() > maxRecentRuns || runs.bytes > maxRecentBytes && runs.idle.Len() > 1 {
		runs.forget(runs.idle.Front().Value.(*recentRun))
	}
}
