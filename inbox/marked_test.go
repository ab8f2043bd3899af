package inbox_test

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/signoff-go/signoff"
	"github.com/signoff-go/signoff/ledger"
	"github.com/signoff-go/signoff/policy"
	"github.com/signoff-go/signoff/tool/shell"
)

func TestACardMarksThePartOfALineThatAsks(t *testing.T) {
	t.Parallel()
	o := newOffice(t)
	var err error
	o.runner.Policy, err = policy.New(nil, policy.Rule{Tools: []string{"shell"}, When: "reads_only", Then: policy.Allow})
	o.ok(err)
	ask := func(secret ...string) ledger.Call {
		tool := shell.New(shell.Config{Dir: t.TempDir()}, signoff.AlwaysAsk)
		tool.SecretArgs = secret
		out, err := o.runner.Propose(t.Context(), tool, signoff.Proposal{Args: json.RawMessage(`{"command":"ls é | tee '<b>' && pwd"}`)})
		o.ok(err)
		return out.Call
	}
	page := o.get("ann", "/calls/"+ask().ID).is(200)
	if want := "ls é | <mark>tee &#39;&lt;b&gt;&#39;</mark> &amp;&amp; pwd"; !strings.Contains(page.body, want) {
		t.Errorf("the card lacks %s", want)
	}
	hidden := ask("command")
	o.get("ann", "/calls/"+hidden.ID).is(200).lacks("tee ")
	o.get("ann", "/v1/calls/"+hidden.ID).is(200).lacks("tee ")
}
