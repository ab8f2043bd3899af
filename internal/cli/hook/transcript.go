package hook

import (
	"bytes"
	"cmp"
	"io"
	"os"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"

	"github.com/signoff-go/signoff/internal/redact"
	"github.com/signoff-go/signoff/model"
)

// How much of a transcript is read, and how much of that goes on a card.
const (
	transcriptTail = 512 << 10
	maxLine        = 32 << 10
	maxMessages    = 4
	maxMessage     = 1 << 10
)

// A message is one that led to a call, as the API takes it.
type message struct {
	Role model.Role `json:"role"`
	Text string     `json:"text"`
}

// messagesOf returns the last things said in an event's transcript, and the call's own description.
// No agent promises its transcript's form, so what cannot be read is left out.
func messagesOf(e *event) (messages []message) {
	add := func(m message) {
		// Agents wrap what they themselves tell the model in tags.
		if m.Text = strings.TrimSpace(m.Text); m.Text != "" && !strings.HasPrefix(m.Text, "<") {
			m.Text = shortened(redact.Own(m.Text), maxMessage)
			if !slices.Contains(messages, m) {
				messages = append(messages, m)
			}
		}
	}
	add(message{model.Assistant, cmp.Or(e.Input.text("description"), e.Input.text("instruction"))})
	for _, line := range slices.Backward(bytes.Split(tailOf(e.Transcript), []byte("\n"))) {
		if len(messages) == maxMessages {
			break
		}
		if mayBeSpeech(line) {
			add(messageIn(objectOf(line)))
		}
	}
	slices.Reverse(messages)
	return messages
}

func tailOf(path string) []byte {
	info, err := os.Stat(path)
	if err != nil || !info.Mode().IsRegular() {
		return nil
	}
	file, err := os.Open(path)
	if err != nil {
		return nil
	}
	defer file.Close()
	tail, _ := io.ReadAll(io.NewSectionReader(file, max(info.Size()-transcriptTail, 0), transcriptTail))
	return tail
}

// mayBeSpeech spares the parsing of most lines, which are calls, results and the agent's own records.
func mayBeSpeech(line []byte) bool {
	has := func(text string) bool { return bytes.Contains(line, []byte(`"`+text+`"`)) }
	return len(line) <= maxLine && (has("user") || has("assistant") || has("gemini")) && !has("tool_use_id") && !has("api-request-blob")
}

var roles = map[string]model.Role{"user": model.User, "assistant": model.Assistant, "gemini": model.Assistant}

// messageIn reads a line of a transcript. Claude Code has the message under "message", Codex under
// "payload", and Gemini CLI at the top.
func messageIn(line object) message {
	said := line
	for _, key := range []string{"message", "payload"} {
		if inner := objectOf(line[key]); inner != nil {
			said = inner
		}
	}
	role, isSpeech := roles[cmp.Or(said.text("role"), line.text("role"), line.text("type"))]
	if !isSpeech || line.isTrue("isMeta") {
		return message{}
	}
	texts := []string{said.text("content")}
	var parts []object
	_ = json.Unmarshal(said["content"], &parts)
	for _, part := range parts {
		texts = append(texts, part.text("text"))
	}
	return message{role, strings.Join(texts, "\n")}
}
