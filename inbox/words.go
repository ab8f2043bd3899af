package inbox

import (
	"cmp"
	"fmt"
	"strings"
	"time"

	"github.com/signoff-go/signoff/internal/escape"
	"github.com/signoff-go/signoff/ledger"
)

var stateLabels = map[ledger.State]string{
	ledger.Pending: "Needs approval", ledger.External: "Needs a result", ledger.Unknown: "Outcome unknown", ledger.HandedOver: "Handed over",
}

// stateLabel words a call's state or a run's status.
func stateLabel(state any) string {
	text := fmt.Sprint(state)
	return cmp.Or(stateLabels[ledger.State(text)], capitalize(text))
}

// callLabel words a call's state, which alone does not say whom a pending one waits for.
func callLabel(c ledger.Call) string {
	if c.Confirming {
		return "Waits for " + escape.Brief(c.Confirmer, 40) + " to confirm"
	}
	return stateLabel(c.State)
}

func capitalize(text string) string {
	if text != "" && 'a' <= text[0] && text[0] <= 'z' {
		return strings.ToUpper(text[:1]) + text[1:]
	}
	return text
}

// sentence turns an error's text into a sentence. A name or an id at its start keeps its case.
func sentence(text string) string {
	for _, start := range []string{"cannot ", "the ", "this ", "there ", "you ", "a ", "an ", "no ", "say ", "give ", "select "} {
		if strings.HasPrefix(text, start) {
			text = capitalize(text)
		}
	}
	return escape.Block(strings.TrimSuffix(text, ".") + ".")
}

// A moment is a time as a page first shows it. The script keeps it current, in the
// reader's own zone.
type moment struct{ ISO, Kind, Text string }

func stamp(t time.Time) moment {
	return moment{t.UTC().Format(time.RFC3339), "at", t.UTC().Format("2 Jan 2006, 15:04:05 UTC")}
}

func ago(t time.Time) moment {
	return moment{stamp(t).ISO, "ago", roughDuration(time.Since(t)) + " ago"}
}

func timeLeft(t time.Time) moment {
	return moment{stamp(t).ISO, "left", roughDuration(time.Until(t)) + " left"}
}

func roughDuration(d time.Duration) string {
	d = max(d, 0)
	switch {
	case d < time.Minute:
		return fmt.Sprintf("%d s", d/time.Second)
	case d < time.Hour:
		return fmt.Sprintf("%d min", d/time.Minute)
	case d < 48*time.Hour:
		return fmt.Sprintf("%d h", d/time.Hour)
	}
	return fmt.Sprintf("%d days", d/(24*time.Hour))
}
