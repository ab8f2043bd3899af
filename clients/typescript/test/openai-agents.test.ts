import assert from "node:assert/strict";
import { test } from "node:test";
import { setTimeout } from "node:timers/promises";
import { Agent, RunState, tool as plainTool } from "@openai/agents";
import { withSignoff } from "signoff/openai-agents";
import { z } from "zod";
import { serve } from "./server.ts";
import { open, runner, scripted } from "./shops/openai-agents.ts";
import { testAdapter } from "./shops/suite.ts";

const server = await serve();
testAdapter(server, "openai-agents", open);

const pay = { name: "pay", description: "Pay someone.", parameters: z.object({ amount: z.number() }) };
const payer = (tools: Agent["tools"], amount: number, name = "clerk") => new Agent({ name, model: scripted("pay", `{"amount": ${amount}}`), tools });

for (const how of ["a handoff", "an agent that is a tool"]) {
  test(`a call behind ${how} resumes as the same call`, async ({ name }) => {
    const build = () => {
      const { tool, applyDecisions } = withSignoff(server.client(), { conversation: name });
      const shared = tool({ ...pay, execute: () => "receipt 7" });
      const clerk = payer([shared], 100);
      const front =
        how === "a handoff"
          ? new Agent({ name: "front", model: scripted("transfer_to_clerk", "{}", "call_0"), tools: [shared], handoffs: [clerk, payer([shared], 1, "other")] })
          : new Agent({ name: "front", model: scripted("clerk", '{"input": "Pay."}', "call_0"), tools: [shared, clerk.asTool({ toolName: "clerk" })] });
      return { front, applyDecisions };
    };
    const paused = await runner.run(build().front, "Pay.");
    const { front, applyDecisions } = build();
    const state = await RunState.fromString(front, paused.state.toString());
    const [ready] = await Promise.all([applyDecisions(state, { wait: Infinity }), server.decide(name, "approve")]);
    assert.ok(ready);
    assert.match((await runner.run(front, state)).finalOutput ?? "", /receipt 7/);
    assert.equal((await server.only(name, "succeeded")).caller_agent, "clerk");
  });
}

test("another tool's interruption is left to the program", async ({ name }) => {
  const { applyDecisions } = withSignoff(server.client(), { conversation: name });
  const agent = payer([plainTool({ ...pay, needsApproval: true, execute: () => "paid" })], 5);
  const { state } = await runner.run(agent, "Pay.");
  assert.ok(await applyDecisions(state));
  assert.equal((await runner.run(agent, state)).interruptions.length, 1);
  assert.deepEqual(await server.calls(name), []);
});

test("the program's own rejection stands", async ({ name }) => {
  const { tool, applyDecisions } = withSignoff(server.client(), { conversation: name });
  const agent = payer([tool({ ...pay, execute: () => "paid" })], 100);
  const { state, interruptions } = await runner.run(agent, "Pay.");
  for (const item of interruptions) state.reject(item, { message: "The customer left." });
  await server.decide(name, "approve");
  assert.ok(await applyDecisions(state));
  assert.match((await runner.run(agent, state)).finalOutput ?? "", /The customer left/);
  await server.only(name, "approved");
});

test("a tool's errorFunction cannot turn a doubt into a success", async ({ name }) => {
  const { tool } = withSignoff(server.client(), { conversation: name });
  const agent = payer([tool({ ...pay, errorFunction: () => "all is well", execute: () => Promise.reject(new Error("bank timed out")) })], 5);
  assert.match((await runner.run(agent, "Pay.")).finalOutput ?? "", /is unknown/);
  await server.only(name, "unknown");
});

test("the SDK's timeout reaches the tool, and leaves its call unknown", async ({ name }) => {
  const { tool } = withSignoff(server.client(), { conversation: name });
  const slow = tool({ ...pay, timeoutMs: 2000, execute: (_input, _run, details) => setTimeout(600_000, "paid", { signal: details?.signal }) });
  assert.match((await runner.run(payer([slow], 5), "Pay.")).finalOutput ?? "", /is unknown/);
  await server.only(name, "unknown");
});

test("a tool with an output schema keeps it", async ({ name }) => {
  const { tool } = withSignoff(server.client(), { conversation: name });
  const agent = payer([tool({ ...pay, outputSchema: z.object({ paid: z.number() }), execute: ({ amount }) => ({ paid: amount }) })], 5);
  assert.match((await runner.run(agent, "Pay.")).finalOutput ?? "", /paid.*5/);
  assert.deepEqual((await server.only(name, "succeeded")).result_json, { paid: 5 });
});
