package config

import (
	"fmt"
	"strings"
	"testing"
)

func TestMistakes(t *testing.T) {
	agent := func(lines ...string) string {
		return "tools: {refund: {command: [cat]}, mail: {command: [cat]}}\nagents:\n  a:\n    " + strings.Join(lines, "\n    ")
	}
	tool := func(lines ...string) string { return withTool("\n    " + strings.Join(lines, "\n    ")) }
	command := func(line string) string { return tool("command: [cat]", line) }
	params := func(line string) string { return tool("command: [cat]", "parameters:", "  "+line) }
	server := func(lines ...string) string { return "mcp:\n  fs:\n    " + strings.Join(lines, "\n    ") }
	local := func(line string) string { return server("command: [cat]", line) }
	hosted := func(agent string) string {
		return server("url: https://mcp.example", "hosted: true") + "\nagents: {a: " + agent + "}"
	}

	bomb := "a0: &a0 [x, x, x, x, x, x, x, x, x, x]\n"
	for i := 1; i < 30; i++ {
		bomb += fmt.Sprintf("a%d: &a%d [%s]\n", i, i, strings.Repeat(fmt.Sprintf("*a%d,", i-1), 10))
	}

	// want is how the message starts, after the path; DIR is the file's folder.
	tests := []struct{ name, file, want string }{
		{"not a mapping", "- a", "1: the file must be a mapping, not a list"},
		{"near key", "\nagnets: {}", `2: unknown key "agnets" in the file; did you mean "agents"?`},
		{"far key", "version: 1", `1: unknown key "version" in the file; use one of agents, app, budgets, hook, lease, mcp, mcpServers, model_prices, notify, rules, servers, signin, tools`},
		{"key in capitals", "APP: x", `1: unknown key "APP" in the file; did you mean "app"?`},
		{"repeated key", "app: a\n\napp: b", `3: the key "app" is already on line 1`},
		{"two documents", "app: a\n---\napp: b", "2: a second YAML document starts here"},
		{"empty app", `app: " "`, "1: app is empty"},
		{"app as number", "app: 5", "1: app must be text, not a number; put it in quotes"},
		{"agents as list", "agents:\n  - a", "1: agents must be a mapping, not a list"},
		{"Latin-1", "app: a\n# caf\xe9\n", "2: the file is not UTF-8 text"},
		{"tab", "agents:\n\ta: {}", "2: a tab is used for indentation"},
		{"tab after spaces", "agents:\n  a: b\n\tc: d", "3: a tab is used for indentation; indent with spaces"},
		{"fence", "```yaml\napp: a\n```", "1: this line is a Markdown code fence"},
		{"no-break space", "app:\u00a0a\nlease: 1s", "1: a no-break space follows the colon"},
		{"colon in text", "app: a: b", "1: a colon is out of place"},
		{"open quote", "app: \"a\nlease: 1s\n", "1: a quote opens here and never closes"},
		{"bad indentation", "agents:\n  a: 1\n b: 2", "3: this line does not fit those above it"},
		{"backslash", `app: "C:\dir"`, "1: a backslash in double quotes"},
		{"half a character", `{"app": "\ud83d"}`, `1: a \u escape is not a whole character`},
		{"bare variable", command("env: {A: ${B}}"), `5: did not find expected ',' or '}' for the bracket on line 5; close it, and put values such as "${VAR}" in quotes`},
		{"bare glob", agent("tools: [*]"), "4: * starts an alias"},
		{"tag", "app: !env NAME", "1: YAML takes the ! that starts this value for a tag"},
		{"wrong tag", "agents: !!map x", "1: the YAML tag !!map is not supported"},
		{"list as key", "app: {{name}}", "1: a mapping is used as a key"},
		{"merged text", "<<: a", "1: << merges mappings, not text"},
		{"deep", "app: " + strings.Repeat("[", 100_000), "1: values are nested deeper than the limit of 64 levels"},
		{"cycle", "app: &a [*a]", "1: values are nested deeper than the limit of 64 levels; flatten them, and let no alias contain itself"},
		{"many aliases", bomb, "1: with its aliases expanded, the file passes the limit of 100000 values"},
		{"large aliases", "a: &a " + strings.Repeat("x", 1<<19) + "\nb: [" + strings.Repeat("*a,", 9) + "]", "2: with its aliases expanded"},
		{"large file", strings.Repeat("#", maxFileBytes+1), " the file is larger than the limit of 1 MiB"},

		{"bare number", "lease: 15", "1: lease has no unit; write it like 30s"},
		{"zero", "lease: 0s", "1: lease must be longer than zero"},
		{"negative", command("timeout: -1s"), "5: timeout must be longer than zero"},
		{"words", command("expires: 2 days"), `5: expires cannot be "2 days"`},
		{"overflow", command("expires: 300000d"), `5: expires cannot be "300000d"`},
		{"days after hours", command("expires: 1h2d"), `5: expires cannot be "1h2d"`},

		{"no model", agent("instructions: x"), `3: agent "a" has no model`},
		{"blank agent", `agents: {"": {model: test}}`, `1: "" cannot name an agent`},
		{"no provider", agent("model: gpt-5"), `4: unknown model "gpt-5"; write openai:NAME, openai-chat:NAME, anthropic:NAME, gemini:NAME, ollama:NAME, azure:NAME, azure-chat:NAME, vertex:NAME, bedrock:NAME, bedrock-chat:NAME, or test`},
		{"no region", agent("model: bedrock:m"), `4: Bedrock needs a region; add one, such as region: us-east-1`},
		{"no project", agent("model: vertex:m"), `4: Vertex AI needs a project; add its id, such as project: my-project`},
		{"no token", "agents: {a: {model: 'vertex:m', project: p}}", `1: Vertex AI needs a token; add token_command: [gcloud, auth, print-access-token]`},
		{"a needless region", "agents: {a: {model: 'openai:m', region: eu}}", `1: region does not apply to openai:m; remove it`},
		{"a key and a token", "agents: {a: {model: 'azure:m', api_key_env: A, token_env: B}}", `1: api_key_env and token_env both say how to sign in; keep one`},
		{"near provider", agent("model: opnai:x"), `4: unknown model "opnai:x"; did you mean "openai"?`},
		{"no model name", agent("model: openai"), "4: the model's name must follow the colon"},
		{"test of another tool", agent("model: test:mail", "tools: [refund]"), `4: the test model cannot call "mail"`},
		{"test with URL", agent("model: test", "base_url: http://x"), "5: base_url does not apply to the test model"},
		{"bad URL", agent("model: openai:x", "base_url: localhost:80"), "5: base_url is not an http or https URL"},
		{"bad expanded URL", agent("model: openai:x", "base_url: ${HIDDEN}"), "5: base_url does not expand to an http or https URL; check HIDDEN"},
		{"pasted key", agent("model: openai:x", "api_key_env: sk-hidden-value"), "5: api_key_env must name an environment variable"},
		{"near agent key", agent("max-turns: 1"), `4: unknown key "max-turns" in a; did you mean "max_turns"?`},
		{"no turns", agent("max_turns: 0"), "4: max_turns cannot be 0"},
		{"hot", agent("settings: {temperature: 3}"), "4: temperature cannot be 3; write a number from 0 to 2"},
		{"quoted number", agent(`settings: {top_p: "0,5"}`), "4: top_p must be a number"},
		{"near setting", agent("settings: {temprature: 1}"), `4: unknown key "temprature" in settings; did you mean "temperature"?`},
		{"extra as text", agent("settings: {extra: seed}"), "4: extra must be a mapping"},
		{"half a turn", agent("max_turns: 1.5"), "4: max_turns cannot be 1.5"},
		{"yes", agent("stream: yes"), "4: stream must be a boolean, not text; write true or false"},
		{"one tool", agent("tools: refund"), "4: tools must be a list, not text"},
		{"near tool", agent("model: test", "tools:", "- mail", "- refnud"), `7: no tool matches "refnud"; did you mean "refund"?`},
		{"idle glob", agent("model: test", `tools: ["fs_*"]`), `5: no tool matches "fs_*"; use one of refund, mail`},
		{"bad glob", agent("model: test", `tools: ["a["]`), `5: "a[" is not a valid glob`},
		{"no tools", "agents: {a: {model: test, tools: [x]}}", `1: no tool matches "x"; define it under`},

		{"tool name", "tools:\n  re fund: {command: [cat]}", `2: "re fund" cannot name a tool`},
		{"long tool name", "tools:\n  " + strings.Repeat("a", 65) + ": {command: [cat]}", `2: "` + strings.Repeat("a", 65) + `" cannot name a tool`},
		{"empty tool", withTool(""), `3: tool "t" does nothing`},
		{"empty approval", command("approval:"), "5: approval has no value; write always or never"},
		{"false approval", command("approval: false"), "5: approval must be a word, not a boolean; write always or never"},
		{"near approval", command("approval: nevr"), `5: approval cannot be "nevr"; did you mean "never"?`},
		{"command as text", tool("command: ./refund.sh --live"), "4: command must be a list, not text; no shell runs it, so write command: [./refund.sh, --live]"},
		{"pipeline", tool("command: cat | wc"), `4: command must be a list, not text; no shell runs it, so write command: [sh, -c, "cat | wc"]`},
		{"empty command", tool("command: []"), "4: command names no program"},
		{"nested command", tool("command: [echo, [a]]"), "4: an item of command is a list"},
		{"no comma", tool("command: [echo hi]"), `4: there is no program "echo hi"; put a comma`},
		{"absent program", tool("command: [./gone.sh]"), "4: there is no program DIR/gone.sh"},
		{"not on PATH", tool("command: [signoff-absent]"), `4: the program "signoff-absent" is not on PATH; install it`},
		{"no dot", tool("command: [refund.sh]"), `4: the program "refund.sh" is not on PATH; write ./refund.sh`},
		{"not executable", tool("command: [./notes.txt]"), "4: DIR/notes.txt is not executable"},
		{"folder as program", tool("command: [./scratch]"), "4: DIR/scratch is a folder"},
		{"variable as program", tool(`command: ["${HIDDEN}"]`), `4: there is no program "${HIDDEN}"; ${VAR} is not expanded`},
		{"env as list", command("env: [A=b]"), "5: env must be a mapping, not a list"},
		{"env with =", command("env: {KEY=hidden-value}"), "5: this entry of env does not start with a variable's name"},
		{"env without value", command("env: {A: }"), "5: A has no value"},
		{"env with a shell's expansion", command("env: {A: '${HIDDEN}${B%c}'}"), "5: A has a ${ that names no variable"},
		{"root on a command", command("root: scratch"), "5: root does not apply to a command"},

		{"near builtin", tool("builtin: file.read"), `4: unknown builtin "file.read"; did you mean "files.read"?`},
		{"no root", tool("builtin: files.read"), "3: files.read needs a root"},
		{"absent root", tool("builtin: files.list", "root: gone"), "5: root DIR/gone: no such file or directory; create the folder"},
		{"file as root", tool("builtin: files.list", "root: notes.txt"), "5: root DIR/notes.txt is a file"},
		{"both kinds", tool("builtin: sume.status", "command: [cat]"), "5: command does not apply to sume.status"},
		{"read_only builtin", tool("builtin: files.delete", "root: .", "read_only: true"), "6: read_only does not apply to files.delete"},
		{"dedupe on status", tool("builtin: sume.job_status", "dedupe: request"), "5: dedupe does not apply to sume.job_status"},
		{"other dedupe", tool("builtin: sume.start_video", "dedupe: true"), "5: dedupe can only be request"},
		{"status that asks", tool("builtin: sume.job_status", "approval: always"), "5: sume.job_status only reads, and cannot ask"},

		{"schema as text", command("parameters: x"), "5: parameters must be a mapping, not text"},
		{"schema of a list", params("type: array"), "6: parameters must describe an object"},
		{"setting outside settings", "agents:\n  a:\n    model: test\n    temperature: 0\n", "4: temperature is a setting of the model; write it as settings: {temperature:"},
		{"no properties", params("order: {type: integer}"), `6: "order" is not a JSON Schema keyword; describe arguments under properties`},
		{"near type", params("properties: {a: {items: {anyOf: [{type: strng}]}}}"), `6: "strng" is not a JSON Schema type; did you mean "string"?`},
		{"bare null", params("properties: {a: {type: [string, null]}}"), `6: type has no value; name one, and put "null" in quotes`},
		{"near keyword", params("requird: [a]"), `6: "requird" is not a JSON Schema keyword; did you mean "required"?`},
		{"short property", params("properties: {a: string}"), "6: a schema must be a mapping, not text"},
		{"required flag", params("properties: {a: {required: true}}"), "6: required must be a list, not a boolean"},
		{"bound in words", params(`properties: {a: {maximum: five}}`), "6: maximum has the wrong type of value"},
		{"empty bound", params(`properties: {a: {maximum: }}`), "6: maximum has no value"},
		{"infinite bound", params("properties: {a: {maximum: .inf}}"), "6: JSON has no number .inf"},
		{"leading zero", params("properties: {a: {const: 010}}"), "6: 010 could be octal, decimal or text"},
		{"pattern", params(`properties: {a: {pattern: "("}}`), "6: pattern is not a valid regular expression"},
		{"dangling reference", params("$defs: {a: {}}\n      allOf:\n      - $ref: '#/$defs/a'\n      - $ref: '#/$defs/x'"), "9: $ref leads to nothing"},
		{"negative length", params("properties: {a: {minLength: -1}}"), "6: minLength has the wrong type of value"},
		{"flag without a bound", params("properties: {a: {exclusiveMinimum: true}}"), "6: exclusiveMinimum is true, but there is no minimum"},
		{"quoted nullable", params(`properties: {a: {nullable: "true"}}`), "6: nullable must be a boolean"},
		{"near nullable", params("properties: {a: {nulable: true}}"), `6: "nulable" is not a JSON Schema keyword; did you mean "nullable"?`},
		{"secret in words", params("properties: {a: {writeOnly: yes}}"), "6: writeOnly has the wrong type of value"},
		{"bad pattern as a key", params(`patternProperties: {"(": {}}`), "5: the schema is not valid, so its patternProperties"},

		{"absent agent", tool("agent: gone"), `4: there is no agent "gone"`},
		{"near handoff", agent("model: test", "handoffs: [biling]") + "\n  billing: {model: test}", `5: there is no agent "biling"; did you mean "billing"?`},
		{"handoff to itself", agent("model: test", "handoffs: [a]"), `5: agent "a" cannot hand off to itself`},
		{"handoff twice", agent("model: test", "handoffs: [b, b]") + "\n  b: {model: test}", `3: agent "a" has two tools named "transfer_to_b"`},
		{"handoff without agent", agent("handoffs: [{approval: always}]"), "4: this handoff names no agent"},
		{"one handoff", agent("handoffs: b"), "4: handoffs must be a list"},
		{"not external", tool("external: false"), "4: external can only be true"},
		{"external command", tool("external: true", "command: [cat]"), "5: command does not apply to an external tool"},
		{"external timeout", tool("external: true", "timeout: 1s"), "5: timeout does not apply to an external tool"},
		{"shell without root", tool("builtin: shell"), "3: shell needs a root"},
		{"long output", tool("builtin: shell", "max_output: 1000000"), "5: max_output cannot be 1000000"},
		{"wait on a command", command("wait: true"), "5: wait does not apply to a command"},

		{"server nowhere", server("approval: never"), `2: server "fs" is nowhere`},
		{"server address", server("url: localhost:80/mcp"), "3: url is not an http or https URL; write it like https://mcp.example/mcp (in the server fs)"},
		{"server in two places", local("url: https://mcp.example"), "3: command does not apply to a server with a url"},
		{"headers on stdio", local("headers: {A: b}"), "4: headers does not apply to a server with a command"},
		{"header with colon", server("url: https://mcp.example", `headers: {"A: hidden-value": ""}`), "4: this entry of headers"},
		{"server approval", local("approval: alway"), `4: approval cannot be "alway"; did you mean "always"?`},
		{"server approval key", local("approval: {nevr: [a]}"), `4: unknown key "nevr" in approval; did you mean "never"?`},
		{"server approval list", local("approval: [a]"), "4: approval must be a word or a mapping"},
		{"empty approval list", local("approval: {never: []}"), "4: never lists no tool"},
		{"approval glob", local(`approval: {never: ["read_*"]}`), "4: never takes whole names"},
		{"always and never", local("approval: {always: [a], never: [b, a]}"), `4: the tool "a" is under both always and never`},
		{"tool named as a server's", local("") + "\ntools: {fs__read: {command: [cat]}}", `5: the tool "fs__read" is named like those of the server "fs"`},
		{"server as a tool", local("") + "\nagents: {a: {model: test, tools: [fs]}}", `5: "fs" is a server; for all its tools, write "fs__*"`},
		{"hosted command", local("hosted: true"), `2: the provider calls a hosted server, so "fs" needs a url; `},
		{"hosted elsewhere", hosted(`{model: "anthropic:m", tools: ["fs__*"]}`), `5: the server "fs" is hosted, which takes a model that starts with openai:`},
		{"hosted glob", hosted(`{model: "openai:m", tools: ["fs__r*"]}`), "5: the tools of a hosted server are not known here"},

		{"quorum of too few", command("") + "\nrules: [{tool: t, then: ask, approvers: [a], quorum: 2}]", "7: a quorum of 2 cannot be met by a"},
		{"group with no prefix", "rules: [{tool: '*', then: ask, approvers: [finance], quorum: 2}]", `1: a quorum of 2 cannot be met by finance; lower it, list more approvers, or write a group like "group:finance"`},
		{"group in the plural", "rules: [{tool: '*', then: ask, approvers: ['groups:legal'], quorum: 2}]", `1: a quorum of 2 cannot be met by groups:legal; lower it, list more approvers, or write a group like "group:legal"`},
		{"the ledger's event", "notify: [{webhook: 'https://hooks.example', events: [reminded]}]", `1: there is no event "reminded"; did you mean "call.reminder"?`},
		{"approver twice", command("") + "\nrules: [{tool: t, then: ask, approvers: [a, a]}]", `7: approvers has "a", which is blank or is listed twice`},
		{"no approvers", command("") + "\nrules: [{tool: t, then: ask, approvers: []}]", "7: approvers is empty"},
		{"quorum on allow", command("") + "\nrules: [{tool: t, then: allow, quorum: 2}]", "7: quorum does not apply to a rule that does not ask"},
		{"misspelt secret", tool("command: [cat]", "parameters: {type: object, properties: {pin: {}}}", "secret_args: [pim]"), `3: the secret "pim" is none of its arguments`},
		{"group with a space", "rules: [{tool: '*', then: ask, approvers: [group: finance]}]", `1: this group has a space after its colon; write it like "group:finance"`},
		{"group in capitals", "rules: [{tool: '*', then: ask, approvers: ['Group:finance']}]", `1: approvers has "Group:finance"; write a group like`},
		{"escalation to nobody", "rules: [{tool: '*', then: ask, escalate: {after: 1d}}]", "1: escalate takes a time and people"},
		{"reminder of an allowed call", "rules: [{tool: '*', then: allow, remind: 1h}]", "1: remind does not apply to a rule that does not ask"},
		{"channel with no address", "notify: [{events: waiting}]", "1: this item of notify has no address"},
		{"unknown event", "notify: [{webhook: 'https://hooks.example', events: [wating]}]", `1: there is no event "wating"; did you mean "call.waiting"?`},
		{"Slack with no token", "notify: [{slack: C012AB3CD}]", "1: this Slack channel has no token"},
		{"two Slack apps", "notify: [{slack: C012AB3CD, bot_token: xoxb-1}, {slack: C045EF6GH, bot_token: xoxb-2}]", "1: a file has one Slack app"},
		{"unsigned webhook", "notify: [{webhook: 'https://hooks.example'}]", "1: this webhook has no secret"},
		{"weak webhook secret", "notify: [{webhook: 'https://hooks.example', secret: '${HIDDEN}'}]", "1: a webhook's secret must be whsec_"},
		{"webhook that is no URL", "notify: [{webhook: '${HIDDEN}'}]", "1: webhook does not expand to an http or https URL"},

		{"remote with a command", command("remote: true"), "4: command does not apply to a remote tool"},
		{"remote for an agent", "tools: {w: {remote: true}}\nagents: {a: {model: test, tools: [w]}}", "2: w is remote"},
	}
	for _, tt := range tests {
		t.Run(tt.name, func(t *testing.T) {
			setenv(t, "HIDDEN=hidden-value")
			dir := project(t, tt.file)
			_, err := Load("./signoff.yaml")
			got, want := message(err), "./signoff.yaml:"+strings.ReplaceAll(tt.want, "DIR", dir)
			if !strings.HasPrefix(got, want) {
				t.Errorf("\n got %s\nwant %s...", got, want)
			}
			if !strings.Contains(got, "; ") || strings.Contains(got, "hidden-value") {
				t.Errorf("the message lacks a way out, or shows a secret: %s", got)
			}
		})
	}
}
