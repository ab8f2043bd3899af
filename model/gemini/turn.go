package gemini

import (
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/signoff-go/signoff/internal/provider"
	"github.com/signoff-go/signoff/model"
)

// placeholder is the signature that Gemini accepts on a call that it did not make.
const placeholder = "skip_thought_signature_validator"

// rebuild returns the parts of a turn that Gemini did not write as it stands.
func rebuild(t provider.Turn) []provider.Object {
	var parts []provider.Object
	for _, p := range t.Parts {
		if p.Text != "" {
			parts = append(parts, provider.Object{"text": p.Text})
		}
		if p.Call != nil {
			call := provider.Object{"name": p.Call.Name, "args": arguments(p.Call.Args)}
			if p.Call.ProviderID != "" {
				call["id"] = p.Call.ProviderID
			}
			parts = append(parts, provider.Object{"functionCall": call, "thoughtSignature": placeholder})
		}
	}
	return parts
}

// replay returns the parts of a turn that Gemini wrote, given the calls to send
// for those in it.
func replay(received []provider.Object, calls []*model.Call, name modelName) []provider.Object {
	var parts []provider.Object
	mustSign := !name.beforeGemini3()
	for _, p := range received {
		if provider.Member[*provider.Object](p, "functionCall") == nil {
			// A stream ends with an empty text, which counts only if it is signed.
			if empty := len(p) == 0 || len(p) == 1 && p["text"] != nil && provider.Member[string](p, "text") == ""; !empty {
				parts = append(parts, p)
			}
			continue
		}
		send := calls[0]
		if calls = calls[1:]; send == nil {
			continue
		}
		call := provider.Member[provider.Object](p, "functionCall")
		if send.ProviderID != provider.Member[string](call, "id") {
			call["id"] = send.ProviderID
		}
		if send.Args != "" {
			call["args"] = arguments(send.Args)
		}
		p["functionCall"] = call
		// An older model wrote the turn, or its signed call was removed.
		if mustSign && provider.Member[string](p, "thoughtSignature") == "" {
			p["thoughtSignature"] = placeholder
		}
		parts, mustSign = append(parts, p), false
	}
	return parts
}

// arguments returns args if Gemini can read them as an object, which rules out
// repeated names and numbers beyond a float64's range, and else an object that
// holds them.
func arguments(args string) any {
	var object map[string]any
	switch {
	case json.Unmarshal([]byte(args), &object) == nil && object != nil:
		return jsontext.Value(args)
	case strings.TrimSpace(args) == "":
		return provider.Object{}
	}
	return provider.Object{"malformed_arguments": args}
}
