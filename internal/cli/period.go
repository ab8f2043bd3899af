package cli

import (
	"fmt"
	"time"

	"github.com/spf13/cobra"

	"github.com/signoff-go/signoff/internal/cli/config"
	"github.com/signoff-go/signoff/internal/desk"
)

// A period holds the flags that keep a report to some days.
type period struct{ since, until, timezone string }

func (p *period) registerPeriodFlags(cmd *cobra.Command) {
	cmd.Flags().StringVar(&p.since, "since", "", "from the start of this `DATE`, such as 2026-12-01")
	cmd.Flags().StringVar(&p.until, "until", "", "to the end of this `DATE`")
	cmd.Flags().StringVar(&p.timezone, "timezone", "UTC", "the `ZONE` in which days begin, such as Europe/Paris")
}

// bounds returns the zero time for an end that is open.
func (p *period) bounds() (from, before time.Time, zone *time.Location, err error) {
	zone, known := config.ParseZone(p.timezone)
	if !known {
		return from, before, nil, usageErrorf("--timezone cannot be %q; write UTC, or a name such as America/New_York", p.timezone)
	}
	if from, err = midnightFlag("since", p.since, 0, zone); err != nil {
		return from, before, nil, err
	}
	if before, err = midnightFlag("until", p.until, 1, zone); err != nil {
		return from, before, nil, err
	}
	if p.until != "" && p.until < p.since {
		return from, before, nil, usageErrorf("--until is before --since; swap them")
	}
	return from, before, zone, nil
}

// midnightFlag returns the start of the day that comes some days after a flag's date, or the zero
// time if the flag is absent.
func midnightFlag(name, date string, daysLater int, zone *time.Location) (time.Time, error) {
	start, ok := desk.Midnight(date, daysLater, zone)
	if !ok {
		return start, usageErrorf("--%s cannot be %q; write a date as year, month and day, like 2026-12-31", name, date)
	}
	return start, nil
}

func timeOrNil(t time.Time) *time.Time {
	if t.IsZero() {
		return nil
	}
	return &t
}

func (p *period) describePeriod() string {
	switch {
	case p.since != "" && p.until != "":
		return fmt.Sprintf("from %s through %s", p.since, p.until)
	case p.since != "":
		return "since " + p.since
	case p.until != "":
		return "through " + p.until
	}
	return "of all time"
}
