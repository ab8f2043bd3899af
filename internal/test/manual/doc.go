// Package manual holds the tests that keep the README and the docs true: each snippet is
// compiled or run, and each link leads somewhere.
//
// The tutorial and the guides are followed from top to bottom, as a reader would:
//
//   - A block whose first line is a comment with a file's name is saved as that file.
//   - Each block of shell commands is run. One that says "leave this running" goes to the background.
//   - A block of text directly after commands is what they must print, with "…" for any text.
//
// Any other block marked "text" only shows something.
package manual
