package email_test

import (
	"context"
	"encoding/base64"
	"fmt"
	"log/slog"
	"net"
	"net/textproto"
	"regexp"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/signoff-go/signoff/notify"
	"github.com/signoff-go/signoff/notify/email"
)

// A standIn is an SMTP server that fails on cue, as a real one cannot be made to.
type standIn struct {
	*testing.T
	config email.Config
	log    strings.Builder

	mu sync.Mutex
	// answers holds replies by the start of a command. The key for the end of a mail is ". " and its recipient.
	answers map[string]string
	// taken has the recipient and the calls of each mail.
	taken []string
}

func newStandIn(t *testing.T, to ...string) *standIn {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = listener.Close() })
	s := &standIn{T: t}
	s.config = email.Config{Server: listener.Addr().String(), From: "signoff@example.com", To: to, Logger: slog.New(slog.NewTextHandler(&s.log, nil))}
	go func() {
		for conn, err := listener.Accept(); err == nil; conn, err = listener.Accept() {
			s.serve(textproto.NewConn(conn))
		}
	}()
	return s
}

func (s *standIn) serve(conn *textproto.Conn) {
	defer conn.Close()
	_ = conn.PrintfLine("220 hello")
	var to string
	for line, err := conn.ReadLine(); err == nil; line, err = conn.ReadLine() {
		reply := "250 ok"
		switch verb, _, _ := strings.Cut(line, " "); verb {
		case "EHLO":
			reply = "250-hello\r\n250 AUTH PLAIN"
		case "QUIT":
			reply = "221 bye"
		case "RCPT":
			to, _, _ = strings.Cut(strings.TrimPrefix(line, "RCPT TO:<"), "@")
		case "DATA":
			_ = conn.PrintfLine("354 go on")
			body, _ := conn.ReadDotBytes()
			line = ". " + to
			if s.answerTo(line, "") == "" {
				s.mu.Lock()
				s.taken = append(s.taken, fmt.Sprintf("%s%s", to, regexp.MustCompile(`call_\w+`).FindAll(body, -1)))
				s.mu.Unlock()
			}
		}
		if reply = s.answerTo(line, reply); reply != silence {
			_ = conn.PrintfLine("%s", reply)
		}
	}
}

const silence = "silence"

func (s *standIn) answerTo(line, usual string) string {
	s.mu.Lock()
	defer s.mu.Unlock()
	for start, answer := range s.answers {
		if strings.HasPrefix(line, start) {
			return answer
		}
	}
	return usual
}

type answers = map[string]string

// try sends a batch, and checks whether it is to be tried again, and what mail the server took.
func (s *standIn) try(channel *email.Channel, given answers, wantRetry bool, wantTaken string, batch ...notify.Notice) {
	s.Helper()
	s.mu.Lock()
	s.answers, s.taken = given, nil
	s.mu.Unlock()
	err := channel.SendBatch(s.Context(), batch)
	s.mu.Lock()
	defer s.mu.Unlock()
	if got := strings.Join(s.taken, " "); (err != nil) != wantRetry || got != wantTaken {
		s.Fatalf("got %q and %v; want %q, and a retry: %t", got, err, wantTaken, wantRetry)
	}
}

const retry, done = true, false

var three = []string{"ann@example.com", "bob@example.com", "cy@example.com"}

func TestARefusedRecipientIsLoggedAndHoldsUpNobody(t *testing.T) {
	t.Parallel()
	s := newStandIn(t, three...)
	channel := newChannel(t, s.config)
	s.try(channel, answers{"RCPT TO:<ann": "550 no such user"}, done, "bob[call_1] cy[call_1]", waiting("1"))
	if log := s.log.String(); !strings.Contains(log, "ann@example.com (550 no such user)") {
		t.Errorf("the log is %s", log)
	}
	if err := channel.Send(t.Context(), notify.TestNotice("")); !strings.Contains(fmt.Sprint(err), "ann@example.com") {
		t.Errorf("a test notice got %v", err)
	}
}

func TestARetryGoesOnlyToThoseWhoLackIt(t *testing.T) {
	t.Parallel()
	for _, deferral := range []answers{{"RCPT TO:<bob": "451 later"}, {". bob": "550 over the day's quota"}} {
		s := newStandIn(t, three...)
		channel := newChannel(t, s.config)
		s.try(channel, deferral, retry, "ann[call_1] cy[call_1]", waiting("1"))
		s.try(channel, deferral, retry, "ann[call_2] cy[call_2]", waiting("1"), waiting("2"))
		s.try(channel, nil, done, "bob[call_1 call_2]", waiting("1"), waiting("2"))
	}
}

func TestARecipientIsPutOffForAnHourAtMost(t *testing.T) {
	t.Parallel()
	s := newStandIn(t, three...)
	channel, full := newChannel(t, s.config), answers{"RCPT TO:<bob": "452 the mailbox is full"}
	s.try(channel, full, retry, "ann[call_1] cy[call_1]", waiting("1"))
	channel.Age(59 * time.Minute)
	s.try(channel, full, retry, "", waiting("1"))
	channel.Age(2 * time.Minute)
	s.try(channel, full, done, "", waiting("1"))
	s.try(channel, nil, done, "ann[call_2] bob[call_2] cy[call_2]", waiting("2"))
	s.try(channel, full, retry, "ann[call_3] cy[call_3]", waiting("3")) // a new hour begins
}

func TestAFaultOfTheServerLosesNoMail(t *testing.T) {
	t.Parallel()
	s := newStandIn(t, three...)
	channel := newChannel(t, s.config)
	for _, fault := range []answers{{"MAIL": "553 not your address"}, {"RCPT": "554 relaying denied"}, {"RCPT": "450 later"}} {
		s.try(channel, fault, retry, "", waiting("1"))
		channel.Age(24 * time.Hour)
		s.try(channel, fault, retry, "", waiting("1"))
	}
	s.try(channel, answers{"RCPT TO:<bob": "421 shutting down"}, retry, "ann[call_1]", waiting("1"))
	s.try(channel, nil, done, "bob[call_1] cy[call_1]", waiting("1"))
}

func TestAnEchoedPasswordIsRedacted(t *testing.T) {
	t.Parallel()
	s := newStandIn(t, three...)
	s.config.Username, s.config.Password = "ann", `hunter"2`
	encode := func(text string) string { return base64.StdEncoding.EncodeToString([]byte(text)) }
	s.answers = answers{"AUTH": "535 " + encode("\x00ann\x00"+`hunter"2`) + ` hunter"2 ` + encode(`hunter"2`) + " \x1b[2J"}
	const want = `the server refused the username or the password (535 [redacted] [redacted] [redacted] \u001b[2J)`
	if err := newChannel(t, s.config).Check(t.Context()); fmt.Sprint(err) != want {
		t.Errorf("got %v", err)
	}
}

func TestASilentServerIsLeftWhenTheContextEnds(t *testing.T) {
	t.Parallel()
	s := newStandIn(t, three...)
	s.answers = answers{"RCPT": silence}
	ctx, cancel := context.WithTimeout(t.Context(), 100*time.Millisecond)
	defer cancel()
	if err := newChannel(t, s.config).Send(ctx, waiting("1")); !strings.Contains(fmt.Sprint(err), "did not answer in time") {
		t.Errorf("got %v", err)
	}
}

func TestNobodyToMailIsSaid(t *testing.T) {
	t.Parallel()
	s := newStandIn(t)
	s.config.Approvers = listing(email.Approver{Name: "ann"})
	channel := newChannel(t, s.config)
	s.try(channel, nil, done, "", waiting("1"))
	s.try(channel, nil, done, "", waiting("2", "group:finanse"))
	if !strings.Contains(s.log.String(), "no approver is in a group that it names") {
		t.Errorf("the log is %s", &s.log)
	}
	err := channel.Send(t.Context(), notify.TestNotice(""))
	if !strings.Contains(s.log.String(), "has an e-mail address") || !strings.Contains(s.log.String(), "call=call_1") || fmt.Sprint(err) != "no approver has an e-mail address" {
		t.Errorf("got %v, and the log %s", err, &s.log)
	}
}
