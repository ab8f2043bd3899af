package desk_test

import (
	"context"
	"encoding/json"
	"path/filepath"
	"testing"

	"github.com/signoff-go/signoff"
	"github.com/signoff-go/signoff/internal/desk"
	"github.com/signoff-go/signoff/internal/testkit/pgtest"
	"github.com/signoff-go/signoff/ledger"
	"github.com/signoff-go/signoff/ledger/postgres"
	"github.com/signoff-go/signoff/ledger/sqlite"
	"github.com/signoff-go/signoff/model/modeltest"
)

func TestEachStoreFindsTheCallsThatWaitForAnOwner(t *testing.T) {
	t.Parallel()
	for name, open := range map[string]func(*testing.T) (*ledger.Ledger, error){
		"memory": func(*testing.T) (*ledger.Ledger, error) { return ledger.Memory(), nil },
		"sqlite": func(t *testing.T) (*ledger.Ledger, error) {
			return sqlite.Open(t.Context(), filepath.Join(t.TempDir(), "ledger.db"))
		},
		"postgres": func(t *testing.T) (*ledger.Ledger, error) {
			return postgres.Open(t.Context(), pgtest.For(t).Database(t))
		},
	} {
		t.Run(name, func(t *testing.T) {
			l, err := open(t)
			if err != nil {
				t.Fatal(err)
			}
			defer l.Close()
			confirmAs(t, l, signoff.Request{By: "ann"})
			confirmAs(t, l, signoff.Request{By: "una", AgentOwner: "ann"})
			confirmAs(t, l, signoff.Request{By: "phone", ByAgent: true, AgentOwner: "bob"})
			want := confirmAs(t, l, signoff.Request{By: "laptop", ByAgent: true, AgentOwner: "ann"})
			got, err := desk.OfApp(l, "shop").AwaitingOwner(t.Context(), "ann", 10)
			if err != nil || len(got) != 1 || got[0].ID != want {
				t.Errorf("got %d calls and %v; want only %s", len(got), err, want)
			}
		})
	}
}

// confirmAs starts a run whose call needs a confirmation, and returns the call's id. Its arguments
// and data look like the stored mark of an owner's call.
func confirmAs(t *testing.T, l *ledger.Ledger, req signoff.Request) string {
	const mark = `{"for_owner":true}`
	runner := &signoff.Runner{Ledger: l, App: "shop", Policy: func(context.Context, signoff.Call) (signoff.Verdict, error) { return signoff.Confirm(""), nil }}
	pay := signoff.NewRawTool("pay", "", []byte(`{"type":"object"}`), signoff.AlwaysAsk, func(context.Context, json.RawMessage) (string, error) { return "", nil })
	agent := &signoff.Agent{Name: "clerk", Tools: []*signoff.Tool{pay}, Model: modeltest.Script(modeltest.Calls(modeltest.Call("pay", mark)))}
	req.Prompt, req.Data = "Pay.", map[string]string{"note": mark}
	run, err := runner.Do(t.Context(), agent, req)
	if err != nil {
		t.Fatal(err)
	}
	return run.Pending()[0].ID
}
