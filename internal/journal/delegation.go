package journal

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/go-json-experiment/json"

	"github.com/signoff-go/signoff/internal/errkind"
	"github.com/signoff-go/signoff/internal/ids"
)

// Delegation is ledger.Delegation, which describes it. It is stored as an [Item].
type Delegation struct {
	From    string            `json:"from"`
	To      string            `json:"to"`
	Until   time.Time         `json:"until"`
	Groups  []string          `json:"groups,omitempty"`
	App     string            `json:"app,omitzero"`
	AllApps bool              `json:"all_apps,omitzero"`
	Data    map[string]string `json:"data,omitempty"`
	AllRuns bool              `json:"all_runs,omitzero"`
}

const (
	delegations = "delegation"
	// MaxDelegation is the longest that one lasts.
	MaxDelegation = 90 * 24 * time.Hour
)

// Covers reports whether the giver could see the calls of an app's run that has this data.
func (d Delegation) Covers(app string, data map[string]string) bool {
	ofApp := d.AllApps || d.App == app
	if len(d.Data) == 0 {
		return ofApp && (d.AllRuns || len(data) == 0)
	}
	return ofApp && hasPairs(data, d.Data)
}

// key is the same for one person's delegations in one scope, so that a new one replaces the old.
func (d Delegation) key() string {
	parts := []string{strings.ToLower(strings.TrimSpace(d.From)), d.App, fmt.Sprint(d.AllApps, d.AllRuns)}
	for _, key := range slices.Sorted(maps.Keys(d.Data)) {
		parts = append(parts, key, d.Data[key])
	}
	return ids.Sum(parts...)
}

// Delegations returns all that are in force, those that end first ahead.
func (j *Journal) Delegations(ctx context.Context) (inForce []Delegation, _ error) {
	now := j.Now()
	items, err := j.store.Items(ctx, delegations, now.Add(2*MaxDelegation), 0)
	if err != nil {
		return nil, err
	}
	for _, item := range items {
		var d Delegation
		if json.Unmarshal(item.Body, &d) == nil && now.Before(d.Until) { // one that cannot be read gives no right
			inForce = append(inForce, d)
		}
	}
	return inForce, nil
}

// Delegations returns those in force whose scope lies within the view, or takes in all of it.
func (v *View) Delegations(ctx context.Context) ([]Delegation, error) {
	all, err := v.Journal.Delegations(ctx)
	return slices.DeleteFunc(all, func(d Delegation) bool { return !v.sees(&d) }), err
}

func (v *View) sees(d *Delegation) bool {
	if v.App != nil && !d.AllApps && d.App != *v.App {
		return false
	}
	if v.NoData {
		return len(d.Data) == 0
	}
	return hasPairs(d.Data, v.Data) || d.AllRuns || len(d.Data) > 0 && hasPairs(v.Data, d.Data)
}

// Delegate stores a delegation for the calls in the view, in place of its giver's last one there.
func (v *View) Delegate(ctx context.Context, d Delegation) error {
	d.From, d.To, d.Until = Clean(d.From), Clean(strings.TrimSpace(d.To)), d.Until.UTC().Truncate(time.Microsecond)
	d.App, d.AllApps, d.Data, d.AllRuns = "", v.App == nil, v.Data, len(v.Data) == 0 && !v.NoData
	if v.App != nil {
		d.App = *v.App
	}
	if err := d.check(v.Journal.Now()); err != nil {
		return err
	}
	body, err := json.Marshal(d, spelling)
	if err != nil {
		return err
	}
	_ = v.Journal.DropLapsed(ctx, delegations) // or else the next one does
	return v.Journal.replaceItem(ctx, Item{Kind: delegations, Name: d.key(), Due: d.Until, Body: body})
}

func (d Delegation) check(now time.Time) error {
	var problem string
	switch {
	case strings.TrimSpace(d.From) == "" || d.To == "" || reserved(d.From) || reserved(d.To):
		problem = "it must name the person who gives it, and the one who is to cover for them"
	case IsGroup(d.To):
		problem = "only one person can cover for another, and not a group"
	case containsPerson(d.From, d.To):
		problem = "nobody can cover for themself; name someone else"
	case len(d.From)+len(d.To) > 1000:
		problem = "its names are too long"
	case !d.Until.After(now):
		problem = "its end has passed; give a later one"
	case d.Until.Sub(now) > MaxDelegation:
		problem = "it may last 90 days at most; give an earlier end"
	default:
		return nil
	}
	return errkind.Errorf(ErrInvalid, "the delegation is refused: %s", problem)
}

// EndDelegation ends what a person has given for calls in the view. It succeeds if there is nothing.
func (v *View) EndDelegation(ctx context.Context, from string) error {
	given, err := v.Delegations(ctx)
	for _, d := range given {
		if err == nil && containsPerson(d.From, Clean(from)) {
			err = v.Journal.replaceItem(ctx, Item{Kind: delegations, Name: d.key()})
		}
	}
	return err
}

// replaceItem is [Journal.PutItem] for a write that must not be the one that loses a race.
func (j *Journal) replaceItem(ctx context.Context, item Item) error {
	for {
		if err := j.PutItem(ctx, item); !errors.Is(err, ErrBehind) {
			return err
		}
	}
}

// DelegationsFor returns those that may bear on a call, which are none unless it has a quorum.
func (j *Journal) DelegationsFor(ctx context.Context, c *Call) ([]Delegation, error) {
	if len(c.Quorums) == 0 {
		return nil, nil
	}
	return j.Delegations(ctx)
}
