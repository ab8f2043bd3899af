package webhook

import (
	"strings"
	"unicode/utf16"

	"github.com/signoff-go/signoff/notify"
)

// maxMessage is Discord's limit, and the lowest of all the services'. It is counted in UTF-16 units,
// of which a text has at least as many as characters.
const maxMessage = 2000

// A message is a notice as a chat shows it.
type message struct {
	spans []span
	url   string
}

// A span is signoff's own words or, if it is code, someone else's that went through [notify.Code].
type span struct {
	text []rune
	code bool
}

func newMessage(n notify.Notice) message {
	text, _, _ := strings.Cut(n.Text, "\n")
	if n.Asks() && n.Data.Reason != "" {
		text += " Reason: " + notify.Code(n.Data.Reason)
	}
	m := message{url: n.URL}
	for i, part := range strings.Split(text, "`") { // a span of code has no backtick in it
		if part != "" {
			m.spans = append(m.spans, span{text: []rune(part), code: i%2 == 1})
		}
	}
	m.shorten()
	return m
}

// shorten cuts a fifth off the longest span of code until the message fits. The link stays whole.
func (m message) shorten() {
	const shortest = 40
	for len(utf16.Encode([]rune(m.markdown()))) > maxMessage {
		longest := &span{}
		for i, s := range m.spans {
			if s.code && len(s.text) > len(longest.text) {
				longest = &m.spans[i]
			}
		}
		if len(longest.text) < shortest {
			return
		}
		longest.text = append(longest.text[:len(longest.text)*4/5], '…')
	}
}

func (m message) markdown() string {
	var text strings.Builder
	for _, s := range m.spans {
		if s.code {
			text.WriteString("`" + string(s.text) + "`")
		} else {
			text.WriteString(string(s.text))
		}
	}
	if m.url != "" {
		text.WriteString("\n" + m.url)
	}
	return text.String()
}
