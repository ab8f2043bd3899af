package config

// This file reads servers as MCP clients write them: Claude Desktop, Claude Code, Cursor,
// VS Code and their like. It rewrites each as an entry of mcp, or says why it cannot.

import (
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/signoff-go/signoff/internal/lazy"
)

// blockKeys are what clients keep their servers under.
var blockKeys = []string{"mcpServers", "servers"}

// clientSettings stand beside the servers in a client's file, and say nothing of them. One of
// the inputs is refused where it is used.
var clientSettings = []string{"$schema", "inputs", "globalShortcut", "preferences"}

// withoutClientSettings returns the top level of a file less a client's own settings, if it has servers.
func withoutClientSettings(root *node) *node {
	if root.get("mcpServers") == nil && root.get("servers") == nil && root.get("mcp") == nil {
		return root
	}
	return root.without(func(entry *node) bool { return slices.Contains(clientSettings, entry.key) })
}

// without returns a copy of a mapping, less some entries.
func (n *node) without(drop func(*node) bool) *node {
	rest := *n
	rest.children = slices.DeleteFunc(slices.Clone(n.children), drop)
	return &rest
}

// readServerOrBlock reads an entry of mcp, under which a whole block may have been pasted.
func (l *loader) readServerOrBlock(n *node) error {
	// A server that is itself named "servers" has a command or a url, which is no mapping.
	holdsServers := n.kind == mapping && !slices.ContainsFunc(n.children, func(entry *node) bool { return entry.kind != mapping })
	switch {
	case slices.Contains(blockKeys, n.key) && holdsServers:
		return forEach(n.children, l.readPastedServer)
	case n.key == "inputs" && n.kind == list:
		return nil
	}
	return l.readServer(n, l.dir)
}

func (l *loader) readPastedServer(n *node) error {
	if isDisabled(n) {
		return l.readServer(n, l.dir)
	}
	if err := refuseBareVariables(n); err != nil {
		return err
	}
	return l.readServer(n, l.workspace())
}

// workspace returns the project's folder, of which an editor's file is in a subfolder.
func (l *loader) workspace() string {
	if name := filepath.Base(l.dir); name == ".vscode" || name == ".cursor" {
		return filepath.Dir(l.dir)
	}
	return l.dir
}

// readServer reads a server in any spelling. Its program starts in dir, unless it has a cwd.
func (l *loader) readServer(written *node, dir string) error {
	label := labelFor(written.key)
	if isDisabled(written) {
		l.file.disabled = append(l.file.disabled, label)
		return nil
	}
	if twin := first(l.file.servers, func(s *mcpServer) bool { return s.Label == label }); twin != nil {
		return written.errorf("this server and the one on line %d would both be named %q; rename one", twin.at.line, label)
	}
	n, err := translateServer(written)
	if err != nil {
		return err
	}
	n.key = label
	if err := l.fillEditorVariables(n); err != nil {
		return err
	}
	if err := l.readMCP(n); err != nil {
		return err
	}
	return l.readProgram(l.file.servers[len(l.file.servers)-1], dir)
}

const maxLabelLength = 32

var notInLabel = lazy.Regexp(`[^a-zA-Z0-9]+`)

// labelFor returns a server's name in a form that can start the names of tools. Ledgers hold
// those names, so the form must not change.
func labelFor(name string) string {
	if serverLabel().MatchString(name) && len(name) <= maxLabelLength {
		return name
	}
	label := strings.Trim(notInLabel().ReplaceAllString(name, "-"), "-")
	mark := fmt.Sprintf("-%.3x", sha256.Sum256([]byte(name)))
	switch {
	case label == "":
		label = "mcp" + mark
	case !serverLabel().MatchString(label): // it starts with a digit
		label = "mcp-" + label
	}
	if len(label) > maxLabelLength {
		label = strings.TrimRight(label[:maxLabelLength-len(mark)], "-") + mark
	}
	return label
}

func isDisabled(server *node) bool {
	return server.get("disabled").is(true) || server.get("enabled").is(false)
}

// is reports whether n, which may be nil, is this boolean.
func (n *node) is(want bool) bool {
	if n == nil {
		return false
	}
	value, err := n.bool()
	return err == nil && value == want
}

// saysNothing reports whether a value is false, or an empty list or mapping.
func (n *node) saysNothing() bool { return n.is(false) || !n.scalar() && len(n.children) == 0 }

// translateServer returns a server with only the keys that are signoff's own, or unknown.
func translateServer(written *node) (*node, error) {
	if written.kind != mapping {
		return written, nil
	}
	n := &node{kind: mapping, key: written.key, line: written.line}
	var transports []*node
	for _, entry := range written.children {
		var err error
		switch entry.key {
		case "description", "gallery", "version", "dev": // for a client's own screens and debugger
		case "disabled", "enabled":
			_, err = entry.bool()
		case "type", "transport", "transportType":
			transports = append(transports, entry)
		case "url", "serverUrl", "httpUrl":
			if earlier := n.get("url"); earlier != nil {
				return nil, entry.errorf("the server already has an address, on line %d; keep one of the two", earlier.line)
			}
			entry.key = "url"
			n.children = append(n.children, entry)
		case "oauth":
			err = translateOAuth(entry)
			n.children = append(n.children, entry)
		case "args", "env", "headers":
			if entry.scalar() || len(entry.children) > 0 { // clients write them empty where they do not apply
				n.children = append(n.children, entry)
			}
		default:
			var known bool
			if known, err = refuseClientKey(labelFor(n.key), entry); !known {
				n.children = append(n.children, entry)
			}
		}
		if err != nil {
			return nil, err
		}
	}
	return n, forEach(transports, n.checkTransport)
}

// translateOAuth respells the keys of a server's oauth.
func translateOAuth(n *node) error {
	ownKeys := map[string]string{"clientId": "client_id", "clientSecret": "client_secret", "redirectUri": "redirect_url"}
	for _, entry := range n.children {
		own, isClients := ownKeys[entry.key]
		switch {
		case entry.key == "callbackPort" && entry.kind == number:
			return entry.errorf(`callbackPort is not supported; write the whole address that is registered, as in "redirect_url": "http://localhost:%s/callback"`, entry.text)
		case isClients && n.get(own) != nil:
			return entry.errorf("%s is the same as %s; keep one of the two", entry.key, own)
		case isClients:
			entry.key = own
		}
	}
	return nil
}

// refuseClientKey reports whether an entry is a client's setting that signoff does not take. It
// is a mistake unless it asks for nothing. The advice is JSON, which suits both kinds of file.
func refuseClientKey(label string, entry *node) (known bool, _ error) {
	var advice string
	switch entry.key {
	case "autoApprove", "alwaysAllow", "trust":
		approval := `"never"`
		if names, err := toolList(entry); err == nil {
			approval = `{"never": ` + jsonList(names) + "}"
		}
		advice = `does not turn approval off here; remove it, and to let those calls run unasked, write "approval": ` + approval
	case "disabledTools", "excludeTools":
		names := collect(entry.children, func(name *node) string { return label + "__" + name.text })
		advice = `is not supported; remove it, and write at the top level "rules": [{"tool": ` + jsonList(names) + `, "then": "deny"}]`
	case "tools", "includeTools":
		if slices.Equal(texts(entry.children), []string{"*"}) {
			return true, nil
		}
		// An empty list does ask for something: no tools.
		return true, entry.errorf(`%s is not supported in a server; remove it, and list the tools under an agent, as "%s__NAME", or deny the others in a rule`, entry.key, label)
	case "envFile":
		advice = `is not supported; load that file before signoff starts, and name the server's variables, as in "inherit_env": ["API_KEY"]`
	case "sandbox", "sandboxEnabled":
		advice = "is not supported, since signoff has no sandbox; remove it, and confine the server with its command, as docker run does"
	case "headersHelper":
		advice = `is not supported; write "headers": {"Authorization": "Bearer ${TOKEN}"}, and set that variable`
	case "auth":
		advice = `is not supported; write "oauth": {"client_id": "ID", "client_secret": "${CLIENT_SECRET}"}`
	case "timeout":
		if entry.kind != number {
			return false, nil
		}
		advice = fmt.Sprintf(`has no unit, and clients differ on it; write "%[1]sms" or "%[1]ss"`, entry.text)
	default:
		return false, nil
	}
	if entry.saysNothing() {
		return true, nil
	}
	return true, entry.errorf("%s %s", entry.key, advice)
}

func jsonList(items []string) string {
	return "[" + strings.Join(collect(items, jsonString), ", ") + "]"
}

const insteadOfSSE = `give the server's streamable HTTP address, which often ends in /mcp, with "type": "http", ` +
	`or bridge it with "command": "npx", "args": ["mcp-remote", "URL"]`

// checkTransport checks that a server's type agrees with its other keys, which decide.
func (n *node) checkTransport(transport *node) error {
	var needs string
	switch strings.ToLower(notInLabel().ReplaceAllString(transport.text, "")) {
	case "stdio", "local":
		needs = "command"
	case "http", "streamablehttp", "remote":
		needs = "url"
	case "sse":
		if n.get("hosted").is(true) { // it is then for the provider to speak
			return nil
		}
		return transport.errorf("the old SSE transport is not supported; %s", insteadOfSSE)
	default:
		return transport.errorf(`%s names no transport that signoff has; write "stdio" with a command, or "http" with a url`, transport.key)
	}
	if n.get(needs) == nil {
		return transport.errorf("a server with the %s %s needs a %s; add one, or correct the %[1]s", transport.key, transport.text, needs)
	}
	return nil
}

// expandedIn returns the scalars of a server in which variables are expanded.
func expandedIn(server *node) (scalars []*node) {
	for _, key := range []string{"command", "args", "cwd", "env", "url", "headers"} {
		if entry := server.get(key); entry != nil {
			scalars = append(append(scalars, entry), entry.children...)
		}
	}
	return scalars
}

var editorVariable = lazy.Regexp(`\$\{(workspaceFolder|workspaceRoot|workspaceFolderBasename|userHome|pathSeparator|/)\}`)

// fillEditorVariables writes out the variables that editors define.
func (l *loader) fillEditorVariables(server *node) error {
	home, homeErr := os.UserHomeDir()
	values := map[string]string{
		"${workspaceFolder}": l.workspace(), "${workspaceRoot}": l.workspace(), "${workspaceFolderBasename}": filepath.Base(l.workspace()),
		"${userHome}": home, "${pathSeparator}": string(filepath.Separator), "${/}": string(filepath.Separator),
	}
	for _, n := range expandedIn(server) {
		if homeErr != nil && strings.Contains(n.text, "${userHome}") {
			return n.errorf("${userHome} is not known, since %v; set that, or write the folder out", homeErr)
		}
		n.text = editorVariable().ReplaceAllStringFunc(n.text, func(name string) string {
			return strings.ReplaceAll(values[name], "${", dollar+"{")
		})
	}
	return nil
}

var bareVariable = lazy.Regexp(`^(Bearer |--[\w-]+=)?(\$[A-Z_][A-Z0-9_]*|%[A-Z_][A-Z0-9_]+%)$`)

// refuseBareVariables refuses a value such as $KEY, which some clients expand and others do not.
func refuseBareVariables(server *node) error {
	for _, n := range expandedIn(server) {
		if bareVariable().MatchString(n.text) {
			// The text is not repeated, since it may be a password.
			return n.errorf("this looks like a variable, but has no braces; write it like ${NAME}, or write a plain $ as %s", dollar)
		}
	}
	return nil
}

// refuseDisabled explains a name or a glob that matches no tool, if it is of a disabled server.
func (f *File) refuseDisabled(pattern *node) error {
	label, _, _ := strings.Cut(pattern.text, "__")
	if slices.Contains(f.disabled, label) {
		return pattern.errorf("the server %q is disabled; enable it, or remove %q", label, pattern.text)
	}
	return nil
}
