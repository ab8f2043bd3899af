//go:build unix

package manual_test

import (
	"encoding/json"
	"maps"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"go.yaml.in/yaml/v4"

	"github.com/signoff-go/signoff"
	"github.com/signoff-go/signoff/internal/cli/config"
	"github.com/signoff-go/signoff/internal/testkit/tooltest"
	"github.com/signoff-go/signoff/ledger"
	"github.com/signoff-go/signoff/tool/files"
)

// given is the rest of the file that a snippet of YAML is cut from.
const given = `
agents: {support: {model: test, tools: ["*"]}, buyer: {model: test}, billing: {model: test}, refunds: {model: test}}
tools: {refund: {command: [cat]}}`

// configure writes a signoff.yaml with the snippet in it, and what that names. The programs
// are only looked for, and never started.
func configure(t *testing.T, dir, text string) string {
	var file, part map[string]any
	check(yaml.Unmarshal([]byte(given), &file))
	check(yaml.Unmarshal([]byte(text), &part))
	for key, value := range part {
		if section, ok := file[key].(map[string]any); ok {
			maps.Copy(section, value.(map[string]any))
		} else {
			file[key] = value
		}
	}
	for _, program := range []string{"refund.sh", "connect.sh", "npx", "mcp-server-filesystem"} {
		check(os.WriteFile(filepath.Join(dir, program), []byte("#!/bin/sh\nexit 1\n"), 0o700))
	}
	t.Setenv("PATH", dir+":"+os.Getenv("PATH"))
	check(os.Mkdir(filepath.Join(dir, "scratch"), 0o700))
	path := filepath.Join(dir, "signoff.yaml")
	check(os.WriteFile(path, must(yaml.Marshal(file)), 0o600))
	return path
}

func TestEveryYAMLSnippetLoads(t *testing.T) {
	eachSnippet(t, "yaml", func(t *testing.T, page, text string) {
		if strings.HasSuffix(page, "recipes.md") {
			return // the command line's tests run each of its rows
		}
		if isWalkthrough(page) && fileName.MatchString(text) {
			return // a whole file, which is used
		}
		file, err := config.Load(configure(t, t.TempDir(), text))
		if err != nil {
			t.Fatalf("%s\n%v", text, err)
		}
		file.Close()
	})
}

func TestEveryJSONSnippetFitsItsType(t *testing.T) {
	eachSnippet(t, "json", func(t *testing.T, page, text string) {
		var client struct {
			Servers map[string]struct {
				Command, URL string
				Args         []string
				Headers      map[string]string
			} `json:"mcpServers"`
		}
		var webhook struct {
			Type, Timestamp, Text, URL string
			Data                       ledger.Call
		}
		decoder := json.NewDecoder(strings.NewReader(text))
		decoder.DisallowUnknownFields()
		if err := decoder.Decode(map[string]any{"cli.md": new(ledger.Run), "mcp.md": &client, "notifications.md": &webhook}[filepath.Base(page)]); err != nil {
			t.Fatalf("%s\n%v", text, err)
		}
		if args := client.Servers["signoff"].Args; args != nil {
			newShell(t).run("signoff " + strings.Join(args, " ") + " --help")
		}
	})
}

func TestThePatchApplies(t *testing.T) {
	eachSnippet(t, "diff", func(t *testing.T, _, text string) {
		dir := t.TempDir()
		check(os.WriteFile(dir+"/todo.txt", []byte("Buy milk\nCall Ann\n"), 0o600))
		tooltest.Approved(t, files.Patch(dir, signoff.AlwaysAsk), string(must(json.Marshal(files.PatchArgs{Patch: text}))))
		if got := read(dir+"/todo.txt") + read(dir+"/notes/new.txt"); got != "Buy milk\nCall Ann on Friday\nHello\n" {
			t.Errorf("the files hold %q", got)
		}
	})
}
