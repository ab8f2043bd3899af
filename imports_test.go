package signoff_test

import (
	"os/exec"
	"strings"
	"testing"
)

const modulePath = "github.com/signoff-go/signoff"

// floors gives each package its place. A package may import only those on lower
// floors; one that is not listed shares the floor of its nearest listed parent.
var floors = map[string]int{
	"/model": 0, "/internal/args": 0, "/internal/sumetest": 0, "/internal/pgtest": 0, "/internal/replay": 0, "/internal/process": 0, "/internal/patch": 0,
	"/internal/mcptest": 0, "/internal/mcpname": 0, "/internal/spelling": 0, "/internal/source": -1, "/internal/own": -3, "/internal/redact": -2, "/internal/traits": -1, "/internal/shellcmd": -1, "/internal/shellwords": -2, "/internal/sse": -1, "/internal/connection": -2, "/money": 0, "/internal/glob": 0, "/internal/visible": 0,
	"/internal/journal": 1, "/internal/provider": 1, "/internal/strict": 1,
	"/ledger": 2, "/internal/secretargs": 2, "/internal/sqlstore": 2, "/internal/journal/storetest": 2,
	"": 3, "/internal/expr": 3, "/ledger/sqlite": 3, "/ledger/postgres": 3, "/model/openai": 3, "/model/anthropic": 3, "/model/gemini": 3, "/model/modeltest": 3, "/internal/terminal": 3, "/internal/faulty": 3, "/internal/mask": 3, "/internal/site": 0, "/internal/browser": 0,
	"/tool": 4, "/policy": 4, "/internal/tooltest": 4, "/inbox": 4, "/internal/notify": 4, "/internal/mcpclient": 4,
	"/internal/token": 5, "/internal/gateway": 5, "/tool/mcptool": 5,
	"/internal/config": 6, "/internal/signin": 6,
	"/internal/cli": 7,
	"/cmd":          8, "/examples": 8, "/internal/torture": 8, "/internal/interop": 8, "/internal/promise": 8, "/internal/conformance": 8,
	"/internal/formats": 8, "/internal/manual": 8, "/internal/release": 8, "/internal/openapi": 8,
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
	for line := range strings.Lines(goList(t, "-f", `{{.ImportPath}} {{join .Imports " "}}`, "./...")) {
		names := strings.Fields(line)
		for _, imported := range names[1:] {
			if strings.HasPrefix(imported, modulePath) && floorOf(t, imported) >= floorOf(t, names[0]) {
				t.Errorf("%s imports %s, which is not below it", names[0], imported)
			}
		}
	}
}

func TestTheCorePullsInNoSDKAndNoDriver(t *testing.T) {
	light := map[string]bool{
		modulePath: true, "github.com/go-json-experiment/json": true, "golang.org/x/text": true,
		"go.opentelemetry.io/otel": true, "go.opentelemetry.io/otel/trace": true, "github.com/cespare/xxhash/v2": true,
		"github.com/google/jsonschema-go": true, "github.com/santhosh-tekuri/jsonschema/v6": true,
	}
	for module := range strings.FieldsSeq(goList(t, "-deps", "-f", "{{with .Module}}{{.Path}}{{end}}", ".", "./ledger", "./model")) {
		if !light[module] {
			t.Errorf("the core depends on %s", module)
		}
	}
}
