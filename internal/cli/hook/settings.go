package hook

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/tailscale/hujson"
)

// settings says where an agent keeps its hooks, and how it writes them.
type settings struct {
	// folder is below the user's home, and below a project. The variables, if set, move the user's:
	// one names the folder itself, and the other the home that it is in.
	folder, folderVariable, homeVariable string
	// file holds the hooks. In a project, projectFile does if the agent has one that is not shared.
	file, projectFile string
	// others are the folder's further files that can turn hooks off, and managed an administrator's.
	others, managed []string

	// unit is that of timeouts. The defaultTimeout is 0 if it is not known.
	unit, defaultTimeout time.Duration
	// flat means that an event lists its hooks directly, and not in groups.
	flat bool
	// takesComments means that the agent reads more than strict JSON.
	takesComments bool
	// extras go in the hook that runs before a call.
	extras []member
	// blocks, if set, returns the key of a file in JSON that keeps these commands from running, or "".
	blocks func(content object, commands []string) string
	// needs says what is left to the user after an install.
	needs string
}

// A member is one of an object whose order matters.
type member struct {
	key   string
	value any
}

const waitingMessage = "Checking with signoff, where this call may wait for approval"

func (s settings) userFolder() (string, error) {
	if folder := os.Getenv(s.folderVariable); folder != "" {
		return filepath.Abs(folder)
	}
	home, err := os.UserHomeDir()
	if moved := os.Getenv(s.homeVariable); moved != "" {
		home, err = filepath.Abs(moved)
	}
	return filepath.Join(home, s.folder), err
}

// folders returns the user's, and that of a project unless it is "".
func (s settings) folders(project string) (folders []string) {
	if user, err := s.userFolder(); err == nil {
		folders = append(folders, user)
	}
	if inProject := filepath.Join(project, s.folder); project != "" && !slices.Contains(folders, inProject) {
		folders = append(folders, inProject)
	}
	return folders
}

// names lists the files of a folder that bear on hooks.
func (s settings) names() []string {
	names := append([]string{s.file}, s.others...)
	if s.projectFile != "" {
		names = append(names, s.projectFile)
	}
	return names
}

// files lists all that may bear on hooks in a project.
func (s settings) files(project string) (paths []string) {
	for _, folder := range s.folders(project) {
		for _, name := range s.names() {
			paths = append(paths, filepath.Join(folder, name))
		}
	}
	return append(paths, s.managed...)
}

// SettingsFile returns the file that is to hold the hook for a project or, if that is "", for the user.
func (a *Agent) SettingsFile(project string) (string, error) {
	s := a.settings
	if project != "" {
		return filepath.Join(project, s.folder, cmp.Or(s.projectFile, s.file)), nil
	}
	folder, err := s.userFolder()
	return filepath.Join(folder, s.file), err
}

// Needs says what the user has yet to do after an install.
func (a *Agent) Needs() string { return a.settings.needs }

// readSettings parses a file that may have comments. One that is absent or blank is an empty object.
func readSettings(path string) (hujson.Value, error) {
	data, err := os.ReadFile(path)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return hujson.Value{}, err
	}
	if strings.TrimSpace(string(data)) == "" {
		data = []byte("{}\n")
	}
	root, err := hujson.Parse(data)
	if err != nil { // it may end in a comment, whose line must end
		root, err = hujson.Parse(append(data, '\n'))
	}
	if _, isObject := root.Value.(*hujson.Object); err != nil || !isObject {
		return root, fmt.Errorf("%s is not valid: %w; mend it first", path, cmp.Or(err, errors.New("it is not a JSON object")))
	}
	return root, nil
}

// checkStrict returns an error if the agent may pass over a whole file of settings, and its hooks.
func (a *Agent) checkStrict(root hujson.Value) error {
	if a.settings.takesComments || root.IsStandard() {
		return nil
	}
	return fmt.Errorf("it has a comment or a trailing comma, so %s may ignore it, and run calls without the hook; make it strict JSON", a.title)
}

func plain(value hujson.Value) object {
	value = value.Clone()
	value.Standardize()
	return objectOf(value.Pack())
}

// isOurs reports whether a hook's command is signoff's for this agent, be it installed or written by hand.
func (a *Agent) isOurs(command string) bool {
	return strings.Contains(command, "signoff") && strings.Contains(command+" ", " hook "+a.Name+" ")
}

// A position is that of a hook under its event.
type position struct{ group, hook int }

func (p position) String() string { return fmt.Sprint(p.group, ":", p.hook) }

// An entry is a hook of signoff's that runs before a call.
type entry struct {
	file    string
	at      position
	hook    object
	matcher string
}

// entries returns those in all the files that bear on a project.
func (a *Agent) entries(project string) (found []entry) {
	for _, path := range a.settings.files(project) {
		root, err := readSettings(path)
		if err != nil {
			continue
		}
		var groups []object
		_ = json.Unmarshal(objectOf(plain(root)["hooks"])[a.events[0].name], &groups)
		for i, group := range groups {
			hooks := []object{group}
			if !a.settings.flat {
				hooks = nil
				_ = json.Unmarshal(group["hooks"], &hooks)
			}
			for j, hook := range hooks {
				if a.isOurs(hook.text("command")) {
					found = append(found, entry{path, position{i, j}, hook, group.text("matcher")})
				}
			}
		}
	}
	return found
}

func (e entry) takesEveryTool() bool { return e.matcher == "" || e.matcher == "*" || e.matcher == ".*" }

func (a *Agent) isInstalled(project string) bool {
	return slices.ContainsFunc(a.entries(project), entry.takesEveryTool)
}
