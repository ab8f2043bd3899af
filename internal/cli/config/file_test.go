package config

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/signoff-go/signoff"
	"github.com/signoff-go/signoff/internal/mcp/mcpname"
)

func TestEmptyFiles(t *testing.T) {
	for _, content := range []string{"", "# nothing\n", "---\n", "{}", "agents:\ntools:\n"} {
		f := load(t, content)
		equal(t, "app", f.App, f.Path)
		equal(t, "lease", f.Lease, 0)
		_, err := f.Agent("")
		equal(t, "error", message(err), "signoff.yaml has no agents; add one under agents")
	}
}

func TestUnreadableFiles(t *testing.T) {
	project(t, "")
	for path, want := range map[string]string{
		"gone.yaml": "gone.yaml: no such file; run `signoff init` to write one, or pass --config",
		"scratch":   "scratch: is a directory; pass a readable file with --config",
	} {
		_, err := Load(path)
		equal(t, path, message(err), want)
	}
}

func TestPathsStartAtTheRealFile(t *testing.T) {
	dir := project(t, `
agents: {a: {model: test, tools: ["*"]}}
tools:
  refund: {command: [./refund.sh]}
  list: {builtin: files.list, root: scratch}`)
	t.Chdir(t.TempDir())
	must(t, os.Symlink(filepath.Join(dir, "signoff.yaml"), "link.yaml"))
	f, err := Load("link.yaml")
	must(t, err)
	equal(t, "path", f.Path, filepath.Join(dir, "signoff.yaml"))
	a := agentOf(t, f, "")
	if got := output(t, a); !strings.Contains(got, `"refund":"refunded"`) {
		t.Errorf("output = %s", got)
	}
	if got := a.Tools[1].Source; !strings.Contains(got, filepath.Join(dir, "scratch")) {
		t.Errorf("source = %s", got)
	}
}

const twoAgents = `
agents:
  support:
    model: test
    instructions: Be kind.
    tools: [refund, "*"]
    max_turns: 3
    stream: false
    independent_calls: true
    rejection_message: No.
  billing: {model: "test:refund, look", tools: [look, refund, mail]}
tools:
  look: {command: [echo, seen], approval: never}
  mail: {command: [echo, sent], approval: always}
  refund: {command: [echo, paid]}
`

func TestAgentSettings(t *testing.T) {
	f := load(t, twoAgents)
	equal(t, "names", fmt.Sprint(f.AgentNames()), "[support billing]")
	for name, want := range map[string]string{
		"support": `"Be kind." 3 true false "No." {test [{refund true} {look false} {mail true}]} {"look":"seen","mail":"sent","refund":"paid"}`,
		"billing": `"" 0 false true "" {test:refund, look [{look false} {refund true} {mail true}]} {"look":"seen","refund":"paid"}`,
	} {
		a := agentOf(t, f, name)
		equal(t, name, fmt.Sprintf("%q %d %t %t %q %v %s", a.Instructions, a.MaxTurns, a.IndependentCalls,
			f.agentNamed(name).stream, f.rejectionText(signoff.Call{Agent: name}), f.Describe(name), output(t, a)), want)
	}
	equal(t, "a stranger's rejection", f.rejectionText(signoff.Call{Agent: "other"}), "")
}

func TestChoosingAnAgent(t *testing.T) {
	f := load(t, twoAgents)
	for name, want := range map[string]string{
		"":        "signoff.yaml has several agents (support, billing); choose one with --agent",
		"supprot": `signoff.yaml has no agent "supprot"; did you mean "support"? its agents are support, billing`,
		"sales":   `signoff.yaml has no agent "sales"; its agents are support, billing`,
	} {
		_, err := f.Agent(name)
		equal(t, "Agent", message(err), want)
		equal(t, "Missing", message(f.Missing(name)), want)
		equal(t, "Describe", f.Describe(name).Model, "")
	}
}

func TestDurations(t *testing.T) {
	for written, want := range map[string]time.Duration{
		"500ms": 500 * time.Millisecond, "1h30m": 90 * time.Minute, `"15s"`: 15 * time.Second,
		"7d": 168 * time.Hour, "1.5d": 36 * time.Hour, "1d12h": 36 * time.Hour,
	} {
		equal(t, written, load(t, "lease: "+written).Lease, want)
	}
}

func TestStarter(t *testing.T) {
	t.Chdir(t.TempDir())
	setenv(t, "OPENAI_API_KEY", "SUME_API_KEY")
	must(t, os.WriteFile("signoff.yaml", []byte(Starter), 0o600))
	f, err := Load("signoff.yaml")
	must(t, err)
	must(t, f.Missing(""))
	equal(t, "summary", fmt.Sprint(f.Describe("")), "{test [{refund true}]}")
	if got := output(t, agentOf(t, f, "")); !strings.Contains(got, `\"order\":1`) {
		t.Errorf("output = %s, want the arguments repeated", got)
	}

	uncommented := regexp.MustCompile(`# (\w+: \{builtin)`).ReplaceAllString(Starter, "$1")
	equal(t, "tools with the examples", len(load(t, uncommented).Describe("").Tools), 7)
}

func TestDocumentedExample(t *testing.T) {
	page, err := os.ReadFile("../../../docs/reference/config.md")
	must(t, err)
	_, example, _ := strings.Cut(string(page), "```yaml\n")
	example, _, _ = strings.Cut(example, "```")
	setenv(t, "LLM_URL")
	f := load(t, example)
	equal(t, "app", f.App, "shop")
	equal(t, "lease", f.Lease, signoff.DefaultLease)
	equal(t, "support", fmt.Sprint(f.Describe("support")),
		"{openai:gpt-5 [{refund true} {read_file false} {delete_file true} {start_video true} {job_status false}]}")
	must(t, agentOf(t, f, "support").Check())
}

func TestSummaryOfAServerThatIsNotConnected(t *testing.T) {
	setenv(t, "SHOP_URL")
	for server, name := range map[string]string{`url: "https://mcp.example", hosted: true`: "s__a.b", `url: "${SHOP_URL}"`: mcpname.Of("s", "a.b")} {
		f := load(t, `agents: {a: {model: "openai:m", tools: ["s__*"]}}`+"\nmcp: {s: {"+server+", approval: {default: never, always: [a.b]}}}")
		equal(t, server, fmt.Sprint(f.Describe("a").Tools), "[{s__* false} {"+name+" true}]")
	}
}
