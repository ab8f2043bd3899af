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

func sleep(ctx context.Context, d time.Duration) error {
	select {
	case <-ctx.Done():
		return ctx.Err()
	case <-time.After(d):
		return nil
	}
}
