package readonly

import (
	"regexp"
	"slices"
	"strings"
	"sync"
	"unicode"

	"github.com/signoff-go/signoff/internal/lazy"
	"github.com/signoff-go/signoff/internal/shellcmd"
)

// This file judges the programs whose arguments are more than options and paths.

func anyWords(folder, shellcmd.Command) bool { return true }
func anyPattern(string) bool                 { return true }

func isUnknown(w shellcmd.Word) bool { return w.Unknown }

// areProgramNames passes names that are only looked up in PATH.
func areProgramNames(_ folder, args shellcmd.Command) bool {
	return !slices.ContainsFunc(args, func(w shellcmd.Word) bool { return w.Unknown || !programName().MatchString(w.Text) })
}

var programName = lazy.Regexp(`^\w[\w.+-]*$`)

func commandReads(f folder, args shellcmd.Command) bool {
	return len(args) > 0 && args[0].Text == "-v" && areProgramNames(f, args[1:])
}

// dateReads passes a format. Any other operand sets the clock.
func dateReads(_ folder, args shellcmd.Command) bool {
	return !slices.ContainsFunc(args, func(w shellcmd.Word) bool { return w.Unknown || w.Text != "-u" && !strings.HasPrefix(w.Text, "+") })
}

// plainFormat leaves out %n, which sets a variable, and numbers, which zsh reads as arithmetic.
var plainFormat = lazy.Regexp(`^(?:[^%-]|%%|%-?\d*s)(?:[^%]|%%|%-?\d*s)*$`)

func printfReads(_ folder, args shellcmd.Command) bool {
	return len(args) > 0 && !args[0].Unknown && plainFormat().MatchString(args[0].Text)
}

// testReads passes one test of one file, as in "test -f x" or "[ ! -d x ]".
func testReads(f folder, args shellcmd.Command) bool {
	if len(args) > 0 && args[len(args)-1].Text == "]" {
		args = args[:len(args)-1]
	}
	if len(args) > 0 && args[0].Text == "!" {
		args = args[1:]
	}
	isFileTest := len(args) == 2 && slices.Contains([]string{"-d", "-e", "-f", "-L", "-r", "-s", "-w", "-x"}, args[0].Text)
	return isFileTest && !args[1].Unknown && f.inside(args[1].Text)
}

func findReads(f folder, args shellcmd.Command) bool {
	words := strings.Fields(findWords)
	start := slices.IndexFunc(args, func(w shellcmd.Word) bool { return strings.HasPrefix(w.Text, "-") || w.Text == "(" || w.Text == "!" })
	if start < 0 {
		start = len(args)
	}
	expression := args[start:]
	if !f.allInside(args[:start]) || slices.ContainsFunc(expression, isUnknown) {
		return false
	}
	for i := 0; i < len(expression); i++ {
		word := expression[i].Text
		switch {
		case slices.Contains(words, word+"="):
			i++
		case !slices.Contains(words, word) || strings.HasSuffix(word, "="):
			return false
		}
	}
	return true
}

// ripgrepReads knows that with --files there is no pattern, so that the first operand is a path.
func ripgrepReads(f folder, args shellcmd.Command) bool {
	p := ripgrep
	if slices.ContainsFunc(args, func(w shellcmd.Word) bool { return w.Text == "--files" }) {
		p.script = nil
	}
	return p.reads(f, args)
}

// awkReaches matches what lets awk run a program, read a file or a variable of its choice, or
// write. After "print", a ">" may be a redirection.
var awkReaches = lazy.Regexp(`(?s)system|getline|extension|ARGV|ENVIRON|SYMTAB|FUNCTAB|PROCINFO|@|\||\\\n|print.*>`)

// awkReads takes options only before the program, as awk does.
func awkReads(f folder, args shellcmd.Command) bool {
	in, ok := parse("-F= -v=", args)
	if !ok || in.late > 0 || len(in.operands) == 0 || in.operands[0].Unknown {
		return false
	}
	return !awkReaches().MatchString(strings.ReplaceAll(in.operands[0].Text, "||", " ")) && f.allInside(in.operands[1:])
}

var jqReaches = lazy.Regexp(`import|include|modulemeta|(^|[^.\w])env\b|ENV`)

func isPlainJq(script string) bool { return !jqReaches().MatchString(script) }

// plainSed matches the scripts that only select, edit and print lines. It has no w, r or e, and none
// of the commands that take text or a label, whose end differs between versions.
var plainSed = sync.OnceValue(func() *regexp.Regexp {
	// Versions differ on whether a delimiter between brackets ends a pattern, so none may be there.
	pattern := func(delimiter string) string {
		inBrackets := `(?:\[:[a-z]+:\]|[^][\n` + delimiter + `])`
		notCaret := `(?:\[:[a-z]+:\]|[^][\n^` + delimiter + `])`
		brackets := `\[(?:\^` + inBrackets + `|` + notCaret + `)` + inBrackets + `*\]`
		return `(?:[^[\\\n` + delimiter + `]|\\.|` + brackets + `)*`
	}
	var substitutions []string
	for _, d := range []string{"/", "#", ",", `\|`} {
		substitutions = append(substitutions, "s"+d+pattern(d)+d+`(?:[^\\\n`+d+`]|\\.)*`+d+`[gpI\d]*`)
	}
	address := `(?:\d+(?:~\d+)?|\$|/` + pattern("/") + `/I?)`
	selection := `(?:` + address + `(?: *, *(?:` + address + `|[+~]\d+))?)? *!? *`
	action := `(?:[pPdDnNqQgGhHxl=]|` + strings.Join(substitutions, "|") + `)`
	openings, ending := `(?:`+selection+`\{\s*)*`, ` *(?:\} *)*`
	command := openings + `(?:` + selection + action + `)?` + ending
	return regexp.MustCompile(`^\s*` + command + `(?:[;\n]\s*` + command + `)*$`)
})

// isPlainSed takes only ASCII, since in some locales a byte of another character is a delimiter.
func isPlainSed(script string) bool {
	return !strings.ContainsFunc(script, func(r rune) bool { return r > unicode.MaxASCII }) && plainSed().MatchString(script)
}
