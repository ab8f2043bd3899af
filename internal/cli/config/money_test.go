package config

import (
	"fmt"
	"strings"
	"testing"

	"github.com/signoff-go/signoff"
	"github.com/signoff-go/signoff/ledger"
)

// shop ends on line 7.
const shop = `agents:
  a: {model: "openai:m", tools: ["*"], handoffs: [b]}
  b: {model: test}
tools:
  refund: {command: [cat], parameters: {properties: {amount: {type: number}}}, cost: args.amount}
  mail: {command: [cat], approval: never}
mcp: {far: {url: "https://mcp.example", hosted: true, cost: {"send/*": 2, "send/free": 0}}}
`

func TestMistakesInRulesPricesAndBudgets(t *testing.T) {
	rule := func(body string) string { return shop + "rules:\n  - " + strings.ReplaceAll(body, "; ", "\n    ") }
	budget := func(body string) string { return shop + "budgets:\n  - " + strings.ReplaceAll(body, "; ", "\n    ") }
	cost := func(text string) string {
		return withTool("\n    command: [cat]\n    parameters: {properties: {n: {}}}\n    cost: " + text)
	}
	for file, want := range map[string]string{
		shop + "rules: {tool: refund}":   "8: rules must be a list, not a mapping; start each item with a dash",
		rule("refund"):                   "9: a rule must be a mapping, not text",
		rule("then: ask"):                "9: this rule names no tool",
		rule("tool: []; then: ask"):      "9: tool names no tool",
		rule("tool: refund"):             "9: this rule does nothing",
		rule("tools: refund"):            `9: unknown key "tools" in a rule; did you mean "tool"?`,
		rule("then: ask; tool: refnd"):   `10: no tool matches "refnd"; did you mean "refund"?`,
		rule("tool: refund; then: alow"): `10: then cannot be "alow"; did you mean "allow"?`,
		rule("tool: refund; then: allow; when: ! has(args.amount)"):                           "11: YAML takes the ! that starts this value for a tag",
		rule("tool: refund; then: allow; when: !has(args.amount)"):                            "11: YAML takes the !",
		"\uFEFF# é\u2028\r\nrules: [{reason: é😀, when: ! priced}]":                            "3: YAML takes the !",
		"\uFEFFrules: [{when: ! priced}]":                                                     "1: YAML takes the !",
		rule("tool: refund; then: allow; when:"):                                              "11: when has no value",
		rule(`tool: refund; then: allow; when: " "`):                                          "11: when is empty",
		rule("tool: refund; then: ask; when: args.amont > 1"):                                 `11: when: there is no field "amont"; did you mean "amount"?`,
		rule("tool: refund; then: ask; when: args.amount >"):                                  "11: when: at character 14",
		rule(`tool: mail; then: deny; when: agent == "A"`):                                    `11: when: the value is never "A"; did you mean "a"?`,
		budget("name: x; limit: 1; per: tenant"):                                              `11: per cannot be "tenant"; write one of run, day, month, total; for a limit for each tenant or user, add split_by`,
		rule("tool: mail; then: ask; when: cost > 1"):                                         "11: when reads cost, but no tool of this rule has one; give mail a cost",
		rule("{name: x, tool: mail, then: ask}\n  - name: x; tool: transfer_to_b; then: ask"): `10: two rules are named "x"`,

		cost("-1"):                      "6: cost: the amount -1 is negative",
		cost("$5"):                      `6: cost: "$5" is not an amount`,
		cost("1,50"):                    `6: cost: "1,50" is not an amount`,
		cost(".nan"):                    `6: cost: ".nan" is not an amount`,
		cost(""):                        "6: cost has no value",
		cost("args.m"):                  `6: cost: there is no field "m"`,
		cost("cost * 2"):                "6: cost: a price cannot depend on cost",
		cost("1 > 2"):                   `6: cost: "1 > 2" is not an amount`,
		withTool("{agent: a, cost: 1}"): "3: cost does not apply to an agent",
		withTool("{builtin: sume.start_video, estimate: true, cost: 1}"): "3: cost does not apply to a tool whose service gives its estimate",

		budget("limit: 1"):                                              "9: this budget needs a name",
		budget("name: x"):                                               `9: budget "x" has no limit`,
		budget("name: x; limit: 1,000"):                                 `10: limit: "1,000" is not an amount`,
		budget("name: x; limit: 1; per: week"):                          `11: per cannot be "week"; write one of run, day, month, total`,
		budget("name: x; limit: 1; over: allow"):                        `11: over cannot be "allow"; write one of ask, deny`,
		budget("name: x; limit: 1; timezone: UTC"):                      "11: timezone does not apply",
		budget("name: x; limit: 1; per: day; timezone: Local"):          `12: timezone cannot be "Local"`,
		budget("name: x; limit: 1; split_by: data.tenant"):              "11: split_by takes a key of the run's data, not an expression; write tenant",
		budget("name: x; limit: 1; tools: [refunds]"):                   `11: no tool matches "refunds"`,
		budget(`name: x; limit: 1; tools: ["*"]`):                       `11: budget "x" covers mail, which has no cost`,
		budget("name: x; limit: 1; tools: far__other"):                  `11: budget "x" covers far__other, which has no cost`,
		budget("name: x; limit: 1; tools: [transfer_to_b]"):             "11: an agent has no cost of its own",
		budget("{name: x, limit: 1}\n  - {name: x, limit: 2}"):          `10: two budgets are named "x"`,
		withTool("{command: [cat]}") + "budgets: [{name: x, limit: 1}]": `4: budget "x" covers nothing`,
	} {
		project(t, file)
		if _, err := Load("signoff.yaml"); !strings.HasPrefix(message(err), "signoff.yaml:"+want) {
			t.Errorf("got  %v\nwant %s", err, want)
		}
	}
}

func TestRulesPricesAndBudgetsReachTheGate(t *testing.T) {
	setenv(t, "OPENAI_API_KEY=key")
	f := load(t, shop+`rules:
  - {tool: [refund, "far__*"], when: "cost <= 20.5", then: allow}
  - {name: no mail, tool: mail, then: deny}
budgets:
  - {name: day, tools: [refund], limit: "20.25", per: day, timezone: Asia/Tokyo, split_by: tenant, over: deny}
`)
	runner := f.Runner(ledger.Memory())
	b := runner.Budgets[0]
	equal(t, "the budget", fmt.Sprint(b.Per, " ", b.Zone, " ", b.SplitBy), "day Asia/Tokyo tenant")
	for call, want := range map[[2]string]string{
		{"refund", `{"amount": 20.25}`}: "approved 20.25 rule 1 (cost <= 20.5)",
		{"refund", `{"amount": 20.26}`}: "rejected 20.26 budget day",
		{"refund", `{"amount": -5}`}:    "pending  rule 1",
		{"refund", `{}`}:                "pending  rule 1",
		{"mail", `{}`}:                  "rejected  no mail",
		{"far__send/paid", `{}`}:        "approved 2.00 rule 1 (cost <= 20.5)",
		{"far__send/free", `{}`}:        "approved 0.00 rule 1 (cost <= 20.5)",
		{"far__other", `{}`}:            "pending  rule 1",
	} {
		host := f.HostOf(call[0])
		got, err := runner.Explain(t.Context(), agentOf(t, f, "a"), signoff.Call{Tool: call[0], Args: []byte(call[1]), Server: host, Hosted: host != ""})
		must(t, err)
		equal(t, call[0]+call[1], fmt.Sprintf("%s %s %s", got.State, got.Cost, got.Rule), want)
	}
}
