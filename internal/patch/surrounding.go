package patch

import (
	"strings"

	"github.com/signoff-go/signoff/internal/lazy"
)

// This file reads what stands around and between a patch's files.

var (
	fenceStart   = lazy.Regexp("^(`{3,})[^`]*$")
	heredocStart = lazy.Regexp(`^(?:apply_?patch|git apply|git am|patch -p1)?\s*<<-?\s*['"]?(\w+)['"]?\s*$`)
	// instruction matches a line that asks for a change: a stray part of some kind of diff,
	// a shell command, or an order.
	instruction = lazy.Regexp("(?i)^[\\s#$>`]*(" +
		`[-+]|\*\*\*|@@|.*<<|(binary )?files .* differ|only in |(old|new|deleted)( file)? mode |(add|create|new|update) file\b|` +
		`(delete|remove|rename|move|copy|rm|mv|cp|ln|cd|chmod|mkdir|touch|sed|git)\s)`)
)

// surrounding passes over a line that belongs to no file, if it can hold no change.
func (p *parser) surrounding() error {
	line, first := p.peek(0), len(p.files) == 0
	fence, heredoc := fenceStart().FindStringSubmatch(line), heredocStart().FindStringSubmatch(line)
	switch {
	case strings.TrimSpace(line) == "":
	case line == p.fence:
		p.fence = ""
	case line == p.heredoc:
		p.heredoc = ""
	case fence != nil && (first || p.leadsToHeader()):
		p.fence = fence[1]
	case heredoc != nil:
		p.heredoc = heredoc[1]
	case p.atSignature():
		p.next++
	case p.atSeparator(), hasPrefix(line, "====", "index ") && p.leadsToHeader():
	case strings.HasPrefix(line, "***"):
		return p.errorf("%.200q is not understood here; put the whole patch between the lines %q and %q, or write it all as a unified diff",
			line, beginPatch, endPatch)
	case !first || instruction().MatchString(line):
		return p.errorf("%.200q is outside any hunk, and would not be carried out; leave it out, or write it as a patch: %s", line, format)
	}
	p.next++
	return nil
}

// atWrappedDiff reports whether "*** Begin Patch" stands before a unified diff, as it does
// when a model mixes the two forms.
func (p *parser) atWrappedDiff() bool {
	ahead := *p
	ahead.next++
	return p.peek(0) == beginPatch && ahead.atHeader()
}

// atSeparator reports whether the next line is one that tools put between or after
// files. A line of text that has lost its prefix can look like one, so its place counts.
func (p *parser) atSeparator() bool {
	line := p.peek(0)
	switch {
	case line == "":
		return false
	case line == p.fence, line == p.heredoc, line == endPatch, strings.HasPrefix(line, gitHeader):
		return true
	case hasPrefix(line, "diff ", "Index: "):
		return p.leadsToHeader()
	}
	return p.inMail && (mailStart().MatchString(line) || hasPrefix(line, "base-commit: ", "prerequisite-patch-id: "))
}

func (p *parser) leadsToHeader() bool {
	ahead := *p
	for range 4 {
		ahead.next++
		if !hasPrefix(ahead.peek(0), "diff ", "Index: ", "index ", "====") || ahead.atHeader() {
			break
		}
	}
	return ahead.atHeader() || ahead.peek(0) == beginPatch
}
