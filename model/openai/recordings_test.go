package openai_test

import (
	"cmp"
	"encoding/json"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/signoff-go/signoff/internal/replay"
	"github.com/signoff-go/signoff/model"
	"github.com/signoff-go/signoff/model/openai"
)

// thinking is how the recorded client passed reasoning back to Groq.
var thinking = regexp.MustCompile(`(?s)^<think>.*</think>$`)

// conversation reads the body of a request to either API.
func conversation(t *testing.T, body []byte) model.Request {
	t.Helper()
	wire := parse[wireRequest](t, body)
	req := model.Request{Instructions: wire.Instructions}
	for _, tool := range wire.Tools {
		tool := cmp.Or(tool.Function, &tool)
		req.Tools = append(req.Tools, model.ToolSpec{Name: tool.Name, Description: tool.Description, Schema: tool.Parameters})
	}
	add := func(role model.Role, part model.Part) {
		if n := len(req.Messages); n == 0 || req.Messages[n-1].Role != role {
			req.Messages = append(req.Messages, model.Message{Role: role})
		}
		last := &req.Messages[len(req.Messages)-1]
		last.Parts = append(last.Parts, part)
	}
	addCall := func(id, name, args string) {
		add(model.Assistant, model.Part{Call: &model.Call{ID: "signoff-" + id, ProviderID: id, Name: name, Args: args}})
	}
	for _, item := range append(wire.Messages, wire.Input...) {
		text, _ := item.Content.(string)
		if pieces, _ := item.Content.([]any); len(pieces) > 0 {
			text = pieces[0].(map[string]any)["text"].(string)
		}
		switch {
		case item.Role == "system":
			req.Instructions += text
		case item.Role == "tool", item.Type == "function_call_output":
			add(model.Tool, model.Part{Result: &model.Result{CallID: "signoff-" + item.ToolCallID + item.CallID, Text: *cmp.Or(item.Output, &text)}})
		case item.Type == "function_call":
			addCall(item.CallID, item.Name, item.Arguments)
		case text != "" && !thinking.MatchString(text):
			add(model.Role(item.Role), model.Part{Text: text})
		}
		for _, call := range item.ToolCalls {
			addCall(call.ID, call.Function.Name, call.Function.Arguments)
		}
	}
	return req
}

// gist describes a message without its ids or its spacing.
func gist(t *testing.T, m model.Message) string {
	t.Helper()
	text := fmt.Sprintf("%s %q", m.Role, m.Text())
	for _, call := range m.Calls() {
		text += " " + call.Name + marshal(t, parse[any](t, []byte(call.Args)))
	}
	return text
}

// meaning describes a request so that two clients' can be compared.
func meaning(t *testing.T, body []byte) string {
	t.Helper()
	req, wire := conversation(t, body), parse[wireRequest](t, body)
	lines := []string{wire.Model, req.Instructions}
	for _, tool := range req.Tools {
		lines = append(lines, tool.Name+" "+tool.Description+" "+marshal(t, parse[any](t, tool.Schema)))
	}
	madeUp := regexp.MustCompile(`^(pyd_ai_.*|[A-Z2-7]{9})$`)
	calls := map[string]model.Call{}
	for _, m := range req.Messages {
		lines = append(lines, gist(t, m))
		for _, call := range m.Calls() {
			calls[call.ID] = call
		}
		for _, result := range m.Results() {
			call := calls[result.CallID]
			lines = append(lines, madeUp.ReplaceAllString(call.ProviderID, "made up")+" "+call.Name+" gave "+result.Text)
		}
	}
	for _, item := range append(wire.Messages, wire.Input...) {
		if opaque := item.EncryptedContent + item.Phase; opaque != "" || item.ReasoningContent != nil {
			lines = append(lines, opaque+marshal(t, item.ReasoningContent))
		}
	}
	return strings.Join(lines, "\n")
}

func openRecording(t *testing.T, name string) (*replay.Server, model.Model) {
	t.Helper()
	server := replay.Open(t, name+".json")
	on := onChat
	if strings.HasPrefix(name, "openai-responses/") {
		on = onResponses
	}
	return server, on(openai.Config{BaseURL: server.URL}, parse[wireRequest](t, server.Exchanges[0].Request).Model)
}

// received returns the items of a recorded response, as they should go back.
func received(t *testing.T, e replay.Exchange) []json.RawMessage {
	t.Helper()
	body := parse[struct {
		Output  []json.RawMessage
		Choices []struct{ Message json.RawMessage }
	}](t, e.Response)
	for _, choice := range body.Choices {
		return []json.RawMessage{choice.Message}
	}
	return body.Output
}

func TestRecordings(t *testing.T) {
	for name, ending := range map[string]string{
		"openai-responses/tool-call":           "The capital of PotatoLand is Potato City.",
		"openai-responses/parallel":            "might be incorrect",
		"openai-responses/reasoning-encrypted": "**Potato City**",
		"openai-chat/tool-call":                "sunny in Paris",
		"openai-chat/parallel-approval":        "has been deleted",
		"deepseek/reasoning-content":           "Congratulations, Anne!",
		"gemini-compat/empty-call-id":          "The current time is Noon.",
		"groq/error-400-tool-use-failed":       "The second call succeeded",
		"mistral/tool-call":                    "**sunny**",
		"ollama/tool-call":                     `final_result{"city":"Paris","country":"France"}`,
		"openrouter/tool-call":                 `"space_count":3`,
	} {
		t.Run(name, func(t *testing.T) {
			server, m := openRecording(t, name)
			var turns []model.Message
			for i, exchange := range server.Exchanges {
				req := conversation(t, exchange.Request)
				useOwnTurns(t, req, turns)
				reply := mustAsk(t, m, req)
				turns = append(turns, parse[model.Message](t, []byte(marshal(t, reply.Message))))
				if reply.CutOff != "" || i > 0 && (reply.Usage.InputTokens == 0 || reply.Usage.OutputTokens == 0) {
					t.Errorf("reply %d is %s", i+1, marshal(t, reply))
				}

				sent := server.Requests()[i].Body
				if err := refusal(exchange.URL, sent); err != nil {
					t.Errorf("request %d: %v", i+1, err)
				}
				if got, want := meaning(t, sent), meaning(t, exchange.Request); got != want {
					t.Errorf("request %d means\n%s\nbut the recorded one means\n%s", i+1, got, want)
				}
				wantReplayed(t, sent, server.Exchanges[:i])
			}
			if got := gist(t, turns[len(turns)-1]); !strings.Contains(got, ending) {
				t.Errorf("ended with %s, want %s", got, ending)
			}
		})
	}
}

// useOwnTurns puts the adapter's replies in place of the recorded client's copies.
func useOwnTurns(t *testing.T, req model.Request, turns []model.Message) {
	t.Helper()
	for _, turn := range turns {
		at := slices.IndexFunc(req.Messages, func(m model.Message) bool { return gist(t, m) == gist(t, turn) })
		if at < 0 {
			t.Fatalf("the recorded client read no such turn: %s", gist(t, turn))
		}
		calls := req.Messages[at].Calls()
		for _, p := range turn.Parts {
			if p.Call != nil {
				p.Call.ID, calls = calls[0].ID, calls[1:]
			}
		}
		req.Messages[at] = turn
	}
}

// wantReplayed checks that a request holds every field of the earlier replies.
func wantReplayed(t *testing.T, sent []byte, earlier []replay.Exchange) {
	t.Helper()
	rest := regexp.MustCompile(`"id":"[A-Z2-7]{9}"`).ReplaceAllString(marshal(t, parse[any](t, sent)), `"id":""`)
	for _, exchange := range earlier {
		for _, item := range received(t, exchange) {
			var found bool
			if _, rest, found = strings.Cut(rest, marshal(t, parse[any](t, item))); !found {
				t.Fatalf("%s\nis not in\n%s", item, sent)
			}
		}
	}
}

// The recorded client edited an answer but kept its reasoning, and was refused.
func TestRecordedOrphanReasoning(t *testing.T) {
	server, m := openRecording(t, "openai-responses/error-400-orphan-reasoning")
	turn := mustAsk(t, m, conversation(t, server.Exchanges[0].Request)).Message
	req := conversation(t, server.Exchanges[1].Request)
	req.Messages[1].Native = turn.Native

	e := mustFail(t, m, req)
	if e.Status != 400 || !e.Permanent || !strings.Contains(e.Message, "was provided without its required following item") {
		t.Errorf("got %+v", *e)
	}
	if got := mustAsk(t, m, req).Message.Text(); !strings.HasPrefix(got, "Plenty.") {
		t.Errorf("answered %q", got)
	}
	if got, accepted := meaning(t, server.Requests()[2].Body), meaning(t, server.Exchanges[2].Request); got != accepted {
		t.Errorf("the request means\n%s\nbut the accepted one means\n%s", got, accepted)
	}
}

func TestRecordedRateLimit(t *testing.T) {
	server, m := openRecording(t, "openrouter/error-429")
	e := mustFail(t, m, conversation(t, server.Exchanges[0].Request))
	if e.Status != 429 || e.Permanent || !strings.Contains(e.Message, "Provider returned error: google/gemini-2.0-flash-exp:free is temporarily rate-limited") {
		t.Errorf("got %+v", *e)
	}
	requests := server.Requests()
	if len(requests) != len(server.Exchanges) {
		t.Fatalf("made %d attempts, want %d", len(requests), len(server.Exchanges))
	}
	for i, r := range requests {
		if got, want := meaning(t, r.Body), meaning(t, server.Exchanges[i].Request); got != want {
			t.Errorf("attempt %d means %q, want %q", i+1, got, want)
		}
	}
}
