package readonly

import (
	"slices"
	"strings"

	"github.com/signoff-go/signoff/internal/shellcmd"
)

// A program is one that only reads, as long as it is given no more than this describes.
type program struct {
	// options lists the harmless ones. "=" follows one that takes a value, and "?" one whose value
	// is optional. None may name a file, start a program or follow symbolic links through a folder.
	options  string
	operands operands
	// followsLinks lists further options, with which it follows the links in the folders that it reads.
	followsLinks string
	// apart means that it does not use getopt, and reads options that are run together in its own way.
	// To tree, "-Lo 1 out" is "-L 1 -o out".
	apart bool
	// starts names a program that it may be a script around.
	starts string
	// script, if set, judges its first operand, or else the values of -e.
	script func(string) bool
	// check, if set, takes the place of all that, for a program with a syntax of its own.
	check func(f folder, args shellcmd.Command) bool
}

// operands says what a program does with the words that are not options.
type operands uint8

const (
	paths    operands = iota // it reads them
	files                    // it reads them, and would follow the links in a folder
	oneInput                 // it reads the first, and would write a second
	text                     // it opens none of them
	none                     // it would change something with them
)

// An invocation is a command's arguments, as getopt would sort them.
type invocation struct {
	options  []shellcmd.Option
	operands shellcmd.Command
	// late counts the options that follow an operand. Outside GNU, those are operands too.
	late int
	// joined means that one word holds several short options, or one and its value.
	joined bool
}

func (in invocation) values(names ...string) (values []string) {
	for _, o := range in.options {
		if slices.Contains(names, o.Name) {
			values = append(values, o.Value)
		}
	}
	return values
}

// parse is not ok if an option is not in the list.
func parse(list string, args shellcmd.Command) (in invocation, ok bool) {
	for len(args) > 0 {
		switch word := args[0]; {
		case word.Text == "--":
			in.operands = append(in.operands, args[1:]...)
			return in, true
		case word.Unknown, word.Text == "-", !strings.HasPrefix(word.Text, "-"):
			in.operands, args = append(in.operands, word), args[1:]
		default:
			var found []shellcmd.Option
			if found, args, ok = shellcmd.ReadOption(list, args); !ok {
				return in, false
			}
			in.options = append(in.options, found...)
			in.joined = in.joined || len(word.Text) > 2 && !strings.HasPrefix(word.Text, "--")
			if len(in.operands) > 0 {
				in.late += len(found)
			}
		}
	}
	return in, true
}

// reads judges arguments that have been through [folder.settle].
func (p program) reads(f folder, args shellcmd.Command) bool {
	if p.check != nil {
		return p.check(f, args)
	}
	in, ok := parse(p.options+" "+p.followsLinks, args)
	if !ok || p.apart && in.joined || !p.valuesAreHarmless(f, in) {
		return false
	}
	rest := in.operands
	if p.script != nil {
		if rest, ok = p.afterScript(in); !ok {
			return false
		}
	}
	switch {
	case p.operands == text:
		return true
	case slices.ContainsFunc(rest, looksLikeOption): // "git blame -- file --output=out" takes it for one
		return false
	case p.operands == none:
		return len(rest) == 0
	case p.operands == oneInput:
		return in.late == 0 && len(rest) <= 1 && f.allFiles(rest)
	case p.operands == files:
		return f.allFiles(rest)
	case in.values(strings.Fields(p.followsLinks)...) != nil:
		return f.allInside(rest) && f.linksStayInside(rest)
	default:
		return f.allInside(rest)
	}
}

func looksLikeOption(w shellcmd.Word) bool { return w.Text != "-" && strings.HasPrefix(w.Text, "-") }

// valuesAreHarmless guards against a version of the program in which an option takes no value. It
// would read that word as a path, or as another option.
func (p program) valuesAreHarmless(f folder, in invocation) bool {
	return !slices.ContainsFunc(in.options, func(o shellcmd.Option) bool {
		if isScript := p.script != nil && o.Name == "-e"; isScript || !o.Detached {
			return false
		}
		isOption := strings.HasPrefix(o.Value, "-") && strings.Trim(o.Value, "-0123456789") != ""
		return isOption || p.operands != text && !f.inside(o.Value)
	})
}

// afterScript judges the script, and returns the other operands.
func (p program) afterScript(in invocation) (rest shellcmd.Command, ok bool) {
	isScript := func(w shellcmd.Word) bool { return !w.Unknown && p.script(w.Text) }
	var scripts []string
	if strings.Contains(p.options, "-e=") { // jq's -e takes no script
		scripts = in.values("-e", "--expression", "--regexp")
	}
	if len(scripts) == 0 {
		if len(in.operands) == 0 {
			return nil, true
		}
		return in.operands[1:], isScript(in.operands[0])
	}
	if in.late > 0 && !isScript(in.operands[0]) { // outside GNU, that may be the script
		return nil, false
	}
	return in.operands, !slices.ContainsFunc(scripts, func(s string) bool { return !p.script(s) })
}
