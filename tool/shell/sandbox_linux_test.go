package shell_test

import (
	"bufio"
	"context"
	"encoding/json"
	"os"
	"strings"
	"testing"

	"github.com/signoff-go/signoff"
	"github.com/signoff-go/signoff/internal/testkit/tooltest"
	"github.com/signoff-go/signoff/ledger"
	"github.com/signoff-go/signoff/model/modeltest"
	"github.com/signoff-go/signoff/policy"
	"github.com/signoff-go/signoff/tool/shell"
)

func unconfinedArgs(command string) string {
	text, _ := json.Marshal(map[string]string{"command": command, "unconfined": "it needs more"})
	return string(text)
}

// judge returns a function that says what would become of a call, and runs nothing.
func judge(t *testing.T, tool *signoff.Tool, rules ...policy.Rule) func(args string) signoff.Call {
	t.Helper()
	agent := &signoff.Agent{Model: modeltest.New(), Tools: []*signoff.Tool{tool}}
	var runner signoff.Runner
	if rules != nil {
		var err error
		runner.Policy, err = policy.New(agent.Tools, rules...)
		must(t, err)
	}
	return func(args string) signoff.Call {
		t.Helper()
		call, err := runner.Explain(t.Context(), agent, signoff.Call{Tool: "shell", Args: []byte(args)})
		must(t, err)
		return call
	}
}

func rule(when string, then policy.Action) policy.Rule {
	return policy.Rule{Tools: []string{"shell"}, When: when, Then: then}
}

func TestOnlyWhatDestroysWorkAsks(t *testing.T) {
	explain := judge(t, newProject(t).tool(signoff.NeverAsk))
	for want, lines := range map[ledger.State][]string{
		ledger.Approved: {
			"rm a.txt", "rm -f *.pyc", "rm -- -r", "rm --force report", "cat <<'E' >x\nrm -rf .\nE", "echo rm -r", "grep -r x . >out", "git diff $(git merge-base a b)",
			"git commit -m reset", "git log -p clean", "git rm a", "find . -name '*.go'", "A=1 make", "source .venv/bin/activate && pytest", "for f in *.go; do wc $f; done",
		},
		ledger.Pending: {
			"rm -r x", "rm -fR x", "rm x -vrf", "rm --recursive x", "rm --rec x", `\rm "-r" x`, "/bin/rm -r x", "env rm -r x", "sudo rm -r x", "busybox rm -r x",
			"sh -c 'rm -r x'", "echo $(rm -r x)", "bash <<E\nrm -r x\nE", "rm $F x", "rm -{r,f} x", "rm -v$F x", "ls | xargs rm", "find . -delete", `find . -exec rm {} \;`,
			"rsync -a --delete a/ b", "npx rimraf x", "git rm -r x", `python3 -c 'import shutil; shutil.rmtree("x")'`,
			"git checkout -- .", "git restore src/", "git stash clear", "git reset --hard", "git -C . reset", "git --no-advice clean -fdx", "git $X", "git -c alias.x=reset x",
			"$X -rf .", "source a && $X -rf .", "echo x | source /dev/stdin", "cat x | sh", `eval "$X"`, "ls 'a",
		},
	} {
		for _, line := range lines {
			if call := explain(args(line)); call.State != want {
				t.Errorf("%q is %s (%s), want %s", line, call.State, call.Reason, want)
			}
		}
	}
	const line = ". ./env && make && rm -rf build; git reset; cat <<E >f\nx\nE"
	var marked []string
	for _, part := range explain(args(line)).Marked {
		marked = append(marked, part.Text)
	}
	if got := strings.Join(marked, ", "); got != "rm -rf build, git reset" {
		t.Errorf("it marks %q", got)
	}
}

func TestRulesHoldInTheSandboxAndAddNoOtherQuestion(t *testing.T) {
	p := newProject(t)
	pushes := rule(`argv[0] == "git" && "push" in argv`, policy.Ask)
	pushes.Quorum = 2
	rules := []policy.Rule{rule(`argv[0] == "sudo"`, policy.Deny), pushes, rule(`argv[0] == "cat"`, policy.Allow), rule("reads_only", policy.Allow)}
	explain := judge(t, p.tool(signoff.NeverAsk), rules...)
	for line, want := range map[string]ledger.State{
		"cat <<E >x\n$HOME\nE": ledger.Approved, "A=1 make *.o >log": ledger.Approved,
		"sudo id >x": ledger.Rejected, "git push >x": ledger.Pending, "git log $X": ledger.Pending, "$X id": ledger.Pending, "rm -r x >y": ledger.Pending,
	} {
		if call := explain(args(line)); call.State != want {
			t.Errorf("%q is %s (%s), want %s", line, call.State, call.Reason, want)
		}
	}
	if got := explain(args("rm -r x >y")).Quorums; len(got) > 0 {
		t.Errorf("a rule that does not hold added %v", got)
	}
	if got := explain(unconfinedArgs("git push")).Quorums; len(got) != 1 {
		t.Errorf("unconfined, the quorums are %v", got)
	}
	tooltest.Expect(t, explain(unconfinedArgs("sudo id")), ledger.Rejected)
	tooltest.Expect(t, judge(t, p.tool(signoff.AlwaysAsk), rules...)(args("cat a >b")), ledger.Pending)
}

func TestARuleInGoIsHeededInTheSandbox(t *testing.T) {
	p := newProject(t)
	explain := judge(t, shell.New(shell.Config{Dir: p.root, Sandbox: &p.box}, func(_ context.Context, in shell.Command) (signoff.Verdict, error) {
		if in.Command == "make" {
			return signoff.Deny("no"), nil
		}
		return signoff.Allow(), nil
	}))
	for arguments, want := range map[string]ledger.State{
		args("ls"): ledger.Approved, args("rm -r x"): ledger.Pending, unconfinedArgs("ls"): ledger.Pending, unconfinedArgs("make"): ledger.Rejected,
	} {
		tooltest.Expect(t, explain(arguments), want)
	}
}

func expectUnconfinedCard(t *testing.T, call signoff.Call) {
	t.Helper()
	tooltest.Expect(t, call, ledger.Pending)
	if !strings.Contains(call.Reason, "will run unconfined") || !strings.Contains(call.Preview, "UNCONFINED") {
		t.Errorf("the card says %q and %q", call.Reason, call.Preview)
	}
}

func TestNothingStandsInForAPersonWhenACommandLeavesTheSandbox(t *testing.T) {
	tool := newProject(t).tool(signoff.NeverAsk)
	tooltest.Expect(t, judge(t, tool, rule("", policy.Allow), rule("reads_only", policy.Allow))(unconfinedArgs("ls")), ledger.Pending)

	ls := modeltest.Calls(modeltest.Call("shell", unconfinedArgs("ls")))
	agent := &signoff.Agent{Model: modeltest.Script(ls, ls, modeltest.Say("Done.")), Tools: []*signoff.Tool{tool}}
	var runner signoff.Runner
	run, err := runner.Run(t.Context(), agent, "Go.")
	must(t, err)
	run, err = runner.Resume(t.Context(), agent, run, run.Pending()[0].Approve().Always())
	must(t, err)
	expectUnconfinedCard(t, run.Calls()[1])
}

func TestWithNoSandboxEveryCommandAsks(t *testing.T) {
	for want, spoil := range map[string]func(*project){
		"is the home folder":             func(p *project) { p.root = p.home },
		"cannot be found":                func(p *project) { p.box.Read = []string{"gone"} },
		"could point elsewhere":          func(p *project) { p.outside("mkdir ~/.ssh; ln -s ~/.ssh data"); p.box.Read = []string{"data"} },
		"which a command could replace":  func(p *project) { p.outside("mkdir c; ln -s c .claude") },
		"leave the whole root read-only": func(p *project) { p.box.Protect = []string{"."} },
	} {
		p := newProject(t)
		spoil(p)
		tool := p.tool(signoff.NeverAsk)
		if err := shell.CheckSandbox(tool); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("the check gives %v, want %q", err, want)
		}
		tooltest.Expect(t, judge(t, tool, rule("", policy.Allow))(args("ls")), ledger.Pending)
		call, _ := tooltest.Propose(t, tool, args("ls"))
		expectUnconfinedCard(t, call)
	}
}

func TestACallForTheSandboxNeverRunsOutsideIt(t *testing.T) {
	p := newProject(t)
	tool := p.tool(signoff.AlwaysAsk)
	propose := func() func(context.Context, *signoff.Tool) signoff.Call {
		_, approve := tooltest.Propose(t, tool, args("touch ran"))
		return approve
	}
	tooltest.Expect(t, propose()(t.Context(), shell.New(shell.Config{Dir: p.root}, signoff.NeverAsk)), ledger.Pending)
	wider := shell.Config{Dir: p.root, Sandbox: &shell.Sandbox{Write: []string{t.TempDir()}}}
	tooltest.Expect(t, propose()(t.Context(), shell.New(wider, signoff.NeverAsk)), ledger.Pending)

	// No argument of a program may be this long, so it is bwrap that fails.
	unstartable := shell.Config{Dir: p.root, Sandbox: &p.box, Env: []string{"LONG=" + strings.Repeat("x ", 1<<20)}}
	tooltest.Expect(t, tooltest.Approved(t, shell.New(unstartable, signoff.AlwaysAsk), args("touch ran")), ledger.Failed, "could not be set up", "bwrap: ")

	p.outside("mkdir c; ln -s c .claude")
	tooltest.Expect(t, propose()(t.Context(), tool), ledger.Failed, "could not be set up")
	again := propose()(t.Context(), p.tool(signoff.NeverAsk))
	if again.State != ledger.Pending || !strings.Contains(again.Preview, "UNCONFINED") || p.has("ran") {
		t.Errorf("the call is %s, with the preview %q", again.State, again.Preview)
	}
}

func TestAShellWithoutASandboxKeepsItsSchema(t *testing.T) {
	const stored = `{"type":"object","properties":{"command":{"type":"string","description":"The command line, in POSIX sh."}},"required":["command"],"additionalProperties":false}`
	if got := string(shell.New(shell.Config{}, signoff.AlwaysAsk).Schema()); got != stored {
		t.Errorf("the schema is %s", got)
	}
}

func TestNineInTenRealCommandsAskNobody(t *testing.T) {
	file, err := os.Open("../../../shared/commands/commands.jsonl")
	if err != nil {
		t.Skipf("the real commands are absent: %v", err)
	}
	defer file.Close()
	tool := newProject(t).tool(signoff.NeverAsk)
	judges := map[string]func(string) signoff.Call{
		"with no rule":     judge(t, tool),
		"with a deny rule": judge(t, tool, rule(`argv[0] == "sudo"`, policy.Deny)),
	}
	total, unasked := 0, map[string]int{}
	lines := bufio.NewScanner(file)
	for lines.Buffer(nil, 1<<20); lines.Scan(); total++ {
		var in shell.Command
		must(t, json.Unmarshal(lines.Bytes(), &in))
		for name, explain := range judges {
			if explain(args(in.Command)).State == ledger.Approved {
				unasked[name]++
			}
		}
	}
	must(t, lines.Err())
	for name := range judges {
		t.Logf("%s, %d of %d ask nobody", name, unasked[name], total)
		if total == 0 || unasked[name]*10 < total*9 {
			t.Errorf("%s, that is under 90%%", name)
		}
	}
}
