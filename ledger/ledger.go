// Package ledger is the record of runs, calls and decisions, and all that a
// decider needs of it. Deciding takes no model and no tool code, so any process
// that can open the ledger can do it.
//
// [Memory] returns a ledger that lasts as long as its process. Packages sqlite
// and postgres open lasting ones.
//
// A [Ledger] shows every run as it is stored. To show calls to people, as in a chat, take a
// [View], which keeps to one app and one tenant and masks secret arguments.
package ledger

import (
	"context"
	"fmt"
	"time"

	"github.com/signoff-go/signoff/internal/journal"
	"github.com/signoff-go/signoff/internal/store/memory"
)

// Errors to match with [errors.Is]. Their texts name the run or call.
var (
	// ErrNotFound means that no run or call has the id, or that there is no
	// ledger to open.
	ErrNotFound = errNotFound()
	// ErrConflict means that a request contradicts what is recorded: the call
	// is decided otherwise, has expired, or has changed since it was shown.
	ErrConflict = errConflict()
	// ErrInvalid means that a request is malformed, as is a zero decision or
	// an edit that breaks the schema.
	ErrInvalid = errInvalid()
	// ErrForbidden means that a call's [Quorum] leaves out who decided.
	ErrForbidden = errForbidden()
	// ErrDamaged means that stored or saved events fail their checks.
	ErrDamaged = errDamaged()
	// ErrNewer means that a newer signoff wrote the events or upgraded the database.
	ErrNewer = errNewer()
	// ErrPruned means that the run or call ended and was deleted.
	ErrPruned = errPruned()
)

// These keep the name of an internal package out of the documentation.
func errNotFound() error  { return journal.ErrNotFound }
func errConflict() error  { return journal.ErrConflict }
func errInvalid() error   { return journal.ErrInvalid }
func errForbidden() error { return journal.ErrForbidden }
func errDamaged() error   { return journal.ErrDamaged }
func errNewer() error     { return journal.ErrNewer }
func errPruned() error    { return journal.ErrPruned }

// A Ledger holds runs. It is safe for concurrent use.
type Ledger struct {
	journal *journal.Journal
	// whole is the view that has every run, and masks nothing.
	whole View
}

// Memory returns an empty ledger that lasts as long as its process.
func Memory() *Ledger { return newLedger(journal.New(new(memory.Store))) }

// Close releases the ledger's database.
func (l *Ledger) Close() error { return l.journal.Store().Close() }

// Call returns one call.
func (l *Ledger) Call(ctx context.Context, id string) (Call, error) { return l.whole.Call(ctx, id) }

// Calls lists calls, oldest first.
func (l *Ledger) Calls(ctx context.Context, f Filter) ([]Call, error) {
	return l.whole.Calls(ctx, f)
}

// Pending lists the calls that wait for someone, oldest first: those that are
// unknown, or pending or external and not past their deadline.
func (l *Ledger) Pending(ctx context.Context, f Filter) ([]Call, error) {
	return l.whole.Pending(ctx, f)
}

// Run returns one run.
func (l *Ledger) Run(ctx context.Context, id string) (Run, error) { return l.whole.Run(ctx, id) }

// Runs lists runs, oldest first.
func (l *Ledger) Runs(ctx context.Context, f Filter) ([]Run, error) {
	return l.whole.Runs(ctx, f)
}

// Decide records all the decisions, which may be on several runs, or none.
// Nothing runs until a resume or a worker. Repeating a decision succeeds;
// contradicting one is an [ErrConflict] that names who made it.
func (l *Ledger) Decide(ctx context.Context, decisions ...Decision) error {
	plain := make([]journal.Decision, len(decisions))
	for i, d := range decisions {
		plain[i] = d.stored()
	}
	return l.journal.Decide(ctx, plain...)
}

// Cancel ends a run for good and closes its open calls; by names who did it. A
// tool that is running is not interrupted, and its call is unknown until its
// result comes. Canceling again succeeds.
func (l *Ledger) Cancel(ctx context.Context, run, by string) error {
	return l.journal.Cancel(ctx, run, by)
}

// Requeue has a worker go on at once with a run that has failed, or that waits to be tried again
// after an error; by names who asked. For a run that is ready or running it does nothing.
func (l *Ledger) Requeue(ctx context.Context, run, by string) error {
	return l.journal.Requeue(ctx, run, by)
}

// Sweep records what the passing of time has done: overdue calls expire, are reminded of or
// escalate, and the runs of dead processes are released, with their running calls unknown.
// Workers and notifiers sweep, and decisions and resumes check their own run. Call it before
// listing if no worker is up and the list must be current.
func (l *Ledger) Sweep(ctx context.Context) error { return l.journal.Sweep(ctx) }

// Verify checks a run's hash chain, and that the run and calls which the ledger
// shows are what its events add up to. An [ErrDamaged] names the first damaged
// event.
func (l *Ledger) Verify(ctx context.Context, run string) error { return l.journal.Verify(ctx, run) }

// A Report is what [Ledger.VerifyAll] found.
type Report struct {
	// Runs is how many runs were checked, damaged ones included.
	Runs     int
	Problems []Problem
}

// A Problem is one piece of damage.
type Problem struct {
	// Run is the id to give to [Ledger.Discard]. It is empty for a budget's total.
	Run string
	// Err says what is wrong, and matches [ErrDamaged].
	Err error
}

// VerifyAll verifies every run of every app. It also looks for events and calls
// whose run is missing, and for a budget's total that is below what the ledger's
// calls hold. A total may be higher, since pruning gives nothing back. It reads
// one snapshot, so others may write and prune meanwhile.
//
// The error is nil only if the ledger is sound. It matches [ErrNewer] if some runs could
// not be checked, and else [ErrDamaged] if the report lists problems. Any other error means that the check did not finish.
func (l *Ledger) VerifyAll(ctx context.Context) (Report, error) {
	var report Report
	var err error
	report.Runs, err = l.journal.VerifyAll(ctx, func(run string, damage error) {
		report.Problems = append(report.Problems, Problem{Run: run, Err: damage})
	})
	if err != nil || len(report.Problems) == 0 {
		return report, err
	}
	err = report.Problems[0].Err
	if len(report.Problems) > 1 {
		err = fmt.Errorf("the ledger has %d problems; the first: %w", len(report.Problems), err)
	}
	return report, err
}

// Prune deletes the done and canceled runs that last changed before a time, and
// returns how many. It spares runs with an unknown call, an unsettled charge, or a
// conflict that nobody has acknowledged. It keeps the ids of
// what it deletes, so that no copy, history or key can start it again.
func (l *Ledger) Prune(ctx context.Context, before time.Time) (int, error) {
	return l.journal.Prune(ctx, nil, before)
}

// PruneApp is [Ledger.Prune] for the runs of one app. The empty name is an app
// like any other.
func (l *Ledger) PruneApp(ctx context.Context, app string, before time.Time) (int, error) {
	return l.journal.Prune(ctx, &app, before)
}

// Discard deletes a damaged run, which can be neither resumed nor canceled, and
// keeps its ids as [Ledger.Prune] does. It also deletes the events and calls
// of a run that is missing. A sound run is an [ErrConflict].
func (l *Ledger) Discard(ctx context.Context, run string) error { return l.journal.Discard(ctx, run) }
