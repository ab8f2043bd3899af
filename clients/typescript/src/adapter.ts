// What the adapters for frameworks share.
import type { Gated } from "./attempt.js";
import { awaitsDecision, type Call, type Message, type Proposal } from "./call.js";
import type { Signoff, WaitOptions } from "./client.js";
import { errorFor, NoEffect, NotRun, SignoffError } from "./errors.js";
import { checkArguments, stringify } from "./json.js";

/** What you can say about a framework's calls. It must be the same when a run is resumed. */
export type Details = Pick<Proposal, "agent" | "conversation" | "requester" | "note" | "data">;

/** A call as a framework knows it. Each step proposes it again, so that no state of signoff's need be saved. */
export interface ToolCall extends Details, Pick<Proposal, "messages" | "schema">, Pick<WaitOptions, "signal"> {
  tool: string;
  /** The framework's id. */
  id: string | undefined;
  /** As the model wrote them, before a schema's defaults and transforms. */
  args: unknown;
}

function propose(signoff: Signoff, { tool, id, args, ...proposal }: ToolCall): Promise<Call> {
  if (!id) throw new NotRun("This call did not run: it has no id, so a repeat could not be told from it.");
  return signoff.propose(tool, args as object, { ...proposal, key: stringify([proposal.conversation ?? "", id]) });
}

/** Returns nothing for a proposal that is refused. The model hears why when the tool is executed. */
export async function tryPropose(signoff: Signoff, toolCall: ToolCall): Promise<Call | undefined> {
  try {
    return await propose(signoff, toolCall);
  } catch (error) {
    if (error instanceof NotRun) return undefined;
    throw error;
  }
}

/**
 * Gives each paused call its answer for the framework, or returns nothing while any still waits.
 * An answer with no `denial` only lets the tool be executed, where the claim decides.
 */
export async function answersFor(
  signoff: Signoff,
  toolCalls: readonly ToolCall[],
  { wait = 0, signal }: WaitOptions,
): Promise<{ denial?: string }[] | undefined> {
  const calls = await Promise.all(
    toolCalls.map(async (toolCall) => {
      const call = await tryPropose(signoff, { ...toolCall, signal });
      return call && signoff.decision(call, { wait, signal });
    }),
  );
  if (calls.some((call) => call && awaitsDecision(call))) return undefined;
  return calls.map((call) => {
    const error = call && errorFor(call);
    return error instanceof NotRun ? { denial: error.message } : {};
  });
}

/**
 * Executes a framework's call, without waiting for a decision. `parse` is the tool's own reading
 * of its input. With the result comes what the model must be told of an edit.
 */
export async function execute<Input>(
  signoff: Signoff,
  toolCall: ToolCall,
  parse: (args: unknown) => Promise<Input>,
  fn: Gated<Input, unknown>,
): Promise<{ result: unknown; edit: string | undefined }> {
  const gated: Gated<unknown, unknown> = async (approved, attempt) => {
    let input: Input;
    try {
      const args: unknown = JSON.parse(stringify(approved)); // a framework's tools take numbers, never bigints
      checkArguments(args);
      input = await parse(args);
    } catch (cause) {
      throw new NoEffect("the approved arguments do not fit the tool", { cause });
    }
    return fn(input, attempt);
  };
  try {
    const proposed = await propose(signoff, toolCall);
    await signoff.refuseBlindRepeat(proposed, toolCall);
    const { call, result } = await signoff.execute(proposed, gated, { wait: 0, signal: toolCall.signal });
    return { result, edit: editOf(call) };
  } catch (error) {
    if (error instanceof SignoffError && "call" in error) {
      const edit = editOf(error.call as Call | undefined);
      if (edit) error.message = `${edit}\n${error.message}`;
    }
    throw error;
  }
}

function editOf(call: Call | undefined): string | undefined {
  return call?.edited ? `The approver changed this call's arguments to ${stringify(call.args)}.` : undefined;
}

/** Returns what the user and the assistant said. Both frameworks shape their messages alike. */
export function messagesOf(items: readonly object[]): Message[] {
  return items.flatMap((item) => {
    const { role, content } = item as { role?: string; content?: string | { type: string; text?: string }[] };
    if (role !== "user" && role !== "assistant") return [];
    const parts = typeof content === "string" ? [content] : (content ?? []).filter(({ type }) => type.endsWith("text")).map(({ text }) => text);
    const text = parts.join("\n");
    return text ? [{ role, text }] : [];
  });
}
