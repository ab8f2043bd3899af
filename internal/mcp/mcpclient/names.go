package mcpclient

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/signoff-go/signoff/internal/mcp/mcpname"
	"github.com/signoff-go/signoff/internal/spelling"
)

// match reports the names in c that no entry has.
func (c *Config) match(entries []entry) error {
	var faults []string
	for _, list := range []struct {
		field string
		names []string
	}{{"always", c.Always}, {"never", c.Never}, {"read-only", c.ReadOnly}} {
		for _, name := range list.names {
			if !slices.ContainsFunc(entries, func(e entry) bool { return e.name == name }) {
				faults = append(faults, fmt.Sprintf("the %s list names %q, which is none of its tools (%s)", list.field, name, c.suggest(name, entries)))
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
		if mcpname.Of(c.Label, e.name) == name {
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
