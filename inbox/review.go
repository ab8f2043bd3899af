package inbox

import (
	"net/url"
	"slices"

	"github.com/signoff-go/signoff/internal/desk"
	"github.com/signoff-go/signoff/internal/errkind"
	"github.com/signoff-go/signoff/ledger"
	"github.com/signoff-go/signoff/money"
)

// A review shows several calls whole, to be decided together.
type review struct {
	Cards []*card
	// Address is the page's own, and Decided means that it shows what a decision did.
	Address string
	Decided bool
	// Approvable and Rejectable count the calls that each button covers.
	Approvable, Rejectable int
	// Cost is that of the approvable calls together.
	Cost     money.Amount
	Unpriced bool
	// Over names the budgets that they do not fit together.
	Over []string
	// drawn is what they take of each budget, period and part, in millionths.
	drawn map[[3]string]int64
}

func (v *review) add(c *card) {
	if c.Approvable() {
		v.count(c)
	}
	if c.Rejectable() {
		v.Rejectable++
	}
	v.Cards = append(v.Cards, c)
}

// count adds an approvable card to the totals.
func (v *review) count(c *card) {
	v.Approvable++
	v.Unpriced = v.Unpriced || c.Priced && c.Cost == ""
	if micros(c.Cost) > 0 {
		v.Cost = money.FromMicros(micros(v.Cost) + micros(c.Cost))
	}
	c.Repeats = slices.ContainsFunc(v.Cards, func(earlier *card) bool { return earlier.Approvable() && earlier.Likeness == c.Likeness })
	for _, b := range c.Balances {
		account := [3]string{b.Budget, b.Period, b.Part}
		v.drawn[account] += micros(c.Cost)
		if v.drawn[account] > micros(b.Left) && !slices.Contains(v.Over, b.Budget) {
			v.Over = append(v.Over, b.Budget)
		}
	}
}

// selected returns the ids of the calls that a form names in these fields, each once.
func (r *request) selected(fields ...string) ([]string, error) {
	var ids []string
	for _, field := range fields {
		for _, id := range r.Form[field] {
			if !slices.Contains(ids, id) && len(ids) <= pageSize {
				ids = append(ids, id)
			}
		}
	}
	if len(ids) == 0 || len(ids) > pageSize {
		return nil, errkind.Errorf(ledger.ErrInvalid, "select from 1 to %d calls in the queue", pageSize)
	}
	return ids, nil
}

func (r *request) review() error {
	ids, err := r.selected("call", "rejectable")
	if err != nil {
		return err
	}
	view := review{Decided: r.Form.Has("did"), drawn: map[[3]string]int64{}}
	view.Address = r.Place().address("/review", url.Values{"call": ids})
	size := 0
	for _, id := range ids {
		c, err := r.inbox.lookUpReviewed(r.Context(), r.visitor, id)
		if err != nil {
			return err
		}
		size += c.Size
		if size > 2*desk.PageBytes { // so one whole page of the queue always fits
			return errkind.Errorf(ledger.ErrInvalid, "these calls are too large to show together; select fewer")
		}
		shown, err := r.newCard(c)
		if err != nil {
			return err
		}
		shown.Notice = receipt(c.Call, ledger.Action(r.Form.Get("did")), r.Name)
		view.add(shown)
	}
	if view.Decided { // the page then has no buttons, so it is safe to refresh
		r.refreshFrom(r.URL.RequestURI(), "")
	}
	return r.show("review", "Review", view)
}

func (r *request) decideInReview() error {
	ids, err := r.recordReviewForm()
	next := r.Place().address("/review", url.Values{"call": ids, "did": {r.postedValue("action")}})
	return r.conclude(err, next, func() error {
		r.Problem += ". None of these calls was decided"
		return r.review()
	})
}

// recordReviewForm decides on the calls of a review, and returns their ids. The form names as
// "rejectable" those that its reader may reject and not approve.
func (r *request) recordReviewForm() (ids []string, err error) {
	switch ledger.Action(r.postedValue("action")) {
	case ledger.Approve:
		ids, err = r.selected("call")
	case ledger.Reject:
		ids, err = r.selected("call", "rejectable")
	default:
		err = errkind.Errorf(ledger.ErrInvalid, "several calls at once can only be approved or rejected")
	}
	if err != nil {
		return nil, err
	}
	decisions := make([]ledger.Decision, len(ids))
	for i, id := range ids {
		decisions[i], err = r.decision(id, r.postedValue("digest "+id))
		if err != nil {
			return nil, err
		}
	}
	return ids, r.inbox.decide(r.Context(), r.visitor, decisions...)
}
