package gemini

import (
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/signoff-go/signoff/internal/provider"
	"github.com/signoff-go/signoff/model"
)

// A part is what signoff reads of one piece of a turn.
type part struct {
	Text         string `json:"text"`
	Thought      bool   `json:"thought"`
	FunctionCall *struct {
		ID   string         `json:"id"`
		Name string         `json:"name"`
		Args jsontext.Value `json:"args"`
	} `json:"functionCall"`
}

// said returns the text that is meant for the user.
func (p part) said() string {
	if p.Thought {
		return ""
	}
	return p.Text
}

// readParts reads a native turn, which is a candidate's content.
func readParts(native []byte) ([]model.Part, error) {
	var content struct {
		Parts []part `json:"parts"`
	}
	err := provider.Decode(native, &content)
	var parts []model.Part
	var text strings.Builder
	endText := func() {
		if text.Len() > 0 {
			parts = append(parts, model.Part{Text: text.String()})
			text.Reset()
		}
	}
	for _, p := range content.Parts {
		text.WriteString(p.said())
		if c := p.FunctionCall; c != nil {
			endText()
			parts = append(parts, model.Part{Call: &model.Call{ProviderID: c.ID, Name: c.Name, Args: string(c.Args)}})
		}
	}
	endText()
	return parts, err
}
