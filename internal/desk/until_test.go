package desk_test

import (
	"errors"
	"strings"
	"testing"
	"time"
	_ "time/tzdata"

	"github.com/signoff-go/signoff/internal/desk"
	"github.com/signoff-go/signoff/ledger"
)

func TestParseUntil(t *testing.T) {
	t.Parallel()
	paris, err := time.LoadLocation("Europe/Paris")
	if err != nil {
		t.Fatal(err)
	}
	now := time.Date(2026, 12, 29, 0, 30, 0, 0, paris) // a Tuesday, and still Monday in UTC
	for want, spellings := range map[string][]string{
		"2027-01-15 23:59:59": {"2027-01-15", " 2027-1-15 ", "2027/01/15", "15 Jan", "jan 15", "15th January 2027", "January 15, 2027"},
		"2026-12-29 23:59:59": {"today", "Tuesday", "29 dec"},
		"2026-12-30 23:59:59": {"Tomorrow", "wed"},
		"2027-01-04 23:59:59": {"monday"},
		"2027-12-28 23:59:59": {"28 Dec"},
		"2027-03-28 23:59:59": {"28 March"}, // which has 23 hours
		"2027-01-15 17:00:00": {"2027-01-15 17:00", "2027-01-15T17:00", "2027-01-15T16:00:00Z"},
		"2027-01-12 00:30:00": {"14d", "2 weeks", "336h", "14 Days"},
	} {
		for _, typed := range spellings {
			got, err := desk.ParseUntil(typed, now)
			if err != nil || got.In(paris).Format(time.DateTime) != want {
				t.Errorf("%q is %v, %v; want %s", typed, got, err, want)
			}
		}
	}
	for _, typed := range []string{"", "1/2/2027", "31 Feb", "2027-13-01", "-7d", "7", "t", "soon", "99999999999999999999w", strings.Repeat(" ", 100) + "7d"} {
		if got, err := desk.ParseUntil(typed, now); !errors.Is(err, ledger.ErrInvalid) {
			t.Errorf("%q is %v, %v", typed, got, err)
		}
	}
}
