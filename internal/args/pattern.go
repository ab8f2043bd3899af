package args

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/dlclark/regexp2/v2"
	"github.com/santhosh-tekuri/jsonschema/v6"

	"github.com/signoff-go/signoff/internal/lazy"
)

// A schema's patterns are ECMA-262. Most can be matched by Go's own engine, in linear time.
// Those with lookarounds or backreferences need one that backtracks, under these limits.
const (
	maxPatternTime  = time.Second
	maxPatternStack = 1 << 21
)

var errSlowPattern = fmt.Errorf("matching the arguments against the schema's patterns would go %w of time or memory; send shorter values", ErrLimit)

func compilePattern(pattern string) (jsonschema.Regexp, error) {
	if linear, err := regexp.Compile(forGo(pattern)); err == nil {
		return linear, nil
	}
	if posixClass().MatchString(pattern) {
		return nil, errors.New("it mixes dialects")
	}
	stack := regexp2.OptionMaxBacktrackingStackSize(maxPatternStack)
	re, err := regexp2.Compile(pattern, regexp2.ECMAScript|regexp2.Unicode, stack)
	// Without the flag u, escapes such as \_ are allowed, but those of other dialects would be misread.
	if err != nil && !foreignEscape().MatchString(pattern) {
		re, err = regexp2.Compile(pattern, regexp2.ECMAScript, stack)
	}
	if err != nil {
		return nil, err
	}
	re.MatchTimeout = maxPatternTime
	return backtracking{re}, nil
}

var (
	foreignEscape = lazy.Regexp(`(^|[^\\])(\\\\)*\\[aeghilmopqyzAC-RT-VX-Z]`)
	posixClass    = lazy.Regexp(`\[:\w+:\]`)
	dotAllFlag    = lazy.Regexp(`\(\?[a-zA-Z]*s[a-zA-Z-]*[:)]`)
)

// A backtracking pattern may give up. The validator takes that for a mismatch, but only after
// the meter has tried the same match and reported it.
type backtracking struct{ *regexp2.Regexp }

func (b backtracking) MatchString(text string) bool {
	matches, _ := b.Regexp.MatchString(text)
	return matches
}

// patternToken matches quoted text, an escape, the opening or closing of a class, or a dot. In most
// dialects a class may start with "]". In ECMA-262, "[^]" is any character, and is then repeated.
var patternToken = lazy.Regexp(`(?s)\\Q.*?(\\E|$)|\\u[0-9a-fA-F]{4}|\\.|\[:\w+:\]|\[\^\][*+?{]|\[\^?\]?|[\].]`)

// forGo respells what means something else to Go than in ECMA-262, or nothing. Where it cannot,
// the result does not compile.
func forGo(pattern string) string {
	const space = `\t-\r\p{Zs}\x{2028}\x{2029}\x{feff}`
	inClass, dotAll := false, dotAllFlag().MatchString(pattern)
	return patternToken().ReplaceAllStringFunc(pattern, func(token string) string {
		switch {
		case strings.HasPrefix(token, `\u`) && len(token) == 6 && !isSurrogate(token):
			return `\x{` + token[2:] + `}`
		case inClass:
			inClass = !strings.Contains(token, "]") || token[0] == '\\' || strings.HasPrefix(token, "[:")
			if token == `\s` {
				return space
			}
		case strings.HasPrefix(token, "[^]") && len(token) > 3:
			return `(?s:.)` + token[3:]
		case slices.Contains([]string{"[", "[^", "[]", "[^]"}, token):
			inClass = true
		case token == `\s`:
			return "[" + space + "]"
		case token == `\S`:
			return "[^" + space + "]"
		case token == `\Z`: // Python's end of text
			return `\z`
		case token == "." && !dotAll:
			return `[^\n\r\x{2028}\x{2029}]`
		}
		return token
	})
}

func isSurrogate(escape string) bool {
	code := strings.ToLower(escape[2:])
	return code >= "d800" && code <= "dfff"
}
