package policy_test

import (
	"context"
	"fmt"
	"log"

	"github.com/signoff-go/signoff"
	"github.com/signoff-go/signoff/policy"
)

func ExampleNew() {
	type Refund struct {
		Amount float64 `json:"amount"`
	}
	refund := signoff.NewTool("refund", "Refund an order.", signoff.AlwaysAsk, func(context.Context, Refund) (string, error) { return "done", nil })
	agent := &signoff.Agent{Name: "support", Tools: []*signoff.Tool{refund}}

	rules, err := policy.New(agent.Tools,
		policy.Rule{Name: "small", Tools: []string{"refund"}, When: "args.amount <= 20", Then: policy.Allow},
		policy.Rule{Name: "huge", Tools: []string{"refund"}, When: "args.amount > 500", Then: policy.Deny},
	)
	if err != nil {
		log.Fatal(err)
	}
	runner := signoff.Runner{Policy: rules}

	for _, args := range []string{`{"amount": 20.0}`, `{"amount": 99}`, `{"amount": 501}`} {
		call, err := runner.Explain(context.Background(), agent, signoff.Call{Tool: "refund", Args: []byte(args)})
		if err != nil {
			log.Fatal(err)
		}
		fmt.Printf("%s %q\n", call.State, call.Rule)
	}
	// Output:
	// approved "small"
	// pending ""
	// rejected "huge"
}
