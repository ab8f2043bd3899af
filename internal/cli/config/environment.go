package config

import (
	"fmt"
	"net/url"
	"os"
	"slices"
	"strings"

	"github.com/signoff-go/signoff/internal/lazy"
	"github.com/signoff-go/signoff/internal/process"
)

var variableName = lazy.Regexp(`^[A-Za-z_][A-Za-z0-9_]*$`)

// variable returns the name of an environment variable. Its error does not
// repeat the text, which may be a key that was pasted in.
func (n *node) variable() (string, error) {
	name, err := n.word()
	if err == nil && !variableName().MatchString(name) {
		err = n.errorf("%s must name an environment variable; write it like MY_KEY, with no $, and keep the key itself out of the file", n.key)
	}
	return name, err
}

// trimmedEnv returns a variable that is of no use when blank: a key or a URL.
func trimmedEnv(name string) string { return strings.TrimSpace(os.Getenv(name)) }

// A missingVar is an environment variable that is needed and not set.
type missingVar struct{ variable, neededBy string }

type missingVars []missingVar

func (all missingVars) explainFor(agent string) error {
	return all.explain(fmt.Sprintf("agent %q", agent))
}

// explain returns an error that names the variables, or nil if there are none.
func (all missingVars) explain(who string) error {
	var seen, parts []string
	for _, l := range all {
		if !slices.Contains(seen, l.variable) {
			seen = append(seen, l.variable)
			parts = append(parts, fmt.Sprintf("%s (for %s)", l.variable, l.neededBy))
		}
	}
	switch len(parts) {
	case 0:
		return nil
	case 1:
		return fmt.Errorf("%s needs %s; set it in the environment", who, parts[0])
	}
	return fmt.Errorf("%s needs %s; set them in the environment", who, strings.Join(parts, ", "))
}

// value returns an entry of env or headers, as [node.substitute] does.
func (n *node) value() (value string, variables []string, err error) {
	if !n.scalar() || n.kind == null {
		return "", nil, n.wrongKind(text, `put a value in quotes, or "" for an empty one`)
	}
	return n.substitute()
}

// refuseLedgerAccess returns an error if n, whose text goes to a tool, refers to a variable
// with which that tool could decide its own calls.
func (n *node) refuseLedgerAccess() error {
	for _, r := range referencesIn(n.text) {
		if process.Matches(r.name, "SIGNOFF_TOKEN", "SIGNOFF_DB") {
			return n.errorf("${%s} is signoff's own, and would let a tool decide its own calls; "+
				"remove it from %s, and give the tool a credential of its own", r.name, n.key)
		}
	}
	return nil
}

// readEntry adds an entry of env or of headers to v.
func (v *variables) readEntry(n *node) (entry, error) {
	value, referenced, err := n.value()
	if err != nil {
		return entry{}, err
	}
	e := entry{name: n.key, written: n.text, value: value, referenced: referenced}
	v.entries = append(v.entries, e)
	return e, n.refuseLedgerAccess()
}

// readEnv adds an entry of env to v, and adds its unset variables to missing.
func (l *loader) readEnv(n *node, v *variables, missing *missingVars, user string) error {
	if !variableName().MatchString(n.key) {
		return n.errorf("this entry of env does not start with a variable's name; write it like NAME: value")
	}
	e, err := v.readEntry(n)
	if err != nil {
		return err
	}
	l.secrets.format1.addIfNamedSo(e.name, e.value)
	for _, name := range e.referenced {
		value, set := os.LookupEnv(name)
		if !set {
			*missing = append(*missing, missingVar{name, user})
		}
		l.secrets.format1.addIfNamedSo(name, value)
		l.secrets.format1.addIfNamedSo(name, e.value)
	}
	return nil
}

// address returns an http or https URL that is like the example, or adds its unset
// variables to missing. Its errors do not repeat the text, which may hold a key.
func (l *loader) address(n *node, example string, missing *missingVars, user string) (string, error) {
	if _, err := n.word(); err != nil {
		return "", err
	}
	address, variables, err := n.substitute()
	before := len(*missing)
	for _, name := range variables {
		l.secrets.guessed.Guess(name, trimmedEnv(name))
		l.secrets.format1.addIfNamedSo(name, trimmedEnv(name))
		if trimmedEnv(name) == "" {
			*missing = append(*missing, missingVar{name, user})
		}
	}
	if err != nil || len(*missing) > before {
		return "", err
	}
	address = strings.TrimSpace(address)
	if u, err := url.Parse(address); err == nil && u.Host != "" && (u.Scheme == "http" || u.Scheme == "https") {
		l.secrets.guessed.GuessURL(u)
		return address, nil
	}
	if len(variables) > 0 {
		return "", n.errorf("%s does not expand to an http or https URL; check %s", n.key, strings.Join(variables, ", "))
	}
	return "", n.errorf("%s is not an http or https URL; write it like %s", n.key, example)
}
