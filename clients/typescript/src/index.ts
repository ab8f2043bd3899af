export type { Call, Message, Proposal, State } from "./call.js";
export type { Attempt, Gated, Outcome } from "./attempt.js";
export { Signoff, type CallOptions, type SignoffOptions, type WaitOptions } from "./client.js";
export { CallFailed, NoEffect, NotRun, OutcomeUnknown, Pending, Rejected, ServerError, SignoffError } from "./errors.js";
