package anthropic

import (
	"errors"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/signoff-go/signoff/internal/provider"
	"github.com/signoff-go/signoff/model"
)

// native is what [model.Native] holds.
type native struct {
	// Content has the blocks as they were received.
	Content []jsontext.Value `json:"content"`
	// AfterRebuild says that the model saw the turns before this one rebuilt
	// from their parts. Its thinking is bound to that, so they stay rebuilt.
	AfterRebuild bool `json:"after_rebuild"`
}

// message returns the turn whose blocks have passed [parts].
func (n native) message(format string) model.Message {
	// An encoder would respace the calls' arguments.
	var text strings.Builder
	text.WriteString(`{"content":[`)
	for i, block := range n.Content {
		if i > 0 {
			text.WriteByte(',')
		}
		text.Write(block)
	}
	text.WriteByte(']')
	if n.AfterRebuild {
		text.WriteString(`,"after_rebuild":true`)
	}
	text.WriteByte('}')
	said, _ := parts(n.Content)
	return model.Message{Role: model.Assistant, Parts: said, Native: model.Native{Format: format, JSON: text.String()}}
}

func nativeParts(data []byte) ([]model.Part, error) {
	var n native
	if err := provider.Decode(data, &n); err != nil {
		return nil, err
	}
	return parts(n.Content)
}

// parts returns the text and the calls that are the caller's to answer.
func parts(content []jsontext.Value) ([]model.Part, error) {
	var found []model.Part
	for _, raw := range content {
		var block struct {
			Type  string         `json:"type"`
			Text  provider.Loose `json:"text"`
			ID    provider.Loose `json:"id"`
			Name  provider.Loose `json:"name"`
			Input provider.Loose `json:"input"`
		}
		switch err := provider.Decode(raw, &block); {
		case err != nil || block.Type == "":
			return nil, errors.New("a block of the reply has no type")
		case block.Type == "text" && block.Text != "":
			found = append(found, model.Part{Text: string(block.Text)})
		case block.Type == "tool_use" && block.Name == "":
			return nil, errors.New("a call names no tool")
		case block.Type == "tool_use":
			found = append(found, model.Part{Call: &model.Call{ProviderID: string(block.ID), Name: string(block.Name), Args: string(block.Input)}})
		}
	}
	return found, nil
}
