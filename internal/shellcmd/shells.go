package shellcmd

import (
	"path"
	"strings"

	"github.com/signoff-go/signoff/internal/lazy"
)

// This file reads the shells, and their builtins that run code.

var (
	// shellFlags matches a run of the options that all shells read alike. A final o takes a value.
	shellFlags = lazy.Regexp(`^[-+][aCcefilmnsuvx]*o?$`)
	// descriptor matches the paths by which a script can come from a pipe.
	descriptor = lazy.Regexp(`(^|/)(std(in|out|err)|\d+)$`)
	assignment = lazy.Regexp(`^\w+\+?=`)
)

const longShellOptions optionList = "--login --noediting --noprofile --norc --posix --restricted --verbose"

func runShell(r reader, c wrapperCall) {
	args := c.args
	var flags string
	for len(args) > 0 && strings.IndexAny(args[0].Text, "-+") == 0 {
		word := args[0].Text
		args = args[1:]
		if word == "--" || word == "-" {
			break
		}
		switch {
		case word == "--help", word == "--version":
			return
		case longShellOptions.has(word):
			continue
		case !shellFlags().MatchString(word):
			r.unreadable("signoff does not know the option %.100q of %s", word, c.name)
			return
		case strings.HasSuffix(word, "o") && len(args) > 0:
			r.single(c.name, args[0])
			if changesParsing(args[:1]) {
				r.evaluates(args[0].Text)
			}
			args = args[1:]
		}
		flags += word
	}

	if strings.Contains(flags, "i") {
		r.unreadable("an interactive %s runs code from ENV, and expands history and aliases", c.name)
	}
	inline := strings.Contains(flags, "c")
	if inline && len(args) > 0 {
		r.code(args[0])
	}
	switch {
	case strings.Contains(flags, "s"), !inline && len(args) == 0: // given -c and -s, dash obeys both
		r.codeFromStdin(c.name)
	case inline:
	case descriptor().MatchString(path.Clean(args[0].Text)):
		r.unreadable("%s reads its commands from %.100q", c.name, args[0].Text)
		r.codeFromStdin(c.name)
	default:
		r.command(args) // a script is a program like any other
	}
}

func runCode(r reader, c wrapperCall) { r.code(c.args...) }

func runTrap(r reader, c wrapperCall) {
	if len(c.args) > 0 && c.args[0].Text != "-" {
		r.code(c.args[0])
	}
}

// runAlias reads each alias as the start of a command that is given more words.
func runAlias(r reader, c wrapperCall) {
	for _, word := range c.args {
		_, code, defines := strings.Cut(word.value, "=")
		// A comment, a here-document or an escape would change how the rest of a line is parsed.
		if word.Unknown || strings.ContainsAny(code, `#<\`) {
			r.unreadable("rules cannot follow the alias %.100q", word.Text)
		}
		if defines {
			r.code(known(code), known(addedWords.value))
		}
	}
}

// runTime reads time, which in bash is a keyword that any command can follow.
func runTime(r reader, c wrapperCall) {
	for len(c.args) > 0 && (c.args[0].Text == "!" || assignment().MatchString(c.args[0].value)) {
		r.single(c.name, c.args[0])
		c.args = c.args[1:]
	}
	r.command(c.args)
}
