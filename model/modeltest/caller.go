package modeltest

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/signoff-go/signoff/model"
)

// New returns a model that calls tools and then reports their results.
//
// Unless the request ends with results, it calls the named tools, in that
// order and in one turn, with arguments made up from their schemas. With no
// names it calls every tool of the request. Naming a tool that the request
// lacks is a permanent error.
//
// Given results, it answers with a JSON object of tool name to result text; a
// tool's second call is listed as "name#2". With no tools it answers "I have
// no tools to call." Where the agent has a typed output, it makes that up instead.
// After a handoff it begins afresh, and calls a further handoff only if it is named.
//
// It fills in required properties only. It prefers a schema's const, enum, default and examples,
// and otherwise picks "example", 1, false or a one-item array, adjusted to bounds, formats and
// patterns. It does not solve if, dependentRequired or patternProperties, so use [Script] for such
// schemas.
func New(tools ...string) model.Model {
	return metered(func(req model.Request) (model.Message, error) {
		n := len(req.Messages)
		heard := n > 0 && req.Messages[n-1].Role == model.Tool
		if heard && n > 1 && handedOff(req.Messages[n-2].Calls(), req.Messages[n-1].Results()) {
			// It takes over, and does not pass the conversation straight on.
			heard, req.Tools = false, slices.DeleteFunc(slices.Clone(req.Tools), func(t model.ToolSpec) bool { return len(tools) == 0 && isHandoff(t.Name) })
		}
		switch final := slices.IndexFunc(req.Tools, func(t model.ToolSpec) bool { return t.Final }); {
		case final >= 0 && (heard || len(req.Tools) == 1):
			return callTools(req, []string{req.Tools[final].Name})
		case heard:
			return report(req.Messages)
		}
		return callTools(req, tools)
	})
}

func isHandoff(tool string) bool { return strings.HasPrefix(tool, "transfer_to_") }

func handedOff(calls []model.Call, results []model.Result) bool {
	for i := range min(len(calls), len(results)) {
		if isHandoff(calls[i].Name) && results[i].Outcome == model.Succeeded {
			return true
		}
	}
	return false
}

func callTools(req model.Request, names []string) (model.Message, error) {
	var offered []string
	for _, tool := range req.Tools {
		offered = append(offered, tool.Name)
	}
	if len(names) == 0 {
		for _, tool := range req.Tools {
			if !tool.Final {
				names = append(names, tool.Name)
			}
		}
	}
	if len(names) == 0 {
		return Say("I have no tools to call."), nil
	}
	var calls []model.Call
	for i, name := range names {
		at := slices.Index(offered, name)
		if at < 0 {
			return model.Message{}, permanent("cannot call %q: the request's tools are %q", name, offered)
		}
		args, err := arguments(req.Tools[at].Schema)
		if err != nil {
			return model.Message{}, permanent("cannot make up arguments for %q: %v; write the call with Script instead", name, err)
		}
		id := fmt.Sprintf("call_%d_%d", turnsTaken(req)+1, i+1)
		calls = append(calls, model.Call{ProviderID: id, Name: name, Args: args})
	}
	return Calls(calls...), nil
}

// report answers a conversation that ends with a turn of calls and its results.
func report(messages []model.Message) (model.Message, error) {
	last := len(messages) - 1
	calls, results := messages[max(last-1, 0)].Calls(), messages[last].Results()
	if len(calls) != len(results) {
		return model.Message{}, permanent("the request ends with %d results for %d calls", len(results), len(calls))
	}
	texts := map[string]string{}
	seen := map[string]int{}
	for i, call := range calls {
		key := call.Name
		if seen[call.Name]++; seen[call.Name] > 1 {
			key = fmt.Sprintf("%s#%d", call.Name, seen[call.Name])
		}
		texts[key] = results[i].Text
	}
	text, err := encode(texts)
	return Say(text), err
}

func encode(v any) (string, error) {
	var text strings.Builder
	enc := json.NewEncoder(&text)
	enc.SetEscapeHTML(false)
	err := enc.Encode(v)
	return strings.TrimSuffix(text.String(), "\n"), err
}
