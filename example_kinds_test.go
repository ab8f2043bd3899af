package signoff_test

import (
	"context"
	"fmt"
	"log"

	"github.com/signoff-go/signoff"
	"github.com/signoff-go/signoff/model"
	"github.com/signoff-go/signoff/model/modeltest"
)

type Payment struct {
	Amount int `json:"amount"`
}

var payment = signoff.NewTool("pay", "Pay a supplier.", signoff.AlwaysAsk, func(_ context.Context, p Payment) (string, error) {
	return fmt.Sprint("paid ", p.Amount), nil
})

func agentWith(name string, tools ...*signoff.Tool) *signoff.Agent {
	return &signoff.Agent{Name: name, Model: modeltest.New(), Tools: tools}
}

// pauseAndResume prints what a new run waits for, decides, and prints the output.
func pauseAndResume(agent *signoff.Agent, show func(signoff.Call) any, decide func(signoff.Call) signoff.Decision) {
	var runner signoff.Runner
	run, err := runner.Run(context.Background(), agent, "Go.")
	if err != nil {
		log.Fatal(err)
	}
	call := run.Pending()[0]
	fmt.Println(call.Tool, "is", call.State, show(call))
	if run, err = runner.Resume(context.Background(), agent, run, decide(call)); err != nil {
		log.Fatal(err)
	}
	output, _ := run.Output()
	fmt.Println(output)
}

func ExampleNewAgentTool() {
	buyer := agentWith("buyer", payment)
	manager := agentWith("manager", signoff.NewAgentTool("buy", "Have something bought.", signoff.NeverAsk, buyer))

	pauseAndResume(manager, func(c signoff.Call) any { return c.Path }, signoff.Call.Approve)
	// Output:
	// pay is pending [manager buyer]
	// {"buy":"{\"pay\":\"paid 1\"}"}
}

func ExampleNewHandoff() {
	billing := agentWith("billing", payment)
	triage := agentWith("triage", signoff.NewHandoff(billing, signoff.NeverAsk))

	pauseAndResume(triage, func(c signoff.Call) any { return "with " + c.Agent }, signoff.Call.Approve)
	// Output:
	// pay is pending with billing
	// {"pay":"paid 1"}
}

func ExampleNewExternalTool() {
	type Question struct {
		Text string `json:"text"`
	}
	ask := signoff.NewExternalTool[Question]("ask_user", "Ask the user.", signoff.NeverAsk)

	pauseAndResume(agentWith("designer", ask), func(c signoff.Call) any { return string(c.Args) },
		func(c signoff.Call) signoff.Decision { return c.Succeed("teal") })
	// Output:
	// ask_user is external {"text":"example"}
	// {"ask_user":"teal"}
}

func ExampleAskFirst() {
	book := signoff.NewTool("book", "Book a flight.", signoff.NeverAsk, func(ctx context.Context, _ struct{}) (string, error) {
		call := signoff.CallFrom(ctx)
		if !call.Approved {
			return "", signoff.AskFirst("the fare is over 500", map[string]string{"fare": "640"})
		}
		return "booked to " + call.DecisionMetadata["account"], nil
	})

	pauseAndResume(agentWith("travel", book), func(c signoff.Call) any { return c.Metadata },
		func(c signoff.Call) signoff.Decision { return c.Approve().With(map[string]string{"account": "sales"}) })
	// Output:
	// book is pending map[fare:640]
	// {"book":"booked to sales"}
}

func ExampleDefer() {
	render := signoff.NewTool("render", "Render the film.", signoff.NeverAsk, func(context.Context, struct{}) (string, error) {
		return "", signoff.Defer("job_7")
	})
	render.Poll = func(_ context.Context, job string) (signoff.JobStatus, error) {
		return signoff.JobStatus{Done: true, Result: signoff.Result{Text: job + ".mp4"}}, nil
	}

	// Nothing is decided: the resume polls the job.
	pauseAndResume(agentWith("studio", render), func(c signoff.Call) any { return c.Job }, signoff.Call.Later)
	// Output:
	// render is external job_7
	// {"render":"job_7.mp4"}
}

func ExampleWithPreview() {
	balance := 100
	pay := signoff.WithPreview(payment, func(_ context.Context, p Payment) (signoff.Preview, error) {
		return signoff.Preview{Text: fmt.Sprint("and would leave ", balance-p.Amount)}, nil
	})

	pauseAndResume(agentWith("buyer", pay), func(c signoff.Call) any { return c.Preview }, signoff.Call.Approve)
	// Output:
	// pay is pending and would leave 99
	// {"pay":"paid 1"}
}

func ExampleToolsetFunc() {
	agent := agentWith("buyer")
	agent.Toolsets = []signoff.Toolset{signoff.ToolsetFunc(func(_ context.Context, scope signoff.Scope) ([]*signoff.Tool, error) {
		if scope.Data["plan"] == "free" {
			return nil, nil
		}
		return []*signoff.Tool{payment}, nil
	})}

	pauseAndResume(agent, func(c signoff.Call) any { return "because " + c.Reason }, signoff.Call.Approve)
	// Output:
	// pay is pending because this tool always asks
	// {"pay":"paid 1"}
}

func ExampleHostedServer() {
	// In place of openai.New("gpt-5"), this provider asks about one call, and runs it.
	provider := modeltest.Func(func(_ context.Context, req model.Request) (model.Reply, error) {
		if len(req.Messages) == 1 {
			return model.Reply{Message: modeltest.Calls(model.Call{Hosted: true, Server: "mail", Name: "send", ProviderID: "1", Args: "{}"})}, nil
		}
		return model.Reply{Message: modeltest.Say("Sent."), Hosted: []model.HostedResult{{ProviderID: "1", Text: "sent"}}}, nil
	})
	agent := &signoff.Agent{Model: provider, Hosted: []signoff.HostedServer{{Label: "mail", URL: "https://mail.example/mcp"}}}

	pauseAndResume(agent, func(c signoff.Call) any { return "on the " + c.Source }, signoff.Call.Approve)
	// Output:
	// mail__send is pending on the hosted MCP server mail at https://mail.example #fa65c4d5
	// Sent.
}
