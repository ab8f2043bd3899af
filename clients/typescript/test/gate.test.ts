import assert from "node:assert/strict";
import { once } from "node:events";
import { mock, test } from "node:test";
import { setTimeout } from "node:timers/promises";
import { inspect } from "node:util";
import { type Attempt, CallFailed, NoEffect, NotRun, OutcomeUnknown, Pending, Rejected } from "signoff";
import { eventually, proxy, serve, thrown } from "./server.ts";

const server = await serve();
const signoff = server.client();

/** Gates a function that records its calls. Each test is a conversation. */
function gated<Result>(conversation: string, body: (args: object, attempt: Attempt) => Result, tool = "pay", client = signoff) {
  const fn = mock.fn(body);
  return { pay: client.gate(tool, fn, { conversation }), runs: () => fn.mock.calls.map((call) => call.arguments) };
}

function fail(error: unknown): () => never {
  return () => {
    throw error;
  };
}

test("it waits, and runs the edited arguments under the call's key", async ({ name }) => {
  const { pay, runs } = gated(name, () => ({ receipt: 7 }));
  const paying = pay({ amount: 100 }, { agent: "clerk" });
  await server.only(name, "pending");
  assert.deepEqual(runs(), []);
  await server.decide(name, "approve", { args: { amount: 40 } });
  assert.deepEqual(await paying, { receipt: 7 });
  const call = await server.only(name, "succeeded");
  assert.deepEqual(
    runs().map(([args, { idempotencyKey, callId }]) => [args, idempotencyKey, callId]),
    [[{ amount: 40 }, call.idempotency_key, call.id]],
  );
  assert.deepEqual([call.result_json, call.caller_agent], [{ receipt: 7 }, "clerk"]);
});

test("a call that is rejected, denied, canceled, expired or refused does not run", async ({ name }) => {
  const { pay, runs } = gated(name, () => "paid");
  const [rejected] = await Promise.all([thrown(Rejected, pay({ amount: 100 })), server.decide(name, "reject", { message: "Too much." })]);
  assert.equal(rejected.message, "A person rejected this call, and it did not run: Too much.");
  assert.equal(rejected.call.decided_by, "ann");
  assert.equal((await thrown(Rejected, pay({ amount: 666 }))).message, "A rule denied this call, and it did not run: Not that sum.");
  const [canceled] = await Promise.all([thrown(NotRun, pay({ amount: 101 })), server.decide(name, "cancel")]);
  assert.equal(canceled.call?.state, "canceled");
  assert.match((await thrown(NotRun, pay({ amount: 1 }, { schema: { type: "object", required: ["to"] } }))).message, /to/);
  assert.deepEqual(runs(), []);

  const brief = gated(name, () => "paid", "brief");
  assert.equal((await thrown(NotRun, brief.pay({}))).call?.state, "expired");
  assert.match((await thrown(NotRun, gated(name, () => "paid", "no such name").pay({}))).message, /body\.tool.*64 letters/);
  assert.deepEqual(brief.runs(), []);
});

for (const key of ["order é/1", undefined]) {
  test(`a restart picks a waiting call up, with the key ${String(key)}`, async ({ name }) => {
    const { call } = await thrown(Pending, gated(name, () => "first").pay({ amount: 100 }, { key, wait: 50 }));
    await server.act(call, "approve");
    assert.equal(await gated(name, () => "second", "pay", server.client()).pay({ amount: 100 }, { key, wait: 0 }), "second");
    assert.equal((await server.only(name, "succeeded")).id, call.id);
  });

  test(`a restart does not repeat a call of unknown outcome, with the key ${String(key)}`, async ({ name }) => {
    const options = { key: key && name };
    const { pay, runs } = gated(name, fail(new Error("bank timed out")));
    await thrown(OutcomeUnknown, pay({ amount: 5 }, options));
    assert.match((await thrown(OutcomeUnknown, pay({ amount: 5 }, options))).message, /bank timed out/);
    assert.equal(runs().length, 1);

    await server.act(await server.only(name, "unknown"), "resolve", { retry: true });
    assert.equal(await gated(name, () => "paid").pay({ amount: 5 }, options), "paid");
    await server.only(name, "succeeded");
  });
}

test("a success under a key is given back, and does not run again", async ({ name }) => {
  const results = ["text", '{"looks": "like JSON"}', "", null, false, 0, 2 ** 60, [1.5], { id: 2n ** 70n + 1n, nested: { list: [] } }];
  for (const [index, result] of results.entries()) {
    const { pay, runs } = gated(name, () => result);
    assert.deepEqual(await pay({ amount: 5 }, { key: `${name} ${index}` }), result);
    assert.deepEqual(await pay({ amount: 5 }, { key: `${name} ${index}` }), result);
    assert.equal(runs().length, 1);
  }
});

test("a key cannot be used for other arguments", async ({ name }) => {
  const { pay, runs } = gated(name, () => "paid");
  await pay({ amount: 5 }, { key: name });
  assert.match((await thrown(NotRun, pay({ amount: 6 }, { key: name }))).message, /use a new key/);
  await thrown(TypeError, pay({ amount: 6 }, { key: "" }));
  assert.equal(runs().length, 1);
});

test("with no key, a call after a success asks again, and its card says that it has run", async ({ name }) => {
  const { pay, runs } = gated(name, () => "paid");
  await Promise.all([pay({ amount: 123 }), server.decide(name, "approve")]);
  await thrown(Pending, pay({ amount: 123 }, { wait: 0 }));
  const [first, second] = await server.calls(name);
  assert.deepEqual([second?.repeats, runs().length], [first?.id, 1]);
});

test("with no key, two like calls of one client are two calls", async ({ name }) => {
  const { pay } = gated(name, (_, { callId }) => setTimeout(200, callId));
  assert.equal(new Set(await Promise.all([pay({ amount: 5 }), pay({ amount: 5 })])).size, 2);
});

test("a generator, whose work would outlast the claim, is no success", async ({ name }) => {
  async function* later() {
    yield await setTimeout(0, "paid");
  }
  assert.throws(() => signoff.gate("pay", later), /generator/);
  await thrown(OutcomeUnknown, gated(name, () => later()).pay({ amount: 5 }));
  await server.only(name, "unknown");
});

test("the client's token is recorded in no result and no error", async ({ name }) => {
  await gated(name, () => ({ env: server.token })).pay({ amount: 1 });
  const error = await thrown(OutcomeUnknown, gated(name, fail(new Error(server.token))).pay({ amount: 2 }));
  assert.ok(!inspect([await server.calls(name), error.message], { depth: null }).includes(server.token));
});

test("the loser of a race gets the winner's result", async (t) => {
  let claims = 0;
  let looks = 0;
  const url = await proxy(t, server.url, async ({ step }) => {
    if (step === "get") looks++;
    if (step === "claim" && ++claims < 2) await eventually(() => claims === 2);
  });
  const racers = [1, 2].map((n) => gated(t.name, () => eventually(() => looks >= 2 && { by: n }), "pay", server.client({ url })));
  const [first, second] = await Promise.all(racers.map(({ pay }) => pay({ amount: 5 }, { key: t.name, wait: 0 })));
  assert.deepEqual(first, second);
  assert.equal(racers.flatMap(({ runs }) => runs()).length, 1);
});

test("a success is recorded whatever its value", async ({ name }) => {
  const circular: Record<string, unknown> = {};
  circular.self = circular;
  const huge = "\u0001".repeat(3 << 20);
  for (const result of [undefined, circular, "half \ud800", { "\ud800": "\udc00" }, "nul \0", huge, { huge }, Symbol(), NaN]) {
    assert.equal(await gated(name, () => result).pay({ amount: 5 }), result);
  }
  assert.deepEqual((await server.calls(name)).map(({ state }) => state), Array(9).fill("succeeded"));
});

test("an error is a failure only if the function says that it had no effect", async ({ name }) => {
  const inner = await thrown(CallFailed, gated(name, fail(new NoEffect("declined"))).pay({ amount: 1 }));
  assert.deepEqual([inner.message, inner.call.state, inner.call.result], ["The call failed: declined", "failed", "declined"]);
  await thrown(CallFailed, gated(name, fail(new Error("wrapped", { cause: new NoEffect("declined") }))).pay({ amount: 2 }));

  const loop = new Error("loop");
  loop.cause = loop;
  const reset = new TypeError("fetch failed", { cause: Object.assign(new Error(), { code: "ECONNRESET" }) });
  const doubts = [new DOMException("slow", "TimeoutError"), reset, new Error("502"), "text", undefined, Object.create(null) as object, loop, inner];
  for (const [index, doubt] of doubts.entries()) {
    const error = await thrown(OutcomeUnknown, gated(name, fail(doubt)).pay({ amount: 3 + index }));
    assert.deepEqual([error.cause, error.call.state], [doubt, "unknown"]);
  }
});

test("an idempotent tool is tried three times under one key", async ({ name }) => {
  const { pay, runs } = gated(name, fail(new Error("timed out")), "topup");
  await thrown(OutcomeUnknown, pay({}));
  assert.equal(runs().length, 3);
  assert.equal(new Set(runs().map(([, attempt]) => attempt.idempotencyKey)).size, 1);
});

test("integers are exact both ways", async ({ name }) => {
  const { pay } = gated(name, (args) => args);
  const args = { amount: 5, account: 9007199254740993n, small: 7n, list: [1n], rate: 0.1, ...(JSON.parse('{"__proto__": {"a": 1}}') as object) };
  assert.deepEqual(await pay(args), args);
  const edit = '{"args": {"amount": 30, "account": -9007199254740995, "list": [1, 2], "rate": 1.50}}';
  const [edited] = await Promise.all([pay({ ...args, amount: 100 }), server.decide(name, "approve", edit)]);
  assert.deepEqual(edited, { amount: 30, account: -9007199254740995n, list: [1n, 2n], rate: 1.5 });
});

test("a call that asks again at its claim waits again", async ({ name }) => {
  const { pay, runs } = gated(name, (args) => args);
  const paying = pay({ amount: 100 });
  await server.decide(name, "approve", '{"args": {"amount": 18446744073709551617}}'); // too long for a rule
  const asked = await server.only(name, "pending");
  assert.deepEqual(runs(), []);
  await server.act(asked, "approve", { digest: asked.digest });
  assert.deepEqual(await paying, { amount: 18446744073709551617n });
});

test("an edit that would be rounded does not run", async ({ name }) => {
  const { pay, runs } = gated(name, () => "paid", "refund");
  for (const edit of ['"amount": 30.0000000000000000001', '"amount": 9007199254740993.0', '"amount": 30, "cents": 1.5']) {
    const [error] = await Promise.all([thrown(CallFailed, pay({ amount: 100, cents: 1n })), server.decide(name, "approve", `{"args": {${edit}}}`)]);
    assert.match(error.call.result ?? "", /the approved number/);
  }
  assert.deepEqual(runs(), []);
});

test("arguments that JSON would change are not proposed", async ({ name }) => {
  const { pay } = gated(name, () => "paid");
  const circular: unknown[] = [];
  circular.push(circular);
  for (const value of [2 ** 53, NaN, Infinity, new Date(), new Map(), [undefined], () => 1, "\ud800", circular]) {
    assert.match((await thrown(NotRun, pay({ amount: 5, value }))).message, /args\.value/);
  }
  await thrown(NotRun, pay([]));
  assert.deepEqual(await server.calls(name), []);
});

test("a secret argument reaches the function, and no error", async ({ name }) => {
  const { pay, runs } = gated(name, fail(new Error("timed out")), "login");
  const [error] = await Promise.all([thrown(OutcomeUnknown, pay({ password: "hunter22" })), server.decide(name, "approve")]);
  assert.deepEqual(runs()[0]?.[0], { password: "hunter22" });
  assert.doesNotMatch(inspect(error, { depth: null }), /hunter22/);
});

test("heartbeats keep a call running past its lease", async ({ name }) => {
  const stateLater = async () => (await setTimeout(5000).then(() => server.calls(name)))[0]?.state;
  assert.equal(await gated(name, stateLater, "pay", server.client({ lease: 3000 })).pay({ amount: 5 }), "running");
});

test("an abort ends a wait, and leaves the call to be picked up", async ({ name }) => {
  const { pay, runs } = gated(name, () => "paid");
  const stop = new AbortController();
  const paying = thrown(RangeError, pay({ amount: 100 }, { signal: stop.signal }));
  await server.only(name, "pending");
  stop.abort(new RangeError("enough"));
  await paying;
  await server.decide(name, "approve");
  await thrown(RangeError, pay({ amount: 100 }, { signal: stop.signal }));
  assert.deepEqual(runs(), []);
  assert.equal(await pay({ amount: 100 }), "paid");
  await server.only(name, "succeeded");
});

test("an abort reaches a running function, whose outcome is then unknown", async ({ name }) => {
  const stop = new AbortController();
  const { pay } = gated(name, async (_, { signal }) => {
    const aborted = once(signal, "abort");
    stop.abort();
    await aborted;
    signal.throwIfAborted();
  });
  await thrown(OutcomeUnknown, pay({ amount: 5 }, { signal: stop.signal }));
  assert.match((await server.only(name, "unknown")).reason, /aborted/);
});
