import { Agent, type AgentOutputItem, type Model, Runner, RunState, setTracingDisabled, tool as plainTool, Usage } from "@openai/agents";
import { attemptOf, shareMessages, withSignoff } from "signoff/openai-agents";
import { defaultArgs, parameters, question, type Setup, type Shop } from "./shop.ts";

setTracingDisabled(true);
export const runner = new Runner({ tracingDisabled: true });

/** Makes one call, and then says what came of it. */
export function scripted(name: string, args: string, callId = "call_1"): Model {
  return {
    getResponse({ input }) {
      const result = typeof input === "string" ? undefined : input.find((item) => item.type === "function_call_result" && item.callId === callId);
      const item: AgentOutputItem =
        result?.type === "function_call_result"
          ? { type: "message", role: "assistant", status: "completed", content: [{ type: "output_text", text: JSON.stringify(result.output) }] }
          : { type: "function_call", callId, name, arguments: args };
      return Promise.resolve({ usage: new Usage(), output: [item] });
    },
    getStreamedResponse() {
      throw new Error("this model does not stream");
    },
  };
}

export function open({ signoff, conversation, args = defaultArgs, pay }: Setup): Shop {
  const adapter = signoff && withSignoff(signoff, (context: { chat: string }) => ({ conversation: context.chat }));
  const tool = adapter?.tool ?? plainTool;
  const payTool = tool({
    name: "pay",
    description: "Pay someone.",
    parameters,
    needsApproval: true,
    execute: (input, _run, details) => pay(input, adapter && attemptOf(details).idempotencyKey),
  });
  const agent = shareMessages(new Agent({ name: "clerk", model: scripted("pay", args), tools: [payTool] }));

  async function turn(input: string | RunState<unknown, typeof agent>) {
    const result = await runner.run(agent, input, typeof input === "string" ? { context: { chat: conversation } } : {});
    return result.interruptions.length > 0 ? { saved: result.state.toString() } : { told: result.finalOutput };
  }
  return {
    start: () => turn(question),
    async resume(saved, approve) {
      const state = await RunState.fromString(agent, saved);
      if (approve) for (const item of state.getInterruptions()) state.approve(item);
      else if (!(await adapter?.applyDecisions(state))) return { saved };
      return turn(state);
    },
  };
}
