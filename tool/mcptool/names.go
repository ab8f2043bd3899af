package mcptool

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/signoff-go/signoff/internal/spelling"
)

const maxNameLength = 64

var (
	refused = regexp.MustCompile(`[^a-zA-Z0-9_-]`)
	marked  = regexp.MustCompile(`_x[0-9a-f]{8}$`)
)

// toolName returns a name that every provider takes. One that had to be changed
// is marked with a hash of the original, and so is one that only looks marked,
// so that no tool can take another's name.
func toolName(label, own string) string {
	name := label + "__" + own
	clean := refused.ReplaceAllString(name, "_")
	if clean == name && len(name) <= maxNameLength && !marked.MatchString(name) {
		return name
	}
	sum := sha256.Sum256([]byte(own))
	mark := fmt.Sprintf("_x%x", sum[:4])
	return clean[:min(len(clean), maxNameLength-len(mark))] + mark
}

// match reports the names in c that no entry has.
func (c *Config) match(entries []entry) error {
	var faults []string
	for _, list := range []struct {
		field string
		names []string
	}{{"Always", c.Always}, {"Never", c.Never}, {"ReadOnly", c.ReadOnly}} {
		for _, name := range list.names {
			if !slices.ContainsFunc(entries, func(e entry) bool { return e.name == name }) {
				faults = append(faults, fmt.Sprintf("%s names %q, which is none of its tools (%s)", list.field, name, c.suggest(name, entries)))
			}
		}
	}
	if len(faults) > 0 {
		return errors.New(strings.Join(faults, "; "))
	}
	return nil
}

// suggest names the tool that was probably meant, or else the first few.
func (c *Config) suggest(name string, entries []entry) string {
	const shown = 20
	var names []string
	for _, e := range entries {
		names = append(names, e.name)
		if toolName(c.Label, e.name) == name {
			return fmt.Sprintf("did you mean %q, the server's own name for it?", e.name)
		}
	}
	switch near := spelling.Guess(name, names); {
	case near != "":
		return strings.TrimSpace(near)
	case len(names) == 0:
		return "it has none"
	case len(names) > shown:
		return fmt.Sprintf("it has %.80q and %d more", names[:shown], len(names)-shown)
	}
	return fmt.Sprintf("it has %.80q", names)
}
