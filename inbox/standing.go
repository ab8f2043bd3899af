package inbox

import (
	"net/url"
	"slices"

	"github.com/signoff-go/signoff/internal/errkind"
	"github.com/signoff-go/signoff/ledger"
)

// A standingView lists every "always" in force. It has no pages, so that a link finds any of them.
type standingView struct {
	InForce []standingRow
	// Ended is the one that the address asks for, if that is no longer in force.
	Ended *endedStanding
}

type standingRow struct {
	ledger.Standing
	// Latest are the last calls that it covered, newest first. Earlier counts the rest.
	Latest  []string
	Earlier int
}

const maxCovered = 20

type endedStanding struct {
	Call, Run, Tool, By string
	// RevokedBy is empty if nobody ended it.
	RevokedBy string
}

func (r *request) standing() error {
	all, err := r.Standing(r.Context(), "")
	if err != nil {
		return err
	}
	var view standingView
	for _, s := range slices.Backward(all) {
		row := standingRow{Standing: s, Latest: slices.Clone(s.Covered[max(len(s.Covered)-maxCovered, 0):])}
		row.Earlier = max(s.Calls-len(row.Latest), 0)
		slices.Reverse(row.Latest)
		view.InForce = append(view.InForce, row)
	}
	wanted := r.Form.Get("call")
	if wanted != "" && !slices.ContainsFunc(all, func(s ledger.Standing) bool { return s.Call == wanted }) {
		view.Ended, err = r.endedStanding(wanted)
		if err != nil {
			return err
		}
	}
	return r.show("standing", "Standing decisions", view)
}

// endedStanding reads from a call's trail what became of the "always" that was given on it.
func (r *request) endedStanding(id string) (*endedStanding, error) {
	c, err := r.Lookup(r.Context(), id)
	if err != nil {
		return nil, err
	}
	var ended *endedStanding
	for _, act := range c.Trail {
		switch {
		case act.Always:
			ended = &endedStanding{Call: c.ID, Run: c.Run, Tool: c.Tool, By: act.By}
		case act.Action == ledger.Revoke && ended != nil:
			ended.RevokedBy = act.By
		}
	}
	if ended == nil {
		return nil, errkind.Errorf(ledger.ErrNotFound, "no “always” was given on %s", c.ID)
	}
	return ended, nil
}

func (r *request) revokeStanding() error {
	id := r.PathValue("id")
	if err := r.inbox.decide(r.Context(), r.visitor, ledger.Decision{Call: id, Action: ledger.Revoke}); err != nil {
		return err
	}
	r.redirect("/standing?call=" + url.QueryEscape(id))
	return nil
}
