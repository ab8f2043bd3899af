package shellcmd

import (
	"regexp"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// A Word is a program's name or one of its arguments.
type Word struct {
	// Text is the word without its quotes or, if it is unknown, as it is written.
	Text string
	// Unknown means that it is settled only when the line runs, as $F and *.go are.
	Unknown bool
	// Splits means that it may then become several words, or none.
	Splits bool

	// Glob is set if the word is a pattern for file names with nothing special in it but * and ?.
	// It is then the word without its quotes.
	Glob string

	// value is the word without its quotes, and with its expansions as they are written.
	value string
	// Whatever an unknown word becomes starts with prefix, and ends with suffix.
	prefix, suffix string
}

// addedWords stands for the arguments that a wrapper such as xargs adds to a command.
var addedWords = Word{Text: `"$@"`, value: `"$@"`, Unknown: true, Splits: true}

func known(text string) Word { return Word{Text: text, value: text, prefix: text, suffix: text} }

// MayBe reports whether a program may get text for this word.
func (w Word) MayBe(text string) bool {
	if !w.Unknown {
		return w.Text == text
	}
	return strings.HasPrefix(text, w.prefix) && strings.HasSuffix(text, w.suffix)
}

// replacing returns the word as it is once a wrapper has put something in place of mark.
func (w Word) replacing(mark string) Word {
	first := strings.Index(w.value, mark)
	switch {
	case w.Unknown: // its expansion may hold the mark, or complete it
		w.prefix, w.suffix = "", ""
	case first >= 0:
		w.Unknown = true
		w.prefix, w.suffix = w.value[:first], w.value[strings.LastIndex(w.value, mark)+len(mark):]
	}
	return w
}

// fixed reports whether a word is the same in every shell, folder and environment. It is
// stricter than [wordOf], since a rule may allow what passes it.
func fixed(parts []syntax.WordPart, quoted bool) bool {
	return !slices.ContainsFunc(parts, func(part syntax.WordPart) bool {
		switch part := part.(type) {
		case *syntax.SglQuoted:
			return part.Dollar
		case *syntax.DblQuoted:
			return part.Dollar || !fixed(part.Parts, true)
		case *syntax.Lit:
			tilde := strings.HasPrefix(part.Value, "~") || strings.Contains(part.Value, "=~") || strings.Contains(part.Value, ":~")
			return strings.Contains(part.Value, "$") || !quoted && (tilde || strings.ContainsAny(part.Value, "*?[{"))
		}
		return true
	})
}

// hasDollarQuote reports whether a word has a $'…' that bash, for which \' is an escaped
// quote, would end later than the parser did.
func hasDollarQuote(word *syntax.Word) bool {
	afterDollar := false
	for _, part := range word.Parts {
		quoted, ok := part.(*syntax.SglQuoted)
		if ok && (afterDollar && strings.HasSuffix(quoted.Value, `\`) || quoted.Dollar && strings.Contains(quoted.Value, `\'`)) {
			return true
		}
		literal, ok := part.(*syntax.Lit)
		afterDollar = ok && strings.HasSuffix(literal.Value, "$")
	}
	return false
}

// A wordBuilder takes the quotes off a word.
type wordBuilder struct {
	source string
	value  []byte
	// bare is as long as value. It has a space for each byte that was quoted, and a $ for
	// each that belongs to an expansion.
	bare []byte
	// anything means that an expansion's result is split, so that nothing is known of the words.
	anything bool
}

// expanding matches, in the bare form of a word, what a shell replaces: an expansion, a
// glob, braces or a home folder. Each is sought by itself, since they can overlap.
var expanding = []*regexp.Regexp{
	regexp.MustCompile(`\$+|[*?]`), regexp.MustCompile(`\[.*\]`), regexp.MustCompile(`\{.*(,|\.\.).*\}`), regexp.MustCompile(`(^|[=:])~[^/]*`),
}

func wordOf(word *syntax.Word, source string) Word {
	b := wordBuilder{source: source}
	b.parts(word.Parts, false)
	return b.word(word)
}

// declared returns an argument of export or the like, as bash parses it.
func declared(assign *syntax.Assign, source string) Word {
	b := wordBuilder{source: source}
	switch {
	case assign.Index != nil, assign.Array != nil:
		b.add(written(assign, source), "$")
	case assign.Name == nil:
	case assign.Naked:
		b.literal(assign.Name.Value, false)
	case assign.Append:
		b.literal(assign.Name.Value+"+=", false)
	default:
		b.literal(assign.Name.Value+"=", false)
	}
	if assign.Value != nil {
		b.parts(assign.Value.Parts, false)
	}
	b.anything = b.anything && assign.Name == nil // an assignment's value is not split
	return b.word(assign)
}

// word returns what has been built from a node.
func (b *wordBuilder) word(node syntax.Node) Word {
	value := string(b.value)
	start, end := len(value), -1
	for _, pattern := range expanding {
		for _, span := range pattern.FindAllIndex(b.bare, -1) {
			start, end = min(start, span[0]), max(end, span[1])
		}
	}
	if end < 0 {
		return known(value)
	}
	w := Word{Text: written(node, b.source), value: value, Unknown: true}
	w.Splits = b.anything || strings.ContainsAny(string(b.bare), "*?[{")
	if !b.anything {
		w.prefix, w.suffix = value[:start], value[end:]
	}
	if !strings.ContainsAny(string(b.bare), "$[{~") {
		w.Glob = value
	}
	return w
}

// written returns a node as the source has it.
func written(node syntax.Node, source string) string {
	end := min(int(node.End().Offset()), len(source))
	return source[min(int(node.Pos().Offset()), end):end]
}

func (b *wordBuilder) add(text, bare string) {
	b.value = append(b.value, text...)
	b.bare = append(b.bare, strings.Repeat(bare, len(text))...)
}

func (b *wordBuilder) parts(parts []syntax.WordPart, quoted bool) {
	for _, part := range parts {
		switch part := part.(type) {
		case *syntax.Lit:
			b.literal(part.Value, quoted)
		case *syntax.SglQuoted:
			if part.Dollar {
				b.add("$", "$")
				b.anything = true
			}
			b.add(part.Value, " ")
		case *syntax.DblQuoted:
			if part.Dollar { // bash translates it
				b.add("$", "$")
				b.anything = true
			}
			b.parts(part.Parts, true)
		default:
			text := written(part, b.source)
			b.add(text, "$")
			b.anything = b.anything || !quoted || strings.Contains(text, "@") // "$@" is split too
		}
	}
}

func (b *wordBuilder) literal(text string, quoted bool) {
	for i := 0; i < len(text); i++ {
		char, rest := text[i:i+1], text[i+1:]
		switch {
		case char == `\` && strings.HasPrefix(rest, "\n"): // after "\\", the parser leaves this in
			i++
		case char == `\` && rest != "" && (!quoted || strings.ContainsAny(rest[:1], "$`\"\\")):
			b.add(rest[:1], " ")
			i++
		case char == "$" && (!quoted || strings.HasPrefix(rest, "[")): // bash expands $'…', $"…" and $[…]
			b.add(char, "$")
			b.anything = true
		case quoted:
			b.add(char, " ")
		default:
			b.add(char, char)
		}
	}
}
