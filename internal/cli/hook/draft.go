package hook

import (
	"errors"
	"maps"
	"slices"
	"strings"

	"github.com/signoff-go/signoff/internal/hooktool"
	"github.com/signoff-go/signoff/internal/mcp/mcpname"
)

// A draft is a call under signoff's names, with its paths still as the agent wrote them.
type draft struct {
	tool string
	args object
	// folder is where a command is to run, if it says.
	folder string
	// options are the rest of the agent's input. Unknown names those that might change what the call does.
	options object
	unknown []string
	// restore returns the agent's input for other arguments.
	restore func(args object) object
}

// A mapping turns one of an agent's tools into a shared one.
type mapping struct {
	tool string
	args names
	// options cannot change what the call touches, as a timeout cannot.
	options []string
}

// names holds signoff's name for each of an agent's arguments.
type names map[string]string

// folderArg stands in names for the argument that says where a command runs.
const folderArg = "(folder)"

func same(arguments ...string) names {
	all := names{}
	for _, name := range arguments {
		all[name] = name
	}
	return all
}

// remarks are arguments that only explain a call, or order it among others. A retry may word them anew.
var remarks = []string{"description", "instruction", "wait_for_previous"}

func (m mapping) draft(input object) *draft {
	d := &draft{tool: m.tool, args: object{}, options: object{}}
	for _, key := range slices.Sorted(maps.Keys(input)) {
		name, isArg := m.args[key]
		switch {
		case !input.has(key) || slices.Contains(remarks, key):
		case name == folderArg && d.folder == "":
			d.folder = input.text(key)
		case isArg && name != folderArg && !d.args.has(name):
			d.args[name] = input[key]
		default:
			d.options[key] = input[key]
			if !slices.Contains(m.options, key) && string(input[key]) != "false" {
				d.unknown = append(d.unknown, key)
			}
		}
	}
	d.restore = func(args object) object {
		edited := maps.Clone(input)
		for key, name := range m.args {
			hasOtherKey := !input.has(key) && d.args.has(name)
			switch {
			case name == folderArg || hasOtherKey:
			case args.has(name):
				edited[key] = args[name]
			default:
				delete(edited, key)
			}
		}
		return edited
	}
	return d
}

// isWhole reports whether a call to a shared tool has what that tool cannot do without.
func (d *draft) isWhole() bool {
	needs := map[string][]string{
		hooktool.Shell: {"command"}, hooktool.Read: {"path"}, hooktool.Write: {"path", "content"}, hooktool.Edit: {"path"},
		hooktool.Delete: {"path"}, hooktool.Patch: {"patch"}, hooktool.Fetch: {"url"},
	}
	return !slices.ContainsFunc(needs[d.tool], func(name string) bool { return d.args[name].Kind() != '"' })
}

// mcpCall returns a call to SERVER__TOOL. A server cannot take an agent's name, under which go that
// agent's other tools, and no tool's name can start with a digit.
func mcpCall(server, tool string, input object) *draft {
	if isAgent := slices.Contains([]string{"claude", "codex", "gemini", "cursor"}, server); isAgent || strings.IndexAny(server, "0123456789-") == 0 {
		server = "mcp_" + server
	}
	return verbatim(mcpname.Of(server, tool), input)
}

func verbatim(tool string, input object) *draft {
	return &draft{tool: tool, args: maps.Clone(input), restore: func(args object) object { return args }}
}

// draftOf returns the call of an event.
func (a *Agent) draftOf(e *event) (*draft, error) {
	if e.Tool == "" || e.Input == nil {
		return nil, errors.New("the event has no tool_name, or its tool_input is not an object")
	}
	d, err := a.translate(e)
	if m, mapped := a.tools[e.Tool]; mapped && d == nil {
		d = m.draft(e.Input)
	}
	if err == nil && (d == nil || !d.isWhole()) {
		d = verbatim(mcpname.Of(a.Name, e.Tool), e.Input)
	}
	return d, err
}
