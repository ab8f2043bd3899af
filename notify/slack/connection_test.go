package slack_test

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"time"

	"github.com/signoff-go/signoff/internal/testkit/fakeslack"
	"github.com/signoff-go/signoff/ledger"
	"github.com/signoff-go/signoff/notify"
)

func badSignatures(s *scene) {
	withNoSecret, _ := s.channel(fakeslack.Channel)
	s.bySignedRequests()
	s.start()
	call, m := s.ask(`{}`)
	body, now := fakeslack.Form(s.slack.ClickPayload(ann, m, "Approve")), time.Now()
	redated := fakeslack.Sign(fakeslack.SigningSecret, now.Add(-time.Hour), body)
	redated.Set("X-Slack-Request-Timestamp", fmt.Sprint(now.Unix()))
	for name, header := range map[string]http.Header{
		"none":           {},
		"another secret": fakeslack.Sign("guess", now, body),
		"another body":   fakeslack.Sign(fakeslack.SigningSecret, now, strings.ReplaceAll(body, ann, eve)),
		"too old":        fakeslack.Sign(fakeslack.SigningSecret, now.Add(-301*time.Second), body),
		"too new":        fakeslack.Sign(fakeslack.SigningSecret, now.Add(302*time.Second), body),
		"redated":        redated,
	} {
		if status := s.slack.Post(body, header); status != http.StatusUnauthorized {
			s.Errorf("%s: got %d", name, status)
		}
	}
	for want, body := range map[int]string{http.StatusUnauthorized: body, http.StatusRequestEntityTooLarge: strings.Repeat("x", 1<<20+1)} {
		req, answer := httptest.NewRequest(http.MethodPost, "/", strings.NewReader(body)), httptest.NewRecorder()
		req.Header = fakeslack.Sign("", now, body)
		if withNoSecret.ServeHTTP(answer, req); answer.Code != want {
			s.Errorf("got %d, want %d", answer.Code, want)
		}
	}
	s.want(call, ledger.Pending, 0)
	s.slack.Post(body, fakeslack.Sign(fakeslack.SigningSecret, now.Add(-299*time.Second), body))
	s.want(call, ledger.Approved, 1)
}

func lostSockets(s *scene) {
	s.start()
	for _, loss := range []struct {
		cause  func()
		within time.Duration
	}{
		{s.slack.DropSockets, time.Millisecond},
		{func() { s.slack.Disconnect("refresh_requested") }, time.Millisecond},
		{s.slack.SilenceSockets, 21 * time.Second},
	} {
		call, m := s.ask(fmt.Sprintf(`{"n":%d}`, time.Now().Unix()))
		time.Sleep(time.Minute)
		loss.cause()
		time.Sleep(loss.within)
		s.click(ann, m, "Approve")
		s.want(call, ledger.Approved, 1)
	}
	s.has(s.logged(), "the socket is dead")
	if opened := s.timesOf("apps.connections.open"); len(opened) != 4 || s.slack.Sockets() != 1 {
		s.Errorf("it has %d sockets, and opened some at %v", s.slack.Sockets(), opened)
	}
}

func (s *scene) timesOf(method string) (times []time.Time) {
	for _, r := range s.slack.Requests() {
		if r.Method == method {
			times = append(times, r.At)
		}
	}
	return times
}

func answering(body string) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) { _, _ = io.WriteString(w, body) }
}

func slowDown(w http.ResponseWriter, _ *http.Request) {
	w.Header().Set("Retry-After", "90")
	w.WriteHeader(http.StatusTooManyRequests)
}

func socketThatCannotOpen(s *scene) {
	const open = "apps.connections.open"
	for range 3 {
		// The stand-in speaks no TLS, so this address fails.
		s.slack.Upset(open, answering(`{"ok":true,"url":"wss://slack.test/link?ticket=`+fakeslack.Ticket+`"}`))
	}
	s.slack.Upset(open, slowDown)
	s.start()
	time.Sleep(5 * time.Minute)
	at := s.timesOf(open)
	if len(at) != 5 || at[3].Sub(at[2]) < 4*time.Second || at[4].Sub(at[3]) < 90*time.Second || s.slack.Sockets() != 1 {
		s.Errorf("it tried at %v", at)
	}
	s.has(s.logged(), "cannot open the socket")
}

func upsets(s *scene) {
	const post = "chat.postMessage"
	s.slack.Upset(post, slowDown)
	s.slack.Upset(post, answering(`{"ok":false,"error":"fatal_error"}`))
	s.slack.Upset(post, answering(`<html>`))
	s.slack.Upset("chat.update", answering(`{"ok":false,"error":"ratelimited"}`))
	s.start()
	run, err := s.runner.Run(s.Context(), s.agent(`{}`), "go")
	s.ok(err)
	time.Sleep(5 * time.Minute)
	s.ok(s.runner.Ledger.Decide(s.Context(), run.Pending()[0].Reject("").As("cat")))
	time.Sleep(time.Minute)
	s.has(s.latest().Text(), "Rejected by: cat")
	if at := s.timesOf(post); len(at) != 4 || at[1].Sub(at[0]) < 90*time.Second || len(s.slack.Messages()) != 1 {
		s.Errorf("it posted at %v", at)
	}
	s.has(s.logged(), "429", "fatal_error", "not Slack's JSON", "ratelimited")
}

func checking(s *scene) {
	check := func(id string) string {
		_, channel := s.channel(id)
		return fmt.Sprint(channel.Check(s.Context()))
	}
	for id, want := range map[string]string{
		fakeslack.Channel: "<nil>", fakeslack.PrivateChannel: "<nil>", ann: "<nil>",
		fakeslack.UnjoinedChannel: "invite the app", fakeslack.ArchivedChannel: "archived", "C0TYPO": "check the channel's id", "U0TYPO": "check the member's id",
	} {
		s.has(check(id), want)
	}
	if len(s.slack.Messages()) > 0 {
		s.Error("a check posted")
	}
	_, channel := s.channel(fakeslack.Channel)
	s.ok(channel.Send(s.Context(), notify.TestNotice("https://inbox.example")))
	s.has(s.latest().Text(), "This is a test")
	s.wantButtons(s.latest(), "Open")

	s.slack.Scopes = []string{"chat:write", "users:read"}
	s.has(check(fakeslack.Channel), "lacks users:read.email")
	s.config.BotToken, s.config.AppToken = "xoxb-hunter2", "xapp-hunter2"
	s.has(check(fakeslack.Channel), "the bot token is wrong", "the app token is wrong")
	s.lacks(check(fakeslack.Channel), "hunter2")
}
