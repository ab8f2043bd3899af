package journal

import (
	"cmp"
	"slices"
)

// A Span is a part of a text: its first byte, and the one after its last.
type Span struct {
	Start int `json:"start"`
	End   int `json:"end"`
}

const maxSpans = 64

// MergeSpans returns the spans in order, with none empty and none overlapping another.
func MergeSpans(spans []Span) (merged []Span) {
	for _, s := range slices.SortedFunc(slices.Values(spans), func(a, b Span) int { return cmp.Compare(a.Start, b.Start) }) {
		last := len(merged) - 1
		switch {
		case s.Start < 0 || s.End <= s.Start:
		case last >= 0 && s.Start < merged[last].End:
			merged[last].End = max(merged[last].End, s.End)
		case len(merged) < maxSpans:
			merged = append(merged, s)
		}
	}
	return merged
}
