package slack_test

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/url"
	"strings"
	"sync"
	"time"

	"github.com/signoff-go/signoff"
	"github.com/signoff-go/signoff/inbox"
	"github.com/signoff-go/signoff/ledger"
	"github.com/signoff-go/signoff/notify/slack"
	"github.com/signoff-go/signoff/policy"
)

func approving(s *scene) {
	s.tool.Price, s.tool.SecretArgs, s.tool.Expires = "40.00", []string{"pin"}, time.Hour
	s.rule(policy.Rule{Name: "refunds", Reason: "over 20", Approvers: []string{"group:finance"}})
	s.start()
	call, m := s.ask(`{"order":9007199254740993,"pin":"hunter2"}`)
	s.has(m.Text(), "Needs approval: pay", `"order": 9007199254740993`, `"pin": "[secret]"`, "Cost: 40.00", "over 20",
		"Asked by: dan, through the agent clerk", "Needs: ", "finance", "Expires: 2000-01-01T01:00:00Z")
	s.has(m.Markup(), "https://inbox.example/calls/"+call.ID)
	s.wantButtons(m, "Approve Reject Open")

	told := s.click(eve, m, "Open") + s.click(ann, m, "Approve")
	if vote := s.want(call, ledger.Approved, 1).Ballots[0]; told != "" || vote.By != "ann" || vote.Groups[0] != "finance" {
		s.Errorf("got the vote %+v, and %q", vote, told)
	}
	s.has(s.latest().Text(), "Approved: pay", "Approved by: ann")
	s.wantButtons(s.latest(), "Open")

	s.resume(call)
	s.has(s.latest().Text(), "Succeeded: pay", "Approved by: ann")
	s.lacks(fmt.Sprint(s.slack.Requests()), "hunter2")
	if len(s.slack.Messages()) != 1 || s.paid.Load() != 1 {
		s.Errorf("got %d messages, and paid %d times", len(s.slack.Messages()), s.paid.Load())
	}
}

func rejecting(s *scene) {
	s.start()
	for _, reason := range []string{"too much <!here>", ""} {
		call, m := s.ask(fmt.Sprintf(`{"n":%d}`, len(reason)))
		s.click(ann, m, "Reject")
		s.want(call, ledger.Pending, 0)
		s.slack.Submit(ann, reason)
		if got := s.want(call, ledger.Rejected, 1); got.Message != reason || got.DecidedBy != "ann" {
			s.Errorf("got %+v", got)
		}
		s.has(s.latest().Text(), "Rejected by: ann", reason)
		s.lacks(s.latest().Markup(), "<!here>")
		s.wantButtons(s.latest(), "Open")
	}
}

func repeatedClick(s *scene) {
	s.start()
	call, m := s.ask(`{}`)
	var clicks sync.WaitGroup
	for range 5 {
		clicks.Go(func() { s.slack.Click(ann, m, "Approve") })
	}
	clicks.Wait()
	s.resume(call)
	s.has(s.click(ann, m, "Approve"), "changed nothing", "already approved by ann", "succeeded")
	s.has(s.click(bob, m, "Reject"), "already approved by ann")
	s.want(call, ledger.Succeeded, 1)
	if s.paid.Load() != 1 || s.slack.HasModal(bob) {
		s.Errorf("paid %d times", s.paid.Load())
	}
}

func staleDigest(s *scene) {
	s.rule(policy.Rule{Quorum: 2})
	s.start()
	call, m := s.ask(`{"amount":5}`)
	s.click(bob, m, "Reject")
	s.ok(s.runner.Ledger.Decide(s.Context(), call.Edit(`{"amount":5000}`).As("cat")))
	s.has(s.click(ann, m, "Approve"), "has changed since")
	s.slack.Submit(bob, "no")
	settle()
	s.has(s.slack.Told(bob), "has changed since")
	s.want(call, ledger.Pending, 1)
	edited := s.slack.Messages()[0]
	s.has(edited.Text(), "5000", "someone has edited")
	s.wantButtons(edited, "Open")
}

// raceWithInbox has Ann approve in Slack while Cat answers on the inbox's card.
func raceWithInbox(s *scene) {
	handler, err := inbox.New(&s.runner, inbox.Config{
		URL: "https://inbox.example", Authorize: func(*http.Request) (inbox.User, error) { return inbox.User{Name: "cat", Role: inbox.Approver}, nil },
	})
	s.ok(err)
	// The card's form is posted while Slack's click is under way: before it reads the call, or at any time after.
	var answer func()
	var racing sync.WaitGroup
	identify := s.config.Identify
	s.config.Identify = func(ctx context.Context, u slack.User) (slack.Approver, error) {
		answer()
		return identify(ctx, u)
	}
	s.start()
	for round := range 12 {
		call, m := s.ask(fmt.Sprintf(`{"n":%d}`, round))
		post := func() {
			form := url.Values{"action": {[]string{"approve", "reject"}[round%2]}, "digest": {call.Digest}}
			req := httptest.NewRequest(http.MethodPost, "https://inbox.example/calls/"+call.ID, strings.NewReader(form.Encode()))
			req.Header.Set("Content-Type", "application/x-www-form-urlencoded")
			handler.ServeHTTP(httptest.NewRecorder(), req)
		}
		inboxIsFirst := round < 2
		answer = func() { racing.Go(post) }
		if inboxIsFirst {
			answer = post
		}
		before := s.paid.Load()
		told := s.click(ann, m, "Approve")
		racing.Wait()
		s.resume(call)
		got, err := s.runner.Ledger.Call(s.Context(), call.ID)
		s.ok(err)
		annWon, ran := got.DecidedBy == "ann", s.paid.Load()-before == 1
		if len(got.Trail) != 1 || annWon != (told == "") || ran != got.Approved || inboxIsFirst && annWon {
			s.Errorf("round %d: got %+v, ran %v, and Ann was told %q", round, got.Trail, ran, told)
		}
		s.has(s.latest().Text(), " by: "+got.DecidedBy)
		s.wantButtons(s.latest(), "Open")
	}
}

func strangers(s *scene) {
	s.start()
	call, m := s.ask(`{}`)
	s.has(s.click(eve, m, "Approve"), "changed nothing", "not linked")
	s.has(s.click(eve, m, "Reject"), "not linked")
	// Each of these has Ann's address.
	for _, fields := range []map[string]any{
		{"team_id": "T0OTHER"}, {"is_email_confirmed": false}, {"is_restricted": true}, {"is_ultra_restricted": true},
		{"is_stranger": true}, {"deleted": true}, {"is_bot": true},
	} {
		s.slack.AddUser(eve, "ann@shop.example", fields)
		s.has(s.click(eve, m, "Approve"), "not linked")
	}
	// Someone loses access while their form is open.
	s.click(bob, m, "Reject")
	delete(s.people, "bob@shop.example")
	s.slack.Submit(bob, "no")
	s.want(call, ledger.Pending, 0)
	s.wantButtons(s.latest(), "Approve Reject Open")
	if s.slack.HasModal(eve) || len(s.slack.Messages()) != 1 {
		s.Error("a stranger got a form, or a public answer")
	}
}

func anotherTenant(s *scene) {
	acme := map[string]string{"tenant": "acme"}
	s.people["ann@shop.example"] = slack.Approver{Name: "ann", Scope: ledger.Scope{App: "shop", Data: acme}}
	s.people["bob@shop.example"] = slack.Approver{Name: "bob", Scope: ledger.Scope{App: "shop", Data: map[string]string{"tenant": "bolt"}}}
	s.people["cat@shop.example"] = slack.Approver{Name: "cat", Scope: ledger.Scope{App: "bank", AllRuns: true}}
	s.start()
	call, m := s.askAs(`{}`, signoff.Request{Data: acme})
	s.has(m.Text(), "Data: tenant=acme")
	s.has(s.click(bob, m, "Approve"), "not among those")
	s.has(s.click(cat, m, "Reject"), "not among those")
	s.want(call, ledger.Pending, 0)
	s.click(ann, m, "Approve")
	s.want(call, ledger.Approved, 1)
}

func quorumAndCover(s *scene) {
	s.rule(policy.Rule{Quorum: 2, Approvers: []string{"group:finance"}})
	s.start()
	own, m := s.askAs(`{"n":1}`, signoff.Request{By: "ann"})
	s.has(s.click(ann, m, "Approve"), "whoever started the run does not count")
	s.want(own, ledger.Pending, 0)

	call, m := s.ask(`{"n":2}`)
	s.has(s.click(cat, m, "Approve"), "cat cannot approve this call", "finance")
	s.click(ann, m, "Approve")
	s.has(s.latest().Text(), "Approved so far by: ann")
	s.has(s.click(ann, s.latest(), "Approve"), "already in")
	s.want(call, ledger.Pending, 1)

	away := ledger.Delegation{From: "bob", To: "cat", Groups: []string{"finance"}, Until: time.Now().Add(time.Hour)}
	s.ok(s.runner.Ledger.View(ledger.Scope{App: "shop", AllRuns: true}).Delegate(s.Context(), away))
	s.click(cat, m, "Approve")
	s.has(s.latest().Text(), "Approved by: ann, cat for bob")
}

func twinThatRanMeanwhile(s *scene) {
	s.start()
	first, m1 := s.ask(`{"order":7}`)
	second, m2 := s.ask(`{"order":7}`)
	s.click(ann, m1, "Approve")
	s.resume(first)
	s.has(s.click(ann, m2, "Approve"), "the same call has already run")
	s.want(second, ledger.Pending, 0)
	_, m3 := s.ask(`{"order":7}`)
	s.wantButtons(m3, "Open")
}

func failingLookup(s *scene) {
	var lookUp func() error
	s.config.Identify = func(context.Context, slack.User) (slack.Approver, error) {
		return s.people["ann@shop.example"], lookUp()
	}
	s.start()
	call, m := s.ask(`{}`)
	lookUp = func() error { return slack.Refusal("You are on leave.") }
	s.has(s.click(ann, m, "Approve"), "You are on leave.")
	for _, lookUp = range []func() error{func() error { return errors.New("db7 is down") }, func() error { panic("db7 is odd") }} {
		told := s.click(ann, m, "Approve")
		s.has(told, "Something went wrong")
		s.lacks(told, "db7")
	}
	s.has(s.logged(), "db7 is down", "db7 is odd")
	s.want(call, ledger.Pending, 0)
}

// slowLookup counts on the stand-in, which wants each click acknowledged in three seconds.
func slowLookup(s *scene) {
	s.config.Identify = func(context.Context, slack.User) (slack.Approver, error) {
		time.Sleep(10 * time.Second)
		return s.people["ann@shop.example"], nil
	}
	s.start()
	call, m := s.ask(`{}`)
	s.slack.Click(ann, m, "Reject")
	time.Sleep(time.Minute)
	s.has(s.slack.Told(ann), "Try again")
	s.slack.Click(ann, m, "Approve")
	time.Sleep(time.Minute)
	s.want(call, ledger.Approved, 1)
}
