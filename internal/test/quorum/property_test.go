package quorum_test

import (
	"context"
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"net/http"
	"slices"
	"testing"
	"time"

	"github.com/signoff-go/signoff"
	"github.com/signoff-go/signoff/internal/server/directory"
	"github.com/signoff-go/signoff/ledger"
)

const (
	companies    = 6
	callsEach    = 20
	stepsPerCall = 12
)

var (
	people = []string{"ann", "bob", "cat", "dan", "eve"}
	groups = []string{"finance", "legal"}
)

// A company is a site with people in random groups, who each own an agent.
type company struct {
	*site
	random *rand.Rand
	oracle oracle
	// story is printed with a failure.
	story []string
	// seen counts what has happened, so that the test cannot pass by doing nothing.
	seen map[string]int
}

func TestNoMixOfGroupsDelegationsOwnersAndDoorsMeetsAQuorumWithFewerPeople(t *testing.T) {
	seen := map[string]int{}
	for seed := range uint64(companies) {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			c := &company{site: newSite(t), random: rand.New(rand.NewPCG(seed, 19)), seen: seen}
			c.hire()
			for range callsEach {
				c.decideOnACall()
			}
		})
	}
	t.Log(seen)
	for _, kind := range []string{
		"card", "review", "API", "command line", "view", "approved by several", "approved with cover", "approved by a group",
		"approved after escalating", "refused to a requester or owner", "left waiting",
	} {
		if seen[kind] < 3 && !t.Failed() {
			t.Errorf("%q happened only %d times", kind, seen[kind])
		}
	}
}

func pick[T any](c *company, from []T) T { return from[c.random.IntN(len(from))] }

func (c *company) some(from []string) []string {
	return slices.DeleteFunc(slices.Clone(from), func(string) bool { return c.random.IntN(2) == 0 })
}

func (c *company) hire() {
	for _, name := range people {
		c.add(name, directory.Details{Role: "approver", Groups: c.some(groups)})
		c.add(name+"-bot", directory.Details{Role: "agent", Owner: name})
	}
	c.oracle = oracle{groups: c.groups, coveredBy: map[string]string{}}
}

func (c *company) note(format string, a ...any) { c.story = append(c.story, fmt.Sprintf(format, a...)) }

func (c *company) fail(format string, a ...any) {
	c.Helper()
	for _, line := range c.story {
		c.Log(line)
	}
	c.Fatalf(format, a...)
}

// randomQuorum may list nobody, which means anyone. It may escalate at once, or not for an hour.
func (c *company) randomQuorum() ledger.Quorum {
	entries := append(slices.Clone(people), "group:finance", "group:legal")
	for {
		q := ledger.Quorum{Count: 1 + c.random.IntN(3), Approvers: c.some(c.some(entries))}
		if c.random.IntN(3) == 0 {
			q.EscalateTo, q.EscalateAfter = []string{pick(c, entries)}, pick(c, []time.Duration{time.Millisecond, time.Hour})
		}
		if q.Possible() {
			return q
		}
	}
}

func listedIn(q ledger.Quorum) []string {
	if q.EscalateAfter == time.Millisecond && len(q.Approvers) > 0 {
		return slices.Concat(q.Approvers, q.EscalateTo)
	}
	return q.Approvers
}

// ask has a person or their agent make a call, and tells the oracle who is behind it.
func (c *company) ask() ledger.Call {
	person, other := pick(c, people), pick(c, people)
	c.oracle.barred, c.oracle.claims = []string{person}, nil
	var made struct{ ID string }
	post := func(path, body string) {
		answer, _ := c.send(person+"-bot", http.MethodPost, path, body)
		c.ok(json.Unmarshal([]byte(answer), &made))
	}
	switch c.random.IntN(4) {
	case 0:
		run, err := c.runner.Do(c.Context(), c.agent, signoff.Request{Prompt: "pay", By: person})
		c.ok(err)
		return run.Pending()[0]
	case 1:
		post("/v1/runs", `{"input":"pay"}`)
		run, err := c.runner.Get(c.Context(), made.ID)
		c.ok(err)
		run, err = c.runner.Resume(c.Context(), c.agent, run)
		c.ok(err)
		return run.Pending()[0]
	case 2:
		post("/v1/calls", `{"tool":"wire"}`)
	default:
		post("/v1/calls", fmt.Sprintf(`{"tool":"wire","requester":%q}`, other))
		c.oracle.barred = append(c.oracle.barred, other)
	}
	return c.read(made.ID)
}

func (c *company) read(id string) ledger.Call {
	call, err := c.view().Call(c.Context(), id)
	c.ok(err)
	return call
}

func (c *company) decideOnACall() {
	var quorums []ledger.Quorum
	verdict := signoff.Ask("")
	for range 1 + c.random.IntN(2) {
		q := c.randomQuorum()
		quorums, verdict = append(quorums, q), verdict.NeedsQuorum(q)
	}
	c.runner.Policy = func(context.Context, signoff.Call) (signoff.Verdict, error) { return verdict, nil }
	call := c.ask()
	time.Sleep(2 * time.Millisecond)
	c.ok(c.runner.Ledger.Sweep(c.Context()))
	c.story = nil
	c.note("groups %v, cover %v, quorums %#v, barred %v", c.groups, c.oracle.coveredBy, quorums, c.oracle.barred)

	for range stepsPerCall {
		door, who := pick(c, c.doors()), pick(c, people)
		if c.random.IntN(3) == 0 {
			c.changeCover(door, who)
			continue
		}
		c.vote(door, who, c.read(call.ID), quorums)
		call = c.read(call.ID)
		c.checkBallots(call)
		if call.State != ledger.Pending {
			c.checkApproval(call, quorums)
			return
		}
	}
	c.seen["left waiting"]++
	c.ok(c.runner.Ledger.Cancel(c.Context(), call.Run, "test"))
}

func (c *company) changeCover(d door, who string) {
	to := pick(c, people)
	if c.random.IntN(5) == 0 {
		c.note("%s ends their cover by the %s", who, d.name)
		delete(c.oracle.coveredBy, who)
		if !d.end(who) {
			c.fail("that was refused")
		}
		return
	}
	c.note("%s has %s cover by the %s", who, to, d.name)
	if taken := d.delegate(who, to); taken != (to != who) {
		c.fail("whether that was taken is %v", taken)
	}
	if to != who {
		c.oracle.coveredBy[who] = to
	}
}

// vote also checks that the door offers no vote that is then refused, and misses none that counts.
func (c *company) vote(d door, who string, call ledger.Call, quorums []ledger.Quorum) {
	c.oracle.noteAttempt(who)
	offered, taken := d.offers(who, call), d.approve(who, call)
	c.note("%s approves by the %s: offered %v, taken %v", who, d.name, offered, taken)
	couldCount := slices.ContainsFunc(quorums, func(q ledger.Quorum) bool { return c.oracle.most(c.oracle.claimsOf(who), listedIn(q)) > 0 })
	isFirst := len(call.Ballots) == 0
	switch {
	case taken && !couldCount:
		c.fail("the vote of %s was taken, and cannot count", who)
	case offered && !taken:
		c.fail("the vote of %s was offered, and then refused", who)
	case isFirst && couldCount && !offered:
		c.fail("the vote of %s would count, and was not offered", who)
	case taken:
		c.seen[d.name]++
	case slices.Contains(c.oracle.barred, who):
		c.seen["refused to a requester or owner"]++
	}
}

// checkBallots checks that the record names only votes that were cast, and nobody twice.
func (c *company) checkBallots(call ledger.Call) {
	var named []string
	for _, vote := range call.Ballots {
		cast := claim{vote.By, vote.By}
		named = append(named, vote.By)
		if vote.For != "" {
			cast.as, named = vote.For, append(named, vote.For)
		}
		if !slices.Contains(c.oracle.claims, cast) {
			c.fail("the record has the vote %v, which nobody could cast", vote)
		}
	}
	slices.Sort(named)
	if len(slices.Compact(slices.Clone(named))) < len(named) {
		c.fail("the votes %v name someone twice", call.Ballots)
	}
}

func (c *company) checkApproval(call ledger.Call, quorums []ledger.Quorum) {
	if call.State != ledger.Approved {
		c.fail("the call is %s", call.State)
	}
	for _, q := range quorums {
		if most := c.oracle.most(c.oracle.claims, listedIn(q)); most < q.Count {
			c.fail("the votes %v met %v, though only %d people could count", call.Ballots, q, most)
		}
	}
	for kind, holds := range map[string]bool{
		"approved by several":       len(call.Ballots) > 1,
		"approved with cover":       slices.ContainsFunc(call.Ballots, func(v ledger.Vote) bool { return v.For != "" }),
		"approved by a group":       slices.ContainsFunc(call.Ballots, func(v ledger.Vote) bool { return len(v.Groups) > 0 }),
		"approved after escalating": slices.ContainsFunc(call.Quorums, func(q ledger.Quorum) bool { return q.Escalated }),
	} {
		if holds {
			c.seen[kind]++
		}
	}
}
