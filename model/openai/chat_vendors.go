package openai

import (
	"slices"
	"strings"

	"github.com/signoff-go/signoff/internal/lazy"
	"github.com/signoff-go/signoff/internal/provider"
)

var (
	openAIHost      = lazy.Regexp(`\.(openai|azure)\.com$`)
	openAIReasoning = lazy.Regexp(`^(ft:)?(gpt-[5-9]|o\d)`)
	// Mistral's rules come with its models, wherever they are served.
	mistralModel = lazy.Regexp(`(?i)(mis|mix|pix|devs|codes|magis|minis)tral`)
	mistralID    = lazy.Regexp(`^[a-zA-Z0-9]{9}$`)
	signingModel = lazy.Regexp(`^(models/)?gemini-[3-9]`)
)

// foreignSignature is what Gemini takes on a call that it did not make.
var foreignSignature = provider.Object{"google": provider.Object{"thought_signature": "skip_thought_signature_validator"}}

func (q query) atMistral() bool { return strings.HasSuffix(q.host, ".mistral.ai") }

func (q query) isMistral() bool { return q.atMistral() || mistralModel().MatchString(q.name) }

func (q query) wantsSignatures() bool { return signingModel().MatchString(q.name) }

// dialect adds the rules of the model's own vendor, to which a gateway passes the schemas on.
func (q query) dialect() provider.Dialect {
	dialect, name := provider.OpenAISchemas, strings.ToLower(q.name)
	switch {
	case strings.Contains(name, "gemini"):
		dialect = provider.GeminiSchemas
		// Gateways fill Gemini's older field for schemas, which takes only a part of OpenAPI.
		dialect.NeedsProperties, dialect.NoTypeLists = true, true
	case strings.Contains(name, "claude"):
		dialect.Names = provider.AnthropicSchemas.Names
	}
	return dialect
}

// limitField names the limit on output. OpenAI's reasoning models refuse the
// older name, and other vendors refuse or ignore the newer.
func (q query) limitField() string {
	if q.azure || openAIHost().MatchString(q.host) || openAIReasoning().MatchString(q.name) {
		return "max_completion_tokens"
	}
	return "max_tokens"
}

// bridgeResults satisfies Mistral, which refuses a user message right after a result.
func bridgeResults(messages []provider.Object) []provider.Object {
	var bridged []provider.Object
	for i, m := range messages {
		if i > 0 && m["role"] == "user" && messages[i-1]["role"] == "tool" {
			bridged = append(bridged, provider.Object{"role": "assistant", "content": "I have the results."})
		}
		bridged = append(bridged, m)
	}
	return bridged
}

// fillReasoning satisfies DeepSeek, which once it has sent reasoning_content
// wants the field on every turn with calls, even those that it did not write.
func fillReasoning(messages []provider.Object) {
	if !slices.ContainsFunc(messages, func(m provider.Object) bool { return provider.Member[string](m, "reasoning_content") != "" }) {
		return
	}
	for _, m := range messages {
		if m["tool_calls"] != nil && m["reasoning_content"] == nil {
			m["reasoning_content"] = ""
		}
	}
}
