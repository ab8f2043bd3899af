// Package mcpname names the tools of MCP servers.
package mcpname

import (
	"crypto/sha256"
	"fmt"

	"github.com/signoff-go/signoff/internal/lazy"
)

const maxNameLength = 64

var (
	refused = lazy.Regexp(`[^a-zA-Z0-9_-]`)
	marked  = lazy.Regexp(`_x[0-9a-f]{8}$`)
)

// Of returns a name that every provider takes. One that had to be changed
// is marked with a hash of the original, and so is one that only looks marked,
// so that no tool can take another's name.
func Of(label, own string) string {
	name := label + "__" + own
	clean := refused().ReplaceAllString(name, "_")
	if clean == name && len(name) <= maxNameLength && !marked().MatchString(name) {
		return name
	}
	sum := sha256.Sum256([]byte(own))
	mark := fmt.Sprintf("_x%x", sum[:4])
	return clean[:min(len(clean), maxNameLength-len(mark))] + mark
}

// AgentPrefix and a server's label name the agent of the calls that the gateway takes for it.
const AgentPrefix = "mcp:"
