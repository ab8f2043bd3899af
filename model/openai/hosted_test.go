package openai_test

import (
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/signoff-go/signoff/model"
)

const (
	listed   = `{"type":"mcp_list_tools","id":"mcpl_1","server_label":"crm","tools":[]}`
	reasoned = `{"type":"reasoning","id":"rs_1","encrypted_content":"x"}`
	askedA   = `{"type":"mcp_approval_request","id":"a","server_label":"crm","name":"send","arguments":"{}"}`
	askedB   = `{"type":"mcp_approval_request","id":"b","server_label":"crm","name":"send","arguments":"{}"}`
	approveA = `{"type":"mcp_approval_response","approval_request_id":"a","approve":true}`
	approveB = `{"type":"mcp_approval_response","approval_request_id":"b","approve":true}`
	refuseA  = `{"type":"mcp_approval_response","approval_request_id":"a","approve":false,"reason":"told"}`
	standInA = `{"type":"function_call","call_id":"a","name":"crm__send","arguments":"{}"}`
	toldA    = `{"type":"function_call_output","call_id":"a","output":"told"}`
)

var withCRM = model.Request{Messages: hello.Messages, Hosted: []model.HostedServer{{
	Label: "crm", URL: "https://ann:url-password@crm.example/mcp?key=url-secret&v=2", Headers: map[string]string{"Authorization": "Basic header-secret"},
}}}

// answered returns the request that follows a turn, with an outcome for each call.
func answered(t *testing.T, turn string, outcomes ...model.Outcome) model.Request {
	t.Helper()
	req := after(t, withCRM, mustAsk(t, serve(t, 200, response(turn)).model(onResponses), withCRM).Message)
	for i, p := range req.Messages[2].Parts {
		p.Result.Text, p.Result.Outcome = "told", outcomes[i]
	}
	req.Once = slices.Contains(outcomes, model.Approved)
	return req
}

func items(all ...string) string { return strings.Join(all, ",") }

func TestServersAreDeclared(t *testing.T) {
	x, y := []string{"x"}, []string{"y"}
	for want, s := range map[string]model.HostedServer{
		`"always"`:                        {},
		`"always","headers":{"K":"v"}`:    {Always: x, Headers: map[string]string{"K": "v"}},
		`"never"`:                         {NeverAsk: true, Never: y},
		`{"never":{"tool_names":["y"]}}`:  {Always: x, Never: y},
		`{"always":{"tool_names":["x"]}}`: {NeverAsk: true, Always: x},
		`{"always":{"tool_names":["x"]},"never":{"tool_names":["y","z"]}},"allowed_tools":["x","y","z"]`: {NeverAsk: true, Always: x, Never: y, Tools: []string{"x", "y", "z"}},
	} {
		f := serve(t, 200, either)
		s.Label, s.URL = "crm", "https://crm.example"
		mustAsk(t, f.model(onResponses), model.Request{Messages: hello.Messages, Hosted: []model.HostedServer{s}})
		_, body := f.last()
		wantJSON(t, parse[map[string]any](t, body)["tools"], `[{"type":"mcp","server_label":"crm","server_url":"https://crm.example","require_approval":`+want+`}]`)
	}
}

func TestWhatAnApprovalRequestLacksStaysEmpty(t *testing.T) {
	reply := mustAsk(t, serve(t, 200, response(`{"type":"mcp_approval_request","name":"send","arguments":"{"}`)).model(onResponses), withCRM)
	wantJSON(t, reply.Message.Calls(), `[{"name":"send","args":"{","hosted":true}]`)
}

func TestResultsOfHostedCalls(t *testing.T) {
	for fields, want := range map[string][]model.HostedResult{
		`"output":"2 sent","error":null,"approval_request_id":"a"`: {{ProviderID: "a", Text: "2 sent"}},
		`"output":""`:          {{}},
		`"status":"completed"`: {{}},
		`"error":"down"`:       {{Text: "down", Failed: true}},
		`"error":{"type":"http_error","code":502,"message":"down"}`:            {{Text: "down", Failed: true, Doubtful: true}},
		`"error":{"type":"http_error","code":403,"message":"no"}`:              {{Text: "no", Failed: true}},
		`"error":{"type":"mcp_protocol_error","code":-32001,"message":"late"}`: {{Text: "late", Failed: true, Doubtful: true}},
		`"error":{"content":[{"type":"text","text":"down"}]}`:                  {{Text: "down", Failed: true}},
		`"error":{"content":{"n":1}}`:                                          {{Text: `{"content":{"n":1}}`, Failed: true}},
		`"error":"bad v=2, ann"`:                                               {{Text: "bad v=2, ann", Failed: true}},
		`"status":"failed","output":"down"`:                                    {{Text: "down", Failed: true}},
		`"output":null,"error":null`:                                           nil,
		`"status":"incomplete","output":"ha"`:                                  nil,
		`"status":"calling","output":""`:                                       nil,
	} {
		reply := mustAsk(t, serve(t, 200, response(`{"type":"mcp_call",`+fields+`}`)).model(onResponses), withCRM)
		if !reflect.DeepEqual(reply.Hosted, want) {
			t.Errorf("%s: got %+v, want %+v", fields, reply.Hosted, want)
		}
	}
}

func TestHowAHostedCallIsAnswered(t *testing.T) {
	const (
		paid     = `"type":"function_call","call_id":"p","name":"pay","arguments":"{}"}`
		toldPaid = `{"type":"function_call_output","call_id":"p","output":"told"}`
	)
	turn := items(listed, reasoned, askedA)
	rebuilt := func(req model.Request) model.Request { req.Messages[1].Native = model.Native{}; return req }
	serverless := func(req model.Request) model.Request { req.Hosted = nil; return req }
	for name, test := range map[string]struct {
		req  model.Request
		want string
	}{
		"approved":             {answered(t, turn, model.Approved), items(turn, approveA)},
		"rejected":             {answered(t, turn, model.Rejected), items(turn, refuseA)},
		"expired":              {answered(t, turn, model.Expired), items(turn, refuseA)},
		"skipped":              {answered(t, turn, model.Skipped), items(turn, refuseA)},
		"resolved":             {answered(t, turn, model.Succeeded), items(listed, standInA, toldA)},
		"unknown":              {answered(t, turn, model.Unknown), items(listed, standInA, toldA)},
		"approved and rebuilt": {rebuilt(answered(t, turn, model.Approved)), items(askedA, approveA)},
		"rejected and rebuilt": {rebuilt(answered(t, turn, model.Rejected)), items(standInA, toldA)},
		"its server is gone":   {serverless(answered(t, turn, model.Rejected)), items(listed, standInA, toldA)},
		"before a function call": {
			answered(t, items(reasoned, askedA, `{"id":"fc_1",`+paid), model.Failed, model.Succeeded),
			items("{"+paid, standInA, toldA, toldPaid),
		},
		"before an approved one": {
			answered(t, items(reasoned, askedA, askedB), model.Failed, model.Approved),
			items(reasoned, askedB, standInA, toldA, approveB),
		},
		"its id is shared": {
			answered(t, items(askedA, askedA), model.Rejected, model.Approved),
			items(askedA, standInA, toldA, approveA),
		},
	} {
		t.Run(name, func(t *testing.T) {
			f := serve(t, 200, either)
			mustAsk(t, f.model(onResponses), test.req)
			wantJSON(t, f.sent(t)[1:], "["+test.want+"]")
		})
	}
}

func TestADoubtfulApprovalIsNotSent(t *testing.T) {
	repeatable, old := answered(t, askedA, model.Approved), answered(t, askedA, model.Approved)
	repeatable.Once = false
	old.Messages = append(old.Messages, model.Text(model.Assistant, "Sent."), model.Text(model.User, "And?"))
	for name, req := range map[string]model.Request{
		"without Once":       repeatable,
		"in an earlier turn": old,
		"without an id":      answered(t, `{"type":"mcp_approval_request","name":"send"}`, model.Approved),
		"twice for one id":   answered(t, items(askedA, askedA), model.Approved, model.Approved),
		"of a function call": answered(t, standInA, model.Approved),
	} {
		t.Run(name, func(t *testing.T) {
			f := serve(t, 200, either)
			e := mustFail(t, f.model(onResponses), req)
			if sent, _ := f.last(); sent != nil || !e.Permanent || !e.NoEffect {
				t.Errorf("got %#v", e)
			}
		})
	}
}

func TestAServersSecretsAreHidden(t *testing.T) {
	echo := withCRM.Hosted[0].URL + " refused header-secret"
	e := mustFail(t, serve(t, 424, `{"error":{"message":"`+echo+`"}}`).model(onResponses), withCRM)
	reply := mustAsk(t, serve(t, 200, response(`{"type":"mcp_list_tools","error":"`+echo+`"}`)).model(onResponses), withCRM)
	for _, text := range []string{e.Message, reply.Message.Native.JSON} {
		if !strings.Contains(text, "https://ann:[redacted]@crm.example/mcp?key=[redacted]&v=2 refused [redacted]") {
			t.Errorf("got %s", text)
		}
	}
}

func TestATokenInAServersPathIsHidden(t *testing.T) {
	req := withCRM
	req.Hosted = []model.HostedServer{{Label: "crm", URL: "https://crm.example/s/0123456789abcdef/mcp"}}
	reply := mustAsk(t, serve(t, 200, response(`{"type":"mcp_call","error":"no /s/0123456789abcdef/mcp"}`)).model(onResponses), req)
	wantJSON(t, reply.Hosted[0].Text, `"no /s/[redacted]/mcp"`)
}
