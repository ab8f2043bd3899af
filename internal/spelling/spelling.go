// Package spelling finds what a person meant to type.
package spelling

import (
	"fmt"
	"strings"
)

// Guess returns `did you mean "NAME"? ` if name is a near miss of one of names,
// and otherwise "".
func Guess(name string, names []string) string {
	typed := []rune(strings.ToLower(name))
	best, limit := "", min(max(len(typed)/3, 1), 2)
	for _, candidate := range names {
		meant := []rune(strings.ToLower(candidate))
		if len(typed) > len(meant)+limit || len(meant) > len(typed)+limit {
			continue
		}
		if d := typos(typed, meant, limit); d <= limit {
			best, limit = fmt.Sprintf("did you mean %q? ", candidate), d-1
		}
	}
	return best
}

// GuessGroup returns the name of the group that a list of people may have been meant to have, as
// finance for "finance" or "groups:finance". With no likely one, it returns "NAME".
func GuessGroup(names []string) string {
	for _, name := range names {
		if _, group, hasPrefix := strings.Cut(name, ":"); hasPrefix {
			return strings.TrimSpace(group)
		}
	}
	if len(names) == 1 && !strings.Contains(names[0], "@") {
		return names[0]
	}
	return "NAME"
}

// typos counts the insertions, deletions, changes and swaps that turn a into b.
// Past limit it stops counting, and returns something larger.
func typos(a, b []rune, limit int) int {
	for len(a) > 0 && len(b) > 0 && a[0] == b[0] {
		a, b = a[1:], b[1:]
	}
	if len(a) == 0 || len(b) == 0 || limit <= 0 {
		return len(a) + len(b)
	}
	rest := min(typos(a[1:], b, limit-1), typos(a, b[1:], limit-1), typos(a[1:], b[1:], limit-1))
	if len(a) > 1 && len(b) > 1 && a[0] == b[1] && a[1] == b[0] {
		rest = min(rest, typos(a[2:], b[2:], limit-1))
	}
	return 1 + rest
}
