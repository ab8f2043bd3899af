package sandbox

import (
	"context"
	"crypto/rand"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/sys/unix"

	"github.com/signoff-go/signoff/internal/lazy"
)

// newRepositoryKey matches the settings that git init and git clone write, and an author.
var newRepositoryKey = lazy.Regexp(`^(core\.(repositoryformatversion|filemode|bare|logallrefupdates|ignorecase|symlinks|autocrlf)|` +
	`extensions\.(objectformat|refstorage)|user\.(name|email)|remote\.[^.]*\.(url|fetch|mirror)|branch\..*\.(remote|merge))$`)

// disarmNewRepositories sets aside the hooks and config of the repositories that the command has
// made, since no mount can foresee where those will be. The user's git would heed them in that
// folder and, if it was added as a submodule, in the root too.
func (l *layout) disarmNewRepositories(ctx context.Context, before *findings, output io.Writer) {
	if m := l.mounts[cacheFolder]; m.kind == cache { // a ".git" file could lead there
		l.mounts[m.text] = mount{kind: writable}
	}
	after := l.search()
	// Git can enter a folder that cannot be listed.
	for i := 0; i < len(after.closed); i++ {
		dir := after.closed[i]
		opened := l.inMount(dir, func(root *os.Root, name string) error { return root.Chmod(name, 0o700) }) == nil
		if opened && !slices.Contains(after.closed[:i], dir) {
			after.search(l, dir)
		}
	}
	for _, dir := range after.gitDirs {
		if slices.Contains(before.gitDirs, dir) {
			continue
		}
		for _, name := range []string{"hooks", "config", "config.worktree"} {
			path := filepath.Join(dir, name)
			if !l.isWritable(path) || isInert(ctx, path) {
				continue
			}
			aside := ".untrusted-" + strings.ToLower(rand.Text()[:6])
			err := l.inMount(path, func(root *os.Root, name string) error {
				_ = root.Chmod(filepath.Dir(name), 0o755) // if this matters, renaming fails
				return root.Rename(name, name+aside)
			})
			if err != nil {
				fmt.Fprintf(output, "\n[sandbox: %s could make git run programs, and could not be set aside: %v]\n", path, err)
				continue
			}
			fmt.Fprintf(output, "\n[sandbox: %s could make git run programs, and was renamed to %s]\n", path, name+aside)
		}
	}
}

// inMount acts on a path without following a link out of its writable folder.
func (l *layout) inMount(path string, act func(root *os.Root, name string) error) error {
	top := l.mountPoint(path)
	if unix.Access(top, unix.R_OK|unix.X_OK) != nil { // the command has closed it
		_ = os.Chmod(top, 0o700) // if this fails, so does opening it
	}
	root, err := os.OpenRoot(top)
	if err != nil {
		return err
	}
	defer root.Close()
	return act(root, "."+strings.TrimPrefix(path, top))
}

// isInert reports whether a new repository's hooks or config make git run nothing.
func isInert(ctx context.Context, path string) bool {
	info, err := os.Lstat(path)
	switch {
	case err != nil:
		return os.IsNotExist(err)
	case info.IsDir():
		hooks, err := os.ReadDir(path)
		return err == nil && !slices.ContainsFunc(hooks, func(hook os.DirEntry) bool { return !strings.HasSuffix(hook.Name(), ".sample") })
	case !info.Mode().IsRegular():
		return false
	}
	all, err := gitSettings(ctx, "/", "--file", path)
	return err == nil && !slices.ContainsFunc(all, func(s gitSetting) bool { return !newRepositoryKey().MatchString(s.key) })
}
