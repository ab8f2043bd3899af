package config

import (
	"context"
	"errors"
	"fmt"

	"github.com/signoff-go/signoff/inbox"
	"github.com/signoff-go/signoff/internal/server/token"
	"github.com/signoff-go/signoff/ledger"
	"github.com/signoff-go/signoff/notify"
	"github.com/signoff-go/signoff/notify/slack"
)

// slackPath is the app's Request URL, below the inbox's.
const slackPath = "/slack/actions"

// A slackApp is a file's one Slack app. Its first slack item has the keys, and later ones share them.
type slackApp struct {
	botToken, appToken, signingSecret, baseURL string
}

func (l *loader) readSlack(n *node, limits keys) (opener, error) {
	var id string
	var app slackApp
	secret := func(to *string, neededBy string) func(*node) error {
		return into(to, func(n *node) (string, error) { return l.channelSecret(n, neededBy) })
	}
	err := n.read(limits.and(keys{
		"slack":          into(&id, l.slackChannel),
		"bot_token":      secret(&app.botToken, "Slack's bot token"),
		"app_token":      secret(&app.appToken, "Slack's app token"),
		"signing_secret": secret(&app.signingSecret, "Slack's signing secret"),
		"base_url": into(&app.baseURL, func(n *node) (string, error) {
			return l.address(n, "https://slack-gov.com/api", &l.file.channelsMissing, "Slack's address")
		}),
	}))
	isFirst := l.slack == nil
	switch {
	case err != nil:
		return nil, err
	case isFirst && n.get("bot_token") == nil:
		return nil, n.errorf(`this Slack channel has no token to post with; add bot_token: "${SLACK_BOT_TOKEN}"`)
	case isFirst:
		l.slack = &app
	case app != slackApp{} && app != *l.slack:
		return nil, n.errorf("a file has one Slack app; give its keys in the first slack item, and leave them out here")
	}
	shared := l.slack
	return func(host ChannelHost, all *Channels) (notify.Channel, error) {
		opened, err := shared.open(host)
		if err != nil {
			return nil, err
		}
		// One listener takes the clicks of every channel.
		if isFirst && shared.appToken != "" {
			all.Listeners = append(all.Listeners, opened.Listen)
		}
		if isFirst && shared.signingSecret != "" {
			all.Handlers[slackPath] = opened
		}
		return opened.Channel(id)
	}, nil
}

// slackChannel reads a channel's id. If a variable in it is unset, it notes that and returns "".
func (l *loader) slackChannel(n *node) (string, error) {
	id, variables, err := n.value()
	if err != nil {
		return "", err
	}
	for _, name := range variables {
		if trimmedEnv(name) == "" {
			l.file.channelsMissing = append(l.file.channelsMissing, missingVar{name, "a Slack channel's id"})
			return "", nil
		}
	}
	if err := slack.CheckID(id); err != nil {
		return "", n.errorf("%v", err)
	}
	return id, nil
}

func (s *slackApp) open(host ChannelHost) (*slack.App, error) {
	return slack.New(slack.Config{
		BotToken: s.botToken, AppToken: s.appToken, SigningSecret: s.signingSecret, BaseURL: s.baseURL,
		Ledger: host.Ledger, Identify: host.slackApprover, Logger: host.Logger,
	})
}

// slackApprover finds a Slack user among the app's people.
func (h ChannelHost) slackApprover(ctx context.Context, user slack.User) (slack.Approver, error) {
	person, err := h.People.SlackUser(ctx, user.Team, user.ID, user.Email)
	switch {
	case errors.Is(err, token.ErrStranger):
		err = slack.Refusal(fmt.Sprintf("Your Slack account is not linked to anyone in the inbox. Whoever runs it can link you, "+
			"on the People page or with: signoff token change NAME --slack %s", user.ID))
	case errors.Is(err, token.ErrLapsed):
		err = slack.Refusal("Your access has run out. Sign in to the inbox, and then click again.")
	case err == nil && person.Role != inbox.Approver:
		err = slack.Refusal(fmt.Sprintf("You are %s in the inbox, and only an approver can decide.", person.Name))
	}
	if err != nil {
		return slack.Approver{}, err
	}
	return slack.Approver{Name: person.Name, Groups: person.Groups, Scope: ledger.Scope{App: h.App, AllRuns: true}}, nil
}
