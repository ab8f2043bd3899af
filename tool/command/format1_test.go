//go:build unix

package command_test

import (
	"os"
	"testing"

	"github.com/signoff-go/signoff"
	"github.com/signoff-go/signoff/ledger"
	"github.com/signoff-go/signoff/model/modeltest"
	"github.com/signoff-go/signoff/tool/command"
)

func agentWith(env ...string) *signoff.Agent {
	tool := command.New("pay", "", command.Config{Command: []string{"cat"}, Dir: "/", Env: env}, signoff.AlwaysAsk)
	return &signoff.Agent{Name: "shop", Model: modeltest.New(), Tools: []*signoff.Tool{tool}}
}

// The saved run has a call that was approved in format 1, which did not bind SHOP_TOKEN.
func TestAnApprovalOfFormat1StandsForWhatThatBound(t *testing.T) {
	saved, err := os.ReadFile("testdata/format1.json")
	if err != nil {
		t.Fatal(err)
	}
	for region, want := range map[string]ledger.Status{"eu": ledger.StatusDone, "us": ledger.StatusWaiting} {
		run := new(signoff.Run)
		if err := run.UnmarshalJSON(saved); err != nil {
			t.Fatal(err)
		}
		run, err := new(signoff.Runner).Resume(t.Context(), agentWith("SHOP_TOKEN=first-token-123", "REGION="+region), run)
		if err != nil || run.Status() != want {
			t.Errorf("in the region %s the run is %s, and not %s: %v", region, run.Status(), want, err)
		}
	}
}

func TestANewApprovalIsNotHeldToFormat1(t *testing.T) {
	var runner signoff.Runner
	run, err := runner.Run(t.Context(), agentWith(), "Pay.")
	if err == nil {
		run, err = runner.Resume(t.Context(), agentWith("KEYSPACE=production"), run, run.ApproveAll()...)
	}
	if err != nil || !run.Waiting() {
		t.Errorf("with a variable that format 1 would not have seen, the run is %s: %v", run.Status(), err)
	}
}
