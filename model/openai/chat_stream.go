package openai

import (
	"bytes"
	"fmt"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/signoff-go/signoff/internal/provider"
	"github.com/signoff-go/signoff/internal/sse"
)

type chatStream struct {
	message growing
	calls   streamedCalls
	finish  string
	usage   jsontext.Value
}

func (chat) collector() collector { return &chatStream{} }

func (s *chatStream) add(event sse.Event) (string, bool, error) {
	if string(bytes.TrimSpace(event.Data)) == "[DONE]" {
		return "", true, nil
	}
	if f := eventFault(event); f != nil {
		return "", false, f
	}
	var chunk struct {
		Choices []struct {
			Index        int             `json:"index"`
			Delta        provider.Object `json:"delta"`
			FinishReason string          `json:"finish_reason"`
			Error        jsontext.Value  `json:"error"`
		} `json:"choices"`
		Usage jsontext.Value `json:"usage"`
	}
	if err := provider.Decode(event.Data, &chunk); err != nil {
		return "", false, fmt.Errorf("a chunk is malformed: %w", err)
	}
	if chunk.Usage.Kind() == '{' {
		s.usage = chunk.Usage
	}
	var text string
	for _, choice := range chunk.Choices {
		if choice.Index != 0 {
			continue
		}
		if f := provider.ReadFault(choice.Error); f != nil {
			return "", false, f
		}
		if choice.FinishReason != "" && isNatural(s.finish) {
			s.finish = choice.FinishReason
		}
		if err := s.addDelta(choice.Delta); err != nil {
			return "", false, fmt.Errorf("a chunk's calls are malformed: %w", err)
		}
		text = provider.Member[content](choice.Delta, "content").text + provider.Member[string](choice.Delta, "refusal")
	}
	return text, false, nil
}

func (s *chatStream) addDelta(delta provider.Object) error {
	for name, value := range delta {
		switch raw := value.(jsontext.Value); name {
		case "tool_calls":
			if err := s.calls.add(raw); err != nil {
				return err
			}
		case "index", "channel", "token_id":
			// These describe the chunk, and an unstreamed message has none.
		default:
			s.message.member(name).add(name, raw, 0)
		}
	}
	return nil
}

func (s *chatStream) body() ([]byte, error) {
	// A proxy can end a broken stream with [DONE] of its own.
	if s.finish == "" {
		return nil, errUnfinished
	}
	message := s.message.object()
	if s.calls.all != nil {
		message["tool_calls"] = s.calls.objects()
	}
	return provider.Encode(provider.Object{"choices": []provider.Object{{"message": message, "finish_reason": s.finish}}, "usage": s.usage})
}
