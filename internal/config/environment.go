package config

import (
	"fmt"
	"os"
	"regexp"
	"slices"
	"strings"
)

var (
	variableName = regexp.MustCompile(`^[A-Za-z_][A-Za-z0-9_]*$`)
	reference    = regexp.MustCompile(`\$\{([A-Za-z_][A-Za-z0-9_]*)\}`)
)

// substitute replaces each ${VAR} in a scalar, and lists the variables.
func (n *node) substitute() (value string, variables []string, err error) {
	value = reference.ReplaceAllStringFunc(n.text, func(match string) string {
		name := match[len("${") : len(match)-len("}")]
		variables = append(variables, name)
		return os.Getenv(name)
	})
	if strings.Count(n.text, "${") != len(variables) {
		return "", nil, n.errorf("%s has a ${ that names no variable; write it like ${NAME}, with no default", n.key)
	}
	return value, variables, nil
}

// variable returns the name of an environment variable. Its error does not
// repeat the text, which may be a key that was pasted in.
func (n *node) variable() (string, error) {
	name, err := n.word()
	if err == nil && !variableName.MatchString(name) {
		err = n.errorf("%s must name an environment variable; write it like MY_KEY, with no $, and keep the key itself out of the file", n.key)
	}
	return name, err
}

// setting returns a variable that is of no use when blank: a key or a URL.
func setting(name string) string { return strings.TrimSpace(os.Getenv(name)) }

// A lack is an environment variable that is needed and not set.
type lack struct{ variable, neededBy string }

type lacks []lack

// explain returns nil if nothing lacks.
func (all lacks) explain(agent string) error {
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
		return fmt.Errorf("agent %q needs %s; set it in the environment", agent, parts[0])
	}
	return fmt.Errorf("agent %q needs %s; set them in the environment", agent, strings.Join(parts, ", "))
}
