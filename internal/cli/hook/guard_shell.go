package hook

import (
	"cmp"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"unicode"

	"github.com/signoff-go/signoff/internal/own"
	"github.com/signoff-go/signoff/internal/shellcmd"
)

// The guard reads a command twice: as the shell would, and as loose words, which also finds what
// stands in a redirection or in an interpreter's script. It cannot see a name that is put together
// as the command runs.

var (
	// readingCommands are those of signoff's that decide and change nothing. DecidingCommands are
	// looked for where it is not clear that signoff is what runs.
	readingCommands  = strings.Fields("pending calls runs conversations show log verify budgets spend stats standing grants policy check help completion --help -h --version")
	decidingCommands = strings.Fields("approve grant reject resolve withdraw settle acknowledge cancel revoke delegate reload token serve hook prune discard resume login logout")
	// sweepers are the programs that can take away or replace all that is in a folder.
	sweepers = strings.Fields("rm rmdir mv chmod chown chgrp rsync shred trash")
	// agentPrograms are the names under which coding agents are started, as programs or as npm's packages.
	agentPrograms = strings.Fields("claude claude-code codex gemini gemini-cli cursor cursor-agent")
	// switches are names that move signoff's own files, or that turn an agent's hooks off.
	switches = strings.Fields("SIGNOFF_TOKEN SIGNOFF_DB SIGNOFF_CONFIG SIGNOFF_URL disableAllHooks hooksConfig features.hooks CLAUDE_CONFIG_DIR CODEX_HOME GEMINI_CLI_HOME")
)

const (
	runsSignoff = "it may run a command of signoff's that decides, or that changes who can"
	// maxWords bounds the work on one text. A longer one is not passed unread.
	maxWords = 20_000
)

func (g *guard) objectionToCommand(line, folder string) string {
	folders := []string{folder}
	for _, command := range shellcmd.Read(line, shellcmd.Sh).Commands {
		program, operands := filepath.Base(command[0].Text), command[1:]
		if g.isProgram(command[0].Text, folder) && len(operands) > 0 && !slices.Contains(readingCommands, operands[0].Text) {
			return runsSignoff
		}
		if slices.Contains(agentPrograms, programName(program)) {
			return "it starts a coding agent, which may run without the hook"
		}
		for _, operand := range operands {
			for _, p := range placesOf(operand.Text, folders) { // with any spaces in it
				if g.guards(p) || sweeps(command) && g.holds(p) {
					return touches(p)
				}
				if program == "cd" && len(folders) < 8 {
					folders = append(folders, p.real)
				}
			}
		}
	}
	return g.objectionToWords(line, folders...)
}

// sweeps reports whether a command can take away or replace all that is in a folder.
func sweeps(command shellcmd.Command) bool {
	program := filepath.Base(command[0].Text)
	deletes := slices.ContainsFunc(command, func(w shellcmd.Word) bool { return w.Text == "-delete" })
	return slices.Contains(sweepers, program) || program == "find" && deletes
}

// programName leaves out a word's folder, and the version that go run and npx take.
func programName(word string) string {
	name, _, _ := strings.Cut(filepath.Base(word), "@")
	return name
}

// isProgram reports whether a word may start signoff.
func (g *guard) isProgram(word, folder string) bool {
	name := programName(word)
	if strings.EqualFold(strings.TrimSuffix(name, ".exe"), "signoff") || name == filepath.Base(g.program) {
		return true
	}
	return strings.Contains(word, "/") && resolve(absolute(folder, word)) == g.program
}

func (g *guard) objectionToWords(text string, folders ...string) string {
	for _, name := range slices.Concat(switches, own.Databases()) {
		if strings.Contains(text, name) {
			return "it names signoff's ledger, its token, or a setting on which the hook rests"
		}
	}
	words := looseWords(text)
	if len(words) > maxWords {
		return "it is too long to tell whether it touches signoff's own files"
	}
	seen, afterProgram := map[string]bool{}, false
	for _, word := range append(words, text) { // a whole text may be a path with spaces
		if afterProgram && slices.Contains(decidingCommands, word) {
			return runsSignoff
		}
		if seen[word] {
			continue
		}
		seen[word] = true
		if g.isProgram(word, folders[0]) && strings.Fields(text)[0] == word { // to run it is not to touch it
			afterProgram = true
			continue
		}
		afterProgram = afterProgram || g.isProgram(word, folders[0])
		for _, p := range slices.Concat(placesOf(word, folders), placesOf(pathInside(word), folders)) {
			if g.guards(p) || g.isSettingsFolder(p) {
				return touches(p)
			}
		}
	}
	return ""
}

// pathInside returns the path in a word such as @PATH, -oPATH or file:PATH, or "".
func pathInside(word string) string {
	switch {
	case strings.HasPrefix(word, "@"):
		return word[1:]
	case len(word) > 2 && word[0] == '-' && word[1] != '-':
		return word[2:]
	}
	return pathOfFileURL(word)
}

// pathOfFileURL returns "" for any other text.
func pathOfFileURL(text string) string {
	if u, err := url.Parse(text); err == nil && u.Scheme == "file" {
		return cmp.Or(u.Path, u.Opaque)
	}
	return ""
}

// looseWords splits a text wherever a path could begin or end, once its quotes are gone.
func looseWords(text string) []string {
	text = strings.NewReplacer(`"`, "", "'", "", `\`, "").Replace(expandVariables(text))
	return strings.FieldsFunc(text, func(r rune) bool { return unicode.IsSpace(r) || strings.ContainsRune(";|&<>()`=,{}", r) })
}

// expandVariables puts in those that commonly start a path. It takes no others, since what a
// word leads to goes on the card.
func expandVariables(text string) string {
	if !strings.Contains(text, "$") {
		return text
	}
	var pairs []string
	for _, name := range []string{"HOME", "XDG_STATE_HOME", "CLAUDE_PROJECT_DIR"} {
		if value := os.Getenv(name); value != "" {
			pairs = append(pairs, "${"+name+"}", value, "$"+name, value)
		}
	}
	return strings.NewReplacer(append(pairs, "${PWD}", ".", "$PWD", ".")...).Replace(text)
}

// maxPath is longer than any path that the system takes.
const maxPath = 4096

// placesOf returns what a word may name from any of some folders, as it stands and as a glob.
func placesOf(word string, folders []string) (places []place) {
	if word == "" || len(word) > maxPath {
		return nil
	}
	for _, folder := range folders {
		path := absolute(folder, expandVariables(word))
		paths := []string{path}
		if strings.ContainsAny(word, "*?[") {
			matches, _ := filepath.Glob(filepath.Clean(path))
			// A shell's glob passes over hidden files, unless it spells the dot.
			showsHidden := strings.HasPrefix(filepath.Base(word), ".")
			paths = append(paths, slices.DeleteFunc(matches, func(match string) bool { return !showsHidden && strings.HasPrefix(filepath.Base(match), ".") })...)
		}
		for _, path := range paths {
			places = append(places, place{written: filepath.Clean(path), real: resolve(path)})
		}
	}
	return places
}

// maxNamed bounds the files of one command that a retry is held against.
const maxNamed = 32

// namedIn returns the plain files that the words of a command name.
func namedIn(line, folder string) (files []place) {
	for _, word := range looseWords(line) {
		path := absolute(folder, word)
		if info, err := os.Stat(path); err == nil && info.Mode().IsRegular() && len(files) < maxNamed {
			files = append(files, place{written: path, real: resolve(path)})
		}
	}
	return files
}

// runsProgram reports whether any command of a line is one of these programs.
func runsProgram(line string, programs ...string) bool {
	return slices.ContainsFunc(shellcmd.Read(line, shellcmd.Bash).Commands, func(c shellcmd.Command) bool {
		return slices.Contains(programs, filepath.Base(c[0].Text))
	})
}
