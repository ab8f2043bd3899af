// Requests to signoff's HTTP API. Each is safe to repeat, and is repeated while the server is away.
import type { Call } from "./call.js";
import { describe, ServerError } from "./errors.js";
import { parse, stringify } from "./json.js";
import { backoff, sleep } from "./time.js";

/** A rule on the server may take 30 seconds. */
const DEFAULT_TIMEOUT = 45_000;

interface Request {
  /** Below /v1/calls. */
  path: string;
  /** Without one, the request is a GET. */
  body?: object;
  idempotencyKey?: string | undefined;
  /** The time, by `performance.now`, after which no new try begins. */
  until: number;
  /** For each try. */
  timeout?: number;
  signal?: AbortSignal | undefined;
  /** The signal stops further tries, but lets the one in flight get its answer. */
  finishTry?: boolean;
}

interface Reply {
  body: Record<string, unknown>;
  text: string;
  status: number;
}

export interface Answer {
  call: Call;
  text: string;
}

export function hasStatus(error: unknown, ...statuses: number[]): error is ServerError {
  return error instanceof ServerError && statuses.some((status) => status === error.status);
}

export function isTransient(error: unknown): error is ServerError {
  return hasStatus(error, 408, 429) || (error instanceof ServerError && (error.status === undefined || error.status >= 500));
}

export class API {
  readonly url: string;
  readonly #token: string;

  constructor(url: string, token: string) {
    // Neither value is quoted in an error, since a mistaken one may hold a secret.
    const address = URL.canParse(url) ? new URL(url) : undefined;
    if (!address || !/^https?:$/.test(address.protocol) || address.href !== address.origin + address.pathname) {
      throw new TypeError("signoff's url must be like http://127.0.0.1:7470, with no user, password or query");
    }
    if (!/^[!-~]+$/.test(token)) {
      throw new TypeError("signoff's token is missing or malformed; set SIGNOFF_TOKEN to what `signoff token create NAME --role agent` prints");
    }
    this.url = address.href.replace(/\/+$/, "");
    this.#token = token;
  }

  /** Makes a request whose answer is a call. */
  async send(request: Request): Promise<Answer> {
    const { body, text, status } = await this.#exchange(request);
    if (typeof body.id !== "string" || typeof body.state !== "string") throw this.#error("answered with something that is no call; check the url", status);
    return { call: body as unknown as Call, text };
  }

  async *list(filters: Record<string, string>, request: Pick<Request, "until" | "signal">): AsyncGenerator<Call> {
    const query = new URLSearchParams(filters);
    for (;;) {
      const { body, status } = await this.#exchange({ ...request, path: `?${query.toString()}` });
      if (!Array.isArray(body.items)) throw this.#error("answered with something that is no list of calls; check the url", status);
      yield* body.items as Call[];
      if (typeof body.next !== "string" || body.next === "") return;
      query.set("after", body.next);
    }
  }

  redact(text: string): string {
    return text.replaceAll(this.#token, "[redacted]");
  }

  async #exchange(request: Request): Promise<Reply> {
    const body = request.body && stringify(request.body);
    for (let tries = 0; ; tries++) {
      request.signal?.throwIfAborted();
      let pause = backoff(tries);
      try {
        const { response, text } = await this.#fetch(request, body);
        pause = Math.max(pause, retryAfter(response));
        return this.#read(response.status, text);
      } catch (error) {
        const left = request.until - performance.now();
        if (!isTransient(error) || left <= 0) throw error;
        await sleep(Math.min(pause, left), request.signal);
      }
    }
  }

  async #fetch(request: Request, body: string | undefined): Promise<{ response: Response; text: string }> {
    const headers = new Headers({ Authorization: `Bearer ${this.#token}`, "Content-Type": "application/json" });
    if (request.idempotencyKey) headers.set("Idempotency-Key", request.idempotencyKey);
    const timeout = AbortSignal.timeout(Math.ceil(request.timeout ?? DEFAULT_TIMEOUT));
    const signal = request.signal && !request.finishTry ? AbortSignal.any([timeout, request.signal]) : timeout;
    try {
      const response = await fetch(`${this.url}/v1/calls${request.path}`, { method: body ? "POST" : "GET", headers, body, signal, redirect: "manual" });
      return { response, text: await response.text() };
    } catch (error) {
      request.signal?.throwIfAborted();
      throw this.#error(`could not be reached (${describe(timeout.aborted ? timeout.reason : error)}); is \`signoff serve\` running?`);
    }
  }

  #read(status: number, text: string): Reply {
    if (status >= 300 && status < 400) throw this.#error("answered with a redirect, which is never followed; give its final url", status);
    const body = parseObject(text);
    if (status >= 400) throw this.#error(`answered ${status}: ${detailOf(body)}`, status);
    return { body, text, status };
  }

  /** A proxy may quote the request in its answer, so the token is taken out. */
  #error(what: string, status?: number): ServerError {
    return new ServerError(this.redact(`signoff at ${this.url} ${what}`), status);
  }
}

function retryAfter(response: Response): number {
  const seconds = Number(response.headers.get("Retry-After"));
  return seconds > 0 ? Math.min(seconds, 60) * 1000 : 0;
}

function parseObject(text: string): Record<string, unknown> {
  try {
    return { ...(parse(text) as object) };
  } catch {
    return {};
  }
}

/** Reads an RFC 9457 problem. */
function detailOf({ detail, errors }: Record<string, unknown>): string {
  if (typeof detail !== "string") return "it gave no reason";
  const faults = Array.isArray(errors) ? (errors as { location?: string; message?: string }[]) : [];
  return [detail, ...faults.map((fault) => [fault.location, fault.message].join(" "))].join("; ");
}
