package inbox_test

import (
	"testing"

	"github.com/signoff-go/signoff/internal/desk"
	"github.com/signoff-go/signoff/policy"
)

// fillStats has acme's small payments approved at once, and a large one of initech's rejected.
func (o *office) fillStats() {
	var err error
	o.runner.Policy, err = policy.New(nil,
		policy.Rule{Tools: []string{"pay"}, When: "args.amount < 1", Then: policy.Allow},
		policy.Rule{Name: "<b>large</b>", Tools: []string{"pay"}, When: "args.amount > 100", Then: policy.Ask},
	)
	o.ok(err)
	for _, amount := range []string{"1", "2", "3", "4", "5"} {
		o.post("ann", "/v1/calls/"+o.ask(`{"amount":`+amount+`}`, "acme").ID+"/approve", "").is(200)
	}
	o.post("ann", "/v1/calls/"+o.ask(`{"amount":200}`).ID+"/reject", "").is(200)
	o.ask(`{"amount":300}`)
	o.propose(`{"tool":"wire","args":{"amount":40}}`)
}

func TestStatsAreTheSameOnThePageAndInTheAPI(t *testing.T) {
	t.Parallel()
	o := newOffice(t)
	o.fillStats()

	page := o.get("viewer", "/stats").lacks("<b>large")
	o.equal(page.table(7)[0], "[Total 8 8 5 0 1 0]")
	o.equal(page.table(7)[2], "[pay <b>large</b> 2 2 0 0 1 0]")
	o.get("viewer", "/v1/stats?tool=pay&tenant=initech").is(200, `"total":{"calls":2,"asked":2,"approved":0,"edited":0,"rejected":1,"expired":0,"unanswered":1,`)
	o.get("viewer", "/v1/stats?agent=http").is(200, `"tool":"wire"`, `"median_seconds":null`).lacks(`"pay"`)
	o.get("viewer", "/v1/stats?to=2020-01-01").is(200, `"groups":[]`)
	o.get("viewer", "/stats?from=2020-01-02&to=2020-01-01").is(422, "swap its dates")
}

func TestStatsKeepToTheViewersTenant(t *testing.T) {
	t.Parallel()
	o := newOffice(t)
	o.fillStats()

	o.equal(decode[desk.Stats](o.get("acme", "/v1/stats")).Total.Calls, 5)
	o.get("acme", "/stats").is(200).lacks("large", "wire")
	o.get("acme", "/v1/stats?tenant=initech").is(200, `"groups":[]`, `"calls":0`)
	o.get("newcomer", "/v1/stats").is(200, `"wire"`).lacks(`"pay"`) // who sees only runs with no data
	o.get("acme", "/stats?tenant=initech").is(200, "No calls")
}

func TestBrowserStatsFitEachWidth(t *testing.T) {
	o := newOffice(t)
	ann := o.seat("ann")
	o.fillStats()
	ann.visit("/")
	ann.Click("#to-stats")
	ann.Until("document.querySelectorAll('#figures tbody tr').length == 4")
	ann.FitsEachWidth("stats")
}
