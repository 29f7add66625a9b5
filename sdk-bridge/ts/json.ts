/** The bridge's JSON, in which a `bigint` and a `Uint8Array` are objects that name their type. */

import { bytesToHex, hexToBytes } from "@noble/hashes/utils.js";

import { invalid, isBytes } from "./check.js";

/** The JSON of a `T`. The field is only for the type checker. */
export type Json<T> = string & { readonly holds?: T };

/** Half of a surrogate pair, as is left when a string is cut within an emoji. Rust has no such text. */
const LONE_SURROGATE = /[\ud800-\udfff]/u;

export function encode<T>(value: T): Json<T> {
  /** An item goes by the name of its array. */
  const arrays = new Map<unknown, string>();
  // The holder has each value as it was before any `toJSON`, which a Buffer has.
  return JSON.stringify(value, function (this: Record<string, unknown>, key, converted: unknown) {
    const [part, name] = [this[key], arrays.get(this) ?? key];
    if (Array.isArray(part)) arrays.set(part, name);
    if (typeof part === "string" && LONE_SURROGATE.test(part))
      throw invalid(name, "well-formed text, with no character cut in half");
    if (typeof part === "bigint") return { $bigint: part.toString() };
    return isBytes(part) ? { $hex: bytesToHex(part) } : converted;
  });
}

export function decode<T>(json: Json<T>): T {
  return JSON.parse(json, (_, part: unknown) => {
    if (typeof part !== "object" || part === null) return part;
    const { $bigint, $hex, zeros } = part as { $bigint?: string; $hex?: string; zeros?: number };
    if ($bigint !== undefined) return BigInt($bigint);
    return $hex === undefined ? part : concat([hexToBytes($hex), new Uint8Array(zeros ?? 0)]);
  }) as T;
}

export function concat(parts: readonly Uint8Array[]): Uint8Array<ArrayBuffer> {
  const whole = new Uint8Array(parts.reduce((sum, part) => sum + part.length, 0));
  let offset = 0;
  for (const part of parts) {
    whole.set(part, offset);
    offset += part.length;
  }
  return whole;
}
