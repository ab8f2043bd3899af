package journal_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/signoff-go/signoff/internal/journal"
	"github.com/signoff-go/signoff/model"
)

// everyCallEvent has a step for each event about a call. An outcome is of the attempt "a".
var everyCallEvent = map[string]string{
	"held": "held", "voted": "voted", "voted for a retry": "voted action=retry", "approved": "approved", "rejected": "rejected",
	"reopened": "reopened", "expired": "expired", "skipped": "skipped", "canceled": "canceled", "refused": "refused",
	"started": "started attempt=new", "entered": "entered", "returned": "returned", "deferred": "deferred",
	"resolved": "resolved action=succeed", "told": "told", "requested": "requested",
	"succeeded": "succeeded attempt=a", "failed": "failed attempt=a", "lost": "lost attempt=a",
	"asked": "asked attempt=a", "withdrawn": "withdrawn attempt=a", "began a job": "deferred attempt=a text=job",
	"reminded": "reminded", "escalated": "escalated", "handed_over": "handed_over attempt=a",
	"confirmed": "confirmed", "repriced": "repriced", "acknowledged": "acknowledged", "settled": "settled cost=1", // there is no charge to settle
}

func TestEveryEventFromEveryState(t *testing.T) {
	// leadsTo gives the state after each event that is allowed. All others must be refused.
	type leadsTo = map[string]journal.State
	type from struct {
		steps   string
		state   journal.State
		leadsTo leadsTo
	}
	ended := func(steps string, state journal.State) from { return from{steps, state, leadsTo{"told": state}} }
	each(t, map[string]from{
		"pending": {"", journal.Pending, leadsTo{
			"held": journal.Held, "voted": journal.Pending, "voted for a retry": journal.Pending, "approved": journal.Approved,
			"rejected": journal.Rejected, "reopened": journal.Pending, "expired": journal.Expired, "skipped": journal.Skipped,
			"canceled": journal.Canceled, "refused": journal.Failed, "deferred": journal.External, "repriced": journal.Pending, "confirmed": journal.Pending,
			"reminded": journal.Pending, "escalated": journal.Pending,
		}},
		"held": {"held", journal.Held, leadsTo{
			"approved": journal.Approved, "rejected": journal.Rejected, "reopened": journal.Pending,
			"skipped": journal.Skipped, "canceled": journal.Canceled, "refused": journal.Failed,
		}},
		"approved": {"approve", journal.Approved, leadsTo{
			"held": journal.Held, "rejected": journal.Rejected, "reopened": journal.Pending, "expired": journal.Expired,
			"skipped": journal.Skipped, "canceled": journal.Canceled, "refused": journal.Failed, "started": journal.Running,
			"entered": journal.Running, "returned": journal.Succeeded, "deferred": journal.External,
		}},
		// No ending may hide that the lost attempt may have had its effect.
		"approved for a retry": {unknown + ", retry", journal.Approved, leadsTo{
			"held": journal.Held, "rejected": journal.Unknown, "reopened": journal.Pending, "expired": journal.Unknown,
			"skipped": journal.Unknown, "canceled": journal.Unknown, "refused": journal.Unknown, "started": journal.Running,
			"entered": journal.Running, "returned": journal.Succeeded, "deferred": journal.External,
			"succeeded": journal.Succeeded, "failed": journal.Approved, "lost": journal.Approved,
			"asked": journal.Approved, "withdrawn": journal.Approved, "began a job": journal.Approved,
		}},
		"in its tool": {running, journal.Running, leadsTo{
			"succeeded": journal.Succeeded, "failed": journal.Failed, "lost": journal.Unknown,
			"asked": journal.Pending, "withdrawn": journal.Approved, "began a job": journal.External, "handed_over": journal.HandedOver,
		}},
		"handed over": {running + ", handed_over attempt=a", journal.HandedOver, leadsTo{
			"told": journal.HandedOver, "succeeded": journal.Succeeded, "failed": journal.Failed, "lost": journal.HandedOver,
			"asked": journal.Failed, "withdrawn": journal.Failed, "began a job": journal.HandedOver,
		}},
		"in an agent": {"approve, entered", journal.Running, leadsTo{"canceled": journal.Canceled, "returned": journal.Succeeded}},
		"external":    {"deferred", journal.External, leadsTo{"expired": journal.Expired, "canceled": journal.Canceled, "resolved": journal.Succeeded}},
		"waiting for a job": {running + ", deferred attempt=a text=job", journal.External, leadsTo{
			"expired": journal.Unknown, "canceled": journal.Unknown, "resolved": journal.Succeeded,
			"succeeded": journal.Succeeded, "failed": journal.Failed, "lost": journal.External,
			"asked": journal.Failed, "withdrawn": journal.Failed, "began a job": journal.External,
		}},
		"unknown": {unknown, journal.Unknown, leadsTo{
			"voted for a retry": journal.Unknown, "resolved": journal.Succeeded, "reminded": journal.Unknown, "escalated": journal.Unknown,
			"succeeded": journal.Succeeded, "failed": journal.Failed, "lost": journal.Unknown,
			"asked": journal.Failed, "withdrawn": journal.Failed, "began a job": journal.Unknown,
		}},
		"succeeded": ended(running+", succeeded attempt=a", journal.Succeeded),
		"failed":    ended(running+", failed attempt=a", journal.Failed),
		"rejected":  ended("reject", journal.Rejected),
		"expired":   ended("expired", journal.Expired),
		"canceled":  ended("canceled", journal.Canceled),
		"skipped":   ended("skipped", journal.Skipped),
	}, func(t *testing.T, tt from) {
		tt.leadsTo["acknowledged"] = tt.state
		for name, step := range everyCallEvent {
			f := newFixture(t)
			f.play(tt.steps)
			expect(t, "the state at first", f.call().State, tt.state)
			length := f.run().Len

			err := f.try(step)
			want, allowed := tt.leadsTo[name]
			if allowed != (err == nil) {
				t.Errorf("%s: got the error %v", name, err)
			}
			if !allowed {
				want = tt.state
				expect(t, "the length after a refused "+name, f.run().Len, length)
			}
			expect(t, "the state after "+name, f.call().State, want)
		}
	})
}

func TestTheTableHasEveryEventAboutACall(t *testing.T) {
	t.Parallel()
	for _, kind := range journal.Types {
		name, aboutCall := strings.CutPrefix(string(kind), "call.")
		if aboutCall && everyCallEvent[name] == "" {
			t.Errorf("everyCallEvent lacks %s", kind)
		}
	}
}

func TestEveryStatusEventFromEveryStatus(t *testing.T) {
	leadsTo := map[journal.Type]journal.Status{
		journal.RunResumed: journal.StatusRunning, journal.RunPaused: journal.StatusWaiting, journal.RunReleased: journal.StatusReady,
		journal.RunFinished: journal.StatusDone, journal.RunFailed: journal.StatusFailed, journal.RunCanceled: journal.StatusCanceled,
	}
	firsts := map[string]journal.Type{}
	for kind, status := range leadsTo {
		firsts[string(status)] = kind
	}
	each(t, firsts, func(t *testing.T, first journal.Type) {
		closed := slices.Contains([]journal.Type{journal.RunFinished, journal.RunCanceled}, first)
		for second, want := range leadsTo {
			f := newFixture(t)
			f.update(func(tx *journal.Tx) { tx.Add(journal.Event{Type: first}) })
			err := f.log.Update(t.Context(), func(tx *journal.Tx) error {
				tx.Add(journal.Event{Type: second})
				return nil
			})
			if closed {
				want = leadsTo[first]
			}
			expect(t, "the refusal of "+string(second), err != nil, closed)
			expect(t, "the status after "+string(second), f.run().Status, want)
		}
	})
}

func TestAnEventOnOtherArgumentsIsRefused(t *testing.T) {
	each(t, map[string]string{"voted": "", "approved": "", "started": "approve", "entered": "approve"}, func(t *testing.T, steps string) {
		f := newFixture(t)
		f.play(steps)
		_, event, _ := strings.Cut(t.Name(), "/")
		f.expectError(f.try(event+" digest=other"), journal.ErrDamaged)
	})
}

func TestAskingAgainVoidsTheDecision(t *testing.T) {
	each(t, map[string]string{"the gate": "reopened", "the tool": "started attempt=a, asked attempt=a"}, func(t *testing.T, steps string) {
		f := newFixture(t, needsTwo)
		shown := f.call().Digest
		f.play("approve digest=now, approve by=bob digest=now")
		f.play(steps)
		c := f.call()
		expect(t, "the digest's staying", c.Digest == shown, false)
		expect(t, "the decision", c.OwnDecision, journal.PastDecision{})
		expect(t, "the number of votes", len(c.Votes), 0)
		expect(t, "Allowed", c.Allowed(), false)
		expect(t, "Begun", c.Begun(), false)
	})
}

func TestAnEditDropsWhatRestedOnTheOldArguments(t *testing.T) {
	t.Parallel()
	f := newFixture(t, priced, func(t *journal.Terms) { t.Preview, t.Failures = "pays 1", map[string]string{"rule": "failed"} })
	shown := f.call().Digest
	f.play(`approve args={"n":2}`)
	c := f.call()
	expect(t, "the arguments", c.Args, `{"n":2}`)
	expect(t, "the digest's staying", c.Digest == shown, false)
	expect(t, "the price and the preview", string(c.Cost)+c.Preview, "")
	expect(t, "the number of failures", len(c.Failures), 0)
	expect(t, "Requote", c.Requote, true)
}

func TestASavedRunWithANewerEventIsNewer(t *testing.T) {
	each(t, map[string]string{
		"a type":            `{"type":"call.teleported"}`,
		"a field":           `{"type":"run.paused","reminder":1}`,
		"a field, in input": `{"type":"input","reminder":1}`,
	}, func(t *testing.T, event string) {
		_, err := journal.Load(forge(event), nil)
		(&fixture{T: t}).expectError(err, journal.ErrNewer)
	})
}

func TestWhatTheModelReadsOfEachEnding(t *testing.T) {
	type ending struct {
		steps, want string
		outcome     model.Outcome
	}
	each(t, map[string]ending{
		"a result":    {running + ", succeeded attempt=a text=paid", "paid", model.Succeeded},
		"no output":   {running + ", succeeded attempt=a", "The call succeeded, with no output.", model.Succeeded},
		"an error":    {running + ", failed attempt=a text=declined", "The call failed: declined", "failed"},
		"an edit":     {`approve args={"n":2}, started attempt=a, succeeded attempt=a`, `The approver changed this call's arguments to {"n":2}.`, model.Succeeded},
		"a rejection": {"reject", "This call was rejected and did not run.", "rejected"},
		"a rule":      {"rejected text=no", "A rule denied this call, and it did not run: no", "rejected"},
		"expiry":      {"expired", "Nobody decided on this call in time", "expired"},
		"a cancel":    {"canceled", journal.CanceledText, model.Skipped},
		"no outcome":  {running + ", lost attempt=a text=crash", "The outcome of this call is unknown: crash.", "unknown"},
	}, func(t *testing.T, tt ending) {
		f := newFixture(t)
		f.play(tt.steps)
		result := f.call().ResultWithPrefix(f.call().ResultPrefix(nil))
		if !strings.HasPrefix(result.Text, tt.want) || result.Outcome != tt.outcome {
			t.Errorf("got %+v, want %q and %q", result, tt.want, tt.outcome)
		}
	})
}
