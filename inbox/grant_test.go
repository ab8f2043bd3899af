package inbox_test

import (
	"testing"

	"github.com/signoff-go/signoff/ledger"
)

func TestAGrantIsShownBeforeItIsGivenAndCanBeEnded(t *testing.T) {
	t.Parallel()
	o := newOffice(t)
	refused := o.ask(`{"order":1,"amount":900}`)
	o.submit("ann", "/calls/ID", refused, "action", "reject")
	call := o.ask(`{"order":1,"amount":40}`)
	o.get("ann", "/calls/"+call.ID).is(200, "Grant for later runs")
	o.get("ann", "/calls/"+call.ID+"/grant").is(200, "Any agent in the tenant initech").lacks(`id="give"`)

	choices := []string{"to", "agent", "free", "amount", "max_calls", "2", "for", "168h"}
	o.submit("ann", "/calls/ID/grant", call, choices...).is(422, "bound the cost too")
	choices = append(choices, "max_cost", "100")
	o.submit("ann", "/calls/ID/grant", call, choices...).is(200, "with any amount", "up to 2 more calls or a cost of 100.00", "rejected or edited 1 of them", refused.ID)
	o.equal(o.now(call).State, ledger.Pending)

	o.submit("ann", "/calls/ID/grant", call, append(choices, "action", "approve")...).is(200, "Later calls to pay by the agent clerk")
	o.get("ann", "/standing").is(200, "A grant on pay", "with any amount")
	o.get("acme", "/standing").lacks("A grant on pay")
	o.post("ann", "/v1/calls/"+call.ID+"/revoke", "").is(200)
	o.get("ann", "/standing").is(200).lacks("A grant on pay")
}

func TestAGrantOverHTTPCoversOnlyItsCallersCalls(t *testing.T) {
	t.Parallel()
	o := newOffice(t)
	const body, grant = `{"tool":"wire","args":{"amount":40},"conversation":"`, `{"grant_to":"agent"}`
	call := o.propose(body + `1"}`)
	o.post("agent", "/v1/calls/"+call.ID+"/grant-preview", grant).is(403)
	o.post("ann", "/v1/calls/"+call.ID+"/grant-preview", grant).is(200, `"max_calls":20`, `"fixed":["amount"]`, "that bot proposes")
	o.post("ann", "/v1/calls/"+call.ID+"/approve", grant).is(200)
	o.equal(o.propose(body+`2"}`).State, ledger.Approved)
	o.equal(decode[ledger.Call](o.send("agent2", "POST", "/v1/calls", body+`2"}`).is(201)).State, ledger.Pending)
}

func TestBrowserGivesAGrant(t *testing.T) {
	o := newOffice(t)
	call := o.ask(`{"order":1,"amount":40}`)
	ann := o.seat("ann")
	ann.visit("/calls/" + call.ID)
	ann.Click("#grant")
	ann.Click(`input[name=free][value=amount]`)
	ann.Click("#show")
	ann.Sees("with any amount")
	ann.FitsEachWidth("grant")
	ann.Click("#give")
	ann.Sees("Later calls to pay")
	o.equal(o.now(call).State, ledger.Approved)
}
