package config

import (
	"os"
	"strings"

	"github.com/signoff-go/signoff/internal/lazy"
)

var (
	// placeholder matches ${VAR}, ${env:VAR}, either with a :-default, and [dollar].
	placeholder = lazy.Regexp(`\$\{(?:\$|(env:)?([A-Za-z_][A-Za-z0-9_]*)(:-[^{}]*)?)\}`)
	// editorInput matches what an editor would ask its user for.
	editorInput   = lazy.Regexp(`\$\{input:([\w.-]+)\}`)
	notInVariable = lazy.Regexp(`\W`)
)

// dollar stands for a $ that starts nothing. The more usual $${VAR} is a $ and then a value.
const dollar = "${$}"

// A reference is one placeholder, with what it stands for.
type reference struct {
	// name is empty for [dollar].
	name                     string
	written, value, fallback string
	// explicit means that it is written ${env:VAR}.
	explicit bool
	// defaulted means that the variable is unset or empty, and value is the default.
	defaulted bool
}

func readReference(written string) reference {
	if written == dollar {
		return reference{written: written, value: "$", defaulted: true}
	}
	parts := placeholder().FindStringSubmatch(written)
	r := reference{name: parts[2], written: written, value: os.Getenv(parts[2]), explicit: parts[1] != ""}
	fallback, hasDefault := strings.CutPrefix(parts[3], ":-")
	r.fallback = fallback
	if hasDefault && r.value == "" {
		r.value, r.defaulted = fallback, true
	}
	return r
}

// referencesIn returns the placeholders of a text that name a variable.
func referencesIn(text string) (all []reference) {
	for _, written := range placeholder().FindAllString(text, -1) {
		if written != dollar {
			all = append(all, readReference(written))
		}
	}
	return all
}

// replaceReferences returns text with each placeholder replaced by what valueOf gives for it.
func replaceReferences(text string, valueOf func(reference) string) string {
	return placeholder().ReplaceAllStringFunc(text, func(written string) string { return valueOf(readReference(written)) })
}

// substitute replaces each placeholder in a scalar, and lists the variables for which no
// default stands in.
func (n *node) substitute() (value string, variables []string, err error) {
	if err := n.checkPlaceholders(); err != nil {
		return "", nil, err
	}
	value = replaceReferences(n.text, func(r reference) string {
		if !r.defaulted {
			variables = append(variables, r.name)
		}
		return r.value
	})
	return value, variables, nil
}

// checkPlaceholders refuses a ${ that starts no placeholder.
func (n *node) checkPlaceholders() error {
	if input := editorInput().FindStringSubmatch(n.text); input != nil {
		name := strings.ToUpper(notInVariable().ReplaceAllString(input[1], "_"))
		return n.errorf("signoff cannot ask for %s; write ${%s}, and set that variable", input[0], name)
	}
	if strings.Count(n.text, "${") != len(placeholder().FindAllString(n.text, -1)) {
		return n.errorf("%s has a ${ that names no variable; write ${NAME} or ${NAME:-default}, or %s{ for a plain ${", n.key, dollar)
	}
	return nil
}
