package inbox

import (
	"context"
	"errors"
	"net/url"
	"slices"

	"github.com/signoff-go/signoff/internal/desk"
	"github.com/signoff-go/signoff/ledger"
)

// A grantForm shapes a grant in two steps: its giver chooses, and then gives what the preview showed.
type grantForm struct {
	*card
	// Chosen holds the choices so far, and Preview what they would cover.
	Chosen  url.Values
	Preview *ledger.GrantPreview
}

func (f grantForm) Frees(name string) bool { return slices.Contains(f.Chosen["free"], name) }
func (f grantForm) Bounds() string         { return desk.DescribeBounds(f.Preview.Standing) }
func (f grantForm) History() string        { return desk.DescribeHistory(*f.Preview) }

func (r *request) showGrantForm(preview *ledger.GrantPreview) error {
	c, err := r.Lookup(r.Context(), r.PathValue("id"))
	if err != nil {
		return err
	}
	view, err := r.newCard(c)
	if err != nil {
		return err
	}
	if !view.MayGrant() {
		return r.card()
	}
	form := grantForm{card: view, Preview: preview, Chosen: url.Values{
		"to": {string(ledger.ToRequester)}, "max_calls": {"20"}, "max_cost": {string(c.Cost.Times(20))}, "for": {"168h"},
	}}
	if r.PostForm.Has("to") {
		form.Chosen = url.Values{"free": r.PostForm["free"]}
		for _, name := range []string{"to", "max_calls", "max_cost", "for"} {
			form.Chosen.Set(name, r.postedValue(name))
		}
	}
	return r.show("grant", "Grant "+c.Tool, form)
}

// MayGrant reports whether the visitor can approve the call alone, and so give a grant on it.
func (c *card) MayGrant() bool {
	return c.State == ledger.Pending && len(c.Quorums) == 0 && c.WhyNotApprove == "" && c.Confirmer == "" && c.Args != nil
}

func (r *request) grantForm() error { return r.showGrantForm(nil) }

func (r *request) decideOnGrant() error {
	d, err := r.decision(r.PathValue("id"), r.postedValue("digest"))
	d.Action = ledger.Approve
	if err == nil {
		d, err = r.readBounds(d)
		d = d.Grant(ledger.Grantee(r.postedValue("to")), r.PostForm["free"]...)
	}
	var preview ledger.GrantPreview
	if err == nil {
		preview, err = r.PreviewGrant(r.Context(), d)
	}
	if err == nil && r.postedValue("action") != string(ledger.Approve) {
		return r.showGrantForm(&preview)
	}
	if err == nil {
		err = r.inbox.decide(r.Context(), r.visitor, d)
	}
	return r.conclude(err, r.cardAfter(d.Call, string(d.Action)), func() error {
		if errors.Is(err, ledger.ErrInvalid) {
			return r.grantForm()
		}
		return r.card()
	})
}

func previewGrant(ctx context.Context, v *visitor, in *onCall[approval]) (*reply[ledger.GrantPreview], error) {
	preview, err := v.PreviewGrant(ctx, in.body().decision(in.ID))
	return &reply[ledger.GrantPreview]{preview}, err
}
