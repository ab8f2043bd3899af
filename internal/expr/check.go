package expr

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"cel.dev/cel-go/common/ast"
	"cel.dev/cel-go/common/operators"
	"cel.dev/cel-go/common/overloads"
	"cel.dev/cel-go/common/types"

	"github.com/signoff-go/signoff/internal/spelling"
)

// A Tool is one that an expression will be asked about.
type Tool struct {
	// Name is empty and Schema nil if they are not known.
	Name, Server string
	// ServerTool is the server's own name for the tool, if Name had to spell it otherwise.
	ServerTool string
	Schema     json.RawMessage
	Shell      bool
}

// Check reports what can work for none of the tools: a field that no schema has, a
// comparison that cannot hold, or argv without a shell. Agents are all there are, if known.
func (e *Expr) Check(tools []Tool, agents ...string) error {
	if e.Reads("argv") && !slices.ContainsFunc(tools, func(t Tool) bool { return t.Shell }) {
		return errors.New("only a shell tool has argv; read args instead")
	}
	scope := map[string]shapes{"cost": {{"type": "number"}}}
	among := func(variable, value string) {
		scope[variable] = append(scope[variable], shape{"type": "string", "enum": []any{value}})
	}
	for _, t := range tools {
		var schema shape
		_ = json.Unmarshal(t.Schema, &schema) // otherwise it allows anything
		scope["args"] = append(scope["args"], schema)
		for _, name := range t.Names() {
			among("tool", name)
		}
		among("server", t.Server)
	}
	if slices.ContainsFunc(tools, func(t Tool) bool { return t.Name == "" }) {
		scope["tool"], scope["server"] = nil, nil
	}
	for _, name := range agents {
		among("agent", name)
	}
	c := checker{ast: e.ast.NativeRep()}
	if value := c.walk(c.ast.Expr(), scope); c.err == nil && !meet(value, e.gives) {
		return fmt.Errorf("it gives a value of type %s, not %s", strings.Join(value[0].kinds(), " or "), e.want)
	}
	return c.err
}

// A shape is a JSON Schema. A nil one allows anything.
type shape map[string]any

// shapes are those that a value may have.
type shapes []shape

var anything = shapes{nil}

func asShape(v any) shape {
	s, _ := v.(map[string]any)
	return s
}

// open reports whether an object may well have fields that it does not list.
func (s shape) open() bool {
	extra, stated := s["additionalProperties"]
	return len(asShape(s["properties"])) == 0 && extra != false || stated && extra != false ||
		slices.ContainsFunc([]string{"$ref", "$dynamicRef", "allOf", "anyOf", "oneOf", "if", "patternProperties", "dependentSchemas"}, func(k string) bool { return s[k] != nil })
}

func (all shapes) field(name string) (found shapes, err error) {
	var names []string
	for _, s := range all {
		properties := asShape(s["properties"])
		if field, ok := properties[name]; ok || s.open() && s.mayBe("object") {
			found = append(found, asShape(field))
		}
		names = append(names, slices.Collect(maps.Keys(properties))...)
	}
	switch names = slices.Compact(slices.Sorted(slices.Values(names))); {
	case found != nil:
		return found, nil
	case len(names) == 0:
		return anything, fmt.Errorf("there is no field %q there, nor any other", name)
	}
	return anything, fmt.Errorf("there is no field %q; %sthe fields are %.200s", name, spelling.Guess(name, names), strings.Join(names, ", "))
}

func (all shapes) items() (found shapes) {
	for _, s := range all {
		if s["prefixItems"] != nil {
			return anything
		}
		found = append(found, asShape(s["items"]))
	}
	return found
}

// kinds returns the JSON types that s allows, or nil for all.
func (s shape) kinds() (kinds []string) {
	named, ok := s["type"].([]any)
	if !ok && s["type"] != nil {
		named = []any{s["type"]}
	}
	for _, kind := range named {
		kinds = append(kinds, strings.Replace(fmt.Sprint(kind), "integer", "number", 1))
	}
	return kinds
}

func (s shape) mayBe(kind string) bool { return s.kinds() == nil || slices.Contains(s.kinds(), kind) }

// meet reports whether two values can be of one type.
func meet(a, b shapes) bool {
	return slices.ContainsFunc(a, func(x shape) bool {
		return slices.ContainsFunc(b, func(y shape) bool { return x.kinds() == nil || slices.ContainsFunc(x.kinds(), y.mayBe) })
	})
}

type checker struct {
	ast *ast.AST
	err error
}

var jsonKinds = map[types.Kind]string{
	types.BoolKind: "boolean", types.StringKind: "string", types.IntKind: "number", types.UintKind: "number", types.DoubleKind: "number",
}

// walk checks an expression, and returns what is known of its value.
func (c *checker) walk(e ast.Expr, scope map[string]shapes) shapes {
	var known shapes
	switch e.Kind() {
	case ast.LiteralKind:
		if text, ok := e.AsLiteral().(types.String); ok {
			known = shapes{{"type": "string", written: string(text)}}
		}
	case ast.IdentKind:
		known = scope[e.AsIdent()]
	case ast.SelectKind:
		known = c.field(c.walk(e.AsSelect().Operand(), scope), e.AsSelect().FieldName())
	case ast.CallKind:
		known = c.call(e.AsCall(), scope)
	case ast.ComprehensionKind:
		loop, inner := e.AsComprehension(), maps.Clone(scope)
		inner[loop.IterVar()] = c.walk(loop.IterRange(), scope).items()
		c.walk(loop.LoopStep(), inner)
	case ast.ListKind:
		for _, item := range e.AsList().Elements() {
			for _, s := range c.walk(item, scope) {
				known = append(known, shape{"items": map[string]any(s)})
			}
		}
	case ast.MapKind:
		for _, entry := range e.AsMap().Entries() {
			c.walk(entry.AsMapEntry().Key(), scope)
			c.walk(entry.AsMapEntry().Value(), scope)
		}
	}
	if kind, ok := jsonKinds[c.ast.GetType(e.ID()).Kind()]; ok && (known == nil || known[0] == nil) {
		return shapes{{"type": kind}}
	}
	if known == nil {
		return anything
	}
	return known
}

func (c *checker) field(of shapes, name string) shapes {
	found, err := of.field(name)
	c.err = cmp.Or(c.err, err)
	return found
}

func (c *checker) call(call ast.CallExpr, scope map[string]shapes) shapes {
	if call.IsMemberFunction() {
		c.walk(call.Target(), scope)
	}
	var operands []shapes
	for _, operand := range call.Args() {
		operands = append(operands, c.walk(operand, scope))
	}
	switch call.FunctionName() {
	case overloads.TypeConvertDyn:
		return operands[0]
	case operators.Index:
		if key, ok := call.Args()[1].AsLiteral().(types.String); ok {
			return c.field(operands[0], string(key))
		}
		return operands[0].items()
	case operators.In:
		if key, ok := call.Args()[0].AsLiteral().(types.String); ok && call.Args()[1].AsIdent() == "args" {
			c.field(operands[1], string(key))
		}
		c.equate(operands[0], operands[1].items())
	case operators.Equals, operators.NotEquals:
		c.equate(operands[0], operands[1])
	case operators.Less, operators.LessEquals, operators.Greater, operators.GreaterEquals:
		c.compare(operands[0], operands[1])
	}
	return nil
}

func (c *checker) compare(a, b shapes) {
	if !meet(a, b) && c.err == nil {
		c.err = fmt.Errorf("it compares a value of type %s with one of type %s; add or remove quotes, or convert with string() or double()",
			strings.Join(a[0].kinds(), " or "), strings.Join(b[0].kinds(), " or "))
	}
}

// written is the key under which the shape of a literal holds its text.
const written = "\x00written"

func (c *checker) equate(a, b shapes) {
	c.compare(a, b)
	c.err = cmp.Or(c.err, a.admit(b), b.admit(a))
}

// admit fails if the shapes list their values, and a literal is none of them.
func (all shapes) admit(others shapes) error {
	var values []string
	for _, s := range all {
		listed, ok := s["enum"].([]any)
		if !ok {
			return nil
		}
		for _, value := range listed {
			values = append(values, fmt.Sprint(value))
		}
	}
	for _, other := range others {
		if text, ok := other[written].(string); ok && !slices.Contains(values, text) {
			return fmt.Errorf("the value is never %q; %sit is one of %.80q", text, spelling.Guess(text, values), slices.Compact(values))
		}
	}
	return nil
}
