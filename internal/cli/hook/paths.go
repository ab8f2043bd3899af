package hook

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"unicode"
)

// maxLinks is how many symbolic links Linux follows in one path.
const maxLinks = 40

// resolve returns where an absolute path really leads. Unlike with [filepath.EvalSymlinks], that
// need not exist, as when a write through a link would create it.
func resolve(path string) string {
	split := func(path string) (root string, rest []string) {
		volume := filepath.VolumeName(path)
		return volume + string(filepath.Separator), strings.Split(filepath.ToSlash(path[len(volume):]), "/")
	}
	resolved, rest := split(path)
	for links := 0; len(rest) > 0; {
		next := filepath.Join(resolved, rest[0])
		rest = rest[1:]
		target, err := os.Readlink(next)
		if err != nil || links == maxLinks { // past which the system refuses the path too
			resolved = next
			continue
		}
		links++
		root, elements := split(target)
		if filepath.IsAbs(target) {
			resolved = root
		}
		rest = append(elements, rest...)
	}
	return resolved
}

// absolute returns a path from a folder, with any ".." still in it.
func absolute(folder, path string) string {
	if home, err := os.UserHomeDir(); err == nil && (path == "~" || strings.HasPrefix(path, "~/")) {
		return home + path[1:]
	}
	if filepath.IsAbs(path) {
		return path
	}
	return folder + string(filepath.Separator) + path
}

// A place is a path that a call names.
type place struct {
	// written is absolute and clean, and real is where it leads.
	written, real string
}

func placeOf(folder, path string) (place, error) {
	switch {
	case strings.TrimFunc(path, isSpaceInJavaScript) != path: // Claude Code drops it
		return place{}, fmt.Errorf("the path %.200q starts or ends with a space, so it could mean two files; give it without", path)
	case strings.HasPrefix(path, "~/") && slices.Contains(strings.Split(path, "/"), ".."): // to some programs, "~" is a plain name
		return place{}, fmt.Errorf(`the path %.200q has ".." after "~", so it could mean two files; give its absolute path`, path)
	}
	path = absolute(folder, path)
	p := place{written: filepath.Clean(path), real: resolve(path)}
	switch {
	case strings.ContainsAny(path+p.real, "\x00\n\r"):
		return p, fmt.Errorf("the path %.200q has a control character, or leads to one that has", path)
	case strings.Contains(path, "..") && resolve(p.written) != p.real: // some programs drop ".." before they follow links
		return p, fmt.Errorf(`the path %.200q has ".." after a symbolic link, so it could mean two files; give it without ".."`, path)
	}
	return p, nil
}

func isSpaceInJavaScript(r rune) bool { return unicode.IsSpace(r) || r == '\ufeff' }

// spell returns a path as rules read it: from the project's folder if it is inside that, and with a
// slash at the end of a folder, so that "secrets" starts with "secrets/".
func (project place) spell(path string) string {
	spelt := path
	for _, root := range []string{project.written, project.real} {
		if inner, err := filepath.Rel(root, path); err == nil && filepath.IsLocal(inner) {
			spelt = inner
		}
	}
	spelt = filepath.ToSlash(spelt)
	if info, err := os.Stat(path); err == nil && info.IsDir() && spelt != "." {
		return strings.TrimSuffix(spelt, "/") + "/"
	}
	return spelt
}

// isWithin reports whether a clean path is a folder, or inside it. Some file systems ignore case.
func isWithin(path, folder string) bool {
	separator := string(filepath.Separator)
	return strings.HasPrefix(strings.ToLower(path)+separator, strings.ToLower(strings.TrimSuffix(folder, separator))+separator)
}
