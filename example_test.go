package signoff_test

import (
	"context"
	"encoding/json"
	"fmt"
	"log"

	"github.com/signoff-go/signoff"
	"github.com/signoff-go/signoff/ledger"
	"github.com/signoff-go/signoff/model/modeltest"
)

type Refund struct {
	Order  int64 `json:"order"`
	Amount int   `json:"amount" jsonschema:"In cents."`
}

func supportAgent() *signoff.Agent {
	overLimit := func(_ context.Context, r Refund) (signoff.Verdict, error) {
		if r.Amount > 2000 {
			return signoff.Ask("over 20 dollars"), nil
		}
		return signoff.Allow(), nil
	}
	refund := signoff.NewTool("refund", "Refund an order.", overLimit, func(ctx context.Context, r Refund) (string, error) {
		fmt.Println("refunding", r.Amount, "approved by", signoff.CallFrom(ctx).DecidedBy)
		return "refunded", nil
	})
	script := modeltest.Script(modeltest.Calls(modeltest.Call("refund", `{"order":7,"amount":4000}`)), modeltest.Say("Done."))
	return &signoff.Agent{Name: "support", Model: script, Tools: []*signoff.Tool{refund}}
}

func ExampleRunner_Resume() {
	var runner signoff.Runner
	ctx, agent := context.Background(), supportAgent()
	run, err := runner.Run(ctx, agent, "Refund order 7.")
	for err == nil && run.Waiting() {
		call := run.Pending()[0]
		fmt.Println(call.Tool, string(call.Args), "asks:", call.Reason)
		run, err = runner.Resume(ctx, agent, run, call.Edit(`{"order":7,"amount":2500}`).As("finance"))
	}
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(run.Output())
	// Output:
	// refund {"order":7,"amount":4000} asks: over 20 dollars
	// refunding 2500 approved by finance
	// Done. <nil>
}

func ExampleRun_MarshalJSON() {
	var runner signoff.Runner
	ctx, agent := context.Background(), supportAgent()
	run, _ := runner.Run(ctx, agent, "Refund order 7.")
	saved, _ := json.Marshal(run)

	// Later, in any process:
	var loaded signoff.Run
	if err := json.Unmarshal(saved, &loaded); err != nil {
		log.Fatal(err)
	}
	run, _ = runner.Resume(ctx, agent, &loaded, loaded.ApproveAll()...)
	fmt.Println(run.Status())
	// Output:
	// refunding 4000 approved by program
	// done
}

func ExampleRunner_Get() {
	runner := signoff.Runner{Ledger: ledger.Memory()} // or from sqlite.Open or postgres.Open
	ctx, agent := context.Background(), supportAgent()
	_, _ = runner.Run(ctx, agent, "Refund order 7.")

	// A decider needs only the ledger.
	calls, _ := runner.Ledger.Pending(ctx, ledger.Filter{})
	if err := runner.Ledger.Decide(ctx, calls[0].Approve().As("finance")); err != nil {
		log.Fatal(err)
	}

	// However often the run is resumed, the refund is made once.
	run, _ := runner.Get(ctx, calls[0].Run)
	for range 2 {
		done, _ := runner.Resume(ctx, agent, run)
		fmt.Println(done.Status())
	}
	// Output:
	// refunding 4000 approved by finance
	// done
	// done
}
