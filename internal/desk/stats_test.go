package desk_test

import (
	"context"
	"fmt"
	"testing"
	"time"

	"github.com/signoff-go/signoff"
	"github.com/signoff-go/signoff/internal/bridge"
	"github.com/signoff-go/signoff/internal/desk"
	"github.com/signoff-go/signoff/internal/journal"
	"github.com/signoff-go/signoff/internal/store/memory"
	"github.com/signoff-go/signoff/ledger"
	"github.com/signoff-go/signoff/policy"
)

// A timedStore has a clock that tests set, and counts the calls and records that are listed.
type timedStore struct {
	journal.Store
	now  time.Time
	rows int
}

func (s *timedStore) Now() time.Time { return s.now }

func (s *timedStore) Calls(ctx context.Context, q journal.Query) ([]journal.Call, error) {
	calls, err := s.Store.Calls(ctx, q)
	s.rows += len(calls)
	return calls, err
}

func (s *timedStore) Feed(ctx context.Context, after, upTo int64, q journal.Query) ([]journal.Record, error) {
	records, err := s.Store.Feed(ctx, after, upTo, q)
	s.rows += len(records)
	return records, err
}

var firstDay = time.Date(2026, 12, 1, 0, 0, 0, 0, time.UTC)

type timedShop struct {
	*testing.T
	*timedStore
	runner *signoff.Runner
}

func newTimedShop(t *testing.T) *timedShop {
	t.Parallel()
	store := &timedStore{Store: new(memory.Store), now: firstDay}
	rules := must(policy.New(nil,
		policy.Rule{Name: "free", Tools: []string{"*"}, When: "args.n == 0", Then: policy.Allow},
		policy.Rule{Name: "never", Tools: []string{"*"}, When: "args.n < 0", Then: policy.Deny},
	))
	return &timedShop{t, store, &signoff.Runner{Ledger: bridge.Ledger(journal.New(store)), Policy: rules}}
}

func (s *timedShop) propose(name string, n int) ledger.Call {
	tool := signoff.NewRemoteTool(name, "", nil, signoff.AlwaysAsk)
	tool.Expires = time.Hour
	return must(s.runner.Propose(s.Context(), tool, signoff.Proposal{Args: fmt.Appendf(nil, `{"n":%d}`, n), By: "bot", Conversation: "c"})).Call
}

func (s *timedShop) decideAfter(wait time.Duration, d ledger.Decision) {
	s.Helper()
	s.now = s.now.Add(wait)
	if err := s.runner.Ledger.Decide(s.Context(), d); err != nil {
		s.Fatal(err)
	}
}

func (s *timedShop) stats(q desk.StatsQuery) desk.Stats {
	return must(desk.Whole(s.runner.Ledger, false).Stats(s.Context(), q))
}

func TestStatsCountOnlyPeoplesOwnAnswers(t *testing.T) {
	s := newTimedShop(t)
	for n := 1; n <= 8; n++ {
		s.decideAfter(time.Duration(n)*10*time.Second, s.propose("pay", n).Approve().As("ann"))
	}
	s.decideAfter(20*time.Minute, s.propose("pay", 10).Reject("").As("ann"))
	edit := s.propose("pay", 11).Approve().As("ann")
	edit.Args = []byte(`{"n":1}`)
	s.decideAfter(30*time.Minute, edit)
	s.decideAfter(0, s.propose("pay", 12).Approve()) // by a program
	s.propose("pay", 13)
	s.now = s.now.Add(2 * time.Hour)
	s.propose("pay", 14)
	s.propose("pay", 0)
	s.propose("pay", -1)

	for n := 1; n <= 5; n++ {
		s.decideAfter(1500*time.Millisecond, s.propose("look", n).Approve().As("ann"))
		s.decideAfter(3*time.Second, s.propose("read", n).Approve().As("ann"))
	}
	always := s.propose("list", 1).Approve().As("ann")
	always.Standing = true
	s.decideAfter(time.Second, always)
	for n := 2; n <= 9; n++ {
		s.propose("list", n)
	}

	var got string
	for _, g := range s.stats(desk.StatsQuery{}).Groups {
		got += fmt.Sprintln(g.Tool+"/"+g.Rule, g.Calls, g.Asked, g.Approved, g.Edited, g.Rejected, g.Expired, g.Unanswered,
			desk.DescribeWait(g.MedianSeconds), desk.DescribeWait(g.P90Seconds), g.RubberStamped)
	}
	const want = `pay/ 13 12 8 1 1 1 1 50s 20m false
look/ 5 5 5 0 0 0 0 1.5s 1.5s true
read/ 5 5 5 0 0 0 0 3.0s 3.0s false
list/ 9 1 1 0 0 0 0 1.0s 1.0s false
pay/free 1 0 0 0 0 0 0 - - false
pay/never 1 0 0 0 0 0 0 - - false
`
	if got != want {
		t.Errorf("got\n%swant\n%s", got, want)
	}
}

func TestStatsOfOneDayReadLittleElse(t *testing.T) {
	s := newTimedShop(t)
	const days, perDay = 30, 48
	for i := range days * perDay {
		s.now = firstDay.Add(time.Duration(i) * 24 * time.Hour / perDay)
		s.propose("pay", 0)
		if i%perDay == 7 { // as if it were imported
			s.now = firstDay.AddDate(-1, 0, 0)
			s.propose("pay", 0)
		}
	}
	for day := range days {
		s.rows = 0
		got := s.stats(desk.StatsQuery{From: firstDay.AddDate(0, 0, day), Before: firstDay.AddDate(0, 0, day+1)}).Total.Calls
		if got != perDay || s.rows != perDay {
			t.Errorf("day %d has %d calls, want %d, and took %d rows", day, got, perDay, s.rows)
		}
	}
}

func TestStatsHaveBoundedGroups(t *testing.T) {
	s := newTimedShop(t)
	for i := range 1010 {
		s.propose(fmt.Sprint("tool", i), 0)
	}
	stats := s.stats(desk.StatsQuery{})
	if others := stats.Groups[0]; len(stats.Groups) != 1001 || others.Tool != "" || others.Calls != 10 || stats.Total.Calls != 1010 {
		t.Errorf("got %d groups of %d calls, the first %+v", len(stats.Groups), stats.Total.Calls, others)
	}
}
