package args

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/santhosh-tekuri/jsonschema/v6"
)

type schemas = []*jsonschema.Schema

// checkCase refuses a key that differs from a declared property only by case.
// An open schema lets it through unchecked, and a decoder that ignores case,
// as Go's does, would then put it in that property's field.
func checkCase(value any, applying schemas) error {
	switch value := value.(type) {
	case map[string]any:
		applying = withAlternatives(applying)
		for key, item := range value {
			inner, err := ofProperty(applying, key)
			if err == nil {
				err = checkCase(item, inner)
			}
			if err != nil {
				return err
			}
		}
	case []any:
		var inner schemas
		for _, s := range withAlternatives(applying) {
			inner = slices.Concat(inner, s.PrefixItems, schemas{s.Items2020, s.Contains, s.UnevaluatedItems}, within(s.Items), within(s.AdditionalItems))
		}
		for _, item := range value {
			if err := checkCase(item, inner); err != nil {
				return err
			}
		}
	}
	return nil
}

// ofProperty returns the schemas that may describe the value at key.
func ofProperty(applying schemas, key string) (schemas, error) {
	var inner schemas
	var declared bool
	var lookalike string
	for _, s := range applying {
		inner = slices.AppendSeq(inner, maps.Values(s.PatternProperties))
		if property, ok := s.Properties[key]; ok {
			inner, declared = append(inner, property), true
			continue
		}
		inner = append(append(inner, s.UnevaluatedProperties), within(s.AdditionalProperties)...)
		for _, name := range slices.AppendSeq(slices.Clip(s.Required), maps.Keys(s.Properties)) {
			if strings.EqualFold(name, key) {
				lookalike, declared = name, declared || name == key
			}
		}
	}
	if !declared && lookalike != "" {
		return nil, fmt.Errorf("the key %q must be spelt %q", key, lookalike)
	}
	return inner, nil
}

// withAlternatives adds every schema that may apply to the same value as one of
// these, and drops nil ones.
func withAlternatives(applying schemas) schemas {
	var all schemas
	for queue := slices.Clone(applying); len(queue) > 0; queue = queue[1:] {
		s := queue[0]
		if s == nil || slices.Contains(all, s) {
			continue
		}
		all = append(all, s)
		queue = slices.Concat(queue, s.AllOf, s.AnyOf, s.OneOf, schemas{s.Ref, s.RecursiveRef, s.If, s.Then, s.Else, s.Not})
		queue = slices.AppendSeq(queue, maps.Values(s.DependentSchemas))
		for _, dependency := range s.Dependencies {
			queue = append(queue, within(dependency)...)
		}
		if s.DynamicRef != nil {
			queue = append(queue, s.DynamicRef.Ref)
		}
	}
	return all
}

// within returns the schemas in a keyword that may hold one, several or none.
func within(keyword any) schemas {
	if one, ok := keyword.(*jsonschema.Schema); ok {
		return schemas{one}
	}
	several, _ := keyword.(schemas)
	return several
}
