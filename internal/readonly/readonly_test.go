//go:build unix

package readonly

import (
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/signoff-go/signoff/internal/own"
	"github.com/signoff-go/signoff/internal/shellcmd"
)

// newProject returns a repository with links that lead out of it, beside a folder "private".
func newProject(t *testing.T) Place {
	t.Helper()
	base, err := filepath.EvalSymlinks(t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	place := Place{Root: base + "/project", Env: []string{"PATH=/usr/bin:/bin", "HOME=" + base + "/home"}}
	sh(t, base, place, `mkdir -p home private project/src/deep project/traps project/links; echo secret >private/key; echo 1 >private/key.json; cd project
		printf 'b 2\na 1\n' | tee a.txt b.txt src/c.py >/dev/null; echo '{"a":1}' >d.json
		touch traps/-oout traps/x signoff.yaml; ln -s ../../private links/out; ln -s ../../private/key links/key; ln -s src/deep inner; mkdir hop; ln -s ../links hop/links; ln -s ../a.txt src/alias
		git init -q; git add a.txt; git -c user.name=n -c user.email=n@example.com commit -qm one; echo more >>a.txt`)
	own.AddFile(place.Root + "/signoff.yaml")
	return place
}

func sh(t *testing.T, dir string, place Place, script string) {
	t.Helper()
	cmd := exec.CommandContext(t.Context(), "sh", "-ec", script)
	cmd.Dir, cmd.Env = dir, place.Env
	if out, err := cmd.CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, out)
	}
}

func passes(t *testing.T, place Place, text string) bool {
	line := shellcmd.Read(text, shellcmd.Bash)
	return line.Err == nil && All(Steps(t.Context(), line, place))
}

var readers = []string{
	`ls`, `ls -la src`, `ls -R | grep ":$" | head -n 20`, `cat a.txt src/alias missing`, `cat <a.txt`, `wc -l *.txt src/*.py`, `cat src/../a.txt`, `cat ../project/a.txt`,
	`nl -ba a.txt | sed -n '1,2p;5,$p'`, `sed -n '/^a/,+2p' a.txt`, `sed 's/[0-9]\+/n/g; 2q' a.txt`, `sed -n -e '/a/{p;q}' a.txt`, `sed 's|a/b|w x|' a.txt`,
	`grep -rn --include=*.py "a" .`, `grep -nC 3 -e a -e b a.txt 2>/dev/null`, `grep "/etc/passwd" a.txt`, `grep -r a . --exclude-dir=.git 2>&1`, `grep -- -x a.txt`,
	`find . -maxdepth 2 -name '*.py' -not -path '*/.*'`, `find src -name -delete`, `find`, `head -5 a.txt`, `tail -n +2 a.txt`, `sort -k2 -n a.txt | uniq -c`,
	`awk 'NR > 1 || $2 == 2 {print $1}' a.txt`, `cut -d/ -f1 a.txt`, `diff -u a.txt b.txt`, `jq -r .a d.json`, `rg -n a src`, `rg --files src`,
	`cd src && cat ../a.txt`, `cd src; ls`, "# look\nls &&\n  pwd", `echo "a > b" *.txt`, `printf '%s\n' a`, `[ -f a.txt ] && cat a.txt`, `date +%F`,
	`git status --short`, `git diff HEAD -- a.txt`, `git --no-pager log --oneline -5`, `git show HEAD:a.txt`, `git grep -n a`, `git branch -a`,
	`git -C src --no-pager log -- ../a.txt`, `git stash list`, `which go sh`, `command -v go`, `type ls`, `LC_ALL=C sort a.txt`, `grep -Rn a src inner`, `cd src && grep -R a`,
	`jq -e .a d.json`, `tree -a -L 2 src`, `xxd -l 16 a.txt`, `file a.txt`,
}

// Each of these writes, starts a program, connects, or opens something in the folder "private".
var disguised = []string{
	`ls >out`, `ls 2>out`, `ls >&out`, `cat <>out`, `ls | tee out`, `ls; touch out`, `ls $(touch out)`, "ls `touch out`", `cat <(touch out)`, `ls & touch out`,
	`sed -i s/a/b/ b.txt`, `sed -ni p b.txt`, `sed -n p b.txt -i`, `sed --in-pl s/a/b/ b.txt`, `sed -n 'w out' a.txt`, `sed 's/a/b/w out' a.txt`, `sed 's/a/b/gw out' a.txt`,
	`sed -n -e p -e 'W out' a.txt`, `sed -n --expression='1{w out' -e } a.txt`, `sed '1e id' a.txt`, `sed 's/.*/id/e' a.txt`, `sed 'r ../private/key' a.txt`, "sed -n 'p\nw out' a.txt",
	`sed 's/[/]/p;s/w out/' a.txt`, `sed -n '/a/ w out' a.txt`, `sed -n '\%a%w out' a.txt`,
	`sort -o out a.txt`, `sort -uoout a.txt`, `sort --out=out a.txt`, `sort a.txt -o out`, `cd traps && sort *`, `uniq a.txt out`, `uniq *.txt`, `uniq a.txt -- out`, `xxd a.txt out`, `tree -o out`,
	`find . -name a.txt -exec id \;`, `find . -name x -delete`, `find . -fprint out`, `find . -fprintf out %p`, `find -L links`, `find links -follow`, `find links/out/`, `find ../private`,
	`awk '{print >"out"}' a.txt`, `awk 'BEGIN {system("id")}'`, `awk '{print | "id"}' a.txt`, `awk 'BEGIN {getline <"../private/key"}'`, `awk 'BEGIN {ARGV[1]="../private/key"; ARGC=2} 1'`,
	`git -c diff.external=id diff`, `git diff --output=out`, `git log --output out`, `git branch new`, `git tag new`, `git remote add a b`, `git grep -Oid a`,
	`git diff ../private/key a.txt`, `git config a.b c`, `git blame --contents ../private/key a.txt`, `rg --pre id a`, `rg --files ../private`, `rg -L secret links`,
	`cat ../private/key`, `cat links/key`, `cat links/out/key`, `cat links/out/../private/key`, `cat links/*`, `cat l*/o*/k*`, `cat <links/key`, `cat {a.txt,../private/key}`,
	`cat ~/../private/key`, `cat $PWD/../private/key`, `cat /proc/self/cwd/../private/key`, `echo ../private/*`, `ls links/out/`, `grep -R secret links`, `grep -f ../private/key a.txt`,
	`grep -e a ../private/key`, `grep ../private/key -e a`, `wc --files0-from=../private/key`, `diff links traps -N`, `echo links/key | xargs cat`, `date -f ../private/key`,
	`cd .. && cat private/key`, `cd links/out && cat key`, `cd missing; cat ../private/key`, `true || cd src && cat ../private/key`, `cd src | cat ../private/key`,
	`cd inner && cd .. && cat ../private/key`, `pushd ..; cat private/key`, `cat </dev/tcp/127.0.0.1/9`, `PAGER=id git -p log; id`, `env id`, `timeout 5 id`, `ls() { id; }; ls`,
	`xxd -ps a.txt out`, `tree -Lo 1 out`, `tree -Pl key links`, `git blame -- a.txt --output=out`, `jq -ne 'import "key" as $k {search: "../private"}; $k'`,
	`grep -R secret`, `grep -R secret hop`, `grep -R secret l*s`, `git -C ../private diff --no-index key ../project/a.txt`, `git -C links diff out/key ../../private/key`, `command id`,
}

// These are refused for what they may do elsewhere, or for what they are about.
var doubtful = []string{
	``, `cat signoff.yaml`, `cat ./sign*.yaml`, `cat /etc/passwd`, `./ls`, `/bin/ls`, `cd`, `cd -`, `cat .*/private/key`, `cat **/key`, `ls -I /etc`, `sed 'w out' -e p`,
	`uniq a.txt -c`, `find . -name *.txt`, `grep -a x .`, `git log --format=%G?`, `git fetch`, `jq -n env`, `printf -v x 1`, `printf %n x`, `date 0101`, `tail -f a.txt`, `echo $HOME`,
	`(ls)`, `! ls`, `ls &`, `cat <<<x`, `sed -n é a.txt`, `cd traps && awk 1 *`,
	`jq -e env`, `git stash`, `git stash drop`, `git reflog expire`, `git -C links/out status`, `git -C src diff *.txt`, `which ../private/key`, `LC_ALL=C`, `LC_ALL=zh_CN.GBK ls`, `LC_ALL=C A=b ls`,
}

func TestWhatOnlyReadsPassesAndNothingElse(t *testing.T) {
	t.Parallel()
	place := newProject(t)
	for _, line := range append(readers, "cat "+place.Root+"/a.txt") {
		if !passes(t, place, line) {
			t.Errorf("%q does not pass", line)
		}
	}
	for _, line := range slices.Concat(disguised, doubtful) {
		if passes(t, place, line) {
			t.Errorf("%q passes", line)
		}
	}
}

func TestAChangeOfFolderOrAPatternPassesOnlyAmongReaders(t *testing.T) {
	t.Parallel()
	place := newProject(t)
	for text, want := range map[string][]bool{
		"make | tail": {false, true}, "cd src && make | tail": {false, false, true}, "cd .. && ls": {false, false}, "hash -p ./x ls; ls": {false, false},
		"touch ./-oout.txt; sort *.txt; ls": {false, false, true},
	} {
		if got := Steps(t.Context(), shellcmd.Read(text, shellcmd.Bash), place); !slices.Equal(got, want) {
			t.Errorf("%q: got %v, want %v", text, got, want)
		}
	}
}

func TestAProgramInTheRootIsNotTheMachines(t *testing.T) {
	t.Parallel()
	place := newProject(t)
	sh(t, place.Root, place, "mkdir bin; cp /bin/sh bin/ls; cp /bin/sh bin/grep")
	for _, first := range []string{place.Root + "/bin", "bin"} {
		place.Env = []string{"PATH=" + first + ":/usr/bin:/bin"}
		if passes(t, place, "ls") || passes(t, place, "egrep a a.txt") || !passes(t, place, "cat a.txt") {
			t.Errorf("with %s in PATH, ls or egrep passes, or cat does not", first)
		}
	}
}

func TestGitPassesOnlyInARepositoryThatStartsNothing(t *testing.T) {
	t.Parallel()
	for name, script := range map[string]string{
		"a monitor":             "git config core.fsmonitor id",
		"a diff":                "git config diff.external id",
		"a filter":              "git config filter.x.clean id",
		"an include":            "git config include.path ../more",
		"a lazy clone":          "git config remote.origin.promisor true",
		"a hook":                "touch .git/hooks/post-index-change",
		"moved hooks":           "git config core.hooksPath src; touch src/post-index-change",
		"a submodule":           "git update-index --add --cacheinfo 160000," + strings.Repeat("1", 40) + ",sub",
		"a bare one":            "rm -r .git; git init -q --bare",
		"one above":             "mv .git ..",
		"an LFS extension":      "git config lfs.extension.x.clean id",
		"an order by signature": "git config branch.sort signature",
		"another's history":     "mv .git ../private; echo gitdir: ../private/.git >.git",
		"a link to another's":   "mv .git ../private; ln -s ../private/.git .git",
		"another's objects":     "mv .git/objects ../private; ln -s ../../private/objects .git/objects",
		"borrowed objects":      "git init -q ../private; echo $PWD/../private/.git/objects >.git/objects/info/alternates",
	} {
		place := newProject(t)
		sh(t, place.Root, place, script)
		if passes(t, place, "git status") {
			t.Errorf("git status passes with %s", name)
		}
	}
	place := newProject(t)
	sh(t, place.Root, place, "git worktree add -q ../linked")
	if linked := (Place{Root: filepath.Dir(place.Root) + "/linked", Env: place.Env}); !passes(t, linked, "git status") {
		t.Error("git status does not pass in a linked worktree")
	}
	if err := os.RemoveAll(place.Root + "/.git"); err != nil || !passes(t, place, "git status") {
		t.Errorf("git status does not pass where there is no repository (%v)", err)
	}
}

func TestALineForAnotherMachineIsJudgedByItsWords(t *testing.T) {
	t.Parallel()
	place := Place{Root: "/home/ann/shop", Elsewhere: true}
	for line, want := range map[string]bool{
		"cat /home/ann/shop/a *.go | wc": true, "git status": true, "cd src && ls ..": true,
		"cat ../a": false, "cat /home/ann/shopping": false, "cat .*/a": false, "sort -o a": false,
	} {
		if passes(t, place, line) != want {
			t.Errorf("%q: want %v", line, want)
		}
	}
}

func TestNothingPassesInARootThatHoldsSignoffsCredentials(t *testing.T) {
	place := newProject(t)
	t.Setenv("XDG_STATE_HOME", place.Root)
	before := passes(t, place, "grep -r token .")
	sh(t, place.Root, place, "mkdir signoff; touch signoff/logins.json")
	if !before || passes(t, place, "grep -r token .") {
		t.Error("a search does not pass without the logins, or passes with them")
	}
}
