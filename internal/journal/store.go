package journal

import (
	"context"
	"slices"
	"strings"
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
	// CountHeads and CountCalls count what matches, up to q.Limit. They ignore q.After.
	CountHeads(ctx context.Context, q Query) (int, error)
	CountCalls(ctx context.Context, q Query) (int, error)
	// Due lists the runs that match and are due by a time, longest due first.
	// It ignores q.After.
	Due(ctx context.Context, by time.Time, q Query) ([]Head, error)

	// FeedEnd returns a position in the feed, which holds every run's records, such
	// that no commit can later add one at or before it.
	FeedEnd(ctx context.Context) (int64, error)
	// Feed returns the records with after < Pos <= upTo, in order, of the runs that
	// match. It ignores q.After.
	Feed(ctx context.Context, after, upTo int64, q Query) ([]Record, error)

	ItemStore

	// Totals returns an app's account, if it was ever charged. With allParts, it
	// returns those of every part, in no order.
	Totals(ctx context.Context, app string, a Account, allParts bool) ([]Total, error)

	// Costs lists the rows that commits have made of [Change.Costs], in the order of [CompareCosts].
	Costs(ctx context.Context, q CostQuery) ([]Cost, error)

	// Version returns the version of the store's schema, which decides what its heads and
	// calls hold. One that this signoff does not know is [ErrNewer].
	Version(ctx context.Context) (int, error)
	// Snapshot calls read with a view of the store that no commit changes meanwhile.
	// Until it returns, read must use only that view, only to read, and from one goroutine.
	Snapshot(ctx context.Context, read func(view Store) error) error
	// Orphans returns, in order, the ids of runs that have records or calls but no head.
	// Only damage leaves any.
	Orphans(ctx context.Context) ([]string, error)

	// Prune deletes a run of this length, with the accounts whose period it is, and
	// remembers its id and those of its calls for ever. Its costs stay, as
	// [Cost.AfterPruning] leaves them. It returns [ErrBehind] if the length differs.
	// A length of 0 deletes the records and calls of an orphan.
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
	// NoData selects the runs that have no data.
	NoData bool
	// By is who started the run.
	By string
	// Likeness selects the calls that have this [Call.Likeness], and have begun.
	Likeness string
	// GrantKey selects the calls that have this [Call.GrantKey], and Lasting all those with a [Call.Lasting].
	GrantKey string
	Lasting  bool
	// From and Before select the calls that were requested in a period. A store may list those by
	// that time, which is not quite the order in which they were added.
	From, Before time.Time
	// Flag selects the calls that have it, and Without those that do not.
	Flag, Without Flag
	// ForOwner selects the calls that are [Call.ForOwner]. It has no index, so give a Flag too.
	ForOwner bool
	// Conversation selects the runs of the one with this [ConversationKey], and Latest the
	// latest run of each.
	Conversation string
	Latest       bool
	// NoConversation selects the runs that are in none, or their calls.
	NoConversation bool
	// After is the id that the list continues from, and Newest reverses its order.
	After  string
	Newest bool
	Limit  int
	// Bytes lets a store end a list of calls, or the feed, with the one that brings their
	// sizes to this many. A store that holds them in memory anyway need not.
	Bytes int
}

// Twins narrows a query to the latest calls with c's tool and arguments that may have had
// their effect. One of them may be c.
func (c *Call) Twins(q Query) Query {
	q.Likeness, q.States, q.Newest, q.Limit = c.Likeness(), []string{"succeeded", "running", "external", "unknown", "handed_over"}, true, 2
	return q
}

// MatchesHead reports whether q selects the run, were it in a list.
func (q *Query) MatchesHead(h *Head) bool {
	if q.NoConversation && h.Link != nil || q.Latest && !h.IsLatest() || q.Conversation != "" && q.Conversation != h.ConversationKey() {
		return false
	}
	return q.matches(h.ID, h.App, h.Agent, string(h.Status), h.StartedBy, h.Data)
}

// MatchesCall reports whether q selects the call, were it in a list.
func (q *Query) MatchesCall(c *Call) bool {
	inRun := (q.Run == "" || q.Run == c.Run) && (!q.NoConversation || c.Conversation == "")
	if !inRun || !q.matches(c.ID, c.App, c.Agent, string(c.State), c.RequestedBy, c.Data) {
		return false
	}
	if q.Flag != "" && q.Flag != c.Flag() || q.Without != "" && q.Without == c.Flag() {
		return false
	}
	if q.GrantKey != "" && q.GrantKey != c.GrantKey() || q.Lasting && c.Lasting == nil {
		return false
	}
	if c.RequestedAt.Before(q.From) || !q.Before.IsZero() && !c.RequestedAt.Before(q.Before) {
		return false
	}
	if q.ForOwner && !c.ForOwner {
		return false
	}
	return q.Likeness == "" || c.Begun() && c.Likeness() == q.Likeness
}

func (q *Query) matches(id, app, agent, state, by string, data map[string]string) bool {
	if q.NoData && len(data) > 0 || !hasPairs(data, q.Data) {
		return false
	}
	return strings.HasPrefix(id, q.IDPrefix) &&
		(q.App == nil || *q.App == app) &&
		(q.By == "" || q.By == by) &&
		(len(q.Agents) == 0 || slices.Contains(q.Agents, agent)) &&
		(len(q.States) == 0 || slices.Contains(q.States, state))
}

func hasPairs(data, wanted map[string]string) bool {
	for key, want := range wanted {
		if got, found := data[key]; !found || got != want {
			return false
		}
	}
	return true
}
