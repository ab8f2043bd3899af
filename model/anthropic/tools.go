package anthropic

import (
	"fmt"
	"strings"

	"github.com/signoff-go/signoff/internal/provider"
	"github.com/signoff-go/signoff/model"
)

type tool struct {
	Name        string          `json:"name"`
	Description string          `json:"description,omitempty"`
	Schema      provider.Object `json:"input_schema"`
}

func declare(spec model.ToolSpec) (tool, error) {
	t := tool{spec.Name, spec.Description, provider.Object{}}
	if len(spec.Schema) > 0 && provider.Decode(spec.Schema, &t.Schema) != nil {
		return tool{}, fmt.Errorf("the schema of tool %q is not a JSON object", spec.Name)
	}
	t.Schema["type"] = "object"
	// The API refuses these at the top of a schema. The gate still enforces them.
	for _, keyword := range []string{"allOf", "anyOf", "oneOf"} {
		if choices, ok := t.Schema[keyword]; ok {
			rule, err := provider.Encode(provider.Object{keyword: choices})
			if err != nil {
				return tool{}, err
			}
			t.Description = strings.TrimSpace(fmt.Sprintf("%s\n\nThe input must also match this schema: %s", t.Description, rule))
			delete(t.Schema, keyword)
		}
	}
	return t, nil
}
