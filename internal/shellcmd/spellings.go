package shellcmd

import (
	"path"
	"runtime"
	"slices"
	"strings"

	"github.com/signoff-go/signoff/internal/shellwords"
)

const (
	// subcommandLevels is how many words after a program may name its subcommand.
	subcommandLevels = 2
	maxGuesses       = 32
)

// programName returns the name by which a word finds a program, without its folder.
func programName(program Word) string {
	name := path.Base(program.value)
	if runtime.GOOS == "windows" {
		name = name[strings.LastIndex(name, `\`)+1:]
	}
	if runtime.GOOS == "windows" || runtime.GOOS == "darwin" { // whose file systems ignore case
		name = strings.TrimSuffix(strings.ToLower(name), ".exe")
	}
	return name
}

// Spellings returns the command as it is written, and in the other ways that mean the same:
// by its program's clean path and base name, and without git's own options.
//
// The options of other programs are not known, so neither is where their subcommand starts.
// Guesses holds the command with each possible subcommand moved in front of the options.
func (c Command) Spellings() (same, guesses []Command) {
	name := programName(c[0])
	programs := []Word{c[0]}
	for _, other := range []string{path.Clean(c[0].value), name} {
		if !slices.ContainsFunc(programs, func(w Word) bool { return w.value == other }) {
			programs = append(programs, known(other))
		}
	}

	args := c[1:]
	sameArgs := [][]Word{args}
	if name == "git" {
		_, rest, _ := reader{line: new(Line)}.options(name, gitOptions, args)
		if len(rest) > 0 && len(rest) < len(args) {
			args = rest
			sameArgs = append(sameArgs, args)
		}
	}
	var guessedArgs [][]Word
	if !shellwords.LacksSubcommands(name) {
		guessedArgs = subcommandsFirst(args)
	}

	for _, program := range programs {
		for _, args := range sameArgs {
			same = append(same, slices.Concat(Command{program}, args))
		}
		for _, args := range guessedArgs {
			guesses = append(guesses, slices.Concat(Command{program}, args))
		}
	}
	return same, guesses
}

// subcommandsFirst returns each order of args in which the words that may name a
// subcommand have changed places with the options before them.
func subcommandsFirst(args []Word) (orders [][]Word) {
	// The words at the chosen indexes are taken for the subcommand. The next is sought from start.
	var search func(chosen []int, start int)
	search = func(chosen []int, start int) {
		for i := start; i < len(args) && len(orders) <= maxGuesses; i++ {
			if looksLikeOption(args[i]) {
				continue
			}
			with := append(slices.Clip(chosen), i)
			if i > len(chosen) {
				orders = append(orders, movedToFront(args, with))
			}
			if len(with) < subcommandLevels {
				search(with, i+1)
			}
			mayBeValue := i > 0 && looksLikeOption(args[i-1]) && !strings.Contains(args[i-1].prefix, "=")
			if !mayBeValue {
				return
			}
		}
	}
	search(nil, 0)
	if len(orders) > maxGuesses {
		return [][]Word{{addedWords}}
	}
	return orders
}

// looksLikeOption counts a word such as the +nightly of cargo, too.
func looksLikeOption(w Word) bool { return isOption(w) || strings.HasPrefix(w.value, "+") }

// movedToFront puts first the chosen words and what follows them, and last those passed over.
func movedToFront(args []Word, chosen []int) []Word {
	end := chosen[len(chosen)-1] + 1
	var front, passed []Word
	for i, word := range args[:end] {
		if slices.Contains(chosen, i) {
			front = append(front, word)
		} else {
			passed = append(passed, word)
		}
	}
	return slices.Concat(front, args[end:], passed)
}
