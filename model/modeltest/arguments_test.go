package modeltest_test

import (
	"encoding/json"
	"fmt"
	"net/mail"
	"net/netip"
	"net/url"
	"testing"
	"time"

	"github.com/google/jsonschema-go/jsonschema"

	"github.com/signoff-go/signoff/model"
	"github.com/signoff-go/signoff/model/modeltest"
)

// holding returns the schema of an object whose one property, v, fits schema.
func holding(schema string) string {
	return `{"type":"object","required":["v"],"properties":{"v":` + schema + `},"$defs":{
		"a/b":{"type":"integer","minimum":7},
		"list":{"type":"object","required":["next"],"properties":{"next":{"anyOf":[{"$ref":"#/$defs/list"},{"type":"null"}]}}},
		"tree":{"type":"object","required":["kids"],"properties":{"kids":{"type":"array","items":{"$ref":"#/$defs/tree"}}}},
		"endless":{"type":"object","required":["next"],"properties":{"next":{"$ref":"#/$defs/endless"}}}}}`
}

func withSchema(schema string) model.Request {
	return model.Request{Tools: []model.ToolSpec{{Name: "tool", Schema: json.RawMessage(schema)}}}
}

func argumentsFor(t *testing.T, schema string) string {
	t.Helper()
	return mustAsk(t, modeltest.New(), withSchema(schema)).Message.Calls()[0].Args
}

func TestArgumentsFitTheSchema(t *testing.T) {
	for _, schema := range []string{
		`true`,
		`{"type":"boolean"}`,
		`{"type":"null"}`,
		`{"type":["null","integer"],"minimum":3}`,
		`{"type":"string","minLength":20}`,
		`{"type":"string","maxLength":2}`,
		`{"type":"string","maxLength":0}`,
		`{"type":"string","pattern":"^[A-Z]{3}-\\d+(x|yz)?\\.[^a-z]$"}`,
		`{"type":"string","pattern":"^[a-z]{2,4}_[0-9]*$","minLength":9,"maxLength":9}`,
		`{"type":"string","default":null}`,
		`{"type":"string","default":"","minLength":1}`,
		`{"type":"string","enum":[1,"b"]}`,
		`{"const":{"a":[1]}}`,
		`{"type":"integer","exclusiveMinimum":1,"exclusiveMaximum":3}`,
		`{"type":"integer","maximum":-2.5}`,
		`{"type":"integer","minimum":-9,"exclusiveMaximum":-8}`,
		`{"type":"integer","multipleOf":1.5,"minimum":4}`,
		`{"type":"number","exclusiveMinimum":0,"exclusiveMaximum":0.01}`,
		`{"type":"number","multipleOf":0.25,"minimum":0.3,"maximum":0.6}`,
		`{"allOf":[{"multipleOf":4},{"multipleOf":6},{"type":"integer","minimum":13}]}`,
		`{"allOf":[{"enum":["a","b"]},{"enum":["b","c"]}]}`,
		`{"allOf":[{"required":["a"],"properties":{"a":{"type":"integer"}}},{"required":["b"],"properties":{"a":{"minimum":5}}}]}`,
		`{"anyOf":[false,{"type":"integer","minimum":2,"maximum":1},{"type":"boolean"}]}`,
		`{"oneOf":[{"type":"integer"},{"type":"number"},{"type":"string"}]}`,
		`{"type":"integer","not":{"const":1}}`,
		`{"type":"array","minItems":3,"items":{"type":"object","required":["a"],"properties":{"a":{"type":"number"}}}}`,
		`{"type":"array","maxItems":0}`,
		`{"type":"array","minItems":12,"uniqueItems":true,"items":{"type":"string","maxLength":3}}`,
		`{"type":"array","minItems":3,"uniqueItems":true,"items":{"type":"integer","minimum":0,"maximum":2}}`,
		`{"type":"array","minItems":2,"uniqueItems":true,"items":{"enum":["a","b"],"default":"b"}}`,
		`{"type":"array","minItems":2,"prefixItems":[{"type":"boolean"},{"type":"integer"}],"items":false}`,
		`{"type":"array","contains":{"const":4}}`,
		`{"type":"object","minProperties":2,"properties":{"a":{"type":"string"}},"additionalProperties":{"type":"integer"}}`,
		`{"$ref":"#/$defs/a~1b"}`,
		`{"$ref":"#/$defs/list"}`,
		`{"$ref":"#/$defs/tree"}`,
		`{"anyOf":[{"$ref":"#"},{"$ref":"#/$defs/endless"},{"type":"null"}]}`,
	} {
		t.Run(schema, func(t *testing.T) {
			var parsed jsonschema.Schema
			if err := json.Unmarshal([]byte(holding(schema)), &parsed); err != nil {
				t.Fatal(err)
			}
			resolved, err := parsed.Resolve(nil)
			if err != nil {
				t.Fatal(err)
			}
			args := argumentsFor(t, holding(schema))
			var v any
			if err := json.Unmarshal([]byte(args), &v); err != nil {
				t.Fatal(err)
			}
			if err := resolved.Validate(v); err != nil {
				t.Errorf("%s: %v", args, err)
			}
		})
	}
}

func TestArgumentValues(t *testing.T) {
	for schema, want := range map[string]string{
		`{"type":"string"}`:                                         `"example"`,
		`{"type":["null","number"]}`:                                `1`,
		`{"type":"string","default":"<a>"}`:                         `"<a>"`,
		`{"type":"string","examples":["Paris"]}`:                    `"Paris"`,
		`{"enum":["a","b"],"default":"b"}`:                          `"b"`,
		`{"type":"object","properties":{"optional":{}}}`:            `{}`,
		`{"type":["null","array"],"items":{"type":"boolean"}}`:      `[false]`,
		`{"const":9007199254740993}`:                                `9007199254740993`,
		`{"type":"integer","minimum":9007199254740993}`:             `9007199254740993`,
		`{"type":"integer","maximum":-123456789012345678901234567}`: `-123456789012345678901234567`,
	} {
		if got, want := argumentsFor(t, holding(schema)), `{"v":`+want+`}`; got != want {
			t.Errorf("%s: got %s, want %s", schema, got, want)
		}
	}
	for _, schema := range []string{``, `{}`, `true`} {
		if got := argumentsFor(t, schema); got != `{}` {
			t.Errorf("schema %q: got %s, want {}", schema, got)
		}
	}
}

func TestArgumentFormats(t *testing.T) {
	for format, parse := range map[string]func(string) (any, error){
		"date":      func(s string) (any, error) { return time.Parse(time.DateOnly, s) },
		"date-time": func(s string) (any, error) { return time.Parse(time.RFC3339, s) },
		"time":      func(s string) (any, error) { return time.Parse("15:04:05Z07:00", s) },
		"email":     func(s string) (any, error) { return mail.ParseAddress(s) },
		"uri":       func(s string) (any, error) { return url.ParseRequestURI(s) },
		"ipv4":      func(s string) (any, error) { return netip.ParseAddr(s) },
		"ipv6":      func(s string) (any, error) { return netip.ParseAddr(s) },
	} {
		var args struct{ V string }
		text := argumentsFor(t, holding(fmt.Sprintf(`{"type":"string","format":%q}`, format)))
		if err := json.Unmarshal([]byte(text), &args); err != nil {
			t.Fatal(err)
		}
		if _, err := parse(args.V); err != nil {
			t.Errorf("%s: %v", format, err)
		}
	}
}

func TestImpossibleSchemas(t *testing.T) {
	for _, schema := range []string{
		`false`,
		`{`,
		`{"type":"integer","minimum":2,"maximum":1}`,
		`{"type":"integer","multipleOf":0}`,
		`{"type":"string","minLength":1e12}`,
		`{"type":"array","minItems":1000,"items":{"type":"array","minItems":1000}}`,
		`{"$ref":"#/$defs/endless"}`,
		`{"$ref":"#/$defs/absent"}`,
	} {
		_, err := ask(t.Context(), modeltest.New(), withSchema(holding(schema)))
		wantPermanent(t, err, `cannot make up arguments for "tool"`)
	}
}

func TestReferenceToItself(t *testing.T) {
	schema := `{"required":["v"],"properties":{"v":{"$ref":"#/$defs/a"}},"$defs":{"a":{"allOf":[{"$ref":"#/$defs/a"}]}}}`
	_, err := ask(t.Context(), modeltest.New(), withSchema(schema))
	wantPermanent(t, err, `cannot make up arguments for "tool"`)
}
