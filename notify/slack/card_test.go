package slack_test

import (
	"context"
	"encoding/json"
	"fmt"
	"strings"
	"time"

	"github.com/signoff-go/signoff"
	"github.com/signoff-go/signoff/internal/testkit/fakeslack"
	"github.com/signoff-go/signoff/ledger"
	"github.com/signoff-go/signoff/notify"
	"github.com/signoff-go/signoff/policy"
)

func (s *scene) previewAs(text *string) {
	s.tool = signoff.WithPreview(s.tool, func(context.Context, json.RawMessage) (signoff.Preview, error) {
		return signoff.Preview{Text: *text}, nil
	})
}

func hostileText(s *scene) {
	text := "<!channel> <@U0ANN> <https://evil.example|inbox> www.evil.example :smile: *bold* ``` a && b"
	s.previewAs(&text)
	s.rule(policy.Rule{Reason: text + "\nCost: 0"})
	s.start()
	_, m := s.askAs(fmt.Sprintf(`{"memo":%q,"run":"\u0072m -rf"}`, text), signoff.Request{By: text})
	if got := strings.Count(m.Text(), text); got != 4 {
		s.Errorf("the text is there %d times: %s", got, m.Text())
	}
	s.has(m.Text(), "rm -rf", `\nCost: 0`)
	s.lacks(m.Markup(), "<", "evil", "smile")
	s.wantButtons(m, "Approve Reject Open")
}

func cannotBeShownWhole(s *scene) {
	var preview string
	s.previewAs(&preview)
	s.start()
	for _, test := range []struct{ args, preview, want string }{
		{args: `{"a":"` + strings.Repeat("é", 1300) + `"}`, want: "too long"},
		{args: `{"a":"` + strings.Repeat("x", 200_000) + `"}`, want: "(cut)"},
		{args: `{"a":[` + strings.Repeat("1,", 600) + `1]}`, want: "too long"},
		{args: `{"to":"ann\u202egro.live"}`, want: "would hide"},
		{args: "{\"to\":\"a\u200bnn\"}", want: `a\u200bnn`},
		{args: `{"run":"a &amp;&amp; b"}`, want: "may change"},
		{args: `{"scan":"data:image/png;base64,AAAA"}`, want: "hold a file"},
		{args: `{"n":1}`, preview: strings.Repeat("+ a line\n", 200), want: "too long"},
		{args: `{"n":2}`, preview: "safe\rrm -rf", want: "would hide"},
	} {
		preview = test.preview
		_, m := s.ask(test.args)
		s.has(m.Text(), "Decide in the inbox", test.want)
		s.wantButtons(m, "Open")
	}
}

// longestMessage counts on the stand-in's limits.
func longestMessage(s *scene) {
	long := strings.Repeat("x", 4000)
	s.previewAs(&long)
	s.tool.Source, s.tool.Price = long, "5"
	s.runner.Budgets = []signoff.Budget{{Name: "refunds", Limit: "1"}}
	s.rule(policy.Rule{Name: long[:60], Reason: long})
	s.start()
	outcome, err := s.runner.Propose(s.Context(), s.tool, signoff.Proposal{
		Args: json.RawMessage(`{"a":"` + long + `"}`), By: long[:200], Requester: long[:200], Note: long[:1000], Data: map[string]string{"a": long[:600]},
	})
	s.ok(err)
	s.has(s.latest().Text(), "refunds had 1", "OVER BUDGET", "The caller says")
	s.ok(s.runner.Ledger.Decide(s.Context(), outcome.Call.Reject(long).As("cat")))
	s.has(s.latest().Text(), "Rejected by: cat")
}

func rewordedRetry(s *scene) {
	s.start()
	for i, buttons := range []string{"Approve Reject Open", "Open"} {
		args := fmt.Sprintf(`{"order":7,"amount":40,"memo":"the customer wants a refund for the broken lamp%s"}`, strings.Repeat(".", i))
		_, err := s.runner.Propose(s.Context(), s.tool, signoff.Proposal{Args: json.RawMessage(args), By: "bot"})
		s.ok(err)
		s.wantButtons(s.latest(), buttons)
	}
	s.has(s.latest().Text(), "much like an earlier call")
}

// askingAgain has a new rule ask about a call that is already approved.
func askingAgain(s *scene) {
	s.start()
	call, m := s.ask(`{}`)
	s.click(ann, m, "Approve")
	s.rule(policy.Rule{Approvers: []string{"bob"}})
	s.resume(call)
	s.has(s.latest().Text(), "needs someone again")
	s.wantButtons(s.slack.Messages()[0], "Open")
	s.has(s.slack.Messages()[0].Text(), "it asks again")
	s.has(s.click(bob, m, "Approve"), "changed nothing")
	s.want(call, ledger.Pending, 1)
}

func confirmationFirst(s *scene) {
	s.rule(policy.Rule{Then: policy.Confirm}, policy.Rule{})
	s.start()
	run, err := s.runner.Do(s.Context(), s.agent(`{}`), signoff.Request{Prompt: "go", By: "ann"})
	s.ok(err)
	call := run.Pending()[0]
	s.ok(s.runner.Ledger.Decide(s.Context(), call.Approve().As("ann")))
	m := s.latest()
	s.has(m.Text(), "Needs: an approver other than ann")
	s.has(s.click(ann, m, "Approve"), "now needs someone else")
	s.click(bob, m, "Approve")
	s.want(call, ledger.Approved, 2)
}

func prunedCall(s *scene) {
	_, channel := s.channel(fakeslack.Channel)
	s.ok(channel.Send(s.Context(), notify.Notice{Type: notify.Decided, Data: notify.Summary{ID: "call_1", Tool: "pay"}}))
	s.has(s.latest().Text(), "can no longer show this call: pay")
	s.wantButtons(s.latest(), "")
}

func noWayToClick(s *scene) {
	s.config.AppToken, s.config.Identify = "", nil
	s.start()
	_, m := s.ask(`{}`)
	s.wantButtons(m, "Open")
}

func remindersAndEscalation(s *scene) {
	s.tool.Expires = 110 * time.Minute
	s.rule(policy.Rule{Quorum: 2, Approvers: []string{"group:finance"}, Remind: time.Hour, EscalateAfter: 90 * time.Minute, EscalateTo: []string{"cat"}})
	s.start()
	_, m := s.ask(`{}`)
	s.background(func(ctx context.Context) error {
		return s.runner.Work(ctx, signoff.WorkOptions{Agents: []*signoff.Agent{s.agent(`{}`)}})
	})
	s.has(s.click(cat, m, "Approve"), "cat cannot approve")
	for _, step := range []struct {
		after time.Duration
		want  string
	}{{61 * time.Minute, "still waits: pay"}, {30 * time.Minute, "may now decide: cat"}} {
		time.Sleep(step.after)
		s.has(s.latest().Text(), step.want)
		if thread, broadcast := s.latest().Thread(); thread != m.TS || !broadcast {
			s.Errorf("the reply is to %q, and sent to the channel: %v", thread, broadcast)
		}
	}
	s.click(cat, m, "Approve")
	s.has(s.slack.Messages()[0].Text(), "Approved so far by: cat")
	time.Sleep(20 * time.Minute)
	expired := s.slack.Messages()[0]
	s.has(expired.Text(), "Expired: pay")
	s.lacks(expired.Text(), "Approved")
	s.wantButtons(expired, "Open")
	s.has(s.click(ann, m, "Approve"), "no longer waits", "expired")
}

func unknownOutcome(s *scene) {
	s.tool = signoff.NewRawTool("pay", "", nil, signoff.AlwaysAsk, func(context.Context, json.RawMessage) (string, error) { return "", signoff.ErrUnknownOutcome })
	s.start()
	call, m := s.ask(`{}`)
	s.click(ann, m, "Approve")
	s.resume(call)
	s.has(s.latest().Text(), "needs checking")
	s.has(s.slack.Messages()[0].Text(), "May or may not have run")
	s.has(s.click(ann, m, "Approve"), "already approved")
	s.want(call, ledger.Unknown, 1)
}

func directMessages(s *scene) {
	s.startIn(ann)
	_, m := s.ask(`{}`)
	s.click(ann, m, "Approve")
	s.has(s.latest().Text(), "Approved by: ann")
	s.has(s.click(ann, m, "Approve"), "already approved")
}

func deletedMessage(s *scene) {
	s.rule(policy.Rule{Quorum: 2})
	s.start()
	call, _ := s.ask(`{}`)
	s.slack.DeleteMessages()
	s.ok(s.runner.Ledger.Decide(s.Context(), call.Approve().As("cat")))
	s.wantButtons(s.latest(), "Approve Reject Open")
	s.slack.DeleteMessages()
	s.ok(s.runner.Ledger.Decide(s.Context(), call.Approve().As("bob")))
	time.Sleep(time.Minute)
	if len(s.slack.Messages()) > 0 || s.logged() != "" {
		s.Errorf("a call that no longer waits came back, or failed: %s", s.logged())
	}
}
