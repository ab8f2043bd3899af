package desk

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/signoff-go/signoff/internal/journal"
	"github.com/signoff-go/signoff/ledger"
)

// A StatsQuery selects the calls that [Desk.Stats] counts. A zero field selects all.
type StatsQuery struct {
	// From and Before bound the time at which a call was made.
	From, Before time.Time
	Agent, Tool  string
	Data         map[string]string
}

// Stats say where people's attention goes.
type Stats struct {
	// Groups has those that ask most first.
	Groups  []StatsGroup `json:"groups" nullable:"false"`
	Total   Tally        `json:"total"`
	Damaged int          `json:"damaged,omitempty" doc:"Calls that cannot be read, and are left out."`
}

// A StatsGroup holds the calls to one tool that one rule, or none, had its say on.
type StatsGroup struct {
	Tool string `json:"tool" doc:"Empty in the group that takes all beyond the first 1,000."`
	Rule string `json:"rule" doc:"Empty where no named rule had a say."`
	Tally
}

// A Tally counts calls. Each that was asked about is in one of the five counts after Asked.
type Tally struct {
	Calls      int `json:"calls"`
	Asked      int `json:"asked" doc:"Calls that were put to a person, and that no rule, standing decision or program answered."`
	Approved   int `json:"approved" doc:"Approved or confirmed as they were proposed."`
	Edited     int `json:"edited"`
	Rejected   int `json:"rejected"`
	Expired    int `json:"expired"`
	Unanswered int `json:"unanswered" doc:"Still waiting, or canceled first."`

	MedianSeconds *float64 `json:"median_seconds" doc:"From a call to its answer, or null if there was none."`
	P90Seconds    *float64 `json:"p90_seconds" doc:"Nine answers in ten took no longer."`
	RubberStamped bool     `json:"rubber_stamped" doc:"Five or more were answered, every one with a plain approval, and nine in ten within two seconds."`

	// waits counts the answers by how long they took, to three digits, which bounds its size.
	waits map[time.Duration]int
}

const (
	// maxStatsGroups bounds a report, since a model can make up any number of tools' names.
	maxStatsGroups = 1000
	// It takes this many approvals, this quick, to be [Tally.RubberStamped].
	rubberStampAnswers = 5
	rubberStampSeconds = 2
)

// Stats counts calls by tool and rule. It holds one batch of them in memory at a time.
func (d *Desk) Stats(ctx context.Context, q StatsQuery) (Stats, error) {
	type key struct{ tool, rule string }
	tallies := map[key]*Tally{}
	stats := Stats{Groups: []StatsGroup{}}
	if d.excludes(q.Data) {
		return stats, nil
	}
	for c, err := range d.bounds.Calls(ctx, journal.Query{From: q.From, Before: q.Before, Data: q.Data}) {
		switch {
		case err != nil:
			return Stats{}, err
		case c.Damage != nil:
			stats.Damaged++
			continue
		case q.Agent != "" && c.Agent != q.Agent, q.Tool != "" && c.Tool != q.Tool:
			continue
		}
		answer := answerTo(c)
		k := key{c.Tool, c.Rule}
		if answer != nil && answer.Action == journal.Approve { // a rule may have denied it since
			k.rule = cmp.Or(answer.AskRule, c.Rule)
		}
		if tallies[k] == nil && len(tallies) >= maxStatsGroups {
			k = key{}
		}
		if tallies[k] == nil {
			tallies[k] = new(Tally)
		}
		tallies[k].add(c, answer, d.Now)
		stats.Total.add(c, answer, d.Now)
	}
	for k, tally := range tallies {
		tally.finish()
		stats.Groups = append(stats.Groups, StatsGroup{k.tool, k.rule, *tally})
	}
	stats.Total.finish()
	slices.SortFunc(stats.Groups, func(a, b StatsGroup) int {
		return cmp.Or(b.Asked-a.Asked, b.Calls-a.Calls, cmp.Compare(a.Tool, b.Tool), cmp.Compare(a.Rule, b.Rule))
	})
	return stats, nil
}

// isOwnAnswer reports whether someone with a name decided on the very call.
func isOwnAnswer(via, by string) bool {
	return (via == ledger.ViaDecision || via == ledger.ViaConfirmation) && by != Anonymous
}

// answerTo returns a person's own approval or rejection of a call, or nil. If they were asked again,
// it is the later answer, unless that was only about a retry.
func answerTo(c *journal.Call) *journal.Act {
	ruling := c.Ruling()
	if ruling == nil || isOwnAnswer(string(ruling.Via), ruling.By) {
		return ruling
	}
	for i, act := range slices.Backward(c.Trail) {
		if !act.Vote && isOwnAnswer(string(act.Via), act.By) {
			return &c.Trail[i]
		}
	}
	return nil
}

func (t *Tally) add(c *journal.Call, answer *journal.Act, now func() time.Time) {
	t.Calls++
	leftToAsk := c.Ruling() == nil && c.Why() != ""
	switch {
	case answer != nil && answer.Action == journal.Reject:
		t.Rejected++
	case answer != nil && c.Edited:
		t.Edited++
	case answer != nil:
		t.Approved++
	case c.State == journal.Pending && c.Overdue(now()), leftToAsk && c.State == journal.Expired:
		t.Expired++
	case c.State == journal.Pending, leftToAsk && c.State == journal.Canceled:
		t.Unanswered++
	default:
		return
	}
	t.Asked++
	if answer == nil {
		return
	}
	if t.waits == nil {
		t.waits = map[time.Duration]int{}
	}
	t.waits[toThreeDigits(answer.At.Sub(c.RequestedAt))]++
}

func toThreeDigits(d time.Duration) time.Duration {
	unit := time.Millisecond
	for d/unit >= 1000 {
		unit *= 10
	}
	return max(d, 0).Round(unit)
}

func (t *Tally) finish() {
	t.MedianSeconds, t.P90Seconds = t.percentile(50), t.percentile(90)
	alwaysApproved := t.Approved >= rubberStampAnswers && t.Edited+t.Rejected+t.Expired == 0
	t.RubberStamped = alwaysApproved && *t.P90Seconds <= rubberStampSeconds
	t.waits = nil
}

// percentile returns the least wait that this share of the answers did not exceed.
func (t *Tally) percentile(percent int) *float64 {
	answers, counted := t.Approved+t.Edited+t.Rejected, 0
	for _, wait := range slices.Sorted(maps.Keys(t.waits)) {
		counted += t.waits[wait]
		if counted*100 >= answers*percent {
			return new(float64(wait.Milliseconds()) / 1000)
		}
	}
	return nil
}

// DescribeWait words one of a [Tally]'s times.
func DescribeWait(seconds *float64) string {
	const minute, hour, day = 60, 60 * 60, 24 * 60 * 60
	switch {
	case seconds == nil:
		return "-"
	case *seconds < 10:
		return fmt.Sprintf("%.1fs", *seconds)
	case *seconds < 2*minute:
		return fmt.Sprintf("%.0fs", *seconds)
	case *seconds < 2*hour:
		return fmt.Sprintf("%.0fm", *seconds/minute)
	case *seconds < 2*day:
		return fmt.Sprintf("%.0fh", *seconds/hour)
	}
	return fmt.Sprintf("%.0fd", *seconds/day)
}
