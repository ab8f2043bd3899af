// One attempt at an approved call: claim it, keep the lease, run the function, and report.
import { randomUUID } from "node:crypto";
import { isGeneratorObject } from "node:util/types";
import { type API, hasStatus } from "./api.js";
import type { Call } from "./call.js";
import { CallFailed, describe, NoEffect, OutcomeUnknown, provesNoEffect, ServerError } from "./errors.js";
import { parse, parseExactly, stringify } from "./json.js";
import { abortable, sleep } from "./time.js";

/** What a gated function gets beside its arguments. */
export interface Attempt {
  readonly callId: string;
  /** The same in every attempt and process. Pass it to services that take one. */
  readonly idempotencyKey: string;
  /** Aborted with the caller's signal, or when the claim is lost. */
  readonly signal: AbortSignal;
}

export type Gated<Args, Result> = (args: Args, attempt: Attempt) => Result | PromiseLike<Result>;

export interface Outcome<Result> {
  call: Call;
  /** What the function returned or, if it ran elsewhere or earlier, the record of that. */
  result: Result;
}

interface Settings {
  lease: number;
  reportFor: number;
  /** When to give up on claiming, by `performance.now`. */
  claimUntil: number;
  signal: AbortSignal | undefined;
}

interface Claim {
  path: string;
  attempt: number;
  idempotencyKey: string;
  /** The server's answer. It holds the arguments' secrets, so it goes into no error. */
  text: string;
  /** The lease began no sooner than this. */
  since: number;
}

type Report = { result: unknown } | { error: string } | { unknown: string };

/** The server keeps 256 KiB of a result. A longer one is cut here too, so that it is not refused. */
const MAX_REPORT_LENGTH = 256 * 1024 + 1;

/** How long an aborted caller still waits for its report to arrive. */
const REPORT_GRACE = 2000;

/** Claims a call. It throws a ServerError with 409 if the call is not to be had. */
export async function claim(api: API, call: Call, { lease, claimUntil, signal }: Settings): Promise<Claim> {
  const path = `/${encodeURIComponent(call.id)}`;
  const since = performance.now();
  const body = { lease: `${lease}ms`, key: randomUUID() };
  const { call: claimed, text } = await api.send({ path: `${path}/claim`, body, until: claimUntil, signal, finishTry: true });
  if (claimed.id !== call.id || claimed.state !== "running" || !claimed.attempts || !claimed.idempotency_key) {
    throw new ServerError(`signoff at ${api.url} answered the claim of ${call.id} with something that is no claim`, 200);
  }
  return { path, attempt: claimed.attempts, idempotencyKey: claimed.idempotency_key, text, since };
}

/** Runs a claimed call, and reports. It returns the call with no result if the server wants another attempt. */
export async function runClaimed<Result>(
  api: API,
  call: Call,
  held: Claim,
  fn: Gated<unknown, Result>,
  settings: Settings,
): Promise<Outcome<Result> | { call: Call }> {
  const finished = new AbortController();
  const lost = new AbortController();
  const signal = settings.signal ? AbortSignal.any([settings.signal, lost.signal]) : lost.signal;
  keepLease(api, held, settings.lease, finished.signal).catch((error: unknown) => {
    if (hasStatus(error, 409)) lost.abort(error);
  });
  const report = async (what: Report) => {
    const reported = await deliver(api, held, what, settings);
    finished.abort();
    return reported ?? call;
  };

  let result: Result;
  try {
    if (signal.aborted) throw new NoEffect("it was aborted before it began", { cause: signal.reason });
    const { args } = parseExactly(held.text) as Call;
    result = await fn(args, { callId: call.id, idempotencyKey: held.idempotencyKey, signal });
    if (isGeneratorObject(result)) throw new TypeError("the function returned a generator, whose work would outlast the claim");
  } catch (cause) {
    const why = api.redact(describe(cause)).slice(0, MAX_REPORT_LENGTH);
    const noEffect = provesNoEffect(cause);
    const reported = await report(noEffect ? { error: why } : { unknown: why });
    const isRetried = reported.state === "approved" && reported.attempts === held.attempt;
    if (isRetried) return { call: reported };
    // An earlier attempt's doubt outlasts this one's failure.
    if (noEffect && reported.state !== "unknown") throw new CallFailed(reported, why, { cause });
    throw new OutcomeUnknown(reported, why, { cause });
  }
  return { call: await report({ result: recordable(api, result) }), result };
}

/** Renews the lease until the signal is aborted or the claim is lost, and then throws. */
async function keepLease(api: API, held: Claim, lease: number, signal: AbortSignal): Promise<never> {
  const interval = lease / 3;
  const body = { lease: `${lease}ms`, attempt: held.attempt };
  for (let last = held.since; ; ) {
    await sleep(Math.max(0, last + interval - performance.now()), signal);
    last = performance.now();
    try {
      await api.send({ path: `${held.path}/heartbeat`, body, until: last + interval, timeout: interval, signal });
    } catch (error) {
      if (hasStatus(error, 409)) throw error;
    }
  }
}

/**
 * Offers a report until it is taken, even after the caller has aborted. If it never is, the lease
 * runs out and the ledger says unknown, while the caller still learns what really happened.
 */
async function deliver(api: API, held: Claim, report: Report, { reportFor, signal }: Settings): Promise<Call | undefined> {
  const request = { path: `${held.path}/result`, body: { ...report, attempt: held.attempt }, until: performance.now() + reportFor };
  const delivery = api.send(request).then(
    ({ call }) => call,
    (error: unknown) => {
      process.emitWarning(`The outcome of ${held.path.slice(1)} was not recorded, so a person must settle it: ${describe(error)}`, "SignoffWarning");
      return undefined;
    },
  );
  return abortable(delivery, signal).catch(() => abortable(delivery, AbortSignal.timeout(REPORT_GRACE)).catch(() => undefined));
}

/** Returns a copy of a result that the server will take. A success stays one, whatever its value. */
function recordable(api: API, result: unknown): unknown {
  try {
    const text = api.redact(typeof result === "string" ? result : stringify(result));
    const isText = typeof result === "string" || text.length > MAX_REPORT_LENGTH;
    return isText ? text.slice(0, MAX_REPORT_LENGTH) : parse(text);
  } catch (error) {
    return `The call succeeded, with a result that is not JSON: ${describe(error)}`;
  }
}
