package sandbox

import (
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/signoff-go/signoff/internal/lazy"
)

var (
	// wordPart matches what may be a path, in an option such as --config=x or in a shell's script.
	wordPart   = lazy.Regexp("[^\\s=;&|<>()'\"`!]+")
	scriptName = lazy.Regexp(`^[^$*{:]*\.(sh|bash|py|js|mjs|cjs|ts|rb|pl|php)$`)
	// runsFolders matches the programs that take a folder of code, as in "go run ./cmd/refund".
	runsFolders = lazy.Regexp(`^(python[\d.]*|node|bun|deno|go)$`)
)

// filesNamed returns the files that some words name from a folder, and the scripts that they would
// name if those existed.
func filesNamed(dir string, words ...string) (paths []string) {
	for _, word := range words {
		for _, name := range append(wordPart().FindAllString(word, -1), word) {
			path := Absolute(dir, name)
			info, err := os.Stat(path)
			isFile := err == nil && info.Mode().IsRegular()
			if isFile || scriptName().MatchString(name) && wordPart().FindString(name) == name {
				paths = append(paths, path)
			}
		}
	}
	return paths
}

// ProgramFiles returns the paths that decide what a command runs, as far as its words show them.
func ProgramFiles(dir string, argv []string) []string {
	if len(argv) == 0 {
		return nil
	}
	paths := filesNamed(dir, argv...)
	if program := argv[0]; filepath.Base(program) == program {
		for _, folder := range filepath.SplitList(os.Getenv("PATH")) {
			if filepath.IsAbs(folder) { // os/exec refuses what it finds in any other
				paths = append(paths, filepath.Join(folder, program))
			}
		}
	}
	if !slices.ContainsFunc(argv, func(word string) bool { return runsFolders().MatchString(filepath.Base(word)) }) {
		return paths
	}
	for i := 1; i < len(argv); i++ {
		name := argv[i]
		switch {
		case argv[i-1] == "-m": // Python looks for a module in the current folder first
			name, _, _ = strings.Cut(name, ".")
			paths = append(paths, filepath.Join(dir, name+".py"), filepath.Join(dir, name))
		case argv[i-1] == "run" || runsFolders().MatchString(filepath.Base(argv[i-1])):
			if _, err := os.Stat(Absolute(dir, name)); err == nil {
				paths = append(paths, Absolute(dir, name))
			}
		}
	}
	return paths
}
