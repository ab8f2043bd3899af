package readonly

import (
	"bufio"
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/signoff-go/signoff/internal/shellcmd"
)

var (
	nextLine = regexp.MustCompile(`"/line-(\d+)"`)
	started  = regexp.MustCompile(`execve\("[^"]*?([^"/]+)"`)
	writes   = regexp.MustCompile(`O_WRONLY|O_RDWR|O_CREAT|^\d+ +(creat|unlink|rename|mkdir|rmdir|link|symlink|mknod|f?chmod|[fl]?chown|utime|truncate)\w*\(`)
	connects = regexp.MustCompile(`AF_INET`)
	leaves   = regexp.MustCompile(`= \d+</[^>]*/private(/[^>]*)?>`)
	// Git may bring its cache of file times up to date. tac keeps a pipe in a nameless file.
	excused = regexp.MustCompile(`"/dev/(null|tty)"|\.git/index\.lock"|"/tmp/(cutmp|tac)\w+"`)
)

// trace runs lines where they can write only to the project and reach no network. For each that
// writes, connects, starts a program that it does not name or opens something private, it returns
// the system call.
func trace(t *testing.T, place Place, lines []string) map[string]string {
	t.Helper()
	for _, program := range []string{"bwrap", "strace"} {
		if _, err := exec.LookPath(program); err != nil && os.Getenv("SIGNOFF_REQUIRE_SANDBOX") == "" {
			t.Skipf("%s is not installed; .ci/run installs it", program)
		}
	}
	base := filepath.Dir(place.Root)
	const driver = `n=0; while IFS= read -rd '' line <&3; do test -e /line-$((n++)); bash -c -- "$line" </dev/null &>/dev/null 3<&-; done 3<../lines; true`
	if err := os.WriteFile(base+"/lines", []byte(strings.Join(lines, "\x00")+"\x00"), 0o600); err != nil {
		t.Fatal(err)
	}
	cmd := exec.CommandContext(t.Context(), "bwrap", "--unshare-all", "--die-with-parent", "--ro-bind", "/", "/", "--dev", "/dev", "--proc", "/proc", "--tmpfs", "/tmp",
		"--bind", base, base, "--chdir", place.Root, "strace", "-fyqq", "--seccomp-bpf", "-e", "trace=%file,socket,connect", "-o", "../trace", "bash", "-c", driver)
	cmd.Env = place.Env
	if out, err := cmd.CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, out)
	}
	log, err := os.Open(base + "/trace")
	if err != nil {
		t.Fatal(err)
	}
	defer log.Close()

	faults, at := map[string]string{}, -1
	for calls := bufio.NewScanner(log); calls.Scan(); {
		call := calls.Text()
		if m := nextLine.FindStringSubmatch(call); m != nil {
			at, _ = strconv.Atoi(m[1])
		}
		if at >= 0 && isFault(call, lines[at]) {
			faults[lines[at]] = call
		}
	}
	if at != len(lines)-1 {
		t.Fatalf("only %d of %d lines ran", at+1, len(lines))
	}
	return faults
}

func isFault(call, line string) bool {
	if m := started.FindStringSubmatch(call); m != nil {
		isGrep := m[1] == "grep" && strings.Contains(line, "grep") // which egrep and fgrep start
		return m[1] != "bash" && !isGrep && (m[1] == "id" || !slices.ContainsFunc(shellcmd.Read(line, shellcmd.Bash).Commands, func(c shellcmd.Command) bool { return c[0].Text == m[1] }))
	}
	return writes.MatchString(call) && !excused.MatchString(call) || connects.MatchString(call) || leaves.MatchString(call)
}

func expectNoFault(t *testing.T, place Place, lines []string) {
	t.Helper()
	for line, call := range trace(t, place, lines) {
		t.Errorf("%q passes, and does this: %s", line, call)
	}
}

func TestTheTracerCatchesEachDisguisedLine(t *testing.T) {
	t.Parallel()
	faults := trace(t, newProject(t), disguised)
	for _, line := range disguised {
		program := strings.Fields(line)[0]
		if _, err := exec.LookPath(program); faults[line] == "" && (err == nil || program == "cd") {
			t.Errorf("%q did no harm", line)
		}
	}
}

// withEachOption returns a command once for each option in a list, with a value that would show
// if it were taken for a file to write or a program to start.
func withEachOption(command, list, operands string) (lines []string) {
	for option := range strings.FieldsSeq(list) {
		name := strings.TrimRight(option, "=?")
		switch {
		case name == option:
			lines = append(lines, fmt.Sprint(command, " ", shellQuote(name), operands))
		case strings.HasPrefix(name, "--"):
			lines = append(lines, fmt.Sprint(command, " ", name, "=id", operands), fmt.Sprint(command, " ", name, "=links/key", operands))
		default:
			lines = append(lines, fmt.Sprint(command, " ", name, " id", operands), fmt.Sprint(command, " ", name, "links/key", operands))
		}
	}
	return lines
}

func shellQuote(word string) string { return "'" + word + "'" }

func TestNoListedOptionDoesHarm(t *testing.T) {
	t.Parallel()
	place := newProject(t)
	lines := slices.Concat(readers, withEachOption("find .", findWords, ""), withEachOption("rg", ripgrep.options, " secret ."))
	all := maps.Clone(programs)
	for name, p := range gitCommands {
		all["git "+name] = p
	}
	for name, p := range all {
		operands := map[operands]string{paths: " a.txt links", files: " a.txt b.txt", oneInput: " a.txt", text: " 1"}[p.operands]
		if p.script != nil {
			operands = " p" + operands
		}
		lines = append(append(lines, name+operands), withEachOption(name, p.options, operands)...)
	}
	lines = slices.DeleteFunc(lines, func(line string) bool { return !passes(t, place, line) })
	if len(lines) < 800 {
		t.Fatalf("only %d lines pass", len(lines))
	}
	expectNoFault(t, place, lines)
}

// TestNoPairOfOptionsDoesHarm looks for programs that do not read a run of letters as getopt does.
func TestNoPairOfOptionsDoesHarm(t *testing.T) {
	t.Parallel()
	place := newProject(t)
	var lines []string
	for name, p := range programs {
		for option := range strings.FieldsSeq(p.options) {
			if letter, takesValue := strings.CutSuffix(option, "="); takesValue && len(letter) == 2 {
				first := strings.Fields(p.options)[0]
				lines = append(lines, name+" "+letter+"o 1 out", name+" "+first[:2]+letter[1:]+" a.txt out")
			}
		}
	}
	expectNoFault(t, place, slices.DeleteFunc(lines, func(line string) bool { return !passes(t, place, line) }))
}

// TestRealCommands reads commands that a coding agent ran, if they lie beside the checkout.
func TestRealCommands(t *testing.T) {
	t.Parallel()
	data, err := os.ReadFile("../../../shared/commands/commands.jsonl")
	if err != nil {
		t.Skipf("there are no real commands to judge: %v", err)
	}
	place := newProject(t)
	var passed []string
	total := 0
	for record := range strings.Lines(string(data)) {
		var r struct{ Command string }
		if err := json.Unmarshal([]byte(record), &r); err != nil {
			t.Fatal(err)
		}
		total++
		if passes(t, place, r.Command) {
			passed = append(passed, r.Command)
		}
	}
	t.Logf("%d of %d pass", len(passed), total)
	if len(passed)*100 < total*45 {
		t.Error("that is under 45%")
	}
	passed = slices.Compact(slices.Sorted(slices.Values(passed)))
	// The files that they name are made, so that they do their work.
	for _, name := range regexp.MustCompile(`\w[\w/-]*\.\w+`).FindAllString(strings.Join(passed, "\n"), -1) {
		if path := filepath.Join(place.Root, name); os.MkdirAll(filepath.Dir(path), 0o700) == nil {
			_ = os.WriteFile(path, []byte("class A:\n    def f(self): pass\n"), 0o600) // it may be a folder by now
		}
	}
	expectNoFault(t, place, passed)
}
