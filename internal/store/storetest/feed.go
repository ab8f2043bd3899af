package storetest

import (
	"context"
	"fmt"
	"strings"
	"sync"
	"time"

	"github.com/signoff-go/signoff/internal/journal"
	"github.com/signoff-go/signoff/internal/store/memory"
)

func (s *suite) end() int64 {
	s.Helper()
	end, err := s.FeedEnd(s.Context())
	s.is(err, nil)
	return end
}

func (s *suite) fed(after, upTo int64, q journal.Query) (text string) {
	s.Helper()
	records, err := s.Feed(s.Context(), after, upTo, q)
	s.is(err, nil)
	for _, rec := range records {
		text += fmt.Sprint(rec.Run, rec.Seq, rec.Became, " ")
	}
	return text
}

func (s *suite) feed() {
	theirs, marked := change("b", 1), change("a", 2)
	theirs.Head.StartedBy, theirs.Head.Data, marked.Records[0].Became = "bob", map[string]string{"tenant": "t"}, journal.Unknown
	s.commit(nil, change("a", 1))
	first := s.end()
	s.commit(nil, theirs)
	s.commit(nil, marked)
	last := s.end()
	s.equal(s.fed(0, last, journal.Query{}), "a1 b1 a2unknown ")
	s.equal(s.fed(0, first, journal.Query{}), "a1 ")
	s.equal(s.fed(first, last, journal.Query{Limit: 1}), "b1 ")
	s.equal(s.fed(0, last, journal.Query{By: "bob"}), "b1 ")
	s.equal(s.fed(0, last, journal.Query{Data: theirs.Head.Data}), "b1 ")
	s.equal(s.fed(0, last, journal.Query{App: new("other")}), "")

	// A position is never given out again, not even once its record is gone.
	s.is(s.Prune(s.Context(), "a", 2), nil)
	s.commit(nil, change("c", 1))
	s.equal(s.fed(0, s.end(), journal.Query{}), "b1 c1 ")
	s.equal(s.fed(last, s.end(), journal.Query{}), "c1 ")
}

func (s *suite) noData() {
	tenants, empty := change("tenants", 1, "c1"), change("empty", 1, "c2")
	tenants.Head.Data, empty.Head.Data = map[string]string{"tenant": ""}, map[string]string{}
	tenants.Added[0].Data, tenants.Head.Due, empty.Head.Due = tenants.Head.Data, epoch, epoch
	s.commit(nil, tenants, empty, change("plain", 1, "c3"))
	q := journal.Query{NoData: true}
	s.equal(s.headIDs(s.Heads(s.Context(), q)), "empty plain ")
	s.equal(s.headIDs(s.Due(s.Context(), epoch, q)), "empty ")
	s.equal(s.callIDs(q), "c2 c3 ")
	s.equal(s.callIDs(journal.Query{NoData: true, States: []string{"pending", "unknown"}, Limit: 1}), "c2 ")
	s.equal(s.callIDs(journal.Query{NoData: true, Run: "tenants"}), "")
	s.equal(s.callIDs(journal.Query{NoData: true, Data: tenants.Head.Data}), "")
	s.equal(s.fed(0, s.end(), q), "empty1 plain1 ")
	for _, count := range []func(context.Context, journal.Query) (int, error){s.CountHeads, s.CountCalls} {
		n, err := count(s.Context(), q)
		s.is(err, nil)
		s.equal(n, 2)
	}
}

func (s *suite) feedRace() {
	const writers, each = 6, 25
	var writing sync.WaitGroup
	for w := range writers {
		writing.Go(func() {
			for n := range each {
				if err := s.Commit(s.Context(), change(fmt.Sprint("r", w), n+1)); err != nil {
					s.Error(err)
				}
			}
		})
	}
	done := make(chan struct{})
	go func() { writing.Wait(); close(done) }()
	seen, total := map[string]int{}, 0
	for at, last := int64(0), false; !last; {
		select {
		case <-done:
			last = true
		default:
		}
		end := max(at, s.end())
		records, err := s.Feed(s.Context(), at, end, journal.Query{})
		s.is(err, nil)
		for _, rec := range records {
			if seen[rec.Run], total = seen[rec.Run]+1, total+1; rec.Seq != seen[rec.Run] {
				s.Errorf("the event %d of %s came as its %dth", rec.Seq, rec.Run, seen[rec.Run])
			}
		}
		at = end
	}
	s.equal(total, writers*each)
}

func (s *suite) selections() {
	c := change("r", 1, "a", "b", "c", "d")
	for i, text := range []string{`{"n":1}`, `{"n":1.0}`, `{"n":2}`, `{"n":1}`} {
		c.Added[i].Args, c.Added[i].Attempts = text, []string{"x"}
	}
	c.Added[3].Attempts, c.Added[3].RequestedBy = nil, "bob"
	s.commit(nil, c)
	s.equal(s.callIDs(journal.Query{Newest: true, Limit: 3}), "d c b ")
	s.equal(s.callIDs(journal.Query{Newest: true, After: "c"}), "b a ")
	s.equal(s.callIDs(journal.Query{By: "bob"}), "d ")
	s.equal(s.callIDs(journal.Query{Likeness: c.Added[3].Likeness(), States: []string{"pending"}}), "a b ")
	counted := func(n int, err error) int {
		s.is(err, nil)
		return n
	}
	s.equal(counted(s.CountCalls(s.Context(), journal.Query{})), 4)
	s.equal(counted(s.CountCalls(s.Context(), journal.Query{Limit: 3})), 3)
	s.equal(counted(s.CountHeads(s.Context(), journal.Query{States: []string{"waiting"}})), 1)
	s.equal(counted(s.CountHeads(s.Context(), journal.Query{States: []string{"done"}})), 0)

	edit := change(c.Head.ID, c.Head.Len+1)
	edit.Changed = []journal.Call{c.Added[0]}
	edit.Changed[0].Args = `{"edited":true}`
	s.commit(nil, edit)
	s.equal(s.callIDs(journal.Query{Likeness: c.Added[3].Likeness(), States: []string{"pending"}}), "b ")
}

func (s *suite) items() {
	ctx := s.Context()
	late, soon := journal.Item{Kind: "k", Name: "a", Due: epoch.Add(time.Hour), Body: []byte("1")}, journal.Item{Kind: "k", Name: "b", Due: epoch, Body: []byte("2")}
	listed := func(by time.Time, limit int) []journal.Item {
		items, err := s.Items(ctx, "k", by, limit)
		s.is(err, nil)
		return items
	}
	s.is(s.Swap(ctx, late, soon, journal.Item{Kind: "other", Name: "a", Body: []byte("3")}), nil)
	s.is(s.Swap(ctx, journal.Item{Kind: "k", Name: "new", Body: []byte("4")}, late), journal.ErrBehind)
	late.Version, soon.Version = 1, 1
	s.equal(listed(late.Due, 0), []journal.Item{soon, late})
	s.equal(listed(late.Due, 1), []journal.Item{soon})
	s.equal(listed(epoch, 0), []journal.Item{soon})

	late.Body, soon.Body = []byte("5"), nil
	s.is(s.Swap(ctx, late, soon), nil)
	s.is(s.Swap(ctx, late), journal.ErrBehind)
	s.is(s.Swap(ctx, soon), journal.ErrBehind)
	late.Version = 2
	for _, want := range []journal.Item{late, {Kind: "k", Name: "b"}} {
		got, err := s.Item(ctx, "k", want.Name)
		s.is(err, nil)
		s.equal(got, want)
	}
}

// batches has two rows that fill a batch, among small ones.
func (s *suite) batches() {
	large, want := strings.Repeat("x", journal.BatchBytes/2), ""
	for i := range 9 {
		c := change("r", i+1, fmt.Sprint("c", i))
		if want += c.Added[0].ID + " "; i == 1 || i == 2 {
			c.Added[0].Args, c.Records[0].Body = large, []byte(large)
		}
		s.commit(nil, c)
	}
	j, got := journal.New(s.Store), ""
	for c, err := range j.Calls(s.Context(), journal.Query{Limit: 50}) {
		s.is(err, nil)
		got += c.ID + " "
	}
	s.equal(got, want)
	var batches []int
	for at, end := int64(0), s.end(); at < end; {
		records, next, err := j.ReadFeed(s.Context(), at, end, journal.Query{})
		s.is(err, nil)
		at, batches = next, append(batches, len(records))
	}
	if _, held := s.Store.(*memory.Store); held {
		s.equal(batches, []int{9})
		return
	}
	s.equal(batches, []int{3, 6})
	s.equal(s.callIDs(journal.Query{Bytes: journal.BatchBytes}), "c0 c1 c2 ")
}
