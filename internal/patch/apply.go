package patch

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
)

const bom = "\uFEFF"

// An edit replaces the file's lines from one index up to another.
type edit struct {
	from, to int
	added    []line
	hunk     int
}

// Apply returns text with the file's hunks applied. Each must fit in exactly one
// place of the text as it is given, and they may come in any order.
//
// A byte order mark and the endings of unchanged lines are kept. New lines end as
// most of the text's do or, if it has no ending, as they do in the patch.
//
// The diff is what changed, with true line numbers. It is for a person to read, so
// it leaves out the mark and the carriage returns that the text keeps.
func (f File) Apply(text string) (result, diff string, err error) {
	body, marked := strings.CutPrefix(text, bom)
	lines := split(body)
	x := newIndex(lines)
	finalNewline := body == "" || strings.HasSuffix(body, "\n")
	var edits []edit
	for _, h := range f.hunks {
		if marked {
			h = h.unmarked()
		}
		at, err := x.locate(h.old(), h.oldBare || h.newBare)
		if err != nil {
			return "", "", fmt.Errorf("the hunk at line %d of the patch %w", h.at, err)
		}
		if h.oldBare != h.newBare {
			finalNewline = h.oldBare
		}
		edits = append(edits, h.edits(at)...)
	}
	if err := order(edits); err != nil {
		return "", "", err
	}
	ending := usualEnding(body)
	result = splice(lines, edits, ending)
	if !finalNewline {
		result = bare(result)
	}
	switch {
	case f.Action == Delete && result != "":
		return "", "", errors.New(`a patch that deletes a file must list each of its lines, after a "-"`)
	case f.Action == Change && result == body:
		return "", "", errors.New("the patch leaves it as it is")
	}
	return text[:len(text)-len(body)] + result, f.diff(lines, edits, result, ending == "\r\n"), nil
}

// unmarked returns the hunk without a byte order mark that was copied from the file.
func (h hunk) unmarked() hunk {
	h.lines = slices.Clone(h.lines)
	for _, other := range []byte{'+', '-'} {
		if i := slices.IndexFunc(h.lines, func(l line) bool { return l.op != other }); i >= 0 {
			h.lines[i].text = strings.TrimPrefix(h.lines[i].text, bom)
		}
	}
	return h
}

// edits returns the changes of a hunk that starts at the given line. They leave
// its context out, so that neighboring hunks may share theirs.
func (h hunk) edits(at int) (edits []edit) {
	for i, l := range h.lines {
		if l.op == ' ' {
			at++
			continue
		}
		if i == 0 || h.lines[i-1].op == ' ' {
			edits = append(edits, edit{from: at, to: at, hunk: h.at})
		}
		if e := &edits[len(edits)-1]; l.op == '+' {
			e.added = append(e.added, l)
		} else {
			at++
			e.to = at
		}
	}
	return edits
}

// order sorts edits, and fails if two claim one place.
func order(edits []edit) error {
	slices.SortStableFunc(edits, func(a, b edit) int { return cmp.Compare(a.from, b.from) })
	for i := 1; i < len(edits); i++ {
		if a, b := edits[i-1], edits[i]; b.from < a.to || b.from == a.from {
			return fmt.Errorf("the hunks at lines %d and %d of the patch both change line %d; make them one hunk", a.hunk, b.hunk, b.from+1)
		}
	}
	return nil
}

// usualEnding returns the ending of most of the text's lines, or "" if none has one.
func usualEnding(text string) string {
	switch all := strings.Count(text, "\n"); {
	case all == 0:
		return ""
	case 2*strings.Count(text, "\r\n") > all:
		return "\r\n"
	}
	return "\n"
}

// splice returns the edited text, with an ending after every line.
func splice(lines []string, edits []edit, ending string) string {
	var out strings.Builder
	keep := func(lines []string) {
		for _, line := range lines {
			out.WriteString(line)
			switch line[len(line)-1] {
			case '\n':
			case '\r': // is text here, and must not pass for part of the ending
				out.WriteString("\r\n")
			default:
				out.WriteString(cmp.Or(ending, "\n"))
			}
		}
	}
	done := 0
	for _, e := range edits {
		keep(lines[done:e.from])
		for _, l := range e.added {
			out.WriteString(l.text)
			if ending == "" && l.crlf {
				out.WriteByte('\r')
			}
			out.WriteString(cmp.Or(ending, "\n"))
		}
		done = e.to
	}
	keep(lines[done:])
	return out.String()
}

// split returns the text's lines, with their endings.
func split(text string) []string {
	return slices.AppendSeq(make([]string, 0, strings.Count(text, "\n")+1), strings.Lines(text))
}
