//go:build unix

package hook

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/signoff-go/signoff/internal/hooktool"
	"github.com/signoff-go/signoff/ledger"
)

func TestOneSetOfNames(t *testing.T) {
	b := newBench(t, "")
	p, update := b.project, envelope("*** Update File: a.txt", "@@", "-one", "+two")
	const (
		shell = `shell {"command":"ls"}`
		read  = `read_file {"path":"a.txt"}`
		write = `write_file {"content":"new\n","path":"b.txt"}`
		edit  = `edit_file {"new_string":"two","old_string":"one","path":"a.txt","replace_all":true}`
		patch = `patch_file {"patch":"*** Begin Patch\n*** Update File: a.txt\n@@\n-one\n+two\n*** End Patch\n"}`
		fetch = `fetch {"prompt":"sum up","url":"https://example.com/a"}`
		mcp   = `shop__refund {"order":9007199254740993}`
	)
	order := fields{"order": int64(9007199254740993)}
	for _, c := range []struct {
		agent *Agent
		event fields
		want  string
	}{
		{claude, b.event(claude, "Bash", fields{"command": "ls", "description": "List", "timeout": 5}), shell},
		{claude, b.event(claude, "Monitor", fields{"command": "ls", "timeout_ms": 5}), shell},
		{codex, b.event(codex, "Bash", fields{"command": "ls"}), shell},
		{gemini, b.event(gemini, "run_shell_command", fields{"command": "ls", "dir_path": "secrets"}), shell},
		{cursor, b.event(cursor, "Shell", fields{"command": "ls", "working_directory": p}), shell},
		{claude, b.event(claude, "Read", fields{"file_path": p + "/a.txt", "limit": 5}), read},
		{codex, b.event(codex, "view_image", fields{"path": "secrets/../a.txt"}), read},
		{gemini, b.event(gemini, "read_file", fields{"file_path": "./a.txt"}), read},
		{cursor, b.event(cursor, "Read", fields{"file_path": p + "/a.txt"}), read},
		{claude, b.event(claude, "Grep", fields{"pattern": "x", "-i": true}), `search_files {"path":".","pattern":"x"}`},
		{gemini, b.event(gemini, "list_directory", fields{"dir_path": "secrets"}), `list_files {"path":"secrets/"}`},
		{claude, b.event(claude, "Write", fields{"file_path": p + "/b.txt", "content": "new\n"}), write},
		{gemini, b.event(gemini, "write_file", fields{"file_path": "b.txt", "content": "new\n"}), write},
		{cursor, b.event(cursor, "Write", fields{"path": "b.txt", "contents": "new\n"}), write},
		{claude, b.event(claude, "Edit", fields{"file_path": p + "/a.txt", "old_string": "one", "new_string": "two", "replace_all": true}), edit},
		{gemini, b.event(gemini, "replace", fields{"file_path": "a.txt", "old_string": "one", "new_string": "two", "allow_multiple": true, "instruction": "Count"}), edit},
		{codex, b.event(codex, "apply_patch", fields{"command": strings.Replace(update, "a.txt", p+"/a.txt", 1)}), patch},
		{codex, b.event(codex, "Bash", fields{"command": "apply_patch <<EOF\n" + update + "EOF"}), patch},
		{claude, b.event(claude, "WebFetch", fields{"url": "https://example.com/a", "prompt": "sum up"}), fetch},
		{gemini, b.event(gemini, "web_fetch", fields{"prompt": "sum https://example.com/a up"}), fetch},
		{claude, b.event(claude, "mcp__shop__refund", order), mcp},
		{codex, b.event(codex, "mcp__shop__refund", order), mcp},
		{gemini, b.event(gemini, "mcp_shop_refund", order, fields{"mcp_context": fields{"server_name": "shop", "tool_name": "refund"}}), mcp},
		{cursor, b.event(cursor, "MCP:refund", nil, fields{"tool_input": `{"order": 1}`}), `mcp__refund {"order":1}`},
		{claude, b.event(claude, "WebSearch", fields{"query": "x"}), `claude__WebSearch {"query":"x"}`},
		{claude, b.event(claude, "mcp__claude__WebSearch", fields{}), `mcp_claude__WebSearch {}`},
		{cursor, b.event(cursor, "Write", fields{"target": "b.txt"}), `cursor__Write {"target":"b.txt"}`},
	} {
		answer := b.send(c.agent, c.event)
		got := b.last()
		b.equal(c.agent.Name+" "+answer.Stderr, got.Tool+" "+string(got.Args), c.want)
		b.equal("names", got.Agent+" "+got.CallerAgent+" "+got.CallerConversation, "hook "+c.agent.Name+" session")
		if isRead := hooktool.Reads(got.Tool); isRead != (got.State == ledger.HandedOver) {
			t.Errorf("with no rule, %s is %s", c.want, got.State)
		}
		if c.want == edit || c.want == patch {
			b.contains("preview", got.Preview, "--- a/a.txt\n+++ b/a.txt\n@@ -1,1 +1,1 @@\n-one\n+two\n")
		}
		if got.State == ledger.Pending {
			b.must(b.ledger.Cancel(t.Context(), got.Run, "ann"))
		}
	}
	b.equal("folder", b.calls()[3].Data["folder"], p+"/secrets")
}

func TestAnswers(t *testing.T) {
	const rules = `
- {tool: shell, when: "argv[0] == 'ls'", then: allow}
- {tool: shell, when: "argv[0] == 'rm'", then: deny, reason: No.}`
	const why = `"A rule of signoff's denies this call, and it did not run: No."`
	const specific = `{"hookSpecificOutput":{"hookEventName":"PreToolUse",`
	for _, c := range []struct {
		agent                         *Agent
		tool, allowed, denied, edited string
	}{
		{
			claude, "Bash", specific + `"permissionDecision":"allow"}}`, specific + `"permissionDecision":"deny","permissionDecisionReason":` + why + `}}`,
			specific + `"permissionDecision":"allow","updatedInput":{"command":"make test","description":"Build"}}}`,
		},
		{
			codex, "Bash", "", specific + `"permissionDecision":"deny","permissionDecisionReason":` + why + `}}`,
			specific + `"permissionDecision":"allow","updatedInput":{"command":"make test","description":"Build"}}}`,
		},
		{
			gemini, "run_shell_command", "", `{"decision":"deny","reason":` + why + `}`,
			`{"hookSpecificOutput":{"hookEventName":"BeforeTool","tool_input":{"command":"make test","description":"Build"}}}`,
		},
		{
			cursor, "Shell", `{"permission":"allow"}`, `{"agent_message":` + why + `,"permission":"deny","user_message":` + why + `}`,
			`{"permission":"allow","updated_input":{"command":"make test","description":"Build"}}`,
		},
	} {
		t.Run(c.agent.Name, func(t *testing.T) {
			b := newBench(t, rules)
			event := func(command string) fields {
				return b.event(c.agent, c.tool, fields{"command": command, "description": "Build"})
			}
			b.equal("allowed", strings.TrimSpace(b.send(c.agent, event("ls")).Stdout), c.allowed)
			b.equal("denied", strings.TrimSpace(b.send(c.agent, event("rm a")).Stdout), c.denied)
			b.equal("edited", strings.TrimSpace(b.approved(c.agent, event("make"), `{"command":"make test"}`).Stdout), c.edited)
		})
	}
}

func TestWhatNobodyApprovedIsLeftToTheAgent(t *testing.T) {
	b := newBench(t, "")
	b.equal("a read", b.send(claude, b.event(claude, "Read", fields{"file_path": "a.txt"})), Answer{})
	b.equal("a to-do list", b.send(claude, b.event(claude, "TodoWrite", fields{"todos": []any{}})), Answer{})
	b.equal("calls", len(b.calls()), 1)
}

func TestOutcomes(t *testing.T) {
	output := func(text string) fields {
		return fields{"tool_response": fields{"llmContent": "<untrusted_context>\nOutput: " + text + "\n</untrusted_context>"}}
	}
	ls := fields{"command": "ls"}
	overGates(t, `- {tool: "*", then: allow}`, func(b *bench) {
		for _, c := range []struct {
			agent *Agent
			tool  string
			input fields
			name  string
			after fields
			want  ledger.State
		}{
			{claude, "Bash", ls, "PostToolUse", nil, ledger.Succeeded},
			{claude, "Bash", ls, "PostToolUse", fields{"tool_response": fields{"backgroundTaskId": "b1"}}, ledger.HandedOver},
			{claude, "Bash", ls, "PostToolUseFailure", fields{"error": "Exit code 2"}, ledger.Failed},
			{claude, "Bash", ls, "PostToolUseFailure", fields{"error": "Stopped", "is_interrupt": true}, ledger.HandedOver},
			{codex, "Bash", ls, "PostToolUse", fields{"tool_response": ""}, ledger.HandedOver},
			{codex, "apply_patch", fields{"command": envelope("*** Delete File: a.txt")}, "PostToolUse", nil, ledger.Succeeded},
			{codex, "mcp__shop__refund", fields{}, "PostToolUse", fields{"tool_response": fields{"isError": true}}, ledger.Failed},
			{gemini, "run_shell_command", ls, "AfterTool", output("Exit Code: 1\na\nProcess Group PGID: 7"), ledger.Succeeded},
			{gemini, "run_shell_command", ls, "AfterTool", output("a\nExit Code: 2\nProcess Group PGID: 7"), ledger.Failed},
			{gemini, "run_shell_command", ls, "AfterTool", output("a\nSignal: 9\nProcess Group PGID: 7"), ledger.HandedOver},
			{gemini, "run_shell_command", ls, "AfterTool", output("Command moved to background"), ledger.HandedOver},
			{gemini, "read_file", fields{"file_path": "z"}, "AfterTool", fields{"tool_response": fields{"error": fields{"message": "Not found"}}}, ledger.Failed},
			{cursor, "Shell", ls, "postToolUse", nil, ledger.HandedOver},
			{cursor, "Read", fields{"path": "a.txt"}, "postToolUse", nil, ledger.Succeeded},
			{cursor, "Shell", ls, "postToolUseFailure", fields{"error_message": "Denied"}, ledger.Failed},
		} {
			e := b.event(c.agent, c.tool, c.input)
			b.want("ran", c.agent, e)
			b.equal("before", b.last().State, ledger.HandedOver)
			answer := b.send(c.agent, with(e, c.after, fields{"hook_event_name": c.name}))
			if got := b.last().State; got != c.want || answer.Status != 0 {
				b.Errorf("%s %s %v: got %s and %+v, want %s", c.agent.Name, c.name, c.after, got, answer, c.want)
			}
		}
	})
}

func TestAFailuresOutputStaysOutOfTheLedger(t *testing.T) {
	overGates(t, `- {tool: "*", then: allow}`, func(b *bench) {
		recorded := func(a *Agent, e, after fields) string {
			b.want("ran", a, e)
			b.send(a, with(e, after, fields{"hook_event_name": a.events[len(a.events)-1].name}))
			return b.last().Result
		}
		const output = "PASSWORD=hunter2"
		b.equal("a command", recorded(claude, b.bash("cat .env nothing"), fields{"error": "Exit code 1\n" + output}), "The agent reported exit status 1.")
		for _, got := range []string{
			recorded(claude, b.event(claude, "mcp__db__query", fields{}), fields{"error": output}),
			recorded(gemini, b.event(gemini, "read_file", fields{"file_path": "a.txt"}), fields{"tool_response": fields{"error": fields{"message": output}}}),
			recorded(cursor, b.event(cursor, "Shell", fields{"command": "ls"}), fields{"error_message": output}),
		} {
			b.equal("any other failure", got, "The agent reported a failure.")
		}
	})
}

func TestAnEditThatCannotBePassedOnBlocks(t *testing.T) {
	overGates(t, "", func(b *bench) {
		fetch := b.event(gemini, "web_fetch", fields{"prompt": "read https://example.com/a"})
		b.contains("one address", b.approved(gemini, fetch, `{"url":"https://example.com/b"}`).Stdout, `"prompt":" https://example.com/b"`)
		answer := b.approved(gemini, fetch, `{"url":"https://example.com/b","prompt":"and https://example.com/c"}`)
		b.contains("two addresses", answer.Stdout, `{"decision":"deny","reason":"This call did not run. An approver changed its arguments to`)
		b.equal("state", b.last().State, ledger.Failed)

		b.link("inside", "secrets")
		write := b.event(claude, "Write", fields{"file_path": "b.txt", "content": "x"})
		b.contains("a path that rules did not see", b.approved(claude, write, `{"path":"inside/key","content":"x"}`).Stdout, `"deny"`)
		notebook := b.event(claude, "NotebookEdit", fields{"notebook_path": "n.ipynb", "new_source": "x"})
		b.contains("an argument that it lacks", b.approved(claude, notebook, `{"path":"n.ipynb","new_string":"x","old_string":"y"}`).Stdout, `"deny"`)
	})
}

func TestCodexIsSparedItsPromptOnlyForWhatWasShown(t *testing.T) {
	b := newBench(t, "")
	prompt := func(e fields) string {
		return b.send(codex, with(e, fields{"hook_event_name": "PermissionRequest", "tool_use_id": ""})).Stdout
	}
	patch := b.event(codex, "apply_patch", fields{"command": envelope("*** Delete File: a.txt")})
	b.equal("before its approval", prompt(patch), "")
	b.approved(codex, patch, "")
	b.equal("after it", prompt(patch), `{"hookSpecificOutput":{"decision":{"behavior":"allow"},"hookEventName":"PermissionRequest"}}`+"\n")
	b.equal("again", prompt(patch), "")
	command := b.event(codex, "Bash", fields{"command": "make"})
	b.approved(codex, command, "")
	b.equal("a command that would leave the sandbox", prompt(command), "")
}

func TestOthersThatLoadClaudesSettings(t *testing.T) {
	b := newBench(t, "")
	fromCursor := b.event(cursor, "Shell", fields{"command": "make"})
	b.contains("Cursor", b.send(claude, fromCursor).Stdout, `"permission":"deny"`)
	b.equal("label", b.last().CallerAgent, "cursor")
	_, err := cursor.Install(b.home+"/.cursor/hooks.json", Installation{Program: "/bin/signoff"})
	b.must(err)
	b.want("ran", claude, b.event(cursor, "Shell", fields{"command": "make test"}))
	b.equal("calls once Cursor has its own entry", len(b.calls()), 1)

	fromCopilot := with(b.bash("ls"), fields{"tool_use_id": "", "timestamp": "2026-01-01T00:00:00Z"})
	answer := b.send(claude, fromCopilot)
	b.equal("Copilot", answer.Status, statusBlock)
	b.contains("Copilot", answer.Stdout, `{"permissionDecision":"deny"`)
	b.want("failed", claude, b.event(gemini, "run_shell_command", fields{"command": "ls"}))
	b.want("failed", gemini, b.bash("ls"))
	b.want("failed", codex, b.bash("ls"))
}

func TestMessages(t *testing.T) {
	b := newBench(t, "")
	for name, transcript := range map[string]string{
		"claude": `{"type":"user","message":{"role":"user","content":"Tidy up."}}
{"type":"user","isMeta":true,"message":{"role":"user","content":"Caveat"}}
{"type":"assistant","message":{"role":"assistant","content":[{"type":"text","text":"I will."}]}}
{"type":"user","message":{"role":"user","content":[{"type":"tool_result","tool_use_id":"t","content":"a secret"}]}}`,
		"codex": `{"type":"response_item","payload":{"type":"message","role":"user","content":[{"type":"input_text","text":"<environment_context>"}]}}
{"type":"response_item","payload":{"type":"message","role":"user","content":[{"type":"input_text","text":"Tidy up."}]}}
{"type":"response_item","payload":{"type":"message","role":"assistant","content":[{"type":"output_text","text":"I will."}]}}`,
		"gemini": `{"type":"user","content":[{"text":"Tidy up."}]}
{"type":"gemini","content":"I will."}
{"type":"gemini","content":"half writ`,
	} {
		b.put(name, transcript)
		got := messagesOf(&event{Transcript: absolute(b.project, name), Input: objectOf([]byte(`{"description":"Clean"}`))})
		b.equal(name, string(encode(got)), `[{"role":"user","text":"Tidy up."},{"role":"assistant","text":"I will."},{"role":"assistant","text":"Clean"}]`)
	}
}

// SIGNOFF_HOOK_INPUTS names a folder of events that the real agents wrote, as AGENT-before-….json.
func TestRecordedEvents(t *testing.T) {
	recorded, _ := filepath.Glob(filepath.Join(os.Getenv("SIGNOFF_HOOK_INPUTS"), "*-before-*.json"))
	if len(recorded) == 0 {
		t.Skip("SIGNOFF_HOOK_INPUTS names no folder of recorded events")
	}
	b := newBench(t, "")
	for _, path := range recorded {
		data, err := os.ReadFile(path)
		b.must(err)
		name, _, _ := strings.Cut(filepath.Base(path), "-")
		agent, err := Find(name)
		b.must(err)
		answer := Hook{Agent: agent, Open: b.open}.Answer(t.Context(), strings.NewReader(strings.ReplaceAll(string(data), "/project", b.project)))
		if c := b.last(); answer.Status != 0 || strings.HasPrefix(c.Tool, name) || c.Data["must_ask"] != "" {
			t.Errorf("%s became %s %s %v: %+v", path, c.Tool, c.Args, c.Data, answer)
		}
	}
}
