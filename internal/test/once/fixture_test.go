package once

import (
	"context"
	"log/slog"
	"testing"

	"github.com/signoff-go/signoff"
	"github.com/signoff-go/signoff/ledger"
	"github.com/signoff-go/signoff/model/modeltest"
)

var quiet = slog.New(slog.DiscardHandler)

func must[T any](value T, err error) T {
	check(err)
	return value
}

func check(err error) {
	if err != nil {
		panic(err)
	}
}

// payer returns an agent that pays once, with approval, and then says "done".
func payer(pay func(context.Context) error) *signoff.Agent {
	tool := signoff.NewTool("pay", "", signoff.AlwaysAsk, func(ctx context.Context, _ struct{}) (string, error) { return "paid", pay(ctx) })
	script := modeltest.Script(modeltest.Calls(modeltest.Call("pay", "{}")), modeltest.Say("done"))
	return &signoff.Agent{Name: "payer", Model: script, Tools: []*signoff.Tool{tool}}
}

// approved starts a run, approves its call, and returns that call.
func approved(ctx context.Context, l *ledger.Ledger, agent *signoff.Agent) ledger.Call {
	call := must((&signoff.Runner{Ledger: l}).Run(ctx, agent, "pay")).Pending()[0]
	check(l.Decide(ctx, call.Approve()))
	return call
}

func wantState(t *testing.T, l *ledger.Ledger, call ledger.Call, state ledger.State, status ledger.Status) {
	t.Helper()
	ctx := context.Background()
	gotState, gotStatus := must(l.Call(ctx, call.ID)).State, must(l.Run(ctx, call.Run)).Status
	if gotState != state || gotStatus != status {
		t.Fatalf("the call is %s and its run %s, want %s and %s", gotState, gotStatus, state, status)
	}
}
