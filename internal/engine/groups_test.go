package engine_test

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/signoff-go/signoff"
	"github.com/signoff-go/signoff/ledger"
	"github.com/signoff-go/signoff/model/modeltest"
)

func person(name string, groups ...string) ledger.Person {
	return ledger.Person{Name: name, Groups: groups}
}

// cover has one person cover for another, for a day, on all of the shop's calls.
func (s *shop) cover(from ledger.Person, to string) {
	s.Helper()
	s.ok(s.runner.Ledger.View(ledger.Scope{AllRuns: true}).Delegate(s.Context(), ledger.Delegation{
		From: from.Name, Groups: from.Groups, To: to, Until: time.Now().Add(24 * time.Hour),
	}))
}

func TestAGroupsMembersCountOnceEach(t *testing.T) {
	t.Parallel()
	overRoutes(t, runRoutes, func(s *shop) {
		s.policyOn("pay", signoff.Ask("").Needs(2, "group:finance", "group:audit", "ann"))
		run, call := s.pause(turn(payCall(5)))
		ann := person("ann", "finance", "audit", "chess")
		run = s.resume(run, call.Approve().AsPerson(ann), call.Approve().As("ann"), call.Approve().AsPerson(person("Ann", "audit")))
		s.equal("the groups that her vote records", s.waits(run, 1)[0].Ballots[0].Groups, []string{"finance", "audit"})
		for _, stranger := range []ledger.Person{person("eve", "chess"), person("group:finance"), person("finance"), person("bob", "Finance")} {
			s.refuses(ledger.ErrForbidden, run, call.Approve().AsPerson(stranger))
		}
		s.ran()
		s.done(s.resume(run, call.Approve().AsPerson(person("bob", "finance"))))
		s.ran("pay 5")
	})
}

func TestADecisionsJSONClaimsNoGroup(t *testing.T) {
	t.Parallel()
	inShop(t, byID, func(s *shop) {
		s.policyOn("pay", signoff.Ask("").Needs(1, "group:finance"))
		run, call := s.pause(turn(payCall(5)))
		s.refuses(ledger.ErrForbidden, run, viaJSON(s, call.Approve().AsPerson(person("eve", "finance"))))
	})
}

func TestADelegateVotesForOnePerson(t *testing.T) {
	t.Parallel()
	inShop(t, byID, func(s *shop) {
		s.policyOn("pay", signoff.Ask("").Needs(2, "group:finance"))
		ann, bob := person("ann", "finance"), person("bob", "finance")
		s.cover(ann, "dee")
		s.cover(bob, "dee")
		s.cover(person("dee"), "eve")
		run, call := s.pause(turn(payCall(5)))
		s.refuses(ledger.ErrForbidden, run, call.Approve().As("eve")) // cover is not passed on
		run = s.resume(s.resume(run, call.Approve().As("dee")), call.Approve().As("dee"))
		first := s.waits(run, 1)[0].Ballots
		covered, other := ann, bob
		if first[0].For == "bob" {
			covered, other = bob, ann
		}
		s.equal("votes", first, "[dee for "+covered.Name+"]")

		run = s.resume(run, call.Approve().AsPerson(covered))
		s.equal("votes once they are back", s.waits(run, 1)[0].Ballots, "["+covered.Name+"]")
		s.done(s.resume(run, call.Approve().As("dee")))
		s.equal("votes in the end", s.entered[0].Ballots, fmt.Sprintf("[%s dee for %s]", covered.Name, other.Name))
	})
}

func TestARequesterRejectsForNobody(t *testing.T) {
	t.Parallel()
	inShop(t, byID, func(s *shop) {
		s.policyOn("pay", signoff.Ask("").Needs(1, "ann"))
		s.cover(person("ann"), "dee")
		run := s.startAs(signoff.Request{By: "dee"}, turn(payCall(5)))
		s.refuses(ledger.ErrForbidden, run, s.waits(run, 1)[0].Reject("").As("dee"))
	})
}

func TestCoverEndsAndKeepsToItsScope(t *testing.T) {
	t.Parallel()
	inShop(t, byID, func(s *shop) {
		s.policyOn("pay", signoff.Ask("").Needs(1, "ann"))
		in := func(tenant string) (*signoff.Run, signoff.Decision) {
			run := s.startAs(signoff.Request{Data: map[string]string{"tenant": tenant}}, turn(payCall(5)))
			return run, s.waits(run, 1)[0].Approve().As("dee")
		}
		view := s.runner.Ledger.View(ledger.Scope{Data: acme})
		give := func() {
			s.ok(view.Delegate(s.Context(), ledger.Delegation{From: "ann", To: "dee", Until: time.Now().Add(time.Hour)}))
		}
		give()
		run, approval := in("globex")
		s.refuses(ledger.ErrForbidden, run, approval)
		others, err := s.runner.Ledger.View(ledger.Scope{Data: map[string]string{"tenant": "globex"}}).Delegations(s.Context())
		s.ok(err)
		s.equal("what another tenant sees", others, "[]")

		run, approval = in("acme")
		time.Sleep(time.Hour)
		s.refuses(ledger.ErrForbidden, run, approval)
		give()
		s.ok(view.EndDelegation(s.Context(), "ann"))
		s.refuses(ledger.ErrForbidden, run, approval)
		give()
		s.done(s.resume(run, approval))

		for want, d := range map[string]ledger.Delegation{
			"themself":    {From: "ann", To: " Ann", Until: time.Now().Add(time.Hour)},
			"not a group": {From: "ann", To: "group:all", Until: time.Now().Add(time.Hour)},
			"has passed":  {From: "ann", To: "dee"},
			"90 days":     {From: "ann", To: "dee", Until: time.Now().AddDate(1, 0, 0)},
			"must name":   {To: "dee", Until: time.Now().Add(time.Hour)},
		} {
			err := view.Delegate(s.Context(), d)
			s.is(err, ledger.ErrInvalid)
			s.mentions(err, want)
		}
	})
}

func TestAnAgentsOwnerIsItsRequester(t *testing.T) {
	t.Parallel()
	laptop := signoff.Request{By: "laptop", ByAgent: true, AgentOwner: "ann"}
	overRoutes(t, runRoutes, func(s *shop) {
		s.policyOn("pay", signoff.Confirm("sure?").Needs(1, "ann", "bob"))
		run := s.startAs(laptop, turn(payCall(5)))
		call := s.waits(run, 1)[0]
		s.refuses(ledger.ErrForbidden, run, call.Approve().As("laptop"))
		run = s.resume(run, call.Approve().As("ann"))
		call = s.waits(run, 1)[0]
		s.equal("who it needs once she has confirmed", needs(call), "staff")
		run = s.resume(run, call.Approve().As("ann")) // which only repeats her confirmation
		s.equal("votes", s.waits(run, 1)[0].Votes, "[]")
		s.done(s.resume(run, call.Approve().As("bob")))
	})
	overRoutes(t, historyRoutes, func(s *shop) {
		s.policyOn("pay", signoff.Ask("").Needs(1))
		greeted := s.startAs(laptop, modeltest.Say("hello"), turn(payCall(5)))
		run := s.must(s.do(s.carry(greeted, signoff.Request{Prompt: "pay", By: "server", AgentOwner: "cy"})))
		for _, owner := range []string{"ann", "cy"} {
			s.refuses(ledger.ErrForbidden, run, s.waits(run, 1)[0].Approve().As(owner))
		}
	})
}

// The oracle is told nothing by the ledger but whose approvals it took: it looks for any way to seat
// enough of them, each as themself or as one person whom they cover, with nobody used twice.
func TestNoMixOfGroupsAndCoverMeetsAQuorumWithFewerPeople(t *testing.T) {
	t.Parallel()
	names, groups := []string{"ann", "bob", "cy", "dee", "eve"}, []string{"finance", "legal"}
	ran := 0
	for seed := range uint64(400) {
		inShop(t, byID, func(s *shop) {
			r := rand.New(rand.NewPCG(seed, 19))
			some := func(all []string, in int) []string {
				return slices.DeleteFunc(slices.Clone(all), func(string) bool { return r.IntN(in) > 0 })
			}
			o := office{people: map[string]ledger.Person{}, covers: map[string][]string{}, barred: []string{names[r.IntN(5)], names[r.IntN(5)]}}
			for _, name := range names {
				o.people[name] = person(name, some(groups, 2)...)
				if to := names[r.IntN(5)]; to != name {
					s.cover(o.people[name], to)
					o.covers[to] = append(o.covers[to], name)
				}
			}
			verdict := signoff.Ask("")
			quorums := make([]ledger.Quorum, 1+r.IntN(2))
			for i := range quorums {
				quorums[i] = ledger.Quorum{Count: 1 + r.IntN(3), Approvers: append(some(names, 3), ledger.GroupPrefix+groups[r.IntN(2)])}
				verdict = verdict.NeedsQuorum(quorums[i])
			}
			s.policyOn("pay", verdict)
			run := s.startAs(signoff.Request{By: o.barred[0], AgentOwner: o.barred[1]}, turn(payCall(5)))
			call := s.waits(run, 1)[0]

			var voters []string
			for range 12 {
				voter := o.people[names[r.IntN(5)]]
				spelled := voter
				if r.IntN(5) == 0 {
					spelled.Name = strings.ToUpper(voter.Name)
				}
				next, err := s.try(run, call.Approve().AsPerson(spelled))
				if errors.Is(err, ledger.ErrForbidden) {
					continue
				}
				run, voters = s.must(next, err), append(voters, voter.Name)
				if len(s.effects) > 0 {
					break
				}
			}
			ran += len(s.effects)
			for _, q := range quorums {
				if len(s.effects) > 0 && o.seats(q, voters, o.barred) < q.Count {
					s.Errorf("seed %d: %v met %v, in %+v", seed, voters, q, o)
				}
			}
		})
	}
	if ran < 50 {
		t.Errorf("only %d calls ran, which shows little", ran)
	}
}

type office struct {
	people map[string]ledger.Person
	// covers has, for each delegate, those whom they cover.
	covers map[string][]string
	barred []string
}

// seats returns how many of a quorum's seats the voters can fill at best, without those who are used up.
func (o office) seats(q ledger.Quorum, voters, used []string) int {
	if len(voters) == 0 {
		return 0
	}
	voter, best := voters[0], o.seats(q, voters[1:], used)
	for _, seat := range append([]string{voter}, o.covers[voter]...) {
		listed := slices.Contains(q.Approvers, seat) || slices.ContainsFunc(o.people[seat].Groups, func(group string) bool {
			return slices.Contains(q.Approvers, "group:"+group)
		})
		if listed && !slices.Contains(used, voter) && !slices.Contains(used, seat) {
			best = max(best, 1+o.seats(q, voters[1:], append(slices.Clip(used), voter, seat)))
		}
	}
	return best
}
