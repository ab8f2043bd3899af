import type { Call } from "./call.js";

/** The base of the errors that a gated function throws. Their messages are fit for a model. */
export class SignoffError extends Error {
  override name = "SignoffError";
}

/** The call did not run, and will not: it expired, was canceled, or was refused. */
export class NotRun extends SignoffError {
  override name = "NotRun";
  /** It is absent if the proposal itself was refused. */
  readonly call: Call | undefined;

  constructor(message: string, call?: Call) {
    super(message);
    this.call = call;
  }
}

/** A person or a rule said no. */
export class Rejected extends NotRun {
  override name = "Rejected";
  declare readonly call: Call;

  constructor(call: Call) {
    const who = call.via === "rule" ? "A rule denied" : "A person rejected";
    super(`${who} this call, and it did not run${call.message ? `: ${call.message}` : "."}`, call);
  }
}

/** The wait ran out. The call stays in the inbox, and repeating it picks it up. */
export class Pending extends SignoffError {
  override name = "Pending";
  readonly call: Call;

  constructor(call: Call) {
    super(`This call has not run: it waits for a person's approval, as ${call.id}.`);
    this.call = call;
  }
}

/** The call began, and nobody knows whether it had its effect. A person settles it in the inbox. */
export class OutcomeUnknown extends SignoffError {
  override name = "OutcomeUnknown";
  readonly call: Call;

  constructor(call: Call, why: string, options?: ErrorOptions) {
    super(`The outcome of ${call.id} is unknown: ${why}. It may or may not have had its effect. Do not repeat it: a person will check.`, options);
    this.call = call;
  }
}

/** The call began, and failed with no effect. */
export class CallFailed extends SignoffError {
  override name = "CallFailed";
  readonly call: Call;

  constructor(call: Call, why: string, options?: ErrorOptions) {
    super(`The call failed: ${why}`, options);
    this.call = call;
  }
}

/** The server stayed away, or turned the client away. This process has not run the function. */
export class ServerError extends SignoffError {
  override name = "ServerError";
  /** The HTTP status, if there was an answer. */
  readonly status: number | undefined;

  constructor(message: string, status?: number) {
    super(message);
    this.status = status;
  }
}

/** Throw this from a gated function, or give it as an error's `cause`, to say that nothing happened. */
export class NoEffect extends Error {
  override name = "NoEffect";
}

/** Returns the error for a call that has come to rest without a success. */
export function errorFor(call: Call): SignoffError {
  switch (call.state) {
    case "rejected":
      return new Rejected(call);
    case "expired":
      return new NotRun("This call expired, and did not run. It was not refused.", call);
    case "canceled":
    case "skipped":
      return new NotRun(`This call was ${call.state}, and did not run.`, call);
    case "failed": {
      const why = call.result ?? "no reason was given";
      return call.attempts ? new CallFailed(call, why) : new NotRun(`This call did not run: ${why}`, call);
    }
    case "unknown":
      return new OutcomeUnknown(call, call.reason);
    default:
      return new OutcomeUnknown(call, `its state is ${call.state}`);
  }
}

/** Returns an error and its causes, outermost first. */
function chainOf(error: unknown): unknown[] {
  const chain = [error];
  while (error instanceof Error && error.cause !== undefined && !chain.includes(error.cause)) {
    error = error.cause;
    chain.push(error);
  }
  return chain;
}

/**
 * Only the function can know that nothing happened: even a refused connection may be its second.
 * The error of a gated call within it speaks for that call alone.
 */
export function provesNoEffect(error: unknown): boolean {
  return chainOf(error).find((link) => link instanceof NoEffect || link instanceof SignoffError) instanceof NoEffect;
}

/** Words anything that can be thrown, with its causes. Other fields are left out, as they often hold credentials. */
export function describe(error: unknown): string {
  const texts = chainOf(error).map((link) => {
    if (typeof link !== "object" || link === null) return String(link);
    const { message, code, name } = link as Record<string, unknown>;
    return [message, code, name].find((text): text is string => typeof text === "string" && text !== "") ?? "an error with no message";
  });
  return [...new Set(texts)].join(": ");
}
