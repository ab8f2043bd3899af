// Package redact keeps secrets out of text. It decides what counts as a secret, and
// replaces each with [redacted].
package redact

import (
	"iter"
	"slices"
	"strings"
	"unsafe"
)

// Mark stands in text where a secret was.
const Mark = "[redacted]"

// A value shorter than this can occur in ordinary text by chance.
const longSecret = 8

// A Redactor hides the secrets that were added to it, and signoff's own as they are at
// the time of use. The zero value hides only those.
//
// Adding to a copy leaves the original as it was. Once nothing more is added, it is safe
// for concurrent use.
type Redactor struct {
	values   []string
	patterns []pattern // the values in all their spellings
}

// New returns a Redactor that hides the declared secrets.
func New(declared ...string) Redactor {
	var r Redactor
	r.Declare(declared...)
	return r
}

// Declare adds values that a user has called secret. They are hidden wherever they
// occur, however short they are.
func (r *Redactor) Declare(values ...string) {
	for _, value := range values {
		r.add(value, false)
		// A key that was read from a file often ends in a line break.
		r.add(strings.TrimSpace(value), false)
	}
}

// AddCredential adds values that signoff has found to be credentials. A short one is
// hidden only as a whole word, so that a key such as "x" leaves other words readable.
func (r *Redactor) AddCredential(values ...string) {
	for _, value := range values {
		value = strings.TrimSpace(value)
		r.add(value, len(value) < longSecret)
	}
}

func (r *Redactor) add(value string, wholeWord bool) {
	if value == "" {
		return
	}
	if !slices.Contains(r.values, value) {
		r.values = append(slices.Clip(r.values), value)
	}
	for _, text := range spellings(value) {
		r.addPattern(pattern{text, wholeWord})
	}
}

func (r *Redactor) addPattern(p pattern) {
	if !slices.Contains(r.patterns, p) {
		r.patterns = append(slices.Clip(r.patterns), p)
	}
}

// Values returns the secrets that were added.
func (r Redactor) Values() []string { return slices.Clone(r.values) }

// Empty reports whether there is no secret to hide.
func (r Redactor) Empty() bool { return r.Longest() == 0 }

// Longest returns the length in bytes of the longest text that r hides.
func (r Redactor) Longest() (n int) {
	for _, list := range [...][]pattern{r.patterns, ownPatterns()} {
		for _, p := range list {
			n = max(n, len(p.text))
		}
	}
	return n
}

// Finds reports whether text holds a secret.
func (r Redactor) Finds(text string) bool {
	found := func(p pattern) bool { return p.index(text, 0) >= 0 }
	return slices.ContainsFunc(r.patterns, found) || slices.ContainsFunc(ownPatterns(), found)
}

// Hide returns text with [Mark] in place of each secret. It allocates nothing if there is
// none, and otherwise makes one copy.
func (r Redactor) Hide(text string) string { return r.Excerpt(text, 0, len(text)) }

// Excerpt returns text[from:to] without its secrets. They are looked for in the whole
// text, so that nothing is left of one that lies across a cut.
func (r Redactor) Excerpt(text string, from, to int) string {
	if !r.Finds(text) {
		return text[from:to]
	}
	return join(cutUp(text, from, to, r.withOwn()))
}

// HideAdded is [Redactor.Hide] for only the secrets that were added to r.
func (r Redactor) HideAdded(text string) string { return join(cutUp(text, 0, len(text), r.patterns)) }

func join(pieces iter.Seq[string]) string {
	var out strings.Builder
	out.Grow(totalLength(pieces))
	for piece := range pieces {
		out.WriteString(piece)
	}
	return out.String()
}

// HideBytes is [Redactor.Hide] for bytes. It does not change data, and returns data
// itself if that holds no secret.
func (r Redactor) HideBytes(data []byte) []byte {
	// A conversion would copy data, which can be very large. This view is only read here.
	text := unsafe.String(unsafe.SliceData(data), len(data))
	if !r.Finds(text) {
		return data
	}
	pieces := cutUp(text, 0, len(text), r.withOwn())
	out := make([]byte, 0, totalLength(pieces))
	for piece := range pieces {
		out = append(out, piece...)
	}
	return out
}

func (r Redactor) withOwn() []pattern { return slices.Concat(r.patterns, ownPatterns()) }

// cutUp yields the parts that make up an excerpt: plain text and marks in turn.
func cutUp(text string, from, to int, patterns []pattern) iter.Seq[string] {
	return func(yield func(string) bool) {
		done := from
		for start, end := range spans(text, patterns) {
			start, end = max(start, from), min(end, to)
			if start >= end {
				continue
			}
			if !yield(text[done:start]) || !yield(Mark) {
				return
			}
			done = end
		}
		yield(text[done:to])
	}
}

func totalLength(pieces iter.Seq[string]) (n int) {
	for piece := range pieces {
		n += len(piece)
	}
	return n
}
