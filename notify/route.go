package notify

import (
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/signoff-go/signoff/ledger"
)

// A Route leads some notices to a channel: those that pass each of its limits. An empty limit
// passes all. A notice that several routes lead to one channel is sent once.
type Route struct {
	Channel Channel `json:"-"`
	// Events are types of notice, from among [Events]. Each may leave out its "call.".
	Events []string `json:"events,omitempty"`
	// Rules names rules and budgets, one of which must have asked about the call.
	Rules []string `json:"rules,omitempty"`
	// Approvers are people and groups, as rules list them. One must be among the call's [Summary.Approvers].
	Approvers []string `json:"approvers,omitempty"`
	// Data must all be among the run's, such as its tenant. The channel then learns as little of
	// other runs as a [ledger.View] with that data.
	Data map[string]string `json:"data,omitempty"`
}

// parsed returns the route with its events under their whole names.
func (r Route) parsed() (_ Route, err error) {
	if r.Channel == nil {
		return r, errors.New("it has no Channel")
	}
	r.Events = slices.Clone(r.Events)
	for i, name := range r.Events {
		if r.Events[i], err = ParseEvent(name); err != nil {
			return r, err
		}
	}
	return r, nil
}

func (r Route) takesEvent(kind string) bool {
	return len(r.Events) == 0 || slices.Contains(r.Events, kind)
}

// taking returns the routes that take a call.
func (n *Notifier) taking(ctx context.Context, routes []Route, c ledger.Call, approvers []string) (taking []Route, _ error) {
	for _, route := range routes {
		takes, err := n.takesCall(ctx, route, c, approvers)
		if err != nil {
			return nil, err
		}
		if takes {
			taking = append(taking, route)
		}
	}
	return taking, nil
}

// takesCall reports whether a call passes a route's limits, but for that on events.
func (n *Notifier) takesCall(ctx context.Context, r Route, c ledger.Call, approvers []string) (bool, error) {
	for key, want := range r.Data {
		if got, found := c.Data[key]; !found || got != want {
			return false, nil
		}
	}
	asked := func(rule string) bool { return rule == c.Rule || slices.Contains(c.Rules, rule) }
	if len(r.Rules) > 0 && !slices.ContainsFunc(r.Rules, asked) {
		return false, nil
	}
	for _, name := range r.Approvers {
		if slices.Contains(approvers, name) {
			return true, nil
		}
		if n.GroupsOf == nil || strings.HasPrefix(name, ledger.GroupPrefix) {
			continue
		}
		groups, err := n.GroupsOf(ctx, name)
		if member := (ledger.Person{Name: name, Groups: groups}); err != nil || member.In(approvers) {
			return err == nil, err
		}
	}
	return len(r.Approvers) == 0, nil
}

// approversOf returns the people and groups that a call names now, and those who cover for them.
func approversOf(c ledger.Call, delegations []ledger.Delegation) []string {
	named := c.Approvers()
	all := slices.Clone(named)
	for _, d := range delegations {
		giver := ledger.Person{Name: d.From, Groups: d.Groups}
		if d.Covers(c) && giver.In(named) && !slices.Contains(all, d.To) {
			all = append(all, d.To)
		}
	}
	return all
}
