package storetest

import (
	"fmt"
	"math"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/signoff-go/signoff/internal/journal"
)

func charged(c journal.Change, micros, ceiling int64, accounts ...journal.Account) journal.Change {
	for _, a := range accounts {
		c.Charges = append(c.Charges, journal.Charge{Total: journal.Total{App: "app", Account: a, Micros: micros}, Ceiling: ceiling})
	}
	return c
}

func (s *suite) totals(app string, a journal.Account, allParts bool) (micros []int64) {
	s.Helper()
	totals, err := s.Totals(s.Context(), app, a, allParts)
	s.is(err, nil)
	for _, total := range totals {
		micros = append(micros, total.Micros)
	}
	slices.Sort(micros)
	return micros
}

func (s *suite) charges() {
	const large = 1<<53 + 1
	day, tenant, own := journal.Account{Budget: "b", Period: "day"}, journal.Account{Budget: "b", Period: "day", Part: "é'"}, journal.Account{Budget: "b", Period: "r"}
	s.commit(nil, charged(change("r", 1), large, 0, day, own))
	s.commit(journal.ErrOver, charged(change("r", 2), 5, large-1, tenant, day))
	s.commit(journal.ErrBehind, charged(change("r", 1), 5, large, tenant))
	s.equal(s.head("r").Len, 1)
	s.equal(s.totals("app", day, true), []int64{large})

	s.commit(nil, charged(change("r", 2), 5, large, tenant, day))
	s.commit(nil, charged(change("r", 3), -2, math.MaxInt64, tenant))
	s.equal(s.totals("app", day, true), []int64{3, large + 5})
	s.equal(s.totals("app", tenant, false), []int64{3})
	s.equal(len(s.totals("other", day, true))+len(s.totals("other", day, false)), 0)

	s.is(s.Prune(s.Context(), "r", 3), nil)
	s.equal(s.totals("app", day, false), []int64{large + 5})
	s.equal(len(s.totals("app", own, false)), 0)
}

func (s *suite) chargeRace() {
	accounts := []journal.Account{{Budget: "a", Period: "total"}, {Budget: "b", Period: "total"}}
	var racers sync.WaitGroup
	var won atomic.Int64
	for i := range 16 {
		slices.Reverse(accounts)
		c := charged(change(fmt.Sprint("r", i), 1), 1, 4, accounts...)
		racers.Go(func() {
			if s.Commit(s.Context(), c) == nil {
				won.Add(1)
			}
		})
	}
	racers.Wait()
	s.equal([]int64{won.Load()}, []int64{5})
	s.equal(s.totals("app", accounts[0], false), []int64{5})
}

func (s *suite) grantKeys() {
	lasting := func(scope string) *journal.Lasting {
		return &journal.Lasting{Standing: journal.Standing{Scope: journal.ScopePrefix + scope}}
	}
	first := change("r", 1)
	first.Added = []journal.Call{{ID: "a", Run: "r"}, {ID: "b", Run: "r", Lasting: lasting("2")}, {ID: "c", Run: "r", CoveredBy: "b"}, {ID: "d", Run: "r"}}
	s.commit(nil, first)
	second := change("r", 2)
	second.Changed = []journal.Call{{ID: "a", Run: "r", Lasting: lasting("1")}}
	s.commit(nil, second)
	s.equal(s.callIDs(journal.Query{Lasting: true}), "a b ")
	s.equal(s.callIDs(journal.Query{GrantKey: journal.ScopePrefix + "1"}), "a ")
	s.equal(s.callIDs(journal.Query{GrantKey: "b"}), "c ")
}

func (s *suite) periods() {
	day := func(n int) time.Time { return time.Date(2026, 1, n, 0, 0, 0, 0, time.UTC) }
	first := change("r", 1)
	for i, n := range []int{5, 2, 1, 2, 3, 4} {
		first.Added = append(first.Added, journal.Call{ID: fmt.Sprint("c", i), Run: "r", RequestedAt: day(n)})
	}
	s.commit(nil, first)
	period := journal.Query{From: day(2), Before: day(4), Limit: 2}
	s.equal(s.callIDs(period), "c1 c3 ")
	period.After = "c3"
	s.equal(s.callIDs(period), "c4 ")
	period.Newest, period.After = true, ""
	s.equal(s.callIDs(period), "c4 c3 ")
	period.After = "c3"
	s.equal(s.callIDs(period), "c1 ")
}
