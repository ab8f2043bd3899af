package slack

import (
	"strings"
	"time"
)

// An object is a piece of Block Kit, or the arguments of a method.
type object = map[string]any

// Whatever anyone else wrote goes into the text elements of rich text. Slack reads no markup,
// mention, emoji or address in those. It does make links in plain_text.

func richText(parts ...object) object { return object{"type": "rich_text", "elements": parts} }

func paragraph(spans ...object) object {
	return object{"type": "rich_text_section", "elements": spans}
}

func codeBlock(text string) object {
	return object{"type": "rich_text_preformatted", "elements": []object{span(text)}}
}

func span(text string) object { return object{"type": "text", "text": text} }

func bold(text string) object {
	return object{"type": "text", "text": text, "style": object{"bold": true}}
}

// date shows a time in each reader's own zone.
func date(t time.Time) object {
	return object{"type": "date", "timestamp": t.Unix(), "format": "{date_short_pretty} at {time}", "fallback": t.UTC().Format(time.RFC3339)}
}

// label is for our own words.
func label(text string) object { return object{"type": "plain_text", "text": text} }

func actions(buttons ...object) object { return object{"type": "actions", "elements": buttons} }

// The ids of the buttons, and of the form that Reject opens.
const (
	approveAction = "approve"
	rejectAction  = "reject"
	openAction    = "open"
	rejectForm    = "reject"
	reasonField   = "reason"
)

func decisionButton(text, action, style, value string) object {
	return object{"type": "button", "text": label(text), "action_id": action, "style": style, "value": value}
}

func openButton(url string) object {
	return object{"type": "button", "text": label("Open"), "action_id": openAction, "url": url}
}

// rejectModal asks for a reason. Slack sends the metadata back with the answer.
func rejectModal(tool, metadata string) object {
	input := object{"type": "plain_text_input", "action_id": reasonField, "multiline": true, "max_length": 2000}
	return object{
		"type": "modal", "callback_id": rejectForm, "private_metadata": metadata,
		"title": label("Reject the call"), "submit": label("Reject"), "close": label("Cancel"),
		"blocks": []object{
			richText(paragraph(bold(tool), span(" will not run."))),
			{"type": "input", "block_id": reasonField, "optional": true, "label": label("Reason, which the model reads"), "element": input},
		},
	}
}

// A message is what is posted.
type message struct {
	// summary is for notifications. Slack reads markup in it, so anyone else's words go in by [notify.Code].
	summary string
	blocks  []object
}

// args returns those that every method which sends a message takes.
func (m message) args(channel string) object {
	return object{"channel": channel, "text": escapes.Replace(m.summary), "blocks": m.blocks, "parse": "none", "link_names": false}
}

// escapes are those that Slack wants in text that it reads markup in.
var escapes = strings.NewReplacer("&", "&amp;", "<", "&lt;", ">", "&gt;")
