package openai

import (
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/signoff-go/signoff/internal/provider"
)

// streamedCalls sorts fragments into calls. OpenAI numbers its calls, but some
// vendors leave the index out or give every call the same one, and some repeat
// the id and the name on each fragment.
type streamedCalls struct {
	all     []*streamedCall
	byIndex map[int]*streamedCall
	byID    map[string]*streamedCall
}

type streamedCall struct {
	id     string
	name   []byte
	fields growing
	args   nesting
	// renamed means that its name came again after its arguments had ended.
	renamed bool
}

type callFragment struct {
	Index    *int           `json:"index"`
	ID       provider.Loose `json:"id"`
	Function invocation     `json:"function"`
}

func (s *streamedCalls) add(list jsontext.Value) error {
	var fragments []callFragment
	var fields []provider.Object
	if err := provider.Decode(list, &fragments); err != nil {
		return err
	}
	_ = provider.Decode(list, &fields)
	for i, f := range fragments {
		if f.ID != "" || f.Function != (invocation{}) || s.latest(f) != nil {
			s.owner(f).add(f, fields[i])
		}
	}
	return nil
}

// latest returns the call that a fragment seems to continue, or nil.
func (s *streamedCalls) latest(f callFragment) *streamedCall {
	named := s.byID[string(f.ID)]
	switch {
	case f.Index != nil:
		c := s.byIndex[*f.Index]
		if c == nil || c.id == string(f.ID) || named == nil {
			return c
		}
		return named
	case named != nil || s.all == nil:
		return named
	}
	return s.all[len(s.all)-1]
}

func (s *streamedCalls) owner(f callFragment) *streamedCall {
	c := s.latest(f)
	if c == nil || c.endsBefore(f) {
		next := &streamedCall{}
		if c != nil && c.renamed && f.ID == "" && f.Function.Name == "" {
			next.id, next.name = c.id, append(next.name, c.name...)
		}
		c, s.all = next, append(s.all, next)
	}
	if s.byID == nil {
		s.byID, s.byIndex = map[string]*streamedCall{}, map[int]*streamedCall{}
	}
	if f.Index != nil {
		s.byIndex[*f.Index] = c
	}
	if c.id == "" && f.ID != "" {
		c.id, s.byID[string(f.ID)] = string(f.ID), c
	}
	return c
}

// endsBefore reports whether a fragment begins another call.
func (c *streamedCall) endsBefore(f callFragment) bool {
	named := f.Function.Name != "" && c.name != nil
	switch {
	case f.ID != "" && c.id != "" && string(f.ID) != c.id:
		return named || c.args.ended()
	case named && f.Function.Name != string(c.name):
		return c.args.begun || f.Index == nil // or else it is the rest of the name
	}
	return (named || c.renamed) && c.args.ended() && strings.TrimSpace(string(f.Function.Arguments)) != ""
}

func (c *streamedCall) add(f callFragment, fields provider.Object) {
	if name := f.Function.Name; name != string(c.name) {
		c.name = append(c.name, name...)
	} else if name != "" && c.args.ended() {
		c.renamed = true
	}
	c.args.scan(string(f.Function.Arguments))
	for name, value := range provider.Member[map[string]jsontext.Value](fields, "function") {
		if name == "arguments" && value.Kind() != '"' {
			// Merged as an object, they would lose a duplicate key.
			value, _ = jsontext.AppendQuote(nil, f.Function.Arguments)
		}
		c.fields.member("function").member(name).add(name, value, 0)
	}
	for name, value := range fields {
		if name != "index" && name != "function" {
			c.fields.member(name).add(name, value.(jsontext.Value), 0)
		}
	}
}

func (s *streamedCalls) objects() []provider.Object {
	var calls []provider.Object
	for _, c := range s.all {
		call, function := c.fields.object(), c.fields.member("function").object()
		function["name"], call["id"], call["function"] = string(c.name), c.id, function
		if call["type"] == nil {
			call["type"] = "function"
		}
		calls = append(calls, call)
	}
	return calls
}

// nesting follows the brackets of JSON that arrives in fragments.
type nesting struct {
	depth                  int
	begun, quoted, escaped bool
}

func (n *nesting) ended() bool { return n.begun && n.depth == 0 }

func (n *nesting) scan(fragment string) {
	for _, r := range fragment {
		switch {
		case n.escaped:
			n.escaped = false
		case r == '"':
			n.quoted = !n.quoted
		case n.quoted:
			n.escaped = r == '\\'
		case r == '{' || r == '[':
			n.depth, n.begun = n.depth+1, true
		case r == '}' || r == ']':
			n.depth--
		}
	}
}
