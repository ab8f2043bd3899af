import assert from "node:assert/strict";
import { execFile } from "node:child_process";
import { test } from "node:test";
import { promisify } from "node:util";
import { serve } from "./server.ts";

const server = await serve();

// .ci/typescript copies the example out of docs/guides/python-typescript.md.
test("the manual's first example refunds once, however often it is run", async (t) => {
  const env = { SIGNOFF_URL: server.url, SIGNOFF_TOKEN: server.token };
  const run = async () => (await promisify(execFile)(process.execPath, [`${import.meta.dirname}/manual-1.js`], { env, signal: t.signal })).stdout;
  const [first] = await Promise.all([run(), server.decide(undefined, "approve", { args: { order: 1, amount: 30 } })]);
  assert.match(first, /^refunding 30 under signoff_\w+\n\{ refunded: 30 \}\n$/);
  assert.equal(await run(), "{ refunded: 30 }\n");
});
