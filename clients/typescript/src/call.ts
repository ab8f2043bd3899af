export type State =
  | "pending"
  | "held"
  | "approved"
  | "running"
  | "succeeded"
  | "failed"
  | "unknown"
  | "handed_over"
  | "rejected"
  | "expired"
  | "canceled"
  | "skipped";

/** A call as the HTTP API shows it, with secret arguments masked. The API has further fields. */
export interface Call {
  readonly id: string;
  readonly tool: string;
  readonly state: State;
  /** The arguments, after any edit. */
  readonly args: Record<string, unknown> | null;
  readonly edited?: boolean;
  /** The arguments before an edit. */
  readonly proposed_args?: Record<string, unknown>;
  readonly caller_conversation?: string;
  readonly data?: Record<string, string>;
  /** It asked, and was approved. */
  readonly approved?: boolean;
  /** Why it asks or, if it is unknown, why that is so. */
  readonly reason: string;
  readonly cost: string | null;
  readonly decided_by: string | null;
  /** The ground of the decision, such as `rule`. */
  readonly via?: string;
  /** A rejection's text for the model. */
  readonly message?: string;
  readonly attempts?: number;
  readonly idempotency_key?: string;
  /** The output of a call that succeeded, or the error of one that failed. */
  readonly result: string | null;
  readonly result_json?: unknown;
}

export interface Message {
  role: "user" | "assistant";
  text: string;
}

/** What goes with a call's arguments. When a call is repeated, only the last three may differ. */
export interface Proposal {
  /**
   * Names the call among those to its tool. Every repeat under this key, from any process and
   * at any time, is the same call. Without one, a repeat is the same call until that has ended.
   */
  key?: string | undefined;
  /** Your name for your agent. Approvers see it, and rules do not. */
  agent?: string | undefined;
  /** Your id for what the call is part of. An "always", and a budget per run, span it. */
  conversation?: string | undefined;
  /** Whom you act for. They do not count in a quorum. */
  requester?: string | undefined;
  /** For the approver. */
  note?: string | undefined;
  /** Pairs that the approver, rules and budgets see. */
  data?: Record<string, string> | undefined;
  /** What led to the call. The last ten are sent. */
  messages?: readonly Message[] | undefined;
  /** A JSON Schema that the arguments and any edit must fit. */
  schema?: object | undefined;
  /** What the call would do, such as a diff. */
  preview?: string | undefined;
}

export function awaitsDecision(call: Call): boolean {
  return call.state === "pending" || call.state === "held";
}
