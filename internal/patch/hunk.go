package patch

import (
	"cmp"
	"strconv"
	"strings"

	"github.com/signoff-go/signoff/internal/lazy"
)

type hunk struct {
	at    int // the line of the patch at which it starts
	lines []line
	// These say that its last old or new line is marked as having no newline.
	oldBare, newBare bool
	// crlf means that the patch's own lines end in CRLF here, which then says nothing of the file's.
	crlf bool
	// blanks counts the empty lines that were just read. They count only if more lines follow.
	blanks int

	// Only the "*** Begin Patch" form has these: the texts or line numbers after "@@", and "*** End of File".
	headings []string
	numbered bool
	atEnd    bool
}

// endsFile reports whether the hunk says that its lines are the file's last.
func (h hunk) endsFile() bool { return h.atEnd || h.oldBare || h.newBare }

type line struct {
	op   byte // ' ', '-' or '+'
	text string
	crlf bool
}

var usualOp = map[Action]byte{Change: ' ', Create: '+', Delete: '-', Move: ' ', Copy: ' '}

var counts = lazy.Regexp(`^@@ -\d+(?:,(\d+))? \+\d+(?:,(\d+))? @@`)

// hunk reads from a line "@@" to whatever starts next, whatever its counts say.
func (p *parser) hunk(action Action) (hunk, error) {
	h := hunk{at: p.next + 1, crlf: strings.HasSuffix(p.lines[p.next], "\r")}
	var oldLeft, newLeft int
	if m := counts().FindStringSubmatch(p.peek(0)); m != nil {
		oldLeft, _ = strconv.Atoi(cmp.Or(m[1], "1"))
		newLeft, _ = strconv.Atoi(cmp.Or(m[2], "1"))
	}
	for p.next++; p.next < len(p.lines) && !p.endsHunk(oldLeft == 1 && newLeft == 1); p.next++ {
		if err := p.hunkLine(&h, action); err != nil {
			return h, err
		}
		if !hasPrefix(p.peek(0), "+", `\`) {
			oldLeft--
		}
		if !hasPrefix(p.peek(0), "-", `\`) {
			newLeft--
		}
	}
	return h, nil
}

// hunkLine adds the next line to a hunk.
func (p *parser) hunkLine(h *hunk, action Action) error {
	text := p.peek(0)
	switch {
	case text == "": // it has lost its first character
		h.blanks++
		return nil
	case len(h.lines) > 0 && strings.HasPrefix(text, `\ `):
		op := h.lines[len(h.lines)-1].op
		h.oldBare, h.newBare = h.oldBare || op != '+', h.newBare || op != '-'
		return nil
	case !hasPrefix(text, " ", "-", "+"):
		return p.errorf(`%.200q is in a hunk, so it must start with " " if it stays, "-" if it goes or "+" if it is new`, text)
	case h.oldBare && text[0] != '+', h.newBare && text[0] != '-':
		return p.errorf(`a line follows one that is marked "\ No newline at end of file"; only a file's last line can have that mark`)
	}
	for ; h.blanks > 0; h.blanks-- {
		h.lines = append(h.lines, line{op: usualOp[action]})
	}
	h.lines = append(h.lines, line{text[0], text[1:], text != p.lines[p.next]})
	return nil
}

// endsHunk reports whether the next line starts something else. Removing "-- x"
// and adding "++ y" looks like a header: as a hunk's last lines, only its counts
// tell them from one, and lastPair says that they do.
func (p *parser) endsHunk(lastPair bool) bool {
	if !p.atNames() {
		return strings.HasPrefix(p.peek(0), "@@") || p.atSeparator() || p.atSignature()
	}
	a, b := name(p.peek(0)[4:]), name(p.peek(1)[4:])
	from, to := unprefixed(a, b)
	switch {
	case from == noFile || to == noFile || from == to && a != b:
		return true
	case !strings.HasPrefix(p.peek(2), "@@"):
		return false
	}
	return from == to || !lastPair
}

// old returns the lines that the hunk expects in the file.
func (h hunk) old() (lines []string) {
	for _, l := range h.lines {
		if l.op != '+' {
			lines = append(lines, l.text)
		}
	}
	return lines
}
