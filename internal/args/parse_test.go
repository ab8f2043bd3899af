package args_test

import (
	"encoding/json"
	"errors"
	"reflect"
	"strings"
	"testing"

	"github.com/signoff-go/signoff/internal/args"
)

func sized(n int) string { return `{"a":"` + strings.Repeat("x", n-len(`{"a":""}`)) + `"}` }

// nested returns an object of arrays that is n levels deep in all.
func nested(n int) string {
	return `{"a":` + strings.Repeat("[", n-1) + strings.Repeat("]", n-1) + "}"
}

var accepted = []string{
	`{}`,
	" \t\r\n{ } \n",
	`{"":null,"t":true,"f":false,"list":[1,"2",[],{}]}`,
	`{"a":1,"A":2,"inner":{"a":3}}`,
	`{"n":9007199254740993,"m":123456789012345678901234567890}`,
	`{"n":[-0,0.10,1e308,1E+2,1e-999,1e0000001]}`,
	`{"s":"\ud83d\ude00 é \u0000"}`,
	nested(args.MaxDepth),
}

// refused maps each text to a part of its error.
var refused = map[string]string{
	``:                       "empty",
	" \n":                    "empty",
	`null`:                   "not a JSON object",
	`[{}]`:                   "not a JSON object",
	`"{}"`:                   "not a JSON object",
	`1`:                      "not a JSON object",
	`{`:                      "not valid JSON",
	`}`:                      "not valid JSON",
	`{"a":[1`:                "not valid JSON",
	`{"a":[1,]}`:             "not valid JSON",
	`{"a":[}`:                "not valid JSON",
	`{"a":}`:                 "not valid JSON",
	`{"a":1,}`:               "not valid JSON",
	`{a:1}`:                  "not valid JSON",
	`{"a":01}`:               "not valid JSON",
	`{"a":NaN}`:              "not valid JSON",
	`{"a":-Infinity}`:        "not valid JSON",
	`{"a":"\ud800"}`:         "not valid JSON",
	"{\"a\":\"\xff\"}":       "not valid JSON",
	"{\"a\":\"\x00\"}":       "not valid JSON",
	"\ufeff{}":               "not valid JSON",
	`{}{}`:                   "text follows",
	`{} // fine`:             "text follows",
	`{"a":1,"a":1}`:          "duplicate",
	`{"a":1,"\u0061":2}`:     "duplicate",
	`{"x":[{"a":1,"a":2}]}`:  "duplicate",
	`{"a":1e309}`:            "out of range",
	`{"a":1e-1000}`:          "out of range",
	`{"a":0e99999999999999}`: "out of range",
}

// checkAgainstStandard holds an accepted text to what encoding/json reads.
func checkAgainstStandard(t *testing.T, text string, got map[string]any) {
	t.Helper()
	dec := json.NewDecoder(strings.NewReader(text))
	dec.UseNumber()
	var want map[string]any
	if err := dec.Decode(&want); err != nil || !json.Valid([]byte(text)) || !reflect.DeepEqual(got, want) {
		t.Errorf("Parse(%.80q) = %.80v, but encoding/json reads %.80v, %v", text, got, want, err)
	}
}

func TestParseReadsWhatEncodingJSONReads(t *testing.T) {
	for _, text := range append([]string{sized(args.MaxBytes)}, accepted...) {
		got, err := args.Parse(text)
		if err != nil {
			t.Errorf("Parse(%.80q): %v", text, err)
			continue
		}
		checkAgainstStandard(t, text, got)
	}
}

func TestParseRefusesAllButOneCleanObject(t *testing.T) {
	check := func(text, want string) {
		if got, err := args.Parse(text); got != nil || err == nil || errors.Is(err, args.ErrLimit) || !strings.Contains(err.Error(), want) {
			t.Errorf("Parse(%.80q) = %v, %v; want an error with %q", text, got, err, want)
		}
	}
	for text, want := range refused {
		check(text, want)
	}
	check(`{"a":0.`+strings.Repeat("1", 1000)+`}`, "out of range")
}

func TestParseMarksWhatIsOverALimit(t *testing.T) {
	for _, text := range []string{sized(args.MaxBytes + 1), nested(args.MaxDepth + 1), strings.Repeat("[", 100_000)} {
		if _, err := args.Parse(text); !errors.Is(err, args.ErrLimit) {
			t.Errorf("Parse(%.80q): the error is %v, want ErrLimit", text, err)
		}
	}
}

func TestBlankIsOnlyJSONWhitespace(t *testing.T) {
	for text, want := range map[string]bool{"": true, "\t \r\n": true, "{}": false, "\u00a0": false, "\x00": false} {
		if got := args.Blank(text); got != want {
			t.Errorf("Blank(%q) = %v", text, got)
		}
	}
}

func TestSameComparesValuesNotSpelling(t *testing.T) {
	for _, tc := range []struct {
		a, b string
		want bool
	}{
		{`{"a":1,"b":[2]}`, ` { "b" : [ 2 ], "a" : 1 } `, true},
		{`{"a":100}`, `{"a":1.00e2}`, true},
		{`{"a":"é"}`, `{"\u0061":"\u00e9"}`, true},
		{`{"a":`, `{"a":`, true},
		{`{"a":`, `{"a": `, false},
		{``, `{}`, false},
		{`{"a":9007199254740993}`, `{"a":9007199254740992}`, false},
		{`{"a":0.1}`, `{"a":0.10000000000000000001}`, false},
		{`{"a":1}`, `{"a":"1"}`, false},
		{`{"a":1}`, `{"A":1}`, false},
		{`{"a":null}`, `{}`, false},
		{`{"a":null}`, `{"b":null}`, false},
		{`{"a":null}`, `{"a":{}}`, false},
		{`{"a":[]}`, `{"a":{}}`, false},
		{`{"a":[1,2]}`, `{"a":[2,1]}`, false},
		{`{"a":2}`, `{"a":1,"a":2}`, false},
	} {
		if args.Same(tc.a, tc.b) != tc.want || args.Same(tc.b, tc.a) != tc.want {
			t.Errorf("Same(%s, %s) is not %v both ways", tc.a, tc.b, tc.want)
		}
	}
}

func FuzzParse(f *testing.F) {
	for _, text := range accepted {
		f.Add(text)
	}
	for text := range refused {
		f.Add(text)
	}
	f.Add(`{"amount":5,"AMOUNT":900}`)
	f.Add(`{"amount":1e1,"parts":[{"amount":2}]}`)
	schema := compile(f, `{"type":"object","properties":{"amount":{"type":"integer","maximum":10},"parts":{"items":{"$ref":"#"},"uniqueItems":true}}}`)
	f.Fuzz(func(t *testing.T, text string) {
		object, err := args.Parse(text)
		if err != nil {
			return
		}
		checkAgainstStandard(t, text, object)
		again, err := json.Marshal(object)
		if err != nil || len(again) <= args.MaxBytes && !args.Same(text, string(again)) {
			t.Errorf("%q is not the same as its encoding %q, %v", text, again, err)
		}
		var lax struct{ Amount json.Number }
		if schema.Check(object) == nil && json.Unmarshal([]byte(text), &lax) == nil {
			if checked, _ := object["amount"].(json.Number); lax.Amount != checked {
				t.Errorf("%q was checked with the amount %q, but decodes to %q", text, checked, lax.Amount)
			}
		}
	})
}
