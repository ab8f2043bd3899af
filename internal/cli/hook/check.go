package hook

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/go-json-experiment/json"

	"github.com/signoff-go/signoff/internal/shellcmd"
)

// Check returns the settings under which an installed hook would not fire in a project, or would
// not block, and reports whether any agent has the hook.
func Check(project string) (warnings []error, installed bool) {
	for _, a := range agents {
		installed = installed || len(a.entries(project)) > 0
		warnings = append(warnings, a.Check(project)...)
	}
	return warnings, installed
}

// Check is the package's Check for one agent.
func (a *Agent) Check(project string) (warnings []error) {
	entries := a.entries(project)
	var commands []string
	for _, e := range entries {
		commands = append(commands, e.hook.text("command"))
		for _, fault := range a.faultsOf(e) {
			warnings = append(warnings, fmt.Errorf("%s: %s; run 'signoff hook install %s' again", e.file, fault, a.Name))
		}
		if root, err := readSettings(e.file); err == nil && a.checkStrict(root) != nil {
			warnings = append(warnings, fmt.Errorf("%s: %w", e.file, a.checkStrict(root)))
		}
		if a == codex && !isTrusted(e) {
			warnings = append(warnings, fmt.Errorf("%s: Codex does not trust the hook, and skips it in silence; start codex, and trust it under /hooks", e.file))
		}
	}
	if len(entries) == 0 {
		return nil
	}
	for _, path := range a.settings.files(project) {
		if key := a.blockIn(path, commands); key != "" {
			warnings = append(warnings, fmt.Errorf("%s: under %s, %s may run its calls without signoff's hook; remove that setting", path, key, a.title))
		}
	}
	return warnings
}

func (a *Agent) blockIn(path string, commands []string) string {
	if filepath.Ext(path) == ".toml" {
		text, _ := os.ReadFile(path)
		return codexBlocks(string(text))
	}
	root, err := readSettings(path)
	if err != nil || a.settings.blocks == nil {
		return ""
	}
	return a.settings.blocks(plain(root), commands)
}

func isTrusted(e entry) bool {
	folder, _ := codex.settings.userFolder()
	config, _ := os.ReadFile(filepath.Join(folder, codexConfig))
	return codexTrusts(string(config), e.file, e.at) || codexTrusts(string(config), resolve(e.file), e.at)
}

// faultsOf finds what an install would not have written.
func (a *Agent) faultsOf(e entry) (faults []string) {
	command := e.hook.text("command")
	if !e.takesEveryTool() {
		faults = append(faults, fmt.Sprintf("the hook fires only for the tools that match %q", e.matcher))
	}
	if !strings.Contains(command, "exit 2") {
		faults = append(faults, "a call would run if signoff were missing or crashed")
	}
	hold := DefaultHold
	if line := shellcmd.Read(command, shellcmd.Sh); len(line.Commands) > 0 {
		words := line.Commands[0]
		if _, err := exec.LookPath(words[0].Text); err != nil && !words[0].Unknown {
			faults = append(faults, fmt.Sprintf("the hook's program, %s, is missing", words[0].Text))
		}
		if i := slices.IndexFunc(words, func(w shellcmd.Word) bool { return w.Text == "--hold" }); i >= 0 && i+1 < len(words) {
			hold, _ = time.ParseDuration(words[i+1].Text)
		}
	}
	timeout := a.settings.defaultTimeout
	var units float64
	if json.Unmarshal(e.hook["timeout"], &units) == nil {
		timeout = time.Duration(units * float64(a.settings.unit))
	}
	if timeout <= hold+grace {
		faults = append(faults, fmt.Sprintf("%s may give up on the hook before it answers, and run the call", a.title))
	}
	return faults
}
