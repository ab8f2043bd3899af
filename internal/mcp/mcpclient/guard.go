package mcpclient

import (
	"context"
	"errors"
	"sync"

	"github.com/signoff-go/signoff/internal/traits"
)

// guard must be called just before a tools/call is sent on l, with the attempt's context.
// After an error the call must not be sent. Otherwise the caller must call done once, when
// it has stopped waiting for the answer, and before the tool returns.
//
// Until the call's outcome is recorded, a server that runs here dies with signoff. If the
// outcome is not settled, the server may still be working on the call, so it is killed
// before the call can be tried again. A server at a URL is out of reach.
func (l *link) guard(ctx context.Context) (done func(), err error) {
	p, runsHere := l.wire.(*pipe)
	if !runsHere {
		return func() {}, nil
	}
	if !l.calls.begin() {
		return nil, errors.New("the connection ended")
	}
	disarm, err := p.process.tree.Arm()
	if err != nil {
		l.calls.end()
		return nil, p.explain(err)
	}
	afterRecording := func(settled bool) {
		if !settled {
			l.abandon(p.process)
		}
		disarm()
	}
	return func() {
		l.calls.end()
		if !traits.AfterRecording(ctx, afterRecording) {
			disarm()
		}
	}, nil
}

// abandon ends l and kills its server. It first waits for the other calls in flight, which
// their timeouts bound, since a kill would make their outcomes unknown too.
func (l *link) abandon(p *program) {
	l.retire()
	l.calls.drain()
	l.end()
	p.tree.Kill()
}

// A callCount counts the calls that are in flight on a link.
type callCount struct {
	mu      sync.Mutex
	changed *sync.Cond
	flying  int
	drained bool
}

func newCallCount() *callCount {
	c := &callCount{}
	c.changed = sync.NewCond(&c.mu)
	return c
}

// begin counts a call, unless the link has been drained.
func (c *callCount) begin() bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.drained {
		return false
	}
	c.flying++
	return true
}

func (c *callCount) end() {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.flying--
	c.changed.Broadcast()
}

// drain waits until no call is in flight, and admits none after that.
func (c *callCount) drain() {
	c.mu.Lock()
	defer c.mu.Unlock()
	for c.flying > 0 {
		c.changed.Wait()
	}
	c.drained = true
}
