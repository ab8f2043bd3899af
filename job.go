package signoff

import (
	"cmp"
	"context"
	"log/slog"
	"slices"
	"time"

	"github.com/signoff-go/signoff/internal/journal"
	"github.com/signoff-go/signoff/internal/redact"
)

// pollTimeout bounds the poll of a tool that has no Timeout.
const pollTimeout = time.Minute

// A JobStatus is what [Tool.Poll] found. The zero value means that the job goes on.
type JobStatus struct {
	// Done means that it succeeded, with this Result.
	Done   bool
	Result Result
	// Err means that it failed.
	Err error
}

// pollJobs looks once at each job that the run waits for, and records those that
// have ended. A poll has no effects, so it needs no lease.
func (d *drive) pollJobs(ctx context.Context) error {
	ctx, cancel := d.until(ctx)
	defer cancel()
	defer d.gate.forget()
	defer d.observe()
	if err := d.gate.equip(ctx, d.log.Run); err != nil {
		return err
	}
	for _, c := range slices.Collect(d.log.OpenCalls()) {
		if !c.Polled() {
			continue
		}
		outcome, err := d.poll(ctx, c)
		switch {
		case d.halted(ctx) != nil:
			return d.halted(ctx)
		case err != nil:
			d.runner.logger().WarnContext(ctx, "a job could not be polled, and its call goes on waiting", slog.String("call", c.ID), slog.Any("error", err))
		case outcome.Type != "":
			if err := d.record(ctx, d.log, func(*journal.Tx) {}, outcome); err != nil {
				return err
			}
		}
	}
	return nil
}

// poll returns the event that ends a call, if its job has ended.
func (d *drive) poll(ctx context.Context, c *journal.Call) (journal.Event, error) {
	var tool *Tool
	if k := d.gate.kitOf(d.log.Thread(c.Parent)); k != nil {
		tool = k.toolOf(c)
	}
	switch {
	case tool == nil || tool.definition().Source != c.Source:
		return journal.Event{}, journal.Errorf(journal.ErrConflict, "the agent no longer has the tool that started it; restore that, or resolve the call")
	case tool.Poll == nil:
		return journal.Event{}, nil
	}
	ctx, cancel := context.WithTimeout(withCall(ctx, entering(c)), cmp.Or(tool.Timeout, pollTimeout))
	defer cancel()
	ctx, bill := withBill(ctx)
	status, err := guard(func() (JobStatus, error) { return tool.Poll(ctx, c.Job) })
	outcome := journal.Event{Call: c.ID, Attempt: c.LastAttempt(), Cost: bill.cost()}
	switch result := resultOf(status.Result); {
	case status.Err != nil:
		outcome.Type, outcome.Text = journal.CallFailed, clip(redact.Own(errorText(status.Err)))
	case status.Done:
		outcome.Type, outcome.Text, outcome.Files = journal.CallSucceeded, clip(redact.Own(result.Text)), result.Files
	}
	return outcome, err
}

// watchJobs polls the jobs of waiting runs as they come due.
func (w *worker) watchJobs(taking, running context.Context) {
	q := w.query(journal.StatusWaiting)
	for wait := time.Duration(0); sleep(taking, wait) == nil; {
		heads, err := w.journal.Store().Due(taking, w.journal.Now(), q)
		w.report(taking, "", err)
		wait = time.Second / 2
		for _, head := range heads {
			if head.Jobs == 0 || head.Expiring(w.journal.Now()) { // that is for the sweep
				continue
			}
			// Of several workers, only the one that postpones a run polls it.
			mine, err := w.journal.Store().Postpone(taking, head, head.NextPoll(w.journal.Now()))
			if w.report(taking, head.ID, err); mine && w.reserve(taking, head.ID) {
				w.tasks.Go(func() { w.advance(running, head.ID) })
				wait = 0
			}
		}
	}
}
