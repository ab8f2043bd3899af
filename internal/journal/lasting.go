package journal

import (
	"maps"
	"slices"
	"time"
)

// A standing decision can outlive its run. It is then found by its scope, through the stored copy
// of the call that it was given on. What it has covered is kept as a budget's spending is: in two
// accounts, which move in the commit that approves or claims a call, and so hold under races.

// Lasting is what a call keeps of such a decision.
type Lasting struct {
	Standing
	At time.Time `json:"at"`
	// AskRules are those that the call met, as its approver saw it.
	AskRules []string `json:"ask_rules,omitempty"`
}

// ScopePrefix starts every scope, and no call's id.
const ScopePrefix = "scope"

// DefaultGrantLife ends an approval that outlives its run, if its giver set no end.
const DefaultGrantLife = 24 * time.Hour

// GrantScope identifies the calls that share standing decisions with this one across runs, or is ""
// if there are none. It covers all that a caller can say about itself, so that no name which it
// claims reaches another's decisions.
func (c *Call) GrantScope() string {
	if c.Outside == nil || c.Outside.Conversation == "" {
		return ""
	}
	parts := []string{c.App, c.RequestedBy, c.AgentOwner, c.Outside.Conversation, c.Outside.Label, c.Outside.Requester}
	for _, key := range slices.Sorted(maps.Keys(c.Data)) {
		parts = append(parts, key, c.Data[key])
	}
	return DerivedID(ScopePrefix, parts...)
}

// GrantKey is what [Query.GrantKey] selects by: the scope of the call's own lasting decision, or
// else the call whose lasting decision approved it.
func (c *Call) GrantKey() string {
	if c.Lasting != nil {
		return c.Lasting.Scope
	}
	return c.CoveredBy
}

// Givers returns the query for the calls on which decisions were given in a scope. It leaves out
// the oldest of very many, which then cover nothing.
func Givers(scope string) Query { return Query{GrantKey: scope, Newest: true, Limit: maxGivers} }

const maxGivers = 256

// LastingGrants returns the decisions that were given on the calls of [Givers], oldest first. None has
// been counted yet.
func LastingGrants(givers []Call) (grants Grants) {
	for _, c := range slices.Backward(givers) {
		if c.Lasting != nil && c.Damage == nil {
			shown := Terms{Format: Format, AskRules: c.Lasting.AskRules}
			grants = append(grants, &Grant{Standing: c.Lasting.Standing, Call: c.ID, At: c.Lasting.At, revoked: c.Revoked, shown: shown})
		}
	}
	slices.SortStableFunc(grants, func(a, b *Grant) int { return a.At.Compare(b.At) })
	return grants
}

// Given returns the decision that was given on a call. One that is gone counts as revoked.
func (all Grants) Given(call string) *Grant {
	if i := slices.IndexFunc(all, func(g *Grant) bool { return g.Call == call }); i >= 0 {
		return all[i]
	}
	return &Grant{Standing: Standing{By: "someone"}, Call: call, revoked: true}
}

// The accounts of a lasting approval. That of calls holds 1 for each.
func callsAccount(giver string) Account { return Account{Budget: "always: calls", Period: giver} }
func costAccount(giver string) Account  { return Account{Budget: "always: cost", Period: giver} }

// revokedMark is added to the count of calls by a revocation. A commit that read the decision
// before then fails, as one that is over a budget does.
const revokedMark = 1 << 50

// Count reads what a lasting decision has covered so far.
func (g *Grant) Count(total func(Account) Total) {
	calls := total(callsAccount(g.Call)).Micros
	g.revoked = g.revoked || calls >= revokedMark
	g.counted = &usage{calls: int(calls % revokedMark), micros: total(costAccount(g.Call)).Micros}
}

// addGrants counts n times what a call adds to the accounts of lasting decisions.
func (all charges) addGrants(c *Call, n int) {
	if c.CoveredBy != "" {
		all.of(c.App, callsAccount(c.CoveredBy)).Micros += int64(n)
		all.of(c.App, costAccount(c.CoveredBy)).Micros += int64(n) * c.committed()
	}
	if c.Lasting != nil && c.Revoked {
		all.of(c.App, callsAccount(c.ID)).Micros += int64(n) * revokedMark
	}
}

// RequireCover makes the commit depend on a lasting approval still being in force, and within its
// bounds. Total reads an account with the events so far, which the caller has found to fit.
func (tx *Tx) RequireCover(g *Grant, total func(Account) Total) {
	require := func(a Account, bound int64) { tx.RequireWithin(a, max(bound, total(a).Micros)) }
	if g.MaxCalls > 0 {
		require(callsAccount(g.Call), min(int64(g.MaxCalls), revokedMark-1))
	} else {
		require(callsAccount(g.Call), revokedMark-1)
	}
	if g.MaxCost != "" {
		require(costAccount(g.Call), Micros(g.MaxCost))
	}
}
