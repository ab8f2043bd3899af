package signoff_test

import (
	"go/ast"
	"go/parser"
	"go/token"
	"go/types"
	"os"
	"os/exec"
	"path"
	"regexp"
	"slices"
	"strings"
	"testing"
)

const modulePath = "github.com/signoff-go/signoff"

// floors gives each package its place. A package may import only those on lower
// floors; one that is not listed shares the floor of its nearest listed parent.
var floors = byPath([][]string{
	{"/internal/lazy"},
	{"/internal/own", "/internal/bridge/hook", "/internal/ids", "/internal/errkind", "/internal/cli/pace", "/money"},
	{"/internal/redact", "/internal/shellwords", "/internal/mcp/connection"},
	{"/internal/source", "/internal/traits", "/internal/shellcmd", "/internal/sse"},
	{
		"/model", "/internal/readonly", "/internal/args", "/internal/glob", "/internal/patch", "/internal/process", "/internal/server/origin", "/internal/spelling",
		"/internal/sumetest", "/internal/escape", "/internal/mcp/mcpname", "/internal/mcp/oauth", "/internal/testkit",
	},
	{"/internal/shorten", "/internal/sandbox"},
	{"/internal/journal", "/internal/provider", "/internal/testkit/fakeprovider", "/internal/testkit/oidctest"},
	{"/internal/store/memory", "/internal/gate", "/internal/secretargs"},
	{"/ledger", "/internal/store"},
	{"/internal/bridge"},
	{"/internal/engine"},
	{
		"", "/ledger/sqlite", "/ledger/postgres", "/model/openai", "/model/anthropic", "/model/gemini", "/model/modeltest",
		"/internal/expr", "/internal/testkit/faulty",
	},
	{"/internal/desk", "/internal/hooktool"},
	{"/internal/server/draft", "/internal/server/demochat", "/internal/server/directory"},
	{"/tool", "/chat", "/internal/cli/terminal", "/policy", "/inbox", "/notify", "/internal/mcp/mcpclient", "/internal/testkit/tooltest"},
	{"/internal/server/company", "/internal/suggest"},
	{"/internal/server/openid"},
	{"/tool/mcptool", "/notify/webhook", "/notify/slack", "/notify/email", "/internal/server/token", "/internal/mcp/gateway"},
	{"/internal/cli/config", "/internal/cli/hook", "/internal/server/signin"},
	{"/internal/cli"},
	{"/cmd", "/examples", "/internal/test", "/internal/cmd"},
})

func byPath(lowestFirst [][]string) map[string]int {
	floors := map[string]int{}
	for floor, paths := range lowestFirst {
		for _, path := range paths {
			floors[path] = floor
		}
	}
	return floors
}

func floorOf(t *testing.T, pkg string) int {
	for path := strings.TrimPrefix(pkg, modulePath); ; path = path[:strings.LastIndex(path, "/")] {
		if floor, ok := floors[path]; ok && (path != "" || pkg == modulePath) {
			return floor
		}
		if path == "" {
			t.Fatalf("%s has no floor", pkg)
		}
	}
}

func goList(t *testing.T, args ...string) string {
	out, err := exec.Command("go", append([]string{"list"}, args...)...).Output()
	if err != nil {
		t.Fatal(err)
	}
	return string(out)
}

func TestImportsOnlyPointDown(t *testing.T) {
	t.Parallel()
	for line := range strings.Lines(goList(t, "-f", `{{.ImportPath}} {{join .Imports " "}}`, "./...")) {
		names := strings.Fields(line)
		for _, imported := range names[1:] {
			if strings.HasPrefix(imported, modulePath) && floorOf(t, imported) >= floorOf(t, names[0]) {
				t.Errorf("%s imports %s, which is not below it", names[0], imported)
			}
		}
	}
}

// No door is among these, so each has to go through the desk.
func TestOnlyTheCoreImportsTheJournal(t *testing.T) {
	t.Parallel()
	core := regexp.MustCompile(`^(|/ledger.*|/internal/(bridge|desk|engine|gate|secretargs|store/.*|test.*))$`)
	behindTheDesk := regexp.MustCompile(`/signoff/internal/(journal|bridge|store|gate|engine)\b`)
	for line := range strings.Lines(goList(t, "-f", `{{.ImportPath}} {{join .Imports " "}}`, "./...")) {
		pkg, imports, _ := strings.Cut(strings.TrimSpace(line), " ")
		if found := behindTheDesk.FindString(imports); found != "" && !core.MatchString(strings.TrimPrefix(pkg, modulePath)) {
			t.Errorf("%s imports %s", pkg, found)
		}
	}
}

// What they can do, a user's own channel can.
func TestChannelsUseOnlyPublicPackages(t *testing.T) {
	t.Parallel()
	for line := range strings.Lines(goList(t, "-f", `{{.ImportPath}} {{join .Imports " "}}`, "./notify/...")) {
		pkg, imports, _ := strings.Cut(line, " ")
		if pkg != modulePath+"/notify" && strings.Contains(imports, modulePath+"/internal/") {
			t.Errorf("%s imports an internal package", pkg)
		}
	}
}

func TestTheGateIsPure(t *testing.T) {
	t.Parallel()
	pure := []string{"cmp", "errors", "fmt", "maps", "slices", "strings", "time"}
	for pkg := range strings.FieldsSeq(goList(t, "-f", `{{join .Imports " "}}`, "./internal/gate")) {
		if !strings.HasPrefix(pkg, modulePath) && !slices.Contains(pure, pkg) {
			t.Errorf("the gate imports %s", pkg)
		}
	}
	impure := regexp.MustCompile(`\btime\.(Now|Since|Until|After|Sleep)\b|\b(journal|ids)\.(New|NewID|LocalTime)\b|(?m)^\s*go `)
	for file := range strings.Lines(goList(t, "-f", `{{range .GoFiles}}{{$.Dir}}/{{.}}{{"\n"}}{{end}}`, "./internal/gate")) {
		source, err := os.ReadFile(strings.TrimSpace(file))
		if found := impure.Find(source); err != nil || found != nil {
			t.Errorf("%s uses %q (%v)", file, found, err)
		}
	}
}

func TestWhatIsExportedNamesNoInternalPackage(t *testing.T) {
	t.Parallel()
	const files = `{{range .GoFiles}}{{$.Dir}}/{{.}}{{"\n"}}{{end}}`
	for name := range strings.Lines(goList(t, "-f", files, ".", "./chat", "./inbox", "./ledger/...", "./model/...", "./money", "./policy", "./tool/...")) {
		file, err := parser.ParseFile(token.NewFileSet(), strings.TrimSpace(name), nil, 0)
		if err != nil {
			t.Fatal(err)
		}
		internal := map[string]bool{}
		for _, imported := range file.Imports {
			internal[path.Base(strings.Trim(imported.Path.Value, `"`))] = strings.Contains(imported.Path.Value, "/internal/")
		}
		ast.FileExports(file)
		ast.Inspect(file, func(node ast.Node) bool {
			switch node := node.(type) {
			case *ast.FuncDecl:
				node.Body = nil
				return node.Recv == nil || ast.IsExported(strings.TrimPrefix(types.ExprString(node.Recv.List[0].Type), "*"))
			case *ast.SelectorExpr:
				if internal[types.ExprString(node.X)] {
					t.Errorf("%s shows %s", strings.TrimSpace(name), types.ExprString(node))
				}
			}
			return true
		})
	}
}

func TestWhatShipsImportsNoTestHelper(t *testing.T) {
	t.Parallel()
	for pkg := range strings.FieldsSeq(goList(t, "-deps", "./cmd/...", "./chat", "./inbox", "./ledger/...", "./model/...", "./policy", "./tool/...")) {
		if path := strings.TrimPrefix(pkg, modulePath); strings.HasPrefix(path, "/internal/test") || path == "/internal/store/storetest" {
			t.Errorf("%s ships", pkg)
		}
	}
}

func TestTheCorePullsInNoSDKAndNoDriver(t *testing.T) {
	t.Parallel()
	light := map[string]bool{
		modulePath: true, "github.com/go-json-experiment/json": true, "golang.org/x/text": true,
		"go.opentelemetry.io/otel": true, "go.opentelemetry.io/otel/trace": true, "github.com/cespare/xxhash/v2": true,
		"github.com/dlclark/regexp2/v2": true, "github.com/google/jsonschema-go": true, "github.com/santhosh-tekuri/jsonschema/v6": true,
	}
	for module := range strings.FieldsSeq(goList(t, "-deps", "-f", "{{with .Module}}{{.Path}}{{end}}", ".", "./ledger", "./model")) {
		if !light[module] {
			t.Errorf("the core depends on %s", module)
		}
	}
}
