package args_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/signoff-go/signoff/internal/args"
)

func TestCaseTwins(t *testing.T) {
	var many strings.Builder
	for i := range 50_000 {
		fmt.Fprintf(&many, `"k%d":0,`, i)
	}
	for text, want := range map[string]string{
		`{"amount":1,"Amount":9000}`:           "amount Amount",
		`{"a":[{"b":{"id":1,"x":{},"ID":2}}]}`: "id ID",
		`{"a":{"b":1},"c":[],"\u0041":2}`:      "a A",
		`{"k":1,"\u212a":2}`:                   "k \u212a", // the Kelvin sign
		`{"cost":1,"coſt":2}`:                  "cost coſt",
		`{` + many.String() + `"K7":0}`:        "k7 K7",
		`{"a":"A","b":"a","c":["a","A"]}`:      "",
		`{"a":{"A":1},"b":[{"B":1},{"b":1}]}`:  "",
		`{"a":{"b":1},"B":2}`:                  "",
		`{"ss":1,"ß":2,"i":3,"İ":4}`:           "", // equal only under full folding
		`{"a":1,`:                              "",
		`}`:                                    "",
	} {
		a, b, found := args.CaseTwins(text)
		if got := strings.TrimSpace(a + " " + b); got != want || found != (want != "") {
			t.Errorf("%.60s: got %q, %v, want %q", text, got, found, want)
		}
	}
}
