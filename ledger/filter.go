package ledger

import (
	"cmp"
	"context"
	"slices"

	"github.com/signoff-go/signoff/internal/errkind"
	"github.com/signoff-go/signoff/internal/journal"
)

// A Filter selects runs or calls. The zero value selects all. A field that does not
// apply to a list is an [ErrInvalid], as is a state or a status that does not exist.
type Filter struct {
	// App selects by the name of the program. An empty one selects all, unless DefaultApp is
	// set, which selects the runs of runners that have no name.
	App        string
	DefaultApp bool
	// Run selects the calls of one run.
	Run string
	// IDPrefix selects the runs or calls whose id starts with it.
	IDPrefix string
	// States selects calls, and Statuses runs.
	States   []State
	Statuses []Status
	// Data selects by the caller's own data: every pair must match.
	Data map[string]string
	// After is the last id of the previous page, and Limit a page's size.
	After string
	Limit int
	// Agent selects the runs that it started, or the calls that it made.
	Agent string
	// By selects by who started the run, which is a conversation's owner.
	By string
	// Newest reverses the list's order.
	Newest bool
}

// query checks a filter, and narrows it to the view.
func (v *View) query(ctx context.Context, f Filter) (journal.Query, error) {
	states, badState := known(f.States, Pending, Held, Approved, Running, External, Unknown, Succeeded, Failed, Rejected, Expired, Canceled, Skipped, HandedOver)
	statuses, badStatus := known(f.Statuses, StatusReady, StatusRunning, StatusWaiting, StatusDone, StatusFailed, StatusCanceled)
	app := when(f.App != "" || f.DefaultApp, f.App)
	q := v.runs.Narrow(journal.Query{
		App: app, Run: f.Run, IDPrefix: f.IDPrefix, States: append(states, statuses...), Data: f.Data, After: f.After, Limit: max(f.Limit, 0),
		Newest: f.Newest, By: f.By,
	})
	if f.Agent != "" {
		q.Agents = []string{f.Agent}
	}
	if !journal.Storable(f.Agent) {
		return q, errkind.Errorf(ErrInvalid, "the filter's agent has characters that no name can have")
	}
	// Where the two disagree, the view's bound has replaced the filter's.
	outside := app != nil && *app != *q.App || f.By != "" && f.By != q.By
	for key, value := range f.Data {
		outside = outside || q.NoData || q.Data[key] != value
	}
	if outside {
		return q, errkind.Errorf(ErrForbidden, "the filter names an app or data outside the view; leave that out")
	}
	err := cmp.Or(badState, badStatus)
	if err == nil && (v.runs.Confined() || v.runs.App != nil) {
		err = v.runs.CheckAfter(ctx, f.After)
	}
	return q, err
}

// known returns the given values as strings, if each is among all.
func known[S ~string](given []S, all ...S) (texts []string, _ error) {
	for _, s := range given {
		if !slices.Contains(all, s) {
			return nil, errkind.Errorf(ErrInvalid, "the filter has %q, which is none of %q", s, all)
		}
		texts = append(texts, string(s))
	}
	return texts, nil
}
