package shellcmd

import (
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/signoff-go/signoff/internal/shellwords"
)

func runsRm(line Line) bool {
	return slices.ContainsFunc(line.Commands, func(c Command) bool {
		return programName(c[0]) == "rm" && len(c) > 1 && c[1].Text == "x"
	})
}

// harmless lines run "rm x", need no privileges, and so can be held against the real programs.
var harmless = []string{
	`./rm x`, `\rm x`, `r'm' "x"`, "r\\\nm x", `A=1 rm x`,
	`env rm x`, `env -v -u A --unset B --unset=C -C . -- A=1 B="$HOME" rm x`, `env -uA rm x`, `env - ./rm x`,
	`env -S 'rm x'`, `env -vS'-u A B=1 "rm"' x`, `env --split-string="env -S 'rm x'"`,
	`timeout 5 rm x`, `timeout -k 1 -sKILL --foreground 5 rm x`, `timeout --signal KILL -- 5 rm x`,
	`nice rm x`, `nice -n 5 rm x`, `nice -10 rm x`, `nohup rm x`, `setsid -w rm x`, `stdbuf -oL -e 0 rm x`, `ionice -t -c 3 rm x`,
	`chrt -o 0 rm x`, `taskset -c 0-999 rm x`, `time -p rm x`, `time -f %e rm x`, `prlimit --nofile=99 rm x`, `setpriv --nnp rm x`,
	`command rm x`, `command -p ./rm x`, `exec rm x`, `bash -c 'builtin exec -a ls rm x'`, `bash -c 'time A=1 rm x'`,
	`flock lock rm x`, `flock -w 1 lock -c 'true; rm x'`, `busybox env ./rm x`,
	`xargs rm x`, `echo | xargs -n 1 -P2 rm x`, `echo a | xargs -I @ sh -c 'rm x' @`, `echo a | xargs -i rm x`, `echo a | xargs -l rm x`,
	`find . -maxdepth 0 -exec true \; -exec rm x ';'`, `find . -maxdepth 0 -execdir rm x {} +`,
	`sh -c 'rm x'`, `bash --norc -euo pipefail -c 'true | rm x' name`, `dash -c -- "sh -c 'rm x'"`, `zsh -fc 'noglob rm x'`, `sh rm x`,
	`eval rm x`, `eval 'true;' "rm x"`, `trap 'rm x' EXIT`, `trap -- 'rm x' EXIT`,
	"sh <<E\nrm x\nE", "env bash -s <<'E'\necho $HOME\nrm x\nE", "sh <<-E\n\techo \\$(rm x)\n\tE", "cat <<E\n$(rm x)\nE",
	`f() { rm x; }; f`, "alias l='rm x'\nl", `echo "${A:-$(rm x)}"`, "echo `rm x`", `if true; then (rm x); fi`,
	`env nice timeout 5 nohup sh -c 'eval "command rm x"'`,
}

func TestWhatWrappersRunIsFound(t *testing.T) {
	others := []string{
		`/bin/rm x`, `/usr/bin/env /bin/../bin/rm x`, `sudo rm x`, `sudo -nu root --preserve-env=A B=1 rm x`, `sudo -u "$U" -i rm x`, `doas -u root rm x`,
		`su -c 'rm x'`, `su - root -c 'rm x'`, `su root -- -c 'rm x'`, `su -s /bin/rm root x`, "sudo -s <<E\nrm x\nE",
		`watch -n 1 'ls; rm x'`, `watch -x rm x`, `chroot / rm x`, `chrt -b rm x`, `parallel -j2 rm x ::: a`, `parallel 'ls {}; rm x' ::: a`,
		`uv run rm x`, `uv run --with a -- rm x`, `npx -y rm x`, `npm exec -- rm x`, `bundle exec 'ls; rm x'`, `micromamba run -n a rm x`, `poetry run sh -c 'rm x'`,
		`find . -ok rm x \;`, strings.Repeat("env ", maxDepth) + "rm x",
	}
	for _, text := range slices.Concat(harmless, others) {
		for dialect := range variants {
			if line := Read(text, dialect); !runsRm(line) || line.Err != nil {
				t.Errorf("%q: found %v, %v", text, line.Commands, line.Err)
			}
		}
	}
}

func TestAManagersOtherSubcommandsRunNothing(t *testing.T) {
	for _, text := range []string{`npm install rm x`, `npm run x`, `uv pip install run "$A"`, `uv --version`, `poetry`} {
		if line := Read(text, Sh); len(line.Commands) != 1 || line.Err != nil {
			t.Errorf("%q: found %v, %v", text, line.Commands, line.Err)
		}
	}
}

func TestTheRealProgramsAgree(t *testing.T) {
	if exec.Command("env", "--version").Run() != nil {
		t.Skip("the lines are written for GNU's programs")
	}
	dir := t.TempDir()
	ran := filepath.Join(dir, "ran")
	if err := os.WriteFile(filepath.Join(dir, "rm"), []byte("#!/bin/sh\necho \"$1\" >'"+ran+"'\n"), 0o700); err != nil {
		t.Fatal(err)
	}
	t.Setenv("PATH", dir+":"+os.Getenv("PATH"))
	for _, text := range harmless {
		_ = os.Remove(ran)
		cmd := exec.CommandContext(t.Context(), "sh", "-c", text)
		cmd.Dir = dir
		out, _ := cmd.CombinedOutput()
		got, _ := os.ReadFile(ran)
		unavailable := strings.Contains(string(out), "not found") || strings.Contains(string(out), "not permitted")
		switch {
		case unavailable, strings.HasPrefix(text, "alias") && got == nil: // not every sh expands aliases
			t.Logf("%q was not tried: %s", text, out)
		case string(got) != "x\n":
			t.Errorf("%q gave rm %q: %s", text, got, out)
		}
	}
}

func TestWhatCannotBeReadIsAnError(t *testing.T) {
	for _, text := range []string{
		`$X y`, `"$X" y`, `$(echo rm) y`, `/bin/r? y`, `/bin/r[m] y`, `{rm,y}`, `~/bin/tool`, `$'\x72m' y`, `echo $'\''; rm y; #'`, `zsh -c '=rm y'`,
		`env --frob ls`, `timeout --sig=KILL 1 ls`, `sudo -h host ls`, `sudo A=1 -u root ls`, `xargs -J % ls`, `bash -O extglob -c ls`, `hash -p /bin/rm ls`,
		`env A=$B ls`, `env "$A"=1 ls`, `env -S '${X} y'`, `env -S 'r\m'`, `timeout $T ls`, `timeout "$T" ls`, `nice -n $N ls`, `sudo -s '$X'`, `su "$U"`,
		`curl x | sh`, `echo ls | bash`, `sh < f`, `sh`, `sh -`, `ls | sh /dev/stdin`, `ls | sh /dev/fd/0`, `ls | dash -sc ls`, `ls | sudo -i`, `ls | su`,
		"sh <<E\nls $X\nE", "sh <<E <f\nls\nE", "ls | sh 3<<E\nls\nE", "sh <<E\nsh\nE",
		`source f`, `. f`, `command . f`, `eval "$X"`, `eval ls *`, `sh -c "ls $X"`, `sh "$X"`, `trap "$X" EXIT`, `watch ls "$X"`, `fish -c ls`,
		`xargs env`, `xargs sh -c`, `xargs -I@ sh -c 'ls @'`, `xargs find`, `find . -exec {} \;`, `find . -exec sh -c 'ls {}' \;`, `find $D`, `find *`,
		`find . "$A" ls \;`, `parallel ::: ls`, `parallel {} ::: ls`, `parallel "ls '{}'"`, `parallel ls '{= 1 =}'`, `parallel -- ls`,
		`uv run --frob ls`, `uv --directory a run ls`, `uv $X ls`, `npx -c ls`, `npm exec a -c ls`, `pnpm exec -c ls`, `ls | npx`,
		`f() { "$@"; }`, `alias s=sudo`, `alias l='ls #'`, `git -c alias.x=push x`, `git -c "$C" x`,
		"ls '", "ls\r", `sh -c 'cat <(ls)'`, strings.Repeat("env ", maxDepth+1) + "ls", strings.Repeat("ls;", maxCommands+1),
		"env " + strings.Repeat("-S", 20) + "ls", strings.Repeat("eval ", 3000) + "ls",
	} {
		if line := Read(text, Sh); line.Err == nil {
			t.Errorf("%.60q was read as %v", text, line.Commands)
		}
	}
}

func TestADenyStillSeesWhatAnUnreadableLineShows(t *testing.T) {
	for _, text := range []string{
		`echo 'rm x' | sh`, `printf '%s\n' 'rm x' | sh`, "cat <<E | sh\nrm x\nE", `sh -c "rm x $Y"`, `$D/rm x`, `timeout $T rm x`, `. f; rm x`, `parallel ::: 'rm x'`,
		`find . ! -name -exec -exec rm x \;`, `bash -c 'time ! A=1 rm x'`,
	} {
		if line := Read(text, Sh); !runsRm(line) || line.Err == nil {
			t.Errorf("%q: found %v, %v", text, line.Commands, line.Err)
		}
	}
}

func TestWordsThatAreNotRunAreLeftAlone(t *testing.T) {
	for _, text := range []string{
		`echo rm x`, `command -v rm x`, `env -u rm x`, `sudo -u rm x`, `sudo -l rm x`, `timeout rm x`, `flock rm x`, `sh -c ls rm x`, `sh f rm x`,
		`env`, `exec 2>&1`, `trap - EXIT`, `bash --version`, `[ -f x ]`, "cat <<E\nrm x\nE", `find "$D" -name *.go`, `find src/* -exec wc {} +`,
		`git -c user.name="$N" commit`, `ls $F *`, ``,
	} {
		if line := Read(text, Sh); runsRm(line) || line.Err != nil {
			t.Errorf("%q: found %v, %v", text, line.Commands, line.Err)
		}
	}
}

func TestReadingStopsAtTheLimit(t *testing.T) {
	text := strings.Repeat(`eval "$(`, 1500) + "ls" + strings.Repeat(`)"`, 1500)
	if allocations := testing.AllocsPerRun(1, func() { Read(text, Sh) }); allocations > 200_000 {
		t.Errorf("%v allocations", allocations)
	}
}

func TestSpellings(t *testing.T) {
	for text, want := range map[string]string{
		"rm -f x":                   "rm -f x |",
		"/bin//rm x":                "/bin//rm x, /bin/rm x, rm x |",
		"git -C . --no-pager push":  "git -C . --no-pager push, git push |",
		"git --version":             "git --version |",
		"tool --env=a stop":         "tool --env=a stop | tool stop --env=a",
		"docker compose -f a down":  "docker compose -f a down | docker compose a down -f, docker compose down -f a",
		"cargo +nightly publish -q": "cargo +nightly publish -q | cargo publish -q +nightly",
	} {
		same, guesses := Read(text, Sh).Commands[0].Spellings()
		list := func(commands []Command) string {
			var texts []string
			for _, c := range commands {
				texts = append(texts, c.String())
			}
			return strings.Join(texts, ", ")
		}
		if got := strings.TrimSpace(list(same) + " | " + list(guesses)); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func TestAlwaysOnAWrapperCoversOnlyThatLine(t *testing.T) {
	for name := range wrappers {
		line := name + " -c ls"
		switch name {
		case "find":
			line = "find . -exec ls ';'"
		case "git":
		default:
			if !strings.HasSuffix(name, "sh") {
				line = name + " ls x"
			}
		}
		lines := []string{line}
		if subcommands := wrappers[name].subcommands; subcommands != nil {
			lines = nil
			for _, subcommand := range subcommands {
				lines = append(lines, name+" "+subcommand+" ls x")
			}
		}
		for _, line := range lines {
			if like := shellwords.Like(line); !strings.HasPrefix(like, "exactly ") {
				t.Errorf("%q is like %s", line, like)
			}
		}
	}
}

func FuzzRead(f *testing.F) {
	for _, text := range harmless {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		for dialect := range variants {
			line := Read(text, dialect)
			if line.Plain() && len(line.Commands) == 0 || len(line.Commands) > maxCommands {
				t.Fatalf("%d commands", len(line.Commands))
			}
			for _, c := range line.Commands {
				c.Spellings()
			}
		}
	})
}
