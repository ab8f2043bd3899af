package mcpclient

// This file is a stored format. Calls in ledgers of format 1 hold the Source that this code
// made, and their approvals stand only while it makes the same bytes. Do not change what it
// returns, and do not use it to decide what is secret.

import (
	"encoding/json"
	"net/url"
	"strings"

	"github.com/signoff-go/signoff/internal/process"
	"github.com/signoff-go/signoff/internal/source"
)

// format1SourceOf returns the Source of a server's tools. For a command, u is nil.
func format1SourceOf(c *Config, u *url.URL, secrets []string) string {
	prefix, spelled := "MCP server "+c.Label+": ", format1Spellings(secrets)
	if u == nil {
		return prefix + process.Format1Command(c.Command, c.Dir, c.Env, spelled)
	}
	shown := (&url.URL{Scheme: u.Scheme, Host: u.Host, Path: u.Path, RawPath: u.RawPath}).String()
	return prefix + source.Mark(source.Format1Hide(shown, spelled), source.Format1Address(u))
}

func format1Spellings(values []string) (all []string) {
	for _, value := range values {
		all = append(all, value, url.QueryEscape(value), (&url.URL{Path: value}).EscapedPath())
		for _, escapeHTML := range []bool{true, false} {
			var out strings.Builder
			encoder := json.NewEncoder(&out)
			encoder.SetEscapeHTML(escapeHTML)
			_ = encoder.Encode(value) // A string always encodes.
			all = append(all, out.String()[1:out.Len()-len("\"\n")])
		}
	}
	return all
}
