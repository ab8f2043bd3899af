package slack_test

import (
	"cmp"
	"context"
	"encoding/json"
	"log/slog"
	"os"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/signoff-go/signoff"
	"github.com/signoff-go/signoff/internal/testkit/fakeslack"
	"github.com/signoff-go/signoff/ledger"
	"github.com/signoff-go/signoff/model/modeltest"
	"github.com/signoff-go/signoff/notify"
	"github.com/signoff-go/signoff/notify/slack"
	"github.com/signoff-go/signoff/policy"
)

// The Slack users of a scene. Ann and Bob are in finance, and Eve is nobody in the inbox.
const ann, bob, cat, eve = "U0ANN", "U0BOB", "U0CAT", "U0EVE"

// A scene is a shop whose notifier posts to the stand-in, on a fake clock.
type scene struct {
	*testing.T
	slack  *fakeslack.Server
	config slack.Config
	runner signoff.Runner
	tool   *signoff.Tool
	// people go by their addresses.
	people map[string]slack.Approver
	paid   atomic.Int32

	mu  sync.Mutex
	log strings.Builder
}

func manifestScopes(t *testing.T) []string {
	var manifest struct {
		OAuth struct{ Scopes struct{ Bot []string } } `json:"oauth_config"`
	}
	text, err := os.ReadFile("manifest.json")
	if err != nil || json.Unmarshal(text, &manifest) != nil {
		t.Fatal("cannot read the manifest:", err)
	}
	return manifest.OAuth.Scopes.Bot
}

func newScene(t *testing.T) *scene {
	s := &scene{T: t, slack: fakeslack.InMemory(t, manifestScopes(t)...), runner: signoff.Runner{Ledger: ledger.Memory(), App: "shop"}}
	s.tool = signoff.NewRawTool("pay", "", nil, signoff.AlwaysAsk, func(context.Context, json.RawMessage) (string, error) {
		s.paid.Add(1)
		return "paid", nil
	})
	for _, id := range []string{ann, bob, cat, eve} {
		s.slack.AddUser(id, strings.ToLower(id[2:])+"@shop.example", nil)
	}
	shop := ledger.Scope{App: "shop", AllRuns: true}
	s.people = map[string]slack.Approver{
		"ann@shop.example": {Name: "ann", Groups: []string{"finance"}, Scope: shop},
		"bob@shop.example": {Name: "bob", Groups: []string{"finance"}, Scope: shop},
		"cat@shop.example": {Name: "cat", Scope: shop},
	}
	s.config = slack.Config{
		BotToken: fakeslack.BotToken, AppToken: fakeslack.AppToken, BaseURL: s.slack.URL, Transport: s.slack.Transport,
		Ledger: s.runner.Ledger, Logger: slog.New(slog.NewTextHandler(s, nil)),
		Identify: func(_ context.Context, u slack.User) (slack.Approver, error) { return s.people[u.Email], nil },
	}
	t.Cleanup(func() {
		time.Sleep(time.Second) // for the feed's poller to see that nobody waits
		s.lacks(s.logged(), fakeslack.BotToken, fakeslack.AppToken, fakeslack.SigningSecret, fakeslack.Ticket)
	})
	return s
}

func (s *scene) Write(p []byte) (int, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.log.Write(p)
}

func (s *scene) logged() string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.log.String()
}

func (s *scene) ok(err error) {
	s.Helper()
	if err != nil {
		s.Fatal(err)
	}
}

func (s *scene) has(text string, parts ...string) {
	s.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			s.Errorf("%q is not in: %s", part, text)
		}
	}
}

func (s *scene) lacks(text string, parts ...string) {
	s.Helper()
	for _, part := range parts {
		if strings.Contains(text, part) {
			s.Errorf("%q is in: %s", part, text)
		}
	}
}

func (s *scene) channel(id string) (*slack.App, *slack.Channel) {
	app, err := slack.New(s.config)
	s.ok(err)
	channel, err := app.Channel(id)
	s.ok(err)
	return app, channel
}

// start runs the notifier, and takes clicks in whichever way the config has a key for.
func (s *scene) start() { s.startIn(fakeslack.Channel) }

func (s *scene) startIn(id string) {
	app, channel := s.channel(id)
	notifier := notify.Notifier{
		Ledger: s.runner.Ledger, App: "shop", InboxURL: "https://inbox.example", Logger: s.config.Logger, Routes: []notify.Route{{Channel: channel}},
	}
	s.background(notifier.Run)
	if s.config.AppToken != "" {
		s.background(app.Listen)
	}
	if s.config.SigningSecret != "" {
		s.slack.Mount(app)
	}
	synctest.Wait()
}

func (s *scene) background(run func(context.Context) error) {
	var running sync.WaitGroup
	running.Go(func() {
		if err := run(s.Context()); err != nil {
			s.Error(err)
		}
	})
	s.Cleanup(running.Wait)
}

// bySignedRequests turns Socket Mode off.
func (s *scene) bySignedRequests() {
	s.config.AppToken, s.config.SigningSecret = "", fakeslack.SigningSecret
}

// rule sets those about the tool. They ask, unless they say otherwise.
func (s *scene) rule(rules ...policy.Rule) {
	var err error
	for i, r := range rules {
		rules[i].Tools, rules[i].Then = []string{"pay"}, cmp.Or(r.Then, policy.Ask)
	}
	s.runner.Policy, err = policy.New([]*signoff.Tool{s.tool}, rules...)
	s.ok(err)
}

func (s *scene) agent(args string) *signoff.Agent {
	return &signoff.Agent{Name: "clerk", Tools: []*signoff.Tool{s.tool}, Model: modeltest.Script(modeltest.Calls(modeltest.Call("pay", args)), modeltest.Say("done"))}
}

// ask returns a call that waits, and its message.
func (s *scene) ask(args string) (ledger.Call, fakeslack.Message) {
	s.Helper()
	return s.askAs(args, signoff.Request{By: "dan"})
}

func (s *scene) askAs(args string, req signoff.Request) (ledger.Call, fakeslack.Message) {
	s.Helper()
	req.Prompt = "go"
	run, err := s.runner.Do(s.Context(), s.agent(args), req)
	s.ok(err)
	return run.Pending()[0], s.latest()
}

// resume lets a call's run go on.
func (s *scene) resume(c ledger.Call) {
	s.Helper()
	run, err := s.runner.Get(s.Context(), c.Run)
	s.ok(err)
	_, err = s.runner.Resume(s.Context(), s.agent("{}"), run)
	s.ok(err)
}

// settle lets the notifier catch up.
func settle() { time.Sleep(2 * time.Second) }

// latest returns the newest message.
func (s *scene) latest() fakeslack.Message {
	s.Helper()
	settle()
	all := s.slack.Messages()
	if len(all) == 0 {
		s.Fatal("there is no message:", s.logged())
	}
	return all[len(all)-1]
}

// click returns what the user is then told in private.
func (s *scene) click(user string, m fakeslack.Message, label string) string {
	s.Helper()
	s.slack.Click(user, m, label)
	settle()
	return s.slack.Told(user)
}

// want checks how a call stands in the ledger, and returns it.
func (s *scene) want(c ledger.Call, state ledger.State, acts int) ledger.Call {
	s.Helper()
	now, err := s.runner.Ledger.Call(s.Context(), c.ID)
	s.ok(err)
	if now.State != state || len(now.Trail) != acts {
		s.Fatalf("the call is %s after %+v, want %s after %d acts\n%s", now.State, now.Trail, state, acts, s.logged())
	}
	return now
}

func (s *scene) wantButtons(m fakeslack.Message, labels string) {
	s.Helper()
	if m.Buttons() != labels {
		s.Errorf("got the buttons %q, want %q, on: %.500s", m.Buttons(), labels, m.Text())
	}
}
