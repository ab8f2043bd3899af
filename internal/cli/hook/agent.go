// Package hook answers coding agents' hooks. It turns each of their calls into one of package
// hooktool's, takes that through a [Gate], and gives the verdict back in the agent's own dialect.
//
// These agents run a call if its hook fails, so every failure here must end in an answer that blocks.
package hook

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

// An Agent is one maker's coding agent: how it speaks to hooks, and where it keeps their settings.
type Agent struct {
	// Name is the one on the command line, and on cards.
	Name  string
	title string

	// events are those that the hook is installed for.
	events []eventType
	// tools are those that become a shared tool by a change of names. Translate takes the rest, and
	// returns nil for one that it does not know either.
	tools     map[string]mapping
	translate func(*event) (*draft, error)
	// bookkeeping lists the tools that touch nothing but the agent's own plans.
	bookkeeping []string
	// checkPath, if set, refuses a path that the agent would not take as it is written.
	checkPath func(string) error
	// project returns the folder in which the agent was started, or "" if that is the event's.
	project func(*event) string

	// answer returns what to print as JSON, or nil for nothing.
	answer func(*event, verdict) any
	// outcome reads an after-event of a call to one of signoff's tools.
	outcome func(e *event, tool string) outcome

	settings settings
}

// An eventType is one of an agent's names for a stage.
type eventType struct {
	name  string
	stage stage
}

// A stage is a moment of a call at which an agent runs hooks.
type stage int

const (
	before    stage = iota + 1
	prompting       // the agent is about to ask its own user
	after
)

var agents = []*Agent{claude, codex, gemini, cursor}

// Names lists the agents.
func Names() (names []string) {
	for _, a := range agents {
		names = append(names, a.Name)
	}
	return names
}

// Find returns the agent of a name.
func Find(name string) (*Agent, error) {
	if i := slices.Index(Names(), name); i >= 0 {
		return agents[i], nil
	}
	return nil, fmt.Errorf("there is no coding agent %q; use %s", name, strings.Join(Names(), ", "))
}

// stageOf returns 0 for an event that the hook is not for.
func (a *Agent) stageOf(e *event) stage {
	for _, t := range a.events {
		if t.name == e.Name {
			return t.stage
		}
	}
	return 0
}

// An object is one in JSON, with its values as they were written, so that numbers stay exact.
type object map[string]jsontext.Value

// text returns "" for anything but a string.
func (o object) text(key string) (text string) {
	_ = json.Unmarshal(o[key], &text)
	return text
}

func (o object) isTrue(key string) bool { return string(o[key]) == "true" }

// has counts null as absent, as models send it for an option that they do not use.
func (o object) has(key string) bool { return len(o[key]) > 0 && o[key].Kind() != 'n' }

func (o object) set(key string, value any) { o[key] = encode(value) }

// objectOf returns nil for anything but an object.
func objectOf(value jsontext.Value) (o object) {
	if json.Unmarshal(value, &o) != nil {
		return nil
	}
	return o
}

// encode takes only what can be encoded: text, and what has been read as JSON.
func encode(value any) []byte {
	text, _ := json.Marshal(value, json.Deterministic(true), jsontext.AllowInvalidUTF8(true))
	return text
}

// An event is what an agent writes on the hook's standard input. No agent sends all of it.
type event struct {
	Name, Session, Turn, Transcript, Folder string
	Tool, CallID                            string
	Input                                   object
	Response                                jsontext.Value
	// All is the whole event, for what only one agent sends.
	All object
}

func readEvent(data []byte) (*event, error) {
	var all object
	if err := json.Unmarshal(data, &all); err != nil {
		return nil, fmt.Errorf("standard input is not a hook's event: %w", err)
	}
	e := &event{
		Name: all.text("hook_event_name"), Session: all.text("session_id"), Turn: all.text("turn_id"), Transcript: all.text("transcript_path"),
		Folder: all.text("cwd"), Tool: all.text("tool_name"), CallID: all.text("tool_use_id"), Response: all["tool_response"], All: all,
	}
	if e.Name == "" {
		return nil, errors.New("standard input is not a hook's event: it has no hook_event_name")
	}
	input := all["tool_input"]
	var quoted string
	if json.Unmarshal(input, &quoted) == nil { // as Cursor may send an MCP call's
		input = jsontext.Value(quoted)
	}
	e.Input = objectOf(input)
	return e, nil
}

// A verdict is what the hook has to say at any stage. The zero value says nothing, which leaves a
// call to the agent's own permissions.
type verdict struct {
	// block is why the call must not run.
	block string
	// approved means that a person or a rule has let it through, so the agent need not ask again.
	approved bool
	// input replaces the agent's own.
	input object
	// remark is for the model, after a call.
	remark string
}

// An outcome is what an after-event says of a call. The zero value means that it does not say.
type outcome struct {
	succeeded bool
	failure   string
}

// What is recorded of an outcome. The output stays out of the ledger, since it may be the text of any
// file. So does the agent's error, which holds the output.
const (
	succeededText = "The agent reported success."
	failedText    = "The agent reported a failure."
)

func exited(status string) outcome {
	return outcome{failure: "The agent reported exit status " + status + "."}
}

// Limits on the wait for a decision.
const (
	// DefaultHold suits a hook that was set up by hand, under the agents' default timeouts.
	DefaultHold = 45 * time.Second
	// grace is how long after its hold the hook may go on, before it gives up on whatever is stuck.
	grace = 10 * time.Second
)
