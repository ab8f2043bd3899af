//go:build unix

package manual_test

import (
	"fmt"
	"net"
	"path/filepath"
	"regexp"
	"strings"
	"syscall"
	"testing"

	"github.com/signoff-go/signoff/internal/testkit/npm"
)

// isWalkthrough reports whether a page's steps build on each other. Those of the production guide do not.
func isWalkthrough(page string) bool {
	name := filepath.Base(page)
	return name == "tutorial.md" || filepath.Base(filepath.Dir(page)) == "guides" && name != "production.md"
}

var fileName = regexp.MustCompile(`^(?://|#) (\w+\.\w+)\n`)

// A walk is a page as one shell script.
type walk struct {
	script string
	// printed maps the files that catch commands' output to what the page shows for them.
	printed map[string]string
}

func newWalk(text, scratch string) walk {
	w := walk{printed: map[string]string{}}
	blocks := fence.FindAllStringSubmatchIndex(text, -1)
	for i, at := range blocks {
		language, body := text[at[2]:at[3]], text[at[4]:at[5]]
		if name := fileName.FindStringSubmatch(body); name != nil {
			w.script += fmt.Sprintf("cat >%s <<'END OF FILE'\n%sEND OF FILE\n", name[1], body)
		}
		if language != "sh" {
			continue
		}
		body = strings.NewReplacer("CALL", "$(waiting id)", "DIGEST", "$(waiting digest)").Replace(body)
		output := filepath.Join(scratch, fmt.Sprint("output", i))
		if strings.Contains(body, "# leave this running") {
			w.script += fmt.Sprintf("{\n%s} >%s 2>&1 &\n", body, output)
		} else {
			w.script += fmt.Sprintf("{\n%s} >%s\n", body, output)
		}
		if strings.HasPrefix(body, "signoff serve") {
			w.script += "curl \"$INBOX/healthz\"\n"
		}
		if strings.HasPrefix(text[at[1]:], "\n\n```text\n") {
			next := blocks[i+1]
			w.printed[output] = text[next[4]:next[5]]
		}
	}
	return w
}

// shows reports whether got is what a page shows, whatever its spacing.
func shows(shown, got string) bool {
	squeeze := func(text string) string { return strings.Join(strings.Fields(text), " ") }
	pattern := strings.ReplaceAll(regexp.QuoteMeta(squeeze(shown)), "…", ".*")
	return regexp.MustCompile("^" + pattern + "$").MatchString(squeeze(got))
}

func freeAddress() string {
	listener := must(net.Listen("tcp", "127.0.0.1:0"))
	defer listener.Close()
	return listener.Addr().String()
}

// newReader returns a shell with a home of its own, so that no step can edit the settings of
// whoever runs the tests. Go keeps its caches.
func newReader(t *testing.T) *shell {
	s := newShell(t)
	goSettings := []string{"GOCACHE", "GOMODCACHE", "GOPATH", "GOENV"}
	for _, name := range goSettings {
		s.env = append(s.env, name+"="+strings.TrimSpace(s.run("command go env "+name)))
	}
	home := t.TempDir()
	s.env = append(s.env, "HOME="+home, "XDG_STATE_HOME=", "CLAUDE_CONFIG_DIR=", "CODEX_HOME=", "GEMINI_CLI_HOME=", "SIGNOFF_DB=", "CHECKOUT="+root)
	return s
}

func TestAReaderCanFollowTheTutorialAndTheGuides(t *testing.T) {
	for _, page := range pages() {
		if !isWalkthrough(page) {
			continue
		}
		t.Run(filepath.Base(page), func(t *testing.T) {
			s, text := newReader(t), strings.ReplaceAll(read(page), "localhost:8080", freeAddress())
			s.need("curl")
			if strings.Contains(text, "python3") {
				s.need("python3")
			}
			if strings.Contains(text, "npx esbuild") {
				s.dir = npm.Project(t, s.dir, "ai", "@ai-sdk/react", "react-dom", "esbuild")
			}
			s.env = append(s.env, "SIGNOFF_URL=", "INBOX="+freeAddress())

			w := newWalk(text, t.TempDir())
			cmd := s.command(read("testdata/given.sh") + read("testdata/walk.sh") + w.script)
			cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
			check(cmd.Start())
			t.Cleanup(func() { _ = syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL) }) // what was left running
			if err := cmd.Wait(); err != nil {
				t.Fatal(err)
			}
			for output, shown := range w.printed {
				if got := read(output); !shows(shown, got) {
					t.Errorf("the page shows\n%s\nbut the commands print\n%s", shown, got)
				}
			}
		})
	}
}
