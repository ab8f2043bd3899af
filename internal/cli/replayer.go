package cli

import (
	"context"
	"errors"

	"github.com/signoff-go/signoff"
	"github.com/signoff-go/signoff/internal/cli/config"
	"github.com/signoff-go/signoff/internal/desk"
	"github.com/signoff-go/signoff/internal/hooktool"
	"github.com/signoff-go/signoff/ledger"
)

// replayBatch is how many past calls are read at a time.
const replayBatch = 500

// A replayer takes past calls through the gate again, with the agents and tools of a file.
type replayer struct {
	*app
	file *config.File
}

// pastOf shows an app's calls with their secrets, since rules have to meet the arguments as they
// were. Whatever is printed must be masked first.
func (r *replayer) pastOf(appName string) *desk.Desk {
	return desk.New(r.ledger, ledger.Scope{App: appName, AllRuns: true, Reveal: true}, desk.Options{})
}

func (r *replayer) connectAgents(ctx context.Context) error {
	for _, name := range r.file.AgentNames() {
		if err := r.connect(ctx, r.file, name); err != nil {
			return err
		}
	}
	return nil
}

// undoEdit puts back what the model asked for, since that is what rules would meet.
func (r *replayer) undoEdit(ctx context.Context, past ledger.Call) (ledger.Call, error) {
	if !past.Edited {
		return past, nil
	}
	for e, err := range r.ledger.Events(ctx, past.Run) {
		if err != nil || e.Call == past.ID && e.Type == ledger.EventCallRequested {
			past.Args, past.RawArgs, past.Cost = e.Args, e.RawArgs, e.Cost
			return past, err
		}
	}
	return past, nil
}

// judge returns what a runner's rules make of a past call, budgets aside. It is failed if the file
// lacks its agent. The runner's budgets and prices are replaced.
func (r *replayer) judge(ctx context.Context, runner *signoff.Runner, past ledger.Call) (ledger.Call, error) {
	agent, _ := r.file.Agent(past.Agent)
	switch {
	case past.Outside && past.Agent == hooktool.Agent:
		agent = r.file.HookAgent(past.Tool)
	case past.Outside:
		agent = r.file.OutsideAgent(past.Agent)
	}
	if agent == nil || agent.Name != past.Agent {
		return ledger.Call{State: ledger.Failed}, nil
	}
	runner.Budgets, runner.Prices = nil, r.pricesFor(past)
	call, err := runner.Explain(ctx, agent, past)
	if err != nil || !call.Confirming {
		return call, err
	}
	// Its own run may have had no end user to confirm it.
	endUser, err := r.desk().EndUser(ctx, past.Run)
	if err != nil || endUser != "" {
		return call, err
	}
	past.Outside = true
	return runner.Explain(ctx, agent, past)
}

// pricesFor keeps a replay from asking a service for estimates.
func (r *replayer) pricesFor(past ledger.Call) func(context.Context, ledger.Call) (signoff.Money, error) {
	return func(ctx context.Context, call ledger.Call) (signoff.Money, error) {
		switch {
		case !r.file.IsEstimated(call.Tool):
			return r.file.ServerPrice(ctx, call)
		case past.Cost == "":
			return "", errors.New("no estimate was recorded")
		}
		return past.Cost, nil
	}
}
