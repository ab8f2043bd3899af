package journal

import (
	"context"
	"time"
)

// A Store keeps runs. It knows no approval rules, and is safe for concurrent
// use. Package storetest holds the suite that every Store passes.
type Store interface {
	// Commit applies all the changes or none, durably. It returns [ErrBehind]
	// if a run's length is not what its change builds on, or if a new call's id
	// is taken, [ErrOver] if an account is past a charge's ceiling, and [ErrPruned]
	// if a run or call was pruned. After any other error the commit may still have
	// landed. A commit that keeps a run's holder never shortens its lease.
	Commit(ctx context.Context, changes ...Change) error
	// Renew moves a run's due time if holder still holds it, and says whether.
	Renew(ctx context.Context, run, holder string, due time.Time) (bool, error)
	// Postpone moves a run's due time if its length and due time are still those of
	// head, and says whether. Of several who try, one succeeds.
	Postpone(ctx context.Context, head Head, due time.Time) (bool, error)

	// Head and Call return [ErrNotFound] or [ErrPruned] for what is not there,
	// and a damaged copy beside its Damage.
	Head(ctx context.Context, run string) (Head, error)
	Call(ctx context.Context, id string) (Call, error)
	// Records returns a run's records with after < Seq <= upTo, in order.
	Records(ctx context.Context, run string, after, upTo int) ([]Record, error)

	// Heads and Calls list what matches, oldest first.
	Heads(ctx context.Context, q Query) ([]Head, error)
	Calls(ctx context.Context, q Query) ([]Call, error)
	// Due lists the runs that match and are due by a time, longest due first.
	// It ignores q.After.
	Due(ctx context.Context, by time.Time, q Query) ([]Head, error)

	// Totals returns an app's account, if it was ever charged. With allParts, it
	// returns those of every part, in no order.
	Totals(ctx context.Context, app string, a Account, allParts bool) ([]Total, error)

	// Prune deletes a run of this length, with the accounts whose period it is, and
	// remembers its id and those of its calls for ever. It returns [ErrBehind] if
	// the length differs.
	Prune(ctx context.Context, run string, length int) error
	Close() error
}

// A Dispatcher is a [Store] that hands runs to workers as they become ready.
type Dispatcher interface {
	// Dispatch calls handle for the ready runs of these agents, at most limit
	// at a time for each, until ctx ends and the calls have returned. It may
	// repeat a run or miss one, so workers also poll.
	Dispatch(ctx context.Context, app string, agents []string, limit int, handle func(run string)) error
}

// A Change is one run's part in a commit.
type Change struct {
	// Head is the head after Records, which hold at least one event.
	Head    Head
	Records []Record
	// Added and Changed are the calls that Records create and alter.
	Added, Changed []Call
	Charges        []Charge
}

// Base returns the length of the run that the change builds on.
func (c *Change) Base() int { return c.Head.Len - len(c.Records) }

// A Query selects runs or calls. A zero field selects everything.
type Query struct {
	// App is a pointer because the empty name is an app like any other.
	App    *string
	Agents []string
	// Run selects one run's calls.
	Run string
	// States holds statuses of runs or states of calls.
	States   []string
	IDPrefix string
	// Data must all be among the run's data.
	Data map[string]string
	// After is the id that the list continues from.
	After string
	Limit int
}
