import assert from "node:assert/strict";
import { once } from "node:events";
import { test, type TestContext } from "node:test";
import { inspect } from "node:util";
import { CallFailed, Pending, ServerError, Signoff, type SignoffOptions } from "signoff";
import { eventually, type Exchange, proxy, serve, thrown } from "./server.ts";

const server = await serve();

async function behind(t: TestContext, meddle: (exchange: Exchange) => unknown, options?: SignoffOptions) {
  const signoff = server.client({ url: await proxy(t, server.url, meddle), ...options });
  const fn = t.mock.fn(() => "paid");
  return { signoff, pay: signoff.gate("pay", fn, { conversation: t.name }), runs: () => fn.mock.callCount() };
}

const faults: Record<string, (exchange: Exchange) => unknown> = {
  "a lost answer": ({ swallow }) => swallow(),
  "a reset": ({ response }) => response.destroy(),
  "a 503": ({ response }) => response.writeHead(503).end("<html>"),
  "a 429": ({ response }) => response.writeHead(429, { "Retry-After": "0.2" }).end(),
};

for (const [name, fault] of Object.entries(faults)) {
  test(`after ${name}, twice at every step, the call runs once`, async (t) => {
    const seen = new Map<string, number>();
    const { pay, runs } = await behind(t, (exchange) => {
      const count = (seen.get(exchange.step) ?? 0) + 1;
      seen.set(exchange.step, count);
      return count <= 2 && fault(exchange);
    });
    const paying = pay({ amount: 100 });
    await eventually(() => seen.has("get"));
    await server.decide(t.name, "approve");
    assert.equal(await paying, "paid");
    assert.deepEqual(Object.fromEntries(seen), { propose: 3, get: 3, claim: 3, result: 3 });
    assert.deepEqual([runs(), (await server.only(t.name, "succeeded")).attempts], [1, 1]);
  });
}

for (const away of ["propose", "claim"]) {
  test(`a server that stays away from the ${away} is no go-ahead`, async (t) => {
    const { pay, runs } = await behind(t, ({ step, response }) => step === away && response.destroy(), { retryFor: 300 });
    assert.match((await thrown(ServerError, pay({ amount: 5 }, { wait: 0 }))).message, /could not be reached/);
    assert.equal(runs(), 0);
  });
}

test("a wait runs out while the server is away", async (t) => {
  const { pay } = await behind(t, ({ step, response }) => step === "get" && response.destroy());
  assert.equal((await thrown(Pending, pay({ amount: 100 }, { wait: 500 }))).call.state, "pending");
});

for (const answer of ["<html>Sign in</html>", "{}", '{"id": "call_other", "state": "running", "attempts": 1, "idempotency_key": "k"}']) {
  test(`${answer} is no claim`, async (t) => {
    const { pay, runs } = await behind(t, ({ step, response }) => step === "claim" && response.end(answer));
    await thrown(ServerError, pay({ amount: 5 }));
    assert.equal(runs(), 0);
  });
}

test("an abort during the claim is recorded as a failure, not left in doubt", async (t) => {
  const stop = new AbortController();
  const { pay, runs } = await behind(t, ({ step }) => {
    if (step === "claim") stop.abort();
  });
  await thrown(CallFailed, pay({ amount: 5 }, { signal: stop.signal }));
  await server.only(t.name, "failed");
  assert.equal(runs(), 0);
});

test("a lost claim aborts the function, and its late result is recorded", async (t) => {
  let away = true;
  const { signoff } = await behind(t, ({ step, response }) => step === "heartbeat" && away && response.destroy(), { lease: 1500 });
  const pay = signoff.gate("pay", async (_, { signal }) => {
    await server.only(t.name, "unknown");
    away = false;
    await once(signal, "abort");
    return "paid after all";
  });
  assert.equal(await pay({ amount: 5 }, { conversation: t.name }), "paid after all");
  await server.only(t.name, "succeeded");
});

test("a result that is never taken is still returned, with a warning", async (t) => {
  const warn = t.mock.method(process, "emitWarning", () => undefined);
  const { pay } = await behind(t, ({ step, response }) => step === "result" && response.destroy(), { reportFor: 300, lease: 1500 });
  assert.equal(await pay({ amount: 5 }), "paid");
  assert.match(String(warn.mock.calls[0]?.arguments[0]), /was not recorded/);
  await server.only(t.name, "unknown");
});

test("a result is still offered after an abort", async (t) => {
  const stop = new AbortController();
  let away = true;
  const { pay } = await behind(t, ({ step, response }) => {
    if (step !== "result" || !away) return;
    stop.abort();
    response.destroy();
  });
  assert.equal(await pay({ amount: 5 }, { signal: stop.signal }), "paid");
  away = false;
  await server.only(t.name, "succeeded");
});

test("a redirect is not followed", async (t) => {
  const reached = t.mock.fn();
  const elsewhere = await proxy(t, server.url, reached);
  const { pay } = await behind(t, ({ response }) => response.writeHead(307, { Location: `${elsewhere}/v1/calls` }).end());
  assert.equal((await thrown(ServerError, pay({ amount: 5 }))).status, 307);
  assert.equal(reached.mock.callCount(), 0);
});

test("the token is in no error and no log", async (t) => {
  const { signoff, pay } = await behind(t, ({ request, response }) => response.writeHead(403).end(JSON.stringify({ detail: request.headers.authorization })));
  const refused = await thrown(ServerError, pay({ amount: 5 }));
  assert.match(refused.message, /Bearer \[redacted\]/);
  assert.ok(!inspect([signoff, pay, refused, JSON.stringify(signoff)], { depth: null, showHidden: true }).includes(server.token));

  for (const options of [{ token: `${server.token}\nx` }, { url: `http://bot:${server.token}@127.0.0.1` }, { url: server.token }]) {
    assert.throws(
      () => server.client(options),
      (error) => error instanceof TypeError && !inspect(error).includes(server.token),
    );
  }
});

test("a wrong token is not retried", async () => {
  const pay = server.client({ token: "wrong", retryFor: Infinity }).gate("pay", () => "paid");
  assert.equal((await thrown(ServerError, pay({ amount: 5 }))).status, 401);
});

test("settings come from the environment, and bad ones are named", async () => {
  Object.assign(process.env, { SIGNOFF_URL: "", SIGNOFF_TOKEN: "" });
  assert.throws(() => new Signoff(), /set SIGNOFF_TOKEN/);
  assert.equal(new Signoff({ token: "unused" }).url, "http://127.0.0.1:7470");
  Object.assign(process.env, { SIGNOFF_URL: `${server.url}/`, SIGNOFF_TOKEN: `${server.token}\n` });
  const pay = new Signoff().gate("pay", () => "paid");
  assert.equal(await pay({ amount: 5 }), "paid");
  assert.throws(() => new Signoff({ lease: 30 }), /lease cannot be 30; give milliseconds/);
  await thrown(RangeError, pay({ amount: 5 }, { wait: NaN }));
});
