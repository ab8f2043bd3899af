package modeltest

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/google/jsonschema-go/jsonschema"
)

const (
	maxVariants = 12      // sets of arguments tried against the validator
	maxSteps    = 20_000  // schemas visited for one set
	maxLength   = 1 << 16 // of a string or an array
	maxRepeats  = 16      // times that one reference may apply to one value
	maxNesting  = 2       // times that one reference may enclose a value
)

// arguments makes up an object for a schema. Generation reads the keywords
// that say what a value is; those that only exclude values (not, the "one" of
// oneOf) are met by trying variants against a validator. If it accepts none,
// the first is returned, as a real model might: the validator rounds large
// integers, so its refusal is not proof.
func arguments(schema json.RawMessage) (string, error) {
	if len(schema) == 0 {
		return "{}", nil
	}
	var root any
	dec := json.NewDecoder(bytes.NewReader(schema))
	dec.UseNumber()
	if err := dec.Decode(&root); err != nil {
		return "", fmt.Errorf("its schema is not JSON: %w", err)
	}
	accepts := validator(schema)
	var first string
	for variant := range maxVariants {
		g := generator{root: root}
		v, ok := g.value([]any{root, map[string]any{"type": "object"}}, place{variant: variant})
		if !ok {
			continue
		}
		text, err := encode(v)
		if err != nil || accepts(text) {
			return text, err
		}
		if first == "" {
			first = text
		}
	}
	if first == "" {
		return "", errors.New("found no small object that fits its schema")
	}
	return first, nil
}

// validator returns a check for JSON text, which accepts anything when the
// schema is one that the validator cannot load.
func validator(schema json.RawMessage) func(string) bool {
	var parsed jsonschema.Schema
	var resolved *jsonschema.Resolved
	err := json.Unmarshal(schema, &parsed)
	if err == nil {
		resolved, err = parsed.Resolve(nil)
	}
	return func(text string) bool {
		var v any
		return err != nil || json.Unmarshal([]byte(text), &v) == nil && resolved.Validate(v) == nil
	}
}

type generator struct {
	root  any
	steps int
}

// A place is where in the arguments a value is wanted.
type place struct {
	variant int      // 0 for the plainest value; others give different ones
	rules   rules    // the schemas taken in so far
	refs    []string // the references followed for this value
	outer   []string // those followed for the values around it
}

func (p place) inside(variant int) place {
	return place{variant: variant, outer: slices.Concat(p.outer, p.refs)}
}

// value makes a value that fits p's rules and all of schemas.
func (g *generator) value(schemas []any, p place) (any, bool) {
	if g.steps++; g.steps > maxSteps {
		return nil, false
	}
	if len(schemas) == 0 {
		return g.build(p)
	}
	rest := schemas[1:]
	switch s := schemas[0].(type) {
	case choice:
		for i := range s {
			branch := s[(i+p.variant)%len(s)]
			if v, ok := g.value(slices.Concat([]any{branch}, rest), p); ok {
				return v, true
			}
		}
		return nil, false
	case map[string]any:
		p.rules = slices.Concat(p.rules, rules{s})
		rest = slices.Concat(rest, list(s["allOf"]))
		for _, keyword := range []string{"anyOf", "oneOf"} {
			if branches := list(s[keyword]); branches != nil {
				rest = append(rest, choice(branches))
			}
		}
		if ref, ok := s["$ref"].(string); ok {
			target, found := lookUp(g.root, ref)
			if !found || count(p.outer, ref) >= maxNesting || count(p.refs, ref) >= maxRepeats {
				return nil, false
			}
			p.refs = slices.Concat(p.refs, []string{ref})
			rest = append(rest, target)
		}
	case bool:
		if !s {
			return nil, false
		}
	}
	return g.value(rest, p)
}

// A choice is a list of schemas of which one must hold.
type choice []any

func count(refs []string, ref string) int {
	n := 0
	for _, r := range refs {
		if r == ref {
			n++
		}
	}
	return n
}

func (g *generator) build(p place) (any, bool) {
	if allowed, limited := p.rules.allowed(); limited {
		if len(allowed) == 0 {
			return nil, false
		}
		return allowed[p.variant%len(allowed)], true
	}
	if hints := p.rules.hints(); p.variant < len(hints) {
		return hints[p.variant], true
	}
	for _, kind := range p.rules.types() {
		if v, ok := g.typed(kind, p); ok {
			return v, true
		}
	}
	return nil, false
}

func (g *generator) typed(kind string, p place) (any, bool) {
	switch kind {
	case "object":
		return g.object(p)
	case "array":
		return g.array(p)
	case "string":
		return text(p.rules, p.variant)
	case "integer", "number":
		return number(p.rules, kind == "integer", p.variant)
	case "boolean":
		return p.variant%2 == 1, true
	}
	return nil, true
}

// object fills the required properties, and others only up to minProperties.
func (g *generator) object(p place) (any, bool) {
	object := map[string]any{}
	fill := func(name string) bool {
		v, ok := g.value(p.rules.property(name), p.inside(p.variant))
		if ok {
			object[name] = v
		}
		return ok
	}
	for _, names := range p.rules.all("required") {
		for _, name := range list(names) {
			if !fill(fmt.Sprint(name)) {
				return nil, false
			}
		}
	}
	least, _ := p.rules.size("minProperties", "maxProperties")
	var optional []string
	for _, properties := range p.rules.all("properties") {
		optional = append(optional, slices.Sorted(maps.Keys(members(properties)))...)
	}
	for i := range min(least, maxSteps) {
		optional = append(optional, fmt.Sprint("key", i+1))
	}
	for _, name := range optional {
		if len(object) < least {
			fill(name)
		}
	}
	return object, len(object) >= least
}

// array holds one item if it can, and more only up to minItems.
func (g *generator) array(p place) (any, bool) {
	least, most := p.rules.size("minItems", "maxItems")
	unique := slices.Contains(p.rules.all("uniqueItems"), any(true))
	items := []any{}
	for i := range min(max(least, 1), most) {
		variant := p.variant
		if unique {
			variant += i
		}
		v, ok := g.value(p.rules.item(i), p.inside(variant))
		if !ok {
			break
		}
		items = append(items, v)
	}
	return items, len(items) >= least
}
