// What every adapter must do.
import assert from "node:assert/strict";
import { execFile } from "node:child_process";
import { readFileSync, writeFileSync } from "node:fs";
import { test, type TestContext } from "node:test";
import { promisify } from "node:util";
import { NoEffect } from "signoff";
import { eventually, folder, proxy, type serve } from "../server.ts";
import { question, type Setup, type Shop } from "./shop.ts";

export function testAdapter(server: Awaited<ReturnType<typeof serve>>, framework: string, open: (setup: Setup) => Shop): void {
  async function begin(t: TestContext, setup: Partial<Setup> = {}) {
    const pay = t.mock.fn(setup.pay ?? (() => "receipt 7"));
    const shop = open({ signoff: server.client(), conversation: t.name, ...setup, pay });
    const { saved = "", told = "" } = await shop.start();
    const resume = async (approve?: boolean) => (await shop.resume(saved, approve)).told ?? "still paused";
    return { shop, saved, told, resume, paid: () => pay.mock.calls.map((call) => call.arguments) };
  }

  test("a run pauses until the decision, and the model hears of an edit", async (t) => {
    const { resume, paid } = await begin(t);
    assert.deepEqual((await server.only(t.name, "pending")).args, { amount: 100, to: "bob" });
    assert.equal(await resume(), "still paused");
    await server.decide(t.name, "approve", { args: { amount: 40, to: "eve" } });
    for (const told of [await resume(), await resume()]) assert.match(told, /approver changed this call's arguments.*40.*eve.*receipt 7/);
    assert.deepEqual(paid(), [[{ amount: 40, to: "@eve" }, (await server.only(t.name, "succeeded")).idempotency_key]]);
  });

  test("the proposal has the agent, the messages and the schema", async (t) => {
    const bodies: string[] = [];
    await begin(t, { signoff: server.client({ url: await proxy(t, server.url, ({ body }) => bodies.push(body)) }) });
    const { agent, messages, schema } = JSON.parse(bodies[0] ?? "") as { agent: string; messages: unknown; schema: { required: string[] } };
    assert.deepEqual([agent, messages, schema.required], ["clerk", [{ role: "user", text: question }], ["amount", "to"]]);
    await assert.rejects(server.decide(t.name, "approve", { args: { amount: "all", to: "bob" } }), /422/);
  });

  test("the model hears why a person rejected its call", async (t) => {
    const { resume, paid } = await begin(t);
    await server.decide(t.name, "reject", { message: "Bob was paid in cash." });
    assert.match(await resume(), /A person rejected this call.*Bob was paid in cash/);
    assert.match(await resume(true), /Bob was paid in cash/);
    assert.deepEqual(paid(), []);
  });

  for (const [args, want, payments] of [
    ['{"amount": 5, "to": "bob"}', /receipt 7/, 1],
    ['{"amount": 666, "to": "bob"}', /A rule denied.*Not that sum/, 0],
    ['{"amount": -9007199254740993, "to": "bob"}', /may have lost digits/, 0],
    ['{"amount": 5}', /did not run|Invalid input/, 0],
  ] as const) {
    test(`${args} does not pause`, async (t) => {
      const { told, paid } = await begin(t, { args });
      assert.match(told, want);
      assert.equal(paid().length, payments);
    });
  }

  test("broken JSON goes back to the model, and asks nobody", async (t) => {
    const { told, resume, paid } = await begin(t, { args: '{"amount": 5' });
    assert.match(told || (await resume()), /valid/); // the OpenAI SDK pauses for it
    assert.deepEqual([paid(), await server.calls(t.name)], [[], []]);
  });

  test("an edit that the framework would round does not run", async (t) => {
    const { resume, paid } = await begin(t);
    await server.decide(t.name, "approve", '{"args": {"amount": 9007199254740993, "to": "bob"}}');
    assert.match(await resume(), /9007199254740993.*The call failed/);
    await server.only(t.name, "failed");
    assert.deepEqual(paid(), []);
  });

  test("the framework's own yes runs nothing, and spoils nothing", async (t) => {
    const { resume, paid } = await begin(t);
    await assert.rejects(resume(true), /waits for a person's approval/);
    assert.deepEqual(paid(), []);
    await server.decide(t.name, "approve");
    assert.match(await resume(true), /receipt 7/);
  });

  test("arguments that were changed in the saved run do not run", async (t) => {
    const { shop, saved, paid } = await begin(t);
    await server.decide(t.name, "approve");
    const { told = "" } = await shop.resume(saved.replaceAll("bob", "eve"), true).catch((error: unknown) => ({ told: String(error) }));
    assert.match(told, /did not run/);
    assert.deepEqual(paid(), []);
  });

  test("a resume fails while the server is away, and works later", async (t) => {
    let away = false;
    const url = await proxy(t, server.url, ({ response }) => away && response.destroy());
    const { resume, paid } = await begin(t, { signoff: server.client({ url, retryFor: 200 }) });
    await server.decide(t.name, "approve");
    away = true;
    await assert.rejects(resume(), /could not be reached/);
    await assert.rejects(resume(true), /could not be reached/);
    assert.deepEqual(paid(), []);
    away = false;
    assert.match(await resume(), /receipt 7/);
  });

  for (const [error, state, want] of [
    [new Error("bank timed out"), "unknown", /is unknown: bank timed out.*Do not repeat/],
    [new NoEffect("card declined"), "failed", /The call failed: card declined/],
  ] as const) {
    test(`"${error.message}" is recorded as ${state}, though the framework swallows it`, async (t) => {
      const { resume, paid } = await begin(t, { pay: () => Promise.reject(error) });
      await server.decide(t.name, "approve");
      for (const told of [await resume(), await resume()]) assert.match(told, want);
      await server.only(t.name, state);
      assert.equal(paid().length, 1);
    });
  }

  /** Saves an approved run, for other processes to resume. */
  async function approved(t: TestContext, gated: boolean) {
    const dir = folder(t);
    writeFileSync(`${dir}/saved`, (await begin(t, gated ? {} : { signoff: undefined })).saved);
    writeFileSync(`${dir}/payments`, "");
    if (gated) await server.decide(t.name, "approve");
    const claimants = new Set<string>();
    async function resume(...flags: string[]) {
      const url: string = await proxy(t, server.url, ({ step }) => (step === "claim" || step === "get") && claimants.add(url));
      const env = gated ? { SIGNOFF_URL: url, SIGNOFF_TOKEN: server.token } : {};
      const args = [`${import.meta.dirname}/resume.ts`, framework, dir, t.name, ...flags];
      return (await promisify(execFile)(process.execPath, args, { env, signal: t.signal })).stdout;
    }
    return { dir, resume, claimants, payers: () => readFileSync(`${dir}/payments`, "utf8").split("\n").filter(Boolean) };
  }

  for (const gated of [true, false]) {
    const [outcome, want] = gated ? ["pays once with signoff", 1] : ["pays twice with the framework alone", 2];

    test(`a double resume ${outcome}`, async (t) => {
      const { resume, payers } = await approved(t, gated);
      const told = [await resume(), await resume()];
      assert.equal(payers().length, want);
      for (const text of told) assert.match(text, gated ? RegExp(`receipt ${payers().join()}`) : /receipt/);
    });

    test(`a race of two processes ${outcome}`, async (t) => {
      const { dir, resume, payers, claimants } = await approved(t, gated);
      const racing = Promise.all([resume("hold"), resume("hold")]);
      await eventually(() => payers().length === 2 || claimants.size === 2);
      writeFileSync(`${dir}/release`, "");
      const told = await racing;
      assert.equal(payers().length, want);
      for (const text of told) assert.match(text, gated ? RegExp(`receipt ${payers().join()}`) : /receipt/);
    });

    test(`a kill after the effect ${outcome}`, async (t) => {
      const { resume, payers } = await approved(t, gated);
      const killed = assert.rejects(resume("hold"), { signal: "SIGKILL" });
      process.kill(Number(await eventually(() => payers()[0])), "SIGKILL");
      await killed;
      assert.match(await resume(), gated ? /is unknown/ : /receipt/);
      assert.equal(payers().length, want);
      if (gated) await server.only(t.name, "unknown");
    });
  }
}
