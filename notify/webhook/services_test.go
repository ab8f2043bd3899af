package webhook_test

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"regexp"
	"strings"
	"unicode/utf16"

	"github.com/signoff-go/signoff/notify/webhook"
)

// A service stands in for one chat service, and is stricter than its documentation: it refuses any
// field that signoff has no need of, and any mention or link that a reader could act on but the card's.
type service struct {
	format  webhook.Format
	address string
	// read returns the text that a reader would see, with its link on a line of its own.
	read func(r *http.Request, body []byte) (string, error)
}

var services = []service{
	{webhook.Discord, "https://discord.com/api/webhooks/123/KEY?thread_id=7", readDiscord},
	{webhook.GoogleChat, "https://chat.googleapis.com/v1/spaces/AAA/messages?key=KEY&token=KEY%3D", readText(4096)},
	{webhook.Mattermost, "https://chat.example/team/hooks/abcdefghijklmnopqrstuvwxyz", readText(4000)},
	{webhook.Slack, "https://hooks.slack.com/services/T0/B0/KEY", readSlack},
	{webhook.Teams, "https://x.1.environment.api.powerplatform.com:443/powerautomate/automations/direct/workflows/1/triggers/manual/paths/invoke?sig=KEY", readTeams},
}

func decodeStrictly(body []byte, into any) error {
	decoder := json.NewDecoder(bytes.NewReader(body))
	decoder.DisallowUnknownFields()
	return decoder.Decode(into)
}

var (
	active   = regexp.MustCompile(`@\w|<[!@#a-z]|\]\(|://|www\.`)
	codeSpan = regexp.MustCompile("`[^`\n]+`")
)

func checkMarkdown(text string, limit int) (string, error) {
	words, _, _ := strings.Cut(text, "\n")
	switch length := len(utf16.Encode([]rune(text))); {
	case length == 0 || length > limit:
		return "", fmt.Errorf("its length is %d", length)
	case active.MatchString(words):
		return "", errors.New("it has a mention or a link")
	case strings.ContainsAny(codeSpan.ReplaceAllString(words, ""), "`*_~[#"):
		return "", errors.New("it has markup")
	}
	return strings.ReplaceAll(text, "`", ""), nil
}

func readText(limit int) func(*http.Request, []byte) (string, error) {
	return func(_ *http.Request, body []byte) (string, error) {
		var message struct{ Text string }
		if err := decodeStrictly(body, &message); err != nil {
			return "", err
		}
		return checkMarkdown(message.Text, limit)
	}
}

func readDiscord(r *http.Request, body []byte) (string, error) {
	var message struct {
		Content         string
		Flags           int
		AllowedMentions struct{ Parse []string } `json:"allowed_mentions"`
	}
	switch err := decodeStrictly(body, &message); {
	case err != nil:
		return "", err
	case message.AllowedMentions.Parse == nil || len(message.AllowedMentions.Parse) > 0 || message.Flags != 4:
		return "", errors.New("it allows mentions or previews")
	case r.URL.RawQuery != "thread_id=7&wait=true":
		return "", errors.New("it loses its thread, or would not hear of a failure")
	}
	return checkMarkdown(message.Content, 2000)
}

func readSlack(_ *http.Request, body []byte) (string, error) {
	message := struct {
		Text  string
		Links bool `json:"unfurl_links"`
		Media bool `json:"unfurl_media"`
	}{Links: true, Media: true}
	switch err := decodeStrictly(body, &message); {
	case err != nil:
		return "", err
	case message.Links || message.Media:
		return "", errors.New("it allows previews")
	}
	return checkMarkdown(message.Text, 4000)
}

func readTeams(_ *http.Request, body []byte) (text string, _ error) {
	var message struct {
		Type        string
		Attachments [1]struct {
			ContentType string
			ContentURL  *string
			Content     struct {
				Schema        string `json:"$schema"`
				Type, Version string
				Body          [1]struct {
					Type    string
					Inlines []struct{ Type, Text, FontType string }
				}
				Actions []struct{ Type, Title, URL string }
			}
		}
	}
	if err := decodeStrictly(body, &message); err != nil || len(body) > 28_000 {
		return "", fmt.Errorf("it has %d bytes: %w", len(body), err)
	}
	card := message.Attachments[0].Content
	types := fmt.Sprintln(message.Type, message.Attachments[0].ContentType, card.Type, card.Version, card.Body[0].Type)
	if types != "message application/vnd.microsoft.card.adaptive AdaptiveCard 1.2 RichTextBlock\n" {
		return "", errors.New("its types are " + types)
	}
	for _, run := range card.Body[0].Inlines {
		if run.Type != "TextRun" || run.Text == "" || active.MatchString(run.Text) || strings.Contains(run.Text, "{{DATE") {
			return "", fmt.Errorf("it has the run %v", run)
		}
		text += run.Text
	}
	for _, action := range card.Actions {
		if action.Type != "Action.OpenUrl" || action.URL == "" {
			return "", fmt.Errorf("it has the action %v", action)
		}
		text += "\n" + action.URL
	}
	return text, nil
}
