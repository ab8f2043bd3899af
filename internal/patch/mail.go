package patch

import (
	"strings"

	"github.com/signoff-go/signoff/internal/lazy"
)

// This file reads what git format-patch puts around each commit's diff.

var (
	mailStart = lazy.Regexp(`^From [0-9a-f]{7,64} `)
	showStart = lazy.Regexp(`^(From: |Subject: |commit [0-9a-f]{7,64}\b)`)
	encoded   = lazy.Regexp(`(?i)^Content-Transfer-Encoding: *(quoted-printable|base64)`)
	// strayChange matches what is part of a patch even in a commit's message, which is free text.
	strayChange = lazy.Regexp(`^(@@( |$)|\*\*\* (Begin Patch|\w+ File:|Move to:)|(rename|copy) (from|to) \S+$|(--- a|\+\+\+ b)/|(new|deleted)( file)? mode \d+$|Binary files .* differ$)`)
)

func (p *parser) atMail() bool {
	line := p.peek(0)
	// Only a first commit may be as git show writes it: git log lists the later ones first.
	return mailStart().MatchString(line) || len(p.files) == 0 && showStart().MatchString(line)
}

// mailHead passes over a commit's headers, its message and the summary of its changes.
func (p *parser) mailHead() error {
	p.inMail = true
	p.nextStep()
	for p.next++; p.next < len(p.lines) && !p.atHeader(); p.next++ {
		line := p.peek(0)
		if encoded().MatchString(line) {
			return p.errorf("the mail is encoded; send its diff as plain text")
		}
		if strayChange().MatchString(line) {
			return p.errorf("%.200q is in a commit's message, and would not be carried out; %s", line, format)
		}
	}
	if p.next == len(p.lines) && len(p.files) > 0 {
		return p.errorf("the last commit has no diff, so the patch may have been cut off; send all of it, or leave that commit out")
	}
	return nil
}

// atSignature reports whether the next two lines end a mail: "-- ", and git's version. The
// first alone could remove a line "- ", but the second can be no part of a hunk.
func (p *parser) atSignature() bool {
	if !p.inMail || strings.TrimSuffix(p.peek(0), " ") != "--" {
		return false
	}
	ahead := *p
	ahead.next++
	version := ahead.peek(0)
	return version != "" && !hasPrefix(version, " ", "+", "-", "@@", `\`, "***") && !ahead.atSeparator()
}
