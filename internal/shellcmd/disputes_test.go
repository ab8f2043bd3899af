package shellcmd

import (
	"os/exec"
	"slices"
	"testing"
)

// In bash, each of these runs "rm x", which the parser takes for text or a comment.
func TestACommandThatTheParserMissesIsNeverPassed(t *testing.T) {
	shells := newShells(t)
	for _, text := range []string{
		`echo "${u:-'$(rm x)'}"`, "echo \"${a:+'`rm x`'}\"", `echo "${u:-$'\x24(rm x)'}"`, "p <<E\n${u:-'$(rm x)'}\nE",
		`p ${u:-<(rm x)}`, `p ${a/1/<(rm x)}`, `[[ a =~ (<(rm x)) ]]`,
		"echo \"$\\\n(rm x)\"", "v='a[$(rm x)]'; echo $\\\n[v]",
		"p <<EF\nE\\\nF\nrm x\nEF", "p <<E\n\\\nE\nrm x\nE", "p <<$'\\x45'\nE\nrm x\n\\x45", "echo $(p <<E\nE)\nrm x\nE\n)",
		"p <<E\n$(p '\nE\nrm x\n')\nE", "echo `echo '`; rm x; `'`",
		`a=(1)#b; rm x`, `a+=2 rm x`, `a[1 ]=2 rm x`, `ENV='$(rm x)' bash --posix -i -c p`,
	} {
		for _, dialect := range []Dialect{Sh, Bash} {
			line := Read(text, dialect)
			if line.Plain() || line.Err == nil && !runsRm(line) {
				t.Errorf("%q was read as %v", text, line.Commands)
			}
		}
		if _, err := exec.LookPath("bash"); err == nil && !slices.ContainsFunc(shells.run(t, "bash", text), isRmX) {
			t.Logf("this bash does not run rm for %q", text)
		}
	}
}

func TestEverydayQuotingStaysReadable(t *testing.T) {
	for _, text := range []string{
		"git commit -m \"$(cat <<'EOF'\nFix f(x) \\\nagain\nEOF\n)\"", "cat >f <<EOF\n$HOME\nEOF\nls \\\n -l", "cat <<-EOF\n\ta\n\tEOF\n",
		`echo "${a:-'none'}" ${b%.go} "${c//$'\n'/ }"`, "echo `date` `pwd`", "a &&\\\n b",
	} {
		if line := Read(text, Bash); line.Err != nil {
			t.Errorf("%q: %v", text, line.Err)
		}
	}
}
