package engine

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"slices"
	"time"

	"go.opentelemetry.io/otel/trace"

	"github.com/signoff-go/signoff/internal/bridge"
	"github.com/signoff-go/signoff/internal/errkind"
	"github.com/signoff-go/signoff/internal/gate"
	"github.com/signoff-go/signoff/internal/ids"
	"github.com/signoff-go/signoff/internal/journal"
	"github.com/signoff-go/signoff/ledger"
	"github.com/signoff-go/signoff/money"
)

// RemoteClaim is signoff.Claim.
type RemoteClaim struct {
	Call    string
	Attempt int
	Lease   time.Duration

	Key      string
	HandOver bool
}

// Report is signoff.Report.
type Report struct {
	Result string
	Err    error
	Cost   money.Amount
	JSON   bool
}

// openRemote returns a driver on the run of a remote call of this app, brought up to date.
func (e *Engine) openRemote(ctx context.Context, claim RemoteClaim, tools ...*Tool) (*driver, error) {
	if e.Journal == nil || claim.Lease < 0 {
		return nil, errkind.Errorf(journal.ErrInvalid, "a claim takes a Runner.Ledger, and a lease that is not negative")
	}
	c, err := e.Journal.Store().Call(ctx, claim.Call)
	if err != nil {
		return nil, err
	}
	log, err := e.Journal.Open(ctx, c.Run)
	if err != nil {
		return nil, err
	}
	if !log.Remote() || log.App != journal.Clean(e.App) {
		return nil, errkind.Errorf(journal.ErrConflict, "%s is not a remote call of this app, so its caller does not run it", c.ID)
	}
	d := e.newDriver(NewAgents(&Agent{Agent: gate.Agent{Name: log.Agent}, List: tools}), nil)
	d.log, d.observed = log, log.Len
	defer d.observe()
	return d, log.ApplyTimeouts(ctx)
}

// Claim begins an approved remote call, for its caller to run.
func (e *Engine) Claim(ctx context.Context, tool *Tool, claim RemoteClaim) (_ ledger.Call, err error) {
	d, err := e.openRemote(ctx, claim, tool)
	if err != nil {
		return ledger.Call{}, err
	}
	ctx, endSpan := d.traceRun(ctx)
	defer func() { endSpan(err) }()
	defer d.observe()
	if name := d.log.Calls[0].Tool; tool.Kind != (gate.Remote{}) || tool.Definition.Name != name {
		return ledger.Call{}, errkind.Errorf(journal.ErrInvalid, "%s is a call to the remote tool %q; give that one", claim.Call, name)
	}
	var won, repeated bool
	err = d.updateGathering(ctx, func(tx *journal.Tx, g *gate.Gate) error {
		tx.ApplyTimeouts()
		won, repeated = false, claim.repeats(tx.Run)
		if repeated {
			return nil
		}
		won = g.ClaimRemote(d.log.NewLease(cmp.Or(claim.Lease, e.Lease), journal.Event{By: tx.StartedBy, Key: claim.storedKey(), Trace: d.traceparent(ctx)}))
		if c := tx.Calls[0]; won && claim.HandOver {
			tx.Add(journal.Event{Type: journal.CallHandedOver, Call: c.ID, Attempt: c.LastAttempt()})
		}
		return nil
	})
	switch c := d.log.Calls[0]; {
	case err != nil, won:
	case !repeated:
		err = unclaimable(c)
	case c.State == journal.Running: // its caller starts only now, and counts its lease from here
		err = e.Heartbeat(ctx, RemoteClaim{Call: c.ID, Attempt: len(c.Attempts), Lease: claim.Lease})
	}
	if err != nil {
		return ledger.Call{}, err
	}
	return asInput(d.log.Calls[0]), nil
}

func (claim RemoteClaim) storedKey() string {
	if claim.Key == "" {
		return ""
	}
	return ids.Sum("claim", claim.Key)
}

// repeats reports whether this is the claim that holds the run's call, sent again.
func (claim RemoteClaim) repeats(run *journal.Run) bool {
	if state := run.Calls[0].State; claim.Key == "" || state != journal.Running && state != journal.HandedOver {
		return false
	}
	for _, rec := range slices.Backward(run.Records) {
		if e, _ := rec.Event(); e.Type == journal.RunResumed { // it has been folded
			return e.Key == claim.storedKey()
		}
	}
	return false
}

// Review brings the card of a remote call up to date, as a worker does for the calls that it runs.
func (e *Engine) Review(ctx context.Context, tool *Tool, call string) error {
	d, err := e.openRemote(ctx, RemoteClaim{Call: call}, tool)
	if err == nil {
		d.review(ctx, false)
	}
	return err
}

func unclaimable(c *journal.Call) error {
	why := "its state is " + string(c.State)
	switch c.State {
	case journal.Pending:
		why = "it waits for approval"
	case journal.Running, journal.HandedOver:
		why = "it has been claimed"
	case journal.Unknown:
		why = "it was claimed and its outcome is unknown; report its result, or have a person settle it"
	case journal.Failed:
		why = "it failed: " + c.Result
	case journal.Rejected:
		why = c.DecidedBy + " rejected it"
	}
	return errkind.Errorf(journal.ErrConflict, "cannot claim %s: %s", c.ID, why)
}

// Heartbeat renews a claim's lease.
func (e *Engine) Heartbeat(ctx context.Context, claim RemoteClaim) error {
	d, err := e.openRemote(ctx, claim)
	if err != nil {
		return err
	}
	c, held := d.log.Calls[0], false
	if c.State == journal.Running && (claim.Attempt == 0 || claim.Attempt == len(c.Attempts)) {
		due := e.Journal.Now().Add(cmp.Or(claim.Lease, e.Lease))
		if due.Before(d.log.Due) {
			due = d.log.Due
		}
		held, err = e.Journal.Store().Renew(ctx, d.log.ID, d.log.Holder, due)
	}
	if err == nil && !held {
		err = errkind.Errorf(journal.ErrConflict, "%s is not held by this claim, and its state is %s; if it has run, report its result all the same", c.ID, c.State)
	}
	return err
}

// Report records a claimed call's outcome.
func (e *Engine) Report(ctx context.Context, claim RemoteClaim, report Report) (_ ledger.Call, err error) {
	if _, err := cmp.Or(report.Cost, "0").Micros(); err != nil {
		return ledger.Call{}, errkind.Errorf(journal.ErrInvalid, "the cost of %s: %v", claim.Call, err)
	}
	d, err := e.openRemote(ctx, claim)
	if err != nil {
		return ledger.Call{}, err
	}
	ctx, endSpan := d.traceRun(ctx)
	defer func() { endSpan(err) }()
	defer d.observe()

	outcome, repeated := report.event(d.log.Calls[0]), false
	err = d.updateGathering(ctx, func(tx *journal.Tx, g *gate.Gate) error {
		c := tx.Calls[0]
		n := cmp.Or(claim.Attempt, len(c.Attempts))
		if n < 1 || n > len(c.Attempts) {
			return errkind.Errorf(journal.ErrConflict, "%s has no such claim, and so no result; claim it before you run it", c.ID)
		}
		outcome.Attempt = c.Attempts[n-1]
		repeated = findEvent(tx.Run, func(old *journal.Event) bool {
			return old.Type == outcome.Type && old.Attempt == outcome.Attempt && old.Text == outcome.Text && old.Cost == outcome.Cost
		}) != nil
		if repeated {
			return nil
		}
		if !slices.Contains(c.OpenAttempts, outcome.Attempt) {
			return errkind.Errorf(journal.ErrConflict, "%s already has another result, and its state is %s", c.ID, c.State)
		}
		g.RecordOutcome(outcome)
		return nil
	})
	if err == nil && !repeated {
		claimed := findEvent(d.log.Run, func(e *journal.Event) bool { return e.Type == journal.CallStarted && e.Attempt == outcome.Attempt })
		_, endCall := d.traceCall(ctx, asInput(d.log.Calls[0]), trace.WithTimestamp(claimed.At))
		endCall(outcome)
	}
	return bridge.Call(d.log.Calls[0]), err
}

func (r Report) event(c *journal.Call) journal.Event {
	e := journal.Event{Type: journal.CallSucceeded, Call: c.ID, Text: journal.Truncate(r.Result), Cost: r.Cost.Times(1)}
	e.JSON = r.JSON && r.Err == nil && json.Valid([]byte(e.Text)) // which it is not, if it was cut short
	if r.Err != nil {
		e.Type, e.Text = journal.CallFailed, journal.Truncate(errorText(r.Err))
	}
	if errors.Is(r.Err, ErrUnknownOutcome) || r.Err != nil && c.Safety != journal.ReadOnly && brokeOff(r.Err) {
		e.Type = journal.CallLost
	}
	return e
}

// findEvent returns the run's first event that matches, or nil.
func findEvent(run *journal.Run, matches func(*journal.Event) bool) *journal.Event {
	for _, rec := range run.Records {
		if e, _ := rec.Event(); matches(e) { // it has been folded
			return e
		}
	}
	return nil
}
