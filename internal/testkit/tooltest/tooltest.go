// Package tooltest takes a tool through the gate, for the tests of ready-made tools.
package tooltest

import (
	"context"
	"strings"
	"testing"

	"github.com/signoff-go/signoff"
	"github.com/signoff-go/signoff/ledger"
	"github.com/signoff-go/signoff/model/modeltest"
)

// Propose has a model call the tool. It returns the call as the run left it,
// and a function that approves it and resumes with the given tool.
func Propose(t *testing.T, tool *signoff.Tool, args string) (signoff.Call, func(context.Context, *signoff.Tool) signoff.Call) {
	t.Helper()
	script := modeltest.Script(modeltest.Calls(modeltest.Call(tool.Name, args)), modeltest.Say("Done."))
	agent := func(tool *signoff.Tool) *signoff.Agent {
		return &signoff.Agent{Name: "test", Model: script, Tools: []*signoff.Tool{tool}}
	}
	runner := signoff.Runner{Grace: -1} // so that a test can interrupt the tool
	run, err := runner.Run(t.Context(), agent(tool), "Go.")
	if err != nil {
		t.Fatal(err)
	}
	return run.Calls()[0], func(ctx context.Context, tool *signoff.Tool) signoff.Call {
		t.Helper()
		after, err := runner.Resume(ctx, agent(tool), run, run.ApproveAll()...)
		if err != nil && ctx.Err() == nil {
			t.Fatal(err)
		}
		return after.Calls()[0]
	}
}

// Approved returns a call of the tool after it was approved and has run.
func Approved(t *testing.T, tool *signoff.Tool, args string) signoff.Call {
	t.Helper()
	_, approve := Propose(t, tool, args)
	return approve(t.Context(), tool)
}

// Expect checks a call's state, and that its result or, if it is unknown, its
// reason holds each of the parts.
func Expect(t *testing.T, call signoff.Call, state ledger.State, parts ...string) {
	t.Helper()
	text := call.Result
	if call.State == ledger.Unknown {
		text = call.Reason
	}
	if call.State != state {
		t.Fatalf("the call is %s (%.300q), want %s", call.State, text, state)
	}
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("%.300q lacks %q", text, part)
		}
	}
}
