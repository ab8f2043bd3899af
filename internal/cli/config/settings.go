package config

import (
	"context"
	"encoding/json"
	"iter"
	"strconv"

	"github.com/signoff-go/signoff/model"
)

func settings(n *node) (s model.Settings, err error) {
	err = n.read(keys{
		"temperature":       into(&s.Temperature, upTo(2)),
		"top_p":             into(&s.TopP, upTo(1)),
		"max_output_tokens": into(&s.MaxOutputTokens, (*node).count),
		"reasoning":         into(&s.Reasoning, (*node).word),
		"extra":             into(&s.Extra, object),
	})
	return s, err
}

func upTo(most float64) func(*node) (*float64, error) {
	return func(n *node) (*float64, error) {
		if n.kind != number {
			return nil, n.wrong(number, "write it like 0.5, with a point and without quotes")
		}
		value, err := strconv.ParseFloat(n.text, 64)
		if inRange := 0 <= value && value <= most; err != nil || !inRange {
			return nil, n.errorf("%s cannot be %s; write a number from 0 to %v", n.key, n.text, most)
		}
		return &value, nil
	}
}

func object(n *node) (json.RawMessage, error) {
	if n.kind != mapping {
		return nil, n.wrong(mapping, "write the provider's own fields, like {seed: 7}")
	}
	return n.appendJSON(nil)
}

// unstreamed is a model that is always asked for whole turns.
type unstreamed struct{ model.Model }

func (m unstreamed) Generate(ctx context.Context, req model.Request) iter.Seq2[model.Chunk, error] {
	req.Stream = false
	return m.Model.Generate(ctx, req)
}
