//go:build unix

package manual_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/signoff-go/signoff/internal/cli"
)

func TestMain(m *testing.M) {
	os.Setenv("GORACE", "atexit_sleep_ms=0")
	testscript.Main(m, map[string]func(){"signoff": func() { os.Exit(cli.Main(os.Args[1:])) }})
}

var (
	root  = must(filepath.Abs("../../.."))
	fence = regexp.MustCompile("(?ms)^ *```(\\w*)\n(.*?)^ *```")
)

func must[T any](value T, err error) T {
	check(err)
	return value
}

func check(err error) {
	if err != nil {
		panic(err)
	}
}

func pages() []string {
	return slices.Concat(must(filepath.Glob(root+"/*.md")), must(filepath.Glob(root+"/docs/*.md")), must(filepath.Glob(root+"/docs/*/*.md")))
}

func read(path string) string { return string(must(os.ReadFile(path))) }

// snippets returns a page's blocks in one language.
func snippets(page, language string) (found []string) {
	for _, block := range fence.FindAllStringSubmatch(read(page), -1) {
		if block[1] == language {
			found = append(found, block[2])
		}
	}
	return found
}

func eachSnippet(t *testing.T, language string, test func(t *testing.T, page, text string)) {
	tested := false
	for _, page := range pages() {
		for _, text := range snippets(page, language) {
			tested = true
			t.Run(filepath.Base(page), func(t *testing.T) { test(t, page, text) })
		}
	}
	if !tested {
		t.Errorf("no page has %s", language)
	}
}

func TestEveryBlockIsInALanguageThatIsTested(t *testing.T) {
	for _, page := range pages() {
		for _, block := range fence.FindAllStringSubmatch(read(page), -1) {
			if block[1] == "python" && filepath.Base(page) == "python-typescript.md" {
				continue // the Python client's tests run these
			}
			if !slices.Contains([]string{"go", "js", "jsx", "yaml", "json", "diff", "sh", "nginx", "text"}, block[1]) {
				t.Errorf("%s has a block of %q", page, block[1])
			}
		}
	}
}

func TestEveryLinkLeadsSomewhere(t *testing.T) {
	link, heading, dropped := regexp.MustCompile(`\]\(([^):#]*)(?:#([^)]+))?\)`), regexp.MustCompile(`(?m)^#+ (.*)`), regexp.MustCompile(`[^\w -]`)
	code := regexp.MustCompile("`[^`\n]*`")
	for _, page := range pages() {
		for _, l := range link.FindAllStringSubmatch(code.ReplaceAllString(fence.ReplaceAllString(read(page), ""), ""), -1) {
			target := page
			if l[1] != "" {
				target = filepath.Join(filepath.Dir(page), l[1])
			}
			if _, err := os.Stat(target); err != nil || l[2] != "" && !slices.ContainsFunc(heading.FindAllStringSubmatch(read(target), -1), func(h []string) bool {
				return strings.ReplaceAll(dropped.ReplaceAllString(strings.ToLower(h[1]), ""), " ", "-") == l[2]
			}) {
				t.Errorf("%s: %s leads nowhere", page, l[0])
			}
		}
	}
}

func TestEveryPointerToGoDocFindsItsSubject(t *testing.T) {
	pointer := regexp.MustCompile("`go (doc [^`]+)`")
	for _, page := range pages() {
		for _, found := range pointer.FindAllStringSubmatch(read(page), -1) {
			cmd := exec.CommandContext(t.Context(), "go", strings.Fields(found[1])...)
			cmd.Dir, cmd.Env = root, append(os.Environ(), "GOPROXY=off")
			if out, err := cmd.CombinedOutput(); err != nil {
				t.Errorf("%s: %s: %v\n%s", page, found[0], err, out)
			}
		}
	}
}
