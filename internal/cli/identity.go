package cli

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/user"

	"github.com/signoff-go/signoff/inbox"
	"github.com/signoff-go/signoff/internal/desk"
	"github.com/signoff-go/signoff/internal/errkind"
	"github.com/signoff-go/signoff/internal/own"
	"github.com/signoff-go/signoff/internal/server/token"
	"github.com/signoff-go/signoff/ledger"
)

// whoami names the person at the command line, as the system knows them.
func whoami() string {
	if me, err := user.Current(); err == nil && me.Username != "" {
		return me.Username
	}
	return fmt.Sprint("uid ", os.Getuid())
}

// bearer returns the token in SIGNOFF_TOKEN or, if there is none, the system's name for
// the user, with no role. The ledger must be open.
func (a *app) bearer(ctx context.Context) (token.Token, error) {
	secret := os.Getenv("SIGNOFF_TOKEN")
	if secret == "" || a.demoLedger {
		return token.Token{Name: whoami()}, nil
	}
	t, err := token.In(a.ledger).Bearer(ctx, secret)
	if errors.Is(err, token.ErrLapsed) {
		return t, errkind.Errorf(ledger.ErrForbidden, "SIGNOFF_TOKEN does not work now: %v", err)
	}
	if errors.Is(err, token.ErrUnknown) {
		err = errkind.Errorf(ledger.ErrForbidden, "SIGNOFF_TOKEN is no token of this ledger: it is mistyped or revoked; correct it, or unset it")
	}
	return t, err
}

// identity is [app.bearer] for a token that must cover an app.
func (a *app) identity(ctx context.Context, app string) (token.Token, error) {
	t, err := a.bearer(ctx)
	if err == nil && !t.Covers(app) {
		err = errkind.Errorf(ledger.ErrForbidden, "SIGNOFF_TOKEN keeps to the app %q, and this is the app %q; set it to a token of this app, or unset it", t.App, app)
	}
	return t, err
}

// person returns someone as the ledger sees them when they decide. Only a token has groups, or
// covers for anyone.
func (a *app) person(ctx context.Context, me token.Token) (ledger.Person, error) {
	if me.Role == "" {
		return ledger.Person{Name: me.Name}, nil
	}
	return a.desk().Person(ctx, me.Name, me.Groups...)
}

// decider returns whoever is at the command line, if they may take an action on a call. The
// system's name for a user is no proof, and so casts no vote.
func (a *app) decider(ctx context.Context, call desk.Call, action ledger.Action) (ledger.Person, error) {
	me, err := a.identity(ctx, call.App)
	if err != nil {
		return ledger.Person{}, err
	}
	person, err := a.person(ctx, me)
	if err != nil {
		return person, err
	}
	answers := action == ledger.Approve || action == ledger.Reject
	isOwnAnswer := me.Role != inbox.Agent && desk.AnswersAsRequester(call.Call, me.Name, action)
	switch {
	case isOwnAnswer:
	case action == ledger.Withdraw:
		_, err = call.MayDecideAs(person, action)
	case me.Role != "" && me.Role != inbox.Approver:
		err = errkind.Errorf(ledger.ErrForbidden, "the token of %s has the role %s, and only an approver's can decide", me.Name, me.Role)
	case answers && call.Confirming, !answers && call.Confirmer == me.Name:
		_, err = call.MayDecideAs(person, action)
	case action == ledger.Approve && call.ConfirmOnly && call.Confirmer == me.Name: // a repeat, which changes nothing
	case me.Role == "" && call.MayDecide(desk.Anonymous, action) != nil:
		err = errkind.Errorf(ledger.ErrForbidden, "%s needs %s, so a decision on it takes a token: set SIGNOFF_TOKEN to yours, or use the inbox", call.ID, desk.DescribeApprovers(call.Call))
	}
	return person, err
}

// waitsForMe returns a test of whether a call waits for the person at the command line.
func (a *app) waitsForMe(ctx context.Context) (func(ledger.Call) bool, error) {
	me, err := a.bearer(ctx)
	if err != nil {
		return nil, err
	}
	person, err := a.person(ctx, me)
	return func(call ledger.Call) bool {
		switch {
		case !me.Covers(call.App) || me.Role == inbox.Agent:
			return false
		case call.Confirming:
			return desk.AwaitsConfirmation(call, me.Name)
		case me.Role == "": // which casts no vote
			return desk.Awaits(call, person) && desk.Awaits(call, ledger.Person{})
		}
		return me.Role == inbox.Approver && desk.Awaits(call, person)
	}, err
}

// isMe reports whether the person at the command line has a name, and is no agent.
func (a *app) isMe(ctx context.Context, name string) bool {
	t, err := a.bearer(ctx)
	return err == nil && t.Name == name && t.Role != inbox.Agent
}

func (a *app) isMineToConfirm(ctx context.Context, call ledger.Call) bool {
	return call.Confirming && a.isMe(ctx, call.Confirmer)
}

// refuseInTool returns an error if a tool started this process, so that an agent with a
// shell does not do what is a person's to do. What names the action, as in "approve a call".
//
// It stops an agent that tries the obvious. Only a sandbox stops one that can write the ledger.
func refuseInTool(what string) error {
	_, marked := os.LookupEnv(own.ToolMark)
	if !marked && !hasToolAncestor() {
		return nil
	}
	return errkind.Errorf(ledger.ErrForbidden,
		"a process that an agent's tool started may not %s, since an agent could then get round its own gate (%s is set here or in a parent process, or a parent is signoff itself); a person can do it from their own terminal",
		what, own.ToolMark)
}

// notInTool returns a command's body, behind [refuseInTool].
func notInTool(what string, body func(context.Context, []string) error) func(context.Context, []string) error {
	return func(ctx context.Context, args []string) error {
		if err := refuseInTool(what); err != nil {
			return err
		}
		return body(ctx, args)
	}
}
