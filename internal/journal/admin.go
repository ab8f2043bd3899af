package journal

import (
	"cmp"
	"context"
	"errors"
	"time"
)

// Cancel ends a run and closes its open calls. A running attempt is not
// interrupted: its call is unknown until its result comes.
func (j *Journal) Cancel(ctx context.Context, run, by string) error {
	return j.cancel(ctx, run, by, func(*Tx) error { return nil })
}

// Withdraw cancels the run of a call from outside, unless that has started.
func (j *Journal) Withdraw(ctx context.Context, run, by string) error {
	return j.cancel(ctx, run, by, func(tx *Tx) error {
		if tx.Outside == nil {
			return Errorf(ErrConflict, "only a call from outside can be canceled by itself; reject this one, or cancel %s", run)
		}
		if c := tx.Calls[0]; c.State != Pending && c.State != Approved && c.State != Canceled {
			return Errorf(ErrConflict, "cannot cancel %s: only a call that has not started can be, and its state is %s", c.ID, c.State)
		}
		return nil
	})
}

func (j *Journal) cancel(ctx context.Context, run, by string, allowed func(*Tx) error) error {
	l, err := j.Open(ctx, run)
	if err != nil {
		return err
	}
	by = cmp.Or(by, Anonymous)
	return l.Update(ctx, func(tx *Tx) error {
		if err := allowed(tx); err != nil {
			return err
		}
		switch tx.Status {
		case StatusCanceled:
			return nil
		case StatusDone:
			return Errorf(ErrConflict, "cannot cancel %s: it is already done", run)
		}
		tx.Expire()
		tx.LoseRunning("its run was canceled while it was running")
		for c := range tx.OpenCalls() {
			if !c.Ended() && c.State != Unknown {
				tx.Add(Event{Type: CallCanceled, Call: c.ID, By: by})
			}
		}
		tx.Add(Event{Type: RunCanceled, By: by})
		return nil
	})
}

// Prune deletes the done and canceled runs that last changed before a time and
// hold no unknown call, and returns how many there were. A nil app means all.
func (j *Journal) Prune(ctx context.Context, app *string, before time.Time) (int, error) {
	type victim struct {
		id     string
		length int
	}
	var victims []victim // gathered first: a list cannot go on from a pruned run
	for head, err := range j.Heads(ctx, Query{App: app, States: []string{string(StatusDone), string(StatusCanceled)}}) {
		if err != nil {
			return 0, err
		}
		if head.Damage == nil && head.Unknown == 0 && head.UpdatedAt.Before(before) {
			victims = append(victims, victim{head.ID, head.Len})
		}
	}
	pruned := 0
	for _, v := range victims {
		if err := j.store.Prune(ctx, v.id, v.length); err == nil {
			pruned++
		} else if !errors.Is(err, ErrBehind) {
			return pruned, err
		}
	}
	return pruned, nil
}

// Discard deletes a run as Prune does, whatever its status, if it is damaged.
// That includes events and calls whose run is missing.
func (j *Journal) Discard(ctx context.Context, run string) error {
	if err := j.Verify(ctx, run); !errors.Is(err, ErrDamaged) {
		return cmp.Or(err, Errorf(ErrConflict, "run %s is not damaged; cancel it instead", run))
	}
	head, err := j.store.Head(ctx, run)
	if isAbsent(err) {
		return j.store.Prune(ctx, run, 0)
	}
	if err != nil && head.Damage == nil {
		return err
	}
	return j.store.Prune(ctx, run, head.Len)
}
