package ledger

import (
	"cmp"
	"context"
	"errors"
	"iter"
	"slices"
	"time"

	"github.com/signoff-go/signoff/internal/errkind"
	"github.com/signoff-go/signoff/internal/journal"
)

// A Scope says what a [View] shows. The zero value is the narrowest: the runs of the
// default app that have no data.
type Scope struct {
	// App is the app whose runs it shows. With no App, AllApps shows those of every app.
	App     string
	AllApps bool
	// Data confines it to the runs whose data has all these pairs, such as a tenant. With no
	// Data it shows only the runs that have none, unless AllRuns is set.
	Data    map[string]string
	AllRuns bool
	// Budgets names those that stay in [Call.Budgets] where the view leaves out some of an
	// app's runs. Any other would tell of their spending, and stays only if the call does not fit.
	Budgets []string
	// Reveal leaves secret arguments unmasked.
	Reveal bool
}

// A View is a part of a ledger, as it may be shown to a person. It reads and decides as a
// [Ledger] does, with three differences:
//
//   - A run or a call outside its [Scope] is an [ErrNotFound], to read or to decide on. A
//     [Filter] that names another app, or other data, is an [ErrForbidden].
//   - Secret arguments read "[secret]", as does text that repeats them word for word, anywhere
//     in their run.
//   - An edit that leaves such a mask in place keeps the secret value.
//
// It is safe for concurrent use.
type View struct {
	runs    journal.View
	budgets []string
	reveal  bool
}

// View returns the part of the ledger that is within a scope.
func (l *Ledger) View(s Scope) *View {
	runs := journal.View{Journal: l.journal, Data: journal.CleanMap(s.Data), NoData: len(s.Data) == 0 && !s.AllRuns}
	if s.App != "" || !s.AllApps {
		runs.App = new(journal.Clean(s.App))
	}
	return &View{runs: runs, budgets: slices.Clone(s.Budgets), reveal: s.Reveal}
}

// wholeView is what a [Ledger] reads through. Its caller may show a call to any one tenant, and so
// [Call.Repeats] names no other's.
func wholeView(j *journal.Journal) View {
	return View{runs: journal.View{Journal: j, TwinsShareData: true}, reveal: true}
}

// Call is [Ledger.Call] within the view.
func (v *View) Call(ctx context.Context, id string) (Call, error) {
	stored, err := v.runs.Call(ctx, id)
	if err != nil {
		return Call{}, err
	}
	secrets := v.newMask()
	if err := secrets.ReadRun(ctx, stored.Run); err != nil {
		return Call{}, err
	}
	call, err := v.withRepeats(ctx, &stored)
	return secrets.Call(call), err
}

func (v *View) withRepeats(ctx context.Context, stored *journal.Call) (call Call, err error) {
	call = newCall(stored)
	call.Repeats, err = v.runs.Repeats(ctx, stored)
	return call, err
}

// Similar returns the id of a recent call that a call from outside may be a reworded retry of, or "".
func (v *View) Similar(ctx context.Context, id string) (string, error) {
	stored, err := v.runs.Call(ctx, id)
	if err != nil || stored.Outside == nil {
		return "", err
	}
	similar, err := v.runs.Similar(ctx, &stored)
	if similar == nil {
		return "", err
	}
	return similar.ID, nil
}

// Calls is [Ledger.Calls] within the view.
func (v *View) Calls(ctx context.Context, f Filter) ([]Call, error) {
	if len(f.Statuses) > 0 {
		return nil, errkind.Errorf(ErrInvalid, "Filter.Statuses selects runs; select calls with Filter.States")
	}
	return v.maskedCalls(ctx, f, time.Time{})
}

// Pending is [Ledger.Pending] within the view.
func (v *View) Pending(ctx context.Context, f Filter) ([]Call, error) {
	if len(f.States)+len(f.Statuses) > 0 {
		return nil, errkind.Errorf(ErrInvalid, "Pending takes no Filter.States or Statuses; use Calls or Runs")
	}
	f.States = waitingStates
	return v.maskedCalls(ctx, f, v.runs.Journal.Now())
}

var waitingStates = []State{Pending, External, Unknown}

// maskedCalls leaves out the calls that are overdue by now, which none is by the zero time.
func (v *View) maskedCalls(ctx context.Context, f Filter, now time.Time) ([]Call, error) {
	mask := v.masker(ctx)
	q, err := v.query(ctx, f)
	if err != nil {
		return nil, err
	}
	calls := []Call{}
	for {
		stored, err := v.runs.Journal.Store().Calls(ctx, q)
		if err != nil {
			return nil, err
		}
		for i := range stored {
			q.After = stored[i].ID
			if stored[i].Overdue(now) {
				continue
			}
			call, err := v.withRepeats(ctx, &stored[i])
			if err == nil {
				call, err = mask(&stored[i], call)
			}
			if errors.Is(err, ErrPruned) {
				continue
			}
			if err != nil {
				return nil, err
			}
			calls = append(calls, call)
		}
		if q.Limit == 0 || len(stored) < q.Limit || len(calls) == f.Limit {
			return calls, nil
		}
		q.Limit = f.Limit - len(calls)
	}
}

// Run is [Ledger.Run] within the view.
func (v *View) Run(ctx context.Context, id string) (Run, error) {
	head, err := v.runs.Head(ctx, id)
	if err != nil {
		return Run{}, err
	}
	return v.summary(ctx, head)
}

// Runs is [Ledger.Runs] within the view.
func (v *View) Runs(ctx context.Context, f Filter) ([]Run, error) {
	if f.Run != "" || len(f.States) > 0 {
		return nil, errkind.Errorf(ErrInvalid, "Filter.Run and States select calls; select runs with Filter.IDPrefix and Statuses")
	}
	q, err := v.query(ctx, f)
	if err != nil {
		return nil, err
	}
	heads, err := v.runs.Journal.Store().Heads(ctx, q)
	runs := []Run{}
	for _, head := range heads {
		run, err := v.summary(ctx, head)
		if err == nil {
			runs = append(runs, run)
		} else if !errors.Is(err, ErrPruned) {
			return nil, err
		}
	}
	return runs, err
}

// heads yields one run or, if run is empty, all that match.
func (v *View) heads(ctx context.Context, run string, q journal.Query) iter.Seq2[journal.Head, error] {
	if run == "" {
		return v.runs.Journal.Heads(ctx, v.runs.Narrow(q))
	}
	return func(yield func(journal.Head, error) bool) { yield(v.runs.Head(ctx, run)) }
}

// Cancel is [Ledger.Cancel] within the view.
func (v *View) Cancel(ctx context.Context, run, by string) error {
	if _, err := v.runs.Head(ctx, run); err != nil {
		return err
	}
	return v.runs.Journal.Cancel(ctx, run, by)
}

// Requeue is [Ledger.Requeue] within the view.
func (v *View) Requeue(ctx context.Context, run, by string) error {
	if _, err := v.runs.Head(ctx, run); err != nil {
		return err
	}
	return v.runs.Journal.Requeue(ctx, run, by)
}

// Decide is [Ledger.Decide] within the view.
func (v *View) Decide(ctx context.Context, decisions ...Decision) error {
	secrets := v.newMask()
	restored := make([]journal.Decision, len(decisions))
	for i, d := range decisions {
		stored, err := v.runs.Call(ctx, d.Call)
		if err == nil {
			d, err = secrets.Restore(d, newCall(&stored))
		}
		if err := cmp.Or(err, v.checkFreed(d)); err != nil {
			return err
		}
		restored[i] = d.stored()
	}
	return secrets.Error(v.runs.Journal.Decide(ctx, restored...)) // a schema's complaint quotes values
}
