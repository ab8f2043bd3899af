package modeltest

import (
	"encoding/json"
	"math/big"
	"net/url"
	"reflect"
	"slices"
	"strconv"
	"strings"
)

// rules are the schemas that one value must fit, all at once.
type rules []map[string]any

// all returns every value that the rules give a keyword.
func (r rules) all(keyword string) []any {
	var values []any
	for _, s := range r {
		if v, ok := s[keyword]; ok {
			values = append(values, v)
		}
	}
	return values
}

func (r rules) numbers(keyword string) []*big.Rat {
	var numbers []*big.Rat
	for _, v := range r.all(keyword) {
		if n, ok := rational(v); ok {
			numbers = append(numbers, n)
		}
	}
	return numbers
}

// size returns the tightest bounds that a pair of keywords sets on a length.
func (r rules) size(lower, upper string) (least, most int) {
	clamp := func(n *big.Rat) int {
		f, _ := n.Float64()
		return int(max(0, min(f, maxLength+1)))
	}
	most = maxLength
	for _, n := range r.numbers(lower) {
		least = max(least, clamp(n))
	}
	for _, n := range r.numbers(upper) {
		most = min(most, clamp(n))
	}
	return least, most
}

// typicalOf lists the keywords that suggest each type to a schema without one.
var typicalOf = map[string][]string{
	"object":  {"properties", "required", "additionalProperties"},
	"array":   {"items", "prefixItems", "minItems"},
	"integer": {"minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum", "multipleOf"},
}

// types returns the permitted types, the likeliest first and null last.
func (r rules) types() []string {
	var likely, others []string
	for _, kind := range []string{"string", "integer", "number", "boolean", "object", "array", "null"} {
		switch {
		case !r.permits(kind):
		case slices.ContainsFunc(typicalOf[kind], func(keyword string) bool { return r.all(keyword) != nil }):
			likely = append(likely, kind)
		default:
			others = append(others, kind)
		}
	}
	return append(likely, others...)
}

func (r rules) permits(kind string) bool {
	for _, t := range r.all("type") {
		names := append([]any{t}, list(t)...)
		if !slices.Contains(names, any(kind)) && (kind != "integer" || !slices.Contains(names, any("number"))) {
			return false
		}
	}
	return true
}

// hints returns the defaults and examples that have a permitted type.
func (r rules) hints() []any {
	hints := r.all("default")
	for _, examples := range r.all("examples") {
		hints = append(hints, list(examples)...)
	}
	return slices.DeleteFunc(hints, func(v any) bool { return v == nil || !r.permits(typeOf(v)) })
}

// allowed returns the values that const and enum leave, hints first, and
// whether either keyword is present.
func (r rules) allowed() (values []any, limited bool) {
	sets := r.all("enum")
	for _, v := range r.all("const") {
		sets = append(sets, []any{v})
	}
	if len(sets) == 0 {
		return nil, false
	}
	for _, v := range append(r.hints(), list(sets[0])...) {
		excluded := slices.ContainsFunc(sets, func(set any) bool { return !holds(list(set), v) })
		if !excluded && r.permits(typeOf(v)) && !holds(values, v) {
			values = append(values, v)
		}
	}
	return values, true
}

// property returns the schemas for the named property of an object.
func (r rules) property(name string) []any {
	var schemas []any
	for _, s := range r {
		if schema, ok := members(s["properties"])[name]; ok {
			schemas = append(schemas, schema)
		} else {
			schemas = append(schemas, s["additionalProperties"])
		}
	}
	return schemas
}

// item returns the schemas for the item at index i of an array.
func (r rules) item(i int) []any {
	var schemas []any
	for _, s := range r {
		tuple, rest := list(s["prefixItems"]), s["items"]
		if draft7 := list(rest); draft7 != nil {
			tuple, rest = draft7, s["additionalItems"]
		}
		if i < len(tuple) {
			rest = tuple[i]
		}
		schemas = append(schemas, rest)
		if i == 0 {
			schemas = append(schemas, s["contains"])
		}
	}
	return schemas
}

// lookUp follows a reference that is a JSON Pointer into root.
func lookUp(root any, ref string) (any, bool) {
	pointer, err := url.PathUnescape(ref)
	tokens := strings.Split(pointer, "/")
	if err != nil || tokens[0] != "#" {
		return nil, false
	}
	for _, token := range tokens[1:] {
		if i, err := strconv.Atoi(token); err == nil && i >= 0 && i < len(list(root)) {
			root = list(root)[i]
		} else {
			root = members(root)[strings.NewReplacer("~1", "/", "~0", "~").Replace(token)]
		}
	}
	return root, root != nil
}

func typeOf(v any) string {
	switch v.(type) {
	case string:
		return "string"
	case bool:
		return "boolean"
	case []any:
		return "array"
	case map[string]any:
		return "object"
	case json.Number:
		if n, ok := rational(v); ok && n.IsInt() {
			return "integer"
		}
		return "number"
	}
	return "null"
}

func rational(v any) (*big.Rat, bool) {
	n, _ := v.(json.Number)
	return new(big.Rat).SetString(string(n))
}

func holds(values []any, v any) bool {
	return slices.ContainsFunc(values, func(w any) bool { return reflect.DeepEqual(v, w) })
}

func list(v any) []any {
	items, _ := v.([]any)
	return items
}

func members(v any) map[string]any {
	object, _ := v.(map[string]any)
	return object
}
