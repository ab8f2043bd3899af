package inbox

import (
	"context"
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/signoff-go/signoff/internal/args"
	"github.com/signoff-go/signoff/internal/journal"
	"github.com/signoff-go/signoff/ledger"
)

// A search selects among the calls that a visitor can see.
type search struct {
	states []string
	run    string
	// words must all be in a call as it is shown, so that no search can probe a secret.
	words string
	// from and before bound when a call was requested, unless they are zero.
	from, before time.Time
	// approver, if set, leaves out the calls that they cannot approve, or have.
	approver string
	// needsSomeone leaves out the approved calls, but for those that are overdue to be claimed.
	needsSomeone bool
	newest       bool
	after        string
}

var allStates = []string{"pending", "held", "external", "approved", "running", "unknown", "succeeded", "failed", "rejected", "expired", "canceled", "skipped"}

const (
	pageSize = 50
	// maxScanned bounds the calls that one page of a search looks through. A call counts once
	// more for each scanUnit of its size.
	maxScanned = 5000
	scanUnit   = 64 << 10
)

// find returns up to limit calls, or fewer large ones, and, if there may be more, the id to go on after.
func (v *visitor) find(ctx context.Context, s search, limit int) (found []ledger.Call, next string, err error) {
	q := v.scope()
	q.States, q.Run, q.Newest, q.After, q.Limit = s.states, s.run, s.newest, s.after, min(limit, pageSize)+1
	if i := slices.IndexFunc(s.states, func(state string) bool { return !slices.Contains(allStates, state) }); i >= 0 {
		return nil, "", journal.Errorf(journal.ErrInvalid, "there is no state %.40q; use %s", s.states[i], strings.Join(allStates, ", "))
	}
	if !storable(s.run) {
		return nil, "", journal.Errorf(journal.ErrInvalid, "an id has characters that no id can have")
	}
	if s.after != "" {
		if _, err := v.call(ctx, s.after); err != nil && !errors.Is(err, ledger.ErrDamaged) {
			return nil, "", err
		}
	}
	found = []ledger.Call{}
	words, now := strings.Fields(strings.ToLower(s.words)), v.Now()
	var scanned, size int
	for c, err := range v.Calls(ctx, q) {
		if err != nil {
			return nil, "", err
		}
		if !v.admits(c.Data, c.Outside) {
			continue
		}
		if scanned >= maxScanned {
			return found, next, nil
		}
		if call := v.shown(c); (len(s.states) == 0 || !c.Overdue(now)) && s.matches(&call, words, now) {
			if len(found) == limit || size >= journal.BatchBytes {
				return found, next, nil
			}
			found, size = append(found, call), size+c.Size()
		}
		scanned, next = scanned+1+c.Size()/scanUnit, c.ID
	}
	return found, "", nil
}

func (s *search) matches(c *ledger.Call, words []string, now time.Time) bool {
	if c.RequestedAt.Before(s.from) || !s.before.IsZero() && !c.RequestedAt.Before(s.before) {
		return false
	}
	if s.needsSomeone && c.State == ledger.Approved && (!c.Remote || !c.Approved && now.Sub(c.DecidedAt) < time.Minute) {
		return false
	}
	if s.approver != "" && (slices.Contains(c.Votes, s.approver) || c.MayDecide(s.approver, ledger.Approve) != nil) {
		return false
	}
	if len(words) == 0 {
		return true
	}
	fields := slices.Concat(c.Votes, []string{
		c.ID, c.Run, c.Agent, c.Tool, summarize(*c, args.MaxBytes), c.Reason, c.Rule, string(c.Cost), string(c.State), c.Requester, c.RequestNote,
		c.RequestedBy, c.DecidedBy, c.ResolvedBy, c.Message, c.Note, c.Result,
	})
	for key, value := range c.Data {
		fields = append(fields, key+"="+value)
	}
	text := strings.ToLower(strings.Join(fields, "\n"))
	return !slices.ContainsFunc(words, func(word string) bool { return !strings.Contains(text, word) })
}
