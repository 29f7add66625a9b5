/** Checks on arguments, since callers may be untyped. Each returns the value to use. */

import { OmrError } from "./errors.js";

/** Far over every limit of the core, which gives the exact one. It spares a huge copy. */
const MAX_LENGTH = 1 << 23;
const MAX_ZATOSHIS = 2_100_000_000_000_000n;
/** A longer name is no misspelling, and may be a secret in the wrong place. */
const SHOWN_NAME = /^[\w$-]{1,30}$/;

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
  if (typeof value !== "bigint" || value < 0n || value > MAX_ZATOSHIS)
    throw invalid(name, "zatoshis, as a bigint from 0n to 21 million ZEC");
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

/** Not an array, a function, a promise, a signal or the like, none of which has the fields to be read. */
export function record<T extends object>(name: string, value: T): T {
  if (Object.prototype.toString.call(value) !== "[object Object]")
    throw invalid(name, "a plain object");
  return value;
}

/** The names of all of a type's fields, in a form that the compiler holds to that type. */
export type Fields<T> = Readonly<Record<keyof T, true>>;

/** Whether the two are the same but for case, separators and one slip of the hand. */
function isMisspelling(given: string, known: string): boolean {
  const bare = (name: string): string => name.toLowerCase().replace(/[_-]/g, "");
  const [a, b] = [bare(given), bare(known)];
  let start = 0;
  while (start < a.length && a[start] === b[start]) start++;
  const rest = (name: string, skipped: number): string => name.slice(start + skipped);
  const isSwap = a[start] === b[start + 1] && a[start + 1] === b[start];
  return (
    rest(a, 1) === rest(b, 1) ||
    rest(a, 1) === rest(b, 0) ||
    rest(a, 0) === rest(b, 1) ||
    (isSwap && rest(a, 2) === rest(b, 2)) ||
    `${a}ms` === b
  );
}

/** Refuses a field that is not `known`, since a misspelt one would quietly leave its default. */
export function fields<T extends object>(name: string, value: T, known: Fields<T>): T {
  const names = Object.keys(known);
  const unknown = Object.keys(record(name, value)).find((field) => !names.includes(field));
  if (unknown === undefined) return value;
  const shown = SHOWN_NAME.test(unknown) ? `"${unknown}"` : "a name";
  const meant = names.find((field) => isMisspelling(unknown, field));
  const advice = meant ? `did you mean "${meant}"?` : `the fields are ${names.join(", ")}`;
  throw new OmrError("invalid_argument", `${shown} in ${name} is unknown: ${advice}`);
}

export function oneOf<T extends string>(name: string, value: T, choices: readonly T[]): T {
  if (!choices.includes(value))
    throw invalid(name, choices.map((choice) => `"${choice}"`).join(" or "));
  return value;
}

/** Holes become `undefined`, so that the items' own checks see them. */
export function list<T>(name: string, value: readonly T[]): readonly T[] {
  if (!Array.isArray(value)) throw invalid(name, "an array");
  return Array.from(limit(name, value as readonly T[]));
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
