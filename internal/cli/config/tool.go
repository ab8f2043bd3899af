package config

import (
	"cmp"
	"encoding/json"
	"errors"
	"slices"
	"time"

	"github.com/signoff-go/signoff"
	"github.com/signoff-go/signoff/internal/lazy"
	"github.com/signoff-go/signoff/internal/spelling"
	"github.com/signoff-go/signoff/tool/shell"
)

// A tool is one entry under tools.
type tool struct {
	name        string
	at          *node
	kind        *toolKind
	description string
	approval    signoff.Approval
	timeout     time.Duration
	expires     time.Duration
	price       *price
	secretArgs  []string

	argv                 []string
	variables            variables
	schema               json.RawMessage
	idempotent, readOnly bool
	isShell              bool
	root                 string
	sandbox              *shell.Sandbox
	dedupePrefix         string
	wait, estimate       bool
	maxOutput            int
	agent                *agent

	missing missingVars
	built   *signoff.Tool
}

// A toolKind is a command, a builtin, an agent, or an external or a remote tool.
type toolKind struct {
	name string
	// requires and allows are the kind's keys, beside commonKeys.
	requires string
	allows   []string
	// keyName is the variable that holds the key of the tool's service.
	keyName   string
	neverAsks bool
	build     func(*loader, *tool) *signoff.Tool
}

var commonKeys = []string{"builtin", "description", "approval", "timeout", "expires", "cost", "secret_args"}

var externalKind = toolKind{name: "an external tool", requires: "external", allows: []string{"parameters", "read_only"}, build: func(_ *loader, t *tool) *signoff.Tool {
	built := signoff.NewRawExternalTool(t.name, "", t.schema, t.approval)
	built.ReadOnly = t.readOnly
	return built
}}

var toolName = lazy.Regexp(`^[a-zA-Z_][a-zA-Z0-9_-]{0,63}$`)

func (l *loader) readTool(n *node) error {
	if !toolName().MatchString(n.key) {
		return n.errorf("%q cannot name a tool; use up to 64 of a-z, A-Z, 0-9, _ and -, starting with a letter or _", n.key)
	}
	t := &tool{name: n.key, at: n, kind: &commandKind}
	var isExternal, isRemote bool
	err := n.read(keys{
		"description": into(&t.description, (*node).string),
		"approval":    into(&t.approval, approval),
		"timeout":     into(&t.timeout, (*node).duration),
		"expires":     into(&t.expires, (*node).duration),
		"command":     into(&t.argv, l.argv),
		"parameters":  into(&t.schema, schema),
		"env":         each(func(entry *node) error { return l.readEnv(entry, &t.variables, &t.missing, "the tool "+t.name) }),
		"inherit_env": into(&t.variables.inherit, inheritedNames),
		"secrets":     into(&t.variables.declared, secretNames),
		"idempotent":  into(&t.idempotent, (*node).bool),
		"read_only":   into(&t.readOnly, (*node).bool),
		"builtin":     into(&t.kind, builtin),
		"root":        into(&t.root, l.folder),
		"sandbox":     into(&t.sandbox, l.sandbox),
		"dedupe":      into(&t.dedupePrefix, dedupe),
		"wait":        into(&t.wait, (*node).bool),
		"max_output":  into(&t.maxOutput, outputLimit),
		"external":    into(&isExternal, (*node).bool),
		"agent":       into(new(string), (*node).word),
		"cost":        into(&t.price, readPrice),
		"estimate":    into(&t.estimate, (*node).bool),
		"secret_args": into(&t.secretArgs, names("[password, card.number]")),
		"remote":      into(&isRemote, (*node).bool),
		"shell":       into(&t.isShell, (*node).bool),
	})
	switch {
	case err != nil:
		return err
	case n.get("builtin") != nil:
	case n.get("agent") != nil:
		t.kind = &agentKind
	case isRemote:
		t.kind = &remoteKind
	case n.get("remote") != nil:
		return n.get("remote").errorf("remote can only be true; write that, or remove it")
	case isExternal:
		t.kind = &externalKind
		if n.get("approval") == nil {
			t.approval = signoff.NeverAsk
		}
	case n.get("external") != nil:
		return n.get("external").errorf("external can only be true; write that, or remove it")
	}
	if err := t.checkKeys(); err != nil {
		return err
	}
	if t.sandbox != nil && n.get("approval") == nil {
		t.approval = signoff.NeverAsk
	}
	if name := t.kind.keyName; name != "" {
		l.secrets.addOwn(trimmedEnv(name))
		if trimmedEnv(name) == "" {
			t.missing = append(t.missing, missingVar{name, "the tool " + t.name})
		}
	}
	l.file.tools = append(l.file.tools, t)
	return nil
}

// checkKeys checks that a tool has the keys that its kind requires, and no others.
func (t *tool) checkKeys() error {
	kind := t.kind
	if kind.requires != "" && t.at.get(kind.requires) == nil {
		if kind == &commandKind {
			return t.at.errorf("tool %q does nothing; give it a command, a builtin, an agent, external: true or remote: true", t.name)
		}
		return t.at.errorf("%s needs a %s; add one to tool %q", kind.name, kind.requires, t.name)
	}
	for _, entry := range t.at.children {
		if entry.key != kind.requires && !slices.Contains(commonKeys, entry.key) && !slices.Contains(kind.allows, entry.key) {
			return entry.errorf("%s does not apply to %s; remove it", entry.key, kind.name)
		}
	}
	switch {
	case kind == &agentKind:
		return t.at.refuseKeys(kind.name, "timeout", "cost")
	case kind == &externalKind, kind == &remoteKind:
		return t.at.refuseKeys(kind.name, "timeout")
	case t.estimate:
		return t.at.refuseKeys("a tool whose service gives its estimate", "cost")
	}
	if kind.neverAsks {
		if n := t.at.get("approval"); n != nil && t.approval == signoff.AlwaysAsk {
			return n.errorf("%s only reads, and cannot ask for approval; remove approval", kind.name)
		}
		t.approval = signoff.NeverAsk
	}
	return nil
}

func approval(n *node) (signoff.Approval, error) {
	const wayOut = "write always or never"
	switch {
	case n.kind != text:
		return signoff.AlwaysAsk, n.wrongKind("a word", wayOut)
	case n.text == "always":
		return signoff.AlwaysAsk, nil
	case n.text == "never":
		return signoff.NeverAsk, nil
	}
	return signoff.AlwaysAsk, n.errorf("approval cannot be %q; %s%s", n.text, spelling.Guess(n.text, []string{"always", "never"}), wayOut)
}

func (l *loader) buildTool(t *tool) (err error) {
	if err := t.variables.check(t.at); err != nil {
		return err
	}
	if t.kind == &agentKind {
		if t.agent, err = l.agentAt(t.at.get("agent")); err != nil {
			return err
		}
	}
	built, err := t.price.applyTo(t.kind.build(l, t))
	if err != nil {
		return err
	}
	built.Name, built.SecretArgs = t.name, t.secretArgs
	built.Description = cmp.Or(t.description, built.Description)
	built.Timeout = cmp.Or(t.timeout, built.Timeout)
	built.Expires = cmp.Or(t.expires, built.Expires)
	t.built = built
	if err := (&signoff.Agent{Tools: []*signoff.Tool{built}}).Check(); err != nil && t.agent == nil {
		return t.at.errorf("%v; correct tool %q", errors.Unwrap(err), t.name)
	}
	return nil
}

func toolNames(tools []*tool) []string { return collect(tools, func(t *tool) string { return t.name }) }

func (t *tool) summary() ToolSummary {
	lacksSandbox := t.sandbox != nil && shell.CheckSandbox(t.built) != nil
	return ToolSummary{Name: t.name, Asks: t.approval == signoff.AlwaysAsk || lacksSandbox}
}
