package shellcmd

import (
	"slices"
	"strings"
)

// launcher returns the wrapper for a package or version manager, of which only some
// subcommands run a command. Options are those that may come before that command.
func launcher(options optionList, subcommands ...string) wrapper {
	return wrapper{options: options, subcommands: subcommands, ownSyntax: true, run: runLauncher}
}

func runLauncher(r reader, c wrapperCall) {
	w := wrappers[c.name]
	at := slices.IndexFunc(c.args, func(word Word) bool { return word.Unknown || slices.Contains(w.subcommands, word.Text) })
	if at < 0 || at > 0 && !isOption(c.args[0]) { // it is another subcommand
		return
	}
	if at > 0 || c.args[0].Unknown {
		r.unreadable("the line does not show whether %s runs a command", c.name)
	}
	_, command, ok := r.options(c.name, w.options, c.args[at+1:])
	if ok {
		runLaunched(r, wrapperCall{name: c.name, args: command})
	}
}

// runLaunched reads a launcher's command. Several hand a name with spaces to a shell.
func runLaunched(r reader, c wrapperCall) {
	if len(c.args) == 0 {
		r.codeFromStdin(c.name)
		return
	}
	// npm takes its own options anywhere, and -c among them runs code.
	isCall := func(w Word) bool { return w.Text == "-c" || strings.HasPrefix(w.Text, "--call") }
	if c.name == "npm" && slices.ContainsFunc(c.args, isCall) {
		r.unreadable("npm may run the code after its option -c")
	}
	if strings.ContainsAny(c.args[0].value, " \t\n;&|$`") {
		r.code(c.args...)
		return
	}
	r.command(c.args)
}
