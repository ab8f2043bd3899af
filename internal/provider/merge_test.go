package provider

import (
	"strings"
	"testing"

	"github.com/go-json-experiment/json/jsontext"
)

func TestMerge(t *testing.T) {
	for extra, want := range map[string]string{
		``:                                   `{"a":{"b":{"c":1},"d":2},"list":[1]}`,
		`null`:                               `{"a":{"b":{"c":1},"d":2},"list":[1]}`,
		`{"a":{"b":{"e":9007199254740993}}}`: `{"a":{"b":{"c":1,"e":9007199254740993},"d":2},"list":[1]}`,
		`{"a":7,"list":[2]}`:                 `{"a":7,"list":[2]}`,
		`{"a":{"b":null},"list":null}`:       `{"a":{"d":2}}`,
		`{"a":null,"list":{"z":null,"y":1}}`: `{"list":{"z":null,"y":1}}`,
	} {
		shared := Object{"b": jsontext.Value(`{"c":1}`), "d": 2}
		body := Object{"a": shared, "list": []int{1}}
		if err := Merge(body, []byte(extra)); err != nil {
			t.Fatal(err)
		}
		if got, _ := Encode(body); string(got) != want {
			t.Errorf("with %s, got %s, want %s", extra, got, want)
		}
		if got, _ := Encode(shared); string(got) != `{"b":{"c":1},"d":2}` {
			t.Errorf("%s changed an inner object to %s", extra, got)
		}
	}
	for _, extra := range []string{`[]`, `"SECRET"`, `{"SECRET":`, `{} {}`} {
		if err := Merge(Object{}, []byte(extra)); err == nil || strings.Contains(err.Error(), "SECRET") {
			t.Errorf("with %s, got %v", extra, err)
		}
	}
}

func TestExtraToolsJoinTheAgents(t *testing.T) {
	for extra, want := range map[string]string{
		`{"tools":[{"type":"search"}]}`: `{"tools":["pay",{"type":"search"}]}`,
		`{"tools":null}`:                `{"tools":["pay"]}`,
		`{}`:                            `{"tools":["pay"]}`,
	} {
		body := Object{"tools": []string{"pay"}}
		if err := Merge(body, []byte(extra)); err != nil {
			t.Fatal(err)
		}
		if got, _ := Encode(body); string(got) != want {
			t.Errorf("with %s, got %s, want %s", extra, got, want)
		}
	}
}
