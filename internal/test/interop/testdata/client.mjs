// The official TypeScript client, through the gateway, in front of the real filesystem server.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { existsSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { resolve } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { StdioClientTransport } from "@modelcontextprotocol/sdk/client/stdio.js";

const signoff = (...args) => execFileSync("signoff", [...args, "--json"], { encoding: "utf8" });
const pending = () => JSON.parse(signoff("pending"));

async function connect(hold) {
  const transport = new StdioClientTransport({ command: "signoff", args: ["gateway", "--hold", hold], env: process.env });
  const client = new Client({ name: "test", version: "1" });
  await client.connect(transport);
  await client.listTools(); // from now on it holds results to their tools' output schemas
  return { client, transport };
}

const note = resolve("scratch/note.txt"), out = resolve("scratch/out.txt");
const write = { name: "fs__write_file", arguments: { path: out, content: "once" } };
writeFileSync(note, "hello");

let { client, transport } = await connect("1h");
const read = await client.callTool({ name: "fs__read_text_file", arguments: { path: note } });
assert.deepEqual(read, { content: [{ type: "text", text: "hello" }], structuredContent: { content: "hello" } });

for (const timeout of [5000, 500]) {
  await assert.rejects(client.callTool(write, undefined, { timeout }), { code: -32001 });
}
const [call, ...others] = pending();
assert.deepEqual([call.tool, others, existsSync(out)], ["fs__write_file", [], false]);

process.kill(transport.pid, "SIGKILL");
await client.close();
({ client } = await connect("0s"));
const held = await client.callTool(write);
assert.ok(held.isError && !held.structuredContent && held.content[0].text.includes(call.id), JSON.stringify(held));
assert.equal(pending().length, 1);

// It runs on approval, with no request open.
signoff("approve", call.id);
for (let state = "approved"; state !== "succeeded"; await sleep(50)) {
  state = JSON.parse(signoff("show", call.id)).state;
  assert.ok(["approved", "running", "succeeded"].includes(state), state);
}
assert.equal(readFileSync(out, "utf8"), "once");

rmSync(out);
for (const retry of [write, { name: "signoff_wait", arguments: { id: call.id } }, write]) {
  const again = await client.callTool(retry);
  assert.ok(!again.isError && again.content[0].text.includes("Successfully wrote"), JSON.stringify(again));
}
assert.equal(existsSync(out), false);
assert.equal(signoff("log", call.run).match(/"call.started"/g).length, 1);
await client.close();
