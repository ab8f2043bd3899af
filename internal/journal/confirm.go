package journal

import (
	"context"

	"github.com/signoff-go/signoff/internal/args"
	"github.com/signoff-go/signoff/internal/errkind"
)

// EndUser returns the person for whom the run is, or "" if it names none. For an agent, that is its owner.
func (h *Head) EndUser() string {
	name := h.StartedBy
	if h.startedByAgent() {
		name = h.AgentOwner
	}
	if reserved(name) {
		return ""
	}
	return name
}

// startedByAgent reports whether StartedBy is no end user. The caller of a call from outside is an
// agent, whomever it says that it acts for.
func (h *Head) startedByAgent() bool { return h.ByAgent || h.Outside != nil }

// Confirming reports whether the call waits for its requester. Until they have confirmed it, it
// is nobody else's to decide.
func (c *Call) Confirming() bool { return c.State == Pending && c.Confirmer != "" && !c.Confirmed }

// checkConfirmer says why a call's need for confirmation keeps someone from an action, if it does.
func (c *Call) checkConfirmer(name string, action Action) (applies bool, _ error) {
	resolves := c.State == Unknown && (action == Retry || action == Succeed || action == Fail)
	settles := resolves || action == Settle || action == Acknowledge
	switch {
	case c.Confirmer == "":
		return false, nil
	case settles && c.askedFor(name):
		return true, errkind.Errorf(ErrForbidden, "%s cannot say what became of %s, or have it run again: that takes someone other than its end user", name, c.ID)
	case action != Approve && action != Reject:
		return false, nil
	case c.Confirming() && name != c.Confirmer:
		return true, errkind.Errorf(ErrForbidden, "%s cannot %s %s: it waits for %s to confirm it", name, action, c.ID, c.Confirmer)
	case c.Confirming(), name == c.Confirmer && action == Reject:
		return true, nil
	case c.State == Pending && action == Approve && (c.askedFor(name) || reserved(name)):
		return true, errkind.Errorf(ErrForbidden, "%s cannot approve %s: %s has confirmed it, and it now needs someone else, by name", name, c.ID, c.Confirmer)
	}
	return false, nil
}

// confirm adds the answer of the requester whose confirmation the call needs, or none if that
// repeats one. It never counts as anyone else's approval.
func (j *Journal) confirm(ctx context.Context, tx *Tx, c *Call, d Decision) error {
	edits := len(d.Args) > 0 && !args.Same(string(d.Args), c.Args)
	e := Event{Call: c.ID, By: d.By, Via: ViaConfirmation, Digest: c.Digest, Note: d.Note, Metadata: d.Metadata}
	waits := c.State == Pending && !c.Overdue(tx.Now)
	switch {
	case d.Standing:
		return errkind.Errorf(ErrInvalid, `a confirmation is of one call, so that of %s cannot be for "always"`, c.ID)
	case d.Action == Reject && c.State == Rejected, d.Action == Approve && c.Confirmed && !edits:
		return nil
	case !waits:
		return c.refusal(d, tx.Now)
	case d.Action == Reject:
		e.Type, e.Text, e.Typed = CallRejected, d.Message, d.Typed
		tx.Add(e)
		return nil
	case c.Confirmed:
		return errkind.Errorf(ErrConflict, "%s has been confirmed with other arguments; withdraw it instead", c.ID)
	case c.differsFromShown(d):
		return c.notAsShown()
	case d.Digest == "" && (c.Reopened || c.Edited):
		return errkind.Errorf(ErrAskedAgain, "%s has asked again; look at it again, and confirm it with its new digest", c.ID)
	}
	if err := c.checkHosted(d); err != nil {
		return err
	}
	if edits {
		e.Args = string(d.Args)
		if err := j.checkEdit(ctx, tx, c, e.Args); err != nil {
			return err
		}
	}
	e.Type = CallConfirmed
	if c.ConfirmOnly {
		e.Type = CallApproved
	}
	tx.Add(e)
	return nil
}

// keepsConfirmation reports whether a confirmation still holds when the call asks again under
// new terms: it is staff who are asked, and the requester was shown no less than now holds.
func (c *Call) keepsConfirmation(next *Terms) bool {
	dearer := c.Quoted() != "" && Micros(next.Cost) > Micros(c.Quoted())
	return !next.ConfirmOnly && !dearer && next.ToolHash == c.ToolHash
}

// withdraw adds the event with which whoever asked for a call takes it back.
func withdraw(tx *Tx, c *Call, d Decision) error {
	notBegun := (c.State == Pending || c.State == Held || c.State == Approved) && len(c.OpenAttempts) == 0
	switch {
	case c.State == Canceled:
		return nil
	case !notBegun || c.Overdue(tx.Now):
		late := errkind.Errorf(ErrConflict, "cannot withdraw %s: only a call that has not begun can be, and its state is %s", c.ID, c.State)
		return &TooLate{error: late, Call: c.ID, State: c.State}
	}
	tx.Add(Event{Type: CallCanceled, Call: c.ID, By: d.By, Action: Withdraw, Note: d.Note})
	return nil
}
