package inbox_test

import (
	"context"
	"encoding/json"
	"sync/atomic"
	"testing"

	"github.com/signoff-go/signoff"
	"github.com/signoff-go/signoff/ledger"
)

func (o *office) propose(body string, headers ...string) ledger.Call {
	o.Helper()
	return decode[ledger.Call](o.send("agent", "POST", "/v1/calls", body, headers...).is(201))
}

func TestProposingClaimingAndReporting(t *testing.T) {
	t.Parallel()
	o := newOffice(t)
	const body = `{"tool":"wire","args":{"order":9007199254740993,"amount":40,"pin":"hunter2"},"requester":"cy","note":"<b>rent</b>","data":{"team":"ops"}}`
	call := o.propose(body, "Idempotency-Key", "k")
	path := "/v1/calls/" + call.ID
	o.equal(o.propose(body, "Idempotency-Key", "k").ID, call.ID)
	o.send("agent", "POST", "/v1/calls", `{"tool":"wire","args":{"amount":41}}`, "Idempotency-Key", "k").is(409)
	o.send("agent2", "POST", "/v1/calls", body, "Idempotency-Key", "k").is(201).lacks(call.ID)
	o.get("ann", "/calls/"+call.ID).is(200, "Proposed by bot, who says that it acts for cy", "<b>rent</b>", "ops", "40.00").lacks("hunter2", `name="always"`, "<b>rent")

	o.post("agent", path+"/claim", "").is(409, "waits for approval")
	o.post("ann", path+"/approve", `{"always":true}`).is(422, "write a rule")
	o.submit("ann", "/calls/ID/edit", call, "arg1", "30").is(200, "Approved, not claimed")
	o.get("viewer", "/").is(200, "Approved, not claimed")
	o.get("agent", "/v1/calls?state=approved").is(200, call.ID)
	for _, step := range []string{"/claim", "/heartbeat", "/result", "/cancel"} {
		o.post("agent2", path+step, "").is(404)
	}
	o.post("agent", path+"/claim", `{"lease":"1y"}`).is(422)
	o.post("agent", path+"/claim", "").is(200, `"args":{"order":9007199254740993,"amount":30,"pin":"hunter2"}`, `"idempotency_key":"signoff_`, `"state":"running"`)
	o.post("agent", path+"/claim", "").is(409, "has been claimed")
	o.post("agent", path+"/cancel", "").is(409)
	o.post("agent", path+"/heartbeat", `{"attempt":1}`).is(200).lacks("hunter2")
	o.post("agent", path+"/result", `{"result":"a","error":"b"}`).is(422)
	o.post("agent", path+"/result", `{"result":{"id":9007199254740993}}`).is(200, `"state":"succeeded"`, `{\"id\":9007199254740993}`)
	o.post("agent", path+"/heartbeat", "").is(409)
	o.get("agent", "/v1/runs/"+call.Run).is(200, `"status":"done"`)
	o.get("ann", "/runs/"+call.Run).is(200, "Result of wire").lacks("hunter2")
}

func TestAToolThatIsNotRemoteAlwaysAsks(t *testing.T) {
	t.Parallel()
	o := newOffice(t)
	o.runner.Policy = func(context.Context, signoff.Call) (signoff.Verdict, error) { return signoff.Allow(), nil }
	for body, want := range map[string]ledger.State{
		`{"tool":"wire","args":{"amount":1},"conversation":"c"}`: ledger.Approved, `{"tool":"wire","args":{"amount":"1"}}`: ledger.Failed,
		`{"tool":"wire","args":{"amount":1}}`:            ledger.Pending, // a budget per run cannot count it
		`{"tool":"wire","args":{"amount":1,"amount":2}}`: ledger.Failed, `{"tool":"pay","args":{"amount":1}}`: ledger.Pending, `{"tool":"launch"}`: ledger.Pending,
	} {
		o.equal(o.propose(body).State, want)
	}
	o.post("agent", "/v1/calls", `{"tool":"a b"}`).is(422, "letters")
	o.post("acme-agent", "/v1/calls", `{"tool":"a","data":{"tenant":"initech"}}`).is(403)
	o.post("acme-agent", "/v1/calls", `{"tool":"a"}`).is(201, `"tenant":"acme"`)

	own := o.ask(`{"amount":`) // of an agent's run, which signoff runs itself
	o.post("ann", "/v1/calls/"+own.ID+"/approve", `{"args":{"amount":1}}`).is(200)
	o.post("agent", "/v1/calls/"+own.ID+"/claim", "").is(409)
	o.post("agent", "/v1/calls/"+own.ID+"/cancel", "").is(409)
}

func TestARewordedRetryIsFlaggedAndAnUnclaimedCallCanBeCanceled(t *testing.T) {
	t.Parallel()
	o := newOffice(t)
	first := o.propose(`{"tool":"mail","args":{"to":"a","body":"Hello"}}`)
	o.get("ann", "/calls/"+o.propose(`{"tool":"mail","args":{"to":"b","body":"Bye"}}`).ID).is(200).lacks("may be a retry")
	o.get("ann", "/calls/"+o.propose(`{"tool":"mail","args":{"to":"a","body":"Hello!"}}`).ID).is(200, "This may be a retry", first.ID)
	o.submit("ann", "/calls/ID", first, "action", "approve")
	o.submit("ann", "/calls/ID", first, "action", "cancel").is(200, "Canceled")
	o.post("agent", "/v1/calls/"+first.ID+"/claim", "").is(409)
}

func TestACallersConversationIsOnItsCardAndTakesAnAlways(t *testing.T) {
	t.Parallel()
	o := newOffice(t)
	const said = `"agent":"clerk","conversation":"chat-7","preview":"+<i>one</i>","messages":[{"role":"user","text":"<b>pay</b> with hunter2"}]`
	call := o.propose(`{"tool":"wire","args":{"amount":40,"pin":"hunter2"},` + said + `}`)
	o.equal([]string{call.Agent, call.CallerAgent, call.CallerConversation}, []string{"http", "clerk", "chat-7"})
	o.get("ann", "/calls/"+call.ID).is(200, "under the name clerk", "as the caller tells it", "<b>pay</b> with", "<i>one</i>", "this conversation's later calls").
		lacks("hunter2", "rest of the run")
	o.submit("ann", "/calls/ID", call, "action", "approve", "always", "1", "max_calls", "1").is(200, "This conversation's other calls")

	next := `{"tool":"wire","args":{"amount":41},` + said + `}`
	o.equal(decode[ledger.Call](o.send("agent2", "POST", "/v1/calls", next).is(201)).State, ledger.Pending)
	o.get("ann", "/standing").is(200, "the conversation chat-7 of bot")
	o.equal([]ledger.State{o.propose(next).State, o.propose(next).State}, []ledger.State{ledger.Approved, ledger.Pending})
}

func TestAToolThatIsNotDefinedIsEditedByItsCallersSchemaAndNoAlwaysCoversIt(t *testing.T) {
	t.Parallel()
	o := newOffice(t)
	const body = `{"tool":"mystery","conversation":"c","schema":{"type":"object","properties":{"size":{"enum":["small","huge"]}}},"args":{"size":"small"}}`
	call := o.propose(body)
	o.get("ann", "/calls/"+call.ID+"/edit").is(200, "huge")
	o.post("ann", "/v1/calls/"+call.ID+"/approve", `{"always":true}`).is(200)
	o.equal(o.propose(body).State, ledger.Pending)
}

func TestACallThatIsHandedOverSaysSo(t *testing.T) {
	t.Parallel()
	o := newOffice(t)
	call := o.propose(`{"tool":"mystery"}`)
	o.post("ann", "/v1/calls/"+call.ID+"/approve", "").is(200)
	o.post("agent", "/v1/calls/"+call.ID+"/claim", `{"hand_over":true}`).is(200, `"state":"handed_over"`)
	o.get("ann", "/calls/"+call.ID).is(200, "Handed over", "has not said how it went")
	o.get("ann", "/history?state=handed_over").is(200, call.ID)
}

func TestAJSONResultComesBackAsJSON(t *testing.T) {
	t.Parallel()
	o := newOffice(t)
	for result, want := range map[string]string{
		`{"id":9007199254740993}`: `{"id":9007199254740993}`, `7`: `7`, `null`: `null`, `"7"`: ``, `{"pin":"hunter2"}`: ``,
	} {
		path := "/v1/calls/" + o.propose(`{"tool":"wire","args":{"amount":1,"pin":"hunter2"}}`).ID
		o.post("ann", path+"/approve", "").is(200)
		o.post("agent", path+"/claim", "").is(200)
		o.post("agent", path+"/result", `{"result":`+result+`}`).is(200)
		got := decode[struct {
			JSON json.RawMessage `json:"result_json"`
		}](o.get("ann", path).is(200).lacks("hunter2"))
		o.equal(string(got.JSON), want)
	}
}

func TestAWaitingRemoteCallFollowsAChangeOfApprovers(t *testing.T) {
	t.Parallel()
	o := newOffice(t)
	var approver atomic.Value
	o.runner.Policy = func(context.Context, signoff.Call) (signoff.Verdict, error) {
		return signoff.Ask("").Needs(1, approver.Load().(string)), nil
	}
	for _, body := range []string{`{"tool":"wire","args":{"amount":1}}`, `{"tool":"mystery"}`} {
		approver.Store("anne")
		call := o.propose(body)
		o.post("ann", "/v1/calls/"+call.ID+"/approve", "").is(403)
		approver.Store("ann")
		o.get("ann", "/calls/"+call.ID).is(200, "its approvers have changed")
		o.submit("ann", "/calls/ID", decode[ledger.Call](o.get("ann", "/v1/calls/"+call.ID)), "action", "approve")
		o.post("agent", "/v1/calls/"+call.ID+"/claim", "").is(200)
	}
}
