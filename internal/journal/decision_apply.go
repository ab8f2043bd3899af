package journal

import (
	"cmp"
	"context"

	"github.com/signoff-go/signoff/internal/args"
	"github.com/signoff-go/signoff/internal/errkind"
)

// Apply adds the events of one decision to tx, or none if it repeats one.
func (j *Journal) Apply(ctx context.Context, tx *Tx, d Decision) error {
	if err := d.check(); err != nil {
		return err
	}
	d.By = Clean(cmp.Or(d.By, Anonymous))
	c := tx.Call(d.Call)
	switch {
	case c == nil:
		return errkind.Errorf(ErrNotFound, "run %s has no call %q", tx.ID, d.Call)
	case !c.matchesDigest():
		return errkind.Errorf(ErrDamaged, "the stored tool and arguments of %s do not match their digest; verify the ledger", c.ID)
	case d.Standing && d.GrantTo == "" && c.Outside != nil && c.GrantScope() == "":
		return errkind.Errorf(ErrInvalid, `%s came from outside and names no conversation, so no decision on it can be for "always"; to let such calls through or stop them, give a grant or write a rule`, c.ID)
	case d.Confirmation && d.By != c.Confirmer:
		return errkind.Errorf(ErrForbidden, "%s does not ask %s for a confirmation", c.ID, d.By)
	case d.Action == Later:
		return tx.err
	case d.Action == Revoke:
		err := revoke(tx, c, d)
		return cmp.Or(err, tx.err)
	case d.approvesOrRejects() && d.By == c.Confirmer:
		err := j.confirm(ctx, tx, c, d)
		return cmp.Or(err, tx.err)
	}
	delegations, err := j.DelegationsFor(ctx, c)
	if err != nil {
		return err
	}
	vote, err := c.CheckVoter(Voter{Name: d.By, Groups: d.Groups, Delegations: delegations}, d.Action)
	if err := cmp.Or(err, c.checkVote(d)); err != nil {
		return err
	}
	switch d.Action {
	case Approve, Reject:
		err = j.approveOrReject(ctx, tx, c, d, vote)
	case Withdraw:
		err = withdraw(tx, c, d)
	case Settle:
		err = settle(tx, c, d, vote)
	case Acknowledge:
		err = acknowledge(tx, c, d, vote)
	default:
		err = j.applyResolution(ctx, tx, c, d, vote)
	}
	return cmp.Or(err, tx.err)
}

// approveOrReject answers a pending call, and gives the decision's "always" if it has one.
func (j *Journal) approveOrReject(ctx context.Context, tx *Tx, c *Call, d Decision, vote Vote) error {
	if err := c.checkHosted(d); err != nil {
		return err
	}
	overdue := c.Overdue(tx.Now)
	repeatsVote := c.repeatsVote(d, vote) && !overdue
	switch {
	case c.repeatsDecision(d), repeatsVote:
		// Sending a decision twice is no error, and adds nothing but a new "always".
	case c.State != Pending || overdue:
		return c.refusal(d, tx.Now)
	case c.differsFromShown(d):
		return c.notAsShown()
	case d.Action == Reject:
		tx.Add(vote.signs(Event{Type: CallRejected, Call: c.ID, Via: ViaDecision, Digest: c.Digest, Text: d.Message, Typed: d.Typed, Note: d.Note, Metadata: d.Metadata}))
	default:
		if err := j.addApproval(ctx, tx, c, d, vote); err != nil {
			return err
		}
	}
	if d.Standing {
		return j.grant(tx, c, d)
	}
	return nil
}

// checkHosted refuses what cannot be done to a call that the model's provider runs.
func (c *Call) checkHosted(d Decision) error {
	switch {
	case !c.Hosted:
		return nil
	case c.ProviderID == "":
		return errkind.Errorf(ErrInvalid, "cannot %s %s: the provider gave its request no id, so no answer can reach it; cancel the run", d.Action, c.ID)
	case c.Server == "" && d.Standing:
		return errkind.Errorf(ErrInvalid, `the provider did not name the server of %s, so no decision on it can be for "always"; decide on this call alone`, c.ID)
	case len(d.Args) > 0 && !args.Same(string(d.Args), c.Args):
		return errkind.Errorf(ErrInvalid, "cannot edit %s: the provider runs it, and takes only yes or no; reject it with a message that says what to change", c.ID)
	}
	return nil
}

// addApproval approves a pending call or votes for it, with the decision's edit if it has one.
func (j *Journal) addApproval(ctx context.Context, tx *Tx, c *Call, d Decision, vote Vote) error {
	if err := j.checkFreshApproval(ctx, tx, c, d); err != nil {
		return err
	}
	e := vote.signs(Event{Type: CallApproved, Call: c.ID, Via: ViaDecision, Digest: c.Digest, Note: d.Note, Metadata: d.Metadata})
	// Sound arguments that come back unchanged are no edit, and keep the price and the votes.
	edits := len(d.Args) > 0 && (c.Flaw != "" || !args.Same(string(d.Args), c.Args))
	if edits {
		e.Args = string(d.Args)
		if err := j.checkEdit(ctx, tx, c, e.Args); err != nil {
			return err
		}
	}
	approve(tx, c, e)
	return nil
}

// applyResolution gives a result to a call that is external or whose outcome is unknown, or
// has the latter tried again.
func (j *Journal) applyResolution(ctx context.Context, tx *Tx, c *Call, d Decision, vote Vote) error {
	takesResult := c.State == External && d.Action != Retry && !c.Overdue(tx.Now)
	triedSinceShown := d.Attempts != 0 && d.Attempts != len(c.Attempts)
	switch {
	case c.repeatsResolution(d):
		return nil
	case c.State != Unknown && !takesResult:
		return c.refusal(d, tx.Now)
	case c.differsFromShown(d):
		return c.notAsShown()
	case c.State == Unknown && triedSinceShown:
		return errkind.Errorf(ErrConflict, "%s has been tried again since it was shown; look at it again", c.ID)
	}
	e := vote.signs(Event{Type: CallResolved, Call: c.ID, Action: d.Action, Attempt: c.LastAttempt(), Text: d.Message, Note: d.Note, Metadata: d.Metadata, Cost: d.Cost.Times(1)})
	if d.Action != Retry {
		tx.Add(e)
		return nil
	}
	if !c.CanRetry(&tx.Head) {
		return errkind.Errorf(ErrConflict, "cannot retry %s: its run has gone on without it; record a result or an error instead", c.ID)
	}
	if err := j.checkFreshRetry(ctx, tx, c, d); err != nil {
		return err
	}
	retry(tx, c, e)
	return nil
}

// CanRetry reports whether the call is unknown, and its run still waits for it.
func (c *Call) CanRetry(run *Head) bool { return c.State == Unknown && c.Waits() && !run.Closed() }

// checkEdit checks new arguments against the schema that the call froze.
func (j *Journal) checkEdit(ctx context.Context, tx *Tx, c *Call, text string) error {
	tool, err := j.ToolOf(ctx, tx.Run, c)
	if err != nil {
		return err
	}
	schema, err := args.Compile(tool.Schema)
	if err != nil {
		return errkind.Errorf(ErrInvalid, "cannot edit %s: its tool is no longer offered", c.ID)
	}
	object, err := args.Parse(text)
	if err == nil {
		err = schema.Check(object, c.SecretArgs...)
	}
	if err == nil && c.Outside != nil {
		callers, unread := j.CallerSchema(ctx, tx.Run, c)
		if unread != nil {
			return unread
		}
		if callers != nil {
			err = callers.Check(object, c.SecretArgs...)
		}
	}
	if err != nil {
		return errkind.Errorf(ErrInvalid, "cannot edit %s: %v", c.ID, err)
	}
	return nil
}

// ToolOf returns the definition that a call of the run froze.
func (j *Journal) ToolOf(ctx context.Context, r *Run, c *Call) (*Tool, error) {
	records, err := j.recordsOf(ctx, r, c, c.ToolSeq-1, c.ToolSeq)
	if err != nil {
		return nil, err
	}
	for _, rec := range records {
		e, err := rec.Event()
		if err != nil {
			return nil, err
		}
		if e.Tool != nil && e.Tool.Hash() == c.ToolHash {
			return e.Tool, nil
		}
	}
	return nil, damaged(c.Run, c.ToolSeq, "it does not define the tool of %s", c.ID)
}

// recordsOf returns the records with after < Seq <= upTo of a call's run. It reads them from
// the store if r is partial, as a decider's is.
func (j *Journal) recordsOf(ctx context.Context, r *Run, c *Call, after, upTo int) ([]Record, error) {
	whole := len(r.Records) == r.Len
	if whole && after >= 0 && upTo <= r.Len {
		return r.Records[after:upTo], nil
	}
	return j.store.Records(ctx, c.Run, after, upTo)
}
