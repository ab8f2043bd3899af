package openai

import (
	"fmt"

	"github.com/signoff-go/signoff/internal/provider"
	"github.com/signoff-go/signoff/model"
)

// A function declares a tool.
type function struct {
	Name        string          `json:"name"`
	Description string          `json:"description,omitempty"`
	Parameters  provider.Object `json:"parameters"`
}

// An invocation is the name and arguments of a call.
type invocation struct {
	Name      string         `json:"name"`
	Arguments provider.Loose `json:"arguments"`
}

func functions(tools []model.ToolSpec) ([]function, error) {
	var declared []function
	for _, tool := range tools {
		schema := provider.Object{}
		if len(tool.Schema) > 0 && provider.Decode(tool.Schema, &schema) != nil {
			return nil, fmt.Errorf("the schema of tool %q is not a JSON object", tool.Name)
		}
		// OpenAI refuses a schema that lacks either of these.
		if schema["type"] == nil {
			schema["type"] = "object"
		}
		if schema["properties"] == nil {
			schema["properties"] = provider.Object{}
		}
		declared = append(declared, function{tool.Name, tool.Description, schema})
	}
	return declared, nil
}
