package tooltest

import (
	"encoding/json"
	"testing"

	"github.com/signoff-go/signoff"
	"github.com/signoff-go/signoff/model"
	"github.com/signoff-go/signoff/model/modeltest"
)

// A Gate holds a run of one call through its pauses.
type Gate struct {
	// Run is the run as the last step left it.
	Run *signoff.Run

	t      *testing.T
	saved  bool
	build  func() *signoff.Tool
	script model.Model
}

// BothWays runs a test twice: with the run kept in memory, and with it saved as
// JSON and loaded again at each pause.
func BothWays(t *testing.T, test func(*testing.T, *Gate)) {
	t.Helper()
	t.Run("kept", func(t *testing.T) { test(t, &Gate{t: t}) })
	t.Run("saved", func(t *testing.T) { test(t, &Gate{t: t, saved: true}) })
}

// Propose starts a run in which a model calls the tool, and returns the call.
// The tool is built anew for this step and for each later one.
func (g *Gate) Propose(build func() *signoff.Tool, args string) signoff.Call {
	g.t.Helper()
	g.build = build
	g.script = modeltest.Script(modeltest.Calls(modeltest.Call(build().Name, args)), modeltest.Say("Done."))
	return g.keep(new(signoff.Runner).Run(g.t.Context(), g.agent(), "Go."))
}

// Resume goes on with the run, and returns the call.
func (g *Gate) Resume(decisions ...signoff.Decision) signoff.Call {
	g.t.Helper()
	if g.saved {
		data, err := json.Marshal(g.Run)
		if g.Run = new(signoff.Run); err == nil {
			err = json.Unmarshal(data, g.Run)
		}
		if err != nil {
			g.t.Fatal(err)
		}
	}
	return g.keep(new(signoff.Runner).Resume(g.t.Context(), g.agent(), g.Run, decisions...))
}

func (g *Gate) agent() *signoff.Agent {
	return &signoff.Agent{Name: "test", Model: g.script, Tools: []*signoff.Tool{g.build()}}
}

func (g *Gate) keep(run *signoff.Run, err error) signoff.Call {
	g.t.Helper()
	if err != nil {
		g.t.Fatal(err)
	}
	g.Run = run
	return run.Calls()[0]
}
