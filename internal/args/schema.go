package args

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/google/jsonschema-go/jsonschema"
)

// A Schema is a compiled JSON Schema for a tool's arguments.
type Schema struct {
	resolved *jsonschema.Resolved
}

// Compile prepares a JSON Schema. It never fetches a remote reference.
func Compile(text string) (*Schema, error) {
	var s jsonschema.Schema
	if err := json.Unmarshal([]byte(text), &s); err != nil {
		return nil, fmt.Errorf("the schema is not valid: %w", err)
	}
	if s.Type != "object" {
		return nil, errors.New(`the schema must have "type": "object"`)
	}
	resolved, err := s.Resolve(nil)
	if err != nil {
		return nil, fmt.Errorf("the schema is not valid: %w", err)
	}
	return &Schema{resolved}, nil
}

// Check reports how an object from [Parse] breaks the schema, if it does.
func (s *Schema) Check(object map[string]any) error {
	err := s.checkCase(object, []*jsonschema.Schema{s.resolved.Schema()})
	if err == nil {
		err = s.resolved.Validate(object)
	}
	if err != nil {
		// The validator quotes the offending value, which may be huge.
		return fmt.Errorf("the arguments do not fit the schema: %.500s", plainer(err.Error()))
	}
	return nil
}

var validatorTrail = regexp.MustCompile(`^(?:validating (\S+): )+`)

// plainer keeps only the innermost of the places that the validator names.
func plainer(message string) string {
	trail := validatorTrail.FindStringSubmatch(message)
	if trail == nil {
		return message
	}
	message = message[len(trail[0]):]
	if trail[1] == "root" {
		return message
	}
	return strings.TrimPrefix(strings.ReplaceAll(trail[1], "/properties/", "/"), "/") + ": " + message
}

// checkCase refuses a key that differs from a declared property only by case.
// An open schema lets it through unchecked, and a decoder that ignores case,
// as Go's does, would then put it in that property's field.
func (s *Schema) checkCase(value any, schemas []*jsonschema.Schema) error {
	if len(schemas) == 0 {
		return nil
	}
	switch value := value.(type) {
	case map[string]any:
		schemas = s.withAlternatives(schemas)
		for key, item := range value {
			inner, err := propertySchemas(schemas, key)
			if err == nil {
				err = s.checkCase(item, inner)
			}
			if err != nil {
				return err
			}
		}
	case []any:
		var inner []*jsonschema.Schema
		for _, schema := range s.withAlternatives(schemas) {
			inner = slices.Concat(inner, []*jsonschema.Schema{schema.Items}, schema.PrefixItems, schema.ItemsArray)
		}
		for _, item := range value {
			if err := s.checkCase(item, inner); err != nil {
				return err
			}
		}
	}
	return nil
}

// propertySchemas returns the schemas that may describe the value at key.
func propertySchemas(schemas []*jsonschema.Schema, key string) ([]*jsonschema.Schema, error) {
	var inner []*jsonschema.Schema
	var declared bool
	var lookalike string
	for _, schema := range schemas {
		if property, ok := schema.Properties[key]; ok {
			inner, declared = append(inner, property), true
			continue
		}
		inner = slices.AppendSeq(append(inner, schema.AdditionalProperties), maps.Values(schema.PatternProperties))
		for name := range schema.Properties {
			if strings.EqualFold(name, key) {
				lookalike = name
			}
		}
	}
	if !declared && lookalike != "" {
		return nil, fmt.Errorf("the key %q must be spelt %q", key, lookalike)
	}
	return inner, nil
}

// withAlternatives adds every schema that applies to the same value as one of
// these, and drops nil ones.
func (s *Schema) withAlternatives(schemas []*jsonschema.Schema) []*jsonschema.Schema {
	var all []*jsonschema.Schema
	for queue := slices.Clone(schemas); len(queue) > 0; queue = queue[1:] {
		next := queue[0]
		if next == nil || slices.Contains(all, next) {
			continue
		}
		all = append(all, next)
		queue = slices.Concat(queue, next.AllOf, next.AnyOf, next.OneOf)
		queue = append(queue, next.Then, next.Else, s.referenced(next.Ref))
	}
	return all
}

// referenced follows a reference to the root or to one of its definitions.
func (s *Schema) referenced(ref string) *jsonschema.Schema {
	root := s.resolved.Schema()
	if name, ok := strings.CutPrefix(ref, "#/$defs/"); ok {
		return root.Defs[name]
	}
	if name, ok := strings.CutPrefix(ref, "#/definitions/"); ok {
		return root.Definitions[name]
	}
	if ref == "#" {
		return root
	}
	return nil
}
