// JSON in which no digit is lost.
import { NoEffect, NotRun } from "./errors.js";

// Node 22 has both of these, and TypeScript's library declares neither.
const exactJSON = JSON as unknown as {
  rawJSON(text: string): unknown;
  parse(text: string, reviver: (key: string, value: unknown, context: { source?: string }) => unknown): unknown;
};

function isUnsafeInteger(value: unknown): value is number {
  return Number.isInteger(value) && !Number.isSafeInteger(value);
}

function isPlainObject(value: unknown): value is Record<string, unknown> {
  if (typeof value !== "object" || value === null) return false;
  const prototype: unknown = Object.getPrototypeOf(value);
  return prototype === null || Object.getPrototypeOf(prototype) === null; // in any realm
}

/** Like JSON.stringify, but it takes a bigint, and mends the half characters that the server refuses. */
export function stringify(value: unknown): string {
  const text = JSON.stringify(value, (_key, item: unknown) => {
    if (typeof item === "bigint") return exactJSON.rawJSON(item.toString());
    if (isUnsafeInteger(item)) return exactJSON.rawJSON(item.toExponential()); // so that it is not read as a bigint
    return typeof item === "string" ? item.toWellFormed() : item;
  }) as string | undefined;
  return text ?? "null";
}

/** Like JSON.parse, but an integer that no number can hold is a bigint. `onRounded` hears of any other loss. */
export function parse(text: string, onRounded?: (source: string) => void): unknown {
  return exactJSON.parse(text, (_key, value, { source }) => {
    if (typeof value !== "number" || source === undefined) return value;
    if (/^-?\d+$/.test(source)) return Number.isSafeInteger(value) ? value : BigInt(source);
    if (significantDigits(source) !== significantDigits(String(value))) onRounded?.(source);
    return value;
  });
}

function significantDigits(number: string): string {
  return number.replace(/e.*|[-.]/gi, "").replace(/^0+|0+$/g, "");
}

/** Parses approved arguments, and throws rather than round a number in them. */
export function parseExactly(text: string): unknown {
  return parse(text, (source) => {
    throw new NoEffect(`the approved number ${source} has more digits than JavaScript can hold`);
  });
}

/** Refuses arguments that would not come back from JSON as they are. */
export function checkArguments(args: unknown): void {
  if (!isPlainObject(args)) throw new NotRun("This call did not run: its arguments must be a plain object.");
  checkValue(args, "args", []);
}

function checkValue(value: unknown, path: string, parents: readonly unknown[]): void {
  const refuse = (why: string) => new NotRun(`This call did not run: ${path} ${why}.`);
  if (parents.includes(value)) throw refuse("contains itself");
  if (isUnsafeInteger(value)) throw refuse("is too large for a number, and may have lost digits; give it as a string or a bigint");
  if (typeof value === "string" && !value.isWellFormed()) throw refuse("is not valid Unicode");

  if (Array.isArray(value)) {
    for (const [index, item] of value.entries()) checkValue(item, `${path}[${index}]`, [...parents, value]);
  } else if (isPlainObject(value)) {
    for (const [key, item] of Object.entries(value)) {
      if (item !== undefined) checkValue(item, `${path}.${key}`, [...parents, value]);
    }
  } else if (value !== null && !Number.isFinite(value) && !["string", "boolean", "bigint"].includes(typeof value)) {
    throw refuse("is not JSON; use plain objects, arrays, strings, finite numbers, bigints, booleans and null");
  }
}

/** JSON does not tell 5n from 5. This gives an approved value a bigint wherever the proposed one had one. */
export function restoreBigints(approved: unknown, proposed: unknown): unknown {
  if (typeof proposed === "bigint" && typeof approved === "number") {
    if (!Number.isSafeInteger(approved)) throw new NoEffect(`the approved number ${approved} stands for a bigint, so it must be an integer in plain digits`);
    return BigInt(approved);
  }
  if (Array.isArray(approved) && Array.isArray(proposed)) {
    return approved.map((item, index) => restoreBigints(item, index < proposed.length ? proposed[index] : proposed.at(-1)));
  }
  if (isPlainObject(approved) && isPlainObject(proposed)) {
    return Object.fromEntries(Object.entries(approved).map(([key, item]) => [key, restoreBigints(item, proposed[key])]));
  }
  return approved;
}
