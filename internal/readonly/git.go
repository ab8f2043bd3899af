package readonly

import (
	"os"
	"os/exec"
	"path"
	"slices"
	"strings"

	"github.com/signoff-go/signoff/internal/lazy"
	"github.com/signoff-go/signoff/internal/shellcmd"
)

func gitReads(f folder, args shellcmd.Command) bool {
	switch {
	case len(args) > 0 && (args[0].Text == "--no-pager" || args[0].Text == "-P"):
		return gitReads(f, args[1:])
	case len(args) > 1 && args[0].Text == "-C":
		dir, ok := f.resolve(args[1].Text)
		// The shell would match a pattern in its own folder, and git look for those names in the other.
		return ok && !slices.ContainsFunc(args, isUnknown) && gitReads(folder{f.tree, dir}, args[2:])
	case slices.ContainsFunc(args, func(w shellcmd.Word) bool { return gitReaches().MatchString(w.Text) }):
		return false
	}
	for name, subcommand := range gitCommands {
		words := strings.Fields(name)
		if n := len(words); n <= len(args) && slices.EqualFunc(args[:n], words, func(w shellcmd.Word, text string) bool { return w.Text == text }) {
			return subcommand.reads(f, args[n:]) && f.repositoryIsPlain()
		}
	}
	return false
}

// gitReaches matches what, in a format, runs gpg, or git again.
var gitReaches = lazy.Regexp(`%[-+ ]?G|%[-+ ]?\(describe`)

// plainSetting matches the keys of a repository's own configuration that make git start nothing.
// With others, such as core.fsmonitor, diff.external or lfs.extension.*, even "git status" runs a program.
var plainSetting = lazy.Regexp(`^(core\.(repositoryformatversion|filemode|bare|logallrefupdates|ignorecase|precomposeunicode|symlinks|` +
	`autocrlf|eol|safecrlf|hookspath|editor|sparsecheckout|sparsecheckoutcone|untrackedcache)|extensions\.(objectformat|worktreeconfig|refstorage)|` +
	`remote\..*\.(url|pushurl|fetch|push|tagopt|gh-resolved)|branch\.(.*\..*|autosetup\w+)|lfs\.(repositoryformatversion|.*\.access|.*\.locksverify)|` +
	`(user|pull|push|fetch|commit|gc|init|rerere|maintenance|color|advice)\..*)$`)

// repositoryIsPlain reports whether git, run in this folder, would start no other program and read
// no history from outside the root. The user's own configuration, outside the repository, is trusted.
func (f folder) repositoryIsPlain() bool {
	program, ok := f.lookPath("git")
	if program == "" {
		return ok
	}
	git := func(args ...string) (string, error) {
		cmd := exec.CommandContext(f.ctx, program, args...)
		cmd.Dir, cmd.Env = f.dir, f.Env
		out, err := cmd.Output()
		return string(out), err
	}
	if f.lstat(f.dir) == nil { // the cd before it will fail
		return true
	}
	// Neither of these two questions makes git run anything.
	places, err := git("rev-parse", "--path-format=absolute", "--git-path", "hooks/post-index-change", "--git-dir", "--git-common-dir", "--show-toplevel")
	if places == "" && err != nil {
		return f.ctx.Err() == nil // there is no repository
	}
	lines := strings.Split(strings.TrimSuffix(places, "\n"), "\n")
	if err != nil || len(lines) != 4 {
		return false
	}
	hook, gitDir, commonDir, top := lines[0], lines[1], lines[2], lines[3]
	if !within(top, f.Root) || f.lstat(hook) != nil || !f.ownsHistory(top, gitDir, commonDir) {
		return false
	}
	settings, err := git("config", "--list", "--show-scope", "--name-only")
	if err != nil {
		return false
	}
	for line := range strings.Lines(settings) {
		scope, key, _ := strings.Cut(strings.TrimSpace(line), "\t")
		if (scope == "local" || scope == "worktree") && !plainSetting().MatchString(key) {
			return false
		}
	}
	// Git runs itself in each submodule, under that one's configuration.
	const submoduleMode = "160000 "
	index, err := git("ls-files", "--stage", ":/")
	return err == nil && !strings.Contains("\n"+index, "\n"+submoduleMode)
}

// ownsHistory reports whether a checkout's history is its own. A file named .git, which anyone who
// writes in the root can make, may lead to any repository on the machine.
func (f folder) ownsHistory(top, gitDir, commonDir string) bool {
	if f.lstat(commonDir+"/objects/info/alternates") != nil {
		return false
	}
	if _, ok := f.resolve(gitDir); ok {
		return f.inside(commonDir + "/objects")
	}
	// A repository outside says itself where its linked worktrees are.
	text, err := os.ReadFile(gitDir + "/gitdir")
	linked := strings.TrimSpace(string(text))
	if !path.IsAbs(linked) {
		linked = path.Join(gitDir, linked)
	}
	return err == nil && linked == top+"/.git"
}
