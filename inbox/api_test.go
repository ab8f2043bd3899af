package inbox_test

import (
	"bufio"
	"context"
	"encoding/json"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/santhosh-tekuri/jsonschema/v6"

	"github.com/signoff-go/signoff"
	"github.com/signoff-go/signoff/internal/bridge"
	"github.com/signoff-go/signoff/internal/journal"
	"github.com/signoff-go/signoff/ledger"
)

func TestDecidingOverHTTP(t *testing.T) {
	t.Parallel()
	o := newOffice(t)
	call := o.ask(`{"order":9007199254740993,"amount":40}`)
	path := "/v1/calls/" + call.ID
	o.get("viewer", path).is(200, `"args":{"order":9007199254740993,"amount":40}`, `"cost":"40.00"`, `"decided_by":null`)
	o.post("ann", path+"/approve", `{"digest":"stale"}`).is(409)
	o.post("ann", path+"/approve", `{"by":"the chief"}`).is(422, `"detail":"body.by: unexpected property"`)
	o.post("ann", path+"/approve", `{"arg":{"amount":1}}`).is(422)
	o.post("ann", path+"/approve", `{"args":null}`).is(422)
	o.post("ann", path+"/approve", `{"args":{"amount":1,"amount":2}}`).is(422, "duplicate")
	o.post("ann", path+"/approve", `{"args":{"amount":901}}`).is(422, "amount: maximum")
	o.post("ann", path+"/approve", `{"digest":""}`).is(422)
	o.post("ann", path+"/approve", `{`).is(400)
	o.post("ann", path+"/resolve", `{"result":"x"}`).is(409)
	edit := fmt.Sprintf(`{"digest":%q,"args":{"order":9223372036854775807,"amount":30}}`, call.Digest)
	for range 2 {
		o.post("ann", path+"/approve", edit).is(200, `"state":"approved"`, `"decided_by":"ann"`)
	}
	o.post("bob", path+"/reject", `{"message":"no"}`).is(409, "ann already approved")
	o.resume(call)
	o.equal(o.paid, `[{"order":9223372036854775807,"amount":30}]`)
	o.get("agent", "/v1/runs/"+call.Run).is(200, `"status":"done"`)
	o.get("viewer", "/metrics").is(200, `signoff_decisions_total{action="approve"} 2`, `signoff_budget_spent{budget="each tenant",part="initech"} 30`)
	o.get("ann", "/v1/calls/%00%ff").is(404)
}

func TestVotingOverHTTP(t *testing.T) {
	t.Parallel()
	o := newOffice(t)
	o.runner.Policy = func(context.Context, signoff.Call) (signoff.Verdict, error) {
		return signoff.Ask("big").Needs(2, "ann", "bob"), nil
	}
	call := o.ask(`{"amount":600,"pin":"hunter2"}`)
	path, shown := "/v1/calls/"+call.ID, fmt.Sprintf(`{"digest":%q}`, call.Digest)
	o.post("eve", path+"/approve", shown).is(403, "2 of ann, bob")
	o.post("ann", path+"/approve", "").is(422, "digest")
	o.post("ann", path+"/approve", `{"args":{"amount":5,"pin":"[secret]"}}`).is(422, "digest")
	o.post("ann", path+"/approve", shown).is(200, `"state":"pending"`, `"votes":["ann"]`)
	o.get("eve", "/calls/"+call.ID).is(200, "not among its approvers").lacks(`value="approve"`, `value="reject"`)
	o.get("ann", "/calls/"+call.ID+"?did=approve").is(200, "Your approval is counted")
	o.get("ann", "/?mine=on").is(200).lacks(call.ID)
	o.get("bob", "/?mine=on").is(200, call.ID)
	o.post("bob", path+"/approve", shown).is(200, `"state":"approved"`)
}

func TestListsArePagedAndFiltered(t *testing.T) {
	t.Parallel()
	o := newOffice(t)
	var want []string
	for i := range 8 {
		if call := o.ask(fmt.Sprintf(`{"amount":1,"memo":"Größe %d"}`, i%2)); i == 2 {
			o.resume(call, call.Reject(""))
		} else if i%2 == 0 {
			want = append(want, call.ID)
		}
	}
	for _, limit := range []int{1, 2, 3, 200} {
		var got []string
		for after := new(""); after != nil; {
			page := decode[struct {
				Items []ledger.Call
				Next  *string
			}](o.get("viewer", fmt.Sprintf("/v1/calls?state=pending,unknown&q=GRÖßE+memo:+pay&limit=%d&after=%s", limit, *after)).is(200))
			for _, call := range page.Items {
				if strings.Contains(string(call.Args), "0") {
					got = append(got, call.ID)
				}
			}
			after = page.Next
		}
		o.equal(got, want)
	}
	o.get("viewer", "/v1/calls?q=nowhere").is(200, `{"items":[],"next":null}`)
	o.get("viewer", "/v1/calls?status=pending").is(422, "status")
	o.get("viewer", "/v1/calls?state=waiting").is(422, "pending")
}

func TestWaitingForADecision(t *testing.T) {
	t.Parallel()
	o := newOffice(t)
	call := o.ask(`{"amount":1}`)
	o.get("agent", "/v1/calls/"+call.ID+"?wait=soon").is(422, "30s")
	o.get("agent", "/v1/calls/"+call.ID+"?wait=20ms").is(200, `"state":"pending"`)
	answered := make(chan answer)
	go func() { answered <- o.get("agent", "/v1/calls/"+call.ID+"?wait=5m") }()
	o.ask(`{"amount":2}`)
	o.post("ann", "/v1/calls/"+call.ID+"/reject", "").is(200)
	(<-answered).is(200, `"state":"rejected"`)
}

func TestStartingARunIsRepeatableUnderAKey(t *testing.T) {
	t.Parallel()
	o := newOffice(t)
	start := func(user, input string) answer {
		return o.send(user, "POST", "/v1/runs", `{"input":"`+input+`"}`, "Idempotency-Key", "k")
	}
	first := decode[ledger.Run](start("agent", "a").is(201, `"status":"ready"`, `"started_by":"bot"`))
	start("agent", "a").is(201, first.ID)
	start("agent", "b").is(409)
	start("agent2", "a").is(201).lacks(first.ID)
	start("acme-agent", "a").is(201).lacks(first.ID)
	o.post("agent", "/v1/runs", `{"agent":"nobody","input":"a"}`).is(422, "clerk")
}

// follow opens an event stream, and returns what reads on to the next event with a word in it.
func (o *office) follow(user, path string, headers ...string) func(word string) (id string, seen []string) {
	resp, err := o.server.Client().Do(o.request(user, "GET", path, "", headers...))
	o.ok(err)
	o.Cleanup(func() { resp.Body.Close() })
	lines := bufio.NewScanner(resp.Body)
	return func(word string) (id string, seen []string) {
		for lines.Scan() {
			if text, ok := strings.CutPrefix(lines.Text(), "id: "); ok {
				id = text
			}
			if text, ok := strings.CutPrefix(lines.Text(), "data: "); ok {
				if seen = append(seen, text); strings.Contains(text, word) {
					break
				}
			}
		}
		return id, seen
	}
}

func TestTheStreamResumesAndKeepsToItsScope(t *testing.T) {
	t.Parallel()
	o := newOffice(t)
	o.ask(`{"amount":1}`, "acme")
	until := o.follow("acme", "/v1/events")
	theirs, mine := o.ask(`{"amount":2}`), o.ask(`{"amount":3,"pin":"hunter2"}`, "acme")
	id, seen := until(`"state":"pending"`)

	for range 10 { // more than a page, while nobody listens
		o.ask(`{"amount":4}`, "acme")
	}
	o.resume(mine, mine.Approve().As("ann"))
	_, rest := o.follow("acme", "/v1/events?after=0", "Last-Event-ID", id)("run.finished")
	next := map[string]int{}
	for _, text := range append(seen, rest...) {
		var e ledger.Event
		o.ok(json.Unmarshal([]byte(text), &e))
		if next[e.Run]++; e.Seq != next[e.Run] || e.Run == theirs.Run || strings.Contains(text, "hunter2") {
			t.Errorf("as the event %d of its run came %s", next[e.Run], text)
		}
	}
	o.equal(len(next), 11)

	until("run.finished")
	o.revoked.Store(true)
	o.ask(`{"amount":5}`, "acme")
	if _, seen := until("run.started"); len(seen) > 0 {
		t.Errorf("after signing out came %s", seen)
	}
}

func TestAnswersFitTheOpenAPIDocument(t *testing.T) {
	t.Parallel()
	o := newOffice(t)
	call, flawed := o.ask(`{"amount":1}`), o.ask(`{"amount":`)
	o.resume(call, call.Approve())
	parse := func(a answer) any {
		value, err := jsonschema.UnmarshalJSON(strings.NewReader(a.is(200).body))
		o.ok(err)
		return value
	}
	compiler := jsonschema.NewCompiler()
	o.ok(compiler.AddResource("api.json", parse(o.get("", "/openapi.json"))))
	o.giveAlways("acme")
	for path, name := range map[string]string{
		"/v1/calls": "CallList", "/v1/runs/" + call.Run: "Run", "/v1/runs/" + flawed.Run: "Run", "/v1/runs": "RunList",
		"/v1/budgets": "BalanceList", "/v1/standing": "StandingList", "/v1/spend": "Spending", "/v1/spend?by=tool": "Spending",
		"/v1/stats": "Stats",
	} {
		schema, err := compiler.Compile("api.json#/components/schemas/" + name)
		o.ok(err)
		o.ok(schema.Validate(parse(o.get("viewer", path))))
	}
}

func TestAStaleResolutionAndARevokedWaitAreRefused(t *testing.T) {
	t.Parallel()
	o := newOffice(t)
	call := o.ask(`{"amount":1,"memo":"lose"}`)
	o.resume(call, call.Approve())
	o.post("ann", "/v1/calls/"+call.ID+"/resolve", `{"retry":true,"digest":"stale"}`).is(409)
	o.get("agent", "/v1/calls/"+call.ID).is(200, "each run").lacks("everyone")
	o.get("acme", "/v1/calls?after="+call.ID).is(404)

	answered, before := make(chan answer), o.asked.Load()
	go func() { answered <- o.get("agent", "/v1/calls/"+call.ID+"?wait=5m") }()
	for o.asked.Load() == before {
		time.Sleep(time.Millisecond)
	}
	o.revoked.Store(true)
	o.ask(`{"amount":2}`)
	(<-answered).is(401)
}

func TestPagesOfLargeCallsAreShort(t *testing.T) {
	t.Parallel()
	o := newOffice(t)
	var ids []string
	for i := range 5 {
		c := journal.Call{ID: fmt.Sprint("call_", i), Run: fmt.Sprint("run_", i), App: "shop", State: journal.Pending}
		c.Args, c.Result, ids = "{}", strings.Repeat("x", journal.BatchBytes/2), append(ids, c.ID)
		o.ok(bridge.Journal(o.runner.Ledger).Store().Commit(o.Context(), journal.Change{
			Head: journal.Head{ID: c.Run, App: c.App, Len: 1}, Records: []journal.Record{{Run: c.Run, Seq: 1}}, Added: []journal.Call{c},
		}))
	}
	o.get("ann", "/v1/calls?limit=200").is(200, `"id":"call_0"`, `"next":"call_1"`).lacks("call_2")
	o.get("ann", "/v1/calls?after=call_3").is(200, `"id":"call_4"`, `"next":null`)
	o.get("ann", "/?after=call_1").is(200, "call_2", "after=call_3").lacks("call_4")
	o.get("ann", "/history.csv").is(200, ids...)
	o.get("ann", "/review?call="+strings.Join(ids, "&call=")).is(422, "select fewer")
}
