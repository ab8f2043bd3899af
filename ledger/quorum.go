package ledger

import (
	"slices"
	"time"

	"github.com/signoff-go/signoff/internal/journal"
)

// GroupPrefix starts an approver that stands for a group's members, as in "group:finance".
const GroupPrefix = "group:"

// A Quorum asks for the approval of Count different people among Approvers or, if
// that is empty, among all. Nobody counts who started the run, or prompted it before the call.
//
//	ledger.Quorum{Count: 2, Approvers: []string{"group:finance", "owner"}}
type Quorum struct {
	Count     int      `json:"count"`
	Approvers []string `json:"approvers,omitempty"`
	// EscalateTo count too, once a call has waited for EscalateAfter without meeting the quorum.
	// On a call, Escalated means that it has.
	EscalateAfter time.Duration `json:"-"`
	EscalateTo    []string      `json:"escalate_to,omitempty"`
	Escalated     bool          `json:"escalated,omitempty"`
}

// String words the quorum as it stands, as in "2 of finance, legal, owner".
func (q Quorum) String() string { return q.stored().String() }

// Possible reports whether the quorum's Approvers may be enough for its Count.
func (q Quorum) Possible() bool {
	return len(q.Approvers) == 0 || len(q.Approvers) >= q.Count || slices.ContainsFunc(q.Approvers, journal.IsGroup)
}

func (q Quorum) stored() journal.Quorum {
	return journal.Quorum{Count: q.Count, Approvers: q.Approvers, EscalateMillis: q.EscalateAfter.Milliseconds(), EscalateTo: q.EscalateTo, Escalated: q.Escalated}
}

func newQuorums(stored []journal.Quorum) (quorums []Quorum) {
	for _, q := range stored {
		quorums = append(quorums, Quorum{
			Count: q.Count, Approvers: slices.Clone(q.Approvers),
			EscalateAfter: time.Duration(q.EscalateMillis) * time.Millisecond, EscalateTo: slices.Clone(q.EscalateTo), Escalated: q.Escalated,
		})
	}
	return quorums
}

// Approvers returns the people and groups that the call's quorums name now, each once.
func (c Call) Approvers() (named []string) {
	for _, q := range c.Quorums {
		named = append(named, q.Approvers...)
		if q.Escalated {
			named = append(named, q.EscalateTo...)
		}
	}
	return slices.Compact(slices.Sorted(slices.Values(named)))
}

// A Vote is one person's part in a quorum.
type Vote struct {
	By string `json:"by"`
	// For is the person whom By covered for, under a [Delegation]. The vote counts as theirs, and
	// neither of the two can cast another.
	For string `json:"for,omitempty"`
	// Groups are those, among the ones that the quorums name, under which it counted.
	Groups []string `json:"groups,omitempty"`
}

// String names the voter, as in "ann" or "ann for bob".
func (v Vote) String() string {
	if v.For == "" {
		return v.By
	}
	return v.By + " for " + v.For
}

func newVotes(stored []journal.Vote) (votes []Vote) {
	for _, v := range stored {
		votes = append(votes, Vote{v.By, v.For, slices.Clone(v.Groups)})
	}
	return votes
}

func storedVotes(votes []Vote) (stored []journal.Vote) {
	for _, v := range votes {
		stored = append(stored, journal.Vote(v))
	}
	return stored
}

// MayDecide is [Call.MayDecideAs] for someone who is in no group, and covers for nobody.
func (c Call) MayDecide(name string, action Action) error {
	_, err := c.MayDecideAs(Person{Name: name}, action)
	return err
}

// MayDecideAs returns the vote that a person's action on the call would be or, if they may not take
// it, an [ErrForbidden] that says why. It goes by who they are, not by the call's state.
func (c Call) MayDecideAs(p Person, action Action) (Vote, error) {
	vote, err := c.forVoting().CheckVoter(p.voter(), journal.Action(action))
	return Vote(vote), err
}

// HasVoteOf reports whether the call waits for more votes than this person's, which is in. That is
// their approval or, if its outcome is unknown, their vote to run it again.
func (c Call) HasVoteOf(p Person) bool {
	action := journal.Approve
	if c.State == Unknown {
		action = journal.Retry
	}
	stored := c.forVoting()
	vote, err := stored.CheckVoter(p.voter(), action)
	return (c.State == Pending || c.State == Unknown) && err == nil && stored.AddsNothing(vote, action)
}

// forVoting returns as much of the stored call as says who may decide on it.
func (c Call) forVoting() *journal.Call {
	stored := &journal.Call{
		ID: c.ID, App: c.App, Data: c.Data, State: journal.State(c.State), Votes: storedVotes(c.Ballots), RetryVotes: storedVotes(c.RetryBallots),
		RequestedBy: c.RequestedBy, PromptedBy: c.PromptedBy, AgentOwner: c.AgentOwner, Outside: &journal.Outside{Requester: c.Requester},
	}
	stored.Unjudged, stored.Confirmer, stored.Confirmed = c.Unjudged, c.Confirmer, !c.Confirming
	for _, q := range c.Quorums {
		stored.Quorums = append(stored.Quorums, q.stored())
	}
	return stored
}
