package hook

import (
	"os"
	"strings"
	"time"

	"github.com/signoff-go/signoff/internal/hooktool"
	"github.com/signoff-go/signoff/internal/lazy"
)

var claude = &Agent{
	Name: "claude", title: "Claude Code",
	events: []eventType{{"PreToolUse", before}, {"PostToolUse", after}, {"PostToolUseFailure", after}},
	tools: map[string]mapping{
		"Bash":         {hooktool.Shell, same("command"), []string{"timeout", "run_in_background"}},
		"Read":         {hooktool.Read, names{"file_path": "path"}, []string{"offset", "limit", "pages", "allow_large"}},
		"Glob":         {hooktool.List, same("path", "pattern"), nil},
		"Grep":         {hooktool.Search, same("path", "pattern"), strings.Fields("glob output_mode -A -B -C context -n -i -o type head_limit offset multiline")},
		"Write":        {hooktool.Write, names{"file_path": "path", "content": "content"}, nil},
		"Edit":         {hooktool.Edit, names{"file_path": "path", "old_string": "old_string", "new_string": "new_string", "replace_all": "replace_all"}, nil},
		"NotebookEdit": {hooktool.Edit, names{"notebook_path": "path", "new_source": "new_string"}, []string{"cell_id", "cell_type", "edit_mode"}},
		"WebFetch":     {hooktool.Fetch, same("url", "prompt"), []string{"offset"}},
	},
	translate: func(e *event) (*draft, error) {
		if e.Tool == "Monitor" && e.Input.has("command") {
			return mapping{hooktool.Shell, same("command"), []string{"timeout_ms"}}.draft(e.Input), nil
		}
		return prefixedMCPCall(e), nil
	},
	bookkeeping: []string{
		"TodoWrite", "TaskCreate", "TaskGet", "TaskUpdate", "TaskList", "TaskOutput", "EnterPlanMode", "ExitPlanMode", "AskUserQuestion", "ToolSearch",
	},
	project: func(*event) string { return os.Getenv("CLAUDE_PROJECT_DIR") },
	answer:  answerClaude,
	outcome: claudeOutcome,
	settings: settings{
		folder: ".claude", folderVariable: "CLAUDE_CONFIG_DIR", file: "settings.json", projectFile: "settings.local.json",
		managed: []string{"/etc/claude-code/managed-settings.json", "/Library/Application Support/ClaudeCode/managed-settings.json"},
		unit:    time.Second, defaultTimeout: 10 * time.Minute,
		extras: []member{{"onFailure", "block"}, {"statusMessage", waitingMessage}},
		blocks: claudeBlocks,
		needs:  "Restart Claude Code. It runs no hook under --bare.",
	},
}

// prefixedMCPCall returns nil unless the tool is named mcp__SERVER__TOOL.
func prefixedMCPCall(e *event) *draft {
	name, isMCP := strings.CutPrefix(e.Tool, "mcp__")
	server, tool, hasServer := strings.Cut(name, "__")
	if !isMCP || !hasServer {
		return nil
	}
	return mcpCall(server, tool, e.Input)
}

// specific wraps an answer as Claude Code and Codex take it.
func specific(e *event, fields map[string]any) any {
	fields["hookEventName"] = e.Name
	return map[string]any{"hookSpecificOutput": fields}
}

func answerClaude(e *event, v verdict) any {
	switch {
	case v.block != "":
		return specific(e, map[string]any{"permissionDecision": "deny", "permissionDecisionReason": v.block})
	case v.input != nil:
		return specific(e, map[string]any{"permissionDecision": "allow", "updatedInput": v.input})
	case v.approved:
		return specific(e, map[string]any{"permissionDecision": "allow"})
	case v.remark != "":
		return specific(e, map[string]any{"additionalContext": v.remark})
	}
	return nil
}

// claudeExit matches the line that comes before the output of a command that failed.
var claudeExit = lazy.Regexp(`^Exit code (\d+)\b`)

func claudeOutcome(e *event, _ string) outcome {
	response := objectOf(e.Response)
	goesOn := e.Tool == "Monitor" || e.Input.isTrue("run_in_background") || response.has("backgroundTaskId")
	switch {
	case e.All.isTrue("is_interrupt") || response.isTrue("interrupted"):
		return outcome{}
	case e.Name == "PostToolUseFailure":
		if m := claudeExit().FindStringSubmatch(e.All.text("error")); m != nil {
			return exited(m[1])
		}
		return outcome{failure: failedText}
	}
	return outcome{succeeded: !goesOn}
}

func claudeBlocks(content object, _ []string) string {
	for _, key := range []string{"disableAllHooks", "allowManagedHooksOnly"} {
		if content.isTrue(key) {
			return key
		}
	}
	return ""
}
