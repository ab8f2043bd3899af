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
	// Simple means that it is one program and fixed words, which are the first of Commands.
	Simple bool
	// Commands holds each command in it as it is written and, after a wrapper, what that runs.
	Commands []Command
	// Err says why it may run more than these.
	Err error

	// cutOff means that it has too many commands. Reading stops there, which bounds its work.
	cutOff bool
}

// A Command is a program and its arguments. It is never empty.
type Command []Word

// Read reads a command line for a POSIX shell.
func Read(text string) Line {
	var line Line
	file := reader{line: &line}.script(text)
	line.Simple = file != nil && simple(file)
	return line
}

func simple(file *syntax.File) bool {
	if len(file.Stmts) != 1 {
		return false
	}
	s := file.Stmts[0]
	call, ok := s.Cmd.(*syntax.CallExpr)
	if !ok || s.Negated || s.Background || len(s.Redirs) > 0 || len(call.Assigns) > 0 {
		return false
	}
	return !slices.ContainsFunc(call.Args, func(w *syntax.Word) bool { return !fixed(w.Parts, false) })
}

// A reader adds to a line what it finds at one place in it.
type reader struct {
	line  *Line
	depth int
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
	file, err := parse(text)
	if err != nil {
		r.unreadable("%w", err)
		return nil
	}
	piped := map[*syntax.Stmt]*Word{}
	syntax.Walk(file, func(node syntax.Node) bool {
		if r.line.cutOff {
			return false
		}
		switch node := node.(type) {
		case *syntax.BinaryCmd:
			if node.Op == syntax.Pipe {
				piped[node.Y] = outputOf(node.X, text)
			}
		case *syntax.Word:
			if hasDollarQuote(node) {
				r.unreadable(`shells disagree on where $'…' ends if it holds \'`)
			}
		case *syntax.Stmt:
			if command := commandOf(node, text); command != nil {
				r.stdin = inputOf(node, text, piped[node])
				r.command(command)
			}
		}
		return true
	})
	return file
}

func parse(text string) (*syntax.File, error) {
	if len(text) > maxBytes {
		return nil, errors.New("it is over the limit of 16 KiB")
	}
	// Shells and the parser disagree on some of these, such as the carriage return.
	if strings.ContainsFunc(text, func(r rune) bool { return unicode.IsControl(r) && r != '\t' && r != '\n' }) {
		return nil, errors.New("it holds a control character")
	}
	return syntax.NewParser(syntax.Variant(syntax.LangPOSIX)).Parse(strings.NewReader(text), "")
}

// commandOf returns nil for a statement that is not a program and its arguments.
func commandOf(s *syntax.Stmt, source string) (command Command) {
	if call, ok := s.Cmd.(*syntax.CallExpr); ok {
		for _, word := range call.Args {
			command = append(command, wordOf(word, source))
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
	name := programName(program)
	if w, ok := wrappers[name]; ok && r.descend() {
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
