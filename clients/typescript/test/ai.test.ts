import assert from "node:assert/strict";
import { test } from "node:test";
import { convertToModelMessages, generateText, readUIMessageStream, stepCountIs, streamText, tool, toUIMessageStream, type UIMessage } from "ai";
import { withSignoff } from "signoff/ai";
import { z } from "zod";
import { serve } from "./server.ts";
import { open, scripted } from "./shops/ai.ts";
import { testAdapter } from "./shops/suite.ts";

const server = await serve();
testAdapter(server, "ai", open);

const inputSchema = z.object({ amount: z.number() });

test("a streamed chat resumes from the browser's messages, which keep the edit", async ({ name }) => {
  const pay = tool({
    inputSchema,
    outputSchema: z.object({ paid: z.number() }),
    execute: ({ amount }) => ({ paid: amount }),
    toModelOutput: ({ output }) => ({ type: "text", value: `paid ${output.paid}` }),
  });
  const { tools, applyDecisions } = withSignoff(server.client(), { pay }, { conversation: name });
  const chat: UIMessage[] = [{ id: "1", role: "user", parts: [{ type: "text", text: "Pay." }] }];
  async function post() {
    const messages = await convertToModelMessages(chat, { tools });
    if (!(await applyDecisions(messages))) return false;
    const { stream } = streamText({ model: scripted("pay", '{"amount": 100}'), tools, messages });
    const chunks = toUIMessageStream({ stream, tools, originalMessages: chat });
    for await (const message of readUIMessageStream({ message: chat[1], stream: chunks, terminateOnError: true })) chat[1] = message;
    return true;
  }

  assert.deepEqual([await post(), await post()], [true, false]);
  assert.match(JSON.stringify(chat), /approval-requested/);
  await server.decide(name, "approve", { args: { amount: 40 } });
  assert.ok(await post());
  assert.match(JSON.stringify(chat), /output-available/);
  const told = (await convertToModelMessages(chat, { tools })).filter(({ role }) => role === "tool");
  assert.match(JSON.stringify(told), /approver changed.*40.*paid 40/);
});

test("a toolApproval that approves everything runs nothing", async (t) => {
  const execute = t.mock.fn(() => "paid");
  const { tools } = withSignoff(server.client(), { pay: tool({ inputSchema, execute }) }, { conversation: t.name });
  const model = scripted("pay", '{"amount": 100}');
  const { text } = await generateText({ model, tools, prompt: "Pay.", toolApproval: () => "approved", stopWhen: stepCountIs(2) });
  assert.match(text, /waits for a person's approval/);
  assert.equal(execute.mock.callCount(), 0);
});

test("a tool that streams has not succeeded until its end", async ({ name }) => {
  async function* execute() {
    yield "sending";
    await Promise.reject(new Error("bank timed out"));
  }
  const { tools } = withSignoff(server.client(), { pay: tool({ inputSchema, execute }) }, { conversation: name });
  await generateText({ model: scripted("pay", '{"amount": 5}'), tools, prompt: "Pay." });
  await server.only(name, "unknown");
});

test("a tool keeps its context and its types", async ({ name }) => {
  const pay = tool({ inputSchema, contextSchema: z.object({ bank: z.string() }), execute: (_, { context }) => context.bank });
  const { tools } = withSignoff(server.client(), { pay }, { conversation: name });
  const result = await generateText({ model: scripted("pay", '{"amount": 5}'), tools, prompt: "Pay.", toolsContext: { pay: { bank: "north" } } });
  const seen = result.staticToolResults.map(({ input, output }): [number, string] => [input.amount, typeof output === "string" ? output : output.output]);
  assert.deepEqual(seen, [[5, "north"]]);
});

test("a tool that runs elsewhere cannot be gated", () => {
  assert.throws(() => withSignoff(server.client(), { pay: tool({ inputSchema, outputSchema: z.string() }) }), /pay has no execute/);
});

test("no rule lets a model repeat, under a new id, a call whose outcome is unknown", async (t) => {
  const pay = t.mock.fn((): Promise<string> => Promise.reject(new Error("bank timed out")));
  const { tools } = withSignoff(server.client(), { pay: tool({ inputSchema: z.object({ amount: z.number() }), execute: pay }) }, { conversation: t.name });
  const call = async (toolCallId: string, amount: number) => tools.pay.execute?.({ amount }, { toolCallId, messages: [], context: {} });
  await assert.rejects(call("first", 5), /bank timed out/);
  await assert.rejects(call("second", 5), /this call repeats it, and did not run/);
  await assert.rejects(call("third", 6), /bank timed out/);
  assert.deepEqual((await server.calls(t.name)).map(({ state }) => state), ["unknown", "canceled", "unknown"]);
  assert.equal(pay.mock.callCount(), 2);
});
