package hook

import (
	"strings"
	"time"

	"github.com/go-json-experiment/json"

	"github.com/signoff-go/signoff/internal/hooktool"
)

// cursor is written from its documentation, which gives few of its tools' arguments. A call whose
// arguments are named otherwise than here asks, as one to an unknown tool does.
var cursor = &Agent{
	Name: "cursor", title: "Cursor",
	events: []eventType{{"preToolUse", before}, {"postToolUse", after}, {"postToolUseFailure", after}},
	tools: map[string]mapping{
		"Shell":  {hooktool.Shell, names{"command": "command", "working_directory": folderArg, "cwd": folderArg}, []string{"timeout"}},
		"Read":   {hooktool.Read, names{"file_path": "path", "path": "path"}, []string{"offset", "limit"}},
		"Grep":   {hooktool.Search, names{"file_path": "path", "path": "path", "pattern": "pattern"}, []string{"glob", "output_mode"}},
		"Write":  {hooktool.Write, names{"file_path": "path", "path": "path", "content": "content", "contents": "content"}, nil},
		"Delete": {hooktool.Delete, names{"file_path": "path", "path": "path"}, nil},
	},
	translate: func(e *event) (*draft, error) {
		if tool, isMCP := strings.CutPrefix(e.Tool, "MCP:"); isMCP { // it does not name the server
			return mcpCall("mcp", tool, e.Input), nil
		}
		return nil, nil
	},
	bookkeeping: []string{"TodoWrite"},
	project:     cursorProject,
	answer:      answerCursor,
	outcome:     cursorOutcome,
	settings: settings{
		folder: ".cursor", file: "hooks.json",
		managed: []string{"/etc/cursor/hooks.json", "/Library/Application Support/Cursor/hooks.json"},
		unit:    time.Second, flat: true,
		extras: []member{{"failClosed", true}},
		needs:  "Restart Cursor. signoff knows it only from its documentation, so try a call that should be denied.",
	},
}

func cursorProject(e *event) string {
	var roots []string
	if json.Unmarshal(e.All["workspace_roots"], &roots) != nil || len(roots) == 0 {
		return ""
	}
	return roots[0]
}

// answerCursor always answers before a call, since under failClosed, silence is a failure.
func answerCursor(e *event, v verdict) any {
	switch {
	case v.block != "":
		return map[string]string{"permission": "deny", "agent_message": v.block, "user_message": v.block}
	case v.input != nil:
		return map[string]any{"permission": "allow", "updated_input": v.input}
	case e.Name == "preToolUse":
		return map[string]string{"permission": "allow"}
	case v.remark != "":
		return map[string]string{"additional_context": v.remark}
	}
	return map[string]string{}
}

func cursorOutcome(e *event, tool string) outcome {
	switch {
	case e.All.isTrue("is_interrupt") || e.All.text("failure_type") == "timeout":
		return outcome{}
	case e.Name == "postToolUseFailure":
		return outcome{failure: failedText}
	}
	return outcome{succeeded: tool != hooktool.Shell} // no exit status is documented
}
