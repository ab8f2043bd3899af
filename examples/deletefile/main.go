// Deletefile pauses before a destructive tool, and goes on from the message
// history and a list of decisions, as a Pydantic AI program with deferred tools
// does. It needs no key.
package main

import (
	"context"
	"fmt"
	"log"

	"github.com/signoff-go/signoff"
	"github.com/signoff-go/signoff/model/modeltest"
)

type File struct {
	Path string `json:"path" jsonschema:"The path of the file to delete."`
}

func main() {
	deleteFile := signoff.NewTool("delete_file", "Delete a file at the given path.", signoff.AlwaysAsk,
		func(_ context.Context, f File) (string, error) { return "deleted " + f.Path, nil })
	agent := &signoff.Agent{Model: modeltest.New(), Tools: []*signoff.Tool{deleteFile}}

	var runner signoff.Runner
	ctx, testModel := context.Background(), modeltest.New("delete_file")
	run, err := runner.Do(ctx, agent, signoff.Request{Prompt: "Please delete foo.txt", Model: testModel})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println("First run:", run.Status())

	if run.Waiting() {
		fmt.Println("Pending approvals:")
		var decisions []signoff.Decision
		for _, call := range run.Pending() {
			fmt.Printf("  %s(%s)\n", call.Tool, call.Args)
			decisions = append(decisions, call.Approve()) // a person or a policy decides here
		}
		run, err = runner.Do(ctx, agent, signoff.Request{History: run.Messages(), Decisions: decisions, Model: testModel})
		if err != nil {
			log.Fatal(err)
		}
	}
	output, _ := run.Output()
	fmt.Println("Final output:", output)
}
