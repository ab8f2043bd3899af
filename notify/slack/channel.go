package slack

import (
	"context"
	"encoding/json"
	"errors"
	"regexp"
	"strings"

	"github.com/signoff-go/signoff/ledger"
	"github.com/signoff-go/signoff/notify"
)

// A Channel keeps one message about each call, in one Slack channel or in one person's direct
// messages. It is a [notify.Updater] and a [notify.Checker].
type Channel struct {
	app *App
	id  string
}

var conversationID = regexp.MustCompile(`^[CGUW][A-Z0-9]{2,30}$`)

// Channel returns the channel with an id, which may be a person's.
func (a *App) Channel(id string) (*Channel, error) {
	if err := CheckID(id); err != nil {
		return nil, err
	}
	return &Channel{app: a, id: id}, nil
}

// CheckID says what is wrong with an id for [App.Channel], if anything.
func CheckID(id string) error {
	if !conversationID.MatchString(id) {
		// The text is not repeated, since it may be a token or a webhook's address.
		return errors.New("a Slack channel goes by its id, such as C012AB3CD, which is at the bottom of its details; for direct messages, give a member's id")
	}
	return nil
}

// ID implements [notify.Channel].
func (c *Channel) ID() string { return "slack:" + c.id }

func (c *Channel) String() string { return "the Slack channel " + c.id }

// A posted says where a message is. A call's memo is that of its message.
type posted struct {
	Channel string `json:"channel"`
	TS      string `json:"ts"`
}

// Send implements [notify.Channel].
func (c *Channel) Send(ctx context.Context, n notify.Notice) error {
	_, err := c.Update(ctx, n, "")
	return err
}

// Update implements [notify.Updater]. The message shows the call as it is now, whatever the notice.
func (c *Channel) Update(ctx context.Context, n notify.Notice, memo string) (string, error) {
	m, err := c.app.messageAbout(ctx, n)
	if err != nil {
		return "", err
	}
	var at posted
	if json.Unmarshal([]byte(memo), &at) != nil {
		return c.post(ctx, m.args(c.id))
	}
	args := m.args(at.Channel)
	args["ts"] = at.TS
	err = c.app.call(ctx, "chat.update", args, nil)
	isLost := hasCode(err, "message_not_found", "cant_update_message", "edit_window_closed")
	switch {
	case isLost && waitsForPeople(n.Call):
		return c.post(ctx, m.args(c.id))
	case isLost:
		return memo, nil
	case err != nil:
		return memo, err
	}
	return memo, c.callAttention(ctx, n, at)
}

func (a *App) messageAbout(ctx context.Context, n notify.Notice) (message, error) {
	switch {
	case n.Type == notify.Test:
		return note("This is a test of signoff's notices. Nothing waits for you.", "").withButtons(n.URL), nil
	case n.Call.ID == "":
		return note("The ledger can no longer show this call:", n.Data.Tool), nil
	}
	view, err := a.view(ledger.Scope{App: n.Call.App, Data: n.Call.Data})
	if err != nil {
		return message{}, err
	}
	card, err := newCard(ctx, view, n.Call)
	return card.message(n.URL, a.takesClicks()), err
}

// post sends a new message, and returns its memo.
func (c *Channel) post(ctx context.Context, args object) (string, error) {
	args["unfurl_links"], args["unfurl_media"], args["mrkdwn"] = false, false, false
	var at posted
	if err := c.app.call(ctx, "chat.postMessage", args, &at); err != nil {
		return "", err
	}
	return encode(at), nil
}

func waitsForPeople(c ledger.Call) bool {
	return c.State == ledger.Pending || c.State == ledger.External || c.State == ledger.Unknown
}

// callAttention replies to a call's message if a notice needs people, since an edit notifies nobody.
// The reply is also sent to the channel, where a plain one would reach only the thread's followers.
func (c *Channel) callAttention(ctx context.Context, n notify.Notice, at posted) error {
	var reply message
	switch {
	case !waitsForPeople(n.Call):
		return nil
	case n.Type == notify.Reminder:
		reply = note("This call still waits:", n.Call.Tool)
	case n.Type == notify.Escalated:
		reply = note("This call still waits, so more people may now decide:", strings.Join(n.Call.Approvers(), ", "))
	case n.Type == notify.Waiting:
		reply = note("This call needs someone again:", n.Call.Tool)
	case n.Type == notify.Unknown:
		reply = note("This call may or may not have run, and needs checking:", n.Call.Tool)
	default:
		return nil
	}
	args := reply.args(at.Channel)
	args["thread_ts"], args["reply_broadcast"] = at.TS, true
	_, err := c.post(ctx, args)
	return err
}

// encode returns the JSON of a struct of strings.
func encode(v any) string {
	text, _ := json.Marshal(v)
	return string(text)
}
