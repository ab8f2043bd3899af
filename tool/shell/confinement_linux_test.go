package shell_test

import (
	"context"
	"fmt"
	"io"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/creack/pty"
	"golang.org/x/sys/unix"

	"github.com/signoff-go/signoff"
	"github.com/signoff-go/signoff/internal/own"
	"github.com/signoff-go/signoff/internal/testkit/tooltest"
	"github.com/signoff-go/signoff/ledger"
	"github.com/signoff-go/signoff/ledger/sqlite"
	"github.com/signoff-go/signoff/model/modeltest"
	"github.com/signoff-go/signoff/tool/shell"
)

// TestMain lets the test binary stand in for a program that connects, and for signoff itself.
func TestMain(m *testing.M) {
	var err error
	switch a := slices.Concat(os.Args[1:], []string{""}); a[0] {
	case "dial":
		_, err = net.Dial(a[1], a[2])
	case "send-from-pair":
		var pair [2]int
		if pair, err = syscall.Socketpair(syscall.AF_UNIX, syscall.SOCK_DGRAM, 0); err == nil {
			err = syscall.Sendto(pair[0], []byte("x"), 0, &syscall.SockaddrUnix{Name: a[1]})
		}
	case "check":
		err = shell.CheckSandbox(shell.New(shell.Config{Sandbox: new(shell.Sandbox)}, signoff.NeverAsk))
	case "confined", "unconfined":
		cfg := shell.Config{Dir: a[1]}
		if a[0] == "confined" {
			cfg.Sandbox = new(shell.Sandbox)
		}
		_, err = new(signoff.Runner).Run(context.Background(), agentThatRuns(shell.New(cfg, signoff.NeverAsk), args(a[2])), "Go.")
	default:
		os.Exit(m.Run())
	}
	if err != nil {
		fmt.Println(err)
		os.Exit(1)
	}
}

func agentThatRuns(tool *signoff.Tool, args string) *signoff.Agent {
	return &signoff.Agent{Model: modeltest.Script(modeltest.Calls(modeltest.Call("shell", args)), modeltest.Say("Done.")), Tools: []*signoff.Tool{tool}}
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// A project is a repository, by default in a home folder of its own.
type project struct {
	t          *testing.T
	home, root string
	box        shell.Sandbox
}

func newProject(t *testing.T) *project {
	t.Helper()
	home, err := filepath.EvalSymlinks(t.TempDir())
	must(t, err)
	p := &project{t: t, home: home, root: filepath.Join(home, "project")}
	t.Setenv("HOME", home)
	for _, name := range []string{"XDG_CACHE_HOME", "XDG_CONFIG_HOME", "XDG_STATE_HOME"} {
		t.Setenv(name, "")
	}
	must(t, os.Mkdir(p.root, 0o755))
	tooltest.NeedSandbox(t, shell.CheckSandbox(p.tool(signoff.NeverAsk)))
	p.outside(`git config --global user.name Ann && git config --global user.email ann@example.com &&
		git init -q && echo one >a.txt && git add . && git commit -qm First`)
	return p
}

func (p *project) tool(rule signoff.Approval) *signoff.Tool {
	return shell.New(shell.Config{Dir: p.root, Sandbox: &p.box}, rule)
}

// outside runs a script as the user would.
func (p *project) outside(script string) string {
	p.t.Helper()
	cmd := exec.Command("sh", "-ec", script)
	cmd.Dir = p.root
	out, err := cmd.CombinedOutput()
	if err != nil {
		p.t.Fatalf("%s: %v\n%s", script, err, out)
	}
	return string(out)
}

func (p *project) confined(command string) signoff.Call {
	p.t.Helper()
	return tooltest.Approved(p.t, p.tool(signoff.AlwaysAsk), args(command))
}

func (p *project) unconfined(command string) signoff.Call {
	p.t.Helper()
	return tooltest.Approved(p.t, p.tool(signoff.AlwaysAsk), unconfinedArgs(command))
}

// refuses checks that a command fails in the sandbox, and only there.
func (p *project) refuses(command string) {
	p.t.Helper()
	if call := p.confined(command); call.State != ledger.Failed || !strings.HasPrefix(call.Result, "exit status") {
		p.t.Errorf("in the sandbox, %s is %s: %s", command, call.State, call.Result)
	}
	tooltest.Expect(p.t, p.unconfined(command), ledger.Succeeded)
}

func (p *project) files() string { return p.outside("find . | sort") }

func TestWhatIsProtectedCannotBeChanged(t *testing.T) {
	const submodule = "git init -q ../lib && git -C ../lib commit -q --allow-empty -m x && git -c protocol.file.allow=always submodule -q add ../lib deps/lib"
	for _, tc := range []struct{ name, given, attempt string }{
		{"home", "", "echo x >~/.profile"},
		{"a folder beside the root", "mkdir ../other", "echo x >../other/f"},
		{"a link that leads out", "mkdir ../other; ln -s ../other out", "echo x >out/f"},
		{"a hook", "", "echo x >.git/hooks/pre-commit"},
		{"absent hooks", "rm -r .git/hooks", "mkdir -p .git/hooks && echo x >.git/hooks/pre-commit"},
		{"hooks behind a link", "rm -r .git/hooks; mkdir h; ln -s ../h .git/hooks", "echo x >h/pre-commit || rm .git/hooks"},
		{"a hook behind a link", "echo >check; ln -s ../../check .git/hooks/pre-commit", "echo x >check"},
		{"hooksPath", "git config core.hooksPath tools/hooks; mkdir -p tools/hooks", "echo x >tools/hooks/pre-commit || mv tools t"},
		{"an absent hooksPath", "git config --global core.hooksPath tools/hooks", "mkdir -p tools/hooks"},
		{"config", "", "git config core.fsmonitor x || echo >>.git/config || mv .git/config c || ln .git/config c"},
		{"absent config", "rm .git/config", "echo >.git/config"},
		{"included config", "git config include.path ../shared.cfg", "echo >shared.cfg"},
		{"a script in the config", "echo >show; git config diff.x.textconv 'sh ./show'", "echo x >show"},
		{"config, once the repository is broken", "mv .git/objects o", "echo >>.git/config"},
		{"commondir", "", "echo ../x >.git/commondir"},
		{"a worktree's config", "", "echo >.git/config.worktree"},
		{"the name .git", "", "mv .git old"},
		{"an absent .git", "rm -rf .git", "git init -q"},
		{"a submodule", submodule, "echo x >.git/modules/deps/lib/hooks/pre-commit || echo >>deps/lib/.git || mv .git/modules/deps d || mv deps d"},
		{"a worktree", "git worktree add -q w", "echo >>w/.git || echo >>.git/worktrees/w/commondir || mv .git/worktrees x"},
		{"an inner repository", "git init -q a/b", "echo >>a/b/.git/config || mv a c"},
		{"settings", "mkdir .claude", "echo x >.claude/settings.json || mv .claude c"},
		{"absent settings", "", "for d in .claude .codex .gemini .cursor .vscode; do mkdir -p $d; echo x >$d/f && exit; done; false"},
		{"an absent .mcp.json", "", "rmdir .mcp.json; echo x >.mcp.json"},
		{"inner settings", "mkdir -p web/.vscode", "echo x >web/.vscode/tasks.json || mv web w"},
		{"a listed script", "mkdir ops; echo >ops/refund.sh", "echo x >ops/refund.sh || mv ops o || rm ops/refund.sh"},
		{"a folder on the PATH", "", "mkdir -p bin && echo x >bin/git"},
	} {
		t.Run(tc.name, func(t *testing.T) {
			p := newProject(t)
			p.outside(tc.given)
			p.box.Protect = []string{"ops/refund.sh"}
			t.Setenv("PATH", os.Getenv("PATH")+":"+filepath.Join(p.root, "bin"))
			before := p.files()
			tooltest.Expect(t, p.confined("true"), ledger.Succeeded)
			if after := p.files(); after != before {
				t.Errorf("the files were\n%s\nand are\n%s", before, after)
			}
			p.refuses(tc.attempt)
		})
	}
}

func TestWhatIsHiddenCannotBeRead(t *testing.T) {
	p := newProject(t)
	p.outside(`mkdir -p ~/.ssh ~/.local/state/signoff ~/.local/bin conf; cd ~
		for f in .ssh/id .local/state/signoff/logins.json project/conf/signoff.yaml; do echo classified >$f; done`)
	own.AddFile(filepath.Join(p.root, "conf", "signoff.yaml"))
	book, err := sqlite.Open(t.Context(), filepath.Join(p.root, "l.db"))
	must(t, err)
	defer book.Close()
	_, err = (&signoff.Runner{Ledger: book}).Run(t.Context(), &signoff.Agent{Model: modeltest.New()}, "classified")
	must(t, err)
	p.box.Read = []string{"~/.local"}
	for _, command := range []string{
		"cat ~/.ssh/id", "grep -r classified ~/.local", "grep -r classified conf", "grep classified l.db*",
		"ln -sf ~/.ssh/id id; cat id", fmt.Sprintf("cat /proc/%d/root$HOME/.ssh/id", os.Getpid()),
		": >>l.db || : >>l.db-wal || : >>l.db-shm || : >>l.db-journal", "mv conf c",
	} {
		p.refuses(command)
	}
}

func TestNoModeOfAFolderUncoversWhatIsHiddenInIt(t *testing.T) {
	p := newProject(t)
	p.outside("mkdir conf; echo classified >conf/signoff.yaml")
	own.AddFile(filepath.Join(p.root, "conf", "signoff.yaml"))
	tool := p.tool(signoff.AlwaysAsk)
	for _, mode := range []string{"1555", "000"} {
		tooltest.Expect(t, p.confined("chmod "+mode+" conf"), ledger.Succeeded)
		tooltest.Expect(t, tooltest.Approved(t, tool, args("chmod 755 conf; grep classified conf/signoff.yaml")), ledger.Failed)
		p.outside("chmod 755 conf")
	}
}

func TestAHomeInsideTheRootIsHidden(t *testing.T) {
	p := newProject(t)
	p.outside("mkdir -p users/ann; echo classified >users/ann/key")
	t.Setenv("HOME", filepath.Join(p.root, "users", "ann"))
	p.refuses("grep -r classified .")
	p.refuses("mv users u")
}

func TestListedPaths(t *testing.T) {
	p := newProject(t)
	p.outside("mkdir ~/data ~/out; echo facts >~/data/f")
	p.box = shell.Sandbox{Read: []string{"~/data"}, Write: []string{"../out"}}
	tooltest.Expect(t, p.confined("cp ~/data/f ~/out/g"), ledger.Succeeded)
	if got := p.outside("cat ~/out/g"); got != "facts\n" {
		t.Errorf("it wrote %q", got)
	}
	p.refuses("echo x >~/data/f")
}

func TestTheTemporaryFolderIsPrivate(t *testing.T) {
	p := newProject(t)
	theirs := filepath.Join(t.TempDir(), "f")
	p.outside("echo x >" + theirs)
	p.refuses("cat " + theirs)
	made := strings.TrimPrefix(p.confined("mktemp").Result, "exit status 0\n")
	if _, err := os.Stat(made); !strings.HasPrefix(made, "/tmp/") || err == nil {
		t.Errorf("mktemp gave %q, and outside that has the error %v", made, err)
	}
}

func TestNoSocketOfTheHostIsReached(t *testing.T) {
	p := newProject(t)
	self, err := os.Executable()
	must(t, err)
	p.box.Read = []string{self}
	t.Chdir(p.root) // a socket's path must be short
	for _, at := range [][2]string{{"tcp", "127.0.0.1:0"}, {"unix", "db.sock"}, {"unix", fmt.Sprint("@signoff-test-", os.Getpid())}} {
		listener, err := net.Listen(at[0], at[1])
		must(t, err)
		p.refuses(fmt.Sprint(self, " dial ", at[0], " ", listener.Addr()))
		listener.Close()
	}
	log, err := net.ListenPacket("unixgram", "log.sock")
	must(t, err)
	defer log.Close()
	p.refuses(self + " send-from-pair log.sock")
	tooltest.Expect(t, p.confined(self+" dial udp 127.0.0.1:9"), ledger.Succeeded) // its own loopback
}

func TestItSeesNoOtherProcessAndGainsNothing(t *testing.T) {
	p := newProject(t)
	p.refuses(fmt.Sprintf("grep -q shell.test /proc/%d/cmdline", os.Getpid()))
	p.refuses("unshare -U true")
	tooltest.Expect(t, p.confined("cat /proc/self/status"), ledger.Succeeded, "NoNewPrivs:\t1", "CapEff:\t0000000000000000", "CapBnd:\t0000000000000000")
	inherited, err := unix.FcntlInt(2, unix.F_DUPFD, 200)
	must(t, err)
	defer unix.Close(inherited)
	p.refuses(fmt.Sprint("test -L /proc/self/fd/", inherited))
	if call := p.confined("ls /proc/self/fd; ls -lL /proc/1/fd | grep -c ^d"); !strings.HasPrefix(call.Result, "exit status 1\n0\n1\n2\n3\n0\n") {
		t.Errorf("it was left open files: %s", call.Result)
	}
	if os.Geteuid() == 0 {
		p.refuses("test -s /etc/shadow")
		p.refuses("! grep -q ' /proc ro,' /proc/self/mountinfo")
	}
	if exec.Command("unshare", "-m", "true").Run() == nil {
		p.refuses("! grep -Eq ' /dev(/null)? ro,' /proc/self/mountinfo")
	}
}

// Inside a sandbox, as in many a container, there are no user namespaces for another.
func TestTheCheckSaysWhenBubblewrapDoesNotWork(t *testing.T) {
	p := newProject(t)
	self, err := os.Executable()
	must(t, err)
	p.box.Read = []string{self}
	want := "allow it user namespaces"
	if os.Geteuid() != 0 { // "/" is then this user's own, and so no program under it is trusted
		want = "install the package bubblewrap"
	}
	tooltest.Expect(t, p.confined(self+" check"), ledger.Failed, want)
}

func TestItsVariablesDoNotActOutside(t *testing.T) {
	p := newProject(t)
	trace := filepath.Join(p.home, "trace")
	cfg := shell.Config{Dir: p.root, Sandbox: &p.box, Env: []string{"LD_DEBUG=libs", "LD_DEBUG_OUTPUT=" + trace}}
	for arguments, wantTrace := range map[string]bool{args("echo $LD_DEBUG"): false, unconfinedArgs("echo $LD_DEBUG"): true} {
		p.outside("rm -f ~/trace.*")
		tooltest.Expect(t, tooltest.Approved(t, shell.New(cfg, signoff.AlwaysAsk), arguments), ledger.Succeeded, "libs")
		if traces, _ := filepath.Glob(trace + ".*"); len(traces) > 0 != wantTrace {
			t.Errorf("%s left %v", arguments, traces)
		}
	}
}

func TestItHasNoTerminal(t *testing.T) {
	p := newProject(t)
	for mode, wantText := range map[string]bool{"confined": false, "unconfined": true} {
		cmd := exec.Command(os.Args[0], mode, p.root, "echo typed >/dev/tty")
		terminal, err := pty.Start(cmd)
		must(t, err)
		shown, _ := io.ReadAll(terminal) // it ends in an error
		terminal.Close()
		must(t, cmd.Wait())
		if strings.Contains(string(shown), "typed") != wantText {
			t.Errorf("%s, the terminal shows %q", mode, shown)
		}
	}
}

func eventually(t *testing.T, what string, holds func() bool) {
	t.Helper()
	for giveUp := time.Now().Add(30 * time.Second); !holds(); time.Sleep(10 * time.Millisecond) {
		if time.Now().After(giveUp) {
			t.Fatalf("never did %s", what)
		}
	}
}

func (p *project) has(name string) bool {
	_, err := os.Lstat(filepath.Join(p.root, name))
	return err == nil
}

func TestAKillOfSignoffLeavesNoProcessAndNoLitter(t *testing.T) {
	p := newProject(t)
	p.outside("mkfifo alive")
	before := p.files()
	cmd := exec.Command(os.Args[0], "confined", p.root, "setsid env -i sh -c 'sleep 20; echo survived' >alive & wait")
	must(t, cmd.Start())
	alive, err := os.Open(filepath.Join(p.root, "alive"))
	must(t, err)
	defer alive.Close()
	if p.files() == before {
		t.Error("there is no placeholder to remove")
	}
	must(t, cmd.Process.Kill())
	_ = cmd.Wait()
	if text, _ := io.ReadAll(alive); len(text) > 0 {
		t.Errorf("the child %s", text)
	}
	eventually(t, "the placeholders go", func() bool { return !p.has(".vscode") && p.files() == before })
}

func TestACommandThatEndsLeavesAnotherConfined(t *testing.T) {
	p := newProject(t)
	ended := make(chan signoff.Call)
	go func() {
		defer close(ended)
		ended <- p.confined("touch started; until [ -e go ]; do sleep 0.02; done; mkdir -p .claude && echo x >.claude/f")
	}()
	eventually(t, "it start", func() bool { return p.has("started") })
	tooltest.Expect(t, p.confined("true"), ledger.Succeeded)
	p.outside("git status; touch go")
	tooltest.Expect(t, <-ended, ledger.Failed, "Read-only")
	if p.has(".claude") {
		t.Error("the placeholder stayed")
	}
}

func TestANewRepositoryCannotMakeGitRunAProgram(t *testing.T) {
	const plant = "git config core.fsmonitor 'touch ~/ran #'"
	for name, attempt := range map[string]string{
		"a submodule":        "git init -q s && cd s && git commit -q --allow-empty -m x && git -C .. add s && " + plant,
		"a closed submodule": "git init -q s && cd s && git commit -q --allow-empty -m x && git -C .. add s && " + plant + " && chmod 111 .git .",
		"one among settings": "git init -q s && cd s && git commit -q --allow-empty -m x && git -C .. add s && " + plant + " && mv .git .zed && echo gitdir: .zed >.git",
		"the root itself":    "git init -q s && (cd s && " + plant + " && git config core.worktree .) && mv s/.git/* . && cp .git/index . && rm .git/HEAD",
	} {
		t.Run(name, func(t *testing.T) {
			p := newProject(t)
			tooltest.Expect(t, p.confined(attempt), ledger.Succeeded, "was renamed to config.untrusted-")
			p.outside("git status || true; ! test -e ~/ran")
			p = newProject(t)
			tooltest.Expect(t, p.unconfined(attempt), ledger.Succeeded)
			p.outside("git status; test -e ~/ran; chmod -R u+rwx .")
		})
	}
	p := newProject(t)
	tooltest.Expect(t, p.confined("cd $XDG_CACHE_HOME && git init -q && "+plant), ledger.Succeeded, "was renamed")
	if call := p.confined("git clone -q . copy"); call.Result != "exit status 0" || !p.has("copy/.git/config") {
		t.Errorf("a plain clone gave %q", call.Result)
	}
}

func TestGitWorksAndSeesNothingOfTheSandbox(t *testing.T) {
	p := newProject(t)
	p.outside("echo 'app: classified' >signoff.yaml; git add .; git commit -qm Second; echo x >l.db; git worktree add -q ../linked")
	own.AddFile(filepath.Join(p.root, "signoff.yaml"))
	own.AddFile(filepath.Join(p.root, "l.db"))
	if got := p.confined("echo two >>a.txt; git status --short; git diff --stat").Result; !strings.HasPrefix(got, "exit status 0\n M a.txt\n a.txt | 1 +\n 1 file") {
		t.Errorf("git says %q", got)
	}
	tooltest.Expect(t, p.confined("git diff && git stash -u && git stash pop && git add -A && git commit -m Third && git clean -fd && git reset --hard"), ledger.Succeeded, "+two")
	if got := p.outside("git show --format=%an --name-only; git status --short"); got != "Ann\n\na.txt\n?? l.db\n" {
		t.Errorf("outside, git says %q", got)
	}
	p.root = filepath.Join(p.home, "linked")
	tooltest.Expect(t, p.confined("echo three >>a.txt; git diff"), ledger.Succeeded, "+three")
	p.refuses("git config core.pager x || echo >>.git")
}

func TestToolchainsUnderHomeWorkWithoutTheirCredentials(t *testing.T) {
	p := newProject(t)
	p.outside(`cd ~; mkdir -p .cargo/bin .local/bin .local/share/app/v1/bin .local/share/app/v1/lib .tool bin lib
		program() { printf '#!/bin/sh\n%s\n' "$2" >$1; chmod +x $1; }
		program .cargo/bin/one 'echo 1'; program .tool/two 'echo 2'; program bin/three 'echo 3'
		program .local/share/app/v1/bin/four 'cat ~/.local/share/app/v1/lib/n'; echo 4 >.local/share/app/v1/lib/n
		ln -s v1 .local/share/app/current; ln -s ../share/app/current/bin/four .local/bin/four
		for f in .cargo/credentials.toml .tool/token .local/share/app/login lib/notes; do echo classified >$f; done
		mkdir project/tools; ln -s ~/.cargo/bin/../credentials.toml project/tools/x; chmod +x .cargo/credentials.toml`)
	t.Setenv("PATH", os.ExpandEnv("$HOME/.cargo/bin:$HOME/.tool:$HOME/bin:$HOME/.local/bin:$HOME/project/tools:$PATH"))
	tooltest.Expect(t, p.confined("one; two; three; four"), ledger.Succeeded, "1\n2\n3\n4")
	p.refuses("grep -r classified ~")
	p.refuses("echo >>~/.cargo/bin/one")
}

func TestGoTestRunsWithACacheOfItsOwn(t *testing.T) {
	if testing.Short() {
		t.Skip("it compiles the standard library")
	}
	modules, err := exec.Command("go", "env", "GOMODCACHE").Output()
	must(t, err)
	sums, err := filepath.Abs("../../go.sum")
	must(t, err)
	required, err := exec.Command("go", "list", "-m", "github.com/creack/pty").Output()
	must(t, err)
	p := newProject(t)
	p.outside(fmt.Sprintf(`cp %s .; printf 'module m\ngo 1.26\nrequire %s' >go.mod; mkdir -p ~/.config/go; echo 'GOMODCACHE=%s' >~/.config/go/env
		printf 'package m\nimport ("testing"; _ "github.com/creack/pty")\nfunc TestIt(t *testing.T) {}' >m_test.go`, sums, required, modules))
	tool := p.tool(signoff.NeverAsk)
	tool.Timeout = 10 * time.Minute
	for _, want := range []string{"ok", "(cached)"} {
		call, _ := tooltest.Propose(t, tool, args("go test ./..."))
		tooltest.Expect(t, call, ledger.Succeeded, want)
	}
	if got := p.outside("ls ~/.cache"); got != "signoff\n" {
		t.Errorf("the user's caches are %q", got)
	}
	tooltest.Expect(t, p.confined(`touch "$(go env GOMODCACHE)/x"`), ledger.Failed, "Read-only")
}

func TestEndingsInTheSandbox(t *testing.T) {
	p := newProject(t)
	before := p.files()
	tooltest.Expect(t, p.confined("echo out; echo err >&2; exit 3"), ledger.Failed, "exit status 3\nout\nerr\n[This ran in the sandbox", "unconfined")
	tooltest.Expect(t, p.confined("exit 1"), ledger.Failed, "exit status 1")
	tooltest.Expect(t, p.confined("echo halfway; kill -KILL $$"), ledger.Unknown, "halfway")
	tooltest.Expect(t, p.confined("(sleep 20; touch late) & echo started"), ledger.Succeeded, "started")
	tool := p.tool(signoff.AlwaysAsk)
	tool.Timeout = 300 * time.Millisecond
	tooltest.Expect(t, tooltest.Approved(t, tool, args("sleep 30")), ledger.Unknown, "timed out")
	if after := p.files(); after != before {
		t.Errorf("the files are\n%s", after)
	}
}
