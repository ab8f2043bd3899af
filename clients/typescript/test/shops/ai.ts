import { generateText, type ModelMessage, simulateReadableStream, stepCountIs, tool, type ToolSet } from "ai";
import { MockLanguageModelV4 } from "ai/test";
import { attemptOf, withSignoff } from "signoff/ai";
import { defaultArgs, parameters, question, type Setup, type Shop } from "./shop.ts";

const usage = {
  inputTokens: { total: 1, noCache: 1, cacheRead: 0, cacheWrite: 0 },
  outputTokens: { total: 1, text: 1, reasoning: 0 },
};

/** Makes one call, and then says what came of it. */
export function scripted(toolName: string, input: string): MockLanguageModelV4 {
  const call = { type: "tool-call", toolCallId: "call_1", toolName, input } as const;
  const finish = (text: string) => ({ finishReason: { unified: text ? "stop" : "tool-calls", raw: undefined }, usage }) as const;
  const told = (prompt: readonly { role: string; content: unknown }[]) =>
    prompt.flatMap(({ role, content }) => (role === "tool" ? (content as { output: unknown }[]).map(({ output }) => JSON.stringify(output)) : [])).join("\n");
  return new MockLanguageModelV4({
    doGenerate({ prompt }) {
      const text = told(prompt);
      return Promise.resolve({ content: [text ? { type: "text", text } : call], warnings: [], ...finish(text) });
    },
    doStream({ prompt }) {
      const text = told(prompt);
      const words = [{ type: "text-start", id: "t" }, { type: "text-delta", id: "t", delta: text }, { type: "text-end", id: "t" }] as const;
      return Promise.resolve({ stream: simulateReadableStream({ chunks: [...(text ? words : [call]), { type: "finish" as const, ...finish(text) }] }) });
    },
  });
}

export function open({ signoff, conversation, args = defaultArgs, pay }: Setup): Shop {
  const plain = { pay: tool({ inputSchema: parameters, execute: (input, options) => pay(input, signoff && attemptOf(options).idempotencyKey) }) };
  const adapter = signoff && withSignoff(signoff, plain, { agent: "clerk", conversation });
  const tools: ToolSet = adapter?.tools ?? plain;
  const toolApproval = adapter ? undefined : ({ pay: "user-approval" } as const);

  async function turn(messages: ModelMessage[]) {
    const result = await generateText({ model: scripted("pay", args), tools, toolApproval, messages, stopWhen: stepCountIs(3) });
    return result.text ? { told: result.text } : { saved: JSON.stringify([...messages, ...result.responseMessages]) };
  }
  return {
    start: () => turn([{ role: "user", content: question }]),
    async resume(saved, approve) {
      const messages = JSON.parse(saved) as ModelMessage[];
      const approvalId = /"approvalId":"(.*?)"/.exec(saved)?.[1] ?? "";
      if (approve) messages.push({ role: "tool", content: [{ type: "tool-approval-response", approvalId, approved: true }] });
      else if (!(await adapter?.applyDecisions(messages))) return { saved };
      return turn(messages);
    },
  };
}
