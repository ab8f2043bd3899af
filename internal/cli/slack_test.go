//go:build unix

package cli_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/signoff-go/signoff/internal/testkit/fakeslack"
)

// A slackShop is a shop whose file posts every call to one channel, and finance's to Ann too.
type slackShop struct {
	*shop
	slack *fakeslack.Server
}

func newSlackShop(t *testing.T, key string) slackShop {
	slack := fakeslack.OnLoopback(t, "chat:write", "channels:read", "users:read", "users:read.email")
	for _, name := range []string{"ann", "bob", "eve", "vic"} {
		slack.AddUser("U0"+strings.ToUpper(name), name+"@shop.example", nil)
	}
	s := newShop(t, `
rules: [{tool: pay, then: ask, approvers: ["group:finance"], quorum: 2}]
notify:
  - {slack: "${CHANNEL}", bot_token: "${BOT}", base_url: "`+slack.URL+`", `+key+`}
  - {slack: U0ANN, approvers: ["group:finance"]}
`)
	s.env = append(s.env, "CHANNEL="+fakeslack.Channel, "BOT="+fakeslack.BotToken, "APP="+fakeslack.AppToken, "SIGNING="+fakeslack.SigningSecret)
	return slackShop{s, slack}
}

func (s slackShop) await(what string, happened func() bool) {
	s.Helper()
	for deadline := time.Now().Add(time.Minute); !happened(); time.Sleep(20 * time.Millisecond) {
		if time.Now().After(deadline) {
			s.Fatalf("there is no %s; Slack got %v", what, s.slack.Requests())
		}
	}
}

func (s slackShop) awaitMessage(channel, text string) (found fakeslack.Message) {
	s.Helper()
	s.await(fmt.Sprintf("%q in %s", text, channel), func() bool {
		return slices.ContainsFunc(s.slack.Messages(), func(m fakeslack.Message) bool {
			found = m
			return m.Channel == channel && strings.Contains(m.Text(), text)
		})
	})
	return found
}

func TestApprovingInSlack(t *testing.T) {
	t.Parallel()
	for way, key := range map[string]string{"socket": `app_token: "${APP}"`, "request": `signing_secret: "${SIGNING}"`} {
		t.Run(way, func(t *testing.T) {
			t.Parallel()
			s := newSlackShop(t, key)
			server := s.serve()
			s.output("token", "create", "ann", "--role", "approver", "--group", "finance", "--email", "ann@shop.example")
			s.output("token", "create", "robert", "--role", "approver", "--group", "finance", "--slack", "U0BOB")
			s.output("token", "create", "vic", "--role", "viewer", "--group", "finance", "--email", "vic@shop.example")
			if way == "request" {
				s.slack.RequestURL = server.URL + "/slack/actions"
				server.want(401, "POST", "/slack/actions", "payload={}")
			} else {
				s.await("socket", func() bool { return s.slack.Sockets() == 1 })
			}
			call := s.ask(`{"amount":40,"pin":"hunter2"}`)
			public, direct := s.awaitMessage(fakeslack.Channel, "Needs approval"), s.awaitMessage("DU0ANN", "Needs approval")
			if !strings.Contains(public.Markup(), server.URL+"/calls/"+call.ID) {
				t.Errorf("there is no link in %s", public.Markup())
			}
			for user, why := range map[string]string{"U0EVE": "token change NAME --slack U0EVE", "U0VIC": "only an approver"} {
				s.slack.Click(user, public, "Approve")
				s.await(why, func() bool { return strings.Contains(s.slack.Told(user), why) })
			}
			s.slack.Click("U0ANN", direct, "Approve")
			s.slack.Click("U0BOB", s.awaitMessage(fakeslack.Channel, "Approved so far by: ann"), "Approve")
			done := s.awaitMessage("DU0ANN", "Succeeded")
			if !strings.Contains(done.Text(), "Approved by: ann, robert") || s.paid() != `{"amount":40,"pin":"hunter2"}` {
				t.Errorf("paid %q, with the message %s", s.paid(), done.Text())
			}
			seen := fmt.Sprint(s.slack.Requests()) + server.stop() + s.output("log")
			for _, secret := range []string{"hunter2", fakeslack.BotToken, fakeslack.AppToken, fakeslack.SigningSecret} {
				if strings.Contains(seen, secret) {
					t.Errorf("%s got out", secret)
				}
			}
		})
	}
}

func TestCheckNamesWhatIsWrongWithSlack(t *testing.T) {
	t.Parallel()
	s := newSlackShop(t, `app_token: "${APP}"`)
	s.output("check")
	s.output("notify", "test")
	s.awaitMessage(fakeslack.Channel, "This is a test")
	for setting, want := range map[string]string{
		"BOT=xoxb-hunter2": "the bot token is wrong",
		"BOT=hunter2":      "bot token must start with xoxb-",
		"APP=xapp-hunter2": "the app token is wrong",
		"CHANNEL=C0TYPO":   "the Slack channel C0TYPO: ",
		"CHANNEL=#hunter2": "goes by its id",
	} {
		cmd := s.command("check")
		cmd.Env = append(cmd.Env, setting)
		if out, err := cmd.CombinedOutput(); err == nil || !strings.Contains(string(out), want) || strings.Contains(string(out), "hunter2") {
			t.Errorf("with %s, got %v: %s", setting, err, out)
		}
	}
}
