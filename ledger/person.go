package ledger

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/signoff-go/signoff/internal/journal"
)

// A Person is someone who decides. Name is the same through every door, and no two people share
// one. It and Groups must come from your own login.
type Person struct {
	Name   string
	Groups []string
	// Covers holds the delegations to them. [View.Person] fills it in.
	Covers []Delegation
}

// In reports whether a list of approvers names the person, or one of their groups.
func (p Person) In(approvers []string) bool { return journal.Lists(approvers, p.Name, p.Groups) }

func (p Person) voter() journal.Voter {
	voter := journal.Voter{Name: cmp.Or(p.Name, journal.Anonymous), Groups: p.Groups}
	for _, d := range p.Covers {
		voter.Delegations = append(voter.Delegations, journal.Delegation(d))
	}
	return voter
}

// A Delegation lets one person vote for another, who is away. It never lets either count twice,
// or lets a call's requester count through either. It cannot be passed on.
type Delegation struct {
	From  string    `json:"from"`
	To    string    `json:"to"`
	Until time.Time `json:"until"`
	// Groups are From's.
	Groups []string `json:"groups,omitempty"`

	// The rest say which calls it covers, as in a [Scope]. They are those of the view that stored it.
	App     string            `json:"app,omitempty"`
	AllApps bool              `json:"all_apps,omitempty"`
	Data    map[string]string `json:"data,omitempty"`
	AllRuns bool              `json:"all_runs,omitempty"`
}

// Covers reports whether the call is among those that the delegation is for.
func (d Delegation) Covers(c Call) bool {
	return journal.Delegation(d).Covers(c.App, c.Data)
}

// Delegate has d.To cover for d.From, on the calls in the view, until a time within 90 days. It
// replaces any delegation that d.From has given in a view with the same scope.
func (v *View) Delegate(ctx context.Context, d Delegation) error {
	return v.runs.Delegate(ctx, journal.Delegation(d))
}

// EndDelegation ends any that a person has given for calls in the view. Votes that were cast under it stand.
func (v *View) EndDelegation(ctx context.Context, from string) error {
	return v.runs.EndDelegation(ctx, from)
}

// Delegations lists those in force for calls in the view, the first to end ahead.
func (v *View) Delegations(ctx context.Context) ([]Delegation, error) {
	stored, err := v.runs.Delegations(ctx)
	delegations := []Delegation{}
	for _, d := range stored {
		delegations = append(delegations, Delegation(d))
	}
	return delegations, err
}

// Person returns someone with the delegations to them, for [Call.MayDecideAs].
func (v *View) Person(ctx context.Context, name string, groups ...string) (Person, error) {
	delegations, err := v.Delegations(ctx)
	return Person{Name: name, Groups: groups, Covers: slices.DeleteFunc(delegations, func(d Delegation) bool { return d.To != name })}, err
}
