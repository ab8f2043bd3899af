package openai

import (
	"errors"
	"strings"

	"github.com/signoff-go/signoff/internal/lazy"
	"github.com/signoff-go/signoff/internal/provider"
	"github.com/signoff-go/signoff/model"
)

// toolUseFailed is the code with which Groq refuses its own model's call.
const toolUseFailed = "tool_use_failed"

// unparsedCall matches the errors of servers that parse their model's calls, and could not:
// Groq's codes, and the words of Ollama and llama.cpp.
var unparsedCall = lazy.Regexp(`(?i)` + toolUseFailed + `|output_parse_failed|(error parsing|failed to parse) tool call`)

// isBotchedCall reports whether an error is the model's slip rather than the request's or the server's.
func isBotchedCall(err error) bool {
	f, ok := errors.AsType[*provider.Fault](err)
	return ok && unparsedCall().MatchString(f.Error())
}

// taggedCall matches a call as Llama models write it.
var taggedCall = lazy.Regexp(`(?s)^<function=([\w-]+)>?\s*(\{.*\})>?\s*(?:</function>)?$`)

// refusedCall recovers the call from Groq's refusal, so that the model can be
// told what is wrong with it and try again.
func refusedCall(refusal error) (model.Call, bool) {
	f, ok := errors.AsType[*provider.Fault](refusal)
	if !ok || f.Code != toolUseFailed {
		return model.Call{}, false
	}
	text := strings.TrimSpace(string(f.FailedGeneration))
	if m := taggedCall().FindStringSubmatch(text); m != nil {
		return model.Call{Name: m[1], Args: m[2]}, true
	}
	var call invocation
	err := provider.Decode([]byte(text), &call)
	return model.Call{Name: call.Name, Args: string(call.Arguments)}, err == nil && call.Name != ""
}
