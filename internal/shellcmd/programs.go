package shellcmd

import (
	"slices"
	"strings"

	"github.com/signoff-go/signoff/internal/lazy"
)

// This file reads the arguments of the wrappers that are not simply followed by a command.

func runUnseen(r reader, c wrapperCall) {
	r.unreadable("rules cannot see what %q runs", c.name)
}

func runCommandOrShell(r reader, c wrapperCall) {
	if len(c.args) == 0 {
		r.codeFromStdin(c.name)
	}
	r.command(c.args)
}

// afterAssignments returns the words after those of the form NAME=VALUE.
func (r reader) afterAssignments(program string, args []Word) []Word {
	for len(args) > 0 && strings.Contains(args[0].value, "=") {
		if !strings.Contains(args[0].prefix, "=") {
			r.unreadable("%.100q may be the program that %s runs", args[0].Text, program)
		}
		if activeVariable().MatchString(args[0].value) {
			r.evaluates(args[0].Text)
		}
		r.single(program, args[0])
		args = args[1:]
	}
	return args
}

func runEnv(r reader, c wrapperCall) {
	list := wrappers[c.name].options + " --help --version"
	args := c.args
	// The words of -S take its place, and may be options again.
	for len(args) > 0 && isOption(args[0]) && args[0].Text != "--" {
		given, rest, ok := r.option(c.name, list, args)
		if !ok {
			return
		}
		args = rest
		if text, ok := given.last("-S", "--split-string"); ok {
			if !r.descend() {
				return
			}
			args = slices.Concat(r.splitString(text), rest)
		}
	}
	for len(args) > 0 && (args[0].Text == "--" || args[0].Text == "-") {
		args = args[1:]
	}
	r.command(r.afterAssignments(c.name, args))
}

var (
	envWord   = lazy.Regexp(`('[^']*'|"[^"]*"|[^\s'"])+`)
	envQuoted = lazy.Regexp(`'([^']*)'|"([^"]*)"`)
)

// splitString splits the value of env -S, whose syntax is not quite a shell's.
func (r reader) splitString(text Word) (words []Word) {
	if text.Unknown || strings.ContainsAny(text.value, `\$#`) {
		r.unreadable("the text of env -S has an escape, an expansion or a comment")
	}
	for _, word := range envWord().FindAllString(text.value, -1) {
		words = append(words, known(envQuoted().ReplaceAllString(word, "$1$2")))
	}
	return words
}

func runSudo(r reader, c wrapperCall) {
	c.args = r.afterAssignments(c.name, c.args)
	if !c.options.has("-s", "--shell", "-i", "--login") {
		r.command(c.args)
		return
	}
	// For that shell, sudo escapes every special character but the dollar sign.
	if slices.ContainsFunc(c.args, func(w Word) bool { return w.Unknown || strings.Contains(w.value, "$") }) {
		r.unreadable("the shell that %s starts expands its arguments", c.name)
	}
	runCommandOrShell(r, c)
}

// runSu reads su, which takes options anywhere, and hands what follows the user to a shell.
func runSu(r reader, c wrapperCall) {
	var given options
	var operands []Word
	for args := c.args; len(args) > 0; {
		switch {
		case args[0].Text == "--":
			operands, args = append(operands, args[1:]...), nil
		case isOption(args[0]):
			found, rest, ok := r.option(c.name, wrappers[c.name].options, args)
			if !ok {
				return
			}
			given, args = append(given, found...), rest
		default:
			if args[0].Unknown {
				r.unreadable("%.100q may be an option of %s", args[0].Text, c.name)
			}
			operands, args = append(operands, args[0]), args[1:]
		}
	}
	if given.has("--help", "--version") {
		return
	}
	if len(operands) > 0 && operands[0].Text == "-" {
		operands = operands[1:]
	}
	if len(operands) > 0 {
		r.single(c.name, operands[0])
		operands = operands[1:] // the user
	}
	if code, ok := given.last("-c", "--command", "--session-command"); ok {
		operands = slices.Concat([]Word{known("-c"), code}, operands)
	}
	if shell, ok := given.last("-s", "--shell"); ok {
		r.command(slices.Concat([]Word{shell}, operands))
		return
	}
	runShell(r, wrapperCall{name: c.name, args: operands})
}

var number = lazy.Regexp(`^\s*[-+]?\d+$`)

// runChrt passes over the priority, which newer versions let one leave out.
func runChrt(r reader, c wrapperCall) {
	if len(c.args) > 0 && number().MatchString(c.args[0].Text) {
		c.args = c.args[1:]
	}
	r.command(c.args)
}

func runFlock(r reader, c wrapperCall) {
	if len(c.args) > 0 && (c.args[0].Text == "-c" || c.args[0].Text == "--command") {
		r.code(c.args[1:]...)
		return
	}
	r.command(c.args)
}

func runWatch(r reader, c wrapperCall) {
	if c.options.has("-x", "--exec") {
		r.command(c.args)
		return
	}
	r.code(c.args...)
}

func replacing(args []Word, mark string) (command Command) {
	for _, word := range args {
		command = append(command, word.replacing(mark))
	}
	return command
}

func runXargs(r reader, c wrapperCall) {
	r.stdin = nil // xargs reads it
	command := c.args
	if len(command) == 0 {
		command = Command{known("echo")}
	}
	mark, replaces := c.options.last("-I", "-i", "--replace")
	switch {
	case mark.Unknown:
		r.unreadable("the line does not show what xargs replaces")
	case replaces && mark.Text == "":
		command = replacing(command, "{}")
	case replaces:
		command = replacing(command, mark.Text)
	}
	// Any of these options can cancel the replacing.
	if !replaces || c.options.has("-L", "-l", "--max-lines", "-n", "--max-args") {
		command = append(slices.Clip(command), addedWords)
	}
	r.command(command)
}

var parallelMark = lazy.Regexp(`\{[^{}]*\}`)

// runParallel reads GNU parallel, which hands its command to a shell.
func runParallel(r reader, c wrapperCall) {
	r.stdin = nil // parallel reads it
	// The parallel of moreutils has its inputs after "--", and may run each.
	dashes := slices.ContainsFunc(c.args, func(w Word) bool { return w.Text == "--" })
	given, args, ok := r.options(c.name, wrappers[c.name].options, c.args)
	if !ok || given.has("--help", "--version") {
		return
	}
	c.args = args
	end := slices.IndexFunc(c.args, func(w Word) bool { return strings.HasPrefix(w.Text, ":::") })
	if end < 0 {
		end = len(c.args)
	}
	if end == 0 || dashes {
		r.unreadable("parallel may run its inputs as commands")
	}
	if end == 0 {
		for _, input := range c.args {
			r.code(input)
		}
		return
	}
	code := slices.Clone(c.args[:end])
	var whole strings.Builder
	for i, word := range code {
		whole.WriteString(word.value + " ")
		code[i].value = parallelMark().ReplaceAllLiteralString(word.value, addedWords.value)
	}
	// Inputs are quoted, which further quotes undo. {= … =} is Perl.
	quotes := parallelMark().MatchString(whole.String()) && strings.ContainsAny(whole.String(), "'\"\\`")
	if quotes || slices.ContainsFunc(c.args, func(w Word) bool { return strings.Contains(w.value, "{=") }) {
		r.unreadable("parallel may make shell code of its inputs")
	}
	r.code(append(code, known(addedWords.value))...)
}

var findActions = []string{"-exec", "-execdir", "-ok", "-okdir"}

// runFind takes every word that spells an action for one, even where it is the value of a
// test, so that it need not know which tests have values.
func runFind(r reader, c wrapperCall) {
	mayEnd := func(w Word) bool { return w.MayBe(";") || w.MayBe("+") }
	for i, word := range c.args {
		if !slices.ContainsFunc(findActions, word.MayBe) {
			continue
		}
		rest := c.args[i+1:]
		switch {
		case r.line.cutOff:
			return
		case !word.Unknown:
			r.command(findCommand(rest))
		case word.Splits, slices.ContainsFunc(rest, mayEnd):
			r.unreadable("%.100q may make find run a command", word.Text)
		}
	}
}

// findCommand returns the command at the start of args, which ends at ";" or at "{} +".
func findCommand(args []Word) Command {
	for i, word := range args {
		switch {
		case word.Text == ";":
			return replacing(args[:i], "{}")
		case word.Text == "+" && i > 0 && args[i-1].Text == "{}":
			return append(replacing(args[:i-1], "{}"), addedWords)
		}
	}
	return replacing(args, "{}")
}

// runGit notes an alias that is defined on the spot. It can stand for any subcommand or program.
func runGit(r reader, c wrapperCall) {
	given, _, _ := reader{line: new(Line)}.options(c.name, gitOptions, c.args)
	for _, o := range given {
		r.single(c.name, o.value)
		keyUnknown := o.value.Unknown && !strings.Contains(o.value.prefix, "=")
		if (o.name == "-c" || o.name == "--config-env") && (keyUnknown || strings.HasPrefix(strings.ToLower(o.value.value), "alias.")) {
			r.unreadable("git %s may define an alias", o.name)
		}
	}
}
