package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"

	"github.com/signoff-go/signoff/internal/terminal"
	"github.com/signoff-go/signoff/ledger"
)

// A person answers on standard input.
type person struct {
	*app
	// shown holds the id and digest of each of the calls that they were asked about.
	shown map[string]bool
	// gone means that the input has ended.
	gone bool
}

func (a *app) stdin() *terminal.Input {
	if a.input == nil {
		a.input = terminal.NewInput(os.Stdin)
	}
	return a.input
}

func (a *app) newPerson() *person { return &person{app: a, shown: map[string]bool{}} }

// approve is a [signoff.Approver]. It records the decision itself, so that a
// refused edit can be typed again; the runner's repeat of it changes nothing.
func (p *person) approve(ctx context.Context, call ledger.Call) (ledger.Decision, error) {
	if p.gone {
		return call.Later(), nil
	}
	p.shown[call.ID+call.Digest] = true
	decision, err := terminal.Ask(ctx, p.stdin(), p.say, call, func(d ledger.Decision) error {
		return p.ledger.Decide(context.WithoutCancel(ctx), d.As(whoami()))
	})
	switch {
	case errors.Is(err, io.EOF):
		p.gone = true
		return call.Later(), nil
	case errors.Is(err, ledger.ErrConflict):
		p.complain(err)
		return call.Later(), nil
	case err != nil && decision.Action != ledger.Later && !errors.Is(err, ledger.ErrInvalid):
		err = fmt.Errorf("your answer may not have been recorded: %w", err)
	}
	if err == nil {
		p.confirmAlways(decision, call)
	}
	// Its standing part is recorded too, and the runner need not warn of that again.
	decision = decision.UpTo(0, "", 0)
	decision.Standing = false
	return decision.As(whoami()), err
}
