package engine

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/signoff-go/signoff/internal/bridge"
	"github.com/signoff-go/signoff/internal/errkind"
	"github.com/signoff-go/signoff/internal/journal"
	"github.com/signoff-go/signoff/ledger"
)

// Chain asks each approver in turn, as signoff.Chain describes.
func Chain[Approver ~func(context.Context, ledger.Call) (ledger.Decision, error)](ctx context.Context, call ledger.Call, approvers []Approver) (ledger.Decision, error) {
	votes, gathersVotes := ctx.Value(ballotKey{}).(*ballot)
	last := call.Later()
	for _, approver := range approvers {
		d, err := approver(ctx, call)
		if err == nil && d.Action == ledger.Later {
			continue
		}
		if err != nil || !gathersVotes || !votes.counts(d, call) {
			return d, err
		}
		var met bool
		call.Votes, met = votes.add(d)
		last = d
		if met {
			break
		}
	}
	return last, nil
}

// A ballot gathers the votes of one question to the approver.
type ballot struct {
	delegations []journal.Delegation

	mu sync.Mutex
	// call is a copy, as it would be with these votes.
	call  journal.Call
	votes []journal.Decision
}

type ballotKey struct{}

// counts reports whether d is a vote that may count, for the call as it was shown.
func (b *ballot) counts(d ledger.Decision, call ledger.Call) bool {
	b.mu.Lock()
	defer b.mu.Unlock()
	_, err := b.voteOf(d)
	asShown := d.Call == call.ID && d.Digest == call.Digest && len(d.Args) == 0
	return d.Action == ledger.Approve && asShown && len(call.Quorums) > 0 && err == nil
}

func (b *ballot) voteOf(d ledger.Decision) (journal.Vote, error) {
	voter := journal.Voter{Name: cmp.Or(d.By, journal.Anonymous), Groups: d.Groups, Delegations: b.delegations}
	return b.call.CheckVoter(voter, journal.Approve)
}

// add takes a decision that counts. It names all who have voted, and reports whether they are enough.
func (b *ballot) add(d ledger.Decision) (voters []string, met bool) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if vote, _ := b.voteOf(d); !b.call.AddsNothing(vote, journal.Approve) {
		b.call.Votes, b.votes = journal.WithVote(b.call.Votes, vote), append(b.votes, bridge.Decision(d))
	}
	return journal.Voters(b.call.Votes), b.call.Meets(b.call.Quorums)
}

// closeWith returns what to record once the approver has answered. One that wraps a chain
// may have overruled it, and then only its own answer counts.
func (b *ballot) closeWith(answer ledger.Decision, call ledger.Call) []journal.Decision {
	if !b.counts(answer, call) {
		return []journal.Decision{bridge.Decision(answer)}
	}
	b.mu.Lock()
	defer b.mu.Unlock()
	others := slices.DeleteFunc(slices.Clone(b.votes), func(d journal.Decision) bool { return d.By == answer.By })
	return append(others, bridge.Decision(answer))
}

// A card names a call as it was shown.
type card struct {
	id, digest string
	// confirming means that it was shown to its requester.
	confirming bool
}

func cardOf(c *journal.Call) card { return card{c.ID, c.Digest, c.Confirming()} }

// pending returns the calls that wait for a decision.
func (d *driver) pending() (cards []card) {
	for c := range d.log.OpenCalls() {
		if c.State == journal.Pending {
			cards = append(cards, cardOf(c))
		}
	}
	return cards
}

// runToPause advances the run, and goes on for as long as the approver decides. If the run
// comes with jobs and is left waiting, they are polled once.
func (d *driver) runToPause(ctx context.Context, first step) error {
	asked, polled := map[card]bool{}, d.log.Jobs == 0
	inherited := d.pending() // these cards were made by whichever process had the run then
	announce, withdraw := d.announcer(ctx)
	defer func() {
		withdraw()
		if d.engine.ClosesOnPause && !d.forWorker && ctx.Err() == nil && d.keepsState() {
			d.review(ctx, true)
		}
	}()
	for ; ; first = nil {
		if err := d.advance(ctx, first); err != nil || d.log.Status != journal.StatusWaiting {
			return err
		}
		if !d.forWorker && slices.ContainsFunc(d.pending(), func(c card) bool { return slices.Contains(inherited, c) }) {
			inherited = nil
			d.review(ctx, d.input.ClosesOnPause)
		}
		if !polled && d.log.Jobs > 0 {
			polled = true
			if err := d.pollJobs(ctx); err != nil {
				return err
			}
			if d.log.Status != journal.StatusWaiting {
				continue
			}
		}
		if d.engine.Approver == nil {
			return nil
		}
		if d.keepsState() { // whoever answers, the call is to start here
			announce()
		}
		for c := d.nextToAsk(asked); c != nil; c = d.nextToAsk(asked) {
			asked[cardOf(c)] = true
			if err := d.askApprover(ctx, c); err != nil {
				return err
			}
		}
		if d.log.Status == journal.StatusWaiting && !d.log.Expiring(d.journal.Now()) {
			return nil
		}
	}
}

// keepsState reports whether this process's connections hold the state of the run's servers.
func (d *driver) keepsState() bool { return d.log.Keeper == d.journal.ID() }

// announcer returns functions that start and stop telling other processes to leave the run to this one.
func (d *driver) announcer(ctx context.Context) (start, stop func()) {
	ctx, cancel := context.WithCancel(ctx)
	var announcing sync.WaitGroup
	run := d.log.ID
	start = sync.OnceFunc(func() { announcing.Go(func() { d.journal.AnnounceRun(ctx, run, d.engine.Lease) }) })
	return start, func() {
		cancel()
		announcing.Wait()
	}
}

// nextToAsk returns the next call for the approver, or nil. Calls that a new
// standing decision may cover are left to the gate first.
func (d *driver) nextToAsk(asked map[card]bool) *journal.Call {
	for c := range d.log.OpenCalls() {
		covered := d.log.Status != journal.StatusWaiting && d.log.StandingFor(c) != nil
		answerable := c.State == journal.Pending && !c.Unanswerable() && !c.Overdue(d.journal.Now())
		if answerable && !covered && !asked[cardOf(c)] {
			return c
		}
	}
	return nil
}

var errOvertaken = errors.New("the call no longer waits")

// askApprover records the approver's decision on a call, unless someone else decides first.
func (d *driver) askApprover(ctx context.Context, c *journal.Call) error {
	if err := d.stopReason(ctx); err != nil {
		return err
	}
	call, err := bridge.Shown(ctx, d.journal, c)
	if err != nil {
		return err
	}
	votes := &ballot{call: *c}
	if votes.delegations, err = d.journal.DelegationsFor(ctx, c); err != nil {
		return err
	}
	stoppable, cancel := d.untilStopped(ctx)
	defer cancel()
	asking, overtake := context.WithCancelCause(stoppable)
	watched := make(chan struct{})
	go func() {
		defer close(watched)
		d.watchCall(asking, call)
		overtake(errOvertaken)
	}()
	voting := context.WithValue(asking, ballotKey{}, votes)
	decision, err := Safely(func() (ledger.Decision, error) { return d.engine.Approver(voting, call) })
	overtaken := errors.Is(context.Cause(asking), errOvertaken)
	cancel()
	<-watched

	switch {
	case err != nil && d.stopReason(ctx) != nil:
		return d.stopReason(ctx)
	case err != nil && overtaken:
	case err != nil:
		return fmt.Errorf("asking about %s failed: %w", call.ID, err)
	case decision.Call != call.ID:
		return errkind.Errorf(journal.ErrInvalid, "the approver's decision does not name %s; use the call's Approve, Edit, Reject or Later", call.ID)
	default:
		// If someone else was first, their decision stands.
		err := d.journal.Decide(ctx, votes.closeWith(decision, call)...)
		if call.Confirming && errors.Is(err, journal.ErrForbidden) { // this approver speaks for others, so it waits on
			err = nil
		}
		if err != nil && (!errors.Is(err, journal.ErrConflict) || !d.movedOn(ctx, call)) {
			return err
		}
	}
	defer d.observe()
	defer d.warnOfUnboundedAlways(ctx, decision)
	return d.log.Sync(ctx)
}

// watchCall returns when the call no longer waits as it was shown, or ctx ends.
func (d *driver) watchCall(ctx context.Context, call ledger.Call) {
	changed, unwatch := d.journal.Watch(call.Run)
	defer unwatch()
	for {
		select {
		case <-ctx.Done():
			return
		case <-changed:
		case <-time.After(pollInterval):
		}
		if d.movedOn(ctx, call) {
			return
		}
	}
}

// movedOn reports whether the call is known to wait no longer as it was shown.
func (d *driver) movedOn(ctx context.Context, shown ledger.Call) bool {
	c, err := d.journal.Store().Call(ctx, shown.ID)
	return err == nil && (c.State != journal.Pending || c.Digest != shown.Digest || c.Confirming() != shown.Confirming || c.Overdue(d.journal.Now()))
}
