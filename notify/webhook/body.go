package webhook

import (
	"strings"

	"github.com/signoff-go/signoff/notify"
)

type object = map[string]any

// bodyOf returns what to send as JSON. A chat gets no field that it does not know, since some refuse those.
func bodyOf(format Format, n notify.Notice) any {
	switch format {
	case Discord:
		const suppressEmbeds = 1 << 2
		return object{"content": newMessage(n).markdown(), "allowed_mentions": object{"parse": []string{}}, "flags": suppressEmbeds}
	case GoogleChat, Mattermost:
		return object{"text": newMessage(n).markdown()}
	case Slack:
		return object{"text": slackEscapes.Replace(newMessage(n).markdown()), "unfurl_links": false, "unfurl_media": false}
	case Teams:
		attachment := object{"contentType": "application/vnd.microsoft.card.adaptive", "contentUrl": nil, "content": adaptiveCard(newMessage(n))}
		return object{"type": "message", "attachments": []object{attachment}}
	}
	return n
}

var slackEscapes = strings.NewReplacer("&", "&amp;", "<", "&lt;", ">", "&gt;")

// adaptiveCard uses text runs, which take no Markdown. A text block would, and has no spans of code.
func adaptiveCard(m message) object {
	var runs []object
	for _, s := range m.spans {
		run := object{"type": "TextRun", "text": string(s.text)}
		if s.code {
			run["fontType"] = "Monospace"
			run["text"] = cardFunctions.Replace(string(s.text))
		}
		runs = append(runs, run)
	}
	card := object{
		"$schema": "http://adaptivecards.io/schemas/adaptive-card.json", "type": "AdaptiveCard", "version": "1.2",
		"body": []object{{"type": "RichTextBlock", "inlines": runs}},
	}
	if m.url != "" {
		card["actions"] = []object{{"type": "Action.OpenUrl", "title": "Open", "url": m.url}}
	}
	return card
}

// cardFunctions keeps a card from showing {{DATE(…)}} or {{TIME(…)}} as anything else.
var cardFunctions = strings.NewReplacer("{{", "{｛")
