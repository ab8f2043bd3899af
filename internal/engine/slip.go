package engine

import (
	"encoding/json"
	"strings"

	"github.com/signoff-go/signoff/internal/lazy"
	"github.com/signoff-go/signoff/model"
)

// A slip is a reply that is neither an answer nor a call. It is not used, and the model is asked again.
type slip struct {
	// why is for the record, and reminder for the model.
	why, reminder string
	// isHabit means that the model would do the same again unless it is reminded.
	isHabit bool
}

// slipIn returns nil if the reply can be used.
func (a *Agent) slipIn(reply *model.Reply) *slip {
	const howToCall = "Nothing ran. To call a tool, use the tool-calling mechanism, with arguments that are valid JSON."
	text := withoutThinking(reply.Message.Text())
	switch {
	case reply.Malformed != "":
		return &slip{why: "it made a malformed call (" + reply.Malformed + ")", reminder: "Your last tool call was malformed. " + howToCall}
	case len(reply.Message.Calls()) > 0:
		return nil
	case text == "":
		return &slip{why: "its reply was empty", reminder: "Your last reply was empty. Go on: call a tool, or give your answer."}
	case a.writesCall(text):
		return &slip{why: "it wrote a tool call as text", reminder: "Your last reply held a tool call written as text. " + howToCall, isHabit: true}
	}
	return nil
}

var (
	thinking = lazy.Regexp(`(?s)\A\s*<(?:think|thinking|thought)>.*?(?:</(?:think|thinking|thought)>|\z)`)
	// openThinking has no opening tag, since that is in the prompt's template.
	openThinking = lazy.Regexp("(?s)\\A(?:.*?[^`])??</think>")
)

// withoutThinking drops the reasoning that some models write before their reply.
func withoutThinking(text string) string {
	switch {
	case !strings.Contains(text, "<"):
	case thinking().MatchString(text):
		text = thinking().ReplaceAllString(text, "")
	case !json.Valid([]byte(text)) && !strings.Contains(text, "<think>"):
		text = openThinking().ReplaceAllString(text, "")
	}
	return strings.TrimSpace(text)
}

var (
	// callMarkup matches what the templates of open models put before a call.
	callMarkup = lazy.Regexp("<tool_call>|<function=|<function_calls>|<invoke name=|\\[TOOL_CALLS\\]|<\\|python_tag\\|>|<[|｜]tool[_▁]call|to=functions\\.|\\A```tool_(code|call)")
	codeSpan   = lazy.Regexp("(?s)```.*?```|`[^`\n]*`")
	codeBlock  = lazy.Regexp("(?sm)^[ \t]*```[a-zA-Z0-9]*[ \t]*\r?\n(.*?)\r?\n[ \t]*```[ \t]*\r?$")
)

// writesCall reports whether text is a model's attempt to call one of the agent's tools. Prose
// that quotes such markup as code is none.
func (a *Agent) writesCall(text string) bool {
	if !strings.ContainsAny(text, "<[{`=") { // every such markup has one
		return false
	}
	if a.ReadAnswer != nil && json.Valid([]byte(text)) { // whatever its strings hold, it may be the answer
		return false
	}
	prose := text
	if !strings.HasPrefix(text, "```tool_") {
		prose = codeSpan().ReplaceAllString(text, "")
	}
	var afterMarkup string
	if at := callMarkup().FindStringIndex(prose); at != nil {
		afterMarkup = prose[at[0]:]
	}
	// Others write the call as bare JSON. From an agent whose answer is JSON, that may be its answer.
	var bare struct {
		Name                  string
		Arguments, Parameters json.RawMessage
	}
	if block := codeBlock().FindStringSubmatch(text); block != nil && block[0] == text {
		text = block[1]
	}
	isBare := a.ReadAnswer == nil && json.Unmarshal([]byte(text), &bare) == nil && (bare.Arguments != nil || bare.Parameters != nil)
	for _, tool := range a.specs() {
		if strings.Contains(afterMarkup, tool.Name) || isBare && bare.Name == tool.Name {
			return true
		}
	}
	return false
}

// jsonIn returns the part of a reply's text that is meant as a typed answer: what follows any
// reasoning or, if that has one fenced block and no JSON beside it, the block.
func jsonIn(text string) string {
	text = withoutThinking(text)
	blocks := codeBlock().FindAllStringSubmatch(text, 2)
	if len(blocks) == 1 && !strings.Contains(strings.Replace(text, blocks[0][0], "", 1), "{") {
		return blocks[0][1]
	}
	return text
}
