package journal

import (
	"fmt"
	"reflect"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/signoff-go/signoff/internal/errkind"
	"github.com/signoff-go/signoff/money"
)

// A Standing decision covers, for the rest of a run, an agent's calls to one
// tool that have no decision of their own.
type Standing struct {
	Agent    string `json:"agent"`
	Tool     string `json:"tool"`
	Source   string `json:"source,omitzero"`
	ToolHash string `json:"tool_hash"`
	Action   Action `json:"action"`
	Message  string `json:"message,omitzero"`
	By       string `json:"by"`
	Bounds
	// Typed is as in [Event].
	Typed bool `json:"typed,omitzero"`
	// Like describes the commands that an approval of a shell covers: see [CommandPattern].
	Like string `json:"like,omitzero"`
	// Scope is set in one that outlives its run. It is its call's [Call.ReachScope] if it has a
	// Reach, and otherwise that call's [Call.GrantScope].
	Scope string `json:"scope,omitzero"`
	Reach *Reach `json:"reach,omitzero"`
}

// Bounds limit the further calls that a standing approval covers. Zero is no limit.
type Bounds struct {
	MaxCalls int          `json:"max_calls,omitzero"`
	MaxCost  money.Amount `json:"max_cost,omitzero"`
	Until    time.Time    `json:"until,omitzero"`
}

// Text returns the bounds in words, or "" if there are none.
func (b Bounds) Text() string {
	var parts []string
	if b.MaxCalls > 0 {
		parts = append(parts, fmt.Sprintf("up to %d more", b.MaxCalls))
	}
	if b.MaxCost != "" {
		parts = append(parts, fmt.Sprintf("costing up to %s together", b.MaxCost))
	}
	if !b.Until.IsZero() {
		parts = append(parts, "until "+b.Until.Format(time.RFC3339))
	}
	return strings.Join(parts, ", ")
}

// A Grant is the fold of a standing decision.
type Grant struct {
	Standing
	// Call is the one that it was given on.
	Call    string
	At      time.Time
	revoked bool
	covered []*Call
	// shown holds the terms of that call, as its approver saw them.
	shown Terms
	// counted takes the place of covered, in one that outlives its run.
	counted *usage
}

// A usage is how many calls a grant has covered, and what they have cost or are about to.
type usage struct {
	calls  int
	micros int64
}

// Grants are the standing decisions of one run or one scope, oldest first.
type Grants []*Grant

func (g *Grant) isAbout(c *Call) bool {
	return g.Agent == c.Agent && g.Source == c.Source && g.Tool == c.Tool
}

// StandingFor is [Grants.For] among the run's own.
func (r *Run) StandingFor(c *Call) *Grant { return r.grants.For(c) }

// For returns the standing decision that covers the call, or nil. A rejection
// covers the whole tool. An approval covers calls like the one that was shown, and does not
// carry over to a changed tool, or to one that insists. The latest that fits holds.
func (all Grants) For(c *Call) *Grant {
	like := sync.OnceValue(func() string { return CommandPattern(c.Shell, c.Args) })
	for _, g := range slices.Backward(all) {
		approves := g.Action == Approve
		// Format 1 worded some tools' sources otherwise, which must not end its rejections.
		rejectsByName := !approves && g.shown.Format == 0 && g.Agent == c.Agent && g.Tool == c.Tool
		if !g.isAbout(c) && !rejectsByName {
			continue
		}
		if approves && (g.Like != like() || !g.MetRules(c.Rule, c.AskRules) || !IsSubset(c.Lost, g.shown.Lost)) {
			continue
		}
		if g.revoked || approves && (g.ToolHash != c.ToolHash || c.AskedAfterApproval || c.Individual || c.Confirmer != "") {
			return nil
		}
		return g
	}
	return nil
}

// MetRules reports whether the call that was shown met all the ask rules of a verdict, given
// its name and their ids.
func (g *Grant) MetRules(name string, askRules []string) bool {
	if g.shown.Format == 0 { // format 1 stored only the name
		return len(askRules) == 0 || name == g.shown.Rule
	}
	return IsSubset(askRules, g.shown.AskRules)
}

// IsSubset reports whether all of some are among all.
func IsSubset(some, all []string) bool {
	return !slices.ContainsFunc(some, func(item string) bool { return !slices.Contains(all, item) })
}

// replaces reports whether g, which is the later, leaves nothing for another grant to cover.
func (g *Grant) replaces(earlier *Grant) bool {
	if g.Reach != nil { // each grant stands by itself
		return false
	}
	if g.Agent != earlier.Agent || g.Source != earlier.Source || g.Tool != earlier.Tool {
		return false
	}
	if g.Action == Reject {
		return true
	}
	if earlier.Action == Reject { // it still covers other commands, and calls that meet other rules
		return false
	}
	return g.Like == earlier.Like && IsSubset(earlier.shown.AskRules, g.shown.AskRules)
}

// GrantOf returns the standing decision that last approved the call, or nil.
func (r *Run) GrantOf(c *Call) *Grant { return r.grantOf[c.ID] }

// used returns how many calls the grant has covered, other than except, and what
// they have cost or are about to.
func (g *Grant) used(except *Call) (calls int, micros int64) {
	if g.counted != nil && except != nil && except.CoveredBy == g.Call {
		return g.counted.calls - 1, g.counted.micros - except.committed()
	}
	if g.counted != nil {
		return g.counted.calls, g.counted.micros
	}
	for _, c := range g.covered {
		if c != except {
			calls, micros = calls+1, micros+c.committed()
		}
	}
	return calls, micros
}

// committed returns, in millionths, what the call has cost or is about to.
func (c *Call) committed() int64 {
	if c.State == Approved && !c.Reserved() {
		return c.Spent() + Micros(c.Cost)
	}
	return c.Spent()
}

// WhyNotCover says why the grant does not cover a call of this cost, or returns "".
func (g *Grant) WhyNotCover(c *Call, cost money.Amount, now time.Time) string {
	switch {
	case g.revoked:
		return "was revoked"
	case !g.Until.IsZero() && !now.Before(g.Until):
		return "has run out of time"
	case g.MaxCalls == 0 && g.MaxCost == "":
		return ""
	}
	switch calls, micros := g.used(c); {
	case g.MaxCalls > 0 && calls >= g.MaxCalls:
		return "has run out of calls"
	case g.MaxCost != "" && (cost == "" || micros+Micros(cost) > Micros(g.MaxCost)):
		return fmt.Sprintf("has %s of %s left", money.FromMicros(max(Micros(g.MaxCost)-micros, 0)), g.MaxCost)
	}
	return ""
}

// applyStanding folds the giving or the revoking of a standing decision.
func (r *Run) applyStanding(c *Call, e *Event) {
	if e.Type == StandingRevoked {
		for _, g := range r.grants {
			g.revoked = g.revoked || g.Call == c.ID
		}
		c.Revoked = true
		return
	}
	c.OwnDecision.Always, c.StandingBounds, c.Revoked = true, &e.Standing.Bounds, false
	if e.Standing.Scope != "" {
		c.Lasting = &Lasting{Standing: *e.Standing, At: e.At, AskRules: c.AskRules}
		return
	}
	r.grants, r.Granted = append(r.grants, &Grant{Standing: *e.Standing, Call: c.ID, At: e.At, shown: c.Terms}), true
	r.makeReady()
}

// noteCovered notes that the call was approved by the standing decision that was given on another.
// Format 1 did not name that one, and meant the latest on the tool.
func (r *Run) noteCovered(c *Call, givenOn string) {
	for _, g := range slices.Backward(r.grants) {
		if g.Call != givenOn && (givenOn != "" || !g.isAbout(c)) {
			continue
		}
		if r.grantOf[c.ID] != g {
			r.grantOf[c.ID], g.covered = g, append(g.covered, c)
		}
		c.CoveredBy = ""
		return
	}
	c.CoveredBy = givenOn // it outlives its run
}

// Covered returns the ids of the calls that the grant has approved.
func (g *Grant) Covered() (ids []string) {
	for _, c := range g.covered {
		ids = append(ids, c.ID)
	}
	return ids
}

// Used returns how many calls the grant has covered, and what they have cost or are about to.
func (g *Grant) Used() (calls int, micros int64) { return g.used(nil) }

// InForce is [Grants.InForce] among the run's own, which end with it.
func (r *Run) InForce(now time.Time) Grants {
	if r.Closed() {
		return nil
	}
	return r.grants.InForce(now)
}

// InForce returns those that can still cover a call.
func (all Grants) InForce(now time.Time) (grants Grants) {
	for i, g := range all {
		replaced := slices.ContainsFunc(all[i+1:], func(later *Grant) bool { return later.replaces(g) })
		if !replaced && g.WhyNotCover(nil, "0", now) == "" {
			grants = append(grants, g)
		}
	}
	return grants
}

// grant adds the standing part of a decision, unless that repeats one.
func (j *Journal) grant(tx *Tx, c *Call, d Decision) error {
	standing, err := j.newStanding(c, d, tx.Now)
	switch {
	case err != nil:
		return err
	case c.OwnDecision.Always && !standing.repeats(c):
		return errkind.Errorf(ErrConflict, `the "always" given on %s has other bounds; revoke it, and give the new one on the next call that asks`, c.ID)
	case c.OwnDecision.Always || tx.Closed():
	case hasCome(standing.Until, tx.Now):
		return errkind.Errorf(ErrInvalid, `the "always" on %s would end at %s, which has passed`, c.ID, standing.Until.Format(time.RFC3339))
	default:
		tx.Add(Event{Type: StandingSet, Call: c.ID, By: d.By, Standing: standing})
	}
	return nil
}

// repeats reports whether s is the decision that was given on the call, but for when it ends.
func (s *Standing) repeats(c *Call) bool {
	given := c.StandingBounds
	sameBounds := given.MaxCalls == s.MaxCalls && given.MaxCost == s.MaxCost && given.Until.IsZero() == s.Until.IsZero()
	var reach *Reach
	if c.Lasting != nil {
		reach = c.Lasting.Reach
	}
	return sameBounds && reflect.DeepEqual(reach, s.Reach)
}

func (j *Journal) newStanding(c *Call, d Decision, now time.Time) (*Standing, error) {
	// A time that was reckoned from this machine's clock, as by UpTo, still has its monotonic
	// reading, and means a period from now. The store's clock may differ.
	if d.Until != d.Until.Round(0) {
		d.Until = j.store.Now().Add(time.Until(d.Until))
	}
	s := &Standing{
		Agent: c.Agent, Tool: c.Tool, Source: c.Source, ToolHash: c.ToolHash,
		Action: d.Action, Message: Clean(d.Message), By: d.By, Bounds: d.bounds(), Typed: d.Typed, Scope: c.GrantScope(),
	}
	if d.Action != Approve {
		return s, nil
	}
	s.Like = CommandPattern(c.Shell, c.Args)
	switch {
	case s.MaxCost != "" && !c.Priced():
		return nil, errkind.Errorf(ErrInvalid, `%s has no price, so an "always" on it cannot be bounded by cost; bound it by calls or time`, c.Tool)
	case d.GrantTo != "":
		return s, s.withReach(c, d, now)
	case s.Scope != "" && s.Until.IsZero():
		s.Until = now.Add(DefaultGrantLife)
	}
	return s, nil
}

// DraftGrant returns the grant that a decision would give on a call, and records nothing.
func (j *Journal) DraftGrant(c *Call, d Decision) (*Grant, error) {
	if err := d.check(); err != nil {
		return nil, err
	}
	if d.GrantTo == "" || c.State != Pending {
		return nil, errkind.Errorf(ErrInvalid, "a grant is given on a call that waits for approval, and must say whom it is for")
	}
	s, err := j.newStanding(c, d, j.Now())
	if err != nil {
		return nil, err
	}
	return &Grant{Standing: *s, Call: c.ID, At: j.Now(), shown: c.Terms}, nil
}

func (d *Decision) bounds() Bounds {
	return Bounds{d.MaxCalls, d.MaxCost.Times(1), d.Until.UTC().Truncate(time.Microsecond)}
}

func revoke(tx *Tx, c *Call, d Decision) error {
	if c.StandingBounds == nil {
		return errkind.Errorf(ErrConflict, `no "always" was given on %s; name the call that it was given on`, c.ID)
	}
	if !c.Revoked {
		tx.Add(Event{Type: StandingRevoked, Call: c.ID, By: d.By, Note: d.Note})
	}
	return nil
}
