package cli

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"

	"github.com/signoff-go/signoff/internal/cli/terminal"
	"github.com/signoff-go/signoff/internal/escape"
	"github.com/signoff-go/signoff/ledger"
)

// A prompter asks a person about calls, and reads their answers from standard input.
type prompter struct {
	*app
	// shown holds the id and digest of each call whose card was shown.
	shown map[string]bool
	// unattended means that nobody can answer any more, as at the end of the input.
	unattended bool
}

func (a *app) newPrompter() *prompter { return &prompter{app: a, shown: map[string]bool{}} }

// approve is a [signoff.Approver]. It records the decision itself, so that a
// refused edit can be typed again; the runner's repeat of it changes nothing.
func (p *prompter) approve(ctx context.Context, call ledger.Call) (ledger.Decision, error) {
	if p.unattended {
		return call.Later(), nil
	}
	if err := refuseInTool("answer for a person"); err != nil && !p.demoLedger {
		p.printError(err)
		p.unattended = true
		return call.Later(), nil
	}
	stored, err := p.desk().Lookup(ctx, call.ID)
	if err != nil {
		return call.Later(), err
	}
	// Someone who cannot decide is not asked.
	if call.Confirmer != "" && !call.Confirming && p.isMe(ctx, call.Confirmer) { // they have been told who is next
		return call.Later(), nil
	}
	var vote ledger.Vote
	me, err := p.decider(ctx, stored, ledger.Approve)
	if err == nil {
		vote, err = stored.MayDecideAs(me, ledger.Approve)
	}
	if errors.Is(err, ledger.ErrForbidden) {
		p.stderr.Say("%s", escape.Block(err.Error()))
		return call.Later(), nil
	}
	if err != nil {
		return call.Later(), err
	}
	if stored.HasVoteOf(me) { // as after their own edit, which has since been priced
		return call.Later(), nil
	}
	secrets := p.desk().Mask()
	if err := secrets.ReadRun(ctx, call.Run); err != nil {
		return call.Later(), err
	}
	card := secrets.Call(call)
	p.shown[call.ID+call.Digest] = true
	p.sayIfCover(vote)
	var restored json.RawMessage // an edit, with the secrets that it left masked
	decision, err := terminal.Ask(ctx, p.stdin, p.stderr, card, func(d ledger.Decision) error {
		d, err := secrets.Restore(d, call)
		if err != nil {
			return err
		}
		restored = d.Args
		return secrets.Error(p.ledger.Decide(context.WithoutCancel(ctx), d.AsPerson(me)))
	})
	switch {
	case errors.Is(err, io.EOF):
		p.unattended = true
		return call.Later(), nil
	case errors.Is(err, ledger.ErrConflict):
		p.printError(err)
		return call.Later(), nil
	case err != nil && decision.Action != ledger.Later && !errors.Is(err, ledger.ErrInvalid):
		err = fmt.Errorf("your answer may not have been recorded: %w", err)
	}
	if err == nil {
		decision.Args = restored
		now, _ := p.ledger.Call(context.WithoutCancel(ctx), call.ID) // only to say how a vote stands
		p.confirmVote(now)
		p.confirmAlways(decision, card)
	}
	// Its standing part is recorded too, and the runner need not warn of that again.
	decision = decision.UpTo(0, "", 0)
	decision.Standing = false
	return decision.AsPerson(me), err
}
