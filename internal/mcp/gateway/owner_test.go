package gateway_test

import (
	"context"
	"testing"

	"github.com/signoff-go/signoff"
	"github.com/signoff-go/signoff/ledger"
)

func TestACallersOwnerConfirmsAndCastsNoVote(t *testing.T) {
	t.Parallel()
	r := newRig(t, 0)
	r.verdict.Store(signoff.Ask("").Needs(1).AndConfirm("Shall I?"))
	r.has(r.callAs(t.Context(), "bot@ann", "a__send", "{}"), "the confirmation of your owner, ann")
	call := r.only(ledger.Pending)
	r.decide(call.Approve().As("ann"))
	r.decide(call.Approve().As("ann"))
	r.has(r.callAs(t.Context(), "bot@ann", "a__send", "{}"), "a person's approval")
	r.sent()
	r.decide(call.Approve().As("bob"))
	r.only(ledger.Succeeded)
	r.sent("send {}")
}

func TestARuleOnTheOwnerAlsoDeniesAServersResources(t *testing.T) {
	t.Parallel()
	r := newRig(t, 0)
	r.policy.Store(signoff.Policy(func(_ context.Context, call signoff.Call) (signoff.Verdict, error) {
		if call.ForOwner && call.AgentOwner == "ann" {
			return signoff.Deny("not hers"), nil
		}
		return signoff.Verdict{}, nil
	}))
	r.has(r.rpc(t.Context(), "bot@ann", "prompts/get", "a__p", `"name":"a__p",`), "a rule denies every tool")
	r.has(r.rpc(t.Context(), "bot@bob", "prompts/get", "a__p", `"name":"a__p",`), "!a rule denies")
}
