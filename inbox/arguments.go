package inbox

import (
	"bytes"
	"cmp"
	"encoding/json"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/signoff-go/signoff/internal/escape"
	"github.com/signoff-go/signoff/internal/lazy"
	"github.com/signoff-go/signoff/ledger"
)

// A member is one entry of a JSON object, as it was written.
type member struct {
	key   string
	value jsontext.Value
}

// members returns an object's entries in their order, or none if it is no object.
func members(object []byte) (all []member) {
	dec := jsontext.NewDecoder(bytes.NewReader(object))
	if token, _ := dec.ReadToken(); token.Kind() != '{' {
		return nil
	}
	for dec.PeekKind() == '"' {
		token, _ := dec.ReadToken()
		key := token.String()
		value, err := dec.ReadValue()
		if err != nil {
			return nil
		}
		all = append(all, member{key, value.Clone()})
	}
	return all
}

// textOf returns a string's content, and any other value as compact JSON.
func textOf(value jsontext.Value) string {
	if text, err := jsontext.AppendUnquote(nil, value); err == nil {
		return string(text)
	}
	return compact(value)
}

// compact returns JSON without its white space, and anything else as it is.
func compact(value jsontext.Value) string {
	value = value.Clone()
	_ = value.Compact()
	return string(value)
}

// summarize returns at most n characters of a call's arguments, as one line.
func summarize(c ledger.Call, n int) string {
	var parts []string
	for _, m := range members(c.Args) {
		parts = append(parts, m.key+": "+textOf(m.value))
	}
	return escape.Brief(strings.ReplaceAll(cmp.Or(strings.Join(parts, " · "), c.RawArgs), "\n", " "), n)
}

// A node is a JSON value laid out for reading. Numbers keep their digits, and keys their order.
type node struct {
	// Kind is object, list, text, code (several lines) or literal.
	Kind, Key, Text string
	Children        []node
}

// maxNodes is the number of values past which arguments are shown as plain JSON.
const maxNodes = 2000

func argumentTree(args json.RawMessage) node {
	left := maxNodes
	if tree := readNode(jsontext.NewDecoder(bytes.NewReader(args)), &left); left >= 0 {
		return tree
	}
	return node{Kind: "code", Text: escapeLines(string(args))}
}

func readNode(dec *jsontext.Decoder, left *int) node {
	token, err := dec.ReadToken()
	*left--
	if err != nil {
		*left = -1
		return node{}
	}
	kind := token.Kind()
	switch {
	case kind == '"':
		return textNode(token.String())
	case kind != '{' && kind != '[':
		return node{Kind: "literal", Text: token.String()}
	}
	n := node{Kind: map[jsontext.Kind]string{'{': "object", '[': "list"}[kind]}
	for *left >= 0 && dec.PeekKind() != '}' && dec.PeekKind() != ']' {
		var key string
		if kind == '{' {
			key = readNode(dec, left).Text
		}
		child := readNode(dec, left)
		child.Key = key
		n.Children = append(n.Children, child)
	}
	if end, _ := dec.ReadToken(); n.Children == nil {
		return node{Kind: "literal", Text: kind.String() + end.Kind().String()}
	}
	return n
}

// textNode puts in quotes what could pass for another kind of value, or has space at an end.
func textNode(text string) node {
	switch {
	case strings.Contains(strings.TrimSpace(text), "\n"):
		return node{Kind: "code", Text: escapeLines(text)}
	case text == "" || text != strings.TrimSpace(text) || json.Valid([]byte(text)):
		return node{Kind: "text", Text: `"` + escape.Line(text) + `"`}
	}
	return node{Kind: "text", Text: escape.Line(text)}
}

var withinLine = lazy.Regexp(`[^\n\t]+`)

// escapeLines is [escape.Line], but keeps line breaks and tabs, which a page can show.
func escapeLines(text string) string { return withinLine().ReplaceAllStringFunc(text, escape.Line) }
