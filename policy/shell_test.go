package policy_test

import (
	"encoding/json"
	"fmt"
	"os/exec"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/signoff-go/signoff"
	"github.com/signoff-go/signoff/internal/process"
	"github.com/signoff-go/signoff/ledger"
	"github.com/signoff-go/signoff/policy"
	"github.com/signoff-go/signoff/tool/shell"
)

func command(line string) string {
	text, _ := json.Marshal(shell.Command{Command: line})
	return string(text)
}

func TestNoRuleOnWordsAllowsALineThatMayDoMore(t *testing.T) {
	for _, line := range []string{
		"ls | sh", "ls &", "! ls", "(ls)", "{ ls; }", "if ls; then id; fi", "ls() { id; }", "ls; ls > x", "ls 2>x", "ls >&x", "ls 3>&1", "ls >/dev/null/../x", "ls >$null",
		"ls > x", "ls < x", "ls <<E\n$(id)\nE", "ls $(id)", "ls `id`", `ls "$(id)"`, "ls $HOME", "ls $((1))", "ls <(id)", `ls $'\x41'`,
		"ls *", "ls ?", "ls [a]", "ls {a,b}", "ls ~", "ls a=~", "PATH=. ls", "LC_ALL=C ls", "ls &>x", "[[ a ]]", "ls @(a)", `ls $"a"`, `printf -v 'a[$(id)]' 1`, "ls\r#; id", "ls 'a", "", "# ls", "ls " + strings.Repeat("a", 17<<10),
	} {
		for _, when := range []string{"", `argv[0] == "ls"`, `args.command.startsWith("ls")`} {
			if call := explain(t, signoff.AlwaysAsk, "shell", command(line), rule("*", when, policy.Allow)); call.State != ledger.Pending {
				t.Errorf("%.40q is %s where %s", line, call.State, when)
			}
		}
	}
}

func TestALinePassesIfEachOfItsCommandsDoes(t *testing.T) {
	rules := []policy.Rule{
		rule("shell", `argv[0] in ["ls", "wc"]`, policy.Allow), rule("shell", `args.command.startsWith("make ")`, policy.Allow),
		rule("shell", `args.command == "make clean"`, policy.Deny), rule("shell", `"-R" in argv`, policy.Ask),
	}
	for _, tt := range []struct {
		line   string
		want   ledger.State
		marked string
	}{
		{"ls 2>&1", ledger.Approved, ""}, {"ls >/dev/null 2>&1 </dev/null", ledger.Approved, ""}, {"ls | wc -l", ledger.Approved, ""},
		{"make all && ls || ls; wc x\nls", ledger.Approved, ""},
		{"make all; id", ledger.Pending, "id"}, {"id | ls && ls >out; wc", ledger.Pending, "id, ls >out"}, {"ls é; ls -R; id", ledger.Pending, "ls -R"},
		{"id; who", ledger.Pending, ""}, {"ls; make clean", ledger.Rejected, ""}, {"make 2>&1 clean", ledger.Rejected, ""},
	} {
		call := explain(t, signoff.AlwaysAsk, "shell", command(tt.line), rules...)
		var marked []string
		for _, span := range call.Marked {
			marked = append(marked, span.Text)
		}
		if call.State != tt.want || strings.Join(marked, ", ") != tt.marked {
			t.Errorf("%q is %s (%s) with %q marked, want %s with %q", tt.line, call.State, call.Reason, marked, tt.want, tt.marked)
		}
	}
}

func TestDenyLooksIntoEachCommandAndDoubtsTheRest(t *testing.T) {
	for line, want := range map[string]ledger.State{
		"ls rm": ledger.Approved, `echo "a; rm x" # ; rm`: ledger.Approved,
		"rm x": ledger.Rejected, `\r"m" *`: ledger.Rejected, "ls; rm x": ledger.Rejected, "A=1 rm x": ledger.Rejected, `echo "$(rm x)"`: ledger.Rejected,
		"$(echo rm) x": ledger.Pending, "ls | wc": ledger.Approved, "ls > x": ledger.Pending, "rm 'x": ledger.Pending, strings.Repeat("ls;", 99) + "rm x": ledger.Pending,
	} {
		if call := explain(t, signoff.NeverAsk, "shell", command(line), rule("shell", `argv[0] == "rm"`, policy.Deny)); call.State != want {
			t.Errorf("%.40q is %s (%s), want %s", line, call.State, call.Reason, want)
		}
	}
}

func TestRulesReadTheDialectThatWillRun(t *testing.T) {
	if process.Bash() == nil {
		t.Skip("there is no bash")
	}
	for _, line := range []string{"cat <(rm x)", "ls &>f; rm x", "a=(1); rm x", "time rm x", "r\\\nm x"} {
		if call := explain(t, signoff.NeverAsk, "shell", command(line), rule("shell", `argv[0] == "rm"`, policy.Deny)); call.State != ledger.Rejected {
			t.Errorf("%q is %s (%s)", line, call.State, call.Reason)
		}
	}
}

func TestArgvOfAnAllowedCommandIsWhatTheShellSees(t *testing.T) {
	pieces := []string{"a", "é", " ", "\t", "\n", "'", `"`, `\`, "''", `""`, "#", "=", "~", "!", "}", "]", "%", ";", "$", "*", "`"}
	lines := rapid.SliceOfN(rapid.SampledFrom(pieces), 1, 7)
	allowed := 0
	for seed := range 1500 {
		line := `printf '%s\0' x ` + strings.Join(lines.Example(seed), "")
		if explain(t, signoff.AlwaysAsk, "shell", command(line), rule("shell", `argv[0] == "printf"`, policy.Allow)).State != ledger.Approved {
			continue
		}
		allowed++
		out, err := exec.CommandContext(t.Context(), "sh", "-c", line).Output()
		argv, _ := json.Marshal(append([]string{"printf", `%s\0`}, strings.Split(strings.TrimSuffix(string(out), "\x00"), "\x00")...))
		if explain(t, signoff.AlwaysAsk, "shell", command(line), rule("shell", fmt.Sprintf("argv == %s", argv), policy.Allow)).State != ledger.Approved || err != nil {
			t.Errorf("the shell reads %q as %s (%v), and a rule does not", line, argv, err)
		}
	}
	if allowed < 300 {
		t.Errorf("only %d lines were allowed", allowed)
	}
}

func TestReadsOnlyPassesWhatNoRuleOnWordsWould(t *testing.T) {
	readers := rule("*", `reads_only && argv[0] != "wc"`, policy.Allow)
	rules := []policy.Rule{readers, rule("shell", `argv[0] in ["make", "id"]`, policy.Allow), {Tools: []string{"shell"}, When: `argv[0] == "rm"`, Then: policy.Ask, Quorum: 2}}
	for line, want := range map[string]ledger.State{
		"cat *.go | head": ledger.Approved, "sort < judge.go": ledger.Approved, "make 2>&1 | tail": ledger.Approved, "cd . && ls": ledger.Approved,
		"wc *.go": ledger.Pending, "id *.go": ledger.Pending, "cat ../go.mod": ledger.Pending, "cd . && make": ledger.Pending, "ls > x": ledger.Pending,
	} {
		if call := explain(t, signoff.AlwaysAsk, "shell", command(line), rules...); call.State != want {
			t.Errorf("%q is %s (%s), want %s", line, call.State, call.Reason, want)
		}
	}
	if call := explain(t, signoff.AlwaysAsk, "shell", command("ls *.go"), rule("shell", `reads_only || argv[0] == "ls"`, policy.Allow)); call.State != ledger.Approved {
		t.Errorf("a second ground keeps a reader from passing: %s", call.Reason)
	}
}

func TestARuleAgainstAFileMeetsItAsAnInput(t *testing.T) {
	rules := []policy.Rule{rule("*", "reads_only", policy.Allow), rule("shell", `".env" in argv`, policy.Deny)}
	for line, want := range map[string]ledger.State{
		"cat .env": ledger.Rejected, "cat <.env": ledger.Rejected, "ls; LC_ALL=C sort <.env": ledger.Rejected,
		"cat <.en?": ledger.Pending, "LC_ALL=C sort <judge.go": ledger.Approved,
	} {
		if call := explain(t, signoff.AlwaysAsk, "shell", command(line), rules...); call.State != want {
			t.Errorf("%q is %s (%s), want %s", line, call.State, call.Reason, want)
		}
	}
}

func TestReadsOnlyHoldsForAReadOnlyTool(t *testing.T) {
	agent := &signoff.Agent{Tools: tools(signoff.AlwaysAsk)}
	agent.Tools[1].ReadOnly = true
	judge, err := policy.New(agent.Tools, rule("*", "reads_only", policy.Allow))
	if err != nil {
		t.Fatal(err)
	}
	for tool, want := range map[string]ledger.State{"fs__read": ledger.Approved, "pay": ledger.Pending} {
		if call, err := (&signoff.Runner{Policy: judge}).Explain(t.Context(), agent, signoff.Call{Tool: tool, Args: []byte("{}")}); call.State != want {
			t.Errorf("%s is %s (%v), want %s", tool, call.State, err, want)
		}
	}
}
