package args

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/signoff-go/signoff/internal/lazy"
)

// Hidden is what stands for a secret.
const Hidden = "[secret]"

// standIn returns the JSON that takes the place of a call's nth secret, from 0. The
// numbers let an edit reorder a list whose items hold secrets.
func standIn(n int) string {
	if n == 0 {
		return `"` + Hidden + `"`
	}
	return fmt.Sprintf(`"[secret %d]"`, n+1)
}

// replace returns text with each value that is at one of the paths put through f. So is a
// string on the way to one that seems to hold JSON, as models often write an object.
func replace(text string, paths []string, f func(path, value string) string) (string, error) {
	if _, err := Parse(text); err != nil {
		return "", err
	}
	// The text is valid, so the decoder has no error to give.
	dec := jsontext.NewDecoder(strings.NewReader(text))
	var out strings.Builder
	var copied int
	var walk func(keys, paths []string, secret bool)
	walk = func(keys, paths []string, secret bool) {
		if kind := dec.PeekKind(); secret || len(paths) == 0 || kind != '{' && kind != '[' {
			value, _ := dec.ReadValue()
			if end := int(dec.InputOffset()); secret || len(paths) > 0 && holdsJSON().Match(value) {
				out.WriteString(text[copied:end-len(value)] + f(fmt.Sprintf("%.200s", keys), string(value)))
				copied = end
			}
			return
		}
		isList := dec.PeekKind() == '['
		for _, _ = dec.ReadToken(); dec.PeekKind() != '}' && dec.PeekKind() != ']'; {
			if isList {
				walk(keys, paths, false)
				continue
			}
			token, _ := dec.ReadToken()
			key := token.String()
			rest, ends := under(paths, key)
			walk(append(keys, key), rest, ends)
		}
		_, _ = dec.ReadToken()
	}
	walk(nil, paths, false)
	return out.String() + text[copied:], nil
}

var holdsJSON = lazy.Regexp(`^"(\s|\\[nrt])*[{[]`)

// Mask returns arguments with stand-ins for their secrets, and the strings and numbers
// that those held, both decoded and as they were written. Unusable arguments may hold a secret anywhere, and are [Hidden] whole.
func Mask(text string, paths []string) (masked string, values []string) {
	if len(paths) == 0 || Blank(text) {
		return text, nil
	}
	n := -1
	masked, err := replace(text, paths, func(_, value string) string {
		values = append(values, scalars(value)...)
		n++
		return standIn(n)
	})
	if err != nil {
		return Hidden, nil
	}
	return masked, values
}

// scalars returns the strings and numbers in a JSON value, without its keys. One with
// escapes comes twice: decoded, and as it is written.
func scalars(value string) (all []string) {
	dec := jsontext.NewDecoder(strings.NewReader(value))
	for from := int64(0); ; from = dec.InputOffset() {
		token, err := dec.ReadToken()
		if err != nil {
			return all
		}
		within, read := dec.StackIndex(dec.StackDepth())
		if kind := token.Kind(); kind == '0' || kind == '"' && (within != '{' || read%2 == 0) {
			all = append(all, token.String())
			if _, written, _ := strings.Cut(value[from:dec.InputOffset()], `"`); strings.Contains(written, `\`) {
				all = append(all, written[:len(written)-1])
			}
		}
	}
}

// minEcho is the length below which a secret is not looked for in prose, where masking
// each "1" would only point to it.
const minEcho = 4

// Hider returns what masks the values from [Mask] in prose, where they are word for word or
// spelt as JSON.
func Hider(values []string) *strings.Replacer {
	var spellings, pairs []string
	for _, value := range values {
		if len(value) >= minEcho {
			forHTML, _ := json.Marshal(value)
			plain, _ := jsontext.AppendQuote(nil, value)
			spellings = append(spellings, value, string(forHTML[1:len(forHTML)-1]), string(plain[1:len(plain)-1]))
		}
	}
	slices.SortFunc(spellings, func(a, b string) int { return cmp.Or(len(b)-len(a), strings.Compare(a, b)) })
	for _, spelling := range slices.Compact(spellings) {
		pairs = append(pairs, spelling, Hidden)
	}
	return strings.NewReplacer(pairs...)
}

// Unmask returns an edit of masked arguments with the secrets that it left alone put back.
// An edit that is unusable is returned as it is, for the gate to say why.
func Unmask(edit, original string, paths []string) (restored string, failure error) {
	type place struct{ path, standIn string }
	secrets := map[place]string{}
	_, _ = replace(original, paths, func(path, value string) string { // an unusable one has none to put back
		secrets[place{path, standIn(len(secrets))}] = value
		return value
	})
	restored, err := replace(edit, paths, func(path, value string) string {
		if texts := scalars(value); value[0] == '"' && strings.HasPrefix(texts[0], "[secret") && strings.HasSuffix(texts[0], "]") {
			if value = secrets[place{path, `"` + texts[0] + `"`}]; value == "" {
				failure = fmt.Errorf("%s holds %s, which stands for no secret of that argument; give its value", path, texts[0])
			}
		}
		return value
	})
	if err != nil {
		return edit, nil
	}
	return restored, failure
}
