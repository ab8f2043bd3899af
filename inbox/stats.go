package inbox

import (
	"cmp"
	"context"
	"errors"
	"net/url"
	"strings"
	"time"

	"github.com/signoff-go/signoff/internal/desk"
	"github.com/signoff-go/signoff/ledger"
)

// statsInput is what the page and the API ask of the stats.
type statsInput struct {
	From   string `query:"from" example:"2026-12-01" doc:"The first day."`
	To     string `query:"to" example:"2026-12-31" doc:"The last day."`
	Zone   string `query:"zone" example:"Europe/Paris" doc:"Where days begin. The default is UTC."`
	Agent  string `query:"agent"`
	Tool   string `query:"tool"`
	Tenant string `query:"tenant" doc:"A tenant's name, or KEY=VALUE for another pair of the run's data."`
}

func (in *statsInput) read(ctx context.Context, v *visitor) (desk.Stats, error) {
	from, before, _, err := readPeriod(in.From, in.To, in.Zone)
	if err != nil {
		return desk.Stats{}, err
	}
	return v.Stats(ctx, desk.StatsQuery{From: from, Before: before, Agent: in.Agent, Tool: in.Tool, Data: desk.TenantFilter(in.Tenant)})
}

func getStats(ctx context.Context, v *visitor, in *statsInput) (*reply[desk.Stats], error) {
	stats, err := in.read(ctx, v)
	return &reply[desk.Stats]{stats}, err
}

// A statsView is a page of the stats, under the form that asks for them.
type statsView struct {
	statsInput
	desk.Stats
	// Refused means that the form is shown again with no figures.
	Refused bool
	Pager   pager
}

// statsDays is how many days the page opens on, with today.
const statsDays = 7

func (r *request) stats() error {
	if r.URL.RawQuery == "" {
		r.Form = url.Values{"from": {r.Now().UTC().AddDate(0, 0, 1-statsDays).Format(time.DateOnly)}}
		r.URL.RawQuery = r.Form.Encode() // which the links to further pages start from
	}
	field := func(name string) string { return strings.TrimSpace(r.Form.Get(name)) }
	view := &statsView{statsInput: statsInput{
		From: field("from"), To: field("to"), Zone: cmp.Or(field("zone"), "UTC"), Agent: field("agent"), Tool: field("tool"), Tenant: field("tenant"),
	}}
	page, err := r.pageNumber()
	if err == nil {
		view.Stats, err = view.read(r.Context(), r.visitor)
		view.Groups, view.Pager = pageOf(view.Groups, page, tablePageSize)
	}
	if errors.Is(err, ledger.ErrInvalid) {
		r.status, r.Problem = r.inbox.statusOf(r.Context(), err)
		view.Refused = true
	} else if err != nil {
		return err
	}
	return r.show("stats", "Stats", view)
}
