package args

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/santhosh-tekuri/jsonschema/v6"
	"golang.org/x/text/language"
	"golang.org/x/text/message"

	"github.com/signoff-go/signoff/internal/lazy"
)

// A Schema is a compiled JSON Schema for a tool's arguments. Its numbers are
// exact, so that a maximum of 0.3 admits 0.3.
type Schema struct {
	root    *jsonschema.Schema
	secrets []string
	text    string
	gaps    []string
}

// Compile prepares a JSON Schema in any common dialect. It follows no reference to a file or a
// URL. A constraint that it cannot check is no error: see [Schema.Gaps].
func Compile(text string) (*Schema, error) {
	written, err := decodeSchema(text)
	if err != nil {
		return nil, err
	}
	translated, _ := decodeSchema(text) // a copy, to be changed
	delete(translated, "$schema")
	t := translate(translated)
	if err := t.requireObject(); err != nil {
		return nil, err
	}

	// A schema that is valid in its own dialect is checked as it was written.
	s := &Schema{text: text}
	if !t.overrules && !hasUnwieldy(written) {
		s.root, _ = compile(written, false)
	}
	if s.root == nil {
		if err := s.compileTranslation(t, written); err != nil {
			return nil, err
		}
	}
	s.secrets = markedSecret(s.root)
	for _, withGap := range t.withGaps {
		delete(withGap, gapKeyword)
	}
	if t.changed {
		encoded, _ := json.Marshal(translated) // it has been decoded
		s.text = string(encoded)
	}
	return s, nil
}

func (s *Schema) compileTranslation(t *translator, written node) error {
	// Before 2019, a format was a constraint, and not only a note.
	dialect, _ := written["$schema"].(string)
	var err error
	s.root, err = compile(t.root, strings.Contains(dialect, "/draft-0"))
	if err != nil { // a slip that the translator does not know
		t.leaveWholeGap()
		s.root, _ = compile(t.root, false) // hardly anything is left
	}
	for _, withGap := range t.withGaps {
		keywords, _ := withGap[gapKeyword].(string)
		s.gaps = append(s.gaps, strings.Fields(keywords)...)
	}
	if len(s.gaps) > 0 && len(slices.Collect(secretsWithin(schemas{s.root}))) < countSecretMarks(written) {
		return fmt.Errorf("the schema marks a secret, which could be shown since a part cannot be read (%w); mend that part", cmp.Or(err, errors.New(s.gaps[0])))
	}
	return nil
}

func countSecretMarks(written node) int {
	text, _ := json.Marshal(written) // it has been decoded
	return len(secretMark().FindAll(text, -1))
}

var secretMark = lazy.Regexp(`"writeOnly":"?true`)

func decodeSchema(text string) (node, error) {
	doc, err := jsonschema.UnmarshalJSON(strings.NewReader(text))
	if err != nil {
		return nil, fmt.Errorf("the schema is not valid: %w", err)
	}
	root, isObject := doc.(node)
	list, isList := doc.([]any)
	switch {
	case isObject:
		return root, nil
	case doc == nil, doc == true, isList && len(list) == 0:
		return node{}, nil
	}
	return nil, errNoObject
}

var errNoObject = errors.New(`the schema must have "type": "object"`)

// requireObject makes the document say that arguments are an object, unless it says otherwise.
func (t *translator) requireObject() error {
	gaps, _ := t.root[gapKeyword].(string)
	otherType := t.root["type"] != nil && !slices.Contains(asList(t.root["type"]), "object")
	if otherType || slices.Contains(strings.Fields(gaps), "type") {
		return errNoObject
	}
	if _, isOne := t.root["type"].(string); !isOne {
		t.set(t.root, "type", "object")
	}
	return nil
}

// leaveWholeGap takes out all but the arguments' names and descriptions.
func (t *translator) leaveWholeGap() {
	properties, _ := t.root["properties"].(node)
	named := node{}
	for name, property := range properties {
		described, _ := property.(node)
		description, _ := described["description"].(string)
		named[name] = node{"description": description}
	}
	clear(t.root)
	t.root["type"], t.root["properties"] = "object", named
	t.changed, t.withGaps = true, nil
	t.leaveGap(t.root, "schema")
}

// compile takes a document that names no dialect for draft 2020-12.
func compile(root node, checksFormats bool) (*jsonschema.Schema, error) {
	const name = "signoff:///schema"
	compiler := jsonschema.NewCompiler()
	compiler.UseLoader(jsonschema.SchemeURLLoader{})
	compiler.UseRegexpEngine(compilePattern)
	if checksFormats {
		compiler.AssertFormat()
	}
	var compiled *jsonschema.Schema
	err := compiler.AddResource(name, root)
	if err == nil {
		compiled, err = compiler.Compile(name)
	}
	if invalid, ok := errors.AsType[*jsonschema.SchemaValidationError](err); ok {
		err = invalid.Err
	}
	if err != nil {
		return nil, errors.New(strings.ReplaceAll(explain(err), name, ""))
	}
	return compiled, nil
}

// Text returns the schema in a form that is valid in draft 2020-12: as it was written, if that is.
func (s *Schema) Text() string { return s.text }

// Gaps lists the keywords of the constraints that [Schema.Check] cannot check, if there are any.
func (s *Schema) Gaps() []string { return s.gaps }

// A Gap is a constraint on an argument that was not checked.
type Gap struct {
	// Argument is the top-level one that holds the value, or empty for all of them.
	Argument string
	// Keywords are those of the schema, such as "pattern".
	Keywords string
}

// GapsIn returns the gaps that an object from [Parse] meets, in the order of its arguments' names.
func (s *Schema) GapsIn(object map[string]any) []Gap {
	if s.gaps == nil {
		return nil
	}
	gaps := measure(object, s.root).gaps
	return slices.SortedFunc(maps.Keys(gaps), func(a, b Gap) int {
		return cmp.Or(strings.Compare(a.Argument, b.Argument), strings.Compare(a.Keywords, b.Keywords))
	})
}

// hasUnwieldy reports whether a value holds a number on which the validator is slow, or panics.
func hasUnwieldy(value any) bool {
	switch value := value.(type) {
	case map[string]any:
		return hasUnwieldy(slices.Collect(maps.Values(value)))
	case []any:
		return slices.ContainsFunc(value, hasUnwieldy)
	case json.Number:
		return unwieldy(string(value), maxSchemaNumberLength)
	}
	return false
}

// Check reports how an object from [Parse] breaks the schema, if it does. It quotes no
// value that is at one of the secret paths, or that the schema marks.
func (s *Schema) Check(object map[string]any, secrets ...string) error {
	if err := measure(object, s.root).err; err != nil {
		return err
	}
	err := checkCase(object, []*jsonschema.Schema{s.root})
	if err == nil {
		err = s.root.Validate(object)
	}
	if err != nil {
		return fmt.Errorf("the arguments do not fit the schema: %s", explain(err, slices.Concat(secrets, s.secrets)...))
	}
	return nil
}

var english = message.NewPrinter(language.English)

// explain gives the first few faults, each with its place and cut short: the
// validator quotes values, which may be huge.
func explain(err error, secrets ...string) string {
	tree, ok := errors.AsType[*jsonschema.ValidationError](err)
	if !ok {
		return fmt.Sprintf("%.300s", err.Error())
	}
	var faults []string
	for queue := []*jsonschema.ValidationError{tree}; len(queue) > 0 && len(faults) < 100; queue = queue[1:] {
		e := queue[0]
		if queue = append(queue, e.Causes...); len(e.Causes) > 0 {
			continue
		}
		fault := e.ErrorKind.LocalizedString(english)
		if isWithin(secrets, e.InstanceLocation) {
			fault = "the secret does not meet the schema's " + cmp.Or(strings.Join(e.ErrorKind.KeywordPath(), " "), "demands")
		}
		if len(e.InstanceLocation) > 0 {
			fault = strings.Join(e.InstanceLocation, "/") + ": " + fault
		}
		faults = append(faults, fmt.Sprintf("%.300s", fault))
	}
	slices.Sort(faults)
	return strings.Join(faults[:min(len(faults), 3)], "; ")
}
