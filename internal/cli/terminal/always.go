package terminal

import (
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/signoff-go/signoff/internal/desk"
	"github.com/signoff-go/signoff/internal/escape"
	"github.com/signoff-go/signoff/internal/lazy"
	"github.com/signoff-go/signoff/ledger"
	"github.com/signoff-go/signoff/money"
)

var boundWord = lazy.Regexp(`^(?:([1-9]\d{0,8})|\$(.+)|([\d.]+[smh].*))$`)

// parseAlways returns an approval within bounds such as "5 $10 1h", each at most once.
func parseAlways(call ledger.Call, words string) (d ledger.Decision, ok bool) {
	var calls int
	var cost money.Amount
	var period time.Duration
	for word := range strings.FieldsSeq(words) {
		m := boundWord().FindStringSubmatch(word)
		switch {
		case m == nil:
			return d, false
		case m[1] != "" && calls == 0:
			calls, _ = strconv.Atoi(m[1]) // the pattern has checked it
		case m[2] != "" && cost == "":
			cost = money.Amount(m[2])
		case m[3] != "" && period == 0:
			if period, _ = time.ParseDuration(m[3]); period == 0 {
				return d, false
			}
		default:
			return d, false
		}
	}
	return call.Approve().UpTo(calls, cost, period), true
}

const neverCovers = "It never covers a call that meets another ask rule."

// describeCovered names the calls that an "always" approval of this one covers.
func describeCovered(call ledger.Call) string {
	text := "this " + call.AlwaysSpans() + "'s other calls to " + escape.Line(call.Tool)
	if like := call.Like(); like != "" {
		text += " whose command is `" + escape.Line(like) + "`"
	}
	return text
}

// alwaysNote says, before the question, what an "always" would cover. It quotes a model's
// text, and so is set behind a bar as a card is.
func (s *Screen) alwaysNote(call ledger.Call) string {
	c := &card{screen: s, width: s.width()}
	c.row("Always", "would also approve "+describeCovered(call)+".\n"+neverCovers)
	return c.text.String()
}

// DescribeReach says which other calls a grant covers.
func DescribeReach(s ledger.Standing) string {
	return fmt.Sprintf("Also approved: %s; %s, until %s.\n%s", escape.Line(s.Covers), desk.DescribeBounds(s), Time(s.Until), neverCovers)
}

// DescribeAlways says which other calls an "always" decision covers.
func DescribeAlways(d ledger.Decision, call ledger.Call) string {
	if d.Action != ledger.Approve {
		return fmt.Sprintf("Also rejected: this %s's other calls to %s.", call.AlwaysSpans(), escape.Line(call.Tool))
	}
	text := "Also approved: " + describeCovered(call)
	if d.MaxCalls > 0 {
		text += fmt.Sprintf(", up to %d of them", d.MaxCalls)
	}
	if d.MaxCost != "" {
		text += fmt.Sprintf(", up to a cost of %s together", d.MaxCost.Times(1))
	} else if call.Priced {
		text += ", at any cost"
	}
	if !d.Until.IsZero() {
		text += ", until " + Time(d.Until)
	} else if call.Outside {
		text += ", for a day"
	}
	return text + ".\n" + neverCovers
}
