package provider

import (
	"slices"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/signoff-go/signoff/internal/lazy"
	"github.com/signoff-go/signoff/model"
)

// maxName is the length of the longest tool name that every API takes.
const maxName = 64

var (
	notInName = lazy.Regexp(`[^a-zA-Z0-9_-]`)
	nameStart = lazy.Regexp(`^[a-zA-Z_]`)
)

// wireName returns a called name in a form that every API takes back, whatever
// a model wrote. The name of a declared tool stays, so that the two match.
func wireName(name string, declared []model.ToolSpec) string {
	if slices.ContainsFunc(declared, func(t model.ToolSpec) bool { return t.Name == name }) {
		return name
	}
	if name = notInName().ReplaceAllString(name, "_"); !nameStart().MatchString(name) {
		name = "_" + name
	}
	return name[:min(len(name), maxName)]
}

// Arguments returns a call's arguments if every server can read them as an
// object, which rules out repeated names and numbers beyond a float64's range,
// and else an object that holds them. Servers parse the calls of earlier turns,
// and would refuse every request after a malformed one.
func Arguments(args string) jsontext.Value {
	var object map[string]any
	switch {
	case json.Unmarshal([]byte(args), &object) == nil && object != nil:
		return jsontext.Value(args)
	case strings.TrimSpace(args) == "":
		return jsontext.Value("{}")
	}
	quoted, _ := jsontext.AppendQuote(nil, args) // invalid UTF-8 is replaced
	return jsontext.Value(`{"malformed_arguments":` + string(quoted) + `}`)
}
