package redact

import (
	"encoding/json"
	"fmt"
	"iter"
	"net/url"
	"slices"
	"strings"
	"unicode/utf16"
	"unicode/utf8"
)

// A pattern is one spelling of a secret.
type pattern struct {
	text      string
	wholeWord bool
}

// index returns where p first occurs in text at or after from, or -1.
func (p pattern) index(text string, from int) int {
	for {
		skip := strings.Index(text[from:], p.text)
		if skip < 0 {
			return -1
		}
		start := from + skip
		if !p.wholeWord || isWord(text, start, start+len(p.text)) {
			return start
		}
		from = start + 1
	}
}

// isWord reports whether text[start:end] is not part of a longer word. The n of \n and
// the 20 of %20 belong to no word.
func isWord(text string, start, end int) bool {
	if end < len(text) && isWordByte(text[end]) {
		return false
	}
	afterEscape := start >= 2 && text[start-2] == '\\' || start >= 3 && text[start-3] == '%'
	return start == 0 || !isWordByte(text[start-1]) || afterEscape
}

func isWordByte(c byte) bool { return c == '_' || classOf(c) != other }

// spans yields, in order, the start and end of each stretch of text that patterns cover.
// Secrets that overlap or touch make one stretch.
func spans(text string, patterns []pattern) iter.Seq2[int, int] {
	return func(yield func(start, end int) bool) {
		next := make([]int, len(patterns))
		for i, p := range patterns {
			next[i] = p.index(text, 0)
		}
		start, end := 0, 0
		for i := earliest(next); i >= 0; i = earliest(next) {
			if next[i] > end {
				if end > start && !yield(start, end) {
					return
				}
				start = next[i]
			}
			end = max(end, next[i]+len(patterns[i].text))
			next[i] = patterns[i].index(text, next[i]+1)
		}
		if end > start {
			yield(start, end)
		}
	}
}

// earliest returns the index of the least position that is not -1, or -1.
func earliest(positions []int) int {
	least := -1
	for i, position := range positions {
		if position >= 0 && (least < 0 || position < positions[least]) {
			least = i
		}
	}
	return least
}

// spellings returns value as it is, and as JSON and URLs spell it.
func spellings(value string) []string {
	plain := jsonString(value, false)
	query := url.QueryEscape(value)
	all := []string{
		value,
		plain,
		jsonString(value, true),              // as Go writes it
		asciiOnly(plain),                     // as Python does
		strings.ReplaceAll(plain, "/", `\/`), // as PHP does
		jsonString(plain, false),             // JSON inside a JSON string
		query,
		strings.ReplaceAll(query, "+", "%20"),
		(&url.URL{Path: value}).EscapedPath(),
		url.User(value).String(),
	}
	slices.Sort(all)
	return slices.Compact(all)
}

// jsonString returns what stands between the quotes of a JSON string.
func jsonString(value string, escapeHTML bool) string {
	var out strings.Builder
	encoder := json.NewEncoder(&out)
	encoder.SetEscapeHTML(escapeHTML)
	_ = encoder.Encode(value) // A string always encodes.
	return out.String()[1 : out.Len()-len("\"\n")]
}

func asciiOnly(text string) string {
	var out strings.Builder
	for _, unit := range utf16.Encode([]rune(text)) {
		if unit < utf8.RuneSelf {
			out.WriteByte(byte(unit))
		} else {
			fmt.Fprintf(&out, `\u%04x`, unit)
		}
	}
	return out.String()
}
