//go:build unix

package formats_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/signoff-go/signoff"
	"github.com/signoff-go/signoff/ledger"
	"github.com/signoff-go/signoff/model"
	"github.com/signoff-go/signoff/model/modeltest"
)

// work is what an office's runs left: a conversation, a grant, a delegation and their costs.
type work struct {
	Conversation, Remarks, Granting, Spending json.RawMessage
	// ForFinance waits for a vote from ann's group. Bob covers for her.
	ForFinance string
}

// A counter refunds orders for an office. It is as frozen as the shop.
type counter struct {
	signoff.Runner
	refund   *signoff.Tool
	refunded []int64
}

// The orders that a counter's rule tells apart.
const (
	toConfirm = iota + 100
	forFinance
	forSlack
	granted
	likeGranted
)

func newCounter(l *ledger.Ledger) *counter {
	c := &counter{Runner: signoff.Runner{Ledger: l, App: officeApp}}
	rule := func(_ context.Context, p payment) (signoff.Verdict, error) {
		switch p.Order {
		case toConfirm:
			return signoff.Confirm("Shall I?"), nil
		case forFinance:
			return signoff.Ask("large").Needs(1, "group:finance").RemindsEvery(time.Hour), nil
		}
		return signoff.Ask("small"), nil
	}
	c.refund = signoff.NewTool("refund", "", rule, func(_ context.Context, p payment) (string, error) {
		c.refunded = append(c.refunded, p.Order)
		return "refunded", nil
	})
	c.refund.Price = "2.50"
	return c
}

// agentFor returns an agent that asks to refund an order, and then only talks.
func (c *counter) agentFor(order int) *signoff.Agent {
	script := modeltest.Script(modeltest.Calls(modeltest.Call("refund", fmt.Sprintf(`{"order":%d}`, order))), modeltest.Say("One."), modeltest.Say("Two."), modeltest.Say("Three."))
	return &signoff.Agent{Name: "clerk", Tools: []*signoff.Tool{c.refund}, Model: model.WithPrice(script, model.Price{Input: "1.25", Output: "10"})}
}

func (c *counter) ask(ctx context.Context, order int, tenant string) *signoff.Run {
	return must(c.Do(ctx, c.agentFor(order), signoff.Request{Prompt: "Refund it.", By: "una", Data: map[string]string{"tenant": tenant}}))
}

const ticket = "ticket-42"

func (c *counter) say(ctx context.Context, by, text string) (*signoff.Run, error) {
	return c.Do(ctx, c.agentFor(toConfirm), signoff.Request{Conversation: ticket, Key: text, Prompt: text, By: by})
}

func wholeOffice(l *ledger.Ledger) *ledger.View {
	return l.View(ledger.Scope{App: officeApp, AllRuns: true})
}

func leaveWork(t *testing.T, l *ledger.Ledger) work {
	ctx, c := t.Context(), newCounter(l)
	must(c.say(ctx, "una", "Refund it."))
	must(c.say(ctx, "una", "How long does that take?"))

	run := c.ask(ctx, granted, "acme")
	must(c.Resume(ctx, c.agentFor(granted), run, run.Pending()[0].Approve().As("ann").UpTo(2, "5", 0).Grant(ledger.ToAgent, "order")))

	check(wholeOffice(l).Delegate(ctx, ledger.Delegation{From: "ann", To: "bob", Groups: []string{"finance"}, Until: time.Now().Add(24 * time.Hour)}))
	waiting := c.ask(ctx, forFinance, "acme").Pending()[0]

	w := recordsOf(ctx, l)
	w.Granting, w.ForFinance = encode(must(l.Call(ctx, run.Calls()[0].ID))), waiting.ID
	return w
}

func recordsOf(ctx context.Context, l *ledger.Ledger) work {
	conversation := must(l.Conversation(ctx, officeApp, ticket))
	return work{
		Conversation: encode(conversation), Remarks: encode(must(l.Remarks(ctx, conversation, 0))),
		Spending: encode(must(l.Spending(ctx, ledger.SpendingQuery{By: []string{"app", "tool", "model", "tenant", "day"}}))),
	}
}

func (was work) checkRecords(t *testing.T, l *ledger.Ledger) {
	is := recordsOf(t.Context(), l)
	keeps(t, "conversation", was.Conversation, is.Conversation)
	keeps(t, "remarks", was.Remarks, is.Remarks)
	keeps(t, "spending", was.Spending, is.Spending)
	keeps(t, "the call with the grant", was.Granting, must(l.Call(t.Context(), decode[ledger.Call](was.Granting).ID)))
}

func finishConversation(t *testing.T, l *ledger.Ledger) {
	ctx, c := t.Context(), newCounter(l)
	stored := must(l.Conversation(ctx, officeApp, ticket))
	if again := must(c.say(ctx, "una", "How long does that take?")); again.ID() != stored.Run {
		t.Errorf("a message that was sent again started %s", again.ID())
	}
	if _, err := c.say(ctx, "eve", "Hello."); !errors.Is(err, ledger.ErrForbidden) {
		t.Errorf("a stranger's message gave %v", err)
	}
	call := stored.Pending[0]
	must(c.Resume(ctx, c.agentFor(toConfirm), must(c.Get(ctx, call.Run)), call.Approve().As("una")))
	last := must(c.say(ctx, "una", "Thanks."))
	if results := last.Messages()[2].Results(); !slices.Equal(c.refunded, []int64{toConfirm}) || len(results) != 1 || results[0].Text != "refunded" {
		t.Errorf("it refunded %v, and the conversation is %+v", c.refunded, last.Messages())
	}
}

func (was work) voteAsCover(t *testing.T, l *ledger.Ledger) {
	ctx := t.Context()
	call := must(l.Call(ctx, was.ForFinance))
	if err := wholeOffice(l).Decide(ctx, call.Approve().AsPerson(ledger.Person{Name: "eve"})); err == nil {
		t.Error("someone voted who is not in the group")
	}
	check(wholeOffice(l).Decide(ctx, call.Approve().AsPerson(ledger.Person{Name: "bob"})))
	if call = must(l.Call(ctx, call.ID)); call.State != ledger.Approved {
		t.Errorf("after the vote of ann's cover, the call is %s", call.State)
	}
}

func drawOnGrant(t *testing.T, l *ledger.Ledger) {
	ctx, c := t.Context(), newCounter(l)
	waits := func(tenant string) bool { return c.ask(ctx, likeGranted, tenant).Waiting() }
	if got := []bool{waits("globex"), waits("acme"), waits("acme"), waits("acme")}; !slices.Equal(got, []bool{true, false, false, true}) {
		t.Errorf("another tenant's call, and three under a grant for two, wait: %v", got)
	}
}
