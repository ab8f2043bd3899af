package suggest

import (
	"cmp"
	"encoding/json"
	"maps"
	"math"
	"slices"
	"strings"

	"github.com/signoff-go/signoff/internal/args"
	"github.com/signoff-go/signoff/internal/lazy"
	"github.com/signoff-go/signoff/internal/redact"
	"github.com/signoff-go/signoff/ledger"
)

// A fact is one thing about a call that a rule fixes, such as its agent or an argument.
type fact struct {
	// guards keep the rule from failing on other calls, and from passing those of another shape.
	guards []string
	// subject is in CEL, and literal is its value. A fact with neither is only its guards.
	subject, literal string
	kind             kind
	number           float64
	// path names an argument as a person would, as in "card.number".
	path string
}

// A kind says how a rule may go from the values that were seen to others.
type kind uint8

const (
	// A label is matched exactly. So is a number that may name something, such as an account.
	label kind = iota
	// A quantity may lie between two that were approved.
	quantity
	// A reference numbers the record that a quantity belongs to, such as an order. It is bounded
	// like one, but is never taken for the reason why a call was refused.
	reference
)

var (
	quantityName = lazy.Regexp(`(^|[._-])(amount|total|sum|price|cost|fee|discount|budget|credits?|cents|usd|eur|gbp|` +
		`n|count|quantity|qty|size|limit|percent|percentage|replicas|seats|nights|width|height|` +
		`duration|timeout|ms|seconds|minutes|hours|days)$`)
	referenceName = lazy.Regexp(`(^|\.)(order|ticket|booking)([_-](id|no|number))?$`)
	camelHump     = lazy.Regexp(`([a-z])([A-Z])`)
)

func kindOfNumber(path string) kind {
	name := strings.ToLower(camelHump().ReplaceAllString(path, "${1}_$2"))
	switch {
	case quantityName().MatchString(name):
		return quantity
	case referenceName().MatchString(name):
		return reference
	}
	return label
}

const (
	// maxLiteral bounds a value that a person is to read in a rule, in bytes.
	maxLiteral = 200
	// maxDataValues is how many values a key of the runs' data may have for rules to fix it. One with
	// more, such as a session's id, is left open unless it is the tenant. No model can set it.
	maxDataValues = 8
	// maxExact is the number up to which a float64 holds every integer.
	maxExact = 1 << 53
)

// A schema is as much of a JSON Schema as makes a guard needless.
type schema struct {
	Type       any                        `json:"type"`
	Required   []string                   `json:"required"`
	Properties map[string]json.RawMessage `json:"properties"`
	Additional any                        `json:"additionalProperties"`
	Patterns   any                        `json:"patternProperties"`
}

func readSchema(text json.RawMessage) (s schema) {
	if json.Unmarshal(text, &s) != nil {
		return schema{}
	}
	return s
}

// admitsOnly reports whether an object can have no keys but these.
func (s schema) admitsOnly(keys []string) bool {
	for key := range s.Properties {
		if !slices.Contains(keys, key) {
			return false
		}
	}
	return s.Additional == false && s.Patterns == nil
}

// A describer finds the facts of one tool's calls.
type describer struct {
	*toolHistory
	free     []string
	isSecret func(string) bool
	dataKeys []string
	// secret counts, by path, the approved calls that a secret keeps from being described.
	secret map[string]int
}

// describe gives the tool's calls their facts. It returns the arguments that stand in the way of rules.
func (t *toolHistory) describe(toolSchema json.RawMessage, free []string, isSecret func(string) bool) []Obstacle {
	d := describer{toolHistory: t, free: free, isSecret: isSecret, secret: map[string]int{}}
	d.findDataKeys()
	s := readSchema(toolSchema)
	for _, e := range t.approved {
		e.facts = d.factsOf(e.Call, s)
	}
	obstacles := d.obstacles()
	for _, e := range t.barred {
		e.facts = d.factsOf(e.Call, s)
	}
	return obstacles
}

func (d *describer) findDataKeys() {
	values := map[string]map[string]bool{ledger.TenantKey: {}}
	for _, e := range d.approved {
		for key, value := range e.Data {
			if values[key] == nil {
				values[key] = map[string]bool{}
			}
			values[key][value] = true
		}
	}
	d.dataKeys = filter(slices.Sorted(maps.Keys(values)), func(key string) bool {
		return (key == ledger.TenantKey || len(values[key]) <= maxDataValues) && !slices.Contains(d.free, "data."+key)
	})
}

// factsOf returns nil for a call that has a value which no rule may quote.
func (d *describer) factsOf(call ledger.Call, s schema) []fact {
	facts := []fact{{subject: "agent", literal: quote(call.Agent)}}
	for _, key := range d.dataKeys {
		subject, present := field("data", key)
		value, found := call.Data[key]
		switch {
		case !found:
			facts = append(facts, fact{guards: []string{"!" + present}})
		case d.isSecret(value) || redact.IsCredential(key):
			d.secret["data."+key]++
			return nil
		default:
			facts = append(facts, fact{guards: []string{present}, subject: subject, literal: quote(value)})
		}
	}
	object, err := args.Parse(string(call.Args))
	maskedText, _ := args.Mask(string(call.Args), d.secretArgs)
	masked, maskedErr := args.Parse(maskedText)
	if err != nil || maskedErr != nil {
		return nil
	}
	arguments, quotable := d.objectFacts(place{subject: "args", schema: s, isShell: call.Shell}, object, masked)
	if !quotable {
		return nil
	}
	hasQuantity := slices.ContainsFunc(arguments, func(f fact) bool { return f.kind == quantity })
	for i := range arguments {
		if !hasQuantity || call.Shell {
			arguments[i].kind = label
		}
	}
	return append(facts, arguments...)
}

// A place is a call's arguments, or an object among them.
type place struct {
	subject string
	// prefix begins the paths of its keys.
	prefix  string
	schema  schema
	isShell bool
}

// freeKeys returns the keys at a place that may have any value, or none.
func (d *describer) freeKeys(p place) (keys []string) {
	for _, name := range d.free {
		if key, found := strings.CutPrefix(name, d.name+"."+p.prefix); found && !strings.Contains(key, ".") {
			keys = append(keys, key)
		}
	}
	return keys
}

func (d *describer) objectFacts(p place, object, masked map[string]any) (facts []fact, quotable bool) {
	free := d.freeKeys(p)
	keys := slices.Compact(slices.Sorted(slices.Values(slices.AppendSeq(slices.Clone(free), maps.Keys(object)))))
	if !p.schema.admitsOnly(keys) {
		facts = append(facts, fact{guards: []string{p.subject + ".all(key, key in " + listOfTexts(keys) + ")"}})
	}
	quotable = !slices.ContainsFunc(keys, d.isSecret)
	for _, key := range keys {
		if slices.Contains(free, key) || p.isShell && key == "command" {
			continue
		}
		more, ok := d.fieldFacts(p, key, object[key], masked[key])
		facts, quotable = append(facts, more...), quotable && ok
	}
	return facts, quotable
}

func (d *describer) fieldFacts(p place, key string, value, masked any) (_ []fact, quotable bool) {
	s := readSchema(p.schema.Properties[key])
	subject, present := field(p.subject, key)
	f := fact{path: p.prefix + key}
	if !slices.Contains(p.schema.Required, key) {
		f.guards = append(f.guards, present)
	}
	inner, isObject := value.(map[string]any)
	innerMasked, isShown := masked.(map[string]any)
	if isObject && isShown && !redact.IsCredential(key) {
		if s.Type != "object" {
			f.guards = append(f.guards, "type("+subject+") == map")
		}
		facts, quotable := d.objectFacts(place{subject: subject, prefix: f.path + ".", schema: s}, inner, innerMasked)
		return append([]fact{f}, facts...), quotable
	}

	f.subject, f.literal = subject, literal(value)
	if f.literal != literal(masked) || redact.IsCredential(key) || d.holdsSecret(value) {
		d.secret[f.path]++
		return nil, false
	}
	if number, isNumber := value.(json.Number); isNumber {
		if f.number, _ = number.Float64(); math.Abs(f.number) < maxExact {
			f.kind = kindOfNumber(f.path)
		}
	}
	if f.kind != label && s.Type != "number" && s.Type != "integer" {
		f.guards = append(f.guards, "type("+subject+") in [int, double]")
	}
	return []fact{f}, true
}

func (d *describer) holdsSecret(value any) bool {
	switch value := value.(type) {
	case string:
		return d.isSecret(value)
	case json.Number:
		return d.isSecret(string(value))
	case []any:
		return slices.ContainsFunc(value, d.holdsSecret)
	case map[string]any:
		for key, inner := range value {
			if d.isSecret(key) || redact.IsCredential(key) || d.holdsSecret(inner) {
				return true
			}
		}
	}
	return false
}

// obstacles returns the arguments of approved calls that are secret, or seldom the same.
func (d *describer) obstacles() (found []Obstacle) {
	var arguments []fact
	for _, e := range d.approved {
		arguments = append(arguments, filter(e.facts, func(f fact) bool { return f.path != "" && f.subject != "" && kindOfNumber(f.path) != quantity })...)
	}
	for _, same := range groupBy(arguments, func(f fact) string { return f.path }) {
		if values := groupBy(same, func(f fact) string { return f.literal }); len(values)*2 > len(same) {
			found = append(found, Obstacle{Tool: d.name, Calls: len(same), Argument: same[0].path})
		}
	}
	for path, calls := range d.secret {
		found = append(found, Obstacle{Tool: d.name, Calls: calls, Argument: path, Secret: true})
	}
	slices.SortFunc(found, func(a, b Obstacle) int { return cmp.Compare(a.Argument, b.Argument) })
	return filter(found, func(o Obstacle) bool { return o.Calls >= MinDecisions })
}

// isReadable reports whether a rule can describe the call to a person.
func (e *example) isReadable() bool {
	return e.facts != nil && !slices.ContainsFunc(e.facts, func(f fact) bool { return len(f.literal) > maxLiteral })
}

// indexesOf returns the places of the facts of a kind. They are the same in calls that are alike.
func (e *example) indexesOf(k kind) (indexes []int) {
	for i, f := range e.facts {
		if f.kind == k {
			indexes = append(indexes, i)
		}
	}
	return indexes
}

// likeness is the same for calls that differ in nothing but quantities and references.
func (e *example) likeness() string { return e.likenessBut(-1) }

// likenessBut also lets the value of one label differ.
func (e *example) likenessBut(index int) string {
	var parts []string
	for i, f := range e.facts {
		parts = append(append(parts, f.guards...), f.subject)
		if f.kind == label && i != index {
			parts = append(parts, f.literal)
		}
	}
	return strings.Join(parts, "\n")
}
