//go:build unix

package hook

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"strings"
	"testing"
	"time"
)

func (b *bench) read(path string) string {
	data, err := os.ReadFile(path)
	b.must(err)
	return string(data)
}

func (b *bench) install(a *Agent, path string, in Installation) bool {
	b.Helper()
	changed, err := a.Install(path, in)
	b.must(err)
	return changed
}

func TestInstallKeepsAllElse(t *testing.T) {
	in := Installation{Program: "/opt/my tools/signoff", Hold: time.Minute}
	for name, before := range map[string]string{
		"no hooks": "{\n  \"z\": 1,\n  \"a\": [1,2] // why\n}\n",
		"others'": `{
	// mine
	"hooks": {
		"BeforeTool": [ /* first */
			{"matcher": "Bash", "hooks": [{"type": "command", "command": "lint"}]} // keep
		],
		"Stop": []
	},
	"big": 12345678901234567890
}`,
	} {
		t.Run(name, func(t *testing.T) {
			b := newBench(t, "")
			b.put("dotfiles.json", before)
			b.link("settings.json", "dotfiles.json")
			path := b.project + "/settings.json"
			b.must(os.Chmod(path, 0o640))
			b.equal("first", b.install(gemini, path, in), true)
			b.equal("second", b.install(gemini, path, in), false)
			b.equal("with another hold", b.install(gemini, path, Installation{Program: in.Program}), true)
			b.equal("commands", strings.Count(b.read(b.project+"/dotfiles.json"), "'/opt/my tools/signoff' hook gemini --hold 0s"), 2)
			for _, want := range []bool{true, false} {
				changed, err := gemini.Uninstall(path)
				b.must(err)
				b.equal("removed", changed, want)
			}
			b.equal("afterwards", b.read(path), before)
			info, err := os.Stat(path)
			b.must(err)
			b.equal("mode", info.Mode(), os.FileMode(0o640))
		})
	}
}

func TestInstallReplacesAHookThatWasWrittenByHand(t *testing.T) {
	b := newBench(t, "")
	path := b.home + "/.claude/settings.json"
	b.put(path, `{"hooks": {"PreToolUse": [{"matcher": "Bash", "hooks": [{"command": "lint"} , {"command": "signoff hook claude"}]}]}}`)
	b.install(claude, path, Installation{Program: "/bin/signoff"})
	entries := claude.entries("")
	if after := b.read(path); !json.Valid([]byte(after)) || !strings.Contains(after, `"lint"`) || len(entries) != 1 || !entries[0].takesEveryTool() {
		t.Errorf("got %s", after)
	}
}

func TestInstallLeavesBadSettingsAlone(t *testing.T) {
	b := newBench(t, "")
	for _, bad := range []string{`{"a": `, `[]`, `{"hooks": []}`, `{"hooks": {"PostToolUse": {}}}`} {
		b.put("settings.json", bad)
		if _, err := claude.Install(b.project+"/settings.json", Installation{Program: "/bin/signoff"}); err == nil || b.read(b.project+"/settings.json") != bad {
			t.Errorf("%s: got %v", bad, err)
		}
	}
}

func TestTheInstalledCommandBlocksIfSignoffFails(t *testing.T) {
	b := newBench(t, "")
	b.put("killed/signoff", "#!/bin/sh\nkill -9 $$")
	b.must(os.Chmod(b.project+"/killed/signoff", 0o700))
	for _, a := range agents {
		for _, program := range []string{"/missing/signoff", "/killed/signoff"} {
			path, err := a.SettingsFile("")
			b.must(err)
			b.install(a, path, Installation{Program: b.project + program, Hold: time.Minute})
			b.equal("strict JSON", json.Valid([]byte(b.read(path))), true)
			hook := a.entries("")[0].hook
			_, err = exec.Command("sh", "-c", hook.text("command")).Output()
			if exit, ok := errors.AsType[*exec.ExitError](err); !ok || exit.ExitCode() != statusBlock || len(exit.Stderr) == 0 {
				t.Errorf("%s, %s: got %v", a.Name, program, err)
			}
			b.equal("timeout", string(hook["timeout"]), map[bool]string{true: "120000", false: "120"}[a == gemini])
		}
	}
	b.contains("Cursor", b.read(b.home+"/.cursor/hooks.json"), `"failClosed": true`)
	b.contains("Cursor", b.read(b.home+"/.cursor/hooks.json"), `"version": 1`)
}

func TestCheck(t *testing.T) {
	const trust = "[hooks.state.\"HOME/.codex/hooks.json:pre_tool_use:0:0\"]\ntrusted_hash = \"sha256:00\"\n"
	const byHand = `{"hooks": {"BeforeTool": [{"matcher": "write_file", "hooks": [{"command": "/none/signoff hook gemini --hold 5m"}]}]}}`
	for _, c := range []struct {
		agent         *Agent
		file, content string
		want          string
	}{
		{claude, ".claude/settings.json", `{"disableAllHooks": false}`, ""},
		{claude, ".claude/settings.local.json", `{"disableAllHooks": true}`, "under disableAllHooks"},
		{codex, "~/.codex/config.toml", trust, ""},
		{codex, "~/.codex/config.toml", "", "does not trust"},
		{codex, "~/.codex/config.toml", trust + "enabled = false", "does not trust"},
		{codex, ".codex/config.toml", "[features]\nhooks = false # off", "under features.hooks"},
		{codex, ".codex/config.toml", "features = { apps = true, hooks = false }", "under features.hooks"},
		{gemini, ".gemini/settings.json", `{"hooksConfig": {"enabled": false}} // off`, "under hooksConfig.enabled"},
		{gemini, ".gemini/settings.json", `{"hooksConfig": {"disabled": [COMMAND]}}`, "under hooksConfig.disabled"},
		{gemini, ".gemini/settings.json", byHand, "fires only for"},
		{gemini, ".gemini/settings.json", byHand, "is missing"},
		{gemini, ".gemini/settings.json", byHand, "missing or crashed"},
		{gemini, ".gemini/settings.json", byHand, "may give up"},
	} {
		b := newBench(t, "")
		path, err := c.agent.SettingsFile("")
		b.must(err)
		b.install(c.agent, path, Installation{Program: "/bin/sh", Hold: time.Hour})
		b.put(c.file, strings.NewReplacer("HOME", b.home, "COMMAND", string(c.agent.entries("")[0].hook["command"])).Replace(c.content))
		warnings, installed := Check(b.project)
		if !installed || !strings.Contains(fmt.Sprint(warnings), c.want) || c.want == "" && warnings != nil {
			t.Errorf("%s with %s: got %v, want %q", c.file, c.content, warnings, c.want)
		}
	}
}
