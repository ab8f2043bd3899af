package conformance

import (
	"context"
	"crypto/rand"
	"os"
	"strings"
	"testing"

	"github.com/signoff-go/signoff"
)

// TestLive spends a few hundred tokens on each service whose key is set.
func TestLive(t *testing.T) {
	for _, a := range adapters {
		bothWays(t, a.name, func(t *testing.T, stream bool) {
			if os.Getenv(a.liveKey) == "" {
				t.Skipf("%s is not set", a.liveKey)
			}
			type door struct {
				Name string `json:"name"`
			}
			code, ran := rand.Text()[:8], 0
			tool := signoff.NewTool("get_code", "Returns the code of a door.", signoff.AlwaysAsk, func(context.Context, door) (string, error) {
				ran++
				return code, nil
			})
			agent := &signoff.Agent{Name: "live", Model: watched{a.live, t, stream}, Tools: []*signoff.Tool{tool}}

			run, err := new(signoff.Runner).Run(t.Context(), agent, `Call get_code once, for the door "front", then repeat the code exactly.`)
			if err != nil {
				t.Fatal(err)
			}
			if run = restarted(t, run); len(run.Pending()) != 1 || ran != 0 {
				t.Fatalf("the tool ran %d times, and the run did not pause on one call: %+v", ran, run.Calls())
			}
			if run, err = new(signoff.Runner).Resume(t.Context(), agent, run, run.ApproveAll()...); err != nil {
				t.Fatal(err)
			}
			if got, err := run.Output(); ran != 1 || !strings.Contains(got, code) || run.Usage().OutputTokens == 0 {
				t.Errorf("the tool ran %d times and gave %s; the answer is %q, %v, for %+v", ran, code, got, err, run.Usage())
			}
		})
	}
}
