package redact

import (
	"regexp"
	"slices"
	"strings"
)

const digits = "0123456789"

var (
	// vendorToken matches tokens whose issuers mark them with a prefix, and JWTs.
	vendorToken = regexp.MustCompile(`\b(gh[pousr]_|github_pat_|glpat-|sk-|[sr]k_(live|test)_|whsec_|xox[abeprs]-)[\w-]{8,}` +
		`|\b(AKIA|ASIA)[A-Z0-9]{16}\b|\bAIza[\w-]{30,}|\beyJ[\w-]{8,}\.[\w-]{8,}\.[\w-]*`)
	tokenAlphabet = regexp.MustCompile(`^[\w+=-][\w+/=.:~-]{19,}$`)
	hexadecimal   = regexp.MustCompile(`(?i)^([0-9a-f]{32,}|[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12})$`)
	plainWord     = regexp.MustCompile(`^[A-Za-z][a-z]{0,11}$`)
	filePath      = regexp.MustCompile(`^(~|\.\.?)?/[\w.-]+/[\w./-]+$|^[\w./~-]*/[\w.-]+\.[a-z]{2,4}$`)

	placeholders = strings.Fields("true false yes off none null auto empty basic bearer token oauth required optional " +
		"enabled disabled default postgres password not-needed lm-studio")
)

// isPlaceholder reports whether a value is a setting or a well-known default. Such a word
// protects nothing, and is common in ordinary text.
func isPlaceholder(value string) bool { return slices.Contains(placeholders, strings.ToLower(value)) }

type class int

const (
	other class = iota
	lower
	upper
	digit
)

func classOf(c byte) class {
	switch {
	case 'a' <= c && c <= 'z':
		return lower
	case 'A' <= c && c <= 'Z':
		return upper
	case '0' <= c && c <= '9':
		return digit
	}
	return other
}

// looksRandom reports whether a value reads like a generated token. In those, letters of
// either case and digits alternate about twice in five characters; in names they seldom do.
func looksRandom(value string) bool {
	if hexadecimal.MatchString(value) {
		return true
	}
	if !tokenAlphabet.MatchString(value) || !strings.ContainsAny(value, digits) || filePath.MatchString(value) {
		return false
	}
	changes := 0
	for i := 1; i < len(value); i++ {
		before, after := classOf(value[i-1]), classOf(value[i])
		startsWord := before == upper && after == lower
		if before != after && before != other && after != other && !startsWord {
			changes++
		}
	}
	return changes*5 >= len(value)
}
