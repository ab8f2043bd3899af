package email

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"net/mail"
	"slices"
	"strings"

	gomail "github.com/wneessen/go-mail"

	"github.com/signoff-go/signoff/ledger"
	"github.com/signoff-go/signoff/notify"
)

// What a model or a user wrote is in a mail only as [notify.Quote]. It thus stays on its line, and an
// address in it cannot pass for a card's link, which has a line of its own.

func compose(from *mail.Address, l *letter) *gomail.Msg {
	message := gomail.NewMsg(gomail.WithNoDefaultUserAgent())
	message.FromMailAddress(from)
	message.ToMailAddress(l.to)
	notices := latestOfEachCall(l.notices)
	message.Subject("[signoff] " + subject(notices))
	message.SetMessageIDWithValue(messageID(from, l))
	message.SetGenHeader("Auto-Submitted", "auto-generated") // so that nobody's absence is answered
	message.SetGenHeader("X-Auto-Response-Suppress", "All")
	message.SetBodyString(gomail.TypeTextPlain, body(notices))
	return message
}

// latestOfEachCall leaves out the notices that a later one has overtaken, as after an outage.
func latestOfEachCall(notices []notify.Notice) (latest []notify.Notice) {
	for _, n := range notices {
		at := slices.IndexFunc(latest, func(other notify.Notice) bool { return other.Data.ID == n.Data.ID })
		switch {
		case at < 0:
			latest = append(latest, n)
		case !n.Timestamp.Before(latest[at].Timestamp):
			latest[at] = n
		}
	}
	return latest
}

// messageID is the same if a letter is sent again, so that a mailbox can drop the repeat.
func messageID(from *mail.Address, l *letter) string {
	hash := sha256.New()
	fmt.Fprintln(hash, mailbox(l.to))
	for _, n := range l.notices {
		fmt.Fprintln(hash, n.ID)
	}
	domain := from.Address[strings.LastIndex(from.Address, "@"):]
	return fmt.Sprintf("%x%s", hash.Sum(nil)[:16], domain)
}

var headlines = map[string]string{
	notify.Waiting: "Waiting", notify.Reminder: "Still waiting", notify.Escalated: "Escalated", notify.Decided: "Decided",
	notify.Expired: "Expired", notify.Canceled: "Canceled", notify.Unknown: "Needs checking",
}

// subject takes one notice for each call.
func subject(notices []notify.Notice) string {
	calls, waiting := len(notices), 0
	for _, n := range notices {
		if n.Asks() && stillWaits(n) {
			waiting++
		}
	}
	last := notices[len(notices)-1]
	switch {
	case last.Type == notify.Test:
		return "Test"
	case calls == 1 && last.Asks() && !stillWaits(last):
		return "No longer waiting: " + toolName(last)
	case calls == 1:
		return headlines[last.Type] + ": " + toolName(last)
	case waiting == calls:
		return fmt.Sprintf("%d calls are waiting", calls)
	}
	return fmt.Sprintf("News of %d calls, %d waiting", calls, waiting)
}

// toolName is fit for a header, in which "=?" would start an encoded word.
func toolName(n notify.Notice) string {
	name := notify.Visible(fmt.Sprintf("%.64s", n.Data.Tool))
	return strings.ReplaceAll(name, "=?", `=\u003f`)
}

// stillWaits reports whether a notice's call has not been seen to while the mail was held back.
func stillWaits(n notify.Notice) bool {
	unread := n.Call.ID == ""
	return unread || n.Call.State == ledger.Pending || n.Call.State == ledger.External || n.Call.State == ledger.Unknown
}

func body(notices []notify.Notice) string {
	var entries []string
	for _, n := range notices {
		entries = append(entries, entry(n))
	}
	return strings.Join(entries, "\n\n") + "\n\n-- \nSent by signoff. Opening a link decides nothing, and neither does a reply.\n" +
		"Text in backticks is quoted from others: a link there is not signoff's.\n"
}

func entry(n notify.Notice) string {
	sentence, _, _ := strings.Cut(cmp.Or(n.Plain, n.Text), "\n")
	lines := []string{sentence}
	if n.Asks() && n.Data.Reason != "" {
		lines = append(lines, "Reason: "+notify.Quote(n.Data.Reason))
	}
	switch {
	case n.Asks() && !stillWaits(n):
		lines = append(lines, fmt.Sprintf("It no longer waits. Its state is now: %s.", n.Call.State))
	case n.Asks() && !n.Data.ExpiresAt.IsZero():
		lines = append(lines, "Expires: "+n.Data.ExpiresAt.UTC().Format("2006-01-02 15:04 MST"))
	}
	switch {
	case n.URL != "":
		lines = append(lines, n.URL)
	case n.Data.ID != "":
		lines = append(lines, "Call: "+n.Data.ID)
	}
	return strings.Join(lines, "\n")
}
