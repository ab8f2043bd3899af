// Ledgers hold these keys. If a later client made others, a call that had run would run again.
import assert from "node:assert/strict";
import { test, type TestContext } from "node:test";
import { proxy, serve } from "./server.ts";
import { open as openAI } from "./shops/ai.ts";
import { open as openAgents } from "./shops/openai-agents.ts";

const server = await serve();

async function watched(t: TestContext) {
  const keys = new Set<unknown>();
  const url = await proxy(t, server.url, ({ step, request }) => step === "propose" && keys.add(request.headers["idempotency-key"]));
  return { signoff: server.client({ url }), keys };
}

test("the key of a named action never changes", async (t) => {
  const { signoff, keys } = await watched(t);
  await signoff.propose("pay", { amount: 100 }, { key: "order é/1" });
  assert.deepEqual([...keys], ["019834723573bbcc154194bb03bf067a6dafc492db8298544a6b450096a0633c"]);
});

for (const [conversation, open, key] of [
  ["ai", openAI, "aa4d39e22eb8a3da9aad8e252cac59d7d60a933dc29ff1a619a035a018b6da10"],
  ["agents", openAgents, "7a823111fbe8d53b3ee222ccf34f1792d670eb4bdd164fa7ccd5fe5e43d18ccb"],
] as const) {
  test(`the key of a framework's call never changes, in ${conversation}`, async (t) => {
    const { signoff, keys } = await watched(t);
    await open({ signoff, conversation, pay: () => "paid" }).start();
    assert.deepEqual([...keys], [key]);
  });
}
