/** Checks on arguments, since callers may be untyped. Each returns the value to use. */

import { OmrError } from "./errors.js";

/** Far over every limit of the core, which gives the exact one. It spares a huge copy. */
const MAX_LENGTH = 1 << 23;

export function invalid(name: string, expected: string): OmrError {
  return new OmrError("invalid_argument", `${name} must be ${expected}`);
}

function limit<T extends { length: number }>(name: string, value: T): T {
  if (value.length > MAX_LENGTH) throw new OmrError("too_large", `${name} is too long`);
  return value;
}

/** Unlike `instanceof`, this knows arrays from another realm, such as jsdom's or an iframe's. */
export function isBytes(value: unknown): value is Uint8Array {
  return (
    ArrayBuffer.isView(value) && Object.prototype.toString.call(value) === "[object Uint8Array]"
  );
}

export function bytes(name: string, value: unknown): Uint8Array {
  if (!isBytes(value)) throw invalid(name, "a Uint8Array");
  return limit(name, value);
}

export function text<T extends string>(name: string, value: T): T {
  if (typeof value !== "string") throw invalid(name, "a string");
  return limit(name, value);
}

export function integer(name: string, value: unknown, min = 0, max = 2 ** 31 - 1): number {
  if (typeof value !== "number" || !Number.isInteger(value) || value < min || value > max) {
    throw invalid(name, `an integer from ${String(min)} to ${String(max)}`);
  }
  return value;
}

/** A count of outputs, or `Infinity`, which crosses as a number that no chain reaches. */
export function outputs(name: string, value: unknown): number {
  const most = Number.MAX_SAFE_INTEGER;
  return value === Infinity ? most : integer(name, value, 0, most);
}

/** A number is refused, because it is too easily ZEC where zatoshis are meant. */
export function zatoshis(name: string, value: unknown): bigint {
  if (typeof value !== "bigint" || value < 0n) throw invalid(name, "zatoshis, as a bigint from 0n");
  return value;
}

export function flag(name: string, value: unknown): boolean {
  if (value !== undefined && typeof value !== "boolean") throw invalid(name, "true or false");
  return value ?? false;
}

export function object<T extends object>(name: string, value: T): T {
  if (Object(value) !== value) throw invalid(name, "an object");
  return value;
}

export function list<T>(name: string, value: readonly T[]): readonly T[] {
  if (!Array.isArray(value)) throw invalid(name, "an array");
  return limit(name, value as readonly T[]);
}

export function callback<T>(name: string, value: T): T {
  if (typeof value !== "function") throw invalid(name, "a function");
  return value;
}

export function signal(name: string, value: AbortSignal): AbortSignal {
  callback(
    `${name}.addEventListener`,
    (value as Record<keyof AbortSignal, unknown>).addEventListener,
  );
  return value;
}

/** Applies `check` unless the value is absent. */
export function optional<V, T>(
  name: string,
  value: V | null | undefined,
  check: (name: string, value: V) => T,
): T | undefined {
  return value === undefined || value === null ? undefined : check(name, value);
}
