//go:build unix

package config

import (
	"strings"
	"testing"
)

func TestWhatAnApprovalBindsOfAFile(t *testing.T) {
	programs := []string{
		"tools: {t: {command: [cat], KEYS}}",
		"tools: {t: {builtin: shell, root: /, KEYS}}",
		"mcp: {s: {command: [cat], KEYS}}",
	}
	remote := []string{`mcp: {s: {url: "https://mcp.example/", KEYS}}`}
	for _, tt := range []struct {
		files []string
		keys  string
		bound bool
	}{
		{programs, `env: {KEYSPACE: "${VALUE}"}`, true},
		{programs, `env: {SHOP_TOKEN: "${VALUE}"}`, true},
		{programs, `env: {DB: "postgres://me:${VALUE}@db/shop"}`, true},
		{programs, `inherit_env: ["VAL*"]`, true},
		{programs, `env: {A: b}`, false},
		{programs, `inherit_env: ["VAL*"], secrets: [VALUE]`, false},
		{programs, `env: {SHOP_TOKEN: "${VALUE}"}, secrets: ["*_TOKEN"]`, false},
		{programs, `env: {DB: "postgres://me:${VALUE}@db/shop"}, secrets: [VALUE]`, false},
		{programs, `env: {DB_PASSWORD: "${VALUE}", DB_NAME: "${VALUE}"}, secrets: [DB_PASSWORD]`, true},
		{remote, `headers: {X-Environment: "${VALUE}"}`, true},
		{remote, `headers: {X-Auth-Tenant: "${VALUE}"}`, true},
		{remote, `headers: {Authorization: "Bearer ${VALUE}"}`, false},
		{remote, `headers: {X-Shop: "${VALUE}"}, secrets: [X-Shop]`, false},
	} {
		for _, file := range tt.files {
			file = strings.Replace(file, "KEYS", tt.keys, 1)
			setenv(t, "VALUE=staging-1")
			before, _ := sources(t, file)
			setenv(t, "VALUE=production-1")
			after, _ := sources(t, file)
			equal(t, file, before != after, tt.bound)
		}
	}
}

func TestMistakesInAToolsVariables(t *testing.T) {
	setenv(t, "LLM_LOGIN=k", "SIGNOFF_DB=postgres://db/ledger", "DATABASE_URL=postgres://db/ledger")
	for keys, want := range map[string]string{
		`inherit_env: [SIGNOFF_TOKEN]`:                "SIGNOFF_TOKEN is signoff's own",
		`inherit_env: [GEMINI_API_KEY]`:               "on purpose by setting it in env",
		`inherit_env: [LLM_LOGIN]`:                    "on purpose by setting it in env",
		`inherit_env: [DATABASE_URL]`:                 "on purpose by setting it in env",
		`inherit_env: ["A=b"]`:                        "must be a name or a glob",
		`inherit_env: ["A["]`:                         "must be a name or a glob",
		`env: {A: "${SIGNOFF_TOKEN}"}`:                "give the tool a credential of its own",
		`env: {A: "x${SIGNOFF_DB}"}`:                  "give the tool a credential of its own",
		`env: {A: b}, secrets: [A, B]`:                "item 2 of secrets matches nothing",
		`inherit_env: ["AWS_*"], secrets: ["GCP_*"]`:  "matches nothing",
		`inherit_env: ["AWS_*"], secrets: ["*_KEY"]`:  "",
		`inherit_env: ["AWS_*"], secrets: [AWS_NONE]`: "",
	} {
		for _, file := range []string{"tools: {t: {command: [cat], " + keys + "}}", "mcp: {s: {command: [cat], " + keys + "}}"} {
			project(t, file+"\nagents: {a: {model: \"ollama:x\", api_key_env: LLM_LOGIN}}")
			_, err := Load("signoff.yaml")
			if (err == nil) != (want == "") || !strings.Contains(message(err), want) {
				t.Errorf("%s: got %v, want %q", file, err, want)
			}
		}
	}
}

func TestWhatAToolOfAFileGetsAndShows(t *testing.T) {
	setenv(t, "OPENAI_API_KEY=openai-value", "SPACE=production", "DB_PASSWORD=hunter2", "PIN=12")
	for keys, want := range map[string]string{
		`env: {OPENAI_API_KEY: "${OPENAI_API_KEY}"}`: "([redacted])",
		`inherit_env: ["OPENAI_*"]`:                  "()",
		`env: {KEYSPACE: "${SPACE}"}`:                "(production)",
		`env: {KEYSPACE: "${DB_PASSWORD}"}`:          "([redacted])",
		`inherit_env: [PIN]`:                         "(12)",
		`inherit_env: [PIN], secrets: [PIN]`:         "([redacted])",
	} {
		f := load(t, withTool(`{command: [sh, -c, 'echo "($OPENAI_API_KEY$KEYSPACE$PIN)"'], `+keys+"}"))
		equal(t, keys, output(t, agentOf(t, f, "")), `{"t":"`+want+`"}`)
	}
}
