// Package interop holds the tests in which other people's clients use the signoff command.
package interop
