package command

import "strings"

// secrets removes known values from text.
type secrets struct {
	values  []string
	longest int
}

func newSecrets(values []string) secrets {
	var s secrets
	for _, value := range values {
		if value != "" {
			s.values, s.longest = append(s.values, value), max(s.longest, len(value))
		}
	}
	return s
}

func (s secrets) hide(text string) string { return s.excerpt(text, 0, len(text)) }

// excerpt returns text[from:to] without its secrets. They are looked for in the
// whole text, so nothing is left of one that a cut or another secret overlaps.
func (s secrets) excerpt(text string, from, to int) string {
	hidden := make([]bool, len(text))
	for _, value := range s.values {
		for start, marked := 0, 0; ; start++ {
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
