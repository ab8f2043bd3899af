package hook

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/signoff-go/signoff/internal/hooktool"
	"github.com/signoff-go/signoff/internal/own"
)

// A guard knows what an agent could use to get round the gate: signoff's file, ledger, state and
// program, and the settings that start the hook.
type guard struct {
	// files are where those really are, and existing describes the ones that are there.
	files    []string
	existing []fs.FileInfo
	ledgers  []fs.FileInfo
	// state is signoff's own folder, and folders are those that hold agents' settings.
	state   string
	folders []string
	program string
}

func newGuard(project string) *guard {
	g := new(guard)
	for _, path := range own.Files() {
		path = resolve(path)
		for _, suffix := range own.SideFiles {
			g.add(path + suffix)
		}
	}
	if db := own.Databases(); len(db) > 0 {
		for _, suffix := range own.SideFiles {
			path, _ := filepath.Abs(db[0])
			if info, err := os.Stat(resolve(path) + suffix); err == nil {
				g.ledgers = append(g.ledgers, info)
			}
		}
	}
	if state, err := own.StateDir(); err == nil {
		g.state = resolve(state)
	}
	if program, err := os.Executable(); err == nil {
		g.program = resolve(program)
		g.add(g.program)
	}
	for _, a := range agents {
		for _, folder := range a.settings.folders(project) {
			folder = resolve(folder)
			g.folders = append(g.folders, folder)
			for _, name := range a.settings.names() {
				g.add(filepath.Join(folder, name))
			}
		}
	}
	return g
}

// add takes a path with no link in it, except perhaps the last element.
func (g *guard) add(path string) {
	if _, err := os.Readlink(path); err == nil {
		path = resolve(path)
	}
	g.files = append(g.files, path)
	if info, err := os.Stat(path); err == nil {
		g.existing = append(g.existing, info)
	}
}

func isAmong(info fs.FileInfo, all []fs.FileInfo) bool {
	return slices.ContainsFunc(all, func(other fs.FileInfo) bool { return os.SameFile(info, other) })
}

func (g *guard) isLedger(info fs.FileInfo) bool { return isAmong(info, g.ledgers) }

// guards reports whether a file is one of the guard's, under any name.
func (g *guard) guards(file place) bool {
	if g.state != "" && isWithin(file.real, g.state) || hasGuardedName(file.written) || hasGuardedName(file.real) {
		return true
	}
	if slices.ContainsFunc(g.files, func(path string) bool { return strings.EqualFold(path, file.real) }) {
		return true
	}
	info, err := os.Stat(file.real)
	return err == nil && isAmong(info, g.existing)
}

// hasGuardedName reports whether a path is of settings that a later session, or a server, may load.
func hasGuardedName(path string) bool {
	name, folder := filepath.Base(path), filepath.Dir(path)
	isName := func(other string) bool { return strings.EqualFold(name, other) }
	return isName("signoff.yaml") || slices.ContainsFunc(agents, func(a *Agent) bool {
		isManaged := slices.ContainsFunc(a.settings.managed, func(file string) bool { return isWithin(path, filepath.Dir(file)) })
		return isManaged || strings.EqualFold(filepath.Base(folder), a.settings.folder) && slices.ContainsFunc(a.settings.names(), isName)
	})
}

// isSettingsFolder reports whether a place is where an agent's settings are, or would be.
func (g *guard) isSettingsFolder(p place) bool {
	hasName := func(a *Agent) bool { return strings.EqualFold(filepath.Base(p.written), a.settings.folder) }
	return slices.Contains(g.folders, p.real) || slices.ContainsFunc(agents, hasName)
}

// holds reports whether one of the guard's files is somewhere below a folder.
func (g *guard) holds(folder place) bool {
	return g.holdsState(folder) || slices.ContainsFunc(g.files, func(path string) bool {
		if !isWithin(path, folder.real) {
			return false
		}
		_, err := os.Lstat(path)
		return err == nil
	})
}

func (g *guard) holdsState(folder place) bool { return g.state != "" && isWithin(g.state, folder.real) }

func touches(p place) string {
	return fmt.Sprintf("it touches %.200s, on which signoff's own gate rests", p.written)
}

// objection returns why a call must ask, or "".
func (g *guard) objection(c *call) string {
	if c.tool == hooktool.Shell {
		return g.objectionToCommand(c.args.text("command"), c.folder.real)
	}
	for _, file := range c.files {
		readsState := c.tool == hooktool.Search && g.holdsState(file) // where the tokens are
		if g.guards(file) || readsState || c.tool == hooktool.Delete && g.holds(file) {
			return touches(file)
		}
	}
	if c.namesFiles() || c.tool == hooktool.Fetch && pathOfFileURL(c.args.text("url")) == "" {
		return ""
	}
	// Any text that another tool gets may be a path, or a command.
	for _, text := range textsIn(encode(c.args)) {
		if why := g.objectionToWords(text, c.folder.real); why != "" {
			return why
		}
	}
	return ""
}

func textsIn(value []byte) (texts []string) {
	decoder := jsontext.NewDecoder(strings.NewReader(string(value)))
	for {
		token, err := decoder.ReadToken()
		if err != nil {
			return texts
		}
		if token.Kind() == '"' {
			texts = append(texts, token.String())
		}
	}
}
