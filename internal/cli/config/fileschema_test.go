package config

import (
	"bytes"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/santhosh-tekuri/jsonschema/v6"
)

const checkout = "../../.."

// compileFileSchema also checks the schema against that of its draft.
func compileFileSchema(t *testing.T) *jsonschema.Schema {
	t.Helper()
	data, err := FileSchema()
	must(t, err)
	document, err := jsonschema.UnmarshalJSON(bytes.NewReader(data))
	must(t, err)
	compiler := jsonschema.NewCompiler()
	must(t, compiler.AddResource(SchemaName, document))
	schema, err := compiler.Compile(SchemaName)
	must(t, err)
	return schema
}

// schemaError returns what the schema has against a file.
func schemaError(t *testing.T, schema *jsonschema.Schema, file string) error {
	t.Helper()
	root, err := parse([]byte(file))
	must(t, err)
	text, err := root.toJSON()
	must(t, err)
	value, err := jsonschema.UnmarshalJSON(strings.NewReader(text))
	must(t, err)
	return schema.Validate(value)
}

// loaderError returns what the loader has against a file in the current folder.
func loaderError(file string) error {
	dir, err := os.Getwd()
	if err != nil {
		return err
	}
	l := loader{dir: dir}
	defer l.file.Close()
	return l.load([]byte(file))
}

func TestTheSchemaAtTheRootIsCurrent(t *testing.T) {
	if InspectSchemaCopy(filepath.Join(checkout, SchemaName)) != CurrentSchema {
		t.Error("run: go generate ./internal/cli/config")
	}
}

func TestGoodFilesPassTheLoaderAndTheSchema(t *testing.T) {
	commentedOut := regexp.MustCompile(`# (\w+: \{builtin|rules:|budgets:|  - )`)
	files := map[string]string{
		"the starter":                  SchemaComment + StarterIn("shop"),
		"the starter with examples":    commentedOut.ReplaceAllString(Starter, "$1"),
		"anchors":                      "tools:\n  a: &a {command: [cat], timeout: 1.5d}\n  b: {<<: *a, approval: never}",
		"a block under mcp":            "mcp: {mcpServers: {fs: {command: cat, args: []}}, inputs: [{id: key}]}",
		"a server named servers":       "mcp: {servers: {command: [cat]}}",
		"a server that is left out":    "mcpServers: {fs: {disabled: true, autoApprove: [read], timeout: 60}}",
		"a client's file":              `{"$schema": "x", "inputs": [], "servers": {"a/b": {"type": "http", "serverUrl": "https://mcp.example", "env": {}}}} // mine`,
		"a handoff in both forms":      "agents: {a: {model: test, handoffs: [b, {agent: c, approval: always}]}, b: {model: test}, c: {model: test}}",
		"a variable within an address": "agents: {a: {model: 'ollama:gpt-oss:20b', base_url: 'http://${env:HOST:-localhost}:11434/v1'}}",
	}
	examples, err := filepath.Glob(checkout + "/examples/*/signoff.yaml")
	must(t, err)
	if len(examples) == 0 {
		t.Fatal("no example has a signoff.yaml")
	}
	for _, path := range examples {
		content, err := os.ReadFile(path)
		must(t, err)
		files[path] = string(content)
	}
	schema := compileFileSchema(t)
	dir := project(t, "")
	must(t, os.Symlink("refund.sh", "mcp-server-filesystem")) // which is only looked for
	setenv(t, "PATH="+dir+string(os.PathListSeparator)+os.Getenv("PATH"))
	for name, file := range files {
		equal(t, name+", by the loader", message(loaderError(file)), "")
		equal(t, name+", by the schema", message(schemaError(t, schema, file)), "")
	}
}

// The manual's own tests load these.
func TestTheManualsYAMLFitsTheSchema(t *testing.T) {
	schema, block, count := compileFileSchema(t), regexp.MustCompile("(?s)```yaml\n(.*?)```"), 0
	must(t, filepath.WalkDir(checkout+"/docs", func(path string, _ fs.DirEntry, err error) error {
		if err != nil || filepath.Ext(path) != ".md" {
			return err
		}
		page, err := os.ReadFile(path)
		for _, match := range block.FindAllStringSubmatch(string(page), -1) {
			count++
			equal(t, path+"\n"+match[1], message(schemaError(t, schema, match[1])), "")
		}
		return err
	}))
	if count == 0 {
		t.Error("the manual has no YAML")
	}
}

func TestBadFilesFailTheLoaderAndTheSchema(t *testing.T) {
	schema := compileFileSchema(t)
	project(t, "")
	for _, file := range []string{
		"- a",
		"agnets: {}",
		"inputs: []",
		"app: ' '",
		"lease: 15",
		"lease: 0s",
		"lease: 2 days",
		"lease: 1h2d",
		"lease: '${LEASE}'",
		"hook: {rules: []}",
		"agents: {a: {instructions: x}}",
		"agents: {a: {model: gpt-5}}",
		"agents: {a: {model: 'openai: gpt-5'}}",
		"agents: {a: {model: 'bedrock:m'}}",
		"agents: {a: {model: 'openai:m', base_url: 'localhost:80'}}",
		"agents: {a: {model: 'openai:m', api_key_env: '${KEY}'}}",
		"agents: {a: {model: test, temperature: 0}}",
		"agents: {a: {model: test, settings: {temperature: 3}}}",
		"agents: {a: {model: test, max_history: 50}}",
		"agents: {a: {model: test, handoffs: [{approval: always}]}}",
		"tools: {re fund: {command: [cat]}}",
		withTool("{description: x}"),
		withTool("{command: cat}"),
		withTool("{command: []}"),
		withTool("{command: [cat], approval: false}"),
		withTool("{command: [cat], cost: -1}"),
		withTool("{command: [cat], env: {A-B: c}}"),
		withTool("{command: [cat], parameters: {type: array}}"),
		withTool("{external: false}"),
		withTool("{builtin: file.read, root: .}"),
		withTool("{builtin: shell}"),
		withTool("{builtin: shell, root: ., max_output: 261121}"),
		withTool("{builtin: sume.job_status, approval: always}"),
		"mcp: {s: {approval: never}}",
		"mcp: {s: {command: [cat], hosted: true}}",
		"mcp: {s: {command: [cat], approval: {never: ['read_*']}}}",
		"mcpServers: {s: {command: cat, autoApprove: [read]}}",
		"mcpServers: {s: {command: cat, timeout: 60}}",
		priced + "rules: [{tool: t}]",
		priced + "rules: [{tool: t, then: approve}]",
		priced + "rules: [{tool: t, then: confirm, quorum: 2}]",
		priced + "rules: [{tool: t, then: ask, approvers: [group: finance]}]",
		priced + "rules: [{tool: t, then: ask, escalate: {after: 1d}}]",
		priced + "budgets: [{name: b}]",
		priced + "budgets: [{name: b, limit: $5}]",
		priced + "budgets: [{name: b, limit: 1, per: week}]",
		priced + "budgets: [{name: b, limit: 1, limits: {acme: 2}}]",
		priced + "budgets: [{name: b, limit: 1, over: deny, approvers: [ann]}]",
		"model_prices: {test: {input: 1}}",
		"notify: [{events: waiting}]",
		"notify: [{email: approvers, from: a@example.com}]",
		"notify: [{slack: C012AB3CD, webhook: 'https://hooks.example'}]",
		"notify: [{webhook: 'https://hooks.example', format: teams, events: [reminded]}]",
		"signin: {approvers: a@example.com}",
		"signin: {" + oidcEntry + "}",
		"signin: {" + oidcEntry + ", approvers: [finance]}",
	} {
		if loaderError(file) == nil {
			t.Errorf("the loader takes %s", file)
		}
		if schemaError(t, schema, file) == nil {
			t.Errorf("the schema takes %s", file)
		}
	}
}
