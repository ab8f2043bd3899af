package journal

import (
	"cmp"
	"fmt"
	"slices"
)

// isOutcome reports whether the event says how an attempt went.
func (e *Event) isOutcome() bool {
	switch e.Type {
	case CallSucceeded, CallFailed, CallLost, CallAsked, CallWithdrawn, CallHandedOver:
		return true
	case CallDeferred: // without an attempt, it begins an external call's wait
		return e.Attempt != ""
	}
	return false
}

// applyOutcome folds how an attempt went. It may come late: a process that was given up
// for lost can still report, after a retry has begun or a person has resolved the call.
func (c *Call) applyOutcome(e *Event) error {
	if !slices.Contains(c.OpenAttempts, e.Attempt) {
		return fmt.Errorf("%s has no open attempt %s", c.ID, e.Attempt)
	}
	latest := e.Attempt == c.LastAttempt()
	awaited := latest && c.State == Running
	if e.Type == CallHandedOver && !awaited {
		return fmt.Errorf("%s cannot be handed over, since its state is %s", c.ID, c.State)
	}
	if awaited || latest && c.State == Unknown {
		c.Verbatim = e.Verbatim
	}
	switch {
	// A lost attempt stays open, and so does one that has begun a job.
	case e.Type == CallLost:
		c.loseAttempt(e, awaited)
	case e.Type == CallHandedOver: // and so does this one, for a result that may yet come
		c.State = HandedOver
	case e.Type == CallDeferred && awaited:
		c.State, c.Deferred, c.Job, c.ExpiresAt = External, true, e.Text, e.Until
	case e.Type == CallDeferred:
		c.UnknownReason = "too late, it reported that it had begun its job " + e.Text
	default:
		earlier := c.Conflict
		c.endAttempt(e, awaited)
		if c.Conflict == earlier {
			c.Conflict = cmp.Or(c.settlementContradiction(e), earlier)
		}
		if c.Conflict != earlier {
			c.AcknowledgedBy = ""
		}
	}
	c.settleHold(e)
	return nil
}

// endAttempt folds an attempt's last word. One that asks or is withdrawn when it is
// no longer awaited counts as a failure, since it had no effect.
func (c *Call) endAttempt(e *Event, awaited bool) {
	c.OpenAttempts = slices.DeleteFunc(slices.Clone(c.OpenAttempts), func(a string) bool { return a == e.Attempt })
	succeeded := e.Type == CallSucceeded
	switch {
	case e.Type == CallAsked && awaited && e.Request != nil:
		c.askAgain(e.Request)
	case e.Type == CallWithdrawn && awaited: // it never reached its tool, and does not count
		c.State, c.Attempts = Approved, c.Attempts[:len(c.Attempts)-1]
	case c.Ended() && c.State != Unknown && c.State != HandedOver: // the model may have read the ending, so that stands
		c.Conflict = cmp.Or(c.contradiction(succeeded, e.Text), c.Conflict)
	case succeeded:
		c.State, c.Result, c.Files, c.Verbatim = Succeeded, e.Text, e.Files, e.Verbatim
		c.ResultIsJSON = e.JSON
	case c.retryFollows(e.Attempt):
		// That retry may still succeed, so this failure does not end the call.
	default:
		c.Result = e.Text
		c.close(Failed)
	}
}

// retryFollows reports whether a later attempt is under way, or a person has asked for one.
func (c *Call) retryFollows(attempt string) bool {
	if c.State == Approved {
		return c.RetryAsked()
	}
	underWay := c.State == Running || c.State == External
	return underWay && attempt != c.LastAttempt()
}

// askAgain folds an attempt that did nothing but ask for approval.
func (c *Call) askAgain(asked *Request) {
	wasRetry := c.Resolution.Action == Retry && c.Resolution.Attempts == len(c.Attempts)-1
	if wasRetry {
		c.Resolution.Attempts++ // asking has not used up the retry
	}
	c.Asks++
	c.AskedAfterApproval = c.AskedAfterApproval || c.Allowed()
	// With a new salt, no decision on an earlier question fits this one.
	confirmer := c.Confirmer // who cannot answer for others
	c.Salt, c.Question = asked.Salt, asked.Question
	c.Confirmer = confirmer
	c.Gated, c.Blocks = true, true
	c.clearDecision()
}

// contradiction says how a result that came after the call ended disagrees
// with that ending, or returns "" if it does not.
func (c *Call) contradiction(succeeded bool, text string) string {
	saidToSucceed := c.Resolution.Action == Succeed
	switch {
	case c.Safety == ReadOnly: // it had no effect either way
		return ""
	case succeeded && c.State != Succeeded:
		return "a late result shows that it succeeded: " + text
	case succeeded && !saidToSucceed && c.Safety == Unsafe: // another attempt succeeded too
		return "a late result shows that it succeeded twice: " + text
	case !succeeded && saidToSucceed && len(c.OpenAttempts) == 0: // no attempt is left that could bear the person out
		return "a late result shows that it failed: " + text
	}
	return ""
}

// loseAttempt folds an attempt whose result nobody will wait for.
func (c *Call) loseAttempt(e *Event, awaited bool) {
	c.UnknownReason = e.Text
	switch {
	case !awaited:
		// It was given up for lost before, and this only says more.
	case c.RetriesUnasked():
		c.State = Approved
	default:
		c.close(Failed) // which makes it unknown, unless it only reads
		if c.State == Failed {
			c.Result = e.Text
		}
	}
}
