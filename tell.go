package signoff

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/signoff-go/signoff/internal/journal"
)

// tell fixes what the model will read about each call that has ended.
func (g *gate) tell(tx *journal.Tx, t *journal.Thread) {
	for _, c := range slices.Collect(t.Calls()) {
		// The turn's last result closes it, which empties Told.
		if _, told := t.Told[c.ID]; !told && c.Ended() && len(t.Open) > 0 {
			tx.In(t, journal.Event{Type: journal.CallTold, Call: c.ID, Text: preface(c, g.rejectionText)})
		}
	}
}

const canceledText = "The run was canceled, and this call did not run."

// preface returns what the model reads about an ended call ahead of whatever
// its tool returned. Each ending reads differently, and none reads as empty.
func preface(c *journal.Call, format func(Call) string) string {
	var edit string
	if c.Edited {
		edit = fmt.Sprintf("The approver changed this call's arguments to %s.\n", c.Args)
	}
	switch c.State {
	case journal.Succeeded:
		if c.Result == "" && len(c.Files) > 0 {
			return edit + "The call succeeded, and its output is attached."
		}
		if c.Result == "" {
			return edit + "The call succeeded, with no output."
		}
		return edit
	case journal.Failed:
		return edit + "The call failed: "
	case journal.Rejected:
		return edit + rejectionText(c, format)
	case journal.Expired:
		if c.Deferred {
			return "Nobody gave this call's result in time, so it expired. It was not refused."
		}
		return "Nobody decided on this call in time, so it expired and did not run. It was not refused."
	case journal.Skipped:
		return "This call was skipped and did not run, because " + cmp.Or(c.Result, "an earlier call of the same turn did not succeed") + "."
	case journal.Canceled:
		if c.Child != "" || c.Deferred {
			return "The run was canceled before this call had its result. Part of its work may have been done."
		}
		return canceledText
	default:
		return edit + unknownText(c)
	}
}

func unknownText(c *journal.Call) string {
	why := cmp.Or(c.Doubt, "it has not returned")
	return fmt.Sprintf("The outcome of this call is unknown: %s. It may or may not have had its effect; check before you repeat it.", why)
}

func rejectionText(c *journal.Call, format func(Call) string) string {
	switch {
	case c.Via == journal.ViaRule && c.Message != "":
		return "A rule denied this call, and it did not run: " + c.Message
	case c.Message != "":
		return c.Message
	case format != nil:
		// A formatter that panics counts as one with nothing to say.
		if text, _ := guard(func() (string, error) { return format(Call(c.View())), nil }); text != "" {
			return clip(text)
		}
	}
	return "This call was rejected and did not run. Do not try it again unless the user asks."
}

func notRun(why error) string { return clip(why.Error()) + ". The tool did not run." }

// clip holds text to MaxResultBytes.
func clip(text string) string {
	if text = journal.Clean(text); len(text) <= MaxResultBytes {
		return text
	}
	const notice = "\n[cut off: the text is longer than 256 KiB]"
	return strings.ToValidUTF8(text[:MaxResultBytes-len(notice)], "") + notice
}
