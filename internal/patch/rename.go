package patch

import (
	"slices"
	"strconv"
	"strings"
)

// A section is the place where a patch names a file.
type section struct {
	File
	from, to int // the lines of its header
}

// Rename returns a patch with each of its files under the name that rename gives. A header
// that already spells that name plainly stays as it is, and so does a patch that cannot be parsed.
func Rename(text string, rename func(path string) string) string {
	p := newParser(text)
	files, err := p.files()
	if err != nil || len(files) > MaxFiles {
		return text
	}
	renamed := map[string]string{}
	for _, f := range files {
		renamed[f.Path] = rename(f.Path)
	}
	lines := strings.Split(text, "\n")
	for _, s := range p.sections {
		header, path := lines[s.from:s.to], renamed[s.Path]
		misspelt := func(line string) bool { return !spells(line, path) }
		if path == s.Path && !slices.ContainsFunc(header, misspelt) {
			continue
		}
		from, to := quoted("a/"+path), quoted("b/"+path)
		for i, line := range header {
			switch {
			case strings.HasPrefix(line, gitHeader):
				header[i] = gitHeader + from + " " + to
			case strings.HasPrefix(line, "--- ") && name(line[4:]) != noFile:
				header[i] = "--- " + from
			case strings.HasPrefix(line, "+++ ") && name(line[4:]) != noFile:
				header[i] = "+++ " + to
			}
		}
	}
	return strings.Join(lines, "\n")
}

// spells reports whether a line of a header names no file, or names path and nothing else.
func spells(line, path string) bool {
	line = strings.TrimSuffix(line, "\r")
	if names, ok := strings.CutPrefix(line, gitHeader); ok {
		return names == "a/"+path+" b/"+path || names == path+" "+path
	}
	if !hasPrefix(line, "--- ", "+++ ") {
		return true
	}
	return slices.Contains([]string{noFile, path, "a/" + path, "b/" + path}, line[4:])
}

// quoted quotes a name only if a header could not hold it otherwise.
func quoted(name string) string {
	if name != strings.TrimSpace(name) || strings.ContainsAny(name, "\t\r\n") {
		return strconv.Quote(name)
	}
	return name
}
