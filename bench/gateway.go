//go:build linux

package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/signoff-go/signoff"
	"github.com/signoff-go/signoff/internal/journal"
	"github.com/signoff-go/signoff/internal/testkit/faulty"
)

func serveMCP([]string) {
	server := mcp.NewServer(&mcp.Implementation{Name: "bank"}, nil)
	mcp.AddTool(server, &mcp.Tool{Name: "quote"}, func(_ context.Context, _ *mcp.CallToolRequest, p payment) (*mcp.CallToolResult, any, error) {
		return &mcp.CallToolResult{Content: []mcp.Content{&mcp.TextContent{Text: p.To}}}, nil, nil
	})
	check(server.Run(ctx, &mcp.StdioTransport{}))
}

func caller(server *exec.Cmd) (call func(), stop func() error) {
	session := must(mcp.NewClient(&mcp.Implementation{Name: "bench"}, nil).Connect(ctx, &mcp.CommandTransport{Command: server}, &mcp.ClientSessionOptions{ProtocolVersion: "2025-11-25"}))
	return func() {
		result := must(session.CallTool(ctx, &mcp.CallToolParams{Name: "quote", Arguments: payment{"alice", 5}}))
		expect(!result.IsError && result.Content[0].(*mcp.TextContent).Text == "alice", "the server said %v", result.Content[0])
	}, session.Close
}

// ownCommits returns what makes an outside call on SQLite, and gives the time of its commits alone.
func ownCommits() func() float64 {
	var spent time.Duration
	runner := signoff.Runner{Ledger: faulty.Wrap(open(newDatabase("SQLite")), func(_ []journal.Change, commit func() error) error {
		defer func(began time.Time) { spent += time.Since(began) }(time.Now())
		return commit()
	})}
	quote := signoff.NewTool("quote", "", signoff.NeverAsk, func(_ context.Context, p payment) (string, error) { return p.To, nil })
	return func() float64 {
		spent = 0
		expect(must(runner.Propose(ctx, quote, signoff.Proposal{Args: []byte(small)})).Text == "alice", "the call failed")
		return micros(spent)
	}
}

func gatewayCost() {
	var direct, through, commits, added samples
	config := fmt.Sprintf("mcp: {bank: {command: [%q, child, mcp], approval: never}}", must(os.Executable()))
	for range *rounds {
		plain, stopPlain := caller(child("mcp"))
		gated, stopGated := caller(cli(config, newDatabase("SQLite"), "gateway", "--unprefixed"))
		commit := ownCommits()
		m := settled(func() []float64 { return []float64{timed(1, plain)[0], timed(1, gated)[0], commit()} })
		direct, through, commits, added = append(direct, m[0]), append(through, m[1]), append(commits, m[2]), append(added, (m[1]-m[0])/(m[2]+m[0]))
		check(errors.Join(stopPlain(), stopGated()))
	}
	heading("µs a call, on standard input and output", "Direct", "Through the gateway", "Its two commits", "What it adds, against those plus a direct call")
	row("", direct, through, commits, added)
}
