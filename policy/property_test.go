package policy_test

import (
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/signoff-go/signoff"
	"github.com/signoff-go/signoff/ledger"
	"github.com/signoff-go/signoff/policy"
)

func pick[T any](r *rand.Rand, options ...T) T { return options[r.IntN(len(options))] }

func someRule(r *rand.Rand, actions ...policy.Action) policy.Rule {
	condition := func() string {
		return pick(r, "true", "false", "args.amount > 20", "args.amount <= 20.0", "has(args.amount)", "cost < 1", "priced", `server == "fs"`,
			`data.tenant == "a"`, `data.absent == ""`, `argv[0] == "ls"`, `argv[1] == "x"`, `"rm" in argv`, `argv[0] == "rm"`, `size(argv) > 2`)
	}
	when := pick(r, "", condition(), "!("+condition()+")", condition()+pick(r, " && ", " || ")+condition())
	return rule(pick(r, "*", "*", "pay", "shell", "fs__*"), when, pick(r, actions...))
}

// freedom ranks what it takes for a call to run: nothing, a standing approval, a decision
// of its own, or other rules.
func freedom(t *testing.T, agent *signoff.Agent, call signoff.Call, rules []policy.Rule) int {
	judge, err := policy.New(nil, rules...)
	if err != nil {
		t.Fatal(err)
	}
	call, err = (&signoff.Runner{Policy: judge}).Explain(t.Context(), agent, call)
	switch {
	case err != nil || call.State == ledger.Failed:
		t.Fatal(err, call.Result)
	case call.State == ledger.Approved:
		return 3
	case call.State == ledger.Rejected:
		return 0
	case strings.HasPrefix(call.Reason, "the policy failed"):
		return 1
	}
	return 2
}

func TestAddingADenyOrAskRuleNeverLetsMoreThrough(t *testing.T) {
	agents := []*signoff.Agent{{Tools: tools(signoff.AlwaysAsk)}, {Tools: tools(signoff.NeverAsk)}}
	tightened := 0
	for seed := range uint64(2000) {
		r := rand.New(rand.NewPCG(seed, 0))
		var rules []policy.Rule
		for range r.IntN(4) {
			rules = append(rules, someRule(r, policy.Allow, policy.Allow, policy.Ask, policy.Deny))
		}
		more := slices.Insert(slices.Clone(rules), r.IntN(len(rules)+1), someRule(r, policy.Ask, policy.Deny))
		agent, call := pick(r, agents...), signoff.Call{Tool: pick(r, "pay", "fs__read", "shell"), Data: map[string]string{"tenant": pick(r, "a", "b")}}
		call.Args = []byte(pick(r, `{}`, `{"amount":20}`, `{"amount":20.5}`))
		if call.Tool == "shell" {
			call.Args = []byte(command(pick(r, "ls", "ls x", "rm x", "ls; rm x", "ls '",
				"/bin/rm x", "env ls x", "sudo -X ls", "ls $F", "ls *.go", "xargs ls", "sh -c 'ls; rm x'", "git -C . x", "tool -v x", "$X")))
		}
		switch before, after := freedom(t, agent, call, rules), freedom(t, agent, call, more); {
		case after > before:
			t.Fatalf("seed %d: %s %s went from %d to %d under %+v", seed, call.Tool, call.Args, before, after, more)
		case after < before:
			tightened++
		}
	}
	if tightened < 400 {
		t.Errorf("only %d added rules had any effect", tightened)
	}
}
