package config

import (
	"encoding/json"
	"fmt"
	"go/ast"
	"go/parser"
	"go/token"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/signoff-go/signoff/notify"
)

// A place is a mapping with fixed keys.
type place struct {
	// pointer leads to its part of the schema.
	pointer string
	// file loads, and has a %s for the mapping's entries.
	file    string
	entries []string
}

const (
	priced    = "tools: {t: {command: [cat], cost: 1}}\n"
	inAgent   = priced + "agents: {b: {model: test}, a: {%s}}"
	inTool    = "agents: {b: {model: test}}\ntools: {t: {%s}}"
	inServer  = "mcp: {s: {%s}}"
	inRule    = priced + "rules: [{%s}]"
	inBudget  = priced + "agents: {a: {model: test}}\nmodel_prices: {test: {input: 1, output: 1}}\nbudgets: [{%s}]"
	inChannel = priced + "rules: [{name: x, tool: t, then: ask}]\nnotify: [{%s}]"
	oidcEntry = "oidc: {issuer: 'https://login.example', client_id: a, client_secret: '${UNSET}'}"
)

var places = []place{
	{"", "{%s}", []string{"app: x"}},
	{"", "{%s}", []string{"mcp: {}"}},
	{"/definitions/agent", inAgent, []string{"model: 'anthropic:m'"}},
	{"/definitions/agent", inAgent, []string{"model: 'vertex:m'", "project: p", "token_env: T"}},
	{"/definitions/agent", inAgent, []string{"model: 'bedrock:m'", "region: r"}},
	{"/definitions/agent/properties/settings", "agents: {a: {model: test, settings: {%s}}}", nil},
	{"/definitions/agent/properties/handoffs/items", "agents: {b: {model: test}, a: {model: test, handoffs: [{%s}]}}", []string{"agent: b"}},
	{"/definitions/tool", inTool, []string{"command: [cat]"}},
	{"/definitions/tool", inTool, []string{"agent: b"}},
	{"/definitions/tool", inTool, []string{"external: true"}},
	{"/definitions/tool", inTool, []string{"remote: true"}},
	{"/definitions/tool", inTool, []string{"builtin: files.read", "root: ."}},
	{"/definitions/tool", inTool, []string{"builtin: shell", "root: ."}},
	{"/definitions/tool", inTool, []string{"builtin: sume.start_video"}},
	{"/definitions/tool", inTool, []string{"builtin: sume.job_status"}},
	{"/definitions/tool/properties/sandbox", "tools: {t: {builtin: shell, root: scratch, sandbox: {%s}}}", nil},
	{"/definitions/enabledServer", inServer, []string{"command: [cat]"}},
	{"/definitions/enabledServer", inServer, []string{"url: 'https://mcp.example'"}},
	{"/definitions/enabledServer", inServer, []string{"url: 'https://mcp.example'", "hosted: true"}},
	{"/definitions/enabledServer/properties/oauth", "mcp: {s: {url: 'https://mcp.example', oauth: {%s}}}", []string{"client_id: a"}},
	{"/definitions/enabledServer/properties/approval/anyOf/1", "mcp: {s: {command: [cat], approval: {%s}}}", []string{"default: always"}},
	{"/definitions/rule", inRule, []string{"tool: t", "then: ask"}},
	{"/definitions/rule", inRule, []string{"tool: t", "then: deny"}},
	{"/definitions/rule/properties/escalate", priced + "rules: [{tool: t, then: ask, escalate: {%s}}]", []string{"after: 1d", "approvers: [ann]"}},
	{"/definitions/budget", inBudget, []string{"name: b", "limit: 1"}},
	{"/definitions/budget", inBudget, []string{"name: b", "limit: 1", "per: day", "split_by: tenant"}},
	{"/definitions/modelPrice", "model_prices: {test: {%s}}", []string{"input: 1", "output: 1"}},
	{"/definitions/channel", inChannel, []string{"slack: C012AB3CD", "bot_token: xoxb-1"}},
	{"/definitions/channel", inChannel, []string{"email: approvers", "smtp: smtp.example", "from: a@example.com"}},
	{"/definitions/channel", inChannel, []string{"webhook: '${UNSET}'"}},
	{"/definitions/signin", "signin: {%s}", []string{oidcEntry, "approvers: a@example.com"}},
	{"/definitions/signin/properties/oidc", "signin: {viewers: a@example.com, oidc: {%s}}", []string{"issuer: 'https://login.example'", "client_id: a", "client_secret: '${UNSET}'"}},
	{"/definitions/signin/properties/proxy", "signin: {viewers: a@example.com, proxy: {%s}}", []string{"trusted: 127.0.0.1", "secret: '${UNSET}'", "email_header: X-Email"}},
}

// with returns the file with a key set to a value or, for "", without that key.
func (p place) with(key, value string) string {
	entries := slices.DeleteFunc(slices.Clone(p.entries), func(entry string) bool { return strings.HasPrefix(entry, key+":") })
	if value != "" {
		entries = append(entries, key+": "+value)
	}
	return fmt.Sprintf(p.file, strings.Join(entries, ", "))
}

// choicesIn returns what the loader offers in place of the one nonsense word in a file.
func choicesIn(t *testing.T, file string) []string {
	t.Helper()
	err := loaderError(file)
	_, list, found := strings.Cut(message(err), " one of ")
	if !found {
		t.Fatalf("%s\nthe loader lists no choices: %v", file, err)
	}
	list, _, _ = strings.Cut(list, ";")
	return strings.Split(list, ", ")
}

const nonsense = "qqqqqqqqqqqq"

// schemaParts returns every object in the schema, by its pointer.
func schemaParts(t *testing.T) map[string]map[string]any {
	t.Helper()
	data, err := FileSchema()
	must(t, err)
	var root any
	must(t, json.Unmarshal(data, &root))
	parts := map[string]map[string]any{}
	var walk func(pointer string, value any)
	walk = func(pointer string, value any) {
		switch value := value.(type) {
		case map[string]any:
			parts[pointer] = value
			for key, child := range value {
				walk(pointer+"/"+key, child)
			}
		case []any:
			for i, child := range value {
				walk(pointer+"/"+strconv.Itoa(i), child)
			}
		}
	}
	walk("", root)
	return parts
}

func sortedKeys[V any](m map[string]V) []string { return slices.Sorted(maps.Keys(m)) }

func asSet(items []string) []string { return slices.Compact(slices.Sorted(slices.Values(items))) }

// loaderSource returns the functions of the package, less its tests.
func loaderSource(t *testing.T) map[string][]*ast.FuncDecl {
	t.Helper()
	names, err := filepath.Glob("*.go")
	must(t, err)
	functions := map[string][]*ast.FuncDecl{}
	for _, name := range slices.DeleteFunc(names, func(name string) bool { return strings.HasSuffix(name, "_test.go") }) {
		file, err := parser.ParseFile(token.NewFileSet(), name, nil, 0)
		must(t, err)
		for _, declaration := range file.Decls {
			if function, ok := declaration.(*ast.FuncDecl); ok {
				functions[function.Name.Name] = append(functions[function.Name.Name], function)
			}
		}
	}
	return functions
}

// literalKeys returns the texts that a function has as cases of a switch, or as keys of a map.
func literalKeys(within ast.Node) (found []string) {
	for n := range ast.Preorder(within) {
		var candidates []ast.Expr
		switch n := n.(type) {
		case *ast.CaseClause:
			candidates = n.List
		case *ast.KeyValueExpr:
			candidates = []ast.Expr{n.Key}
		}
		for _, candidate := range candidates {
			if literal, ok := candidate.(*ast.BasicLit); ok && literal.Kind == token.STRING {
				found = append(found, strings.Trim(literal.Value, `"`))
			}
		}
	}
	return found
}

func TestTheSchemaHasExactlyTheLoadersKeys(t *testing.T) {
	source, parts := loaderSource(t), schemaParts(t)
	project(t, "")
	// The loader takes MCP clients' keys, but does not offer them.
	read := map[string][]string{
		"":                           slices.Clone(clientSettings),
		"/definitions/enabledServer": slices.Concat(literalKeys(source["translateServer"][0]), literalKeys(source["refuseClientKey"][0])),
		"/definitions/enabledServer/properties/oauth": literalKeys(source["translateOAuth"][0]),
		"/properties/hook":                            nil,
	}
	for _, p := range places {
		read[p.pointer] = append(read[p.pointer], choicesIn(t, p.with(nonsense, "1"))...)
	}

	for pointer, keys := range read {
		equal(t, "the keys at "+pointer, fmt.Sprint(sortedKeys(parts[pointer+"/properties"])), fmt.Sprint(asSet(keys)))
		equal(t, "additionalProperties at "+pointer, parts[pointer]["additionalProperties"], any(false))
	}
	for pointer, part := range parts {
		if _, compared := read[pointer]; part["additionalProperties"] == false && !compared {
			t.Errorf("the schema has keys at %s; add that to places", pointer)
		}
	}
	for name, functions := range source {
		for _, keys := range keySetsIn(functions) {
			hasAll := func(known []string) bool {
				return !slices.ContainsFunc(keys, func(key string) bool { return !slices.Contains(known, key) })
			}
			if !slices.ContainsFunc(slices.Collect(maps.Values(read)), hasAll) {
				t.Errorf("%s reads the keys %v; add their mapping to the schema, and to places", name, keys)
			}
		}
	}
}

// keySetsIn returns the keys of each literal of the type [keys].
func keySetsIn(functions []*ast.FuncDecl) (sets [][]string) {
	for _, function := range functions {
		for n := range ast.Preorder(function) {
			if literal, ok := n.(*ast.CompositeLit); ok && fmt.Sprint(literal.Type) == "keys" {
				sets = append(sets, literalKeys(literal))
			}
		}
	}
	return sets
}

func TestTheSchemaHasExactlyTheLoadersWords(t *testing.T) {
	parts := schemaParts(t)
	project(t, "")
	events := slices.Concat(notify.Events(), collect(notify.Events(), func(event string) string { return strings.TrimPrefix(event, "call.") }))
	for pointer, want := range map[string][]string{
		"tool/properties/builtin":           collect(builtins, func(kind toolKind) string { return kind.name }),
		"rule/properties/then":              choicesIn(t, "rules: [{then: "+nonsense+"}]"),
		"budget/properties/per":             choicesIn(t, "budgets: [{per: "+nonsense+"}]"),
		"budget/properties/over":            choicesIn(t, "budgets: [{over: "+nonsense+"}]"),
		"channel/properties/tls":            choicesIn(t, "notify: [{email: approvers, tls: "+nonsense+"}]"),
		"channel/properties/format":         choicesIn(t, "notify: [{webhook: 'https://hooks.example', format: "+nonsense+"}]"),
		"channel/properties/events/anyOf/0": events,
	} {
		words, _ := parts["/definitions/"+pointer]["enum"].([]any)
		equal(t, pointer, fmt.Sprint(asSet(collect(words, func(word any) string { return fmt.Sprint(word) }))), fmt.Sprint(asSet(want)))
	}
	names := strings.Join(collect(providers, func(p provider) string { return p.name }), "|")
	if pattern := fmt.Sprint(parts["/definitions/agent/properties/model"]["pattern"]); !strings.Contains(pattern, "("+names+")") {
		t.Errorf("the pattern of a model is %s, but the providers are %s", pattern, names)
	}
}

func TestEveryKeyOfTheSchemaIsDescribed(t *testing.T) {
	parts := schemaParts(t)
	for _, p := range places {
		for key := range parts[p.pointer+"/properties"] {
			part := parts[p.pointer+"/properties/"+key]
			description, _ := part["description"].(string)
			if !strings.HasSuffix(description, ".") {
				t.Errorf("%s in %s has no sentence: %q", key, p.pointer, description)
			}
			if _, hasDefault := part["default"]; hasDefault && !strings.Contains(description, "default") {
				t.Errorf("%s in %s does not give its default: %q", key, p.pointer, description)
			}
		}
	}
}

// samples are values of every form.
var samples = []string{
	"null", "true", "false", "0", "1", "0.5", "-1", "2000", "300000", "''", "x", "t", "b", "test", "scratch", "UTC", "'12.50'", "30s", "1d12h",
	"always", "never", "ask", "deny", "day", "request", "implicit", "teams", "waiting", "stdio", "shell", "a@example.com", "'group:g'", "127.0.0.1",
	"'https://x.example'", "'http://127.0.0.1:8976/callback'", "'${UNSET}'", "'${UNSET:-https://x.example}'",
	"[]", "[x]", "[t]", "[b]", "[test]", "[cat, 1, true]", "[x, x]", "['*']", "[scratch]", "[waiting]", "[a@example.com]", "['${UNSET}']", "[[x]]",
	"{}", "{x: 1}", "{x: [a@example.com]}", "{never: [x]}", "{type: object}", "{after: 1d, approvers: [x]}",
}

// An editor must never mark a file that loads. And where the loader refuses a key for its place, or
// a value for its form, the editor is to say so first.
func TestTheSchemaAgreesWithTheLoaderOnEveryKeyAndSample(t *testing.T) {
	// A sample that is given as a password stays a secret for as long as the process lasts, and would
	// be hidden in other tests' tools.
	const inOwnProcess = "SCHEMA_TEST_PROCESS"
	if os.Getenv(inOwnProcess) == "" {
		setenv(t, inOwnProcess+"=1")
		if said, err := exec.CommandContext(t.Context(), os.Args[0], "-test.run=^"+t.Name()+"$").CombinedOutput(); err != nil {
			t.Fatalf("%v\n%s", err, said)
		}
		return
	}
	schema, parts := compileFileSchema(t), schemaParts(t)
	project(t, "")
	setenv(t, "UNSET")
	loads := func(file string) bool {
		refused := loaderError(file)
		if refused != nil && !mistakeOfForm.MatchString(refused.Error()) {
			return false
		}
		if marked := schemaError(t, schema, file); (refused == nil) != (marked == nil) {
			t.Errorf("%s\nthe loader says: %v\nthe schema says: %v", file, refused, marked)
		}
		return refused == nil
	}
	// Once a key has had every sample in a place that takes it, one that loaded serves for the others.
	loaded := map[string]string{}
	for _, p := range places {
		for _, key := range sortedKeys(parts[p.pointer+"/properties"]) {
			loads(p.with(key, ""))
			if value, ok := loaded[p.pointer+key]; ok {
				loads(p.with(key, value))
				continue
			}
			for _, value := range samples {
				if loads(p.with(key, value)) {
					loaded[p.pointer+key] = value
				}
			}
		}
	}
}

// mistakeOfForm matches a value of the wrong kind, and a key that is not for the kind of its tool,
// server, rule or channel. Which keys a model takes depends on its name, and is left to the loader.
var mistakeOfForm = regexp.MustCompile(`must be (text|a list|a mapping|a boolean|a number)|has no unit|unknown key|does not apply to (an? |shell|sume|files)`)
