package ledger

import (
	"slices"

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
}

func query[S ~string](f Filter, states []S) journal.Query {
	q := journal.Query{
		App: when(f.App != "" || f.DefaultApp, f.App), Run: f.Run, IDPrefix: f.IDPrefix,
		Data: f.Data, After: f.After, Limit: max(f.Limit, 0),
	}
	for _, s := range states {
		q.States = append(q.States, string(s))
	}
	return q
}

func known[S ~string](given []S, all ...S) error {
	for _, s := range given {
		if !slices.Contains(all, s) {
			return journal.Errorf(ErrInvalid, "the filter has %q, which is none of %q", s, all)
		}
	}
	return nil
}
