package sdks

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/signoff-go/signoff/model"
)

var (
	picture  = model.File{Name: "a.png", MediaType: "image/png", Data: []byte("\x89PNG\r\n\x1a\n")}
	document = model.File{Name: "a.pdf", MediaType: "application/pdf", Data: []byte("%PDF-1.7")}
	note     = model.File{Name: "a.txt", MediaType: "text/plain", Data: []byte("A note.")}

	payTool = model.ToolSpec{
		Name:        "pay",
		Description: "Pays an invoice.",
		Schema:      json.RawMessage(`{"type":"object","properties":{"amount":{"type":"integer"}},"required":["amount"]}`),
	}
)

// withResults returns a conversation in which the two calls of a turn have been answered.
func withResults(assistant model.Message) []model.Message {
	assistant = assistant.Clone()
	var ids []string
	for _, part := range assistant.Parts {
		if part.Call != nil {
			part.Call.ID = fmt.Sprint("c", len(ids))
			ids = append(ids, part.Call.ID)
		}
	}
	return []model.Message{
		model.Text(model.User, "Pay both."),
		assistant,
		{Role: model.Tool, Parts: []model.Part{
			{Result: &model.Result{CallID: ids[0], Text: "Paid.", Files: []model.File{picture, document}}},
			{Result: &model.Result{CallID: ids[1], Text: "Too much.", Outcome: model.Rejected}},
		}},
		model.Text(model.User, "Go on."),
	}
}

// sampleRequests covers all that an adapter writes. received is a turn from that adapter.
func sampleRequests(a api, received model.Message) map[string]model.Request {
	greeting := hello(false).Messages
	files := []model.Part{{Text: "Look."}, {File: &picture}, {File: &document}, {File: &note}}
	tools := []model.ToolSpec{payTool}
	requests := map[string]model.Request{
		"instructions":    {Messages: greeting, Instructions: "Be brief."},
		"files":           {Messages: []model.Message{{Role: model.User, Parts: files}}},
		"reasoning":       {Messages: greeting, Settings: model.Settings{Reasoning: "high", MaxOutputTokens: 4000}},
		"no reasoning":    {Messages: greeting, Settings: model.Settings{Reasoning: "none"}},
		"a received turn": {Messages: withResults(received), Tools: tools},
		"a rebuilt turn":  {Messages: withResults(twoCalls), Tools: tools},
	}
	// Anthropic's SDK speaks only a version of the API that has no sampling settings.
	if a.name != anthropicAPI.name {
		requests["sampling"] = model.Request{Messages: greeting, Settings: model.Settings{Temperature: new(0.5), TopP: new(0.25)}}
	}
	if a.name == responsesAPI.name {
		requests["hosted servers"] = model.Request{Messages: greeting, Hosted: []model.HostedServer{
			{Label: "a", URL: "https://a.example/mcp", Headers: map[string]string{"X-Team": "one"}, Tools: []string{"read", "write"}},
			{Label: "b", URL: "https://b.example/mcp", NeverAsk: true},
			{Label: "c", URL: "https://c.example/mcp", Never: []string{"read"}},
		}}
	}
	return requests
}

func TestTheSDKsTypesHoldAllOfOurBodies(t *testing.T) {
	t.Parallel()
	eachAPI(t, func(t *testing.T, a api, stream bool) {
		s := serve(t, a.answer(twoCalls, stream))
		for _, modelName := range a.models {
			adapter := a.adapter(config{model: modelName, key: "own-key", client: s.client})
			received := generate(t, adapter, hello(stream)).Message
			for name, req := range sampleRequests(a, received) {
				req.Stream = stream
				generate(t, adapter, req)
				if diff := lostInTypes(t, a, s.lastRequest().body); diff != "" {
					t.Errorf("%s, %s: the SDK's types change the body (-adapter +SDK):\n%s", modelName, name, diff)
				}
			}
		}
	})
}

// If an SDK kept unknown fields, the test above would pass whatever an adapter sent.
func TestTheSDKsTypesLoseAMisspeltField(t *testing.T) {
	t.Parallel()
	eachAPI(t, func(t *testing.T, a api, stream bool) {
		s := serve(t, a.answer(twoCalls, stream))
		req := model.Request{Messages: withResults(twoCalls), Tools: []model.ToolSpec{payTool}, Stream: stream}
		generate(t, a.adapter(config{model: a.models[0], key: "own-key", client: s.client}), req)
		for _, field := range []string{"tools", "description", "role", "name"} {
			body := strings.ReplaceAll(string(s.lastRequest().body), `"`+field+`":`, `"misspelt":`)
			if lostInTypes(t, a, []byte(body)) == "" {
				t.Errorf("a misspelling of %q went unnoticed", field)
			}
		}
	})
}

// lostInTypes returns how a body differs after a trip through the SDK's types.
func lostInTypes(t *testing.T, a api, body []byte) string {
	t.Helper()
	if a.respell != nil {
		body = a.respell(body)
	}
	retyped, err := a.retype(body)
	if err != nil {
		return err.Error()
	}
	ours := decodeObject(t, string(body))
	// The SDKs set this by the method that is called, and have no field for it.
	delete(ours, "stream")
	return cmp.Diff(ours, decodeObject(t, string(retyped)))
}

func decodeObject(t *testing.T, text string) map[string]any {
	t.Helper()
	var object map[string]any
	if err := json.Unmarshal([]byte(text), &object); err != nil {
		t.Fatalf("%v in %s", err, text)
	}
	return object
}
