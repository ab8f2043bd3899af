package notify_test

import (
	"context"
	"encoding/base64"
	"encoding/json"
	"errors"
	"io"
	"log/slog"
	"maps"
	"net/http"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	webhooks "github.com/standard-webhooks/standard-webhooks/libraries/go"

	"github.com/signoff-go/signoff"
	"github.com/signoff-go/signoff/ledger"
	"github.com/signoff-go/signoff/model/modeltest"
	"github.com/signoff-go/signoff/notify"
	"github.com/signoff-go/signoff/notify/webhook"
)

var secrets = []string{
	"whsec_" + base64.StdEncoding.EncodeToString([]byte("the first key of 24 bytes")),
	"whsec_" + base64.StdEncoding.EncodeToString([]byte("the second key of 24 bytes")),
}

type hook struct {
	Type, Text, URL string
	Data            struct {
		ID   string
		Args json.RawMessage
	}
	id, body string
	at       time.Time
}

// A scene is a ledger and a receiver, on a fake clock.
type scene struct {
	*testing.T
	runner signoff.Runner
	tool   *signoff.Tool
	groups map[string][]string
	// retryAfter is that header of every answer.
	retryAfter string

	mu  sync.Mutex
	got []hook
	log strings.Builder
	// answer gives the status for the nth request, from 1, or 0 to hang.
	answer func(n int) int
}

func inScene(t *testing.T, test func(*scene)) {
	synctest.Test(t, func(t *testing.T) {
		s := &scene{T: t, runner: signoff.Runner{Ledger: ledger.Memory(), App: "shop"}, answer: func(int) int { return http.StatusNoContent }}
		s.tool = signoff.NewRawTool("pay", "", nil, signoff.AlwaysAsk, func(context.Context, json.RawMessage) (string, error) { return "", signoff.ErrUnknownOutcome })
		test(s)
		time.Sleep(time.Second) // for the feed's poller to see that nobody waits
	})
}

func (s *scene) Write(p []byte) (int, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.log.Write(p)
}

func (s *scene) RoundTrip(r *http.Request) (*http.Response, error) {
	body, _ := io.ReadAll(r.Body)
	h := hook{id: r.Header.Get("webhook-id"), body: string(body), at: time.Now()}
	for _, secret := range secrets {
		verifier, _ := webhooks.NewWebhook(secret)
		if err := errors.Join(verifier.Verify(body, r.Header), json.Unmarshal(body, &h)); err != nil {
			s.Error(err)
		}
	}
	s.mu.Lock()
	s.got = append(s.got, h)
	status := s.answer(len(s.got))
	s.mu.Unlock()
	if status == 0 {
		<-r.Context().Done()
		return nil, r.Context().Err()
	}
	return &http.Response{StatusCode: status, Body: http.NoBody, Header: http.Header{"Location": {"/elsewhere"}, "Retry-After": {s.retryAfter}}}, nil
}

// webhook returns a channel to the scene's receiver.
func (s *scene) webhook() notify.Channel {
	channel, err := webhook.New(webhook.Config{URL: "https://hooks.example/key-in-path", Secrets: secrets, Transport: s})
	if err != nil {
		s.Fatal(err)
	}
	return channel
}

// notify starts a process's notifier, by default for the webhook, and returns what stops it.
func (s *scene) notify(routes ...notify.Route) (stop func()) {
	if routes == nil {
		routes = []notify.Route{{Channel: s.webhook()}}
	}
	n := notify.Notifier{
		Ledger: s.runner.Ledger, App: "shop", Routes: routes, Logger: slog.New(slog.NewTextHandler(s, nil)), InboxURL: "https://inbox.example/",
		GroupsOf: func(_ context.Context, name string) ([]string, error) { return s.groups[name], nil },
	}
	ctx, cancel := context.WithCancel(s.Context())
	var running sync.WaitGroup
	running.Go(func() {
		if err := n.Run(ctx); err != nil {
			s.Error(err)
		}
	})
	synctest.Wait()
	return func() { cancel(); running.Wait() }
}

func (s *scene) do(args string, req signoff.Request) *signoff.Run {
	s.Helper()
	agent := &signoff.Agent{Tools: []*signoff.Tool{s.tool}, Model: modeltest.Script(modeltest.Calls(modeltest.Call("pay", args)), modeltest.Say("done"))}
	run, err := s.runner.Do(s.Context(), agent, req)
	if err != nil {
		s.Fatal(err)
	}
	return run
}

func (s *scene) pause(args string) *signoff.Run { return s.do(args, signoff.Request{Prompt: "go"}) }

func (s *scene) heard(after time.Duration, types ...string) []hook {
	s.Helper()
	time.Sleep(after)
	s.mu.Lock()
	defer s.mu.Unlock()
	if !slices.EqualFunc(s.got, types, func(h hook, want string) bool { return h.Type == "call."+want }) {
		s.Fatalf("got %+v, want %q", s.got, types)
	}
	return s.got
}

func TestTellsWhenACallWaitsIsDecidedAndBecomesUnknown(t *testing.T) {
	t.Parallel()
	inScene(t, func(s *scene) {
		defer s.notify()()
		defer s.notify()() // a second process sends nothing twice
		s.tool.SecretArgs = []string{"pin"}
		run := s.pause(`{"order":9007199254740993,"pin":"hunter2"}`)
		call := run.Pending()[0]
		first := s.heard(time.Second, "waiting")[0]
		if first.URL != "https://inbox.example/calls/"+call.ID || !strings.HasSuffix(first.Text, first.URL) || first.Data.ID != call.ID ||
			string(first.Data.Args) != `{"order":9007199254740993,"pin":"[secret]"}` || strings.Contains(first.body, "hunter2") {
			s.Errorf("got %s", first.body)
		}
		s.do("", signoff.Request{Run: run, Decisions: []signoff.Decision{call.Approve().As("ann")}})
		if got := s.heard(time.Minute, "waiting", "decided", "unknown"); !strings.HasPrefix(got[1].Text, "`ann` approved `pay") {
			s.Errorf("got %s", got[1].Text)
		}
	})
}

func TestTellsWhoCanceledAWaitingCall(t *testing.T) {
	t.Parallel()
	inScene(t, func(s *scene) {
		defer s.notify()()
		run := s.pause("{}")
		s.heard(time.Second, "waiting")
		if err := s.runner.Ledger.Cancel(s.Context(), run.ID(), "cal"); err != nil {
			s.Fatal(err)
		}
		got := s.heard(time.Minute, "waiting", "canceled")[1]
		if got.Data.ID != run.Pending()[0].ID || !strings.Contains(got.body, `"canceled_by":"cal"`) {
			s.Errorf("got %s", got.body)
		}
	})
}

func TestTellsNothingOfOtherAppsOrOfCallsThatNobodyWaitsFor(t *testing.T) {
	t.Parallel()
	inScene(t, func(s *scene) {
		defer s.notify()()
		s.runner.App = "other"
		s.pause("{}")
		s.runner.App, s.tool = "shop", signoff.NewRawTool("pay", "", nil, signoff.NeverAsk, func(context.Context, json.RawMessage) (string, error) { return "ok", nil })
		s.pause("{}")
		s.heard(time.Minute)
	})
}

func TestModelTextIsInertInChat(t *testing.T) {
	t.Parallel()
	inScene(t, func(s *scene) {
		defer s.notify()()
		s.pause("{\n" + `"a":"` + "`" + ` <!channel> @here [x](https://evil.example) www.evil.example &lt;"}`)
		text, _, _ := strings.Cut(s.heard(time.Second, "waiting")[0].Text, "\nhttps://inbox.example")
		if strings.ContainsAny(text, "<&@\n") || strings.Count(text, "`") != 2 || strings.Contains(text, "://") || strings.Contains(text, "www.") {
			s.Errorf("got %s", text)
		}
	})
}

func TestRetriesUnderOneIDAcrossRestarts(t *testing.T) {
	t.Parallel()
	inScene(t, func(s *scene) {
		s.answer = func(n int) int { return []int{500, 307, 0, 200, 200}[n-1] }
		stop := s.notify()
		run := s.pause("{}")
		got := s.heard(12*time.Second, "waiting", "waiting", "waiting")
		if wait := got[1].at.Sub(got[0].at); wait >= 10*time.Second || got[2].id != got[0].id || got[2].body != got[0].body {
			s.Errorf("after %v came %+v", wait, got)
		}
		stop()
		if err := run.Decide(s.Context(), run.Pending()[0].Reject("")); err != nil { // while nothing is up
			s.Fatal(err)
		}
		time.Sleep(time.Hour)
		defer s.notify()()
		if got = s.heard(time.Hour, "waiting", "waiting", "waiting", "waiting", "decided"); got[3].id != got[0].id {
			s.Errorf("the id changed from %s to %s", got[0].id, got[3].id)
		}
		if log := s.log.String(); !strings.Contains(log, "it answered 307") || strings.Contains(log, "key-in-path") {
			s.Errorf("the log is %s", log)
		}
	})
}

func TestADeadReceiverDelaysNoRunAndIsGivenUp(t *testing.T) {
	t.Parallel()
	inScene(t, func(s *scene) {
		s.answer = func(int) int { return 0 }
		stop, began := s.notify(), time.Now()
		run := s.pause("{}")
		synctest.Wait()
		if s.do("", signoff.Request{Run: run, Decisions: []signoff.Decision{run.Pending()[0].Reject("")}}).Status() != ledger.StatusDone || time.Since(began) != 0 {
			s.Errorf("the run took %v", time.Since(began))
		}
		time.Sleep(time.Minute)
		stop()
		time.Sleep(73 * time.Hour)
		sent := len(s.got)
		stop = s.notify()
		time.Sleep(time.Minute)
		stop()
		if log := s.log.String(); len(s.got) != sent || strings.Count(log, "given up") != 2 || strings.Contains(log, "key-in-path") {
			s.Errorf("%d more were sent, and the log is %s", len(s.got)-sent, log)
		}
	})
}

func TestANewEndpointHearsOfWhatWaitsAndGoneEndsIt(t *testing.T) {
	t.Parallel()
	inScene(t, func(s *scene) {
		s.answer = func(int) int { return http.StatusGone }
		old := s.pause("{}")
		s.do("", signoff.Request{Run: old, Decisions: []signoff.Decision{old.Pending()[0].Reject("")}})
		s.pause("{}")
		defer s.notify()()
		s.heard(time.Second, "waiting")
		s.pause("{}")
		s.heard(time.Minute, "waiting")
	})
}

func TestAHangingNoticeHoldsUpNoOtherAndTextIsNeverNewerThanItsEvent(t *testing.T) {
	t.Parallel()
	inScene(t, func(s *scene) {
		s.answer = func(n int) int { return map[int]int{1: 0, 2: 500, 3: 200, 4: 200, 5: 200}[min(n, 5)] }
		stop := s.notify()
		s.pause(`{"a":1}`)
		s.heard(time.Second, "waiting")
		s.pause(`{"a":2}`)
		s.heard(9*time.Second, "waiting", "waiting", "waiting")
		s.heard(time.Minute, "waiting", "waiting", "waiting", "waiting")
		stop()

		run := s.pause(`{"a":3}`)
		if err := run.Decide(s.Context(), run.Pending()[0].Edit(`{"a":9000}`)); err != nil {
			s.Fatal(err)
		}
		defer s.notify()()
		got := s.heard(time.Minute, "waiting", "waiting", "waiting", "waiting", "waiting", "decided")
		if strings.Contains(got[4].Text, "9000") || !strings.Contains(got[5].Text, "9000") {
			s.Errorf("got %q and %q", got[4].Text, got[5].Text)
		}
	})
}

func TestACallsNoticesKeepTheirOrderAcrossProcesses(t *testing.T) {
	t.Parallel()
	inScene(t, func(s *scene) {
		s.answer = func(n int) int { return map[int]int{1: 0, 2: 200}[min(n, 2)] }
		defer s.notify()()
		run := s.pause("{}")
		s.heard(time.Second, "waiting") // which hangs
		defer s.notify()()
		if err := run.Decide(s.Context(), run.Pending()[0].Reject("")); err != nil {
			s.Fatal(err)
		}
		s.heard(10*time.Second, "waiting")
		s.heard(time.Minute, "waiting", "decided", "waiting")
	})
}

func TestABacklogKeepsEachCallsOrder(t *testing.T) {
	t.Parallel()
	inScene(t, func(s *scene) {
		s.notify()()
		const calls = 200
		for range calls {
			run := s.pause("{}")
			if err := run.Decide(s.Context(), run.Pending()[0].Reject("")); err != nil {
				s.Fatal(err)
			}
		}
		stop := s.notify()
		time.Sleep(time.Minute)
		stop()
		last := map[string]string{}
		for _, h := range s.got {
			last[h.Data.ID] = h.Type
		}
		if len(s.got) != 2*calls || slices.Contains(slices.Collect(maps.Values(last)), "call.waiting") {
			s.Errorf("%d were sent, and some call's were out of order or missing", len(s.got))
		}
	})
}

func TestPruningDropsOnlyWhatIsTooOldToSend(t *testing.T) {
	t.Parallel()
	inScene(t, func(s *scene) {
		s.answer = func(int) int { return http.StatusBadGateway }
		stop := s.notify()
		s.pause("{}") // which waits on, and so keeps its notice
		run := s.pause("{}")
		time.Sleep(time.Second)
		stop() // and the endpoint is never heard of again
		if err := run.Decide(s.Context(), run.Pending()[0].Reject("")); err != nil {
			s.Fatal(err)
		}
		for _, want := range []int{0, 1, 0} {
			time.Sleep(48 * time.Hour)
			if n, err := notify.Prune(s.Context(), s.runner.Ledger, "another app"); n != 0 || err != nil {
				s.Errorf("another app's pruning dropped %d: %v", n, err)
			}
			if n, err := notify.Prune(s.Context(), s.runner.Ledger, s.runner.App); n != want || err != nil {
				s.Errorf("dropped %d, want %d: %v", n, want, err)
			}
		}
	})
}

func TestLongArgumentsAreLeftToTheCard(t *testing.T) {
	t.Parallel()
	inScene(t, func(s *scene) {
		defer s.notify()()
		s.pause(`{"memo":"` + strings.Repeat("x", 17000) + `"}`)
		if got := s.heard(time.Second, "waiting")[0]; got.Data.Args != nil || !strings.Contains(got.Text, `pay {"memo":"xxx`) {
			s.Errorf("got %.500s", got.body)
		}
	})
}
