// Package readonly tells which commands of a shell's line are known only to read, and only inside
// one folder. What it does not know, it does not pass.
//
// All that it knows of programs is in the table in programs.go.
package readonly

import (
	"context"
	"slices"
	"strings"

	"github.com/signoff-go/signoff/internal/shellcmd"
	"github.com/signoff-go/signoff/internal/traits"
)

// A Place is where a line will run.
type Place = traits.Place

// maxFolders bounds the folders that a line may be in, when each cd may or may not have worked.
const maxFolders = 16

// Steps reports, for each of a line's steps, whether it only reads.
func Steps(ctx context.Context, line shellcmd.Line, place Place) []bool {
	reads := make([]bool, len(line.Steps))
	tree := newTree(ctx, place)
	if tree.holdsCredentials() {
		return reads
	}
	for i, step := range line.Steps {
		dirs, known := tree.foldersAt(line.Steps[:i], step.After)
		reads[i] = known && !slices.ContainsFunc(dirs, func(dir string) bool { return !(folder{tree, dir}).stepReads(step) })
		if !reads[i] && mayChangeShell(step) {
			break
		}
	}
	// Some steps are harmless only among readers. "cd vendor && make" is another make, and in
	// "touch ./-oout; sort *" the pattern matches a file that is not there yet.
	if slices.Contains(reads, false) {
		for i, step := range line.Steps {
			reads[i] = reads[i] && !isCd(step) && !slices.ContainsFunc(step.Command, isUnknown)
		}
	}
	return reads
}

// All reports whether the result of [Steps] is that the whole line only reads.
func All(steps []bool) bool { return len(steps) > 0 && !slices.Contains(steps, false) }

// shellChangers are the builtins after which a later command may mean something else.
var shellChangers = strings.Fields(`. alias autoload builtin cd chdir command declare enable eval exec export getopts hash
	local mapfile popd pushd read readarray readonly set setopt shopt source time trap typeset unalias unset`)

func mayChangeShell(step shellcmd.Step) bool {
	return step.Command == nil || step.Command[0].Unknown || slices.Contains(shellChangers, step.Command[0].Text)
}

func isCd(step shellcmd.Step) bool { return step.Command != nil && step.Command[0].Text == "cd" }

// foldersAt returns every folder that the shell may be in after the earlier steps, of which some
// are sure to have succeeded.
func (t *tree) foldersAt(earlier []shellcmd.Step, succeeded []int) (dirs []string, known bool) {
	start, known := folder{t, t.Root}.resolve(t.Dir)
	dirs = []string{start}
	for i, step := range earlier {
		if !isCd(step) {
			continue
		}
		var next []string
		if !slices.Contains(succeeded, i) {
			next = slices.Clone(dirs)
		}
		for _, dir := range dirs {
			to, ok := folder{t, dir}.cd(step.Command[1:])
			next, known = append(next, to), known && ok
		}
		dirs = slices.Compact(slices.Sorted(slices.Values(next)))
		if !known || len(dirs) > maxFolders {
			return nil, false
		}
	}
	return dirs, known
}

func (f folder) stepReads(step shellcmd.Step) bool {
	if step.Command == nil || !f.allInside(step.Inputs) {
		return false
	}
	if isCd(step) {
		_, ok := f.cd(step.Command[1:])
		return ok
	}
	name := step.Command[0].Text
	p, listed := programs[name]
	if !listed || !f.isInstalled(name) || p.starts != "" && !f.isInstalled(p.starts) {
		return false
	}
	args, ok := f.settle(step.Command[1:])
	return ok && p.reads(f, args)
}
