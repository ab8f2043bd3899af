package inbox_test

import (
	"context"
	"encoding/json"
	"testing"

	"github.com/signoff-go/signoff"
	"github.com/signoff-go/signoff/ledger"
)

// needTwo makes every call take two approvers.
func (o *office) needTwo() {
	o.runner.Policy = func(context.Context, signoff.Call) (signoff.Verdict, error) { return signoff.Ask("").Needs(2), nil }
}

// lose returns a call whose first attempt has an unknown outcome.
func (o *office) lose(amount string) ledger.Call {
	o.Helper()
	call := o.ask(`{"amount":` + amount + `,"memo":"lose"}`)
	return o.resume(call, call.Approve().As("ann"))
}

func TestADecimalCommaIsReadUnlessItCouldMarkThousands(t *testing.T) {
	t.Parallel()
	o := newOffice(t)
	for typed, want := range map[string]string{"12,50": "12.50", "0,125": "0.125", "1,5": "1.5", "1,2500": "1.2500"} {
		call := o.ask(`{"amount":1}`)
		o.submit("ann", "/calls/ID/edit", call, "arg0", typed).is(200)
		o.equal(string(o.now(call).Args), `{"amount":`+want+`}`)
	}
	const twoWays = "1,250 can be read in two ways; write 1250, or 1,25 if"
	call := o.ask(`{"amount":1}`)
	o.submit("ann", "/calls/ID/edit", call, "arg0", "1,250").is(422, twoWays)
	o.submit("ann", "/calls/ID", call, "action", "approve", "always", "1", "max_cost", "1,250").is(422, twoWays)
	o.submit("ann", "/calls/ID", call, "action", "approve", "always", "1", "max_cost", "12,50").is(200, "of 12.50")
	call = o.lose("20")
	o.submit("ann", "/calls/ID", call, "action", "succeed", "cost", "12,50").is(200)
	o.equal(o.now(call).Spent, "12.50")
}

func TestAClearedFieldIsLeftOutUnlessItIsRequired(t *testing.T) {
	t.Parallel()
	o := newOffice(t)
	o.agent.Tools[0] = signoff.NewRawTool("pay", "", []byte(`{"required":["to"]}`), signoff.AlwaysAsk, func(context.Context, json.RawMessage) (string, error) { return "", nil })
	call := o.ask(`{"to":"a","cc":"b","empty":""}`)
	o.submit("ann", "/calls/ID/edit", call, "arg0", "", "arg1", "", "arg2", "").is(200)
	o.equal(string(o.now(call).Args), `{"to":"","empty":""}`)
}

func TestTheAlwaysFormStartsBoundedAndARefusedFormKeepsWhatWasTyped(t *testing.T) {
	t.Parallel()
	o := newOffice(t)
	call := o.ask(`{"amount":12.5}`)
	o.get("ann", "/calls/"+call.ID).is(200, `[0-9]*" value="5"`, `"decimal" value="62.50"`, `value="1h" selected`)
	o.submit("ann", "/calls/ID", call, "action", "approve", "always", "1", "max_calls", "2", "max_cost", "lots", "for", "15m").
		is(422, `id="always" open`, `value="2"`, `value="lots"`, `value="15m" selected`).lacks(`value="1h" selected`)
	free := o.ask(`{"amount":0}`)
	o.get("ann", "/calls/"+free.ID).is(200, `"decimal" value="0.00"`)
	o.submit("ann", "/calls/ID", free, "action", "approve", "always", "1", "max_calls", "5", "max_cost", "0.00", "for", "1h").is(200, "That covers more calls like it")
	o.submit("ann", "/calls/ID", o.lose("1"), "action", "succeed", "message", "it went", "cost", "a bit", "note", "by phone").
		is(422, `id="succeeding" open`, `value="a bit"`, ">it went<", `value="by phone"`)
}

func TestABatchRejectsWhatItsCardsCan(t *testing.T) {
	t.Parallel()
	o := newOffice(t)
	o.needTwo()
	voted, fresh := o.ask(`{"amount":1}`), o.ask(`{"amount":2}`)
	o.submit("ann", "/calls/ID", voted, "action", "approve").is(200)
	o.get("ann", "/review?call="+voted.ID).is(200, "Reject 1").lacks(`id="approve"`)
	o.get("ann", "/review?call="+voted.ID+"&call="+fresh.ID).is(200, "Approve 1", "Reject 2", `name="rejectable" value="`+voted.ID).lacks("left out")
	form := []string{"rejectable", voted.ID, "digest " + voted.ID, voted.Digest, "call", fresh.ID, "digest " + fresh.ID, fresh.Digest}
	o.submit("bob", "/review", voted, append(form, "action", "approve")...).is(200)
	o.equal(o.now(voted).Votes, "[ann]")
	o.submit("ann", "/review", voted, append(form, "action", "reject")...).is(200)
	o.equal([]ledger.State{o.now(voted).State, o.now(fresh).State}, "[rejected rejected]")
}
