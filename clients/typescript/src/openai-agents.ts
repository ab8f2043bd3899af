// The adapter for the OpenAI Agents SDK.
import { type Agent, type FunctionTool, type RunContext, type RunState, tool, type ToolOptions } from "@openai/agents";
import { answersFor, type Details, execute, messagesOf, type ToolCall, tryPropose } from "./adapter.js";
import type { Attempt } from "./attempt.js";
import { awaitsDecision, type Message } from "./call.js";
import type { Signoff, WaitOptions } from "./client.js";
import { CallFailed, Pending, ServerError, SignoffError } from "./errors.js";
import { stringify } from "./json.js";

export type { Details };

// The SDK's own signatures take `any` in these places, and nothing narrower accepts every agent.
/* eslint-disable @typescript-eslint/no-explicit-any */
type AnyAgent = Agent<any, any>;
type AnyState = RunState<any, any>;
type AnyOptions = ToolOptions<any, any, any>;
/* eslint-enable @typescript-eslint/no-explicit-any */

const TIMED_OUT = "This call timed out, so its outcome is unknown. It may or may not have had its effect. Do not repeat it.";

export interface AgentsAdapter {
  /** The SDK's `tool`, gated. signoff's rules take the place of `needsApproval`. */
  tool: typeof tool;
  /**
   * Answers the interruptions of gated tools with signoff's decisions, and returns true. While
   * any still waits after `wait`, which is 0 by default, it answers none and returns false.
   */
  applyDecisions: (state: AnyState, options?: WaitOptions) => Promise<boolean>;
}

/** Gates tools of the OpenAI Agents SDK. `details` may be a function of the run's context. */
// eslint-disable-next-line @typescript-eslint/no-unnecessary-type-parameters -- it lets the caller type its context
export function withSignoff<Context = unknown>(signoff: Signoff, details: Details | ((context: Context) => Details) = {}): AgentsAdapter {
  // Tools are known by `invoke`, which the SDK keeps when it copies one into a namespace.
  const gatedTools = new WeakSet<FunctionTool["invoke"]>();
  const detailsOf = (run: RunContext): Details => (typeof details === "function" ? details(run.context as Context) : details);

  function gatedTool(options: AnyOptions): FunctionTool {
    // The SDK hands `needsApproval` the output of a tool's schema, and signoff must have what the
    // model wrote. So the gated tool takes plain JSON, and this one reads it with the real schema.
    const reader = tool({
      name: options.name ?? options.execute.name,
      description: options.description,
      parameters: options.parameters as unknown,
      strict: options.strict,
      errorFunction: null,
      execute: (input: unknown) => input,
    } as AnyOptions);
    const toolCall = (run: RunContext, id: string | undefined, args: unknown): ToolCall => ({
      ...scenes.get(run),
      ...detailsOf(run),
      tool: reader.name,
      id,
      args,
      schema: reader.parameters,
    });

    const gated = tool({
      timeoutErrorFunction: options.outputSchema ? undefined : () => TIMED_OUT,
      ...options,
      name: reader.name,
      parameters: reader.parameters,
      needsApproval: async (run: RunContext, args: unknown, id?: string) => {
        const call = await tryPropose(signoff, toolCall(run, id, args));
        return call !== undefined && awaitsDecision(call);
      },
      execute: async (args: unknown, run: RunContext, given?: ExecuteDetails) => {
        const read = (approved: unknown) => reader.invoke(run, JSON.stringify(approved));
        const call = { ...toolCall(run, given?.toolCall?.callId, args), signal: given?.signal };
        const { result, edit } = await execute(signoff, call, read, (input, attempt) => {
          const own = { ...given, signal: attempt.signal, attempt };
          return options.execute(input, run, own);
        });
        return edit && !options.outputSchema ? withEdit(edit, result) : result;
      },
      errorFunction: errorFunctionFor(options),
    } as AnyOptions) as FunctionTool;

    const isEnabled = gated.isEnabled;
    gated.isEnabled = (run, agent) => {
      follow(run, agent);
      return isEnabled(run, agent);
    };
    gatedTools.add(gated.invoke);
    return gated;
  }

  async function applyDecisions(state: AnyState, options: WaitOptions = {}): Promise<boolean> {
    const run = state._context;
    const messages = messagesOf(state.history);
    setScene(run, { messages });
    const paused = state.getInterruptions().flatMap((item) => {
      const { rawItem, agent } = item;
      if (rawItem.type !== "function_call") return [];
      const isRejected = run.isToolApproved({ toolName: rawItem.name, callId: rawItem.callId }) === false;
      if (isRejected) return []; // the program's own no stands
      const named = agent.tools.filter((one) => one.type === "function").filter((one) => one.name === rawItem.name);
      if (!named[0] || !named.every((one) => gatedTools.has(one.invoke))) return [];
      const call = { tool: rawItem.name, id: rawItem.callId, args: parseOrKeep(rawItem.arguments), schema: named[0].parameters };
      return [{ item, toolCall: { agent: agent.name, messages, ...detailsOf(run), ...call } }];
    });
    const answers = await answersFor(signoff, paused.map(({ toolCall }) => toolCall), options);
    if (!answers) return false;
    for (const [index, { item }] of paused.entries()) {
      const message = answers[index]?.denial;
      if (message) state.reject(item, { message });
      else state.approve(item);
    }
    return true;
  }

  return { tool: gatedTool as typeof tool, applyDecisions };
}

type ExecuteDetails = Parameters<FunctionTool["invoke"]>[2];

/** Returns the attempt, with its idempotency key, from the third argument of a gated tool's `execute`. */
export function attemptOf(details: ExecuteDetails): Attempt {
  if (details && "attempt" in details) return details.attempt as Attempt;
  throw new TypeError("attemptOf takes the third argument of a gated tool's execute");
}

/** Who speaks in each run, and what has been said. The SDK tells a tool neither. */
const scenes = new WeakMap<RunContext, Scene>();
const followed = new WeakSet<AnyAgent>();

interface Scene {
  agent?: string;
  messages?: Message[];
}

function setScene(run: RunContext, change: Scene): void {
  scenes.set(run, { ...scenes.get(run), ...change });
}

/** Lets approvers see the last messages of the runs that begin with this agent. It returns the agent. */
export function shareMessages<A extends AnyAgent>(agent: A): A {
  agent.on("agent_start", (run, _agent, input) => {
    setScene(run, { messages: messagesOf(input ?? []) });
  });
  return agent;
}

/** Notes whose turn it is. Loading a saved run visits every agent, so it is noted again as a tool starts. */
function follow(run: RunContext, agent: AnyAgent): void {
  setScene(run, { agent: agent.name });
  if (followed.has(agent)) return;
  followed.add(agent);
  agent.on("agent_tool_start", (context) => {
    setScene(context, { agent: agent.name });
  });
}

/** The SDK's default hides every error behind "Please try again", which is the worst advice after an unknown outcome. */
function errorFunctionFor({ errorFunction, outputSchema }: AnyOptions): AnyOptions["errorFunction"] {
  return (run: RunContext, error: unknown, details?: ExecuteDetails): unknown => {
    // These end the run, which leaves its saved state good for a later resume.
    if (error instanceof Pending || error instanceof ServerError) throw error;
    const isSignoffsWord = error instanceof SignoffError && !(error instanceof CallFailed);
    if (isSignoffsWord && !outputSchema) return error.message;
    if (errorFunction) return errorFunction(run, error, details);
    if (errorFunction === null || outputSchema) throw error;
    return error instanceof SignoffError ? error.message : "This call did not run: its arguments are not valid JSON.";
  };
}

function withEdit(edit: string, result: unknown): unknown {
  const parts: unknown[] = Array.isArray(result) ? result : [result];
  const isContent = (part: unknown) => ["text", "image", "file"].includes((part as { type?: string } | null | undefined)?.type ?? "");
  if (parts.length > 0 && parts.every(isContent)) return [{ type: "text", text: edit }, ...parts];
  return `${edit}\n${typeof result === "string" ? result : stringify(result)}`;
}

/** Broken JSON stays text, which no proposal accepts. */
function parseOrKeep(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    return text;
  }
}
