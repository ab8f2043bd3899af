//go:build unix

package interop_test

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/signoff-go/signoff"
	"github.com/signoff-go/signoff/ledger"
	"github.com/signoff-go/signoff/tool/mcptool"
)

// zodValues holds, for each tool of testdata/zod-server.mjs, a value that fits and one that does not.
var zodValues = map[string][2]string{
	"email":    {`"sales@shop.example"`, `".sales@shop.example"`},
	"hostname": {`"shop.example"`, `"-shop.example"`},
	"duration": {`"P1DT2H"`, `"P"`},
	"tuple":    {`[1,"a"]`, `["a",1]`},
	"union":    {`"all"`, `0`},
	"tagged":   {`{"by":"card","last":"4242"}`, `{"by":"card"}`},
	"time":     {`"2030-01-02T03:04:05Z"`, `"2030-02-30T03:04:05Z"`},
	"emoji":    {`"😀"`, `"a"`},
	"record":   {`{"a":1,"b":null}`, `{"a":"1"}`},
	"tree":     {`{"name":"a","children":[{"name":"b"}]}`, `{"name":"a","children":[{}]}`},
}

// checkZodTools calls each tool with both values. Signoff itself must refuse the second.
func checkZodTools(t *testing.T, schemas map[string]string, call func(tool, arguments string) (text string, failed bool)) {
	if got, want := slices.Sorted(maps.Keys(schemas)), slices.Sorted(maps.Keys(zodValues)); !slices.Equal(got, want) {
		t.Fatalf("the tools are %q, want %q", got, want)
	}
	for name, values := range zodValues {
		if strings.Contains(schemas[name], `"items":[`) {
			t.Errorf("%s has a list under items, which providers refuse: %s", name, schemas[name])
		}
		fits, breaks := fmt.Sprintf(`{"value":%s}`, values[0]), fmt.Sprintf(`{"value":%s}`, values[1])
		if text, failed := call(name, fits); failed || text != fits {
			t.Errorf("%s %s gives %s", name, fits, text)
		}
		if text, failed := call(name, breaks); !failed || !strings.Contains(text, "The tool did not run") {
			t.Errorf("%s %s gives %s", name, breaks, text)
		}
	}
}

func TestEveryToolOfAZodServerCanBeCalled(t *testing.T) {
	p := newProject(t, "testdata/zod-server.mjs")
	server, err := mcptool.New(mcptool.Config{Label: "zod", Command: []string{"node", "zod-server.mjs"}, Dir: p.dir})
	p.ok(err)
	defer server.Close()
	listed, err := server.Tools(t.Context(), signoff.Scope{})
	p.ok(err)
	tools, schemas := map[string]*signoff.Tool{}, map[string]string{}
	for _, tool := range listed {
		name := strings.TrimPrefix(tool.Name, "zod__")
		tools[name], schemas[name] = tool, string(tool.Schema())
	}
	runner := signoff.Runner{Approver: func(_ context.Context, c signoff.Call) (signoff.Decision, error) {
		if strings.Contains(c.Reason, "not checked") {
			t.Errorf("%s: %s", c.Tool, c.Reason)
		}
		return c.Approve(), nil
	}}
	checkZodTools(t, schemas, func(tool, arguments string) (string, bool) {
		out, err := runner.Propose(t.Context(), tools[tool], signoff.Proposal{Args: []byte(arguments)})
		p.ok(err)
		return out.Text, out.Call.State != ledger.Succeeded
	})
}

func TestEveryToolOfAZodServerCanBeCalledThroughTheGateway(t *testing.T) {
	p := newProject(t, "testdata/zod-server.mjs")
	p.ok(os.WriteFile(filepath.Join(p.dir, "signoff.yaml"), []byte("mcp: {zod: {approval: never, command: [node, zod-server.mjs]}}"), 0o600))
	p.output("signoff", "check")
	session, err := mcp.NewClient(&mcp.Implementation{Name: "test"}, nil).Connect(t.Context(), &mcp.CommandTransport{Command: p.command("signoff", "gateway")}, nil)
	p.ok(err)
	defer session.Close()
	if got := session.InitializeResult().Instructions; !strings.Contains(got, "Amounts are in cents.") {
		t.Errorf("the instructions are %q", got)
	}
	schemas := map[string]string{}
	for tool, err := range session.Tools(t.Context(), nil) {
		p.ok(err)
		if name, found := strings.CutPrefix(tool.Name, "zod__"); found {
			schema, _ := json.Marshal(tool.InputSchema)
			schemas[name] = string(schema)
		}
	}
	checkZodTools(t, schemas, func(tool, arguments string) (string, bool) {
		result, err := session.CallTool(t.Context(), &mcp.CallToolParams{Name: "zod__" + tool, Arguments: json.RawMessage(arguments)})
		p.ok(err)
		return result.Content[0].(*mcp.TextContent).Text, result.IsError
	})
}
