package patch

import "strings"

// This file reads the form that OpenAI's apply_patch takes.

const (
	beginPatch = "*** Begin Patch"
	endPatch   = "*** End Patch"
	addFile    = "*** Add File:"
	deleteFile = "*** Delete File:"
	updateFile = "*** Update File:"
	moveTo     = "*** Move to:"
	endOfFile  = "*** End of File"
)

// maxEnvelopeHunks bounds the work of placing hunks, each of which may scan its whole file.
const maxEnvelopeHunks = 1000

var envelopeActions = map[string]Action{addFile: Create, deleteFile: Delete, updateFile: Change}

// marker splits a line such as "*** Add File: a.txt" after its colon.
func marker(line string) (label, path string) {
	label, path, _ = strings.Cut(strings.TrimSpace(line), ":")
	return label + ":", unquoted(path)
}

// envelope reads from "*** Begin Patch" to "*** End Patch". Each file is a step of its own.
func (p *parser) envelope() error {
	p.next++
	for {
		p.skipEmptyLines()
		p.nextStep()
		switch {
		case p.next == len(p.lines):
			return p.errorf("the patch may have been cut off; send all of it, and end it with the line %q", endPatch)
		case strings.TrimSpace(p.peek(0)) == endPatch:
			p.next++
			return nil
		}
		if err := p.envelopeFile(); err != nil {
			return err
		}
	}
}

func (p *parser) envelopeFile() error {
	start := p.next
	f, err := p.envelopeHeader()
	if err != nil {
		return err
	}
	p.skipRepeatedNames(f)
	p.sections = append(p.sections, section{f, start, p.next})
	for f.Action != Delete && p.next < len(p.lines) && !strings.HasPrefix(p.peek(0), "***") {
		h, err := p.envelopeHunk(f.Action)
		if err != nil {
			return err
		}
		if len(h.lines) > 0 {
			f.hunks = append(f.hunks, h)
		}
	}
	return p.add(f)
}

func (p *parser) envelopeHeader() (f File, err error) {
	label, path := marker(p.peek(0))
	action, known := envelopeActions[label]
	if !known {
		return f, p.errorf("%.200q is not understood here; start each file with %q, %q or %q and its path, and end with %q",
			p.peek(0), addFile, updateFile, deleteFile, endPatch)
	}
	f = File{Action: action, enveloped: true}
	if f.Path, err = p.cleanPath(path); err != nil {
		return f, err
	}
	p.next++

	label, path = marker(p.peek(0))
	if action != Change || label != moveTo || strings.HasPrefix(p.peek(0), " ") {
		return f, nil
	}
	target, err := p.cleanPath(path)
	if target != f.Path {
		f.Action, f.From, f.Path = Move, f.Path, target
	}
	p.next++
	return f, err
}

// skipRepeatedNames passes over the lines "---" and "+++" if they say the same as the file's marker.
func (p *parser) skipRepeatedNames(f File) {
	if !p.atNames() {
		return
	}
	ahead := *p
	repeated, err := ahead.nameLines(File{})
	if err == nil && repeated.Path == f.Path && repeated.Action == f.Action {
		p.next = ahead.next
	}
}

// envelopeHunk reads any lines "@@", the lines of a hunk, and "*** End of File" if that follows.
func (p *parser) envelopeHunk(action Action) (hunk, error) {
	h := hunk{at: p.next + 1, crlf: strings.HasSuffix(p.lines[p.next-1], "\r")}
	p.envelopeHunks++
	if p.envelopeHunks > maxEnvelopeHunks {
		return h, p.errorf("the patch has more than %d hunks; split it", maxEnvelopeHunks)
	}
	for ; strings.HasPrefix(p.peek(0), "@@"); p.next++ {
		h.crlf = strings.HasSuffix(p.lines[p.next], "\r")
		heading := strings.TrimSpace(strings.TrimSuffix(p.peek(0)[2:], "@@"))
		switch {
		case counts().MatchString(p.peek(0)):
			h.numbered = true
		case heading != "" && heading != "...":
			h.headings = append(h.headings, heading)
		}
	}
	for ; p.next < len(p.lines) && !hasPrefix(p.peek(0), "@@", "***"); p.next++ {
		if action == Create && hasPrefix(p.peek(0), " ", "-") {
			return h, p.errorf(`%.200q is in a new file, so it must start with "+"`, p.peek(0))
		}
		if err := p.hunkLine(&h, action); err != nil {
			return h, err
		}
	}
	if len(h.lines) == 0 && len(h.headings) > 0 {
		return h, p.errorf("the hunk under %.200q has no lines; add them, or leave it out", h.headings[0])
	}
	if strings.TrimSpace(p.peek(0)) == endOfFile {
		h.atEnd = true
		p.next++
	}
	return h, nil
}
