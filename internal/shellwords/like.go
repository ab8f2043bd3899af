// Package shellwords says which command lines are alike, for an "always" on a shell.
package shellwords

import (
	"crypto/sha256"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/signoff-go/signoff/internal/lazy"
)

// maxShown is how many bytes of a line a description may hold.
const maxShown = 200

// Like describes the command lines that are like this one. Two lines are alike if their
// descriptions are equal, and a description is never empty.
//
// For one program with fixed words, it is the program and its subcommand, as in
// `git status …`. Any other line is like itself alone, as in `exactly "ls | wc"`. Only the
// second kind has quotes, so that neither can pass for the other.
func Like(line string) string {
	words := split(line)
	if n := naming(words); n > 0 {
		var names []string
		for _, w := range words[:n] {
			names = append(names, w.text)
		}
		if text := strings.Join(names, " "); len(text) <= maxShown {
			return text + " …"
		}
	}
	if len(line) > maxShown {
		return fmt.Sprintf("exactly the line that starts %q (SHA-256 %x)", strings.ToValidUTF8(line[:maxShown/2], ""), sha256.Sum256([]byte(line)))
	}
	return fmt.Sprintf("exactly %q", line)
}

// LacksSubcommands reports whether a program is known to have no subcommands.
func LacksSubcommands(program string) bool { return lookUp(program).kind == whole }

var (
	plainText = lazy.Regexp(`^[\w./][\w./:@+,-]*$`)
	version   = lazy.Regexp(`[\d.]+$`)
)

// plain reports whether a word can name a program or a subcommand.
func (w word) plain() bool { return !w.glob && plainText().MatchString(w.text) }

// lookUp finds a program by its base name, and python3.12 as python.
func lookUp(name string) command {
	name = strings.TrimSuffix(strings.ToLower(path.Base(name)), ".exe")
	if c, ok := commands[name]; ok {
		return c
	}
	return commands[version().ReplaceAllString(name, "")]
}

// naming returns how many of a command's words say what it does, or 0 if it takes them all.
func naming(words []word) int {
	if len(words) == 0 || !words[0].plain() {
		return 0
	}
	c := lookUp(words[0].text)
	if c.kind == unknown {
		return leadingPlain(words)
	}
	return c.naming(words)
}

// naming is given the words from the command's own name on.
func (c command) naming(words []word) int {
	args := words[1:]
	if slices.ContainsFunc(args, c.changedBy) {
		return 0
	}
	switch c.kind {
	case whole:
		return 1
	case parent:
		if len(args) == 0 || !args[0].plain() {
			return 0
		}
		sub, ok := c.subcommands[args[0].text]
		if !ok {
			sub = *c.others
		}
		return after(1, sub.naming(args))
	case interpreter:
		if len(args) > 0 && args[0].text == c.moduleOption && c.moduleOption != "" {
			return after(2, script(args[1:]))
		}
		return after(1, script(args))
	case builder:
		return targets(words)
	case unknown:
		return leadingPlain(words)
	}
	return 0
}

// after adds the words that came before, unless the rest cannot be named.
func after(before, n int) int {
	if n == 0 {
		return 0
	}
	return before + n
}

// script names an interpreter's script or module, and its subcommand if it is known to have one.
func script(words []word) int {
	if len(words) == 0 || !words[0].plain() {
		return 0
	}
	if c := lookUp(words[0].text); c.kind != unknown {
		return c.naming(words)
	}
	return 1
}

// leadingPlain counts the plain words that a command starts with. If only its name is
// plain, a subcommand may still follow an option.
func leadingPlain(words []word) int {
	n := slices.IndexFunc(words, func(w word) bool { return !w.plain() })
	if n < 0 {
		n = len(words)
	}
	if n == 1 {
		return 0
	}
	return n
}

var harmlessToMake = lazy.Regexp(`^-([ks]|j\d*)$`)

// targets names all that make is to build. Any later word could be one more.
func targets(words []word) int {
	n := leadingPlain(words)
	if slices.ContainsFunc(words[n:], func(w word) bool { return !harmlessToMake().MatchString(w.text) }) {
		return 0
	}
	return n
}

// changedBy reports whether an argument is, or may expand to, one of the command's unsafe options.
func (c command) changedBy(arg word) bool {
	if c.unsafe == "" {
		return false
	}
	if arg.glob {
		return strings.ContainsAny(arg.text[:1], "-*?[")
	}
	if !strings.HasPrefix(arg.text, "-") {
		return false
	}
	long := strings.HasPrefix(arg.text, "--")
	given, _, _ := strings.Cut(strings.TrimLeft(arg.text, "-"), "=")
	for option := range strings.FieldsSeq(c.unsafe) {
		name, named := strings.CutPrefix(option, "--")
		abbreviated := long && given != "" && strings.HasPrefix(name, given)
		if named && (given == name || abbreviated) {
			return true
		}
		if !named && !long && strings.Contains(arg.text, option[1:]) { // in a run such as -ro
			return true
		}
	}
	return false
}
