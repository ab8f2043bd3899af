// Package patch reads unified diffs as models write them, and applies them to
// text. Hunks are placed by their content, never by their line numbers. Its errors
// tell a model how to repair the patch.
package patch

import (
	"errors"
	"fmt"
	"strings"
)

// MaxFiles is how many files the patch tool takes in one patch.
const MaxFiles = 100

// SourceVerb starts the source of the patch tool, by which a policy knows its calls.
const SourceVerb = "patch"

// An Action is what a patch does to a file.
type Action uint8

// The actions.
const (
	Change Action = iota
	Create
	Delete
)

// A File is the part of a patch that concerns one file.
type File struct {
	// Path is clean and has forward slashes. It may be absolute or start with "..".
	Path   string
	Action Action
	// Executable means that a git header gives a new file the mode 100755.
	Executable bool

	hunks []hunk
}

const format = `a unified diff has, for each file, the lines "--- a/path" and "+++ b/path", and then hunks that each start with a line "@@"`

// A parser's lines have lost their "\n", but not a "\r" before it.
type parser struct {
	lines []string
	next  int
	// fenced means that a code fence is open.
	fenced   bool
	sections []section
}

func newParser(text string) *parser {
	return &parser{lines: strings.Split(strings.TrimRight(text, "\n"), "\n")}
}

const fence = "```"

// Parse returns the files of a patch, each once, in the order of their first
// mention. Text before the first header, and a code fence, are passed over.
func Parse(text string) ([]File, error) {
	if strings.ContainsRune(text, 0) {
		return nil, errors.New("it holds a NUL byte; only text can be patched")
	}
	return newParser(text).files()
}

func (p *parser) files() ([]File, error) {
	var files []File
	seen := map[string]int{}
	for p.next < len(p.lines) {
		if line := p.peek(0); !p.atHeader() {
			if !p.ignorable(len(files) == 0) {
				return nil, p.errorf("%.200q is outside any hunk; %s", line, format)
			}
			p.fenced = p.fenced != strings.HasPrefix(line, fence)
			p.next++
			continue
		}
		f, err := p.file()
		if err != nil {
			return nil, err
		}
		switch i, again := seen[f.Path]; {
		case !again:
			seen[f.Path], files = len(files), append(files, f)
		case f.Action == Change && files[i].Action == Change:
			files[i].hunks = append(files[i].hunks, f.hunks...)
		default:
			return nil, fmt.Errorf("it names %.200q twice; give each file once", f.Path)
		}
	}
	if len(files) == 0 {
		return nil, errors.New("it names no file; " + format)
	}
	return files, nil
}

// ignorable reports whether the next line, outside a file's section, can hold no change.
func (p *parser) ignorable(preamble bool) bool {
	line := p.peek(0)
	if preamble {
		return !hasPrefix(line, "@@", "+", "-", "Binary files ")
	}
	return line == "" || p.atSeparator() || hasPrefix(line, "====", "index ", fence) && p.leadsToHeader()
}

// atSeparator reports whether the next line is one that tools put between or after
// files. A line of text that has lost its prefix can look like one, so its place counts.
func (p *parser) atSeparator() bool {
	line := p.peek(0)
	return strings.HasPrefix(line, gitHeader) || p.fenced && line == fence || hasPrefix(line, "diff ", "Index: ") && p.leadsToHeader()
}

func (p *parser) leadsToHeader() bool {
	ahead := *p
	for range 4 {
		if ahead.next++; !hasPrefix(ahead.peek(0), "diff ", "Index: ", "index ", "====") {
			break
		}
	}
	return ahead.atHeader()
}

func (p *parser) atHeader() bool { return p.atNames() || strings.HasPrefix(p.peek(0), gitHeader) }

func (p *parser) file() (File, error) {
	start := p.next
	f, err := p.header()
	p.sections = append(p.sections, section{f, start, p.next})
	for err == nil && strings.HasPrefix(p.peek(0), "@@") {
		var h hunk
		h, err = p.hunk(f.Action)
		f.hunks = append(f.hunks, h)
	}
	if err == nil && f.Action == Change && len(f.hunks) == 0 {
		err = p.errorf("there is no hunk for %.200q; %s", f.Path, format)
	}
	return f, err
}

// peek returns a coming line without its ending, or "" past the last.
func (p *parser) peek(ahead int) string {
	if p.next+ahead >= len(p.lines) {
		return ""
	}
	return strings.TrimSuffix(p.lines[p.next+ahead], "\r")
}

func (p *parser) errorf(format string, a ...any) error {
	return fmt.Errorf("line %d of the patch: %s", min(p.next+1, len(p.lines)), fmt.Sprintf(format, a...))
}

func hasPrefix(line string, prefixes ...string) bool {
	for _, prefix := range prefixes {
		if strings.HasPrefix(line, prefix) {
			return true
		}
	}
	return false
}
