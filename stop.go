package signoff

import (
	"cmp"
	"context"
	"time"
)

// A brake says when running tools are to finish and nothing new is to begin: once
// either channel is closed.
type brake struct {
	stop <-chan struct{} // the runner's or the worker's
	left <-chan struct{} // a stream's
}

// halted says why nothing new may begin, if that is so.
func (b brake) halted(ctx context.Context) error {
	select {
	case <-b.stop:
	case <-b.left:
	default:
		return ctx.Err()
	}
	return cmp.Or(ctx.Err(), ErrStopped)
}

// until returns a context that also ends when the brake is on.
func (b brake) until(ctx context.Context) (context.Context, context.CancelFunc) {
	ctx, cancel := context.WithCancel(ctx)
	if b != (brake{}) {
		go func() {
			select {
			case <-b.stop:
			case <-b.left:
			case <-ctx.Done():
			}
			cancel()
		}()
	}
	return ctx, cancel
}

const defaultGrace = 30 * time.Second

// graceful returns the context for work that should not be left half done. It keeps the
// deadline of ctx, but outlasts its cancellation by the runner's grace. Call done after the work.
func (d *drive) graceful(ctx context.Context) (_ context.Context, done func()) {
	grace := cmp.Or(d.runner.Grace, defaultGrace)
	if d.worker || grace < 0 || ctx.Done() == nil { // a worker's context has had its grace
		return ctx, func() {}
	}
	working, interrupt := withDeadlineOnly(ctx)
	stop := context.AfterFunc(ctx, func() {
		_ = sleep(working, grace)
		interrupt()
	})
	return working, func() {
		// While its caller is still there, what a tool left running goes on.
		if !stop() {
			interrupt()
		}
	}
}

func withDeadlineOnly(ctx context.Context) (context.Context, context.CancelFunc) {
	if deadline, ok := ctx.Deadline(); ok {
		return context.WithDeadline(context.WithoutCancel(ctx), deadline)
	}
	return context.WithCancel(context.WithoutCancel(ctx))
}

func sleep(ctx context.Context, d time.Duration) error {
	select {
	case <-ctx.Done():
		return ctx.Err()
	case <-time.After(d):
		return nil
	}
}
