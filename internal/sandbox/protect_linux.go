package sandbox

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/sys/unix"

	"github.com/signoff-go/signoff/internal/own"
)

// settings name commands that agents, editors and shells run unasked. In the root, they cannot be created either.
var settings = strings.Fields(`.claude .codex .gemini .cursor .windsurf .continue .mcp.json .vscode .idea .zed .devcontainer .envrc`)

// rarerSettings are the same for other agents, and for the programs that git's hooks hand over to.
// They are protected where they exist.
var rarerSettings = strings.Fields(`.agents .amazonq .kiro .opencode opencode.json .qwen .roo .aider.conf.yml
	.husky .githooks .pre-commit-config.yaml lefthook.yml .lefthook.yml`)

// protect keeps a path from being changed or replaced. If it is absent, the placeholder keeps it
// from being created.
func (l *layout) protect(path string, absent placeholder) {
	r := follow(path)
	for name := range r.links {
		l.protectLink(name)
	}
	if !l.isWritable(r.end) {
		return
	}
	switch {
	case r.end == l.root:
		l.fail("%s must be kept from commands, and that would leave the whole root read-only; move it, or choose another root", path)
	case r.missing && !mayCreateIn(filepath.Dir(r.end)):
		return
	case r.partial:
		l.placeholders[r.end] = emptyFolder
	case r.missing:
		l.placeholders[r.end] = absent
	}
	l.mounts[r.end] = mount{kind: readOnly}
}

// mayCreateIn reports whether this user can add to a folder, or could after a chmod.
func mayCreateIn(dir string) bool {
	err := unix.Access(dir, unix.W_OK)
	return err == nil || isOurs(dir) && !errors.Is(err, unix.EROFS)
}

// protectLink protects the folder of a symbolic link, since nothing can be mounted on the link itself.
func (l *layout) protectLink(path string) {
	switch dir := filepath.Dir(path); {
	case !l.isWritable(path):
	case dir == l.root:
		l.fail("%s is a symbolic link, which a command could replace; put what it leads to in its place", path)
	default:
		l.mounts[dir] = mount{kind: readOnly}
	}
}

// protectWithLinks protects a path and, if it is a folder, what the links near its top lead to.
func (l *layout) protectWithLinks(path string) {
	l.protect(path, emptyFolder)
	for _, pattern := range []string{"*", "*/*"} {
		names, _ := fs.Glob(os.DirFS(path), pattern) // the patterns are valid
		for _, name := range names {
			if r := follow(filepath.Join(path, name)); len(r.links) > 0 && r.end != l.root {
				l.protect(filepath.Join(path, name), emptyFolder)
			}
		}
	}
}

func (l *layout) protectSettings() {
	for _, name := range settings {
		l.protectWithLinks(filepath.Join(l.root, name))
	}
	// Without this, a command could start a repository with hooks of its own.
	if dotGit := filepath.Join(l.root, ".git"); !isPlainFolder(dotGit) {
		l.protect(dotGit, emptyFolder)
	}
}

func isPlainFolder(path string) bool {
	r := follow(path)
	return r.end == path && r.info != nil && r.info.IsDir()
}

// protectPrograms protects what signoff will run outside the sandbox: the listed paths, itself,
// and the folders in which it and its tools look programs up.
func (l *layout) protectPrograms(paths []string) {
	for _, path := range paths {
		l.protect(path, emptyFolder)
	}
	if self, err := os.Executable(); err == nil && follow(self).info != nil {
		l.protect(self, emptyFolder)
	}
	for _, dir := range filepath.SplitList(os.Getenv("PATH") + ":" + l.env["PATH"]) {
		if filepath.IsAbs(dir) && follow(dir).end != l.root {
			l.protect(dir, emptyFolder)
		}
	}
}

// requireOpenRoute fails if a folder on the way to something hidden cannot be entered. Another
// command may have closed it, and could open it again.
func (l *layout) requireOpenRoute(path string) {
	if r := follow(path); r.info == nil && !r.missing && l.isWritable(r.end) {
		l.fail("%s cannot be entered, so %s cannot be hidden; run chmod u+rx on it", r.end, path)
	}
}

func (l *layout) hideOwnFiles() {
	l.requireOpenRoute(os.Getenv("HOME"))
	if state, err := own.StateDir(); err == nil && !within(l.root, follow(state).end) {
		l.requireOpenRoute(state)
		l.protect(state, emptyFolder)
		l.hide(state)
	}
	for _, path := range own.Files() {
		l.hide(path)
		path = follow(path).end
		// SQLite would play back a journal that a command had put beside an open ledger.
		if isOpen := follow(path+"-wal").info != nil; isOpen {
			l.protect(path+"-journal", emptyFile)
		}
		for _, ending := range own.SideFiles {
			if follow(path+ending).info != nil {
				l.hide(path + ending)
			}
		}
	}
}

const (
	standIn = "# The sandbox hides this file.\n"
	// maxStandIn bounds the memory that is spent on keeping a hidden file's size.
	maxStandIn = 1 << 20
)

// hide protects a path, and keeps what is there from being read. It does not open it: closing
// the ledger's file would drop this process's locks on it.
func (l *layout) hide(path string) {
	l.requireOpenRoute(path)
	r := follow(path)
	inProject := l.isWritable(r.end)
	l.protect(path, emptyFile)
	switch {
	case r.info == nil || !l.mountAt(r.end).showsHost():
	case r.info.IsDir():
		l.mounts[r.end] = mount{kind: empty}
	case inProject:
		// A file that cannot be opened would make grep -r and git diff fail. Git takes one of
		// another size for changed, without a look at it.
		size := int(min(r.info.Size(), maxStandIn))
		l.mounts[r.end] = mount{generated, (standIn + strings.Repeat(" ", size))[:size]}
		l.hidden = append(l.hidden, r.end)
	default:
		l.mounts[r.end] = mount{kind: unreadable}
	}
}

// hideSystemSecrets hides what root could read in /etc only because it owns it, such as shadow.
func (l *layout) hideSystemSecrets() {
	_ = filepath.WalkDir("/etc", func(path string, entry fs.DirEntry, err error) error {
		if err != nil || l.mountPoint(path) != "/etc" {
			return nil
		}
		if info, err := entry.Info(); err == nil && info.Mode()&0o004 == 0 {
			l.hide(path)
		}
		return nil
	})
}

func (l *layout) protectFound(ctx context.Context, f *findings) {
	for _, path := range slices.Concat(f.closed, f.gitFiles) {
		l.protect(path, emptyFolder)
	}
	for _, path := range f.settings {
		l.protectWithLinks(path)
	}
	for _, dir := range f.gitDirs {
		l.protectGitDir(dir)
	}
	l.protectWhatGitNames(ctx, f)
}
