package modeltest

import (
	"fmt"
	"regexp/syntax"
	"strconv"
	"strings"
	"unicode/utf8"
)

// formats holds a template for each known format, to be filled with a number
// from 1 to 28. Names and addresses are from the ranges kept for examples.
var formats = map[string]string{
	"date":          "2030-01-%02d",
	"date-time":     "2030-01-%02dT12:00:00Z",
	"duration":      "PT%dS",
	"email":         "user%d@example.com",
	"hostname":      "host%d.example.com",
	"ipv4":          "192.0.2.%d",
	"ipv6":          "2001:db8::%d",
	"time":          "12:00:%02dZ",
	"uri":           "https://example.com/%d",
	"uri-reference": "https://example.com/%d",
	"url":           "https://example.com/%d",
	"uuid":          "00000000-0000-4000-8000-%012d",
}

// text returns a string with the rules' format, pattern and length.
func text(r rules, variant int) (any, bool) {
	least, most := r.size("minLength", "maxLength")
	if least > most {
		return nil, false
	}
	for _, format := range r.all("format") {
		if template, ok := formats[fmt.Sprint(format)]; ok {
			return fmt.Sprintf(template, variant%28+1), true
		}
	}
	for _, pattern := range r.all("pattern") {
		if re, err := syntax.Parse(fmt.Sprint(pattern), syntax.Perl); err == nil {
			spare := least - utf8.RuneCountInString(match(re, variant, new(0)))
			return match(re, variant, &spare), true
		}
	}
	word, suffix := "example", ""
	if variant > 0 {
		suffix = strconv.Itoa(variant + 1)
	}
	length := min(max(len(word)+len(suffix), least), most)
	long := (word + strings.Repeat("x", length))[:max(length-len(suffix), 0)] + suffix
	return long[len(long)-length:], true
}

// match returns a short string that re matches. Repetitions grow to use up
// the spare characters.
func match(re *syntax.Regexp, variant int, spare *int) string {
	var s strings.Builder
	switch re.Op {
	case syntax.OpLiteral:
		return string(re.Rune)
	case syntax.OpAnyChar, syntax.OpAnyCharNotNL:
		return "a"
	case syntax.OpCharClass:
		return member(re.Rune, variant)
	case syntax.OpAlternate:
		return match(re.Sub[variant%len(re.Sub)], variant, spare)
	case syntax.OpConcat, syntax.OpCapture:
		for _, sub := range re.Sub {
			s.WriteString(match(sub, variant, spare))
		}
	case syntax.OpStar, syntax.OpPlus, syntax.OpRepeat:
		n, unit := re.Min, match(re.Sub[0], variant, spare)
		if re.Op == syntax.OpPlus {
			n = 1
		}
		for *spare > 0 && unit != "" && (re.Op != syntax.OpRepeat || n != re.Max) {
			*spare -= utf8.RuneCountInString(unit)
			n++
		}
		return strings.Repeat(unit, n)
	}
	return s.String()
}

// member returns a character from pairs of range ends, a plain one if it can.
func member(ranges []rune, variant int) string {
	var plain []rune
	for _, c := range "abcdefABCDEF1234567890" {
		for i := 0; i < len(ranges); i += 2 {
			if ranges[i] <= c && c <= ranges[i+1] {
				plain = append(plain, c)
			}
		}
	}
	if len(plain) == 0 {
		return string(ranges[:min(1, len(ranges))])
	}
	return string(plain[variant%len(plain)])
}
