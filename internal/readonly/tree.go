package readonly

import (
	"context"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/signoff-go/signoff/internal/own"
	"github.com/signoff-go/signoff/internal/shellcmd"
)

// maxLookups bounds the work on the files that one line names.
const maxLookups = 100_000

// maxLinks is how many symbolic links Linux follows in one path.
const maxLinks = 40

// A tree is the files at a place, as they are while one line is judged.
type tree struct {
	Place
	ctx      context.Context
	lookups  int
	ownFiles func() []fs.FileInfo
}

func newTree(ctx context.Context, place Place) *tree {
	return &tree{Place: place, ctx: ctx, ownFiles: sync.OnceValue(statOwnFiles)}
}

func statOwnFiles() (found []fs.FileInfo) {
	for _, name := range own.FilesWithSideFiles() {
		if info, err := os.Stat(name); err == nil {
			found = append(found, info)
		}
	}
	return found
}

// A folder is one that a command may run in. Its path has no symbolic link in it.
type folder struct {
	*tree
	dir string
}

// lstat returns nil if there is no such file, or none can be seen.
func (t *tree) lstat(name string) fs.FileInfo {
	t.lookups++
	if t.Elsewhere {
		return nil
	}
	info, _ := os.Lstat(name)
	return info
}

func within(name, dir string) bool {
	return name == dir || strings.HasPrefix(name, strings.TrimSuffix(dir, "/")+"/")
}

// resolve returns where a path leads. It is not ok if that is outside the root, or if the way there
// is. Links in /proc, for one, would lead elsewhere for the command than they do for signoff.
func (f folder) resolve(name string) (resolved string, ok bool) {
	if !path.IsAbs(f.Root) {
		return "", false
	}
	resolved = f.dir
	var rest []string
	prepend := func(name string) {
		if path.IsAbs(name) {
			resolved = "/"
		}
		rest = append(strings.Split(name, "/"), rest...)
	}
	prepend(name)
	for links := 0; len(rest) > 0; {
		next := path.Join(resolved, rest[0])
		rest = rest[1:]
		onTheWay := within(next, f.Root) || within(f.Root, next)
		if !onTheWay || links > maxLinks || f.lookups > maxLookups {
			return "", false
		}
		if info := f.lstat(next); info == nil || info.Mode().Type() != fs.ModeSymlink {
			resolved = next
			continue
		}
		target, err := os.Readlink(next)
		if err != nil {
			return "", false
		}
		links++
		prepend(target)
	}
	return resolved, within(resolved, f.Root)
}

// inside reports whether a path leads to something in the root that is not signoff's own.
func (f folder) inside(name string) bool {
	if name == "/dev/null" {
		return true
	}
	resolved, ok := f.resolve(name)
	if !ok {
		return false
	}
	info := f.lstat(resolved)
	return info == nil || !slices.ContainsFunc(f.ownFiles(), func(other fs.FileInfo) bool { return os.SameFile(info, other) })
}

// allInside is [folder.inside] for all that some words may become.
func (f folder) allInside(words []shellcmd.Word) bool {
	for _, w := range words {
		names, ok := f.expand(w)
		if !ok || slices.ContainsFunc(names, func(name string) bool { return !f.inside(name) }) {
			return false
		}
	}
	return true
}

// linksStayInside reports whether a program that follows every link below some paths, or else below
// this folder, stays inside.
func (f folder) linksStayInside(words []shellcmd.Word) bool {
	var todo []string
	for _, w := range words {
		names, _ := f.expand(w) // the caller has seen that it can be
		todo = append(todo, names...)
	}
	if len(words) == 0 {
		todo = []string{"."}
	}
	for seen := map[string]bool{}; len(todo) > 0; todo = todo[1:] {
		if !f.inside(todo[0]) {
			return false
		}
		dir, _ := f.resolve(todo[0])
		if info := f.lstat(dir); info == nil || !info.IsDir() || seen[dir] {
			continue
		}
		seen[dir] = true
		entries, _ := os.ReadDir(dir) // the program could not list it either
		for _, entry := range entries {
			if entry.IsDir() || entry.Type() == fs.ModeSymlink {
				todo = append(todo, path.Join(dir, entry.Name()))
			}
		}
	}
	return true
}

// allFiles reports whether each word is one path inside, and no folder.
func (f folder) allFiles(words []shellcmd.Word) bool {
	return !slices.ContainsFunc(words, func(w shellcmd.Word) bool {
		resolved, _ := f.resolve(w.Text)
		info := f.lstat(resolved)
		return w.Unknown || !f.inside(w.Text) || info != nil && info.IsDir()
	})
}

// cd returns the folder that cd would change to. The shell takes ".." away before it follows
// links, and so the path must have none.
func (f folder) cd(args shellcmd.Command) (dir string, ok bool) {
	if len(args) != 1 || args[0].Unknown || strings.IndexAny(args[0].Text, "-+") == 0 {
		return "", false
	}
	lexical := path.Join(f.dir, args[0].Text)
	if path.IsAbs(args[0].Text) {
		lexical = path.Clean(args[0].Text)
	}
	dir, ok = f.resolve(args[0].Text)
	return dir, ok && dir == lexical && f.getenv("CDPATH") == ""
}

func (t *tree) getenv(name string) (value string) {
	for _, entry := range t.Env {
		if found, ok := strings.CutPrefix(entry, name+"="); ok {
			value = found
		}
	}
	return value
}

// isInstalled reports whether a name means the machine's own program. One in the root may be the
// agent's work.
func (f folder) isInstalled(name string) bool {
	_, ok := f.lookPath(name)
	return ok
}

// lookPath returns the program that the shell would find, or "" if there is none.
func (f folder) lookPath(name string) (found string, ok bool) {
	if f.Elsewhere {
		return "", true
	}
	for dir := range strings.SplitSeq(f.getenv("PATH"), ":") {
		candidate := path.Join(dir, name)
		if !path.IsAbs(dir) {
			candidate = path.Join(f.dir, candidate)
		}
		info, err := os.Stat(candidate)
		if err != nil || info.IsDir() {
			continue
		}
		if f.holds(candidate) {
			return "", false
		}
		if info.Mode()&0o111 != 0 {
			return candidate, true
		}
	}
	return "", true
}

// holds reports whether a file that exists is in the root, by its name or by where that leads.
func (t *tree) holds(name string) bool {
	resolved, err := filepath.EvalSymlinks(name)
	return err != nil || within(name, t.Root) || within(resolved, t.Root)
}

// holdsCredentials reports whether signoff's logins or tokens are in the root, as they are in a
// home folder. A search of the root would print them.
func (t *tree) holdsCredentials() bool {
	if t.Elsewhere {
		return false
	}
	logins, _ := own.LoginsFile()
	tokens, _ := own.HookTokenFolder()
	return slices.ContainsFunc([]string{logins, tokens}, func(name string) bool { return t.lstat(name) != nil && t.holds(name) })
}
