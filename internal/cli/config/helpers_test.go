package config

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/signoff-go/signoff"
)

// project makes the current folder a new one that holds a signoff.yaml, a
// program, a plain file and a folder. It returns the folder's real path.
func project(t *testing.T, content string) string {
	t.Helper()
	dir, err := filepath.EvalSymlinks(t.TempDir())
	must(t, err)
	t.Chdir(dir)
	must(t, os.WriteFile("signoff.yaml", []byte(content), 0o600))
	must(t, os.WriteFile("refund.sh", []byte("#!/bin/sh\necho refunded \"$@\"\n"), 0o700))
	must(t, os.WriteFile("notes.txt", nil, 0o600))
	must(t, os.Mkdir("scratch", 0o700))
	return dir
}

func load(t *testing.T, content string) *File {
	t.Helper()
	project(t, content)
	f, err := Load("signoff.yaml")
	must(t, err)
	return f
}

func agentOf(t *testing.T, f *File, name string) *signoff.Agent {
	t.Helper()
	a, err := f.Agent(name)
	must(t, err)
	return a
}

// withTool is a file whose one agent has the one tool t, on line 3.
func withTool(body string) string {
	return "agents: {a: {model: test, tools: [t]}}\ntools:\n  t: " + body + "\n"
}

// output runs an agent on the test model, approves every call, and returns the
// model's report of the results.
func output(t *testing.T, a *signoff.Agent) string {
	t.Helper()
	var runner signoff.Runner
	run, err := runner.Run(t.Context(), a, "Go.")
	must(t, err)
	if run.Waiting() {
		run, err = runner.Resume(t.Context(), a, run, run.ApproveAll()...)
		must(t, err)
	}
	out, err := run.Output()
	must(t, err)
	return out
}

// setenv applies NAME=value, and unsets a bare NAME, for one test.
func setenv(t *testing.T, entries ...string) {
	t.Helper()
	for _, entry := range entries {
		name, value, set := strings.Cut(entry, "=")
		t.Setenv(name, value)
		if !set {
			must(t, os.Unsetenv(name))
		}
	}
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func equal[T comparable](t *testing.T, what string, got, want T) {
	t.Helper()
	if got != want {
		t.Errorf("%s:\n got %v\nwant %v", what, got, want)
	}
}

func message(err error) string {
	if err == nil {
		return ""
	}
	return err.Error()
}
