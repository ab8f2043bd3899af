package config

import (
	"cmp"
	"math"
	"strings"
	"time"
)

// duration returns a positive Go duration, which may start with days.
func (n *node) duration() (time.Duration, error) {
	const wayOut = "write it like 30s, 5m, 24h or 7d"
	switch n.kind {
	case text:
	case number:
		return 0, n.errorf("%s has no unit; %s", n.key, wayOut)
	default:
		return 0, n.wrong("a duration", wayOut)
	}
	d, ok := ParseDuration(n.text)
	if !ok {
		return 0, n.errorf("%s cannot be %q; %s", n.key, n.text, wayOut)
	}
	if d <= 0 {
		return 0, n.errorf("%s must be longer than zero; %s, or remove it", n.key, wayOut)
	}
	return d, nil
}

// ParseDuration reads a Go duration, which may begin with a number of days.
func ParseDuration(s string) (time.Duration, bool) {
	days, rest, hasDays := strings.Cut(s, "d")
	if !hasDays {
		d, err := time.ParseDuration(s)
		return d, err == nil
	}
	if strings.Trim(days, "0123456789.") != "" {
		return 0, false
	}
	hours, hoursErr := time.ParseDuration(days + "h")
	extra, extraErr := time.ParseDuration(cmp.Or(rest, "0"))
	if hoursErr != nil || extraErr != nil || extra < 0 || hours > (math.MaxInt64-extra)/24 {
		return 0, false
	}
	return 24*hours + extra, true
}
