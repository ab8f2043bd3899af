package mcpclient_test

import (
	"fmt"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/signoff-go/signoff"
	"github.com/signoff-go/signoff/internal/mcp/mcpclient"
)

func TestMistakesAreNamed(t *testing.T) {
	type config = mcpclient.Config
	const url = "http://127.0.0.1/mcp"
	run := []string{"server"}
	for _, c := range []struct {
		cfg  config
		want string
	}{
		{config{URL: url}, "label"},
		{config{Label: "a__b", URL: url}, "label"},
		{config{Label: "a_", URL: url}, "label"},
		{config{Label: strings.Repeat("a", 33), URL: url}, "label"},
		{config{Label: "a"}, "needs a command or a URL"},
		{config{Label: "a", URL: url, Command: run}, "both"},
		{config{Label: "a", Command: []string{""}}, "no program"},
		{config{Label: "a", Command: run, Env: []string{"hunter2"}}, "entry 1"},
		{config{Label: "a", Command: run, Headers: map[string]string{"A": "b"}}, "headers go with a URL"},
		{config{Label: "a", Command: run, InheritEnv: []string{"SIGNOFF_DB"}}, "signoff's own"},
		{config{Label: "a", URL: url, Dir: "."}, "go with a command"},
		{config{Label: "a", URL: "localhost:80/mcp"}, `"localhost:80/mcp"`},
		{config{Label: "a", URL: "ftp://me:hunter2@127.0.0.1/?k=hunter2"}, `"ftp://127.0.0.1/"`},
		{config{Label: "a", URL: "http://me:hunter2@[/"}, "URL"},
		{config{Label: "a", URL: "http://127.0.0.1:99999"}, "99999"},
		{config{Label: "a", URL: url, Headers: map[string]string{"Key": "hunter2\n"}}, "header Key"},
		{config{Label: "a", URL: url, Headers: map[string]string{"Key: hunter2": ""}}, "header's name"},
		{config{Label: "a", URL: url, Headers: map[string]string{"mcp-name": "x"}}, "belongs to the protocol"},
		{config{Label: "a", URL: url, Approval: 7}, "approval is 7"},
		{config{Label: "a", URL: url, Timeout: -1}, "negative"},
		{config{Label: "a", URL: url, Always: []string{"x"}, Never: []string{"x"}}, `"x" is under both`},
	} {
		_, err := mcpclient.New(c.cfg)
		expectError(t, err, strconv.Quote(c.cfg.Label), c.want)
	}
}

func TestAToolCarriesItsServersSettingsAndNoSecret(t *testing.T) {
	onEach(t, func(t *testing.T, transport string) {
		f := newFixture(t, transport)
		f.Expires, f.Secrets = time.Hour, []string{"hunter2"}
		want := "MCP server a: " + f.URL + "/[redacted]"
		if transport == "stdio" {
			f.Command = append(f.Command, "key=hunter2")
			want = fmt.Sprintf(`MCP server a: %s "key=[redacted]" (in %s)`, f.Command[0], f.dir)
		} else {
			f.URL = strings.Replace(f.URL, "//", "//me:pass@", 1) + "/hunter2?k=v"
		}
		tools, err := f.open().Tools(t.Context(), signoff.Scope{})
		check(t, err)
		shown, _, marked := strings.Cut(tools[0].Source, " #")
		equal(t, shown, want)
		equal(t, marked, true)
		equal(t, tools[0].Timeout, 10*time.Minute)
		equal(t, tools[0].Expires, time.Hour)
	})
}

func TestAnApprovalBindsWhatIsHiddenOfAnAddress(t *testing.T) {
	f := newFixture(t, "stateless")
	base := f.URL
	f.Secrets = []string{"staging", "production"}
	sourceAt := func(rest string) string {
		f.URL = base + rest
		tools, err := f.open().Tools(t.Context(), signoff.Scope{})
		check(t, err)
		return tools[0].Source
	}
	equal(t, sourceAt("/staging") == sourceAt("/production"), false)
	equal(t, sourceAt("?project=a") == sourceAt("?project=b"), false)
	equal(t, sourceAt("?keyspace=a") == sourceAt("?keyspace=b"), false)
	equal(t, sourceAt("?project=a;1") == sourceAt("?project=b;1"), false)
	equal(t, sourceAt("?project=a&api_key=old"), sourceAt("?api_key=new&project=a"))
}
