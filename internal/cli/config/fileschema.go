package config

import (
	_ "embed" // for fileSchemaSource
	"encoding/json"
	"os"
	"reflect"

	"github.com/go-json-experiment/json/jsontext"
)

//go:generate sh -c "go run ../../../cmd/signoff schema >../../../signoff.schema.json"

// SchemaName is the name of the copy of [FileSchema] that editors read, beside a signoff.yaml.
const SchemaName = "signoff.schema.json"

// SchemaComment is the first line of a file whose editor is to read that copy.
const SchemaComment = "# yaml-language-server: $schema=./" + SchemaName + "\n"

//go:embed fileschema.yaml
var fileSchemaSource []byte

// FileSchema returns the JSON Schema of signoff.yaml.
func FileSchema() ([]byte, error) {
	root, err := parseYAML(fileSchemaSource)
	if err != nil {
		return nil, err
	}
	compact, err := root.toJSON()
	if err != nil {
		return nil, err
	}
	schema := jsontext.Value(compact)
	err = schema.Indent(jsontext.WithIndent("  "), jsontext.PreserveRawStrings(false))
	return append(schema, '\n'), err
}

// A SchemaCopy says what a file holds that has the name of the schema.
type SchemaCopy int

const (
	// NoSchema is a file that is absent, unreadable or something else.
	NoSchema SchemaCopy = iota
	// OtherSchema is the schema of another version of signoff, or an edited one.
	OtherSchema
	// CurrentSchema is [FileSchema], in any layout.
	CurrentSchema
)

// InspectSchemaCopy compares the file at path with [FileSchema].
func InspectSchemaCopy(path string) SchemaCopy {
	var found, current map[string]any
	data, err := os.ReadFile(path)
	if err != nil || json.Unmarshal(data, &found) != nil {
		return NoSchema
	}
	data, err = FileSchema()
	switch {
	case err != nil || json.Unmarshal(data, &current) != nil || found["title"] != current["title"]:
		return NoSchema
	case reflect.DeepEqual(found, current):
		return CurrentSchema
	}
	return OtherSchema
}
