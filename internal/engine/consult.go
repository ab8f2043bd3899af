package engine

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/signoff-go/signoff/internal/bridge"
	"github.com/signoff-go/signoff/internal/gate"
	"github.com/signoff-go/signoff/internal/journal"
	"github.com/signoff-go/signoff/internal/redact"
	"github.com/signoff-go/signoff/internal/traits"
	"github.com/signoff-go/signoff/ledger"
	"github.com/signoff-go/signoff/model"
	"github.com/signoff-go/signoff/money"
)

// How long one call of each of users' functions may take.
const (
	ruleTimeout    = 30 * time.Second
	priceTimeout   = 10 * time.Second
	previewTimeout = 10 * time.Second
)

// gather answers the gate's needs, one after another. No transaction is open meanwhile.
func (d *driver) gather(ctx context.Context, needs []gate.Need) error {
	facts := &d.input.Facts
	for _, need := range needs {
		c, subject := &need.Call, gate.SubjectOf(&need.Call)
		switch need.Kind {
		case gate.NeedTools:
			return d.gatherTools(ctx)
		case gate.NeedOpinion:
			put(&facts.Opinions, subject, d.opinion(ctx, c))
		case gate.NeedPreview:
			put(&facts.Previews, subject, d.agentOf(c).toolOf(c).preview(ctx, asInput(c)))
		case gate.NeedOpening:
			put(&facts.Openings, subject, d.agents.byName[need.Agent].open(ctx, need.Text, c.Data))
		case gate.NeedWording:
			put(&facts.Wordings, subject, d.engine.wordRejection(c))
		case gate.NeedAnswerCheck:
			put(&facts.AnswersPassed, subject, askGuardrail(ctx, d.agents.byName[need.Agent].GuardOutput, "output", need.Text) == nil)
		}
		if err := ctx.Err(); err != nil { // a rule that was cut short has given no true verdict
			d.forgetAll()
			return err
		}
	}
	return nil
}

func (d *driver) gatherTools(ctx context.Context) error {
	listing, cancel := d.untilStopped(ctx)
	defer cancel()
	if err := d.equipThreads(listing); err != nil {
		return cmp.Or[error](d.stopReason(ctx), &runFailure{err: err, permanent: errors.Is(err, journal.ErrConflict)})
	}
	return nil
}

// opinion prices a call, and then asks the rules, which may read the price.
func (d *driver) opinion(ctx context.Context, c *journal.Call) gate.Opinion {
	tool := d.agentOf(c).toolOf(c)
	quote := d.quote(ctx, c, tool)
	reading, denied := d.askRules(ctx, c, c.Input(), quote)
	opinion := gate.Opinion{Quote: quote, Readings: []gate.Reading{reading}}
	if denied || tool.Traits.Resolve == nil {
		return opinion
	}
	resolved, err := tool.Traits.Resolve(c.Input())
	if err == nil && resolved != c.Input() {
		reading, _ = d.askRules(ctx, c, resolved, quote)
		opinion.Readings = append(opinion.Readings, reading)
	}
	opinion.Unresolved = err
	return opinion
}

// askRules asks the tool's rule, each policy and the guardrail about one spelling of a call's
// arguments. Once one of them denies it, the later kinds are not asked.
func (d *driver) askRules(ctx context.Context, c *journal.Call, arguments string, quote gate.Quote) (r gate.Reading, denied bool) {
	agent := d.agentOf(c)
	costing := func(cost money.Amount) ledger.Call {
		call := bridge.Call(c)
		call.Args, call.Cost, call.Priced = []byte(arguments), cost, quote.Priced()
		return call
	}
	tool := agent.toolOf(c)
	if rule := tool.Rule; rule != nil {
		r.Rule = askRule(ctx, "the tool's rule", costing(quote.Cost), func(ctx context.Context, _ ledger.Call) (gate.Verdict, error) { return rule(ctx, arguments) })
	}
	if r.Rule.Kind == gate.KindDeny {
		return r, true
	}
	r.Policies = make([]gate.Verdict, len(d.books))
	judging := traits.WithJudged(ctx, traits.Judged{Traits: &tool.Traits, ReadOnly: tool.Safety == journal.ReadOnly})
	for i, book := range d.books {
		if book.Policy != nil {
			r.Policies[i] = askRule(judging, "the policy", costing(quote.CostIn(i)), book.Policy)
		}
	}
	if slices.ContainsFunc(r.Policies, func(v gate.Verdict) bool { return v.Kind == gate.KindDeny }) {
		return r, true
	}
	if agent.GuardCall != nil {
		call := costing(quote.Cost)
		r.Guardrail = askGuardrail(WithCall(ctx, call), agent.GuardCall, "call", call)
	}
	return r, r.Guardrail != nil
}

// askRule runs a rule about a call, and turns its failure into a verdict that asks.
func askRule(ctx context.Context, name string, call ledger.Call, rule func(context.Context, ledger.Call) (gate.Verdict, error)) gate.Verdict {
	verdict, err := within(ctx, ruleTimeout, call, rule)
	if err == nil {
		return verdict
	}
	var asks gate.Verdict
	if ask, ok := errors.AsType[*AskFirst](err); ok { // it has not failed, but nothing may stand in for a person
		asks = gate.Verdict{Kind: gate.KindMustAsk, Reason: ask.Reason, Metadata: ask.Metadata}
	} else {
		_, inCEL := errors.AsType[traits.ConditionError](err)
		asks = gate.Failure(name, fmt.Sprintf("%s failed: %s", name, redact.Own(errorText(err))), !inCEL)
		asks.Rule = verdict.Rule
	}
	// Whom it has named counts even beside an error.
	asks.Quorums, asks.Confirm, asks.ConfirmReason = verdict.Quorums, verdict.Confirm, verdict.ConfirmReason
	asks.Marks = verdict.Marks
	return asks
}

// quote prices a call, once while this process holds its run. Under each rulebook, its Prices
// come before the tool's own.
func (d *driver) quote(ctx context.Context, c *journal.Call, tool *Tool) gate.Quote {
	if quote, known := d.quotes[gate.SubjectOf(c)]; known || tool.Agent != "" {
		return quote
	}
	own := sync.OnceValue(func() gate.Estimate {
		return askPrice(ctx, c, func(ctx context.Context, _ ledger.Call) (money.Amount, error) { return tool.Estimate(ctx, c.Input()) })
	})
	estimates := make([]gate.Estimate, len(d.books))
	for i, book := range d.books {
		if book.Prices != nil {
			estimates[i] = askPrice(ctx, c, book.Prices)
		}
		if estimates[i] == (gate.Estimate{}) && tool.Estimate != nil {
			estimates[i] = own()
		}
	}
	quote := d.input.Rules.Quote(c, &tool.Tool, estimates)
	put(&d.quotes, gate.SubjectOf(c), quote)
	return quote
}

func askPrice(ctx context.Context, c *journal.Call, price func(context.Context, ledger.Call) (money.Amount, error)) gate.Estimate {
	cost, err := within(ctx, priceTimeout, asInput(c), price)
	if err != nil {
		return gate.Estimate{Err: errors.New(redact.Own(errorText(err)))}
	}
	return gate.Estimate{Cost: cost}
}

// failedStamp matches nothing that a tool can find, so that one which guards against a change
// by its stamp refuses to act, where an empty stamp would tell it that there is nothing to check.
const failedStamp = "the preview failed"

// preview describes a call whose arguments fit the tool.
func (t *Tool) preview(ctx context.Context, call ledger.Call) gate.Preview {
	if t.Preview == nil {
		return gate.Preview{}
	}
	arguments := string(call.Args)
	preview, err := within(ctx, previewTimeout, call, func(ctx context.Context, _ ledger.Call) (gate.Preview, error) { return t.Preview(ctx, arguments) })
	if err != nil {
		preview.Text = traits.NoPreview + errorText(err)
	}
	if preview.Stamp == "" && t.Traits.Stamp != nil {
		preview.Stamp = t.Traits.Stamp(arguments)
	}
	if preview.Stamp == "" && err != nil {
		preview.Stamp = failedStamp
	}
	if cannot, ok := errors.AsType[traits.CannotRun](err); ok {
		preview.CannotRun = errors.New(redact.Own(errorText(cannot)))
	}
	preview.Text, preview.Stamp = journal.Truncate(redact.Own(preview.Text)), journal.Truncate(preview.Stamp)
	return preview
}

// open asks an agent whether it takes a conversation, which starts with task if there is one.
func (a *Agent) open(ctx context.Context, task string, data map[string]string) gate.Opening {
	if task != "" {
		if err := askGuardrail(ctx, a.GuardInput, "input", model.Text(model.User, task)); err != nil {
			return gate.Opening{Err: err}
		}
	}
	instructions, err := a.instructions(ctx, data)
	return gate.Opening{Instructions: instructions, Err: err}
}

// wordRejection returns the runner's own text for a rejection. One that panics has nothing to say.
func (e *Engine) wordRejection(c *journal.Call) string {
	if e.RejectionText == nil {
		return ""
	}
	text, _ := Safely(func() (string, error) { return e.RejectionText(bridge.Call(c)), nil })
	return journal.Truncate(text)
}

// within asks a user's function about a call, under a deadline. A function that ignores its
// context is left behind, so that it cannot hold a run for ever.
func within[T any](ctx context.Context, timeout time.Duration, call ledger.Call, f func(context.Context, ledger.Call) (T, error)) (T, error) {
	ctx, cancel := context.WithTimeout(WithCall(ctx, call), timeout)
	defer cancel()
	type answer struct {
		value T
		err   error
	}
	answered := make(chan answer, 1)
	go func() {
		a := answer{err: errors.New("it never returned")} // this stands if f ends its goroutine
		defer func() { answered <- a }()
		a.value, a.err = Safely(func() (T, error) { return f(ctx, call) })
	}()
	a, inTime := awaitReturn(ctx, answered)
	if !inTime {
		a.err = fmt.Errorf("it gave no answer in %v", timeout)
	}
	return a.value, a.err
}

// windDown is how long a user's function has to return once its context has ended.
const windDown = 2 * time.Second

// awaitReturn waits for what a function that runs under ctx returns, but not for ever.
func awaitReturn[T any](ctx context.Context, returned <-chan T) (value T, inTime bool) {
	select {
	case value = <-returned:
		return value, true
	case <-ctx.Done():
	}
	select {
	case value = <-returned:
		return value, true
	case <-time.After(windDown):
		return value, false
	}
}
