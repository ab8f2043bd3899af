package replay

import (
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

const recording = `{"exchanges":[
	{"method":"POST","url":"https://example.com/api/v1/chat/completions?x=1","status":429,"content_type":"application/json","response":{"n":1}},
	{"method":"POST","url":"https://example.com/api/v1/chat/completions","status":200,"content_type":"text/event-stream","response":"data: 2\n\n"}]}`

// inModule makes the package seem to lie in a module beside the given files.
func inModule(t *testing.T, files map[string]string) {
	t.Helper()
	root := t.TempDir()
	files["module/go.mod"] = ""
	for name, text := range files {
		path := filepath.Join(root, name)
		if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	before := packageDir
	packageDir = filepath.Join(root, "module", "some", "package")
	t.Cleanup(func() { packageDir = before })
}

func post(t *testing.T, url, body string) string {
	t.Helper()
	res, err := http.Post(url, "application/json", strings.NewReader(body))
	if err != nil {
		t.Fatal(err)
	}
	defer res.Body.Close()
	text, err := io.ReadAll(res.Body)
	if err != nil {
		t.Fatal(err)
	}
	return fmt.Sprint(res.StatusCode, " ", res.Header.Get("Content-Type"), " ", string(text))
}

func TestServesInOrder(t *testing.T) {
	inModule(t, map[string]string{"shared/recordings/a.json": recording})
	s := Open(t, "a.json")
	for i, want := range []string{`429 application/json {"n":1}`, "200 text/event-stream data: 2\n\n"} {
		if got := post(t, s.URL+"/chat/completions", fmt.Sprint(i)); got != want {
			t.Errorf("response %d is %q, want %q", i, got, want)
		}
		if got := string(s.Requests()[i].Body); got != fmt.Sprint(i) {
			t.Errorf("request %d was kept as %q", i, got)
		}
	}
}

type spy struct {
	testing.TB
	errors chan string
}

func (s spy) Errorf(format string, args ...any) { s.errors <- fmt.Sprintf(format, args...) }

func TestUnrecordedRequestsFailTheTest(t *testing.T) {
	inModule(t, map[string]string{"shared/recordings/a.json": recording})
	watched := spy{t, make(chan string, 3)}
	s := Open(watched, "a.json")
	for _, path := range []string{"/responses", "/chat/completions", "/chat/completions"} {
		post(t, s.URL+path, "{}")
	}
	if len(watched.errors) != 2 {
		t.Fatalf("%d errors, want 2", len(watched.errors))
	}
	for _, want := range []string{"request 1 is POST /api/v1/responses", "only 2 were recorded"} {
		if got := <-watched.errors; !strings.Contains(got, want) {
			t.Errorf("error %q lacks %q", got, want)
		}
	}
}

func TestSkipsWithoutRecordings(t *testing.T) {
	inModule(t, map[string]string{})
	t.Run("absent", func(t *testing.T) {
		Open(t, "a.json")
		t.Error("Open returned")
	})
}
