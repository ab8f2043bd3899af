package chat_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"iter"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/signoff-go/signoff"
	"github.com/signoff-go/signoff/chat"
	"github.com/signoff-go/signoff/ledger"
	"github.com/signoff-go/signoff/model"
	"github.com/signoff-go/signoff/model/modeltest"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// A site is a handler under the test's own clock. Its fields can be changed until its first request.
type site struct {
	*testing.T
	runner  *signoff.Runner
	agent   *signoff.Agent
	config  chat.Config
	handler func() *chat.Handler
	// pay is the refund's work, and paid the sum of those that it has let through.
	pay  func(context.Context) error
	paid atomic.Int64
	sent int
}

func onSite(t *testing.T, test func(*site)) {
	t.Helper()
	synctest.Test(t, func(t *testing.T) {
		s := &site{T: t, runner: &signoff.Runner{Ledger: ledger.Memory(), Logger: slog.New(slog.DiscardHandler)}}
		s.pay = func(context.Context) error { return nil }
		s.agent = newAgent(clerk{}, func(ctx context.Context, r refund) error {
			err := s.pay(ctx)
			if err == nil {
				s.paid.Add(r.Amount)
			}
			return err
		})
		s.config = chat.Config{URL: "https://shop.example/api", Agents: []*signoff.Agent{s.agent}, Authorize: whoIs}
		s.handler = sync.OnceValue(func() *chat.Handler { return must(chat.New(s.runner, s.config)) })
		test(s)
		_ = s.handler().Shutdown(context.Background())
		time.Sleep(time.Minute) // for the ledger to stop polling
	})
}

// An exchange is a request that may still be open.
type exchange struct {
	*httptest.ResponseRecorder
	hangUp func()
	done   chan struct{}
}

func (s *site) open(user, route, body string, headers ...string) *exchange {
	method, path, _ := strings.Cut(route, " ")
	ctx, cancel := context.WithCancel(s.Context())
	r := httptest.NewRequestWithContext(ctx, method, "https://shop.example/api"+path, io.MultiReader(strings.NewReader(body)))
	r.Header.Set("User", user)
	for ; len(headers) > 0; headers = headers[2:] {
		r.Header.Set(headers[0], headers[1])
	}
	e := &exchange{httptest.NewRecorder(), cancel, make(chan struct{})}
	go func() {
		defer close(e.done)
		s.handler().ServeHTTP(e, r)
	}()
	synctest.Wait()
	return e
}

// ends waits for the answer, and checks its status and that it has each text or, after a "!", lacks it.
func (s *site) ends(e *exchange, status int, texts ...string) string {
	s.Helper()
	select {
	case <-e.done:
	case <-time.After(time.Minute):
		e.hangUp()
		<-e.done
		s.Fatalf("the request does not end: %s", e.Body)
	}
	if e.Code != status {
		s.Fatalf("got %d, want %d: %s", e.Code, status, e.Body)
	}
	for _, text := range append(texts, "!"+staffOnly) {
		text, unwanted := strings.CutPrefix(text, "!")
		if strings.Contains(e.Body.String(), text) == unwanted {
			s.Errorf("having %q is %v: %s", text, unwanted, e.Body)
		}
	}
	return e.Body.String()
}

func (s *site) want(route, body string, status int, texts ...string) string {
	s.Helper()
	return s.ends(s.open("una", route, body), status, texts...)
}

const (
	post     = "POST /chat/shop"
	postAGUI = "POST /agui/shop"
	history  = "GET /chat/shop/c1"
	events   = "GET /chat/shop/c1/events"
)

func (s *site) messageTo(conversation, text string) string {
	s.sent++
	return fmt.Sprintf(`{"id":%q,"messages":[{"id":"m%d","role":"user","parts":[{"type":"text","text":%q}]}]}`, conversation, s.sent, text)
}

func (s *site) message(text string) string { return s.messageTo("c1", text) }

func approval(id string) string {
	return fmt.Sprintf(`{"id":"c1","messages":[{"role":"assistant","parts":[{"toolCallId":"x","state":"approval-responded","approval":{"id":%q,"approved":true}}]}]}`, id)
}

func resume(id, payload string) string {
	return fmt.Sprintf(`{"threadId":"c1","resume":[{"interruptId":%q,"status":"resolved","payload":%s}]}`, id, payload)
}

// question returns the id of the open confirmation.
func (s *site) question() string {
	s.Helper()
	var h struct{ Interrupts []struct{ ID string } }
	_ = json.Unmarshal([]byte(s.want("GET /agui/shop/c1", "", 200)), &h)
	if len(h.Interrupts) != 1 {
		s.Fatalf("the interrupts are %v", h.Interrupts)
	}
	return h.Interrupts[0].ID
}

func (s *site) call() ledger.Call {
	return must(s.runner.Ledger.Calls(s.Context(), ledger.Filter{Newest: true}))[0]
}

func (s *site) is(state ledger.State, paid int64) {
	s.Helper()
	if got := s.call().State; got != state || s.paid.Load() != paid {
		s.Errorf("the call is %s with %d paid, want %s with %d", got, s.paid.Load(), state, paid)
	}
}

func (s *site) staffDecide(d ledger.Decision) {
	s.Helper()
	d.By, d.Note = staffOnly, staffOnly
	if err := s.runner.Ledger.Decide(s.Context(), d); err != nil {
		s.Fatal(err)
	}
}

// work lets a worker do all that it can.
func (s *site) work() {
	ctx, cancel := context.WithTimeout(s.Context(), 10*time.Second)
	defer cancel()
	_ = s.runner.Work(ctx, signoff.WorkOptions{Agents: s.config.Agents})
}

func takesASecond(ctx context.Context) error {
	select {
	case <-time.After(time.Second):
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}

func TestAClosedTabInterruptsNoTool(t *testing.T) {
	onSite(t, func(s *site) {
		s.pay, s.runner.Grace = takesASecond, -1
		s.want(post, s.message("refund 20"), 200)
		s.open("una", post, approval(s.question())).hangUp()
		time.Sleep(time.Minute)
		s.is(ledger.Succeeded, 20)
		s.want(history, "", 200, "That is settled.")
	})
}

func TestAShutdownWaitsForToolsUntilItsContextEnds(t *testing.T) {
	for patience, want := range map[time.Duration]ledger.State{time.Hour: ledger.Succeeded, time.Millisecond: ledger.Unknown} {
		onSite(t, func(s *site) {
			s.pay = takesASecond
			s.want(post, s.message("refund 20"), 200)
			answer, idle := s.open("una", post, approval(s.question())), s.open("una", events, "")
			ctx, cancel := context.WithTimeout(s.Context(), patience)
			defer cancel()
			err := s.handler().Shutdown(ctx)
			if got := s.call().State; got != want || (err == nil) != (want == ledger.Succeeded) {
				s.Errorf("after %v the call is %s, with the error %v", patience, got, err)
			}
			s.ends(answer, 200, "the server is stopping", "!settled")
			s.ends(idle, 200)
			s.want(post, s.message("hello"), 503, "the server is stopping")
			s.want(history+"/stream", "", 503)
			if want == ledger.Succeeded {
				s.work()
				s.want(history, "", 200, "That is settled.")
			}
		})
	}
}

func TestTheRunnersStopHoldsToo(t *testing.T) {
	onSite(t, func(s *site) {
		stop := make(chan struct{})
		s.runner.Stop = stop
		answer := s.open("una", post, s.message("slow"))
		close(stop)
		s.ends(answer, 200, "the server is stopping")
	})
}

func TestAnOldAnswerDoesNotConfirmACallThatHasChanged(t *testing.T) {
	onSite(t, func(s *site) {
		price := signoff.Money("20")
		s.runner.Prices = func(context.Context, signoff.Call) (signoff.Money, error) { return price, nil }
		s.want(post, s.message("refund 20"), 200, `"cost":"20.00"`)
		old := s.question()
		price = "45"
		s.want(post, approval(old), 200, `"cost":"45.00"`, "tool-approval-request")
		s.want(post, approval(old), 200, `"cost":"45.00"`, "tool-approval-request")
		s.is(ledger.Pending, 0)
		s.want(post, approval(s.question()), 200, "paid 20")
	})
}

func TestAUserCanNeitherApproveNorResolve(t *testing.T) {
	onSite(t, func(s *site) {
		s.pay = func(context.Context) error { return fmt.Errorf("%s: %w", staffOnly, signoff.ErrUnknownOutcome) }
		s.want(post, s.message("refund 70"), 200, `"status":"waiting"`, "!approval")
		for _, state := range []ledger.State{ledger.Pending, ledger.Unknown} {
			for _, payload := range []string{`{"approved":true}`, `{"approved":false}`} {
				s.want(postAGUI, resume(chat.ConfirmationID(s.call()), payload), 200, `"type":"success"`)
				s.is(state, 0)
			}
			if state == ledger.Pending {
				s.staffDecide(s.call().Approve())
				s.work()
			}
		}
		s.want("POST /chat/shop/c1/calls/"+s.call().ID+"/withdraw", "", 409)
	})
}

func TestAProgramCannotConfirm(t *testing.T) {
	onSite(t, func(s *site) {
		s.config.Authorize = func(*http.Request) (chat.User, error) { return chat.User{Name: "bot", Program: true}, nil }
		s.want(post, s.message("refund 20"), 200, `"status":"waiting"`, "!approval")
		s.want(post, approval(chat.ConfirmationID(s.call())), 200)
		s.is(ledger.Pending, 0)
	})
}

func TestAProgramsOwnerConfirmsOutsideTheChat(t *testing.T) {
	onSite(t, func(s *site) {
		s.config.Authorize = func(*http.Request) (chat.User, error) {
			return chat.User{Name: "bot", Program: true, Owner: "ann"}, nil
		}
		s.want(post, s.message("refund 20"), 200, `"status":"waiting"`, "!approval")
		s.want(post, approval(chat.ConfirmationID(s.call())), 200)
		s.is(ledger.Pending, 0)
		if confirmer := s.call().Confirmer; confirmer != "ann" {
			t.Errorf("the call waits for %q", confirmer)
		}
	})
}

func TestAnExpiredConfirmationRunsNothing(t *testing.T) {
	onSite(t, func(s *site) {
		s.agent.Tools[0].Expires = time.Hour
		s.want(post, s.message("refund 20"), 200, "expiresAt")
		id := s.question()
		time.Sleep(2 * time.Hour)
		s.want(postAGUI, resume(id, `{"approved":true}`), 200, "RUN_ERROR", "expired")
		s.want(post, approval(id), 200, "not decided in time")
		s.work()
		s.is(ledger.Expired, 0)
	})
}

func TestEndingsTellNothingThatIsForStaff(t *testing.T) {
	for want, end := range map[string]func(*site){
		"rejected": func(s *site) { s.staffDecide(s.call().Reject(staffOnly)) },
		"failed":   func(s *site) { s.staffDecide(s.call().Approve()) },
		"canceled": func(s *site) { _ = s.runner.Ledger.Cancel(s.Context(), s.call().Run, staffOnly) },
	} {
		onSite(t, func(s *site) {
			s.pay = func(context.Context) error { return errors.New(staffOnly) }
			s.runner.Budgets = []signoff.Budget{{Name: staffOnly, Limit: "1000"}}
			s.want(post, s.message("refund 70"), 200)
			idle := s.open("una", events, "")
			end(s)
			s.work()
			idle.hangUp()
			s.ends(idle, 200, "output-error")
			s.want("GET /agui/shop/c1", "", 200, `"status":"`+want+`"`)
		})
	}
}

func TestSecretsStayOutOfLiveTextAndSurviveAnEdit(t *testing.T) {
	onSite(t, func(s *site) {
		s.config.AllowEdits = true
		s.agent.Tools[0].SecretArgs = []string{"pin"}
		s.agent.Model = pausing{modeltest.Func(func(_ context.Context, req model.Request) (model.Reply, error) {
			turn := modeltest.Say("Your pin is zq4711 indeed.")
			if len(req.Messages) == 1 {
				turn.Parts = append(turn.Parts, model.Part{Call: new(modeltest.Call("refund", `{"amount":20,"pin":"zq4711"}`))})
			}
			return model.Reply{Message: turn}, nil
		})}
		first := s.message("Use zq4711.")
		s.want(post, first, 200, "Your pin is [secret] indeed.", "!zq4711")
		s.want(post, strings.Replace(first, "zq4711", "[secret]", 1), 200, "tool-approval-request") // as a reloaded page sends it again
		s.want(postAGUI, resume(s.question(), `{"approved":true,"editedArgs":{"amount":5,"pin":"[secret]","zq4711":1}}`), 422, "[secret]", "!zq4711")
		s.want(postAGUI, resume(s.question(), `{"approved":true,"editedArgs":{"amount":15,"pin":"[secret]"}}`), 200, "paid 15[secret]", "!zq4711")
		if got := s.call().Result; got != "paid 15zq4711" {
			s.Errorf("the tool returned %q", got)
		}
		s.want(post, s.message("Again?"), 200, "[secret]", "!zq4711")
		s.want(history, "", 200, "!zq4711")
	})
}

func TestASecretStaysOutOfTheTextThatFollowsAnOutcome(t *testing.T) {
	onSite(t, func(s *site) {
		s.agent.Tools[0].SecretArgs = []string{"pin"}
		s.agent.Model = pausing{modeltest.Func(func(ctx context.Context, req model.Request) (model.Reply, error) {
			answer, err := reply(ctx, req)
			if answer.Message.Text() == "There is news." {
				answer.Message.Parts = []model.Part{{Text: "Now with zq4711 too."}, {Call: new(modeltest.Call("refund", `{"amount":5,"pin":"zq4711"}`))}}
			}
			return answer, err
		})}
		s.want(post, s.message("refund 20"), 200)
		s.want(post, s.message("hello"), 200)
		s.want(post, approval(s.question()), 200, "Now with [secret] too.", "!zq4711")
	})
}

func TestASecretOfAToolThatIsFoundInMidRunStaysOutOfLiveText(t *testing.T) {
	onSite(t, func(s *site) {
		secret := *s.agent.Tools[0]
		secret.Name, secret.SecretArgs = "found", []string{"pin"}
		s.agent.Toolsets = []signoff.Toolset{signoff.ToolsetFunc(func(_ context.Context, scope signoff.Scope) ([]*signoff.Tool, error) {
			if len(scope.Messages) < 3 {
				return nil, nil
			}
			return []*signoff.Tool{&secret}, nil
		})}
		s.agent.Model = pausing{modeltest.Func(func(ctx context.Context, req model.Request) (model.Reply, error) {
			answer, err := reply(ctx, req)
			if len(req.Messages) == 3 {
				answer.Message.Parts = []model.Part{{Text: "Now with zq4711 too."}, {Call: new(modeltest.Call("found", `{"amount":5,"pin":"zq4711"}`))}}
			}
			return answer, err
		})}
		s.want(post, s.message("refund 20"), 200)
		s.want(post, approval(s.question()), 200, "Now with [secret] too.", "!zq4711")
	})
}

// pausing gives streams time to send each piece of text.
type pausing struct{ model.Model }

func (p pausing) Generate(ctx context.Context, req model.Request) iter.Seq2[model.Chunk, error] {
	return func(yield func(model.Chunk, error) bool) {
		for chunk, err := range p.Model.Generate(ctx, req) {
			time.Sleep(time.Second)
			if !yield(chunk, err) {
				return
			}
		}
	}
}

func TestTextComesAsItIsSpokenUnlessAGuardrailMustSeeItFirst(t *testing.T) {
	onSite(t, func(s *site) {
		s.agent.Model = pausing{s.agent.Model}
		s.want(post, s.message("hello"), 200, `"delta":"heard "`)
	})
	onSite(t, func(s *site) {
		s.agent.Model = pausing{s.agent.Model}
		s.agent.GuardOutput = func(context.Context, string) error { return errors.New(staffOnly) }
		s.agent.GuardInput = func(_ context.Context, m model.Message) error {
			return map[string]error{"rude": errors.New(staffOnly)}[m.Text()]
		}
		s.want(post, s.message("rude"), 422, "cannot take this message")
		s.want(post, s.message("hello"), 200, "could not answer", "!heard")
		s.want(history, "", 200, `"failed":true`, "!heard", "!rude")
	})
}

func TestSendingAMessageAgainRetriesItsFailedAnswer(t *testing.T) {
	onSite(t, func(s *site) {
		failure := errors.New(staffOnly)
		s.agent.Model = modeltest.Func(func(context.Context, model.Request) (model.Reply, error) {
			return model.Reply{Message: modeltest.Say("Here.")}, failure
		})
		hello := s.message("hello")
		s.want(post, hello, 200, "could not answer")
		failure = nil
		s.want(post, hello, 200, "Here.", "!could not")
	})
}

func TestAnAnswerThatAWorkerWillTryAgainIsNotUnderWay(t *testing.T) {
	onSite(t, func(s *site) {
		s.want(post, s.message("refund 70"), 200)
		s.agent.Model = modeltest.Func(func(context.Context, model.Request) (model.Reply, error) {
			return model.Reply{}, &model.Error{Status: 503, Message: staffOnly}
		})
		s.staffDecide(s.call().Approve())
		s.work()
		s.want(history, "", 200, `"working":false`, `"failed":true`)
		s.want(history+"/stream", "", 204)
	})
}

func TestACallThatJoinsAWaitingOneSaysSo(t *testing.T) {
	onSite(t, func(s *site) {
		s.want(post, s.message("refund 70"), 200)
		s.want(post, s.message("refund 70"), 200, "already asked for")
	})
}

func TestLimits(t *testing.T) {
	onSite(t, func(s *site) {
		s.config.MaxBody, s.config.MaxPostsPerMinute, s.config.MaxStreams, s.config.MaxStreamsPerUser = 200<<10, 3, 3, 2
		s.want(post, s.message(strings.Repeat("a", 201<<10)), 413, "only the newest message")
		s.want(post, s.message(strings.Repeat("a", 101<<10)), 422, "100 KiB")
		s.want(post, s.message("hello"), 200)
		s.want(post, s.message("hello"), 429, "within a minute")
		s.ends(s.open("eve", post, s.message("hello")), 200)
		time.Sleep(time.Minute)

		tab := s.open("una", events, "")
		s.open("una", events, "")
		s.want(events, "", 429, "close a tab")
		s.want(post, s.message("unheard"), 429, "close a tab")
		s.open("eve", events, "")
		s.ends(s.open("ida", events, ""), 503, "as many streams")
		tab.hangUp()
		s.ends(tab, 200)
		s.want(post, s.message("again"), 200, "again.", "!unheard")
	})
}

func TestBadRequestsAreRefusedClearly(t *testing.T) {
	withParts := func(parts string) string {
		return `{"id":"c1","message":{"id":"m","role":"user","parts":[` + parts + `]}}`
	}
	const png = `{"type":"file","mediaType":"image/png","url":"data:image/png;base64,YQ=="}`
	onSite(t, func(s *site) {
		for _, tt := range []struct {
			route, body string
			status      int
			text        string
		}{
			{post, "hello", 400, "not the JSON"},
			{post, "[]", 400, "it cannot be a JSON array"},
			{post, withParts(`{"type":"file","url":"data:;base64,YQ==","filename":"` + strings.Repeat("a", 1025) + `"}`), 422, "1024 bytes"},
			{post, "{}", 422, "no message"},
			{post, s.messageTo("a/b", "hello"), 422, "conversation's id"},
			{post, s.message(" "), 422, "empty"},
			{post, `{"id":"c1","messages":[{"role":"user","parts":[{"type":"text","text":"a"}]}]}`, 422, "no id"},
			{post, `{"id":"c1","messages":[{"role":"system","parts":[{"type":"text","text":"a"}]}]}`, 422, "neither"},
			{post, withParts(`{"type":"file","mediaType":"image/png","url":"/a.png"}`), 422, "fetches no address"},
			{post, withParts(strings.Replace(png, "YQ==", "?", 1)), 422, "base64"},
			{post, withParts(strings.Replace(png, "image/png", "png", 1)), 422, "media type"},
			{post, withParts(strings.Repeat(png+",", 10) + png), 422, "10 files"},
			{postAGUI, resume("a", "{}"), 422, "approved"},
			{"POST /chat/other", s.message("hello"), 404, "no agent"},
		} {
			s.want(tt.route, tt.body, tt.status, tt.text)
		}
		s.ends(s.open("", post, s.message("hello")), 401)
		s.ends(s.open("rule", post, s.message("hello")), 403, "cannot name a user")
		s.ends(s.open("una", post, s.message("hello"), "Origin", "https://evil.example"), 403, "another site")
		s.ends(s.open("una", postAGUI, "{}", "Sec-Fetch-Site", "cross-site"), 403, "another site")
		if runs := must(s.runner.Ledger.Runs(s.Context(), ledger.Filter{})); len(runs) > 0 {
			s.Errorf("these were recorded: %v", runs)
		}

		s.want(post, withParts(strings.ReplaceAll(png, "image/png", "text/html")), 200)
		file := s.open("una", "GET /chat/shop/c1/files/1-1", "")
		if s.ends(file, 200); file.Header().Get("Content-Type") != "application/octet-stream" {
			s.Errorf("a user's page is served with %v", file.Header())
		}
	})
}

func TestAStreamEndsWhenItsUserIsSignedOut(t *testing.T) {
	onSite(t, func(s *site) {
		var signedOut atomic.Bool
		s.config.Authorize = func(r *http.Request) (chat.User, error) {
			if signedOut.Load() && r.Method == http.MethodGet {
				return chat.User{Name: "eve"}, nil
			}
			return whoIs(r)
		}
		busy, quiet := s.open("una", events, ""), s.open("una", "GET /chat/shop/c2/events", "")
		signedOut.Store(true)
		s.want(post, s.message("hello"), 200)
		s.ends(busy, 200, "!hello")
		s.ends(quiet, 200)
	})
}

func TestAnothersConversationReadsAsOneThatIsMissing(t *testing.T) {
	onSite(t, func(s *site) {
		evesView := func() (all string) {
			for _, path := range []string{"", "/c1", "/c1/stream", "/c1/files/1-1", "?after=c1"} {
				e := s.open("eve", "GET /chat/shop"+path, "")
				<-e.done
				all += fmt.Sprintln(e.Code, e.Header(), e.Body)
			}
			return all
		}
		missing := evesView()
		s.want(post, s.message("hello"), 200)
		present := evesView()
		id := chat.User{Name: "una", Data: map[string]string{"tenant": "acme"}}.ConversationID("shop", "c1")
		if err := s.runner.Ledger.PruneConversation(s.Context(), "", id); err != nil {
			s.Fatal(err)
		}
		if pruned := evesView(); present != missing || pruned != missing {
			s.Errorf("missing:\n%s\npresent:\n%s\npruned:\n%s", missing, present, pruned)
		}
		s.want(history, "", 410, "begin a new one")
	})
}

func TestAUserListsOnlyTheirOwnConversations(t *testing.T) {
	onSite(t, func(s *site) {
		s.config.MaxPostsPerMinute = 100
		for i := range 60 {
			s.want(post, s.messageTo(fmt.Sprint("c", i), "hello"), 200)
			elsewhere := signoff.Request{Conversation: fmt.Sprint("other", i), By: "una", Data: map[string]string{"tenant": "acme"}, Prompt: "hello"}
			must(s.runner.Do(s.Context(), s.agent, elsewhere))
		}
		s.want(post, s.messageTo("c0", "refund 70"), 200)
		s.ends(s.open("una bolt", post, s.messageTo("bolt", "hello")), 200)
		type list struct {
			Conversations []struct {
				ID      string
				Waiting int
			}
			Next string
		}
		var first, second list
		_ = json.Unmarshal([]byte(s.want("GET /chat/shop", "", 200, "!other", "!bolt")), &first)
		_ = json.Unmarshal([]byte(s.want("GET /chat/shop?after="+first.Next, "", 200, "!other")), &second)
		all := slices.Concat(first.Conversations, second.Conversations)
		if len(all) != 60 || fmt.Sprint(all[0], all[1], all[59]) != "{c0 1} {c59 0} {c1 0}" || second.Next != "" {
			s.Errorf("the list is %v", all)
		}
	})
}
