package anthropic

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/signoff-go/signoff/internal/lazy"
	"github.com/signoff-go/signoff/internal/provider"
	"github.com/signoff-go/signoff/model"
)

const (
	// answerTokens is the default max_tokens, before room is added for thinking.
	answerTokens = 16000
	// maxUnstreamed is the max_tokens above which Anthropic's SDK holds that a reply
	// takes too long for a silent connection.
	maxUnstreamed = 21333
	minBudget     = 1024
)

// budgets has the tokens set aside for thinking at each effort.
var budgets = map[string]int{"low": 4000, "medium": 8000, "high": 16000, "xhigh": 32000, "max": 48000}

// needsBudget matches the models from before adaptive thinking: up to Claude 4.5.
var needsBudget = lazy.Regexp(`claude-(3|(opus|sonnet|haiku)-4([-.][015])?($|[-@](\d{8}|latest|v\d)))`)

// request returns the body that asks the named model for a turn, or for the rest of sofar.
func request(name string, req model.Request, history []provider.Turn, sofar native) (provider.Object, error) {
	sent := messages(history, sofar)
	body := provider.Object{"model": name, "messages": sent}
	if !blank(req.Instructions) {
		body["system"] = req.Instructions
	}
	if err := tune(body, name, req.Settings); err != nil {
		return nil, err
	}
	var tools []any
	for _, spec := range req.Tools {
		t, err := declare(spec)
		if err != nil {
			return nil, err
		}
		tools = append(tools, t)
	}
	if tools != nil {
		body["tools"] = tools
	}
	if err := provider.Merge(body, req.Settings.Extra); err != nil {
		return nil, err
	}

	thinking := member[struct {
		Type   string `json:"type"`
		Budget int    `json:"budget_tokens"`
	}](body, "thinking")
	if body["max_tokens"] == nil {
		body["max_tokens"] = answerTokens + cmp.Or(thinking.Budget, budgets[req.Settings.Reasoning])
	}
	if thinking.Type == "enabled" && beganWithoutThinking(sent) {
		delete(body, "thinking")
	}
	if req.Stream || member[int](body, "max_tokens") > maxUnstreamed {
		body["stream"] = true
	}
	return body, nil
}

func tune(body provider.Object, name string, s model.Settings) error {
	if s.Temperature != nil {
		body["temperature"] = *s.Temperature
	}
	if s.TopP != nil {
		body["top_p"] = *s.TopP
	}
	if s.MaxOutputTokens != 0 {
		body["max_tokens"] = s.MaxOutputTokens
	}
	switch budget := budgets[s.Reasoning]; {
	case s.Reasoning == "":
	case s.Reasoning == "none":
		body["thinking"] = provider.Object{"type": "disabled"}
	case !needsBudget().MatchString(name):
		body["thinking"] = provider.Object{"type": "adaptive"}
		body["output_config"] = provider.Object{"effort": s.Reasoning}
	case budget == 0:
		return fmt.Errorf("%s has no reasoning effort %q: use none, low, medium, high, xhigh or max", name, s.Reasoning)
	default:
		if s.MaxOutputTokens != 0 {
			budget = max(minBudget, min(budget, s.MaxOutputTokens/2))
		}
		body["thinking"] = provider.Object{"type": "enabled", "budget_tokens": budget}
	}
	return nil
}

// beganWithoutThinking reports whether the model is amid a run of calls whose
// first turn has no thinking, as when another model made it. Thinking on a
// budget cannot be switched on there.
func beganWithoutThinking(sent []message) bool {
	without := false
	for _, m := range slices.Backward(sent) {
		if m.Role == model.Assistant {
			without = !isThinking(m.Content[0])
		} else if !isResult(m.Content[0]) {
			break
		}
	}
	return without
}

// member reads a member of a body, be it set here or by Extra. One of the wrong
// type reads as zero, and is for the API to refuse.
func member[T any](body provider.Object, name string) T {
	var v T
	if data, err := provider.Encode(body[name]); err == nil {
		_ = provider.Decode(data, &v)
	}
	return v
}
