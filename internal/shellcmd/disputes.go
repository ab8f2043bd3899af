package shellcmd

import (
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"github.com/signoff-go/signoff/internal/lazy"
)

// This file finds the syntax that a shell divides into code and text otherwise than the parser
// does. What the parser takes for text or a comment there may be a command.

var (
	// splitOperator matches a line that is continued in the middle of "$(" or the like.
	splitOperator = lazy.Regexp(`[$<>(]\\\n`)
	// plainDelimiter matches the words after "<<" that all shells unquote alike.
	plainDelimiter = lazy.Regexp(`^(\\?[\w.!-]+|'[\w. !-]*'|"[\w. !-]*")$`)
	// bareBackquote matches one that is not escaped.
	bareBackquote = lazy.Regexp("(^|[^\\\\])(\\\\\\\\)*`")
	// bashAssignment matches the start of an assignment that the parser for sh takes for a program.
	bashAssignment = lazy.Regexp(`^[A-Za-z_]\w*(\+=|\[)`)
)

// disputed reports whether a shell may end a node elsewhere, or find a command in its text.
func disputed(node syntax.Node, source string) bool {
	switch node := node.(type) {
	case *syntax.ParamExp:
		return substitutesProcess(written(node, source)) || node.Exp != nil && quotesSyntax(node.Exp.Word)
	case *syntax.BinaryTest:
		return node.Op == syntax.TsReMatch && substitutesProcess(written(node.Y, source))
	case *syntax.CmdSubst: // a shell ends it at the first backquote, even in quotes
		inside := strings.TrimSuffix(strings.TrimPrefix(written(node, source), "`"), "`")
		return node.Backquotes && bareBackquote().MatchString(inside)
	case *syntax.ArrayExpr: // bash goes on with the word, where the parser sees a comment
		return strings.HasPrefix(source[min(int(node.End().Offset()), len(source)):], "#")
	case *syntax.CallExpr:
		return len(node.Args) > 0 && bashAssignment().MatchString(joined(written(node.Args[0], source)))
	case *syntax.Redirect:
		isHereDocument := node.Op == syntax.Hdoc || node.Op == syntax.DashHdoc
		return isHereDocument && mayEndElsewhere(node, source)
	}
	return false
}

// joined returns text without its line continuations.
func joined(text string) string { return strings.ReplaceAll(text, "\\\n", "") }

func substitutesProcess(text string) bool {
	return strings.Contains(text, "<(") || strings.Contains(text, ">(")
}

// quotesSyntax reports whether the word in ${name:-word} has syntax in single quotes. Those
// protect nothing if the whole stands in double quotes or a here-document.
func quotesSyntax(word *syntax.Word) bool {
	return word != nil && slices.ContainsFunc(word.Parts, func(part syntax.WordPart) bool {
		quoted, ok := part.(*syntax.SglQuoted)
		return ok && strings.ContainsAny(quoted.Value, "$`\"\\}")
	})
}

// mayEndElsewhere reports whether a shell may end a here-document at another line.
func mayEndElsewhere(redirect *syntax.Redirect, source string) bool {
	word := written(redirect.Word, source)
	if !plainDelimiter().MatchString(word) {
		return true
	}
	delimiter := strings.Trim(word, `'"\`)
	// The parser's own positions leave out a continuation at the start of the text.
	end := len(source)
	if redirect.Hdoc != nil {
		end = min(int(redirect.Hdoc.End().Offset()), end)
	}
	text := source[min(int(redirect.Word.End().Offset()), end):end]
	_, text, _ = strings.Cut(text, "\n")

	// Bash joins continued lines before it looks for the delimiter.
	if delimiter == word && strings.Contains(text, "\\\n") {
		return true
	}
	// Within $(…), it also stops at a line such as "EOF)", and it stops there even inside
	// an expansion that the text has opened.
	lines := strings.Split(text, "\n")
	for i, line := range lines {
		rest, starts := strings.CutPrefix(strings.TrimLeft(line, "\t"), delimiter)
		endsEarly := rest == "" && redirect.Hdoc != nil && i < len(lines)-1
		if starts && (endsEarly || strings.Contains(rest, ")")) {
			return true
		}
	}
	return false
}
