package slack

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"time"
)

// An interaction is what Slack sends for a click, or for a submitted form.
type interaction struct {
	Type string `json:"type"`
	User struct {
		ID string `json:"id"`
	} `json:"user"`
	TriggerID string `json:"trigger_id"`
	Container struct {
		Channel string `json:"channel_id"`
	} `json:"container"`
	Actions []struct {
		ID    string `json:"action_id"`
		Value string `json:"value"`
	} `json:"actions"`
	View struct {
		CallbackID string `json:"callback_id"`
		Metadata   string `json:"private_metadata"`
		State      struct {
			// Values go by block, and then by element.
			Values map[string]map[string]struct {
				Value string `json:"value"`
			} `json:"values"`
		} `json:"state"`
	} `json:"view"`
}

// A shown is the call as a person saw it. Buttons and forms carry it, and Slack sends it back.
type shown struct {
	Call   string `json:"call"`
	Digest string `json:"digest"`
	// Channel is where the message is. Only a form carries it, since Slack does not say then.
	Channel string `json:"channel,omitempty"`
}

// A click is one person's press of a button, on a message or on the form for a rejection.
type click struct {
	shown
	user    string
	trigger string
	reason  string
	// act does what the button is for.
	act func(*App, context.Context, click) error
}

// readClick returns false for whatever calls for nothing, such as a click on Open.
func readClick(payload []byte) (c click, ok bool) {
	var in interaction
	if json.Unmarshal(payload, &in) != nil {
		return c, false
	}
	c = click{user: in.User.ID, trigger: in.TriggerID, shown: shown{Channel: in.Container.Channel}}
	var carried string
	switch {
	case in.Type == "view_submission" && in.View.CallbackID == rejectForm:
		c.act, carried = (*App).reject, in.View.Metadata
		c.reason = in.View.State.Values[reasonField][reasonField].Value
	case in.Type != "block_actions" || len(in.Actions) != 1:
		return c, false
	case in.Actions[0].ID == approveAction:
		c.act, carried = (*App).approve, in.Actions[0].Value
	case in.Actions[0].ID == rejectAction:
		c.act, carried = (*App).askWhy, in.Actions[0].Value
	}
	return c, json.Unmarshal([]byte(carried), &c.shown) == nil
}

const (
	// ackWithin leaves a second of Slack's three for the way there and back.
	ackWithin    = 2 * time.Second
	clickTimeout = 20 * time.Second
	tellTimeout  = 5 * time.Second
)

// handle acts on an interaction that is known to be Slack's. It calls ack once: when any decision is
// stored or, if that takes too long, in time for Slack. The work goes on even if ctx ends.
func (a *App) handle(ctx context.Context, payload []byte, ack func()) {
	c, ok := readClick(payload)
	if !ok {
		ack()
		return
	}
	ctx = context.WithoutCancel(ctx)
	var failure error
	done := make(chan struct{})
	go func() {
		defer close(done)
		failure = a.act(ctx, c)
	}()
	select {
	case <-done:
	case <-time.After(ackWithin):
	}
	ack()
	<-done
	if failure != nil {
		a.tell(ctx, c, failure)
	}
}

func (a *App) act(ctx context.Context, c click) (err error) {
	defer func() {
		if cause := recover(); cause != nil { // such as in Identify
			err = fmt.Errorf("panic: %v", cause)
		}
	}()
	ctx, cancel := context.WithTimeout(ctx, clickTimeout)
	defer cancel()
	return c.act(a, ctx, c)
}

// tell shows the person who clicked, and nobody else, why that came to nothing.
func (a *App) tell(ctx context.Context, c click, failure error) {
	m := note("Something went wrong, and your click may not have counted. Try again, or use the inbox.", "")
	if refusal, ok := errors.AsType[Refusal](failure); ok {
		m = note("Your click changed nothing.", string(refusal))
		a.config.Logger.Info("a click in Slack was refused", "user", c.user, "call", c.Call, "reason", refusal)
	} else {
		a.config.Logger.Error("a click in Slack failed", "user", c.user, "call", c.Call, "error", failure)
	}
	ctx, cancel := context.WithTimeout(ctx, tellTimeout)
	defer cancel()
	args := m.args(c.Channel)
	args["user"] = c.user
	if err := a.call(ctx, "chat.postEphemeral", args, nil); err != nil {
		a.config.Logger.Warn("someone in Slack could not be told what became of their click", "user", c.user, "error", err)
	}
}
