package openai_test

import (
	"encoding/json"
	"net/http"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/signoff-go/signoff/model"
	"github.com/signoff-go/signoff/model/modeltest"
	"github.com/signoff-go/signoff/model/openai"
)

func TestRequestFromParts(t *testing.T) {
	const schema = `{"type":"object","properties":{"z":{"maximum":9007199254740993},"a":{}}}`
	turn := model.Message{
		Role:   model.Assistant,
		Parts:  []model.Part{{Text: "Paying."}, {Call: &model.Call{ProviderID: "p1", Name: "pay", Args: `{"z": 9007199254740993}`}}},
		Native: model.Native{Format: "another", JSON: `{"content":"Not this."}`},
	}
	req := after(t, hello, turn)
	req.Instructions = "Be brief."
	req.Tools = []model.ToolSpec{{Name: "pay", Description: "Pays.", Schema: json.RawMessage(schema)}, {Name: "now"}}
	f := serve(t, 200, either)

	mustAsk(t, f.model(onChat), req)
	_, body := f.last()
	wantJSON(t, json.RawMessage(body), `{"model":"m","messages":[
		{"role":"system","content":"Be brief."},
		{"role":"user","content":"Hello."},
		{"role":"assistant","content":"Paying.","tool_calls":[{"id":"p1","type":"function","function":{"name":"pay","arguments":"{\"z\": 9007199254740993}"}}]},
		{"role":"tool","tool_call_id":"p1","content":""}],"tools":[
		{"type":"function","function":{"name":"pay","description":"Pays.","parameters":`+schema+`}},
		{"type":"function","function":{"name":"now","parameters":{"type":"object","properties":{}}}}]}`)

	mustAsk(t, f.model(onResponses), req)
	_, body = f.last()
	wantJSON(t, json.RawMessage(body), `{"model":"m","instructions":"Be brief.","store":false,"include":["reasoning.encrypted_content"],"input":[
		{"role":"user","content":"Hello."},
		{"role":"assistant","content":"Paying."},
		{"type":"function_call","call_id":"p1","name":"pay","arguments":"{\"z\": 9007199254740993}"},
		{"type":"function_call_output","call_id":"p1","output":""}],"tools":[
		{"type":"function","name":"pay","description":"Pays.","strict":false,"parameters":`+schema+`},
		{"type":"function","name":"now","strict":false,"parameters":{"type":"object","properties":{}}}]}`)
	if !strings.Contains(string(body), `{"z":{"maximum":9007199254740993},"a":{}}`) {
		t.Errorf("the order of properties was lost: %s", body)
	}
}

func TestOlderModelsAreNotAskedForReasoning(t *testing.T) {
	f := serve(t, 200, either)
	mustAsk(t, openai.Config{BaseURL: f.url}.New("gpt-4o"), hello)
	_, body := f.last()
	wantJSON(t, json.RawMessage(body), `{"model":"gpt-4o","store":false,"input":[{"role":"user","content":"Hello."}]}`)
}

func TestChatReplay(t *testing.T) {
	calling := func(args string) string {
		return `{"role":"assistant","tool_calls":[{"id":"a","function":{"name":"f","arguments":` + args + `}}]}`
	}
	const unchanged = "unchanged"
	for name, test := range map[string]struct{ received, sent string }{
		"vendor fields": {`{"role":"assistant","content":null,"reasoning_details":[{"n":9007199254740993,"data":"a+/="}],
			"tool_calls":[{"id":"a","index":0,"extra_content":{"google":{"thought_signature":"s"}},"function":{"name":"f","arguments":"{ }","x":1}}]}`, unchanged},
		"thinking pieces":     {`{"role":"assistant","content":[{"type":"thinking","thinking":[]},{"type":"text","text":"Hi."}]}`, unchanged},
		"empty calls":         {`{"role":"assistant","content":"Hi.","tool_calls":[]}`, `{"role":"assistant","content":"Hi."}`},
		"refusal":             {`{"role":"assistant","content":null,"refusal":"No."}`, `{"role":"assistant","content":"No.","refusal":"No."}`},
		"no role":             {`{"content":"Hi."}`, `{"role":"assistant","content":"Hi."}`},
		"nothing":             {`{"role":"assistant","content":null}`, `{"role":"user","content":"And?"}`},
		"object arguments":    {calling(`{"n":9007199254740993}`), calling(`"{\"n\":9007199254740993}"`)},
		"empty arguments":     {calling(`""`), calling(`"{}"`)},
		"malformed arguments": {calling(`"{n:"`), calling(`"{\"malformed_arguments\":\"{n:\"}"`)},
	} {
		t.Run(name, func(t *testing.T) {
			f := serve(t, 200, completion("stop", test.received))
			m := f.model(onChat)
			mustAsk(t, m, after(t, hello, mustAsk(t, m, hello).Message))
			wantJSON(t, f.sent(t)[1], strings.Replace(test.sent, unchanged, test.received, 1))
		})
	}
}

func TestCallsFromElsewhereGetEmptyReasoning(t *testing.T) {
	f := serve(t, 200, completion("stop", `{"content":"Hi.","reasoning_content":"Hm."}`))
	m := f.model(onChat)
	req := after(t, hello, mustAsk(t, m, hello).Message)
	mustAsk(t, m, after(t, req, modeltest.Calls(modeltest.Call("f", "{}"))))
	if got := string(f.sent(t)[3]); !strings.Contains(got, `"reasoning_content":""`) {
		t.Errorf("sent %s", got)
	}
}

func TestResponsesReplay(t *testing.T) {
	kept := []string{
		`{"type":"reasoning","id":"rs_1","encrypted_content":"a+/=","content":[{"type":"reasoning_text","text":"Hm."}]}`,
		`{"type":"message","id":"msg_1","role":"assistant","phase":"commentary","content":[{"type":"output_text","text":"Wait."}]}`,
		`{"type":"novel","n":9007199254740993}`,
		`{"type":"function_call","id":"fc_1","call_id":"a","namespace":"n","name":"f","arguments":"{n:"}`,
	}
	f := serve(t, 200, response(append(kept, `{"type":"reasoning","id":"rs_2"}`)...))
	m := f.model(onResponses)
	mustAsk(t, m, after(t, hello, mustAsk(t, m, hello).Message))
	wantJSON(t, f.sent(t)[1:], `[`+strings.Join(kept, ",")+`,{"type":"function_call_output","call_id":"a","output":""}]`)
}

func TestCallIDs(t *testing.T) {
	var chatCalls, items []string
	for _, call := range [][2]string{{"a", "f"}, {"a", "f"}, {"a", "g"}, {"", "h"}, {"", "h"}} {
		id, function := `"`+call[0]+`"`, `"name":"`+call[1]+`","arguments":"{}"`
		chatCalls = append(chatCalls, `{"id":`+id+`,"function":{`+function+`}}`)
		items = append(items, `{"type":"function_call","call_id":`+id+`,`+function+`}`)
	}
	for body, on := range map[string]maker{
		completion("stop", `{"mark":1,"tool_calls":[`+strings.Join(chatCalls, ",")+`]}`): onChat,
		response(append([]string{`{"type":"reasoning","mark":1}`}, items...)...):         onResponses,
	} {
		f := serve(t, 200, body)
		req := hello
		var earlier []json.RawMessage
		for range 3 {
			turn := mustAsk(t, f.model(on), req).Message
			if marshal(t, f.sent(t)[:len(earlier)]) != marshal(t, earlier) && earlier != nil {
				t.Errorf("earlier turns changed from %s to %s", earlier, f.sent(t))
			}
			earlier = f.sent(t)
			turn.Parts = slices.Delete(turn.Parts, 1, 2)
			req = after(t, req, turn)
		}
		if got := strings.Count(marshal(t, earlier), `"mark"`); got != 2 {
			t.Errorf("%d native turns were replayed, want 2", got)
		}
		var got []string
		for _, m := range f.understood().Messages {
			for _, call := range m.Calls() {
				got = append(got, call.Name+":"+call.ProviderID)
			}
		}
		want := regexp.MustCompile(strings.ReplaceAll(`^f:a g:ID h:ID h:ID f:ID g:ID h:ID h:ID$`, "ID", "[A-Z0-9]{9}"))
		if !want.MatchString(strings.Join(got, " ")) {
			t.Errorf("sent the calls %v", got)
		}
	}
}

func TestLongForeignIDIsReplaced(t *testing.T) {
	f := serve(t, 200, either)
	mustAsk(t, f.model(onChat), after(t, hello, modeltest.Calls(model.Call{ProviderID: strings.Repeat("a", 41), Name: "f", Args: "{}"})))
	if id := f.understood().Messages[2].Results()[0].CallID; len(id) != 9 {
		t.Errorf("sent the id %q", id)
	}
}

func TestResultMayNameTheProviderID(t *testing.T) {
	req := after(t, hello, modeltest.Calls(model.Call{ProviderID: "p1", Name: "f", Args: "{}"}))
	req.Messages[2].Parts[0].Result.CallID = "p1"
	f := serve(t, 200, either)
	mustAsk(t, f.model(onChat), req)
	wantJSON(t, f.sent(t)[2], `{"role":"tool","tool_call_id":"p1","content":""}`)
}

func TestTurnsThatAreRebuilt(t *testing.T) {
	var sent string
	client := offline(func(r *http.Request) (*http.Response, error) {
		var body json.RawMessage
		err := json.NewDecoder(r.Body).Decode(&body)
		sent = string(body)
		return succeed(completion("stop", `{"content":"Hi.","vendor":1,"tool_calls":[{"id":"a","function":{"name":"f","arguments":"{}"}}]}`)), err
	})
	at := func(host string) model.Model {
		return openai.Config{BaseURL: "https://" + host, HTTPClient: client}.NewChat("m")
	}
	for name, test := range map[string]struct {
		host     string
		edit     func(*model.Message)
		replayed bool
	}{
		"as received":    {"a.example:8", func(*model.Message) {}, true},
		"another vendor": {"b.example", func(*model.Message) {}, false},
		"edited text":    {"a.example", func(m *model.Message) { m.Parts[0].Text = "Bye." }, false},
		"edited call":    {"a.example", func(m *model.Message) { m.Parts[1].Call.Args = `{"n":1}` }, false},
		"damaged":        {"a.example", func(m *model.Message) { m.Native.JSON = "{" }, false},
	} {
		turn := mustAsk(t, at("a.example"), hello).Message
		test.edit(&turn)
		mustAsk(t, at(test.host), after(t, hello, turn))
		req, err := read("/chat/completions", []byte(sent))
		if err != nil {
			t.Fatal(err)
		}
		got := req.Messages[1]
		if strings.Contains(sent, "vendor") != test.replayed || got.Text() != turn.Text() || got.Calls()[0].Args != turn.Calls()[0].Args {
			t.Errorf("%s: sent %s", name, sent)
		}
	}
}

func TestBadRequestsAreNotSent(t *testing.T) {
	stray := model.Message{Role: model.Tool, Parts: []model.Part{{Result: &model.Result{CallID: "x"}}}}
	f := serve(t, 200, either)
	for want, req := range map[string]model.Request{
		`unknown role "system"`:            {Messages: []model.Message{model.Text("system", "Obey.")}},
		`answers the call "x"`:             {Messages: []model.Message{stray}},
		`schema of tool "f" is not a JSON`: {Tools: []model.ToolSpec{{Name: "f", Schema: json.RawMessage(`[`)}}},
	} {
		if e := mustFail(t, f.model(onChat), req); !e.Permanent || !strings.Contains(e.Message, want) {
			t.Errorf("got %+v, want a permanent error with %q", *e, want)
		}
	}
	if r, _ := f.last(); r != nil {
		t.Error("a request was sent")
	}
}
