package slack

import (
	"context"
	"net/url"
)

// A member is what Slack says of a user.
type member struct {
	Team             string `json:"team_id"`
	Deleted          bool   `json:"deleted"`
	IsBot            bool   `json:"is_bot"`
	IsGuest          bool   `json:"is_restricted"`
	IsChannelGuest   bool   `json:"is_ultra_restricted"`
	IsStranger       bool   `json:"is_stranger"`
	IsEmailConfirmed bool   `json:"is_email_confirmed"`
	Profile          struct {
		Email string `json:"email"`
	} `json:"profile"`
}

func (a *App) lookUp(ctx context.Context, user string) (member, error) {
	var found struct {
		User member `json:"user"`
	}
	err := a.call(ctx, "users.info", url.Values{"user": {user}}, &found)
	return found.User, err
}

// workspace returns the id of the one that the app is installed in.
func (a *App) workspace(ctx context.Context) (string, error) {
	if known := a.team.Load(); known != nil {
		return *known, nil
	}
	var found struct {
		Team string `json:"team_id"`
	}
	if err := a.call(ctx, "auth.test", url.Values{}, &found); err != nil {
		return "", err
	}
	a.team.Store(&found.Team)
	return found.Team, nil
}

const errStranger = Refusal("Your Slack account is not linked to an approver.")

// identify returns the approver whom a Slack user is. It asks anew each time, so that someone who
// has lost access has lost it here too.
func (a *App) identify(ctx context.Context, id string) (Approver, error) {
	ours, err := a.workspace(ctx)
	if err != nil {
		return Approver{}, err
	}
	m, err := a.lookUp(ctx, id)
	switch {
	case hasCode(err, "user_not_found", "user_not_visible"), m.Deleted, m.IsBot:
		return Approver{}, errStranger
	case err != nil:
		return Approver{}, err
	}
	user := User{Team: m.Team, ID: id}
	// Another workspace's admin can give their members any address.
	isFullMember := m.Team == ours && !m.IsGuest && !m.IsChannelGuest && !m.IsStranger
	if isFullMember && m.IsEmailConfirmed {
		user.Email = m.Profile.Email
	}
	approver, err := a.config.Identify(ctx, user)
	if err == nil && approver.Name == "" {
		err = errStranger
	}
	return approver, err
}
