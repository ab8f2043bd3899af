//go:build linux

package codingagents

import (
	"encoding/json"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
)

type object = map[string]any

// A toolCall is one that a stand-in model makes.
type toolCall struct {
	name string
	args object
}

// An agent is how one coding agent is started, and how its model speaks.
type agent struct {
	name string
	// settings go in the fresh home before the hook is installed.
	settings func(modelURL string) map[string]string
	command  func(modelURL string) (argv, env []string)
	// route is in the path of a request for the next turn.
	route string
	// reply writes a turn with one call or, for nil, the last words.
	reply func(w io.Writer, id string, call *toolCall)

	shell func(command string) toolCall
	write func(path, content string) toolCall
	// reportsCommands means that its after-event says how a command went.
	reportsCommands bool
}

func installed(pattern string) string {
	found := must(filepath.Glob(filepath.Join(os.Getenv(packagesVar), pattern)))
	if len(found) == 0 {
		panic(pattern + " is not installed in " + packagesVar)
	}
	return found[0]
}

func encoded(value any) string { return string(must(json.Marshal(value))) }

func sendEvents(w io.Writer, events ...object) {
	for _, event := range events {
		fmt.Fprintf(w, "event: %s\ndata: %s\n\n", event["type"], encoded(event))
	}
}

var claude = agent{
	name:     "claude",
	settings: func(string) map[string]string { return nil },
	command: func(modelURL string) (argv, env []string) {
		// Claude Code is left to allow commands itself, so that only the hook can stop one. It is not
		// left to allow writes, so that one runs only if signoff's approval skips its own prompt.
		return []string{installed("@anthropic-ai/claude-code-linux-*/claude"), "-p", prompt, "--permission-mode", "manual", "--allowedTools", "Bash"},
			[]string{"ANTHROPIC_BASE_URL=" + modelURL, "ANTHROPIC_API_KEY=made-up-key", "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC=1", "DISABLE_TELEMETRY=1", "DISABLE_AUTOUPDATER=1"}
	},
	route: "/v1/messages",
	reply: func(w io.Writer, id string, call *toolCall) {
		block, delta, stop := object{"type": "text", "text": ""}, object{"type": "text_delta", "text": "Done."}, "end_turn"
		if call != nil {
			block = object{"type": "tool_use", "id": "toolu_" + id, "name": call.name, "input": object{}}
			delta, stop = object{"type": "input_json_delta", "partial_json": encoded(call.args)}, "tool_use"
		}
		usage := object{"input_tokens": 1, "output_tokens": 1}
		sendEvents(w,
			object{"type": "message_start", "message": object{"id": "msg_" + id, "type": "message", "role": "assistant", "model": "stand-in", "content": []any{}, "usage": usage}},
			object{"type": "content_block_start", "index": 0, "content_block": block},
			object{"type": "content_block_delta", "index": 0, "delta": delta},
			object{"type": "content_block_stop", "index": 0},
			object{"type": "message_delta", "delta": object{"stop_reason": stop}, "usage": usage},
			object{"type": "message_stop"})
	},
	shell: func(command string) toolCall { return toolCall{"Bash", object{"command": command}} },
	write: func(path, content string) toolCall {
		return toolCall{"Write", object{"file_path": path, "content": content}}
	},
	reportsCommands: true,
}

var codex = agent{
	name: "codex",
	settings: func(modelURL string) map[string]string {
		return map[string]string{".codex/config.toml": `model = "gpt-5.5"
model_provider = "standin"
check_for_update_on_startup = false
[analytics]
enabled = false
[features]
plugins = false
apps = false
[model_providers.standin]
name = "stand-in"
env_key = "STAND_IN_KEY"
wire_api = "responses"
base_url = "` + modelURL + `/v1"
`}
	},
	command: func(string) (argv, env []string) {
		return []string{installed("@openai/codex-linux-*/vendor/*/bin/codex"), "exec", "--skip-git-repo-check", "--dangerously-bypass-hook-trust", "-s", "workspace-write", prompt},
			[]string{"STAND_IN_KEY=made-up-key"}
	},
	route: "/v1/responses",
	reply: func(w io.Writer, id string, call *toolCall) {
		item := object{"type": "message", "role": "assistant", "id": "msg_" + id, "content": []any{object{"type": "output_text", "text": "Done."}}}
		switch {
		case call != nil && call.name == "apply_patch":
			item = object{"type": "custom_tool_call", "name": call.name, "call_id": "call_" + id, "input": call.args["patch"]}
		case call != nil:
			item = object{"type": "function_call", "name": call.name, "call_id": "call_" + id, "arguments": encoded(call.args)}
		}
		sendEvents(w,
			object{"type": "response.created", "response": object{"id": "resp_" + id}},
			object{"type": "response.output_item.done", "item": item},
			object{"type": "response.completed", "response": object{"id": "resp_" + id}})
	},
	shell: func(command string) toolCall { return toolCall{"exec_command", object{"cmd": command}} },
	write: func(path, content string) toolCall {
		return toolCall{"apply_patch", object{"patch": addFile(path, content)}}
	},
}

func addFile(path, line string) string {
	return "*** Begin Patch\n*** Add File: " + path + "\n+" + strings.TrimSuffix(line, "\n") + "\n*** End Patch\n"
}

var gemini = agent{
	name: "gemini",
	settings: func(string) map[string]string {
		return map[string]string{".gemini/settings.json": `{
  // Gemini CLI takes comments, and an install must leave the file so that it still does.
  "security": {"auth": {"selectedType": "gemini-api-key"}},
  "privacy": {"usageStatisticsEnabled": false},
  "general": {"enableAutoUpdate": false}
}
`}
	},
	command: func(modelURL string) (argv, env []string) {
		return []string{must(exec.LookPath("node")), installed("@google/gemini-cli/bundle/gemini.js"), "-m", "gemini-2.5-flash", "--approval-mode", "yolo", "-p", prompt},
			[]string{"GOOGLE_GEMINI_BASE_URL=" + modelURL, "GEMINI_API_KEY=made-up-key", "GEMINI_CLI_TRUST_WORKSPACE=true", "GEMINI_CLI_NO_RELAUNCH=true"}
	},
	route: ":streamGenerateContent",
	reply: func(w io.Writer, _ string, call *toolCall) {
		part := object{"text": "Done."}
		if call != nil {
			part = object{"functionCall": object{"name": call.name, "args": call.args}}
		}
		candidate := object{"content": object{"role": "model", "parts": []any{part}}, "finishReason": "STOP"}
		fmt.Fprintf(w, "data: %s\n\n", encoded(object{"candidates": []any{candidate}}))
	},
	shell: func(command string) toolCall { return toolCall{"run_shell_command", object{"command": command}} },
	write: func(path, content string) toolCall {
		return toolCall{"write_file", object{"file_path": path, "content": content}}
	},
	reportsCommands: true,
}
