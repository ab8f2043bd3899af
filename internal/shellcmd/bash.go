package shellcmd

import (
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"github.com/signoff-go/signoff/internal/lazy"
	"github.com/signoff-go/signoff/internal/shellwords"
)

// This file finds the places where bash runs code that is not written as a command. Most come
// from arithmetic: it evaluates the value of any variable that it names, and a value such as
// 'a[$(rm x)]' runs rm. It holds for every dialect, since sh may be bash too.

var (
	identifier = lazy.Regexp(`^[A-Za-z_]\w*$`)
	// activeVariable matches the variables whose values bash evaluates, or by which it finds or reads code.
	activeVariable = lazy.Regexp(`^(BASH\w*|SHELLOPTS|PS[0-4]|PROMPT_COMMAND|TEXTDOMAIN(DIR)?|POSIXLY_CORRECT|` +
		`S?RANDOM|OPTIND|HISTCMD|SECONDS|LINENO|MAILCHECK|EPOCH\w+)($|\W)`)
	// plainArithmetic matches numbers and operators.
	plainArithmetic = lazy.Regexp(`^[-+*/%()<>=!&|^~?:,\s\d]*$`)
	// descriptorName matches the variable in a redirection such as {a[i]}>file.
	descriptorName = lazy.Regexp(`(?s)^\{\w+\[.*\]\}$`)
	// wideRange matches a range of letters that passes over "\" and "`", which bash then obeys.
	wideRange = lazy.Regexp(`\{([A-Z]\.\.[a-z]|[a-z]\.\.[A-Z])`)
)

// evaluates notes text that bash may run as code. No rule may allow the line by its words then.
func (r reader) evaluates(text string) {
	r.unreadable("bash may run code from %.100q", text)
	r.line.misleads = true
}

// checkBackslashes notes those that bash does not always read as the parser does.
func (r reader) checkBackslashes(text string) {
	final := len(text) - len(strings.TrimRight(text, `\`))
	switch {
	case final%2 == 1:
		r.unreadable("it ends in a backslash, which bash sometimes keeps and sometimes drops")
	case splitOperator().MatchString(text):
		r.unreadable("a line is continued in the middle of an operator")
	case shellwords.DependsOnLocale(text):
		r.unreadable("in some locales, a backslash after a character outside ASCII escapes nothing")
	default:
		return
	}
	r.line.misleads = true
}

// checkNode notes syntax that evaluates text, or in which a shell may find other commands.
func (r reader) checkNode(node syntax.Node, source string) {
	if evaluatesText(node, source) || disputed(node, source) {
		r.evaluates(written(node, source))
	}
}

func evaluatesText(node syntax.Node, source string) bool {
	computes := func(exprs ...syntax.ArithmExpr) bool {
		return slices.ContainsFunc(exprs, func(e syntax.ArithmExpr) bool { return e != nil && !plainArithmetic().MatchString(written(e, source)) })
	}
	switch node := node.(type) {
	case *syntax.ArithmExp:
		return computes(node.X)
	case *syntax.ArithmCmd:
		return computes(node.X)
	case *syntax.LetClause:
		return computes(node.Exprs...)
	case *syntax.CStyleLoop:
		return computes(node.Init, node.Cond, node.Post)
	case *syntax.ArrayElem:
		return computes(node.Index)
	case *syntax.Assign:
		return computes(node.Index) || node.Name != nil && activeVariable().MatchString(node.Name.Value)
	case *syntax.WordIter:
		return activeVariable().MatchString(node.Name.Value)
	case *syntax.ParamExp:
		wholeArray := node.Index != nil && written(node.Index, source) == "@"
		return !wholeArray && computes(node.Index) || node.Slice != nil && computes(node.Slice.Offset, node.Slice.Length) || expandsAsCode(node)
	case *syntax.BinaryTest:
		return slices.Contains(arithmeticTests, node.Op) && !plainArithmetic().MatchString(written(node.X, source)+written(node.Y, source))
	case *syntax.UnaryTest:
		return node.Op == syntax.TsVarSet && !identifier().MatchString(written(node.X, source))
	case *syntax.Redirect:
		namesVariable := node.N != nil && strings.HasPrefix(node.N.Value, "{")
		expandedTwice := node.Op == syntax.DplOut && !plainArithmetic().MatchString(written(node.Word, source))
		return namesVariable || expandedTwice
	case *syntax.Word:
		return descriptorName().MatchString(written(node, source))
	case *syntax.Lit: // the parser for sh takes $[…] for text, and may end a literal after its $
		next := source[min(int(node.End().Offset()), len(source)):]
		return wideRange().MatchString(node.Value) || strings.Contains(node.Value+next[:min(len(next), 1)], "$[")
	case *syntax.Subshell: // to bash, this is arithmetic
		return strings.HasPrefix(written(node, source), "((")
	case *syntax.ExtGlob, *syntax.CoprocClause: // !(rm x) is a pattern or a command, depending on an option
		return true
	}
	return false
}

var arithmeticTests = []syntax.BinTestOperator{syntax.TsEql, syntax.TsNeq, syntax.TsLeq, syntax.TsGeq, syntax.TsLss, syntax.TsGtr}

// expandsAsCode reports whether an expansion is like ${!name}, ${name@P} or ${PS4:=code}.
func expandsAsCode(p *syntax.ParamExp) bool {
	if p.Exp == nil {
		return p.Excl
	}
	assigns := p.Exp.Op == syntax.AssignUnset || p.Exp.Op == syntax.AssignUnsetOrNull
	return p.Excl || p.Exp.Op == syntax.OtherParamOps || assigns && p.Param != nil && activeVariable().MatchString(p.Param.Value)
}

// A builtinCheck reports whether a builtin may evaluate one of these arguments.
type builtinCheck func(args []Word) bool

var evaluatingBuiltins = map[string]builtinCheck{
	"declare": declaresCode, "typeset": declaresCode, "local": declaresCode, "export": declaresCode, "readonly": declaresCode,
	"read": readsIntoCode, "unset": namesCode, "getopts": getoptsIntoCode,
	"test": testsCode, "[": testsCode,
	"printf": func(args []Word) bool { return len(args) > 0 && mayBeOption(args[0], "v") },
	"wait":   func(args []Word) bool { return hasOption(args, "p") },
	"jobs":   func(args []Word) bool { return hasOption(args, "x") },
	"set":    changesParsing,

	"mapfile": mapsIntoCode, "readarray": mapsIntoCode,
	"let": always, "[[": always, "shopt": always, "compgen": always, "complete": always, "bind": always,
	// These are keywords, which the parser for sh takes for programs.
	"function": always, "select": always,
}

func always([]Word) bool { return true }

// checkBuiltin notes a builtin that evaluates its arguments. With a folder, the name is a program's.
func (r reader) checkBuiltin(command Command) {
	check := evaluatingBuiltins[command[0].Text]
	if check != nil && check(command[1:]) {
		r.evaluates(command.String())
	}
}

// mayBeOption reports whether a word may be a run of short options with one of these letters.
func mayBeOption(w Word, letters string) bool {
	if w.Unknown {
		return w.prefix == "" || strings.HasPrefix(w.prefix, "-")
	}
	return isOption(w) && strings.ContainsAny(w.Text, letters)
}

func hasOption(args []Word, letters string) bool {
	return slices.ContainsFunc(args, func(w Word) bool { return mayBeOption(w, letters) })
}

// isActiveName reports whether a word, as the name of a variable, may be more than a name.
func isActiveName(w Word) bool {
	return w.Unknown || strings.Contains(w.Text, "[") || activeVariable().MatchString(w.Text)
}

func namesCode(args []Word) bool { return slices.ContainsFunc(args, isActiveName) }

func readsIntoCode(args []Word) bool {
	attachedName := func(w Word) bool { return mayBeOption(w, "a") && !strings.HasSuffix(w.Text, "a") } // as in -aNAME
	return namesCode(args) || slices.ContainsFunc(args, attachedName)
}

func getoptsIntoCode(args []Word) bool { return namesCode(args[:min(len(args), 3)]) }

func mapsIntoCode(args []Word) bool { return namesCode(args) || hasOption(args, "C") }

// declaresCode reports whether a declaration makes an integer, a reference or an array, whose
// values bash evaluates, or sets a variable whose name is not plain.
func declaresCode(args []Word) bool {
	return slices.ContainsFunc(args, func(w Word) bool {
		name, _, assigns := strings.Cut(w.prefix, "=")
		if !assigns {
			return mayBeOption(w, "inaA") || isActiveName(w)
		}
		// If the variable is an array already, a value in parentheses is read as code.
		value := strings.TrimPrefix(w.prefix, name+"=")
		mayBeList := strings.HasPrefix(value, "(") || w.Unknown && value == ""
		return isActiveName(known(name)) || mayBeList
	})
}

// testsCode reports whether test may be given -v and, after that, a name with a subscript.
func testsCode(args []Word) bool {
	for i, w := range args {
		nameFollows := i+1 < len(args) && isActiveName(args[i+1])
		if w.MayBe("-v") && (w.Splits || nameFollows) {
			return true
		}
	}
	return false
}

// changesParsing reports whether set may turn on history expansion, or assignments among arguments.
func changesParsing(args []Word) bool {
	if len(args) > 0 && args[0].Text == "--" {
		return false
	}
	return slices.ContainsFunc(args, func(w Word) bool { return mayBeOption(w, "kH") || w.MayBe("keyword") || w.MayBe("histexpand") })
}
