package sandbox

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"github.com/signoff-go/signoff/internal/lazy"
	"github.com/signoff-go/signoff/internal/process"
)

// protectGitDir protects what makes git run programs, and leaves the history and the index writable.
func (l *layout) protectGitDir(dir string) {
	// This file sends git elsewhere for its hooks and config. Git dies on an empty one.
	l.protect(filepath.Join(dir, "commondir"), toItself)
	l.protect(filepath.Join(dir, "config.worktree"), emptyFile)
	if ofWorktree := follow(filepath.Join(dir, "commondir")).info != nil; ofWorktree {
		l.protect(filepath.Join(dir, "gitdir"), emptyFile)
		return
	}
	l.protect(filepath.Join(dir, "config"), emptyFile)
	l.protectWithLinks(filepath.Join(dir, "hooks"))
}

// A gitSetting is one line of git's configuration.
type gitSetting struct{ file, key, value string }

// gitSettings returns what git reads in a folder. That makes it run nothing.
func gitSettings(ctx context.Context, dir string, options ...string) (all []gitSetting, err error) {
	git := process.SystemProgram("git")
	if git == "" {
		return nil, errors.New("there is no git in the system's own folders")
	}
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	cmd := exec.CommandContext(ctx, git, slices.Concat([]string{"-c", "safe.directory=*", "config", "--list", "--show-origin", "-z"}, options)...)
	cmd.Dir, cmd.Env = dir, []string{"HOME=" + os.Getenv("HOME"), "XDG_CONFIG_HOME=" + os.Getenv("XDG_CONFIG_HOME")}
	out, err := cmd.Output()
	for fields := strings.Split(string(out), "\x00"); len(fields) >= 2; fields = fields[2:] {
		key, value, _ := strings.Cut(fields[1], "\n")
		all = append(all, gitSetting{strings.TrimPrefix(fields[0], "file:"), key, value})
	}
	return all, err
}

var (
	includeKey = lazy.Regexp(`^include(if\..*)?\.path$`)
	programKey = lazy.Regexp(`^alias\.|\.(fsmonitor|editor|pager|\w*command|cmd|clean|smudge|process|textconv|external|driver|helper|program)$`)
)

// protectWhatGitNames protects the hooks, further config and scripts that each repository's settings point to.
func (l *layout) protectWhatGitNames(ctx context.Context, f *findings) {
	tops := []string{workTreeOf(l.root)}
	for _, path := range slices.Concat(f.gitDirs, f.gitFiles) {
		if filepath.Base(path) == ".git" && filepath.Dir(path) != l.root {
			tops = append(tops, filepath.Dir(path))
		}
	}
	for _, top := range tops {
		all, _ := gitSettings(ctx, top) // where git cannot read its settings, it runs no hook either
		for _, s := range all {
			switch {
			case s.value == "":
			case s.key == "core.hookspath":
				l.protectWithLinks(Absolute(top, s.value))
			case includeKey().MatchString(s.key):
				l.protect(Absolute(filepath.Dir(Absolute(top, s.file)), s.value), emptyFile)
			case programKey().MatchString(s.key):
				for _, path := range filesNamed(top, s.value) {
					if follow(path).info != nil { // any other is more likely a name to look up
						l.protect(path, emptyFolder)
					}
				}
			}
		}
	}
}

// workTreeOf returns the top of the checkout that a folder is in, or else the folder.
func workTreeOf(dir string) string {
	for top := dir; top != "/"; top = filepath.Dir(top) {
		if follow(filepath.Join(top, ".git")).info != nil {
			return top
		}
	}
	return dir
}

// harmlessKey matches the user's own settings that a command gets. Others may hold credentials.
var harmlessKey = lazy.Regexp(`^(user\.(name|email)|init\.defaultbranch|core\.(autocrlf|eol)|safe\.directory)$`)

// setUpGit lets git work as it does outside, and keeps the sandbox's own doings out of its sight.
func (l *layout) setUpGit(ctx context.Context) {
	l.showOuterRepository()
	home := follow(l.env["HOME"]).end
	if !slices.Contains(l.homes, home) || l.mounts[filepath.Join(home, ".gitconfig")].showsHost() {
		return
	}
	// To git, a hidden file holds what the index has for it, so that no commit empties it.
	config := fmt.Sprintf("[core]\nattributesFile = %s/attributes\nexcludesFile = %[1]s/ignore\n[filter \"hidden\"]\nclean = git cat-file blob :%%f\n", ownFolder)
	userIgnores := filepath.Join(Absolute(home, l.getenv("XDG_CONFIG_HOME", ".config")), "git", "ignore")
	all, _ := gitSettings(ctx, l.root) // without them, only a commit's author is missing
	for _, s := range all {
		if section, name, _ := strings.Cut(s.key, "."); harmlessKey().MatchString(s.key) {
			config += fmt.Sprintf("[%s]\n%s = \"%s\"\n", section, name, strings.NewReplacer(`\`, `\\`, `"`, `\"`, "\n", `\n`).Replace(s.value))
		}
		if s.key == "core.excludesfile" {
			userIgnores = Absolute(l.root, s.value)
		}
	}
	ignore, attributes := l.readOutside(userIgnores)+"\n", ""
	for path := range l.placeholders {
		ignore += gitPattern(path) + "\n"
	}
	for _, path := range l.hidden {
		ignore += gitPattern(path) + "\n"
		attributes += gitPattern(path) + " filter=hidden\n"
	}
	l.mounts[filepath.Join(home, ".gitconfig")] = mount{generated, config}
	l.mounts[ownFolder+"/ignore"], l.mounts[ownFolder+"/attributes"] = mount{generated, ignore}, mount{generated, attributes}
}

var specialInPattern = lazy.Regexp(`[\s*\[\\]`)

// gitPattern matches a path from the top of its checkout.
func gitPattern(path string) string {
	return specialInPattern().ReplaceAllString(strings.TrimPrefix(path, workTreeOf(filepath.Dir(path))), "?")
}

// readOutside returns the text of a file that no command can have written, or "".
func (l *layout) readOutside(path string) string {
	r := follow(path)
	if r.info == nil || !r.info.Mode().IsRegular() || l.writableLink(r) != "" || l.isWritable(r.end) {
		return ""
	}
	text, _ := os.ReadFile(r.end)
	return string(text)
}

// showOuterRepository lets git read its data where the root is a linked worktree or a submodule.
func (l *layout) showOuterRepository() {
	target, found := strings.CutPrefix(strings.TrimSpace(l.readOutside(filepath.Join(l.root, ".git"))), "gitdir: ")
	dir := Absolute(l.root, target)
	if !found || l.readOutside(filepath.Join(dir, "HEAD")) == "" {
		return
	}
	if common := strings.TrimSpace(l.readOutside(filepath.Join(dir, "commondir"))); common != "" && within(dir, Absolute(dir, common)) {
		dir = Absolute(dir, common)
	}
	if follow(filepath.Join(dir, "objects")).info != nil {
		l.show(dir)
	}
}
