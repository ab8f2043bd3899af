package hook

import (
	"bufio"
	"crypto/rand"
	"errors"
	"io"
	"maps"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/signoff-go/signoff/internal/hooktool"
	"github.com/signoff-go/signoff/internal/lazy"
)

var codex = &Agent{
	Name: "codex", title: "Codex",
	events: []eventType{{"PreToolUse", before}, {"PermissionRequest", prompting}, {"PostToolUse", after}},
	tools: map[string]mapping{
		"apply_patch": {hooktool.Patch, names{"command": "patch"}, nil},
		"view_image":  {hooktool.Read, same("path"), []string{"detail"}},
	},
	translate: func(e *event) (*draft, error) {
		if e.Tool == "Bash" {
			return codexCommand(e)
		}
		return prefixedMCPCall(e), nil
	},
	bookkeeping: []string{"update_plan", "request_user_input", "tool_search", "get_goal"},
	project:     codexProject,
	answer:      answerCodex,
	outcome:     codexOutcome,
	settings: settings{
		folder: ".codex", folderVariable: "CODEX_HOME", file: "hooks.json", others: []string{codexConfig},
		managed: []string{"/etc/codex/requirements.toml", "/etc/codex/" + codexConfig},
		unit:    time.Second, defaultTimeout: 10 * time.Minute,
		extras: []member{{"statusMessage", waitingMessage}},
		needs:  "Codex skips a hook in silence until you trust it: start codex, and trust signoff's under /hooks. Do so again after each install.",
	},
}

const codexConfig = "config.toml"

var (
	// Codex itself applies a patch that comes as a command, and has a program for it on the PATH too.
	runsPatch  = lazy.Regexp(`\bapply_?patch\b`)
	patchAlone = lazy.Regexp(`(?s)^\s*apply_?patch +<< *(\w+|'\w+'|"\w+")\n(.*\n)(\w+)\s*$`)
)

// codexCommand reads a command, which may be a patch.
func codexCommand(e *event) (*draft, error) {
	input := e.Input
	command := input.text("command")
	body, isPatch := patchIn(command)
	if !isPatch {
		if runsPatch().MatchString(command) && strings.Contains(command, "*** Begin Patch") || runsProgram(command, "apply_patch", "applypatch") {
			return nil, errors.New("signoff cannot tell which files a patch inside a longer command changes; send the patch alone, with the apply_patch tool")
		}
		return mapping{hooktool.Shell, same("command"), nil}.draft(input), nil
	}
	if codexProject(e) == "" { // rules on paths would then start from a folder that the model chose
		return nil, errors.New("signoff cannot tell where this session's project is; send the patch with the apply_patch tool")
	}
	bare := maps.Clone(input)
	bare.set("command", body)
	d := mapping{hooktool.Patch, names{"command": "patch"}, nil}.draft(bare)
	d.restore = func(args object) object {
		edited, end := maps.Clone(input), rand.Text()
		edited.set("command", "apply_patch <<'"+end+"'\n"+strings.TrimSuffix(args.text("patch"), "\n")+"\n"+end)
		return edited
	}
	return d, nil
}

// patchIn returns the patch of a command that does nothing but apply one from a here-document.
func patchIn(command string) (patch string, found bool) {
	m := patchAlone().FindStringSubmatch(command)
	if m == nil {
		return "", false
	}
	opening, body, end := m[1], m[2], m[3]
	endsEarly := slices.Contains(strings.Split(body, "\n"), end)
	expands := opening == end && strings.ContainsAny(body, "$`\\")
	return body, strings.Trim(opening, `'"`) == end && !endsEarly && !expands
}

// codexProject reads the folder from the transcript's first line, since the event's is the model's choice.
func codexProject(e *event) string {
	file, err := os.Open(e.Transcript)
	if err != nil {
		return ""
	}
	defer file.Close()
	line, _ := bufio.NewReader(io.LimitReader(file, 1<<20)).ReadBytes('\n')
	return objectOf(objectOf(line)["payload"]).text("cwd")
}

// answerCodex says no more than it must: Codex runs the call if an answer has a key that it does
// not know, and takes "allow" only beside an edit.
func answerCodex(e *event, v verdict) any {
	if e.Name == "PermissionRequest" && v.approved {
		return specific(e, map[string]any{"decision": map[string]string{"behavior": "allow"}})
	}
	v.approved = false
	return answerClaude(e, v)
}

// codexOutcome goes by the event's coming at all, which it does not for a patch or an MCP call that
// failed. It does come for a command that failed, and gives no exit status.
func codexOutcome(e *event, tool string) outcome {
	if objectOf(e.Response).isTrue("isError") {
		return outcome{failure: failedText}
	}
	return outcome{succeeded: e.Tool != "Bash" && (tool == hooktool.Patch || strings.HasPrefix(e.Tool, "mcp__"))}
}

// tomlSettings returns the plain keys of a TOML file by their full dotted names, without quotes
// or spaces. That is enough to warn by, and nothing else rests on it.
func tomlSettings(text string) map[string]string {
	found, table := map[string]string{}, ""
	bare := strings.NewReplacer(`"`, "", "'", "", " ", "", "\t", "", "\r", "", "\n", "")
	for line := range strings.Lines(text) {
		line, _, _ = strings.Cut(bare.Replace(line), "#")
		if strings.HasPrefix(line, "[") {
			table = strings.Trim(line, "[]") + "."
			continue
		}
		key, value, _ := strings.Cut(line, "=")
		found[table+key] = value
		if inline, isTable := strings.CutPrefix(value, "{"); isTable {
			for pair := range strings.SplitSeq(strings.TrimSuffix(inline, "}"), ",") {
				inner, value, _ := strings.Cut(pair, "=")
				found[table+key+"."+inner] = value
			}
		}
	}
	return found
}

// codexBlocks returns the key of a config.toml or a requirements.toml that keeps the hook from firing, or "".
func codexBlocks(text string) string {
	found := tomlSettings(text)
	switch {
	case found["features.hooks"] == "false":
		return "features.hooks"
	case found["allow_managed_hooks_only"] == "true":
		return "allow_managed_hooks_only"
	}
	return ""
}

// codexTrusts reports whether a user's config.toml trusts, and has not turned off, a hook of a file
// that runs before a call. Whether that is for the hook as it now stands, only Codex can tell.
func codexTrusts(config, hooksFile string, at position) bool {
	found := tomlSettings(config)
	key := "hooks.state." + strings.ReplaceAll(hooksFile, " ", "") + ":pre_tool_use:" + at.String()
	return found[key+".trusted_hash"] != "" && found[key+".enabled"] != "false"
}
