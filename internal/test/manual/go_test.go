//go:build unix

package manual_test

import (
	"errors"
	"fmt"
	"go/ast"
	"go/importer"
	"go/parser"
	"go/token"
	"go/types"
	"io"
	"os"
	"os/exec"
	"regexp"
	"strings"
	"testing"
)

// A compiler type-checks snippets beside testdata/given.go, with all that they may import.
type compiler struct {
	files    *token.FileSet
	importer types.Importer
	header   string
}

func newCompiler() *compiler {
	c, exports := &compiler{files: token.NewFileSet(), header: "package snippet\n"}, map[string]string{}
	list := exec.Command("go", strings.Fields(`list -export -deps -f {{.ImportPath}}|{{.DepOnly}}|{{.Export}}
		context encoding/json fmt net/http time go.opentelemetry.io/otel . ./chat ./inbox ./policy ./ledger/... ./model/... ./notify/... ./tool/...`)...)
	list.Dir = root
	for line := range strings.Lines(string(must(list.Output()))) {
		fields := strings.SplitN(strings.TrimSpace(line), "|", 3)
		if exports[fields[0]] = fields[2]; fields[1] == "false" {
			c.header += fmt.Sprintf("import %q\n", fields[0])
		}
	}
	c.importer = importer.ForCompiler(c.files, "gc", func(path string) (io.ReadCloser, error) { return os.Open(exports[path]) })
	return c
}

// unused matches what is no mistake in an excerpt.
var unused = regexp.MustCompile(`(declared|imported|imported as \w+) and not used`)

// compile takes a snippet as a file, or as the body of a function of any usual kind.
func (c *compiler) compile(text string) error {
	var all []error
	for _, form := range []string{"%s", "func _() error {\n%s\npanic(0)}", "func _() (string, error) {\n%s\npanic(0)}", "func _() (signoff.Result, error) {\n%s\npanic(0)}"} {
		file, err := parser.ParseFile(c.files, "snippet", c.header+fmt.Sprintf(form, "//line snippet:1\n"+text), 0)
		if err == nil {
			config := types.Config{Importer: c.importer, Error: func(found error) {
				if !unused.MatchString(found.Error()) {
					err = errors.Join(err, found)
				}
			}}
			_, _ = config.Check("snippet", c.files, []*ast.File{must(parser.ParseFile(c.files, "testdata/given.go", nil, 0)), file}, nil)
		}
		if all = append(all, err); err == nil {
			return nil
		}
	}
	return errors.Join(all...)
}

func TestEveryGoSnippetCompiles(t *testing.T) {
	c := newCompiler()
	if c.compile("runner.Resume(ctx, run)") == nil {
		t.Fatal("a wrong call compiles")
	}
	eachSnippet(t, "go", func(t *testing.T, page, text string) {
		if isWalkthrough(page) && fileName.MatchString(text) {
			return // a whole program, which is run
		}
		if err := c.compile(text); err != nil {
			t.Errorf("%s\n%v", text, err)
		}
	})
}
