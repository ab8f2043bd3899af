// Package shellwords says which command lines are alike, for an "always" on a shell.
package shellwords

// Like describes the command lines that are like this one. Two lines are alike if their
// descriptions are equal, and a description is never empty.
func Like(line string) string { return "exactly " + line }
