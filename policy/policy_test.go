package policy_test

import (
	"context"
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"github.com/signoff-go/signoff"
	"github.com/signoff-go/signoff/ledger"
	"github.com/signoff-go/signoff/policy"
	"github.com/signoff-go/signoff/tool/shell"
)

const paySchema = `{"type": "object", "properties": {
	"order": {"type": "integer"}, "amount": {"type": "number"}, "note": {"type": ["string", "null"]}, "x-rush": {"type": "boolean"},
	"items": {"type": "array", "items": {"type": "object", "properties": {"sku": {"type": "string"}}}},
	"currency": {"enum": ["usd", "eur"]}, "extra": {"type": "object"}}}`

// tools returns pay, which costs 0.30; fs__read, which takes anything; and shell.
func tools(approval signoff.Approval) []*signoff.Tool {
	nothing := func(context.Context, json.RawMessage) (string, error) { return "", nil }
	pay, read := signoff.NewRawTool("pay", "", []byte(paySchema), approval, nothing), signoff.NewRawTool("fs__read", "", nil, approval, nothing)
	pay.Price, read.Server = "0.30", "fs"
	return []*signoff.Tool{pay, read, shell.New(shell.Config{}, approval)}
}

func rule(tool, when string, then policy.Action) policy.Rule {
	return policy.Rule{Tools: []string{tool}, When: when, Then: then}
}

// explain takes a call through the gate.
func explain(t *testing.T, approval signoff.Approval, tool, args string, rules ...policy.Rule) signoff.Call {
	t.Helper()
	agent := &signoff.Agent{Name: "shop", Tools: tools(approval)}
	judge, err := policy.New(agent.Tools, rules...)
	if err != nil {
		t.Fatal(err)
	}
	call, err := (&signoff.Runner{Policy: judge}).Explain(t.Context(), agent, signoff.Call{Tool: tool, Args: []byte(args), Data: map[string]string{"tenant": "a"}})
	if err != nil {
		t.Fatal(err)
	}
	return call
}

func TestConditions(t *testing.T) {
	const holds, fails, asks = ledger.Rejected, ledger.Approved, ledger.Pending
	for _, tc := range []struct {
		when, args string
		want       ledger.State
	}{
		{"args.amount == 20", `{"amount": 20.0}`, holds},
		{"args.amount == 20.0 && args.amount <= 20.0", `{"amount": 20}`, holds},
		{"args.amount in [10, 20.0]", `{"amount": 2e1}`, holds},
		{"args.amount <= 20", `{"amount": 20.01}`, fails},
		{"args.amount <= 20", `{"amount": 20.0000000000000001}`, asks},
		{"args.amount > 500", `{"amount": 1e30}`, holds},
		{"args.order == 9007199254740993", `{"order": 9007199254740993}`, holds},
		{"args.order == 9007199254740993", `{"order": 9007199254740992}`, fails},
		{"args.order == 9007199254740993", `{"order": 9007199254740993.0}`, holds},
		{"args.order + 1 > 9007199254740993", `{"order": 9007199254740993}`, holds},
		{"args.order > 9223372036854775807", `{"order": 9223372036854775808}`, holds},
		{"args.order * args.order > 0", `{"order": 9007199254740993}`, asks},
		{"args.amount * 3 == 0.3 && cost == 0.1 + 0.2 && cost < 1", `{"amount": 0.1}`, holds},
		{"args.order / 100 * 0.5 == 0.75 && args.order % 100 == 50", `{"order": 150}`, holds},
		{"args.order / 60 * 3 >= 1 && args.order / 60 * 3 <= 1", `{"order": 20}`, holds},
		{"20 == 20.0 && double(size(tool)) == 3 && (args.order > 1 ? 1 : 0.5) == size(args) / 2", `{"order": 1}`, holds},
		{"int(size(tool) / size(agent) * 2) == 1 && int(double(args.order) * double(2)) == 4 && -(1 + 2) == -3", `{"order": 2}`, holds},
		{"[1, 2].exists_one(n, n == args.order) && [1, 2][3 - args.order] == 2", `{"order": 2}`, holds},
		{"args.order * 2 + args.note == 1", `{"order": 2, "note": "x"}`, asks},
		{"1 / args.order > 0", `{"order": 0}`, asks},
		{"size(args.items) * 0.5 - 1 < 0", `{"items": [{}]}`, holds},
		{"args.amount > 5", `{}`, asks},
		{"has(args.amount) && args.amount > 5", `{}`, fails},
		{`args["x-rush"]`, `{"x-rush": true}`, holds},
		{"args.extra.on", `{"extra": {"on": "yes"}}`, asks},
		{"args.note == null", `{"note": null}`, holds},
		{`args.items.map(i, i.sku + "!") == ["a!"]`, `{"items": [{"sku": "a"}]}`, holds},
		{`args.note.lowerAscii().matches("^re")`, `{"note": "REFUND"}`, holds},
		{`1 in args.extra.list`, `{"extra": {"list": [1.00000000000000000001]}}`, asks},
		{`tool == "pay" && agent == "shop" && server == "" && priced && data.tenant == "a"`, `{}`, holds},
		{`data.region == "eu"`, `{}`, asks},
		{`args.items.all(a, args.items.all(b, args.items.all(c, true)))`, `{"items": [{}` + strings.Repeat(",{}", 5000) + `]}`, asks},
	} {
		if got := explain(t, signoff.NeverAsk, "pay", tc.args, rule("pay", tc.when, policy.Deny)); got.State != tc.want {
			t.Errorf("%s on %.60s: the call is %s (%s%s), want %s", tc.when, tc.args, got.State, got.Reason, got.Result, tc.want)
		}
	}
}

func TestDenyBeatsAnErrorBeatsAskBeatsAllow(t *testing.T) {
	rules := []policy.Rule{
		rule("*", "", policy.Allow),
		{Name: "large", Tools: []string{"shell", "p*"}, When: "args.amount > 20", Then: policy.Ask, Reason: "it is large"},
		rule("pay", "args.order == 1", policy.Deny),
	}
	for args, want := range map[string]string{
		`{"amount": 1, "order": 2}`:  "approved, rule 1 (every call), ",
		`{"amount": 21, "order": 2}`: "pending, large, it is large",
		`{"amount": 21}`:             "pending, rule 3, the policy failed: rule 3: no such key: order",
		`{"order": 1}`:               "rejected, rule 3, a rule denies calls where args.order == 1",
	} {
		call := explain(t, signoff.AlwaysAsk, "pay", args, rules...)
		if got := fmt.Sprintf("%s, %s, %s", call.State, call.Rule, call.Reason+call.Message); got != want {
			t.Errorf("%s: got %q, want %q", args, got, want)
		}
	}
}

func TestToolWithNoPriceHasNoCostButCanBeToldApart(t *testing.T) {
	for when, want := range map[string]ledger.State{"cost < 5": ledger.Pending, `!priced && server == "fs"`: ledger.Approved} {
		if call := explain(t, signoff.AlwaysAsk, "fs__read", "{}", rule("fs__*", when, policy.Allow)); call.State != want {
			t.Errorf("%s: the call is %s (%s)", when, call.State, call.Reason)
		}
	}
}

func TestMistakesAreNamed(t *testing.T) {
	for why, r := range map[string]policy.Rule{
		`no field "amont"; did you mean "amount"?`:           rule("pay", "args.amont > 5", policy.Ask),
		`no field "Amount"`:                                  rule("pay", `has(args.Amount)`, policy.Ask),
		`no field "rush"`:                                    rule("pay", `args["rush"]`, policy.Ask),
		`no field "notes"`:                                   rule("pay", `"notes" in args`, policy.Ask),
		`no field "skew"`:                                    rule("pay", `args.items.exists(i, i.skew == "a")`, policy.Ask),
		`no field "skus"`:                                    rule("pay", `{"a": [args.items[0].skus.size()]}.a[0] > 1`, policy.Ask),
		`no field "cents" there`:                             rule("pay", `args.amount.cents > 1`, policy.Ask),
		`no field "cmd"`:                                     rule("shell", `args.cmd == "ls"`, policy.Ask),
		"type number with one of type string":                rule("pay", `args.order == "7"`, policy.Deny),
		"string or null with one of type number":             rule("pay", `args.note in [1, 2]`, policy.Deny),
		"type string with one of type number":                rule("pay", `data.limit > cost`, policy.Deny),
		`"amount" is no variable`:                            rule("pay", "amount > 5", policy.Ask),
		`did you mean "cost"?`:                               rule("pay", "costs > 5", policy.Ask),
		"at character 13":                                    rule("pay", "args.amount = 5", policy.Ask),
		"not true or false":                                  rule("pay", "tool", policy.Ask),
		"type number, not true or false":                     rule("pay", "args.amount", policy.Ask),
		`never "USD"; did you mean "usd"?`:                   rule("pay", `args.currency in ["eur", "USD"]`, policy.Deny),
		`never "pey"`:                                        rule("*", `"pey" == tool`, policy.Deny),
		`never "files"`:                                      rule("*", `server != "files"`, policy.Deny),
		"write == for equality":                              rule("pay", "args.amount = 5", policy.Deny),
		"&& for and":                                         rule("pay", "priced and true", policy.Deny),
		"matches takes only text":                            rule("pay", "tool.matches(args.note)", policy.Ask),
		"replace takes only text":                            rule("pay", `args.note.replace("a", args.note) == ""`, policy.Ask),
		"invalid matches":                                    rule("pay", `tool.matches("(")`, policy.Ask),
		"only a shell tool has argv":                         rule("pay", `argv[0] == "ls"`, policy.Ask),
		"4096 characters":                                    rule("pay", strings.Repeat("true && ", 600)+"true", policy.Ask),
		"32 levels":                                          rule("pay", strings.Repeat("(", 99)+"true"+strings.Repeat(")", 99), policy.Ask),
		`no tool matches "pey"`:                              rule("pey", "", policy.Ask),
		"not a valid glob":                                   rule("[", "", policy.Ask),
		`its action is "block", not allow, confirm, ask or `: rule("pay", "", "block"),
		`like "group:finance"`:                               {Tools: []string{"pay"}, Then: policy.Ask, Approvers: []string{"finance"}, Quorum: 2},
		"names no tool":                                      {Then: policy.Allow},
	} {
		_, err := policy.New(tools(signoff.AlwaysAsk), rule("*", "args.anything.at_all == 1", policy.Ask), r)
		if text := fmt.Sprint(err); !strings.HasPrefix(text, "rule 2: ") || !strings.Contains(text, why) {
			t.Errorf("got %q, want %q", text, why)
		}
	}
	if _, err := policy.New(nil, rule("later", "args.x > 1", policy.Ask)); err != nil {
		t.Errorf("without tools: %v", err)
	}
}

func TestACallMeetsTheQuorumOfEveryRuleThatMayMatch(t *testing.T) {
	needs := func(tool, when string, approvers ...string) policy.Rule {
		return policy.Rule{Tools: []string{tool}, When: when, Then: policy.Ask, Approvers: approvers}
	}
	rules := []policy.Rule{
		rule("*", "", policy.Allow), needs("pay", "args.amount > 10", "ann"), needs("pay", "args.amount > 100", "bob"), needs("shell", `argv[0] == "rm"`, "ops"),
	}
	for _, tt := range []struct{ tool, args, want string }{
		{"pay", `{"amount":5}`, "[]"},
		{"pay", `{"amount":50}`, "[ann]"},
		{"pay", `{"amount":500}`, "[ann bob]"},
		{"pay", `{}`, "[ann bob]"}, // leaving the argument out is no way around them
		{"shell", command("ls"), "[]"},
		{"shell", command("$X -r /"), "[ops]"},
	} {
		if got := fmt.Sprint(explain(t, signoff.NeverAsk, tt.tool, tt.args, rules...).Quorums); got != tt.want {
			t.Errorf("%s %s needs %s, want %s", tt.tool, tt.args, got, tt.want)
		}
	}
	for _, bad := range []policy.Rule{
		{Tools: []string{"pay"}, Then: policy.Allow, Quorum: 2},
		{Tools: []string{"pay"}, Then: policy.Ask, Quorum: 2, Approvers: []string{"ann"}},
		{Tools: []string{"pay"}, Then: policy.Ask, Quorum: 2, Approvers: []string{"ann", "ann"}},
	} {
		if _, err := policy.New(nil, bad); err == nil {
			t.Errorf("%+v was accepted", bad)
		}
	}
}

func TestTheRequesterOfAnAgentsCallIsItsOwner(t *testing.T) {
	for _, tc := range []struct {
		when string
		then policy.Action
		want ledger.State
	}{
		{"requester == 'ann'", policy.Allow, ledger.Approved},
		{"requester == 'ann'", policy.Deny, ledger.Rejected},
		{"requester == 'laptop'", policy.Deny, ledger.Rejected}, // an owner frees it from no rule
		{"requester == 'bob'", policy.Allow, ledger.Pending},
	} {
		agent := &signoff.Agent{Name: "shop", Tools: tools(signoff.AlwaysAsk)}
		judge, err := policy.New(agent.Tools, rule("pay", tc.when, tc.then))
		if err != nil {
			t.Fatal(err)
		}
		asked := signoff.Call{Tool: "pay", Args: []byte("{}"), RequestedBy: "laptop", AgentOwner: "ann", ForOwner: true}
		if call, err := (&signoff.Runner{Policy: judge}).Explain(t.Context(), agent, asked); err != nil || call.State != tc.want {
			t.Errorf("%s if %s: the call is %s, %v; want %s", tc.then, tc.when, call.State, err, tc.want)
		}
	}
}
