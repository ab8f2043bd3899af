package suggest

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/signoff-go/signoff/internal/escape"
	"github.com/signoff-go/signoff/internal/lazy"
)

// quote returns text as a CEL string on one line, in which every character can be seen.
func quote(text string) string {
	var out strings.Builder
	for _, r := range text {
		switch {
		case r == '\'' || r == '\\':
			out.WriteString(`\` + string(r))
		case escape.Line(string(r)) == string(r):
			out.WriteRune(r)
		case r <= 0xffff:
			fmt.Fprintf(&out, `\u%04x`, r)
		default:
			fmt.Fprintf(&out, `\U%08x`, r)
		}
	}
	return "'" + out.String() + "'"
}

// literal returns a value of a call's arguments in CEL.
func literal(value any) string {
	var items []string
	switch value := value.(type) {
	case string:
		return quote(value)
	case bool:
		return strconv.FormatBool(value)
	case json.Number:
		if n, err := value.Int64(); err == nil {
			return strconv.FormatInt(n, 10)
		}
		n, _ := value.Float64() // no rule loads with one that is out of range
		return strconv.FormatFloat(n, 'f', -1, 64)
	case []any:
		for _, item := range value {
			items = append(items, literal(item))
		}
		return list(items)
	case map[string]any:
		for _, key := range slices.Sorted(maps.Keys(value)) {
			items = append(items, quote(key)+": "+literal(value[key]))
		}
		return "{" + strings.Join(items, ", ") + "}"
	}
	return "null"
}

func list(literals []string) string { return "[" + strings.Join(literals, ", ") + "]" }

func listOfTexts(texts []string) string {
	var literals []string
	for _, text := range texts {
		literals = append(literals, quote(text))
	}
	return list(literals)
}

// oneOf returns the condition that a subject is one of some literals.
func oneOf(subject string, literals []string) string {
	if len(literals) == 1 {
		return subject + " == " + literals[0]
	}
	return subject + " in " + list(literals)
}

var (
	identifier = lazy.Regexp(`^[A-Za-z_]\w*$`)
	reserved   = strings.Fields("as break const continue else false for function if import in let loop namespace null package return true var void while")
)

// field returns the expression for a key of an object, and the condition that it is there.
func field(object, key string) (subject, present string) {
	if identifier().MatchString(key) && !slices.Contains(reserved, key) {
		return object + "." + key, "has(" + object + "." + key + ")"
	}
	return object + "[" + quote(key) + "]", "(" + quote(key) + " in " + object + ")"
}
