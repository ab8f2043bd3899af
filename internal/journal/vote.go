package journal

import (
	"cmp"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"

	"github.com/signoff-go/signoff/internal/args"
	"github.com/signoff-go/signoff/internal/errkind"
)

// Vote is ledger.Vote, which describes it.
type Vote struct {
	By     string   `json:"by"`
	For    string   `json:"for,omitzero"`
	Groups []string `json:"groups,omitempty"`
}

// seat returns the person as whom the vote counts.
func (v Vote) seat() string { return cmp.Or(v.For, v.By) }

// MarshalJSON stores a vote that has only a name as that name.
func (v Vote) MarshalJSON() ([]byte, error) {
	type fields Vote
	if v.For == "" && len(v.Groups) == 0 {
		return json.Marshal(v.By)
	}
	return json.Marshal(fields(v))
}

// UnmarshalJSON reads either form.
func (v *Vote) UnmarshalJSON(data []byte) error {
	type fields Vote
	if data[0] == '"' {
		return json.Unmarshal(data, &v.By)
	}
	return json.Unmarshal(data, (*fields)(v))
}

func (e *Event) vote() Vote { return Vote{By: e.By, For: e.For, Groups: e.Groups} }

// signs returns e as an act of the vote's people.
func (v Vote) signs(e Event) Event {
	e.By, e.For, e.Groups = v.By, v.For, v.Groups
	return e
}

// Voters names those who cast the votes.
func Voters(votes []Vote) (names []string) {
	for _, v := range votes {
		names = append(names, v.By)
	}
	return names
}

// involve reports whether a person has cast one of the votes, or had it cast for them.
func involve(votes []Vote, name string) bool {
	return slices.ContainsFunc(votes, func(v Vote) bool { return containsPerson(name, v.By, v.seat()) })
}

// reserved reports whether a name is one of signoff's own. A run does not note that such a
// name prompted it, so no vote can be cast under one.
func reserved(name string) bool { return containsPerson(name, Anonymous, ByRule) }

// containsPerson reports whether a name may be one of these people's. Where that keeps a vote from
// counting, names that differ only in case or in the space around them are one person.
func containsPerson(name string, people ...string) bool {
	return slices.ContainsFunc(people, func(p string) bool { return strings.EqualFold(strings.TrimSpace(p), strings.TrimSpace(name)) })
}

func (c *Call) askedFor(name string) bool {
	return containsPerson(name, c.RequestedBy, c.AgentOwner, cmp.Or(c.Outside, &Outside{}).Requester) || containsPerson(name, c.PromptedBy...)
}

// A Voter is someone who wants to decide on a call.
type Voter struct {
	Name   string
	Groups []string
	// Delegations may be anyone's. Only those to this person count.
	Delegations []Delegation
}

// CheckVoter returns the vote that someone's action on the call would be, or says why its quorums
// keep them from that. Settling an unknown outcome can run the call again or free its money, and
// so takes one who could approve it. An external call's result is anyone's to give.
func (c *Call) CheckVoter(voter Voter, action Action) (Vote, error) {
	name := voter.Name
	own := Vote{By: name}
	if applies, err := c.checkConfirmer(name, action); applies {
		return own, err
	}
	if action == Withdraw && name != c.RequestedBy && name != c.AgentOwner {
		return own, errkind.Errorf(ErrForbidden, "%s cannot withdraw %s: only its requester can; reject it instead", name, c.ID)
	}
	verb := action
	if action == Succeed || action == Fail {
		verb = "resolve"
	}
	isRequester := name != Anonymous && (c.askedFor(name) || reserved(name))
	switch {
	case c.Unjudged && action == Approve && isRequester:
		return own, errkind.Errorf(ErrForbidden, "%s cannot approve %s: a rule failed on it, so that takes someone who did not ask for it; or resume the run once the rule works", name, c.ID)
	case len(c.Quorums) == 0 || action == Later || action == Revoke || action == Withdraw || verb != action && c.State != Unknown:
		return own, nil
	}
	needs := DescribeQuorums(c.Quorums)
	vote, admitted := c.chooseSeat(voter, action)
	switch {
	case name == Anonymous:
		return own, errkind.Errorf(ErrForbidden, "%s needs %s, and the decision names nobody; say who made it", c.ID, needs)
	case reserved(name):
		return own, errkind.Errorf(ErrForbidden, "%s needs %s, and the name %q is signoff's own; decide under another", c.ID, needs, name)
	case !admitted:
		return own, errkind.Errorf(ErrForbidden, "%s cannot %s %s: it needs %s", name, verb, c.ID, needs)
	case c.askedFor(name) && action != Reject:
		return own, errkind.Errorf(ErrForbidden, "%s cannot %s %s: whoever started the run does not count, nor its agent's owner or anyone who prompted it, and it needs %s", name, verb, c.ID, needs)
	}
	return vote, nil
}

// chooseSeat returns the one person as whom a voter counts on the call. That is themself, unless
// someone whom they cover would count in a quorum that lacks votes, and they would not.
func (c *Call) chooseSeat(voter Voter, action Action) (_ Vote, admitted bool) {
	others := slices.DeleteFunc(slices.Clone(c.votesFor(action)), func(v Vote) bool { return containsPerson(voter.Name, v.By) })
	own := Vote{By: voter.Name, Groups: c.namedGroups(voter.Groups)}
	chosen, admitted := own, slices.ContainsFunc(c.Quorums, func(q Quorum) bool { return q.admits(own) })
	if c.askedFor(voter.Name) { // who covers for nobody on it
		return chosen, admitted
	}
	for _, d := range voter.Delegations {
		if d.To != voter.Name || !d.Covers(c.App, c.Data) || c.askedFor(d.From) || involve(others, d.From) {
			continue
		}
		covering := Vote{By: voter.Name, For: d.From, Groups: c.namedGroups(d.Groups)}
		for _, q := range c.Quorums {
			onlyAsCover := q.admits(covering) && !q.admits(own)
			if onlyAsCover && !q.metBy(others) {
				return covering, true
			}
			if onlyAsCover && !admitted {
				chosen, admitted = covering, true
			}
		}
	}
	return chosen, admitted
}

// namedGroups returns those of a person's groups that the call's quorums name. A vote records no others.
func (c *Call) namedGroups(groups []string) (named []string) {
	for _, group := range groups {
		names := func(q Quorum) bool { return slices.Contains(q.Listed(), GroupPrefix+group) }
		if slices.ContainsFunc(c.Quorums, names) && !slices.Contains(named, group) {
			named = append(named, group)
		}
	}
	return named
}

// ErrNoDigest is the [ErrInvalid] of a vote that does not say what was shown.
var ErrNoDigest = errkind.Errorf(ErrInvalid, "no digest")

// checkVote refuses an approval that a call with quorums cannot take from anyone.
func (c *Call) checkVote(d Decision) error {
	switch {
	case d.Action != Approve || len(c.Quorums) == 0:
		return nil
	case d.Digest == "":
		return errkind.Errorf(ErrNoDigest, "a vote on %s must carry the digest of the call as it was shown", c.ID)
	case d.Standing:
		return errkind.Errorf(ErrInvalid, `%s needs %s, which no "always" stands in for; approve this call alone`, c.ID, DescribeQuorums(c.Quorums))
	}
	return nil
}

// WithVote returns the votes with a new one, which replaces any that use one of its people. Two
// spellings of one name are both kept, since a quorum may list only the second. They count once.
func WithVote(votes []Vote, next Vote) []Vote {
	kept := slices.DeleteFunc(slices.Clone(votes), func(v Vote) bool {
		if v.For == "" && next.For == "" {
			return v.By == next.By
		}
		return involve([]Vote{v}, next.By) || involve([]Vote{v}, next.seat())
	})
	return append(kept, next)
}

// AddsNothing reports whether a vote is already among those for an approval or a retry. If an
// escalation has since made them enough, casting it again is what carries them.
func (c *Call) AddsNothing(vote Vote, action Action) bool {
	votes := c.votesFor(action)
	countsAsMuch := func(earlier Vote) bool {
		samePeople := containsPerson(vote.By, earlier.By) && earlier.For == vote.For
		return samePeople && !slices.ContainsFunc(c.Quorums, func(q Quorum) bool { return q.admits(vote) && !q.admits(earlier) })
	}
	return slices.ContainsFunc(votes, countsAsMuch) && !VotesMeet(votes, c.Quorums)
}

func (c *Call) votesFor(action Action) []Vote {
	switch action {
	case Approve:
		return c.Votes
	case Retry:
		return c.RetryVotes
	}
	return nil
}

// repeatsVote reports whether d repeats a vote that still counts.
func (c *Call) repeatsVote(d Decision, vote Vote) bool {
	if d.Action != Approve || c.State != Pending || !c.AddsNothing(vote, Approve) {
		return false
	}
	if len(d.Args) > 0 {
		return args.Same(string(d.Args), c.Args)
	}
	return d.Digest == c.Digest
}

// approve adds an approval or, under a quorum, a vote, and the approval if that is enough.
func approve(tx *Tx, c *Call, e Event) {
	if len(c.Quorums) > 0 {
		vote := e
		vote.Type, vote.Via = CallVoted, ""
		tx.Add(vote)
		if !c.Meets(c.Quorums) {
			return
		}
		e.Args, e.Digest = "", c.Digest // the vote has made the edit
	}
	tx.Add(e)
}

// retry adds the event that has a call tried again. Under a quorum it adds a vote, and
// the event only if that is enough: a retry may pay a second time.
func retry(tx *Tx, c *Call, e Event) {
	if len(c.Quorums) > 0 {
		if !c.AddsNothing(e.vote(), Retry) {
			vote := e
			vote.Type = CallVoted
			tx.Add(vote)
		}
		if !VotesMeet(c.RetryVotes, c.Quorums) {
			return
		}
	}
	tx.Add(e)
}
