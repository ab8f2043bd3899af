import { createHash } from "node:crypto";
import { isDeepStrictEqual } from "node:util";
import { isGeneratorFunction } from "node:util/types";
import { API, hasStatus, isTransient } from "./api.js";
import { claim, type Gated, type Outcome, runClaimed } from "./attempt.js";
import { awaitsDecision, type Call, type Proposal } from "./call.js";
import { errorFor, NotRun, OutcomeUnknown, Pending } from "./errors.js";
import { checkArguments, restoreBigints, stringify } from "./json.js";
import { abortable, backoff, checkDuration, sleep } from "./time.js";

/** Durations are in milliseconds. */
export interface SignoffOptions {
  /** The default is $SIGNOFF_URL, or else http://127.0.0.1:7470. */
  url?: string | undefined;
  /** An agent's token. The default is $SIGNOFF_TOKEN. */
  token?: string | undefined;
  /** How long this process may be silent, dead or blocked, before its running call is unknown. The default is 30 seconds. */
  lease?: number | undefined;
  /** How long a proposal is offered to a server that is away. The default is a minute. */
  retryFor?: number | undefined;
  /** How long a result is offered to a server that is away. The default is ten minutes. */
  reportFor?: number | undefined;
}

export interface WaitOptions {
  /** How long to wait for a decision, in milliseconds. */
  wait?: number | undefined;
  /** Ends any wait, which leaves the call as it is. A function that has begun gets the signal. */
  signal?: AbortSignal | undefined;
}

export type CallOptions = Proposal & WaitOptions;

const LONG_POLL = 25_000;
const MAX_MESSAGES = 10;
const MAX_MESSAGE_LENGTH = 4000;
const MAX_REFUSED_CLAIMS = 5;

/** A client of `signoff serve`. */
export class Signoff {
  readonly url: string;
  readonly #api: API;
  readonly #lease: number;
  readonly #retryFor: number;
  readonly #reportFor: number;
  /** The end of each queue of identical calls that have no key. */
  readonly #queues = new Map<string, Promise<unknown>>();

  constructor(options: SignoffOptions = {}) {
    const url = (options.url ?? process.env.SIGNOFF_URL ?? "") || "http://127.0.0.1:7470";
    this.#api = new API(url, (options.token ?? process.env.SIGNOFF_TOKEN ?? "").trim());
    this.url = this.#api.url;
    this.#lease = Math.round(checkDuration("lease", options.lease ?? 30_000, 1000, 86_400_000));
    this.#retryFor = checkDuration("retryFor", options.retryFor ?? 60_000);
    this.#reportFor = checkDuration("reportFor", options.reportFor ?? 600_000);
  }

  /**
   * Returns a function that proposes each call, waits for the decision, and runs `fn` once with
   * the approved arguments. A call's own options override `defaults`.
   */
  gate<Args extends object, Result>(
    tool: string,
    fn: Gated<Args, Result>,
    defaults: Omit<CallOptions, "key"> = {},
  ): (args: Args, options?: CallOptions) => Promise<Result> {
    if (isGeneratorFunction(fn)) throw new TypeError("a generator cannot be gated; gate a function that returns its result");
    return async (args, own) => {
      const options: CallOptions = { ...defaults, key: undefined, ...own };
      const deadline = deadlineOf(options.wait ?? Infinity);
      checkArguments(args);
      const proposed = restoreBigints(args, args) as Args; // a copy, since the caller may change its own
      const run = async () => {
        const call = await this.propose(tool, proposed, options);
        const wait = Math.max(0, deadline - performance.now());
        if (awaitsDecision(call) && wait > 0) console.warn(`signoff: ${call.id} (${tool}) waits for approval at ${this.url}`);
        const gated: Gated<unknown, Result> = (approved, attempt) => fn(restoreBigints(approved, proposed) as Args, attempt);
        return (await this.execute(call, gated, { wait, signal: options.signal })).result;
      };
      return options.key === undefined ? this.#inTurn(stringify([tool, proposed, identityOf(options)]), run, options.signal) : run();
    };
  }

  /** Puts a call before the gate or, if it is a repeat, returns it as it is now. Nothing runs. */
  async propose(tool: string, args: object, options: Proposal & Pick<WaitOptions, "signal"> = {}): Promise<Call> {
    const { key, schema, preview, signal } = options;
    if (key === "") throw new TypeError("a call's key cannot be empty; name the call, or leave the key out");
    checkArguments(args);
    const messages = options.messages?.slice(-MAX_MESSAGES).map(({ role, text }) => ({ role, text: shorten(text) }));
    const body = { tool, args, ...identityOf(options), messages, schema, preview, rejoin: key === undefined };
    // A header takes only a short text in ASCII.
    const idempotencyKey = key === undefined ? undefined : createHash("sha256").update(stringify([tool, key])).digest("hex");
    try {
      return (await this.#api.send({ path: "", body, idempotencyKey, until: deadlineOf(this.#retryFor), signal })).call;
    } catch (error) {
      throw hasStatus(error, 400, 409, 413, 422) ? new NotRun(`This call did not run: ${error.message}`) : error;
    }
  }

  /** Returns a call once it is decided, or as it last was when the wait ran out. By default it never does. */
  async decision(call: Call, { wait = Infinity, signal }: WaitOptions = {}): Promise<Call> {
    const until = deadlineOf(wait);
    for (let tries = 0; awaitsDecision(call) && performance.now() < until; ) {
      const began = performance.now();
      const poll = Math.ceil(Math.min(LONG_POLL, until - began));
      try {
        call = (await this.#api.send({ path: `/${encodeURIComponent(call.id)}?wait=${poll}ms`, until: began, timeout: poll + 5000, signal })).call;
        tries = 0;
      } catch (error) {
        if (!isTransient(error)) throw error;
        await sleep(Math.max(0, Math.min(backoff(tries++), until - performance.now())), signal);
      }
    }
    return call;
  }

  /** Takes a proposed call to its end. It runs `fn` only if this process wins the claim, and otherwise awaits the winner. */
  async execute<Result>(call: Call, fn: Gated<unknown, Result>, { wait = Infinity, signal }: WaitOptions = {}): Promise<Outcome<Result>> {
    const deadline = deadlineOf(wait);
    const patience = () => Math.max(deadline, deadlineOf(this.#retryFor));
    for (let round = 0, refusedClaims = 0; ; round++) {
      call = await this.decision(call, { wait: Math.max(0, deadline - performance.now()), signal });
      if (awaitsDecision(call)) throw new Pending(call);
      if (call.state === "succeeded") return { call, result: ("result_json" in call ? call.result_json : call.result) as Result };
      if (call.state !== "approved" && call.state !== "running") throw errorFor(call);

      if (call.state === "approved") {
        const settings = { lease: this.#lease, reportFor: this.#reportFor, claimUntil: patience(), signal };
        const held = await claim(this.#api, call, settings).catch((error: unknown) => {
          // Another process has it, or the last check of rules and budgets turned it away.
          if (!hasStatus(error, 409) || ++refusedClaims > MAX_REFUSED_CLAIMS) throw error;
        });
        const outcome = held && (await runClaimed(this.#api, call, held, fn, settings));
        if (outcome && "result" in outcome) return outcome;
      }
      // The server has no long poll for a running call.
      await sleep(backoff(round), signal);
      call = (await this.#api.send({ path: `/${encodeURIComponent(call.id)}`, until: patience(), signal })).call;
    }
  }

  /**
   * Cancels an approved call, and throws, if it repeats one whose outcome is unknown and no person has
   * seen it. A card would have warned them. It is for adapters, where a model gives each repeat a new id.
   */
  async refuseBlindRepeat(call: Call, { signal }: Pick<WaitOptions, "signal"> = {}): Promise<void> {
    const personHasSeenIt = call.approved && call.via !== "standing";
    if (call.state !== "approved" || call.attempts || personHasSeenIt) return;
    for await (const earlier of this.#api.list({ state: "unknown", tool: call.tool }, { until: deadlineOf(this.#retryFor), signal })) {
      if (!repeats(call, earlier)) continue;
      const cancel = { path: `/${encodeURIComponent(call.id)}/cancel`, body: {}, until: 0, signal };
      await this.#api.send(cancel).catch(() => undefined); // it stays unclaimed in any case
      throw new OutcomeUnknown(earlier, `this call repeats it, and did not run; ${earlier.reason}`);
    }
  }

  /**
   * Runs identical calls one after another. Side by side, the server would take the second for a
   * restart of the first, and two payments would be reported where one was made.
   */
  async #inTurn<Result>(identity: string, run: () => Promise<Result>, signal: AbortSignal | undefined): Promise<Result> {
    const earlier = this.#queues.get(identity) ?? Promise.resolve();
    const mine = abortable(earlier, signal).then(run);
    const both = Promise.allSettled([earlier, mine]).then(() => {
      if (this.#queues.get(identity) === both) this.#queues.delete(identity);
    });
    this.#queues.set(identity, both);
    return mine;
  }
}

/** Returns what the server compares, beside the tool and the arguments, to tell a repeat. */
function identityOf({ agent, conversation, requester, note, data }: Proposal): Proposal {
  return { agent, conversation, requester, note, data };
}

function repeats(call: Call, earlier: Call): boolean {
  const sameScope = call.caller_conversation === earlier.caller_conversation && isDeepStrictEqual(call.data, earlier.data);
  return call.id !== earlier.id && sameScope && [earlier.args, earlier.proposed_args].some((args) => isDeepStrictEqual(args, call.args));
}

function deadlineOf(wait: number): number {
  return performance.now() + checkDuration("wait", wait);
}

function shorten(text: string): string {
  return text.length > MAX_MESSAGE_LENGTH ? `${text.slice(0, MAX_MESSAGE_LENGTH)}… [cut off]` : text;
}
