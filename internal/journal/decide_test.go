package journal_test

import (
	"errors"
	"strings"
	"sync"
	"testing"

	"github.com/signoff-go/signoff/internal/journal"
)

// A deciding is a decision that follows some steps, and what must come of it.
type deciding struct {
	terms           terms
	steps, decision string
	// The decision either fails with err, whose text holds says, or adds these events.
	err  error
	says string
	adds string
}

func checkDeciding(t *testing.T, tt deciding) {
	var options []terms
	if tt.terms != nil {
		options = append(options, tt.terms)
	}
	f := newFixture(t, options...)
	f.play(tt.steps)
	before := f.run().Len
	err := f.try(tt.decision)
	f.expectError(err, tt.err)
	if err != nil && !strings.Contains(err.Error(), tt.says) {
		t.Errorf("the error is %q, which lacks %q", err, tt.says)
	}
	expect(t, "what was added", f.eventsAfter(before), tt.adds)
}

func (f *fixture) eventsAfter(seq int) string {
	var types []string
	for _, rec := range f.run().Records[seq:] {
		e, err := rec.Event()
		f.expectError(err, nil)
		types = append(types, strings.TrimPrefix(string(e.Type), "call."))
	}
	return strings.Join(types, " ")
}

func TestDecisionsThatAreRecorded(t *testing.T) {
	each(t, map[string]deciding{
		"an approval":             {decision: "approve digest=now", adds: "approved"},
		"an edit":                 {decision: `approve args={"n":2}`, adds: "approved"},
		"a rejection":             {decision: "reject", adds: "rejected"},
		"later, as nothing":       {decision: "later"},
		"an external result":      {steps: "deferred", decision: "succeed", adds: "resolved"},
		"an unknown call's error": {steps: unknown, decision: "fail", adds: "resolved"},
		"a retry":                 {steps: unknown, decision: "retry attempts=1", adds: "resolved"},
	}, checkDeciding)
}

func TestARepeatedDecisionChangesNothing(t *testing.T) {
	const lostAgain = unknown + ", retry, started attempt=b, lost attempt=b"
	each(t, map[string]deciding{
		"an approval":                {steps: "approve", decision: "approve"},
		"by another person":          {steps: "approve", decision: "approve by=bob digest=now"},
		"of what a rule allowed":     {steps: "approved", decision: "approve"},
		"after the call ran":         {steps: running + ", succeeded attempt=a", decision: "approve"},
		"after a rule denied it":     {steps: "approve, rejected", decision: "approve"},
		"as shown before it ran":     {steps: unknown, decision: "approve digest=now"},
		"an edit, spelled otherwise": {steps: `approve args={"n":2}`, decision: `approve args={"n":2.0}`},
		"a rejection":                {steps: "reject", decision: "reject digest=other"},
		"of what a rule denied":      {steps: "rejected", decision: "reject"},
		"a result":                   {steps: unknown + ", succeed text=paid", decision: "succeed text=paid"},
		"a retry":                    {steps: unknown + ", retry", decision: "retry"},
		"a retry that was used":      {steps: lostAgain, decision: "retry attempts=1"},

		// None answers a question that was asked after the first.
		"after the gate asks again": {steps: "approve, reopened", decision: "approve", err: journal.ErrAskedAgain},
		"after the tool asks again": {steps: running + ", asked attempt=a", decision: "approve by=ANN", err: journal.ErrAskedAgain},
		"a retry without a number":  {steps: lostAgain, decision: "retry", err: journal.ErrConflict, says: "tried again since ann"},
	}, checkDeciding)
}

func TestAFreshDecisionAnswersTheNewQuestion(t *testing.T) {
	const lostAgain = unknown + ", retry, started attempt=b, lost attempt=b"
	each(t, map[string]deciding{
		"with the new digest":    {steps: "approve, reopened", decision: "approve digest=now", adds: "approved"},
		"by another person":      {steps: "approve, reopened", decision: "approve by=bob", adds: "approved"},
		"a rejection":            {steps: "approve, reopened", decision: "reject", adds: "rejected"},
		"a retry with a number":  {steps: lostAgain, decision: "retry attempts=2", adds: "resolved"},
		"a retry by someone new": {steps: lostAgain, decision: "retry by=bob", adds: "resolved"},
	}, checkDeciding)
}

func TestDecisionsThatAreRefused(t *testing.T) {
	hosted := func(t *journal.Terms) { t.Hosted = true }
	conflict := func(steps, decision, says string) deciding {
		return deciding{steps: steps, decision: decision, err: journal.ErrConflict, says: says}
	}
	invalid := func(decision, says string) deciding {
		return deciding{decision: decision, err: journal.ErrInvalid, says: says}
	}
	each(t, map[string]deciding{
		"another digest":              conflict("", "approve digest=other", "not the call that was shown"),
		"a result for another digest": conflict(unknown, "succeed digest=other", "not the call that was shown"),
		"approving the rejected":      conflict("reject", "approve by=bob", "ann already rejected it"),
		"rejecting the approved":      conflict("approve", "reject by=bob", "ann already approved it"),
		"approving what was edited":   conflict(`approve args={"n":2}`, "approve", "with other arguments"),
		"editing what was approved":   conflict("approve", `approve args={"n":2}`, "with other arguments"),
		"approving the held":          conflict("held", "approve", "needs no approval"),
		"approving the expired":       conflict("expired", "approve", "it expired"),
		"approving the unknown":       conflict(unknown, "approve", "its outcome is unknown"),
		"approving it as it is now":   conflict(unknown, "approve digest=now attempts=1", "its outcome is unknown"),
		"approving the external":      conflict("approved, deferred", "approve digest=now", "it is external"),
		"a result for the pending":    conflict("", "succeed", "it has not run"),
		"a result for the running":    conflict(running, "succeed", "its state is running"),
		"another result":              conflict(unknown+", succeed text=a", "succeed by=bob text=b", "ann already resolved it"),
		"an error after a result":     conflict(unknown+", succeed", "fail", "ann already resolved it"),
		"retrying the external":       conflict("deferred", "retry", "it is external"),
		"a result for an old attempt": conflict(unknown+", retry, started attempt=b, lost attempt=b", "fail attempts=1", "tried again since it was shown"),
		"retrying what the run passed": {
			terms: ungated, steps: "approved, started attempt=a, lost attempt=a", decision: "retry", err: journal.ErrConflict, says: "gone on without it",
		},

		"an edit against the schema": invalid(`approve args={"n":"x"}`, "cannot edit"),
		"an edit that is no JSON":    invalid("approve args={", "cannot edit"),
		"a rejection that edits":     invalid("reject args={}", "only an approval can replace"),
		"an approval with a cost":    invalid("approve cost=1", "can come with a cost"),
		"a cost that is no amount":   invalid("fail cost=much", "much"),
		"too long a message":         invalid("reject text="+strings.Repeat("x", journal.MaxText+1), "256 KiB"),
		"a hosted call without id":   {terms: hosted, decision: "approve", err: journal.ErrInvalid, says: "no id"},
	}, checkDeciding)
}

func TestQuorums(t *testing.T) {
	const (
		oneVote = "approve digest=now"
		lost    = oneVote + ", approve by=bob digest=now, started attempt=a, lost attempt=a"
	)
	listed := func(t *journal.Terms) { t.Quorums = []journal.Quorum{{Count: 1, Approvers: []string{"bob"}}} }
	each(t, map[string]deciding{
		"one vote is not enough":     {decision: oneVote, adds: "voted"},
		"two are":                    {steps: oneVote, decision: "approve by=bob digest=now", adds: "voted approved"},
		"the same vote twice":        {steps: oneVote, decision: oneVote},
		"the same person, respelled": {steps: oneVote, decision: "approve by=ANN digest=now"},
		"an edit restarts the count": {steps: oneVote, decision: `approve by=bob digest=now args={"n":2}`, adds: "voted"},
		"the same arguments do not":  {steps: oneVote, decision: `approve by=bob digest=now args={"n":1.0}`, adds: "voted approved"},
		"one rejection is enough":    {steps: oneVote, decision: "reject by=bob", adds: "rejected"},
		"the requester may reject":   {decision: "reject by=owner", adds: "rejected"},
		"but not vote":               {decision: "approve by=owner digest=now", err: journal.ErrForbidden},
		"nor may nobody":             {decision: "approve by= digest=now", err: journal.ErrForbidden},
		"nor one who is not listed":  {terms: listed, decision: oneVote, err: journal.ErrForbidden},
		"a vote needs a digest":      {decision: "approve", err: journal.ErrNoDigest},
		"and is never for always":    {decision: oneVote + " always", err: journal.ErrInvalid},

		"one vote retries nothing":      {steps: lost, decision: "retry", adds: "voted"},
		"nor does it, twice":            {steps: lost + ", retry", decision: "retry"},
		"two votes retry":               {steps: lost + ", retry", decision: "retry by=bob", adds: "voted resolved"},
		"each retry needs its own":      {steps: lost + ", retry, retry by=bob, started attempt=b, lost attempt=b", decision: "retry by=cy", adds: "voted"},
		"one approver gives the result": {steps: lost, decision: "fail", adds: "resolved"},
		"but not the requester":         {steps: lost, decision: "fail by=owner", err: journal.ErrForbidden},
	}, func(t *testing.T, tt deciding) {
		if tt.terms == nil {
			tt.terms = needsTwo
		}
		checkDeciding(t, tt)
	})
}

func TestDecidingOnSeveralCallsIsAllOrNothing(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	first := f.log
	f.startRun("other", "d")
	approve := journal.Decision{Call: "c", Action: journal.Approve}
	f.expectError(f.Decide(t.Context(), approve, journal.Decision{Call: "d", Action: journal.Retry}), journal.ErrConflict)
	f.expectError(first.Sync(t.Context()), nil)
	expect(t, "the first call after a refusal", first.Call("c").State, journal.Pending)

	f.expectError(f.Decide(t.Context(), approve, journal.Decision{Call: "d", Action: journal.Reject}), nil)
	f.expectError(first.Sync(t.Context()), nil)
	expect(t, "the first call", first.Call("c").State, journal.Approved)
	expect(t, "the second call", f.run().Call("d").State, journal.Rejected)
}

func TestOfTwoWhoDisagreeOneWinsAndTheOtherLearnsWho(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	var approving, rejecting error
	var both sync.WaitGroup
	both.Go(func() { approving = f.try("approve") })
	both.Go(func() { rejecting = f.try("reject by=bob") })
	both.Wait()
	late, ok := errors.AsType[*journal.TooLate](errors.Join(approving, rejecting))
	if !ok || approving != nil && rejecting != nil {
		t.Fatalf("got %v and %v", approving, rejecting)
	}
	expect(t, "who was first", late.By, f.call().DecidedBy)
	expect(t, "the state", late.State, f.call().State)
}

func TestAWaitingRunIsReadyOnceSomethingCanHappen(t *testing.T) {
	type waking struct {
		decision string
		want     journal.Status
	}
	each(t, map[string]waking{
		"an approval":                      {"approve", journal.StatusReady},
		"a rejection, while another waits": {"reject", journal.StatusWaiting},
		"a rejection for always":           {"reject always", journal.StatusReady},
	}, func(t *testing.T, tt waking) {
		f := newFixture(t)
		f.request("next")
		f.update((*journal.Tx).Pause)
		f.play(tt.decision)
		expect(t, "the status", f.run().Status, tt.want)
		expect(t, "its being due", f.run().IsDue(f.Now()), tt.want == journal.StatusReady)
	})
}
