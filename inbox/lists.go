package inbox

import (
	"cmp"
	"fmt"
	"html/template"
	"slices"

	"github.com/signoff-go/signoff/internal/desk"
	"github.com/signoff-go/signoff/ledger"
)

// A list is a page of calls.
type list struct {
	Calls []callRow
	// Next is the id to go on after, if there may be more.
	Next string
	// States are those that it can be filtered by.
	States []ledger.State
	// Urgent is shown above the queue, whatever its filters and page.
	Urgent []urgentCount
	// Own are likewise the calls that wait for the visitor to confirm them, as their agent's owner.
	Own []callRow
}

// An urgentCount says how many calls need a person to find out what happened.
type urgentCount struct {
	// State is the filter that lists them.
	State, Text string
}

// urgentCounts counts the calls that a long queue must not hide.
func (r *request) urgentCounts() (counts []urgentCount, err error) {
	for _, kind := range []struct {
		flag      desk.Flag
		one, many string
	}{
		{"", "call has an unknown outcome", "calls have an unknown outcome"},
		{desk.Contradicted, "settlement is contradicted by a late result", "settlements are contradicted by late results"},
		{desk.Unsettled, "ended call has an unsettled charge", "ended calls have unsettled charges"},
	} {
		var n int
		if kind.flag == "" {
			n, err = r.CountCalls(r.Context(), maxCounted+1, ledger.Unknown)
		} else {
			n, err = r.CountFlagged(r.Context(), maxCounted+1, kind.flag)
		}
		if err != nil {
			return nil, err
		}
		state := cmp.Or(string(kind.flag), string(ledger.Unknown))
		switch {
		case n == 1:
			counts = append(counts, urgentCount{state, "1 " + kind.one})
		case n > maxCounted:
			counts = append(counts, urgentCount{state, fmt.Sprintf("Over %d %s", maxCounted, kind.many)})
		case n > 1:
			counts = append(counts, urgentCount{state, fmt.Sprintf("%d %s", n, kind.many)})
		}
	}
	return counts, nil
}

// A callRow is a call in a list. Query goes in the link to its card.
type callRow struct {
	desk.Call
	Query template.URL
}

func (r *request) readList(s search, states []ledger.State) (list, error) {
	calls, next, err := r.find(r.Context(), s, pageSize)
	return list{Calls: r.callRows(calls), Next: next, States: states}, err
}

func (r *request) callRows(calls []desk.Call) []callRow {
	query := r.Place().Query()
	rows := make([]callRow, len(calls))
	for i, c := range calls {
		rows[i] = callRow{c, query}
	}
	return rows
}

func (r *request) queue() error {
	s, err := r.search(append(slices.Clip(desk.WaitingStates), ledger.Approved))
	if err != nil {
		return err
	}
	s.needsSomeone, s.ForStaff = true, true
	s.Newest = r.Form.Get("order") == "newest"
	view, err := r.readList(s, desk.WaitingStates)
	if err != nil {
		return err
	}
	view.Urgent, err = r.urgentCounts()
	if err != nil {
		return err
	}
	own, err := r.AwaitingOwner(r.Context(), r.Name, pageSize)
	if err != nil {
		return err
	}
	view.Own = r.callRows(own)
	r.refreshFrom(r.URL.RequestURI(), "")
	return r.show("queue", "Queue", view)
}

func (r *request) history() error {
	r.Page = "history" // which the rows' links name
	s, err := r.search(nil)
	if err != nil {
		return err
	}
	s.Newest = true
	view, err := r.readList(s, desk.AllStates)
	if err != nil {
		return err
	}
	return r.show("history", "History", view)
}

// nextWaiting returns the first call of the reader's list that waits, but for the one that they
// are on and those that they have approved. It returns "" if there is none.
func (r *request) nextWaiting(current string) (string, error) {
	s, err := r.search(desk.WaitingStates)
	if err != nil {
		return "", err
	}
	if s.Flag == "" && !slices.Contains(desk.WaitingStates, s.States[0]) {
		return "", nil
	}
	s.After, s.ForStaff = "", true
	s.Newest = r.Place().InHistory() || r.URL.Query().Get("order") == "newest"
	now := r.Now()
	found, _, err := r.Desk.Page(r.Context(), s.Search, 1, func(c *ledger.Call) bool {
		return c.ID != current && !desk.HasHadSay(*c, r.me) && s.matches(c, now)
	})
	if len(found) == 0 {
		return "", err
	}
	return found[0].ID, err
}
