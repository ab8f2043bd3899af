package gemini

import (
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
			call := provider.Object{"name": p.Call.Name, "args": provider.Arguments(p.Call.Args)}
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
			call["args"] = provider.Arguments(send.Args)
		}
		call["name"], p["functionCall"] = send.Name, call
		// An older model wrote the turn, or its signed call was removed.
		if mustSign && provider.Member[string](p, "thoughtSignature") == "" {
			p["thoughtSignature"] = placeholder
		}
		parts, mustSign = append(parts, p), false
	}
	return parts
}
