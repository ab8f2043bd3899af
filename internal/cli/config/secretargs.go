package config

import (
	"bytes"
	"slices"

	"github.com/signoff-go/signoff"
)

// MayHaveSecretArgs reports whether a tool of the file, or of a server that is connected,
// may have a secret argument.
func (f *File) MayHaveSecretArgs() bool {
	var all []*signoff.Tool
	for _, t := range f.tools {
		all = append(all, t.built)
	}
	for _, s := range f.servers {
		all = append(all, s.listed...)
	}
	return slices.ContainsFunc(all, func(t *signoff.Tool) bool {
		return t != nil && (len(t.SecretArgs) > 0 || bytes.Contains(t.Schema(), []byte(`"writeOnly"`)))
	})
}
