package email_test

import (
	"context"
	"encoding/json"
	"fmt"
	"net/mail"
	"regexp"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/signoff-go/signoff"
	"github.com/signoff-go/signoff/internal/testkit/mailpit"
	"github.com/signoff-go/signoff/ledger"
	"github.com/signoff-go/signoff/model/modeltest"
	"github.com/signoff-go/signoff/notify"
	"github.com/signoff-go/signoff/notify/email"
	"github.com/signoff-go/signoff/policy"
)

// configFor returns settings that a server takes.
func configFor(server *mailpit.Server) email.Config {
	config := email.Config{Server: server.Address, RootCAs: server.Roots, From: "Shop <signoff@example.com>", To: []string{"ann@example.com"}}
	if server.Roots != nil {
		config.Username, config.Password = mailpit.Username, mailpit.Password
	}
	return config
}

func newChannel(t *testing.T, config email.Config) *email.Channel {
	t.Helper()
	channel, err := email.New(config)
	if err != nil {
		t.Fatal(err)
	}
	return channel
}

// waiting returns a notice about a call that names some approvers.
func waiting(id string, approvers ...string) notify.Notice {
	return notify.Notice{ID: "msg_" + id, Type: notify.Waiting, Text: "Needs approval.", Data: notify.Summary{ID: "call_" + id, Tool: "pay", Approvers: approvers}}
}

func listing(approvers ...email.Approver) func(context.Context) ([]email.Approver, error) {
	return func(context.Context) ([]email.Approver, error) { return approvers, nil }
}

func TestMailArrivesUnderEachKindOfTLS(t *testing.T) {
	t.Parallel()
	for _, c := range []struct {
		server mailpit.Security
		client email.TLS
	}{{mailpit.Open, ""}, {mailpit.StartTLS, ""}, {mailpit.StartTLS, email.StartTLS}, {mailpit.TLS, email.Implicit}} {
		server := mailpit.Start(t, c.server)
		config := configFor(server)
		config.TLS = c.client
		channel := newChannel(t, config)
		if err := channel.Check(t.Context()); err != nil || len(server.Await(0)) > 0 {
			t.Fatalf("%v: a check failed with %v, or sent mail", c, err)
		}
		if err := channel.Send(t.Context(), notify.TestNotice("https://inbox.example")); err != nil {
			t.Fatal(c, err)
		}
		if m := server.Await(1)[0]; m.Subject != "[signoff] Test" || !strings.Contains(m.Text, "\nhttps://inbox.example\n") {
			t.Errorf("%v: got %s", c, m.Raw)
		}
	}
}

func TestCheckNamesWhatIsWrong(t *testing.T) {
	t.Parallel()
	secure, open := mailpit.Start(t, mailpit.StartTLS), mailpit.Start(t, mailpit.Open)
	for _, c := range []struct {
		want   string
		change func(*email.Config)
	}{
		{"refused the username or the password", func(c *email.Config) { c.Password += "x" }},
		{"wants a username and a password", func(c *email.Config) { c.Username, c.Password = "", "" }},
		{"certificate is not trusted", func(c *email.Config) { c.RootCAs = nil }},
		{"certificate is not trusted", func(c *email.Config) { c.Server = strings.Replace(c.Server, "127.0.0.1", "localhost", 1) }},
		{"does not begin with TLS", func(c *email.Config) { c.TLS = email.Implicit }},
		{"does not support STARTTLS", func(c *email.Config) { c.Server, c.TLS = open.Address, email.StartTLS }},
		{"did not take mail for bob@example.org", func(c *email.Config) { c.To = append(c.To, "bob@example.org") }},
	} {
		config := configFor(secure)
		c.change(&config)
		err := newChannel(t, config).Check(t.Context())
		if got := fmt.Sprint(err); !strings.Contains(got, c.want) || strings.Contains(got, mailpit.Password) {
			t.Errorf("got %v, want %q", err, c.want)
		}
	}
	if got := append(secure.Await(0), open.Await(0)...); len(got) > 0 {
		t.Errorf("a check sent %+v", got)
	}
}

func TestOnlyLoopbackGoesWithoutTLS(t *testing.T) {
	t.Parallel()
	for server, want := range map[string]email.TLS{
		"smtp.example.com": email.StartTLS, "smtp.example.com:25": email.StartTLS, "smtp.example.com:465": email.Implicit,
		"localhost.example.com:25": email.StartTLS, "192.0.2.1:25": email.StartTLS,
	} {
		config := email.Config{Server: server, From: "a@example.com", To: []string{"b@example.com"}}
		if got := newChannel(t, config).TLS(); got != want {
			t.Errorf("%s gets %q, want %q", server, got, want)
		}
		config.TLS = email.NoTLS
		if _, err := email.New(config); !strings.Contains(fmt.Sprint(err), "needs TLS") {
			t.Errorf("%s without TLS: got %v", server, err)
		}
	}
	newChannel(t, email.Config{Server: "[::1]:25", TLS: email.NoTLS, From: "a@example.com", To: []string{"b@example.com"}})
}

func TestBadSettingsAreRefused(t *testing.T) {
	t.Parallel()
	for _, c := range []struct {
		want   string
		change func(*email.Config)
	}{
		{"a host and a port", func(c *email.Config) { c.Server = "smtp://ann:hunter2@localhost" }},
		{"a host and a port", func(c *email.Config) { c.Server = "ann:hunter2@localhost:25" }},
		{"a host and a port", func(c *email.Config) { c.Server = "localhost:70000" }},
		{"a host and a port", func(c *email.Config) { c.Server = "" }},
		{"give both", func(c *email.Config) { c.Password = "hunter2" }},
		{"TLS cannot be", func(c *email.Config) { c.TLS = "if offered" }},
		{"the sender", func(c *email.Config) { c.From = "signoff" }},
		{"the recipient", func(c *email.Config) { c.To = []string{"b@example.com\r\nBcc: c@example.com"} }},
		{"needs a recipient", func(c *email.Config) { c.To = nil }},
		{"negative", func(c *email.Config) { c.Gather = -1 }},
	} {
		config := email.Config{Server: "localhost", From: "a@example.com", To: []string{"b@example.com"}}
		c.change(&config)
		_, err := email.New(config)
		if got := fmt.Sprint(err); !strings.Contains(got, c.want) || strings.Contains(got, "hunter2") {
			t.Errorf("got %v, want %q", err, c.want)
		}
	}
}

func TestADelegateWhoHasVotedGetsNoReminder(t *testing.T) {
	t.Parallel()
	server := mailpit.Start(t, mailpit.Open)
	config := configFor(server)
	config.To, config.Approvers = nil, listing(email.Approver{Name: "dee", Address: "dee@example.com"})
	reminder := waiting("voted", "ann", "bob", "dee")
	reminder.Type = notify.Reminder
	reminder.Call = ledger.Call{
		ID: "call_voted", State: ledger.Pending, Ballots: []ledger.Vote{{By: "dee", For: "ann"}},
		Quorums: []ledger.Quorum{{Approvers: []string{"ann", "bob"}, Count: 2}},
	}
	if err := newChannel(t, config).SendBatch(t.Context(), []notify.Notice{reminder, waiting("new", "dee")}); err != nil {
		t.Fatal(err)
	}
	if m := server.Await(1)[0]; strings.Contains(m.Text, "call_voted") {
		t.Errorf("got %s", m.Text)
	}
}

func TestEachPersonGetsOneMailWithTheirOwnCalls(t *testing.T) {
	t.Parallel()
	server := mailpit.Start(t, mailpit.Open)
	config, acme := configFor(server), map[string]string{"tenant": "acme"}
	config.To = []string{"audit@example.com"}
	config.Approvers = listing(
		email.Approver{Name: "ann", Address: "ann@example.com", Groups: []string{"finance"}, AllRuns: true},
		email.Approver{Name: "auditor", Address: "Audit@example.com", AllRuns: true},
		email.Approver{Name: "bob", Address: "bob@example.com", Groups: []string{"finance"}, Data: acme},
		email.Approver{Name: "cy", Address: "cy@example.com", Groups: []string{"finance"}, Data: map[string]string{"tenant": "globex"}, AllRuns: true},
		email.Approver{Name: "dee", Address: "dee@example.com"},
		email.Approver{Name: "eve", AllRuns: true},
		email.Approver{Name: "fay", Address: "no address", AllRuns: true},
	)
	ofAcme, halfOpen, reminder := waiting("acme", "group:finance"), waiting("half", "ann"), waiting("voted", "ann", "dee")
	ofAcme.Data.Data = acme
	halfOpen.Data.Quorums = []ledger.Quorum{{Approvers: []string{"ann"}}, {}}
	anyoneAtAcme := waiting("anyacme")
	anyoneAtAcme.Data.Data = acme
	reminder.Type = notify.Reminder
	reminder.Call = ledger.Call{
		ID: "call_voted", State: ledger.Pending, Votes: []string{"ann"}, Ballots: []ledger.Vote{{By: "ann"}},
		Quorums: []ledger.Quorum{{Approvers: []string{"ann", "dee"}, Count: 2}},
	}
	batch := []notify.Notice{ofAcme, anyoneAtAcme, waiting("any"), waiting("dee", "dee"), halfOpen, reminder}
	if err := newChannel(t, config).SendBatch(t.Context(), batch); err != nil {
		t.Fatal(err)
	}
	var got string
	for _, m := range server.Await(4) {
		got += fmt.Sprintln(m.To, m.Subject, regexp.MustCompile(`call_\w+`).FindAllString(m.Text, -1))
	}
	const want = `[{ann@example.com}] [signoff] 4 calls are waiting [call_acme call_anyacme call_any call_half]
[{audit@example.com}] [signoff] 6 calls are waiting [call_acme call_anyacme call_any call_dee call_half call_voted]
[{bob@example.com}] [signoff] 2 calls are waiting [call_acme call_anyacme]
[{dee@example.com}] [signoff] 4 calls are waiting [call_any call_dee call_half call_voted]
`
	if got != want {
		t.Errorf("got\n%swant\n%s", got, want)
	}
}

func TestAToolsNameStaysInTheSubject(t *testing.T) {
	t.Parallel()
	server := mailpit.Start(t, mailpit.Open)
	n := waiting("1")
	n.Data.Tool = "=?utf-8?q?hi?=\r\nBcc: eve@example.com\r\n\r\n" + strings.Repeat("\U000E0041", 500)
	if err := newChannel(t, configFor(server)).Send(t.Context(), n); err != nil {
		t.Fatal(err)
	}
	m := server.Await(1)[0]
	parsed, err := mail.ReadMessage(strings.NewReader(m.Raw))
	if err != nil || parsed.Header.Get("Bcc") != "" || parsed.Header.Get("Auto-Submitted") != "auto-generated" {
		t.Fatalf("%v: %s", err, m.Raw)
	}
	if !strings.HasPrefix(m.Subject, `[signoff] Waiting: =\u003futf-8?q?hi?=\r\nBcc: eve@example.com`) {
		t.Errorf("the subject is %q", m.Subject)
	}
	if regexp.MustCompile(`.{999}`).MatchString(m.Raw) {
		t.Errorf("a line is too long for SMTP: %s", m.Raw)
	}
}

func TestAMailSaysIfItsCallWasSeenToMeanwhile(t *testing.T) {
	t.Parallel()
	server := mailpit.Start(t, mailpit.Open)
	channel, late := newChannel(t, configFor(server)), waiting("1")
	late.Call = ledger.Call{ID: "call_1", State: ledger.Rejected}
	for _, batch := range [][]notify.Notice{{late}, {late, waiting("2")}} {
		if err := channel.SendBatch(t.Context(), batch); err != nil {
			t.Fatal(err)
		}
	}
	got := server.Await(2)
	if got[0].Subject != "[signoff] No longer waiting: pay" || got[1].Subject != "[signoff] News of 2 calls, 1 waiting" || !strings.Contains(got[0].Text, "now: rejected") {
		t.Errorf("got %+v", got)
	}
}

func TestABurstFromANotifierIsOneMailInWhichModelTextIsText(t *testing.T) {
	t.Parallel()
	server := mailpit.Start(t, mailpit.StartTLS)
	runner := signoff.Runner{Ledger: ledger.Memory(), App: "shop"}
	tool := signoff.NewRawTool("pay", "", nil, signoff.AlwaysAsk, func(context.Context, json.RawMessage) (string, error) { return "", nil })
	tool.SecretArgs = []string{"pin"}
	var links []string
	for i := range 3 {
		args := fmt.Sprintf(`{"n":%d,"pin":"hunter2","memo":"\r\n.\r\nhttps://evil.example/calls/1 <b>\u202e"}`, i)
		agent := &signoff.Agent{Tools: []*signoff.Tool{tool}, Model: modeltest.Script(modeltest.Calls(modeltest.Call("pay", args)))}
		run, err := runner.Do(t.Context(), agent, signoff.Request{Prompt: "go", By: "una@example.com"})
		if err != nil {
			t.Fatal(err)
		}
		links = append(links, "https://inbox.example/calls/"+run.Pending()[0].ID)
	}
	config := configFor(server)
	config.Gather = time.Millisecond
	notifier := notify.Notifier{Ledger: runner.Ledger, App: "shop", InboxURL: "https://inbox.example", Routes: []notify.Route{{Channel: newChannel(t, config)}}}
	var running sync.WaitGroup
	t.Cleanup(running.Wait)
	running.Go(func() {
		if err := notifier.Run(t.Context()); err != nil {
			t.Error(err)
		}
	})
	m := server.Await(1)[0]
	if got := regexp.MustCompile(`(?m)^\S+://\S+$`).FindAllString(m.Text, -1); fmt.Sprint(got) != fmt.Sprint(links) {
		t.Errorf("it links to %q, want %q", got, links)
	}
	if m.Subject != "[signoff] 3 calls are waiting" || m.HTML != "" || !strings.Contains(m.Text, "Asked by `una@example.com`") || !strings.Contains(m.Text, "https://evil.example/calls/1 <b>") {
		t.Errorf("got %s", m.Raw)
	}
	for _, unwanted := range []string{"hunter2", "\u202e", "\n.\n"} {
		if strings.Contains(m.Text, unwanted) {
			t.Errorf("it has %q: %s", unwanted, m.Text)
		}
	}
}

func TestOnlyThoseWithAVoteToCastAreAsked(t *testing.T) {
	t.Parallel()
	server := mailpit.Start(t, mailpit.Open)
	ok := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	rules, err := policy.New(nil, policy.Rule{Tools: []string{"pay"}, Then: policy.Ask, Reason: "amount > 500 & new", Approvers: []string{"group:finance"}, Quorum: 3})
	ok(err)
	runner := signoff.Runner{Ledger: ledger.Memory(), App: "shop", Policy: rules}
	view, finance := runner.Ledger.View(ledger.Scope{App: "shop", AllRuns: true}), []string{"finance"}
	var people []email.Approver
	for cover, away := range map[string]string{"sam": "fred", "dee": "ann", "uli": "una"} {
		ok(view.Delegate(t.Context(), ledger.Delegation{From: away, To: cover, Groups: finance, Until: time.Now().Add(time.Hour)}))
		people = append(people, email.Approver{Name: cover, Address: cover + "@example.com"}, email.Approver{Name: away, Address: away + "@example.com", Groups: finance})
	}
	people = append(people, email.Approver{Name: "olga", Address: "olga@example.com", Groups: finance})
	tool := signoff.NewRawTool("pay", "", nil, signoff.AlwaysAsk, func(context.Context, json.RawMessage) (string, error) { return "", nil })
	agent := &signoff.Agent{Tools: []*signoff.Tool{tool}, Model: modeltest.Script(modeltest.Calls(modeltest.Call("pay", "{}")))}
	run, err := runner.Do(t.Context(), agent, signoff.Request{Prompt: "go", By: "una", AgentOwner: "olga"})
	ok(err)
	sam, err := view.Person(t.Context(), "sam")
	ok(err)
	ok(run.Decide(t.Context(), run.Pending()[0].Approve().AsPerson(sam)))

	config := configFor(server)
	// The last to be mailed shows that the burst is over.
	config.To, config.Gather = nil, time.Millisecond
	config.Approvers = listing(append(people, email.Approver{Name: "zoe", Address: "zoe@example.com", Groups: finance})...)
	notifier := notify.Notifier{Ledger: runner.Ledger, App: "shop", Routes: []notify.Route{{Channel: newChannel(t, config)}}}
	var running sync.WaitGroup
	t.Cleanup(running.Wait)
	running.Go(func() { _ = notifier.Run(t.Context()) })
	got := server.Await(3)
	if to := fmt.Sprint(got[0].To, got[1].To, got[2].To); to != "[{ann@example.com}] [{dee@example.com}] [{zoe@example.com}]" {
		t.Errorf("it went to %s", to)
	}
	if want := "It needs `3 of group:finance`. Voted so far: `sam for fred`.\nReason: `amount > 500 & new`"; !strings.Contains(got[0].Text, want) {
		t.Errorf("got %s", got[0].Text)
	}
}

func TestAMailListsACallOnceWithItsLatestNews(t *testing.T) {
	t.Parallel()
	server := mailpit.Start(t, mailpit.Open)
	var batch []notify.Notice
	for _, minute := range []int64{1, 3, 2} {
		n := waiting("1")
		n.ID, n.Type, n.Timestamp, n.Plain = fmt.Sprint(minute), notify.Reminder, time.Unix(60*minute, 0), fmt.Sprint("At minute ", minute)
		batch = append(batch, n)
	}
	if err := newChannel(t, configFor(server)).SendBatch(t.Context(), batch); err != nil {
		t.Fatal(err)
	}
	if m := server.Await(1)[0]; strings.Count(m.Text, "call_1") != 1 || !strings.HasPrefix(m.Text, "At minute 3") {
		t.Errorf("got %s", m.Text)
	}
}
