package process

import "strings"

// Secrets are values to be kept out of text. Empty ones are ignored.
type Secrets []string

// Hide returns text with [redacted] in place of each secret.
func (s Secrets) Hide(text string) string {
	if len(s) == 0 {
		return text
	}
	return s.excerpt(text, 0, len(text))
}

func (s Secrets) longest() (n int) {
	for _, value := range s {
		n = max(n, len(value))
	}
	return n
}

// excerpt returns text[from:to] without its Secrets. They are looked for in the
// whole text, so nothing is left of one that a cut or another secret overlaps.
func (s Secrets) excerpt(text string, from, to int) string {
	hidden := make([]bool, len(text))
	for _, value := range s {
		for start, marked := 0, 0; value != ""; start++ {
			skip := strings.Index(text[start:], value)
			if skip < 0 {
				break
			}
			start += skip
			for marked = max(marked, start); marked < start+len(value); marked++ {
				hidden[marked] = true
			}
		}
	}
	var out strings.Builder
	for i := from; i < to; i++ {
		switch {
		case !hidden[i]:
			out.WriteByte(text[i])
		case i == from || !hidden[i-1]:
			out.WriteString("[redacted]")
		}
	}
	return out.String()
}
