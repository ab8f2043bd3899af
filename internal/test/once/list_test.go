package once

import (
	"slices"
	"testing"
	"testing/synctest"
	"time"

	"github.com/signoff-go/signoff"
	"github.com/signoff-go/signoff/ledger"
	"github.com/signoff-go/signoff/model/modeltest"
)

func TestPendingLeavesOutOverdueCallsAndStillFillsItsPage(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		l := ledger.Memory()
		var live []string
		for _, hours := range []time.Duration{1, 1, 1, 3, 1, 3, 3, 1} {
			agent := payer(nil)
			agent.Tools[0].Expires = hours * time.Hour
			if call := must((&signoff.Runner{Ledger: l}).Run(t.Context(), agent, "pay")).Pending()[0]; hours == 3 {
				live = append(live, call.ID)
			}
		}
		time.Sleep(2 * time.Hour) // and nothing sweeps
		for _, tt := range []struct {
			filter ledger.Filter
			want   []string
		}{
			{ledger.Filter{}, live},
			{ledger.Filter{Limit: 1}, live[:1]},
			{ledger.Filter{Limit: 2}, live[:2]},
			{ledger.Filter{Limit: 4}, live},
			{ledger.Filter{Limit: 2, After: live[0]}, live[1:]},
			{ledger.Filter{Limit: 1, After: live[2]}, nil},
		} {
			var got []string
			for _, call := range must(l.Pending(t.Context(), tt.filter)) {
				got = append(got, call.ID)
			}
			if !slices.Equal(got, tt.want) {
				t.Errorf("%+v gives %v, want %v", tt.filter, got, tt.want)
			}
		}
	})
}

// A journal reads 256 runs at a time.
func TestEventsAndPruneReachEveryPageOfRuns(t *testing.T) {
	for _, n := range []int{256, 513} {
		l, agent := ledger.Memory(), &signoff.Agent{Model: modeltest.New()}
		var started, logged []string
		for range n {
			started = append(started, must((&signoff.Runner{Ledger: l}).Run(t.Context(), agent, "hello")).ID())
		}
		for e, err := range l.Events(t.Context(), "") {
			if check(err); e.Seq == 1 {
				logged = append(logged, e.Run)
			}
		}
		if !slices.Equal(logged, started) {
			t.Errorf("the events are of %d runs, want all %d in order", len(logged), n)
		}
		pruned := must(l.Prune(t.Context(), time.Now().Add(time.Hour)))
		if left := must(l.Runs(t.Context(), ledger.Filter{})); pruned != n || len(left) != 0 {
			t.Errorf("pruned %d of %d runs, and left %d", pruned, n, len(left))
		}
	}
}
