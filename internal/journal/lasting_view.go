package journal

import (
	"cmp"
	"context"
	"slices"
)

// A LastingInForce is a standing decision that outlives its run, as a list shows it.
type LastingInForce struct {
	*Grant
	Giver *Call
	// Latest holds the ids of the last calls that it covered, oldest first.
	Latest []string
}

const maxLatest = 100

// LastingInForce returns those in view that were given in a run or, if that is empty, in any.
func (v *View) LastingInForce(ctx context.Context, run string) (all []LastingInForce, _ error) {
	for giver, err := range v.Calls(ctx, Query{Lasting: true, Run: run}) {
		if err != nil {
			return all, err
		}
		found, err := v.Journal.inForce(ctx, giver)
		if err != nil {
			return all, err
		}
		if found.Grant != nil {
			all = append(all, found)
		}
	}
	return all, nil
}

// inForce returns the decision that was given on a call, or zero if that can cover no more.
func (j *Journal) inForce(ctx context.Context, giver *Call) (LastingInForce, error) {
	if giver.Lasting == nil || giver.Revoked || hasCome(giver.Lasting.Until, j.Now()) {
		return LastingInForce{}, nil
	}
	givers, err := j.store.Calls(ctx, Givers(giver.Lasting.Scope))
	grants := LastingGrants(givers)
	found := LastingInForce{Grant: grants.Given(giver.ID), Giver: giver}
	found.Count(func(a Account) Total {
		totals, unread := j.store.Totals(ctx, giver.App, a, false)
		err = cmp.Or(err, unread)
		return append(totals, Total{})[0]
	})
	if err != nil || !slices.Contains(grants.InForce(j.Now()), found.Grant) {
		return LastingInForce{}, err
	}
	covered, err := j.store.Calls(ctx, Query{GrantKey: giver.ID, Newest: true, Limit: maxLatest})
	for _, c := range slices.Backward(covered) {
		found.Latest = append(found.Latest, c.ID)
	}
	return found, err
}
