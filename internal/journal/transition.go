package journal

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/signoff-go/signoff/internal/args"
	"github.com/signoff-go/signoff/model"
)

// allowedFrom lists the states in which each event may happen to a call. The outcome of an
// attempt is not among them: it may come in any state, for as long as the attempt is open.
var allowedFrom = map[Type][]State{
	CallHeld:      {Pending, Approved},
	CallVoted:     {Pending},
	CallRepriced:  {Pending},
	CallConfirmed: {Pending},
	CallApproved:  {Pending, Held},
	CallRejected:  {Pending, Held, Approved},
	CallReopened:  {Pending, Held, Approved},
	CallExpired:   {Pending, External, Approved},
	CallSkipped:   {Pending, Held, Approved},
	CallCanceled:  {Pending, Held, Approved, External, Running},
	CallRefused:   {Pending, Held, Approved},
	CallStarted:   {Approved},
	CallEntered:   {Approved},
	CallReturned:  {Approved, Running},
	CallDeferred:  {Pending, Approved},
	CallResolved:  {Unknown, External},
	CallReminded:  {Pending, Unknown},
	CallEscalated: {Pending, Unknown},
}

// bindsDigest lists the events that must name the very arguments that the call has.
var bindsDigest = []Type{CallVoted, CallConfirmed, CallApproved, CallStarted, CallEntered}

// apply folds one event into c. It changes no slice in place, so that a copy
// of the call made earlier stays as it was.
func (c *Call) apply(e *Event) error {
	if e.isOutcome() {
		return c.applyOutcome(e)
	}
	switch e.Type { // these fit any state
	case CallSettled:
		return c.applySettlement(e)
	case CallAcknowledged:
		c.AcknowledgedBy = e.By
		return nil
	}
	isRetryVote := e.Type == CallVoted && e.Action == Retry
	if isRetryVote && c.State == Unknown { // it stays unknown while the votes gather
		c.RetryVotes = WithVote(c.RetryVotes, e.vote())
		return nil
	}
	if err := c.checkTransition(e); err != nil {
		return err
	}
	if e.isTimer() {
		c.applyTimer(e)
		return nil
	}
	c.Repricing = c.Repricing && (e.Type == CallVoted || e.Type == CallConfirmed)
	switch e.Type {
	case CallHeld:
		c.clearDecision()
		c.State = Held
	case CallVoted:
		c.addVote(e)
	case CallApproved:
		c.noteDecision(e, Approve)
		c.State = Approved
		c.edit(e.Args)
		c.Confirmed = c.Confirmed || e.Via == ViaConfirmation
	case CallConfirmed:
		c.editForOthers(e)
		c.Confirmed = true
	case CallRejected:
		c.noteDecision(e, Reject)
		c.close(Rejected)
	case CallReopened:
		return c.reopen(e)
	case CallRepriced:
		if e.Request == nil {
			return errors.New("the request is missing")
		}
		c.Terms = e.Request.Terms
		c.Digest = c.Request.Digest()
	case CallExpired:
		c.close(Expired)
	case CallSkipped:
		c.Result = e.Text
		c.close(Skipped)
	case CallCanceled:
		if c.WaitsForJob() {
			c.UnknownReason = "its run was canceled while it waited for the job " + c.Job
		}
		c.close(Canceled)
	case CallRefused:
		c.Result = e.Text
		c.close(Failed)
	case CallStarted:
		c.startAttempt(e)
	case CallEntered:
		if e.Start == nil || e.Start.Agent == "" {
			return errors.New("the agent is missing")
		}
		c.State, c.Child = Running, e.Start.Agent
	case CallReturned:
		c.State, c.Result = Succeeded, e.Text
		if e.Outcome != model.Succeeded {
			c.State = Failed
		}
	case CallDeferred:
		c.State, c.Deferred, c.ExpiresAt = External, true, e.Until
		c.reserve(e)
	case CallResolved:
		return c.resolve(e)
	}
	return nil
}

// checkTransition refuses an event that does not fit the call's state or its arguments.
func (c *Call) checkTransition(e *Event) error {
	// Only its outcome moves a call that is inside its tool.
	inTool := c.State == Running && !c.InAgent()
	if inTool || !slices.Contains(allowedFrom[e.Type], c.State) {
		return fmt.Errorf("%s cannot happen to %s, which is %s", e.Type, c.ID, c.State)
	}
	if slices.Contains(bindsDigest, e.Type) && (e.Digest != c.Digest || !c.matchesDigest()) {
		return fmt.Errorf("%s names other arguments than those of %s", e.Type, c.ID)
	}
	return nil
}

// addVote counts one approver under a quorum. A vote that edits the call becomes its only one.
func (c *Call) addVote(e *Event) {
	c.editForOthers(e)
	c.Votes = WithVote(c.Votes, e.vote())
}

// editForOthers folds an event's edit, if it has one, into a call that others have yet to approve.
func (c *Call) editForOthers(e *Event) {
	if e.Args == "" {
		return
	}
	// Format 1 left the call as it was, and its runs must fold as they did.
	c.Repricing = c.Format > 0 && (c.Priced() || c.Preview != "" || c.Flaw != "" || c.Repricing)
	c.edit(e.Args)
	// They must not be shown a reason or a balance that held for the old arguments.
	c.Reason, c.Budgets = e.By+" edited it, which restarted the count", nil
}

// startAttempt folds a claim. The attempt stays open until a result comes for it.
func (c *Call) startAttempt(e *Event) {
	// A tool can change between attempts, and the call is as safe as the least safe of them.
	if len(c.Attempts) == 0 || e.Safety < c.Safety {
		c.Safety = e.Safety
	}
	c.reserve(e)
	c.State, c.RetryVotes = Running, nil
	c.Attempts = append(slices.Clip(c.Attempts), e.Attempt)
	c.OpenAttempts = append(slices.Clip(c.OpenAttempts), e.Attempt)
}

// edit replaces the arguments, if there are new ones, and drops what rested on the old.
func (c *Call) edit(text string) {
	if text == "" {
		return
	}
	// The reason may quote a secret argument, which cannot be found once it is replaced.
	_, secrets := args.Mask(c.Args, c.SecretArgs)
	if secrets != nil {
		c.Reason = args.Hider(secrets).Replace(c.Reason)
	}
	c.Requote = c.Priced()
	c.Cost, c.Estimate = "", ""
	c.Flaw, c.Preview, c.Votes, c.Failures, c.Marks = "", "", nil, nil, nil
	c.Proposed = cmp.Or(c.Proposed, c.Args)
	c.Args, c.Edited, c.Confirmed = text, true, false
	c.Digest = c.Request.Digest()
}

// noteDecision records who approved or rejected the call, and on what ground.
func (c *Call) noteDecision(e *Event, action Action) {
	c.Via, c.DecidedBy, c.DecidedAt = e.Via, e.By, e.At
	c.Message, c.Typed, c.Note, c.DecisionMetadata = e.Text, e.Typed, e.Note, e.Metadata
	if e.Via == ViaDecision || e.Via == ViaConfirmation {
		c.OwnDecision = PastDecision{Action: action, By: e.By}
	}
	if e.Via == ViaRule {
		c.Rule = e.Rule
	}
}

// reopen makes the call ask again. Its new salt gives it a new digest, which no
// decision on the earlier question fits.
func (c *Call) reopen(e *Event) error {
	if e.Request == nil {
		return errors.New("the request is missing")
	}
	c.Confirmed = c.Confirmed && c.keepsConfirmation(&e.Request.Terms)
	c.Salt, c.Terms, c.Estimate = e.Request.Salt, e.Request.Terms, ""
	c.Reopened = true
	c.clearDecision()
	return nil
}

// clearDecision makes the call pending again, under its new terms.
func (c *Call) clearDecision() {
	c.State, c.Digest = Pending, c.Request.Digest()
	c.OwnDecision, c.Votes = PastDecision{}, nil
	c.Via, c.DecidedBy, c.DecidedAt, c.Note, c.DecisionMetadata = "", "", time.Time{}, "", nil
}

// close ends a call that did not succeed. While an attempt lacks a result its
// effect may have happened, and no such ending may hide that.
func (c *Call) close(state State) {
	c.State = state
	if len(c.OpenAttempts) > 0 && c.Safety != ReadOnly {
		c.State = Unknown
	}
}

// RetryAsked reports whether a person has asked for the next attempt.
func (c *Call) RetryAsked() bool {
	return c.Resolution.Action == Retry && c.Resolution.Attempts == len(c.Attempts)
}

// restoreApproval puts a person's approval back in force, if a rule has since denied only a retry.
// The rules and the budgets are asked again before the next. Format 1 left the denial in place.
func (c *Call) restoreApproval() {
	ruling := c.Ruling()
	deniedRetry := c.Via == ViaRule && c.OwnDecision.Action == Approve
	if c.Format > 0 && deniedRetry && ruling != nil && ruling.Via == ViaDecision {
		c.Via, c.DecidedBy, c.DecidedAt, c.Message, c.Note = ViaDecision, ruling.By, ruling.At, "", ruling.Note
		c.Rule = ruling.AskRule
	}
}

// resolve folds what a person says of a call that is unknown or external. Its attempts stay
// open, so that a result which comes later can still be recorded.
func (c *Call) resolve(e *Event) error {
	c.Resolution = PastDecision{Action: e.Action, By: e.By, Attempts: len(c.Attempts)}
	c.Verbatim, c.RetryVotes = "", nil
	if e.Metadata != nil {
		c.DecisionMetadata = e.Metadata
	}
	switch e.Action {
	case Retry:
		c.restoreApproval()
		c.State = Approved
	case Succeed:
		c.State, c.Result = Succeeded, e.Text
	case Fail:
		c.State, c.Result = Failed, e.Text
	default:
		return fmt.Errorf("%q resolves nothing", e.Action)
	}
	c.resolveHolds(e)
	return nil
}
