package ledger

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/signoff-go/signoff/internal/errkind"
	"github.com/signoff-go/signoff/internal/journal"
	"github.com/signoff-go/signoff/money"
)

// A Grantee is whom a grant is for. No grant reaches another tenant, or another caller from outside.
type Grantee string

// The grantees, from the narrowest.
const (
	ToRequester Grantee = "requester" // this agent's calls for this requester
	ToAgent     Grantee = "agent"     // this agent's calls for anyone
	ToTenant    Grantee = "tenant"    // any agent's calls in this tenant
)

// Grant returns an approval as one that also covers later calls like this one, in other runs. They
// must have the same arguments and data, but for the arguments named in free, and the data named
// there as "data.KEY". It takes a ledger.
//
// Bound it with [Decision.UpTo]. By default it lasts a week, and at most 90 days. It covers 20
// calls, unless it has another bound of calls or cost. On a priced call it needs a bound of cost
// if anything is freed.
func (d Decision) Grant(to Grantee, free ...string) Decision {
	d.Standing, d.GrantTo, d.Free = true, to, free
	return d
}

// A GrantPreview says what a grant would cover.
type GrantPreview struct {
	Standing
	// Fixed names the arguments and the data that later calls must share with this one.
	Fixed []string `json:"fixed"`
	// Of the Recent calls that were looked at, Like are those that it would have been for, and Cost
	// is their price together. Refused holds the ids of those that a person rejected or edited.
	Recent  int          `json:"recent"`
	Like    int          `json:"like"`
	Cost    money.Amount `json:"cost"`
	Refused []string     `json:"refused"`
}

// maxRecent bounds the past calls that a preview looks at.
const maxRecent = 1000

// PreviewGrant says what a decision's grant would cover, or why it would be refused. It records nothing.
func (v *View) PreviewGrant(ctx context.Context, d Decision) (GrantPreview, error) {
	giver, err := v.runs.Call(ctx, d.Call)
	if err != nil {
		return GrantPreview{}, err
	}
	if err := v.checkFreed(d); err != nil {
		return GrantPreview{}, err
	}
	grant, err := v.runs.Journal.DraftGrant(&giver, d.stored())
	if err != nil {
		return GrantPreview{}, err
	}
	p := GrantPreview{Standing: v.newStanding(grant, &giver, nil), Refused: []string{}}
	p.Fixed = slices.DeleteFunc(append([]string{}, giver.Freeable()...), func(name string) bool { return slices.Contains(d.Free, name) })
	var micros int64
	for c, err := range v.runs.Calls(ctx, journal.Query{App: &giver.App, After: giver.ID, Newest: true}) {
		if err != nil || p.Recent == maxRecent {
			p.Cost = money.FromMicros(micros)
			return p, err
		}
		p.Recent++
		proposed := *c
		if first := newCall(c).ProposedArgs; first != nil {
			proposed.Args = string(first)
		}
		if !grant.Reaches(&proposed) {
			continue
		}
		p.Like, micros = p.Like+1, micros+journal.Micros(c.Cost)
		if c.Edited || c.State == journal.Rejected && c.Via == journal.ViaDecision {
			p.Refused = append(p.Refused, c.ID)
		}
	}
	p.Cost = money.FromMicros(micros)
	return p, nil
}

// checkFreed keeps a grant within the view of whoever gives it.
func (v *View) checkFreed(d Decision) error {
	for key := range v.runs.Data {
		if slices.Contains(d.Free, journal.DataPrefix+key) {
			return errkind.Errorf(ErrForbidden, "you see only the runs with one %.40q, so your grant cannot free that", key)
		}
	}
	return nil
}

// describeReach says in words which calls a grant is for.
func describeReach(reach *journal.Reach, giver *journal.Call, like string) string {
	call := newCall(giver)
	text := "later calls to " + call.Tool
	switch {
	case call.Outside && call.CallerAgent != "" && reach.To != journal.ToTenant:
		text += fmt.Sprintf(" that %s proposes under the name %s", call.RequestedBy, call.CallerAgent)
	case call.Outside:
		text += " that " + call.RequestedBy + " proposes"
	case reach.To == journal.ToTenant:
		text += " by any agent"
	default:
		text += " by the agent " + call.Agent
	}
	switch {
	case reach.To != journal.ToRequester:
		text += ", for any requester"
	case !call.Outside:
		text += ", for " + strings.Join(append([]string{call.RequestedBy}, call.PromptedBy...), " with ")
	case call.Requester != "":
		text += ", for " + call.Requester
	}
	if tenant := call.Data["tenant"]; tenant != "" {
		text += " in the tenant " + tenant
	}
	if len(reach.Free) == 0 {
		return text + ", with exactly the same arguments and data"
	}
	text += ", with any " + strings.Join(reach.Free, ", any ") + ", and all else the same"
	if like != "" && slices.Contains(reach.Free, "command") {
		text += ", if the command is like " + like
	}
	return text
}
