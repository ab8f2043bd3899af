// Package glob matches tools' names against patterns.
package glob

import (
	"fmt"
	"path"
	"slices"
	"strings"
)

// Check reports a pattern that is empty or malformed.
func Check(patterns ...string) error {
	for _, pattern := range patterns {
		if _, err := path.Match(pattern, ""); err != nil || pattern == "" {
			return fmt.Errorf(`%q is not a valid glob; write it like "files_*"`, pattern)
		}
	}
	return nil
}

// MatchAny reports whether any of the patterns matches any of a tool's names.
func MatchAny(names []string, patterns ...string) bool {
	return slices.ContainsFunc(names, func(name string) bool { return Match(name, patterns...) })
}

// Match reports whether any of the patterns matches name. They are those of
// [path.Match], except that a slash, which a hosted tool's name may hold, is a
// character like any other.
func Match(name string, patterns ...string) bool {
	name = strings.ReplaceAll(name, "/", "\x00")
	return slices.ContainsFunc(patterns, func(pattern string) bool {
		ok, _ := path.Match(strings.ReplaceAll(pattern, "/", "\x00"), name)
		return ok
	})
}
