//go:build linux

package main

import (
	"encoding/json"
	"slices"
)

// An object is one in JSON.
type object = map[string]any

// A chatProtocol is the client's side of one of the two that docs/chat.md describes.
type chatProtocol interface {
	// path is that of the agent's routes.
	path() string
	// message returns the body that sends a customer's message, and answer the one that decides
	// on the call that a reply asked about.
	message(conversation, id, text string) object
	answer(conversation string, asked reply, approved bool) object
	// read checks that the events make a whole, well-formed stream, and adds them to a reply.
	read(events []string, r *reply)
	// history returns all that the model has said, and the status of each call.
	history(stored []byte) (text string, statuses []string)
}

// A reply is what a client knows of the answer to one message, which has one call.
type reply struct {
	text string
	// turn is the id of the message that has the call.
	turn string
	// status is waiting, succeeded, declined or rejected, or else empty.
	call, args, status, result string
	// confirmation is the id under which the customer is asked.
	confirmation string
	// speaking is the id of the text that has begun and not ended.
	speaking string
}

func (r *reply) startText(id string) {
	expect(r.speaking == "" && id != "", "the text %q began inside %q", id, r.speaking)
	r.speaking = id
}

func (r *reply) addText(id, delta string) {
	expect(id == r.speaking && delta != "", "%.40q came for the text %q, inside %q", delta, id, r.speaking)
	r.text += delta
}

func (r *reply) endText(id string) {
	expect(id == r.speaking && id != "", "the text %q ended inside %q", id, r.speaking)
	r.speaking = ""
}

func (r *reply) startCall(id string) {
	expect(r.call == "" && id != "", "the call %q came after %q", id, r.call)
	r.call = id
}

func (r *reply) checkCall(id string) {
	expect(id == r.call && id != "", "an event is about the call %q, and not %q", id, r.call)
}

// aiSDK is the Vercel AI SDK's UI message stream.
type aiSDK struct{}

func (aiSDK) path() string { return "/v1/chat/shop" }

func (aiSDK) message(conversation, id, text string) object {
	return object{"id": conversation, "message": object{"id": id, "role": "user", "parts": []object{{"type": "text", "text": text}}}}
}

func (aiSDK) answer(conversation string, asked reply, approved bool) object {
	call := object{"type": "tool-refund", "toolCallId": asked.call, "state": "approval-responded", "approval": object{"id": asked.confirmation, "approved": approved}}
	return object{"id": conversation, "message": object{"id": asked.turn, "role": "assistant", "parts": []object{{"type": "text", "text": asked.text}, call}}}
}

func (aiSDK) read(events []string, r *reply) {
	last := len(events) - 1
	expect(last >= 2 && events[last] == "[DONE]", "a stream of %d events did not end in [DONE]", len(events))
	inStep := false
	for i, data := range events[:last] {
		var e struct {
			Type, ID, MessageID, Delta, ToolCallID, ApprovalID string
			Input, Output                                      json.RawMessage
			Preliminary                                        bool
		}
		check(json.Unmarshal([]byte(data), &e))
		expect((e.Type == "start") == (i == 0) && (e.Type == "finish") == (i == last-1), "event %d of %d is %.200s", i, last, data)
		switch e.Type {
		case "start":
			r.turn = e.MessageID
		case "start-step", "finish-step":
			expect(inStep == (e.Type == "finish-step") && r.speaking == "", "%s is out of place", e.Type)
			inStep = !inStep
		case "text-start":
			expect(inStep, "text began outside a step")
			r.startText(e.ID)
		case "text-delta":
			r.addText(e.ID, e.Delta)
		case "text-end":
			r.endText(e.ID)
		case "tool-input-available":
			r.startCall(e.ToolCallID)
			r.args = string(e.Input)
		case "tool-approval-request":
			r.checkCall(e.ToolCallID)
			r.confirmation = e.ApprovalID
		case "tool-output-available":
			r.checkCall(e.ToolCallID)
			r.status = "waiting"
			if !e.Preliminary {
				r.status = "succeeded"
				check(json.Unmarshal(e.Output, &r.result))
			}
		case "tool-output-denied":
			r.checkCall(e.ToolCallID)
			r.status = "declined"
		case "finish":
			expect(!inStep, "a stream finished inside a step")
		default:
			expect(false, "a stream has %.200s", data)
		}
	}
}

func (aiSDK) history(stored []byte) (text string, statuses []string) {
	var h struct {
		Messages []struct {
			Role  string
			Parts []struct {
				Type, Text, State, ErrorText string
				Preliminary                  bool
			}
		}
	}
	check(json.Unmarshal(stored, &h))
	for _, m := range h.Messages {
		for _, part := range m.Parts {
			switch {
			case m.Role != "assistant":
			case part.Type != "tool-refund":
				text += part.Text
			case part.State == "output-available" && !part.Preliminary:
				statuses = append(statuses, "succeeded")
			case part.State == "output-denied":
				statuses = append(statuses, "declined")
			case part.ErrorText == "This was not approved.":
				statuses = append(statuses, "rejected")
			default:
				statuses = append(statuses, part.State)
			}
		}
	}
	return text, statuses
}

// agUI is AG-UI.
type agUI struct{}

func (agUI) path() string { return "/v1/agui/shop" }

func (agUI) message(conversation, id, text string) object {
	return object{"threadId": conversation, "messages": []object{{"id": id, "role": "user", "content": text}}}
}

func (agUI) answer(conversation string, asked reply, approved bool) object {
	return object{
		"threadId": conversation,
		"messages": []object{{"id": asked.turn, "role": "assistant", "toolCalls": []object{{"id": asked.call}}}},
		"resume":   []object{{"interruptId": asked.confirmation, "status": "resolved", "payload": object{"approved": approved}}},
	}
}

func (agUI) read(events []string, r *reply) {
	last := len(events) - 1
	expect(last >= 1, "a stream has only %d events", len(events))
	inCall := false
	for i, data := range events {
		var e struct {
			Type, MessageID, ParentMessageID, Delta, ToolCallID, Content string

			Metadata struct{ Status string }
			Outcome  struct {
				Type       string
				Interrupts []struct{ ID, ToolCallID string }
			}
		}
		check(json.Unmarshal([]byte(data), &e))
		expect((e.Type == "RUN_STARTED") == (i == 0) && (e.Type == "RUN_FINISHED") == (i == last), "event %d of %d is %.200s", i, len(events), data)
		expect(inCall == slices.Contains([]string{"TOOL_CALL_ARGS", "TOOL_CALL_END"}, e.Type), "%s is out of place", e.Type)
		switch e.Type {
		case "RUN_STARTED", "MESSAGES_SNAPSHOT":
		case "TEXT_MESSAGE_START":
			r.startText(e.MessageID)
		case "TEXT_MESSAGE_CONTENT":
			r.addText(e.MessageID, e.Delta)
		case "TEXT_MESSAGE_END":
			r.endText(e.MessageID)
		case "TOOL_CALL_START":
			r.startCall(e.ToolCallID)
			r.turn, inCall = e.ParentMessageID, true
		case "TOOL_CALL_ARGS":
			r.checkCall(e.ToolCallID)
			r.args += e.Delta
		case "TOOL_CALL_END":
			r.checkCall(e.ToolCallID)
			inCall = false
		case "TOOL_CALL_RESULT":
			r.checkCall(e.ToolCallID)
			r.status, r.result = e.Metadata.Status, e.Content
		case "RUN_FINISHED":
			expect(r.speaking == "", "a run finished inside a text")
			expect((e.Outcome.Type == "interrupt") == (len(e.Outcome.Interrupts) > 0), "a run ended with %.200s", data)
			for _, interrupt := range e.Outcome.Interrupts {
				r.checkCall(interrupt.ToolCallID)
				r.confirmation = interrupt.ID
			}
		default:
			expect(false, "a stream has %.200s", data)
		}
	}
}

func (agUI) history(stored []byte) (text string, statuses []string) {
	var h struct {
		Messages []struct {
			Role, Content string
			Metadata      struct{ Status string }
		}
	}
	check(json.Unmarshal(stored, &h))
	for _, m := range h.Messages {
		switch m.Role {
		case "assistant":
			text += m.Content
		case "tool":
			statuses = append(statuses, m.Metadata.Status)
		}
	}
	return text, statuses
}
