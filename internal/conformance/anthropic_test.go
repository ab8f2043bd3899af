package conformance

import (
	"github.com/signoff-go/signoff/internal/strict"
	"github.com/signoff-go/signoff/model"
	"github.com/signoff-go/signoff/model/anthropic"
)

func init() {
	adapters = append(adapters, adapter{
		name:  "anthropic",
		api:   new(strict.Anthropic),
		model: func(url, name string) model.Model { return anthropic.Config{BaseURL: url}.New(name) },
		// A stream carries them as text.
		textArgs: true,
		folders:  []string{"anthropic"},
		recordings: map[string]recording{
			"anthropic/tool-call.json":          {ending: "It's a beautiful day!"},
			"anthropic/parallel.json":           {ending: "Daisy is the youngest"},
			"anthropic/thinking-signature.json": {ending: "**Mexico City**"},
			"anthropic/stream.json":             {ending: "**92 Euro cents**"},
		},
		live:    anthropic.New("claude-haiku-4-5"),
		liveKey: "ANTHROPIC_API_KEY",
	})
}
