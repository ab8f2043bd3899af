package openai_test

import (
	"encoding/json"
	"math"
	"net/http"
	"strings"
	"testing"

	"github.com/signoff-go/signoff/model"
	"github.com/signoff-go/signoff/model/modeltest"
	"github.com/signoff-go/signoff/model/openai"
)

func TestSettings(t *testing.T) {
	all := model.Settings{Temperature: new(0.0), TopP: new(0.5), MaxOutputTokens: 99, Reasoning: "low"}
	extra := all
	extra.Extra = json.RawMessage(`{"top_p":1,"temperature":null,"include":null,"reasoning":{"summary":"auto"},"seed":9007199254740993}`)
	limit := model.Settings{MaxOutputTokens: 99}
	const streams = `"stream":true,"stream_options":{"include_usage":true}`
	for _, test := range []struct {
		on         maker
		host, name string
		settings   model.Settings
		want       string
	}{
		{onResponses, "a.example", "gpt-4o", all, `"stream":true,"store":false,"temperature":0,"top_p":0.5,"max_output_tokens":99,"reasoning":{"effort":"low"}`},
		{onResponses, "a.example", "gpt-5", extra, `"stream":true,"store":false,"top_p":1,"max_output_tokens":99,"reasoning":{"effort":"low","summary":"auto"},"seed":9007199254740993`},
		{onChat, "a.example", "gpt-oss", all, streams + `,"temperature":0,"top_p":0.5,"max_tokens":99,"reasoning_effort":"low"`},
		{onChat, "a.example", "gpt-5", limit, streams + `,"max_completion_tokens":99`},
		{onChat, "api.openai.com", "m", limit, streams + `,"max_completion_tokens":99`},
		{onChat, "api.mistral.ai", "m", limit, `"stream":true,"max_tokens":99`},
	} {
		var sent map[string]json.RawMessage
		client := offline(func(r *http.Request) (*http.Response, error) {
			return succeed(either), json.NewDecoder(r.Body).Decode(&sent)
		})
		req := streamed
		req.Settings = test.settings
		mustAsk(t, test.on(openai.Config{BaseURL: "https://" + test.host, HTTPClient: client}, test.name), req)
		delete(sent, "input")
		delete(sent, "messages")
		wantJSON(t, sent, `{"model":"`+test.name+`",`+test.want+`}`)
	}
}

func TestUnusableSettingsAreNotSent(t *testing.T) {
	f := serve(t, 200, either)
	for want, settings := range map[string]model.Settings{
		"extra settings are not a JSON object": {Extra: json.RawMessage(`[]`)},
		"temperature":                          {Temperature: new(math.NaN())},
	} {
		if e := mustFail(t, f.model(onChat), model.Request{Messages: hello.Messages, Settings: settings}); !e.Permanent || !strings.Contains(e.Message, want) {
			t.Errorf("got %+v, want a permanent error with %q", *e, want)
		}
	}
	if r, _ := f.last(); r != nil {
		t.Error("a request was sent")
	}
}

// The server checks each vendor's own rules.
func TestVendorsTakeAnotherModelsCalls(t *testing.T) {
	req := after(t, hello, modeltest.Calls(model.Call{ProviderID: "call_from_elsewhere", Name: "f", Args: "{}"}))
	f := serve(t, 200, either)
	mustAsk(t, openai.Config{BaseURL: f.url}.NewChat("gemini-3-pro"), req)
	req.Messages = append(req.Messages, model.Text(model.User, "And?"))
	mustAsk(t, openai.Config{BaseURL: f.url}.NewChat("mistral-large"), req)
}
