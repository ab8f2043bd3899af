// Package storetest is the suite that every [journal.Store] passes.
package storetest

import (
	"errors"
	"fmt"
	"reflect"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/signoff-go/signoff/internal/journal"
)

// Run runs the suite, each part in parallel on an empty store from open.
func Run(t *testing.T, open func(*testing.T) journal.Store) {
	for name, test := range map[string]func(*suite){
		"ReadsBackWhatWasCommitted":        (*suite).roundTrip,
		"AppendsOnlyAtTheLength":           (*suite).compareAndAppend,
		"HasOneWinnerAmongRacers":          (*suite).race,
		"CommitsAllRunsOrNone":             (*suite).atomic,
		"RefusesACallIDThatIsTaken":        (*suite).takenCall,
		"RenewsOnlyForTheHolder":           (*suite).leases,
		"PostponesOnceAndOnlyAsSeen":       (*suite).postpone,
		"FiltersAndPagesOldestFirst":       (*suite).lists,
		"ListsDueRunsLongestDueFirst":      (*suite).due,
		"RemembersWhatItPruned":            (*suite).prune,
		"Conversations":                    (*suite).conversations,
		"Periods":                          (*suite).periods,
		"GrantKeys":                        (*suite).grantKeys,
		"CostsAndFlags":                    (*suite).costsAndFlags,
		"ChargesWithinACeilingOrNotAtAll":  (*suite).charges,
		"KeepsRacersWithinACeiling":        (*suite).chargeRace,
		"FeedsEveryRunsRecordsInOrder":     (*suite).feed,
		"FeedsRacersWithoutAGap":           (*suite).feedRace,
		"ReversesCountsAndFindsTwins":      (*suite).selections,
		"WalksLargeRowsInSmallBatches":     (*suite).batches,
		"SelectsRunsWithNoData":            (*suite).noData,
		"VerifiesTotalsAgainstCalls":       (*suite).verifyTotals,
		"VerifiesWhileOthersWriteAndPrune": (*suite).verifyRace,
		"PrunesWithinAnApp":                (*suite).pruneApp,
		"SwapsItemsAllOrNone":              (*suite).items,
		"ServesAJournalFromStartToDone":    (*suite).journal,
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			test(&suite{t, open(t)})
		})
	}
}

type suite struct {
	*testing.T
	journal.Store
}

var epoch = time.Date(2030, 1, 2, 3, 4, 5, 6000, time.UTC)

// change returns a change that takes a run to a length, and adds pending calls.
func change(run string, length int, calls ...string) journal.Change {
	c := journal.Change{
		Head:    journal.Head{ID: run, App: "app", Agent: "agent", Status: journal.StatusWaiting, Len: length, StartedAt: epoch, UpdatedAt: epoch},
		Records: []journal.Record{{Run: run, Seq: length, Body: []byte(`{"type":"run.paused"}`), Hash: fmt.Sprint("hash", length)}},
	}
	for _, id := range calls {
		c.Added = append(c.Added, journal.Call{ID: id, Run: run, App: "app", Agent: "agent", State: journal.Pending, RequestedAt: epoch})
	}
	return c
}

func (s *suite) commit(want error, changes ...journal.Change) {
	s.Helper()
	s.is(s.Commit(s.Context(), changes...), want)
}

func (s *suite) is(err, want error) {
	s.Helper()
	if !errors.Is(err, want) {
		s.Fatalf("got the error %v, want %v", err, want)
	}
}

func (s *suite) equal(got, want any) {
	s.Helper()
	if !reflect.DeepEqual(got, want) {
		s.Fatalf("got  %+v\nwant %+v", got, want)
	}
}

func (s *suite) head(run string) journal.Head {
	s.Helper()
	head, err := s.Head(s.Context(), run)
	s.is(err, nil)
	return head
}

func (s *suite) headIDs(heads []journal.Head, err error) string {
	s.Helper()
	s.is(err, nil)
	ids := ""
	for _, h := range heads {
		ids += h.ID + " "
	}
	return ids
}

func (s *suite) callIDs(q journal.Query) string {
	s.Helper()
	calls, err := s.Calls(s.Context(), q)
	s.is(err, nil)
	ids := ""
	for _, c := range calls {
		ids += c.ID + " "
	}
	return ids
}

func (s *suite) postpone() {
	first := change("r", 1)
	first.Head.Due = epoch
	s.commit(nil, first)
	postponed := func(seen journal.Head) bool {
		moved, err := s.Postpone(s.Context(), seen, seen.Due.Add(time.Minute))
		s.is(err, nil)
		return moved
	}
	s.equal([]bool{postponed(first.Head), postponed(first.Head)}, []bool{true, false})
	seen, second := s.head("r"), change("r", 2)
	s.equal(seen.Due, epoch.Add(time.Minute))
	second.Head.Due = seen.Due
	s.commit(nil, second)
	s.equal(postponed(seen), false)
}

func (s *suite) roundTrip() {
	const awkward = "é \x00 ' \" \\ % $1 ? \U0001F600"
	first := change("r", 1, "c")
	first.Head.Due, first.Head.Output, first.Head.Data = epoch, awkward, map[string]string{awkward: awkward}
	first.Added[0].Args = `{"n": 9007199254740993}` + awkward
	s.commit(nil, first)
	s.equal(s.head("r"), first.Head)
	s.equal(s.headIDs(s.Heads(s.Context(), journal.Query{Data: first.Head.Data})), "r ")

	second := change("r", 2)
	second.Changed = slices.Clone(first.Added)
	second.Changed[0].State = journal.Approved
	s.commit(nil, second)
	s.equal(s.head("r"), second.Head)
	call, err := s.Call(s.Context(), "c")
	s.is(err, nil)
	s.equal(call, second.Changed[0])

	for _, tt := range []struct {
		after, upTo int
		want        []journal.Record
	}{{0, 9, slices.Concat(first.Records, second.Records)}, {0, 1, first.Records}, {1, 2, second.Records}, {2, 9, nil}} {
		records, err := s.Records(s.Context(), "r", tt.after, tt.upTo)
		s.is(err, nil)
		s.equal(append([]journal.Record(nil), records...), tt.want)
	}
	_, err = s.Head(s.Context(), "c")
	s.is(err, journal.ErrNotFound)
	_, err = s.Call(s.Context(), "r")
	s.is(err, journal.ErrNotFound)
}

func (s *suite) compareAndAppend() {
	s.commit(journal.ErrBehind, change("r", 2))
	s.commit(nil, change("r", 1))
	s.commit(journal.ErrBehind, change("r", 1, "lost"))
	s.commit(journal.ErrBehind, change("r", 3, "lost"))
	s.commit(nil, change("r", 2))
	s.commit(journal.ErrBehind, change("r", 2, "lost"))
	s.equal(s.callIDs(journal.Query{}), "")
}

func (s *suite) race() {
	for length := 1; length <= 10; length++ {
		var wins atomic.Int32
		var racers sync.WaitGroup
		for range 8 {
			racers.Go(func() {
				if err := s.Commit(s.Context(), change("r", length)); err == nil {
					wins.Add(1)
				} else if !errors.Is(err, journal.ErrBehind) {
					s.Error(err)
				}
			})
		}
		racers.Wait()
		s.equal(wins.Load(), int32(1))
	}
}

func (s *suite) atomic() {
	s.commit(nil, change("a", 1), change("b", 1))
	s.commit(journal.ErrBehind, change("a", 2, "c"), change("b", 3))
	s.equal(s.head("a").Len, 1)
	s.equal(s.callIDs(journal.Query{}), "")
}

func (s *suite) takenCall() {
	s.commit(nil, change("a", 1, "c"))
	s.commit(journal.ErrBehind, change("b", 1, "c"))
	s.equal(s.headIDs(s.Heads(s.Context(), journal.Query{})), "a ")
}

func (s *suite) leases() {
	held := func(length int, holder string) journal.Change {
		c := change("r", length)
		c.Head.Holder, c.Head.Due = holder, epoch
		return c
	}
	s.commit(nil, held(1, "me"))
	later := epoch.Add(time.Minute)
	for holder, due := range map[string]time.Time{"me": later, "other": later.Add(time.Hour)} {
		renewed, err := s.Renew(s.Context(), "r", holder, due)
		s.is(err, nil)
		s.equal(renewed, holder == "me")
	}
	s.equal(s.head("r").Due, later)
	s.commit(nil, held(2, "me"))
	s.equal(s.head("r").Due, later)
	s.commit(nil, held(3, "other"))
	s.equal(s.head("r").Due, epoch)
}

func (s *suite) lists() {
	for i, id := range []string{"z_1", "a_1", "a%", "A_1"} {
		c := change(id, 1, "c"+id)
		c.Head.Data = map[string]string{"tenant": fmt.Sprint(i % 2), "user": fmt.Sprint(i / 2)}
		if i == 3 {
			c.Head.App, c.Head.Agent, c.Head.Status, c.Added[0].State = "", "other", journal.StatusDone, journal.Succeeded
		}
		c.Added[0].App, c.Added[0].Agent, c.Added[0].Data = c.Head.App, c.Head.Agent, c.Head.Data
		s.commit(nil, c)
	}
	for _, tt := range []struct {
		q    journal.Query
		want []string
	}{
		{journal.Query{}, []string{"z_1", "a_1", "a%", "A_1"}},
		{journal.Query{App: new("")}, []string{"A_1"}},
		{journal.Query{Agents: []string{"other", "none"}}, []string{"A_1"}},
		{journal.Query{States: []string{"done", "succeeded"}}, []string{"A_1"}},
		{journal.Query{IDPrefix: "a"}, []string{"a_1", "a%"}},
		{journal.Query{IDPrefix: "a_"}, []string{"a_1"}},
		{journal.Query{Data: map[string]string{"tenant": "0"}}, []string{"z_1", "a%"}},
		{journal.Query{Data: map[string]string{"tenant": "0", "user": "1"}}, []string{"a%"}},
		{journal.Query{Data: map[string]string{"absent": ""}}, nil},
		{journal.Query{After: "z_1", Limit: 2}, []string{"a_1", "a%"}},
	} {
		var runs, calls string
		for _, id := range tt.want {
			runs, calls = runs+id+" ", calls+"c"+id+" "
		}
		s.equal(s.headIDs(s.Heads(s.Context(), tt.q)), runs)
		tt.q.IDPrefix = "c" + tt.q.IDPrefix
		if tt.q.After != "" {
			tt.q.After = "c" + tt.q.After
		}
		s.equal(s.callIDs(tt.q), calls)
	}
	s.equal(s.callIDs(journal.Query{Run: "a_1", States: []string{"pending"}}), "ca_1 ")
	s.equal(s.callIDs(journal.Query{Run: "A_1", States: []string{"pending"}}), "")
	_, err := s.Heads(s.Context(), journal.Query{After: "absent"})
	s.is(err, journal.ErrNotFound)
}

func (s *suite) due() {
	for id, due := range map[string]time.Time{"never": {}, "now": epoch, "old": epoch.Add(-time.Hour), "soon": epoch.Add(time.Microsecond)} {
		c := change(id, 1)
		c.Head.Due = due
		s.commit(nil, c)
	}
	s.equal(s.headIDs(s.Due(s.Context(), epoch, journal.Query{})), "old now ")
	s.equal(s.headIDs(s.Due(s.Context(), epoch, journal.Query{Limit: 1})), "old ")
	s.equal(s.headIDs(s.Due(s.Context(), epoch, journal.Query{States: []string{"ready"}})), "")
}

func (s *suite) prune() {
	gone := change("gone", 1, "c")
	gone.Records[0].Body = []byte(`{"type":"call.requested","call":"c"}`)
	s.commit(nil, gone, change("kept", 1, "k"))
	s.is(s.Prune(s.Context(), "gone", 2), journal.ErrBehind)
	s.is(s.Prune(s.Context(), "gone", 0), journal.ErrBehind)
	s.is(s.Prune(s.Context(), "absent", 0), journal.ErrBehind)
	s.is(s.Prune(s.Context(), "gone", 1), nil)
	s.is(s.Prune(s.Context(), "gone", 1), journal.ErrBehind)

	_, err := s.Head(s.Context(), "gone")
	s.is(err, journal.ErrPruned)
	_, err = s.Call(s.Context(), "c")
	s.is(err, journal.ErrPruned)
	records, err := s.Records(s.Context(), "gone", 0, 9)
	s.is(err, nil)
	s.equal(len(records), 0)
	s.commit(journal.ErrPruned, change("gone", 1))
	s.commit(journal.ErrPruned, change("new", 1, "c"))
	s.equal(s.headIDs(s.Heads(s.Context(), journal.Query{})), "kept ")
	s.equal(s.callIDs(journal.Query{}), "k ")
}

// journal checks that what a store gives back folds to what it shows.
func (s *suite) journal() {
	j := journal.New(s.Store)
	log := j.NewLog("r")
	s.is(log.Update(s.Context(), func(tx *journal.Tx) error {
		tx.Add(journal.Event{Type: journal.RunStarted, Start: &journal.Start{ID: "r", Agent: "agent", Data: map[string]string{"k": "<\u2028>"}}})
		request := &journal.Request{Args: `{"n":1}`, Terms: tx.DefineTool(journal.Tool{Name: "pay", Schema: `{"type":"object"}`})}
		tx.Add(journal.Event{Type: journal.CallRequested, Call: "c", Request: request, Digest: request.Digest()})
		tx.Pause()
		return nil
	}), nil)
	s.is(j.Decide(s.Context(), journal.Decision{Call: "c", Action: journal.Approve, Args: []byte(`{"n":9007199254740993}`)}), nil)
	s.is(j.Verify(s.Context(), "r"), nil)
	s.is(log.Sync(s.Context()), nil)
	s.equal([]any{log.Status, log.Call("c").Args}, []any{journal.StatusReady, `{"n":9007199254740993}`})
}
