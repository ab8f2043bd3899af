// Package slack posts waiting calls to Slack, and takes people's decisions there.
//
//	app, err := slack.New(slack.Config{
//		BotToken: botToken, AppToken: appToken, Ledger: runner.Ledger, Identify: findApprover,
//	})
//	channel, err := app.Channel("C012AB3CD") // for a notify.Route
//	go app.Listen(ctx)
//
// Make the Slack app from manifest.json, in this package's folder. Clicks come by Socket Mode, to
// [App.Listen], or as signed requests, to [App.ServeHTTP].
//
// It calls Slack's Web API directly: the few methods that it needs are each one POST.
package slack

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"net/http"
	"regexp"
	"sync/atomic"

	"github.com/signoff-go/signoff/ledger"
)

// Config configures a Slack app. With neither AppToken nor SigningSecret no click can arrive, so
// its messages have only Open.
type Config struct {
	// BotToken starts with "xoxb-".
	BotToken string
	// AppToken is for Socket Mode. It starts with "xapp-", and has the scope connections:write.
	AppToken string
	// SigningSecret is for signed requests.
	SigningSecret string

	// Ledger is the notifier's.
	Ledger *ledger.Ledger
	// Identify returns the approver whom a Slack user is, at each click. For anyone else it returns
	// a [Refusal], or the zero Approver. Any other error is logged, and decides nothing.
	Identify func(context.Context, User) (Approver, error)

	// BaseURL is that of the Web API. The default is https://slack.com/api.
	BaseURL string
	// Transport is [http.DefaultTransport] if nil.
	Transport http.RoundTripper
	// Logger gets failures. The default is [slog.Default].
	Logger *slog.Logger
}

// A User is someone who has clicked. Anyone who sees a message can, even from another company.
type User struct {
	// Team is the id of their own workspace, and ID is theirs.
	Team, ID string
	// Email is empty unless they are a full member of the app's workspace, and Slack says that the
	// address is confirmed.
	Email string
}

// An Approver is a person who may decide.
type Approver struct {
	// Name and Groups are as in a [ledger.Person], and must be what the person has in the inbox.
	Name   string
	Groups []string
	// Scope holds the calls that they may decide on, such as those of one app and tenant.
	Scope ledger.Scope
}

// A Refusal says why a click decides nothing. Only the person who clicked is shown it.
type Refusal string

func (r Refusal) Error() string { return string(r) }

// An App is one Slack app in one workspace. It is safe for concurrent use. It keeps nothing about
// its messages, so any process with the same ledger can take a click on any of them.
type App struct {
	config Config
	client http.Client
	// team is the workspace's id, once it is known.
	team atomic.Pointer[string]
}

var (
	botToken = regexp.MustCompile(`^xoxb-[!-~]+$`)
	appToken = regexp.MustCompile(`^xapp-[!-~]+$`)
)

// New returns an app. It does not reach Slack.
func New(config Config) (*App, error) {
	config.BaseURL = cmp.Or(config.BaseURL, "https://slack.com/api")
	config.Logger = cmp.Or(config.Logger, slog.Default())
	a := &App{config: config}
	a.client = http.Client{Transport: config.Transport, CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }}
	switch {
	case !botToken.MatchString(config.BotToken):
		return nil, errors.New("the bot token must start with xoxb-; copy it from the app's OAuth & Permissions page")
	case config.AppToken != "" && !appToken.MatchString(config.AppToken):
		return nil, errors.New("the app token must start with xapp-; make one on the app's Basic Information page, with the scope connections:write")
	case a.takesClicks() && config.Identify == nil:
		return nil, errors.New("a Slack app that takes clicks needs an Identify, to say who may decide")
	}
	return a, nil
}

func (a *App) takesClicks() bool { return a.config.AppToken != "" || a.config.SigningSecret != "" }

var errNoLedger = errors.New("a Slack app takes a Ledger")

// view returns a part of the ledger, with its secrets masked whatever the scope says.
func (a *App) view(scope ledger.Scope) (*ledger.View, error) {
	if a.config.Ledger == nil { // which is enough for a check
		return nil, errNoLedger
	}
	scope.Reveal = false
	return a.config.Ledger.View(scope), nil
}
