package readonly

import (
	"os/exec"
	"regexp"
	"slices"
	"strings"

	"github.com/signoff-go/signoff/internal/shellcmd"
)

func gitReads(f folder, args shellcmd.Command) bool {
	if len(args) > 0 && (args[0].Text == "--no-pager" || args[0].Text == "-P") {
		args = args[1:]
	}
	if len(args) == 0 {
		return false
	}
	subcommand, listed := gitCommands[args[0].Text]
	// In a format, these run gpg, or git again.
	reaches := func(w shellcmd.Word) bool { return gitReaches.MatchString(w.Text) }
	return listed && !slices.ContainsFunc(args, reaches) && subcommand.reads(f, args[1:]) && f.repositoryIsPlain()
}

var gitReaches = regexp.MustCompile(`%[-+ ]?G|%[-+ ]?\(describe`)

// plainSetting matches the keys of a repository's own configuration that make git start nothing.
// With others, such as core.fsmonitor or diff.external, even "git status" runs a program.
var plainSetting = regexp.MustCompile(`^(core\.(repositoryformatversion|filemode|bare|logallrefupdates|ignorecase|precomposeunicode|symlinks|` +
	`autocrlf|eol|safecrlf|hookspath|editor|sparsecheckout|sparsecheckoutcone|untrackedcache)|extensions\.(objectformat|worktreeconfig|refstorage)|` +
	`remote\..*\.(url|pushurl|fetch|push|tagopt|gh-resolved)|(branch|user|pull|push|fetch|commit|gc|lfs|init|rerere|maintenance|color|advice)\..*)$`)

// repositoryIsPlain reports whether git, run in this folder, would start no other program and read
// no history from above the root. The user's own configuration, outside the repository, is trusted.
func (f folder) repositoryIsPlain() bool {
	program, _ := f.lookPath("git")
	if program == "" {
		return true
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
	places, err := git("rev-parse", "--path-format=absolute", "--git-path", "hooks/post-index-change", "--show-toplevel")
	if places == "" && err != nil {
		return f.ctx.Err() == nil // there is no repository
	}
	hook, top, _ := strings.Cut(strings.TrimSuffix(places, "\n"), "\n")
	if err != nil || !within(top, f.Root) || f.lstat(hook) != nil {
		return false
	}
	settings, err := git("config", "--list", "--show-scope", "--name-only")
	if err != nil {
		return false
	}
	for line := range strings.Lines(settings) {
		scope, key, _ := strings.Cut(strings.TrimSpace(line), "\t")
		if (scope == "local" || scope == "worktree") && !plainSetting.MatchString(key) {
			return false
		}
	}
	// Git runs itself in each submodule, under that one's configuration.
	const submoduleMode = "160000 "
	index, err := git("ls-files", "--stage", ":/")
	return err == nil && !strings.Contains("\n"+index, "\n"+submoduleMode)
}
