package inbox

import (
	"context"
	"strings"

	"github.com/signoff-go/signoff/internal/desk"
	"github.com/signoff-go/signoff/internal/errkind"
	"github.com/signoff-go/signoff/ledger"
)

// A cover is what a visitor gives to have someone vote for them, on the page or through the API.
type cover struct {
	To    string `json:"to" minLength:"1" maxLength:"256" doc:"The approver who is to vote for you."`
	Until string `json:"until" minLength:"1" example:"2027-01-15" doc:"The last day, a time in RFC 3339, or a period such as 7d. It must be within 90 days."`
	Zone  string `json:"zone,omitempty" example:"Europe/Paris" doc:"That of the day. The default is UTC."`
}

// delegate stores a visitor's delegation. Pages and the API both end here.
func (b *inbox) delegate(ctx context.Context, v *visitor, c cover) error {
	to := strings.TrimSpace(c.To)
	if to == "" {
		return errkind.Errorf(ledger.ErrInvalid, "say who is to cover for you")
	}
	zone, err := zoneNamed(c.Zone)
	if err != nil {
		return err
	}
	until, err := desk.ParseUntil(c.Until, v.Now().In(zone))
	if err != nil {
		return err
	}
	if b.FindApprover != nil {
		to, err = b.FindApprover(ctx, v.User, to)
		if err != nil {
			return err
		}
	}
	return v.ReplaceDelegation(ctx, ledger.Delegation{From: v.Name, To: to, Until: until, Groups: v.Groups})
}

// A delegationList holds a visitor's own. Who else is away is not theirs to see.
type delegationList struct {
	Given    []ledger.Delegation `json:"given" nullable:"false" doc:"Those who cover for you."`
	Received []ledger.Delegation `json:"received" nullable:"false" doc:"Those for whom you cover."`
}

func (v *visitor) ownDelegations(ctx context.Context) (delegationList, error) {
	own := delegationList{Given: []ledger.Delegation{}, Received: []ledger.Delegation{}}
	all, err := v.Delegations(ctx)
	for _, d := range all {
		switch v.Name {
		case d.From:
			own.Given = append(own.Given, d)
		case d.To:
			own.Received = append(own.Received, d)
		}
	}
	return own, err
}

func (r *request) cover() error {
	own, err := r.ownDelegations(r.Context())
	if err != nil {
		return err
	}
	// Anyone can make a link that says what was done, so a notice must also be true of the ledger.
	switch did := r.URL.Query().Get("did"); {
	case did == "give" && len(own.Given) > 0:
		r.Notice = "Your cover is in force."
	case did == "end" && len(own.Given) == 0:
		r.Notice = "Nobody covers for you now. Votes that were cast for you stand."
	}
	return r.show("cover", "Cover", own)
}

func (r *request) giveCover() error {
	err := r.inbox.delegate(r.Context(), r.visitor, cover{To: r.postedValue("to"), Until: r.postedValue("until"), Zone: r.postedValue("zone")})
	return r.conclude(err, "/cover?did=give", r.cover)
}

func (r *request) endCover() error {
	return r.conclude(r.EndDelegation(r.Context(), r.Name), "/cover?did=end", r.cover)
}

func listDelegations(ctx context.Context, v *visitor, _ *struct{}) (*reply[delegationList], error) {
	own, err := v.ownDelegations(ctx)
	return &reply[delegationList]{own}, err
}

func (b *inbox) postDelegation(ctx context.Context, v *visitor, in *struct{ Body cover }) (*reply[delegationList], error) {
	if err := b.delegate(ctx, v, in.Body); err != nil {
		return nil, err
	}
	return listDelegations(ctx, v, nil)
}

func endDelegation(ctx context.Context, v *visitor, _ *struct{}) (*reply[delegationList], error) {
	if err := v.EndDelegation(ctx, v.Name); err != nil {
		return nil, err
	}
	return listDelegations(ctx, v, nil)
}
