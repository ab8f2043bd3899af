package sandbox

import (
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// findings are what a search of the writable folders has met.
type findings struct {
	// gitDirs hold a repository's data, and gitFiles are each a ".git" that leads to one.
	gitDirs, gitFiles []string
	settings          []string
	// closed holds the folders that cannot be listed.
	closed []string
}

func (l *layout) search() *findings {
	f := new(findings)
	for path, m := range l.mounts {
		if m.kind == writable && isPlainFolder(path) {
			f.search(l, path)
		}
	}
	return f
}

func (f *findings) search(l *layout, dir string) {
	entries, err := os.ReadDir(dir)
	if os.IsPermission(err) {
		f.closed = append(f.closed, dir)
	}
	if filepath.Base(dir) == ".git" || holdsRepository(entries) {
		f.gitDirs = append(f.gitDirs, dir)
	}
	// Packages ship editors' settings by mistake, and must stay removable.
	inPackage := strings.Contains(dir, "/node_modules/") || strings.Contains(dir, "/site-packages/")
	for _, entry := range entries {
		name := entry.Name()
		isSetting := !inPackage && (slices.Contains(settings, name) || slices.Contains(rarerSettings, name))
		if !entry.IsDir() && !isSetting && name != ".git" {
			continue
		}
		path := filepath.Join(dir, name)
		if _, isMount := l.mounts[path]; isMount {
			continue
		}
		if isSetting {
			f.settings = append(f.settings, path)
		}
		if entry.IsDir() {
			f.search(l, path)
		} else if name == ".git" {
			f.gitFiles = append(f.gitFiles, path)
		}
	}
}

// holdsRepository reports whether git could take a folder with these entries, which are sorted,
// for a repository's or a worktree's own.
func holdsRepository(entries []fs.DirEntry) bool {
	find := func(name string) (int, bool) {
		return slices.BinarySearchFunc(entries, name, func(e fs.DirEntry, name string) int { return strings.Compare(e.Name(), name) })
	}
	has := func(name string) bool {
		_, found := find(name)
		return found
	}
	config, hasConfig := find("config")
	isSource := hasConfig && entries[config].IsDir()
	return has("objects") && has("refs") && !isSource || has("HEAD") && has("commondir")
}
