package slack

import (
	"encoding/json"
	"regexp"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/signoff-go/signoff/notify"
)

// The most that a message shows of each thing, in bytes. Together they stay well below the 12,000
// characters or so at which Slack refuses a message's blocks.
const (
	maxArgs    = 2500
	maxPreview = 1500
	maxFact    = 500
)

var (
	// entity matches what Slack may decode before it shows a text.
	entity = regexp.MustCompile(`&(amp|lt|gt);`)
	// inlineFile matches the start of a data URL.
	inlineFile = regexp.MustCompile(`(?i)\bdata:[^,\s]{0,200};base64,`)
)

// An excerpter fits other people's texts into a message, and notes when one is not shown as it is.
type excerpter struct {
	// loss says what the first such text has lost, or is empty.
	loss string
}

func (e *excerpter) lose(what string) {
	if e.loss == "" {
		e.loss = what
	}
}

// block returns up to limit bytes of a text, with its lines and tabs, and with characters that
// would hide written as escapes.
func (e *excerpter) block(text string, limit int) string {
	var shown strings.Builder
	for _, r := range text {
		char := string(r)
		visible := notify.Visible(char)
		switch {
		case r == '\n' || r == '\t':
			visible = char
		case visible != char:
			e.lose("it has characters that Slack would hide")
		}
		if shown.Len()+len(visible) > limit {
			e.lose("it is too long to show here")
			return shown.String() + "… (cut)"
		}
		shown.WriteString(visible)
	}
	if entity.MatchString(text) {
		e.lose("it has characters that Slack may change")
	}
	return shown.String()
}

var lineBreaks = strings.NewReplacer("\n", `\n`, "\r", `\r`)

// line returns a text on one line, so that it cannot pass for the next line of the message.
func (e *excerpter) line(text string) string { return e.block(lineBreaks.Replace(text), maxFact) }

// args returns a call's arguments as indented JSON. Numbers keep their digits and keys their order,
// and strings lose any needless escapes, behind which a model could hide a word.
func (e *excerpter) args(args json.RawMessage) string {
	value := jsontext.Value(args).Clone()
	if len(value) <= maxArgs { // longer ones are cut anyway
		if err := value.Format(jsontext.WithIndent("  ")); err != nil {
			e.lose("its arguments cannot be read")
		}
	}
	if inlineFile.Match(value) {
		e.lose("its arguments hold a file")
	}
	return e.block(string(value), maxArgs)
}

// brief returns a text as one line, where nothing rests on its being whole.
func brief(text string) string { return new(excerpter).line(text) }
