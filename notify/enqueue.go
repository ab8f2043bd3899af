package notify

import (
	"context"
	"encoding/json"
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/signoff-go/signoff/internal/desk"
	"github.com/signoff-go/signoff/internal/ids"
	"github.com/signoff-go/signoff/ledger"
)

// enqueue moves the next part of the feed into the queue, in one commit with the cursor.
func (o *outbox) enqueue(ctx context.Context) error {
	var stored progress
	cursor, err := o.desk.Items.Get(ctx, cursorKind, o.queue, &stored)
	if err != nil {
		return err
	}
	own, others := stored.take(o.routes)
	var found []Notice
	if cursor.Body == nil {
		own.To, found, err = o.backlog(ctx)
		own.From = own.To
	} else {
		own.To, found, err = o.next(ctx, own.To, others)
	}
	if err != nil || ctx.Err() != nil {
		return err
	}
	inbox, err := o.inboxURL(ctx)
	if err != nil {
		return err
	}
	cursor.Body, _ = json.Marshal(others.with(own))
	// The queue is sorted by Due, so each notice is due a microsecond after the one before, and
	// the cursor remembers the last such time. Starting a little ago keeps them all in the past.
	if recently := o.desk.Now().Add(-queuedAgo); cursor.Due.Before(recently) {
		cursor.Due = recently
	}
	var items []desk.Item
	for _, n := range found {
		if inbox != "" {
			n = n.linkedTo(strings.TrimSuffix(inbox, "/") + "/calls/" + n.Data.ID)
		}
		body, _ := json.Marshal(n) // cannot fail: the arguments have been parsed
		cursor.Due = cursor.Due.Add(time.Microsecond)
		items = append(items, desk.NewItem(o.queue, ids.New("msg"), cursor.Due, delivery{Call: n.Data.ID, Body: string(body), Plain: n.Plain, Since: n.Timestamp}))
	}
	defer o.wakeSender()
	return o.desk.Items.Swap(ctx, append(items, cursor)...)
}

// queuedAgo is how far in the past a new notice is due.
const queuedAgo = time.Second

// maxBacklog bounds the calls that a new channel is told are already waiting.
const maxBacklog = 100

// backlog returns where a new channel starts in the feed, and what waited before that.
func (o *outbox) backlog(ctx context.Context) (at ledger.Cursor, found []Notice, err error) {
	if at, err = o.desk.End(ctx); err != nil {
		return 0, nil, err
	}
	for c, err := range o.desk.Scan(ctx, desk.Search{States: desk.WaitingStates, ForStaff: true}, maxBacklog) {
		if err != nil {
			return 0, nil, err
		}
		var e desk.Change // as if the call had just come to wait
		e.At, e.Call, e.Became = o.desk.Now(), c.ID, c.State
		if c.State == ledger.External {
			e.Type, e.Attempt = ledger.EventCallDeferred, c.Job
		}
		notices, err := o.noticesOf(ctx, e, c, nil)
		if err != nil {
			return 0, nil, err
		}
		found = append(found, slices.DeleteFunc(notices, func(n Notice) bool { return n.Type == Changed })...)
		if len(found) >= maxBacklog {
			break
		}
	}
	return at, found, nil
}

// cursorLag is how far the stored cursor may fall behind over events that call for no notice.
const cursorLag = 1000

// next waits for changes that call for notices, and returns the position after them.
func (o *outbox) next(ctx context.Context, from ledger.Cursor, others progress) (at ledger.Cursor, found []Notice, err error) {
	for at = from; len(found) == 0 && at < from+cursorLag && ctx.Err() == nil; {
		var changes []desk.Change
		if changes, at, err = o.desk.Changes(ctx, at, o.desk.AwaitFeed(ctx, at), ""); err != nil {
			return 0, nil, err
		}
		for _, e := range changes {
			if len(noticeTypes(e)) == 0 && !o.wouldUpdate(e) {
				continue
			}
			c, err := o.desk.Lookup(ctx, e.Call)
			if isUnreadable(err) || errors.Is(err, ledger.ErrNotFound) {
				continue
			}
			var notices []Notice
			if err == nil {
				notices, err = o.noticesOf(ctx, e, c, others.past(e.Cursor))
			}
			if err != nil {
				return 0, nil, err
			}
			found = append(found, notices...)
		}
	}
	return at, found, nil
}

func isUnreadable(err error) bool {
	return errors.Is(err, ledger.ErrPruned) || errors.Is(err, ledger.ErrDamaged)
}

// wouldUpdate reports whether a change would outdate a message that the channel keeps about its call.
func (o *outbox) wouldUpdate(e desk.Change) bool {
	_, updates := o.channel.(Updater)
	return updates && (e.Became != "" || e.Type == ledger.EventCallVoted || len(noticeTypes(e)) > 0)
}

// noticesOf returns what the channel is to be told of a change to a call, beyond what some other
// routes have told it.
func (o *outbox) noticesOf(ctx context.Context, e desk.Change, c desk.Call, done []Route) (notices []Notice, err error) {
	var delegations []ledger.Delegation
	if len(c.Quorums) > 0 {
		if delegations, err = o.desk.Delegations(ctx); err != nil {
			return nil, err
		}
	}
	approvers := approversOf(c.Call, delegations)
	routes, err := o.taking(ctx, o.routes, c.Call, approvers)
	if err == nil {
		done, err = o.taking(ctx, done, c.Call, approvers)
	}
	if err != nil {
		return nil, err
	}
	for _, kind := range noticeTypes(e) {
		takesEvent := func(r Route) bool { return r.takesEvent(kind) }
		if concernsStaff(kind, e, c) && slices.ContainsFunc(routes, takesEvent) && !slices.ContainsFunc(done, takesEvent) {
			notices = append(notices, newNotice(kind, e, c, approvers))
		}
	}
	if len(notices) > 0 || !o.wouldUpdate(e) {
		return notices, nil
	}
	// Its first message may still be in the queue, or the call may have left the routes since that was sent.
	memo, err := o.desk.Items.Get(ctx, o.queue+memoSuffix, c.ID, nil)
	mayHaveMessage := len(routes) > 0 && (c.Asked || c.Waits || c.ResolvedBy != "")
	if memo.Body != nil || mayHaveMessage {
		notices = append(notices, newNotice(Changed, e, c, approvers))
	}
	return notices, err
}
