package shellcmd

import (
	"context"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"
)

// shells runs lines in real shells, in a folder where the only programs note their arguments.
type shells struct{ dir, log string }

func newShells(t testing.TB) shells {
	s := shells{dir: t.TempDir(), log: t.TempDir()}
	script := "#!/bin/sh\nprintf '%s\\0' \"${0##*/}\" \"$@\" >'" + s.log + "'/$$\n"
	for _, name := range []string{"p", "rm"} {
		if err := os.WriteFile(filepath.Join(s.dir, name), []byte(script), 0o700); err != nil {
			t.Fatal(err)
		}
	}
	for _, name := range []string{"bash", "env"} {
		if path, err := exec.LookPath(name); err == nil {
			_ = os.Symlink(path, filepath.Join(s.dir, name))
		}
	}
	return s
}

// run returns the argv of each program that a line ran.
func (s shells) run(t *testing.T, shell, line string) (ran [][]string) {
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	defer cancel()
	cmd := exec.CommandContext(ctx, shell, "-c", "--", line)
	cmd.Dir, cmd.Env = s.dir, []string{"PATH=" + s.dir, "HOME=/home/h", "a=1 2"}
	_, _ = cmd.CombinedOutput() // which also waits for its background jobs
	logs, _ := filepath.Glob(filepath.Join(s.log, "*"))
	for _, name := range logs {
		text, _ := os.ReadFile(name)
		ran = append(ran, strings.Split(strings.TrimSuffix(string(text), "\x00"), "\x00"))
		_ = os.Remove(name)
	}
	return ran
}

// mayBe reports whether a program may get these arguments from these words.
func mayBe(words []Word, argv []string) bool {
	if len(words) == 0 {
		return len(argv) == 0
	}
	if words[0].Splits && mayBe(words[1:], argv) {
		return true
	}
	if len(argv) == 0 || !words[0].MayBe(argv[0]) {
		return false
	}
	return mayBe(words[1:], argv[1:]) || words[0].Splits && mayBe(words, argv[1:])
}

// check holds what Read says of a line against what the shells run.
func (s shells) check(t *testing.T, text string) {
	for _, tc := range []struct {
		shell   string
		dialect Dialect
	}{{"bash", Bash}, {"bash", Sh}, {"dash", Sh}} {
		line := Read(text, tc.dialect)
		if _, err := exec.LookPath(tc.shell); err != nil || line.Err != nil && !line.Plain() {
			continue
		}
		ran := s.run(t, tc.shell, text)
		for _, argv := range ran {
			if !slices.ContainsFunc(line.Commands, func(c Command) bool { return mayBe(c, argv) }) {
				t.Errorf("%q: %s runs %q, but dialect %d reads %q (simple: %v)", text, tc.shell, argv, tc.dialect, line.Commands, line.Plain())
			}
		}
		if line.Plain() && len(ran) > len(line.Steps) {
			t.Errorf("%q is simple, but %s runs %q", text, tc.shell, ran)
		}
	}
}

// pieces make lines that can run only p, and write no file.
var pieces = []string{
	"p", " p ", "a", "b", "é", "1", " ", " ", "\t", "\n", "'", `"`, `\`, `\\`, "\\\n", "''", `""`, "#", "=", ":", "~", "!", "%", ";", "|", "&&", "+", "@",
	"$", "$a", "${a}", "${a:-", "$(p ", "$'", `$"`, "`", "*", "?", "[", "]", "{", "}", ",", "..", "{a,b}", "(", ")", "<(p ", "<<<", "<<a\n", "\na\n", "[[ ", " ]]",
}

func lineOf(choices []byte) string {
	line := "p "
	for _, choice := range choices[:min(len(choices), 12)] {
		line += pieces[int(choice)%len(pieces)]
	}
	return line
}

func TestTheRealShellsAgree(t *testing.T) {
	s := newShells(t)
	for _, text := range []string{"p a\\\\\\\nb", "p \"a\\\\\\\nb\"", "p '\n'\\", "p [{]a,b}", "p ~{a/,b}c"} {
		s.check(t, text)
	}
	r := rand.New(rand.NewPCG(1, 2))
	for range 300 {
		choices := make([]byte, 1+r.IntN(7))
		for i := range choices {
			choices[i] = byte(r.IntN(len(pieces)))
		}
		s.check(t, lineOf(choices))
	}
}

func FuzzArgv(f *testing.F) {
	s := newShells(f)
	f.Add([]byte{2, 13, 14, 3})
	f.Fuzz(func(t *testing.T, choices []byte) { s.check(t, lineOf(choices)) })
}
