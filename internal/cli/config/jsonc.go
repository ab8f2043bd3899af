package config

import (
	"bytes"
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/tailscale/hujson"
	"go.yaml.in/yaml/v4"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/signoff-go/signoff/internal/lazy"
)

// startsAsJSON matches a file that opens with a comment, or with a brace that no bare key follows.
var startsAsJSON = lazy.Regexp(`^\s*(/[/*]|\{\s*["/}])`)

// parse returns the file's one document, which is null if the file is empty.
func parse(data []byte) (*node, error) {
	text, _, _ := transform.Bytes(unicode.BOMOverride(transform.Nop), data) // the YAML parser reports bad encodings
	// The JSON parser has no bound on depth.
	tooMany := bytes.Count(text, []byte("["))+bytes.Count(text, []byte("{")) > maxValues
	if !startsAsJSON().Match(text) || !utf8.Valid(text) || tooMany {
		return parseYAML(outdentPasted(data))
	}
	value, err := hujson.Parse(append(text[:len(text):len(text)], '\n')) // which ends a last comment
	if err == nil {
		root, err := (&jsonReader{text: text, line: 1}).read(value, 0)
		if err == nil {
			root.key = "the file"
		}
		return root, err
	}
	// YAML too may start with a brace and a quote.
	root, yamlErr := parseYAML(data)
	if yamlErr == nil || !bytes.ContainsRune(text, '{') || value.Value == nil {
		return root, yamlErr
	}
	return nil, jsonSyntaxError(err)
}

var pastedBlock = lazy.Regexp(`(?m)^([ \t]*)"(mcpServers|servers)"[ \t]*:[ \t]*\{[ \t]*\r?$`)

// outdentPasted takes from a block that was cut out of a JSON file what it needed only there:
// the indentation of its first line, and the comma after its last.
func outdentPasted(data []byte) []byte {
	at := pastedBlock().FindSubmatchIndex(data)
	if at == nil {
		return data
	}
	if _, err := parseYAML(data); err == nil { // it may be text in an agent's instructions
		return data
	}
	before, indent, block := data[:at[2]], string(data[at[2]:at[3]]), data[at[3]:]
	closing := []byte("\n" + indent + "}")
	if end := bytes.Index(block, closing); end >= 0 {
		end += len(closing)
		block = slices.Concat(block[:end], bytes.TrimPrefix(block[end:], []byte(",")))
	}
	return slices.Concat(before, block)
}

func jsonSyntaxError(err error) error {
	line, column := 1, 1
	_, _ = fmt.Sscanf(err.Error(), "hujson: line %d, column %d", &line, &column)
	// The parser's own words are left out, since they may quote a key.
	if strings.Contains(err.Error(), "unexpected EOF") {
		return errorAt(max(line-1, 1), "the JSON ends too early; close each quote, bracket and comment")
	}
	return errorAt(line, "the JSON is not valid at column %d; check the commas, brackets and straight double quotes up to there, and double each backslash", column)
}

// A jsonReader turns JSON, with or without comments, into nodes. It takes values in the file's order.
type jsonReader struct {
	text []byte
	// line is that of offset.
	offset, line int
	values       int
}

var kindOfJSON = map[hujson.Kind]kind{'n': null, 't': boolean, 'f': boolean, '0': number, '"': text, '[': list, '{': mapping}

func (r *jsonReader) read(v hujson.Value, depth int) (*node, error) {
	r.line += bytes.Count(r.text[r.offset:v.StartOffset], []byte("\n"))
	r.offset = v.StartOffset
	r.values++
	n := &node{kind: kindOfJSON[v.Value.Kind()], line: r.line}
	switch {
	case depth > maxDepth:
		return nil, n.errorf("%s", tooDeep)
	case r.values > maxValues:
		return nil, n.errorf("the file passes the limit of %d values; shorten it", maxValues)
	}
	switch value := v.Value.(type) {
	case *hujson.Object:
		return n, r.readMembers(n, value.Members, depth+1)
	case *hujson.Array:
		for _, element := range value.Elements {
			item, err := r.read(element, depth+1)
			if err != nil {
				return nil, err
			}
			n.children = append(n.children, item)
		}
	case hujson.Literal:
		if n.kind == text && !jsontext.Value(value).IsValid() {
			return nil, n.errorf(`a \u escape is not a whole character; write the character itself`)
		}
		n.text = value.String()
	}
	return n, nil
}

func (r *jsonReader) readMembers(n *node, members []hujson.ObjectMember, depth int) error {
	lines := map[string]int{}
	for _, member := range members {
		key, err := r.read(member.Name, depth)
		if err != nil {
			return err
		}
		if earlier, repeated := lines[key.text]; repeated {
			return key.errorf("the key %q is already on line %d; keep one of the two", key.text, earlier)
		}
		lines[key.text] = key.line
		entry, err := r.read(member.Value, depth)
		if err != nil {
			return err
		}
		entry.key, entry.line = key.text, key.line
		n.children = append(n.children, entry)
	}
	return nil
}

const commentInYAML = "YAML has no // or /* comments; start a comment with #, and put text that is no comment in quotes"

var (
	startsComment = lazy.Regexp(`^/[/*]`)
	// commentAfterValue matches a value of JSON that has no quotes to end it, and a comment.
	commentAfterValue = lazy.Regexp(`^(-?[\d.]+|true|false|null)(\s+/[/*]|//\s|/\*)`)
	// commentInLine matches a line with a comment at its start, or after a piece of JSON.
	commentInLine = lazy.Regexp(`(^\s*|[,{}\[\]]\s*|["\w]\s+|":\s*)/[/*]`)
)

// refuseJSONComments finds the comments of pasted JSON that YAML has taken for a collection's text.
func refuseJSONComments(collection *yaml.Node) error {
	inBrackets := collection.Style&yaml.FlowStyle != 0
	quotedItems := 0
	for i, y := range collection.Content {
		if y.Style == yaml.DoubleQuotedStyle {
			quotedItems++
		}
		if y.Kind != yaml.ScalarNode || y.Style != 0 {
			continue
		}
		isKey := collection.Kind == yaml.MappingNode && i%2 == 0
		// One word among bare ones is an argument, as in [bazel, build, //shop].
		amongJSON := i > 0 && quotedItems == i || strings.ContainsAny(y.Value, " \t\n\"")
		isComment := startsComment().MatchString(y.Value) && (isKey || inBrackets && amongJSON)
		if isComment || inBrackets && commentAfterValue().MatchString(y.Value) {
			return errorAt(y.Line, commentInYAML)
		}
	}
	return nil
}
