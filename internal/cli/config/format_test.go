package config

import (
	"fmt"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"
)

func TestSpellingsOfOneFile(t *testing.T) {
	const clean = `agents:
  café:
    model: test
    instructions: |
      Répondez.
      Merci.
    tools: [a, b]
tools:
  a: {command: [cat], timeout: 5s, approval: never}
  b: {command: [cat], timeout: 5s, approval: always}
`
	utf16 := func(order unicode.Endianness) string {
		encoded, err := unicode.UTF16(order, unicode.UseBOM).NewEncoder().String(clean)
		must(t, err)
		return encoded
	}
	agents, _, _ := strings.Cut(clean, "tools:\n")
	const first = "tools:\n  a: &a {command: &c [cat], timeout: 5s, approval: never}\n"
	for name, content := range map[string]string{
		"clean":             clean,
		"BOM":               "\ufeff" + clean,
		"CRLF":              strings.ReplaceAll(clean, "\n", "\r\n"),
		"UTF-16LE":          utf16(unicode.LittleEndian),
		"UTF-16BE":          utf16(unicode.BigEndian),
		"markers":           "---\n" + clean + "---\n",
		"alias":             agents + first + "  b: {command: *c, timeout: 5s}",
		"merge, then own":   agents + first + "  b: {<<: *a, approval: always}",
		"own, then merge":   agents + first + "  b: {approval: always, <<: *a}",
		"first merge holds": agents + first + "  b: {<<: [{approval: always}, *a]}",
		"JSON with tabs": "{\n\t" + `"agents": {"caf\u00e9": {"model": "test", "instructions": "Répondez.\nMerci.\n", "tools": ["a", "b"]}},` +
			"\n\t\"tools\": {\n\t\t" + `"a":{"command":["cat"],"timeout":"5s","approval":"never"},"b":{"command":["cat"],"timeout":"5s"}` + "\n\t}\n}",
	} {
		t.Run(name, func(t *testing.T) {
			f := load(t, content)
			a := agentOf(t, f, "")
			equal(t, "agent", fmt.Sprintf("%s %q %v %v", a.Name, a.Instructions, f.Describe(""), a.Tools[1].Timeout),
				`café "Répondez.\nMerci.\n" {test [{a false} {b true}]} 5s`)
		})
	}
}
