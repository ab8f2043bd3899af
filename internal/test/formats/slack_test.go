//go:build unix

package formats_test

import (
	"context"
	"log/slog"
	"math"
	"slices"
	"testing"
	"time"

	"github.com/signoff-go/signoff/internal/testkit/fakeslack"
	"github.com/signoff-go/signoff/ledger"
	"github.com/signoff-go/signoff/notify"
	"github.com/signoff-go/signoff/notify/slack"
)

// A slackMessage shows a call that waits. The queue of notices keeps a memo of where it is.
type slackMessage struct{ Call, TS string }

// A watchedChannel calls done once it has posted or updated a message.
type watchedChannel struct {
	*slack.Channel
	done func()
}

func (c watchedChannel) Update(ctx context.Context, n notify.Notice, memo string) (string, error) {
	defer c.done()
	return c.Channel.Update(ctx, n, memo)
}

// notifySlack returns a new workspace, once it has been sent one notice.
func notifySlack(t *testing.T, l *ledger.Ledger) *fakeslack.Server {
	workspace := fakeslack.OnLoopback(t, "chat:write")
	app := must(slack.New(slack.Config{BotToken: fakeslack.BotToken, BaseURL: workspace.URL, Transport: workspace.Transport, Ledger: l}))
	ctx, stop := context.WithTimeout(t.Context(), time.Minute)
	defer stop()
	n := notify.Notifier{
		Ledger: l, App: officeApp, InboxURL: address, GiveUpAfter: math.MaxInt64, Logger: slog.New(slog.DiscardHandler),
		Routes: []notify.Route{{Channel: watchedChannel{must(app.Channel(fakeslack.Channel)), stop}, Data: map[string]string{"tenant": "initech"}}},
	}
	check(n.Run(ctx))
	return workspace
}

func postToSlack(t *testing.T, l *ledger.Ledger) slackMessage {
	call := newCounter(l).ask(t.Context(), forSlack, "initech").Pending()[0]
	return slackMessage{call.ID, notifySlack(t, l).Messages()[0].TS}
}

func (was slackMessage) update(t *testing.T, l *ledger.Ledger) {
	check(l.Decide(t.Context(), must(l.Call(t.Context(), was.Call)).Reject("No.")))
	requests := notifySlack(t, l).Requests()
	if !slices.ContainsFunc(requests, func(r fakeslack.Request) bool { return r.Method == "chat.update" && r.Args["ts"] == was.TS }) {
		t.Errorf("the message %s was not updated: %+v", was.TS, requests)
	}
}
