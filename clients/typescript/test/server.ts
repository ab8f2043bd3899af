// A real `signoff serve` on a ledger of its own, and a proxy that gets in its way.
import assert from "node:assert/strict";
import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { createServer, type IncomingMessage, type ServerResponse } from "node:http";
import type { AddressInfo } from "node:net";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { text } from "node:stream/consumers";
import { after, type TestContext } from "node:test";
import { setTimeout } from "node:timers/promises";
import { type Call, Signoff, type SignoffOptions } from "signoff";

const config = `
tools:
  pay: {remote: true}
  refund: {remote: true}
  topup: {remote: true, idempotent: true}
  brief: {remote: true, expires: 1s}
  login: {remote: true, parameters: {properties: {user: {type: string}, password: {type: string, writeOnly: true}}}}
rules:
  - {tool: pay, when: "args.amount <= 20", then: allow}
  - {tool: pay, when: "args.amount == 666", then: deny, reason: Not that sum.}
  - {tool: topup, then: allow}
`;

export type Shown = Call & { caller_agent?: string; digest: string; repeats?: string };

export function folder(t: Pick<TestContext, "after">): string {
  const dir = mkdtempSync(join(tmpdir(), "signoff-"));
  t.after(() => {
    rmSync(dir, { recursive: true, force: true });
  });
  return dir;
}

export async function eventually<T>(look: () => T | undefined | false | Promise<T | undefined | false>): Promise<T> {
  const until = Date.now() + 90_000;
  while (Date.now() < until) {
    const found = await look();
    if (found) return found;
    await setTimeout(25);
  }
  assert.fail(`this never came true: ${look.toString()}`);
}

/** Returns the error of a promise, which must be of exactly this class. */
export async function thrown<E extends Error>(kind: new (...args: never[]) => E, promise: Promise<unknown>): Promise<E> {
  const [settled] = await Promise.allSettled([promise]);
  const error: unknown = settled.status === "rejected" ? settled.reason : "no error";
  assert.ok(error instanceof kind && error.constructor === kind, `want ${kind.name}, got ${String(error)}`);
  return error;
}

export async function serve() {
  const binary = process.env.SIGNOFF_BIN;
  assert.ok(binary, "set SIGNOFF_BIN to a signoff binary; .ci/typescript does");
  const dir = mkdtempSync(join(tmpdir(), "signoff-"));
  writeFileSync(join(dir, "signoff.yaml"), config);
  const options = { cwd: dir, env: { HOME: dir, SIGNOFF_DB: join(dir, "ledger.db") } };
  const command = (...args: string[]) => execFileSync(binary, args, { ...options, encoding: "utf8", stdio: "pipe" }).trim();
  const token = command("token", "create", "bot", "--role", "agent");
  const approver = command("token", "create", "ann", "--role", "approver");

  const child = spawn(binary, ["serve", "--json", "--listen", "127.0.0.1:0"], { ...options, stdio: ["ignore", "pipe", "ignore"] });
  after(async () => {
    child.kill("SIGKILL");
    await once(child, "exit");
    rmSync(dir, { recursive: true, force: true });
  });
  const url = `http://${(JSON.parse(String(await once(child.stdout, "data"))) as { listen: string }).listen}`;

  async function request(path: string, body?: object | string): Promise<unknown> {
    const response = await fetch(`${url}/v1/calls${path}`, {
      method: body ? "POST" : "GET",
      headers: { Authorization: `Bearer ${approver}`, "Content-Type": "application/json" },
      body: typeof body === "object" ? JSON.stringify(body) : body,
    });
    const answer = await response.text();
    assert.ok(response.ok, answer);
    return JSON.parse(answer);
  }
  const calls = async (conversation: string | undefined) =>
    ((await request("?limit=200")) as { items: Shown[] }).items.filter((call) => call.caller_conversation === conversation);
  const only = async (conversation: string, state: Call["state"]) => {
    const found = await eventually(async () => (await calls(conversation)).find((call) => call.state === state));
    assert.equal((await calls(conversation)).length, 1);
    return found;
  };

  return {
    url,
    token,
    calls,
    /** Waits for a conversation's one call to be in a state. */
    only,
    client: (own?: SignoffOptions) => new Signoff({ url, token, ...own }),
    act: (call: Call, action: string, body: object | string = {}) => request(`/${call.id}/${action}`, body),
    /** Waits for a call of the conversation to ask, and answers it. */
    async decide(conversation: string | undefined, action: "approve" | "reject" | "cancel", body: object | string = {}) {
      const call = await eventually(async () => (await calls(conversation)).find(({ state }) => state === "pending"));
      await request(`/${call.id}/${action}`, action === "cancel" ? "{}" : body);
    },
  };
}

export interface Exchange {
  /** `propose`, `get`, `claim`, `heartbeat` or `result`. */
  step: string;
  body: string;
  request: IncomingMessage;
  response: ServerResponse;
  /** Sends the request on to the server, and drops its answer. */
  swallow: () => Promise<void>;
}

/** Returns the address of a proxy. It passes a request on unless `meddle` has answered or destroyed it. */
export async function proxy(t: TestContext, target: string, meddle: (exchange: Exchange) => unknown): Promise<string> {
  async function handle(request: IncomingMessage, response: ServerResponse) {
    const { method, url = "" } = request;
    const body = await text(request);
    const headers = Object.entries(request.headers).filter(([name]) => /^(authorization|content-type|idempotency-key)$/.test(name));
    const forward = () => fetch(target + url, { method, headers: headers as [string, string][], body: body || undefined });
    const swallow = async () => {
      await (await forward()).text();
      response.destroy();
    };
    await meddle({ step: method === "GET" ? "get" : (url.split("/")[4] ?? "propose"), body, request, response, swallow });
    if (response.writableEnded || response.destroyed) return;
    const answer = await forward();
    response.writeHead(answer.status).end(await answer.text());
  }
  const server = createServer((request, response) => void handle(request, response).catch(() => response.destroy()));
  await once(server.listen(0, "127.0.0.1"), "listening");
  t.after(() => {
    server.close().closeAllConnections();
  });
  return `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
}
