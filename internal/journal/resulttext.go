package journal

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
)

// CanceledText is what a model reads of a call that never met the gate, in a canceled run.
const CanceledText = "The run was canceled, and this call did not run."

const rejectedText = "This call was rejected and did not run. Do not try it again unless the user asks."

// ResultPrefix returns what the model reads about an ended call ahead of whatever
// its tool returned. Each ending reads differently, and none reads as empty.
// Format, which may be nil, words a rejection that has no message.
func (c *Call) ResultPrefix(format func(*Call) string) string {
	var edit string
	if c.Edited {
		edit = fmt.Sprintf("The %s changed this call's arguments to %s.\n", c.editor(), c.HideSupplied(c.Args))
	}
	switch c.State {
	case Succeeded:
		if c.Result == "" && len(c.Files) > 0 {
			return edit + "The call succeeded, and its output is attached."
		}
		if c.Result == "" {
			return edit + "The call succeeded, with no output."
		}
		return edit
	case Failed:
		return edit + "The call failed: "
	case HandedOver:
		return edit + "This call was handed over to its caller, which has not said how it went."
	case Rejected:
		return edit + c.rejectionText(format)
	case Expired:
		if c.Remote && c.Via != "" {
			return "This call was approved, but was not claimed in time, so it expired and did not run."
		}
		if c.Deferred {
			return "Nobody gave this call's result in time, so it expired. It was not refused."
		}
		return "Nobody decided on this call in time, so it expired and did not run. It was not refused."
	case Skipped:
		return "This call was skipped and did not run, because " + cmp.Or(c.Result, "an earlier call of the same turn did not succeed") + "."
	case Canceled:
		if c.Child != "" || c.Deferred {
			return "The run was canceled before this call had its result. Part of its work may have been done."
		}
		if c.LastAct(Withdraw) != nil {
			return "The user withdrew this call, and it did not run."
		}
		return CanceledText
	default:
		return edit + c.UnknownText()
	}
}

// editor says who last edited the call.
func (c *Call) editor() string {
	for _, act := range slices.Backward(c.Trail) {
		if act.Edited && act.Via == ViaConfirmation {
			return "user"
		}
		if act.Edited {
			break
		}
	}
	return "approver"
}

// UnknownText is what a model reads of a call whose outcome is unknown.
func (c *Call) UnknownText() string {
	why := cmp.Or(c.UnknownReason, "it has not returned")
	return fmt.Sprintf("The outcome of this call is unknown: %s. It may or may not have had its effect; check before you repeat it.", why)
}

func (c *Call) rejectionText(format func(*Call) string) string {
	switch {
	case c.Via == ViaRule && c.Message != "":
		return "A rule denied this call, and it did not run: " + c.Message
	case c.Via == ViaConfirmation:
		return strings.TrimSpace("The user declined this call, and it did not run. " + c.Message)
	case c.Typed && c.Message != "":
		return "A person rejected this call, and it did not run: " + c.Message
	case c.Message != "":
		return c.Message
	case format != nil:
		return cmp.Or(format(c), rejectedText)
	}
	return rejectedText
}
