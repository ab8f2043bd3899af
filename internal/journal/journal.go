package journal

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"time"
)

// A Journal reads and changes the runs in a [Store].
type Journal struct {
	store Store

	mu       sync.Mutex
	watchers map[string]map[chan struct{}]bool // by run; "" watches for ready runs
	tail     tail

	pasts     cache[*cachedPast] // by conversation
	snapshots cache[*Snapshot]   // by run

	idOnce sync.Once
	id     string
}

// New returns a journal over store.
func New(store Store) *Journal {
	return &Journal{store: store, pasts: cache[*cachedPast]{limit: maxCachedPasts}, snapshots: cache[*Snapshot]{limit: maxCachedRuns}}
}

// Store returns the journal's store, for reading.
func (j *Journal) Store() Store { return j.store }

// Now returns the time by the store's clock. Every deadline in a ledger goes by that.
func (j *Journal) Now() time.Time { return j.store.Now() }

// LocalTime returns the time by this machine's clock, as precisely as stores keep it.
func LocalTime() time.Time { return time.Now().UTC().Truncate(time.Microsecond) }

// storeTimeout bounds a write, which no caller's context interrupts: a commit
// cut short is one whose fate is unknown.
const storeTimeout = 30 * time.Second

// commit stores the changes. When the store reports a failure it looks whether
// they landed all the same: the hash of a change's last event covers all
// before it, attempt ids included.
func (j *Journal) commit(ctx context.Context, changes ...Change) error {
	err := detached(ctx, func(ctx context.Context) error { return j.store.Commit(ctx, changes...) })
	refused := errors.Is(err, ErrBehind) || errors.Is(err, ErrOver) || errors.Is(err, ErrPruned) || errors.Is(err, ErrNewer)
	if refused {
		return err
	}
	if err != nil && !j.landed(ctx, changes[0].Head) {
		return &StoreError{err}
	}
	j.notify(anyRun)
	for _, change := range changes {
		j.notify(change.Head.ID)
		if change.Head.Status == StatusReady {
			j.notify("")
		}
	}
	return nil
}

// landed reports whether the store holds the event that a head ends with.
func (j *Journal) landed(ctx context.Context, head Head) bool {
	var records []Record
	err := detached(ctx, func(ctx context.Context) (err error) {
		records, err = j.store.Records(ctx, head.ID, head.Len-1, head.Len)
		return err
	})
	return err == nil && len(records) == 1 && records[0].Hash == head.Hash
}

// detached runs f to its end even if ctx ends, within storeTimeout.
func detached(ctx context.Context, f func(context.Context) error) error {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), storeTimeout)
	defer cancel()
	return f(ctx)
}

// A StoreError is a write that the store could not do, or did not confirm.
type StoreError struct{ Err error }

func (e *StoreError) Error() string {
	return fmt.Sprintf("the ledger could not be written: %v; what it had confirmed is safe, so mend the cause and try again", e.Err)
}

func (e *StoreError) Unwrap() error { return e.Err }

// Watch returns a channel that gets a value after this journal changes the
// run, or makes any run ready if run is empty. Other processes' changes are
// found by polling. Call stop when done.
func (j *Journal) Watch(run string) (changed <-chan struct{}, stop func()) {
	ch := make(chan struct{}, 1)
	j.mu.Lock()
	defer j.mu.Unlock()
	if j.watchers == nil {
		j.watchers = map[string]map[chan struct{}]bool{}
	}
	if j.watchers[run] == nil {
		j.watchers[run] = map[chan struct{}]bool{}
	}
	j.watchers[run][ch] = true
	return ch, func() {
		j.mu.Lock()
		defer j.mu.Unlock()
		delete(j.watchers[run], ch)
		if len(j.watchers[run]) == 0 {
			delete(j.watchers, run)
		}
	}
}

func (j *Journal) notify(run string) {
	j.mu.Lock()
	defer j.mu.Unlock()
	for ch := range j.watchers[run] {
		select {
		case ch <- struct{}{}:
		default:
		}
	}
}
