package journal

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/signoff-go/signoff/internal/args"
	"github.com/signoff-go/signoff/internal/errkind"
	"github.com/signoff-go/signoff/internal/ids"
)

// A Reach makes a standing approval a grant: one that covers later calls in other runs. It holds
// fixed all that its giver has not freed.
type Reach struct {
	// To is one of the grantees below.
	To string `json:"to"`
	// Free names the arguments that may differ and, after [DataPrefix], the keys of the run's data.
	Free []string `json:"free,omitempty"`
	// Fixed is the [Reach.fingerprint] of the call that it was given on.
	Fixed string `json:"fixed"`
}

// Whom a grant is for. None reaches another tenant, or another caller from outside.
const (
	ToRequester = "requester" // one agent's calls for one requester
	ToAgent     = "agent"     // one agent's calls for anyone
	ToTenant    = "tenant"    // any agent's calls for anyone
)

// DataPrefix starts a name in [Reach.Free] that is no argument's.
const DataPrefix = "data."

// A grant always ends, and always has a bound of calls or of cost.
const (
	DefaultReachLife  = 7 * 24 * time.Hour
	MaxReachLife      = 90 * 24 * time.Hour
	DefaultReachCalls = 20
)

const tenantKey = "tenant"

// ReachScope is the scope of the grants that may cover the call.
func (c *Call) ReachScope() string {
	parts := []string{c.App, "grant", c.Tool, c.Data[tenantKey]}
	if c.Outside != nil { // all else that it says of itself is its own word
		parts = append(parts, c.RequestedBy)
	}
	return DerivedID(ScopePrefix, parts...)
}

// fingerprint identifies all of a call that the grant holds fixed. It is "" if the call's
// arguments cannot be read.
func (r *Reach) fingerprint(c *Call) string {
	object, err := args.Parse(c.Input())
	if err != nil {
		return ""
	}
	data := map[string]string{}
	maps.Copy(data, c.Data)
	for _, name := range r.Free {
		if key, isData := strings.CutPrefix(name, DataPrefix); isData {
			delete(data, key)
		} else {
			delete(object, name)
		}
	}
	outside := *cmp.Or(c.Outside, &Outside{})
	var who []string
	if r.To != ToTenant {
		who = []string{c.Agent, outside.Label}
	}
	if r.To == ToRequester {
		who = slices.Concat(who, []string{c.RequestedBy, c.AgentOwner, outside.Requester}, c.PromptedBy)
	}
	fixed, _ := json.Marshal(map[string]any{"args": object, "data": data, "who": who}) // it has been parsed
	return ids.Sum(c.ReachScope(), args.Canonical(string(fixed)))
}

// Reaches reports whether a grant is for calls like this one, whatever is left of its bounds.
func (g *Grant) Reaches(c *Call) bool {
	sameTool := g.Tool == c.Tool && g.Source == c.Source && g.ToolHash == c.ToolHash
	return g.Reach != nil && sameTool && g.Like == CommandPattern(c.Shell, c.Args) && g.Reach.Fixed == g.Reach.fingerprint(c)
}

// MayCover reports whether a grant may answer a call's question in place of a person.
func (g *Grant) MayCover(c *Call) bool {
	needsPerson := c.AskedAfterApproval || c.Individual || c.Confirmer != "" || len(c.Lost) > 0
	return !needsPerson && g.Reaches(c) && g.MetRules(c.Rule, c.AskRules)
}

// withReach completes a standing approval of a call as the grant that a decision asks for.
func (s *Standing) withReach(c *Call, d Decision, now time.Time) error {
	reach := &Reach{To: d.GrantTo, Free: slices.Compact(slices.Sorted(slices.Values(d.Free)))}
	if s.Until.IsZero() {
		s.Until = now.Add(DefaultReachLife)
	}
	if s.MaxCalls == 0 && s.MaxCost == "" {
		s.MaxCalls = DefaultReachCalls
	}
	reach.Fixed = reach.fingerprint(c)

	var problem string
	switch {
	case !slices.Contains([]string{ToRequester, ToAgent, ToTenant}, reach.To):
		problem = fmt.Sprintf("it can be for the requester, the agent or the tenant, and not for %.40q", reach.To)
	case reach.To == ToTenant && c.Data[tenantKey] == "":
		problem = "its run has no tenant; give it to the agent or the requester"
	case len(d.Args) > 0: // its preview, its price and the rules that it met are those of the call as it waits
		problem = "a grant is for the call as it was shown; approve the edit alone, or leave it out"
	case reach.Fixed == "":
		problem = "its arguments cannot be read"
	case len(c.Quorums) > 0 || c.Confirmer != "":
		problem = "it needs votes or a confirmation, which no grant replaces"
	case s.Until.After(now.Add(MaxReachLife + time.Minute)):
		problem = "a grant lasts 90 days at most"
	case c.Priced() && len(reach.Free) > 0 && s.MaxCost == "":
		problem = "it costs money, and what is freed may change its price; bound the cost too"
	default:
		problem = cannotFree(c, reach.Free)
	}
	if problem != "" {
		return errkind.Errorf(ErrInvalid, "no grant can be given on %s: %s", c.ID, problem)
	}
	s.Reach, s.Scope = reach, c.ReachScope()
	return nil
}

// Freeable returns the names that a grant on the call can free.
func (c *Call) Freeable() []string {
	object, _ := args.Parse(c.Input())
	names := slices.DeleteFunc(slices.Sorted(maps.Keys(object)), func(name string) bool { return strings.HasPrefix(name, DataPrefix) })
	for _, key := range slices.Sorted(maps.Keys(c.Data)) {
		if key != tenantKey {
			names = append(names, DataPrefix+key)
		}
	}
	return names
}

// cannotFree says why one of the names cannot be freed, or returns "".
func cannotFree(c *Call, names []string) string {
	freeable := c.Freeable()
	for _, name := range names {
		if !slices.Contains(freeable, name) {
			return fmt.Sprintf("%.40q cannot be freed; the call has %.300s", name, cmp.Or(strings.Join(freeable, ", "), "nothing that can"))
		}
	}
	return ""
}
