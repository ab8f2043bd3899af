package signoff

import (
	"cmp"
	"context"
	"errors"
	"sync"
	"time"
)

const defaultGrace = 30 * time.Second

// graceful returns the context for work that should not be left half done. It keeps the
// deadline of ctx, but outlasts its cancellation by the runner's grace, or until done is called.
func (d *drive) graceful(ctx context.Context) (_ context.Context, done func()) {
	grace := cmp.Or(d.runner.Grace, defaultGrace)
	if d.worker || grace < 0 || ctx.Done() == nil { // a worker's context has had its grace
		return ctx, func() {}
	}
	r := joinReprieve(ctx, grace)
	return withValues{r.ctx, context.WithoutCancel(ctx)}, func() { r.count(-1) }
}

// A reprieve delays the cancellation of a caller's context while work is running under it.
//
// What a tool leaves running must still end with that context, so a reprieve lasts as long.
// All work under one context shares one, or a long-lived context would gather one per call.
type reprieve struct {
	ctx       context.Context
	interrupt context.CancelFunc

	mu       sync.Mutex
	running  int
	canceled bool
}

type reprieveKey struct {
	done  <-chan struct{}
	grace time.Duration
}

var reprieves sync.Map

// joinReprieve returns the caller's reprieve, with one more piece of work counted.
func joinReprieve(caller context.Context, grace time.Duration) *reprieve {
	r := &reprieve{running: 1}
	if deadline, ok := caller.Deadline(); ok {
		r.ctx, r.interrupt = context.WithDeadline(context.Background(), deadline)
	} else {
		r.ctx, r.interrupt = context.WithCancel(context.Background())
	}
	key := reprieveKey{caller.Done(), grace}
	if shared, found := reprieves.LoadOrStore(key, r); found {
		r.interrupt()
		r = shared.(*reprieve)
		r.count(1)
		return r
	}
	context.AfterFunc(caller, func() {
		reprieves.Delete(key)
		if !errors.Is(caller.Err(), context.Canceled) {
			return // the same deadline ends the reprieve
		}
		r.mu.Lock()
		r.canceled = true
		r.mu.Unlock()
		r.count(0)
		_ = sleep(r.ctx, grace)
		r.interrupt()
	})
	return r
}

// count notes work that begins or ends, and ends the reprieve once it protects none.
func (r *reprieve) count(change int) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.running += change
	if r.canceled && r.running == 0 {
		r.interrupt()
	}
}

// withValues is a context that ends as one does, and has the values of another.
type withValues struct {
	context.Context
	values context.Context
}

func (c withValues) Value(key any) any {
	if value := c.values.Value(key); value != nil {
		return value
	}
	return c.Context.Value(key) // package context finds the cause of an ending in this way
}
