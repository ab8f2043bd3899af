// Package mcptest is a small MCP server for tests, over stdio or HTTP.
//
// A server's state is a folder, so that it outlives a process and can be changed
// during a pause. The server reads its [Spec] from mcp.json there at every
// request, and adds a line to calls.log for every call that it gets.
package mcptest

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// Announce names a tool that every server has, listed or not. A call of it sends
// the notification that the list of tools has changed.
const Announce = "announce"

// A Spec says how a server behaves. Without mcp.json, it has one tool, send.
type Spec struct {
	Tools []Tool `json:"tools"`
	// Cursors, if any, split the list into pages of one tool, each with the next
	// of these as its cursor. One that is asked for and unknown starts again.
	Cursors []string `json:"cursors,omitempty"`
	// Versions limits the versions of the protocol that are spoken.
	Versions []string `json:"versions,omitempty"`
}

// A Tool answers with its name and its arguments as they came, unless a field
// says otherwise. Nothing is checked, so it can be as wrong as a test needs.
type Tool struct {
	Name        string `json:"name"`
	Description string `json:"description,omitempty"`
	// Schema by default takes any object.
	Schema      json.RawMessage `json:"inputSchema,omitempty"`
	Annotations json.RawMessage `json:"annotations,omitempty"`

	// Result is the whole result of a call.
	Result json.RawMessage `json:"result,omitempty"`
	// Code makes the answer a JSON-RPC error.
	Code int64 `json:"code,omitempty"`
	// Status makes the answer an HTTP error, or a redirect to the same address.
	Status int `json:"status,omitempty"`
	// Seconds is how long a call takes.
	Seconds int `json:"seconds,omitempty"`
	// Dies ends the process, or breaks the HTTP connection, in place of an answer.
	Dies bool `json:"dies,omitempty"`
}

// Write sets the behaviour of the server in dir.
func Write(dir string, spec Spec) error {
	text, err := json.Marshal(spec)
	if err != nil {
		return err
	}
	draft := filepath.Join(dir, "mcp.json.new")
	if err := os.WriteFile(draft, text, 0o600); err != nil {
		return err
	}
	return os.Rename(draft, filepath.Join(dir, "mcp.json"))
}

// Calls returns the calls that the server in dir has got, as "NAME ARGUMENTS".
func Calls(dir string) []string {
	text, _ := os.ReadFile(filepath.Join(dir, "calls.log"))
	return strings.FieldsFunc(string(text), func(r rune) bool { return r == '\n' })
}

func read(dir string) (spec Spec, err error) {
	text, err := os.ReadFile(filepath.Join(dir, "mcp.json"))
	if errors.Is(err, fs.ErrNotExist) {
		return Spec{Tools: []Tool{{Name: "send", Description: "Send a message."}}}, nil
	}
	if err == nil {
		err = json.Unmarshal(text, &spec)
	}
	return spec, err
}

func (s Spec) find(name string) (Tool, bool) {
	if i := slices.IndexFunc(s.Tools, func(t Tool) bool { return t.Name == name }); i >= 0 {
		return s.Tools[i], true
	}
	return Tool{}, false
}

func record(dir, name string, args json.RawMessage) error {
	log, err := os.OpenFile(filepath.Join(dir, "calls.log"), os.O_APPEND|os.O_CREATE|os.O_WRONLY, 0o600)
	if err != nil {
		return err
	}
	_, err = fmt.Fprintf(log, "%s %s\n", name, args)
	return errors.Join(err, log.Close())
}
