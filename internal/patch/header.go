package patch

import (
	"path"
	"path/filepath"
	"strconv"
	"strings"
)

const (
	gitHeader = "diff --git "
	noFile    = "/dev/null"
)

// header reads the lines that name a file: git's, the usual two, or both.
func (p *parser) header() (f File, err error) {
	if names, ok := strings.CutPrefix(p.peek(0), gitHeader); ok {
		if f, err = p.gitLines(); err != nil {
			return f, err
		}
		// Git gives an empty file no other header. Its two names are equally long.
		if !p.atNames() {
			half := len(names) / 2
			return p.named(f, name(names[:half]), name(names[half:]))
		}
	}
	if f, err = p.named(f, name(p.peek(0)[4:]), name(p.peek(1)[4:])); err != nil {
		return f, err
	}
	p.next += 2
	for p.next < len(p.lines) && p.peek(0) == "" {
		p.next++
	}
	return f, nil
}

func (p *parser) gitLines() (f File, err error) {
	for p.next++; ; p.next++ {
		switch line := p.peek(0); {
		case line == "new file mode 100644", line == "new file mode 100755":
			f.Action, f.Executable = Create, strings.HasSuffix(line, "755")
		case strings.HasPrefix(line, "deleted file mode "):
			f.Action = Delete
		case hasPrefix(line, "new file mode ", "old mode ", "new mode "):
			return f, p.errorf("a patch cannot change a mode or make a link; leave out %.200q", line)
		case hasPrefix(line, "rename ", "copy "):
			return f, p.errorf("a patch cannot rename or copy a file; create the new one, and delete the old")
		case hasPrefix(line, "GIT binary patch", "Binary files "):
			return f, p.errorf("only text can be patched")
		case !hasPrefix(line, "index ", "similarity ", "dissimilarity "):
			return f, nil
		}
	}
}

func (p *parser) atNames() bool {
	return strings.HasPrefix(p.peek(0), "--- ") && strings.HasPrefix(p.peek(1), "+++ ")
}

// named completes f from the two names of its header.
func (p *parser) named(f File, from, to string) (File, error) {
	from, to = unprefixed(from, to)
	switch {
	case from == "" || to == "" || from == noFile && to == noFile:
		return f, p.errorf("the header names no file; %s", format)
	case from == noFile:
		f.Path, f.Action = to, Create
	case to == noFile:
		f.Path, f.Action = from, Delete
	case path.Clean(from) == path.Clean(to):
		f.Path = to
	default:
		return f, p.errorf("the header names both %.200q and %.200q; give one path, since a patch cannot rename a file", from, to)
	}
	// After a linked folder, ".." leads elsewhere than it seems to.
	if f.Path = filepath.ToSlash(f.Path); strings.Contains(f.Path, "/../") {
		return f, p.errorf(`write the path %.200q without ".."`, f.Path)
	}
	f.Path = path.Clean(f.Path)
	return f, nil
}

// unprefixed drops "a/" and "b/" only as a pair, since either may be a folder.
func unprefixed(from, to string) (string, string) {
	a, hasA := strings.CutPrefix(from, "a/")
	b, hasB := strings.CutPrefix(to, "b/")
	if (hasA || from == noFile) && (hasB || to == noFile) {
		return a, b
	}
	return from, to
}

// name reads a path that git may have quoted, or that a tab and a date follow.
func name(text string) string {
	text, _, _ = strings.Cut(text, "\t")
	text = strings.TrimSpace(text)
	if unquoted, err := strconv.Unquote(text); err == nil && text[0] == '"' {
		return unquoted
	}
	return text
}
