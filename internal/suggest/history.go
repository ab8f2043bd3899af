package suggest

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"github.com/signoff-go/signoff/internal/args"
	"github.com/signoff-go/signoff/internal/desk"
	"github.com/signoff-go/signoff/internal/redact"
	"github.com/signoff-go/signoff/ledger"
	"github.com/signoff-go/signoff/money"
)

// A History gathers what people have said of calls. The zero value is empty.
type History struct {
	tools   map[string]*toolHistory
	secrets map[string]bool
}

type toolHistory struct {
	name string
	// approved holds the evidence for rules, and barred the calls that no rule may pass.
	approved, barred []*example
	// refused counts the calls that people rejected or edited.
	refused    int
	secretArgs []string
	// spent holds the tool's costs by day, in micros.
	spent map[string]int64
}

// An example is a past call, without the texts that no rule reads.
type example struct {
	ledger.Call
	// facts is nil if no rule could describe the call.
	facts []fact
}

func newExample(c ledger.Call) *example {
	return &example{Call: ledger.Call{
		ID: c.ID, Run: c.Run, Agent: c.Agent, Tool: c.Tool, Source: c.Source, Server: c.Server, Hosted: c.Hosted, Shell: c.Shell, Outside: c.Outside,
		Args: c.Args, RawArgs: c.RawArgs, Cost: c.Cost, Data: c.Data, RequestedBy: c.RequestedBy, AgentOwner: c.AgentOwner, ForOwner: c.ForOwner,
		Conversation: cmp.Or(c.Conversation, c.CallerConversation), RequestedAt: c.RequestedAt, DecidedBy: c.DecidedBy, DecidedAt: c.DecidedAt,
	}}
}

// Add takes in a call, with its secrets. Proposed is the same call before any edit.
func (h *History) Add(call, proposed ledger.Call) {
	if h.tools == nil {
		h.tools, h.secrets = map[string]*toolHistory{}, map[string]bool{}
	}
	t := h.tools[call.Tool]
	if t == nil {
		t = &toolHistory{name: call.Tool, spent: map[string]int64{}}
		h.tools[call.Tool] = t
	}
	t.addSecretArgs(call.SecretArgs)
	h.addSecrets(call, call.SecretArgs)
	if call.Approved || call.Attempts > 0 {
		t.spent[dayOf(call)] += micros(cmp.Or(call.Spent, call.Cost))
	}

	// An "always" or a repeat that rejects a call carries a person's no, and so bars it too.
	rejected := slices.ContainsFunc(call.Trail, func(act ledger.Act) bool { return act.Action == ledger.Reject && act.Via != ledger.ViaRule })
	overBudget := slices.ContainsFunc(call.Budgets, func(b money.Balance) bool { return b.Over })
	switch {
	case call.Edited || rejected:
		t.refused++
		t.barred = append(t.barred, newExample(proposed))
		if call.Edited && rejected {
			t.barred = append(t.barred, newExample(call))
		}
	case overBudget: // it would have asked under any rule, and any quorum may be the budget's
	case len(call.Quorums) > 0:
		t.barred = append(t.barred, newExample(call))
	case call.Approved && call.Via == ledger.ViaDecision && call.DecidedBy != desk.Anonymous:
		t.approved = append(t.approved, newExample(call))
	}
}

func dayOf(call ledger.Call) string { return call.RequestedAt.UTC().Format(time.DateOnly) }

// dearestDay returns the most that the tool cost in a day: as recorded or, where it had no price
// then, by today's.
func (t *toolHistory) dearestDay() money.Amount {
	priced := map[string]int64{}
	for _, e := range t.approved {
		priced[dayOf(e.Call)] += micros(e.Cost)
	}
	return money.FromMicros(slices.Max(slices.AppendSeq(slices.Collect(maps.Values(priced)), maps.Values(t.spent))))
}

// decisions counts approvals without repeats. The same call again in its run or conversation is one,
// and so are calls that were approved in one stroke.
func decisions(approved []*example) int {
	type question struct{ within, args string }
	type stroke struct {
		by string
		at int64
	}
	questions, strokes := map[question]bool{}, map[stroke]bool{}
	for _, e := range approved {
		questions[question{cmp.Or(e.Conversation, e.Run), args.Canonical(string(e.Args))}] = true
		strokes[stroke{e.DecidedBy, e.DecidedAt.UnixNano()}] = true
	}
	return min(len(questions), len(strokes))
}

func (t *toolHistory) addSecretArgs(paths []string) {
	for _, path := range paths {
		if !slices.Contains(t.secretArgs, path) {
			t.secretArgs = append(t.secretArgs, path)
		}
	}
}

func (h *History) addSecrets(call ledger.Call, paths []string) {
	_, values := args.Mask(string(call.Args), paths)
	for _, value := range values {
		h.secrets[value] = true
	}
}

// learnSecrets goes by every argument of a tool that has ever been secret, or is now.
func (h *History) learnSecrets(t *toolHistory) {
	for _, e := range slices.Concat(t.approved, t.barred) {
		h.addSecrets(e.Call, t.secretArgs)
	}
}

// secretFinder returns a function that reports whether a text holds any secret of the history.
func (h *History) secretFinder() func(string) bool {
	hider := args.Hider(slices.Collect(maps.Keys(h.secrets)))
	return func(text string) bool { return hider.Replace(text) != text || redact.Own(text) != text }
}

// groupBy returns the groups of items that share a key, the largest first, and else in order.
func groupBy[T any](items []T, key func(T) string) (groups [][]T) {
	places := map[string]int{}
	for _, item := range items {
		k := key(item)
		if _, known := places[k]; !known {
			places[k], groups = len(groups), append(groups, nil)
		}
		groups[places[k]] = append(groups[places[k]], item)
	}
	slices.SortStableFunc(groups, func(a, b []T) int { return len(b) - len(a) })
	return groups
}

func filter[T any](items []T, keep func(T) bool) (kept []T) {
	for _, item := range items {
		if keep(item) {
			kept = append(kept, item)
		}
	}
	return kept
}
