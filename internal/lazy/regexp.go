// Package lazy keeps work out of a program's start, which a coding agent's hook pays for at each call.
package lazy

import (
	"regexp"
	"sync"
)

var patterns []string

// Regexp returns a function that compiles a pattern when it is first called. It is only for
// package-level variables.
func Regexp(pattern string) func() *regexp.Regexp {
	patterns = append(patterns, pattern)
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(pattern) })
}

// Patterns returns all that the program has, so that a test can find a mistake before a user does.
func Patterns() []string { return patterns }
