/** Refuses a huge file before it is read. The core has the same rules, and judges all that passes. */

import { OmrError } from "./errors.js";

const MAX_BYTES = 1 << 30;
/** Up to this size, reading a file costs little. */
const SMALL_BYTES = 1 << 24;
/** How a state of every format starts. */
export const MAGIC = "ZOMRW";

/** What can be known of a stored state without loading it. */
export interface Glance {
  size: number;
  /** Its first bytes, as many as `MAGIC` has, in Latin-1. */
  start: string;
}

const GLANCE = Symbol.for("zcash-omr.glance");
type Glancing = { [GLANCE]?: () => Promise<Glance | undefined> };

/**
 * Gives a storage's `load` a way to glance. It goes with the function, because an app that wraps `load`
 * may store the state in a form of its own.
 */
export function withGlance<Load extends object>(
  load: Load,
  glance: () => Promise<Glance | undefined>,
): Load {
  return Object.assign(load, { [GLANCE]: glance });
}

export async function glanceAt(storage: { load: object }): Promise<Glance | undefined> {
  return (storage.load as Glancing)[GLANCE]?.();
}

export function checkSize(size: number): void {
  if (size > MAX_BYTES)
    throw new OmrError("too_large", "the saved state is over the limit of 1 GiB: check its path");
}

export function checkGlance({ size, start }: Glance): void {
  checkSize(size);
  if (size > SMALL_BYTES && start !== MAGIC)
    throw new OmrError("invalid_state", "this is not a saved zcash-omr wallet: check its path");
}
