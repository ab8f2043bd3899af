package process

import (
	"errors"
	"fmt"
	"maps"
	"os"
	"path"
	"runtime"
	"slices"
	"strings"

	"github.com/signoff-go/signoff/internal/own"
	"github.com/signoff-go/signoff/internal/redact"
	"github.com/signoff-go/signoff/internal/source"
)

// A glob passes over these. A shell sets them anew for each command, so an approval that
// bound them would never hold in another terminal.
var shellState = []string{"PWD", "OLDPWD", "SHLVL", "_"}

// An Environment is what a tool's processes get: a small base, the variables that the tool
// inherits, and those that it sets. All but the base are fixed when it is made, so that the
// values that an approval binds are the ones that the process gets.
type Environment struct {
	set       map[string]string
	inherited map[string]string
	patterns  []string
	secrets   []string
}

// NewEnvironment takes KEY=value entries, the names or globs of variables to inherit, and
// the values that are declared secret. Mistakes in them are reported by [Environment.Check].
func NewEnvironment(env, inherit, secrets []string) *Environment {
	e := &Environment{
		set:       variables(env),
		inherited: map[string]string{},
		patterns:  slices.Clone(inherit),
		secrets:   slices.Clone(secrets),
	}
	for name, value := range ambient() {
		_, isSet := e.set[name]
		if !isSet && Matches(name, inherit...) && !slices.Contains(shellState, name) && !isOwn(name, value) {
			e.inherited[name] = value
		}
	}
	return e
}

// Check returns the first mistake among the names to inherit.
func (e *Environment) Check() error {
	for _, pattern := range e.patterns {
		if err := CheckInherited(pattern); err != nil {
			return err
		}
	}
	return nil
}

// CheckInherited returns an error if pattern is no name or glob, or names a variable that
// is never inherited.
func CheckInherited(pattern string) error {
	_, err := path.Match(pattern, "")
	switch {
	case err != nil || pattern == "" || strings.ContainsAny(pattern, "=$ "):
		// The text is not repeated, since it may be an entry with its value.
		return errors.New("an inherited variable must be a name or a glob; write it like KUBECONFIG or AWS_*")
	case IsGlob(pattern) || !isOwn(canonical(pattern), os.Getenv(pattern)):
		return nil
	case strings.HasPrefix(canonical(pattern), ownPrefix):
		return fmt.Errorf("%s is signoff's own, and no tool inherits it; remove it, and give the tool a credential of its own", pattern)
	}
	return fmt.Errorf("%s holds a key or the database that signoff itself uses, and no tool inherits those; "+
		"give the tool one of its own, or share it on purpose by setting it in env", pattern)
}

// IsGlob reports whether pattern can match more than one name.
func IsGlob(pattern string) bool { return strings.ContainsAny(pattern, "*?[") }

const ownPrefix = "SIGNOFF_"

// isOwn reports whether a variable leads to signoff's ledger, or holds one of its keys.
func isOwn(name, value string) bool {
	ownName := strings.HasPrefix(name, ownPrefix) || own.IsVariable(name)
	return ownName || own.IsDatabase(value) || redact.Redactor{}.Finds(value)
}

// Values returns the variables that the tool inherits or sets.
func (e *Environment) Values() map[string]string {
	all := maps.Clone(e.inherited)
	maps.Copy(all, e.set)
	return all
}

// Binding returns what an approval binds: every value but for the declared secrets.
func (e *Environment) Binding() source.Binding { return source.Bind(e.Values(), e.secrets) }

// Redactor hides the declared secrets, and what seems secret among the values and on the
// program's command line.
func (e *Environment) Redactor(argv []string) redact.Redactor {
	secrets := redact.New(e.secrets...)
	secrets.GuessArguments(argv)
	for name, value := range e.Values() {
		secrets.Guess(name, value)
	}
	return secrets
}

// Entries returns the whole environment of a process that starts in dir. The list is
// never nil, which os/exec would take for all of signoff's own.
func (e *Environment) Entries(dir string) ([]string, error) {
	// A key can become signoff's own after the tool was made, as when its model is made later.
	if err := e.Check(); err != nil {
		return nil, err
	}
	all := map[string]string{}
	for name, value := range ambient() {
		// What is inherited by name is bound, and so it must not be read anew.
		if isBase(name, value) && !Matches(name, e.patterns...) {
			all[name] = value
		}
	}
	if runtime.GOOS != "windows" {
		all["PWD"] = dir
	}
	for name, value := range e.inherited {
		if !isOwn(name, value) {
			all[name] = value
		}
	}
	maps.Copy(all, e.set)

	entries := make([]string, 0, len(all))
	for _, name := range slices.Sorted(maps.Keys(all)) {
		entries = append(entries, name+"="+all[name])
	}
	return entries, nil
}
