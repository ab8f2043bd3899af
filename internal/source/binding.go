package source

import (
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/signoff-go/signoff/internal/redact"
)

// A Binding holds the variables or headers that an approval binds, by name.
type Binding map[string]string

// Bind returns values without the declared secrets, which may change during a pause. What
// only seems secret stays bound: a wrong guess must not let a target change unnoticed.
func Bind(values map[string]string, declared []string) Binding {
	secrets := redact.New(declared...)
	bound := Binding{}
	for name, value := range values {
		rest := secrets.HideAdded(value)
		whollySecret := rest == redact.Mark && rest != value
		if !whollySecret {
			bound[name] = rest
		}
	}
	return bound
}

// BindHeaders is [Bind] for a server's headers. It also leaves out those that are named as
// credentials, as [Address] does with a query.
func BindHeaders(headers map[string]string, declared []string) Binding {
	values := map[string]string{}
	for name, value := range headers {
		if !redact.IsCredential(name) {
			values[strings.ToLower(name)] = value
		}
	}
	return Bind(values, declared)
}

// String returns the text that goes into a fingerprint, which is "" if nothing is bound.
// Stored approvals depend on every byte of it.
func (b Binding) String() string {
	if len(b) == 0 {
		return ""
	}
	var pairs []string
	for _, name := range slices.Sorted(maps.Keys(b)) {
		pairs = append(pairs, strconv.Quote(name)+":"+strconv.Quote(b[name]))
	}
	return " map[" + strings.Join(pairs, " ") + "]"
}
