package sqlstore

import (
	"context"
	"strconv"
	"strings"

	"github.com/signoff-go/signoff/internal/ids"
	"github.com/signoff-go/signoff/internal/journal"
)

// A where gathers conditions. Values only ever travel as arguments.
type where struct {
	conditions []string
	args       []any
}

// add appends a condition, in which each ? stands for the next value.
func (w *where) add(condition string, values ...any) {
	for _, value := range values {
		w.args = append(w.args, value)
		condition = strings.Replace(condition, "?", "$"+strconv.Itoa(len(w.args)), 1)
	}
	w.conditions = append(w.conditions, condition)
}

func (w *where) in(column string, values []string) {
	if len(values) == 0 {
		return
	}
	args := make([]any, len(values))
	for i, value := range values {
		args[i] = value
	}
	w.add(column+" IN (?"+strings.Repeat(", ?", len(values)-1)+")", args...)
}

func (w *where) String() string {
	if len(w.conditions) == 0 {
		return ""
	}
	return " WHERE " + strings.Join(w.conditions, " AND ")
}

// addCommon adds the conditions that runs and calls share, but for data.
func (t *table[T]) addCommon(w *where, q journal.Query) {
	if q.App != nil {
		w.add("app = ?", *q.App)
	}
	if q.By != "" {
		w.add("owner = ?", ids.Sum(q.By))
	}
	if q.NoData {
		w.add("NOT EXISTS (SELECT 1 FROM signoff_run_data d WHERE d.run = " + t.name + "." + t.run + ")")
	}
	if q.Conversation != "" {
		w.add("conversation = ?", q.Conversation)
	}
	if q.NoConversation {
		w.add("NOT EXISTS (SELECT 1 FROM signoff_runs r WHERE r.id = " + t.name + "." + t.run + " AND r.conversation IS NOT NULL)")
	}
	if q.Latest {
		w.add("latest IS NOT NULL")
	}
	w.in("agent", q.Agents)
	w.in(t.state, q.States)
	if q.IDPrefix != "" {
		w.add("id >= ? AND id < ?", q.IDPrefix, q.IDPrefix+"\x7f")
	}
}

// requirePair tests each row's run for a pair of data.
func (t *table[T]) requirePair(w *where, pair string) {
	w.add("EXISTS (SELECT 1 FROM signoff_run_data d WHERE d.pair = ? AND d.run = "+t.name+"."+t.run+")", pair)
}

// commonPair is the number of runs from which a pair of data counts as common. A query for a rare
// pair starts from the runs that have it. For a common one, testing each row is quicker.
const commonPair = 2000

// filter adds all of a query's conditions.
func (t *table[T]) filter(ctx context.Context, db querier, w *where, q journal.Query) error {
	t.addCommon(w, q)
	// A period's bounds follow a page's own, since SQLite seeks by the first of two.
	if !q.From.IsZero() {
		w.add("requested_at >= ?", q.From.UnixMicro())
	}
	if !q.Before.IsZero() {
		w.add("requested_at < ?", q.Before.UnixMicro())
	}
	for key, value := range q.Data {
		pair, n := ids.Sum(key, value), 0
		if err := db.QueryRowContext(ctx, "SELECT count(*) FROM (SELECT 1 FROM signoff_run_data WHERE pair = $1"+limit(commonPair)+") holders", pair).Scan(&n); err != nil {
			return readFailed(err)
		}
		if n < commonPair {
			// By position, which each index ends in, so that no plan walks all the rows of a state.
			w.add("pos IN (SELECT held.pos FROM signoff_run_data d CROSS JOIN "+t.name+" held WHERE d.pair = ? AND held."+t.run+" = d.run)", pair)
		} else {
			t.requirePair(w, pair)
		}
	}
	return nil
}

func hasPeriod(q journal.Query) bool { return !q.From.IsZero() || !q.Before.IsZero() }

// callConditions returns the conditions that only calls have, and the rest of the query.
func callConditions(q journal.Query) (*where, journal.Query) {
	var w where
	if q.Run != "" {
		w.add("run = ?", q.Run)
	}
	if q.Likeness != "" {
		w.add("likeness = ?", q.Likeness)
	}
	if q.GrantKey != "" {
		w.add("grant_key = ?", q.GrantKey)
	}
	if q.Lasting {
		w.add("grant_key >= ? AND grant_key < ?", journal.ScopePrefix, journal.ScopePrefix+"\x7f")
	}
	if q.Flag != "" {
		w.add("flag = ?", string(q.Flag))
	}
	if len(w.conditions) > 0 || hasPeriod(q) {
		// Left as a bare column, SQLite would walk every call in that state.
		w.in("state || ''", q.States)
		q.States = nil
	}
	if q.ForOwner { // no text of a call's can match, since the quotes in those are escaped
		w.add("body LIKE ?", `%"for_owner":true%`)
	}
	if q.Without != "" {
		w.add("flag IS DISTINCT FROM ?", string(q.Without))
	}
	return &w, q
}
