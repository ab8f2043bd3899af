package slack

import (
	"context"
	"errors"
	"fmt"
	"net/url"
	"slices"
	"strings"
)

// Check implements [notify.Checker]. It tries the tokens and looks the channel up. Only a click can
// show that the signing secret is right.
func (c *Channel) Check(ctx context.Context) error {
	err := c.app.checkBotToken(ctx)
	if err == nil {
		err = c.checkReachable(ctx)
	}
	if c.app.config.AppToken == "" {
		return err
	}
	_, socketErr := c.app.socketURL(ctx)
	return errors.Join(err, socketErr)
}

func (a *App) checkBotToken(ctx context.Context) error {
	header, err := a.callForHeader(ctx, "auth.test", url.Values{}, nil)
	if err != nil {
		return err
	}
	needed := []string{"chat:write"}
	if a.takesClicks() {
		needed = append(needed, "users:read", "users:read.email")
	}
	granted := strings.Split(strings.ReplaceAll(header.Get("X-OAuth-Scopes"), " ", ""), ",")
	missing := slices.DeleteFunc(needed, func(scope string) bool { return slices.Contains(granted, scope) })
	if len(missing) > 0 {
		return fmt.Errorf("the bot token lacks %s; add that on the app's OAuth & Permissions page, and install the app again", strings.Join(missing, ", "))
	}
	return nil
}

func (c *Channel) checkReachable(ctx context.Context) error {
	if isPerson := c.id[0] == 'U' || c.id[0] == 'W'; isPerson {
		_, err := c.app.lookUp(ctx, c.id)
		return err
	}
	var found struct {
		Channel struct {
			IsMember   bool `json:"is_member"`
			IsArchived bool `json:"is_archived"`
		} `json:"channel"`
	}
	switch err := c.app.call(ctx, "conversations.info", url.Values{"channel": {c.id}}, &found); {
	case err != nil:
		return err
	case found.Channel.IsArchived:
		return errors.New("it is archived; " + advice["is_archived"])
	case !found.Channel.IsMember:
		return errors.New("the app is not in it; " + advice["not_in_channel"])
	}
	return nil
}
