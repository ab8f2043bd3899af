package config

import (
	"fmt"
	"strings"
	"testing"

	"github.com/signoff-go/signoff/model"
)

// twoModels ends on line 4.
const twoModels = `agents:
  a: {model: "openai:gpt-5", stream: false}
  b: {model: "azure:gpt-5"}
tools: {wire: {remote: true, cost: 1}}
`

func TestMistakesInModelPricesAndLimits(t *testing.T) {
	price := func(entry string) string { return twoModels + "model_prices:\n  " + entry + "\n" }
	budget := func(body string) string {
		return price("openai:gpt-5: {input: 1, output: 2}") + "budgets:\n  - name: x\n    " + strings.ReplaceAll(body, "; ", "\n    ")
	}
	for file, want := range map[string]string{
		price("openai:gpt-5: 1.25"):                                 "6: openai:gpt-5 must be a mapping, not a number; write the model with its prices",
		price("openai:gpt-5: {input: 1}"):                           `6: the price of "openai:gpt-5" needs both input and output`,
		price("openai:gpt-5: {input: $1, output: 2}"):               `6: input: "$1" is not an amount`,
		price("openai:gpt-5: {input: 1,25, output: 2}"):             `6: unknown key "25"`,
		price("openai:gpt-5: {input: -1, output: 2}"):               "6: input: the amount -1 is negative",
		price("openai:gpt-5: {input: 1, output: 2, cache_reed: 1}"): `6: unknown key "cache_reed" in openai:gpt-5; did you mean "cache_read"?`,
		price("openai:gpt-5: {input: 1.25e-6, output: 10}"):         "6: input is for a million tokens, and 1.25e-6 looks like the price of one; write 1.25",
		price("openai:gpt-5: {input: 150, output: 0.0006}"):         "6: output is for a million tokens, and 0.0006 looks like the price of one; write 600.00",
		price("openai:gpt5: {input: 1, output: 2}"):                 `6: no agent has the model "openai:gpt5", and azure:gpt-5 has no price; did you mean "openai:gpt-5"?`,
		price("gpt-5: {input: 1, output: 2}"):                       `6: no agent has the model "gpt-5", and azure:gpt-5 has no price; did you mean "azure:gpt-5"?`,
		"agents: {a: {model: test, price: {input: 1}}}":             "1: a price belongs to the model; write it under the top-level key model_prices",
		budget(`limit: 1; models: ["*"]`):                           `10: budget "x" covers the model azure:gpt-5, which has no price`,
		budget(`limit: 1; models: ["gpt-5*"]`):                      `10: no agent's model matches "gpt-5*"; did you mean "azure:gpt-5"?`,
		budget("limit: 1; models: []"):                              "10: models names no model",
		budget("limit: 1; models: openai:gpt-5; over: ask"):         "11: nobody is asked about a model's turn",
		budget("limit: 1; limits: {acme: 2}"):                       `10: limits are for values of split_by, and budget "x" has none`,
		budget("split_by: tenant; limits: {acme: 2}"):               `8: budget "x" has no limit for each tenant that limits leaves out`,
		budget("limit: 1; split_by: tenant; limits: 2"):             "11: limits must be a mapping, not a number",
		budget("limit: 1; split_by: tenant; limits: {acme: lots}"):  `11: acme: "lots" is not an amount`,
		budget(`limit: 1; split_by: tenant; limits: {"acme*": 2}`):  `11: limits takes whole values of split_by, not "acme*"`,
	} {
		project(t, file)
		if _, err := Load("signoff.yaml"); !strings.HasPrefix(message(err), "signoff.yaml:"+want) {
			t.Errorf("got  %v\nwant %s", err, want)
		}
	}
}

func TestEachModelHasItsOwnPriceOrNone(t *testing.T) {
	f := load(t, twoModels+`model_prices:
  openai:gpt-5: {input: 1.25, output: 10, cache_read: 0.125, cache_write: 0}
budgets:
  - {name: each run, limit: 1, per: run}
  - {name: x, models: ["openai:*"], limit: 1, split_by: tenant, limits: {007: 5, true: "6.50"}}
`)
	priced := agentOf(t, f, "a").Model
	equal(t, "the price", priced.(model.Priced).Price(), model.Price{Input: "1.25", Output: "10", CacheRead: "0.125", CacheWrite: "0"})
	_, name := priced.(model.Named).Name()
	equal(t, "the name", name, "openai:gpt-5")
	_, otherIsPriced := agentOf(t, f, "b").Model.(model.Priced)
	equal(t, "whether another provider's has a price", otherIsPriced, false)

	budgets := f.Runner(nil).Budgets
	equal(t, "the models of a budget that names none", fmt.Sprint(f.ModelsUnder(budgets[0])), "[openai:gpt-5]")
	equal(t, "the budget", fmt.Sprint(budgets[1].Models, budgets[1].Limits), "[openai:*] map[007:5 true:6.50]")
}

func TestSparePricesAreNoMistakeOnceEveryModelHasOne(t *testing.T) {
	load(t, "agents: {a: {model: test}}\nmodel_prices:\n  test: {input: 0, output: 0}\n  openai:gpt-5: {input: 1.25, output: 10}\n")
}

func TestABudgetOverModelsDoesNotStandOverAGatewaysServer(t *testing.T) {
	f := load(t, `agents: {a: {model: test, tools: ["s__*"]}}
mcp: {s: {command: [cat], cost: 1}}
model_prices: {test: {input: 1, output: 1}}
budgets:
  - {name: each run, limit: 1, per: run}
  - {name: thinking, models: test, limit: 1, per: day}
`)
	if err := f.CheckForGateway(); !strings.Contains(message(err), "nothing would limit s") {
		t.Errorf("got %v", err)
	}
}
