package journal

import (
	"fmt"
	"slices"
	"strings"
	"time"
)

// GroupPrefix starts an entry of a list of approvers that stands for a group's members.
const GroupPrefix = "group:"

// Quorum is ledger.Quorum, which describes it.
type Quorum struct {
	Count          int      `json:"count"`
	Approvers      []string `json:"approvers,omitempty"`
	EscalateMillis int64    `json:"escalate_millis,omitzero"`
	EscalateTo     []string `json:"escalate_to,omitempty"`
	// Escalated belongs to one call, and is no part of what the quorum asks for.
	Escalated bool `json:"escalated,omitzero"`
}

func (q Quorum) String() string {
	listed := q.Listed()
	names := strings.Join(listed, ", ")
	switch {
	case names == "" && q.Count == 1:
		return "anyone but the requester"
	case names == "":
		return fmt.Sprintf("%d different people", q.Count)
	case len(listed) == 1 && q.Count == 1:
		return names
	}
	return fmt.Sprintf("%d of %s", q.Count, names)
}

// Listed returns the people and groups who count now, or nil if anyone does.
func (q Quorum) Listed() []string {
	if !q.Escalated || len(q.Approvers) == 0 {
		return q.Approvers
	}
	further := slices.DeleteFunc(slices.Clone(q.EscalateTo), func(name string) bool { return slices.Contains(q.Approvers, name) })
	return slices.Concat(q.Approvers, further)
}

// escalatesAfter returns how long a call waits before the quorum escalates, or 0 if it never will.
func (q Quorum) escalatesAfter() time.Duration {
	if q.Escalated || len(q.EscalateTo) == 0 {
		return 0
	}
	return time.Duration(max(q.EscalateMillis, 1)) * time.Millisecond
}

// same reports whether two quorums ask for the same.
func (q Quorum) same(other Quorum) bool {
	sameEscalation := q.EscalateMillis == other.EscalateMillis && slices.Equal(q.EscalateTo, other.EscalateTo)
	return q.Count == other.Count && slices.Equal(q.Approvers, other.Approvers) && sameEscalation
}

// DescribeQuorums words all of a call's quorums.
func DescribeQuorums[Q fmt.Stringer](quorums []Q) string {
	parts := make([]string, len(quorums))
	for i, q := range quorums {
		parts[i] = q.String()
	}
	return strings.Join(parts, "; and ")
}

// MergeQuorums returns the quorums of both lists, each once.
func MergeQuorums(quorums []Quorum, more ...Quorum) []Quorum {
	for _, q := range more {
		if !slices.ContainsFunc(quorums, q.same) {
			quorums = append(slices.Clip(quorums), q)
		}
	}
	return quorums
}

// escalatedLike returns the quorums, with those escalated that are so among the others.
func escalatedLike(quorums, others []Quorum) []Quorum {
	for i, q := range quorums {
		if !q.Escalated && slices.ContainsFunc(others, func(other Quorum) bool { return other.Escalated && other.same(q) }) {
			quorums = slices.Clone(quorums)
			quorums[i].Escalated = true
		}
	}
	return quorums
}

// IsGroup reports whether an entry of a list of approvers names a group.
func IsGroup(entry string) bool { return strings.HasPrefix(entry, GroupPrefix) }

// Lists reports whether a list of approvers has a person, by name or through one of their groups.
func Lists(approvers []string, name string, groups []string) bool {
	return slices.ContainsFunc(approvers, func(entry string) bool {
		if group, isGroup := strings.CutPrefix(entry, GroupPrefix); isGroup {
			return slices.Contains(groups, group)
		}
		return entry == name
	})
}

func (q Quorum) admits(v Vote) bool {
	if reserved(v.By) || reserved(v.seat()) {
		return false
	}
	return len(q.Approvers) == 0 || Lists(q.Listed(), v.seat(), v.Groups)
}

// metBy reports whether enough different people are behind the votes that the quorum admits. A
// delegate's vote uses up both them and the person whom they cover.
func (q Quorum) metBy(votes []Vote) bool {
	var counted []Vote
	for _, v := range votes {
		if q.admits(v) && !involve(counted, v.By) && !involve(counted, v.seat()) {
			counted = append(counted, v)
		}
	}
	return len(counted) >= q.Count
}

// Meets reports whether the call's votes meet every quorum.
func (c *Call) Meets(quorums []Quorum) bool {
	return VotesMeet(c.Votes, escalatedLike(quorums, c.Quorums))
}

// VotesMeet reports whether the votes meet every quorum.
func VotesMeet(votes []Vote, quorums []Quorum) bool {
	return !slices.ContainsFunc(quorums, func(q Quorum) bool { return !q.metBy(votes) })
}

// QuorumUnreachable reports whether a quorum lists too few people who may vote. How many a
// group has is not known here.
func (c *Call) QuorumUnreachable() bool {
	return slices.ContainsFunc(c.Quorums, func(q Quorum) bool {
		q.Escalated = true
		var possible []Vote
		for _, name := range q.Listed() {
			if IsGroup(name) {
				return false
			}
			if !c.askedFor(name) {
				possible = append(possible, Vote{By: name})
			}
		}
		return len(q.Approvers) > 0 && !q.metBy(possible)
	})
}
