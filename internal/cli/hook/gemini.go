package hook

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/go-json-experiment/json"

	"github.com/signoff-go/signoff/internal/hooktool"
	"github.com/signoff-go/signoff/internal/lazy"
)

var gemini = &Agent{
	Name: "gemini", title: "Gemini CLI",
	events: []eventType{{"BeforeTool", before}, {"AfterTool", after}},
	tools: map[string]mapping{
		"run_shell_command": {hooktool.Shell, names{"command": "command", "dir_path": folderArg}, []string{"is_background", "delay_ms"}},
		"read_file":         {hooktool.Read, names{"file_path": "path"}, []string{"start_line", "end_line", "offset", "limit"}},
		"list_directory":    {hooktool.List, names{"dir_path": "path"}, []string{"ignore", "file_filtering_options"}},
		"glob":              {hooktool.List, names{"dir_path": "path", "pattern": "pattern"}, []string{"case_sensitive", "respect_git_ignore", "respect_gemini_ignore"}},
		"grep_search": {hooktool.Search, names{"dir_path": "path", "pattern": "pattern"}, strings.Fields(
			"include_pattern exclude_pattern names_only case_sensitive fixed_strings context after before no_ignore max_matches_per_file total_max_matches")},
		"write_file": {hooktool.Write, names{"file_path": "path", "content": "content"}, nil},
		"replace":    {hooktool.Edit, names{"file_path": "path", "old_string": "old_string", "new_string": "new_string", "allow_multiple": "replace_all"}, nil},
	},
	translate: func(e *event) (*draft, error) {
		if server := objectOf(e.All["mcp_context"]); server != nil {
			return mcpCall(server.text("server_name"), server.text("tool_name"), e.Input), nil
		}
		if e.Tool == "web_fetch" {
			return geminiFetch(e.Input)
		}
		return nil, nil
	},
	bookkeeping: []string{
		"write_todos", "ask_user", "enter_plan_mode", "exit_plan_mode", "update_topic", "get_internal_docs", "complete_task",
		"list_background_processes", "read_background_output",
		"tracker_create_task", "tracker_update_task", "tracker_get_task", "tracker_list_tasks", "tracker_add_dependency", "tracker_visualize",
	},
	checkPath: checkGeminiPath,
	project:   func(*event) string { return "" },
	answer:    answerGemini,
	outcome:   geminiOutcome,
	settings: settings{
		folder: ".gemini", homeVariable: "GEMINI_CLI_HOME", file: "settings.json", others: []string{"trustedFolders.json", "trusted_hooks.json", ".env"},
		managed: []string{"/etc/gemini-cli/settings.json", "/etc/gemini-cli/system-defaults.json", "/Library/Application Support/GeminiCli/settings.json"},
		unit:    time.Millisecond, defaultTimeout: time.Minute,
		blocks: geminiBlocks, takesComments: true,
		needs: "Restart Gemini CLI. It runs no hook under --acp, and still shows its own prompts.",
	},
}

// geminiFetch takes the address out of a prompt, in which Gemini fetches every word that is one.
func geminiFetch(input object) (*draft, error) {
	if input.has("url") && !input.has("prompt") {
		return mapping{hooktool.Fetch, same("url"), nil}.draft(input), nil
	}
	isAddress := func(word string) bool { return strings.Contains(word, "://") }
	prompt := input.text("prompt")
	words := strings.FieldsFunc(prompt, isSpaceInJavaScript)
	if strings.Count(prompt, "://") != 1 {
		return nil, errors.New("signoff judges one address at a time; give web_fetch a prompt with exactly one")
	}
	d := mapping{hooktool.Fetch, same("prompt"), nil}.draft(input)
	d.args.set("url", words[slices.IndexFunc(words, isAddress)])
	d.args.set("prompt", strings.Join(slices.DeleteFunc(words, isAddress), " "))
	d.restore = func(args object) object {
		edited := maps.Clone(input)
		edited.set("prompt", args.text("prompt")+" "+args.text("url"))
		return edited
	}
	return d, nil
}

// respeltByGemini matches the paths that Gemini decodes, or takes for a mention of another.
var respeltByGemini = lazy.Regexp(`^@|^file:|%[0-9a-fA-F]{2}`)

func checkGeminiPath(path string) error {
	if respeltByGemini().MatchString(path) {
		return fmt.Errorf("signoff cannot tell which file %.200q is; give its absolute path, with no %% escapes", path)
	}
	return nil
}

func answerGemini(e *event, v verdict) any {
	switch {
	case v.block != "":
		return map[string]string{"decision": "deny", "reason": v.block}
	case v.input != nil:
		return specific(e, map[string]any{"tool_input": v.input})
	case v.remark != "":
		return specific(e, map[string]any{"additionalContext": v.remark})
	}
	return nil
}

// geminiEnding matches the lines that follow the output of a command that has ended.
var geminiEnding = lazy.Regexp(`(\nError: .*)?(\nExit Code: \d+)?(\nSignal: .*)?(\nBackground PIDs: .*)?\nProcess Group PGID: \d+(?:\n</untrusted_context>)?\s*$`)

func geminiOutcome(e *event, tool string) outcome {
	response := objectOf(e.Response)
	if response.has("error") {
		return outcome{failure: failedText}
	}
	if tool != hooktool.Shell {
		return outcome{succeeded: response != nil}
	}
	m := geminiEnding().FindStringSubmatch(response.text("llmContent"))
	if m == nil {
		return outcome{}
	}
	problem, status, signal, background := m[1], m[2], m[3], m[4]
	switch {
	case signal != "":
		return outcome{}
	case status != "":
		return exited(strings.TrimPrefix(status, "\nExit Code: "))
	}
	return outcome{succeeded: problem+background == ""}
}

func geminiBlocks(content object, commands []string) string {
	config := objectOf(content["hooksConfig"])
	var disabled []string
	_ = json.Unmarshal(config["disabled"], &disabled)
	switch {
	case string(config["enabled"]) == "false":
		return "hooksConfig.enabled"
	case slices.ContainsFunc(commands, func(command string) bool { return slices.Contains(disabled, command) }):
		return "hooksConfig.disabled"
	}
	return ""
}
