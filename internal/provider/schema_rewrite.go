package provider

import (
	"net/url"
	"regexp/syntax"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/signoff-go/signoff/internal/lazy"
)

// maxInlined bounds the bytes that references add to one schema. A few definitions that each
// use the next twice would otherwise fill any memory.
const maxInlined = 64 << 10

// The keywords that hold a schema, a list of schemas, and schemas by name.
var (
	schemaValues = []string{"items", "additionalProperties", "unevaluatedItems", "unevaluatedProperties", "propertyNames", "contains", "not", "if", "then", "else"}
	schemaLists  = []string{"allOf", "anyOf", "oneOf", "prefixItems"}
	schemaMaps   = []string{"properties", "patternProperties", "dependentSchemas", "$defs", "definitions"}
)

var (
	// plainReference matches the references that stay valid whatever else is moved.
	plainReference = lazy.Regexp(`^#(/(\$defs|definitions)/[^/]+)?$`)
	// unportableSyntax is what Go reads in a pattern, but some providers' validators do not.
	unportableSyntax = lazy.Regexp(`\\[pP]|\(\?<`)
)

// A rewriter puts each schema inside one tool's into a dialect.
type rewriter struct {
	Dialect
	root jsontext.Value
	// inlining has the references that are being replaced, outermost first.
	inlining []string
	// room is what is left of maxInlined.
	room int
	// doubts counts the places where the result may take more than the original.
	doubts int
	// indexed holds, by pointer, the members of the objects that references have led through.
	indexed map[string]map[string]jsontext.Value
}

func (r *rewriter) rewrite(s members) members {
	defer func(depth int) { r.inlining = r.inlining[:depth] }(len(r.inlining))
	if reference := readString(s.get("$ref")); reference != "" {
		if r.NoReferences || !plainReference().MatchString(reference) || r.lookUp(reference) == nil {
			s = r.resolved(s)
		} else {
			r.doubts++ // its target may have been loosened
		}
	}
	s.remove("$schema", "$id")
	if r.NoReferences {
		s.remove("$defs", "definitions")
	}
	r.loosenPatterns(&s)
	for _, m := range slices.Clone(s) {
		before := r.doubts
		r.rewriteMember(&s, m)
		if r.doubts > before {
			keepLoose(&s, m.name)
		}
	}
	r.complete(&s)
	if r.NoTypeLists && s.get("type").Kind() == '[' {
		r.splitTypes(&s)
	}
	return s
}

// splitTypes replaces a list of types with one type, or with a choice among several.
func (r *rewriter) splitTypes(s *members) {
	types := readStrings(s.get("type"))
	if len(types) > 1 && slices.Contains(types, "null") {
		types = slices.DeleteFunc(types, func(name string) bool { return name == "null" })
		s.set("nullable", true)
	}
	if len(types) == 1 {
		s.set("type", types[0])
		return
	}
	s.remove("type")
	if s.get("anyOf") != nil { // there is no room for a second choice
		r.doubts++
		return
	}
	var choice []jsontext.Value
	for _, name := range types {
		var branch members
		branch.set("type", name)
		r.complete(&branch)
		choice = append(choice, branch.encode())
	}
	s.set("anyOf", choice)
}

func (r *rewriter) rewriteMember(s *members, m member) {
	switch {
	case s.get(m.name) == nil: // it went with an earlier keyword
	case slices.Contains(schemaValues, m.name) && m.value.Kind() == '{':
		s.set(m.name, r.subschema(m.value))
	case slices.Contains(schemaLists, m.name) && m.value.Kind() == '[':
		list := readList(m.value)
		for i := range list {
			list[i] = r.subschema(list[i])
		}
		s.set(m.name, list)
	case slices.Contains(schemaMaps, m.name) && m.value.Kind() == '{':
		byName := readMembers(m.value)
		for i := range byName {
			byName[i].value = r.subschema(byName[i].value)
		}
		s.set(m.name, byName.encode())
	}
}

// subschema writes true and false as objects, which are all that some servers can parse.
func (r *rewriter) subschema(value jsontext.Value) jsontext.Value {
	switch value.Kind() {
	case 't':
		return emptyObject
	case 'f':
		r.doubts++
		return jsontext.Value(`{"description":"Not allowed."}`)
	case '{':
		return r.rewrite(readMembers(value)).encode()
	}
	return value
}

// keepLoose mends a keyword under which a looser schema would make the whole stricter.
func keepLoose(s *members, keyword string) {
	switch keyword {
	case "oneOf":
		if s.get("anyOf") == nil {
			s.set("anyOf", s.get("oneOf"))
		}
		s.remove("oneOf")
	case "not":
		s.remove("not")
	case "if":
		s.remove("if", "then", "else", "unevaluatedProperties", "unevaluatedItems")
	case "contains":
		s.remove("maxContains")
	}
}

// resolved replaces a schema's reference with its target. One that loops, leads nowhere or
// has no room leaves only the target's type and description.
func (r *rewriter) resolved(s members) members {
	for s.get("$ref") != nil {
		reference := readString(s.get("$ref"))
		s.remove("$ref")
		target := r.lookUp(reference)
		inner := readMembers(target)
		if target == nil || len(target) > r.room || slices.Contains(r.inlining, reference) {
			r.doubts++
			inner = slices.DeleteFunc(inner, func(m member) bool { return m.name != "type" && m.name != "description" })
		} else {
			r.room -= len(target)
			r.inlining = append(r.inlining, reference)
		}
		r.join(&s, inner)
	}
	return s
}

// join adds a target's keywords to those beside the reference, which win.
func (r *rewriter) join(s *members, target members) {
	if s.get("properties") != nil && target.get("properties") != nil {
		properties := readMembers(s.get("properties"))
		for _, property := range readMembers(target.get("properties")) {
			if properties.get(property.name) == nil {
				properties = append(properties, property)
			}
		}
		s.set("properties", properties.encode())
	}
	for _, m := range target {
		if s.get(m.name) == nil {
			*s = append(*s, m)
		} else if m.name != "description" && !slices.Equal(s.get(m.name), m.value) {
			r.doubts++
		}
	}
}

// lookUp returns what a reference within the schema points at, or nil.
func (r *rewriter) lookUp(reference string) jsontext.Value {
	fragment, local := strings.CutPrefix(reference, "#")
	fragment, err := url.PathUnescape(fragment)
	pointer := jsontext.Pointer(fragment)
	if !local || err != nil || !pointer.IsValid() {
		return nil
	}
	return r.at(pointer)
}

func (r *rewriter) at(pointer jsontext.Pointer) jsontext.Value {
	if pointer == "" {
		return r.root
	}
	parent := pointer.Parent()
	if r.indexed[string(parent)] == nil {
		value := r.at(parent)
		if value.Kind() != '{' {
			return child(value, pointer.LastToken())
		}
		byName := map[string]jsontext.Value{}
		for _, m := range readMembers(value) {
			byName[m.name] = m.value
		}
		r.indexed[string(parent)] = byName
	}
	return r.indexed[string(parent)][pointer.LastToken()]
}

// loosenPatterns tells in words the patterns that not every provider can compile, such
// as those with a lookahead.
func (r *rewriter) loosenPatterns(s *members) {
	if pattern := readString(s.get("pattern")); !isPortable(pattern) {
		r.doubts++
		s.remove("pattern")
		s.set("description", strings.TrimSpace(readString(s.get("description"))+"\nMust match the pattern "+pattern))
	}
	if slices.ContainsFunc(readMembers(s.get("patternProperties")), func(m member) bool { return !isPortable(m.name) }) {
		r.doubts++
		s.remove("patternProperties", "additionalProperties", "unevaluatedProperties")
	}
}

func isPortable(pattern string) bool {
	_, err := syntax.Parse(pattern, syntax.Perl)
	return err == nil && !unportableSyntax().MatchString(pattern)
}

// complete adds the keywords that the dialect insists on.
func (r *rewriter) complete(s *members) {
	isArray := strings.Contains(string(s.get("type")), `"array"`)
	if r.NeedsItems && isArray && s.get("items").Kind() != '{' {
		if s.get("items").Kind() == 'f' {
			s.set("maxItems", len(readList(s.get("prefixItems"))))
		}
		s.set("items", emptyObject)
	}
	if !r.NeedsRequiredDefined {
		return
	}
	properties := readMembers(s.get("properties"))
	defined := len(properties)
	for _, name := range readStrings(s.get("required")) {
		if properties.get(name) == nil {
			properties.set(name, emptyObject)
		}
	}
	if len(properties) > defined {
		s.set("properties", properties.encode())
	}
}
