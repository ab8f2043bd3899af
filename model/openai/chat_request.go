package openai

import (
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/signoff-go/signoff/model"
)

// chat is the Chat Completions API. Its native turn is the assistant message.
type chat struct{}

func (chat) path() string { return "chat/completions" }

func (chat) request(name, instructions string, turns []turn, tools []function) any {
	messages := []object{}
	if instructions != "" {
		messages = append(messages, object{"role": "system", "content": instructions})
	}
	for _, t := range turns {
		messages = append(messages, chatMessages(t)...)
	}
	fillReasoning(messages)
	body := object{"model": name, "messages": messages}
	var declared []object
	for _, tool := range tools {
		declared = append(declared, object{"type": "function", "function": tool})
	}
	if declared != nil {
		body["tools"] = declared
	}
	return body
}

func chatMessages(t turn) []object {
	switch {
	case t.Role == model.User:
		return []object{{"role": "user", "content": t.Text()}}
	case t.Role == model.Tool:
		var messages []object
		for _, result := range t.Results() {
			messages = append(messages, object{"role": "tool", "tool_call_id": result.CallID, "content": result.Text})
		}
		return messages
	case t.Text() == "" && t.Calls() == nil:
		// OpenAI and Mistral refuse a turn with neither.
		return nil
	case t.native != nil:
		return []object{replayChat(t)}
	}
	return []object{rebuildChat(t)}
}

func replayChat(t turn) object {
	var message object
	_ = decode(t.native, &message) // adoptNative has read it
	message["role"] = "assistant"
	var calls []object
	for i, call := range member[[]object](message, "tool_calls") {
		if send := t.nativeCalls[i]; send != nil {
			function := member[object](call, "function")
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
	if member[content](message, "content").text == "" {
		message["content"] = t.Text()
	}
	return message
}

func rebuildChat(t turn) object {
	message := object{"role": "assistant", "content": nil}
	if text := t.Text(); text != "" {
		message["content"] = text
	}
	var calls []object
	for _, call := range t.Calls() {
		function := object{"name": call.Name, "arguments": chatArguments(call.Args)}
		calls = append(calls, object{"id": call.ProviderID, "type": "function", "function": function})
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
	if v := jsontext.Value(args); v.Kind() == '{' && v.IsValid(asReceived) {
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
func fillReasoning(messages []object) {
	if !slices.ContainsFunc(messages, func(m object) bool { return member[string](m, "reasoning_content") != "" }) {
		return
	}
	for _, m := range messages {
		if m["tool_calls"] != nil && m["reasoning_content"] == nil {
			m["reasoning_content"] = ""
		}
	}
}
