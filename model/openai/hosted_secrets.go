package openai

import (
	"github.com/signoff-go/signoff/internal/provider"
	"github.com/signoff-go/signoff/internal/redact"
)

// withoutSecrets returns a response in which no hosted server's error or output
// repeats a secret. Of a response, only the output items are kept.
func withoutSecrets(body []byte, secrets redact.Redactor) []byte {
	var response provider.Object
	if len(secrets.Values()) == 0 || provider.Decode(body, &response) != nil {
		return body
	}
	items, changed := provider.Member[[]provider.Object](response, "output"), false
	for _, item := range items {
		if kind := provider.Member[string](item, "type"); kind != mcpCall && kind != mcpListTools {
			continue
		}
		for _, name := range []string{"error", "output"} {
			var found bool
			value := mapStrings(provider.Member[any](item, name), func(text string) string {
				hidden := secrets.Hide(text)
				found = found || hidden != text
				return hidden
			})
			if found {
				item[name], changed = value, true
			}
		}
	}
	if changed {
		response["output"] = items
		body, _ = provider.Encode(response) // all of it was decoded
	}
	return body
}

// mapStrings replaces each string in a decoded JSON value.
func mapStrings(value any, f func(string) string) any {
	switch v := value.(type) {
	case string:
		return f(v)
	case []any:
		for i := range v {
			v[i] = mapStrings(v[i], f)
		}
	case map[string]any:
		for name := range v {
			v[name] = mapStrings(v[name], f)
		}
	}
	return value
}
