package config

import (
	"errors"
	"fmt"
	"net/url"
	"slices"
	"strings"
)

// warn notes what is no mistake, but is unlikely to be meant.
func (l *loader) warn(err error) { l.file.warnings = append(l.file.warnings, l.file.locate(err)) }

// locate completes an error that starts with a line.
func (f *File) locate(err error) error { return fmt.Errorf("%s:%w", f.givenPath, err) }

// CheckNotEmpty returns an error if the file defines nothing. One with only an app can take
// calls over HTTP.
func (f *File) CheckNotEmpty() error {
	defined := len(f.agents) + len(f.tools) + len(f.servers) + len(f.rules) + len(f.budgets) + len(f.channels)
	switch {
	case defined > 0 || f.namesApp || f.hasHook:
		return nil
	case len(f.disabled) > 0:
		return fmt.Errorf("%s has only disabled servers; enable one", f.givenPath)
	}
	return fmt.Errorf("%s defines nothing; add agents, tools or MCP servers, or remove it and run `signoff init`", f.givenPath)
}

// Warnings returns what a person should know of a valid file, and of the servers that are connected.
func (f *File) Warnings() []error {
	warnings := slices.Clone(f.warnings)
	for _, s := range f.servers {
		if s.built != nil {
			for _, gap := range s.built.Gaps() {
				warnings = append(warnings, f.locate(s.at.errorf("%s", gap)))
			}
		}
		if len(s.missing) > 0 && !s.hosted && !f.hasAgentWith(s) { // for an agent's, see Missing
			warnings = append(warnings, s.missing.explain("the gateway"))
		}
	}
	return warnings
}

func (f *File) hasAgentWith(s *mcpServer) bool {
	return slices.ContainsFunc(f.agents, func(a *agent) bool {
		return slices.ContainsFunc(a.selections, func(chosen selection) bool { return chosen.mcpServer == s })
	})
}

// LeftOut returns an error that names each tool of a connected server that cannot be offered, and why.
func (f *File) LeftOut() error {
	var faults []error
	for _, s := range f.servers {
		if s.built == nil {
			continue
		}
		for _, fault := range s.built.LeftOut() {
			faults = append(faults, f.locate(s.at.errorf("%v", fault)))
		}
	}
	return errors.Join(faults...)
}

// listingError puts a failure to list a server's tools down to its line.
func (s *mcpServer) listingError(err error) error {
	// Cursor and others write no type for a server on the old transport.
	if u, _ := url.Parse(s.URL); u != nil && strings.HasSuffix(strings.TrimSuffix(u.Path, "/"), "/sse") {
		return s.at.errorf("%v; if it has only the old SSE transport, %s", err, insteadOfSSE)
	}
	return s.at.errorf("%v", err)
}
