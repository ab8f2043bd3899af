package inbox

import (
	"fmt"
	"strings"

	"github.com/signoff-go/signoff/internal/lazy"
)

var (
	decimalComma   = lazy.Regexp(`^-?\d+,\d+$`)
	thousandsComma = lazy.Regexp(`^-?[1-9]\d{0,2},\d{3}$`)
)

// withDecimalPoint returns a typed number with a point for its decimal comma, which is all that
// many phones' keypads have. It refuses a comma that could also mark thousands. Any other text is
// only trimmed, and is for the caller to check.
func withDecimalPoint(typed string) (string, error) {
	typed = strings.TrimSpace(typed)
	switch {
	case thousandsComma().MatchString(typed):
		whole, fraction := strings.Replace(typed, ",", "", 1), strings.TrimSuffix(strings.TrimRight(typed, "0"), ",")
		if fraction == typed { // a keypad may have no point, and a fourth digit is no thousand
			fraction += "0"
		}
		return "", fmt.Errorf("%s can be read in two ways; write %s, or %s if the comma marks decimals", typed, whole, fraction)
	case decimalComma().MatchString(typed):
		return strings.Replace(typed, ",", ".", 1), nil
	}
	return typed, nil
}
