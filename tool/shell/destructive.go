package shell

import (
	"path"
	"slices"
	"strings"

	"github.com/signoff-go/signoff"
	"github.com/signoff-go/signoff/internal/lazy"
	"github.com/signoff-go/signoff/internal/process"
	"github.com/signoff-go/signoff/internal/shellcmd"
)

// This file finds the commands that ask even in a sandbox, because one slip loses much of the
// user's work. It guards against accidents: a script can do the same unseen.

const (
	deletesTree = "it may delete a whole tree of files"
	resets      = "git reset can discard work"
	discards    = "it can discard all uncommitted work"
	cleans      = "git clean deletes the files that git does not track"
)

// askIfDestructive returns the verdict on a line that destroys work, or may for all that can be read of it.
func askIfDestructive(text string) (v signoff.Verdict, found bool) {
	line := readLine(text)
	dangers := dangersOf(line)
	if len(dangers) == 0 {
		return v, false
	}
	v = signoff.Ask(strings.Join(dangers, "; ")).Named("the sandbox").Matching(dangers...)
	if len(line.Steps) == 1 { // to mark all would say nothing
		return v, true
	}
	for _, step := range line.Steps {
		alone := dangersOf(readLine(text[step.Start:step.End]))
		if slices.ContainsFunc(alone, func(danger string) bool { return slices.Contains(dangers, danger) }) {
			v = v.Marking(step.Start, step.End)
		}
	}
	return v, true
}

// readLine takes a sourced file, such as a virtual environment's, for a script like any other.
func readLine(text string) shellcmd.Line {
	dialect := shellcmd.Sh
	if process.Bash() != nil {
		dialect = shellcmd.Bash
	}
	line := shellcmd.Read(text, dialect)
	rest := text
	for _, step := range line.Steps {
		if sourcesFile(step) {
			rest = rest[:step.Start] + ":" + strings.Repeat(" ", step.End-step.Start-1) + rest[step.End:]
		}
	}
	if rest == text {
		return line
	}
	return shellcmd.Read(rest, dialect)
}

func sourcesFile(step shellcmd.Step) bool {
	if !step.Plain() || len(step.Command) != 2 || step.Command[0].Text != "source" && step.Command[0].Text != "." {
		return false
	}
	file := path.Clean("/" + step.Command[1].Text)
	return !strings.HasPrefix(file, "/dev/") && !strings.HasPrefix(file, "/proc/")
}

func dangersOf(line shellcmd.Line) (dangers []string) {
	for _, command := range line.Commands {
		same, guesses := command.Spellings()
		for _, spelling := range slices.Concat(same, guesses) {
			if danger := dangerOf(spelling[0].Text, spelling[1:]); danger != "" && !slices.Contains(dangers, danger) {
				dangers = append(dangers, danger)
			}
		}
	}
	if dangers == nil && line.Err != nil {
		return []string{line.Err.Error()}
	}
	return dangers
}

var (
	interpreter = lazy.Regexp(`^(python[\d.]*|node|ruby|perl)$`)
	treeRemoval = lazy.Regexp(`\b(rmtree|remove_tree|rm_rf?)\b|\brm(dir)?(Sync)?\(.*recursive`)
	// recursiveOption matches -r among other letters, and --recursive however it is shortened.
	recursiveOption = lazy.Regexp(`^(-[a-zA-Z]*[rR]|--r[ecursiv]*$)`)
)

func dangerOf(program string, args []shellcmd.Word) string {
	has := func(test func(shellcmd.Word) bool) bool { return slices.ContainsFunc(args, test) }
	var deletes bool
	switch {
	case program == "git" && len(args) > 0 && args[0].MayBe("reset"), program == "git-reset":
		return resets
	case program == "git" && len(args) > 0 && args[0].MayBe("clean"), program == "git-clean":
		return cleans
	case program == "git" && discardsWork(args):
		return discards
	case program == "git":
		deletes = len(args) > 0 && args[0].MayBe("rm") && mayRecurse(args[1:])
	case program == "rm":
		deletes = mayRecurse(args)
	case program == "unlink", program == "shred": // of whatever find or xargs hands them
		deletes = has(func(w shellcmd.Word) bool { return w.MayBe("-r") })
	case program == "find":
		deletes = has(func(w shellcmd.Word) bool { return w.Text == "-delete" || w.Splits && w.MayBe("-delete") })
	case program == "rsync":
		deletes = has(func(w shellcmd.Word) bool {
			return strings.HasPrefix(w.Text, "--del") || strings.HasPrefix(w.Text, "--remove-")
		})
	case program == "rimraf":
		deletes = true
	case interpreter().MatchString(program):
		deletes = has(func(w shellcmd.Word) bool { return treeRemoval().MatchString(w.Text) })
	}
	if deletes {
		return deletesTree
	}
	return ""
}

// discardsWork reports whether a git command does to a whole tree what git reset --hard would. To
// restore one file is like any other write.
func discardsWork(args []shellcmd.Word) bool {
	if len(args) < 2 {
		return false
	}
	switch args[0].Text {
	case "checkout", "restore", "switch":
		return slices.ContainsFunc(args[1:], func(w shellcmd.Word) bool { return w.Splits || wholeTree().MatchString(w.Text) })
	case "stash":
		return args[1].MayBe("drop") || args[1].MayBe("clear")
	}
	return false
}

var wholeTree = lazy.Regexp(`^(\.\.?|:.*|.*/|.*\*.*|-f|--force|--discard-changes)$`)

// mayRecurse reports whether rm may be given -r, or a list of files that the line does not show.
func mayRecurse(args []shellcmd.Word) bool {
	options := true
	for _, w := range args {
		unknownOption := w.Unknown && strings.HasPrefix(strings.TrimLeft(w.Text, `"'`), "-")
		switch {
		case w.Unknown && (w.MayBe("-r") || w.MayBe("-rf")):
			return true
		case w.Text == "--":
			options = false
		case options && (unknownOption || recursiveOption().MatchString(w.Text)):
			return true
		}
	}
	return false
}
