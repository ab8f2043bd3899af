package shellcmd

import (
	"os/exec"
	"slices"
	"testing"
)

func TestBashsOwnSyntaxIsRead(t *testing.T) {
	for _, text := range []string{
		`cat <(rm x)`, `true &>f; rm x`, `[[ -n $(rm x) ]]`, `a=(1 "$(rm x)")`, `true |& rm x`, `function f { rm x; }; f`, `sh <<<'rm x'`,
		`time rm x`, `time -p rm x | cat`, `export A=a"$(rm x)"`, `echo $'\''; rm x; #'`, `eval 'cat <(rm x)'`, `sh -c "bash -c 'cat <(rm x)'"`,
		`echo $((1 + 2)) "${a[@]}" ${a[0]} ${b:1:2} 2>&1; rm x`, `set -euo pipefail; read -r a; unset a; [ -f "$a" ]; printf '%s' "$a"; rm x`,
	} {
		if line := Read(text, Bash); !runsRm(line) || line.Err != nil {
			t.Errorf("%q: found %v, %v", text, line.Commands, line.Err)
		}
	}
	for text, want := range map[string]string{`time -p ls a`: "time -p ls a", `export A='b c' D`: "export A=b c D"} {
		if got := Read(text, Bash).Commands[0].String(); got != want {
			t.Errorf("%q is read as %q", text, got)
		}
	}
}

// In bash, each of these runs "rm x", though none has that as a command.
func TestCodeThatBashFindsInTextIsNeverPassed(t *testing.T) {
	const code = `'a[$(rm x)]'`
	shells := newShells(t)
	for _, text := range []string{
		`printf -v ` + code + ` 1`, `command printf -v` + code + ` 1`, `test -v ` + code, `[ ! -v ` + code + ` ]`, `[[ -v ` + code + ` ]]`,
		`let ` + code, `\let ` + code, `declare ` + code + `=1`, `\declare -i n=` + code, `typeset -a 'a=($(rm x))'`, `readonly -a 'a=($(rm x))'`,
		`echo | read ` + code, `a=(1); unset ` + code, `a=(1); declare a='($(rm x))'`, `true & wait -n -p ` + code,
		`jobs -x rm x`, `compgen -W '$(rm x)'`, `echo | mapfile -c 1 -C 'rm x #'`, `echo >&'$(rm x)'`, `true {a['$(rm x)']}>f`,
		`v=` + code + `; echo $((v))`, `v=` + code + `; echo "$[v]"`, `v=` + code + `; ((v))`, `v=` + code + `; [[ v -eq 1 ]]`,
		`v=` + code + `; echo ${b[v]}`, `v=` + code + `; echo ${v:v}`, `v=` + code + `; echo ${!v}`, `v=` + code + `; b[v]=1`,
		`v=` + code + `; b=([v]=1)`, `v=` + code + `; for ((;v;)); do :; done`, `v='$(rm x)'; echo ${v@P}`,
		`RANDOM=` + code, `for OPTIND in ` + code + `; do :; done`, `PS4='$(rm x)'; set -x; true`, `BASH_CMDS[0]=./rm; 0 x`,
		`env 'BASH_FUNC_ls%%=() { rm x; }' bash -c ls`, `BASH_ENV='$(rm x)' bash -c true`, `!(rm x)`, `{rm,x}`, `$'\x72m' x`, `$"rm" x`,
		`set -k; rm A=1 x`, `bash -o keyword -c 'rm A=1 x'`, `echo {Y..a..3}'$(rm x)'`, `coproc rm x; wait`,
	} {
		for _, dialect := range []Dialect{Sh, Bash} {
			line := Read(text, dialect)
			// Where sh parses it, "! (rm x)" is the only reading.
			if line.Plain() || line.Err == nil && !runsRm(line) {
				t.Errorf("%q was read as %v", text, line.Commands)
			}
		}
		if _, err := exec.LookPath("bash"); err == nil && !slices.ContainsFunc(shells.run(t, "bash", text), isRmX) {
			t.Logf("this bash does not run rm for %q", text)
		}
	}
}

func isRmX(argv []string) bool { return slices.Equal(argv, []string{"rm", "x"}) }

func TestAnEscapeThatSomeLocalesSwallowIsNotSimple(t *testing.T) {
	if line := Read(`echo 中\; rm x`, Bash); line.Plain() || line.Err == nil {
		t.Errorf("it was read as %v", line.Commands)
	}
	if !Read(`printf "é\n"`, Bash).Plain() {
		t.Error("an escaped letter is not simple")
	}
}
