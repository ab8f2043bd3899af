// Video asks at the terminal before each paid video job, as an OpenAI Agents
// SDK program with needs_approval does, and shows its price against a budget.
// It needs OPENAI_API_KEY and SUME_API_KEY, and an approved job costs money.
package main

import (
	"bufio"
	"cmp"
	"context"
	"fmt"
	"log"
	"os"
	"strings"

	"github.com/signoff-go/signoff"
	"github.com/signoff-go/signoff/model/openai"
	"github.com/signoff-go/signoff/tool/sume"
)

func main() {
	// With a prefix, the same prompt sent twice replays the first job.
	// An estimate sends the prompt to Sume before anyone is asked.
	video := sume.StartVideo(sume.Config{DedupePrefix: "oai-", Estimate: true}, signoff.AlwaysAsk)
	agent := &signoff.Agent{Name: "Video agent", Instructions: "Use start_video.", Model: openai.New("gpt-5"), Tools: []*signoff.Tool{video}}

	runner := signoff.Runner{Budgets: []signoff.Budget{{Name: "videos", Limit: "2.00", Per: signoff.PerRun}}}
	ctx, input := context.Background(), bufio.NewScanner(os.Stdin)
	run, err := runner.Run(ctx, agent, "Make a 5-second clip of a desk lamp, and then one of a chair.")
	for err == nil && run.Waiting() {
		call := run.Pending()[0]
		for _, budget := range call.Budgets {
			fmt.Printf("Price in USD: %s, with %s of %s left.\n", cmp.Or(call.Cost, "unknown"), budget.Left, budget.Limit)
			if budget.Over {
				fmt.Printf("Over budget: %s.\n", call.Reason)
			}
		}
		fmt.Printf("Approve %s %q? [y/N] ", call.Tool, call.Args)
		decision := call.Reject("Video was not started because approval was rejected.")
		if input.Scan() && strings.EqualFold(input.Text(), "y") {
			decision = call.Approve()
		}
		run, err = runner.Resume(ctx, agent, run, decision)
	}
	if err != nil {
		log.Fatal(err)
	}
	output, _ := run.Output()
	fmt.Println(output)
}
