package files

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/signoff-go/signoff/internal/own"
)

// The files that signoff itself uses are told by their identity, and are never opened.
// Closing any descriptor of the ledger would drop every lock that this process holds on it.

var errOwnFile = errors.New("it is signoff's own ledger, configuration or logins, or a link to those, which no file tool may touch: " +
	"they decide what an agent may do")

// anywhere is the whole file system.
type anywhere struct{}

func (anywhere) Lstat(name string) (fs.FileInfo, error) { return os.Lstat(name) }
func (anywhere) Readlink(name string) (string, error)   { return os.Readlink(name) }

// ownRoutes returns the routes to signoff's own files, whether these exist or not.
func ownRoutes() (routes []route) {
	for _, given := range own.Files() {
		names := []string{given}
		// SQLite puts side files beside the real database.
		if r, err := follow(anywhere{}, given, true); err == nil && r.resolved != given {
			names = append(names, r.resolved)
		}
		for _, name := range names {
			for _, ending := range own.SideFiles {
				r, err := follow(anywhere{}, name+ending, true)
				if err != nil {
					r.resolved = name + ending
				}
				routes = append(routes, r)
			}
		}
	}
	return routes
}

// isOwn reports whether a file is one of signoff's, or a link on the way to one.
func isOwn(info fs.FileInfo) bool {
	same := func(other fs.FileInfo) bool { return os.SameFile(info, other) }
	return slices.ContainsFunc(ownRoutes(), func(r route) bool {
		file, err := os.Lstat(r.resolved)
		return err == nil && same(file) || slices.ContainsFunc(r.links, same)
	})
}

// leadsToOwn reports whether a path ends at one of signoff's files, past a final link.
// Another process may have been given the file by that name.
func leadsToOwn(root *os.Root, path string) bool {
	info, err := root.Stat(path)
	return err == nil && isOwn(info)
}

// wouldBeOwn reports whether creating a file at a real path, which does not exist, would
// take the place of one of signoff's. The file system may ignore case, so this does.
func wouldBeOwn(root *os.Root, resolved string) bool {
	dir, rest := existingPart(root, filepath.FromSlash(resolved))
	return slices.ContainsFunc(ownRoutes(), func(r route) bool {
		ownDir, ownRest := existingPart(anywhere{}, r.resolved)
		if len(ownRest) == 0 || len(ownRest) > len(rest) || !os.SameFile(dir, ownDir) {
			return false
		}
		return slices.EqualFunc(ownRest, rest[:len(ownRest)], strings.EqualFold) // even as a folder
	})
}

// existingPart returns the last element of a real path that exists, and the names after it.
func existingPart(in linkReader, resolved string) (fs.FileInfo, []string) {
	var rest []string
	for {
		info, err := in.Lstat(resolved)
		if err == nil || filepath.Dir(resolved) == resolved {
			return info, rest
		}
		rest = slices.Insert(rest, 0, filepath.Base(resolved))
		resolved = filepath.Dir(resolved)
	}
}

// keptOpen holds those of signoff's files that were opened because they took another's
// place at that very instant.
var keptOpen sync.Map
