// The adapter for the Vercel AI SDK.
import {
  asSchema,
  type FlexibleSchema,
  type InferToolInput,
  type InferToolOutput,
  jsonSchema,
  type ModelMessage,
  type Tool,
  type ToolApprovalResponse,
  type ToolCallPart,
  type ToolSet,
} from "ai";
import { answersFor, type Details, execute, messagesOf, type ToolCall, tryPropose } from "./adapter.js";
import type { Attempt } from "./attempt.js";
import { awaitsDecision } from "./call.js";
import type { Signoff, WaitOptions } from "./client.js";
import { Pending } from "./errors.js";

export type { Details };

/** The output of a call whose arguments were edited. The edit is part of it, so that it stays in every saved history. */
export interface Edited<Output> {
  signoffEdit: string;
  output: Output;
}

// eslint-disable-next-line @typescript-eslint/no-explicit-any -- a tool is invariant in its input and output
type ContextOf<T> = T extends Tool<any, any, infer Context> ? Context : never;

export type GatedTools<Tools extends ToolSet> = {
  [Name in keyof Tools]: Tool<InferToolInput<Tools[Name]>, InferToolOutput<Tools[Name]> | Edited<InferToolOutput<Tools[Name]>>, ContextOf<Tools[Name]>>;
};

export interface AIAdapter<Tools extends ToolSet> {
  /** The tools, gated. signoff's rules take the place of `needsApproval`. */
  tools: GatedTools<Tools>;
  /**
   * Adds signoff's decisions to `messages`, as responses to the gated tools' approval requests, and
   * returns true. While any still waits after `wait`, which is 0 by default, it adds none and returns false.
   */
  applyDecisions: (messages: ModelMessage[], options?: WaitOptions) => Promise<boolean>;
}

type AnyTool = Tool<unknown, unknown, unknown>;

/** Gates tools of the Vercel AI SDK. */
export function withSignoff<Tools extends ToolSet>(signoff: Signoff, tools: Tools, details: Details = {}): AIAdapter<Tools> {
  const originals = new Map(Object.entries(tools) as [string, AnyTool][]);

  async function toolCallOf(name: string, id: string, args: unknown, messages: ModelMessage[]): Promise<ToolCall> {
    const schema = await asSchema(originals.get(name)?.inputSchema).jsonSchema;
    return { ...details, tool: name, id, args, schema, messages: messagesOf(messages) };
  }

  function gate(name: string, original: AnyTool): AnyTool {
    const { execute: run, onInputAvailable, toModelOutput, inputSchema, outputSchema } = original;
    if (!run) throw new TypeError(`the tool ${name} has no execute, so signoff cannot gate it; give it to the SDK beside the gated tools`);
    const read = (input: unknown) => validate(inputSchema, input);

    const overrides: Partial<AnyTool> = {
      // The approver sees and edits what the model wrote, so defaults and transforms come later, and only once.
      inputSchema: checking(inputSchema, read),
      outputSchema: outputSchema && checking(outputSchema, (output) => validate(outputSchema, isEdited(output) ? output.output : output)),
      onInputAvailable: onInputAvailable && (async (options) => onInputAvailable({ ...options, input: await read(options.input) })),
      // Its successor, `toolApproval`, is a setting of each request, which a user could forget.
      // eslint-disable-next-line @typescript-eslint/no-deprecated
      needsApproval: async (input, { toolCallId, messages }) => {
        const call = await tryPropose(signoff, await toolCallOf(name, toolCallId, input, messages));
        if (!call || !awaitsDecision(call)) return false;
        // The SDK asks again on a resume. Going on now would close the call in the history, where no approval could reach it.
        const isResumed = openRequests(messages).some(({ part, answered }) => answered && part.toolCallId === toolCallId);
        if (isResumed) throw new Pending(call);
        return true;
      },
      execute: async (input, options) => {
        const call = { ...(await toolCallOf(name, options.toolCallId, input, options.messages)), signal: options.abortSignal };
        const { result, edit } = await execute(signoff, call, read, (approved, attempt) => {
          const own = { ...options, abortSignal: attempt.signal, attempt };
          return finalOutput(run.call(original, approved, own));
        });
        return edit ? ({ signoffEdit: edit, output: result } satisfies Edited<unknown>) : result;
      },
      toModelOutput:
        toModelOutput &&
        (async ({ toolCallId, input, output }) => {
          const shown = await toModelOutput({ toolCallId, input: await read(input), output: isEdited(output) ? output.output : output });
          return isEdited(output) ? withEdit(output.signoffEdit, shown) : shown;
        }),
    };
    return { ...original, ...overrides } as AnyTool;
  }

  async function applyDecisions(messages: ModelMessage[], options: WaitOptions = {}): Promise<boolean> {
    const open = openRequests(messages).filter(({ part }) => originals.has(part.toolName));
    const toolCalls = await Promise.all(open.map(({ part }) => toolCallOf(part.toolName, part.toolCallId, part.input, messages)));
    const answers = await answersFor(signoff, toolCalls, options);
    if (!answers) return false;

    const responses = open.flatMap(({ approvalId, answered }, index): ToolApprovalResponse[] => {
      const reason = answers[index]?.denial;
      return answered ? [] : [{ type: "tool-approval-response", approvalId, approved: !reason, reason }];
    });
    // The SDK looks for responses in the last message alone.
    const last = messages.at(-1);
    if (last?.role === "tool") messages.splice(-1, 1, { ...last, content: [...last.content, ...responses] });
    else if (responses.length > 0) messages.push({ role: "tool", content: responses });
    return true;
  }

  const gated = Object.fromEntries([...originals].map(([name, original]) => [name, gate(name, original)]));
  return { tools: gated as GatedTools<Tools>, applyDecisions };
}

/** Returns the attempt, with its idempotency key, from the second argument of a gated tool's `execute`. */
export function attemptOf(options: { toolCallId: string }): Attempt {
  if ("attempt" in options) return options.attempt as Attempt;
  throw new TypeError("attemptOf takes the second argument of a gated tool's execute");
}

/** Returns the approval requests whose calls have no result and have not been denied. */
function openRequests(messages: readonly ModelMessage[]): { approvalId: string; part: ToolCallPart; answered: boolean }[] {
  const calls = new Map<string, ToolCallPart>();
  const requests = new Map<string, string>();
  const responses = new Map<string, boolean>();
  for (const { content } of messages) {
    for (const part of typeof content === "string" ? [] : content) {
      if (part.type === "tool-call") calls.set(part.toolCallId, part);
      if (part.type === "tool-result") calls.delete(part.toolCallId);
      if (part.type === "tool-approval-request") requests.set(part.approvalId, part.toolCallId);
      if (part.type === "tool-approval-response") responses.set(part.approvalId, part.approved);
    }
  }
  return [...requests].flatMap(([approvalId, toolCallId]) => {
    const part = calls.get(toolCallId);
    return part && responses.get(approvalId) !== false ? [{ approvalId, part, answered: responses.has(approvalId) }] : [];
  });
}

async function validate(schema: FlexibleSchema<unknown>, value: unknown): Promise<unknown> {
  const result = (await asSchema(schema).validate?.(value)) ?? { success: true, value };
  if (!result.success) throw result.error;
  return result.value;
}

/** Returns a schema that looks like the given one, and passes a value on unchanged if `check` does not throw. */
function checking(schema: FlexibleSchema<unknown>, check: (value: unknown) => Promise<unknown>): FlexibleSchema<unknown> {
  return jsonSchema(() => asSchema(schema).jsonSchema, {
    validate: (value) =>
      check(value).then(
        () => ({ success: true, value }),
        (error: unknown) => ({ success: false, error: error as Error }),
      ),
  });
}

/** A tool that streams has not finished until its last output. */
async function finalOutput(returned: unknown): Promise<unknown> {
  if (typeof returned !== "object" || returned === null || !(Symbol.asyncIterator in returned)) return returned;
  let last: unknown;
  for await (const output of returned as AsyncIterable<unknown>) last = output;
  return last;
}

function isEdited(output: unknown): output is Edited<unknown> {
  return typeof output === "object" && output !== null && "signoffEdit" in output;
}

type ModelOutput = Awaited<ReturnType<NonNullable<AnyTool["toModelOutput"]>>>;

function withEdit(edit: string, shown: ModelOutput): ModelOutput {
  switch (shown.type) {
    case "content":
      // eslint-disable-next-line @typescript-eslint/no-deprecated -- only other kinds of part are
      return { ...shown, value: [{ type: "text", text: edit }, ...shown.value] };
    case "text":
    case "error-text":
      return { ...shown, value: `${edit}\n${shown.value}` };
    case "json":
    case "error-json":
      return { ...shown, value: { signoffEdit: edit, output: shown.value } };
    default:
      return shown;
  }
}
