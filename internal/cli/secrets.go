package cli

import (
	"context"

	"github.com/signoff-go/signoff/internal/mask"
	"github.com/signoff-go/signoff/ledger"
)

// A view shows one run's calls, events and text with its secret arguments masked, or with
// --reveal as they are.
type view struct {
	*app
	mask mask.Mask
}

// viewOf returns a view that knows the secrets of all that is stored of a run. Take it after
// reading what is to be shown, so that it knows every secret in that.
func (a *app) viewOf(ctx context.Context, run string) (*view, error) {
	v := &view{app: a}
	return v, v.update(ctx, run)
}

// update learns what the run has gained since.
func (v *view) update(ctx context.Context, run string) error {
	if v.reveal {
		return nil
	}
	return v.mask.LearnStored(ctx, v.store(), run)
}

func (v *view) call(call ledger.Call) ledger.Call {
	if v.reveal {
		return call
	}
	return v.mask.Call(call)
}

func (v *view) run(run ledger.Run) ledger.Run {
	if v.reveal {
		return run
	}
	return v.mask.Run(run)
}

// With --reveal the mask has learned nothing, so these change nothing.
func (v *view) event(e ledger.Event) ledger.Event { return v.mask.Event(e) }
func (v *view) error(err error) error             { return v.mask.Error(err) }

// listed returns a call as a list shows it, which knows only the call's own secrets.
func (a *app) listed(call ledger.Call) ledger.Call { return (&view{app: a}).call(call) }

// shownCall reads a call as it may be shown.
func (a *app) shownCall(ctx context.Context, id string) (ledger.Call, error) {
	call, err := a.ledger.Call(ctx, id)
	if err != nil {
		return call, err
	}
	v, err := a.viewOf(ctx, call.Run)
	return v.call(call), err
}

// shownRun reads a run as it may be shown.
func (a *app) shownRun(ctx context.Context, id string) (ledger.Run, error) {
	run, err := a.ledger.Run(ctx, id)
	if err != nil {
		return run, err
	}
	v, err := a.viewOf(ctx, id)
	return v.run(run), err
}

// shownRuns lists runs as they may be shown. It reads the events only of those that have
// text which could repeat a secret.
func (a *app) shownRuns(ctx context.Context, filter ledger.Filter) ([]ledger.Run, error) {
	runs, err := a.ledger.Runs(ctx, filter)
	if err != nil {
		return nil, err
	}
	for i, run := range runs {
		v := &view{app: a}
		if run.Output != "" || run.Error != "" {
			if err := v.update(ctx, run.ID); err != nil {
				return nil, err
			}
		}
		runs[i] = v.run(run)
	}
	return runs, nil
}

// shownStanding lists standing decisions as they may be shown. What one covers quotes its
// call's command, which may be secret.
func (a *app) shownStanding(ctx context.Context, run string) ([]ledger.Standing, error) {
	all, err := a.ledger.Standing(ctx, run)
	if err != nil {
		return nil, err
	}
	for i, standing := range all {
		if standing.Like == "" {
			continue
		}
		call, err := a.ledger.Call(ctx, standing.Call)
		if err != nil {
			return nil, err
		}
		if len(call.SecretArgs) > 0 {
			all[i].Like = a.listed(call).Like()
		}
	}
	return all, nil
}
