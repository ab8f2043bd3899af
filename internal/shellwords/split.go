package shellwords

import (
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/signoff-go/signoff/internal/lazy"
)

// A word is a program's name or an argument, without its quotes.
type word struct {
	text string
	// glob means that the shell replaces it with the names of files.
	glob bool
}

var escapeAfterWideCharacter = lazy.Regexp(`[^\x00-\x7f]\\\W`)

// DependsOnLocale reports whether bash may read a line otherwise in an encoding such as GBK or
// Shift JIS. There a backslash can be the end of a character, and then escapes nothing.
func DependsOnLocale(line string) bool { return escapeAfterWideCharacter().MatchString(line) }

// split returns the words of a line that is one command with no expansions but globs. For
// any other line, and wherever shells might differ, it returns nil.
func split(line string) (words []word) {
	odd := func(r rune) bool { return unicode.IsControl(r) && r != '\t' && r != '\n' }
	if !utf8.ValidString(line) || strings.ContainsFunc(line, odd) || DependsOnLocale(line) {
		return nil
	}
	for {
		line = strings.TrimLeft(line, " \t")
		if line == "" {
			return words
		}
		w, rest, ok := firstWord(line)
		if !ok {
			return nil
		}
		words, line = append(words, w), rest
	}
}

func firstWord(line string) (w word, rest string, ok bool) {
	var text strings.Builder
	var quote byte // the one that is open
	i := 0
	for ; i < len(line); i++ {
		c := line[i]
		if quote == 0 && (c == ' ' || c == '\t') {
			break
		}
		switch {
		case quote != 0 && c == quote:
			quote = 0
		case quote == '\'':
			text.WriteByte(c)
		case c == '\\':
			i++
			if i == len(line) || line[i] == '\n' {
				return w, "", false
			}
			if quote == '"' && !oneOf(line[i], "$`\"\\") {
				text.WriteByte(c)
			}
			text.WriteByte(line[i])
		case c == '$', c == '`':
			return w, "", false
		case quote == '"':
			text.WriteByte(c)
		case c == '\'', c == '"':
			quote = c
		case oneOf(c, "\n;&|<>(){}#"), c == '~' && (i == 0 || oneOf(line[i-1], "=:")):
			return w, "", false
		default:
			w.glob = w.glob || oneOf(c, "*?[")
			text.WriteByte(c)
		}
	}
	w.text = text.String()
	return w, line[i:], quote == 0
}

func oneOf(c byte, set string) bool { return strings.IndexByte(set, c) >= 0 }
