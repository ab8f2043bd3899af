package journal

import (
	"bytes"
	"context"
	"slices"
	"sync"
)

// A Snapshot is a run as it stood. It never changes, and is safe for concurrent use.
//
// Folding a run anew at each resume would make a long one quadratic, and so would copying its
// fold. So a snapshot hands its fold on to the next log of the run, unless someone has asked to
// read that. It keeps what most readers want, and can make another fold from its records.
type Snapshot struct {
	Head
	// WaitingCalls holds those that wait for someone, oldest first.
	WaitingCalls []*Call
	// Open holds the ids of the calls in open turns.
	Open []string
	// Size is that of its events, in bytes.
	Size int

	records []Record
	past    past

	mu   sync.Mutex
	fold *Run // nil once it has been handed on
	read bool // whether fold has been given to a reader
}

// EmptySnapshot returns that of a run in which nothing has happened.
func EmptySnapshot() *Snapshot { return snapshotOf(newRun(Head{})) }

func snapshotOf(r *Run) *Snapshot {
	s := &Snapshot{Head: r.Head, Size: r.size, records: slices.Clip(r.Records), past: r.past, fold: r}
	for _, c := range slices.Backward(r.Calls) {
		if len(s.WaitingCalls) == r.Waiting {
			break
		}
		if c.Waits() {
			s.WaitingCalls = append(s.WaitingCalls, new(*c))
		}
	}
	slices.Reverse(s.WaitingCalls)
	for c := range r.OpenCalls() {
		s.Open = append(s.Open, c.ID)
	}
	return s
}

// Fold returns the whole run, which the caller must not change.
func (s *Snapshot) Fold() *Run {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.fold == nil {
		s.fold = refold(s.Head, s.records, s.past)
	}
	s.read = true
	return s.fold
}

// handOn returns a fold that nobody else has.
func (s *Snapshot) handOn() *Run {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.fold == nil || s.read {
		return refold(s.Head, s.records, s.past)
	}
	fold := s.fold
	s.fold = nil
	return fold
}

// Continues reports whether the run begins with all the events of an earlier copy.
func (s *Snapshot) Continues(earlier *Head) bool { return continues(s.records, earlier) }

// maxCachedRuns is about how many bytes of events a journal keeps folded for [Journal.Reopen].
const maxCachedRuns = 8 << 20

// Snapshot returns the run as it stands, and keeps it for [Journal.Reopen] if it may go on. Neither
// the log nor its fold may be used afterwards, even to read.
func (l *Log) Snapshot() *Snapshot {
	s := snapshotOf(l.Run)
	l.Run = nil
	if s.Len > 0 && (!s.Closed() || s.IsLatest()) {
		l.journal.snapshots.put(s.ID, s, s.Size+s.past.bytes)
	}
	return s
}

// rereadEvents is how many of a remembered run's last events must still be in the store as they
// were. Those before them were checked when they were first read.
const rereadEvents = 32

// Reopen is [Journal.Open] for one who will go on with the run. If this journal remembers a
// snapshot of it, the work does not grow with what came before that.
func (j *Journal) Reopen(ctx context.Context, id string) (*Log, error) {
	if s, found := j.snapshots.take(id); found && j.stillHolds(ctx, s) {
		l := &Log{Run: s.handOn(), journal: j}
		return l, l.Sync(ctx)
	}
	return j.Open(ctx, id)
}

// stillHolds reports whether the store has a snapshot's last events. It may since have been
// damaged, pruned, or restored from a backup.
func (j *Journal) stillHolds(ctx context.Context, s *Snapshot) bool {
	after := max(s.Len-rereadEvents, 0)
	stored, err := j.store.Records(ctx, s.ID, after, s.Len)
	return err == nil && slices.EqualFunc(stored, s.records[after:], func(a, b Record) bool {
		return a.Seq == b.Seq && a.Hash == b.Hash && bytes.Equal(a.Body, b.Body)
	})
}
