package desk

import (
	"strconv"
	"strings"
	"time"

	"github.com/signoff-go/signoff/internal/errkind"
	"github.com/signoff-go/signoff/internal/lazy"
	"github.com/signoff-go/signoff/ledger"
)

// ParseUntil reads the end of a period as a person types it, in the zone of now. A day means the
// last second of that day, and one that lacks its year or its week is the next such day.
func ParseUntil(typed string, now time.Time) (time.Time, error) {
	if len(typed) <= maxUntil {
		text := strings.Join(strings.Fields(strings.ReplaceAll(typed, ",", " ")), " ")
		for _, parse := range []func(string, time.Time) (time.Time, bool){parseMoment, parsePeriod, parseDay} {
			if until, ok := parse(text, now); ok {
				return until, nil
			}
		}
	}
	// That includes 1/2/2027, which is in January or in February.
	return time.Time{}, errkind.Errorf(ledger.ErrInvalid, `the end %.40q cannot be read; write it like 2027-01-15, "15 Jan", friday, "2027-01-15 17:00" or 7d`, typed)
}

const maxUntil = 64

func parseMoment(text string, now time.Time) (time.Time, bool) {
	for _, layout := range []string{time.RFC3339, "2006-01-02 15:04", "2006-01-02T15:04", time.DateTime} {
		if moment, err := time.ParseInLocation(layout, text, now.Location()); err == nil {
			return moment, true
		}
	}
	return time.Time{}, false
}

var (
	period        = lazy.Regexp(`^(\d{1,4}) ?(h|hours?|d|days?|w|weeks?)$`)
	periodUnits   = map[byte]time.Duration{'h': time.Hour, 'd': 24 * time.Hour, 'w': 7 * 24 * time.Hour}
	ordinalEnding = lazy.Regexp(`(\d)(st|nd|rd|th)\b`)
)

func parsePeriod(text string, now time.Time) (time.Time, bool) {
	parts := period().FindStringSubmatch(strings.ToLower(text))
	if parts == nil {
		return time.Time{}, false
	}
	count, _ := strconv.Atoi(parts[1]) // they are digits
	return now.Add(time.Duration(count) * periodUnits[parts[2][0]]), true
}

func parseDay(text string, now time.Time) (time.Time, bool) {
	day, ok := findDay(ordinalEnding().ReplaceAllString(strings.ToLower(text), "$1"), now)
	if !ok {
		return time.Time{}, false
	}
	next, _ := Midnight(day.Format(time.DateOnly), 1, now.Location())
	return next.Add(-time.Second), true
}

// findDay returns the day that a text in lower case names, as its midnight in UTC.
func findDay(text string, now time.Time) (time.Time, bool) {
	today := time.Date(now.Year(), now.Month(), now.Day(), 0, 0, 0, 0, time.UTC)
	switch text {
	case "today":
		return today, true
	case "tomorrow":
		return today.AddDate(0, 0, 1), true
	}
	for ahead := range 7 {
		day := today.AddDate(0, 0, ahead)
		weekday := strings.ToLower(day.Weekday().String())
		if len(text) >= 3 && strings.HasPrefix(weekday, text) {
			return day, true
		}
	}
	if day, ok := parseDate(text); ok {
		return day, true
	}
	for _, year := range []int{today.Year(), today.Year() + 1} {
		day, ok := parseDate(text + " " + strconv.Itoa(year))
		if ok && !day.Before(today) {
			return day, true
		}
	}
	return time.Time{}, false
}

func parseDate(text string) (time.Time, bool) {
	for _, layout := range []string{"2006-1-2", "2006/1/2", "2 Jan 2006", "2 January 2006", "Jan 2 2006", "January 2 2006"} {
		if day, err := time.Parse(layout, text); err == nil {
			return day, true
		}
	}
	return time.Time{}, false
}
