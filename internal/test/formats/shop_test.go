//go:build unix

package formats_test

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/signoff-go/signoff"
	"github.com/signoff-go/signoff/ledger"
	"github.com/signoff-go/signoff/model"
	"github.com/signoff-go/signoff/model/modeltest"
)

// The stored approvals are bound to these tools' names and schemas, so the shop is as
// frozen as the fixtures are.

type payment struct {
	Order int64  `json:"order"`
	Note  string `json:"note,omitempty"`
}

// Each order of the main run is left in the state that names it.
const (
	pending = iota + 1
	rejected
	succeeded
	failed
	unknown
	running
	approved
	edited = 9007199254740993 // in place of succeeded
)

var sealingKey = []byte("a key for the fixtures alone")

type shop struct {
	signoff.Runner
	pay         *signoff.Tool
	main, buyer *signoff.Agent
	// whileRunning is called inside the payment of that order.
	whileRunning func()

	mu sync.Mutex
	// paid holds the idempotency key of each payment, by its order.
	paid map[int64][]string
}

func newShop(l *ledger.Ledger) *shop {
	s := &shop{paid: map[int64][]string{}, whileRunning: func() {}}
	s.Ledger, s.App, s.Budgets = l, "shop", []signoff.Budget{{Name: "each run", Limit: "50", Per: signoff.PerRun}}
	if l != nil {
		s.Budgets = append(s.Budgets, signoff.Budget{Name: "all", Limit: "100", SplitBy: "tenant"})
	}
	rule := func(_ context.Context, p payment) (signoff.Verdict, error) {
		if p.Order == pending {
			return signoff.Ask("large").Needs(2, "finance", "legal"), nil
		}
		return signoff.Ask("small").Named("payments").With(map[string]string{"desk": "3"}), nil
	}
	s.pay = signoff.WithPreview(signoff.NewTool("pay", "", rule, s.charge), func(context.Context, payment) (signoff.Preview, error) {
		return signoff.Preview{Text: "a preview", Stamp: "a stamp"}, nil
	})
	s.pay.Price, s.pay.SecretArgs = "1.50", []string{"note"}
	done := func(context.Context, struct{}) (string, error) { return "done", nil }
	offer := signoff.NewTool("offer", "", signoff.AlwaysAsk, done)
	offer.Expires = time.Millisecond

	pay := func(order int) model.Call {
		return modeltest.Call("pay", fmt.Sprintf(`{"order": %d, "note": "<é\u2028&>"}`, order))
	}
	mail := modeltest.Call("mail", "{}")
	s.main = &signoff.Agent{
		Name: "main", Instructions: "Pay.", MaxParallel: 1,
		Tools: []*signoff.Tool{s.pay, offer, signoff.NewTool("mail", "", signoff.NeverAsk, done), signoff.NewExternalTool[struct{}]("ask", "", signoff.AlwaysAsk)},
		Model: modeltest.Script(modeltest.Calls(
			pay(pending), mail, pay(rejected), mail, modeltest.Call("offer", "{}"), modeltest.Call("ask", "{}"),
			pay(succeeded), pay(failed), pay(unknown), pay(running), pay(approved),
		), modeltest.Say("Paid.")),
	}
	clerk := &signoff.Agent{Name: "clerk", Tools: []*signoff.Tool{s.pay}, Model: modeltest.Script(modeltest.Calls(pay(10)), modeltest.Calls(pay(11)), modeltest.Say("Bought."))}
	s.buyer = &signoff.Agent{
		Name: "buyer", Tools: []*signoff.Tool{signoff.NewAgentTool("buy", "", signoff.NeverAsk, clerk)},
		Model: modeltest.Script(modeltest.Calls(modeltest.Call("buy", `{"input":"Buy."}`)), modeltest.Say("Bought.")),
	}
	return s
}

func (s *shop) charge(ctx context.Context, p payment) (signoff.Result, error) {
	s.mu.Lock()
	s.paid[p.Order] = append(s.paid[p.Order], signoff.CallFrom(ctx).IdempotencyKey)
	s.mu.Unlock()
	switch p.Order {
	case failed:
		return signoff.Result{}, errors.New("declined")
	case unknown:
		return signoff.Result{}, signoff.ErrUnknownOutcome
	case running:
		s.whileRunning()
	}
	return signoff.Result{Text: "paid", Files: []model.File{{Name: "receipt.txt", MediaType: "text/plain", Data: []byte("thanks")}}}, nil
}

func keyed(key string) signoff.Request {
	return signoff.Request{Prompt: "Go <on>.", Key: key, By: "support", Data: map[string]string{"tenant": "acme"}}
}

var proposal = signoff.Proposal{Key: "outside", Args: []byte(`{"order":20}`), By: "bot", Requester: "support", Note: "why", Data: map[string]string{"tenant": "acme"}}

func must[T any](value T, err error) T {
	check(err)
	return value
}

func check(err error) {
	if err != nil {
		panic(err)
	}
}
