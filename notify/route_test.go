package notify_test

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/signoff-go/signoff"
	"github.com/signoff-go/signoff/ledger"
	"github.com/signoff-go/signoff/notify"
	"github.com/signoff-go/signoff/policy"
)

// A recorder is a channel that notes each notice's type and arguments.
type recorder struct {
	id   string
	mu   sync.Mutex
	got  []string
	down bool
}

func (r *recorder) ID() string { return r.id }

func (r *recorder) Send(_ context.Context, n notify.Notice) error {
	return r.note(strings.TrimPrefix(n.Type, "call.") + " " + string(n.Data.Args))
}

func (r *recorder) note(line string) error {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.down {
		return errors.New("it is down")
	}
	r.got = append(r.got, line)
	return nil
}

func (r *recorder) setDown(down bool) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.down = down
}

func (s *scene) recorded(r *recorder, want ...string) {
	s.Helper()
	r.mu.Lock()
	defer r.mu.Unlock()
	if !slices.Equal(slices.Sorted(slices.Values(r.got)), slices.Sorted(slices.Values(want))) {
		s.Errorf("%s got %q, want %q", r.id, r.got, want)
	}
}

func (s *scene) under(rules ...policy.Rule) {
	var err error
	if s.runner.Policy, err = policy.New(nil, rules...); err != nil {
		s.Fatal(err)
	}
}

func (s *scene) decide(run *signoff.Run, d signoff.Decision) {
	s.Helper()
	if err := run.Decide(s.Context(), d); err != nil {
		s.Fatal(err)
	}
}

func TestEachLimitOfARoute(t *testing.T) {
	t.Parallel()
	const small, large, huge = `{"n":1}`, `{"n":20}`, `{"n":300}`
	inScene(t, func(s *scene) {
		s.under(
			policy.Rule{Name: "large", Tools: []string{"pay"}, When: "args.n > 10", Then: policy.Ask, Approvers: []string{"group:finance"}},
			policy.Rule{Name: "huge", Tools: []string{"pay"}, When: "args.n > 100", Then: policy.Ask, Approvers: []string{"cfo"}},
		)
		s.groups = map[string][]string{"ann": {"finance"}}
		cover := ledger.Delegation{From: "cfo", To: "dee", Until: time.Now().Add(time.Hour)}
		if err := s.runner.Ledger.View(ledger.Scope{App: "shop", AllRuns: true}).Delegate(s.Context(), cover); err != nil {
			s.Fatal(err)
		}
		acme := map[string]string{"tenant": "acme"}
		cases := []struct {
			route notify.Route
			want  []string
		}{
			{notify.Route{Events: []string{notify.Decided}}, []string{"decided " + small}},
			{notify.Route{Events: []string{"decided"}}, []string{"decided " + small}},
			{notify.Route{Rules: []string{"large"}}, []string{"waiting " + large, "waiting " + huge}},
			{notify.Route{Rules: []string{"huge"}}, []string{"waiting " + huge}},
			{notify.Route{Approvers: []string{"group:finance"}}, []string{"waiting " + large, "waiting " + huge}},
			{notify.Route{Approvers: []string{"ann"}}, []string{"waiting " + large, "waiting " + huge}},
			{notify.Route{Approvers: []string{"dee"}}, []string{"waiting " + huge}},
			{notify.Route{Approvers: []string{"eve"}}, nil},
			{notify.Route{Data: acme}, []string{"waiting " + large}},
			{notify.Route{Data: acme, Rules: []string{"huge"}}, nil},
		}
		var routes []notify.Route
		both := &recorder{id: "a channel with two routes"}
		for i := range cases {
			cases[i].route.Channel = &recorder{id: fmt.Sprintf("%+v", cases[i].route)}
			routes = append(routes, cases[i].route)
		}
		defer s.notify(append(routes, notify.Route{Channel: both, Data: acme}, notify.Route{Channel: both, Rules: []string{"large"}})...)()

		run := s.pause(small)
		s.do(large, signoff.Request{Prompt: "go", Data: acme})
		s.pause(huge)
		time.Sleep(5 * time.Second)
		s.decide(run, run.Pending()[0].Reject(""))
		time.Sleep(5 * time.Second)
		for _, c := range cases {
			s.recorded(c.route.Channel.(*recorder), c.want...)
		}
		s.recorded(both, "waiting "+large, "waiting "+huge)
	})
}

func TestAQueueIsNotSentToAChannelThatIsNowAnotherTenants(t *testing.T) {
	t.Parallel()
	inScene(t, func(s *scene) {
		channel := &recorder{id: "room", down: true}
		stop := s.notify(notify.Route{Channel: channel})
		for _, tenant := range []string{"acme", "globex"} {
			s.do(`{"for":"`+tenant+`"}`, signoff.Request{Prompt: "go", Data: map[string]string{"tenant": tenant}})
		}
		time.Sleep(time.Minute)
		stop()
		channel.setDown(false)
		defer s.notify(notify.Route{Channel: channel, Data: map[string]string{"tenant": "acme"}})()
		time.Sleep(time.Hour)
		s.recorded(channel, `waiting {"for":"acme"}`)
	})
}

func TestTwoChannelsWithOneIDAreRefused(t *testing.T) {
	t.Parallel()
	inScene(t, func(s *scene) {
		acme, globex := &recorder{id: "mail"}, &recorder{id: "mail"}
		n := notify.Notifier{Ledger: s.runner.Ledger, App: "shop", Routes: []notify.Route{
			{Channel: acme, Data: map[string]string{"tenant": "acme"}}, {Channel: globex, Data: map[string]string{"tenant": "globex"}},
		}}
		s.do(`{"for":"globex"}`, signoff.Request{Prompt: "go", Data: map[string]string{"tenant": "globex"}})
		ctx, cancel := context.WithTimeout(s.Context(), time.Minute)
		defer cancel()
		if err := n.Run(ctx); !strings.Contains(fmt.Sprint(err), "route 2") {
			s.Errorf("got %v", err)
		}
		s.recorded(acme)
	})
}

func TestRemindersAndEscalationsReachTheirPeopleOnce(t *testing.T) {
	t.Parallel()
	inScene(t, func(s *scene) {
		s.under(policy.Rule{
			Tools: []string{"pay"}, Then: policy.Ask, Approvers: []string{"ann"},
			Remind: 2 * time.Minute, EscalateAfter: 3 * time.Minute, EscalateTo: []string{"chief"},
		})
		ann, chief := &recorder{id: "ann"}, &recorder{id: "chief"}
		routes := []notify.Route{{Channel: ann, Approvers: []string{"ann"}}, {Channel: chief, Approvers: []string{"chief"}}}
		defer s.notify(routes...)()
		defer s.notify(routes...)()
		s.pause("{}")
		time.Sleep(4 * time.Minute)
		s.recorded(ann, "waiting {}", "reminder {}", "escalated {}")
		s.recorded(chief, "escalated {}")
	})
}

func TestANoticeSaysWhoAsked(t *testing.T) {
	t.Parallel()
	inScene(t, func(s *scene) {
		defer s.notify()()
		s.do("{}", signoff.Request{Prompt: "go", By: "laptop", ByAgent: true, AgentOwner: "ann"})
		got := s.heard(time.Second, "waiting")[0]
		if !strings.Contains(got.Text, "`ann`") || !strings.Contains(got.body, `"requested_by":"laptop"`) {
			s.Errorf("got %s", got.body)
		}
	})
}

func TestABusyChannelGetsOneRequestUntilItsTime(t *testing.T) {
	t.Parallel()
	inScene(t, func(s *scene) {
		began := time.Now()
		s.retryAfter = "30"
		s.answer = func(int) int {
			if time.Since(began) < 30*time.Second {
				return http.StatusTooManyRequests
			}
			return http.StatusOK
		}
		defer s.notify()()
		for range 30 {
			s.pause("{}")
		}
		s.heard(29*time.Second, "waiting")
		got := s.heard(time.Minute, slices.Repeat([]string{"waiting"}, 31)...)
		if wait := got[1].at.Sub(got[0].at); wait < 30*time.Second || wait > 38*time.Second {
			s.Errorf("the second request came after %v", wait)
		}
	})
}

func TestACallThatStillWaitsIsNeverGivenUp(t *testing.T) {
	t.Parallel()
	inScene(t, func(s *scene) {
		channel := &recorder{id: "room", down: true}
		stop := s.notify(notify.Route{Channel: channel})
		s.pause("{}")
		time.Sleep(time.Minute)
		stop()
		time.Sleep(30 * 24 * time.Hour)
		channel.setDown(false)
		defer s.notify(notify.Route{Channel: channel})()
		time.Sleep(time.Minute)
		s.recorded(channel, "waiting {}")
	})
}

type batcher struct{ recorder }

func (*batcher) Gather() time.Duration { return 10 * time.Second }

func (b *batcher) SendBatch(_ context.Context, notices []notify.Notice) error {
	return b.note(fmt.Sprint(len(notices)))
}

func TestABurstIsOneBatchAndATrickleIsNotHeldForEver(t *testing.T) {
	t.Parallel()
	inScene(t, func(s *scene) {
		channel := &batcher{recorder{id: "mail"}}
		defer s.notify(notify.Route{Channel: channel})()
		defer s.notify(notify.Route{Channel: channel})()
		for range 12 {
			s.pause("{}")
			time.Sleep(time.Second)
		}
		time.Sleep(15 * time.Second)
		s.recorded(&channel.recorder, "12")
		for range 8 {
			s.pause("{}")
			time.Sleep(8 * time.Second)
		}
		s.recorded(&channel.recorder, "12", "7")
	})
}

type updater struct{ recorder }

func (u *updater) Update(_ context.Context, n notify.Notice, memo string) (string, error) {
	return memo + "+", u.note(fmt.Sprint(n.Type, " ", n.Call.State, " ", memo))
}

func TestAMessageIsKeptUpToDateWhateverEventsItsRouteTakes(t *testing.T) {
	t.Parallel()
	inScene(t, func(s *scene) {
		s.under(policy.Rule{Tools: []string{"pay"}, When: "has(args.n)", Then: policy.Ask, Name: "two", Quorum: 2})
		channel := &updater{recorder{id: "room"}}
		defer s.notify(notify.Route{Channel: channel, Events: []string{notify.Waiting}, Rules: []string{"two"}})()
		run, unrouted := s.pause(`{"n":1}`), s.pause("{}")
		time.Sleep(5 * time.Second)
		s.decide(unrouted, unrouted.Pending()[0].Reject(""))
		s.decide(run, run.Pending()[0].Approve().As("ann"))
		time.Sleep(5 * time.Second)
		s.decide(run, run.Pending()[0].Reject("").As("bob"))
		time.Sleep(5 * time.Second)
		s.recorded(&channel.recorder, "call.waiting pending ", "call.changed pending +", "call.changed rejected ++")
	})
}

func TestNotifiersWithOtherRoutesToOneChannelLoseAndRepeatNothing(t *testing.T) {
	inScene(t, func(s *scene) {
		channel := &recorder{id: "shared"}
		tenant := func(name string) notify.Route {
			return notify.Route{Channel: channel, Data: map[string]string{"tenant": name}}
		}
		pause := func(n int, name string) {
			s.do(fmt.Sprintf(`{"n":%d}`, n), signoff.Request{Prompt: "go", Data: map[string]string{"tenant": name}})
			time.Sleep(time.Minute)
		}
		stopFirst := s.notify(tenant("acme"), tenant("both"))
		stopSecond := s.notify(tenant("globex"), tenant("both"))
		pause(1, "globex")
		stopSecond()
		pause(2, "globex")
		pause(3, "both")
		pause(4, "acme")
		stopSecond = s.notify(tenant("globex"), tenant("both"))
		pause(5, "both")
		stopFirst()
		stopSecond()
		s.recorded(channel, `waiting {"n":1}`, `waiting {"n":2}`, `waiting {"n":3}`, `waiting {"n":4}`, `waiting {"n":5}`)
	})
}

func TestAnUnknownEventIsLoggedAndReturned(t *testing.T) {
	t.Parallel()
	var log strings.Builder
	routes := []notify.Route{{Channel: &recorder{}, Events: []string{"reminded"}}}
	n := notify.Notifier{Ledger: ledger.Memory(), Routes: routes, Logger: slog.New(slog.NewTextHandler(&log, nil))}
	if err := n.Run(t.Context()); !strings.Contains(fmt.Sprint(err), `did you mean "call.reminder"?`) || !strings.Contains(log.String(), "did you mean") {
		t.Errorf("got %v, and the log %q", err, &log)
	}
}
