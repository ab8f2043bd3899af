package process

import (
	"cmp"
	"slices"
	"strings"
	"sync"

	"github.com/signoff-go/signoff/internal/source"
)

// A Shell is the start of the argv that runs a command line.
type Shell []string

// Argv returns the whole of it.
func (s Shell) Argv(line string) []string { return slices.Concat(s, []string{"-c", "--", line}) }

// Shells are sought in the system's own folders. PATH may hold a project's, where a tool
// could put a program that then runs every approved command.
var shellFolders = []string{"/bin", "/usr/bin", "/usr/local/bin", "/run/current-system/sw/bin"}

// SystemProgram returns the path of a program that no tool can have put there, or "".
func SystemProgram(name string) string { return systemProgram(name, shellFolders) }

// SystemPath returns a PATH of the system's own folders.
func SystemPath() string { return strings.Join(shellFolders, ":") }

// Bash returns the system's bash, or nil if there is none. The answer never changes, so that
// the shell which an approval binds is the one that runs.
var Bash = sync.OnceValue(func() Shell {
	path := systemProgram("bash", shellFolders)
	if path == "" {
		return nil
	}
	// With -p it ignores BASH_ENV, ENV, SHELLOPTS, BASHOPTS, CDPATH, GLOBIGNORE and exported
	// functions, which could all make a line do other than it reads.
	return Shell{path, "--noprofile", "--norc", "-p"}
})

// Sh returns the system's sh or, where that has no fixed place, the one in PATH.
func Sh() Shell { return Shell{cmp.Or(systemProgram("sh", shellFolders), "sh")} }

const bashSource = "bash in "

// DescribeShell shows the shell tool to an approver: bash if that will run, its folder, and a
// fingerprint of its variables.
func DescribeShell(root string, bound source.Binding) string {
	if Bash() != nil {
		root = bashSource + root
	}
	return source.Mark(root, root+bound.String())
}

// DescribesBash reports whether a call's source is one that [DescribeShell] gave for bash.
func DescribesBash(source string) bool { return strings.HasPrefix(source, bashSource) }
