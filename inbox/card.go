package inbox

import (
	"strconv"

	"github.com/signoff-go/signoff/internal/desk"
	"github.com/signoff-go/signoff/ledger"
)

// A card is all that a person needs to decide on a call.
type card struct {
	desk.Card
	// WhyNotApprove says why the visitor cannot approve or retry it, or is empty if they can.
	WhyNotApprove string
	// Voted means that it has the visitor's vote and waits for more, and MayReject that they may reject it.
	Voted, MayReject bool
	// For is the person for whom their vote would count, and VotedBy who has voted in their own place.
	For, VotedBy string
	// Own means that the visitor is the requester who has to confirm it, or has.
	Own bool
	// MaySettle means that they may say what its attempts cost, and MayAcknowledge that they may do that to a conflict.
	MaySettle, MayAcknowledge bool
	// In a review, Repeats means that an earlier card has the same tool and arguments, and
	// Notice says what became of the decision.
	Repeats bool
	Notice  string

	// AsksAgain means that an approval of it turned out not to suffice.
	AsksAgain bool
	Status    ledger.Status
	Output    string
	// Said is the end of the conversation up to the call, without its first Earlier messages.
	Said    []messagePart
	Earlier int
	// Always is the standing decision that was given on it, while that is in force.
	Always *ledger.Standing
	// Next is another call that waits.
	Next string
}

// newCard returns what a card says of the call itself.
func (r *request) newCard(c desk.Call) (view *card, err error) {
	view = &card{Voted: c.HasVoteOf(r.me), VotedBy: desk.VotedFor(c.Call, r.Name), MayReject: r.may(c.Call, ledger.Reject)}
	view.MaySettle = r.Decides() && r.may(c.Call, ledger.Settle)
	view.MayAcknowledge = r.Decides() && r.may(c.Call, ledger.Acknowledge)
	action := ledger.Approve
	if c.State == ledger.Unknown {
		action = ledger.Retry
	}
	vote, refusal := c.MayDecideAs(r.me, action)
	view.Own = c.Confirmer == r.Name
	switch {
	case c.Confirming && view.Own:
		view.WhyNotApprove = "It waits for you to confirm it, on its own card."
	case c.Confirming:
		view.WhyNotApprove = "Only " + c.Confirmer + " can confirm or decline it."
	case c.State == ledger.Unknown && c.Confirmer != "" && askedFor(c.Call, r.Name):
		view.WhyNotApprove = "You asked for this call, so someone else must say what became of it."
	case refusal == nil:
		view.For = vote.For
	case c.AgentOwner != "" && desk.IncludesPerson([]string{c.AgentOwner}, r.Name):
		view.WhyNotApprove = "You own the agent that asked, so your approval does not count."
	case view.MayReject:
		view.WhyNotApprove = "You started this run, so your approval does not count."
	default:
		view.WhyNotApprove = "You are not among its approvers."
	}
	view.Card, err = r.Card(r.Context(), c)
	return view, err
}

// Approvable reports whether the call waits for an approval that the visitor can give.
func (c *card) Approvable() bool {
	return c.Open && c.State == ledger.Pending && !c.Voted && c.WhyNotApprove == ""
}

// Rejectable reports whether the visitor can reject the call now, as an approver.
func (c *card) Rejectable() bool {
	return c.Open && c.State == ledger.Pending && c.MayReject && !c.Confirming
}

// DoneWith reports whether the call waits for nothing from the visitor.
func (c *card) DoneWith() bool {
	if c.State == ledger.Pending && c.Confirming != c.Own { // it is the requester's turn, or no longer theirs
		return true
	}
	return !c.Open || c.Voted || c.VotedBy != ""
}

func (r *request) card() error {
	if _, err := r.inbox.lookUpReviewed(r.Context(), r.visitor, r.PathValue("id")); err != nil {
		return err
	}
	run, c, err := r.TranscriptOf(r.Context(), r.PathValue("id"))
	if err != nil {
		return err
	}
	view, err := r.newCard(c)
	if err != nil {
		return err
	}
	view.Status, view.Output = run.Status, run.Output
	view.Said, view.Earlier = leadUpTo(run, c)
	view.AsksAgain = c.State == ledger.Pending && run.Reopened(c)
	inForce, err := r.Standing(r.Context(), c.Run)
	if err != nil {
		return err
	}
	for _, standing := range inForce {
		if standing.Call == c.ID {
			view.Always = &standing
		}
	}
	if view.DoneWith() {
		view.Next, err = r.nextWaiting(c.ID)
		if err != nil {
			return err
		}
	}
	r.Notice = receipt(c.Call, ledger.Action(r.Form.Get("did")), r.Name)
	r.refreshFrom(r.Place().address("/calls/"+c.ID, nil), c.Run)
	return r.show("card", c.Tool, view)
}

// usualAlwaysCalls is how many other calls the form of an "always" offers to cover.
const usualAlwaysCalls = 5

// UsualBounds returns the bounds that the form of an "always" starts with: a few more calls, of
// this one's cost.
func (c *card) UsualBounds() (bounds struct{ Calls, Cost string }) {
	bounds.Calls = strconv.Itoa(usualAlwaysCalls)
	bounds.Cost = string(c.Cost.Times(usualAlwaysCalls))
	return bounds
}

// askedFor reports whether a person started a call's run, owns its agent, or prompted it before the call.
func askedFor(c ledger.Call, name string) bool {
	return desk.IncludesPerson(append([]string{c.RequestedBy, c.AgentOwner}, c.PromptedBy...), name)
}
