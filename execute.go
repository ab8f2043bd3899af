package signoff

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"sync/atomic"
	"time"

	"github.com/signoff-go/signoff/internal/journal"
	"github.com/signoff-go/signoff/internal/redact"
	"github.com/signoff-go/signoff/internal/traits"
)

// windDown is how long a tool has to return once its context has ended. After
// that its attempt counts as lost, and what it returns is a late result.
const windDown = 2 * time.Second

// execute is the one place where a tool is entered. Its caller has committed
// the claim on the call's latest attempt. It returns the event that records the
// outcome, and hands to late a result that comes after that.
func (d *drive) execute(ctx context.Context, c claimed, call Call, attempt string, late func(journal.Event)) journal.Event {
	tool, gated := c.tool, c.gated
	if !tool.ReadOnly {
		var done func()
		ctx, done = d.graceful(ctx)
		defer done()
	}
	ctx, bill := withBill(c.sending.into(withCall(ctx, call)))
	if tool.Timeout > 0 {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeoutCause(ctx, tool.Timeout, timeout(tool.Timeout))
		defer cancel()
	}
	var verbatim atomic.Value
	ctx = traits.WithRecording(ctx, d.aftermath.adder(attempt))
	ctx = journal.WithVerbatim(ctx, func(answer string) { verbatim.Store(answer) })
	id, input := call.ID, string(call.Args)
	event := func(t journal.Type, text string) journal.Event {
		answer, _ := verbatim.Load().(string)
		return journal.Event{Type: t, Call: id, Attempt: attempt, Text: clip(redact.Own(text)), Cost: bill.cost(), Verbatim: answer}
	}

	returned, gaveUp := make(chan journal.Event), make(chan struct{})
	go func() {
		// This is what stands if the tool ends its goroutine without returning.
		outcome := event(journal.CallLost, "the tool never returned")
		defer func() {
			select {
			case returned <- outcome:
			case <-gaveUp:
				late(outcome)
			}
		}()
		out, err := guard(func() (Result, error) { return tool.run(ctx, input) })
		suspended, ok := tool.suspension(ctx, call, err, d.journal.Now())
		switch {
		case ok:
			outcome = suspended
			outcome.Call, outcome.Attempt, outcome.Cost = id, attempt, bill.cost()
		case err == nil:
			outcome = event(journal.CallSucceeded, out.Text)
			outcome.Files = out.Files
		case ctx.Err() != nil:
			why := interruption(ctx)
			if text := errorText(err); text != ctx.Err().Error() {
				why += " (" + text + ")"
			}
			outcome = event(journal.CallLost, why)
		case errors.Is(err, ErrUnknownOutcome), gated && !tool.ReadOnly && !tool.traits.ClassifiesErrors && mayHaveActed(err):
			outcome = event(journal.CallLost, errorText(err))
		default:
			outcome = event(journal.CallFailed, errorText(err))
		}
	}()

	select {
	case outcome := <-returned:
		return outcome
	case <-ctx.Done():
	}
	select {
	case outcome := <-returned:
		return outcome
	case <-time.After(windDown):
		close(gaveUp)
		return event(journal.CallLost, interruption(ctx))
	}
}

// errorText words a tool's error. An HTTP client's quotes its URL, with any key in the query.
func errorText(err error) string { return redact.URLs(fmt.Sprint(err)) }

type timeout time.Duration

func (t timeout) Error() string { return "it timed out after " + time.Duration(t).String() }

func interruption(ctx context.Context) string {
	if t, ok := errors.AsType[timeout](context.Cause(ctx)); ok {
		return t.Error()
	}
	return "it was interrupted"
}

// recordPatience is how long a result is offered to a ledger that cannot be
// written. If it is not recorded by then, its call becomes unknown.
const recordPatience = 30 * time.Second

// record commits attempts' outcomes, and what follow adds, even if ctx has
// ended. It tries again for a while, since nothing can bring a result back.
func (d *drive) record(ctx context.Context, log *journal.Log, follow func(*journal.Tx), outcomes ...journal.Event) (err error) {
	outcome := outcomes[0] // stands for all in messages
	defer func() { d.aftermath.finish(outcome.Attempt, err == nil && outcome.Type != journal.CallLost) }()
	giveUp, warned := time.Now().Add(recordPatience), false
	for wait := 10 * time.Millisecond; ; wait = min(2*wait, time.Second) {
		err := log.Update(ctx, func(tx *journal.Tx) error {
			for _, e := range outcomes {
				// An earlier try may have landed without saying so.
				if slices.Contains(tx.Call(e.Call).Open, e.Attempt) {
					tx.Add(d.gate.rulebooks().budgets().charging(tx, e))
				}
			}
			follow(tx)
			return nil
		})
		if err == nil {
			return nil
		}
		if journal.Unreadable(err) || time.Now().After(giveUp) {
			return fmt.Errorf("%s ran, but its outcome was not recorded, so it will show as unknown (%s: %.200q): %w", outcome.Call, outcome.Type, outcome.Text, err)
		}
		if !warned && wait > 100*time.Millisecond {
			warned = true
			d.runner.logger().WarnContext(ctx, "a tool has returned, but its outcome cannot be recorded; trying for 30 seconds", slog.String("call", outcome.Call), slog.Any("error", err))
		}
		time.Sleep(wait)
	}
}
