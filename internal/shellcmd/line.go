// Package shellcmd finds the commands that a shell's command line would run, for rules to
// judge. It looks through the programs that run others, and says where it cannot.
package shellcmd

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode"

	"mvdan.cc/sh/v3/syntax"
)

// Limits of a command line that rules can look into.
const (
	maxBytes    = 16 << 10
	maxCommands = 64
	// maxDepth is how many wrappers may stand around a command.
	maxDepth = 8
)

// A Line is what can be told of a command line without running it.
type Line struct {
	// Steps holds the commands that it joins, as they are written. It is empty if the line may
	// not be what it seems.
	Steps []Step
	// Commands holds each command in it as it is written and, after a wrapper, what that runs.
	Commands []Command
	// Err says why it may run more than these.
	Err error

	// cutOff means that it has too many commands. Reading stops there, which bounds its work.
	cutOff bool
	// misleads means that it may do more than its words say, even if they are fixed.
	misleads bool
}

// A Command is a program and its arguments. It is never empty.
type Command []Word

func (c Command) String() string {
	var words []string
	for _, w := range c {
		words = append(words, w.Text)
	}
	return strings.Join(words, " ")
}

// A Dialect is the language of a shell.
type Dialect uint8

const (
	// Sh is for any POSIX shell. That may be bash, so what bash reads otherwise is not known.
	Sh Dialect = iota
	// Bash is for bash with its default options.
	Bash
)

var variants = map[Dialect]syntax.LangVariant{Sh: syntax.LangPOSIX, Bash: syntax.LangBash}

// Read reads a command line.
func Read(text string, dialect Dialect) Line {
	var line Line
	file := reader{line: &line, dialect: dialect}.script(text)
	if file != nil && !line.misleads && !line.cutOff {
		line.Steps = stepsOf(file, text)
	}
	return line
}

// Plain reports whether the line is nothing but plain steps. A single one may be a wrapper that
// cannot be read, since whoever allows its words has seen all of it. Among several, another step
// could feed it.
func (l Line) Plain() bool {
	allPlain := !slices.ContainsFunc(l.Steps, func(s Step) bool { return !s.Plain() })
	return allPlain && (len(l.Steps) == 1 || len(l.Steps) > 1 && l.Err == nil)
}

// bare reports whether a statement is nothing but its command.
func bare(s *syntax.Stmt) bool { return !s.Negated && !s.Background && len(s.Redirs) == 0 }

// A reader adds to a line what it finds at one place in it.
type reader struct {
	line  *Line
	depth int
	// dialect is that of the shell which reads the code at this place.
	dialect Dialect
	// stdin is the text on the command's standard input, as far as the line shows it.
	stdin *Word
}

// unreadable notes that the line may run more than is found. Reading goes on, since a
// deny rule may yet hold for the rest.
func (r reader) unreadable(format string, a ...any) {
	if r.line.Err == nil {
		r.line.Err = fmt.Errorf("the command cannot be read: "+format, a...)
	}
}

// script reads shell code. It returns nil if that was not parsed.
func (r reader) script(text string) *syntax.File {
	if r.line.cutOff {
		return nil
	}
	file, err := parse(text, r.dialect)
	if err != nil {
		r.unreadable("%w", err)
		if r.dialect == Bash { // the other parser may still find what a deny rule is about
			r.dialect = Sh
			r.script(text)
		}
		return nil
	}
	r.checkBackslashes(text)
	piped := map[*syntax.Stmt]*Word{}
	// In bash, time is a keyword. Rules see it as the wrapper that it is in sh.
	timed := map[*syntax.Stmt]Command{}
	syntax.Walk(file, func(node syntax.Node) bool {
		if r.line.cutOff {
			return false
		}
		r.checkNode(node, text)
		switch node := node.(type) {
		case *syntax.TimeClause:
			timed[node.Stmt] = timeCommand(node)
		case *syntax.BinaryCmd:
			if node.Op == syntax.Pipe || node.Op == syntax.PipeAll {
				piped[node.Y] = outputOf(node.X, text)
			}
		case *syntax.Word:
			if r.dialect == Sh && hasDollarQuote(node) {
				r.unreadable(`shells disagree on where $'…' ends if it holds \'`)
			}
		case *syntax.Stmt:
			if command := commandOf(node, text); command != nil {
				r.stdin = inputOf(node, text, piped[node])
				r.command(slices.Concat(timed[node], command))
			}
		}
		return true
	})
	return file
}

func timeCommand(clause *syntax.TimeClause) Command {
	if clause.PosixFormat {
		return Command{known("time"), known("-p")}
	}
	return Command{known("time")}
}

func parse(text string, dialect Dialect) (*syntax.File, error) {
	if len(text) > maxBytes {
		return nil, errors.New("it is over the limit of 16 KiB")
	}
	// Shells and the parser disagree on some of these, such as the carriage return.
	if strings.ContainsFunc(text, func(r rune) bool { return unicode.IsControl(r) && r != '\t' && r != '\n' }) {
		return nil, errors.New("it holds a control character")
	}
	return syntax.NewParser(syntax.Variant(variants[dialect])).Parse(strings.NewReader(text), "")
}

// commandOf returns nil for a statement that is not a program and its arguments.
func commandOf(s *syntax.Stmt, source string) (command Command) {
	switch cmd := s.Cmd.(type) {
	case *syntax.CallExpr:
		for _, word := range cmd.Args {
			command = append(command, wordOf(word, source))
		}
	case *syntax.DeclClause: // export and the like, which are syntax to bash
		command = Command{known(cmd.Variant.Value)}
		for _, assign := range cmd.Args {
			command = append(command, declared(assign, source))
		}
	}
	return command
}

// command adds a command, and whatever it wraps.
func (r reader) command(command Command) {
	switch {
	case len(command) == 0:
		return
	case len(r.line.Commands) == maxCommands:
		r.unreadable("it has more than %d commands", maxCommands)
		r.line.cutOff = true
		return
	}
	r.line.Commands = append(r.line.Commands, command)

	// After a wrapper, "-x" is an option that was not understood. In zsh, "=rm" is the path of rm.
	program := command[0]
	if program.Unknown || strings.HasPrefix(program.Text, "-") || strings.HasPrefix(program.Text, "=") {
		r.unreadable("the line does not show which program %.100q is", program.Text)
	}
	r.checkBuiltin(command)
	name := programName(program)
	if w, ok := wrappers[name]; ok && r.descend() {
		if !w.builtin {
			r.dialect = w.dialect
		}
		w.read(r, name, command[1:])
	}
}

// descend enters a wrapper, unless there are too many around it already.
func (r *reader) descend() bool {
	r.depth++
	if r.depth > maxDepth {
		r.unreadable("it has more than %d wrappers around one command", maxDepth)
	}
	return r.depth <= maxDepth
}

// code reads the words that a wrapper joins and hands to a shell.
func (r reader) code(words ...Word) {
	var parts []string
	for _, word := range words {
		if word.Unknown {
			r.unreadable("%.100q is run as shell code, and the line does not show all of it", word.Text)
		}
		parts = append(parts, word.value)
	}
	r.script(strings.Join(parts, " "))
}
