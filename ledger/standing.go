package ledger

import (
	"context"
	"maps"
	"slices"
	"time"

	"github.com/signoff-go/signoff/internal/journal"
	"github.com/signoff-go/signoff/money"
)

// A Standing is an "always" that is in force.
type Standing struct {
	// Call is the one that it was given on, and serves as its id.
	Call  string `json:"call"`
	Run   string `json:"run"`
	Agent string `json:"agent"`
	Tool  string `json:"tool"`
	// Like describes the commands that an approval of a shell covers: see [Call.Like].
	Like   string    `json:"like,omitempty"`
	Action Action    `json:"action"`
	By     string    `json:"by"`
	At     time.Time `json:"at"`
	// These are the [Decision]'s bounds.
	MaxCalls int          `json:"max_calls,omitempty"`
	MaxCost  money.Amount `json:"max_cost,omitempty"`
	Until    time.Time    `json:"until,omitzero"`
	// Calls counts those that it has approved, and Spent is what they have cost or
	// are about to.
	Calls int          `json:"calls"`
	Spent money.Amount `json:"spent"`
	// Covered holds their ids or, if it outlives its run, the last hundred.
	Covered []string `json:"covered,omitempty"`
	// Data is the run's.
	Data map[string]string `json:"data,omitempty"`
	// Caller and Conversation are set if it spans that caller's conversation, and not its run.
	Caller       string `json:"caller,omitempty"`
	Conversation string `json:"conversation,omitempty"`
	// These are set in a grant, which spans runs. Covers says in words which calls it is for.
	GrantTo Grantee  `json:"grant_to,omitempty"`
	Free    []string `json:"free,omitempty"`
	Covers  string   `json:"covers,omitempty"`
}

// Revoke returns the decision that ends s. Calls that s approved and that have not
// started ask again.
func (s Standing) Revoke() Decision { return Decision{Call: s.Call, Action: Revoke} }

// Standing lists the standing decisions in force that were given in a run or, if run is empty,
// in any, oldest first.
func (l *Ledger) Standing(ctx context.Context, run string) ([]Standing, error) {
	return l.whole.Standing(ctx, run)
}

// Standing is [Ledger.Standing] within the view.
func (v *View) Standing(ctx context.Context, run string) ([]Standing, error) {
	all := []Standing{}
	unfinished := journal.Query{States: []string{string(StatusReady), string(StatusRunning), string(StatusWaiting), string(StatusFailed)}}
	for head, err := range v.heads(ctx, run, unfinished) {
		if err != nil {
			return all, err
		}
		if !head.Granted {
			continue
		}
		log, err := v.runs.Journal.Open(ctx, head.ID)
		if err != nil {
			return all, err
		}
		for _, g := range log.InForce(v.runs.Journal.Now()) {
			all = append(all, v.newStanding(g, log.Call(g.Call), g.Covered()))
		}
	}
	lasting, err := v.runs.LastingInForce(ctx, run)
	for _, l := range lasting {
		all = append(all, v.newStanding(l.Grant, l.Giver, l.Latest))
	}
	slices.SortStableFunc(all, func(a, b Standing) int { return a.At.Compare(b.At) })
	return all, err
}

func (v *View) newStanding(g *journal.Grant, giver *journal.Call, covered []string) Standing {
	like := g.Like
	if like != "" && len(giver.SecretArgs) > 0 { // it quotes the call's command
		like = v.newMask().Call(newCall(giver)).Like()
	}
	calls, micros := g.Used()
	s := Standing{
		Call: g.Call, Run: giver.Run, Agent: g.Agent, Tool: g.Tool, Like: like, Action: Action(g.Action), By: g.By, At: g.At,
		MaxCalls: g.MaxCalls, MaxCost: g.MaxCost, Until: g.Until, Calls: calls, Spent: money.FromMicros(micros),
		Covered: covered, Data: maps.Clone(giver.Data),
	}
	switch {
	case g.Reach != nil:
		s.GrantTo, s.Free, s.Covers = Grantee(g.Reach.To), slices.Clone(g.Reach.Free), describeReach(g.Reach, giver, like)
	case g.Scope != "":
		s.Caller, s.Conversation = giver.RequestedBy, giver.Outside.Conversation
	}
	return s
}
