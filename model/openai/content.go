package openai

import (
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/signoff-go/signoff/internal/provider"
	"github.com/signoff-go/signoff/model"
)

// content is what a message says. It arrives as a string or as typed pieces.
type content struct {
	text    string // a refusal included
	refused bool
}

// UnmarshalJSON skips the pieces that are not for the user, such as thinking.
func (c *content) UnmarshalJSON(data []byte) error {
	if jsontext.Value(data).Kind() != '[' {
		return provider.Decode(data, &c.text)
	}
	var pieces []struct {
		Type    string         `json:"type"`
		Text    provider.Loose `json:"text"`
		Refusal provider.Loose `json:"refusal"`
	}
	err := provider.Decode(data, &pieces)
	var text strings.Builder
	for _, piece := range pieces {
		switch piece.Type {
		case "text", "output_text":
			text.WriteString(string(piece.Text))
		case "refusal":
			text.WriteString(string(piece.Refusal))
			c.refused = true
		}
	}
	c.text = text.String()
	return err
}

func textParts(text string) []model.Part {
	if text == "" {
		return nil
	}
	return []model.Part{{Text: text}}
}

func callPart(id string, call invocation) model.Part {
	return model.Part{Call: &model.Call{ProviderID: id, Name: call.Name, Args: string(call.Arguments)}}
}

func assistantMessage(parts []model.Part, native []byte) model.Message {
	return model.Message{Role: model.Assistant, Parts: parts, Native: model.Native{JSON: string(native)}}
}
