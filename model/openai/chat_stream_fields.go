package openai

import (
	"bytes"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/signoff-go/signoff/internal/provider"
)

var (
	// splitFields are the strings that arrive in fragments. Any other, such as
	// a role or a signature, arrives whole and may be repeated.
	splitFields = []string{"content", "refusal", "reasoning", "reasoning_content", "reasoning_text", "thinking", "text", "summary", "arguments"}
	// splitPieces are the types of list element that do.
	splitPieces = []string{"text", "thinking", "reasoning.text", "reasoning.summary"}
)

// maxMergeDepth keeps merging linear, since each level is decoded anew. A
// deeper value replaces the one before it.
const maxMergeDepth = 6

// A growing is a JSON value that arrives over many deltas.
type growing struct {
	whole jsontext.Value
	// text stays escaped, since a fragment can end inside a surrogate pair.
	text    []byte
	members map[string]*growing
	list    []*growing
}

func (g *growing) member(name string) *growing {
	if g.members[name] == nil {
		if g.members == nil {
			g.members = map[string]*growing{}
		}
		g.members[name] = &growing{}
	}
	return g.members[name]
}

// add takes the next value of the field with the given name.
func (g *growing) add(name string, value jsontext.Value, depth int) {
	switch kind := value.Kind(); {
	case unlessBlank(value) == nil:
		if g.whole == nil {
			g.whole = value
		}
	case kind == '"' && slices.Contains(splitFields, name):
		g.text = append(g.text, value[1:len(value)-1]...)
		if g.list != nil {
			g.textToPiece(depth)
		}
	case kind == '{' && depth < maxMergeDepth:
		var members map[string]jsontext.Value
		_ = provider.Decode(value, &members) // its chunk has been decoded
		for name, member := range members {
			g.member(name).add(name, member, depth+1)
		}
		g.whole = jsontext.Value("{}")
	case kind == '[' && depth < maxMergeDepth:
		var pieces []jsontext.Value
		_ = provider.Decode(value, &pieces)
		for _, piece := range pieces {
			g.textToPiece(depth)
			g.addPiece(piece, depth)
		}
		g.whole = jsontext.Value("[]")
	default:
		*g = growing{whole: value}
	}
}

// textToPiece serves Mistral, whose content is a list while the model thinks and
// a string otherwise.
func (g *growing) textToPiece(depth int) {
	if g.text != nil {
		g.addPiece(slices.Concat([]byte(`{"type":"text","text":"`), g.text, []byte(`"}`)), depth)
		g.text = nil
	}
}

func (g *growing) addPiece(piece jsontext.Value, depth int) {
	if len(g.list) == 0 || !g.list[len(g.list)-1].continuedBy(piece) {
		g.list = append(g.list, &growing{})
	}
	g.list[len(g.list)-1].add("", piece, depth+1)
}

// continuedBy reports whether a piece is more of the same block. The index alone
// cannot tell: OpenRouter may give every block the index 0.
func (g *growing) continuedBy(piece jsontext.Value) bool {
	var next map[string]jsontext.Value
	if provider.Decode(piece, &next) != nil || g.label("type") == nil || !slices.Contains(splitPieces, strings.Trim(string(next["type"]), `"`)) {
		return false
	}
	for _, name := range []string{"type", "index", "id"} {
		if own, other := g.label(name), unlessBlank(next[name]); own != nil && other != nil && !bytes.Equal(own, other) {
			return false
		}
	}
	return g.label("signature") == nil || unlessBlank(next["text"]) == nil
}

// label returns a whole member's JSON, or nil if it is absent or blank.
func (g *growing) label(name string) jsontext.Value {
	if m := g.members[name]; m != nil {
		return unlessBlank(m.whole)
	}
	return nil
}

func unlessBlank(value jsontext.Value) jsontext.Value {
	if string(value) == "null" || string(value) == `""` {
		return nil
	}
	return value
}

func (g *growing) value() any {
	switch {
	case g.list != nil:
		values := make([]any, len(g.list))
		for i, piece := range g.list {
			values[i] = piece.value()
		}
		return values
	case g.text != nil:
		return jsontext.Value(`"` + string(g.text) + `"`)
	case g.members != nil:
		return g.object()
	}
	return g.whole
}

func (g *growing) object() provider.Object {
	object := provider.Object{}
	for name, member := range g.members {
		object[name] = member.value()
	}
	return object
}
