package policy

import (
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode"

	"mvdan.cc/sh/v3/expand"
	"mvdan.cc/sh/v3/syntax"

	"github.com/signoff-go/signoff"
)

// Limits of a command line that rules can look into.
const (
	maxCommandBytes = 16 << 10
	maxCommands     = 64
)

// A commandLine is what a shell tool was asked to run.
type commandLine struct {
	shell bool
	// compound means that it is anything but one program and fixed words.
	compound bool
	// commands holds the words of each command in it. One that the shell would expand
	// stands as it is written.
	commands [][]string
	// err says why there may be more.
	err error
}

func parseCommand(call signoff.Call) commandLine {
	if !call.Shell {
		return commandLine{}
	}
	var fields map[string]json.RawMessage
	var text string
	if json.Unmarshal(call.Args, &fields) != nil || json.Unmarshal(fields["command"], &text) != nil {
		return unreadable(errors.New(`the argument "command" is not text`))
	}
	if len(text) > maxCommandBytes {
		return unreadable(errors.New("it is over the limit of 16 KiB"))
	}
	// Shells and the parser disagree on some of these, such as the carriage return.
	if strings.ContainsFunc(text, func(r rune) bool { return unicode.IsControl(r) && r != '\t' && r != '\n' }) {
		return unreadable(errors.New("it holds a control character"))
	}
	file, err := syntax.NewParser(syntax.Variant(syntax.LangPOSIX)).Parse(strings.NewReader(text), "")
	if err != nil {
		return unreadable(err)
	}
	line := commandLine{shell: true, compound: !simple(file)}
	syntax.Walk(file, func(node syntax.Node) bool {
		if command, ok := node.(*syntax.CallExpr); ok && len(command.Args) > 0 {
			if len(line.commands) == maxCommands {
				line.err = fmt.Errorf("the command line has more than %d commands", maxCommands)
				return false
			}
			line.commands = append(line.commands, words(command, text))
		}
		return true
	})
	return line
}

func unreadable(why error) commandLine {
	return commandLine{shell: true, compound: true, err: fmt.Errorf("the command cannot be read: %w", why)}
}

func simple(file *syntax.File) bool {
	if len(file.Stmts) != 1 {
		return false
	}
	s := file.Stmts[0]
	command, ok := s.Cmd.(*syntax.CallExpr)
	return ok && !s.Negated && !s.Background && len(s.Redirs)+len(command.Assigns) == 0 &&
		!slices.ContainsFunc(command.Args, func(w *syntax.Word) bool { return !fixed(w.Parts, false) })
}

// fixed reports whether a word is the same in every shell, folder and environment.
func fixed(parts []syntax.WordPart, quoted bool) bool {
	return !slices.ContainsFunc(parts, func(part syntax.WordPart) bool {
		switch part := part.(type) {
		case *syntax.SglQuoted:
			return false
		case *syntax.DblQuoted:
			return !fixed(part.Parts, true)
		case *syntax.Lit:
			tilde := strings.HasPrefix(part.Value, "~") || strings.Contains(part.Value, "=~") || strings.Contains(part.Value, ":~")
			return strings.Contains(part.Value, "$") || !quoted && (tilde || strings.ContainsAny(part.Value, "*?[{"))
		}
		return true
	})
}

func words(command *syntax.CallExpr, text string) (argv []string) {
	for _, word := range command.Args {
		value := text[word.Pos().Offset():min(int(word.End().Offset()), len(text))]
		if fixed(word.Parts, false) {
			if fields, err := expand.Fields(&expand.Config{}, word); err == nil {
				value = strings.Join(fields, "")
			}
		}
		argv = append(argv, value)
	}
	return argv
}
