package once

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"pgregory.net/rapid"

	"github.com/signoff-go/signoff"
	"github.com/signoff-go/signoff/ledger"
	"github.com/signoff-go/signoff/model"
	"github.com/signoff-go/signoff/model/modeltest"
)

func gated(call ledger.Call) bool {
	return call.Hosted || slices.Contains([]string{"pay", "keyed", "asks", "job"}, call.Tool)
}

// drawScript adds the script of an agent, and of those that it calls, and returns its name.
func (w *world) drawScript(depth int) string {
	id := len(w.scripts)
	w.scripts = append(w.scripts, nil)
	kinds := []string{"pay", "pay", "keyed", "receipt", "asks", "job", "pick", "hosted", "handoff"}
	if depth < 2 {
		kinds = append(kinds, "agent", "agent")
	}
	var turns []model.Message
	for range rapid.IntRange(1, 3-depth).Draw(w.T, "turns") {
		var calls []model.Call
		for _, tool := range rapid.SliceOfN(rapid.SampledFrom(kinds), 1, 3).Draw(w.T, "tools") {
			n := len(w.manner)
			w.manner[n] = rapid.SampledFrom([]string{"works", "works", "slow", "declines", "doubts", "dies"}).Draw(w.T, "manner")
			call := modeltest.Call(tool, fmt.Sprintf(`{"n":%d,"amount":100}`, n))
			switch tool {
			case "hosted":
				call.Hosted, call.Server, call.ProviderID = true, "server", fmt.Sprint(n)
			case "handoff":
				call = modeltest.Call(fmt.Sprint("transfer_to_agent", id, "b"), "{}")
			case "agent":
				call = modeltest.Call(w.drawScript(depth+1), `{"input":"go"}`)
			}
			calls = append(calls, call)
		}
		turns = append(turns, modeltest.Calls(calls...))
	}
	w.scripts[id] = modeltest.Script(append(turns, modeltest.Say("done"))...)
	return fmt.Sprint("agent", id)
}

// act is what every tool does, the provider's too.
func (w *world) act(p *process, call ledger.Call, o order) error {
	if p.dead.Load() || w.manner[o.N] == "declines" {
		return errors.New("declined")
	}
	w.effect(call, o)
	switch w.manner[o.N] {
	case "slow":
		time.Sleep(3 * signoff.DefaultLease)
	case "doubts":
		return signoff.ErrUnknownOutcome
	case "dies":
		p.dead.Store(true)
	}
	return nil
}

func (w *world) tools(p *process) []*signoff.Tool {
	run := func(ctx context.Context, o order) (string, error) {
		call := signoff.CallFrom(ctx)
		if call.Tool == "asks" && !call.Approved {
			return "", signoff.AskFirst("", nil)
		}
		err := w.act(p, call, o)
		if call.Tool == "job" && err == nil {
			err = signoff.Defer(time.Now().Add(time.Minute).Format(time.RFC3339))
		}
		return "ok", err
	}
	pay, keyed, job := signoff.NewTool("pay", "", signoff.AlwaysAsk, run), signoff.NewTool("keyed", "", signoff.AlwaysAsk, run), signoff.NewTool("job", "", signoff.AlwaysAsk, run)
	pay.Expires, keyed.Idempotent = 10*time.Minute, true
	job.Poll = func(_ context.Context, ends string) (signoff.JobStatus, error) {
		return signoff.JobStatus{Done: time.Now().After(must(time.Parse(time.RFC3339, ends)))}, nil
	}
	return []*signoff.Tool{
		pay, keyed, job, signoff.NewTool("receipt", "", signoff.NeverAsk, run), signoff.NewTool("asks", "", signoff.NeverAsk, run),
		signoff.NewExternalTool[order]("pick", "", signoff.NeverAsk),
	}
}

// hosting runs the calls that a request approves, and then lets the script reply.
func (w *world) hosting(p *process, script model.Model) modeltest.Func {
	return func(ctx context.Context, req model.Request) (reply model.Reply, _ error) {
		for chunk, err := range script.Generate(ctx, req) {
			if err != nil {
				return reply, err
			}
			if chunk.Reply != nil {
				reply = *chunk.Reply
			}
		}
		for i, m := range req.Messages {
			for j, result := range m.Results() {
				if result.Outcome != model.Approved {
					continue
				}
				var o order
				c := req.Messages[i-1].Calls()[j]
				check(json.Unmarshal([]byte(c.Args), &o))
				err := w.act(p, ledger.Call{ID: c.ID, Hosted: true}, o)
				if errors.Is(err, signoff.ErrUnknownOutcome) {
					return reply, err
				}
				reply.Hosted = append(reply.Hosted, model.HostedResult{ProviderID: c.ProviderID, Text: "ran", Failed: err != nil})
			}
		}
		return reply, nil
	}
}

// agent returns the outermost agent. Each can call the later ones, and hand off to a twin.
func (w *world) agent(p *process) (agent *signoff.Agent) {
	tools := w.tools(p)
	for id, script := range slices.Backward(w.scripts) {
		twin := signoff.Agent{
			Name: fmt.Sprint("agent", id, "b"), Model: w.hosting(p, script), Tools: slices.Clip(tools), MaxTurns: 1000,
			Hosted: []signoff.HostedServer{{Label: "server", URL: "https://mcp.example"}},
		}
		agent = new(twin)
		agent.Name, agent.Tools = strings.TrimSuffix(twin.Name, "b"), slices.Concat(twin.Tools, []*signoff.Tool{signoff.NewHandoff(&twin, signoff.NeverAsk)})
		tools = append(tools, signoff.NewAgentTool(agent.Name, "", signoff.NeverAsk, agent))
	}
	return agent
}
