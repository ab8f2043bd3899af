// Resumes a saved run in a process of its own, which has signoff if it has a token.
//
//   node resume.ts FRAMEWORK FOLDER CONVERSATION [hold]
//
// Each payment is a line in FOLDER/payments. With `hold`, the tool then waits for FOLDER/release.
import { appendFileSync, existsSync, readFileSync } from "node:fs";
import { setTimeout } from "node:timers/promises";
import { Signoff } from "signoff";
import type { Setup, Shop } from "./shop.ts";

const [framework, dir, conversation, hold] = process.argv.slice(2) as [string, string, string, string?];
const { open } = (await import(`./${framework}.ts`)) as { open: (setup: Setup) => Shop };
const signoff = process.env.SIGNOFF_TOKEN ? new Signoff({ lease: 3000 }) : undefined;

async function pay() {
  appendFileSync(`${dir}/payments`, `${process.pid}\n`);
  while (hold && !existsSync(`${dir}/release`)) await setTimeout(20);
  return `receipt ${process.pid}`;
}

const { told } = await open({ signoff, conversation, pay }).resume(readFileSync(`${dir}/saved`, "utf8"), !signoff);
console.log(told);
