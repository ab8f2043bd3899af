package redact

import (
	"slices"
	"strings"

	"github.com/signoff-go/signoff/internal/lazy"
)

const digits = "0123456789"

var (
	// vendorToken matches tokens whose issuers mark them with a prefix, and JWTs.
	vendorToken = lazy.Regexp(`\b(gh[pousr]_|github_pat_|glpat-|sk-|[sr]k_(live|test)_|whsec_|xox[abeprs]-)[\w-]{8,}` +
		`|\b(AKIA|ASIA)[A-Z0-9]{16}\b|\bAIza[\w-]{30,}|\beyJ[\w-]{8,}\.[\w-]{8,}\.[\w-]*`)
	tokenAlphabet = lazy.Regexp(`^[\w+=-][\w+/=.:~-]{19,}$`)
	hexadecimal   = lazy.Regexp(`(?i)^([0-9a-f]{32,}|[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12})$`)
	plainWord     = lazy.Regexp(`^[A-Za-z][a-z]{0,11}$`)
	filePath      = lazy.Regexp(`^(~|\.\.?)?/[\w.-]+/[\w./-]+$|^[\w./~-]*/[\w.-]+\.[a-z]{2,4}$`)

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
	if hexadecimal().MatchString(value) {
		return true
	}
	if !tokenAlphabet().MatchString(value) || !strings.ContainsAny(value, digits) || filePath().MatchString(value) {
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
