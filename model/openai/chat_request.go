package openai

import (
	"slices"
	"strings"

	"github.com/signoff-go/signoff/internal/provider"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/signoff-go/signoff/model"
)

// chat is the Chat Completions API. Its native turn is the assistant message.
type chat struct{}

func (chat) path() string { return "chat/completions" }

func (chat) request(name, instructions string, turns []provider.Turn, tools []function) any {
	messages := []provider.Object{}
	if instructions != "" {
		messages = append(messages, provider.Object{"role": "system", "content": instructions})
	}
	for _, t := range turns {
		messages = append(messages, chatMessages(t)...)
	}
	fillReasoning(messages)
	body := provider.Object{"model": name, "messages": messages}
	var declared []provider.Object
	for _, tool := range tools {
		declared = append(declared, provider.Object{"type": "function", "function": tool})
	}
	if declared != nil {
		body["tools"] = declared
	}
	return body
}

func chatMessages(t provider.Turn) []provider.Object {
	switch {
	case t.Role == model.User:
		return []provider.Object{{"role": "user", "content": t.Text()}}
	case t.Role == model.Tool:
		var messages []provider.Object
		for _, result := range t.Results() {
			messages = append(messages, provider.Object{"role": "tool", "tool_call_id": result.CallID, "content": result.Text})
		}
		return messages
	case t.Text() == "" && t.Calls() == nil:
		// OpenAI and Mistral refuse a turn with neither.
		return nil
	case t.Received != nil:
		return []provider.Object{replayChat(t)}
	}
	return []provider.Object{rebuildChat(t)}
}

func replayChat(t provider.Turn) provider.Object {
	var message provider.Object
	_ = provider.Decode(t.Received, &message) // adoptNative has read it
	message["role"] = "assistant"
	var calls []provider.Object
	for i, call := range provider.Member[[]provider.Object](message, "tool_calls") {
		if send := t.ReceivedCalls[i]; send != nil {
			function := provider.Member[provider.Object](call, "function")
			function["arguments"] = chatArguments(send.Args)
			call["id"], call["function"] = send.ProviderID, function
			calls = append(calls, call)
		}
	}
	if calls != nil {
		message["tool_calls"] = calls
		return message
	}
	// OpenAI refuses an empty list of calls, and null content without calls,
	// which is how it sends a refusal.
	delete(message, "tool_calls")
	if provider.Member[content](message, "content").text == "" {
		message["content"] = t.Text()
	}
	return message
}

func rebuildChat(t provider.Turn) provider.Object {
	message := provider.Object{"role": "assistant", "content": nil}
	if text := t.Text(); text != "" {
		message["content"] = text
	}
	var calls []provider.Object
	for _, call := range t.Calls() {
		function := provider.Object{"name": call.Name, "arguments": chatArguments(call.Args)}
		calls = append(calls, provider.Object{"id": call.ProviderID, "type": "function", "function": function})
	}
	if calls != nil {
		message["tool_calls"] = calls
	}
	return message
}

// chatArguments returns args if they are a JSON object, and else an object that
// holds them. Servers such as vLLM and llama.cpp parse the calls of earlier
// turns, and would refuse every request after one malformed call.
func chatArguments(args string) string {
	if v := jsontext.Value(args); v.Kind() == '{' && v.IsValid(provider.AsReceived) {
		return args
	}
	if strings.TrimSpace(args) == "" {
		return "{}"
	}
	quoted, _ := jsontext.AppendQuote(nil, args) // invalid UTF-8 is replaced
	return `{"malformed_arguments":` + string(quoted) + `}`
}

// fillReasoning satisfies DeepSeek, which once it has sent reasoning_content
// wants the field on every turn with calls, even those that it did not write.
func fillReasoning(messages []provider.Object) {
	if !slices.ContainsFunc(messages, func(m provider.Object) bool { return provider.Member[string](m, "reasoning_content") != "" }) {
		return
	}
	for _, m := range messages {
		if m["tool_calls"] != nil && m["reasoning_content"] == nil {
			m["reasoning_content"] = ""
		}
	}
}
