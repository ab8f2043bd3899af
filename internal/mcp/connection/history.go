// Package connection remembers which calls have gone through a connection to a server that
// may keep state, such as a chosen database or an open page. An approval is given for the
// state that the earlier calls left, so the gate has to know when that is gone.
package connection

import (
	"context"
	"slices"
	"sync"
)

// remembered is how many calls a history keeps. One that it has forgotten counts as lost.
const remembered = 4096

// MaxFollowed bounds the calls that one call follows, so that they are all remembered.
const MaxFollowed = 1000

// A Call is one that may have changed its server's state.
type Call struct {
	ID   string `json:"id"`
	Tool string `json:"tool"`
	// Args is the start of its arguments, with secrets masked.
	Args string `json:"args,omitzero"`
}

// A Request is a call that is about to be shown, or to be sent.
type Request struct {
	Call
	// Owner is its run or, for a call from outside, its caller. Order rises with each of
	// the owner's calls.
	Owner   string
	Order   int64
	Outside bool
	// ReadOnly means that it leaves the state as it is.
	ReadOnly bool
	// Approved means that a person's approval covers it, or is to. Shown means that this is
	// a decision on its own card, which therefore has to list all that is lost.
	Approved, Shown bool
	// Follows are the calls that made the state which it is meant for, oldest first.
	Follows []Call
}

// A Link is one connection, which has ended once Err returns an error. Links are compared.
type Link interface{ Err() error }

type entry struct {
	Request
	// link is nil if the call was not sent from here.
	link Link
	seq  int
	// dismissed means that a person has approved a call knowing that this one was lost, so that
	// rules and standing approvals can go on without it.
	dismissed bool
	unsent    bool
}

// A History is that of one server's connections in this process. The zero value is ready,
// and is safe for concurrent use.
type History struct {
	mu        sync.Mutex
	link      Link
	stateless bool
	entries   []*entry // oldest first
	byID      map[string]*entry
	count     int
}

// Use notes the connection that calls go through from now on.
func (h *History) Use(link Link, stateless bool) {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.link, h.stateless = link, stateless
}

// Lost returns the calls that r follows and that may no longer be in effect: they went
// through another connection, or someone else's call has come after them. Only an approval
// minds the latter, since a rule allows a call whichever state others have left.
func (h *History) Lost(r Request) []Call {
	h.mu.Lock()
	defer h.mu.Unlock()
	return h.lost(r, h.link)
}

// LostOnClosing returns the calls that r follows, as [History.Lost] will once the
// connection is closed.
func (h *History) LostOnClosing(r Request) []Call {
	h.mu.Lock()
	defer h.mu.Unlock()
	return h.lost(r, nil)
}

// Stateful reports whether the server may keep state, as far as is known.
func (h *History) Stateful() bool {
	h.mu.Lock()
	defer h.mu.Unlock()
	return !h.stateless
}

// Holds reports whether the open connection has carried any of the calls.
func (h *History) Holds(calls []Call) bool {
	h.mu.Lock()
	defer h.mu.Unlock()
	return !h.stateless && slices.ContainsFunc(calls, func(c Call) bool { return h.byID[c.ID].sentOn(h.link) })
}

func (e *entry) sentOn(link Link) bool {
	return e != nil && link != nil && e.link == link && link.Err() == nil
}

func (h *History) lost(r Request, link Link) (lost []Call) {
	if h.stateless {
		return nil
	}
	disturbed := -1
	if r.Approved {
		disturbed = h.lastDisturbance(r, link)
	}
	for _, c := range r.Follows {
		e := h.byID[c.ID]
		if e != nil && (e.unsent || e.dismissed && !r.Shown) {
			continue
		}
		if !e.sentOn(link) || e.seq < disturbed {
			lost = append(lost, c)
		}
	}
	return lost
}

// lastDisturbance returns the number of the latest call on the link that r's approver could
// not reckon with, or -1.
func (h *History) lastDisturbance(r Request, link Link) int {
	followed := make(map[string]bool, len(r.Follows))
	for _, c := range r.Follows {
		followed[c.ID] = true
	}
	for _, e := range slices.Backward(h.entries) {
		if e.sentOn(link) && !followed[e.ID] && !r.expects(&e.Request) {
			return e.seq
		}
	}
	return -1
}

// expects reports whether another call may run before r without surprising r's approver.
func (r *Request) expects(other *Request) bool {
	switch {
	case other.Owner != r.Owner:
		return false
	case other.Order <= r.Order:
		return true
	case r.Outside:
		// Calls from outside have no turns. A batch of like calls is the nearest thing.
		return other.Approved && other.Tool == r.Tool
	}
	// The approved calls of a turn run in no set order.
	return other.Approved
}

// Send notes that r is about to go through the link, if accept agrees to what it has lost,
// and reports whether it did.
func (h *History) Send(link Link, r Request, accept func(lost []Call) bool) bool {
	h.mu.Lock()
	defer h.mu.Unlock()
	lost := h.lost(r, link)
	if !accept(lost) {
		return false
	}
	if r.Shown {
		h.dismissLost(r.Owner, lost)
	}
	if !r.ReadOnly && !h.stateless {
		r.Follows = nil
		h.add(&entry{Request: r, link: link})
	}
	return true
}

// dismissLost also dismisses the owner's calls before the lost ones, which are lost too.
func (h *History) dismissLost(owner string, lost []Call) {
	latest := -1
	for _, c := range lost {
		if e := h.byID[c.ID]; e != nil {
			e.dismissed, latest = true, max(latest, e.seq)
		} else {
			h.add(&entry{Request: Request{Call: c}, dismissed: true})
		}
	}
	for _, e := range h.entries {
		if e.seq > latest {
			return
		}
		if e.Owner == owner {
			e.dismissed = true
		}
	}
}

// Unsent notes that a call ended before it reached the server, so that no call misses it.
func (h *History) Unsent(c Call) {
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.byID[c.ID] == nil {
		h.add(&entry{Request: Request{Call: c}, unsent: true})
	}
}

func (h *History) add(e *entry) {
	if h.byID == nil {
		h.byID = map[string]*entry{}
	}
	e.seq = h.count
	h.count++
	h.entries, h.byID[e.ID] = append(h.entries, e), e
	if len(h.entries) <= remembered {
		return
	}
	oldest := h.entries[0]
	h.entries = h.entries[1:]
	if h.byID[oldest.ID] == oldest { // or else a retry has taken its place
		delete(h.byID, oldest.ID)
	}
}

// Of returns a [Sample] of an outside caller's calls, for its next one to follow. Unlike a
// run's, they are in no conversation.
func (h *History) Of(owner string) []Call {
	h.mu.Lock()
	defer h.mu.Unlock()
	var calls []Call
	// The older ones might be forgotten while the next call waits.
	for _, e := range h.entries[max(len(h.entries)-MaxFollowed, 0):] {
		if e.Owner == owner && !e.dismissed {
			calls = append(calls, e.Call)
		}
	}
	return Sample(calls)
}

type senderKey struct{}

// WithSender returns the context of an attempt, in which [BeforeSending] asks send.
func WithSender(ctx context.Context, send func(Link) error) context.Context {
	return context.WithValue(ctx, senderKey{}, send)
}

// BeforeSending is what a tool calls just before it sends its call through a link. After an
// error it must not send, and must return that error.
func BeforeSending(ctx context.Context, link Link) error {
	if send, ok := ctx.Value(senderKey{}).(func(Link) error); ok {
		return send(link)
	}
	return nil
}
